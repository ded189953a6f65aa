"""How many rooms a property can sell on each night."""

import numpy as np
import pandas as pd

from guestcast.hotels.properties import Property
from guestcast.hotels.stays import by_day
from guestcast.settings.hotel import Hotel

YEAR = 364  # 52 weeks, so that a Saturday is compared with a Saturday
SHORTEST_CLOSED_SEASON = 21


def stated_rooms(hotel: Property, settings: Hotel) -> int | None:
    return settings.capacity.get(hotel.name) if isinstance(settings.capacity, dict) else settings.capacity


def rooms_of(hotel: Property, settings: Hotel) -> float:
    """The stated capacity, or else the most rooms occupied on one night in the last two years of stays."""
    if stated := stated_rooms(hotel, settings):
        return stated
    end = hotel.settled[-1] if len(hotel.settled) else hotel.today
    days = pd.date_range(end=end, periods=2 * YEAR)
    fullest = occupied(hotel, days, hotel.outcomes["arrivals"].to_numpy()).max()
    return max(fullest or occupied(hotel, pd.date_range(hotel.today, periods=YEAR), hotel.open).max(), 1)


def occupied(hotel: Property, days: pd.DatetimeIndex, weights: np.ndarray) -> np.ndarray:
    nights = {"room_nights": hotel.amounts["room_nights"] * weights}
    return by_day(hotel.bookings, nights, days)["room_nights"][0]


def available_rooms(hotel: Property, days: pd.DatetimeIndex, settings: Hotel) -> np.ndarray:
    """Rooms for sale on each night, less closures and closed seasons."""
    rooms = rooms_of(hotel, settings)
    available = np.where(_closed_season(hotel, days, rooms), 0.0, rooms)
    for closure in settings.closures:
        if closure.property in (None, hotel.name):
            nights = (days >= pd.Timestamp(closure.first_night)) & (days <= pd.Timestamp(closure.last_night))
            available[nights] -= rooms if closure.rooms is None else closure.rooms
    return available.clip(min=0)


def _closed_season(hotel: Property, days: pd.DatetimeIndex, rooms: float) -> np.ndarray:
    """Three weeks or more with no guest. They are expected again in later years, where nothing is booked."""
    if not len(hotel.settled):
        return np.zeros(len(days), dtype=bool)
    calendar = pd.date_range(
        min(days[0], hotel.settled[0]), max(days[-1], hotel.today + pd.Timedelta(days=YEAR))
    )
    guests = occupied(hotel, calendar, hotel.outcomes["arrivals"].to_numpy() | hotel.open)
    past = calendar.isin(hotel.settled)
    # A guest house with a handful of bookings has empty weeks while it is open.
    if guests[past].mean() < max(1, 0.1 * rooms):
        return np.zeros(len(days), dtype=bool)
    closed = _long_runs(past & (guests == 0))
    for start in range(calendar.get_loc(hotel.today), len(calendar), YEAR):
        ahead = np.arange(max(start, YEAR + 1), min(start + YEAR, len(calendar)))
        closed[ahead] = closed[ahead - YEAR - 1] & (guests[ahead] == 0)
    return _long_runs(closed)[calendar.get_indexer(days)]


def _long_runs(marked: np.ndarray) -> np.ndarray:
    run = np.cumsum(~marked)
    return marked & (np.bincount(run, marked)[run] >= SHORTEST_CLOSED_SEASON)


def is_firm(hotel: Property, settings: Hotel) -> bool:
    """Whether capacity is stated, or shown by the house filling often. If not, it may well be larger."""
    if stated_rooms(hotel, settings):
        return True
    days = pd.date_range(end=hotel.today, periods=2 * YEAR)
    guests = occupied(hotel, days, hotel.outcomes["arrivals"].to_numpy())
    return bool(guests.max() >= 5 and (guests >= 0.98 * guests.max()).sum() >= 8)
