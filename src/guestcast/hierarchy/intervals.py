"""Intervals from sample paths, for figures that are sums or products of forecasts."""

import numpy as np

from guestcast.contracts import QUANTILES

_LEVELS = np.array(list(QUANTILES.values()))


def quantiles_of(paths: np.ndarray) -> np.ndarray:
    """Return the QUANTILES of each row's draws. Draw k of n stands for the level (k + 1/2) / n."""
    ordered, draws = np.sort(paths, axis=1), paths.shape[1]
    position = np.clip(_LEVELS * draws - 0.5, 0, draws - 1)
    below, above = ordered[:, np.floor(position).astype(int)], ordered[:, np.ceil(position).astype(int)]
    return below + (above.astype(float) - below) * (position % 1)


def containing(quantiles: np.ndarray, figures: np.ndarray) -> np.ndarray:
    """Return the quantiles, with any interval widened that would leave out its own figure.

    That happens to a market that mostly sends nobody, whose mean is above its 90% quantile.
    """
    widened = quantiles.copy()
    widened[:, :2] = np.minimum(quantiles[:, :2], figures[:, None])
    widened[:, -2:] = np.maximum(quantiles[:, -2:], figures[:, None])
    return widened
