"""The same months of last year, and the pickup rules that hotels keep in spreadsheets."""

import numpy as np
import pandas as pd

from guestcast.hotels.actuals import is_priced
from guestcast.hotels.block import Parts
from guestcast.hotels.books import Books
from guestcast.hotels.curves import MEASURES
from guestcast.hotels.rewinding import can_rewind
from guestcast.hotels.stays import Figures, by_month, divided

CALENDAR_YEAR = pd.DateOffset(years=1)


def last_year(books: Books, parts: Parts) -> tuple[Figures, Figures]:
    """Return the books of a year ago today, and the final figures, a year before the months forecast.

    Each has MEASURES as (parts, months), with NaN where no export shows them.
    """
    block = books.block
    dates = (books.days[0], books.days[-1] + pd.Timedelta(days=1), block.today)
    first, end, morning = ((day - CALENDAR_YEAR - block.days[0]).days for day in dates)
    period = slice(first, end)

    def monthly(daily: np.ndarray) -> np.ndarray:
        return by_month(daily, block.days[period])

    settled = monthly(~block.settled[:, period]) == 0
    priced = settled & is_priced(monthly(block.stayed[..., period]))

    def held_on(day: int, dated: np.ndarray) -> Figures:
        held, figures = {name: block.amounts[name] * block.held_on(day) for name in MEASURES}, {}
        for name, daily in block.tally(held, period, parts).items():
            known = (priced if name == "revenue" else settled) & dated[:, None]
            figures[name] = np.where(known[parts.hotel], monthly(daily), np.nan)
        return figures

    return held_on(morning, can_rewind(block, morning)), held_on(block.now, np.ones(len(block), bool))


def additive_pickup(now: np.ndarray, then: np.ndarray, final: np.ndarray) -> np.ndarray:
    """Return the books plus what last year's gained from the same time on."""
    return (now + final - then).clip(min=0)


def ratio_pickup(now: np.ndarray, then: np.ndarray, final: np.ndarray) -> np.ndarray:
    """Return the books grown as last year's were, or last year's final figure where its books were empty."""
    return np.where(np.isnan(then), np.nan, divided(now * final, then, final))
