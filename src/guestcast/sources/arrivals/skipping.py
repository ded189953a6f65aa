"""The rows and columns of a table that are not monthly counts, or that the settings filter out."""

import re
from functools import reduce
from operator import or_

import numpy as np
import pandas as pd

from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Axis, Field
from guestcast.sources.arrivals.measure_labels import (
    identifier,
    measure_field,
    read_label,
    says_only,
    states_measures,
)
from guestcast.sources.arrivals.tables import Table
from guestcast.sources.arrivals.units import lists_units
from guestcast.sources.cells.headers import is_among
from guestcast.sources.cells.periods import read_periods
from guestcast.vocabulary import RATE

RATES = "growth rates, shares or averages"
YEAR_TO_DATE = "cumulative figures"
TWELVE_MONTHS = "twelve-month totals"
ADJUSTED = "seasonally adjusted figures"
LONGER = "totals, quarters or years"
COMPARISONS = "forecasts or comparisons"
NOT_COUNTS = {
    RATES: RATE,
    YEAR_TO_DATE: words.CUMULATIVE,
    TWELVE_MONTHS: words.ROLLING,
    ADJUSTED: words.ADJUSTED,
    COMPARISONS: words.NOT_ACTUAL,
}
ANY_FIGURE = reduce(or_, NOT_COUNTS.values(), words.ANY_MEASURE)
# Any other label this short may be a place: SA is South Australia, YE is Yemen and Var is in France.
PLAIN_ABBREVIATIONS = ("yoy", "ytd", "chg", "avg", "pct", "mom", "cum", "adr")
SIGNED_SHARE = 0.05  # of a table's figures; counts have fewer signs, even with slips
MOST_PERIOD_HEADINGS = 200


