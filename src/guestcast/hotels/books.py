"""A block's books over the months forecast: what has happened, and what open bookings should yield."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from guestcast.hotels.actuals import contributions
from guestcast.hotels.alignment import comparable_nights
from guestcast.hotels.block import Block, Parts
from guestcast.hotels.capacity import Capacity, capacity_of
from guestcast.hotels.curves import MEASURES
from guestcast.hotels.stays import Figures, by_month

NIGHTS = 365  # in the nightly tables


@dataclass(frozen=True)
class Books:
    """Daily arrays are (properties, days) over `days`: whole months, from that of the export date."""

    block: Block
    chances: Figures  # of each booking's outcomes
    last_month: pd.Timestamp  # to be published; `days` runs on if the nightly tables need it

    @cached_property
    def period(self) -> slice:
        """Where `days` lie in the block's calendar."""
        today = self.block.today
        end = max(self.last_month, today + pd.Timedelta(days=NIGHTS - 1)) + pd.offsets.MonthEnd(0)
        return slice(self.block.now - today.day + 1, self.block.now + (end - today).days + 1)

    @cached_property
    def days(self) -> pd.DatetimeIndex:
        return self.block.days[self.period]

    @cached_property
    def months(self) -> pd.DatetimeIndex:
        return self.days[self.days.day == 1]

    @cached_property
    def month_of_day(self) -> np.ndarray:
        """Each day's place in `months`."""
        return np.cumsum(self.days.day == 1) - 1

    @cached_property
    def ahead(self) -> np.ndarray:
        """Days from the export date; negative for those of its month that have passed."""
        return np.arange(self.period.start, self.period.stop) - self.block.now

    @cached_property
    def shown(self) -> np.ndarray:
        """The days whose bookings an export shows."""
        return self.block.shown[:, self.period]

    @cached_property
    def undecided(self) -> np.ndarray:
        """The days whose figures are not yet known: those to come, and past ones that no export shows."""
        return ~self.block.settled[:, self.period]

    @cached_property
    def trading(self) -> np.ndarray:
        """The days from each property's first arrival on. Before it, the property had not opened."""
        return np.array([self.days >= hotel.spans["first_arrival"].min() for hotel in self.block.hotels])

    @cached_property
    def capacity(self) -> Capacity:
        """Over the block's whole calendar."""
        return capacity_of(self.block)

    @cached_property
    def available(self) -> np.ndarray:
        """The rooms for sale."""
        return self.capacity.available[:, self.period]

    @cached_property
    def limit(self) -> np.ndarray:
        """The most rooms that may be forecast. An estimate of capacity yields to bookings that exceed it."""
        limit = self.capacity.limit[:, self.period]
        yields = ~self.capacity.stated[:, None] & (limit > 0)
        return np.where(yields, np.maximum(limit, np.ceil(self.held["room_nights"])), limit)

    @cached_property
    def comparable(self) -> np.ndarray:
        """See `comparable_nights`."""
        return comparable_nights(self.block, self.block.settled & ~self.capacity.atypical)

    @cached_property
    def held(self) -> Figures:
        """`expected`, for the properties."""
        return self.expected()

    @cached_property
    def on_the_books(self) -> Figures:
        """`booked`, for the properties."""
        return self.booked()

    def booked(self, parts: Parts | None = None) -> Figures:
        """Return the MEASURES of the bookings held today, stays already made included."""
        held = self.block.held_on(self.block.now)
        return self.block.tally(
            {name: self.block.amounts[name] * held for name in MEASURES}, self.period, parts
        )

    def expected(self, parts: Parts | None = None) -> Figures:
        """Return what the bookings made so far should come to, once some have cancelled."""
        return self.block.tally(contributions(self.block, self.chances), self.period, parts)

    def happened(self, parts: Parts | None = None) -> Figures:
        """Return the part of `expected` that can no longer change."""
        daily = self.block.tally(contributions(self.block, self.block.outcomes), self.period, parts)
        decided = {name: daily[name] for name in ("bookings", "cancellations")}
        return {name: values * (self.ahead < 0) for name, values in daily.items()} | decided

    def loss_moment(self, measure: str, order: int) -> np.ndarray:
        """Return each day's share of the variance (order 2) or third cumulant (3) of what cancels.

        A party stays or cancels as one. The shares add up over the days of a month, to that month's moment.
        """
        amount = self.block.amounts[measure]
        return self.block.tally({measure: self._moment(amount, amount, order)}, self.period)[measure]

    def nightly_loss_moment(self, order: int) -> np.ndarray:
        """Return the same for the rooms of each single night."""
        nights = self.block.amounts["room_nights"]
        rooms = nights / np.maximum(self.block.departure - self.block.arrival, 1)
        return self.block.tally({"room_nights": self._moment(nights, rooms, order)}, self.period)[
            "room_nights"
        ]

    def by_month(self, daily: np.ndarray) -> np.ndarray:
        """Sum the last axis, over `days`, by month."""
        return by_month(daily, self.days)

    def _moment(self, amount: np.ndarray, at_stake: np.ndarray, order: int) -> np.ndarray:
        block, lost = self.block, 1 - self.chances["arrivals"]
        party = np.bincount(block.parties, at_stake * block.open)[block.parties]
        return lost * (1 - lost) * (1 - 2 * lost) ** (order - 2) * amount * party ** (order - 1)
