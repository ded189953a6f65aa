"""A table as one record for each figure, with the labels that will name its series."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from guestcast.settings.layout import DecimalMark, Layout
from guestcast.sources.arrivals import skipping, words
from guestcast.sources.arrivals.axes import read_axes
from guestcast.sources.arrivals.calendar import Calendar, read_calendar
from guestcast.sources.arrivals.columns import headings, sort_columns
from guestcast.sources.arrivals.labels import told_apart
from guestcast.sources.arrivals.lines import Axis, Line, combinations
from guestcast.sources.arrivals.skipping import Skips
from guestcast.sources.arrivals.tables import Table
from guestcast.sources.cells.ambiguity import AmbiguityError
from guestcast.sources.cells.grid import as_typed
from guestcast.sources.cells.numbers import read_figures, settle_decimal
from guestcast.sources.draft import spread

AXES: tuple[Axis, Axis] = ("rows", "columns")


@dataclass(frozen=True)
class Figures:
    table: Table
    lines: list[Line]  # each with one label for every combination of labels, in the table's order
    records: pd.DataFrame  # combination, month (counted from year 0), value, flag, line, unreadable
    skips: Skips
    filters_used: set[str]
    description: dict[str, Any]


def read_table(
    table: Table, context: list[str], month: str | None, layout: Layout, notes: list[str]
) -> Figures:
    """`month` is the whole table's, where it has no line of months."""
    table, flag_columns = sort_columns(table, layout, notes)
    months, lines = read_axes(table)
    months = months or Line.listing([month or ""] * len(table.data), "month", "rows")
    skips = Skips(table)
    used = skipping.skip_filtered(skips, lines, layout)
    skipping.skip_other_figures(skips, [months, *lines], layout)
    skipping.skip_longer_periods(skips, lines)
    if words.ROLLING(months.title) and layout.cumulative is None:
        skips.skip(months, months.filled, "twelve-month totals")
    if not skips.codes().size:
        return Figures(table, [], pd.DataFrame(), skips, used, {})
    calendar = read_calendar(months, lines, context, skips, layout)
    lines = told_apart(calendar, skips)
    _skip_unnamed(skips, lines, months.axis)
    skipping.skip_unlabelled_rates(skips, months, lines)
    records, at, decimal = _records(table, calendar, flag_columns, skips, layout, notes)
    lines, records["combination"] = _combined(lines, at, skips)
    titles = headings(table)
    description = {
        "months": "across"
        if table.month_row is not None
        else "down"
        if table.month_column is not None
        else None,
        "header_rows": table.sheet.grid.lines[table.header].tolist(),
        "month_column": months.title
        if months.titled and months.axis == "rows" and len(table.header) == 1
        else None,
        "value_columns": [titles[table.values[0]]]
        if len(table.values) == 1 and words.VALUE(titles[table.values[0]])
        else None,
        "delimiter": table.sheet.grid.delimiter,
        "decimal": decimal,
        "date_order": calendar.date_order,
    }
    return Figures(table, lines, records, skips, used, description)


def _skip_unnamed(skips: Skips, lines: list[Line], month_axis: Axis) -> None:
    """In a wide table, a row or column with no name among named ones is a check sum, not a series."""
    for axis in AXES:
        labels = [line for line in lines if line.axis == axis and line.role != "heading"]
        if labels and axis != month_axis:
            skips.skip(labels[-1], ~np.any([line.filled for line in labels], axis=0), "without a name")


