"""A source's Layout laid over a later file, which may have more months, rows, columns or years.

Tables are known by their titles and headers, without the dates in them. Nothing is guessed: a file with
anything that could call for another decision does not fit, and is detected again.
"""

import re
from copy import deepcopy
from dataclasses import replace

import numpy as np

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.detect.conventions import settle_conventions
from guestcast.sources.arrivals.detect.skipping import look_like_rates
from guestcast.sources.arrivals.detect.tables import first_note
from guestcast.sources.arrivals.detect.units import unit_in
from guestcast.sources.arrivals.fields import MOST_LABELS, Field
from guestcast.sources.arrivals.layout import HIDDEN, NO_MONTHS, Layout, MisfitError, TableLayout
from guestcast.sources.arrivals.read.records import File
from guestcast.sources.arrivals.read.tables import Selection, Table
from guestcast.sources.arrivals.sheet import Sheet
from guestcast.sources.cells.month_names import month_numbers
from guestcast.sources.cells.periods import YEAR, PeriodLabel, read_periods
from guestcast.vocabulary import folded

# A new label with one of these words may be more than a new market.
TELLING = (
    words.ANY_FIGURE | words.PLAN | words.ANY_STATUS | words.FLAG | words.REMARK | words.NO_COUNT | words.YEAR
)


def undated(texts: list[str]) -> list[str]:
    """Return the texts with # for the parts of each date, so that `March 2024` and `May 2025` are equal."""
    plain = list(map(folded, texts))
    months = month_numbers(word for text in plain for word in re.findall(r"[^\W\d_]+", text))
    return [
        re.sub(
            r"\d+|[^\W\d_]+", lambda word: "#" if word[0].isdigit() or word[0] in months else word[0], text
        )
        if YEAR.search(text) or period != PeriodLabel()
        else text
        for text, period in zip(plain, read_periods(texts), strict=True)
    ]


def _titles(table: Table) -> list[str]:
    return undated([table.sheet.grid.sheet, table.sheet.grid.title, *table.titles])


def _corners(sheet: Sheet, rows: np.ndarray, layout: TableLayout) -> list[tuple[str, ...]]:
    """What each row has in the columns without figures, and the kind of its first other cell."""
    stub = [layout.left + strip.place for strip in layout.columns]
    first = next(column for column in range(layout.left, layout.right) if column not in stub)
    texts, positions = sheet.grid.distinct(sheet.grid.codes[np.ix_(rows, stub)])
    cells = np.array(undated(texts.tolist()), object)[positions]
    return [(*row, str(kind)) for row, kind in zip(cells, sheet.kinds[rows, first], strict=True)]


def take_bearings(file: File, layout: Layout) -> None:
    """Record in each of the layout's tables what it will be known by in a later file."""
    for one in layout.tables:
        table = file.table(one)
        one.corner, one.titles = _corners(file.sheet(one.sheet), table.header, one), _titles(table)
        selection = file.selection(one, layout.tables)
        one.labels = {
            field.title: field.labels[:MOST_LABELS] for field in (*selection.fields, selection.month)
        }


def fit(file: File, earlier: Layout) -> Layout:
    """Return the `earlier` layout with its tables where they stand in this file, or raise a MisfitError."""
    layout = replace(earlier, tables=[], other_sheets=[])
    others = {other.name: other for other in earlier.other_sheets}
    for number, grid in enumerate(file.grids):
        if other := others.get(grid.sheet):
            _require(grid.hidden == (other.reason == HIDDEN))
            _require(other.reason != NO_MONTHS or other.cells == np.count_nonzero(grid.codes))
            layout.other_sheets.append(other)
        else:
            _require(not grid.hidden)
            layout.tables += _locate(file, number, earlier.tables)
    for table in layout.tables:
        if not table.passed_over:
            _admit_labels(file.selection(table, layout.tables))
            if (selection := file.figures(table, layout.tables).selection).codes().size:
                settle_conventions(selection, table)
    return layout


def _require(fits: object) -> None:
    if not fits:
        raise MisfitError("it is not laid out as the source's last file was.")


