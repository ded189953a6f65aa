"""A block's net bookings night by night, with earlier years aligned on the coming one."""

from dataclasses import dataclass

import numpy as np

from guestcast.hotels.block import LONG_AGO
from guestcast.hotels.books import Books
from guestcast.hotels.curves import AHEAD, BEHIND, LEADS, MEASURES, WEEKS_PER_YEAR, Curves
from guestcast.hotels.stays import DAYS_PER_YEAR, Figures

HINDCAST_WEEKS = 2 * WEEKS_PER_YEAR  # of past origins, from which each hotel's weights and widths are chosen
PAST_WEEKS = BEHIND + HINDCAST_WEEKS
PAST_DAYS, ALL_DAYS = 7 * PAST_WEEKS, 7 * (PAST_WEEKS + AHEAD)
OPENING_DAYS = 3  # the first of an export lack the guests who came before it
FEWEST_DAYS = 4  # of a past week, which is scaled up from them
MOSTLY = 0.9  # of a week's bookings must have a date, or a price, for the week to have it
LONGEST_GAP = 56  # days since the last settled one; after more, the last 52 weeks seen stand for last year
NIGHTS_PER_STAY = 2.5  # assumed of reports by night, since the network judges noise by the number of bookings


@dataclass(frozen=True)
class BookingHistory:
    """A row for each night of each booking that stayed or may. Days count from PAST_DAYS before today."""

    hotel: np.ndarray
    day: np.ndarray
    lead: np.ndarray  # days from booking to the night; very many for a booking with no date
    amounts: Figures  # MEASURES, times the chance of staying
    unpriced: np.ndarray
    covered: np.ndarray  # (properties, ALL_DAYS): shown by an export, and typical
    has_revenue: np.ndarray  # (properties,)

    def by_day(self, values: np.ndarray) -> np.ndarray:
        """Sum a value of each row as (properties, ALL_DAYS)."""
        return np.bincount(self.hotel * ALL_DAYS + self.day, values, self.covered.size).reshape(-1, ALL_DAYS)

    @property
    def undated(self) -> np.ndarray:
        """Which rows have no booking date."""
        return self.lead > -LONG_AGO // 2

    def curves(self) -> Curves:
        """Return the booking curves of PAST_WEEKS before the export date, and AHEAD weeks from it."""
        hotels, weeks, week = len(self.covered), PAST_WEEKS + AHEAD, self.day // 7
        booked_in = np.minimum((self.day - self.lead) // 7, PAST_WEEKS - 1)
        cells = (self.hotel * weeks + week) * LEADS + (week - booked_in).clip(0, LEADS - 1)
        made = [np.bincount(cells, self.amounts[name], hotels * weeks * LEADS) for name in MEASURES]
        booked = np.array(made, np.float32).reshape(-1, hotels, weeks, LEADS).swapaxes(0, 1)
        days = self.covered.reshape(hotels, weeks, 7).sum(axis=-1)
        scale = (7 / days.clip(min=1)).astype(np.float32)[:, None, :, None]
        booked = booked[..., ::-1].cumsum(axis=-1)[..., ::-1] * scale
        known = days >= np.where(np.arange(weeks) < PAST_WEEKS, FEWEST_DAYS, 7)
        dated = known & self._mostly(~self.undated)
        priced = known & self._mostly(~self.unpriced) & self.has_revenue[:, None]
        return Curves(booked.clip(min=0), known, dated, priced)

    def _mostly(self, rows: np.ndarray) -> np.ndarray:
        """The weeks in which most room nights are of these rows. An empty week goes with its hotel's rest."""
        nights = self.amounts["room_nights"]
        daily = np.array([self.by_day(nights * rows), self.by_day(nights)])
        some, every = daily.reshape(2, len(self.covered), -1, 7).sum(axis=-1)
        return (some >= MOSTLY * every) & some.any(axis=1, keepdims=True)


def history_of(books: Books) -> BookingHistory:
    """Return the nights of the block's bookings that bear on the forecast."""
    block, nights = books.block, books.block.nights
    typical = block.shown & ~books.capacity.atypical
    typical[:, : block.now] &= np.roll(block.settled, OPENING_DAYS, axis=1)[:, : block.now]
    source = _source_days(books)
    covered = np.take_along_axis(typical, source.clip(min=0), axis=1) & (source >= 0)
    place, (hotel, day) = np.full(typical.shape, -1), np.nonzero(covered)
    place[hotel, source[hotel, day]] = day
    day, stays = place[block.hotel[nights.booking], nights.day], books.chances["arrivals"][nights.booking]
    rows = np.flatnonzero((day >= 0) & (stays > 0))
    booking = nights.booking[rows]
    amounts = {name: nights.amounts[name][rows] * stays[rows] for name in MEASURES}
    if block.hotels[0].by_night:
        amounts["arrivals"] = amounts["room_nights"] / NIGHTS_PER_STAY
    lead = (nights.day[rows] - block.booked_on[booking]).clip(min=0)
    has_revenue = block.count(block.amounts["revenue"] > 0) > 0
    unpriced = np.isnan(block.numbers("revenue"))[booking]
    return BookingHistory(block.hotel[booking], day[rows], lead, amounts, unpriced, covered, has_revenue)


def _source_days(books: Books) -> np.ndarray:
    """(properties, ALL_DAYS): the day of the block's calendar that each day of the history shows."""
    block = books.block
    days = np.arange(block.now - PAST_DAYS, block.now + 7 * AHEAD)
    last = (block.settled * np.arange(len(block.days))).max(axis=1, keepdims=True)
    past = days[:PAST_DAYS]
    latest = block.now - DAYS_PER_YEAR + (past - block.now) % DAYS_PER_YEAR
    years_stale = np.ceil((latest - last) / DAYS_PER_YEAR).astype(int).clip(min=0)
    stale = block.now - last > LONGEST_GAP
    source = np.where(stale, past - DAYS_PER_YEAR * years_stale, books.comparable[:, past])
    return np.c_[source, np.tile(days[PAST_DAYS:], (len(block), 1))]
