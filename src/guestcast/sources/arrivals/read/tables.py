"""A table where its layout places it: its titles, its fields of labels, and the cells that are kept."""

import re
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

import numpy as np

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import AXES, Axis, Field, last_marked, with_own_titles
from guestcast.sources.arrivals.layout import LONGER, Skip, Strip, TableLayout
from guestcast.sources.arrivals.sheet import EMPTY, FIGURE, MARK, YEAR, Sheet
from guestcast.sources.cells.grid import as_typed
from guestcast.sources.cells.periods import read_periods, split_year, undated

DITTO_MARKS = frozenset(['"', "''", "”", "〃", "-do-", "ditto"])
MOST_TITLE_ROWS = 30


class Table:
    """The parts of one table within its sheet."""

    def __init__(self, sheet: Sheet, layout: TableLayout) -> None:
        self.layout, self.sheet = layout, sheet.take_columns(layout.left, layout.right)
        self.header = np.array([strip.place for strip in layout.header])
        self.body = np.arange(self.header[-1] + 1, layout.last + 1)  # rows, with the headings among them
        self.stub = np.array([strip.place for strip in layout.columns], int)
        self.values = np.setdiff1d(np.arange(layout.right - layout.left), self.stub)  # columns of figures
        self.month_row, self.month_column = (
            next((strip.place for strip in strips if strip.role == "month"), None)
            for strips in (layout.header, layout.columns)
        )

    @cached_property
    def data(self) -> np.ndarray:
        """The body's rows but for its headings, which fill one cell that is no month."""
        sheet = self.sheet
        lone = self.body[(sheet.kinds[self.body] != EMPTY).sum(axis=1) == 1]
        lone = lone[~np.isin(sheet.kinds[np.ix_(lone, self.values)], (FIGURE, MARK)).any(axis=1)]
        if self.month_column is not None and len(lone):
            lone = lone[~sheet.have_months(sheet.grid.codes[lone, self.month_column])]
            # Where other years' rows hold their totals, the running year's is one of them and no heading.
            years = self.body[sheet.kinds[self.body, self.month_column] == YEAR]
            lone = lone if np.isin(years, lone).all() else np.setdiff1d(lone, years)
        rows = np.delete(self.body, lone - self.body[0])
        first = [text.strip("()-") for text in sheet.texts_of(rows[0])] if len(rows) > 1 else []
        numbers_the_columns = len(first) > 3 and first == [str(place + 1) for place in range(len(first))]
        return rows[1:] if numbers_the_columns else rows

    @cached_property
    def titles(self) -> list[str]:
        """The texts above the table, the nearest first. Of a header row, those with a digit in its corner."""
        sheet, titles = self.sheet, []
        for row in range(self.header[-1], self.layout.top - 1, -1)[:MOST_TITLE_ROWS]:
            if row in self.header and np.count_nonzero(sheet.kinds[row]) > 1:
                titles += [text for column in self.stub if re.search(r"\d", text := sheet.cell(row, column))]
            else:
                titles += sheet.texts_of(row)
        return titles

    @cached_property
    def footnotes(self) -> list[str]:
        """The lines of one cell each below the table."""
        below = range(self.layout.last + 1, len(self.sheet.kinds))[:MOST_TITLE_ROWS]
        lines = takewhile(lambda texts: len(texts) == 1, map(self.sheet.texts_of, below))
        return [text for (text,) in lines]

    @property
    def caption(self) -> str:
        """The nearest title that could name the table."""
        return next((title for title in self.titles if not words.is_remark(title)), "".join(self.titles[:1]))

    def undated_titles(self) -> list[str]:
        """Return the sheet's name and all the titles, without the dates in them."""
        return undated([self.sheet.grid.sheet, self.sheet.grid.title, *self.titles])

    def corner(self, rows: np.ndarray) -> list[tuple[int, list[str]]]:
        """Return for some rows the kind of their first cell among the figures, and their undated labels."""
        texts, positions = self.sheet.grid.distinct(self.sheet.grid.codes[np.ix_(rows, self.stub)])
        labels = np.array(undated(texts.tolist()), object)[positions].tolist()
        return list(zip(self.sheet.kinds[rows, self.values[0]].tolist(), labels, strict=True))

    def written(self, strip: Strip, axis: Axis) -> Field:
        """Return a strip's labels as they stand, but for ditto marks."""
        cells = (self.data, strip.place) if axis == "rows" else (strip.place, self.values)
        texts, at = self.sheet.grid.distinct(self.sheet.grid.codes[cells])
        role = strip.role if strip.role in ("code", "heading") else "label"
        field = Field(strip.title, axis, [as_typed(text) for text in texts.tolist()], at, role, strip.titled)
        if DITTO_MARKS.isdisjoint(field.labels):
            return field
        return field.take(last_marked(~field.has(DITTO_MARKS)).clip(0))

    def levels(self, axis: Axis) -> list[tuple[Strip, Field]]:
        """Return an axis's labels from the outermost in. An indented column is joined to the one before."""
        levels: list[tuple[Strip, Field]] = []
        for strip in self.layout.columns if axis == "rows" else self.layout.header:
            if strip.role in ("flag", "unread") or not any((field := self.written(strip, axis)).labels):
                continue
            if strip.indented and levels:
                first, outer = levels.pop()
                group = replace(outer.carried_forward(), title=f"group {len(levels) + 1}", role="heading")
                levels += [(Strip(first.place), group), (first, outer.with_texts(outer.texts + field.texts))]
            else:
                levels.append((strip, field))
        return levels


