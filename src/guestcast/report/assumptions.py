"""What the forecast rests on besides history (assumptions and drivers), and the scenarios beside it."""

import math
from typing import Any

import pandas as pd

from guestcast.contracts import SERIES_KEY
from guestcast.report.contents import KEY, Chapter


def assumptions(chapter: Chapter) -> pd.DataFrame:
    """A row for each stated assumption and series, in the first measure that it moves."""
    return chapter.in_reading_order(chapter.assumptions).drop_duplicates(["series", "description"])


def drivers(chapter: Chapter) -> pd.DataFrame:
    """For each driver, the series that it moves, in reading order. One that moves none keeps one row."""
    rows = chapter.in_reading_order(chapter.driver_effects)
    moving = rows[rows["elasticity"] != 0].drop_duplicates(["driver", "series"])
    idle = rows[~rows["driver"].isin(moving["driver"])].drop_duplicates("driver")
    # By turns, so that a driver of many series cannot crowd out the others.
    turns = pd.concat([moving, idle]).assign(turn=lambda each: each.groupby("driver").cumcount())
    return turns.sort_values(["turn", "driver"])


def response(driver: Any) -> float:
    """The factor on a series when its driver rises by 10%, or by one unit. From a row of `driver_effects`."""
    return math.exp(driver.elasticity * (math.log(1.1) if driver.per == "percent" else 1))


def scenario_subject(chapter: Chapter) -> Any:
    """The series to chart scenarios on: the first shown one that any of them moves, or None."""
    touched = chapter.ranked[chapter.ranked["is_shown"]].merge(
        chapter.scenarios[SERIES_KEY].drop_duplicates()
    )
    return next(touched.itertuples(), None)


def scenario_effects(chapter: Chapter) -> pd.DataFrame:
    """For each scenario and main measure, the first series that it moves, in the month of its largest change.

    That is the largest in proportion to the baseline. `total` sums the changes, for a flow only.
    """
    rows = chapter.in_reading_order(chapter.scenarios)
    first = rows.groupby(["scenario", "measure"])["rank"].transform("min")
    is_main = rows["measure"].isin(chapter.main_measures) | (
        first == first.groupby(rows["scenario"]).transform("min")
    )
    rows, key = rows[(rows["rank"] == first) & is_main], ["scenario", *KEY]
    spans = rows.groupby(key).agg(
        first_month=("month", "min"), last_month=("month", "max"), total=("difference", "sum")
    )
    # Rounded, so that of months that fall equally the first is named.
    rows = rows.assign(
        depth=(rows["difference"] / rows["baseline"].where(rows["baseline"] > 0)).abs().round(6)
    )
    peaks = (
        rows.sort_values(["depth", "month"], ascending=[False, True]).drop_duplicates(key).join(spans, on=key)
    )
    peaks = peaks.merge(chapter.ranked[[*KEY, "kind"]]).sort_values(["scenario", "rank"])
    return peaks.assign(total=peaks["total"].mask(peaks["kind"].isin(["stock", "ratio"])))


def scenario_notes(chapter: Chapter) -> pd.DataFrame:
    """The scenarios that move nothing, in whole or in part, each with a `note` that says so."""
    notes = chapter.scenario_notes
    is_idle = ~notes["scenario"].isin(chapter.scenarios["scenario"].unique())
    return notes[is_idle | notes["note"].notna()].fillna(
        {"note": "It moves no series in the months forecast."}
    )
