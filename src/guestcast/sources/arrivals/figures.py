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
from guestcast.sources.arrivals.fields import AXES, Axis, Field, combinations, examples
from guestcast.sources.arrivals.groups import with_group_names
from guestcast.sources.arrivals.indicators import with_indicators
from guestcast.sources.arrivals.rates import skip_unlabelled_rates
from guestcast.sources.arrivals.records import decimal_marks, read_records
from guestcast.sources.arrivals.skipping import Skips
from guestcast.sources.arrivals.tables import Table
from guestcast.sources.remembered import Remembered


@dataclass(frozen=True)
class Figures:
    """One table as it was read: its labels, a record for each figure, and what was skipped."""

    table: Table
    fields: list[Field]  # each with one label for every combination of labels, in the table's order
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
    """Read one table. `context` may hold its year, and `month` is its only one if it has no field of them."""
    table, flag_columns = classify_columns(table, layout, notes)
    months, fields = read_axes(table)
    months = months or Field.from_labels([month or ""] * len(table.data), "month", "rows")
    skips = Skips(table)
    used = skipping.skip_filtered(skips, fields, layout)
    fields = with_indicators(skips, months, fields, layout, remembered.get("labels", {}))
    skipping.skip_other_figures(skips, months, fields, layout)
    skipping.skip_longer_periods(skips, fields)
    if words.ROLLING(months.title) and layout.cumulative is None:
        skips.skip(months, months.filled, skipping.TWELVE_MONTHS)
    empty = Figures(table, [], pd.DataFrame(), skips, used, {})
    if not skips.codes().size:
        return empty
    calendar = read_calendar(months, fields, context, skips, layout)
    fields = with_group_names(calendar, skips)
    _skip_unnamed(skips, fields, months.axis)
    skip_unlabelled_rates(skips, months, calendar, fields, layout, remembered.get("rates", []))
    if not skips.codes().size:
        return empty
    marks = decimal_marks(skips, layout)
    dash_is_zero = remembered.get("dash_is_zero") or totals_prove_zeros(
        skips, calendar, months.axis, marks[0]
    )
    records = read_records(skips, calendar, flag_columns, marks, layout, dash_is_zero, notes)
    positions = {axis: records.pop(axis).to_numpy() for axis in AXES}
    fields, records["combination"] = _combined(fields, positions, skips)
    conventions = {"decimal": marks[0] if len(set(marks)) == 1 else None, "date_order": calendar.date_order}
    return Figures(
        table, fields, records, skips, used, _description(table, months) | conventions, dash_is_zero
    )


def _description(table: Table, months: Field) -> dict[str, Any]:
    """The settings that pin a table's layout. A wide table's columns come and go, so they are left out."""
    grid, is_down = table.sheet.grid, table.month_column is not None
    values = [headings(table)[table.values[0]]] if len(table.values) == 1 else []
    return {
        "months": "down" if is_down else None if table.month_row is None else "across",
        "header_rows": grid.lines[table.header].tolist(),
        "month_column": months.title if is_down and months.titled and len(table.header) == 1 else None,
        "value_columns": list(filter(words.VALUE, values)),
        "delimiter": grid.delimiter,
    }


def _skip_unnamed(skips: Skips, fields: list[Field], month_axis: Axis) -> None:
    """In a wide table, a row or column with no name among named ones is a check sum, not a series."""
    for axis in AXES:
        labels = [field for field in fields if field.axis == axis and field.role != "heading"]
        if labels and axis != month_axis:
            skips.skip(labels[-1], ~np.any([field.filled for field in labels], axis=0), "without a name")


def _combined(
    fields: list[Field], at: dict[Axis, np.ndarray], skips: Skips
) -> tuple[list[Field], np.ndarray]:
    """Number the combinations of labels that have figures, in the order of the table."""
    row, column = (
        combinations([field for field in fields if field.axis == axis], len(skips.kept[axis]))[at[axis]]
        for axis in AXES
    )
    numbers, _ = pd.factorize(row * (column.max(initial=0) + 1) + column, sort=True)
    example = examples(numbers)
    return [field.take(at[field.axis][example]) for field in fields], numbers
