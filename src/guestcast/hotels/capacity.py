"""How many rooms each property of a block can sell on each night."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.hotels.block import Block
from guestcast.hotels.stays import DAYS_PER_YEAR, day_numbers

SHORTEST_CLOSED_SEASON = 21  # nights
# A guest house whose mean night is below this, in rooms or as a share of them, has empty weeks while open.
QUIET_ROOMS, QUIET_SHARE = 1, 0.1
# An empty spell was a one-off if each earlier year that is known had guests on this share of its nights, and
# so many bookings that none at all could not be chance.
USUALLY_OPEN, USUAL_BOOKINGS = 0.75, 25
YEARS_COMPARED = 2
FULL = 0.98  # of the rooms: a house this full is sold out
# A house fills if it has at least so many rooms, and they sold out on so many nights. Its estimate is firm.
FIRM_ROOMS, FIRM_NIGHTS = 5, 8
LOOSE_LIMIT = 2  # times an estimate that is not firm
DISRUPTING_SHARE = 0.25  # of the rooms: a closure this large leaves the night's figures useless as a guide


@dataclass(frozen=True)
class Capacity:
    """Arrays over a block's properties, or over its (properties, days)."""

    rooms: np.ndarray
    stated: np.ndarray  # by the settings or by a report, as against estimated
    fills: np.ndarray  # whether the house has often sold out in the last two years
    available: np.ndarray  # for sale on each night: the rooms, less closures and closed seasons
    limit: np.ndarray  # the most that may be forecast: more, where the rooms are only a loose estimate
    atypical: np.ndarray  # nights of a declared closure or a one-off empty spell, which teach nothing


def capacity_of(block: Block) -> Capacity:
    """Return the stated capacity, or else an estimate from the fullest night of the last two years."""
    live = {name: block.amounts[name] * block.held_on(block.now) for name in ("room_nights", "arrivals")}
    guests, arrivals = block.tally(live).values()
    reported = _reported_rooms(block)
    stated = _stated_rooms(block, reported)
    past = _last_two_years(block, guests)
    estimate = np.where(past.any(axis=1), past.max(axis=1), guests[:, block.now :].max(axis=1)).clip(min=1)
    rooms = np.where(np.isnan(stated), estimate, stated)[:, None]
    fills = ((past >= FULL * rooms) & (rooms >= FIRM_ROOMS)).sum(axis=1) >= FIRM_NIGHTS
    in_use = (np.fmin(rooms, reported) - _declared_closures(block, rooms)).clip(min=0)
    declared = in_use <= (1 - DISRUPTING_SHARE) * rooms
    closed, one_off = _empty_spells(block, guests, arrivals, rooms, declared)
    available = np.where(closed, 0, in_use)
    limit = available * np.where(fills | ~np.isnan(stated), 1, LOOSE_LIMIT)[:, None]
    return Capacity(rooms[:, 0], ~np.isnan(stated), fills, available, limit, declared | one_off)


def _reported_rooms(block: Block) -> np.ndarray:
    """The rooms that reports by night give for each night, or NaN."""
    reported = np.full(block.settled.shape, np.nan)
    rooms = block.numbers("available_rooms")
    rows = np.flatnonzero((block.arrival >= 0) & (block.arrival < len(block.days)) & ~np.isnan(rooms))
    np.fmax.at(reported, (block.hotel[rows], block.arrival[rows]), rooms[rows])
    return reported


def _stated_rooms(block: Block, reported: np.ndarray) -> np.ndarray:
    setting, latest = (
        block.settings.capacity,
        np.fmax.reduce(reported[:, block.now - DAYS_PER_YEAR :], axis=1),
    )
    rooms = [setting.get(hotel.name) if isinstance(setting, dict) else setting for hotel in block.hotels]
    return np.array([stated or otherwise for stated, otherwise in zip(rooms, latest, strict=True)], float)


def _last_two_years(block: Block, guests: np.ndarray) -> np.ndarray:
    """The rooms occupied in the two years to each property's last settled night, and 0 on other nights."""
    day = np.arange(len(block.days))
    last = np.where(block.settled.any(axis=1), (block.settled * day).max(axis=1), block.now - 1)[:, None]
    return guests * ((day <= last) & (day > last - 2 * DAYS_PER_YEAR))


