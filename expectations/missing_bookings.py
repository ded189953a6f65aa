"""Bookings that no export has listed, and whose absence shows in the days on which the others were made."""

import numpy as np
import pandas as pd

from guestcast.contracts import Book
from guestcast.expectations.live_bookings import FEW_BOOKINGS, LIVE
from guestcast.hotels.coverage import export_dates
from guestcast.hotels.stays import CHECKED_IN, dates_in, day_numbers

# A gap in the booking dates is set against these days before the last export. Half must have had a booking.
DAYS_OF_EVIDENCE = 56
SHORTEST_GAP_DAYS, GAP_IN_LULLS = 7, 3
# A first export is cut short if its bookings to come are all younger than this share of a long lead time.
LONG_LEAD_QUANTILE, SHORTEST_AGE_IN_LONG_LEADS, FEWEST_TO_COME = 0.9, 0.75, 20
MOST_DAYS_OF_HISTORY = 31  # before the oldest of those bookings


def booking_gaps(before: Book, export: Book, after: Book) -> pd.DataFrame:
    """Return each property's days since its last export on which guests came and yet nothing was booked.

    A lockdown stops the guests too. The row has the gap's `first_day` and its `days_without_bookings`.
    """
    if export.by_night or "booked_on" not in export.bookings:
        return pd.DataFrame()
    rows = after.bookings.reindex(columns=["property", "part", "booked_on", "arrival", "status"])
    since = export_dates(before)
    gaps = [
        {"series": name, **gap}
        for name, own in rows[rows.property.isin(export.windows.property)].groupby("property")
        # Another channel's file may still be on its way.
        if name in since and (export.scope == "changes" or own.part.nunique() <= 1)
        if (gap := _gap(own, since[name], export))
    ]
    return pd.DataFrame(gaps)


def _gap(rows: pd.DataFrame, since: pd.Timestamp, export: Book) -> dict[str, object]:
    """The longest run of days from `since` on with no booking, unless the days before it had the like."""
    last_export, today = day_numbers(pd.DatetimeIndex([since, export.exported_on]))
    # After a list of changes is lost, the next one still brings those of its bookings that changed again.
    made = dates_in(rows[rows.status == "confirmed"] if export.scope == "changes" else rows, "booked_on")
    days = day_numbers(made.dropna())
    earlier = np.unique(days[(days < last_export) & (days >= last_export - DAYS_OF_EVIDENCE)])
    if len(earlier) < DAYS_OF_EVIDENCE / 2 or today <= last_export:
        return {}
    later = np.union1d(days[days >= last_export], [last_export - 1, today])
    longest = np.diff(later).argmax()
    gap = np.arange(later[longest] + 1, later[longest + 1])
    if len(gap) < max(SHORTEST_GAP_DAYS, GAP_IN_LULLS * np.diff(earlier).max()):
        return {}
    if np.isin(gap, day_numbers(rows.arrival[rows.status.isin(CHECKED_IN)])).mean() <= 0.5:
        return {}  # the guests stayed away too
    return {"first_day": pd.Timestamp(gap[0], unit="D"), "days_without_bookings": len(gap)}


def partial_first_export(export: Book) -> pd.DataFrame:
    """Return each property whose first export cannot be its whole books, with what it `lists_only`."""
    if export.by_night or export.scope == "part":
        return pd.DataFrame()
    rows = export.bookings.filter(["property", "booked_on", "arrival", "status"])
    found = [(name, _listed_part(own, export)) for name, own in rows.groupby("property")]
    return pd.DataFrame(found, columns=["series", "lists_only"], dtype="str").dropna()


def _listed_part(rows: pd.DataFrame, export: Book) -> str | None:
    if len(rows) > FEW_BOOKINGS and not rows.status.isin(LIVE).any():
        return "cancelled bookings"
    booked_on, today = dates_in(rows, "booked_on"), pd.Timestamp(export.exported_on)
    to_come = booked_on[(rows.status == "confirmed") & (rows.arrival >= today)].dropna()
    if len(to_come) < FEWEST_TO_COME:
        return None
    oldest, long_lead = to_come.min(), (rows.arrival - booked_on).quantile(LONG_LEAD_QUANTILE)
    # A new hotel opens its books before its doors, and a seasonal one has a history.
    begins_then = -MOST_DAYS_OF_HISTORY <= (rows.arrival.min() - oldest).days <= SHORTEST_GAP_DAYS
    if begins_then and today - oldest < SHORTEST_AGE_IN_LONG_LEADS * long_lead:
        return f"the bookings to come that were made since {oldest:%Y-%m-%d}"
    return None
