"""Each coming week's pickup: the network and the pickup rules, weighted by each hotel's own past.

All of them forecast again from the hotel's past origins. Their errors there choose the weights, and the width
of the range. With a short past, both stay near their priors.
"""

from dataclasses import dataclass

import numpy as np

from guestcast.hotels.curves import AHEAD, BEHIND, MEASURES, STEP, WEEKS_PER_YEAR, Curves
from guestcast.hotels.features import MONTH, inputs_of, usual_week
from guestcast.hotels.history import HINDCAST_WEEKS, PAST_WEEKS
from guestcast.hotels.network import Pickup, predict_pickup
from guestcast.hotels.stays import divided

ORIGINS = PAST_WEEKS - np.arange(0, HINDCAST_WEEKS + 1, MONTH)  # today's first
MONTHS = AHEAD // MONTH
# Weights and widths are chosen for each band of four-week months ahead.
BAND_OF_MONTH = np.searchsorted([1, 3], np.arange(MONTHS), side="right")
HALF_LIFE_WEEKS = 78
# The prior weights of the network and of RULES, in the first three months and after, for a small hotel and a
# large one. Between so many bookings in a usual week, they pass from one to the other.
PRIOR_WEIGHTS = np.array(
    [
        [[0.10, 0.04, 0.12, 0.10, 0.27, 0.08, 0.11, 0.18], [0.27, 0.02, 0.04, 0.14, 0.22, 0.03, 0.00, 0.28]],
        [[0.60, 0.00, 0.00, 0.20, 0.00, 0.05, 0.05, 0.10], [0.68, 0.04, 0.00, 0.10, 0.00, 0.10, 0.00, 0.08]],
    ]
)
# The network is weakest on how long a large hotel's guests will stay, so its arrivals lean on last year.
ARRIVALS_RULE_SHARE = 0.25
PRIOR_WIDTHS = np.array([[1.0, 1.25], [0.7, 0.75]])  # likewise, as factors on the network's stated errors
IS_FAR = np.array([0, 0, 1])  # of each band
SMALL_AND_LARGE = (40, 160)
# A month's errors from several origins are much alike, so each month counts once, and as this much of a
# trial.
TRIALS_PER_MONTH = 0.7
PRIOR_TRIALS = 6  # that the stated errors are worth against the hotel's own
USUAL_GROWTH = 1.05  # a year. The network learnt to expect some growth; the rules are given it.
LEARNING_RATE = 0.1  # of the weights, per trial; following the past winner any faster does harm
# After a freak year a rule is far out, so it is held within so many stated errors of the network.
RULE_BOUNDS = (3, 1.5)  # for a small hotel and a large one


@dataclass(frozen=True)
class _Hindcasts:
    """Forecasts from ORIGINS, in real units. Arrays start with (hotels, ORIGINS), and end with MEASURES."""

    pickups: np.ndarray  # (..., 1 + RULES, AHEAD, ...): the network's first
    own_error: np.ndarray  # (..., AHEAD, ...)
    shared_error: np.ndarray
    actual: np.ndarray  # the pickup that came; NaN where it is not known, or says nothing of today's
    largeness: np.ndarray  # (hotels,), from 0 for a small one to 1 for a large one


