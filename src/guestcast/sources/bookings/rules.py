"""What a booking's row must satisfy."""

from datetime import datetime

import numpy as np
import pandas as pd

from guestcast.contracts import STATUSES
from guestcast.sources.bookings.coverage import DAY, days_after_the_rest
from guestcast.sources.rules import READABLE, Rule

DAYS = (datetime(1980, 1, 1), datetime(2100, 12, 31))
# A stay may be entered, or cancelled, some time after it ended.
LATEST_ENTRY_DAYS = 366
BOOKING_RULES = (
    READABLE,
    Rule("property", "the property is missing", present=True),
    Rule("arrival", "the arrival date is missing", present=True),
    Rule("departure", "the departure date is missing", present=True),
    Rule("status", "the status is missing", present=True),
    Rule("status", "the status is unknown, and not listed under `statuses`", among=(*STATUSES, "by_date")),
    Rule("arrival", "the arrival is not in 1980 to 2100", between=DAYS),
    Rule("nights", "the departure is before the arrival", between=(0, np.inf)),
    Rule("nights", "the stay is longer than two years", between=(-np.inf, 731)),
    Rule("booked_on", "the booking date is not in 1980 to 2100", between=DAYS),
    Rule(
        "days_from_departure_to_booking",
        "the booking was made over a year after the stay",
        between=(-np.inf, LATEST_ENTRY_DAYS),
    ),
    Rule(
        "days_from_booking_to_cancellation",
        "the cancellation is before the booking was made",
        between=(0, np.inf),
    ),
    Rule(
        "days_from_departure_to_cancellation",
        "the cancellation is over a year after the stay",
        between=(-np.inf, LATEST_ENTRY_DAYS),
    ),
    Rule("rooms", "the number of rooms is not in 0 to 5,000", between=(0, 5_000)),
    Rule("days_after_the_rest", "its status or a date lies after the export was made", between=(-np.inf, 0)),
)
INTERVALS = {
    "days_from_departure_to_booking": ("departure", "booked_on"),
    "days_from_booking_to_cancellation": ("booked_on", "cancelled_on"),
    "days_from_departure_to_cancellation": ("departure", "cancelled_on"),
}


def with_intervals(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows with the days between their dates, by which the rules judge their order."""
    return rows.assign(
        days_after_the_rest=days_after_the_rest(rows).astype("float32"),
        **{
            name: ((rows[last].to_numpy() - rows[first].to_numpy()) / DAY).astype("float32")
            for name, (first, last) in INTERVALS.items()
            if first in rows and last in rows
        },
    )
