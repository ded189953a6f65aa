"""A property's monthly totals as joint sample paths.

An array of `Paths` is (months, 1 + DRAWS). Its first column is the forecast itself, so that any arithmetic
keeps the forecast as consistent as the draws.
"""

import numpy as np
import pandas as pd

from guestcast.contracts import DRAWS
from guestcast.hotels.capacity import available_rooms
from guestcast.hotels.curves import AHEAD, MEASURES
from guestcast.hotels.mix import Mix
from guestcast.hotels.nightly import Books, Figures, Nightly
from guestcast.hotels.rules import (
    A_YEAR,
    by_rule,
    has_booking_dates,
    has_last_year,
    held_on,
    net_pickup_last_year,
)
from guestcast.hotels.stays import by_month, share_of_month

Paths = dict[str, np.ndarray]

# Errors as multiples of their mean absolute size, in rising order after the forecast's own nothing.
_LEVELS = (np.arange(DRAWS) + 0.5) / DRAWS
SCORES = np.r_[0, np.log(_LEVELS / (1 - _LEVELS)) / np.log(4)]
MONTH_TO_MONTH, BETWEEN_MEASURES = 0.6, 0.8
# The network is at its weakest on how long the guests to come will stay, so arrivals need the rule most.
RULE_SHARES = {"arrivals": 0.3, "room_nights": 0.1, "revenue": 0.1}
RULE_BOUND = 2.0  # in the network's expected errors
# The network states its own error. Real and simulated hotels with a last year needed only this much of it.
NARROWING = 0.63
# Without booking dates, no group can be told from single guests. The losses expected are off by this share.
UNDATED_LOSSES = 0.3


def draw_ranks(random: np.random.Generator, months: int) -> Paths:
    """For each measure, each draw's place in SCORES. Measures move together, as do neighbouring months."""
    shocks = random.standard_normal((6, months, DRAWS))
    for month in range(1, months):
        shocks[:, month] = (
            MONTH_TO_MONTH * shocks[:, month - 1] + np.sqrt(1 - MONTH_TO_MONTH**2) * shocks[:, month]
        )
    shared = dict.fromkeys(MEASURES, BETWEEN_MEASURES) | {"cancellations": 0.05, "no_shows": 0.05}
    ranks = {}
    for own, (name, part) in zip(shocks[1:], shared.items(), strict=True):
        order = (np.sqrt(part) * shocks[0] + np.sqrt(1 - part) * own).argsort(axis=1).argsort(axis=1)
        ranks[name] = np.pad(order + 1, ((0, 0), (1, 0)))
    return ranks | {"bookings": ranks["arrivals"], "guests": ranks["arrivals"]}


def from_curves(books: Books, nightly: Nightly, monthly: Paths, ranks: Paths) -> Paths:
    """The books and their pickup as far as they are trusted, and the monthly model for the rest."""
    days, happened = books.days, monthly_sums(books, books.happened(books.hotel.whole))
    rest = share_of_month(1 - books.trust, days) * _open_as_last_year(books)
    # The error of a few nights is a larger part of them than that of a month.
    short = (28 / by_month(books.ahead >= 0, days).clip(1, 28)) ** 0.3
    shifts, cancelling = _towards_last_years_pickup(books, nightly), _error_of_cancelling(books)
    totals, scale = {}, short * np.where(has_last_year(books.hotel, days), NARROWING, 1)
    for name, daily in nightly.total.items():
        of_pickup = scale * by_month(books.trust * nightly.error[name], days)
        error = np.hypot(of_pickup, cancelling[name])
        middle = by_month(books.trust * daily, days) + shifts[name] * share_of_month(books.trust, days)
        paths = _spread(middle, error, happened[name][0], ranks[name])
        if name in monthly:
            paths += rest[:, None] * reordered(monthly[name], ranks[name])
        # Far ahead the monthly model does not know of a large booking.
        held = by_month(np.minimum(books.held[name], daily), days)
        totals[name] = paths + (held - paths[:, 0]).clip(min=0)[:, None]
    return totals


def _error_of_cancelling(books: Books) -> Figures:
    """Each month's mean absolute error from not knowing which of the bookings held will stay."""
    hotel, days = books.hotel, books.days
    blind = 0 if has_booking_dates(hotel, hotel.today) else UNDATED_LOSSES
    errors = {}
    for name, booked in held_on(hotel, hotel.today, days, hotel.whole).items():
        lost = by_month(books.trust * (booked[0] - books.held[name]), days)
        errors[name] = 0.8 * np.sqrt(by_month(books.trust**2 * books.doubt[name], days) + (blind * lost) ** 2)
    return errors


