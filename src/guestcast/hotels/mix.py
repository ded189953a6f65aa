"""What the bookings still to come will be like: their segments, channels, guests and cancellations.

They are taken to be like past bookings that were made as late, in the same season and in recent months.
"""

from dataclasses import dataclass

import numpy as np

from guestcast.hotels.block import LONG_AGO, Parts
from guestcast.hotels.books import Books
from guestcast.hotels.stays import Figures, divided

WEEKS, MONTHS = 56, 14  # of past arrivals that are looked at, and the calendar months that they can touch
LEAD_EDGES = np.array([0, 3, 7, 14, 21, 31, 45, 61, 91, 122, 152, 183, 244, 305, 365])  # in days
SEASON_DAYS = 25  # the spread of the same season
# Recent arrivals count this much, fading with their age and with how far ahead the month is.
RECENT_WEIGHT, RECENT_DAYS, RECENT_REACH_DAYS = 0.6, 60, 240
ANY_WEIGHT, TOO_EARLY_WEIGHT = 0.03, 1e-3  # of any past booking, and of one made earlier than those to come
BOOKS_WEIGHT = 1e-4  # the books of the future stand in only for a hotel with no past
EMPTY_MONTH = 0.1  # of the mean month, added so that an empty one is not infinitely far from the others


@dataclass(frozen=True)
class Mix:
    """The past bookings of one level's parts, by measure."""

    parts: Parts
    like_those_to_come: Figures  # (parts, months): weighted by how like they are to each month's
    by_month: Figures  # (parts, months): as they came

    def per_arrival(self) -> Figures:
        """Return each measure over arrivals, as (parts, months)."""
        sums = self.like_those_to_come
        return {name: divided(values, sums["arrivals"]) for name, values in sums.items()}

    def shares(self) -> Figures:
        """Return each part's share of its property's measure, as (parts, months)."""
        anyone = 1e-6 * self.like_those_to_come["bookings"] + 1e-15
        amounts = {name: values.clip(min=0) + anyone for name, values in self.like_those_to_come.items()}
        return {name: values / self.parts.of_hotel(values) for name, values in amounts.items()}

    def scatter(self) -> Figures:
        """Return how far each part's figures have strayed from month to month, as a sigma of logarithms.

        Room nights are taken as a share of the property's, and the other measures per room night.
        """
        # What the whole property does is in its own paths already.
        divides = self.parts.level != "property"
        logs = {
            name: _log(sums) - divides * _log(self.parts.of_hotel(sums))
            for name, sums in self.by_month.items()
        }
        nights = logs["room_nights"]
        rates = {name: log - nights for name, log in logs.items()} | {"room_nights": nights}
        weights = np.sqrt(self.by_month["bookings"])

        def mean(values: np.ndarray) -> np.ndarray:
            return divided((values * weights).sum(axis=1), weights.sum(axis=1))

        return {name: np.sqrt(mean((rate - mean(rate)[:, None]) ** 2)) for name, rate in rates.items()}


def mix_to_come(books: Books, parts: Parts) -> Mix:
    """Return the mix of one level's parts, for each of the months that are forecast."""
    block = books.block
    latest = np.minimum(np.maximum.reduceat(block.arrival, block.bounds[:-1]) + 1, block.now)
    # A week for each age, and one more for the arrivals still to come.
    week = np.where(block.arrival >= block.now, WEEKS, (latest[block.hotel] - 1 - block.arrival) // 7)
    rows = np.flatnonzero((week < WEEKS) | (block.arrival >= block.now))
    lead = np.where(block.booked_on == LONG_AGO, 0, block.arrival - block.booked_on).clip(min=0)
    band = np.searchsorted(LEAD_EDGES, lead[rows], side="right") - 1
    shape = (len(parts.names), WEEKS + 1, len(LEAD_EDGES))
    cells = np.ravel_multi_index((parts.codes[rows], week[rows], band), shape)
    values = {name: value[rows] for name, value in block.contributions(books.chances).items()}
    by_week, by_lead = (weights[parts.hotel] for weights in (_likeness(books, latest), _lateness(books)))
    month = (np.cumsum(block.days.day == 1) % MONTHS).take(block.arrival[rows], mode="clip")
    month, is_past = month + parts.codes[rows] * MONTHS, week[rows] < WEEKS
    alike, monthly = {}, {}
    for name, value in values.items():
        sums = np.bincount(cells, value, np.prod(shape)).reshape(shape)
        alike[name] = ((by_week @ sums) * by_lead).sum(axis=-1)
        monthly[name] = np.bincount(month, value * is_past, shape[0] * MONTHS).reshape(-1, MONTHS).clip(min=0)
    return Mix(parts, alike, monthly)


def _likeness(books: Books, latest: np.ndarray) -> np.ndarray:
    """(properties, months, WEEKS + 1): the weight of each week of arrivals."""
    start, age = (books.months - books.block.today).days.to_numpy()[:, None], 7 * np.arange(WEEKS) + 4
    apart = (start + 15 + age + (books.block.now - latest)[:, None, None] + 182) % 365 - 182
    recent = np.exp(-age / RECENT_DAYS - start.clip(min=0) / RECENT_REACH_DAYS)
    likeness = np.exp(-((apart / SEASON_DAYS) ** 2)) + RECENT_WEIGHT * recent + ANY_WEIGHT
    return np.pad(likeness, ((0, 0), (0, 0), (0, 1)), constant_values=BOOKS_WEIGHT)


def _lateness(books: Books) -> np.ndarray:
    """(properties, months, LEAD_EDGES): the share of a month's days still bookable at each lead."""
    lead = (LEAD_EDGES + np.r_[LEAD_EDGES[1:], LEAD_EDGES[-1] + 1] - 1) / 2
    # Where the export does not show a day's books, its early bookings are still to be counted too.
    bookable = ((books.ahead >= lead[:, None]) | ~books.shown[:, None]) & books.undecided[:, None]
    share = divided(books.by_month(bookable), books.by_month(books.undecided)[:, None])
    return share.swapaxes(1, 2).clip(min=TOO_EARLY_WEIGHT)


def _log(monthly: np.ndarray) -> np.ndarray:
    return np.log(monthly + EMPTY_MONTH * monthly.mean(axis=-1, keepdims=True) + 1e-9)