def weekly_pickup(curves: Curves) -> Pickup:
    """Return the pickup of the AHEAD weeks from the export date, in real units."""
    past = _hindcasts(curves)
    stated = np.sqrt(_by_month(past.own_error**2) + _by_month(past.shared_error) ** 2)
    candidates = _bounded(
        past.pickups, stated * np.interp(past.largeness, [0, 1], RULE_BOUNDS)[:, None, None, None]
    )
    actual = _by_month(past.actual)
    scored = ~np.isnan(actual)
    recency = 0.5 ** (
        (PAST_WEEKS - ORIGINS[:, None] - MONTH * np.arange(MONTHS)).clip(min=0) / HALF_LIFE_WEEKS
    )
    weight = scored * recency[..., None]
    trials = TRIALS_PER_MONTH * _by_band(weight.sum(axis=1)) / np.bincount(BAND_OF_MONTH)[:, None]
    monthly, actual = _by_month(candidates), np.nan_to_num(actual)
    errors = _by_band((np.abs(monthly - actual[:, :, None]) * weight[:, :, None]).sum(axis=1)) + 1e-9
    prior = _prior_weights(past.largeness)
    shares = prior * (errors / errors[:, :1]).clip(0.1, 10) ** (-LEARNING_RATE * trials[:, None])
    shares = (shares / shares.sum(axis=1, keepdims=True))[:, :, BAND_OF_MONTH]
    misses = np.abs((shares[:, None] * monthly).sum(axis=2) - actual)
    measured = divided(*(_by_band((error * weight).sum(axis=1)) for error in (misses, stated)), 1)
    width = (
        (trials * measured + PRIOR_TRIALS * _by_size(PRIOR_WIDTHS, past.largeness)[..., None])
        / (trials + PRIOR_TRIALS)
    )[:, BAND_OF_MONTH[STEP // MONTH]]
    median = (shares.repeat(MONTH, axis=2) * candidates[:, 0]).sum(axis=1)
    return Pickup(median, width * past.own_error[:, 0], width * past.shared_error[:, 0])


def _hindcasts(curves: Curves) -> _Hindcasts:
    # Without booking dates a past week looks full from the start, and without last year it is unlike today.
    usable = curves.dated[:, ORIGINS - 1] & curves.dated[:, ORIGINS]
    usable &= curves.known[:, ORIGINS - WEEKS_PER_YEAR] | curves.known[:, ORIGINS - 2 * WEEKS_PER_YEAR]
    usable[:, 0] = True
    hotel, origin = np.nonzero(usable)
    windows = curves.around(hotel, ORIGINS[origin])
    (inputs, rules), usual = inputs_of(windows), usual_week(windows).swapaxes(1, 2)
    largeness = np.interp(np.log(usual[origin == 0, 0, 1]), np.log(SMALL_AND_LARGE), [0, 1])
    network = predict_pickup(inputs, largeness[hotel])
    pickups = np.concatenate(
        [network.median[:, None], np.where(np.isnan(rules), network.median[:, None], USUAL_GROWTH * rules)], 1
    )
    over = (ORIGINS[origin, None] + STEP < PAST_WEEKS) & windows.dated[:, BEHIND:]
    counts = np.stack([over, over, over & windows.priced[:, BEHIND:]], axis=-1)
    actual = np.where(counts, windows.booked[:, :, BEHIND:, 0].swapaxes(1, 2) - inputs.held * usual, np.nan)

    def placed(values: np.ndarray, missing: float = 0) -> np.ndarray:
        result = np.full((*usable.shape, *values.shape[1:]), missing)
        result[hotel, origin] = values
        return result

    own_error, shared_error = (placed(error * usual) for error in (network.own_error, network.shared_error))
    return _Hindcasts(
        placed(pickups * usual[:, None]), own_error, shared_error, placed(actual, np.nan), largeness
    )


def _bounded(pickups: np.ndarray, bound: np.ndarray) -> np.ndarray:
    """The rules, drawn in towards the network in the months where they are further from it than `bound`."""
    gaps = pickups - pickups[:, :, :1]
    kept = divided(bound[:, :, None], np.abs(_by_month(gaps)), 1).clip(max=1)
    return pickups[:, :, :1] + gaps * kept.repeat(MONTH, axis=-2)


def _prior_weights(largeness: np.ndarray) -> np.ndarray:
    """(hotels, 1 + RULES, bands, MEASURES)."""
    weights = _by_size(PRIOR_WEIGHTS, largeness).swapaxes(1, 2)[..., None]
    moved = ARRIVALS_RULE_SHARE * np.outer(largeness, np.equal(MEASURES, "arrivals"))[:, None, None]
    last_years = (np.arange(weights.shape[1]) == 1)[:, None, None]
    return weights + moved * (last_years - weights)


def _by_size(priors: np.ndarray, largeness: np.ndarray) -> np.ndarray:
    """(hotels, bands, ...) from priors for (small and large, near and far, ...)."""
    return np.tensordot(np.c_[1 - largeness, largeness], priors[:, IS_FAR], 1)


def _by_month(weekly: np.ndarray) -> np.ndarray:
    return weekly.reshape(*weekly.shape[:-2], MONTHS, MONTH, len(MEASURES)).sum(axis=-2)


def _by_band(monthly: np.ndarray) -> np.ndarray:
    return np.add.reduceat(monthly, np.flatnonzero(np.diff(BAND_OF_MONTH, prepend=-1)), axis=-2)
