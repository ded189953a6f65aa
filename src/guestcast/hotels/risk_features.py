"""What the risk network reads of a booking, and the past mornings that it learns from."""

import zlib
from typing import NamedTuple

import numpy as np
import pandas as pd

from guestcast.hotels.properties import LABELS, NO_DATE, Property
from guestcast.hotels.stays import day_numbers

TOKENS, NUMBERS = 4096, 13
# A property is timed if at most this share of the bookings due since so many days ago lack a date.
MOST_UNDATED, RECENT_DAYS = 0.03, 180
# Of a timed property, a stretch of so many days is learnt from if at most this share of it lacks a date.
MOST_UNDATED_IN_STRETCH, STRETCH_DAYS = 0.05, 28
MOSTLY_DATED = 0.9  # of the bookings, for their lead times to be used without cancellation dates
LONGEST_LEAD = 365  # days before arrival from which mornings are drawn


class RiskExamples(NamedTuple):
    """Bookings as they stood on a morning, with what became of them."""

    numbers: np.ndarray  # (bookings, NUMBERS)
    tokens: np.ndarray  # (bookings, 2 * LABELS)
    outcome: np.ndarray  # (bookings, 3): arrived, cancelled, did not show


class RiskReader:
    """Turns one property's bookings into the network's input. Not their price: many systems wipe that."""

    def __init__(self, hotel: Property) -> None:
        rows = hotel.bookings
        self.hotel, self.today = hotel, day_numbers(pd.DatetimeIndex([hotel.today]))[0]
        self.arrival, booked_on, cancelled_on = (
            hotel.dates[name] for name in ("arrival", "booked_on", "cancelled_on")
        )
        cancelled = hotel.outcomes["cancellations"].to_numpy()
        self.dated, has_cancel_date = booked_on != NO_DATE, cancelled & (cancelled_on != NO_DATE)
        self.booked_on = np.where(self.dated, booked_on, self.arrival - 1)
        self.held_until = np.where(has_cancel_date, cancelled_on, self.arrival).clip(max=self.arrival)
        self.lacks_a_date = ~self.dated | (cancelled & ~has_cancel_date)
        recent = self.arrival >= self.today - RECENT_DAYS
        # Whether the last half year's bookings say when they were made and cancelled.
        self.timed = bool(self.lacks_a_date[recent].sum() < MOST_UNDATED * recent.sum())
        self.ahead = np.flatnonzero(hotel.open | (self.arrival >= self.today))  # the bookings still due
        self.party_size = np.bincount(hotel.parties)[hotel.parties]
        self.rooms = rows["rooms"].to_numpy(float, na_value=1).clip(min=1)

    def past_mornings(
        self, count: int, half_life: float, random: np.random.Generator
    ) -> tuple[RiskExamples, float]:
        """Draw evenly from the mornings on which a booking was held, as the books of any one morning do.

        Only bookings whose arrival date has passed are drawn, since of the others only the cancelled are
        decided. Their weight halves every `half_life` days. Also returns the effective number of parties.
        """
        usable, last = np.isin(self.arrival, day_numbers(self.hotel.settled)), self.arrival
        if self.timed:
            stretch = (self.arrival - self.arrival.min()) // STRETCH_DAYS
            undated = np.bincount(stretch, self.lacks_a_date)[stretch] / np.bincount(stretch)[stretch]
            usable, last = usable & (undated < MOST_UNDATED_IN_STRETCH), self.held_until
        first = np.maximum(self.booked_on + 1, self.arrival - LONGEST_LEAD)
        mornings = (last - first + 1).clip(min=0) * usable
        if not mornings.any():
            return self.on(first[:0], first[:0]), 0
        weight = mornings * 0.5 ** ((self.arrival[usable].max() - self.arrival).clip(min=0) / half_life)
        # A party decides once, however many bookings it has. Counted by the booking, it is learnt by heart.
        weight /= self.party_size
        drawn = random.choice(len(weight), count, p=weight / weight.sum())
        parties = weight.sum() ** 2 / (np.bincount(self.hotel.parties, weight) ** 2).sum()
        return self.on(drawn, first[drawn] + random.integers(mornings[drawn])), parties

    def on(self, drawn: np.ndarray, morning: np.ndarray | int) -> RiskExamples:
        """Return what was known of the `drawn` bookings on a morning, as a day number. Scaled to about ±1."""
        rows, timed = self.hotel.bookings, self.timed
        dated = self.dated[drawn] & (timed or self.dated.mean() > MOSTLY_DATED)
        lead = (self.arrival - self.booked_on)[drawn].clip(min=0) * dated
        left = (self.arrival[drawn] - morning).clip(0, lead) * timed
        nights = (self.hotel.dates["departure"] - self.arrival)[drawn]
        guest = [
            rows[name].to_numpy(float, na_value=0)[drawn] > 0 if name in rows else np.zeros(len(drawn))
            for name in ("repeat_guest", "previous_cancellations")
        ]
        numbers = [
            np.log1p(lead) / 1.5 - 2.5,
            lead.clip(max=500) / 150 - 1,
            np.log1p(left) / 1.5 - 2,
            left / 100 - 0.5,
            2 * left / (lead + 1) - 1,
            np.log1p((lead - left) * timed) / 1.5 - 2,
            np.log1p(nights) * 2 - 2.5,
            np.log1p(self.party_size[drawn] * dated) - 1,
            np.log(self.rooms[drawn]) * timed,
            *guest,
            dated,
            np.full(len(drawn), timed),
        ]
        outcome = self.hotel.outcomes.to_numpy(np.float32)[drawn]
        return RiskExamples(np.stack(numbers, axis=1, dtype=np.float32), _tokens(self.hotel, drawn), outcome)


def _tokens(hotel: Property, drawn: np.ndarray) -> np.ndarray:
    """Each label twice, for every property and for this one. Hashes need no vocabulary for new labels."""
    columns = []
    for name in LABELS:
        codes, values = hotel.labels[name]
        for scope in ("", hotel.name):
            hashes = [zlib.crc32(f"{scope}/{name}/{value}".encode()) % TOKENS for value in [*values, ""]]
            columns.append(np.array(hashes, dtype=np.int32)[codes[drawn]])
    return np.stack(columns, axis=1)


def join_examples(parts: list[RiskExamples]) -> RiskExamples:
    """Return several sets of examples end to end."""
    return RiskExamples(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
