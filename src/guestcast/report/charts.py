"""The numbers behind the page's charts, packed small. The browser draws only those that are looked at."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY
from guestcast.forecasting.history import months_between
from guestcast.report import figures
from guestcast.report.changes import scenario_subject
from guestcast.report.contents import Chapter
from guestcast.report.periods import listed_periods, listed_series

# These keep a page small enough to send by e-mail. It says so when they bite, and the workbook has the rest.
SERIES_CHARTED = 5_000
MONTHS_OF_HISTORY = 120
PROPERTIES_SHOWN = 12

EPOCH = pd.Timestamp("1970-01-01")  # months are numbered from here
FAN = ["forecast", "p10", "p90", "lower_95", "upper_95"]
NIGHTLY = ["on_the_books", "same_time_last_year", "available_rooms", "forecast", "p10", "p90"]


def chart_data(chapter: Chapter) -> dict[str, Any]:
    return {
        "measures": chapter.measures,
        "series": _series(chapter),
        "scenarios": _scenarios(chapter),
        "nights": [_nights(chapter, name) for name in shown_properties(chapter)],
    }


def charted(chapter: Chapter) -> pd.DataFrame:
    """The headline first. Where not all fit, each measure keeps its highest and largest series."""
    ranked = chapter.ranked
    if not chapter.is_hotel:
        # Level by level, small regions and remainders would come before the largest markets.
        listed = listed_series(chapter)[1:].sort_values("size", ascending=False, kind="stable")
        ranked = ranked.loc[ranked.index[:1].append([listed.index, ranked.index]).unique()]
    standing = ranked.groupby("measure").cumcount().reset_index(drop=True).sort_values(kind="stable")
    return ranked.iloc[standing.index[:SERIES_CHARTED].sort_values()].reset_index(drop=True)


def shown_properties(chapter: Chapter) -> list[str]:
    names = chapter.ranked["series"].drop_duplicates()
    return list(names[names.isin(chapter.pace["property"].unique())][:PROPERTIES_SHOWN])


def _series(chapter: Chapter) -> list[dict[str, Any]]:
    series = charted(chapter)
    positions = series[SERIES_KEY].reset_index(names="position")
    actuals, forecasts, periods = (
        rows[rows["series"].isin(series["series"])].merge(positions)
        for rows in (chapter.actuals, chapter.forecasts, chapter.periods)
    )
    adjusted = forecasts[
        forecasts["position"].isin(forecasts.query("forecast != model_forecast")["position"])
    ]
    months = months_between(EPOCH, actuals["month"])
    recent = actuals[months.groupby(actuals["position"]).transform("max") - months < MONTHS_OF_HISTORY]
    curves = {
        "actual": _curves(recent, "value"),
        "model": _curves(adjusted.dropna(subset="model_forecast"), "model_forecast"),
        **{column: _curves(forecasts, column) for column in FAN},
    }
    captions = _captions(periods[periods["period"].isin(listed_periods(chapter)["period"])])
    return [
        {
            "name": row.series,
            "measure": row.measure,
            "caption": _state(row) or captions.get(row.Index, ""),
            **{name: each[row.Index] for name, each in curves.items() if row.Index in each},
        }
        for row in series.itertuples()
    ]


def _state(series: Any) -> str | None:
    return f"Ended in {figures.month(series.last_month)}" if series.state == "ended" else None


def _captions(periods: pd.DataFrame) -> dict[int, str]:
    """By `position`: the first period that is not yet over."""
    captions = {}
    for row in periods[periods["months_forecast"] > 0].drop_duplicates("position").itertuples():
        growth = figures.growth(row.forecast, row.last_year, row.measure)
        caption = f"{row.period}: {figures.rounded(row.forecast, row.measure)}"
        captions[row.position] = caption if growth == figures.MISSING else f"{caption} ({growth})"
    return captions


def _scenarios(chapter: Chapter) -> dict[str, Any] | None:
    subject = scenario_subject(chapter)
    if subject is None:
        return None
    key = pd.DataFrame([(subject.series, subject.measure)], columns=SERIES_KEY)
    baseline = chapter.forecasts.merge(key).set_index("month")["forecast"]
    paths = {
        name: rows.set_index("month")["forecast"].combine_first(baseline)
        for name, rows in chapter.scenarios.merge(key).groupby("scenario")
    }
    first = int(months_between(EPOCH, baseline.index.to_series()).min())
    return {
        "series": subject.series,
        "measure": subject.measure,
        "baseline": [first, _packed(baseline)],
        "paths": [[name, [first, _packed(path)]] for name, path in paths.items()],
    }


def _nights(chapter: Chapter, name: str) -> dict[str, Any] | None:
    rows = chapter.daily_outlook[chapter.daily_outlook["property"] == name].set_index("night")[NIGHTLY]
    if rows.empty:
        return None
    rows = rows.asfreq("D")
    return {"first": f"{rows.index[0]:%Y-%m-%d}", **{column: _packed(rows[column]) for column in NIGHTLY}}


def _curves(rows: pd.DataFrame, column: str) -> dict[int, tuple[int, str]]:
    """By `position`: the number of the first month, and each month's value from then on."""
    months, values = months_between(EPOCH, rows["month"]).to_numpy(), rows[column].to_numpy(float)
    curves = {}
    for position, own in rows.groupby("position").indices.items():
        offsets = months[own] - months[own].min()
        curve = np.full(offsets.max() + 1, np.nan)
        curve[offsets] = values[own]
        curves[position] = (int(months[own].min()), _packed(curve.tolist()))
    return curves


def _packed(values: Iterable[float]) -> str:
    return ",".join(
        "" if math.isnan(value) else f"{value:.0f}" if abs(value) >= 1000 else f"{value:.5g}"
        for value in values
    )
