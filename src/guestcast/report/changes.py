"""Why the outlook moved, and what people have added to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY
from guestcast.report import figures
from guestcast.report.contents import Chapter

CAUSES = {
    "new_actuals": "New actuals",
    "revisions": "Revisions",
    "model_change": "Model change",
    "overrides": "Overrides",
}
REASONS = {
    "new_actuals": "actuals came in",
    "revisions": "actuals were revised",
    "model_change": "the model revised the months ahead",
    "overrides": "of overrides",
}
MOVERS_LISTED = 8


@dataclass(frozen=True)
class Step:
    """One bar of a waterfall, placed in percent of the space that the steps take together."""

    cause: str
    change: float
    start: float
    width: float


def changed_years(chapter: Chapter) -> pd.DataFrame:
    """The headline series' rows of the bridge, less those in which nothing moved."""
    years = chapter.of_lead(chapter.bridge)
    return years[_has_moved(years)]


def in_a_sentence(chapter: Chapter) -> str:
    """The year that moved most, and the main reason. Empty where none moved enough to show."""
    years = changed_years(chapter)
    for year in _largest_first(years, years["difference"]).head(1).itertuples():
        change = figures.growth(year.forecast, year.previous_forecast, year.measure)
        if change[0] in "+" + figures.MINUS:
            cause = max(CAUSES, key=lambda name: getattr(year, name) * np.sign(year.difference))
            side, then = "higher" if year.difference > 0 else "lower", chapter.source.previous_as_of
            return (
                f"The figure for {year.period} is {change[1:]} {side} than on {figures.day(then)}, "
                f"chiefly because {REASONS[cause]}."
            )
    return ""


def waterfall(year: Any) -> list[Step]:
    """`year` is a row of the bridge."""
    changes = np.array([getattr(year, cause) for cause in CAUSES])
    levels = np.concatenate([[0], changes.cumsum()])
    places = 100 * (levels - levels.min()) / (np.ptp(levels) or 1)
    return [
        Step(cause, change, min(before, after), abs(after - before))
        for cause, change, before, after in zip(CAUSES.values(), changes, places, places[1:], strict=False)
    ]


def largest_moves(chapter: Chapter) -> pd.DataFrame:
    """Among the series that have no parts, so that one change is not listed at every level."""
    ranked, lead = chapter.ranked, chapter.lead
    parts = ranked[
        ranked["is_leaf"] & (ranked["measure"] == lead.measure) & (ranked["series"] != lead.series)
    ]
    moves = chapter.bridge.merge(parts[SERIES_KEY])
    moves = moves[_has_moved(moves)]
    return _largest_first(moves, moves["difference"]).head(MOVERS_LISTED)


def revisions(chapter: Chapter) -> pd.DataFrame:
    rows = chapter.revisions
    return _largest_first(rows, rows["new_value"] - rows["old_value"])


def overrides(chapter: Chapter) -> pd.DataFrame:
    """One row per line of the file that changes this edition, in the first of its `measures`."""
    applied = chapter.overrides[chapter.overrides["status"] == "applied"]
    applied = applied.assign(effect=applied["forecast_after"] - applied["forecast_before"])
    lines = (
        applied.groupby(["line", *SERIES_KEY, "kind", "value", "author", "reason"], dropna=False)
        .agg(first_month=("month", "min"), last_month=("month", "max"), effect=("effect", "mean"))
        .reset_index()
    )
    lines = lines.assign(
        measures=lines.groupby("line")["measure"].transform("size"),
        place=lines["measure"].map({measure: place for place, measure in enumerate(chapter.measures)}),
    )
    return lines.sort_values(["line", "place"]).drop_duplicates("line")


def scenario_subject(chapter: Chapter) -> Any:
    """The series to show scenarios on: the headline if they touch it, or else the first that they do."""
    touched = chapter.ranked.merge(chapter.scenarios[SERIES_KEY].drop_duplicates())
    return next(touched.itertuples(), None)


def scenario_effects(chapter: Chapter) -> pd.DataFrame:
    """For each scenario, the highest series that it changes: when, and by how much at most."""
    rows = chapter.scenarios.merge(chapter.ranked[SERIES_KEY].reset_index(names="rank"))
    rows = rows[rows["rank"] == rows.groupby("scenario")["rank"].transform("min")]
    spans = rows.groupby("scenario").agg(
        first_month=("month", "min"), last_month=("month", "max"), total=("difference", "sum")
    )
    peaks = _largest_first(rows, rows["difference"]).drop_duplicates("scenario").join(spans, on="scenario")
    # Only what has whole years is known to add up over months; a ratio's monthly changes do not.
    summable = chapter.periods.dropna(subset="actual_so_far")["measure"].unique()
    return peaks.assign(total=peaks["total"].where(peaks["measure"].isin(summable))).sort_values("scenario")


def _has_moved(bridge: pd.DataFrame) -> pd.Series:
    """Sums of the same figures in another order differ in their last digits."""
    return bridge[list(CAUSES)].abs().max(axis=1) > 1e-9 * bridge["forecast"].abs()


def _largest_first(rows: pd.DataFrame, changes: pd.Series) -> pd.DataFrame:
    return rows.loc[changes[changes != 0].abs().sort_values(ascending=False, kind="stable").index]
