"""Interval widths by months ahead, set so that the 80% interval holds 80% of the time."""

import numpy as np
import pandas as pd

from guestcast.contracts import QUANTILES, SERIES_KEY
from guestcast.forecasting.history import History
from guestcast.forecasting.quantiles import P10, P50, P90
from guestcast.forecasting.windows import LONGEST_STEP

COVERAGE = 0.8
MONTHS_REMEMBERED = 36
# A track record of n months is trusted by n / (n + this). Series miss together, so it is months that count.
DOUBT_IN_MONTHS = 9
NARROWEST, WIDEST = 0.6, 2.0


def widened(quantiles: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Quantiles moved away from their median by `factors`, which lack the axis of levels."""
    median = quantiles[..., P50, None]
    return median + (quantiles - median) * factors[..., None]


def widths_needed(actual: np.ndarray, quantiles: np.ndarray, months_ahead: np.ndarray) -> np.ndarray:
    """The factor for each step ahead that would have given the right coverage, smoothed over near steps."""
    error = actual - quantiles[:, P50]
    reach = np.where(error > 0, quantiles[:, P90], quantiles[:, P10]) - quantiles[:, P50]
    misses = np.abs(error) / (np.abs(reach) + 1e-12)
    order = misses.argsort()
    distance = np.log(months_ahead[order])
    factors = []
    for step in np.log(np.arange(1, LONGEST_STEP + 1)):
        weight = np.exp(-((distance - step) ** 2)).cumsum()
        factors.append(misses[order[weight.searchsorted(COVERAGE * weight[-1])]])
    return np.clip(factors, NARROWEST, WIDEST)


def widths_from_record(record: pd.DataFrame, history: History, shocked: np.ndarray) -> np.ndarray:
    """Factors for each step ahead from earlier editions' errors. `shocked` has the shape of the history.

    Forecasts made in a shock, or overtaken by one, say nothing about the widths that calm months need.
    """
    series = pd.MultiIndex.from_frame(history.keys).get_indexer(pd.MultiIndex.from_frame(record[SERIES_KEY]))
    column = (record["month"].to_numpy().astype("datetime64[M]") - history.start).astype(int)
    ahead = record["months_ahead"].to_numpy(int).clip(min=1)
    months = shocked.shape[1]
    shocks_so_far = shocked.cumsum(axis=1)
    before, by = (shocks_so_far[series, at.clip(0, months - 1)] for at in (column - ahead - 1, column))
    usable = (series >= 0) & (column >= months - MONTHS_REMEMBERED) & (column < months) & (before == by)
    usable &= (record["p90"] > record["p10"]).to_numpy() & record["actual"].notna().to_numpy()
    if "model_forecast" in record:  # an override's error is a person's, not the model's
        usable &= np.isclose(record["forecast"], record["model_forecast"].fillna(record["forecast"]))
    if not usable.any():
        return np.ones(LONGEST_STEP)
    rows = record[usable]
    needed = widths_needed(
        rows["actual"].to_numpy(float), rows[list(QUANTILES)].to_numpy(float), ahead[usable]
    )
    seen = min(rows["month"].nunique(), len(rows) / 8)
    return needed ** (seen / (seen + DOUBT_IN_MONTHS))
