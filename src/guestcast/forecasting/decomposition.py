"""Splits the months before an origin into season, level and remainder, learning the season from calm months.

Arrays end in a time axis of whole years whose last month is the origin.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from guestcast.forecasting.history import weighted_mean
from guestcast.forecasting.shocks import Shocks

# The logarithm's offset grows with the noise: sparse counts are then averaged, not multiplied.
SMALLEST_OFFSET, OFFSET_PER_VARIANCE, LARGEST_OFFSET = 0.015, 1.5, 2
SCALE_DECAY = 0.9

# Trend and season. Bandwidths are in months, and SEASON_DECAY is the weight of a year relative to the next.
FIRST_TREND_BANDWIDTH, TREND_BANDWIDTH, SLOPE_PENALTY = 14.0, 5.0, 0.03
SEASON_DECAY, SEASON_ROUNDS, LARGEST_REMAINDER_IN_NOISE = 0.8, 3, 3
# A trend is told from the season only by months that come twice. This many such months give it full weight.
REPEATS_FOR_A_TREND = 12

# Noise: the mean absolute change in a month's step from a year before, over its ratio to one month's noise.
NOISE_DECAY, NOISE_RATIO, SMALLEST_NOISE = 0.98, 1.6, 0.004
# In a first year this share of a plain step counts as noise, with one step of FIRST_NOISE as a prior.
NOISE_SHARE_OF_STEP, LARGEST_FIRST_STEP, FIRST_NOISE = 0.4, 0.6, 0.15

# Calm weights. Late in a long recovery the season is back, though the level is not: the weight then rises
# with the share of normal. A lull between two waves is no normal season, so it falls with the intensity.
LATE_RECOVERY_MONTHS, LATE_RECOVERY_SHARES, LATE_RECOVERY_WEIGHTS = 24, (0.4, 0.7), (0, 0.6)
LULL_INTENSITIES, LULL_WEIGHTS = (0.07, 0.71), (1, 0.03)
EVE_OF_SHOCK_WEIGHT = 0.2  # a fall starts in mid-month
# Once a shock is over, its months that lie this far under today's level, as a logarithm, count as unknown,
# unless they have a calm weight: those show whether a long recovery is still climbing.
INTERRUPTION_DEPTH, LATEST_LEVEL_DECAY = 0.3, 0.5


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
    """Decompose `values`, (..., months) with NaN where unknown, given the shocks in the same months."""
    known = np.isfinite(values).astype(np.float32)
    values = np.where(known > 0, values, 0)
    calm = known * _calm_weights(shocks)
    recent_mean = weighted_mean(values, exponential_weights(known, SCALE_DECAY))
    scale = np.maximum(shocks.normal_level[..., -1], recent_mean) + 1e-9
    relative = (values / scale[..., None]).astype(np.float32)
    offset = SMALLEST_OFFSET + (OFFSET_PER_VARIANCE * _noise(relative, calm) ** 2).clip(max=LARGEST_OFFSET)
    logs = np.log(relative + offset[..., None])
    noise = _noise(logs, calm)
    season, remainder = _season(logs, calm, noise)
    strength = season_strength(shocks.share, offset[..., None]).astype(np.float32)
    adjusted = logs - np.log1p(strength * np.expm1(every_year(season, logs)))
    known = known * ((calm > 0) | ~_past_interruptions(adjusted, known, shocks))
    return Decomposition(scale, offset, noise, known, calm, season, adjusted, remainder)


def season_strength(share: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Return how much of the season shows above the offset when demand is at this share of normal."""
    return (share * (1 + offset) / (share + offset)).clip(max=1)


def exponential_weights(weights: np.ndarray, decay: float, axis: int = -1) -> np.ndarray:
    """Return `weights`, each times `decay` to the power of the weight that comes after it along `axis`.

    Decay by later weight, and not by time, means that a hole or a shock ages nothing.
    """
    size = weights.shape[axis]
    later = np.tri(size, k=-1, dtype=np.float32)
    after = weights @ later if axis == -1 else later.T @ weights
    return weights * np.exp(after * np.float32(np.log(decay)))


def by_year(monthly: np.ndarray) -> np.ndarray:
    """Reshape (..., months) to (..., years, 12)."""
    return monthly.reshape(*monthly.shape[:-1], -1, 12)


