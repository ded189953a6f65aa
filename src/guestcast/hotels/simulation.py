"""Booking curves of imagined hotels, on which the network is pretrained.

Every trait is drawn from a wide range, so that the network learns to read a hotel rather than to expect one.
Some are small: a few rooms, or one channel's part of a house, whose years differ far more than a large
hotel's. Arrays run over (hotels, segments, weeks).
"""

import numpy as np
from scipy.signal import lfilter
from scipy.special import gammainc

from guestcast.hotels.curves import AHEAD, BEHIND, LEADS, WEEKS_PER_YEAR, Curves

WEEKS = BEHIND + WEEKS_PER_YEAR + AHEAD
SEGMENTS = 4  # late bookers, online agencies, early bookers, groups
YEARS = ((np.arange(WEEKS) - BEHIND) / WEEKS_PER_YEAR).astype(np.float32)
# A trend holds for the years around the origins, and levels off before them.
TREND = 2.5 * np.tanh(YEARS / 2.5)
CALENDAR_YEAR = 52.18  # weeks


class _Sampler:
    """Random traits and processes for a batch of hotels."""

    def __init__(self, random: np.random.Generator, hotels: int, small_share: float) -> None:
        self.random, self.hotels = random, hotels
        self.small = self.sometimes(small_share)

    def between(self, low: float, high: float, segments: int = 1) -> np.ndarray:
        return self.random.uniform(low, high, (self.hotels, segments, 1)).astype(np.float32)

    def scale(self, low: float, high: float, segments: int = 1) -> np.ndarray:
        return np.exp(self.between(np.log(low), np.log(high), segments))

    def by_size(self, large: tuple[float, float], small: tuple[float, float]) -> np.ndarray:
        return np.where(self.small, self.scale(*small), self.scale(*large))

    def normal(self, segments: int = 1, weeks: int = 1) -> np.ndarray:
        return self.random.standard_normal((self.hotels, segments, weeks), np.float32)

    def sometimes(self, chance: float | np.ndarray, segments: int = 1) -> np.ndarray:
        return self.between(0, 1, segments) < chance

    def wander(self, memory: float, segments: int = 1, weeks: int = WEEKS) -> np.ndarray:
        """An autoregression of unit variance, which forgets in about `memory` weeks."""
        kept = np.exp(-1 / memory)
        steps, start = self.normal(segments, weeks), kept * self.normal(segments)
        return lfilter([np.sqrt(1 - kept**2)], [1, -kept], steps, zi=start)[0].astype(np.float32)

    def season(self, segments: int = 1, weeks: int = WEEKS) -> np.ndarray:
        turns = np.arange(1, 7, dtype=np.float32)
        angle = 2 * np.pi * turns[:, None] * np.arange(weeks, dtype=np.float32) / CALENDAR_YEAR
        sizes = turns ** -self.between(0.6, 2)
        total = sum(sizes * self.normal(segments, len(turns)) @ wave(angle) for wave in (np.cos, np.sin))
        return total / np.std(total, axis=-1, keepdims=True)

    def holidays(self) -> np.ndarray:
        """Busy and dead weeks that come back each year, a few of them on moving dates."""
        total, week = np.zeros((self.hotels, 1, WEEKS), np.float32), np.arange(WEEKS)
        for moves in (0.2, 0.2, 0.3, 0.5, 0.5, 2.0):
            shift = (moves * self.normal(weeks=WEEKS // WEEKS_PER_YEAR + 1))[..., week // WEEKS_PER_YEAR]
            distance = (week - self.between(0, WEEKS_PER_YEAR) - shift) % CALENDAR_YEAR - 26
            total += self.normal() * np.exp(-((distance / self.between(0.5, 1.5)) ** 2))
        return total


def _by_segment(*values: float) -> np.ndarray:
    return np.array(values, np.float32)[:, None]


def simulate_curves(random: np.random.Generator, hotels: int, small_share: float) -> Curves:
    """Return WEEKS weeks of complete curves for so many hotels, of which about `small_share` are small."""
    draw = _Sampler(random, hotels, small_share)
    season, rooms = draw.season(), draw.by_size((25, 600), (3, 40))
    busy = draw.by_size((0.06, 0.6), (0.15, 0.9)) * season + draw.scale(0.03, 0.3) * draw.holidays()
    busy += draw.scale(0.015, 0.12) * draw.wander(40) + draw.scale(0.01, 0.06) * draw.wander(5)
    busy += (0.04 + draw.scale(0.03, 0.15) * draw.normal()) * TREND
    busy += draw.scale(0.01, 0.1) * draw.normal(1, WEEKS)
    demand = 7 * rooms * draw.by_size((0.45, 1.6), (0.08, 1.2)) * np.exp(busy + _changing_years(draw))
    demand = demand * _upheavals(draw, season) * _shares(draw, season)
    price = np.exp(
        0.2 * draw.normal(SEGMENTS)
        + draw.between(0, 1.2) * np.where(draw.small, 0.5, 1) * draw.between(0.5, 1, SEGMENTS) * busy
        + draw.scale(0.01, 0.2) * draw.season()
        + (0.04 + 0.05 * draw.normal()) * YEARS
        + draw.by_size((0.01, 0.08), (0.02, 0.1))
        * (draw.wander(40) + draw.wander(6, SEGMENTS) + draw.wander(40, SEGMENTS)),
        dtype=np.float32,
    )
    capacity = 7 * rooms * draw.between(0.93, 1)
    booked = _sell(draw, demand, _lead_shares(draw, season), _stays(draw, season), price, capacity)
    everywhere = np.ones((hotels, WEEKS), dtype=bool)
    return Curves(booked, everywhere, everywhere, everywhere)


def _changing_years(draw: _Sampler) -> np.ndarray:
    """The logarithm of a small hotel's fortunes: channels come and go, and its season changes shape."""
    level = draw.scale(0.06, 0.45) * draw.wander(110) + draw.scale(0.04, 0.3) * draw.wander(7)
    return draw.small * (level + draw.scale(0.05, 0.3) * draw.season() * draw.wander(80))


def _shares(draw: _Sampler, season: np.ndarray) -> np.ndarray:
    """Each segment's part of demand. Contracts and groups come and go, and say little about the others."""
    usual = draw.random.dirichlet([2.5, 4, 2, 1.5], draw.hotels)[..., None].astype(np.float32)
    own = draw.between(0, 0.4) * season * _by_segment(-1, 0, 1, -0.3)
    own += draw.scale(0.03, 0.4) * draw.season(SEGMENTS) * _by_segment(1, 0.5, 1, 2)
    own += draw.scale(0.03, 0.3) * draw.holidays() * draw.normal(SEGMENTS)
    fortune = draw.wander(50, SEGMENTS) + 0.7 * draw.normal(SEGMENTS) * TREND + draw.wander(5, SEGMENTS)
    return usual * np.exp(own + draw.scale(0.03, 0.25) * fortune * _by_segment(0.6, 0.6, 1.5, 2.5))


def _stays(draw: _Sampler, season: np.ndarray) -> np.ndarray:
    """Nights in a stay. Late bookers keep their habits; those of the early change with each contract."""
    volatility = _by_segment(0.5, 0.7, 2, 2)
    return 1 + draw.scale(0.4, 4) * _by_segment(0.5, 1, 1.6, 1) * np.exp(
        0.3 * draw.normal(SEGMENTS)
        + draw.between(0, 0.4) * draw.between(0, 1.3, SEGMENTS) * season
        + draw.scale(0.01, 0.15) * draw.season(SEGMENTS) * volatility
        + draw.scale(0.005, 0.06) * (draw.wander(60) + draw.normal() * TREND)
        + draw.scale(0.02, 0.15) * (draw.wander(6, SEGMENTS) + draw.wander(50, SEGMENTS)) * volatility
    )


def _upheavals(draw: _Sampler, season: np.ndarray) -> np.ndarray:
    """Openings, closed seasons, steps and collapses, as a factor on demand."""
    since = (YEARS - draw.between(-3, 1)).clip(min=0)
    opening = 1 - draw.sometimes(0.25) * draw.between(0.3, 0.9) * np.exp(-since / draw.scale(0.1, 1))
    seasonal = draw.sometimes(np.where(draw.small, 0.45, 0.08))
    closed = seasonal & (season + draw.between(0, 0.2) * draw.wander(30) < draw.between(-1.2, 0.2))
    stepped = draw.sometimes(np.where(draw.small, 0.4, 0.2)) * (draw.between(-3, 2) < YEARS)
    step = np.exp(stepped * draw.by_size((0.2, 0.2), (0.2, 0.6)) * draw.normal())
    since = YEARS - draw.between(-4, 1.5)
    depth = draw.sometimes(0.1) * draw.between(0.3, 1) * (since > 0)
    return opening * ~closed * step * (1 - depth * np.exp(-((since / draw.scale(0.15, 1.5)) ** 2)))


def _lead_shares(draw: _Sampler, season: np.ndarray) -> np.ndarray:
    """(LEADS, hotels, segments, weeks): the part of each week's demand that books at each lead."""
    mean = (
        draw.by_size((1.5, 14), (1.2, 16))
        * _by_segment(0.25, 1, 2.2, 2.4)
        * np.exp(
            0.3 * draw.normal(SEGMENTS)
            + draw.between(0, 0.45) * season
            + draw.scale(0.03, 0.35) * (draw.season() + draw.season(SEGMENTS) + draw.holidays())
            + draw.scale(0.02, 0.25) * (draw.wander(40) + draw.wander(10, SEGMENTS))
            + (0.03 + draw.scale(0.03, 0.25) * draw.normal()) * TREND
        )
    )
    shape = draw.scale(0.6, 1.5, SEGMENTS) * _by_segment(0.7, 1, 2, 2)
    # A table of each segment's distribution is far quicker than the function at every lead.
    grid = np.geomspace(0.003, 30, 200)
    table = gammainc(shape, shape * grid).astype(np.float32)
    spacing, rows = float(np.log(grid[1] / grid[0])), np.arange(shape.size).reshape(shape.shape) * len(grid)
    start = np.log(mean * float(grid[0])) / spacing
    shares = [
        table.take(rows + (float(np.log(lead)) / spacing - start + 0.5).clip(0, len(grid) - 1).astype(int))
        for lead in np.arange(LEADS - 1) + 0.6
    ]
    return np.diff(shares, axis=0, prepend=np.float32(0), append=np.float32(1))


def _sell(
    draw: _Sampler,
    demand: np.ndarray,
    leads: np.ndarray,
    stay: np.ndarray,
    price: np.ndarray,
    capacity: np.ndarray,
) -> np.ndarray:
    """Take bookings from the longest lead to the shortest, at prices that answer to how the week fills."""
    weeks = WEEKS + LEADS
    mood = draw.scale(0.03, 0.3) * (draw.wander(2, 1, weeks) + draw.wander(5, SEGMENTS, weeks))
    mood += draw.scale(0.02, 0.25) * draw.season(1, weeks) + draw.scale(0.01, 0.1) * draw.wander(30, 1, weeks)
    tariff = draw.scale(0.005, 0.06) * (draw.wander(20, 1, weeks) + draw.wander(4, SEGMENTS, weeks))
    party = np.concatenate([draw.between(1, 2, SEGMENTS - 1), draw.scale(4, 35)], axis=1)
    party = np.minimum(party, capacity / np.where(draw.small, 150, 25) + 1).astype(np.float32)
    # Some systems hold a group as one booking with many rooms, and others as a booking for each room.
    bookings_per_room = np.where(draw.sometimes(0.35), 1 / party, 1)
    steering, markup = draw.between(0, 1) * draw.sometimes(0.7), draw.between(0, 0.5)
    early_stays, price_spread = draw.between(0, 0.4), draw.between(0.05, 0.4)
    stay_spread, party_spread = draw.by_size((0.35, 0.35), (0.35, 0.65)), _by_segment(0.3, 0.3, 0.3, 0.7)
    late_price = 0.1 * draw.normal() + 0.05 * draw.normal(SEGMENTS)
    sold = np.zeros((LEADS + 1, 3, draw.hotels, WEEKS), dtype=np.float32)
    for lead in reversed(range(LEADS)):
        when = slice(LEADS - lead, weeks - lead)
        free = (1 - sold[lead + 1, 0][:, None] / capacity).clip(min=1e-3)
        wanted = demand * leads[lead] * np.exp(mood[..., when]) * (1.6 * free) ** steering
        length = 1 + (stay - 1) * ((lead + 1) / 6) ** early_stays
        parties = draw.random.poisson(wanted / (length * party)).astype(np.float32)
        noise = 1 / np.sqrt(parties + 0.5)
        rooms = parties * party * np.exp(party_spread * draw.normal(1, WEEKS) * noise)
        length = length * np.exp(stay_spread * draw.normal(1, WEEKS) * noise)
        pressure = (rooms * length).sum(axis=1, keepdims=True) / (free * capacity)
        rooms /= np.sqrt(1 + pressure**2)
        nights = rooms * length
        change = tariff[..., when] + markup * (0.5 - free) + late_price * float(np.exp(-lead / 6))
        paid = price * np.exp(change + price_spread * draw.normal(1, WEEKS) * noise)
        # The last free nights are scattered, so they go to shorter stays.
        arrivals = rooms * bookings_per_room * (1 + 0.6 * steering * (1 - free) ** 2)
        sold[lead] = sold[lead + 1] + [part.sum(axis=1) for part in (nights, arrivals, nights * paid)]
    return np.ascontiguousarray(sold[:-1].transpose(2, 1, 3, 0))
