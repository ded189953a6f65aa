"""Why the outlook moved since the edition compared with, and the overrides that came and went."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY
from guestcast.notation import MINUS
from guestcast.report.contents import Chapter
from guestcast.report.labels import UNSPLIT, component_name, component_order

CAUSES = {
    "new_actuals": "New actuals",
    "revisions": "Revisions",
    "model_change": "Months ahead",
    "overrides": "Overrides",
}
# How a sentence gives each cause or component as the main reason, when the figure rose and when it fell.
REASONS = {
    "new_actuals": ("the latest months came in above forecast", "the latest months came in below forecast"),
    "revisions": ("earlier months were revised up", "earlier months were revised down"),
    "overrides": ("overrides add more", "overrides add less"),
    "level": ("the recent level of demand is higher", "the recent level of demand is lower"),
    "growth": ("more growth is expected", "less growth is expected"),
    "shock": ("a quicker recovery is expected", "a shock is expected to cost more"),
    UNSPLIT: ("the forecast for the months ahead rose", "the forecast for the months ahead fell"),
}
NIGHTS = ["first_night", "last_night"]  # of an override for a hotel's nights
MOVERS_LISTED = 8
# As a share of the year. Under it lie the last digits, in which sums in another order differ.
SMALLEST_STEP = 1e-9


@dataclass(frozen=True)
class Step:
    """One bar of a waterfall, placed in percent of the space that the steps take together."""

    cause: str
    change: float
    start: float
    width: float


def compared_edition(chapter: Chapter) -> str:
    """As in "the official edition of 1 December 2026"."""
    source = chapter.source
    name = chapter.edition_name(source.previous_as_of, source.previous_of_day, source.previous_run_id)
    return f"the {'official ' if source.previous_official is True else ''}edition of {name}"


def changed_years(chapter: Chapter) -> pd.DataFrame:
    """The headline series' rows of the bridge, less those in which nothing moved."""
    years = chapter.of_headline(chapter.bridge)
    return years[_has_moved(years)]


def in_a_sentence(chapter: Chapter) -> str:
    """The move of the first year not yet over, or else of a past one, with its main reason. May be empty."""
    years = changed_years(chapter)
    is_over = years["first_month"] + pd.DateOffset(months=11) <= chapter.headline.last_month
    for year in pd.concat([years[~is_over], years[is_over]]).itertuples():
        change = chapter.notation.growth(year.forecast, year.previous_forecast, chapter.unit(year))
        if change[0] in "+" + MINUS:
            causes, fell = _causes(chapter, year), bool(year.difference < 0)
            cause = causes.idxmin() if fell else causes.idxmax()
            reason = (
                REASONS[cause][fell] if cause in REASONS else f"of {component_name(cause, capital=False)}"
            )
            return (
                f"The figure for {year.period} is {change[1:]} {'lower' if fell else 'higher'} than in "
                f"{compared_edition(chapter)}, chiefly because {reason}."
            )
    return ""


def waterfall(chapter: Chapter, year: Any) -> list[Step]:
    """The steps from a year's earlier figure to its present one. `year` is a row of the bridge."""
    causes = _causes(chapter, year)
    causes = causes[causes.abs() > SMALLEST_STEP * abs(year.forecast)]
    levels = np.concatenate([[0], causes.cumsum()])
    places = 100 * (levels - levels.min()) / (np.ptp(levels) or 1)
    names = CAUSES | {UNSPLIT: CAUSES["model_change"]}
    return [
        Step(names.get(cause) or component_name(cause), change, min(before, after), abs(after - before))
        for (cause, change), before, after in zip(causes.items(), places, places[1:], strict=False)
    ]


