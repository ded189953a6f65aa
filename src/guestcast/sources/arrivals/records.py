"""The kept cells of a table, one to a row: value, flag, month, line, and why a cell cannot be read."""

import numpy as np
import pandas as pd

from guestcast.settings.layout import DecimalMark, Layout
from guestcast.sources.arrivals.calendar import Calendar
from guestcast.sources.arrivals.dashes import DASH
from guestcast.sources.arrivals.fields import AXES
from guestcast.sources.arrivals.skipping import Skips
from guestcast.sources.arrivals.tables import Table
from guestcast.sources.cells.ambiguity import AmbiguityError
from guestcast.sources.cells.grid import as_typed
from guestcast.sources.cells.numbers import settle_decimal
from guestcast.sources.draft import spread

WITHHELD = r"(?i)(?:^|\|)[cxsuf]\b|conf|suppr"  # Eurostat writes its flags as `e|C`
OVERLONG = "the row has more cells than the header; quote any cell with a comma"


def decimal_marks(skips: Skips, layout: Layout) -> list[DecimalMark | None]:
    """Return each kept column's decimal mark. They differ only if the whole table cannot settle on one."""
    table, sheet, codes = skips.table, skips.table.sheet, skips.codes()
    columns = table.values[skips.kept["columns"]]

    def settled(cells: np.ndarray, where: str) -> DecimalMark | None:
        parts = sheet.parts.take(pd.unique(cells.ravel()))
        return layout.decimal or settle_decimal(parts, sheet.grid.delimiter, where)

    try:
        # The growth rates beside the counts are the best evidence of how the publisher writes numbers.
        return [settled(sheet.grid.codes[np.ix_(table.data, table.values)], sheet.where)] * len(columns)
    except AmbiguityError:
        if table.month_row is not None or len(columns) == 1:
            return [settled(codes, sheet.where)] * len(columns)
    return [settled(codes[:, place], sheet.column_name(column)) for place, column in enumerate(columns)]


def read_records(
    skips: Skips,
    calendar: Calendar,
    flag_columns: dict[int, list[int]],
    marks: list[DecimalMark | None],
    layout: Layout,
    dash_is_zero: bool,
    notes: list[str],
) -> pd.DataFrame:
    """Return a record for each figure or mark, with its position on the two axes in `rows` and `columns`."""
    table, grid = skips.table, skips.table.sheet.grid
    rows, columns = (np.flatnonzero(skips.kept[axis]) for axis in AXES)
    records = _read_cells(table, skips.codes(), marks[0], layout)
    for mark in set(marks) - {marks[0]}:
        under_mark = pd.Series(np.tile([one == mark for one in marks], len(rows)))
        records = records.mask(under_mark, _read_cells(table, skips.codes(), mark, layout), axis=0)
    if records.dash.any() and dash_is_zero:
        records.loc[records.dash, ["value", "flag", "kind"]] = [0.0, None, "number"]
    elif records.dash.any():
        mark = grid.texts[skips.codes().ravel()[records.dash.argmax()]]
        notes.append(f'"{mark}" is read as missing. If it means zero, add zero_marks = ["{mark}"].')
    records["rows"], records["columns"] = np.repeat(rows, len(columns)), np.tile(columns, len(rows))
    records["line"] = grid.lines[table.data][records["rows"]]
    _add_months(records, calendar, skips)
    _add_flags(records, calendar, _flags_beside(table, flag_columns, rows, columns))
    for field in (one for one in calendar.fields if one.title.partition(":")[0] == "UNIT_MULT"):  # of SDMX
        powers = np.array([int(label[0]) if label[:1].isdecimal() else 0 for label in field.labels])
        records["value"] *= 10.0 ** powers[field.at[records[field.axis]]]
    overlong = grid.overlong(int(grid.lines[table.header[-1]]))[table.data][records["rows"]]
    records.loc[overlong, "unreadable"] = OVERLONG
    return records[(records.kind != "missing") | overlong].drop(columns="kind").reset_index(drop=True)


def _add_months(records: pd.DataFrame, calendar: Calendar, skips: Skips) -> None:
    """Add each record's month, counted from year 0, or -1 where it cannot be read."""
    records["month"] = sum(calendar.parts[axis][records[axis]] for axis in AXES)
    for axis in (axis for axis in AXES if skips.unreadable[axis].any()):
        reasons = spread(pd.Series(skips.unreadable[axis], dtype="str"), records[axis].to_numpy())
        records["unreadable"] = reasons.fillna(records.unreadable)
        records["month"] = records.month.where(reasons.isna(), -1)


def _add_flags(records: pd.DataFrame, calendar: Calendar, beside: pd.Series | None) -> None:
    """A cell's own flag comes first, then one in the column beside it, then its month's or year's."""
    if beside is not None:
        withheld = (records.kind == "missing") & beside.str.contains(WITHHELD, na=False)
        records["kind"] = records.kind.mask(withheld, "suppressed")
        records["flag"] = records.flag.mask(withheld).fillna(beside)
    for field in (field for field in calendar.flags if any(field.labels)):
        flags = pd.Series(field.labels, dtype="str").replace("", None)
        records["flag"] = records.flag.fillna(spread(flags, field.at[records[field.axis]]))


def _read_cells(table: Table, codes: np.ndarray, decimal: DecimalMark | None, layout: Layout) -> pd.DataFrame:
    cells, positions = table.sheet.read_figures(codes.ravel(), decimal)
    texts = cells.pop("text")
    cells.loc[texts.isin(layout.zero_marks), ["value", "flag", "kind"]] = [0.0, None, "number"]
    cells["dash"] = (cells.kind == "missing") & texts.str.fullmatch(DASH)
    cells["percent"] = cells.kind == "percent"  # in order for a ratio, and a mistake in a count
    bad = texts[cells.kind == "unreadable"]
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
    texts = texts.str.replace(r":.*|^[(\[|]|[)\]]$", "", regex=True)
    return spread(texts.where(texts != ""), positions)
