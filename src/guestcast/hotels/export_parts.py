"""The parts of a hotel's books: which stored bookings an export speaks for.

A part is the succession of files from one channel, or one page of a long report. Most hotels have one.
"""

import re
from dataclasses import dataclass
from pathlib import PurePath

import pandas as pd

from guestcast.contracts import Book
from guestcast.hotels.booking_rows import fingerprints, numbered
from guestcast.hotels.coverage import DAY, covered, nonempty, overlay, spans_of
from guestcast.hotels.stays import dates_in

# A date in a file's name, with any time of day.
DATE_IN_NAME = re.compile(
    r"(?:(?:19|20)\d\d[-_. ]?\d\d[-_. ]?\d\d|\d\d?[-_. ]?(?:\d\d|[a-z]{3,9})[-_. ]?(?:19|20)\d\d)"
    r"(?:[-_t ]?\d\d[-_.:h]?\d\d(?:[-_.:]?\d\d)?)?"
)
# Two systems may use the same numbers. That shows as many shared ids, of which few agree on a date.
IDS_TO_JUDGE_BY, LEAST_AGREEMENT = 10, 0.2
# A file that lists this share of a part's bookings is that part under another name.
SAME_PART_SHARE = 0.9
# With this share of its rows like stored ones, a file may hold the same bookings under other ids.
LOOKALIKE_SHARE = 0.5
# A small channel may have no arrival for this long, although its export covers those days.
LONGEST_LULL = pd.Timedelta(days=14)
# A part that has sent no file for this long has ended, and no longer holds up a month's actuals.
LONGEST_WAIT = pd.Timedelta(days=62)


@dataclass(frozen=True)
class Placement:
    """Where an export belongs among the stored parts."""

    name: str  # of the part that its rows go into
    continued: set[str]  # the stored parts whose bookings it should list
    same_ids: set[str]  # the stored parts in which an id means the booking that it means in the export
    pages: frozenset[str] = frozenset()  # the stored parts whose names differ from its own only in a number


def part_name(file: str) -> str:
    """Return `inbox/direct page2` for `inbox/Direct_page2_2026-03-20.csv`."""
    path = PurePath(DATE_IN_NAME.sub(" ", file.lower()))
    stem = re.sub(r"(?:\.[a-z]{2,7})+$", "", path.name)
    return "/".join([*path.parent.parts, " ".join(re.findall(r"[^\W_]+", stem))])


def place(old: pd.DataFrame, new: pd.DataFrame, export: Book) -> Placement:
    """Find the export's part. `old` and `new` are the stored rows and its own, each with an `id_key`."""
    name, stored = part_name(export.file), set(old["part"].unique())
    same_ids = _parts_with_same_ids(old, new, stored & {name} if export.scope == "part" else stored)
    if export.scope == "changes":
        return Placement(name, set(), same_ids)
    if export.scope == "part":
        pages = frozenset(part for part in stored if re.sub(r"\d", "", part) == re.sub(r"\d", "", name))
        return Placement(
            name, (stored & {name}) | _renamed_parts(old, new, export, same_ids), same_ids, pages
        )
    continued = same_ids or _parts_with_same_channels(old, new)
    if not continued and _is_another_channel(old, new):
        return Placement(f"{name} {new['channel'].iloc[0]}" if name in stored else name, set(), set())
    continued = continued or stored
    return Placement(min(continued, default=name), continued, same_ids)


def _parts_with_same_ids(old: pd.DataFrame, new: pd.DataFrame, likely: set[str]) -> set[str]:
    """A few shared ids prove nothing, and count only for the parts that are `likely` to be its own."""
    before, now = (
        rows[["part", "id_key", "arrival"]]
        .assign(booked_on=dates_in(rows, "booked_on"))
        .dropna(subset="id_key")
        .drop_duplicates(["part", "id_key"])
        for rows in (old, new)
    )
    both = before.merge(now.drop(columns="part"), on="id_key", suffixes=("", "_now"))
    agrees = (both["arrival"] == both["arrival_now"]) | (both["booked_on"] == both["booked_on_now"])
    parts = agrees.groupby(both["part"]).agg(["size", "mean"])
    presumed = (parts["size"] < IDS_TO_JUDGE_BY) & parts.index.isin(likely)
    return set(parts.index[presumed | (parts["mean"] >= LEAST_AGREEMENT)])


