"""The arithmetic of reservations: who is on the books at a date, and what they add to each day."""

import numpy as np
import pandas as pd

CHECKED_IN = ("in_house", "checked_out")
BY_NIGHT = ("room_nights", "revenue")  # the measures that are spread over a stay's nights
DAYS_PER_YEAR = 364  # 52 weeks, so that a Saturday is compared with a Saturday
YEAR = pd.Timedelta(days=DAYS_PER_YEAR)
MICROSECONDS_PER_DAY = 86_400_000_000

Figures = dict[str, np.ndarray]  # by measure


def dates_in(bookings: pd.DataFrame, column: str) -> pd.Series:
    """A column of dates that the export may lack."""
    if column in bookings:
        return bookings[column].astype("datetime64[us]")
    return pd.Series(pd.NaT, index=bookings.index, dtype="datetime64[us]")


def day_numbers(dates: pd.Series | pd.DatetimeIndex) -> np.ndarray:
    """Days since 1970."""
    return dates.to_numpy("datetime64[us]").view(np.int64) // MICROSECONDS_PER_DAY


def evenly_spread(count: int) -> np.ndarray:
    """Fractions that fill 0 to 1 evenly in any stretch of rows, with no seed to keep."""
    return (0.5 + np.arange(count) * 0.6180339887498949) % 1


def tracked_from(bookings: pd.DataFrame) -> pd.Series:
    """For a booking with no date of its own, the day by which it is known to have been made.

    Where the dates come from a succession of exports, the undated bookings are those of the first export. Any
    other undated booking is known only once it has arrived.
    """
    booked_on = dates_in(bookings, "booked_on")
    by_property = bookings["property"]
    first_dated = booked_on.groupby(by_property, observed=True).transform("min")
    first_undated = (
        bookings["arrival"].where(booked_on.isna()).groupby(by_property, observed=True).transform("min")
    )
    return bookings["arrival"].mask(
        (first_undated <= first_dated) & (first_dated < bookings["arrival"]), first_dated
    )


def known_by(bookings: pd.DataFrame, day: pd.Timestamp | pd.Series) -> pd.Series:
    """Whether each booking had been made before the morning of `day`."""
    booked_on = dates_in(bookings, "booked_on")
    if booked_on.hasnans:
        booked_on = booked_on.fillna(tracked_from(bookings))
    return booked_on < day


def on_the_books(bookings: pd.DataFrame, day: pd.Timestamp | pd.Series) -> pd.Series:
    """Whether each booking was held on the morning of `day`: made before it, and not lost before it.

    A no-show, and a cancellation with no date, are held until their arrival.
    """
    cancelled_on = dates_in(bookings, "cancelled_on").where(bookings["status"] == "cancelled")
    lost = bookings["status"].isin(["cancelled", "no_show"]) & (
        cancelled_on.fillna(bookings["arrival"]) < day
    )
    return known_by(bookings, day) & ~lost


def rooms_in(bookings: pd.DataFrame) -> np.ndarray:
    """Each booking's rooms. One that was emptied on cancelling had held a room."""
    rooms = bookings["rooms"].to_numpy(float, na_value=1)
    return np.where((rooms == 0) & (bookings["status"] == "cancelled"), 1, rooms)


def by_month(daily: np.ndarray, days: pd.DatetimeIndex) -> np.ndarray:
    """Sum the last axis over calendar months. `days` starts on the first of a month."""
    return np.add.reduceat(daily, np.flatnonzero(days.day == 1), axis=-1, dtype=float)


def divided(above: np.ndarray, below: np.ndarray, otherwise: float | np.ndarray = 0) -> np.ndarray:
    """Return `above / below`, and `otherwise` where there is nothing to divide by."""
    return np.where(below > 0, above / np.where(below > 0, below, 1), otherwise)
