"""One table as a record for each figure: its labels, month, value, flag and line."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from guestcast.settings.reading import DecimalMark, ReadingSettings
from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import AXES, Axis, Field, combinations, examples
from guestcast.sources.arrivals.layout import Layout, TableLayout
from guestcast.sources.arrivals.read import remarks
from guestcast.sources.arrivals.read.calendar import Calendar, month_in_titles, read_calendar
from guestcast.sources.arrivals.read.tables import Selection, Table, short_of_grand_total
from guestcast.sources.arrivals.sheet import Sheet
from guestcast.sources.cells.grid import Grid, as_typed
from guestcast.sources.cells.headers import is_among, refuse_if_cut_off
from guestcast.sources.draft import spread
from guestcast.sources.release_dates import days_in_name, months_in_name
from guestcast.vocabulary import REST

DASH = "[-–—－‐‑‒―−]|(?i:nil)"
WITHHELD = r"(?i)(?:^|\|)[cxsuf]\b|conf|suppr"  # Eurostat writes its flags as `e|C`
OVERLONG = "the row has more cells than the header; quote any cell with a comma"
MOST_ROWS_GROUPED = 200_000  # a longer table is a machine's export, which names each group in a column


@dataclass(frozen=True)
class Figures:
    """One table as it was read."""

    layout: TableLayout
    selection: Selection
    fields: list[Field]  # each with one label for every combination of labels, in the table's order
    records: pd.DataFrame  # combination, month (counted from year 0), value, flag, line, unreadable
    notes: list[str]


class File:
    """A file's sheets under its source's settings. Each sheet is parsed once, and each table read once."""

    def __init__(self, name: str, grids: list[Grid], source: Source) -> None:
        self.name, self.grids, self.source = name, grids, source
        settings = set(ReadingSettings.model_fields) - {"exported_on"}
        self.stated = source.model_dump(mode="json", include=settings, exclude_defaults=True)
        self.sheet = cache(lambda number: Sheet.of(grids[number]))
        self._figures: dict[str, Figures] = {}

    def table(self, layout: TableLayout) -> Table:
        return Table(self.sheet(layout.sheet), layout)

    def context(self, table: Table, tables: list[TableLayout]) -> list[str]:
        """Return the texts outside one of the `tables` in which its year may stand, most trusted first."""
        on_sheet = [layout for layout in tables if layout.sheet == table.layout.sheet]
        titles = list(map(words.before_release_date, table.titles or self.table(on_sheet[0]).titles))
        sheet = table.sheet.grid.sheet
        # A name with a month in it is the date of the release, whose figures may be last year's.
        name = [] if days_in_name(self.name) or months_in_name(self.name) else [Path(self.name).stem]
        return [*titles, sheet, *name] if len(on_sheet) > 1 else [sheet, *titles, *name]

    def selection(self, layout: TableLayout, tables: list[TableLayout]) -> Selection:
        """Return the fields of one of the `tables`, before its months are read."""
        return select(table := self.table(layout), self.context(table, tables), self.source)

    def figures(self, layout: TableLayout, tables: list[TableLayout]) -> Figures:
        """Return the figures of one of the `tables`."""
        key = repr(replace(layout, cases=[], corner=[], titles=[], labels={}))
        if key not in self._figures:
            table = self.table(layout)
            self._figures[key] = _read_table(table, self.context(table, tables), self.source)
        return replace(self._figures[key], layout=layout)

    def counts(self, layout: Layout) -> list[Figures]:
        """Return the tables that have figures and are not passed over."""
        tables = [self.figures(table, layout.tables) for table in layout.tables if not table.passed_over]
        return [figures for figures in tables if len(figures.records)]


def select(table: Table, context: list[str], source: Source) -> Selection:
    """Return a table's fields, without what the settings filter out and the layout skips by its labels."""
    _refuse_if_cut_off(table)
    has_months = table.month_row is not None or table.month_column is not None
    selection = Selection(table, "" if has_months else month_in_titles(table, context))
    for filters, keeping in ((source.keep, True), (source.drop, False)):
        for name, wanted in filters.items():
            for field in (field for field in selection.fields if field.is_among([name])):
                matching = is_among(pd.Series(field.labels, dtype="str"), wanted)[field.at]
                selection.leave_out(field, matching != keeping, "filtered out by the settings")
    selection.fields = [
        replace(field, title="indicator") if field.title == table.layout.indicator_field else field
        for field in selection.fields
    ]
    selection.follow(table.layout.skips)
    return selection


