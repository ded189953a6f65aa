"""The rooms occupied on each night: their range, the chance of selling out, and whole rooms to publish.

A night is its books, less those who cancel, plus those still to book. The first three cumulants of these add
up, and a gamma distribution with the same three gives the quantiles, by Wilson and Hilferty's cube.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from guestcast.hotels.books import Books
from guestcast.hotels.capacity import FULL
from guestcast.hotels.nightly import DemandToCome
from guestcast.hotels.stays import DAYS_PER_YEAR, divided
from guestcast.hotels.totals import ERROR_PER_SIGMA

# A week's own variance is that of whole stays. One night's share of it, where that is more than Poisson's.
NIGHT_VARIANCE_SHARE = 0.5
LARGEST_SKEW = 4  # beyond which the cube is no longer a good likeness
SMALLEST_SKEW = 1e-3
# Near nights are read singly, so they move less to meet their month's total: down to this share.
NEAR_DAYS, NEAREST_SHARE = 21, 0.1
# The last rooms are the hardest to sell, so demand must exceed them by a margin. These are the margins, in
# sigmas, and their prior odds. Those are preferred that foretell as many full nights as the last year had,
# give or take this sigma of the logarithm.
MARGINS, MARGIN_ODDS = np.array([0, 0.4, 0.8, 1.2, 1.6]), np.array([1, 3, 3, 1, 0.5])
YEAR_TO_YEAR_SIGMA = 0.7
ROUNDS = 4  # of moving a month's nights towards its total


class Rooms(NamedTuple):
    """Each as (properties, `Books.days`)."""

    forecast: np.ndarray
    p10: np.ndarray
    p90: np.ndarray
    available: np.ndarray
    chance_of_selling_out: np.ndarray


class _Gamma(NamedTuple):
    mean: np.ndarray
    sigma: np.ndarray
    skew: np.ndarray

    def quantile(self, level: float) -> np.ndarray:
        cube = (1 - self.skew**2 / 36 + self.skew * ndtri(level) / 6).clip(min=0) ** 3
        return self.mean + self.sigma * 2 / self.skew * (cube - 1)

    def chance_above(self, value: np.ndarray) -> np.ndarray:
        root = np.cbrt(1 + self.skew * (value - self.mean) / (2 * self.sigma))
        return ndtr(-(root - 1 + self.skew**2 / 36) * 6 / self.skew)


def rooms_by_night(books: Books, demand: DemandToCome, monthly: np.ndarray) -> Rooms:
    """Return each night's rooms, which add up to the `monthly` room nights, (properties, months)."""
    night = _distribution(books, demand)
    happened = books.happened["room_nights"]
    most = np.where(books.undecided, np.maximum(books.limit, happened), happened)
    forecast = _rounded(books, _adding_up(books, night, happened, most, monthly), monthly)
    available = np.maximum(books.available, forecast)
    # The whole numbers inside the range hold 80% on average. Rounded outwards, they would hold far more.
    low, high = np.clip([np.ceil(night.quantile(0.1)), np.floor(night.quantile(0.9))], 0, available)
    sold_out = np.where(available > 0, _chance_of_selling_out(books, night, available), np.nan)
    return Rooms(forecast, np.minimum(low, forecast), np.maximum(high, forecast), available, sold_out)


def _chance_of_selling_out(books: Books, night: _Gamma, available: np.ndarray) -> np.ndarray:
    """The chance that demand exceeds a full house by a margin, which the hotel's last year helps choose."""
    block, coming = books.block, books.first_year & (available > 0)
    chances = night.chance_above(np.ceil(FULL * available) - 0.5 + MARGINS[:, None, None] * night.sigma)
    year = slice(block.now - DAYS_PER_YEAR, block.now)
    rooms = books.capacity.available[:, year]
    seen = block.settled[:, year] & (rooms > 0)
    happened = (seen & (block.stayed[0][:, year] >= FULL * rooms)).sum(axis=1)
    foretold = divided((chances * coming).sum(axis=-1), coming.sum(axis=1)) * seen.sum(axis=1)
    misfit = np.log((foretold + 1) / (happened + 1)) / YEAR_TO_YEAR_SIGMA
    odds = MARGIN_ODDS[:, None] * np.exp(-(misfit**2) / 2) + 1e-12
    return (chances * (odds / odds.sum(axis=0))[..., None]).sum(axis=0)


def _distribution(books: Books, demand: DemandToCome) -> _Gamma:
    pickup = demand.pickup["room_nights"]
    own, shared = demand.squared_own_error["room_nights"], demand.shared_error["room_nights"]
    of_pickup = np.maximum(pickup, NIGHT_VARIANCE_SHARE * own / ERROR_PER_SIGMA**2)
    of_pickup += (shared / ERROR_PER_SIGMA) ** 2
    lost = {order: books.loss_moment("room_nights", order, of_one_night=True) for order in (2, 3)}
    # As in a negative binomial distribution.
    third = of_pickup * (2 * divided(of_pickup, pickup, 1) - 1) - lost[3]
    sigma = np.sqrt(of_pickup + lost[2].clip(min=0)) + 1e-6
    skew = (third / sigma**3).clip(-LARGEST_SKEW, LARGEST_SKEW)
    skew[np.abs(skew) < SMALLEST_SKEW] = SMALLEST_SKEW
    return _Gamma(books.held["room_nights"] + pickup, sigma, skew)


def _adding_up(
    books: Books, night: _Gamma, least: np.ndarray, most: np.ndarray, monthly: np.ndarray
) -> np.ndarray:
    """The nights' medians, moved to add up to their month's. The least sure move most."""
    values = night.quantile(0.5).clip(least, most)
    ease = night.sigma * (books.ahead / NEAR_DAYS).clip(NEAREST_SHARE, 1)
    for last_round in [False] * ROUNDS + [True]:
        gap = monthly - books.by_month(values)
        leeway = np.where(gap[:, books.month_of_day] > 0, most - values, values - least)
        weight = leeway + 1e-9 * books.undecided if last_round else ease * (leeway > 0)
        values = (values + books.spread(gap, weight)).clip(least, None if last_round else most)
    return values


def _rounded(books: Books, values: np.ndarray, monthly: np.ndarray) -> np.ndarray:
    """Whole rooms with the same monthly sums, by largest remainders."""
    whole = np.floor(values + 1e-6)
    order = np.argsort(books.month_of_day + (whole - values).round(6) / 2, axis=1, kind="stable")
    rank = order.argsort(axis=1) - np.searchsorted(books.month_of_day, books.month_of_day)
    return whole + ((monthly - books.by_month(whole))[:, books.month_of_day] - rank).clip(0, 1).round(6)
