"""The labels of a table's rows and columns, with merged cells, indents and packed cells undone."""

from dataclasses import replace

import numpy as np

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.columns import headings
from guestcast.sources.arrivals.fields import Field, combinations, last_marked
from guestcast.sources.arrivals.sheet import EMPTY, TEXT
from guestcast.sources.arrivals.tables import Table
from guestcast.sources.cells.periods import read_periods, split_year

DITTO_MARKS = frozenset(['"', "''", "”", "〃", "-do-", "ditto"])
# A label written once for a group of rows leaves its field sparse. These are shares of the rows.
SPARSE, SPARSE_MONTHS, SPARSE_OVER_REPEATS, FULL = 0.5, 0.7, 0.8, 0.9
REPEATING = 0.1  # with more rows that repeat the label above, a blank is no ditto


def read_axes(table: Table) -> tuple[Field | None, list[Field]]:
    """Return the table's field of months, if it has one, and its other fields of labels."""
    month_down, stub = _stub_fields(table)
    month_across, header = _header_fields(table)
    fields = [*_heading_fields(table), *stub, *header]
    return month_down or month_across, [
        part for field in fields if any(field.labels) for part in _unpacked(field)
    ]


def _stub_fields(table: Table) -> tuple[Field | None, list[Field]]:
    sheet, titles = table.sheet, headings(table)
    fields: list[Field] = []
    month = None
    for column in table.stub:
        title = titles[column] or f"rows {len(fields) + 1}"
        codes = sheet.grid.codes[table.data, column]
        field = Field.of(sheet, codes, title, "rows", titled=bool(titles[column]))
        if not DITTO_MARKS.isdisjoint(field.labels):
            field = field.take(last_marked(~field.where(DITTO_MARKS.__contains__)).clip(0))
        if column == table.month_column:
            month = field
        elif not words.REMARK(title):
            is_digits = not (sheet.kinds[table.data, column] == TEXT).any()
            fields.append(replace(field, role="code") if is_digits else field)
    if month and month.filled.mean() < SPARSE_MONTHS and any(field.filled.mean() > FULL for field in fields):
        month = month.carried_forward()
    return month, _with_outer_labels(_without_indents(fields), month)


def _without_indents(fields: list[Field]) -> list[Field]:
    """The fields, with names that are indented by a column joined to the column on their left."""
    merged: list[Field] = []
    for field in (field for field in fields if any(field.labels)):
        outer = merged[-1] if merged else None
        if outer and outer.role == field.role == "label" and not (outer.filled & field.filled).any():
            group = replace(outer.carried_forward(), title=f"group {len(merged)}", role="heading")
            merged[-1:] = [group, outer.with_texts(outer.texts + field.texts)]
        else:
            merged.append(field)
    return merged


def _with_outer_labels(fields: list[Field], month: Field | None) -> list[Field]:
    """The fields, with each label that stands only on its group's first row carried over the rest."""
    restarts, result = None, []
    for number, field in enumerate(fields):
        inner = [*(one for one in fields[number + 1 :] if one.role != "heading"), *([month] if month else [])]
        filled = field.filled
        if field.role != "heading" and inner and _is_sparse(field, inner):
            field = _spanning(field, inner[0], restarts)
            restarts = filled if restarts is None else restarts | filled
        result.append(field)
    return result


def _is_sparse(field: Field, inner: list[Field]) -> bool:
    filled = field.filled
    if filled.all() or (filled[1:] & (field.at[1:] == field.at[:-1])).mean() > REPEATING:
        return False
    repeats = combinations(inner, len(filled)).max() + 1 < len(filled)
    return bool(filled[:3].any() and filled.mean() <= (SPARSE_OVER_REPEATS if repeats else SPARSE))


def _spanning(field: Field, inner: Field, restarts: np.ndarray | None) -> Field:
    """The field carried forward, except onto a last `Total` that no other group has."""
    carried = field.carried_forward(restarts)
    return carried if field.filled[-1] else short_of_grand_total(carried, inner)


def short_of_grand_total(outer: Field, inner: Field) -> Field:
    """Return `outer` with no label over a last `Total` of `inner` that is the whole table's."""
    groups = outer.at[inner.at == inner.at[-1]]
    is_grand = len(groups) == 1 or (groups == outer.at[-1]).sum() > 1
    if words.TOTAL(inner.labels[inner.at[-1]]) and is_grand and len(outer.labels) > 1:
        return outer.blanked(np.arange(len(outer.at)) == len(outer.at) - 1)
    return outer


def _header_fields(table: Table) -> tuple[Field | None, list[Field]]:
    sheet = table.sheet
    titles = {row: _corner(table, row) for row in table.header if sheet.kinds[row, table.values].any()}
    titles = {row: title for row, title in titles.items() if not words.REMARK(title)}
    written = [
        Field.of(
            sheet,
            sheet.grid.codes[row, table.values],
            title or f"columns {len(titles) - number}",
            "columns",
            bool(title),
        )
        for number, (row, title) in enumerate(titles.items())
    ]
    month, fields, restarts = None, [], np.zeros(len(table.values), bool)
    for row, field in zip(titles, written, strict=True):
        is_upper = field is not written[-1]
        is_title = is_upper and field.filled.sum() == 1 and row != table.month_row
        spanning = _spanning(field, written[-1], restarts) if is_upper else field
        restarts = restarts if is_title else restarts | field.filled
        if row == table.month_row:
            month = spanning
        elif not is_title:
            fields.append(replace(spanning, role="code" if words.CODE(field.title) else "label"))
        elif not words.is_remark(max(field.labels)):
            fields.append(replace(spanning, role="heading"))
    return month, fields


def _corner(table: Table, row: int) -> str:
    """What a header row is called, as `Unit` is.

    On the lowest row such a cell heads its own column instead.
    """
    cells = [column for column in table.stub if table.sheet.kinds[row, column] != EMPTY]
    text = table.sheet.cell(row, cells[0]) if len(cells) == 1 else ""
    named = (words.REMARK(text) or words.CODE(text) or words.UNIT(text)) and cells[0] < table.values[0]
    below = table.sheet.kinds[table.header[table.header > row]][:, cells].any()
    return text if (named and len(table.header) > 1) or below else ""


def _heading_fields(table: Table) -> list[Field]:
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
    fields = []
    for title, chosen in (("year heading", is_year), ("part", is_upper), ("section", ~is_year & ~is_upper)):
        marks = np.isin(table.body, rows[chosen])
        labels = np.full(len(table.body) + 1, "", object)
        labels[:-1][marks] = np.array(texts, object)[chosen]
        over_data = labels[last_marked(marks)][is_data]
        fields.append(Field.from_labels(over_data, title, "rows", "heading"))
    return fields


def _unpacked(field: Field) -> list[Field]:
    """The fields packed in one, as in Eurostat's `unit,geo` or the ABS's `measure ; country ; kind ;`."""
    titles = [title.strip() for title in field.title.partition("\\")[0].split(",")]
    mark = "," if len(titles) > 1 else ";"
    if mark not in field.labels[0]:
        return [field]
    parts = [[part.strip() for part in label.rstrip(mark).split(mark)] for label in field.labels]
    count = len(titles) if mark == "," else len(parts[0])
    if count == 1 or any(len(each) != count for each in parts):
        return [field]
    titles = titles if mark == "," else [f"{field.title} {number + 1}" for number in range(count)]
    return [
        replace(field.renamed(labels), title=title)
        for title, labels in zip(titles, zip(*parts, strict=True), strict=True)
    ]
