"""The rows and columns of a table that are not monthly counts, or that the settings filter out."""

import re
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

import numpy as np
import pandas as pd

from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.lines import Axis, Line
from guestcast.sources.arrivals.measure_labels import (
    identifier,
    measure_line,
    read_label,
    says_only,
    states_measures,
)
from guestcast.sources.arrivals.tables import Table
from guestcast.sources.arrivals.units import lists_units
from guestcast.sources.cells.headers import is_among, name_key
from guestcast.sources.cells.periods import read_periods
from guestcast.vocabulary import RATE

RATES = "growth rates, shares or averages"
YEAR_TO_DATE = "cumulative figures"
LONGER = "totals, quarters or years"
COMPARISONS = "forecasts or comparisons"
NOT_COUNTS = {
    RATES: RATE,
    YEAR_TO_DATE: words.CUMULATIVE,
    "twelve-month totals": words.ROLLING,
    "seasonally adjusted figures": words.ADJUSTED,
    COMPARISONS: words.NOT_ACTUAL,
}
ANY_FIGURE = reduce(or_, NOT_COUNTS.values(), words.ANY_MEASURE)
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
        self.longer = {axis: ~kept for axis, kept in self.kept.items()}  # the totals over months
        self.unreadable = {axis: np.full(len(kept), None, object) for axis, kept in self.kept.items()}

    def skip(self, line: Line, positions: np.ndarray, reason: str) -> None:
        positions = positions & self.kept[line.axis]
        if positions.any():
            self.kept[line.axis] = self.kept[line.axis] & ~positions
            self.longer[line.axis] |= positions & (reason == LONGER)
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


def skip_other_figures(skips: Skips, months: Line, lines: list[Line], layout: Layout) -> None:
    """Skip what labels call growth, shares, running totals or plans. A ratio among measures is kept."""
    measures = measure_line(lines)
    for line in (line for line in (months, *lines) if not is_taken_as_it_is(line, lines, layout)):
        for reason, test in NOT_COUNTS.items():
            if reason == YEAR_TO_DATE and layout.cumulative is not None and line.where(test).all():
                continue
            matching = line.where(test) & (words.UNIT(line.title) | line.where(is_no_place))
            if reason == RATES and measures and (line is measures or lists_units(line)):
                is_ratio = measures.where(lambda label: read_label(label).is_ratio)
                matching &= ~is_ratio if line.axis == measures.axis else True
            if line.role == "heading" and matching.any():
                matching &= _heading_agrees(skips, line, matching, reason)
            elif matching.any():
                matching &= ~(
                    _months_among(line) if line is months else _names_among(skips, line, matching, reason)
                )
            if reason != "seasonally adjusted figures" or not matching.all():
                skips.skip(line, matching, reason)
        # Budget is also a class of hotel, and LY is Libya, but not beside `Actual` or `2024`.
        if (planned := line.where(words.PLAN)).any() and line.where(words.ACTUAL).any():
            skips.skip(line, planned, COMPARISONS)


def is_taken_as_it_is(line: Line, lines: list[Line], layout: Layout) -> bool:
    """Whether no label of a line may be skipped, as in a plain file or where the settings choose them."""
    is_plain = any(words.is_series_column(one.title) for one in lines)
    return (
        words.is_series_column(line.title)
        or (is_plain and states_measures(line))
        or name_key(line.title) in map(name_key, layout.keep)
        or (line.axis == "columns" and bool(layout.value_columns))
    )


def _months_among(line: Line) -> np.ndarray:
    """`Avg` is August in Serbian, unless August is there under another name."""
    months = [period[:2] for period in read_periods(line.labels)]
    is_only = [bool(month[1]) and months.count(month) == 1 for month in months]
    return np.array(is_only)[line.at] & line.where(lambda label: label.isalpha())


def _names_among(skips: Skips, line: Line, matching: np.ndarray, reason: str) -> np.ndarray:
    """Mark the `matching` labels that are names after all, as `Rolling Hills Resort` is."""
    test, labels = NOT_COUNTS[reason], set(map(identifier, line.labels))
    is_down = line.axis == "rows" and skips.table.month_column is not None
    lists_names = (words.NAMING if is_down else words.BUSINESS)(line.title) and not words.INDICATOR(
        line.title
    )
    names = []
    for number in np.unique(line.at[matching]):
        label = line.labels[number]
        is_certain = (
            (not lists_names and test(words.ALSO_IN_NAMES.removed_from(label)))
            or says_only(label, ANY_FIGURE)
            or identifier(ANY_FIGURE.removed_from(label)) in labels  # `Japan rolling` beside `Japan`
            or (reason == RATES and skips.look_like_rates(skips.codes(line.axis, line.at == number)))
        )
        names += [] if is_certain else [number]
    return np.isin(line.at, names)


def is_no_place(label: str) -> bool:
    """Whether a label cannot be the code of a place, as `SA` and `YE` can."""
    return not re.fullmatch("[A-Za-z]{1,3}", label) or label.lower() in PLAIN_ABBREVIATIONS


def _heading_agrees(skips: Skips, line: Line, matching: np.ndarray, reason: str) -> bool:
    """A title over the whole table is judged with the other titles. One over a part must fit its figures."""
    return not matching.all() and (reason != RATES or skips.look_like_rates(skips.codes(line.axis, matching)))


def skip_longer_periods(skips: Skips, lines: list[Line]) -> None:
    """Skip the columns under a range of months, as where `January–March` heads this year and last."""
    if skips.table.month_column is not None:
        return  # beside a column of months, 1-3 is a length of stay or an age
    for line in (line for line in lines if line.axis == "columns" and len(line.labels) < 200):
        if any(words.RANGE(label) for label in line.labels):
            longer = np.array([period.longer for period in read_periods(line.labels)])[line.at]
            skips.skip(line, longer & line.where(words.RANGE) & ~longer.all(), LONGER)
