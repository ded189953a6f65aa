"""A succession of exports folded into one book, and that book wound back to an earlier morning."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from guestcast.contracts import BOOKING_COLUMNS, Book, id_checksums
from guestcast.errors import RefusedFileError
from guestcast.hotels.booking_rows import fingerprints, id_keys, numbered, row_per_room
from guestcast.hotels.coverage import DAY, covered, export_dates, nonempty, overlay, spans_of
from guestcast.hotels.export_parts import Placement, part_name, place, spans_with_parts
from guestcast.hotels.stays import CHECKED_IN, dates_in, evenly_spread, known_by, on_the_books

LIKENESS = ["property", "arrival", "departure", "segment", "channel", "room_type"]
DETAILS = ["booked_on", "revenue"]
# An export that lists less than this share of a month's stays has left that month out, not deleted them.
LISTED_MONTH_SHARE = 0.5
# An export that begins this long before the stored windows was made for its history.
EARLIER_HISTORY = 31 * DAY
MOST_ROUNDING = 6 * DAY

# One round of pairing rows: which stored rows take part, and the columns in which a pair is equal.
Pass = tuple[pd.Series, list[str]]


@dataclass(frozen=True)
class _Match:
    """How an export's rows meet the stored ones. Each series is a mask of the stored rows."""

    own: pd.Series  # in the export's part of the books
    due: pd.Series  # its own and in its window, so that it should list them
    listed: pd.Series
    by_id: pd.Series  # looked for by id, and not by likeness
    earlier: pd.DataFrame  # for each of the export's rows, the stored row that it follows, or nulls


def merge_export(book: Book | None, export: Book) -> Book:
    """Lay an export over the book of those before it, and return the book in which no booking counts twice.

    The export replaces the stored bookings of its own properties, window and part, unless it lists only
    changes. Those that it should have listed and did not are in the result's `vanished`.
    """
    new, today = _listed_rows(export), pd.Timestamp(export.exported_on)
    if book is None:
        return Book(new, export.exported_on, spans_of(export), by_night=export.by_night)
    _refuse_other_grain(book, export)
    concerned = book.bookings["property"].isin(export.windows["property"])
    old, new = _as_text(book.bookings[concerned]).reset_index(drop=True), _as_text(new)
    old = _as_last_listed(old, export_dates(book))
    old["id_key"], new["id_key"] = id_keys(old, new)
    placement = place(old, new, export)
    match = _match(old, new, export, placement)
    since = old[match.own | (export.scope == "changes")].groupby("property")["listed_on"].max()
    last_export = _last_export(new, since)
    if export.by_night:  # the rooms of a night that no report has shown before were booked at unknown dates
        last_export = last_export.where(covered(new, spans_of(book)))
    traceable = match.due & (match.by_id | export.by_night)
    pieces = [
        old[~match.due & ~match.listed],
        _unlisted(old[traceable], ~match.listed[traceable], since, today, export.by_night),
        _with_history(new.assign(part=placement.name), match.earlier, last_export, today),
    ]
    rows = pd.concat([piece for piece in pieces if len(piece)], ignore_index=True).drop(columns="id_key")
    rows["part"] = rows["part"].mask(rows["part"].isin(placement.continued), placement.name)
    if export.scope == "changes" or not match.own.all():
        spans = spans_with_parts(book, export, rows, since)
    else:
        spans = overlay(spans_of(book), spans_of(export))
    rows = _as_stays(rows, (rows["status"] == "confirmed") & (rows["arrival"] >= rows["listed_on"]), today)
    lost = old[~match.listed & (match.due | (match.own & _cut_off(old, since, book, export)))]
    return Book(
        rows if concerned.all() else pd.concat([book.bookings[~concerned], rows], ignore_index=True),
        max(book.exported_on, export.exported_on),
        spans,
        by_night=export.by_night,
        vanished=lost[lost["status"].isin(["confirmed", *CHECKED_IN]) & (lost["rooms"] > 0)].drop(
            columns="id_key"
        ),
    )


