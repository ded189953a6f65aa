"""The tests that a model must pass before its forecasts are published."""

import numpy as np
import pandas as pd

from guestcast.contracts import QUANTILES, Outlook
from guestcast.forecasting.history import mean_of_known
from guestcast.hierarchy.matrix import keys_of, matrix_of
from guestcast.monitoring.findings import Finding
from guestcast.wording import figure, plain

PLAUSIBLE_FACTOR = 10
# One small market may explode from nothing; a model is implausible when much of the source does.
IMPLAUSIBLE_SHARE = 0.25


def model_fault(message: str) -> Finding:
    """Return the alert for a model that failed a sanity check."""
    return Finding(rule="model_fault", message=message)


def damaged_model() -> Finding:
    """Return the alert for stored weights that cannot be read."""
    return Finding(rule="damaged_model", message="The stored model is damaged.")


def lapsed_pin(model_id: str) -> Finding:
    """Return the alert for a pin on a model of another version."""
    message = (
        f"The pin on {model_id} has lapsed, because that model's version can no longer forecast. "
        "Use `guestcast model pin` to pin its successor."
    )
    return Finding(rule="lapsed_pin", message=message)


def without_ratios(outlook: Outlook) -> pd.DataFrame:
    """Return the forecasts that the checks apply to. A ratio has no value with nothing to divide by."""
    ratios = outlook.series.measure[outlook.series.kind == "ratio"].unique()
    return outlook.forecast.rows[~outlook.forecast.rows.measure.isin(ratios)]


def is_finite(forecasts: pd.DataFrame) -> bool:
    """Return whether every forecast and quantile is a number."""
    return bool(np.isfinite(forecasts[["forecast", *QUANTILES]].to_numpy(float)).all())


def implausibility(forecasts: pd.DataFrame, actuals: pd.DataFrame) -> str | None:
    """Return a phrase on forecasts that are far outside all past actuals, or None where they are not."""
    if forecasts.empty or actuals.empty:
        return None
    keys = keys_of(forecasts)
    months = pd.date_range(actuals.month.min(), forecasts.month.max(), freq="MS")
    past, ahead = matrix_of(actuals, keys, months), matrix_of(forecasts, keys, months, "forecast")
    known = np.isfinite(past)
    last_year = known & (known[:, ::-1].cumsum(axis=1, dtype=np.int16)[:, ::-1] <= 12)
    first_year = np.isfinite(ahead).cumsum(axis=1, dtype=np.int16) <= 12
    levels = keys.assign(
        forecast=mean_of_known(np.where(first_year, ahead, np.nan)),
        record=past.max(axis=1, where=known, initial=-np.inf),
        least=past.min(axis=1, where=last_year, initial=np.inf),
    )
    # With less than a year behind it, a series may only have been seen out of season.
    for measure, level in levels[known.sum(axis=1) >= 12].groupby("measure"):
        if problem := _out_of_range(level):
            return f"the forecasts of {plain(str(measure))} are {problem}"
    return None


def _out_of_range(level: pd.DataFrame) -> str | None:
    if level.record.sum() <= 0:
        return None
    soaring = level.forecast[level.forecast > PLAUSIBLE_FACTOR * level.record].sum()
    if soaring > IMPLAUSIBLE_SHARE * level.record.sum():
        return f"over {figure(PLAUSIBLE_FACTOR)} times anything on record"
    if level.forecast.sum() < level.least.sum() / PLAUSIBLE_FACTOR:
        return "under a tenth of the last year's lowest month"
    return None
