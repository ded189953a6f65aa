"""Naive and seasonal naive, with the textbook intervals of a random walk."""

import numpy as np

from guestcast.forecasting.history import History, columns_of, mean_of_known
from guestcast.forecasting.quantiles import NORMAL_SCORES

# With few changes to measure, a series is assumed to move by this share of its level.
ASSUMED_CHANGE = 0.35


def naive(history: History, steps: int) -> np.ndarray:
    """Quantiles, (series, steps, levels), around the latest value."""
    latest = columns_of(history.values, history.last[:, None])
    spread = typical_change(history.values, 1)[:, None] * np.sqrt(np.arange(1, steps + 1))
    return normal_quantiles(latest, spread)


def seasonal_naive(history: History, steps: int) -> np.ndarray:
    """Around the latest value of the same calendar month; naive for a month never yet seen."""
    ahead = np.arange(steps)
    last_year = history.last[:, None] - 11 + ahead % 12
    point, years = np.full(last_year.shape, np.nan), np.ones(last_year.shape)
    for back in range(history.values.shape[1] // 12 + 1):
        missing = np.isnan(point)
        point[missing] = columns_of(history.values, last_year - 12 * back)[missing]
        years[missing] = back + 1
    spread = typical_change(history.values, 12)[:, None] * np.sqrt(years + ahead // 12)
    quantiles = normal_quantiles(point, spread)
    return np.where(np.isnan(quantiles), naive(history, steps), quantiles)


def typical_change(values: np.ndarray, lag: int) -> np.ndarray:
    changes = values[:, lag:] - values[:, :-lag]
    assumed = 1 / (1 + np.isfinite(changes).sum(axis=1)) ** 2
    variance = (1 - assumed) * mean_of_known(changes**2)
    return np.sqrt(variance + assumed * (ASSUMED_CHANGE * mean_of_known(values)) ** 2)


def normal_quantiles(point: np.ndarray, spread: np.ndarray) -> np.ndarray:
    return (point[..., None] + spread[..., None] * NORMAL_SCORES).clip(min=0)
