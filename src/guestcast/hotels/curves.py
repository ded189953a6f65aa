"""Booking curves: for each week of stay, how much had been booked how many weeks before.

The curves are net. A booking counts if it stayed, and one still open counts by its chance of staying.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

MEASURES = ("room_nights", "arrivals", "revenue")
IS_ARRIVALS = np.equal(MEASURES, "arrivals")
WEEKS_PER_YEAR = 52
PAST_YEARS = 4  # that one forecast looks back on
BEHIND = PAST_YEARS * WEEKS_PER_YEAR
AHEAD = WEEKS_PER_YEAR  # weeks that are forecast from the curves
RECENT = 12  # weeks of booking that show the present pace
LEADS = AHEAD + RECENT + 1
STEP = np.arange(AHEAD)


@dataclass(frozen=True)
class Curves:
    """A batch of hotels over the same number of weeks."""

    # (hotels, MEASURES, weeks, LEADS): booked at least that many weeks before; lead 0 is the final figure.
    booked: np.ndarray
    known: np.ndarray  # (hotels, weeks): covered by an export, and not shut for once
    dated: np.ndarray  # (hotels, weeks): known, with booking dates
    priced: np.ndarray  # (hotels, weeks): known, with revenue

    def around(self, hotels: np.ndarray, origins: np.ndarray) -> "Curves":
        """Return, for each hotel and its origin, the BEHIND weeks before it and AHEAD weeks from it."""
        rows, weeks = hotels[:, None], origins[:, None] + np.arange(-BEHIND, AHEAD)
        booked = self.booked[rows, :, weeks].swapaxes(1, 2)
        return Curves(booked, self.known[rows, weeks], self.dated[rows, weeks], self.priced[rows, weeks])


class Pickup(NamedTuple):
    """The demand still to be booked, each as (hotels, AHEAD, MEASURES). Errors are mean absolute errors."""

    median: Any
    own_error: Any  # independent from week to week
    shared_error: Any  # common to neighbouring weeks
