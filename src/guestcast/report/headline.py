"""A source's outlook in brief: its key figures, and its years and quarters."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from guestcast.contracts import SERIES_KEY
from guestcast.report import figures
from guestcast.report.contents import Chapter
from guestcast.sources.aliases import SEPARATOR

SERIES_LISTED = 25
PERIODS_LISTED = 3
HOTEL_KEY_FIGURES = 4


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    change: str
    detail: str


@dataclass(frozen=True)
class Line:
    """A row of the table of years: a series, with its row of `periods` or None for each column."""

    label: str
    depth: int
    is_total: bool
    periods: list[Any]


def key_figures(chapter: Chapter) -> list[KeyFigure]:
    """A hotel looks at the month under way; a destination at its latest month and the years to come."""
    if chapter.is_hotel:
        return [_first_month(chapter, measure) for measure in chapter.lead_measures[:HOTEL_KEY_FIGURES]]
    periods = chapter.of_lead(chapter.periods)
    ahead = periods[periods["period"].isin(listed_periods(chapter)) & (periods["months_forecast"] > 0)]
    coming = [_period(row) for row in ahead.head(2).itertuples()]
    return [*_latest_actual(chapter), _first_month(chapter, chapter.lead.measure), *coming]


def listed_periods(chapter: Chapter) -> list[str]:
    """The last whole year and those ahead, or quarters where the horizon reaches the end of no year."""
    periods = chapter.of_lead(chapter.periods)
    for kind in ("year", "quarter"):
        rows = periods[periods["period_kind"] == kind]
        is_ahead = rows["months_forecast"] > 0
        if is_ahead.any():
            return [*rows["period"][~is_ahead].tail(1), *rows["period"][is_ahead]][:PERIODS_LISTED]
    return []


def period_lines(chapter: Chapter) -> list[Line]:
    """The top of the main tree in the lead measure, then the headline series in its other measures."""
    ranked, lead, columns = chapter.ranked, chapter.lead, listed_periods(chapter)
    alive = ranked[~ranked["ended"]]
    in_tree = (alive["measure"] == lead.measure) & (alive["parent"].notna() | (alive["level"] == lead.level))
    others = alive[(alive["series"] == lead.series) & alive["measure"].isin(chapter.lead_measures[1:])]
    listed = [
        *_parents_first(alive[in_tree].head(SERIES_LISTED)),
        *((row, 0) for row in others.head(SERIES_LISTED).itertuples()),
    ]
    periods = chapter.periods[chapter.periods["series"].isin([row.series for row, _ in listed])]
    found = {(row.series, row.measure, row.period): row for row in periods.itertuples()}
    lines = [
        Line(
            _label(row, depth, lead),
            depth,
            row.measure == lead.measure and not row.is_leaf,
            [found.get((row.series, row.measure, period)) for period in columns],
        )
        for row, depth in listed
    ]
    return [line for line in lines if any(line.periods)]


def quarters(chapter: Chapter) -> pd.DataFrame:
    periods = chapter.of_lead(chapter.periods)
    return periods[(periods["period_kind"] == "quarter") & (periods["months_forecast"] > 0)]


def targets(chapter: Chapter) -> pd.DataFrame:
    return chapter.periods.dropna(subset="target").sort_values(["first_month", *SERIES_KEY])


def _label(series: Any, depth: int, lead: Any) -> str:
    """Under Asia, "Asia / Japan" is Japan."""
    if series.measure != lead.measure:
        return f"{figures.measure_name(series.measure)}, {series.series}"
    return series.series.removeprefix(f"{series.parent}{SEPARATOR}") if depth else series.series


def _parents_first(rows: pd.DataFrame) -> list[tuple[Any, int]]:
    names, series = set(rows["series"]), list(rows.itertuples())

    def under(parent: str | None, depth: int) -> list[tuple[Any, int]]:
        children = [row for row in series if (row.parent if row.parent in names else None) == parent]
        return [pair for row in children for pair in [(row, depth), *under(row.series, depth + 1)]]

    return under(None, 0)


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
    low, high = (figures.rounded(end, row.measure) for end in (row.p10, row.p90))
    unit = high.partition(" ")[2]
    return f"80% range: {low.removesuffix(f' {unit}')} to {high}"
