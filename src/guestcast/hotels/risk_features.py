"""What the risk network reads of a booking, and the past mornings that it learns from."""

import zlib
from typing import NamedTuple

import numpy as np

from guestcast.hotels.block import LONG_AGO, Block

LABELS = ("property", "segment", "channel", "deposit", "customer_type", "room_type", "meal")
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
    """Turns a block's bookings into the network's input. Not their price: many systems wipe that."""

    def __init__(self, block: Block) -> None:
        self.block, self.dated = block, block.booked_on > LONG_AGO
        self.booked_on = np.where(self.dated, block.booked_on, block.arrival - 1)
        self.lacks_a_date = ~self.dated | (block.lost_on == LONG_AGO)
        recent = block.arrival >= block.now - RECENT_DAYS
        # For each property, whether the last half year's bookings say when they were made and cancelled.
        self.timed = block.count(self.lacks_a_date & recent) < MOST_UNDATED * block.count(recent)
        mostly_dated = block.count(self.dated) > MOSTLY_DATED * np.diff(block.bounds)
        self.dated &= (self.timed | mostly_dated)[block.hotel]
        self.ahead = np.flatnonzero(block.open | (block.arrival >= block.now))  # the bookings still due

    def past_mornings(
        self, place: int, count: int, half_life: float, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Draw evenly from the mornings on which one property's bookings were held, as any day's books do.

        Only bookings whose arrival date has passed are drawn, since of the others only the cancelled are
        decided. Their weight halves every `half_life` days. Returns the bookings, their mornings, and the
        effective number of parties.
        """
        block, own = self.block, slice(*self.block.bounds[place : place + 2])
        arrival = last = block.arrival[own]
        usable = block.settled[place].take(arrival, mode="clip") & (arrival >= 0)
        if self.timed[place]:
            stretch = (arrival - arrival.min()) // STRETCH_DAYS
            undated = np.bincount(stretch, self.lacks_a_date[own])[stretch] / np.bincount(stretch)[stretch]
            usable &= undated < MOST_UNDATED_IN_STRETCH
            last = np.where(block.lost_on[own] > LONG_AGO, np.minimum(block.lost_on[own], arrival), arrival)
        first = np.maximum(self.booked_on[own] + 1, arrival - LONGEST_LEAD)
        mornings = (last - first + 1).clip(min=0) * usable
        if not mornings.any():
            return first[:0], first[:0], 0
        weight = mornings * 0.5 ** ((arrival[usable].max() - arrival).clip(min=0) / half_life)
        # A party decides once, however many bookings it has. Counted by the booking, it is learnt by heart.
        weight /= block.party_size[own]
        drawn = random.choice(len(weight), count, p=weight / weight.sum())
        parties = weight.sum() ** 2 / (np.bincount(block.parties[own], weight) ** 2).sum()
        return own.start + drawn, first[drawn] + random.integers(mornings[drawn]), parties

    def on(self, drawn: np.ndarray, morning: np.ndarray | int) -> RiskExamples:
        """Return what was known of the `drawn` bookings on a morning of the calendar. Scaled to about ±1."""
        block, arrival = self.block, self.block.arrival[drawn]
        dated, timed = self.dated[drawn], self.timed[block.hotel[drawn]]
        lead = (arrival - self.booked_on[drawn]).clip(min=0) * dated
        left = (arrival - morning).clip(0, lead) * timed
        numbers = [
            np.log1p(lead) / 1.5 - 2.5,
            lead.clip(max=500) / 150 - 1,
            np.log1p(left) / 1.5 - 2,
            left / 100 - 0.5,
            2 * left / (lead + 1) - 1,
            np.log1p((lead - left) * timed) / 1.5 - 2,
            np.log1p(block.departure[drawn] - arrival) * 2 - 2.5,
            np.log1p(block.party_size[drawn] * dated) - 1,
            np.log(np.fmax(block.numbers("rooms")[drawn], 1)) * timed,
            *(block.numbers(name)[drawn] > 0 for name in ("repeat_guest", "previous_cancellations")),
            dated,
            timed,
        ]
        outcome = np.stack([each[drawn] for each in block.outcomes.values()], axis=1, dtype=np.float32)
        return RiskExamples(np.stack(numbers, axis=1, dtype=np.float32), _tokens(block, drawn), outcome)


def _tokens(block: Block, drawn: np.ndarray) -> np.ndarray:
    """Each label twice, for every property and for its own. Hashes need no vocabulary for new labels."""
    scopes, own, columns = ["", *(hotel.name for hotel in block.hotels)], 1 + block.hotel[drawn], []
    for name in LABELS:
        codes, values = block.labels(name)
        texts = [[f"{scope}/{name}/{value}" for value in [*values, ""]] for scope in scopes]
        hashes = np.array([[zlib.crc32(text.encode()) % TOKENS for text in row] for row in texts], np.int32)
        columns += [hashes[0, codes[drawn]], hashes[own, codes[drawn]]]
    return np.stack(columns, axis=1)
