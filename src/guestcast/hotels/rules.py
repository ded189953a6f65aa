"""The pickup rules that hotels keep in spreadsheets, as models and as yardsticks."""

import numpy as np
import pandas as pd

from guestcast.hotels.actuals import priced_months
from guestcast.hotels.properties import Grouping, Property
from guestcast.hotels.stays import by_day, by_month, dates_in, known_by, on_the_books

CURVES = "ensemble"  # the default model, which for hotels reads the booking curves
RULES = ("additive_pickup", "ratio_pickup")
A_YEAR = pd.DateOffset(years=1)


def held_on(
    hotel: Property, morning: pd.Timestamp, days: pd.DatetimeIndex, grouping: Grouping
) -> dict[str, np.ndarray]:
    """Each measure on the books that morning, stays already made included, as (parts, days)."""
    if morning >= hotel.today:
        held = hotel.open | hotel.outcomes["arrivals"].to_numpy()
    else:
        held = on_the_books(hotel.bookings, morning).to_numpy()
    values = {name: amount * held for name, amount in hotel.amounts.items()}
    return by_day(hotel.bookings, values, days, grouping.codes, len(grouping.names))


def can_rewind(hotel: Property, morning: pd.Timestamp) -> bool:
    """Whether the bookings have the dates that show the books of that morning."""
    rows = hotel.bookings
    cancelled = (rows["arrival"] >= morning) & (rows["status"] == "cancelled")
    return (
        has_booking_dates(hotel, morning)
        and not dates_in(rows, "cancelled_on")[cancelled].isna().mean() > 0.1
    )


def has_booking_dates(hotel: Property, morning: pd.Timestamp) -> bool:
    booked_on = dates_in(hotel.bookings, "booked_on")
    return bool(
        (booked_on < morning).any() and booked_on[hotel.bookings["arrival"] >= morning].notna().mean() >= 0.5
    )


def last_year(
    hotel: Property, days: pd.DatetimeIndex, grouping: Grouping
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """For the months of `days` a year earlier: the books at the same time last year, and the final figures.

    Both are (parts, months), and NaN where no export shows them.
    """
    earlier, unknown = _a_year_before(hotel, days)
    morning = hotel.today - A_YEAR
    undated = 0 if can_rewind(hotel, morning) else np.nan
    then, final = (held_on(hotel, day, earlier, grouping) for day in (morning, hotel.today))
    return (
        {name: by_month(daily, earlier) + unknown[name] + undated for name, daily in then.items()},
        {name: by_month(daily, earlier) + unknown[name] for name, daily in final.items()},
    )


def net_pickup_last_year(hotel: Property, days: pd.DatetimeIndex) -> dict[str, np.ndarray]:
    """For each month, the stays of a year earlier that were booked after this time last year, or NaN."""
    earlier, unknown = _a_year_before(hotel, days)
    morning, rows = hotel.today - A_YEAR, hotel.bookings
    late = hotel.outcomes["arrivals"].to_numpy() & ~known_by(rows, morning).to_numpy()
    daily = by_day(rows, {name: amount * late for name, amount in hotel.amounts.items()}, earlier)
    undated = 0 if has_booking_dates(hotel, morning) else np.nan
    return {name: by_month(values[0], earlier) + unknown[name] + undated for name, values in daily.items()}


def has_last_year(hotel: Property, days: pd.DatetimeIndex) -> np.ndarray:
    """For each month, whether the final figures of a year earlier are known."""
    return ~np.isnan(_a_year_before(hotel, days)[1]["arrivals"])


def _a_year_before(hotel: Property, days: pd.DatetimeIndex) -> tuple[pd.DatetimeIndex, dict[str, np.ndarray]]:
    """The same months a year earlier, and for each measure and month 0, or NaN where it is not known."""
    earlier = pd.date_range(days[0] - A_YEAR, days[-1] + pd.Timedelta(days=1) - A_YEAR, inclusive="left")
    gaps = np.where(by_month(~earlier.isin(hotel.settled), earlier) > 0, np.nan, 0)
    unknown = dict.fromkeys(hotel.amounts, gaps)
    if "revenue" in unknown:
        unknown["revenue"] = np.where(priced_months(hotel, earlier), gaps, np.nan)
    return earlier, unknown


def by_rule(rule: str, hotel: Property, days: pd.DatetimeIndex) -> dict[str, np.ndarray]:
    """Each month's total: the books, plus or times last year's pickup. NaN where there is no last year."""
    whole = hotel.whole
    then, final = last_year(hotel, days, whole)
    totals = {}
    for name, daily in held_on(hotel, hotel.today, days, whole).items():
        now = by_month(daily, days)
        if rule == "additive_pickup":
            total = now + final[name] - then[name]
        else:
            total = np.where(then[name] == 0, final[name], now * final[name] / then[name].clip(min=1e-9))
        totals[name] = total[0].clip(min=0)
    return totals