def _declared_closures(block: Block, rooms: np.ndarray) -> np.ndarray:
    closed = np.zeros(block.settled.shape)
    for closure in block.settings.closures:
        hotels = np.array([closure.property in (None, hotel.name) for hotel in block.hotels])
        first, last = pd.Timestamp(closure.first_night), pd.Timestamp(closure.last_night)
        nights = (block.days >= first) & (block.days <= last)
        closed += np.outer(hotels, nights) * (rooms if closure.rooms is None else closure.rooms)
    return closed


def _empty_spells(
    block: Block, guests: np.ndarray, arrivals: np.ndarray, rooms: np.ndarray, declared: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The nights of closed seasons, past and expected, and those of past spells that were a one-off.

    A night to come is closed if nothing is booked for it, and it was closed in the last two years that count.
    """
    known = block.settled & ~declared
    mean = (guests * known).sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True).clip(min=1)
    empty = _long_runs(known & (guests == 0))
    one_off = empty & _usually_open(empty, known, arrivals)
    closed = empty & (mean >= np.maximum(QUIET_ROOMS, QUIET_SHARE * rooms))
    # Seasons open and close by the date, not by the weekday.
    earlier = _same_dates(block, 2 * YEARS_COMPARED)
    counts = (known & ~one_off)[:, earlier].swapaxes(0, 1)
    counts &= counts.cumsum(axis=0) <= YEARS_COMPARED
    always = counts.any(axis=0) & (closed[:, earlier].swapaxes(0, 1) | ~counts).all(axis=0)
    closed[:, block.now :] = always & (guests[:, block.now :] == 0)
    return _long_runs(closed), one_off


def _same_dates(block: Block, years: int) -> np.ndarray:
    """(years, days to come): the place of each day's date in the last year, and in those before it."""
    coming, today = block.days[block.now :], block.today
    month, day = coming.month.to_numpy(), coming.day.to_numpy()
    year = today.year - np.arange(1, years + 1)[:, None] + (month * 100 + day < today.month * 100 + today.day)
    firsts = ((year - 1970) * 12 + month - 1).astype("datetime64[M]").astype("datetime64[D]").astype(int)
    return np.minimum(firsts + day - 1 - day_numbers(block.days[:1]), block.now - 1)


def _usually_open(empty: np.ndarray, known: np.ndarray, arrivals: np.ndarray) -> np.ndarray:
    """For each night of an empty spell, whether the hotel traded through that spell in the years before."""
    spell = _run_numbers(empty)

    def over_spell(daily: np.ndarray, years: int) -> np.ndarray:
        earlier = np.pad(daily, ((0, 0), (years * DAYS_PER_YEAR, 0)))[:, : daily.shape[1]]
        return np.bincount(spell.ravel(), (earlier * empty).ravel())[spell]

    compared, traded = np.zeros_like(empty), np.ones_like(empty)
    for years in range(1, YEARS_COMPARED + 1):
        nights = over_spell(known, years)
        comparable = nights >= USUALLY_OPEN * over_spell(np.ones_like(known), 0)
        busy = over_spell(known & ~empty, years) >= USUALLY_OPEN * nights
        traded &= ~comparable | (busy & (over_spell(arrivals, years) >= USUAL_BOOKINGS))
        compared |= comparable
    # A spell that comes back the next year was the first of a new closed season.
    repeated = np.pad(empty[:, DAYS_PER_YEAR:], ((0, 0), (0, DAYS_PER_YEAR)))
    return compared & traded & (over_spell(repeated, 0) < SHORTEST_CLOSED_SEASON)


def _run_numbers(marked: np.ndarray) -> np.ndarray:
    """A number for each unbroken run of marked days, unique across the rows."""
    return (np.cumsum(~marked).reshape(marked.shape) + np.arange(len(marked))[:, None]).astype(int)


def _long_runs(marked: np.ndarray) -> np.ndarray:
    run = _run_numbers(marked)
    return marked & (np.bincount(run.ravel(), marked.ravel())[run] >= SHORTEST_CLOSED_SEASON)
