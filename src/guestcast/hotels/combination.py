"""Each coming week's pickup, as a weighted mean of the network and the pickup rules.

The weights, and the width of the range, start from priors for the hotel's size. The errors that the same
forecasts made from the hotel's own past origins then move both.
"""

from dataclasses import dataclass

import numpy as np

from guestcast.hotels.curves import AHEAD, MEASURES, Pickup
from guestcast.hotels.features import MONTH, RULES
from guestcast.hotels.history import HINDCAST_WEEKS, PAST_WEEKS
from guestcast.hotels.stays import divided

ORIGINS = PAST_WEEKS - np.arange(0, HINDCAST_WEEKS + 1, MONTH)  # today's first
MONTHS = AHEAD // MONTH  # of four weeks
# Weights and widths are chosen for three bands: the first month, the next two, and the far ones.
BAND_OF_MONTH = np.searchsorted([1, 3], np.arange(MONTHS), side="right")
IS_FAR = np.array([0, 0, 1])  # of each band

# Each prior is ((near, far) for a small hotel, (near, far) for a large one).
PRIOR_WEIGHTS = {
    "network": ((0.10, 0.27), (0.60, 0.68)),
    "last year": ((0.04, 0.02), (0.00, 0.04)),
    "past years": ((0.12, 0.04), (0.00, 0.00)),
    "on the year's trend": ((0.10, 0.14), (0.20, 0.10)),
    "on the quarter's level": ((0.27, 0.22), (0.00, 0.00)),
    "on recent bookings": ((0.08, 0.03), (0.05, 0.10)),
    "recent flow": ((0.11, 0.00), (0.05, 0.00)),
    "mean of estimates": ((0.18, 0.28), (0.10, 0.08)),
}
PRIOR_WIDTHS = ((1.0, 1.25), (0.7, 0.75))  # as factors on the network's stated errors
# After a freak year a rule is far out, so it is held within so many stated errors of the network.
RULE_BOUNDS = (3, 1.5)  # for a small hotel and a large one
# The network is weakest on how long a large hotel's guests will stay, so its arrivals lean on last year.
ARRIVALS_RULE_SHARE = 0.25

HALF_LIFE_WEEKS = 78  # of a past error's weight
TRIALS_PER_MONTH = 0.7  # a month's errors from several origins are much alike, and count as this much
PRIOR_TRIALS = 6  # that the prior width is worth
LEARNING_RATE = 0.1  # of the weights, per trial; following the past winner any faster does harm
ERROR_RATIO_RANGE = (0.1, 10)  # of a rule's past error to the network's

CANDIDATES = ("network", *RULES)


@dataclass(frozen=True)
class Hindcasts:
    """Forecasts from ORIGINS, in real units, as (hotels, ORIGINS, AHEAD, MEASURES)."""

    pickups: np.ndarray  # with an axis of CANDIDATES after that of ORIGINS
    own_error: np.ndarray
    shared_error: np.ndarray
    actual: np.ndarray  # the pickup that came; NaN where it is not known, or says nothing of today's
    largeness: np.ndarray  # (hotels,), from 0 for a small one to 1 for a large one


def combine(past: Hindcasts) -> Pickup:
    """Return the pickup of the AHEAD weeks from the export date, in real units."""
    stated = np.sqrt(_by_month(past.own_error**2) + _by_month(past.shared_error) ** 2)
    bound = np.interp(past.largeness, [0, 1], RULE_BOUNDS)[:, None, None, None]
    candidates = _bounded(past.pickups, bound * stated)
    monthly, actual = _by_month(candidates), _by_month(past.actual)
    age = (PAST_WEEKS - ORIGINS[:, None] - MONTH * np.arange(MONTHS)).clip(min=0)
    sample_weight = ~np.isnan(actual) * 0.5 ** (age[..., None] / HALF_LIFE_WEEKS)

    def total(errors: np.ndarray | float) -> np.ndarray:
        return _by_band((np.nan_to_num(np.abs(errors)) * sample_weight).sum(axis=1))

    trials = TRIALS_PER_MONTH * total(1.0) / np.bincount(BAND_OF_MONTH)[:, None]
    errors = np.stack([total(forecast - actual) for forecast in np.moveaxis(monthly, 2, 0)], axis=1) + 1e-9
    ratios = (errors / errors[:, :1]).clip(*ERROR_RATIO_RANGE)
    weights = _prior_weights(past.largeness) * ratios ** (-LEARNING_RATE * trials[:, None])
    weights = (weights / weights.sum(axis=1, keepdims=True))[:, :, BAND_OF_MONTH]

    measured = divided(total((weights[:, None] * monthly).sum(axis=2) - actual), total(stated), 1)
    prior = _by_size(np.array(PRIOR_WIDTHS), past.largeness)[..., None]
    width = ((trials * measured + PRIOR_TRIALS * prior) / (trials + PRIOR_TRIALS))[
        :, BAND_OF_MONTH.repeat(MONTH)
    ]
    median = (weights.repeat(MONTH, axis=2) * candidates[:, 0]).sum(axis=1)
    return Pickup(median, width * past.own_error[:, 0], width * past.shared_error[:, 0])


def _bounded(pickups: np.ndarray, bound: np.ndarray) -> np.ndarray:
    """The rules, drawn in towards the network in the months where they are further from it than `bound`."""
    gaps = pickups - pickups[:, :, :1]
    kept = divided(bound[:, :, None], np.abs(_by_month(gaps)), 1).clip(max=1)
    return pickups[:, :, :1] + gaps * kept.repeat(MONTH, axis=-2)


def _prior_weights(largeness: np.ndarray) -> np.ndarray:
    """(hotels, CANDIDATES, bands, MEASURES)."""
    priors = np.stack([PRIOR_WEIGHTS[name] for name in CANDIDATES], axis=-1)
    weights = _by_size(priors, largeness).swapaxes(1, 2)[..., None]
    moved = ARRIVALS_RULE_SHARE * np.outer(largeness, np.equal(MEASURES, "arrivals"))[:, None, None]
    last_years = np.equal(CANDIDATES, "last year")[:, None, None]
    return weights + moved * (last_years - weights)


def _by_size(priors: np.ndarray, largeness: np.ndarray) -> np.ndarray:
    """(hotels, bands, ...) from priors for (small and large, near and far, ...)."""
    return np.tensordot(np.c_[1 - largeness, largeness], priors[:, IS_FAR], 1)


def _by_month(weekly: np.ndarray) -> np.ndarray:
    return weekly.reshape(*weekly.shape[:-2], MONTHS, MONTH, len(MEASURES)).sum(axis=-2)


def _by_band(monthly: np.ndarray) -> np.ndarray:
    return np.add.reduceat(monthly, np.flatnonzero(np.diff(BAND_OF_MONTH, prepend=-1)), axis=-2)
