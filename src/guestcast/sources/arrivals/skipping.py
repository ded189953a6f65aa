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
from guestcast.sources.draft import FEW_ROWS

RATES = "growth rates, shares or averages"
YEAR_TO_DATE = "cumulative figures"
LONGER = "totals, quarters or years"
NOT_COUNTS = {
    RATES: words.RATE,
    YEAR_TO_DATE: words.CUMULATIVE,
    "twelve-month totals": words.ROLLING,
    "seasonally adjusted figures": words.ADJUSTED,
    "forecasts or comparisons": words.NOT_ACTUAL,
}
# Any other label this short may be a place: SA is South Australia, YE is Yemen and Var is in France.
PLAIN_ABBREVIATIONS = ("yoy", "ytd", "chg", "avg", "pct", "mom", "cum")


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

    def codes(self, axis: Axis = "rows", positions: np.ndarray | bool = True) -> np.ndarray:
        """The cells still kept, among some positions of one axis."""
        kept = self.kept | {axis: self.kept[axis] & positions}
        return self.table.sheet.grid.codes[
            np.ix_(self.table.data[kept["rows"]], self.table.values[kept["columns"]])
        ]

    def look_like_rates(self, codes: np.ndarray) -> bool:
        """Whether cells are small fractions, or often signed, as counts of people are not."""
        sheet = self.table.sheet
        figures = codes[(sheet.parts.digits != "").to_numpy()[codes]]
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
    chosen = set(map(name_key, layout.keep))
    for line in lines:
        if name_key(line.title) in {"series", *chosen} or (line.axis == "columns" and layout.value_columns):
            continue
        for reason, test in NOT_COUNTS.items():
            if reason == YEAR_TO_DATE and layout.cumulative is not None and line.where(test).all():
                continue
            matching = line.where(test) & (words.UNIT(line.title) | line.where(is_no_place))
            if line.role == "heading" and matching.any():
                matching &= _heading_agrees(skips, line, matching, reason)
            if reason != "seasonally adjusted figures" or not matching.all():
                skips.skip(line, matching, reason)


def is_no_place(label: str) -> bool:
    return not re.fullmatch("[A-Za-z]{1,3}", label) or label.lower() in PLAIN_ABBREVIATIONS


def _heading_agrees(skips: Skips, line: Line, matching: np.ndarray, reason: str) -> bool:
    """A title over the whole table is judged with the other titles. One over a part must fit its figures."""
    return not matching.all() and (reason != RATES or skips.look_like_rates(skips.codes(line.axis, matching)))


def skip_longer_periods(skips: Skips, lines: list[Line]) -> None:
    """As where `January–March` stands over this year and last."""
    for line in (line for line in lines if line.axis == "columns" and len(line.labels) < 200):
        if any(words.RANGE(label) for label in line.labels):
            longer = np.array([period.longer for period in read_periods(line.labels)])[line.at]
            skips.skip(line, longer & line.where(words.RANGE) & ~longer.all(), LONGER)


def skip_unlabelled_rates(skips: Skips, months: Line, lines: list[Line]) -> None:
    """Rates by any name: labels whose figures are signed or small fractions, among counts."""
    sheet, codes = skips.table.sheet, skips.codes()
    figures, signed = (sheet.parts.digits != "").to_numpy()[codes], sheet.signed[codes]
    is_plain = any(name_key(line.title) == "series" for line in lines)  # its negative values are mistakes
    if (
        not _skip_apart(skips, lines, figures, signed)
        and not is_plain
        and signed.sum() > max(FEW_ROWS, figures.sum() / 10)
    ):
        skips.skip(months.relabelled(lambda _: sheet.where), months.filled, RATES)


def _skip_apart(skips: Skips, lines: list[Line], figures: np.ndarray, signed: np.ndarray) -> bool:
    """Skip the labels of the one line, if there is one, that parts the rates from the counts."""
    sheet, codes = skips.table.sheet, skips.codes()
    varying = [line for line in lines if len(line.labels) > 1]
    for line in (line for line in varying if name_key(line.title) != "series"):
        # A market may have small fractions among others' whole numbers. Only a sub-heading is judged by them.
        is_subheading = len(varying) > 1 and len(line.labels) <= 4 and not words.SERIES(line.title)
        count, signs, odd = (
            np.bincount(
                line.at[skips.kept[line.axis]], cells.sum(axis=int(line.axis == "rows")), len(line.labels)
            )
            for cells in (figures, signed, signed | (is_subheading & sheet.small_fraction[codes]))
        )
        is_rate = (count > 2) & ((odd > count / 2) | ((signs > 2) & (signs > count / 5)))
        is_count = ~is_rate & (count > 0)
        if is_rate.any() and odd[is_count].sum() < count[is_count].sum() / 100:
            others = skips.codes(line.axis, is_count[line.at])
            if (
                sheet.parts.digits.take(others.ravel()[:5000]).str.fullmatch(r"\d{3,}|\d+(?:[.,' ]\d{3})+")
            ).mean() > 0.25:
                skips.skip(line, is_rate[line.at], RATES)
                return True
    return False