def every_year(season: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Repeat (..., 12) to the length of `like`."""
    return np.tile(season, like.shape[-1] // 12)


class Smoother:
    """Local linear regression through weighted months, which follows a trend right up to the origin."""

    def __init__(self, weights: np.ndarray, bandwidth: float) -> None:
        self.weights = weights
        self.kernels = _kernels(weights.shape[-1], bandwidth)
        total, first, second = (weights @ kernel for kernel in self.kernels)
        second = second + SLOPE_PENALTY * bandwidth**2 * total + 1e-6
        determinant = total * second - first**2 + 1e-9
        self.of_values, self.of_moments = second / determinant, first / determinant

    def __call__(self, values: np.ndarray) -> np.ndarray:
        weighted = values * self.weights
        return self.of_values * (weighted @ self.kernels[0]) - self.of_moments * (weighted @ self.kernels[1])


@cache
def _kernels(size: int, bandwidth: float) -> list[np.ndarray]:
    distance = np.subtract.outer(np.arange(size), np.arange(size))
    bell = np.exp(-0.5 * (distance / bandwidth) ** 2) * (np.abs(distance) < 4 * bandwidth)
    return [(bell * distance**power).astype(np.float32) for power in range(3)]


def _calm_weights(shocks: Shocks) -> np.ndarray:
    late = np.interp(shocks.share, LATE_RECOVERY_SHARES, LATE_RECOVERY_WEIGHTS)
    calm = np.where(shocks.age > 0, (shocks.age > LATE_RECOVERY_MONTHS) * late, 1)
    calm *= np.interp(shocks.intensity, LULL_INTENSITIES, LULL_WEIGHTS)
    calm[..., :-1] *= np.where(shocks.age[..., 1:] == 1, EVE_OF_SHOCK_WEIGHT, 1)
    return calm.astype(np.float32)


def _past_interruptions(adjusted: np.ndarray, known: np.ndarray, shocks: Shocks) -> np.ndarray:
    """The months of shocks that a series has come back from. They say nothing of its level or its growth."""
    shocked = shocks.age > 0
    level = weighted_mean(adjusted, exponential_weights(known * ~shocked, LATEST_LEVEL_DECAY))
    return ~shocked[..., -1:] & shocked & (adjusted < level[..., None] - INTERRUPTION_DEPTH)


def _noise(values: np.ndarray, calm: np.ndarray) -> np.ndarray:
    steps, step_weights = np.diff(values), calm[..., 1:] * calm[..., :-1]
    sizes = np.abs(steps[..., 12:] - steps[..., :-12]) / NOISE_RATIO
    weights = exponential_weights(step_weights[..., 12:] * step_weights[..., :-12], NOISE_DECAY)
    stepped = (np.abs(steps).clip(max=LARGEST_FIRST_STEP) * step_weights).sum(-1)
    assumed = (NOISE_SHARE_OF_STEP * stepped + FIRST_NOISE) / (step_weights.sum(-1) + 1)
    return ((sizes * weights).sum(-1) + assumed) / (weights.sum(-1) + 1) + SMALLEST_NOISE


def _season(logs: np.ndarray, calm: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Season and trend, each fitted in turn to what the other leaves. Returns the season and remainder."""
    weights = exponential_weights(by_year(calm), SEASON_DECAY, axis=-2)
    weights = weights / (weights.sum(axis=-2, keepdims=True) + 1e-3)
    repeats = (by_year(calm).sum(axis=-2) - 1).clip(min=0).sum(axis=-1, keepdims=True)
    mean = weighted_mean(logs, calm)[..., None]
    wander = Smoother(calm, FIRST_TREND_BANDWIDTH)(logs - mean)
    first_trend = mean + (repeats / REPEATS_FOR_A_TREND).clip(max=1) * wander
    season = (by_year(logs - first_trend) * weights).sum(axis=-2)
    trend, limit = Smoother(calm, TREND_BANDWIDTH), LARGEST_REMAINDER_IN_NOISE * noise[..., None]
    for _ in range(SEASON_ROUNDS):
        adjusted = logs - every_year(season, logs)
        remainder = (adjusted - trend(adjusted)) * (calm > 0)
        step = (by_year(remainder.clip(-limit, limit)) * weights).sum(axis=-2)
        season = season + step
    remainder = (remainder - every_year(step, logs)) * (calm > 0)
    return season - season.mean(axis=-1, keepdims=True), remainder
