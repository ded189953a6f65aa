"""The labels of a table's rows and columns, with merged cells, indents and packed cells undone."""

from dataclasses import replace

import numpy as np

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.columns import headings
from guestcast.sources.arrivals.lines import Line, combinations, last_marked
from guestcast.sources.arrivals.sheet import EMPTY, TEXT
from guestcast.sources.arrivals.tables import Table
from guestcast.sources.cells.periods import read_periods, split_year

DITTO_MARKS = frozenset(['"', "''", "”", "〃", "-do-", "ditto"])


def read_axes(table: Table) -> tuple[Line | None, list[Line]]:
    """Return the table's line of months, if it has one, and its other lines of labels."""
    month_down, stub = _stub_lines(table)
    month_across, header = _header_lines(table)
    lines = [*_heading_lines(table), *stub, *header]
    return month_down or month_across, [
        part for line in lines if any(line.labels) for part in _unpacked(line)
    ]


def _stub_lines(table: Table) -> tuple[Line | None, list[Line]]:
    sheet, titles = table.sheet, headings(table)
    lines: list[Line] = []
    month = None
    for column in table.stub:
        title = titles[column] or f"rows {len(lines) + 1}"
        codes = sheet.grid.codes[table.data, column]
        line = Line.of(sheet, codes, title, "rows", titled=bool(titles[column]))
        if not DITTO_MARKS.isdisjoint(line.labels):
            line = line.take(last_marked(~line.where(DITTO_MARKS.__contains__)).clip(0))
        if column == table.month_column:
            month = line
        elif not words.REMARK(title):
            is_digits = not (sheet.kinds[table.data, column] == TEXT).any()
            lines.append(replace(line, role="code") if is_digits else line)
    if month and month.filled.mean() < 0.7 and any(line.filled.mean() > 0.9 for line in lines):
        month = month.carried_forward()
    return month, _with_outer_labels(_without_indents(lines), month)


def _without_indents(lines: list[Line]) -> list[Line]:
    """Names set one column further in are in the same list as those above them."""
    merged: list[Line] = []
    for line in (line for line in lines if any(line.labels)):
        outer = merged[-1] if merged else None
        if outer and outer.role == line.role == "label" and not (outer.filled & line.filled).any():
            both = Line.listing(outer.texts + line.texts, outer.title, "rows")
            group = replace(outer.carried_forward(), title=f"group {len(merged)}", role="heading")
            merged[-1:] = [group, replace(both, titled=outer.titled)]
        else:
            merged.append(line)
    return merged


def _with_outer_labels(lines: list[Line], month: Line | None) -> list[Line]:
    """A label written only on the first row of its group holds for the rest of it."""
    restarts, result = None, []
    for number, line in enumerate(lines):
        inner = [*(one for one in lines[number + 1 :] if one.role != "heading"), *([month] if month else [])]
        filled = line.filled
        if line.role != "heading" and inner and _is_sparse(line, inner):
            line = _spanning(line, inner[0], restarts)
            restarts = filled if restarts is None else restarts | filled
        result.append(line)
    return result


def _is_sparse(line: Line, inner: list[Line]) -> bool:
    filled = line.filled
    if filled.all() or (filled[1:] & (line.at[1:] == line.at[:-1])).mean() > 0.1:
        return False
    repeats = combinations(inner, len(filled)).max() + 1 < len(filled)
    return bool(filled[:3].any() and filled.mean() <= (0.8 if repeats else 0.5))


def _spanning(line: Line, inner: Line, restarts: np.ndarray | None) -> Line:
    """The line carried forward, except onto a last `Total` that no other group has."""
    carried = line.carried_forward(restarts)
    last = len(line.at) - 1
    groups = carried.at[inner.at == inner.at[last]]
    has_own = (groups == carried.at[last]).sum() > 1
    is_grand = words.TOTAL(inner.labels[inner.at[last]]) and (len(groups) == 1 or has_own)
    if is_grand and not line.filled[last] and len(carried.labels) > 1:
        return carried.blanked(np.arange(last + 1) == last)
    return carried


def _header_lines(table: Table) -> tuple[Line | None, list[Line]]:
    sheet = table.sheet
    titles = {row: _corner(table, row) for row in table.header if sheet.kinds[row, table.values].any()}
    titles = {row: title for row, title in titles.items() if not words.REMARK(title)}
    written = [
        Line.of(
            sheet,
            sheet.grid.codes[row, table.values],
            title or f"columns {len(titles) - number}",
            "columns",
            bool(title),
        )
        for number, (row, title) in enumerate(titles.items())
    ]
    month, lines, restarts = None, [], np.zeros(len(table.values), bool)
    for row, line in zip(titles, written, strict=True):
        is_upper = line is not written[-1]
        is_title = is_upper and line.filled.sum() == 1 and row != table.month_row
        spanning = _spanning(line, written[-1], restarts) if is_upper else line
        restarts = restarts if is_title else restarts | line.filled
        if row == table.month_row:
            month = spanning
        elif not is_title:
            lines.append(replace(spanning, role="code" if words.CODE(line.title) else "label"))
        elif not words.is_remark(max(line.labels)):
            lines.append(replace(spanning, role="heading"))
    return month, lines


def _corner(table: Table, row: int) -> str:
    """What a header row is called, as `Unit` is.

    On the lowest row such a cell heads its own column instead.
    """
    cells = [column for column in table.stub if table.sheet.kinds[row, column] != EMPTY]
    text = table.sheet.cell(row, cells[0]) if len(cells) == 1 else ""
    named = (words.REMARK(text) or words.CODE(text) or words.UNIT(text)) and cells[0] < table.values[0]
    below = table.sheet.kinds[table.header[table.header > row]][:, cells].any()
    return text if (named and len(table.header) > 1) or below else ""


def _heading_lines(table: Table) -> list[Line]:
    """Rows that head a part of the table: years, sections, and sections over sections."""
    is_data = np.zeros(len(table.body), bool)
    is_data[table.data - table.body[0]] = True
    rows = table.body[~is_data]
    texts = [table.sheet.texts_of(row)[0] for row in rows]
    if not texts:
        return []
    is_year = np.array(
        [
            bool(split_year(text) or (period.year and not period.month))
            for text, period in zip(texts, read_periods(texts), strict=True)
        ]
    )
    is_upper = np.isin(rows + 1, rows[~is_year]) & ~is_year
    lines = []
    for title, chosen in (("year heading", is_year), ("part", is_upper), ("section", ~is_year & ~is_upper)):
        marks = np.isin(table.body, rows[chosen])
        labels = np.full(len(table.body) + 1, "", object)
        labels[:-1][marks] = np.array(texts, object)[chosen]
        over_data = labels[last_marked(marks)][is_data]
        lines.append(Line.listing(over_data, title, "rows", "heading"))
    return lines


def _unpacked(line: Line) -> list[Line]:
    """Eurostat packs `unit,geo\\TIME_PERIOD` into one cell, and the ABS `measure ; country ; kind ;`."""
    titles = [title.strip() for title in line.title.partition("\\")[0].split(",")]
    mark = "," if len(titles) > 1 else ";"
    if mark not in line.labels[0]:
        return [line]
    parts = [[part.strip() for part in label.rstrip(mark).split(mark)] for label in line.labels]
    count = len(titles) if mark == "," else len(parts[0])
    if count == 1 or any(len(each) != count for each in parts):
        return [line]
    titles = titles if mark == "," else [f"{line.title} {number + 1}" for number in range(count)]
    return [
        replace(line.renamed(labels), title=title)
        for title, labels in zip(titles, zip(*parts, strict=True), strict=True)
    ]