def _records(
    table: Table,
    calendar: Calendar,
    flag_columns: dict[int, list[int]],
    skips: Skips,
    layout: Layout,
    notes: list[str],
) -> tuple[pd.DataFrame, dict[Axis, np.ndarray], DecimalMark | None]:
    grid, codes = table.sheet.grid, skips.codes()
    rows, columns = (np.flatnonzero(skips.kept[axis]) for axis in AXES)
    at: dict[Axis, np.ndarray] = {
        "rows": np.repeat(rows, len(columns)),
        "columns": np.tile(columns, len(rows)),
    }
    records, decimal = _cell_values(table, codes, columns, layout, notes)
    records["line"] = grid.lines[table.data][at["rows"]]
    records["month"] = sum(calendar.parts[axis][at[axis]] for axis in AXES)
    beside = _flags_beside(table, flag_columns, rows, columns)
    if beside is not None:
        withheld = (records.kind == "missing") & beside.str.contains(r"(?i)^[cxsuf]\b|conf|suppr", na=False)
        records["kind"] = records.kind.mask(withheld, "suppressed")
        records["flag"] = records.flag.mask(withheld).fillna(beside)
    for line in (line for line in calendar.flags if any(line.labels)):
        labels = pd.Series(line.labels, dtype="str")
        records["flag"] = records.flag.fillna(spread(labels.where(labels != ""), line.at[at[line.axis]]))
    for axis in AXES:
        if skips.unreadable[axis].any():
            reasons = spread(pd.Series(skips.unreadable[axis], dtype="str"), at[axis])
            records["unreadable"] = reasons.fillna(records.unreadable)
            records["month"] = records.month.where(reasons.isna(), -1)
    overlong = grid.overlong(int(grid.lines[table.header[-1]]))[table.data][at["rows"]]
    records.loc[overlong, "unreadable"] = (
        "the row has more cells than the header; quote any cell with a comma"
    )
    for line in (line for line in calendar.lines if line.title.partition(":")[0] == "UNIT_MULT"):  # of SDMX
        powers = np.array([int(label[0]) if label[:1].isdecimal() else 0 for label in line.labels])
        records["value"] *= 10.0 ** powers[line.at[at[line.axis]]]
    present = ((records.kind != "missing") | overlong).to_numpy()
    return (
        records[present].drop(columns="kind").reset_index(drop=True),
        {axis: at[axis][present] for axis in AXES},
        decimal,
    )


def _cell_values(
    table: Table, codes: np.ndarray, columns: np.ndarray, layout: Layout, notes: list[str]
) -> tuple[pd.DataFrame, DecimalMark | None]:
    sheet = table.sheet

    def decimal_of(cells: np.ndarray, where: str) -> DecimalMark | None:
        return layout.decimal or settle_decimal(
            sheet.parts.take(pd.unique(cells.ravel())), sheet.grid.delimiter, where
        )

    try:
        # The growth rates beside the counts are the best evidence of how the publisher writes numbers.
        decimal = decimal_of(sheet.grid.codes[np.ix_(table.data, table.values)], sheet.where)
    except AmbiguityError:
        if table.month_row is not None or len(columns) == 1:
            decimal = decimal_of(codes, sheet.where)
        else:
            marks = [
                decimal_of(cells, sheet.column_name(table.values[column]))
                for cells, column in zip(codes.T, columns, strict=True)
            ]
            by_point, by_comma = (_read_cells(table, codes, mark, layout, notes) for mark in (".", ","))
            return by_comma.where(
                pd.Series(np.tile([mark == "," for mark in marks], len(codes))), by_point, axis=0
            ), None
    return _read_cells(table, codes, decimal, layout, notes), decimal


def _read_cells(
    table: Table, codes: np.ndarray, decimal: DecimalMark | None, layout: Layout, notes: list[str]
) -> pd.DataFrame:
    positions, found = pd.factorize(codes.ravel())
    texts, parts = (
        each.take(found).reset_index(drop=True) for each in (table.sheet.grid.texts, table.sheet.parts)
    )
    cells = read_figures(texts, parts, decimal)
    cells.loc[texts.isin(layout.zero_marks), ["value", "flag", "kind"]] = [0.0, None, "number"]
    if dashes := texts[(cells.kind == "missing") & texts.str.fullmatch("[-–—－]|(?i:nil)")].tolist():
        notes.append(f'"{dashes[0]}" is read as missing. If it means zero, add zero_marks = ["{dashes[0]}"].')
    bad = texts[cells.kind.isin(["unreadable", "percent"])]
    cells["unreadable"] = bad.map(lambda text: f'"{as_typed(text)[:40]}" is not a number').astype("str")
    cells.loc[bad.index, ["value", "flag"]] = [np.nan, None]
    return cells.take(positions).reset_index(drop=True)


def _flags_beside(
    table: Table, flag_columns: dict[int, list[int]], rows: np.ndarray, columns: np.ndarray
) -> pd.Series | None:
    if not any(flag_columns.values()):
        return None
    grid = table.sheet.grid
    codes = np.zeros((len(rows), len(columns)), grid.codes.dtype)
    for place, column in enumerate(table.values[columns]):
        for beside in flag_columns.get(column, ()):
            codes[:, place] = np.where(codes[:, place], codes[:, place], grid.codes[table.data[rows], beside])
    texts, positions = grid.distinct(codes.ravel())
    texts = texts.str.replace(r":.*|^[(\[]|[)\]]$", "", regex=True)
    return spread(texts.where(texts != ""), positions)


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
