"""Splits the months before an origin into season, level and remainder, learning the season from calm months.

Arrays end in a time axis of whole years whose last month is the origin.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from guestcast.forecasting.history import weighted_mean
from guestcast.forecasting.shocks import Shocks

TREND_MONTHS = 5.0
SEASON_MEMORY = 0.8  # the weight of a year, relative to the next


@dataclass(frozen=True)
class Decomposition:
    """Demand as log(value / scale + offset), in parts."""

    scale: np.ndarray
    offset: np.ndarray
    noise: np.ndarray  # the typical irregular movement of one month
    known: np.ndarray  # 1 or 0, by month
    calm: np.ndarray  # how far each month may teach the season, from 0 to 1
    season: np.ndarray  # for the twelve months after the origin
    adjusted: np.ndarray  # with the season taken out
    remainder: np.ndarray  # with the trend taken out too

    @property
    def calm_years(self) -> np.ndarray:
        return self.calm.sum(axis=-1) / 12


def decompose(values: np.ndarray, shocks: Shocks) -> Decomposition:
    known = np.isfinite(values).astype(np.float32)
    values = np.where(known > 0, values, 0)
    calm = known * _calmness(shocks)
    scale = np.maximum(shocks.normal_level[..., -1], weighted_mean(values, fading(known, 0.9))) + 1e-9
    relative = (values / scale[..., None]).astype(np.float32)
    # The noisier a series, the larger its offset: sparse counts are then averaged, not multiplied.
    offset = 0.015 + (1.5 * _noise(relative, calm) ** 2).clip(max=2)
    logs = np.log(relative + offset[..., None])
    noise = _noise(logs, calm)
    season, remainder = _season(logs, calm, noise)
    strength = season_strength(shocks.share, offset[..., None]).astype(np.float32)
    adjusted = logs - np.log1p(strength * np.expm1(every_year(season, logs)))
    return Decomposition(scale, offset, noise, known, calm, season, adjusted, remainder)


def season_strength(share: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """How much of the season shows above the offset when demand is at this share of normal."""
    return (share * (1 + offset) / (share + offset)).clip(max=1)


def fading(weights: np.ndarray, memory: float, axis: int = -1) -> np.ndarray:
    """Weights that fade with the weight that came after them, so that a hole or a shock ages nothing."""
    size = weights.shape[axis]
    later = np.tri(size, k=-1, dtype=np.float32)
    after = weights @ later if axis == -1 else later.T @ weights
    return weights * np.exp(after * np.float32(np.log(memory)))


def by_year(monthly: np.ndarray) -> np.ndarray:
    return monthly.reshape(*monthly.shape[:-1], -1, 12)


def every_year(season: np.ndarray, like: np.ndarray) -> np.ndarray:
    return np.tile(season, like.shape[-1] // 12)


class Smoother:
    """Local straight lines through weighted months, which follow a trend right up to the origin."""

    def __init__(self, weights: np.ndarray, months: float) -> None:
        self.weights = weights
        self.kernels = _kernels(weights.shape[-1], months)
        total, first, second = (weights @ kernel for kernel in self.kernels)
        second = second + 0.03 * months**2 * total + 1e-6
        determinant = total * second - first**2 + 1e-9
        self.of_values, self.of_moments = second / determinant, first / determinant

    def __call__(self, values: np.ndarray) -> np.ndarray:
        weighted = values * self.weights
        return self.of_values * (weighted @ self.kernels[0]) - self.of_moments * (weighted @ self.kernels[1])


@cache
def _kernels(size: int, months: float) -> list[np.ndarray]:
    distance = np.subtract.outer(np.arange(size), np.arange(size))
    bell = np.exp(-0.5 * (distance / months) ** 2) * (np.abs(distance) < 4 * months)
    return [(bell * distance**power).astype(np.float32) for power in range(3)]


def _calmness(shocks: Shocks) -> np.ndarray:
    age, share = shocks.age, shocks.share
    # Late in a long recovery the season is back, though the level is not.
    calm = np.where(age > 0, (age > 24) * (2 * share - 0.8).clip(0, 0.6), 1).astype(np.float32)
    calm *= (1.1 - 1.5 * shocks.unrest).clip(0.03, 1)  # a lull between two waves is not a normal season
    calm[..., :-1] *= np.where(age[..., 1:] == 1, np.float32(0.2), np.float32(1))  # a fall starts mid-month
    return calm


def _noise(values: np.ndarray, calm: np.ndarray) -> np.ndarray:
    steps, step_weights = np.diff(values), calm[..., 1:] * calm[..., :-1]
    surprises = np.abs(steps[..., 12:] - steps[..., :-12]) / 1.6
    weights = fading(step_weights[..., 12:] * step_weights[..., :-12], 0.98)
    # Until there are two years to compare, plain steps stand in, and before those a guess.
    assumed = (0.4 * (np.abs(steps) * step_weights).sum(-1) + 0.15) / (step_weights.sum(-1) + 1)
    return ((surprises * weights).sum(-1) + assumed) / (weights.sum(-1) + 1) + 0.004


def _season(logs: np.ndarray, calm: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Season and trend, each fitted in turn to what the other leaves."""
    weights = fading(by_year(calm), SEASON_MEMORY, axis=-2)
    weights = weights / (weights.sum(axis=-2, keepdims=True) + 1e-3)
    trend = Smoother(calm, TREND_MONTHS)
    limit = 3 * noise[..., None]
    season = (by_year(logs - Smoother(calm, 14.0)(logs)) * weights).sum(axis=-2)
    for _ in range(3):
        adjusted = logs - every_year(season, logs)
        remainder = (adjusted - trend(adjusted)) * (calm > 0)
        step = (by_year(remainder.clip(-limit, limit)) * weights).sum(axis=-2)
        season = season + step
    remainder = (remainder - every_year(step, logs)) * (calm > 0)
    return season - season.mean(axis=-1, keepdims=True), remainder
