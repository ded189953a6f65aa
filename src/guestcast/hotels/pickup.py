"""Each coming week's pickup: the network and the pickup rules, weighted by each hotel's own past.

All of them forecast again from the hotel's past origins. Their errors there choose the weights, and the width
of the range. With a short past, both stay near their priors.
"""

from dataclasses import dataclass

import numpy as np

from guestcast.hotels.curves import AHEAD, BEHIND, MEASURES, STEP, WEEKS_PER_YEAR, Curves
from guestcast.hotels.features import MONTH, RULES, inputs_of, usual_week
from guestcast.hotels.history import HINDCAST_WEEKS, PAST_WEEKS
from guestcast.hotels.network import Pickup, predict_pickup
from guestcast.hotels.stays import divided

ORIGINS = PAST_WEEKS - np.arange(0, HINDCAST_WEEKS + 1, MONTH)  # today's first
MONTHS = AHEAD // MONTH
# Weights and widths are chosen for each band of four-week months ahead.
BAND_OF_MONTH = np.searchsorted([1, 3], np.arange(MONTHS), side="right")
HALF_LIFE_WEEKS = 78
# A month's errors from several origins are much alike, so each month counts once, and as this much of a trial.
TRIALS_PER_MONTH = 0.7
PRIOR_TRIALS = 6  # that the stated errors are worth against the hotel's own
# The mixtures to choose among: the network alone, and with these shares of each rule; and their prior odds.
RULE_SHARES, SHARE_ODDS, NETWORK_ODDS = (0.3, 0.6), (1.0, 0.4), 2.0
RULE_BOUND = 2.5  # in stated errors from the network: after a freak year a rule is far out
WIDTH = 1.0


@dataclass(frozen=True)
class _Hindcasts:
    """Forecasts from ORIGINS, in real units. Arrays start with (hotels, ORIGINS), and end with MEASURES."""

    pickups: np.ndarray  # (..., 1 + RULES, AHEAD, ...): the network's first
    own_error: np.ndarray  # (..., AHEAD, ...)
    shared_error: np.ndarray
    actual: np.ndarray  # the pickup that came; NaN where it is not known, or says nothing of today's


def weekly_pickup(curves: Curves) -> Pickup:
    """Return the pickup of the AHEAD weeks from the export date, in real units."""
    past = _hindcasts(curves)
    stated = np.sqrt(_by_month(past.own_error**2) + _by_month(past.shared_error) ** 2)
    candidates = _bounded(past.pickups, stated)
    misses = _by_month(candidates - past.actual[:, :, None])
    scored = ~np.isnan(misses[:, :, 0])
    recency = 0.5 ** (
        (PAST_WEEKS - ORIGINS[:, None] - MONTH * np.arange(MONTHS)).clip(min=0) / HALF_LIFE_WEEKS
    )
    weight = scored * recency[..., None]
    trials = TRIALS_PER_MONTH * _by_band(weight.sum(axis=1)) / np.bincount(BAND_OF_MONTH)[:, None]
    mixtures, odds = _mixtures()
    errors = np.abs(np.einsum("xc,hocmk->hoxmk", mixtures, np.nan_to_num(misses)))
    errors = _by_band((errors * weight[:, :, None]).sum(axis=1)) + 1e-9
    # The likelihood of Laplace errors of unknown size.
    posterior = odds[:, None, None] * (errors / errors.min(axis=1, keepdims=True)) ** -trials[:, None]
    posterior /= posterior.sum(axis=1, keepdims=True)
    band = BAND_OF_MONTH[STEP // MONTH]
    shares = np.einsum("hxbk,xc->hcbk", posterior, mixtures)[:, :, band]
    measured = divided((posterior * errors).sum(axis=1), _by_band((stated * weight).sum(axis=1)), 1)
    width = ((trials * measured + PRIOR_TRIALS * WIDTH) / (trials + PRIOR_TRIALS))[:, band]
    median = (shares * candidates[:, 0]).sum(axis=1)
    return Pickup(median, width * past.own_error[:, 0], width * past.shared_error[:, 0])


def _hindcasts(curves: Curves) -> _Hindcasts:
    # Without booking dates a past week looks full from the start, and without last year it is unlike today.
    usable = curves.dated[:, ORIGINS - 1] & curves.dated[:, ORIGINS]
    usable &= curves.known[:, ORIGINS - WEEKS_PER_YEAR] | curves.known[:, ORIGINS - 2 * WEEKS_PER_YEAR]
    usable[:, 0] = True
    hotel, origin = np.nonzero(usable)
    windows = curves.around(hotel, ORIGINS[origin])
    (inputs, rules), usual = inputs_of(windows), usual_week(windows).swapaxes(1, 2)
    network = predict_pickup(inputs)
    pickups = np.concatenate(
        [network.median[:, None], np.where(np.isnan(rules), network.median[:, None], rules)], 1
    )
    over = (ORIGINS[origin, None] + STEP < PAST_WEEKS) & windows.dated[:, BEHIND:]
    counts = np.stack([over, over, over & windows.priced[:, BEHIND:]], axis=-1)
    actual = np.where(counts, windows.booked[:, :, BEHIND:, 0].swapaxes(1, 2) - inputs.held * usual, np.nan)

    def placed(values: np.ndarray, missing: float = 0) -> np.ndarray:
        result = np.full((*usable.shape, *values.shape[1:]), missing)
        result[hotel, origin] = values
        return result

    own_error, shared_error = (placed(error * usual) for error in (network.own_error, network.shared_error))
    return _Hindcasts(placed(pickups * usual[:, None]), own_error, shared_error, placed(actual, np.nan))


def _bounded(pickups: np.ndarray, stated: np.ndarray) -> np.ndarray:
    """The rules, drawn in towards the network in the months where they are far from it."""
    gaps = pickups - pickups[:, :, :1]
    kept = divided(RULE_BOUND * stated[:, :, None], np.abs(_by_month(gaps)), 1).clip(max=1)
    return pickups[:, :, :1] + gaps * kept.repeat(MONTH, axis=-2)


def _mixtures() -> tuple[np.ndarray, np.ndarray]:
    """(mixtures, 1 + RULES) of weights, and each mixture's prior odds."""
    network, rules = np.split(np.eye(1 + len(RULES)), [1])
    mixtures = np.concatenate([network, *((1 - share) * network + share * rules for share in RULE_SHARES)])
    return mixtures, np.r_[NETWORK_ODDS, np.repeat(SHARE_ODDS, len(RULES))]


def _by_month(weekly: np.ndarray) -> np.ndarray:
    return weekly.reshape(*weekly.shape[:-2], MONTHS, MONTH, len(MEASURES)).sum(axis=-2)


def _by_band(monthly: np.ndarray) -> np.ndarray:
    return np.add.reduceat(monthly, np.flatnonzero(np.diff(BAND_OF_MONTH, prepend=-1)), axis=-2)
