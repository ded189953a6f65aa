"""The rows and columns of a table that are not monthly counts, or that the settings filter out."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.lines import Axis, Line
from guestcast.sources.arrivals.tables import Table
from guestcast.sources.cells.headers import is_among, name_key
from guestcast.sources.cells.periods import read_periods

RATES = "growth rates, shares or averages"
YEAR_TO_DATE = "cumulative figures"
LONGER = "totals, quarters or years"
COMPARISONS = "forecasts or comparisons"
NOT_COUNTS = {
    RATES: words.RATE,
    YEAR_TO_DATE: words.CUMULATIVE,
    "twelve-month totals": words.ROLLING,
    "seasonally adjusted figures": words.ADJUSTED,
    COMPARISONS: words.NOT_ACTUAL,
}
# Any other label this short may be a place: SA is South Australia, YE is Yemen and Var is in France.
PLAIN_ABBREVIATIONS = ("yoy", "ytd", "chg", "avg", "pct", "mom", "cum", "adr")


@dataclass
class Skips:
    """Which of a table's rows and columns are left out, and why."""

    table: Table
    reasons: dict[str, list[str]] = field(default_factory=dict)  # the labels skipped for each reason

    def __post_init__(self) -> None:
        self.kept = {
            "rows": np.ones(len(self.table.data), bool),
            "columns": np.ones(len(self.table.values), bool),
        }
        self.unreadable = {axis: np.full(len(kept), None, object) for axis, kept in self.kept.items()}

    def skip(self, line: Line, positions: np.ndarray, reason: str) -> None:
        positions = positions & self.kept[line.axis]
        if positions.any():
            self.kept[line.axis] = self.kept[line.axis] & ~positions
            firsts = np.flatnonzero(positions)[np.unique(line.at[positions], return_index=True)[1]]
            labels = [line.labels[line.at[first]] or self.place(line.axis, first) for first in firsts]
            self.reasons.setdefault(reason, []).extend(labels)

    def place(self, axis: Axis, position: int) -> str:
        sheet = self.table.sheet
        return (
            sheet.row_name(self.table.data[position])
            if axis == "rows"
            else sheet.column_name(self.table.values[position])
        )

    def kept_among(self, axis: Axis, positions: np.ndarray | bool) -> dict[str, np.ndarray]:
        return self.kept | {axis: self.kept[axis] & positions}

    def codes(self, axis: Axis = "rows", positions: np.ndarray | bool = True) -> np.ndarray:
        """The cells still kept, among some positions of one axis."""
        kept = self.kept_among(axis, positions)
        return self.table.sheet.grid.codes[
            np.ix_(self.table.data[kept["rows"]], self.table.values[kept["columns"]])
        ]

    def look_like_rates(self, codes: np.ndarray) -> bool:
        """Whether cells are small fractions, or often signed, as counts of people are not."""
        sheet = self.table.sheet
        figures = codes[sheet.has_digits[codes]]
        return bool(figures.size) and (
            sheet.signed[figures].mean() > 0.05 or sheet.small_fraction[figures].mean() > 0.5
        )


def skip_filtered(skips: Skips, lines: list[Line], layout: Layout) -> set[str]:
    """Apply `keep` and `drop`, and return the keys of those that name a line of this table."""
    used = set()
    for filters, keeping in ((layout.keep, True), (layout.drop, False)):
        for name, wanted in filters.items():
            for line in (line for line in lines if name_key(line.title) == name_key(name)):
                matching = is_among(pd.Series(line.labels, dtype="str"), wanted)[line.at]
                skips.skip(line, matching != keeping, "filtered out by the settings")
                used.add(name)
    return used


def skip_other_figures(skips: Skips, lines: list[Line], layout: Layout) -> None:
    for line in (line for line in lines if not is_taken_as_it_is(line, layout)):
        for reason, test in NOT_COUNTS.items():
            if reason == YEAR_TO_DATE and layout.cumulative is not None and line.where(test).all():
                continue
            matching = line.where(test) & (words.UNIT(line.title) | line.where(is_no_place))
            if line.role == "heading" and matching.any():
                matching &= _heading_agrees(skips, line, matching, reason)
            if reason != "seasonally adjusted figures" or not matching.all():
                skips.skip(line, matching, reason)
        # Budget is also a class of hotel, and LY is Libya, but not beside `Actual` or `2024`.
        if (planned := line.where(words.PLAN)).any() and line.where(words.ACTUAL).any():
            skips.skip(line, planned, COMPARISONS)


def is_taken_as_it_is(line: Line, layout: Layout) -> bool:
    """Nothing is skipped among the series of a plain file, nor among labels that the settings choose."""
    chosen = {"series", *map(name_key, layout.keep)}
    return name_key(line.title) in chosen or (line.axis == "columns" and bool(layout.value_columns))


def is_no_place(label: str) -> bool:
    return not re.fullmatch("[A-Za-z]{1,3}", label) or label.lower() in PLAIN_ABBREVIATIONS


def _heading_agrees(skips: Skips, line: Line, matching: np.ndarray, reason: str) -> bool:
    """A title over the whole table is judged with the other titles. One over a part must fit its figures."""
    return not matching.all() and (reason != RATES or skips.look_like_rates(skips.codes(line.axis, matching)))


def skip_longer_periods(skips: Skips, lines: list[Line]) -> None:
    """As where `January–March` stands over this year and last."""
    if skips.table.month_column is not None:
        return  # beside a column of months, 1-3 is a length of stay or an age
    for line in (line for line in lines if line.axis == "columns" and len(line.labels) < 200):
        if any(words.RANGE(label) for label in line.labels):
            longer = np.array([period.longer for period in read_periods(line.labels)])[line.at]
            skips.skip(line, longer & line.where(words.RANGE) & ~longer.all(), LONGER)
