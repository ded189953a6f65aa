"""What a reservation export would do to the stored books, by property and month of arrival.

New bookings and stated cancellations are news, and have no row. `expectations.limits` says how large the
other changes may be.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from guestcast.contracts import Book
from guestcast.expectations.amended_bookings import amended, moved, reinstated
from guestcast.expectations.live_bookings import FEW_BOOKINGS, live_bookings, per_property
from guestcast.expectations.missing_bookings import booking_gaps, partial_first_export
from guestcast.hotels.coverage import covered, export_dates, spans_of
from guestcast.hotels.stays import dates_in
from guestcast.sources.renames import alias_line

NOTICEABLE_NIGHTS = 20
# An export that lists no cancelled bookings loses them without a word. This much of the books may go so.
UNSTATED_CANCELLATIONS = 0.1
UNSTATED_CANCELLATIONS_A_DAY = 0.01
MOST_UNSTATED_CANCELLATIONS = 0.5
# Seasons and events move the prices of some bookings by several times, and only another unit by this many.
OTHER_UNIT_FACTOR = 20
TWINS = ["property", "booked_on", "arrival", "departure", "revenue"]
KEY, CHANNEL = ["series", "month"], ["series", "channel"]


def export_differences(before: Book | None, export: Book, after: Book) -> pd.DataFrame:
    """Compare the books `before` an export was merged with those `after`, and return what differs."""
    if before is None:
        return partial_first_export(export)
    properties = export.windows.property[export.windows.property.isin(before.windows.property)].unique()
    old, listed, merged = (live_bookings(book.bookings, properties) for book in (before, export, after))
    if old.empty:
        return pd.DataFrame()
    parts = [
        _restated_stays(before, old, merged),
        _vanished(before, export, after, old),
        _changed_prices(before, old, listed),
        moved(old, listed),
        amended(before, old, merged),
        reinstated(before, after),
        booking_gaps(before, export, after),
        _doubled(before, export, after),
    ]
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(change=rows.value / rows.stored - 1)


def renamed_properties(pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """Return a row of differences for each (new, stored) pair of properties that have the same bookings."""
    advice = [
        (new, f"{new} has the bookings of {old}. To keep one history, add: {alias_line(new, old)}")
        for new, old in pairs
    ]
    return pd.DataFrame(advice, columns=["series", "rename"], dtype="str")


def _restated_stays(before: Book, old: pd.DataFrame, merged: pd.DataFrame) -> pd.DataFrame:
    """The stays that were over at the last export. They are compared day by day, which shows a shift too."""
    # One channel's file is set against that channel's last, however recent the others' are.
    earlier, later = (
        dates_in(rows, "listed_on").groupby([rows.series, rows.part]).max() for rows in (old, merged)
    )
    renewed = earlier[later.reindex(earlier.index) > earlier]
    last_export = pd.concat([export_dates(before), renewed.droplevel("part")]).groupby(level=0).min()

    def by_day(rows: pd.DataFrame) -> pd.DataFrame:
        is_over = rows.departure < per_property(rows, last_export)
        stays = rows[is_over & covered(rows, spans_of(before))]
        return stays.groupby([*KEY, "arrival"])[["room_nights", "revenue"]].sum()

    stored, value = by_day(old).align(by_day(merged), fill_value=0)
    # Another channel or page adds to the past, and that is no restatement.
    parts_before, parts_after = (rows.groupby("series").part.nunique(dropna=False) for rows in (old, merged))
    has_grown = parts_after.reindex(parts_before.index) > parts_before
    may_rise = stored.index.isin(has_grown.index[has_grown], level="series")
    gaps = (stored - value).clip(lower=0) + (value - stored).clip(lower=0).mul(~may_rise, axis=0)
    sums = {"stored": stored, "value": value, "amount": gaps}
    sums = {name: figures.groupby(KEY).sum() for name, figures in sums.items()}
    noticeable = sums["stored"].mul(NOTICEABLE_NIGHTS / sums["stored"].room_nights, axis=0)
    rows = pd.DataFrame({name: table.stack() for name, table in (sums | {"noticeable": noticeable}).items()})
    rows = rows[(rows.amount > rows.noticeable) & (rows.stored > 0)]
    rows = rows.assign(month_restated_percent=100 * rows.amount / rows.stored)
    return rows.drop(columns=["amount", "noticeable"]).rename_axis([*KEY, "measure"]).reset_index()


def _vanished(before: Book, export: Book, after: Book, old: pd.DataFrame) -> pd.DataFrame:
    """The stays and bookings that the export should list and does not, and those that it stops short of."""
    gone = live_bookings(
        before.bookings[:0] if after.vanished is None else after.vanished, old.property.unique()
    )
    if export.by_night or gone.empty:  # a report by night shows its cancellations only as a fall
        return pd.DataFrame()
    spans = spans_of(export)

    def counts(rows: pd.DataFrame) -> pd.Series:
        measure = pd.Series(np.where(rows.status == "confirmed", "bookings", "stays"), rows.index)
        is_inside = pd.Series(covered(rows, spans), rows.index, name="is_inside")
        rows = rows[is_inside | (measure == "bookings")]
        return rows.groupby(["series", measure.rename("measure"), is_inside, "month"]).size()

    rows = pd.DataFrame({"stored": counts(old), "lost": counts(gone)}).fillna(0).reset_index()
    sums = rows.groupby(["series", "measure", "is_inside"])[["stored", "lost"]].transform("sum")
    excused = 0.0
    if not (export.bookings.status == "cancelled").any():
        days = (pd.Timestamp(export.exported_on) - rows.series.map(export_dates(before))).dt.days
        share = UNSTATED_CANCELLATIONS + UNSTATED_CANCELLATIONS_A_DAY * days
        excused = share.clip(upper=MOST_UNSTATED_CANCELLATIONS).where(rows.measure == "bookings", 0)
    is_many = sums.lost > FEW_BOOKINGS
    of_all = rows.groupby(["series", "measure"]).stored.transform("sum")
    of_month = (rows.lost / rows.stored).where((rows.lost > FEW_BOOKINGS) & (excused == 0))
    rows = rows.assign(
        value=rows.stored - rows.lost,
        vanished_percent=100
        * (sums.lost / sums.stored - excused).clip(lower=0).where(is_many & rows.is_inside),
        month_vanished_percent=100 * of_month.where(rows.is_inside),
        beyond_window_percent=100 * (sums.lost / of_all).where(is_many & ~rows.is_inside),
    )
    return rows[sums.lost > 0].drop(columns=["lost", "is_inside"])


def _changed_prices(before: Book, old: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """The usual price of a room night, which another unit or currency changes for all or some bookings."""
    old, listed = (
        rows.assign(value=rows.revenue / rows.room_nights)[(rows.revenue > 0) & (rows.room_nights > 0)]
        for rows in (old, listed)
    )
    listed["stored"] = per_property(listed, _medians(old, ["series"]).value)
    found = [_medians(listed, ["series"]).assign(least=0)]
    if (_factor(listed) > OTHER_UNIT_FACTOR).sum() > FEW_BOOKINGS:
        # A channel may always have had token prices, so each booking is set against its own channel's.
        of_channel = listed[CHANNEL].join(_medians(old, CHANNEL), on=CHANNEL).value
        is_new = dates_in(listed, "booked_on") >= per_property(listed, export_dates(before))
        listed = listed.assign(stored=of_channel.fillna(listed.stored), is_new=is_new)
        groups = (KEY, ["series", "is_new"], [*CHANNEL, "is_new"])
        found += [_medians(listed, group).assign(least=OTHER_UNIT_FACTOR) for group in groups]
    rows = pd.concat([each.reset_index("series") for each in found], ignore_index=True)
    rows = rows.assign(measure="adr", price_factor=_factor(rows))
    return rows[rows.price_factor > rows.least].drop(columns="least")


def _medians(rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    prices = rows.groupby(key)[list(rows.filter(["stored", "value"]))]
    return prices.median()[prices.size() > FEW_BOOKINGS]


def _factor(rows: pd.DataFrame) -> pd.Series:
    return (rows.value / rows.stored).clip(lower=rows.stored / rows.value)


def _doubled(before: Book, export: Book, after: Book) -> pd.DataFrame:
    """Of the older bookings that a part or a list of changes adds, those that are stored under another id."""
    if export.scope == "whole" or not all({*TWINS} <= {*book.bookings} for book in (before, export)):
        return pd.DataFrame()
    old, merged = (
        book.bookings[TWINS].astype({"property": "str"}).value_counts() for book in (before, after)
    )
    stored = old.reindex(merged.index, fill_value=0)
    added = pd.DataFrame({"stored": merged - stored, "value": (merged - stored).clip(upper=stored)})
    added = added.reset_index().rename(columns={"property": "series"})
    added = added[(added.stored > 0) & (added.booked_on < per_property(added, export_dates(before)))]
    rows = added.groupby("series", as_index=False)[["stored", "value"]].sum()
    rows = rows[rows.value > FEW_BOOKINGS]
    return rows.assign(measure="bookings", doubled_percent=100 * rows.value / rows.stored)