def as_it_stood(book: Book, day: date) -> Book:
    """Return the reservations made before `day`, each with the status that it had that morning."""
    morning = pd.Timestamp(day)
    spans = spans_of(book)
    rewound = book.bookings["property"].map(export_dates(book) > morning).fillna(False).astype(bool)
    undated = dates_in(book.bookings, "booked_on").isna()
    rows = book.bookings[known_by(book.bookings, morning) | (undated & ~rewound)]
    # An undated cancellation can be placed before `day` only if the export itself is no later.
    stays_cancelled = (rows["status"] == "cancelled") & dates_in(rows, "cancelled_on").isna() & ~rewound
    cancelled = rows["status"] == "cancelled"
    pending = (rows["arrival"] >= morning) & ~cancelled
    pending |= cancelled & on_the_books(rows, morning) & ~stays_cancelled
    staying = (rows["status"] == "checked_out") & (rows["departure"] >= morning)
    rows = rows.assign(
        status=rows["status"].astype("str").mask(staying, "in_house").mask(pending, "confirmed")
    )
    if "cancelled_on" in rows:
        rows["cancelled_on"] = rows["cancelled_on"].mask(pending)
    # How far ahead the books reach is itself news from the future.
    reach = spans["property"].map(rows.groupby("property", observed=True)["arrival"].max().to_dict())
    reach = pd.to_datetime(reach).clip(lower=morning - DAY)
    spans = spans.assign(
        last_arrival=spans["last_arrival"].mask(spans["last_arrival"] > reach, reach),
        exported_on=spans["exported_on"].clip(upper=morning),
    )
    spans = nonempty(spans[reach.notna()])
    return Book(rows.reset_index(drop=True), min(day, book.exported_on), spans, by_night=book.by_night)


def _listed_rows(export: Book) -> pd.DataFrame:
    """The export's rows as they are merged. Where a system records no check-ins, past bookings stayed."""
    rows = export.bookings[[name for name in BOOKING_COLUMNS if name in export.bookings]]
    rows = (row_per_room(rows) if export.by_night else rows).reset_index(drop=True)
    today = pd.Timestamp(export.exported_on)
    overdue = (rows["status"] == "confirmed") & (rows["arrival"] < today)
    if overdue.any():
        surplus = overdue.astype(int) - rows["status"].isin(CHECKED_IN)
        rows = _as_stays(rows, overdue & (surplus.groupby(rows["property"]).transform("sum") > 0), today)
    return rows.assign(part=part_name(export.file), listed_on=today.as_unit("us"))


def _as_text(rows: pd.DataFrame) -> pd.DataFrame:
    """Two books' labels can be compared and joined only as text, since each has its own categories."""
    return rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str"))


def _as_stays(rows: pd.DataFrame, chosen: pd.Series, today: pd.Timestamp) -> pd.DataFrame:
    """Take the chosen bookings to have arrived when due. Only an export can say that one did not."""
    arrived = chosen & (rows["arrival"] < today)
    if not arrived.any():
        return rows
    status = rows["status"].astype("str").mask(arrived, "in_house")
    return rows.assign(status=status.mask(arrived & (rows["departure"] < today), "checked_out"))


def _as_last_listed(old: pd.DataFrame, exported_on: pd.Series) -> pd.DataFrame:
    """Stored rows with a part and a date of listing, less the arrivals that `_as_stays` only presumed."""
    latest = _last_export(old, exported_on)
    listed_on = dates_in(old, "listed_on").fillna(latest)
    presumed = old["status"].isin(CHECKED_IN) & (old["arrival"] >= listed_on) & (old["arrival"] < latest)
    part = old["part"].astype("str").fillna("") if "part" in old else ""
    status = old["status"].astype("str").mask(presumed, "confirmed")
    return old.assign(part=part, listed_on=listed_on, status=status)


def _refuse_other_grain(book: Book, export: Book) -> None:
    if book.by_night != export.by_night:
        kinds = ["a list of reservations", "a report by night"]
        raise RefusedFileError(
            f"it is {kinds[export.by_night]}, and the source's last file was {kinds[book.by_night]}, so the "
            "same rooms would count twice. Give it a source of its own."
        )


