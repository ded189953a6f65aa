"""The naive forecast, and the textbook intervals of a random walk that the simple models share."""

import numpy as np

from guestcast.forecasting.history import History, columns_of, mean_of_known
from guestcast.forecasting.quantiles import NORMAL_SCORES

# With few changes to measure, a series is assumed to move by this share of its level.
ASSUMED_CHANGE = 0.35


def naive(history: History, steps: int) -> np.ndarray:
    """Return quantiles, (series, steps, levels), around the latest value."""
    latest = columns_of(history.values, history.last[:, None])
    sigma = typical_change(history.values, 1)[:, None] * np.sqrt(np.arange(1, steps + 1))
    return normal_quantiles(latest, sigma)


def typical_change(values: np.ndarray, lag: int) -> np.ndarray:
    """Return each series' root mean square change over `lag` months."""
    changes = values[:, lag:] - values[:, :-lag]
    assumed = 1 / (1 + np.isfinite(changes).sum(axis=1)) ** 2
    variance = (1 - assumed) * mean_of_known(changes**2)
    return np.sqrt(variance + assumed * (ASSUMED_CHANGE * mean_of_known(values)) ** 2)


def normal_quantiles(point: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """Return the quantiles of normal distributions, cut off at zero, along a new last axis."""
    return (point[..., None] + sigma[..., None] * NORMAL_SCORES).clip(min=0)
