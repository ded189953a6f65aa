"""Each coming week's pickup, as a weighted mean of the network and the pickup rules.

The weights, and the width of the range, start from priors for the kind of hotel. The errors that the same
forecasts made from the hotel's own past origins then move both.
"""

from dataclasses import dataclass

import numpy as np

from guestcast.hotels.curves import AHEAD, IS_ARRIVALS, MEASURES, STEP, Pickup
from guestcast.hotels.features import MONTH, RULES
from guestcast.hotels.history import HINDCAST_WEEKS, PAST_WEEKS
from guestcast.hotels.stays import divided

ORIGINS = PAST_WEEKS - np.arange(0, HINDCAST_WEEKS + 1, 2 * MONTH)  # today's first
MONTHS = AHEAD // MONTH  # of four weeks
# Weights and widths are chosen for three bands: the first month, the next two, and the far ones.
BAND_OF_MONTH = np.searchsorted([1, 3], np.arange(MONTHS), side="right")
IS_FAR = np.array([0, 0, 1])  # of each band

# Each prior is ((near, far) with no trust in the network, (near, far) with full trust).
PRIOR_WEIGHTS = {
    "network": ((0.10, 0.10), (0.80, 0.65)),
    "last year": ((0.20, 0.00), (0.00, 0.10)),
    "past years": ((0.10, 0.30), (0.00, 0.00)),
    "on the quarter's level": ((0.20, 0.25), (0.00, 0.00)),
    "on recent bookings": ((0.15, 0.00), (0.00, 0.00)),
    "recent flow": ((0.25, 0.00), (0.00, 0.00)),
    "mean of estimates": ((0.00, 0.35), (0.20, 0.25)),
}
PRIOR_WIDTHS = ((1.0, 1.25), (0.7, 0.75))  # as factors on the network's stated errors
# After a freak year a rule is far out, so it is held within so many stated errors of the network.
RULE_BOUNDS = (3, 2)  # with no trust, and with full trust
# The network is weakest on how long guests will stay, so this much of its trust in arrivals is last year's.
ARRIVALS_RULE_SHARE = 1 / 3
# It reads the present state of the books best, so it takes this much from the rules in the first weeks.
FIRST_WEEKS_SHARE = 0.5 * (STEP[:, None] < 2)  # with no trust

HALF_LIFE_WEEKS = 78  # of a past error's weight
PRIOR_TRIALS = 4  # past origins that the prior width is worth
# Of the weights, per past origin. With little trust the errors are mostly noise, which must not be followed.
LEARNING_RATES = (0.14, 0.3)
ERROR_RATIO_RANGE = (0.1, 10)  # of a rule's past error to the network's

CANDIDATES = ("network", *RULES)


@dataclass(frozen=True)
class Hindcasts:
    """Forecasts from ORIGINS, in real units, as (hotels, ORIGINS, AHEAD, MEASURES)."""

    pickups: np.ndarray  # with an axis of CANDIDATES after that of ORIGINS
    own_error: np.ndarray
    shared_error: np.ndarray
    actual: np.ndarray  # the pickup that came; NaN where it is not known, or says nothing of today's
    trust: np.ndarray  # (hotels,): in the network, from 0 to 1


def combine(past: Hindcasts) -> Pickup:
    """Return the pickup of the AHEAD weeks from the export date, in real units."""
    stated = np.sqrt(_by_month(past.own_error**2) + _by_month(past.shared_error) ** 2)
    bound, rate = (
        np.interp(past.trust, [0, 1], ends)[:, None, None, None] for ends in (RULE_BOUNDS, LEARNING_RATES)
    )
    candidates = _bounded(past.pickups, bound * stated)
    monthly, actual = _by_month(candidates), _by_month(past.actual)
    age = (PAST_WEEKS - ORIGINS[:, None] - MONTH * np.arange(MONTHS)).clip(min=0)
    sample_weight = ~np.isnan(actual) * 0.5 ** (age[..., None] / HALF_LIFE_WEEKS)

    def total(errors: np.ndarray | float) -> np.ndarray:
        return _by_band((np.nan_to_num(np.abs(errors)) * sample_weight).sum(axis=1))

    trials = total(1.0) / np.bincount(BAND_OF_MONTH)[:, None]
    errors = np.stack([total(forecast - actual) for forecast in np.moveaxis(monthly, 2, 0)], axis=1) + 1e-9
    ratios = (errors / errors[:, :1]).clip(*ERROR_RATIO_RANGE)
    weights = _prior_weights(past.trust) * ratios ** (-rate * trials[:, None])
    weights = (weights / weights.sum(axis=1, keepdims=True))[:, :, BAND_OF_MONTH]

    measured = divided(total((weights[:, None] * monthly).sum(axis=2) - actual), total(stated), 1)
    prior = _by_trust(np.array(PRIOR_WIDTHS), past.trust)[..., None]
    widths = (trials * measured + PRIOR_TRIALS * prior) / (trials + PRIOR_TRIALS)
    width = widths[:, BAND_OF_MONTH.repeat(MONTH)]
    median = (weights.repeat(MONTH, axis=2) * candidates[:, 0]).sum(axis=1)
    median += (1 - past.trust)[:, None, None] * FIRST_WEEKS_SHARE * (candidates[:, 0, 0] - median)
    return Pickup(median, width * past.own_error[:, 0], width * past.shared_error[:, 0])


def _bounded(pickups: np.ndarray, bound: np.ndarray) -> np.ndarray:
    """The rules, drawn in towards the network in the months where they are further from it than `bound`."""
    gaps = pickups - pickups[:, :, :1]
    kept = divided(bound[:, :, None], np.abs(_by_month(gaps)), 1).clip(max=1)
    return pickups[:, :, :1] + gaps * kept.repeat(MONTH, axis=-2)


def _prior_weights(trust: np.ndarray) -> np.ndarray:
    """(hotels, CANDIDATES, bands, MEASURES)."""
    priors = np.stack([PRIOR_WEIGHTS[name] for name in CANDIDATES], axis=-1)
    weights = _by_trust(priors, trust).swapaxes(1, 2)[..., None]
    moved = ARRIVALS_RULE_SHARE * np.outer(trust, IS_ARRIVALS)[:, None, None]
    last_years = np.equal(CANDIDATES, "last year")[:, None, None]
    return weights + moved * (last_years - weights)


def _by_trust(priors: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """(hotels, bands, ...) from priors for (no trust and full, near and far, ...)."""
    return np.tensordot(np.c_[1 - trust, trust], priors[:, IS_FAR], 1)


def _by_month(weekly: np.ndarray) -> np.ndarray:
    return weekly.reshape(*weekly.shape[:-2], MONTHS, MONTH, len(MEASURES)).sum(axis=-2)


def _by_band(monthly: np.ndarray) -> np.ndarray:
    return np.add.reduceat(monthly, np.flatnonzero(np.diff(BAND_OF_MONTH, prepend=-1)), axis=-2)
