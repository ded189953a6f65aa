"""Which night of an earlier year each coming night is compared with.

It is the same weekday, 52 weeks earlier, unless a moving holiday falls on either. Easter is always followed.
Another holiday is followed by a hotel whose own past shows that it moves demand.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from guestcast.forecasting.moving_holidays import feast_dates
from guestcast.hotels.block import Block
from guestcast.hotels.stays import DAYS_PER_YEAR, day_numbers, divided


class Holiday(NamedTuple):
    """The nights of travel around a feast, in days from it, ends included."""

    feast: str
    first: int
    last: int


EASTER = Holiday("Easter", -7, 6)
OTHER_HOLIDAYS = {
    "Carnival": Holiday("Easter", -52, -46),
    "Ascension": Holiday("Easter", 38, 41),
    "Whitsun": Holiday("Easter", 47, 50),
    "Corpus Christi": Holiday("Easter", 59, 62),
    "Lunar New Year": Holiday("Lunar New Year", -2, 6),
    "Eid al-Fitr": Holiday("Eid al-Fitr", -1, 5),
    "Eid al-Adha": Holiday("Eid al-Adha", -2, 4),
    "Chuseok": Holiday("Chuseok", -2, 2),
    "Diwali": Holiday("Diwali", -1, 4),
}
STANDARD_ERRORS = 3.5  # by which a holiday must have moved demand; high, since nine are tried
BACKGROUND_NIGHTS = 57  # over which a change on last year is the year's, and not a holiday's


def comparable_nights(block: Block, usable: np.ndarray) -> np.ndarray:
    """Return (properties, past days): the night that stands in for each one of the block's calendar.

    The night to compare with day `d`, `y` years earlier, is at `d - 364 * y`. Each row is a permutation: a
    holiday's nights change places with those that it displaces. `usable` marks the nights to learn from.
    """
    occupied = np.where(usable, block.stayed[0], np.nan)[:, : block.now]
    holidays = list(OTHER_HOLIDAYS.values())
    scores = np.array([_effect_score(block, holiday, occupied) for holiday in holidays]).T
    # Where two holidays claim the same nights, the one with the clearer effect comes first and gets them.
    followed = [
        tuple(holidays[place] for place in np.argsort(-own) if own[place] > STANDARD_ERRORS) for own in scores
    ]
    orders = {choice: _rearranged(block, [EASTER, *choice]) for choice in set(followed)}
    return np.array([orders[choice] for choice in followed])


def _occurrences(block: Block, holiday: Holiday) -> np.ndarray:
    """(times, nights): the holiday's nights as places in the calendar, some of them outside it."""
    feasts = feast_dates(holiday.feast).astype(int) - day_numbers(block.days[:1])
    return feasts[:, None] + np.arange(holiday.first, holiday.last + 1)


def _effect_score(block: Block, holiday: Holiday, occupied: np.ndarray) -> np.ndarray:
    """By how many standard errors each property's changes on last year go with the holiday's moves."""
    change = occupied[:, DAYS_PER_YEAR:] - occupied[:, :-DAYS_PER_YEAR]
    known = ~np.isnan(change)
    if not known.any():
        return np.zeros(len(block))

    def mean_over(nights: int, values: np.ndarray) -> np.ndarray:
        return divided(
            *(uniform_filter1d(part, nights, mode="constant").round(9) for part in (values, known * 1.0))
        )

    change = known * (np.nan_to_num(change) - mean_over(BACKGROUND_NIGHTS, np.nan_to_num(change)))
    nights = holiday.last - holiday.first + 1
    falls = np.isin(np.arange(block.now), _occurrences(block, holiday)).astype(float)
    moved = known * (falls[DAYS_PER_YEAR:] - falls[:-DAYS_PER_YEAR])
    # Neighbouring nights share their guests, so the noise is that of a spell as long as the holiday.
    variance = nights * divided((known * mean_over(nights, change) ** 2).sum(axis=1), known.sum(axis=1))
    effect, evidence = (moved * change).sum(axis=1), (moved**2).sum(axis=1)
    return np.abs(effect) / np.sqrt(variance * evidence + 1e-9)


def _rearranged(block: Block, holidays: list[Holiday]) -> np.ndarray:
    order, taken = np.full(block.now, -1), np.zeros(block.now, dtype=bool)
    for holiday in holidays:
        for places, nights in _moves(block, holiday):
            if (order[places] < 0).all() and not taken[nights].any():
                order[places], taken[nights] = nights, True
    unmoved = np.flatnonzero((order < 0) & ~taken)
    order[unmoved], taken[unmoved] = unmoved, True
    order[order < 0] = np.flatnonzero(~taken)
    return order


def _moves(block: Block, holiday: Holiday) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each earlier year, where the holiday's next nights would be in it, and where its own were."""
    times = _occurrences(block, holiday)
    coming = np.searchsorted(times[:, -1], block.now)
    for years in range(1, coming + 1 if coming < len(times) else 0):
        places, nights = times[coming] - years * DAYS_PER_YEAR, times[coming - years]
        if min(places[0], nights[0]) < 0:
            return
        if places[-1] < block.now:
            yield places, nights
