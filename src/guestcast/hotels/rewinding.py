"""Which properties' exports have the dates to rebuild the books of a past morning."""

import numpy as np

from guestcast.hotels.block import LONG_AGO, Block
from guestcast.hotels.stays import tracked_from

MOST_UNDATED = 0.1  # of the bookings, or of the cancellations


def has_booking_dates(block: Block, morning: int) -> np.ndarray:
    """Return which properties can tell the bookings made before that morning from those made since."""
    later = block.departure >= morning
    unplaced = block.count(later & (_first_seen(block) > morning))
    return (unplaced <= MOST_UNDATED * block.count(later)) & (block.count(block.booked_on < morning) > 0)


def can_rewind(block: Block, morning: int) -> np.ndarray:
    """Return which properties have the booking and cancellation dates to rebuild that morning's books."""
    cancelled = block.outcomes["cancellations"] & (block.departure >= morning)
    undated = cancelled & (block.lost_on == LONG_AGO)
    # Where the dates are learnt from one export to the next, the undated ones came before the first.
    tracked = block.count(cancelled & ~undated & (block.lost_on <= morning)) > 0
    dated = tracked | (block.count(undated) <= MOST_UNDATED * block.count(cancelled))
    return dated & has_booking_dates(block, morning)


def _first_seen(block: Block) -> np.ndarray:
    """For a booking with no date, the day by which it had been made."""
    undated = block.booked_on == LONG_AGO
    seen = block.places(tracked_from(block.rows)) if undated.any() else block.arrival
    return np.where(undated, np.where(seen < block.arrival, seen, block.arrival + 1), LONG_AGO)
