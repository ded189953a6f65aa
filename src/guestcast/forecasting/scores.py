"""The errors of replayed forecasts, by model and months ahead."""

import numpy as np
import pandas as pd

from guestcast.contracts import DECILES, MONTH_KEY, QUANTILES, SERIES_KEY

BASELINE = "seasonal_naive"
ALL_MONTHS = "all"


def score(replayed: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame:
    """Return the scores of `replay_panel`'s rows, by measure, model and months ahead, and for all months.

    Errors are scaled by the part of `history` that came before each origin. Every model is
    judged on the same forecasts: those that all of them made.
    """
    makers = replayed.groupby([*MONTH_KEY, "origin"])["model"].transform("size")
    rows = _errors(replayed[makers == makers.groupby(replayed["measure"]).transform("max")], history)
    by_month = _means(rows, ["measure", "model", "months_ahead"])
    overall = _means(rows, ["measure", "model"]).assign(months_ahead=ALL_MONTHS)
    scores = pd.concat([by_month.astype({"months_ahead": str}), overall], ignore_index=True)
    keys = ["measure", "months_ahead"]
    baseline = scores[scores["model"] == BASELINE].set_index(keys)["quantile_loss"]
    beside = scores.join(baseline.where(baseline > 0).rename("baseline"), on=keys)["baseline"]
    return scores.assign(against_seasonal_naive=scores["quantile_loss"] / beside)


def pinball(actual: pd.Series, deciles: np.ndarray) -> pd.Series:
    """Return each row's mean pinball loss over the nine deciles."""
    levels = np.array([QUANTILES[name] for name in DECILES])
    under = actual.to_numpy()[:, None] - deciles
    return pd.Series(np.maximum(levels * under, (levels - 1) * under).mean(axis=1), actual.index)


def _errors(rows: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame:
    rows = rows.merge(_scales(rows, history), on=[*SERIES_KEY, "origin"], how="left")
    error = rows["forecast"] - rows["actual"]
    return rows.assign(
        mae=error.abs(),
        rmse=error**2,
        mape=100 * error.abs() / rows["actual"].where(rows["actual"] > 0),
        mase=error.abs() / rows["scale"],
        bias=error,
        quantile_loss=2 * pinball(rows["actual"], rows[DECILES].to_numpy()) / rows["scale"],
        coverage_80=rows["actual"].between(rows["p10"], rows["p90"]),
        coverage_95=rows["actual"].between(rows["lower_95"], rows["upper_95"]),
    )


def _means(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    measures = ["mae", "rmse", "mape", "mase", "bias", "quantile_loss", "coverage_80", "coverage_95"]
    groups = rows.groupby(by)
    means = pd.concat([groups.size().rename("forecasts"), groups[measures].mean()], axis=1)
    return means.assign(rmse=np.sqrt(means["rmse"])).reset_index()


def _scales(rows: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame:
    """The mean change from a year before, up to each origin; from a month before in a first year."""
    wide = history.pivot(index="month", columns=SERIES_KEY, values="value").asfreq("MS")
    first_forecast = rows["month"].to_numpy("datetime64[M]") - (rows["months_ahead"].to_numpy(int) - 1)
    scales = []
    for origin, first in pd.Series(first_forecast).groupby(rows["origin"].to_numpy()).min().items():
        past = wide[wide.index < first]
        scale = past.diff(12).abs().mean().fillna(past.diff().abs().mean())
        scales.append(scale[scale > 0].rename("scale").reset_index().assign(origin=origin))
    return pd.concat(scales)
