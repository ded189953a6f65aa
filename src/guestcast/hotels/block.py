"""Several properties' bookings as one set of arrays, so that they are forecast together.

Nothing is pooled across a block: a property's figures are the same whichever others share it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from guestcast.hotels.properties import LEVELS, NO_DATE, Property
from guestcast.hotels.reach import shown_ahead
from guestcast.hotels.stays import BY_NIGHT, Figures, day_numbers, spread_stays, tracked_from
from guestcast.settings.hotel import Hotel

# A block ends at whichever limit it meets first. They bound the memory of a forecast.
MOST_PROPERTIES, MOST_BOOKINGS = 16, 200_000
# The calendar reaches this far either side of the export date, and further back if the bookings do.
YEARS_BEHIND, YEARS_AHEAD = 6, 6
LONG_AGO, NEVER = -(10**6), 10**6  # as places in the calendar
AMOUNTS = ("arrivals", "room_nights", "guests", "revenue")
OUTCOMES = ("arrivals", "cancellations", "no_shows")
STAY_MEASURES = ("bookings", "guests", *OUTCOMES)  # which reports by night cannot give
MOST_UNDATED = 0.1  # of the bookings or cancellations, for the books of a past morning to be rebuilt


@dataclass(frozen=True)
class Parts:
    """A block's bookings divided into properties, segments or channels, property by property."""

    level: str
    names: np.ndarray  # of each part's series; None for the one part of a property that lacks this level
    hotel: np.ndarray  # each part's place in the block
    codes: np.ndarray  # each booking's part

    def sum_by_hotel(self, values: np.ndarray) -> np.ndarray:
        """Sum the first axis from parts to properties."""
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.hotel, prepend=-1)), axis=0)


class StayNights(NamedTuple):
    """A row for each night of each booking; day use has one row."""

    booking: np.ndarray
    day: np.ndarray  # the night's place in the calendar
    amounts: Figures  # room nights, revenue, and arrivals, which are on a stay's first row