def _refuse_if_cut_off(table: Table) -> None:
    """Refuse a table whose last row is short, unless that row is a note."""
    grid, last = table.sheet.grid, table.sheet.texts_of(-1)
    rows_below = len(grid.lines) - 1 - table.body[-1]
    is_note = rows_below and len(last) == 1 and (words.is_remark(last[0]) or last[0].count(" ") > 2)
    if rows_below < 2 and not is_note:
        refuse_if_cut_off(grid, int(grid.lines[table.header[-1]]))


def dated(selection: Selection, context: list[str], source: Source) -> Calendar:
    """Return the table's calendar, and leave in the selection only the cells of named series in months."""
    calendar = read_calendar(selection, context, source)
    for axis in AXES:
        _name_groups(selection, axis, calendar.parts[axis])
        labels = [field for field in selection.fields if field.axis == axis and field.role != "heading"]
        if labels and axis != selection.month.axis:  # an unnamed row among named ones is a check sum
            is_named = np.any([field.filled for field in labels], axis=0)
            selection.leave_out(labels[-1], ~is_named, "without a name")
    selection.follow(selection.table.layout.skips)
    return calendar


def _name_groups(selection: Selection, axis: Axis, months: np.ndarray) -> None:
    """Name each region's own `Other` or `Subtotal` after its group's first label."""
    named = [field for field in selection.fields if field.axis == axis and field.role == "label"]
    if not named or len(months) > MOST_ROWS_GROUPED:
        return
    field = named[-1]
    fields = [
        short_of_grand_total(one, field) if one.role == "heading" and one.axis == axis == "rows" else one
        for one in selection.fields
    ]
    labels = pd.Series(combinations((one for one in fields if one.axis == axis), len(months)))
    repeated = labels.duplicated(keep=False).to_numpy() & selection.kept[axis] & ~months.any()
    if repeated.any() and (repeated := repeated & field.where(REST | words.TOTAL)).any():
        fields[fields.index(field)] = _by_group(field, repeated)
    selection.fields = fields


def _by_group(field: Field, repeated: np.ndarray) -> Field:
    texts, first = field.texts, ""
    for position, text in enumerate(field.texts):
        if repeated[position]:
            texts[position] = f"{text} (group of {first})" if first else text
            after = position + 1
            if after == len(texts) or not repeated[after] or field.at[after] == field.at[position]:
                first = ""
        elif not first and not (position == 0 and words.TOTAL(text)):
            first = text
    return field.with_texts(texts)


def _read_table(table: Table, context: list[str], source: Source) -> Figures:
    selection = select(table, context, source)
    calendar = dated(selection, context, source) if selection.codes().size else None
    if not calendar or not selection.codes().size:
        return Figures(table.layout, selection, [], pd.DataFrame(), [])
    rows, columns = (np.flatnonzero(selection.kept[axis]) for axis in AXES)
    at: dict[Axis, np.ndarray] = {
        "rows": np.repeat(rows, len(columns)),
        "columns": np.tile(columns, len(rows)),
    }
    records, notes = _read_cells(selection, source)
    grid = table.sheet.grid
    records["line"] = grid.lines[table.data][at["rows"]]
    records["month"] = sum(calendar.parts[axis][at[axis]] for axis in AXES)
    for axis in (axis for axis in AXES if calendar.unreadable[axis].any()):
        reasons = spread(pd.Series(calendar.unreadable[axis], dtype="str"), at[axis])
        records["unreadable"] = reasons.fillna(records.unreadable)
        records["month"] = records.month.where(reasons.isna(), -1)

    # A cell's own flag comes first, then one in the column beside it, then its month's or year's.
    if (beside := _flags_beside(table, rows, columns)) is not None:
        withheld = (records.kind == "missing") & beside.str.contains(WITHHELD, na=False)
        records["kind"] = records.kind.mask(withheld, "suppressed")
        records["flag"] = records.flag.mask(withheld).fillna(beside)
    records["flag"] = _with_flags_of_labels(records.flag, selection, calendar, at)
    for field in (one for one in selection.fields if one.title.partition(":")[0] == "UNIT_MULT"):  # of SDMX
        powers = np.array([int(label[0]) if label[:1].isdecimal() else 0 for label in field.labels])
        records["value"] *= 10.0 ** powers[field.at[at[field.axis]]]

    overlong = grid.overlong(int(grid.lines[table.header[-1]]))[table.data][at["rows"]]
    records.loc[overlong, "unreadable"] = OVERLONG
    present = (records.pop("kind") != "missing").to_numpy() | overlong
    fields, numbers = _combined(selection, {axis: at[axis][present] for axis in AXES})
    return Figures(
        table.layout,
        selection,
        fields,
        records[present].reset_index(drop=True).assign(combination=numbers),
        notes,
    )