def other_moves(chapter: Chapter) -> tuple[str, pd.DataFrame]:
    """A heading and rows of the bridge: every hotel's, or the headline's other measures and top movers."""
    rows = chapter.in_reading_order(
        chapter.bridge.merge(chapter.series[[*SERIES_KEY, "parent", "is_leaf", "last_month"]])
    )
    coming = rows[rows["first_month"] + pd.DateOffset(months=11) > rows["last_month"]]
    first = coming[coming["measure"].isin(chapter.main_measures)].drop_duplicates(SERIES_KEY)
    if chapter.is_hotel:
        hotels = first[first["series"].isin(chapter.tree["series"][chapter.tree["parent"].isna()])]
        return "Hotel by hotel", hotels.iloc[np.argsort(pd.factorize(hotels["series"])[0], kind="stable")]
    is_headline, is_own_measure = (
        first["series"] == chapter.headline.series,
        first["measure"] == chapter.headline.measure,
    )
    # Only leaves, so that one change is not listed at every level.
    leaves = first[first["is_leaf"] & is_own_measure & ~is_headline]
    moves = pd.concat(
        [first[is_headline & ~is_own_measure], _largest_first(leaves, leaves["difference"])[:MOVERS_LISTED]]
    )
    return "The largest moves", moves[_has_moved(moves)]


def revisions(chapter: Chapter) -> pd.DataFrame:
    """The largest first, within each measure: visitors and money cannot be compared."""
    rows = _largest_first(chapter.revisions, chapter.revisions["new_value"] - chapter.revisions["old_value"])
    return rows.iloc[np.argsort(_places(chapter, rows), kind="stable")]


def overrides(chapter: Chapter) -> pd.DataFrame:
    """A row for each line of the file that changes this edition."""
    applied = chapter.overrides[chapter.overrides["status"] == "applied"]
    effects = applied.assign(effect=applied["forecast_after"] - applied["forecast_before"])
    return _by_line(chapter, effects, ["line"])


def dropped_overrides(chapter: Chapter) -> pd.DataFrame:
    """A row for each override that has been removed or has expired since, which its `fate` says."""
    expired = chapter.overrides[chapter.overrides["status"] == "expired"]
    expired = expired[expired["expires_on"] >= chapter.source.previous_as_of]
    expired = expired[expired["month"] > chapter.headline.last_month].assign(effect=np.nan, fate="Expired")
    rows = pd.concat([chapter.dropped_overrides.assign(fate="Removed"), expired])
    return _by_line(chapter, rows, ["fate", "series", "kind", "value", "reason"])


def _by_line(chapter: Chapter, months: pd.DataFrame, line: list[str]) -> pd.DataFrame:
    """Join each line's months, in the first of its `measures`. The columns `line` tell lines apart."""
    key = list(dict.fromkeys([*line, "source", *SERIES_KEY, "kind", "value", "author", "reason", *NIGHTS]))
    lines = (
        months.reindex(columns=[*key, "month", "effect"])
        .groupby(key, dropna=False)
        .agg(first_month=("month", "min"), last_month=("month", "max"), effect=("effect", "mean"))
        .reset_index()
    )
    measures = lines.groupby(line, dropna=False)["measure"].transform("size")
    lines = lines.assign(measures=measures, place=_places(chapter, lines))
    return lines.sort_values([*line, "place"]).drop_duplicates(line)


def _causes(chapter: Chapter, year: Any) -> pd.Series:
    """A year's change by cause, with `model_change` split into its components where they are known."""
    parts = chapter.of_headline(chapter.bridge_components)
    parts = parts[parts["period"] == year.period].set_index("component")["change"]
    split = {name: parts[name] for name in sorted(parts.index, key=component_order)}
    # A hotel's books always grow at the cost of what is still to come, so that split explains nothing.
    model = split if split and not chapter.is_hotel else {UNSPLIT: year.model_change}
    return pd.Series(
        {"new_actuals": year.new_actuals, "revisions": year.revisions, **model, "overrides": year.overrides}
    )


def _places(chapter: Chapter, rows: pd.DataFrame) -> np.ndarray:
    places = {measure: place for place, measure in enumerate(chapter.measures)}
    return rows["measure"].map(places).to_numpy(float)


def _has_moved(bridge: pd.DataFrame) -> pd.Series:
    return bridge[list(CAUSES)].abs().max(axis=1) > SMALLEST_STEP * bridge["forecast"].abs()


def _largest_first(rows: pd.DataFrame, changes: pd.Series) -> pd.DataFrame:
    return rows.loc[changes[changes != 0].abs().sort_values(ascending=False, kind="stable").index]
