"""A block's books over the months forecast: what has happened, and what open bookings should yield."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from guestcast.hotels.alignment import comparable_nights
from guestcast.hotels.block import Block
from guestcast.hotels.capacity import Capacity, capacity_of
from guestcast.hotels.stays import DAYS_PER_YEAR, Figures, divided

NIGHTS = 365  # in the nightly tables


class Ledger(NamedTuple):
    """Each measure of one level's parts, by day or by month."""

    booked: Figures  # held today, stays already made included
    expected: Figures  # what those should come to, once some have cancelled
    happened: Figures  # the part of that which can no longer change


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
    def first_year(self) -> np.ndarray:
        """Which days lie in the 52 weeks from the export date."""
        return (self.ahead >= 0) & (self.ahead < DAYS_PER_YEAR)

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
    def daily(self) -> dict[str, Ledger]:
        """The ledger of each level."""
        block, ledgers = self.block, {}
        values = (
            block.if_all_stay(block.now),
            block.contributions(self.chances),
            block.contributions(block.outcomes),
        )
        for parts in block.levels:
            booked, expected, decided = (block.tally(each, self.period, parts) for each in values)
            past = {
                name: decided[name] * (self.ahead < 0)
                for name in decided.keys() - {"bookings", "cancellations"}
            }
            ledgers[parts.level] = Ledger(booked, expected, decided | past)
        return ledgers

    @cached_property
    def monthly(self) -> dict[str, Ledger]:
        """`daily`, summed by month."""
        return {
            level: Ledger(*({name: self.by_month(each[name]) for name in each} for each in ledger))
            for level, ledger in self.daily.items()
        }

    @property
    def held(self) -> Figures:
        """What the properties' bookings are expected to come to, by day."""
        return self.daily["property"].expected

    @property
    def happened(self) -> Figures:
        """The part of `held` that can no longer change."""
        return self.daily["property"].happened

    def loss_moment(self, measure: str, order: int, of_one_night: bool = False) -> np.ndarray:
        """Return each day's share of the variance (order 2) or third cumulant (3) of what cancels.

        A party stays or cancels as one. The shares add up over the days of a month, to that month's moment,
        unless each is to be the moment `of_one_night`.
        """
        block, lost = self.block, 1 - self.chances["arrivals"]
        amount = block.amounts[measure] * block.open
        at_stake = amount / np.maximum(block.departure - block.arrival, 1) if of_one_night else amount
        party = np.bincount(block.parties, at_stake)[block.parties]
        moment = lost * (1 - lost) * (1 - 2 * lost) ** (order - 2) * amount * party ** (order - 1)
        return block.tally({measure: moment}, self.period)[measure]

    def by_month(self, daily: np.ndarray) -> np.ndarray:
        """Sum the last axis, over `days`, by month."""
        return np.add.reduceat(
            daily, np.flatnonzero(np.diff(self.month_of_day, prepend=-1)), axis=-1, dtype=float
        )

    def spread(self, monthly: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Divide each month's figure among its days, in proportion to `weight`."""
        return weight * divided(monthly, self.by_month(weight))[:, self.month_of_day]