def _match(old: pd.DataFrame, new: pd.DataFrame, export: Book, placement: Placement) -> _Match:
    own, comparable = old["part"].isin(placement.continued), old["part"].isin(placement.same_ids)
    listed = comparable & old["id_key"].isin(new["id_key"].dropna())
    # An export that shares no id with a property's book has been renumbered, or has no ids to go by.
    by_id = comparable & old["id_key"].notna() & old["property"].isin(old["property"][listed].unique())
    replaceable = own
    if export.by_night and not (new["status"] == "cancelled").any():
        replaceable = own & (old["status"] != "cancelled")  # those were worked out, and no report lists them
    is_earlier = old["listed_on"] < pd.Timestamp(export.exported_on)
    passes = [
        *(_passes_for_rooms(old, listed) if export.scope == "changes" else ()),
        (listed, ["id_key"]),
        # With no ids, a booking that has slid from one page to another is known by all its details.
        (old["part"].isin(placement.pages) & is_earlier & old["id_key"].isna(), [*LIKENESS, *DETAILS]),
        (replaceable & ~by_id, [*LIKENESS, "is_empty"]),
    ]
    earlier = _earlier_rows(old, new, passes)
    if export.scope == "changes":  # a list of changes may show only the rooms that were cancelled
        listed &= old["id_key"].isin(new["id_key"][new["status"] != "cancelled"].dropna())
    listed |= old.index.isin(earlier.dropna())
    due = replaceable & covered(old, _certain_spans(export))
    # A booking whose new row was rejected has not vanished, and stands as it was.
    due &= ~_among_rejected(old, by_id & due & ~listed, export)
    return _Match(own, due, listed, by_id, old.reindex(earlier).set_axis(new.index))


def _certain_spans(export: Book) -> pd.DataFrame:
    """The export's windows, less the few days by which they were rounded out to the edge of a month."""
    spans = spans_of(export)
    listed = export.bookings.groupby("property")["arrival"].agg(["min", "max"])
    listed = listed.reindex(spans["property"]).set_axis(spans.index)
    first, last = spans["first_arrival"], spans["last_arrival"]
    return spans.assign(
        first_arrival=first.mask(listed["min"].between(first, first + MOST_ROUNDING), listed["min"]),
        last_arrival=last.mask(listed["max"].between(last - MOST_ROUNDING, last), listed["max"]),
    )


def _among_rejected(old: pd.DataFrame, unlisted: pd.Series, export: Book) -> np.ndarray:
    rejected = np.zeros(len(old), bool)
    if export.rejected_ids and unlisted.any():
        rejected[unlisted] = [checksum in export.rejected_ids for checksum in id_checksums(old[unlisted])]
    return rejected


def _passes_for_rooms(old: pd.DataFrame, listed: pd.Series) -> list[Pass]:
    """A room that is listed as it is stored is that room. Any other is one of those still held."""
    rooms = listed & old["id_key"].duplicated(keep=False)
    held = rooms & (old["status"] != "cancelled")
    return [
        (rooms, ["id_key", "status", "cancelled_on", "revenue"]),
        (held, ["id_key", "arrival", "departure", "revenue"]),
        (held, ["id_key"]),
    ]


def _earlier_rows(old: pd.DataFrame, new: pd.DataFrame, passes: list[Pass]) -> pd.Series:
    """For each new row, the label of the old row that it follows: the nth of a kind meets the nth."""

    def keys(rows: pd.DataFrame, columns: list[str]) -> pd.Index:
        # The row of a night with no rooms is like no room. A booking emptied on cancelling is still itself.
        is_empty = (rows["rooms"] == 0) & (rows["status"] != "cancelled")
        return numbered(fingerprints(rows.assign(is_empty=is_empty).filter(columns)), rows)

    earlier = pd.Series(np.nan, new.index)
    for candidates, columns in passes:
        if candidates.any():
            shared = [name for name in columns if (name in old) == (name in new)]
            free, unpaired = old[candidates & ~old.index.isin(earlier)], new[earlier.isna()]
            positions = keys(free, shared).get_indexer(keys(unpaired, shared))
            earlier[unpaired.index] = pd.Series(free.index).reindex(positions).to_numpy()
    return earlier


