"""The table of markets by year: arrivals, nights, spending, and recovery against the base year."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from guestcast.notation import SMALLEST_SHOWN, Unit
from guestcast.report.contents import Chapter
from guestcast.report.labels import measure_name, measure_with_unit
from guestcast.sources.aliases import SEPARATOR

SERIES_LISTED = 30
SERIES_LISTED_OF_SEVERAL_MEASURES = 16
QUARTERS_LISTED = 8
FIGURES = ["forecast", "last_year", "base_year", "p10", "p90", "months_forecast"]


@dataclass(frozen=True)
class TableRow:
    """A row of the table. Its `figures` has a row for each of `listed_periods`, and FIGURES across."""

    label: str
    series: str | None  # None for the line that stands for a total's unlisted parts
    unit: Unit
    figures: np.ndarray
    depth: int = 0
    is_total: bool = False

    @property
    def periods(self) -> np.recarray:
        return np.rec.fromarrays(list(self.figures.T), [(name, float) for name in FIGURES])

    @property
    def base_year(self) -> float:
        return np.fmax.reduce(self.periods.base_year)

    @property
    def has_figures(self) -> bool:
        return bool(np.isfinite(self.periods.forecast).any())


@dataclass(frozen=True)
class RowGroup:
    """Rows under one heading. They show their figures, or those as a share of the base year's."""

    heading: str
    lines: list[TableRow]
    shows: Literal["figures", "recovery"] = "figures"


def listed_periods(chapter: Chapter) -> pd.DataFrame:
    """The headline's last whole year and all those ahead, or quarters where the horizon ends no year."""
    periods = chapter.of_headline(chapter.periods)
    for kind in ("year", "quarter"):
        rows = periods[periods["period_kind"] == kind]
        is_ahead = rows["months_forecast"] > 0
        if is_ahead.any():
            return pd.concat([rows[~is_ahead].tail(1), rows[is_ahead]])
    return periods.head(0)


def coming_periods(chapter: Chapter) -> pd.DataFrame:
    """Those of `listed_periods` that are not over."""
    periods = listed_periods(chapter)
    return periods[periods["months_forecast"] > 0]


def base_year(chapter: Chapter) -> str | None:
    """The name of the year that recovery is measured against, if the source has one."""
    years = chapter.periods[chapter.periods["period_kind"] == "year"].dropna(subset="base_year")
    names = chapter.periods["base_period"] if years.empty else years["base_period"]
    return next((name.partition("-Q")[0] for name in names.dropna()), None)


def listed_series(chapter: Chapter) -> pd.DataFrame:
    """The top of the main tree, the lead markets, and a total's last part, which takes a line anyway."""
    tree = chapter.tree[chapter.tree["is_shown"]].reset_index(drop=True)
    has_several = len(chapter.main_measures) > 1
    is_listed = tree["priority"].notna() | (
        tree.index < (SERIES_LISTED_OF_SEVERAL_MEASURES if has_several else SERIES_LISTED)
    )
    alone = tree[~is_listed].drop_duplicates("parent", keep=False)
    return pd.concat([tree[is_listed], alone[alone["parent"].isin(tree["parent"][is_listed].dropna())]])


def blocks(chapter: Chapter) -> list[RowGroup]:
    """A block of markets for each main measure, then recovery, then the headline's other measures."""
    table, base, headline = _Table(chapter), base_year(chapter), chapter.headline
    trees = {measure: lines for measure in chapter.main_measures if (lines := table.lines(measure))}
    found = [RowGroup(measure_with_unit(measure, lines[0].unit), lines) for measure, lines in trees.items()]
    if base and trees:
        # Every market in the first measure, and the headline in each other.
        first, *others = trees
        lines = trees[first] + [
            table.line(_of(chapter, measure), headline.series, measure) for measure in others
        ]
        heading = f"Recovery: {measure_name(first, capital=False)} as a share of {base}"
        found.append(RowGroup(heading, [line for line in lines if line.base_year > 0], "recovery"))
    rest = [
        table.line(measure_with_unit(measure, chapter.unit(headline, measure)), headline.series, measure)
        for measure in chapter.headline_measures[:SERIES_LISTED]
        if measure not in chapter.main_measures
    ]
    found.append(RowGroup(f"More on {headline.series}", [line for line in rest if line.has_figures]))
    return [block for block in found if block.lines]


def quarters(chapter: Chapter) -> pd.DataFrame:
    """The headline's first quarters that are not over."""
    periods = chapter.of_headline(chapter.periods)
    return periods[(periods["period_kind"] == "quarter") & (periods["months_forecast"] > 0)][:QUARTERS_LISTED]


def _of(chapter: Chapter, measure: str) -> str:
    return f"{chapter.headline.series}, {measure_name(measure, capital=False)}"


def _own_labels(part: str, total: str) -> str:
    """A part's labels less its total's: under "Asia / By air", "Asia / Japan / By air" is Japan."""
    shared = total.split(SEPARATOR)
    return SEPARATOR.join(label for label in part.split(SEPARATOR) if label not in shared) or part


class _Table:
    def __init__(self, chapter: Chapter) -> None:
        self.chapter, self.listed = chapter, listed_series(chapter)["series"]
        self.columns = listed_periods(chapter)["period"].tolist()
        periods = chapter.periods[chapter.periods["series"].isin(self.listed)]
        keys = periods[["series", "measure", "period"]].itertuples(index=False, name=None)
        self.figures = dict(zip(keys, periods[FIGURES].to_numpy(float), strict=True))

    def line(self, label: str, name: str, measure: str, depth: int = 0, is_total: bool = False) -> TableRow:
        figures = [
            self.figures.get((name, measure, period), [np.nan] * len(FIGURES)) for period in self.columns
        ]
        unit = self.chapter.units.get((self.chapter.source.source, name, measure), Unit())
        return TableRow(label, name, unit, np.array(figures), depth, is_total)

    def lines(self, measure: str) -> list[TableRow]:
        """The listed series in one measure, under that measure's own totals."""
        own = self.chapter.ranked[self.chapter.ranked["measure"] == measure]
        parents = own.set_index("series")["parent"]
        listed = parents[self.listed[self.listed.isin(parents.index)]]
        tops = listed.index[~listed.isin(listed.index)]
        counts = parents[~own["ended"].to_numpy()].value_counts()
        lines = [line for name in tops for line in self._branch(name, name, measure, listed, counts, 0)]
        return lines if any(line.has_figures for line in lines) else []

    def _branch(
        self, label: str, name: str, measure: str, parents: pd.Series, part_counts: pd.Series, depth: int
    ) -> list[TableRow]:
        """A series and its listed parts, with one more line for any others, so that the column adds up."""
        # A total's only part would repeat it.
        names = parents.index[parents == name] if part_counts.get(name, 0) > 1 else []
        parts = [
            self._branch(_own_labels(part, name), part, measure, parents, part_counts, depth + 1)
            for part in names
        ]
        total = self.line(label, name, measure, depth, is_total=bool(parts))
        lines = [line for part in parts for line in part]
        if parts and not total.unit.is_ratio and (others := part_counts.get(name, 0) - len(parts)) > 0:
            rest = (total.figures - sum(part[0].figures for part in parts)).clip(min=0)
            rest[:, FIGURES.index("p10") :] = np.nan  # ranges do not add up, so what is left has none
            lines.append(TableRow(f"{others:,} more", None, total.unit, rest, depth + 1))
        # A part that is zero throughout is not worth a line.
        return [total, *(line for line in lines if not (line.periods.forecast < SMALLEST_SHOWN).all())]
