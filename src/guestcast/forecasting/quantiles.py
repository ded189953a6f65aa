"""Forecast rows from quantiles or from sample paths."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from guestcast.contracts import FORECAST_COLUMNS, QUANTILES

LEVELS = np.array(list(QUANTILES.values()))
NORMAL_SCORES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
P10, P50, P90 = (list(QUANTILES).index(name) for name in ("p10", "p50", "p90"))


def rows_from_quantiles(keys: pd.DataFrame, quantiles: np.ndarray) -> pd.DataFrame:
    """Return FORECAST_COLUMNS from series, measure, month and model, and one row of LEVELS for each.

    `forecast` is the median, unless `keys` has that column too.
    """
    columns = {name: quantiles[:, index].astype(float) for index, name in enumerate(QUANTILES)}
    rows = keys.reset_index(drop=True).assign(**columns)
    if "forecast" not in rows:
        rows["forecast"] = rows["p50"]
    return rows[FORECAST_COLUMNS]


def rows_from_paths(keys: pd.DataFrame, paths: np.ndarray) -> pd.DataFrame:
    """As `rows_from_quantiles`, with the quantiles of each row's draws."""
    return rows_from_quantiles(keys, quantiles_of(paths))


def quantiles_of(paths: np.ndarray) -> np.ndarray:
    """Return (rows, LEVELS) from sample paths, (rows, draws)."""
    ordered = np.sort(paths, axis=1)
    draws = paths.shape[1]
    # Draw k of n stands for level (k + 1/2) / n, as in the paths that are drawn from quantiles.
    position = np.clip(LEVELS * draws - 0.5, 0, draws - 1)
    below, above = ordered[:, np.floor(position).astype(int)], ordered[:, np.ceil(position).astype(int)]
    return below + (above.astype(float) - below) * (position % 1)