def _with_history(
    new: pd.DataFrame, earlier: pd.DataFrame, last_export: pd.Series, today: pd.Timestamp
) -> pd.DataFrame:
    """Put each undated booking or cancellation between the two exports that show the change."""
    unseen = earlier["status"].isna() & (new["arrival"] >= last_export)
    cancelled = new["status"] == "cancelled"
    booked_on = dates_in(new, "booked_on").fillna(dates_in(earlier, "booked_on"))
    booked_on = booked_on.fillna(_between(last_export, new["arrival"], today).where(unseen))
    just_cancelled = unseen | (earlier["status"] == "confirmed")
    last_held = last_export.mask(booked_on > last_export, booked_on)
    cancelled_on = dates_in(earlier, "cancelled_on").mask(
        just_cancelled, _between(last_held, new["arrival"], today)
    )
    rows = new.assign(
        booked_on=booked_on, cancelled_on=dates_in(new, "cancelled_on").fillna(cancelled_on.where(cancelled))
    )
    if "revenue" in new and "revenue" in earlier:  # a price that cannot be read is the one last shown
        same_stay = (
            new[["arrival", "departure", "rooms"]] == earlier[["arrival", "departure", "rooms"]]
        ).all(axis=1)
        rows["revenue"] = new["revenue"].fillna(earlier["revenue"].where(same_stay))
    # Some systems empty a booking when it is cancelled, and pace needs what it held.
    for name in {"rooms", "revenue"}.intersection(new, earlier):
        rows[name] = rows[name].mask(cancelled & ~(new[name] > 0) & (earlier[name] > 0), earlier[name])
    return rows


def _unlisted(
    old: pd.DataFrame, unlisted: pd.Series, since: pd.Series, today: pd.Timestamp, by_night: bool
) -> pd.DataFrame:
    """What becomes of the bookings among `old` that an export should list and does not.

    One still to come was cancelled. A past stay was deleted, unless the export leaves out most of its month.
    """
    stayed = old["status"].isin(CHECKED_IN)
    still_listed = (~unlisted).where(stayed).astype(float)
    month_listed = still_listed.groupby([old["property"], old["arrival"].dt.to_period("M")]).transform("mean")
    deleted = stayed & (month_listed >= LISTED_MONTH_SHARE)
    if by_night:
        deleted = stayed | (old["rooms"] == 0) | (old["status"] == "cancelled")
    rows = old[unlisted & ~deleted]
    last_export = _last_export(rows, since)
    dropped = (rows["status"] == "confirmed") & (rows["arrival"] >= rows["listed_on"])
    cancelled_on = dates_in(rows, "cancelled_on").mask(dropped, _between(last_export, rows["arrival"], today))
    return rows.assign(status=rows["status"].mask(dropped, "cancelled"), cancelled_on=cancelled_on)


def _cut_off(old: pd.DataFrame, since: pd.Series, book: Book, export: Book) -> pd.Series:
    """The live bookings that the last export listed and that lie beyond this one's window.

    They stand as they were, but the file may have been cut off. One that adds earlier history is not.
    """
    adds_history = (
        export.windows["first_arrival"].min() < book.windows["first_arrival"].min() - EARLIER_HISTORY
    )
    live = (old["status"] == "confirmed") & (old["arrival"] >= pd.Timestamp(export.exported_on))
    if export.scope != "whole" or adds_history:
        return live & False
    return live & (old["listed_on"] == _last_export(old, since)) & ~covered(old, spans_of(export))


def _last_export(rows: pd.DataFrame, since: pd.Series) -> pd.Series:
    positions, properties = pd.factorize(rows["property"])
    return since.reindex(properties).take(positions).set_axis(rows.index)


def _between(first: pd.Series, arrival: pd.Series, today: pd.Timestamp) -> pd.Series:
    """Days spread evenly from `first` to the arrival or to yesterday, so that no week gets a month's news."""
    last = arrival.clip(upper=today - DAY)
    days = ((last - first).dt.days + 1).clip(lower=0)
    return (last - pd.to_timedelta(np.floor(days * evenly_spread(len(days))), unit="D")).dt.as_unit("us")
