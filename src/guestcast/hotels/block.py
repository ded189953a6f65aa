"""Several properties' bookings as one set of arrays, so that they are forecast together.

Nothing is pooled across a block: a property's figures are the same whichever others share it. The arrays are
made on first use and go with the block, so memory follows the size of a block and not that of a chain.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from guestcast.hotels.properties import LEVELS, Grouping, Property
from guestcast.hotels.reach import shown_ahead
from guestcast.hotels.stays import (
    BY_NIGHT,
    CHECKED_IN,
    Figures,
    dates_in,
    day_numbers,
    rooms_in,
)
from guestcast.settings.hotel import Hotel

# A block ends at whichever limit it meets first. They bound the memory of a forecast.
MOST_PROPERTIES, MOST_BOOKINGS = 16, 200_000
# The calendar reaches this far either side of the export date, and further back if the bookings do.
YEARS_BEHIND, YEARS_AHEAD = 6, 6
LONG_AGO, NEVER = -(10**6), 10**6  # as places in the calendar
ALWAYS = slice(None)
OUTCOMES = ("arrivals", "cancellations", "no_shows")
STAY_MEASURES = ("bookings", "guests", *OUTCOMES)  # which reports by night cannot give
HASH_FACTOR = 1_000_003  # folds several columns into one key; overflow does no harm


class Parts(NamedTuple):
    """A block's bookings divided into properties, segments or channels, property by property."""

    level: str
    names: np.ndarray  # of each part's series; None for the one part of a property that lacks this level
    labels: np.ndarray
    hotel: np.ndarray  # each part's place in the block
    codes: np.ndarray  # each booking's part

    def of_hotel(self, values: np.ndarray) -> np.ndarray:
        """Return for each part, along the first axis, the sum over all the parts of its property."""
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.hotel, prepend=-1)), axis=0)[self.hotel]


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
        settled = np.zeros((len(self), len(self.days)), bool)
        for own, hotel in zip(settled, self.hotels, strict=True):
            ends = (
                self.places(hotel.spans[name]) for name in ("first_arrival", "last_arrival", "exported_on")
            )
            for first, last, exported_on in zip(*ends, strict=True):
                own[first : max(min(last + 1, exported_on), 0)] = True
        return settled

    @cached_property
    def shown(self) -> np.ndarray:
        """The settled days, and those to come whose books are known."""
        return self.settled | [shown_ahead(hotel.spans, hotel.bookings, self.days) for hotel in self.hotels]

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The properties' bookings, end to end."""
        return pd.concat([hotel.bookings for hotel in self.hotels], ignore_index=True)

    @cached_property
    def bounds(self) -> np.ndarray:
        """Where each property's bookings begin, and where the last one's end."""
        return np.cumsum([0, *(len(hotel.bookings) for hotel in self.hotels)])

    @cached_property
    def hotel(self) -> np.ndarray:
        """Each booking's property."""
        return np.repeat(np.arange(len(self)), np.diff(self.bounds))

    @cached_property
    def arrival(self) -> np.ndarray:
        """As a place in the calendar, like `departure`, `booked_on` and `lost_on`."""
        return self.places(self.rows["arrival"])

    @cached_property
    def departure(self) -> np.ndarray:
        return self.places(self.rows["departure"])

    @cached_property
    def booked_on(self) -> np.ndarray:
        """LONG_AGO for a booking with no date, which keeps the total held right."""
        return self.places(dates_in(self.rows, "booked_on"))

    @cached_property
    def lost_on(self) -> np.ndarray:
        """The day of cancelling or not showing: LONG_AGO for an undated cancellation, NEVER for a stay."""
        lost = [self.outcomes["cancellations"], self.outcomes["no_shows"]]
        return np.select(lost, [self.places(dates_in(self.rows, "cancelled_on")), self.arrival], NEVER)

    @cached_property
    def outcomes(self) -> Figures:
        """For each of OUTCOMES, which bookings have come to it."""
        codes, statuses = self.labels("status")
        stayed, confirmed, cancelled, no_show = (
            statuses.isin(names)[codes] for names in (CHECKED_IN, ["confirmed"], ["cancelled"], ["no_show"])
        )
        overdue = confirmed & (self.arrival < self.now)
        # Some systems never record a check-in. In one that does, a booking left unclaimed did not arrive.
        missed = overdue & (self.count(stayed) >= self.count(overdue))[self.hotel]
        return dict(zip(OUTCOMES, (stayed | (overdue & ~missed), cancelled, no_show | missed), strict=True))

    @cached_property
    def open(self) -> np.ndarray:
        """Which bookings may yet arrive, cancel or fail to show."""
        return ~np.any(list(self.outcomes.values()), axis=0)

    @cached_property
    def amounts(self) -> Figures:
        """What each booking adds to each measure if it stays; 0 where its export lacks the measure."""
        nights = rooms_in(self.rows) * (self.departure - self.arrival)
        given = {name: np.nan_to_num(self.numbers(name)) for name in ("guests", "revenue")}
        return {"arrivals": np.ones(len(nights)), "room_nights": nights} | given

    @cached_property
    def parties(self) -> np.ndarray:
        """A number shared by bookings made together for the same stay, which tend to cancel together."""
        alone = (self.count(self.booked_on > LONG_AGO) == 0) | self.hotels[0].by_night
        key = np.where(alone[self.hotel], np.arange(len(self.hotel)), -1 - self.hotel)
        labels = [self.labels(name)[0] for name in ("segment", "channel", "customer_type")]
        for column in (self.booked_on, self.arrival, self.departure, *labels):
            key = key * HASH_FACTOR + column
        return pd.factorize(key)[0]

    @cached_property
    def party_size(self) -> np.ndarray:
        return np.bincount(self.parties)[self.parties]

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
        return StayNights(booking, day, amounts | {"arrivals": day == self.arrival[booking]})

    @cached_property
    def stayed(self) -> np.ndarray:
        """(2, properties, days): the rooms occupied, and those of them that have no price, not even 0."""
        rows = self.outcomes["arrivals"]
        return np.array([self.rooms_of(rows), self.rooms_of(rows & np.isnan(self.numbers("revenue")))])

    def numbers(self, column: str) -> np.ndarray:
        """Return a column of the bookings, with NaN where an export lacks it."""
        if column not in self.rows:
            return np.full(len(self.rows), np.nan)
        return self.rows[column].to_numpy(float, na_value=np.nan)

    def labels(self, column: str) -> tuple[np.ndarray, pd.Index]:
        """Return a column as codes, and the values that they stand for. -1 is no value."""
        if column not in self.rows:
            return np.full(len(self.rows), -1), pd.Index([])
        return pd.factorize(self.rows[column])

    def has(self, measure: str) -> np.ndarray:
        """Return which properties' exports give a measure that is not a ratio."""
        if self.hotels[0].by_night and measure in STAY_MEASURES:
            return np.zeros(len(self), bool)
        is_optional = measure in ("guests", "revenue")
        return self.count(~np.isnan(self.numbers(measure))) > 0 if is_optional else np.ones(len(self), bool)

    def contributions(self, outcomes: Figures) -> Figures:
        """Return what each booking adds to each measure, given its outcome or the chances of each outcome."""
        stays = {name: amount * outcomes["arrivals"] for name, amount in self.amounts.items()}
        return {"bookings": self.amounts["arrivals"]} | stays | outcomes

    def if_all_stay(self, morning: int) -> Figures:
        """Return the `contributions` of the bookings held on a morning, were none of them to be lost."""
        return self.contributions(self.outcomes | {"arrivals": self.held_on(morning)})

    def tally(self, values: Figures, days: slice = ALWAYS, parts: Parts | Grouping | None = None) -> Figures:
        """Sum each booking's `values` by part, or by property, over a stretch of the calendar.

        Counts fall on the day of arrival, and BY_NIGHT over the nights. Day use's revenue falls on its day.
        """
        codes, count = (parts.codes, len(parts.names)) if parts else (self.hotel, len(self))
        start, stop, _ = days.indices(len(self.days))
        rows = np.flatnonzero((self.departure >= start) & (self.arrival < stop))
        arrival, width = self.arrival[rows] - start, stop - start + 1
        nights = np.maximum(self.departure[rows] - start - arrival, 1)
        first, end = (codes[rows] * width + day.clip(0, width - 1) for day in (arrival, arrival + nights))

        def summed(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return np.bincount(cells, weights, count * width).reshape(-1, width)[:, :-1].astype(float)

        def daily(name: str, value: np.ndarray) -> np.ndarray:
            if name not in BY_NIGHT:
                return summed(first, value * (arrival >= 0))
            # Rounding clears what the running sum leaves behind on empty nights.
            return (summed(first, value / nights) - summed(end, value / nights)).cumsum(axis=1).round(7) + 0.0

        return {name: daily(name, value[rows]) for name, value in values.items()}

    def rooms_of(self, rows: np.ndarray, days: slice = ALWAYS, parts: Parts | None = None) -> np.ndarray:
        """Return the `tally` of the room nights of the marked bookings."""
        return self.tally({"room_nights": self.amounts["room_nights"] * rows}, days, parts)["room_nights"]

    def count(self, marked: np.ndarray) -> np.ndarray:
        """Count the marked bookings by property."""
        return np.array([np.count_nonzero(own) for own in np.split(marked, self.bounds[1:-1])])

    def held_on(self, morning: int) -> np.ndarray:
        """Return which bookings were on the books on a morning, stays already made included."""
        if morning >= self.now:
            return self.lost_on == NEVER
        return (self.booked_on < morning) & (self.lost_on >= morning)

    def places(self, dates: pd.Series) -> np.ndarray:
        """Return dates as places in the calendar. No date is the smallest of all numbers, so LONG_AGO."""
        return np.maximum(day_numbers(dates) - day_numbers(self.days[:1]), LONG_AGO)

    def _parts(self, level: str) -> Parts:
        own = [next((each for each in hotel.groupings if each.level == level), None) for hotel in self.hotels]
        groupings = [each or hotel.groupings[0] for each, hotel in zip(own, self.hotels, strict=True)]
        hotel = np.repeat(np.arange(len(self)), [len(each.names) for each in groupings])
        names = np.array([name for each in own for name in (each.names if each else [None])], dtype=object)
        labels = np.array([label for each in groupings for label in each.labels], dtype=object)
        first_part = np.searchsorted(hotel, np.arange(len(self)))[self.hotel]
        return Parts(
            level, names, labels, hotel, first_part + np.concatenate([each.codes for each in groupings])
        )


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
