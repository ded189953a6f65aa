"""One mistyped cell that would add hundreds of room nights. The stay's price gives it away."""

import pandas as pd

from guestcast.sources.bookings.fields import MOST_USUAL_ROOMS, mark_unreadable

DAYS_IN_YEAR, LONGEST_USUAL_STAY = 365, 31
USUAL_RATE_FACTOR = 4  # a rate is usual within this factor of its property's median
FAR_LARGER = 10  # than every other booking, for a count of rooms that is a room's number


def reject_slips(rows: pd.DataFrame) -> None:
    """Mark as unreadable the stays that are a year too long, or have a room's number for their rooms."""
    beyond_year = rows.nights - DAYS_IN_YEAR
    is_year_longer, has_many = beyond_year.between(0, LONGEST_USUAL_STAY), rows.rooms > MOST_USUAL_ROOMS
    if "revenue" not in rows or "night" in rows or not (is_year_longer | has_many).any():
        return
    keys = [rows[name] for name in ("property", "currency") if name in rows]
    rates = (rows.revenue / (rows.nights.clip(lower=1) * rows.rooms)).where(rows.revenue > 0)
    usual = rates.groupby(keys, dropna=False).transform("median")

    def is_priced_as(room_nights: pd.Series) -> pd.Series:
        return (rows.revenue / room_nights / usual).between(1 / USUAL_RATE_FACTOR, USUAL_RATE_FACTOR)

    is_cheap = rates < usual / USUAL_RATE_FACTOR
    # A tenancy of just a year, priced by the month, has no nights left over to explain its price.
    mistyped = is_year_longer & is_cheap & is_priced_as(beyond_year * rows.rooms)
    mark_unreadable(rows, mistyped.to_numpy(), "its price is that of a stay a year shorter; check its years")
    largest_other = rows.rooms.mask(has_many).groupby(keys, dropna=False).transform("max")
    numbered = has_many & (rows.rooms > FAR_LARGER * largest_other) & is_priced_as(rows.nights.clip(lower=1))
    mark_unreadable(rows, numbered.to_numpy(), "its price is that of one room, and its rooms a room's number")
