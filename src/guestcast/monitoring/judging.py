"""The tests that a model must pass before its forecasts are published."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.contracts import DECILES, MONTH_KEY, QUANTILES, RATIOS, SERIES_KEY
from guestcast.forecasting.scores import pinball
from guestcast.monitoring.findings import Finding
from guestcast.wording import counted, figure, plain

HELD_OUT_MONTHS = 3
# Three months are a noisy test, so a fresh model is turned down only when it is clearly worse.
TOLERATED_LOSS = 1.1

ABSURD_FACTOR = 10
# One small market may explode from nothing; a model is absurd when much of the source does.
ABSURD_SHARE = 0.25


@dataclass(frozen=True)
class Verdict:
    accepted: bool
    evidence: str


def model_fault(message: str) -> Finding:
    return Finding(rule="model_fault", topic="model_fault", severity="warning", message=message)


def damaged_model() -> Finding:
    message = "The stored model is damaged, or from a version that cannot be read."
    return Finding(rule="damaged_model", topic="damaged_model", severity="warning", message=message)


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


def held_out(record: pd.DataFrame) -> pd.DataFrame:
    """The scored forecasts of the latest edition that enough months have followed, or else of the oldest."""
    months = record[record.month >= record.origin].groupby("origin").month.nunique()
    enough = months.index[months >= HELD_OUT_MONTHS]
    return record[record.origin == (enough.max() if len(enough) else months.index.min())]


def judge(candidate: pd.DataFrame, published: pd.DataFrame) -> Verdict:
    """Compare a model that has not seen the held-out months with what was published for them.

    `published` holds the track record's rows from the origin that the candidate was cut at.
    """
    counts = published[~published.measure.isin(RATIOS)]
    # A series that was late then is complete now, and that head start is no merit of the candidate.
    candidate = candidate.assign(months_ahead=candidate.groupby(SERIES_KEY).cumcount() + 1)
    pairs = counts.merge(candidate, on=[*MONTH_KEY, "months_ahead"], suffixes=("_published", ""))
    if pairs.empty:
        return Verdict(True, "no earlier forecast could be held against it")
    # Overrides are people's work, so it is the two models that are compared.
    unadjusted = (pairs.model_forecast - pairs.forecast_published).to_numpy()[:, None]
    before = _loss(pairs, pairs[[f"{decile}_published" for decile in DECILES]].to_numpy() + unadjusted)
    after = _loss(pairs, pairs[DECILES].to_numpy())
    ratio = after / before if before else 1.0 if after == 0 else np.inf
    comparison = f"{abs(ratio - 1):.0%} {'more' if ratio > 1 else 'less'}" if np.isfinite(ratio) else "more"
    months = counted(pairs.month.nunique(), "held-out month")
    return Verdict(
        bool(ratio <= TOLERATED_LOSS), f"on {months} its error was {comparison} than the earlier forecasts'"
    )


def _loss(pairs: pd.DataFrame, deciles: np.ndarray) -> float:
    """Quantile loss as a share of each measure's volume, so that large markets count for more."""
    losses = pinball(pairs.actual, deciles)
    volume = pairs.actual.abs().groupby(pairs.measure).sum().clip(lower=1)
    return float((losses.groupby(pairs.measure).sum(skipna=False) / volume).mean(skipna=False))
