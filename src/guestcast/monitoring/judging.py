"""The tests that a model must pass before its forecasts are published."""

import numpy as np
import pandas as pd

from guestcast.contracts import QUANTILES, RATIOS, SERIES_KEY
from guestcast.monitoring.findings import Finding
from guestcast.wording import figure, plain

ABSURD_FACTOR = 10
# One small market may explode from nothing; a model is absurd when much of the source does.
ABSURD_SHARE = 0.25


def model_fault(message: str) -> Finding:
    return Finding(rule="model_fault", topic="model_fault", severity="warning", message=message)


def damaged_model() -> Finding:
    message = "The stored model is damaged."
    return Finding(rule="damaged_model", topic="damaged_model", severity="warning", message=message)


def lapsed_pin(model_id: str) -> Finding:
    """Return the alert for a pin on a model of another version."""
    message = (
        f"The pin on {model_id} has lapsed, because that model's version can no longer forecast. "
        "Use `guestcast model pin` to pin its successor."
    )
    return Finding(rule="lapsed_pin", topic="lapsed_pin", severity="warning", message=message)


def is_finite(forecasts: pd.DataFrame) -> bool:
    """A ratio has no value in a month with nothing to divide by."""
    counts = forecasts.loc[~forecasts.measure.isin(RATIOS), ["forecast", *QUANTILES]]
    return bool(np.isfinite(counts.to_numpy(float)).all())


def absurdity(forecasts: pd.DataFrame, actuals: pd.DataFrame) -> str | None:
    """What is wrong with these forecasts, if they could not be true whatever happens."""
    coming = forecasts[~forecasts.measure.isin(RATIOS)].groupby(SERIES_KEY).head(12)
    past = actuals.dropna(subset="value").sort_values("month").groupby(SERIES_KEY)
    levels = pd.DataFrame(
        {
            "forecast": coming.groupby(SERIES_KEY).forecast.mean(),
            "record": past.value.max(),
            "least": past.tail(12).groupby(SERIES_KEY).value.min(),
            "months": past.size(),
        }
    ).dropna()
    # With less than a year behind it, a series may only have been seen out of season.
    for measure, level in levels[levels.months >= 12].groupby("measure"):
        if problem := _out_of_range(level):
            return f"the forecasts of {plain(str(measure))} are {problem}"
    return None


def _out_of_range(level: pd.DataFrame) -> str | None:
    if level.record.sum() <= 0:
        return None
    soaring = level.forecast[level.forecast > ABSURD_FACTOR * level.record].sum()
    if soaring > ABSURD_SHARE * level.record.sum():
        return f"over {figure(ABSURD_FACTOR)} times anything on record"
    if level.forecast.sum() < level.least.sum() / ABSURD_FACTOR:
        return "under a tenth of the last year's lowest month"
    return None
