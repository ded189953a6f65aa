"""The alerts on a hotel's nights that have turned full or weak since the last edition."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from guestcast.hotels.flags import KEY, is_far_behind, sells_out, was_flagged
from guestcast.monitoring.findings import Finding
from guestcast.wording import counted, figure, listing

NIGHT_RULES = ("full_nights", "weak_nights")
SPELLS_NAMED = 8


def turned_nights(
    tables: Mapping[str, pd.DataFrame], last_tables: Mapping[str, pd.DataFrame]
) -> list[Finding]:
    """Return a finding for each property with newly full nights, and for each with newly weak ones.

    The arguments are the tables of this edition and of the last. A first edition has nothing to compare with.
    """
    nights, before = tables.get("daily_outlook"), last_tables.get("daily_outlook")
    if nights is None or before is None or before["as_of"].isna().all():
        return []
    known = before.set_index(KEY).reindex(pd.MultiIndex.from_frame(nights[KEY])).reset_index()
    known = known.set_axis(nights.index)
    full = sells_out(nights) & ~sells_out(known) & known["as_of"].notna()
    # A night that was as far behind while further off has not turned, nor one that had no comparison.
    weak = is_far_behind(nights) & ~is_far_behind(known, np.inf) & known["same_time_last_year"].notna()
    full &= ~was_flagged(nights, last_tables.get("flagged_nights"), "is_full")
    weak &= ~was_flagged(nights, last_tables.get("flagged_nights"), "is_weak")
    return [
        *(_full(str(name), rows) for name, rows in nights[full].groupby("property")),
        *(_weak(str(name), rows) for name, rows in nights[weak].groupby("property")),
    ]


def _full(name: str, nights: pd.DataFrame) -> Finding:
    held, rooms = nights["on_the_books"].sum(), nights["available_rooms"].sum()
    message = (
        f"At {name}, {_subject(nights)} now likely to sell out: {_spells(nights['night'])}. "
        f"{figure(held)} of {figure(rooms)} room nights are on the books."
    )
    return _finding("full_nights", name, nights, message, held, rooms)


def _weak(name: str, nights: pd.DataFrame) -> Finding:
    held, last_year = nights["on_the_books"].sum(), nights["same_time_last_year"].sum()
    message = (
        f"At {name}, {_subject(nights)} now far behind last year: {_spells(nights['night'])}. "
        f"{figure(held)} room nights are on the books, against {figure(last_year)} at the same time."
    )
    return _finding("weak_nights", name, nights, message, held, last_year)


def _subject(nights: pd.DataFrame) -> str:
    return f"{counted(len(nights), 'more night')} {'is' if len(nights) == 1 else 'are'}"


def _spells(nights: pd.Series) -> str:
    """As in "Fri 20 Mar to Sat 21 Mar and Sat 4 Apr"."""
    nights = nights.sort_values()
    spells = nights.groupby((nights.diff() != pd.Timedelta(days=1)).cumsum()).agg(["min", "max"])
    names = (
        [f"{day:%a} {day.day} {day:%b}" for day in sorted(set(ends))] for ends in spells.to_numpy(object)
    )
    return listing((" to ".join(ends) for ends in names), SPELLS_NAMED)


def _finding(
    rule: str, name: str, nights: pd.DataFrame, message: str, held: float, expected: float
) -> Finding:
    first, last, today = (
        day.replace(day=1) for day in (*nights["night"].agg(["min", "max"]), nights["as_of"].max())
    )
    return Finding(
        rule=rule,
        topic=rule,
        severity="warning",
        message=message,
        series=name,
        measure="room_nights",
        month=today,
        first_month=first,
        last_month=last,
        expected=expected,
        observed=held,
        size=abs(expected - held),
        unit="room nights",
    )
