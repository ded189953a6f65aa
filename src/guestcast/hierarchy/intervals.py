"""Intervals for figures that are sums or products of forecasts, and so need not be medians."""

import numpy as np
import pandas as pd

from guestcast.contracts import QUANTILES


def containing(quantiles: np.ndarray, figures: np.ndarray) -> np.ndarray:
    """Return the quantiles, with any interval widened that would leave out its own figure.

    That happens to a market that mostly sends nobody, whose mean is above its 90% quantile.
    """
    widened = quantiles.copy()
    widened[:, :2] = np.minimum(quantiles[:, :2], figures[:, None])
    widened[:, -2:] = np.maximum(quantiles[:, -2:], figures[:, None])
    return widened


def with_figures(rows: pd.DataFrame, figures: np.ndarray, quantiles: np.ndarray) -> pd.DataFrame:
    """Return a forecast's rows with these figures and quantiles, which are not copied."""
    new = {"forecast": figures, **dict(zip(QUANTILES, quantiles.T, strict=True))}
    return pd.DataFrame(dict(rows.items()) | new, copy=False)