@dataclass(frozen=True)
class Block:
    """Properties that have the same export date. Arrays run over bookings, or over (properties, days)."""

    hotels: list[Property]
    settings: Hotel

    def __len__(self) -> int:
        return len(self.hotels)

    @property
    def today(self) -> pd.Timestamp:
        """The export date."""
        return self.hotels[0].today

    @cached_property
    def days(self) -> pd.DatetimeIndex:
        """The calendar, in whole months."""
        earliest = min(hotel.spans["first_arrival"].min() for hotel in self.hotels)
        first = min(earliest, self.today - pd.DateOffset(years=YEARS_BEHIND)).replace(day=1)
        last = self.today + pd.DateOffset(years=YEARS_AHEAD) + pd.offsets.MonthEnd(0)
        return pd.date_range(first, last, unit="us")

    @cached_property
    def now(self) -> int:
        """The export date's place in the calendar."""
        return (self.today - self.days[0]).days

    @cached_property
    def settled(self) -> np.ndarray:
        """The days that an export has shown after the event."""
        return np.array(
            [np.isin(day_numbers(self.days), day_numbers(hotel.settled)) for hotel in self.hotels]
        )

    @cached_property
    def shown(self) -> np.ndarray:
        """The settled days, and those to come whose books are known."""
        return self.settled | [shown_ahead(hotel.spans, hotel.bookings, self.days) for hotel in self.hotels]

    @cached_property
    def hotel(self) -> np.ndarray:
        """Each booking's property."""
        return np.repeat(np.arange(len(self)), [len(hotel.bookings) for hotel in self.hotels])

    @cached_property
    def arrival(self) -> np.ndarray:
        """As a place in the calendar, like `departure`, `booked_on` and `lost_on`."""
        return self._places("arrival")

    @cached_property
    def departure(self) -> np.ndarray:
        return self._places("departure")

    @cached_property
    def booked_on(self) -> np.ndarray:
        """LONG_AGO for a booking with no date, which keeps the total held right."""
        return self._places("booked_on")

    @cached_property
    def lost_on(self) -> np.ndarray:
        """The day of cancelling or not showing: LONG_AGO for an undated cancellation, NEVER for a stay."""
        lost = [self.outcomes["cancellations"] > 0, self.outcomes["no_shows"] > 0]
        return np.select(lost, [self._places("cancelled_on"), self.arrival], NEVER)

    @cached_property
    def outcomes(self) -> Figures:
        """For each of OUTCOMES, 1 for the bookings that have come to it."""
        return dict(zip(OUTCOMES, self.join(lambda hotel: hotel.outcomes.to_numpy(float)).T, strict=True))

    @cached_property
    def open(self) -> np.ndarray:
        """Which bookings may yet arrive, cancel or fail to show."""
        return self.join(lambda hotel: hotel.open)

    @cached_property
    def amounts(self) -> Figures:
        """What each booking adds to each of AMOUNTS if it stays; 0 where its export lacks the measure."""
        return {
            name: np.concatenate(
                [hotel.amounts.get(name, np.zeros(len(hotel.bookings))) for hotel in self.hotels]
            )
            for name in AMOUNTS
        }

    @cached_property
    def parties(self) -> np.ndarray:
        """`Property.parties`, numbered through the block."""
        return self.join(lambda hotel: hotel.parties) + np.searchsorted(self.hotel, self.hotel)

    @cached_property
    def unpriced(self) -> np.ndarray:
        """Which bookings have no revenue, not even 0."""
        return self.join(lambda hotel: hotel.bookings.reindex(columns=["revenue"])["revenue"].isna())

    @cached_property
    def levels(self) -> list[Parts]:
        """The properties, then their segments and their channels if any has them."""
        present = {grouping.level for hotel in self.hotels for grouping in hotel.groupings}
        return [self._parts(level) for level in LEVELS if level in present]

    @cached_property
    def nights(self) -> StayNights:
        """The nights of every booking that lie in the calendar."""
        length = np.maximum(self.departure - self.arrival, 1)
        first, end = (day.clip(0, len(self.days)) for day in (self.arrival, self.arrival + length))
        booking = np.repeat(np.arange(len(length)), end - first)
        day = np.arange(len(booking)) + (end - np.cumsum(end - first))[booking]
        amounts = {name: (self.amounts[name] / length)[booking] for name in BY_NIGHT}
        return StayNights(booking, day, amounts | {"arrivals": (day == self.arrival[booking]) * 1.0})

    def has(self, measure: str) -> np.ndarray:
        """Return which properties' exports give a measure that is not a ratio."""
        return np.array(
            [
                (measure in hotel.amounts or measure not in AMOUNTS)
                and not (hotel.by_night and measure in STAY_MEASURES)
                for hotel in self.hotels
            ]
        )

    def join(self, values_of: Callable[[Property], Any]) -> np.ndarray:
        """Return the values that a function gives for each property's bookings, end to end."""
        return np.concatenate([values_of(hotel) for hotel in self.hotels])

    def tally(self, values: Figures, days: slice, parts: Parts | None = None) -> Figures:
        """Sum each booking's `values` by part, or by property, over a stretch of the calendar."""
        codes, count = (parts.codes, len(parts.names)) if parts else (self.hotel, len(self))
        start, stop, _ = days.indices(len(self.days))
        return spread_stays(
            self.arrival - start, self.departure - start, values, codes, (count, stop - start)
        )

    def count(self, bookings: np.ndarray) -> np.ndarray:
        """Sum a value of each booking by property."""
        return np.bincount(self.hotel, bookings, len(self))

    def held_on(self, morning: int) -> np.ndarray:
        """Return which bookings were on the books on a morning, stays already made included."""
        if morning >= self.now:
            return self.lost_on == NEVER
        return (self.booked_on < morning) & (self.lost_on >= morning)

    def has_booking_dates(self, morning: int) -> np.ndarray:
        """Return which properties can tell the bookings made before that morning from those made since."""
        later = self.departure >= morning
        unplaced = self.count(later & (self._first_seen > morning))
        return (unplaced <= MOST_UNDATED * self.count(later)) & (self.count(self.booked_on < morning) > 0)

    def can_rewind(self, morning: int) -> np.ndarray:
        """Return which properties have the booking and cancellation dates to rebuild that morning's books."""
        cancelled = (self.outcomes["cancellations"] > 0) & (self.departure >= morning)
        undated = cancelled & (self.lost_on == LONG_AGO)
        # Where the dates are learnt from one export to the next, the undated ones came before the first.
        tracked = self.count(cancelled & ~undated & (self.lost_on <= morning)) > 0
        dated = tracked | (self.count(undated) <= MOST_UNDATED * self.count(cancelled))
        return dated & self.has_booking_dates(morning)

    @cached_property
    def _first_seen(self) -> np.ndarray:
        """For a booking with no date, the day by which it had been made."""
        undated = self.booked_on == LONG_AGO
        if not undated.any():
            return np.full(len(undated), LONG_AGO)
        seen = self.join(lambda hotel: day_numbers(tracked_from(hotel.bookings))) - day_numbers(self.days[:1])
        return np.where(undated, np.where(seen < self.arrival, seen, self.arrival + 1), LONG_AGO)

    def _places(self, column: str) -> np.ndarray:
        days = self.join(lambda hotel: hotel.dates[column])
        return np.where(days == NO_DATE, LONG_AGO, days - day_numbers(self.days[:1]))

    def _parts(self, level: str) -> Parts:
        names: list[str | None] = []
        owners: list[int] = []
        codes = []
        for place, hotel in enumerate(self.hotels):
            grouping = next((grouping for grouping in hotel.groupings if grouping.level == level), None)
            codes.append((grouping or hotel.groupings[0]).codes + len(names))
            names += grouping.names if grouping else [None]
            owners += [place] * (len(names) - len(owners))
        return Parts(level, np.array(names, dtype=object), np.array(owners), np.concatenate(codes))


def blocks_of(hotels: list[Property], settings: Hotel) -> Iterator[Block]:
    """Yield the properties in blocks, the latest export date first."""
    ordered = sorted(hotels, key=lambda hotel: hotel.today, reverse=True)
    for _, same_day in groupby(ordered, key=lambda hotel: hotel.today):
        block: list[Property] = []
        for hotel in same_day:
            if len(block) == MOST_PROPERTIES or sum(len(each.bookings) for each in block) >= MOST_BOOKINGS:
                yield Block(block, settings)
                block = []
            block.append(hotel)
        yield Block(block, settings)
