"""The same months of last year, and the pickup rules that hotels keep in spreadsheets."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from guestcast.hotels.actuals import is_priced, priced_nights
from guestcast.hotels.block import Parts
from guestcast.hotels.books import Books
from guestcast.hotels.curves import MEASURES
from guestcast.hotels.stays import Figures, by_month, divided

CALENDAR_YEAR = pd.DateOffset(years=1)


class LastYear(NamedTuple):
    """MEASURES as (parts, months) a year before those forecast; NaN where no export shows them."""

    same_time: Figures  # on the books a year ago today
    final: Figures


def last_year(books: Books, parts: Parts) -> LastYear:
    """Return last year's books and final figures, by calendar month."""
    block = books.block
    dates = (books.days[0], books.days[-1] + pd.Timedelta(days=1), block.today)
    first, end, morning = ((day - CALENDAR_YEAR - block.days[0]).days for day in dates)
    period = slice(first, end)

    def monthly(daily: np.ndarray) -> np.ndarray:
        return by_month(daily, block.days[period])

    settled = monthly(~block.settled[:, period]) == 0
    known = dict.fromkeys(MEASURES, settled) | {
        "revenue": settled & is_priced(*map(monthly, priced_nights(block, period)))
    }

    def held_on(day: int, dated: np.ndarray) -> Figures:
        daily = block.tally(
            {name: block.amounts[name] * block.held_on(day) for name in MEASURES}, period, parts
        )
        return {
            name: np.where((known[name] & dated[:, None])[parts.hotel], monthly(daily[name]), np.nan)
            for name in daily
        }

    return LastYear(
        held_on(morning, block.can_rewind(morning)), held_on(block.now, np.ones(len(block), bool))
    )


def additive_pickup(now: np.ndarray, then: np.ndarray, final: np.ndarray) -> np.ndarray:
    """Return the books plus what last year's gained from the same time on."""
    return (now + final - then).clip(min=0)


def ratio_pickup(now: np.ndarray, then: np.ndarray, final: np.ndarray) -> np.ndarray:
    """Return the books grown as last year's were, or last year's final figure where its books were empty."""
    return np.where(np.isnan(then), np.nan, divided(now * final, then, final))
