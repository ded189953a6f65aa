"""Whether an export that ends at its last arrival was cut off there, or has nothing later to list.

A file does not say which dates it was asked for. A seasonal hotel's ends where its season does.
"""

import numpy as np
import pandas as pd

from guestcast.hotels.coverage import DAY
from guestcast.hotels.stays import YEAR, dates_in

FORTNIGHT = pd.Timedelta(days=14)
# So many bookings, or such a share of a year's, may be there in one year and not in the next.
FEW_BOOKINGS, FEW_OF_A_YEAR = 6, 0.02
# Books have thinned out if their last fortnight has this many arrivals, or this share of a usual fortnight's.
THIN_ARRIVALS, THIN_SHARE = 3, 0.1
USUAL_FORTNIGHTS = 14


def through_closed_season(spans: pd.DataFrame, bookings: pd.DataFrame) -> pd.DataFrame:
    """Return one property's spans, run on to its export date if the days between were empty a year before."""
    latest = spans["last_arrival"].idxmax()
    last, yesterday = spans.at[latest, "last_arrival"], spans.at[latest, "exported_on"] - DAY
    if last >= yesterday or not _has_last_year(spans, last) or yesterday - YEAR > last:
        return spans
    stayed = bookings["arrival"][bookings["status"] != "cancelled"]
    if stayed.between(last - YEAR, yesterday - YEAR, inclusive="right").sum() > FEW_BOOKINGS:
        return spans
    return spans.assign(last_arrival=spans["last_arrival"].mask(spans.index == latest, yesterday))


def shown_ahead(spans: pd.DataFrame, bookings: pd.DataFrame, days: pd.DatetimeIndex) -> np.ndarray:
    """Return which of `days` lie ahead and have known books, for one property.

    The days after its last arrival are known to be empty if the books thin out towards it, or if next to
    nothing was booked beyond it a year before.
    """
    today, arrival = spans["exported_on"].max(), bookings["arrival"]
    fresh = spans[spans["exported_on"] >= today - FORTNIGHT]
    last = fresh["last_arrival"].max()
    has_future = ((bookings["status"] == "confirmed") & arrival.between(today, last)).any()
    shown = np.zeros(len(days), dtype=bool)
    if last >= today - DAY and _was_empty_last_year(spans, bookings, last if has_future else today - DAY):
        shown |= days > last
    elif not has_future:
        return shown
    elif _thins_out(arrival, today, last):
        shown |= days > last
    for first_arrival, last_arrival in zip(fresh["first_arrival"], fresh["last_arrival"], strict=True):
        shown |= (days >= first_arrival) & (days <= last_arrival)
    return shown & (days >= today)


def _has_last_year(spans: pd.DataFrame, day: pd.Timestamp) -> bool:
    """Whether the spans reach back a year from `day`, give or take a season's changing end."""
    return bool(spans["first_arrival"].min() <= day - YEAR + FORTNIGHT)


def _thins_out(arrival: pd.Series, today: pd.Timestamp, last: pd.Timestamp) -> bool:
    recent = arrival.between(today - (USUAL_FORTNIGHTS - 1) * FORTNIGHT, today + FORTNIGHT).sum()
    most = max(THIN_ARRIVALS, THIN_SHARE * recent / USUAL_FORTNIGHTS)
    return bool(arrival.between(last - FORTNIGHT, last).sum() <= most)


def _was_empty_last_year(spans: pd.DataFrame, bookings: pd.DataFrame, last: pd.Timestamp) -> bool:
    """Whether the books of a year ago had few stays beyond `last`, less a year. Undated stays all count."""
    then = spans["exported_on"].max() - YEAR
    arrival = bookings["arrival"].where(bookings["status"] != "cancelled")
    beyond = (arrival > last - YEAR) & ~(dates_in(bookings, "booked_on") >= then)
    few = max(FEW_BOOKINGS, FEW_OF_A_YEAR * (arrival >= then).sum())
    return _has_last_year(spans, last) and bool(beyond.sum() <= few)
