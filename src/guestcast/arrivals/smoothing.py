"""Exponential smoothing of the logarithm, with a fixed season: the model for stay and spending per night.

Such ratios are noisy and come back to their level, where demand drifts and collapses. So a forecast starts
at the recent level and reverts to the long-run one. Candidates that revert at several speeds, with and
without growth, are averaged by how well each has forecast the past.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.forecasting.history import mean_of_known

MONTHS_USED, MONTHS_OF_GROWTH = 96, 60
LONG_RUN_RATE, RECENT_RATE = 0.05, 0.4
# The share of the gap between the two levels that is left after a month. At 1 a change is permanent.
PERSISTENCES = np.array([0.7, 0.8, 0.9, 1])
# Candidates are scored at these horizons, and weighted by their error to the power of minus SHARPNESS.
HORIZONS, SHARPNESS = np.array([1, 4, 8, 12]), 6
# An error moves the level by at most this many typical monthly changes, which limits an outlier's pull.
LARGEST_ERROR = 3
# What is measured on n months is trusted by n / (n + this).
PRIOR_COUNT = 12
# Of the logarithm: a month's sigma before any error is seen, and the sigma of a year's long-run growth.
PRIOR_SIGMA, GROWTH_SIGMA = 0.04, 0.015
SIGMA_PER_MEAN_ERROR = np.sqrt(np.pi / 2)


@dataclass(frozen=True)
class Smoothed:
    """A forecast of logarithms, by series and step. Its median is level + growth + season."""

    level: np.ndarray
    growth: np.ndarray
    season: np.ndarray
    sigma: np.ndarray


@dataclass(frozen=True)
class _States:
    """What was known after each month. Arrays are by growth (without, with), series and month."""

    long_run: np.ndarray
    recent: np.ndarray
    slope: np.ndarray

    def levels(self, step: int | np.ndarray, months: slice) -> np.ndarray:
        """Each candidate's level `step` months after these months, by persistence and then as above."""
        left = PERSISTENCES[:, None, None, None] ** step
        return left * self.recent[..., months] + (1 - left) * self.long_run[..., months]

    def errors(self, adjusted: np.ndarray, step: int) -> np.ndarray:
        """Each candidate's mean error at that horizon, by persistence, growth and series."""
        origins = slice(None, -step)
        forecasts = self.levels(step, origins) + self.slope[..., origins] * step
        return mean_of_known(np.abs(adjusted[:, step:] - forecasts))


def smooth(values: np.ndarray, steps: int) -> Smoothed:
    """Forecast `steps` months of each row, which holds its series' last MONTHS_USED months, with NaN gaps."""
    logs = np.log(np.where(values > 0, values, np.nan))
    season = _season(logs)
    adjusted = logs - np.tile(season, MONTHS_USED // 12)
    states = _states(adjusted)
    errors = np.array([states.errors(adjusted, step) for step in HORIZONS])
    weights = _weights(errors.sum(axis=0))
    ahead, last = np.arange(1, steps + 1), slice(-1, None)
    level = (weights[..., None] * states.levels(ahead, last)).sum(axis=(0, 1))
    slope = (weights[..., None] * states.slope[..., last]).sum(axis=(0, 1))
    sigma = _sigma((weights * errors).sum(axis=(1, 2)), np.isfinite(logs).sum(axis=1), ahead)
    return Smoothed(level, slope * ahead, season[:, (ahead - 1) % 12], sigma)


def _weights(errors: np.ndarray) -> np.ndarray:
    """Each candidate's weight in a series, half from that series' errors and half from the panel's."""
    scores = np.log(errors + 1e-9)
    scores -= scores.min(axis=(0, 1))
    weights = np.exp(-SHARPNESS * (scores + scores.mean(axis=-1, keepdims=True)) / 2)
    return weights / weights.sum(axis=(0, 1))


def _season(logs: np.ndarray) -> np.ndarray:
    """Each calendar month's mean distance from the year around it, shrunk as far as it may be noise."""
    trend = pd.DataFrame(logs.T).rolling(12, center=True, min_periods=6).mean().to_numpy().T
    deviations = (logs - trend).reshape(len(logs), -1, 12)
    seen, season = np.isfinite(deviations).sum(axis=1), mean_of_known(deviations, axis=1)
    squares = np.nansum((deviations - season[:, None]) ** 2, axis=(1, 2))
    noise = (squares / (seen - 1).clip(min=0).sum(axis=1).clip(min=1))[:, None] / seen.clip(min=1)
    signal = (season**2 - noise).mean(axis=1, keepdims=True).clip(min=0)
    return season * signal / (signal + noise + 1e-12)


def _states(adjusted: np.ndarray) -> _States:
    """Smooth the seasonally adjusted logarithms at both rates. No month's state sees a later month."""
    changes = pd.DataFrame(adjusted.T).diff(12).rolling(MONTHS_OF_GROWTH, min_periods=1)
    seen = changes.count().to_numpy().T
    growth = np.nan_to_num(changes.mean().to_numpy().T) / 12 * seen / (seen + PRIOR_COUNT)
    slope = np.array([0 * growth, growth])
    rates = np.array([LONG_RUN_RATE, RECENT_RATE])[:, None, None]
    limit = LARGEST_ERROR * mean_of_known(np.abs(np.diff(adjusted, axis=1))) + 1e-9
    known = np.isfinite(adjusted).cumsum(axis=1).clip(min=1)
    levels, level = np.empty((2, *slope.shape)), np.full((2, *slope.shape[:2]), np.nan)
    for month, observed in enumerate(adjusted.T):
        level = np.where(np.isnan(level), observed, level + slope[..., month])
        # Until the rate takes over, the level is the mean of the months so far.
        level += np.maximum(rates, 1 / known[:, month]) * np.nan_to_num(observed - level).clip(-limit, limit)
        levels[..., month] = level
    return _States(long_run=levels[0], recent=levels[1], slope=slope)


def _sigma(errors: np.ndarray, months: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """From the mean errors at HORIZONS: the variance grows in a line, as a random walk's does."""
    trust = months / (months + PRIOR_COUNT)
    first, last = trust * (SIGMA_PER_MEAN_ERROR * errors[[0, -1]]) ** 2 + (1 - trust) * PRIOR_SIGMA**2
    monthly = (last - first).clip(min=0) / (HORIZONS[-1] - HORIZONS[0])
    return np.sqrt(first[:, None] + monthly[:, None] * (ahead - 1) + (GROWTH_SIGMA * ahead / 12) ** 2)
