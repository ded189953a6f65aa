"""The tables of years, quarters and targets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY
from guestcast.report import figures
from guestcast.report.contents import Chapter
from guestcast.report.figures import SMALLEST
from guestcast.sources.aliases import SEPARATOR

PERIODS_LISTED = 3
SERIES_LISTED = 30
TOPS_IN_OTHER_MEASURES = 5
FIGURES = ["forecast", "last_year", "p10", "p90", "months_forecast"]


@dataclass(frozen=True)
class Line:
    """A row of the table of years. With no periods, it is a heading."""

    label: str
    measure: str
    periods: pd.DataFrame  # FIGURES, with a row for each listed period
    depth: int = 0
    is_total: bool = False


def listed_periods(chapter: Chapter) -> pd.DataFrame:
    """The last whole year and those ahead, or quarters where the horizon reaches the end of no year."""
    periods = chapter.of_lead(chapter.periods)
    for kind in ("year", "quarter"):
        rows = periods[periods["period_kind"] == kind]
        is_ahead = rows["months_forecast"] > 0
        if is_ahead.any():
            return pd.concat([rows[~is_ahead].tail(1), rows[is_ahead]]).head(PERIODS_LISTED)
    return periods.head(0)


def listed_series(chapter: Chapter) -> pd.DataFrame:
    """The top of the main tree, and any total's one remaining part, which would take a line anyway."""
    top, rest = chapter.tree[:SERIES_LISTED], chapter.tree[SERIES_LISTED:]
    alone = rest.drop_duplicates("parent", keep=False)
    return pd.concat([top, alone[alone["parent"].isin(top["parent"].dropna())]])


def period_lines(chapter: Chapter) -> list[Line]:
    """The top of the main tree in the lead measure, then its highest series in the other measures."""
    tree = listed_series(chapter)
    table = _Table(chapter, tree)
    tops = tree[~tree["parent"].isin(tree["series"])]["series"]
    lines = [line for name in tops for line in table.branch(name, name, 0)]
    for measure in chapter.lead_measures[1:SERIES_LISTED]:
        title = figures.measure_name(measure)
        own = [table.line(name, name, measure, 1) for name in tops.head(TOPS_IN_OTHER_MEASURES)]
        own = [line for line in own if line.periods["forecast"].notna().any()]
        if own and len(tops) == 1:
            lines.append(Line(title, measure, own[0].periods))
        elif own:
            lines += [Line(title, measure, pd.DataFrame(), is_total=True), *own]
    return lines


def quarters(chapter: Chapter) -> pd.DataFrame:
    periods = chapter.of_lead(chapter.periods)
    return periods[(periods["period_kind"] == "quarter") & (periods["months_forecast"] > 0)]


def targets(chapter: Chapter) -> pd.DataFrame:
    return chapter.periods.dropna(subset="target").sort_values(["first_month", *SERIES_KEY])


class _Table:
    def __init__(self, chapter: Chapter, tree: pd.DataFrame) -> None:
        self.tree, self.measure = tree, chapter.lead.measure
        self.columns = listed_periods(chapter)["period"]
        self.part_counts = chapter.ranked["parent"][chapter.ranked["measure"] == self.measure].value_counts()
        periods = chapter.periods[chapter.periods["series"].isin(tree["series"])]
        self.periods = periods.set_index([*SERIES_KEY, "period"])[FIGURES]

    def line(self, label: str, name: str, measure: str, depth: int, is_total: bool = False) -> Line:
        rows = self.periods.reindex([(name, measure, period) for period in self.columns])
        return Line(label, measure, rows.reset_index(drop=True), depth, is_total)

    def branch(self, label: str, name: str, depth: int) -> list[Line]:
        """A series and its listed parts, with one more line for any others, so that the column adds up."""
        names = self.tree["series"][self.tree["parent"] == name]
        # Under Asia, "Asia / Japan" is Japan.
        parts = [self.branch(part.removeprefix(name + SEPARATOR), part, depth + 1) for part in names]
        total = self.line(label, name, self.measure, depth, is_total=bool(parts))
        lines = [total, *(line for part in parts for line in part)]
        if parts and (others := self.part_counts[name] - len(parts)):
            rest = (total.periods - sum(part[0].periods for part in parts)).clip(lower=0)
            # Ranges do not add up, so what is left has none.
            rest = rest.assign(p10=np.nan, p90=np.nan, months_forecast=0)
            lines.append(Line(f"{others:,} more", self.measure, rest, depth + 1))
        # A part that is nothing throughout is not worth a line.
        return [total, *(line for line in lines[1:] if not line.periods["forecast"].lt(SMALLEST).all())]