def _with_flags_of_labels(
    own: pd.Series, selection: Selection, calendar: Calendar, at: dict[Axis, np.ndarray]
) -> pd.Series:
    """Each cell's flag, or else its month's, year's or row's. One that says it is no actual outranks all."""
    explained = remarks.explained_marks(selection.table)
    own = own.mask(own.str.lower().isin(explained), own.str.lower().map(explained)) if explained else own
    for field in (one for one in (*calendar.flags, *remarks.flags_in_columns(selection)) if any(one.labels)):
        labels = pd.Series([explained.get(label, label) or None for label in field.labels], dtype="str")
        flags = spread(labels, field.at[at[field.axis]])
        own = own.mask(own.isna() | flags.isin(remarks.SAID_BY), flags)
    return own


def _read_cells(selection: Selection, source: Source) -> tuple[pd.DataFrame, list[str]]:
    """Each kept cell's `value`, `flag` and `kind`, row by row, and a note if dashes are taken as missing."""
    layout, codes = selection.table.layout, selection.codes()

    def read_with(decimal: DecimalMark | None) -> pd.DataFrame:
        cells, positions = selection.sheet.read_figures(codes.ravel(), decimal)
        texts = cells.pop("text")
        is_zero = texts.isin(source.zero_marks)
        cells["dash"] = (cells.kind == "missing") & texts.str.fullmatch(DASH) & ~is_zero
        cells.loc[is_zero | (cells.dash & layout.dash_is_zero), ["value", "flag", "kind"]] = [
            0.0,
            None,
            "number",
        ]
        cells["percent"] = cells.kind == "percent"  # in order for a ratio, and a mistake in a count
        bad = texts[cells.kind == "unreadable"]
        cells["unreadable"] = bad.map(lambda text: f'"{as_typed(text)[:40]}" is not a number').astype("str")
        cells.loc[bad.index, ["value", "flag"]] = [np.nan, None]
        return cells.take(positions).reset_index(drop=True)

    records, columns = read_with(layout.decimal), selection.table.values[selection.kept["columns"]]
    for mark in set(layout.column_decimals.values()):
        under_mark = np.isin(columns, [one for one, own in layout.column_decimals.items() if own == mark])
        records = records.mask(pd.Series(np.tile(under_mark, len(codes))), read_with(mark), axis=0)
    if layout.dash_is_zero or not records.dash.any():
        return records, []
    dash = selection.sheet.grid.texts[codes.ravel()[records.dash.argmax()]]
    return records, [f'"{dash}" is read as missing. If it means zero, add zero_marks = ["{dash}"].']


def _flags_beside(table: Table, rows: np.ndarray, columns: np.ndarray) -> pd.Series | None:
    """Each kept cell's flag from the column on its right, or from any if there is one column of figures."""
    flags = [strip.place for strip in table.layout.columns if strip.role == "flag"]
    if not flags:
        return None
    grid, values = table.sheet.grid, table.values[columns]
    codes = np.zeros((len(rows), len(columns)), grid.codes.dtype)
    for flag in reversed(flags):
        beside, own = (
            grid.codes[table.data[rows], flag, None],
            (values == flag - 1) | (len(table.values) == 1),
        )
        codes[:, own] = np.where(beside, beside, codes[:, own])
    texts, positions = grid.distinct(codes.ravel())
    texts = texts.str.replace(r":.*|^[(\[|]|[)\]]$", "", regex=True)
    return spread(texts.where(texts != ""), positions)


def _combined(selection: Selection, at: dict[Axis, np.ndarray]) -> tuple[list[Field], np.ndarray]:
    """Number the combinations of labels that have figures, in the order of the table."""
    fields = selection.fields
    row, column = (
        combinations([field for field in fields if field.axis == axis], len(selection.kept[axis]))[at[axis]]
        for axis in AXES
    )
    numbers, _ = pd.factorize(row * (column.max(initial=0) + 1) + column, sort=True)
    example = examples(numbers)
    return [field.take(at[field.axis][example]) for field in fields], numbers