class Selection:
    """A table's fields of labels, and which of its rows and columns are left out, and why."""

    def __init__(self, table: Table, only_month: str) -> None:
        """`only_month` is the month of a table that has no strip of them."""
        self.table, self.sheet = table, table.sheet
        levels = [level for axis in AXES for level in _filled_in(table.levels(axis))]
        only = Field.from_labels([only_month] * len(table.data), "month", "rows")
        month = next((field for strip, field in levels if strip.role == "month"), only)
        fields = [*_heading_fields(table), *(field for _, field in levels if field is not month)]
        fields = [part for field in fields if any(field.labels) for part in _unpacked(field)]
        *self.fields, self.month = with_own_titles([*fields, month])
        self.titles = [field.title for field in self.fields]  # as the file has them, for the filters
        self.kept = {"rows": np.ones(len(table.data), bool), "columns": np.ones(len(table.values), bool)}
        self.longer = {axis: ~kept for axis, kept in self.kept.items()}  # the totals over months
        self.reasons: dict[str, list[str]] = {}  # the labels skipped for each reason

    def leave_out(self, field: Field, positions: np.ndarray, reason: str) -> None:
        """Leave out some positions on a field's axis, and report them by their labels in that field."""
        positions = positions & self.kept[field.axis]
        if positions.any():
            self.kept[field.axis] = self.kept[field.axis] & ~positions
            self.longer[field.axis] |= positions & (reason == LONGER)
            firsts = np.flatnonzero(positions)[np.unique(field.at[positions], return_index=True)[1]]
            labels = [field.labels[field.at[first]] or self._place(field.axis, first) for first in firsts]
            self.reasons.setdefault(reason, []).extend(labels)

    def follow(self, skips: list[Skip]) -> None:
        """Leave out what a layout skips."""
        fields = {field.title: field for field in (*self.fields, self.month)}
        for skip in (skip for skip in skips if skip.labels.keys() <= fields.keys()):
            marks = [fields[title].has(labels) for title, labels in skip.labels.items()]
            self.leave_out(fields[next(iter(skip.labels))], np.all(marks, axis=0), skip.reason)

    def codes(self, axis: Axis = "rows", positions: np.ndarray | bool = True) -> np.ndarray:
        """Return the cells still kept, among some positions of one axis."""
        kept = self.kept | {axis: self.kept[axis] & positions}
        cells = np.ix_(self.table.data[kept["rows"]], self.table.values[kept["columns"]])
        return self.sheet.grid.codes[cells]

    def _place(self, axis: Axis, position: int) -> str:
        if axis == "rows":
            return self.sheet.row_name(self.table.data[position])
        return self.sheet.column_name(self.table.values[position])


def _filled_in(levels: list[tuple[Strip, Field]]) -> list[tuple[Strip, Field]]:
    """The levels, with each label that is written once for a group, as in a merged cell, carried over it."""
    result, restarts = [], None
    for number, (strip, written) in enumerate(levels):
        field = written
        if strip.spans and strip.role == "month" and field.axis == "rows":
            field = field.carried_forward()
        elif strip.spans:
            field = field.carried_forward(restarts)
            for _, inner in () if written.filled[-1] else levels[number + 1 :]:
                field = short_of_grand_total(field, inner)
            if field.role != "heading":  # an inner group ends where this one does
                restarts = written.filled if restarts is None else restarts | written.filled
        result.append((strip, field))
    return result


def short_of_grand_total(outer: Field, inner: Field) -> Field:
    """Return `outer` with no label over a last `Total` of `inner` that is the whole table's."""
    groups = outer.at[inner.at == inner.at[-1]]
    is_grand = len(groups) == 1 or (groups == outer.at[-1]).sum() > 1
    if words.TOTAL(inner.labels[inner.at[-1]]) and is_grand and len(outer.labels) > 1:
        return outer.with_texts([*outer.texts[:-1], ""])
    return outer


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
