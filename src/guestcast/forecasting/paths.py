"""Joint sample paths that agree with the quantiles, by a Gaussian copula.

Series move together as their past errors did. Months move together as far as the interval widens with
the horizon: what widens it is uncertainty about the level, which every later month shares.
"""

from statistics import NormalDist

import numpy as np

from guestcast.contracts import DRAWS
from guestcast.forecasting.history import History, mean_of_known
from guestcast.forecasting.quantiles import NORMAL_SCORES, P10, P90

MONTHS_COMPARED = 72
SERIES_AT_ONCE = 50  # so few that their draws stay in the processor's cache
# Correlations measured on n months are weighted by n / (n + this). For the rest the assumed one stands in:
# the markets of one destination are never independent.
CORRELATION_PRIOR_COUNT, ASSUMED_CORRELATION = 12, 0.3
# Past errors are clipped, so that one collapse does not make every pair of series move as one.
OFFSET_SHARE, LARGEST_ERROR, LIMIT_IN_MEAN_ERRORS = 0.1, 0.5, 1.5
# The share of the first month's variance that passes, and the limits of the share that lasts in any month.
PASSING_SHARE, LASTING_SHARES = 0.75, (0.15, 0.95)


def draw_paths(history: History, quantiles: np.ndarray, wanted: np.ndarray, seed: int) -> np.ndarray:
    """Return DRAWS values for each `wanted` series and step of `quantiles`, (series, steps, levels)."""
    random = np.random.default_rng(seed)
    count, steps, _ = quantiles.shape
    loadings = _loadings(history.values)
    own_share = np.sqrt(1 - (loadings**2).sum(axis=1))[:, None, None]
    lateness = history.values.shape[1] - 1 - history.last
    calendar = np.arange(steps) + (lateness.max() - lateness)[:, None]
    shared = random.standard_normal((2, loadings.shape[1], steps + lateness.max(), DRAWS), np.float32)
    paths, filled = np.empty((wanted.sum(), DRAWS), np.float32), 0
    for first in range(0, count, SERIES_AT_ONCE):
        block = slice(first, first + SERIES_AT_ONCE)
        rows = np.arange(len(calendar[block]))[:, None]
        passing, lasting = (
            np.tensordot(loadings[block], factors, 1)[rows, calendar[block]]
            + own_share[block] * random.standard_normal((len(rows), steps, DRAWS), np.float32)
            for factors in shared
        )
        walk = lasting.cumsum(axis=1) / np.sqrt(np.arange(1, steps + 1, dtype=np.float32))[:, None]
        share = _lasting_share(quantiles[block])[..., None]
        order = (np.sqrt(share) * walk + np.sqrt(1 - share) * passing)[wanted[block]].argsort(axis=-1)
        values = (quantiles[block][wanted[block]] @ _interpolation()).clip(min=0)
        np.put_along_axis(paths[filled : filled + len(order)], order, values, axis=-1)
        filled += len(order)
    return paths


def _loadings(values: np.ndarray) -> np.ndarray:
    """Each series' past errors, scaled so that the product of two rows is their shrunk correlation."""
    recent = values[:, -MONTHS_COMPARED - 15 :]
    logs = np.log(recent + OFFSET_SHARE * mean_of_known(recent)[:, None] + 1e-9)
    growth = logs[:, 12:] - logs[:, :-12]
    errors = growth[:, 3:] - growth[:, :-3]
    limit = LIMIT_IN_MEAN_ERRORS * mean_of_known(np.abs(errors).clip(max=LARGEST_ERROR))[:, None]
    known = np.isfinite(errors).sum(axis=1, keepdims=True)
    errors = np.nan_to_num(errors.clip(-limit, limit))
    weight = known / (known + CORRELATION_PRIOR_COUNT)
    measured = errors * np.sqrt(weight / ((errors**2).sum(axis=1, keepdims=True) + 1e-12))
    return np.hstack([measured, np.sqrt(ASSUMED_CORRELATION * (1 - weight))]).astype(np.float32)


def _lasting_share(quantiles: np.ndarray) -> np.ndarray:
    low, high = quantiles[..., P10], quantiles[..., P90]
    width = (high - low + 1e-9) / (high + low + 1e-9)
    return (1 - PASSING_SHARE * (width[:, :1] / width) ** 2).clip(*LASTING_SHARES).astype(np.float32)


def _interpolation() -> np.ndarray:
    """The matrix that takes quantiles to DRAWS ordered values: linear in the normal score, tails included."""
    scores = np.array([NormalDist().inv_cdf((draw + 0.5) / DRAWS) for draw in range(DRAWS)])
    below = (np.searchsorted(NORMAL_SCORES, scores) - 1).clip(0, len(NORMAL_SCORES) - 2)
    upper_weight = (scores - NORMAL_SCORES[below]) / np.diff(NORMAL_SCORES)[below]
    matrix = np.zeros((len(NORMAL_SCORES), DRAWS))
    matrix[below, np.arange(DRAWS)] = 1 - upper_weight
    matrix[below + 1, np.arange(DRAWS)] = upper_weight
    return matrix
