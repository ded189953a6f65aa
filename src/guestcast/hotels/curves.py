"""Booking curves: for each week of stay, how much had been booked how long before.

The curves are net. A booking counts if it stayed, and one still open counts by its chance of staying.
"""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from guestcast.hotels.properties import Property
from guestcast.hotels.stays import by_day, dates_in, day_numbers

MEASURES = ("room_nights", "arrivals", "revenue")
YEAR = 52
RECENT = 12  # weeks of booking that show the present pace
AHEAD = 28  # weeks that are forecast from the curves
BEHIND = 2 * YEAR + 4  # weeks that one forecast looks back on
LEADS = AHEAD + RECENT + 1
STEP = np.arange(AHEAD)
WELL_DATED = 0.9
FORTNIGHT = pd.Timedelta(days=14)


@dataclass(frozen=True)
class Curves:
    """A batch of hotels over the same number of weeks."""

    # (hotels, MEASURES, weeks, LEADS): booked at least that many weeks before; lead 0 is the final figure.
    booked: np.ndarray
    known: np.ndarray  # (hotels, weeks): covered by an export
    dated: np.ndarray  # (hotels, weeks): and with booking dates
    priced: np.ndarray  # (hotels, weeks): and with revenue

    def around(self, hotels: np.ndarray, origins: np.ndarray) -> "Curves":
        """For each hotel and origin, BEHIND weeks before it and AHEAD weeks from it."""
        rows, weeks = hotels[:, None], origins[:, None] + np.arange(-BEHIND, AHEAD)
        booked = self.booked[rows, :, weeks].transpose(0, 2, 1, 3)
        return Curves(booked, self.known[rows, weeks], self.dated[rows, weeks], self.priced[rows, weeks])


def join_curves(parts: list[Curves]) -> Curves:
    return Curves(
        *(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Curves))
    )


def curves_of(hotel: Property, stays: np.ndarray, weeks_behind: int = BEHIND) -> Curves:
    """One hotel's curves, in weeks from its export date. `stays` is each booking's chance of staying."""
    weeks = weeks_behind + AHEAD
    days = pd.date_range(hotel.today - pd.Timedelta(weeks=weeks_behind), periods=7 * weeks)
    # A booking with no date counts as made long ago, which keeps the total held right.
    booked_on = dates_in(hotel.bookings, "booked_on").fillna(days[0] - pd.Timedelta(weeks=LEADS))
    booked_in = ((day_numbers(booked_on) - day_numbers(days[:1])) // 7).clip(-LEADS, weeks_behind - 1) + LEADS
    values = {name: hotel.amounts.get(name, hotel.amounts["room_nights"]) * stays for name in MEASURES}
    daily = by_day(hotel.bookings, values, days, booked_in, weeks + LEADS)
    covered = np.where(days < hotel.today, _in_full(hotel, days), shown_ahead(hotel, days)).reshape(weeks, 7)
    made = np.array([daily[name].reshape(-1, weeks, 7) * covered for name in MEASURES]).sum(axis=-1)
    made *= 7 / covered.sum(axis=1).clip(min=1)
    week = np.arange(weeks)[:, None]
    booked = made.cumsum(axis=1)[:, week + LEADS - np.arange(LEADS), week]
    booked[..., 0] = made.sum(axis=1)
    known = covered.sum(axis=1) >= np.where(np.arange(weeks) < weeks_behind, 4, 1)
    dated, priced = (known & _mostly_has(hotel, stays, name, days) for name in ("booked_on", "revenue"))
    priced &= booked[-1].any()
    return Curves(booked.clip(min=0).astype(np.float32)[None], known[None], dated[None], priced[None])


def shown_ahead(hotel: Property, days: pd.DatetimeIndex) -> np.ndarray:
    """The days to come whose books are known.

    Books that thin out towards their last arrival are empty after it. Those still full there were cut off.
    """
    shown, arrival = np.zeros(len(days), dtype=bool), hotel.bookings["arrival"]
    fresh = hotel.spans[hotel.spans["exported_on"] >= hotel.today - FORTNIGHT]
    last = fresh["last_arrival"].max()
    if not (hotel.open & (arrival <= last)).any():
        return shown
    for first_arrival, last_arrival in zip(fresh["first_arrival"], fresh["last_arrival"], strict=True):
        shown |= (days >= first_arrival) & (days <= last_arrival)
    usual = arrival.between(hotel.today - 13 * FORTNIGHT, hotel.today + FORTNIGHT).sum() / 14
    if arrival.between(last - FORTNIGHT, last).sum() <= max(3, 0.1 * usual):
        shown |= days > last
    return shown & (days >= hotel.today)


def _in_full(hotel: Property, days: pd.DatetimeIndex) -> np.ndarray:
    """Settled days, less the first few of a span, which lack the guests who came before it."""
    return days.isin(hotel.settled) & (days - pd.Timedelta(days=3)).isin(hotel.settled)


def _mostly_has(hotel: Property, stays: np.ndarray, column: str, days: pd.DatetimeIndex) -> np.ndarray:
    if column not in hotel.bookings or hotel.bookings[column].isna().all():
        return np.zeros(len(days) // 7, dtype=bool)
    present = hotel.bookings[column].notna().to_numpy().astype(int)
    daily = by_day(hotel.bookings, {"arrivals": stays}, days, present, 2)["arrivals"]
    without, given = daily.reshape(2, -1, 7).sum(axis=-1)
    return given >= WELL_DATED * (given + without)