def _towards_last_years_pickup(books: Books, nightly: Nightly) -> Figures:
    """How far each month moves towards the additive pickup rule.

    The rule errs in other ways than the network, but wildly after a freak year, so its pull is bounded.
    """
    hotel, days = books.hotel, books.days
    gross, net = by_rule("additive_pickup", hotel, days), net_pickup_last_year(hotel, days)
    whole = by_month(~books.shown | (books.ahead >= 7 * AHEAD), days) == 0
    shifts = {}
    for name, daily in nightly.total.items():
        # Without cancellation dates last year's books are unknown, but its late bookings are not.
        rule = np.where(np.isnan(gross[name]), by_month(books.held[name], days) + net[name], gross[name])
        bound = RULE_BOUND * by_month(nightly.error[name], days)
        shifts[name] = (
            RULE_SHARES[name] * np.nan_to_num(rule - by_month(daily, days)).clip(-bound, bound) * whole
        )
    return shifts


def from_rule(rule: str, books: Books, monthly: Paths, ranks: Paths) -> tuple[Paths, np.ndarray]:
    """A pickup rule, and the months that have the books and the last year which it needs.

    The monthly model gives the other months, and the spread of what is not yet booked.
    """
    totals, ruled = {}, by_rule(rule, books.hotel, books.days)
    applies = ~np.isnan(ruled["arrivals"]) & (by_month(~books.shown, books.days) == 0)
    for name, total in ruled.items():
        if name in MEASURES:
            paths = reordered(monthly[name], ranks[name])
            unbooked = (1 - by_month(books.held[name], books.days) / total.clip(min=1e-9)).clip(0.2, 1)
            by_the_rule = total[:, None] + unbooked[:, None] * (paths - paths[:, :1])
            totals[name] = np.where((applies & ~np.isnan(total))[:, None], by_the_rule, paths).clip(min=0)
    return totals, applies


def within_bounds(books: Books, totals: Paths, capped: bool) -> Paths:
    """No less than has already happened, and if `capped` no more room nights than there are rooms."""
    happened = monthly_sums(books, books.happened(books.hotel.whole))
    to_come = {name: (paths - happened[name][0][:, None]).clip(min=0) for name, paths in totals.items()}
    taken = books.happened(books.hotel.whole)["room_nights"][0]
    free = (books.limit - taken).clip(min=0) * ((books.ahead >= 0) | ~books.shown)
    room = by_month(free, books.days)[:, None] if capped else np.inf
    fits = np.where(room > 0, np.minimum(1, room / to_come["room_nights"].clip(min=1e-9)), 0)
    # A full house still leaves prices and lengths of stay in doubt, so only room nights are cut draw by draw.
    return {
        name: happened[name][0][:, None] + paths * (fits if name == "room_nights" else fits[:, :1])
        for name, paths in to_come.items()
    }


def with_counts(books: Books, totals: Paths, mix: Mix, ranks: Paths) -> Paths:
    """Add the measures that follow from arrivals, so that bookings = arrivals + cancellations + no-shows."""
    whole, arrivals = books.hotel.whole, totals["arrivals"]
    happened, held = (monthly_sums(books, daily(whole)) for daily in (books.happened, books.expected))
    to_come = (arrivals[:, 0] - held["arrivals"][0]).clip(min=0)
    counts, scatter = {}, mix.scatter(whole)
    unbooked = to_come / arrivals[:, 0].clip(min=1e-9)
    for name, least_error in {"cancellations": 0.15, "no_shows": 0.35}.items():
        expected = held[name][0] + to_come * mix.per_arrival(name)
        undecided = expected - happened[name][0]
        parties = by_month(books.doubt["arrivals"], books.days) * (name == "cancellations")
        own_error = np.maximum(least_error, scatter[name] * unbooked)
        error = np.sqrt((own_error * undecided) ** 2 + 0.64 * (undecided.clip(min=0) + parties))
        counts[name] = _spread(expected, error, happened[name][0], ranks[name])
    counts["bookings"] = arrivals + counts["cancellations"] + counts["no_shows"]
    if "guests" in held:
        guests = held["guests"][0] + to_come * mix.per_arrival("guests") - happened["guests"][0]
        party = guests / (held["arrivals"][0] + to_come - happened["arrivals"][0]).clip(min=1e-9)
        counts["guests"] = happened["guests"].T + party[:, None] * (arrivals - happened["arrivals"].T)
    return counts | totals


def monthly_sums(books: Books, daily: Figures) -> Figures:
    return {name: by_month(values, books.days) for name, values in daily.items()}


def reordered(paths: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The same draws, in the order that the other measures and months have."""
    return np.take_along_axis(np.c_[paths[:, 0], np.sort(paths[:, 1:], axis=1)], ranks, axis=1)


def _spread(total: np.ndarray, error: np.ndarray, floor: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    undecided = (total - floor).clip(min=0)[:, None]
    relative = (error[:, None] / undecided.clip(min=1e-9)).clip(max=1.5) * SCORES[ranks]
    return total[:, None] + undecided * np.where(relative < 0, np.expm1(relative), relative)


def _open_as_last_year(books: Books) -> np.ndarray:
    """The part of each month's demand that is left by closures which the monthly model has not seen."""
    earlier = pd.date_range(books.days[0] - A_YEAR, books.days[0], inclusive="left")
    before = share_of_month(available_rooms(books.hotel, earlier, books.settings) > 0, earlier)
    now = share_of_month(books.available > 0, books.days)
    return np.minimum(1, now / np.resize(before, len(now)).clip(min=1e-9))
