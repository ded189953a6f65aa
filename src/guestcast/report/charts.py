"""The numbers behind the page's charts, packed small. The browser draws only those that are looked at."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY
from guestcast.report import figures
from guestcast.report.changes import scenario_subject
from guestcast.report.contents import Chapter
from guestcast.report.periods import listed_periods

# These keep a page small enough to send by e-mail. It says so when they bite, and the workbook has the rest.
SERIES_CHARTED = 5_000
MONTHS_OF_HISTORY = 120
PROPERTIES_SHOWN = 12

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
    """Where not all fit, each measure keeps its highest and largest series."""
    ranked = chapter.ranked
    standing = ranked.groupby("measure").cumcount().sort_values(kind="stable")
    return ranked.loc[standing.index[:SERIES_CHARTED].sort_values()].reset_index(drop=True)


def shown_properties(chapter: Chapter) -> list[str]:
    names = chapter.ranked["series"].drop_duplicates()
    return list(names[names.isin(chapter.pace["property"].unique())][:PROPERTIES_SHOWN])


def _series(chapter: Chapter) -> list[dict[str, Any]]:
    series, actuals, forecasts = charted(chapter), chapter.actuals, chapter.forecasts
    adjusted = forecasts.merge(forecasts.query("forecast != model_forecast")[SERIES_KEY].drop_duplicates())
    recent = actuals.merge(series[[*SERIES_KEY, "last_month"]])
    recent = recent[_number(recent["last_month"]) - _number(recent["month"]) < MONTHS_OF_HISTORY]
    curves = {
        "actual": _curves(recent, "value", series),
        "model": _curves(adjusted.dropna(subset="model_forecast"), "model_forecast", series),
        **{column: _curves(forecasts, column, series) for column in FAN},
    }
    captions = _captions(chapter)
    return [
        {
            "name": row.series,
            "measure": row.measure,
            "caption": _state(row) or captions.get((row.series, row.measure), ""),
            **{name: each[row.Index] for name, each in curves.items() if row.Index in each},
        }
        for row in series.itertuples()
    ]


def _state(series: Any) -> str | None:
    return f"Ended in {figures.month(series.last_month)}" if series.state == "ended" else None


def _captions(chapter: Chapter) -> dict[tuple[str, str], str]:
    periods = chapter.periods[chapter.periods["period"].isin(listed_periods(chapter)["period"])]
    coming = periods[periods["months_forecast"] > 0].drop_duplicates(SERIES_KEY)
    return {
        (row.series, row.measure): f"{row.period}: {figures.rounded(row.forecast, row.measure)}"
        + f" ({figures.growth(row.forecast, row.last_year, row.measure)})".removesuffix(
            f" ({figures.MISSING})"
        )
        for row in coming.itertuples()
    }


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
    first = int(_number(baseline.index.to_series()).min())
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


def _curves(rows: pd.DataFrame, column: str, series: pd.DataFrame) -> dict[int, tuple[int, str]]:
    """By position in `series`: the number of the first month, and each month's value from then on."""
    rows = rows.merge(series[SERIES_KEY].reset_index(names="position"))
    months, values = _number(rows["month"]).to_numpy(), rows[column].to_numpy(float)
    curves = {}
    for position, own in rows.groupby("position").indices.items():
        offsets = months[own] - months[own].min()
        curve = np.full(offsets.max() + 1, np.nan)
        curve[offsets] = values[own]
        curves[position] = (int(months[own].min()), _packed(curve.tolist()))
    return curves


def _number(months: pd.Series) -> pd.Series:
    return months.dt.year * 12 + months.dt.month - 1


def _packed(values: Iterable[float]) -> str:
    return ",".join(
        "" if math.isnan(value) else f"{value:.0f}" if abs(value) >= 1000 else f"{value:.5g}"
        for value in values
    )