def _renamed_parts(old: pd.DataFrame, new: pd.DataFrame, export: Book, same_ids: set[str]) -> set[str]:
    """A browser saves the next download of one report as `report (1).csv`."""
    found = set()
    for name, part in old[covered(old, spans_of(export))].groupby("part"):
        # Rows that its last file did not list may have slid to this page, which is another part.
        rows = part[part["listed_on"] == part["listed_on"].max()]
        if name in same_ids:
            is_same = rows["id_key"].isin(new["id_key"].dropna()).mean() >= SAME_PART_SHARE
        else:
            overlap = new[new["arrival"].between(rows["arrival"].min(), rows["arrival"].max())]
            is_same = len(rows) >= IDS_TO_JUDGE_BY and _share_like(rows, new) >= SAME_PART_SHARE
            is_same = is_same and _share_like(overlap, rows) >= LOOKALIKE_SHARE
        if is_same:
            found.add(str(name))
    return found


def _parts_with_same_channels(old: pd.DataFrame, new: pd.DataFrame) -> set[str]:
    if "channel" not in old or "channel" not in new:
        return set()
    return set(old["part"][old["channel"].isin(new["channel"].dropna().unique())].unique())


def _is_another_channel(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether a file with none of the stored channels is certain to hold none of the stored bookings."""
    if any("channel" not in rows or rows["channel"].hasnans for rows in (old, new)):
        return False
    return new["channel"].nunique() == 1 and _share_like(new, old) < LOOKALIKE_SHARE


def _share_like(rows: pd.DataFrame, others: pd.DataFrame) -> float:
    """The share of `rows` that have a twin among `others`, by the dates that both give."""
    dated = all(dates_in(each, "booked_on").notna().mean() > SAME_PART_SHARE for each in (rows, others))
    columns = ["property", "arrival", "departure", *(["booked_on"] if dated else [])]
    own, their = (numbered(fingerprints(each[columns]), each) for each in (rows, others))
    return float(own.isin(their).mean()) if len(own) else 0.0


def spans_with_parts(book: Book, export: Book, rows: pd.DataFrame, since: pd.Series) -> pd.DataFrame:
    """Return the windows of a book after an export that is only a part of it, or only its changes.

    `rows` are the merged bookings of the export's properties, and `since` its part's previous dates.
    """
    stored, own, today = spans_of(book), spans_of(export), pd.Timestamp(export.exported_on)
    if export.scope == "changes":
        own = own.groupby("property", as_index=False).agg({"first_arrival": "min", "last_arrival": "max"})
    reach, since = (
        dates.reindex(own["property"]).set_axis(own.index)
        for dates in (stored.groupby("property")["last_arrival"].max(), since)
    )
    # Its own bookings may begin after it last reported and end before the other parts', yet it covers both.
    first = own["first_arrival"].mask(~own["property"].duplicated(), own["first_arrival"].clip(upper=today))
    goes_on = since.notna() if export.scope == "changes" else first.between(since, since + LONGEST_LULL)
    ends_early = ~own["property"].duplicated(keep="last") & (own["last_arrival"] < reach)
    last = own["last_arrival"].mask(ends_early, reach)
    own = own.assign(first_arrival=first.mask(goes_on, since), last_arrival=last, exported_on=today)
    spans = overlay(stored, nonempty(own))
    return spans if export.scope == "changes" else overlay(spans, _awaited(spans, rows, today))


def _awaited(spans: pd.DataFrame, rows: pd.DataFrame, today: pd.Timestamp) -> pd.DataFrame:
    """The days of ended months that some part has shown only in advance, so that they are no actuals yet."""
    coming = (rows["status"] == "confirmed") & (rows["arrival"] >= rows["listed_on"])
    parts = (
        rows.assign(coming=coming).groupby(["property", "part"]).agg({"listed_on": "max", "coming": "any"})
    )
    active = parts["listed_on"][parts["coming"] & (parts["listed_on"] >= today - LONGEST_WAIT)]
    behind = active.groupby("property").min().reindex(spans["property"]).set_axis(spans.index)
    late = spans.assign(
        first_arrival=spans["first_arrival"].clip(lower=behind),
        last_arrival=spans["last_arrival"].clip(upper=today.replace(day=1) - DAY),
        exported_on=behind,
    )
    return nonempty(late[behind < spans["exported_on"]])
