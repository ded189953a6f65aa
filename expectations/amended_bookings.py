"""What an export would change in bookings that it still lists. Guests amend a few, each in their own way."""

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from guestcast.contracts import Book
from guestcast.expectations.comparison import factor_between
from guestcast.expectations.live_bookings import FEW_BOOKINGS, LIVE, per_property
from guestcast.hotels.booking_rows import id_keys
from guestcast.hotels.coverage import export_dates
from guestcast.hotels.stays import dates_in

MEASURES = ("room_nights", "revenue")
# These find a booking again with or without its id.
SAME_BOOKING = ["series", "booked_on", "arrival"]
# One group may give up half of its rooms, so this share of the bookings must have changed.
FEWEST_AMENDED_SHARE = 0.1
# A bill may gain its extras and taxes at check-out, but not this factor.
LARGEST_BILL_FACTOR = 2


def moved(old: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """Return the days by which most of a property's bookings have moved, from its stored and listed rows."""
    old = old[old.status == "confirmed"]
    old_ids, listed_ids = id_keys(old, listed)
    earlier = old.groupby(old_ids).agg({"series": "first", "arrival": "min"})
    later = listed.arrival.groupby(listed_ids).min().reindex(earlier.index)
    moves = (later - earlier.arrival).dt.days.rename("days_shifted")
    rows = moves.groupby(earlier.series).value_counts().rename("value").reset_index()
    rows["stored"] = rows.groupby("series").value.transform("sum")
    return rows[(rows.value > rows.stored / 2) & (rows.value > FEW_BOOKINGS)].assign(measure="bookings")


def amended(before: Book, old: pd.DataFrame, merged: pd.DataFrame) -> pd.DataFrame:
    """Return the net change in the room nights and revenue of the bookings that were still to come.

    `old` and `merged` are the live bookings before and after the export.
    """
    if before.by_night:  # a report's rooms are no bookings, and share their night's average rate
        return pd.DataFrame()
    marked = (rows.assign(is_ahead=rows.status == "confirmed") for rows in (old, merged))
    stored, value = (_by_booking(rows, before)[[*MEASURES, "is_ahead"]].mean() for rows in marked)
    stored, value = stored.align(value, join="inner")
    is_billed = (value.is_ahead == 0) & (factor_between(stored.revenue, value.revenue) < LARGEST_BILL_FACTOR)
    # A booking with no price yet may well be given one.
    value["revenue"] = value.revenue.mask(is_billed, stored.revenue).where(stored.revenue > 0)
    return pd.concat(_net_change(stored[name], value[name]) for name in MEASURES)


def reinstated(before: Book, after: Book) -> pd.DataFrame:
    """Return how many of each property's cancelled bookings to come would be live again."""
    if before.by_night:
        return pd.DataFrame()
    stored, value = (
        _by_booking(_fates(book.bookings), before)[["cancelled", "live"]].sum() for book in (before, after)
    )
    stored, value = stored.align(value, join="inner")
    revived = np.minimum(stored.cancelled - value.cancelled, value.live - stored.live).clip(lower=0)
    rows = pd.DataFrame({"stored": stored.cancelled, "value": revived}).groupby("series").sum()
    rows = rows[rows.value > FEW_BOOKINGS].reset_index()
    return rows.assign(measure="bookings", reinstated_percent=100 * rows.value / rows.stored)


def _fates(bookings: pd.DataFrame) -> pd.DataFrame:
    return bookings.filter(["booked_on", "arrival"]).assign(
        series=bookings.property, cancelled=bookings.status == "cancelled", live=bookings.status.isin(LIVE)
    )


def _by_booking(rows: pd.DataFrame, before: Book) -> DataFrameGroupBy:
    """The rows that had not arrived by the last export, grouped by SAME_BOOKING."""
    rows = rows[rows.arrival >= per_property(rows, export_dates(before))]
    rows = rows.assign(series=rows.series.astype("str"), booked_on=dates_in(rows, "booked_on"))
    return rows.groupby(SAME_BOOKING, dropna=False)


def _net_change(stored: pd.Series, value: pd.Series) -> pd.DataFrame:
    both = pd.DataFrame({"stored": stored, "value": value}).dropna().astype(float)
    both = both.assign(bookings=1, changed=~np.isclose(both.stored, both.value, rtol=0.01))
    rows = both.groupby("series").sum().reset_index()
    rows = rows[(rows.changed > FEW_BOOKINGS) & (rows.changed > FEWEST_AMENDED_SHARE * rows.bookings)]
    percent = 100 * (rows.value / rows.stored - 1)
    return rows[["series", "stored", "value"]].assign(measure=stored.name, amended_percent=percent)
