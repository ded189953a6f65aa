"""What the risk network reads of a booking, and the past mornings that it learns from."""

import zlib
from typing import NamedTuple

import numpy as np
import pandas as pd

from guestcast.hotels.properties import Property
from guestcast.hotels.stays import dates_in, day_numbers

LABELS = ("property", "segment", "channel", "deposit", "customer_type", "room_type", "meal")
TOKENS, NUMBERS = 4096, 13
# A property is timed if at most this share of the bookings due since so many days ago lack a date.
MOST_UNDATED, RECENT_DAYS = 0.03, 180
# Of a timed property, a stretch of so many days is learnt from if at most this share of it lacks a date.
MOST_UNDATED_IN_STRETCH, STRETCH_DAYS = 0.05, 28
MOSTLY_DATED = 0.9  # of the bookings, for their lead times to be used without cancellation dates
LONGEST_LEAD = 365  # days before arrival from which mornings are drawn


class Examples(NamedTuple):
    """Bookings as they stood on a morning, with what became of them."""

    numbers: np.ndarray  # (bookings, NUMBERS)
    tokens: np.ndarray  # (bookings, 2 * LABELS)
    outcome: np.ndarray  # (bookings, 3): arrived, cancelled, did not show


class RiskReader:
    """Turns one property's bookings into the network's input. Not their price: many systems wipe that."""

    def __init__(self, hotel: Property) -> None:
        rows = hotel.bookings
        self.hotel, self.today = hotel, day_numbers(pd.DatetimeIndex([hotel.today]))[0]
        self.arrival = day_numbers(rows["arrival"])
        booked_on, cancelled_on = dates_in(rows, "booked_on"), dates_in(rows, "cancelled_on")
        cancelled = hotel.outcomes["cancellations"].to_numpy()
        self.dated, has_cancel_date = (
            booked_on.notna().to_numpy(),
            cancelled & cancelled_on.notna().to_numpy(),
        )
        self.booked_on = np.where(self.dated, day_numbers(booked_on), self.arrival - 1)
        self.held_until = np.where(has_cancel_date, day_numbers(cancelled_on), self.arrival).clip(
            max=self.arrival
        )
        self.lacks_a_date = ~self.dated | (cancelled & ~has_cancel_date)
        recent = self.arrival >= self.today - RECENT_DAYS
        # Whether the last half year's bookings say when they were made and cancelled.
        self.timed = bool(self.lacks_a_date[recent].sum() < MOST_UNDATED * recent.sum())
        self.party_size = np.bincount(hotel.parties)[hotel.parties]
        self.rooms = rows["rooms"].to_numpy(float, na_value=1).clip(min=1)
        self.tokens = _tokens(hotel)

    def past_mornings(
        self, count: int, half_life: float, random: np.random.Generator
    ) -> tuple[Examples, float]:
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

    def on(self, drawn: np.ndarray, morning: np.ndarray | int) -> Examples:
        """Return what was known of the `drawn` bookings on a morning, as a day number. Scaled to about ±1."""
        rows, timed = self.hotel.bookings, self.timed
        dated = self.dated[drawn] & (timed or self.dated.mean() > MOSTLY_DATED)
        lead = (self.arrival - self.booked_on)[drawn].clip(min=0) * dated
        left = (self.arrival[drawn] - morning).clip(0, lead) * timed
        nights = (day_numbers(rows["departure"]) - self.arrival)[drawn]
        guest = rows.reindex(columns=["repeat_guest", "previous_cancellations"]).to_numpy(float, na_value=0)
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
            *(guest[drawn] > 0).T,
            dated,
            np.full(len(drawn), timed),
        ]
        outcome = self.hotel.outcomes.to_numpy(np.float32)[drawn]
        return Examples(np.stack(numbers, axis=1, dtype=np.float32), self.tokens[drawn], outcome)


def _tokens(hotel: Property) -> np.ndarray:
    """Each label twice, for every property and for this one. Hashes need no vocabulary for new labels."""
    columns, absent = [], (np.full(len(hotel.bookings), -1), [])
    for name in LABELS:
        codes, values = pd.factorize(hotel.bookings[name]) if name in hotel.bookings else absent
        for scope in ("", hotel.name):
            hashes = [zlib.crc32(f"{scope}/{name}/{value}".encode()) % TOKENS for value in [*values, ""]]
            columns.append(np.array(hashes, dtype=np.int32)[codes])
    return np.stack(columns, axis=1)


def join_examples(parts: list[Examples]) -> Examples:
    """Return several sets of examples end to end."""
    return Examples(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
