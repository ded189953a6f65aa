"""Interval widths by months ahead, corrected so that the 80% interval holds 80% of the time."""

import numpy as np
import pandas as pd

from guestcast.forecasting.history import History
from guestcast.forecasting.quantiles import P50
from guestcast.forecasting.windows import LONGEST_STEP

COVERAGE = 0.8
NARROWEST, WIDEST = 0.6, 2.0
# Each month, the logarithm of the width moves by GAIN times the excess share of misses, and decays by DECAY.
GAIN, DECAY = 0.1, 0.98
# A month judged on n forecasts counts for n / (n + this).
PRIOR_COUNT = 3

_STEPS = np.arange(1, LONGEST_STEP + 1)
# How much the errors at one step ahead say about another.
_NEARNESS = np.exp(-(np.log(_STEPS[:, None] / _STEPS) ** 2))


def widened(quantiles: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Return quantiles moved away from their median by `factors`, which lack the axis of levels."""
    median = quantiles[..., P50, None]
    return median + (quantiles - median) * factors[..., None]


def widths_from_record(record: pd.DataFrame, history: History, shocked: np.ndarray) -> np.ndarray:
    """Return a factor for each step ahead from earlier editions' misses. `shocked` masks the history.

    The record holds intervals as published, earlier corrections included. So the misses are added up, as
    in adaptive conformal inference: the sum stops growing when the widths are right.
    """
    series, column = history.cells_of(record)
    ahead, months = record["months_ahead"].to_numpy(int).clip(1, LONGEST_STEP), shocked.shape[1]
    # Forecasts made in a shock, or overtaken by one, say nothing about the widths that calm months need.
    shocks_so_far = shocked.cumsum(axis=1)
    before, by = (shocks_so_far[series, at.clip(0, months - 1)] for at in (column - ahead - 1, column))
    usable = (series >= 0) & (column >= 0) & (column < months) & (before == by) & _can_miss(record)
    missed = ~record["actual"].between(record["p10"], record["p90"]).to_numpy(bool)

    cells = (column * LONGEST_STEP + ahead - 1)[usable]
    judged, misses = (
        np.bincount(cells, weights, months * LONGEST_STEP).reshape(months, -1) @ _NEARNESS
        for weights in (None, missed[usable])
    )
    excess = (misses - (1 - COVERAGE) * judged) / (judged + PRIOR_COUNT * _NEARNESS.sum(axis=0))
    # A far forecast is judged long after it was made, so its width must move more slowly or overshoot.
    return np.exp(GAIN * (DECAY ** np.arange(months)[::-1] @ excess) / (1 + _STEPS / 12)).clip(
        NARROWEST, WIDEST
    )


def _can_miss(record: pd.DataFrame) -> np.ndarray:
    """A mask of the rows that test the model: not intervals that reach zero, and not overrides."""
    own = record.get("model_forecast", record["forecast"]).fillna(record["forecast"])
    return ((record["p10"] > 0) & record["actual"].notna()).to_numpy(bool) & np.isclose(
        record["forecast"], own
    )
