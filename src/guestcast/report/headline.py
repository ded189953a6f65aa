"""A source's outlook in a few key figures."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from guestcast.notation import MISSING
from guestcast.report.contents import Chapter
from guestcast.report.labels import measure_name
from guestcast.report.periods import coming_periods

HOTEL_KEY_FIGURES = 4
OTHER_MEASURES = 2  # beside a destination's arrivals: as a rule, nights and spending


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    change: str
    detail: str


def key_figures(chapter: Chapter) -> list[KeyFigure]:
    """For a hotel, the month under way. For a destination, its latest month and the years to come."""
    if chapter.is_hotel:
        return [_first_month(chapter, measure) for measure in chapter.headline_measures[:HOTEL_KEY_FIGURES]]
    coming = coming_periods(chapter)
    others = chapter.periods[
        (chapter.periods["series"] == chapter.headline.series)
        & chapter.periods["period"].isin(coming["period"][:1])
        & chapter.periods["measure"].isin(chapter.main_measures[1:])
    ]
    years = pd.concat([coming.head(2), chapter.in_reading_order(others).head(OTHER_MEASURES)])
    return [
        *_latest_actual(chapter),
        _first_month(chapter, chapter.headline.measure),
        *(_period(chapter, row) for row in years.itertuples()),
    ]


def main_figure(chapter: Chapter) -> KeyFigure:
    """A hotel's month under way, or a destination's first year, or failing that its first month."""
    for row in [] if chapter.is_hotel else coming_periods(chapter).itertuples():
        return _period(chapter, row)
    return _first_month(chapter, chapter.headline.measure)


def lead_markets(chapter: Chapter) -> list[KeyFigure]:
    """The first year of each series that the settings say to lead with."""
    leads = chapter.ranked.dropna(subset="lead_rank").drop_duplicates("series").sort_values("lead_rank")
    leads = leads[leads["series"] != chapter.headline.series]
    if leads.empty:
        return []
    first = chapter.periods[chapter.periods["period"].isin(coming_periods(chapter)["period"][:1])]
    rows = leads[["series", "measure"]].merge(first)
    return [_period(chapter, row, f"{row.series}, {row.period}") for row in rows.itertuples()]


def hotels(chapter: Chapter) -> pd.DataFrame:
    """Each hotel's first month, with a column for each measure, and the `pickup` of all its coming months."""
    names = chapter.tree["series"][chapter.tree["parent"].isna() & chapter.tree["is_shown"]]
    rows = chapter.forecasts[chapter.forecasts["series"].isin(names)]
    first = rows[rows["month"] == rows.groupby("series")["month"].transform("min")]
    table = first.pivot(index=["series", "month"], columns="measure", values="forecast")
    table = table.reindex(columns=chapter.headline_measures).reset_index("month").loc[names]
    pace = chapter.pace[chapter.pace["measure"] == chapter.headline.measure]
    pickup = pace.groupby("series")["pickup"].sum(min_count=1)
    return table.assign(pickup=pickup, source=chapter.source.source).reset_index()


def _latest_actual(chapter: Chapter) -> list[KeyFigure]:
    latest = chapter.of_headline(chapter.actuals).nlargest(1, "month")
    return [
        _month(chapter, row, row.value, "actual", "The latest month with data") for row in latest.itertuples()
    ]


def _first_month(chapter: Chapter, measure: str) -> KeyFigure:
    row = next(chapter.of_headline(chapter.forecasts, measure).itertuples())
    return _month(chapter, row, row.forecast, "forecast", _range(chapter, row))


def _month(chapter: Chapter, row: Any, value: float, state: str, detail: str) -> KeyFigure:
    actuals, earlier = chapter.of_headline(chapter.actuals, row.measure), row.month - pd.DateOffset(years=1)
    write, before = chapter.notation, actuals["value"][actuals["month"] == earlier].max()
    label = _label(chapter, row.measure, write.month(row.month), state)
    return KeyFigure(label, *_written(chapter, row, value, before, write.month(earlier)), detail)


def _period(chapter: Chapter, row: Any, label: str = "") -> KeyFigure:
    written = _written(chapter, row, row.forecast, row.last_year, "the year before")
    return KeyFigure(
        label or _label(chapter, row.measure, row.period, "forecast"), *written, _range(chapter, row)
    )


def _written(chapter: Chapter, row: Any, value: float, before: float, when: str) -> tuple[str, str]:
    """A value, and its change on the one `before` if that is known."""
    change = chapter.notation.growth(value, before, chapter.unit(row))
    return chapter.notation.rounded(
        value, chapter.unit(row)
    ), "" if change == MISSING else f"{change} on {when}"


def _label(chapter: Chapter, measure: str, when: str, state: str) -> str:
    return f"{measure_name(measure)}, {when}" + ("" if chapter.is_hotel else f" {state}")


def _range(chapter: Chapter, row: Any) -> str:
    return f"80% range: {chapter.notation.interval(row.p10, row.p90, chapter.unit(row))}"
