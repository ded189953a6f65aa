"""A table as one record for each figure, with the labels that will name its series."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import skipping, words
from guestcast.sources.arrivals.axes import read_axes
from guestcast.sources.arrivals.calendar import read_calendar
from guestcast.sources.arrivals.columns import classify_columns, headings
from guestcast.sources.arrivals.dashes import totals_prove_zeros
from guestcast.sources.arrivals.indicators import with_indicators
from guestcast.sources.arrivals.labels import with_group_names
from guestcast.sources.arrivals.lines import AXES, Axis, Line, combinations
from guestcast.sources.arrivals.rates import skip_unlabelled_rates
from guestcast.sources.arrivals.records import decimal_marks, read_records
from guestcast.sources.arrivals.skipping import Skips
from guestcast.sources.arrivals.tables import Table
from guestcast.sources.remembered import Remembered


@dataclass(frozen=True)
class Figures:
    """One table as it was read: its labels, a record for each figure, and what was skipped."""

    table: Table
    lines: list[Line]  # each with one label for every combination of labels, in the table's order
    records: pd.DataFrame  # combination, month (counted from year 0), value, flag, line, unreadable
    skips: Skips
    filters_used: set[str]
    description: dict[str, Any]
    dash_is_zero: bool = False
    ratio: str = ""  # the measure of a table of averages that stands beside other tables


def read_table(
    table: Table,
    context: list[str],
    month: str | None,
    layout: Layout,
    remembered: Remembered,
    notes: list[str],
) -> Figures:
    """Read one table. `context` may hold its year, and `month` is its only one if it has no line of them."""
    table, flag_columns = classify_columns(table, layout, notes)
    months, lines = read_axes(table)
    months = months or Line.listing([month or ""] * len(table.data), "month", "rows")
    skips = Skips(table)
    used = skipping.skip_filtered(skips, lines, layout)
    lines = with_indicators(skips, months, lines, layout, remembered.get("labels", {}))
    skipping.skip_other_figures(skips, months, lines, layout)
    skipping.skip_longer_periods(skips, lines)
    if words.ROLLING(months.title) and layout.cumulative is None:
        skips.skip(months, months.filled, "twelve-month totals")
    if not skips.codes().size:
        return Figures(table, [], pd.DataFrame(), skips, used, {})
    calendar = read_calendar(months, lines, context, skips, layout)
    lines = with_group_names(calendar, skips)
    _skip_unnamed(skips, lines, months.axis)
    skip_unlabelled_rates(skips, months, calendar, lines, layout, remembered.get("rates", []))
    if not skips.codes().size:
        return Figures(table, [], pd.DataFrame(), skips, used, {})
    marks = decimal_marks(skips, layout)
    dash_is_zero = remembered.get("dash_is_zero") or totals_prove_zeros(
        skips, calendar, months.axis, marks[0]
    )
    records = read_records(skips, calendar, flag_columns, marks, layout, dash_is_zero, notes)
    lines, records["combination"] = _combined(
        lines, {axis: records.pop(axis).to_numpy() for axis in AXES}, skips
    )
    conventions = {"decimal": marks[0] if len(set(marks)) == 1 else None, "date_order": calendar.date_order}
    return Figures(
        table, lines, records, skips, used, _description(table, months) | conventions, dash_is_zero
    )


def _description(table: Table, months: Line) -> dict[str, Any]:
    """A wide table's columns come and go, so only a lone column of values is pinned."""
    grid, is_down = table.sheet.grid, table.month_column is not None
    values = [headings(table)[table.values[0]]] if len(table.values) == 1 else []
    return {
        "months": "down" if is_down else None if table.month_row is None else "across",
        "header_rows": grid.lines[table.header].tolist(),
        "month_column": months.title if is_down and months.titled and len(table.header) == 1 else None,
        "value_columns": list(filter(words.VALUE, values)),
        "delimiter": grid.delimiter,
    }


def _skip_unnamed(skips: Skips, lines: list[Line], month_axis: Axis) -> None:
    """In a wide table, a row or column with no name among named ones is a check sum, not a series."""
    for axis in AXES:
        labels = [line for line in lines if line.axis == axis and line.role != "heading"]
        if labels and axis != month_axis:
            skips.skip(labels[-1], ~np.any([line.filled for line in labels], axis=0), "without a name")


def _combined(lines: list[Line], at: dict[Axis, np.ndarray], skips: Skips) -> tuple[list[Line], np.ndarray]:
    """Number the combinations of labels that have figures, in the order of the table."""
    row, column = (
        combinations([line for line in lines if line.axis == axis], len(skips.kept[axis]))[at[axis]]
        for axis in AXES
    )
    numbers, _ = pd.factorize(row * (column.max(initial=0) + 1) + column, sort=True)
    example = np.zeros(numbers.max(initial=-1) + 1, int)
    example[numbers] = np.arange(len(numbers))
    return [line.take(at[line.axis][example]) for line in lines], numbers
