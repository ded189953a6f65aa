"""Each property's monthly totals as joint sample paths.

An array of `Paths` is (properties or parts, months, 1 + DRAWS). Its first column is the forecast itself, so
that any arithmetic keeps the forecast as consistent as the draws.
"""

import numpy as np

from guestcast.hotels.books import Books
from guestcast.hotels.curves import MEASURES
from guestcast.hotels.mix import Mix
from guestcast.hotels.nightly import DemandToCome
from guestcast.hotels.rewinding import has_booking_dates
from guestcast.hotels.sampling import SCORES
from guestcast.hotels.stays import divided

Paths = dict[str, np.ndarray]

ERROR_PER_SIGMA = 0.8  # a normal distribution's mean absolute error
SKEW_POWER = 0.5  # errors are symmetric in this power of what is undecided: between normal and lognormal
LARGEST_RELATIVE_ERROR = 1.5
TRACE = 1e-3  # room nights; a month with fewer has only day use
# Without booking dates, no group can be told from single guests. The losses expected are off by this share.
UNDATED_LOSS_ERROR = 0.3
LEAST_COUNT_ERRORS = {"cancellations": 0.15, "no_shows": 0.35}  # as shares of those still to happen


def from_demand(books: Books, demand: DemandToCome, ranks: Paths) -> Paths:
    """Return MEASURES as the books plus their pickup, with each night held to its rooms."""
    wanted = books.held["room_nights"] + demand.pickup["room_nights"]
    fits = np.where(books.undecided, divided(books.limit, wanted, books.limit > 0).clip(max=1), 1)
    is_open, happened = books.undecided & (books.limit > 0), books.monthly["property"].happened
    totals = {}
    for name in MEASURES:
        variance = books.by_month(is_open * demand.squared_own_error[name])
        variance += books.by_month(is_open * demand.shared_error[name]) ** 2
        variance += ERROR_PER_SIGMA**2 * loss_variance(books, name)
        median = books.by_month((books.held[name] + demand.pickup[name]) * fits)
        totals[name] = _spread(median, np.sqrt(variance), happened[name], ranks[name])
    return totals


def loss_variance(books: Books, measure: str) -> np.ndarray:
    """Return each month's variance from not knowing which of the bookings held will stay."""
    booked, held, _ = books.monthly["property"]
    share = np.where(has_booking_dates(books.block, books.block.now), 0, UNDATED_LOSS_ERROR)
    return (
        books.by_month(books.loss_moment(measure, 2)).clip(min=0)
        + (share[:, None] * (booked[measure] - held[measure])) ** 2
    )


def within_bounds(books: Books, totals: Paths, capped: np.ndarray) -> Paths:
    """Return no less than has already happened, and none in a declared closure.

    The `capped` properties get no more than their rooms hold.
    """
    floors = {name: books.monthly["property"].happened[name][..., None] for name in totals}
    to_come = {name: (paths - floors[name]).clip(min=0) for name, paths in totals.items()}
    free = books.by_month((books.limit - books.happened["room_nights"]).clip(min=0) * books.undecided)
    declared_shut = books.capacity.atypical[:, books.period] & (books.available == 0)
    any_open = books.by_month(books.undecided & ~declared_shut) > 0
    room = np.where(capped[:, None] | ~any_open, free, np.inf)[..., None]
    fits = divided(room, to_come["room_nights"], room > 0).clip(max=1)
    # A full house still leaves prices and lengths of stay in doubt, so only room nights are cut draw by draw.
    return {
        name: floors[name] + paths * (fits if name == "room_nights" else fits[..., :1])
        for name, paths in to_come.items()
    }


def in_whole_rooms(books: Books, totals: Paths) -> Paths:
    """Round each month's forecast of room nights, so that its nights can have whole rooms."""
    floors = books.monthly["property"].happened
    nights = totals["room_nights"][..., 0]
    to_come = nights - floors["room_nights"]
    scale = divided((nights.round() - floors["room_nights"]).clip(min=0), to_come * (to_come > TRACE), 1)
    result = {name: paths.copy() for name, paths in totals.items()}
    for name, paths in result.items():
        paths[..., 0] = floors[name] + scale * (paths[..., 0] - floors[name])
    result["room_nights"][..., 0] = np.maximum(nights.round(), floors["room_nights"])
    return result


def with_counts(books: Books, totals: Paths, mix: Mix, ranks: Paths) -> Paths:
    """Add the measures that follow from arrivals, so that bookings = arrivals + cancellations + no-shows."""
    arrivals = totals["arrivals"]
    _, held, happened = books.monthly["property"]
    to_come = (arrivals[..., 0] - held["arrivals"]).clip(min=0)
    per_arrival, scatter = mix.per_arrival(), mix.scatter()
    unbooked, counts = divided(to_come, arrivals[..., 0]), {}
    for name, least_error in LEAST_COUNT_ERRORS.items():
        expected = held[name] + to_come * per_arrival[name]
        undecided = (expected - happened[name]).clip(min=0)
        parties = books.by_month(books.loss_moment("arrivals", 2)) if name == "cancellations" else 0
        rate_error = np.maximum(least_error, scatter[name][:, None] * unbooked)
        error = np.sqrt((rate_error * undecided) ** 2 + ERROR_PER_SIGMA**2 * (undecided + parties))
        counts[name] = _spread(expected, error, happened[name], ranks[name])
    counts["bookings"] = arrivals + counts["cancellations"] + counts["no_shows"]
    guests = held["guests"] + to_come * per_arrival["guests"] - happened["guests"]
    party = divided(guests, held["arrivals"] + to_come - happened["arrivals"])[..., None]
    counts["guests"] = happened["guests"][..., None] + party * (arrivals - happened["arrivals"][..., None])
    return counts | totals


def _spread(median: np.ndarray, error: np.ndarray, floor: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Paths around `median` with that mean absolute `error`, which never fall below `floor`."""
    undecided = (median - floor).clip(min=0)
    relative = divided(error, undecided).clip(max=LARGEST_RELATIVE_ERROR)[..., None] * SCORES[ranks]
    factor = (1 + SKEW_POWER * relative).clip(min=0) ** (1 / SKEW_POWER)
    return median[..., None] + undecided[..., None] * (factor - 1)
