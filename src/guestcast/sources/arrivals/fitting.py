"""A source's Layout laid over a later file, which may have more months, rows, columns or years.

Tables are known by their titles and headers, without the dates in them. Nothing is guessed: a file with
anything that could call for another decision does not fit, and is detected again.
"""

import re
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise

import numpy as np

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.detect.arithmetic import FEWEST_FIGURES
from guestcast.sources.arrivals.detect.conventions import settle_conventions
from guestcast.sources.arrivals.detect.rates import look_like_rates
from guestcast.sources.arrivals.detect.tables import first_note
from guestcast.sources.arrivals.detect.units import unit_in
from guestcast.sources.arrivals.fields import MOST_LABELS, Field
from guestcast.sources.arrivals.layout import HIDDEN, NO_MONTHS, Layout, MisfitError, TableLayout
from guestcast.sources.arrivals.read.records import File
from guestcast.sources.arrivals.read.tables import Selection, Table
from guestcast.sources.arrivals.sheet import Sheet
from guestcast.sources.cells.periods import undated

# A new label with one of these words may be more than a new market.
TELLING = (
    words.PART_OF_MONTH
    | words.ANY_FIGURE
    | words.PLAN
    | words.ANY_STATUS
    | words.FLAG
    | words.REMARK
    | words.NO_COUNT
    | words.YEAR
)


def fit(file: File, earlier: Layout) -> Layout:
    """Return the `earlier` layout with its tables where they stand in this file, or raise a MisfitError."""
    _require(earlier.stated == file.stated)
    layout = replace(earlier, tables=[], other_sheets=[])
    others = {other.name: other for other in earlier.other_sheets}
    for number, grid in enumerate(file.grids):
        other = others.get(grid.sheet)
        _require(grid.hidden == bool(other and other.reason == HIDDEN))
        if other:  # one with no months may be a template, since filled in
            _require(other.reason != NO_MONTHS or other.cells == np.count_nonzero(grid.codes))
            layout.other_sheets.append(other)
        else:
            name, same = (
                undated([grid.sheet]),
                [one for one in earlier.tables if one.sheet_name == grid.sheet],
            )
            known = same or [one for one in earlier.tables if one.titles[:1] == name]  # another year's
            known = [replace(one, sheet=number, sheet_name=grid.sheet) for one in known]
            layout.tables += _locate(file.sheet(number), known)
    for table in (table for table in layout.tables if not table.passed_over):
        selection = file.selection(table, layout.tables)
        for field in (*selection.fields, selection.month):
            _admit_labels(selection, field)
        table.dash_is_zero |= earlier.dash_is_zero
        settle_conventions(file.figures(table, layout.tables).selection, table)
    return layout


def _require(fits: object) -> None:
    if not fits:
        raise MisfitError("it is not laid out as the source's last file was.")


def _locate(sheet: Sheet, known: list[TableLayout]) -> list[TableLayout]:
    """The tables on one sheet, each with the layout of a `known` table that has its header and titles."""
    height, width = sheet.kinds.shape
    if any(table.left for table in known):  # tables side by side cannot grow wider
        _require(width == max(table.right for table in known))
    else:
        known = [wider for table in known if (wider := _widened(sheet, table))]
    _require(known)
    tables = []
    for left in sorted({table.left for table in known}):
        starts = [
            (row, one) for one in known if one.left == left for row in _header_starts(Table(sheet, one))
        ]
        _require(starts)
        top = 0
        for start, end in pairwise([*sorted({row for row, _ in starts}), height]):
            moved = [_moved(sheet, table, top, start, end) for row, table in starts if row == start]
            tables.append(_agreed([one for one in moved if Table(sheet, one).undated_titles() == one.titles]))
            top = tables[-1].last + 1
    return tables


