"""Splits a median forecast into parts that add up to it."""

from collections.abc import Mapping

import numpy as np

# Weights of a centred moving average over one year. It needs half a year past the last month explained.
HALF_YEAR = 6
_ONE_YEAR = np.r_[0.5, np.ones(11), 0.5] / 12


def demand_components(
    median: np.ndarray, normal_year: np.ndarray, shocked: np.ndarray
) -> dict[str, np.ndarray]:
    """Return level, growth, season and shock, each in the shape of `median`, (series, steps).

    `normal_year` is the next twelve months with no growth and no shock, and its mean is the level. In a calm
    series, growth is the rise of the forecast's moving average, and the season is what that average smooths
    away. In a `shocked` one the season is the normal year's, and the shock is the shortfall from that year.
    """
    steps = median.shape[1]
    level = normal_year.mean(axis=1, keepdims=True)
    normal = normal_year[:, np.arange(-HALF_YEAR, steps) % 12]
    path = np.hstack([normal[:, :HALF_YEAR], median])
    # As a ratio to the normal year, so that the season does not leak in where the average is cut short.
    distance = np.subtract.outer(np.arange(-HALF_YEAR, steps), np.arange(steps))
    average = np.interp(distance, np.arange(-HALF_YEAR, HALF_YEAR + 1), _ONE_YEAR, left=0, right=0)
    trend = level * (path @ average + 1e-30) / (normal @ average + 1e-30)
    excess, normal, shocked = median - normal[:, HALF_YEAR:], normal[:, HALF_YEAR:], shocked[:, None]
    return {
        "level": level.repeat(steps, axis=1),
        "growth": np.where(shocked, excess.clip(min=0), trend - level),
        "season": np.where(shocked, normal - level, median - trend),
        "shock": shocked * excess.clip(max=0),
    }


def factor_components(median: np.ndarray, logs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return what each factor, given as a logarithm, adds to `median` when all of them multiply it.

    Their joint effect is shared in proportion to the logarithms, so it does not depend on their order.
    """
    total = np.sum(list(logs.values()), axis=0)
    per_log = np.divide(np.expm1(total), total, out=np.ones_like(total), where=total != 0)
    return {name: median * per_log * each for name, each in logs.items()}
