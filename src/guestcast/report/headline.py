"""A source's outlook in a few key figures."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from guestcast.report import figures
from guestcast.report.contents import Chapter
from guestcast.report.periods import listed_periods

HOTEL_KEY_FIGURES = 4


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    change: str
    detail: str


def key_figures(chapter: Chapter) -> list[KeyFigure]:
    """A hotel looks at the month under way; a destination at its latest month and the years to come."""
    if chapter.is_hotel:
        return [_first_month(chapter, measure) for measure in chapter.lead_measures[:HOTEL_KEY_FIGURES]]
    ahead = listed_periods(chapter).query("months_forecast > 0")
    coming = [_period(row) for row in ahead.head(2).itertuples()]
    return [*_latest_actual(chapter), _first_month(chapter, chapter.lead.measure), *coming]


def properties(chapter: Chapter) -> pd.DataFrame:
    """Each hotel's first month, with a column for each measure."""
    names = chapter.tree["series"][chapter.tree["parent"].isna()]
    rows = chapter.forecasts[chapter.forecasts["series"].isin(names)]
    first = rows[rows["month"] == rows.groupby("series")["month"].transform("min")]
    table = first.pivot(index=["series", "month"], columns="measure", values="forecast")
    return table.reindex(columns=chapter.lead_measures).reset_index("month").loc[names]


def _latest_actual(chapter: Chapter) -> list[KeyFigure]:
    measure = chapter.lead.measure
    return [
        KeyFigure(
            f"{figures.month(row.month)}, actual",
            figures.rounded(row.value, measure),
            _on_last_year(chapter, measure, row.month, row.value),
            "The latest month with data",
        )
        for row in chapter.of_lead(chapter.actuals).nlargest(1, "month").itertuples()
    ]


def _first_month(chapter: Chapter, measure: str) -> KeyFigure:
    row = next(chapter.of_lead(chapter.forecasts, measure).itertuples())
    when = figures.month(row.month)
    return KeyFigure(
        f"{figures.measure_name(measure)}, {when}" if chapter.is_hotel else f"{when}, forecast",
        figures.rounded(row.forecast, measure),
        _on_last_year(chapter, measure, row.month, row.forecast),
        _range(row),
    )


def _period(row: Any) -> KeyFigure:
    change = figures.growth(row.forecast, row.last_year, row.measure)
    return KeyFigure(
        f"{row.period}, forecast",
        figures.rounded(row.forecast, row.measure),
        "" if change == figures.MISSING else f"{change} on the year before",
        _range(row),
    )


def _on_last_year(chapter: Chapter, measure: str, month: pd.Timestamp, value: float) -> str:
    actuals, earlier = chapter.of_lead(chapter.actuals, measure), month - pd.DateOffset(years=1)
    change = figures.growth(value, actuals["value"][actuals["month"] == earlier].max(), measure)
    return "" if change == figures.MISSING else f"{change} on {figures.month(earlier)}"


def _range(row: Any) -> str:
    return f"80% range: {figures.rounded_range(row, row.measure)}"