class Skips:
    """Which of a table's rows and columns are left out, and why."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.reasons: dict[str, list[str]] = {}  # the labels skipped for each reason
        self.kept = {"rows": np.ones(len(table.data), bool), "columns": np.ones(len(table.values), bool)}
        self.longer = {axis: ~kept for axis, kept in self.kept.items()}  # the totals over months
        self.unreadable = {axis: np.full(len(kept), None, object) for axis, kept in self.kept.items()}

    def skip(self, field: Field, positions: np.ndarray, reason: str) -> None:
        positions = positions & self.kept[field.axis]
        if positions.any():
            self.kept[field.axis] = self.kept[field.axis] & ~positions
            self.longer[field.axis] |= positions & (reason == LONGER)
            firsts = np.flatnonzero(positions)[np.unique(field.at[positions], return_index=True)[1]]
            labels = [field.labels[field.at[first]] or self.place(field.axis, first) for first in firsts]
            self.reasons.setdefault(reason, []).extend(labels)

    def place(self, axis: Axis, position: int) -> str:
        if axis == "rows":
            return self.table.sheet.row_name(self.table.data[position])
        return self.table.sheet.column_name(self.table.values[position])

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
            sheet.signed[figures].mean() > SIGNED_SHARE or sheet.small_fraction[figures].mean() > 0.5
        )


def skip_filtered(skips: Skips, fields: list[Field], layout: Layout) -> set[str]:
    """Apply `keep` and `drop`, and return the keys of those that name a field of this table."""
    used = set()
    for filters, keeping in ((layout.keep, True), (layout.drop, False)):
        for name, wanted in filters.items():
            for field in (field for field in fields if field.is_among([name])):
                matching = is_among(pd.Series(field.labels, dtype="str"), wanted)[field.at]
                skips.skip(field, matching != keeping, "filtered out by the settings")
                used.add(name)
    return used


def skip_other_figures(skips: Skips, months: Field, fields: list[Field], layout: Layout) -> None:
    """Skip what labels call growth, shares, running totals or plans. A ratio among measures is kept."""
    measures = measure_field(fields)
    for field in (field for field in (months, *fields) if not is_taken_as_it_is(field, fields, layout)):
        for reason, test in NOT_COUNTS.items():
            if reason == YEAR_TO_DATE and layout.cumulative is not None and field.where(test).all():
                continue
            matching = field.where(test) & (words.UNIT(field.title) | field.where(is_no_place))
            if reason == RATES and measures and (field is measures or lists_units(field)):
                is_ratio = measures.where(lambda label: read_label(label).is_ratio)
                matching &= ~is_ratio if field.axis == measures.axis else True
            if field.role == "heading" and matching.any():
                matching &= _heading_agrees(skips, field, matching, reason)
            elif matching.any():
                matching &= ~(
                    _months_among(field) if field is months else _names_among(skips, field, matching, reason)
                )
            if reason != ADJUSTED or not matching.all():
                skips.skip(field, matching, reason)
        # Budget is also a class of hotel, and LY is Libya, but not beside `Actual` or `2024`.
        if (planned := field.where(words.PLAN)).any() and field.where(words.ACTUAL).any():
            skips.skip(field, planned, COMPARISONS)


def is_taken_as_it_is(field: Field, fields: list[Field], layout: Layout) -> bool:
    """Whether no label of a field may be skipped, as in a plain file or where the settings choose them."""
    is_plain = any(words.is_series_column(one.title) for one in fields)
    return (
        words.is_series_column(field.title)
        or (is_plain and states_measures(field))
        or field.is_among(layout.keep)
        or (field.axis == "columns" and bool(layout.value_columns))
    )


def _months_among(field: Field) -> np.ndarray:
    """Mark the labels that are months after all: `Avg` is Serbian for August, if no other label is."""
    months = [period[:2] for period in read_periods(field.labels)]
    is_only = [bool(month[1]) and months.count(month) == 1 for month in months]
    return np.array(is_only)[field.at] & field.where(lambda label: label.isalpha())


def _names_among(skips: Skips, field: Field, matching: np.ndarray, reason: str) -> np.ndarray:
    """Mark the `matching` labels that are names after all, as `Rolling Hills Resort` is."""
    test, labels = NOT_COUNTS[reason], set(map(identifier, field.labels))
    is_down = field.axis == "rows" and skips.table.month_column is not None
    heads_names = words.NAMING if is_down else words.BUSINESS
    lists_names = heads_names(field.title) and not words.INDICATOR(field.title)
    names = []
    for number in np.unique(field.at[matching]):
        label = field.labels[number]
        is_certain = (
            (not lists_names and test(words.ALSO_IN_NAMES.removed_from(label)))
            or says_only(label, ANY_FIGURE)
            or identifier(ANY_FIGURE.removed_from(label)) in labels  # `Japan rolling` beside `Japan`
            or (reason == RATES and skips.look_like_rates(skips.codes(field.axis, field.at == number)))
        )
        names += [] if is_certain else [number]
    return np.isin(field.at, names)


def is_no_place(label: str) -> bool:
    """Whether a label cannot be the code of a place, as `SA` and `YE` can."""
    return not re.fullmatch("[A-Za-z]{1,3}", label) or label.lower() in PLAIN_ABBREVIATIONS


def _heading_agrees(skips: Skips, field: Field, matching: np.ndarray, reason: str) -> bool:
    """Whether to skip the part under a heading. One over the whole table is judged with the titles."""
    return not matching.all() and (
        reason != RATES or skips.look_like_rates(skips.codes(field.axis, matching))
    )


def skip_longer_periods(skips: Skips, fields: list[Field]) -> None:
    """Skip the columns under a range of months, as where `January–March` heads this year and last."""
    if skips.table.month_column is not None:
        return  # beside a column of months, 1-3 is a length of stay or an age
    for field in (one for one in fields if one.axis == "columns"):
        if len(field.labels) < MOST_PERIOD_HEADINGS and any(map(words.RANGE, field.labels)):
            longer = np.array([period.longer for period in read_periods(field.labels)])[field.at]
            skips.skip(field, longer & field.where(words.RANGE) & ~longer.all(), LONGER)
