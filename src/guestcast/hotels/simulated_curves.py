"""Booking curves of imagined hotels, on which the network is pretrained.

Every trait is drawn from a wide range, so that the network learns to read a hotel rather than to expect one.
Arrays run over (hotels, segments, weeks).
"""

import numpy as np
from scipy.signal import lfilter
from scipy.special import gammainc

from guestcast.hotels.curves import AHEAD, BEHIND, LEADS, YEAR, Curves

WEEKS = BEHIND + YEAR + AHEAD
SEGMENTS = 4  # late bookers, online agencies, early bookers, groups
YEARS = (np.arange(WEEKS) - BEHIND) / YEAR


class _Dice:
    """Random traits and processes for a batch of hotels."""

    def __init__(self, random: np.random.Generator, hotels: int) -> None:
        self.random, self.hotels = random, hotels

    def between(self, low: float, high: float, segments: int = 1) -> np.ndarray:
        return self.random.uniform(low, high, (self.hotels, segments, 1))

    def scale(self, low: float, high: float, segments: int = 1) -> np.ndarray:
        return np.exp(self.between(np.log(low), np.log(high), segments))

    def normal(self, segments: int = 1, weeks: int = 1) -> np.ndarray:
        return self.random.standard_normal((self.hotels, segments, weeks))

    def sometimes(self, chance: float, segments: int = 1) -> np.ndarray:
        return self.between(0, 1, segments) < chance

    def wander(self, memory: float, segments: int = 1, weeks: int = WEEKS) -> np.ndarray:
        """Unit variance, forgetting in about `memory` weeks."""
        kept = np.exp(-1 / memory)
        steps = self.normal(segments, weeks)
        return lfilter([np.sqrt(1 - kept**2)], [1, -kept], steps, zi=kept * self.normal(segments))[0]

    def season(self, segments: int = 1, weeks: int = WEEKS) -> np.ndarray:
        angle, roughness = 2 * np.pi * np.arange(weeks) / 52.18, self.between(0.6, 2)
        waves = [
            (self.normal(segments) * np.cos(turns * angle) + self.normal(segments) * np.sin(turns * angle))
            / turns**roughness
            for turns in range(1, 7)
        ]
        total = np.sum(waves, axis=0)
        return total / total.std(axis=-1, keepdims=True)

    def holidays(self) -> np.ndarray:
        """Busy and dead weeks that come back each year, a few of them on moving dates."""
        total, week = np.zeros((self.hotels, 1, WEEKS)), np.arange(WEEKS)
        for moves in (0.2, 0.2, 0.3, 0.5, 0.5, 2.0):
            shift = (moves * self.normal(weeks=WEEKS // YEAR + 1))[..., week // YEAR]
            distance = (week - self.between(0, YEAR) - shift) % 52.18 - 26
            total += self.normal() * np.exp(-((distance / self.between(0.5, 1.5)) ** 2))
        return total


def _by_segment(*values: float) -> np.ndarray:
    return np.array(values)[:, None]


def simulate_curves(random: np.random.Generator, hotels: int) -> Curves:
    dice = _Dice(random, hotels)
    season, rooms = dice.season(), dice.scale(15, 600)
    swing = dice.scale(0.015, 0.12) * dice.wander(40) + dice.scale(0.01, 0.06) * dice.wander(5)
    busy = dice.scale(0.06, 0.6) * season + dice.scale(0.03, 0.3) * dice.holidays() + swing
    busy += (0.04 + dice.scale(0.03, 0.15) * dice.normal()) * YEARS
    busy += dice.scale(0.01, 0.1) * dice.normal(1, WEEKS)
    demand = 7 * rooms * dice.scale(0.45, 1.6) * np.exp(busy) * _upheavals(dice, season)
    demand = demand * _shares(dice, season)
    price = np.exp(
        0.2 * dice.normal(SEGMENTS)
        + dice.between(0, 1.2) * dice.between(0.5, 1, SEGMENTS) * busy
        + dice.scale(0.01, 0.2) * dice.season()
        + (0.04 + 0.05 * dice.normal()) * YEARS
        + dice.scale(0.01, 0.08) * (dice.wander(40) + dice.wander(6, SEGMENTS) + dice.wander(40, SEGMENTS))
    )
    capacity = 7 * rooms * dice.between(0.93, 1)
    booked = _sell(dice, demand, _lead_shares(dice, season), _stays(dice, season), price, capacity)
    everywhere = np.ones((hotels, WEEKS), dtype=bool)
    return Curves(booked, everywhere, everywhere, everywhere)


def _shares(dice: _Dice, season: np.ndarray) -> np.ndarray:
    """Each segment's part of demand. Contracts and groups come and go, and say little about the others."""
    usual = dice.random.dirichlet([2.5, 4, 2, 1.5], dice.hotels)[..., None]
    own = dice.between(0, 0.4) * season * _by_segment(-1, 0, 1, -0.3)
    own += dice.scale(0.03, 0.4) * dice.season(SEGMENTS) * _by_segment(1, 0.5, 1, 2)
    own += dice.scale(0.03, 0.3) * dice.holidays() * dice.normal(SEGMENTS)
    fortune = dice.wander(50, SEGMENTS) + 0.7 * dice.normal(SEGMENTS) * YEARS + dice.wander(5, SEGMENTS)
    return usual * np.exp(own + dice.scale(0.03, 0.25) * fortune * _by_segment(0.6, 0.6, 1.5, 2.5))


def _stays(dice: _Dice, season: np.ndarray) -> np.ndarray:
    """Nights in a stay. Late bookers keep their habits; those of the early change with each contract."""
    fickle = _by_segment(0.5, 0.7, 2, 2)
    return 1 + dice.scale(0.4, 4) * _by_segment(0.5, 1, 1.6, 1) * np.exp(
        0.3 * dice.normal(SEGMENTS)
        + dice.between(0, 0.4) * dice.between(0, 1.3, SEGMENTS) * season
        + dice.scale(0.01, 0.15) * dice.season(SEGMENTS) * fickle
        + dice.scale(0.005, 0.06) * (dice.wander(60) + dice.normal() * YEARS)
        + dice.scale(0.02, 0.15) * (dice.wander(6, SEGMENTS) + dice.wander(50, SEGMENTS)) * fickle
    )


def _upheavals(dice: _Dice, season: np.ndarray) -> np.ndarray:
    """Openings, closed seasons, steps and collapses, as a factor on demand."""
    since = YEARS - dice.between(-2, 1)
    opening = np.where(
        dice.sometimes(0.2), 1 - dice.between(0.3, 0.9) * np.exp(-since.clip(min=0) / dice.scale(0.1, 1)), 1
    )
    closed = dice.sometimes(0.08) & (season < dice.between(-1.2, -0.3))
    step = np.exp(dice.sometimes(0.15) * 0.2 * dice.normal() * (dice.between(-2, 1.5) < YEARS))
    since = YEARS - dice.between(-2, 1.2)
    depth = (
        dice.sometimes(0.05)
        * dice.between(0.3, 1)
        * (since > 0)
        * np.exp(-((since / dice.scale(0.15, 1.5)) ** 2))
    )
    return opening * ~closed * step * (1 - depth)


def _lead_shares(dice: _Dice, season: np.ndarray) -> np.ndarray:
    """(LEADS, hotels, segments, weeks): the part of each week's demand that books at each lead."""
    mean = (
        dice.scale(1.5, 14)
        * _by_segment(0.25, 1, 2.2, 2.4)
        * np.exp(
            0.3 * dice.normal(SEGMENTS)
            + dice.between(0, 0.45) * season
            + dice.scale(0.03, 0.35) * (dice.season() + dice.season(SEGMENTS) + dice.holidays())
            + dice.scale(0.02, 0.25) * (dice.wander(40) + dice.wander(10, SEGMENTS))
            + (0.03 + dice.scale(0.03, 0.25) * dice.normal()) * YEARS
        )
    )
    shape = dice.scale(0.6, 1.5, SEGMENTS) * _by_segment(0.7, 1, 2, 2)
    # A table of each segment's distribution is far quicker than the function at every lead.
    grid = np.geomspace(0.003, 30, 200)
    table = gammainc(shape, shape * grid).astype(np.float32)
    shares = []
    for lead in np.arange(LEADS - 1) + 0.6:
        place = (np.log(lead / mean / grid[0]) / np.log(grid[1] / grid[0])).round().clip(0, len(grid) - 1)
        shares.append(np.take_along_axis(table, place.astype(int), axis=-1))
    return np.diff(shares, axis=0, prepend=np.float32(0), append=np.float32(1))


def _sell(
    dice: _Dice,
    demand: np.ndarray,
    leads: np.ndarray,
    stay: np.ndarray,
    price: np.ndarray,
    capacity: np.ndarray,
) -> np.ndarray:
    """Take bookings from the longest lead to the shortest, at prices that answer to how the week fills."""
    weeks = WEEKS + LEADS
    mood = dice.scale(0.03, 0.3) * (dice.wander(2, 1, weeks) + dice.wander(5, SEGMENTS, weeks))
    mood += dice.scale(0.02, 0.25) * dice.season(1, weeks) + dice.scale(0.01, 0.1) * dice.wander(30, 1, weeks)
    tariff = dice.scale(0.005, 0.06) * (dice.wander(20, 1, weeks) + dice.wander(4, SEGMENTS, weeks))
    party = np.concatenate([dice.between(1, 2, SEGMENTS - 1), dice.scale(4, 35)], axis=1)
    party = np.minimum(party, capacity / 25 + 1)
    # Some systems hold a group as one booking with many rooms, and others as a booking for each room.
    bookings_per_room = np.where(dice.sometimes(0.35), 1 / party, 1)
    steering, markup = dice.between(0, 1) * dice.sometimes(0.7), dice.between(0, 0.5)
    early_stays = dice.between(0, 0.4)
    late_price = 0.1 * dice.normal() + 0.05 * dice.normal(SEGMENTS)
    sold = np.zeros((LEADS + 1, 3, dice.hotels, WEEKS), dtype=np.float32)
    for lead in reversed(range(LEADS)):
        when = slice(LEADS - lead, weeks - lead)
        free = (1 - sold[lead + 1, 0][:, None] / capacity).clip(min=1e-3)
        wanted = demand * leads[lead] * np.exp(mood[..., when]) * (1.6 * free) ** steering
        length = 1 + (stay - 1) * ((lead + 1) / 6) ** early_stays
        parties = dice.random.poisson(wanted / (length * party))
        lumps = np.exp(_by_segment(0.4, 0.4, 0.4, 0.7) * dice.normal(1, WEEKS) / np.sqrt(parties + 1))
        rooms = parties * party * lumps
        length *= np.exp(0.35 * dice.normal(1, WEEKS) / np.sqrt(parties + 1))
        pressure = (rooms * length).sum(axis=1, keepdims=True) / (free * capacity)
        rooms *= (1 + pressure**2) ** -0.5
        nights = rooms * length
        paid = price * np.exp(tariff[..., when] + markup * (0.5 - free) + late_price * np.exp(-lead / 6))
        # The last free nights are scattered, so they go to shorter stays.
        arrivals = rooms * bookings_per_room * (1 + 0.6 * steering * (1 - free) ** 2)
        sold[lead] = sold[lead + 1] + np.stack([nights, arrivals, nights * paid]).sum(axis=2)
    return np.ascontiguousarray(sold[:-1].transpose(2, 1, 3, 0))