def _widened(sheet: Sheet, table: TableLayout) -> TableLayout | None:
    """The table with as many columns of figures as the sheet has room for. None if they would be mixed up."""
    growth = sheet.kinds.shape[1] - table.right
    values = np.setdiff1d(np.arange(table.right), [strip.place for strip in table.columns]).tolist()
    if growth and (
        values[-1] - values[0] >= len(values) or table.column_decimals or len(values) + growth < 1
    ):
        return None
    columns = [replace(one, place=one.place + growth * (one.place > values[-1])) for one in table.columns]
    return replace(table, right=table.right + growth, columns=columns)


def _header_starts(table: Table) -> list[int]:
    """The rows of its sheet at which a header like the table's begins."""
    offsets = table.header - table.header[0]
    starts = np.arange(len(table.sheet.kinds) - offsets[-1])
    for offset, corner in zip(offsets, table.layout.corner, strict=True):
        starts = starts[table.sheet.kinds[starts + offset, table.values[0]] == corner[0]]  # which leaves few
        starts = starts[np.flatnonzero([found == corner for found in table.corner(starts + offset)])]
    return starts.tolist()


def _moved(sheet: Sheet, layout: TableLayout, top: int, start: int, end: int) -> TableLayout:
    """The table with its header at `start`, and its figures down to the last before the row `end`."""
    header = [replace(strip, place=strip.place - layout.header[0].place + start) for strip in layout.header]
    table = Table(sheet, layout)
    dated = table.sheet.dated_rows(table.month_column)
    is_data = dated | table.sheet.figures_or_marks[:, table.values].any(axis=1)
    last = int(np.flatnonzero(is_data[:end]).max(initial=0))
    _require(last > header[-1].place and not first_note(table.sheet, is_data, table.values, dated))
    return replace(layout, top=top, header=header, last=last)


def _agreed(tables: list[TableLayout]) -> TableLayout:
    """The fullest of the layouts that a table could have, unless they would read it differently."""
    decimals, orders = ({getattr(one, name) for one in tables} - {None} for name in ("decimal", "date_order"))
    _require(len({table.passed_over for table in tables}) == 1 and len(decimals) < 2 and len(orders) < 2)
    return deepcopy(max(tables, key=lambda table: sum(map(len, table.labels.values()))))


def _admit_labels(selection: Selection, field: Field) -> None:
    """Let in each new label that is a known one with another date, or is plainly one more name."""
    table = selection.table.layout
    known = table.labels.get(field.title, [])
    if not (new := set(field.labels).difference(known)):
        return
    form = dict(zip([*known, *new], undated([*known, *new]), strict=True))
    skips = [skip.labels[field.title] for skip in table.skips if field.title in skip.labels]
    kept = set(known).difference(*skips)
    kept_forms = {form[label] for label in kept}
    for skipped in skips:  # `Change 2025/2024` goes the way of `Change 2024/2023`
        skipped_forms = {form.get(label) for label in skipped} - kept_forms
        skipped += sorted(label for label in new if form[label] in skipped_forms)
    names = {label for label in new.difference(*skips) if form[label] not in kept_forms}
    if field is selection.month:  # and what a few months showed is judged again once there are more
        _require(not names and (len(known) >= FEWEST_FIGURES or len(field.labels) < FEWEST_FIGURES))
    elif names:  # a field's only label is a part of what all the figures mean
        _require(len(kept) > 1 and _are_names(selection, field, names))
    table.labels[field.title] = field.labels[:MOST_LABELS]


def _are_names(selection: Selection, field: Field, labels: set[str]) -> bool:
    """Whether neither their words nor their figures suggest that some labels are other than markets."""
    worded = re.compile(r"\w" if field.role == "code" else r"[^\W\d]")
    labels = labels.intersection(field.texts[selection.kept[field.axis]])
    are_plain = field.title not in labels and all(
        worded.search(one) and not TELLING(one) and not any(unit_in(one)) for one in labels
    )
    return are_plain and labels.isdisjoint(np.array(field.labels)[look_like_rates(selection, field)])
