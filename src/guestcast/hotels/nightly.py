"""A property's demand night by night: what has happened, what the books should yield, and what is to come."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from guestcast.hotels.actuals import contributions
from guestcast.hotels.capacity import available_rooms, is_firm, stated_rooms
from guestcast.hotels.curves import AHEAD, MEASURES, shown_ahead
from guestcast.hotels.properties import Grouping, Property
from guestcast.hotels.stays import by_day, dates_in, day_numbers
from guestcast.settings.hotel import Hotel

# From this many days ahead the booking curves give way, little by little, to the monthly model.
BLEND_FROM = 122

Figures = dict[str, np.ndarray]


@dataclass(frozen=True)
class Books:
    """A property's books over whole months, from the one that holds its export date."""

    hotel: Property
    chances: pd.DataFrame
    days: pd.DatetimeIndex
    settings: Hotel

    @cached_property
    def months(self) -> pd.DatetimeIndex:
        return self.days[self.days.day == 1]

    @cached_property
    def ahead(self) -> np.ndarray:
        """Days from the export date; negative for those of its month that have passed."""
        return (self.days - self.hotel.today).days.to_numpy()

    @cached_property
    def shown(self) -> np.ndarray:
        return self.days.isin(self.hotel.settled) | shown_ahead(self.hotel, self.days)

    @cached_property
    def trust(self) -> np.ndarray:
        """The weight of the books against the monthly model."""
        return self.shown * np.interp(self.ahead, [BLEND_FROM, 7 * AHEAD], [1, 0])

    @cached_property
    def available(self) -> np.ndarray:
        return available_rooms(self.hotel, self.days, self.settings)

    @cached_property
    def limit(self) -> np.ndarray:
        """The most room nights that may be forecast. An estimate yields to bookings that exceed it."""
        if stated_rooms(self.hotel, self.settings):
            return self.available
        estimate = self.available * (1 if is_firm(self.hotel, self.settings) else 2)
        return np.maximum(estimate, self.held["room_nights"] * (self.available > 0))

    @cached_property
    def held(self) -> Figures:
        return {name: daily[0] for name, daily in self.expected(self.hotel.whole).items()}

    def expected(self, grouping: Grouping) -> Figures:
        """What the bookings made so far should come to, as (parts, days)."""
        return self._tally(contributions(self.hotel, self.chances), grouping)

    def happened(self, grouping: Grouping) -> Figures:
        """The part of that which can no longer change."""
        daily = self._tally(contributions(self.hotel, self.hotel.outcomes), grouping)
        decided = {name: daily[name] for name in ("bookings", "cancellations")}
        return {name: values * (self.ahead < 0) for name, values in daily.items()} | decided

    @cached_property
    def doubt(self) -> Figures:
        """The variance, by day, from not knowing who will stay. A party stays or cancels as one."""
        parties, stays = self.hotel.parties, self.chances["arrivals"].to_numpy()
        values = {
            name: stays * (1 - stays) * amount * np.bincount(parties, amount * self.hotel.open)[parties]
            for name, amount in self.hotel.amounts.items()
        }
        return {name: daily[0] for name, daily in self._tally(values, self.hotel.whole).items()}

    def _tally(self, values: Figures, grouping: Grouping) -> Figures:
        return by_day(self.hotel.bookings, values, self.days, grouping.codes, len(grouping.names))


@dataclass(frozen=True)
class Nightly:
    """The forecast of each day from the books, and its expected absolute error."""

    total: Figures
    error: Figures


def nightly_demand(books: Books, pickup: np.ndarray, error: np.ndarray) -> Nightly:
    """Spread each week's pickup, (AHEAD, MEASURES), over its days, and hold each night under capacity."""
    inside = (books.ahead >= 0) & (books.ahead < 7 * AHEAD) & books.shown
    week = (books.ahead // 7).clip(0, AHEAD - 1)
    free = (books.limit - books.held["room_nights"]).clip(min=0) / books.limit.clip(min=1)
    rhythm = _pickup_rhythm(books)
    total, doubt = {}, {}
    for place, name in enumerate(MEASURES):
        if name in books.held:
            usual = rhythm[name] * inside
            weight = usual * np.sqrt(free + 0.01)
            # A week cut short by the export or by a closure gets only its share of the pickup.
            open_days = np.bincount(week, inside & (books.limit > 0), AHEAD) / 7
            weight *= books.limit > 0
            share = weight / np.bincount(week, weight, AHEAD)[week].clip(min=1e-12) * open_days[week]
            total[name] = books.held[name] + share * pickup[week, place]
            doubt[name] = inside * (books.limit > 0) * error[week, place] / 7
    wanted = total["room_nights"]
    fits = np.where(books.limit > 0, np.minimum(1, books.limit / wanted.clip(min=1e-9)), 0)
    return Nightly({name: daily * np.where(books.ahead < 0, 1, fits) for name, daily in total.items()}, doubt)


def _pickup_rhythm(books: Books) -> Figures:
    """For each day ahead, the pickup that the same weekday had from the same lead in recent weeks."""
    hotel, weeks = books.hotel, 16
    days = pd.date_range(end=hotel.today, periods=7 * weeks + 1, inclusive="left")
    booked_on = dates_in(hotel.bookings, "booked_on").fillna(hotel.bookings["arrival"])
    made_in = ((day_numbers(booked_on) - day_numbers(days[:1])) // 7 + 1).clip(0, weeks)
    stayed = hotel.outcomes["arrivals"].to_numpy()
    values = {name: amount * stayed for name, amount in hotel.amounts.items() if name in MEASURES}
    origin, day = np.arange(weeks - 4)[:, None], np.arange(28)
    ahead = np.where(books.ahead < 28, books.ahead.clip(min=0), 21 + books.ahead % 7)
    rhythm = {}
    for name, daily in by_day(hotel.bookings, values, days, made_in, weeks + 1).items():
        since = daily[::-1].cumsum(axis=0)[::-1]
        usual = since[origin + 1, 7 * origin + day].mean(axis=0).clip(min=0)
        rhythm[name] = (usual + 0.1 * usual.mean() + 1e-9)[ahead]
    return rhythm