def _locate(file: File, number: int, known: list[TableLayout]) -> list[TableLayout]:
    """The tables on one sheet, each with the layout of a `known` table that has its header and titles."""
    sheet, name = file.sheet(number), undated([file.grids[number].sheet])
    alike = [table for table in known if table.titles[:1] == name]
    width, tables = sheet.kinds.shape[1], []
    is_whole = all(table.left == 0 for table in alike)  # tables side by side cannot grow wider
    _require(alike and (is_whole or width == max(table.right for table in alike)))
    for left in sorted({table.left for table in alike}):
        starts: dict[int, list[TableLayout]] = {}
        for table in (table for table in alike if table.left == left):
            if table := _widened(table, width - table.right if is_whole else 0):
                for start in _header_starts(sheet, table):
                    starts.setdefault(start, []).append(table)
        _require(starts)
        top = 0
        for start, end in zip(sorted(starts), [*sorted(starts)[1:], len(sheet.kinds)], strict=True):
            moved = [_moved(sheet, table, number, top, start, end) for table in starts[start]]
            titled = [table for table in moved if _titles(Table(sheet, table)) == table.titles]
            _require(titled and len({table.passed_over for table in titled}) == 1)
            tables.append(deepcopy(titled[-1]))
            top = titled[-1].last + 1
    return tables


def _widened(table: TableLayout, growth: int) -> TableLayout | None:
    """The table with more or fewer columns of figures. None if it cannot have that many."""
    stub = [strip.place for strip in table.columns]
    values = np.setdiff1d(np.arange(table.right - table.left), stub)
    is_one_run = values[-1] - values[0] + 1 == len(values)
    if growth and (not is_one_run or table.column_decimals or len(values) + growth < 1):
        return None
    columns = [
        replace(strip, place=strip.place + growth * int(strip.place > values[-1])) for strip in table.columns
    ]
    return replace(table, right=table.right + growth, columns=columns)


def _header_starts(sheet: Sheet, table: TableLayout) -> list[int]:
    """The rows at which the table's header begins."""
    offsets = [strip.place - table.header[0].place for strip in table.header]
    first = next(one for one in range(table.right) if all(strip.place != one for strip in table.columns))
    starts = np.arange(len(sheet.kinds) - offsets[-1])
    for offset, corner in zip(offsets, table.corner, strict=True):  # by kind first, which leaves few
        starts = starts[sheet.kinds[starts + offset, table.left + first] == int(corner[-1])]
    for offset, corner in zip(offsets, table.corner, strict=True):
        starts = starts[
            np.array([found == corner for found in _corners(sheet, starts + offset, table)], bool)
        ]
    return starts.tolist()


def _moved(sheet: Sheet, table: TableLayout, number: int, top: int, start: int, end: int) -> TableLayout:
    """The table with its header at `start`, and its figures down to the last before the row `end`."""
    header = [replace(strip, place=strip.place - table.header[0].place + start) for strip in table.header]
    cells = Table(sheet, moved := replace(table, sheet=number, top=top, header=header))
    dated = np.zeros(len(sheet.kinds), bool)
    if cells.month_column is not None:
        dated = cells.sheet.have_months(cells.sheet.grid.codes[:, cells.month_column])
        dated &= np.count_nonzero(cells.sheet.kinds, axis=1) > 1
    is_data = dated | cells.sheet.figures_or_marks[:, cells.values].any(axis=1)
    below = np.flatnonzero(is_data[:end])
    _require(len(below) and below[-1] > header[-1].place)
    _require(not first_note(cells.sheet, is_data, cells.values, dated))
    return replace(moved, last=int(below[-1]))


def _admit_labels(selection: Selection) -> None:
    """Let in each new label that is a known one with another date, or is plainly one more name."""
    table = selection.table.layout
    for field in (*selection.fields, selection.month):
        known = table.labels.get(field.title, [])
        if not (new := sorted(set(field.labels) - set(known))):
            continue
        forms = dict(zip([*known, *new], undated([*known, *new]), strict=True))
        skips = [skip.labels[field.title] for skip in table.skips if field.title in skip.labels]
        kept = {forms[label] for label in set(known).difference(*skips)}
        for skipped in skips:
            own = {forms.get(label) for label in skipped}
            alike = [label for label in new if forms[label] in own]
            _require(kept.isdisjoint(forms[label] for label in alike))
            skipped += alike
        names = set(new).difference(*skips) - {
            label for label in new if forms[label] in kept and "#" in forms[label]
        }
        _require(
            not names
            or (field is not selection.month and len(known) > 1 and _are_names(selection, field, names))
        )
        table.labels[field.title] = field.labels[:MOST_LABELS]


def _are_names(selection: Selection, field: Field, labels: set[str]) -> bool:
    """Whether neither their words nor their figures suggest that some labels are other than markets."""
    labels = labels & set(field.take(np.flatnonzero(selection.kept[field.axis])).labels)
    rates = set(np.array(field.labels)[look_like_rates(selection, field)])
    return rates.isdisjoint(labels) and all(
        re.search(r"\w" if field.role == "code" else r"[^\W\d]", label)
        and not TELLING(label)
        and not any(unit_in(label))
        for label in labels
    )
