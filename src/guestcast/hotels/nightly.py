"""Demand day by day: each week's pickup spread over its nights, and the first year carried on after it."""

from dataclasses import dataclass

import numpy as np

from guestcast.hotels.books import Books
from guestcast.hotels.curves import AHEAD, MEASURES, PAST_YEARS, STEP, Pickup
from guestcast.hotels.features import YEAR_WEIGHTS
from guestcast.hotels.history import PAST_DAYS, BookingHistory
from guestcast.hotels.stays import DAYS_PER_YEAR, Figures, divided

DAY = np.arange(DAYS_PER_YEAR)
# The weekday pattern is that of recent weeks, with a little of the year's for a hotel just reopened.
RHYTHM_HALF_LIFE_DAYS, RHYTHM_FLOOR = 56, 0.1
RHYTHM_WEEKS = 4  # of lead; beyond them the pattern no longer changes
RHYTHM_PRIOR = 0.05  # of a flat week
# A night's weight follows its share of free rooms, and how it stood out in past years, to these powers.
FREE_POWER, PAST_POWER, FULL_HOUSE_SHARE = 0.5, 0.25, 0.01
PAST_PRIOR_ROOMS, PAST_PRIOR_SHARE = 3, 0.3  # added to past years' pickup: rooms, and of the week's mean
# After the first year, growth on last year goes on at this share a year, from within these bounds.
GROWTH_DAMPING, GROWTH_RANGE = 0.5, (0.9, 1.1)
LAG_YEARS = 0.5  # the level is that of the last year, and its error grows with the root of the time since


@dataclass(frozen=True)
class DemandToCome:
    """The bookings still to come, over (properties, `Books.days`), before capacity is applied.

    Summed over some days, the squared mean absolute error is the first error plus the square of the second.
    """

    pickup: Figures
    squared_own_error: Figures
    shared_error: Figures


def daily_demand(books: Books, history: BookingHistory, weekly: Pickup) -> DemandToCome:
    """Return the `weekly` pickup and its errors spread over the days."""
    shares, year_one = day_shares(books, history), books.first_year
    widening = np.sqrt(np.abs(books.ahead) / DAYS_PER_YEAR + LAG_YEARS)
    pickups, own_errors, shared_errors = {}, {}, {}
    for place, name in enumerate(MEASURES):
        median, own, shared = (part[..., place].repeat(7, axis=1) for part in weekly)
        held, share = books.held[name], shares[name]
        # A week whose books were hidden from the network, wholly or in part, was forecast from nothing.
        from_nothing = _weekly_sums(history.covered[:, PAST_DAYS:]) < 7
        total = np.where(from_nothing, 0, held[:, year_one]) + share * median
        later = total[:, books.ahead % DAYS_PER_YEAR] * _growth(books, history, name, total)
        pickups[name] = (later - held).clip(min=0) * books.undecided * books.trading
        far_own, far_shared = (_far_ratio(share * error, total) for error in (own**2, shared))
        own_errors[name] = far_own * pickups[name]
        shared_errors[name] = far_shared * pickups[name] * widening
        own_errors[name][:, year_one], shared_errors[name][:, year_one] = share * own**2, share * shared
    return DemandToCome(pickups, own_errors, shared_errors)


def day_shares(books: Books, history: BookingHistory) -> Figures:
    """Return (properties, 364 nights from today): each night's share of its week's pickup."""
    limit, held = books.limit[:, books.first_year], books.held["room_nights"][:, books.first_year]
    free = divided((limit - held).clip(min=0), limit, 1) + FULL_HOUSE_SHARE
    rhythm = {name: _weekly_shares(_rhythm(history, name)) for name in MEASURES}
    past = _past_pickup(history)
    usual = rhythm["room_nights"] * _weekly_sums(past)
    prior = PAST_PRIOR_ROOMS + PAST_PRIOR_SHARE * _weekly_sums(past) / 7
    weight = free**FREE_POWER * ((past + prior) / (usual + prior)) ** PAST_POWER
    return {name: _weekly_shares(rhythm[name] * weight) for name in MEASURES}


def _rhythm(history: BookingHistory, measure: str) -> np.ndarray:
    """For each night ahead, the pickup that its weekday had from the same lead in recent weeks."""
    age, hotels = PAST_DAYS - history.day, len(history.covered)
    rows = np.flatnonzero((age > 0) & (age <= DAYS_PER_YEAR))
    weekday = history.day[rows] % 7
    # Booked this many whole weeks before the night's own week began. An undated stay counts at every lead.
    weeks_early = np.where(history.undated[rows], 0, -((weekday - history.lead[rows]) // 7))
    cells = (history.hotel[rows] * (RHYTHM_WEEKS + 1) + weeks_early.clip(0, RHYTHM_WEEKS)) * 7 + weekday
    weights = history.amounts[measure][rows] * (0.5 ** (age[rows] / RHYTHM_HALF_LIFE_DAYS) + RHYTHM_FLOOR)
    pickup = np.bincount(cells, weights, hotels * (RHYTHM_WEEKS + 1) * 7).reshape(hotels, -1, 7).cumsum(1)
    pickup = pickup.clip(min=0) + RHYTHM_PRIOR * np.abs(pickup.mean(axis=-1, keepdims=True)) + 1e-9
    return pickup[:, np.minimum(STEP, RHYTHM_WEEKS)].reshape(hotels, -1)


def _past_pickup(history: BookingHistory) -> np.ndarray:
    """For each night ahead, the rooms that its comparable nights took from the same lead on."""
    late = history.undated | (history.lead <= (history.day - PAST_DAYS) % DAYS_PER_YEAR)
    pickup = history.by_day(history.amounts["room_nights"] * late)
    return divided(*(YEAR_WEIGHTS @ _past_years(part) for part in (pickup, history.covered))).clip(min=0)


def _past_years(daily: np.ndarray) -> np.ndarray:
    """(properties, PAST_YEARS from the last back, 364 days)."""
    past = daily[:, PAST_DAYS - PAST_YEARS * DAYS_PER_YEAR : PAST_DAYS]
    return past.reshape(len(daily), PAST_YEARS, DAYS_PER_YEAR)[:, ::-1]


def _growth(books: Books, history: BookingHistory, measure: str, total: np.ndarray) -> np.ndarray:
    """A factor for each day on the same day of the first year: its growth on last year, dying away."""
    counted = ~history.unpriced if measure == "revenue" else 1
    last_year = _past_years(history.by_day(history.amounts[measure] * counted))[:, 0]
    growth = divided((total * (last_year > 0)).sum(axis=1), last_year.sum(axis=1), 1).clip(*GROWTH_RANGE)
    years = (books.ahead // DAYS_PER_YEAR).clip(min=0)
    return growth[:, None] ** (GROWTH_DAMPING * (1 - GROWTH_DAMPING**years) / (1 - GROWTH_DAMPING))


def _far_ratio(errors: np.ndarray, total: np.ndarray) -> np.ndarray:
    """An error over the forecast, as it is towards the end of the first year."""
    return divided(errors @ DAY**2, total @ DAY**2)[:, None]


def _weekly_sums(daily: np.ndarray) -> np.ndarray:
    return daily.reshape(len(daily), AHEAD, 7).sum(axis=-1).repeat(7, axis=1)


def _weekly_shares(weights: np.ndarray) -> np.ndarray:
    return weights / _weekly_sums(weights)
