"""Cutting a sheet into tables: titles, header rows, label columns and the figures between them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.month_finding import MonthPositions, periods_in
from guestcast.sources.arrivals.row_roles import (
    DATA,
    HEADER,
    LABEL,
    as_stated,
    mark_footer,
    roles_across,
    roles_down,
)
from guestcast.sources.arrivals.sheet import EMPTY, FIGURE, MARK, TEXT, YEAR, Sheet
from guestcast.sources.cells.periods import read_periods, resembles_month

FIGURE_SHARE = 0.1  # of its cells, for the last column of a table that has another beside it
MOST_TITLE_ROWS = 30


@dataclass(frozen=True)
class Table:
    """The positions of one table's parts within its sheet."""

    sheet: Sheet
    titles: list[str]  # the nearest first
    header: np.ndarray  # rows
    body: np.ndarray  # rows, with the headings among them
    stub: np.ndarray  # columns of labels
    values: np.ndarray  # columns of figures
    month_row: int | None = None
    month_column: int | None = None

    @cached_property
    def data(self) -> np.ndarray:
        """The body's rows but for its headings, which fill one cell that is no month."""
        sheet = self.sheet
        lone = self.body[(sheet.kinds[self.body] != EMPTY).sum(axis=1) == 1]
        lone = lone[~np.isin(sheet.kinds[np.ix_(lone, self.values)], (FIGURE, MARK)).any(axis=1)]
        if self.month_column is not None and len(lone):
            lone = lone[~_has_month(sheet, sheet.grid.codes[lone, self.month_column])]
            # Where other years' rows hold their totals, the running year's is one of them and no heading.
            years = self.body[sheet.kinds[self.body, self.month_column] == YEAR]
            lone = lone if np.isin(years, lone).all() else np.setdiff1d(lone, years)
        rows = np.delete(self.body, lone - self.body[0])
        return rows[1:] if len(rows) > 1 and self._numbers_the_columns(rows[0]) else rows

    def _numbers_the_columns(self, row: int) -> bool:
        """Whether a row only numbers the columns, as (1) (2) (3) under a header does."""
        cells = [text.strip("()-") for text in self.sheet.texts_of(row)[:100]]
        return len(cells) > 3 and cells == [str(number + 1) for number in range(len(cells))]

    @property
    def captions(self) -> list[str]:
        """The titles that could name the table."""
        return [title for title in self.titles if not words.is_remark(title)] or self.titles


def cut_tables(sheet: Sheet, months: MonthPositions, layout: Layout, notes: list[str]) -> list[Table]:
    """Return the sheet's tables, which may stand side by side or one below another."""
    if months.rows:
        return _tables_across(sheet, months.rows, layout, notes)
    if not months.columns:
        return _tables_down(sheet, None, layout, notes)
    edges = [0, *(_start_of_table(sheet, *pair) for pair in pairwise(months.columns)), sheet.kinds.shape[1]]
    return [
        table
        for column, (left, right) in zip(months.columns, pairwise(edges), strict=True)
        for table in _tables_down(sheet.take_columns(slice(left, right)), column - left, layout, notes)
    ]


def _start_of_table(sheet: Sheet, previous: int, column: int) -> int:
    figures = (sheet.kinds[:, previous:column] == FIGURE).mean(axis=0) > FIGURE_SHARE
    return previous + int(np.flatnonzero(figures)[-1]) + 1


def _has_month(sheet: Sheet, codes: np.ndarray) -> np.ndarray:
    texts, positions = sheet.grid.distinct(codes)
    return np.array([bool(period.month) for period in read_periods(texts.tolist())])[positions]


def _tables_down(sheet: Sheet, column: int | None, layout: Layout, notes: list[str]) -> list[Table]:
    figures = sheet.figures
    if column is None:
        dated = (sheet.kinds == FIGURE).any(axis=1) & (sheet.kinds == TEXT).any(axis=1)
    else:
        figures[:, column] = False
        dated = _has_month(sheet, sheet.grid.codes[:, column]) & ((sheet.kinds != EMPTY).sum(axis=1) > 1)
    with_figures = dated & figures.any(axis=1)
    if not with_figures.any() or not len(values := _value_columns(sheet, with_figures, column)):
        return []
    roles = roles_down(sheet, values, dated, with_figures)
    mark_footer(sheet, roles, values, dated, notes)
    tables = []
    for titles, header, body in _blocks(sheet, as_stated(sheet, roles, layout), values):
        if dated[body].any():
            tables.append(
                Table(sheet, titles, header, body, _others(sheet, values), values, month_column=column)
            )
        else:
            notes.append(_skipped_block(sheet, header, body))
    return tables


def _value_columns(sheet: Sheet, rows: np.ndarray, month_column: int | None) -> np.ndarray:
    kinds = sheet.kinds[rows]
    figures, text = ((kinds == FIGURE) | (kinds == YEAR)).sum(axis=0), (kinds == TEXT).sum(axis=0)
    numeric = (figures > text / 2) | (text == 0)
    for column in np.flatnonzero(~numeric & (kinds == FIGURE).any(axis=0)):
        numeric[column] = sheet.has_one_word((rows, column))
    if month_column is not None:
        # Numbers left of the months are years, codes or row numbers, unless the months come last.
        if (numeric & (kinds == FIGURE).any(axis=0))[month_column + 1 :].any():
            numeric[:month_column] &= False
        numeric[month_column] = False
    return np.flatnonzero(numeric)


def _blocks(
    sheet: Sheet, roles: np.ndarray, values: np.ndarray
) -> list[tuple[list[str], np.ndarray, np.ndarray]]:
    """Each run of header rows, with the titles above it and the rows below it down to the last figure."""
    data, headers = np.flatnonzero(roles == DATA), np.flatnonzero(roles == HEADER)
    next_data = np.searchsorted(data, headers)
    runs = [headers[next_data == start] for start in np.unique(next_data) if start < len(data)]
    # Below the first header, one cell of text over several columns is a heading within the table.
    lone = [
        len(values) > 1 and (sheet.kinds[np.ix_(run, values)] != EMPTY).sum(axis=1).max() == 1 for run in runs
    ]
    first = lone.index(False) if False in lone else 0
    runs = [run for number, run in enumerate(runs) if number == first or not lone[number]]
    blocks, top = [], 0
    for run, following in pairwise([*runs, np.array([len(roles)])]):
        last = data[data < following[0]][-1]
        rows = range(run[-1], top - 1, -1)[:MOST_TITLE_ROWS]
        titles = [text for row in rows for text in _title_texts(sheet, row, roles[row], values)]
        blocks.append((titles, run, np.arange(run[-1] + 1, last + 1)))
        top = last + 1
    return blocks


def _title_texts(sheet: Sheet, row: int, role: int, values: np.ndarray) -> list[str]:
    if role == LABEL or (sheet.kinds[row] != EMPTY).sum() == 1:
        return sheet.texts_of(row)
    corner = np.setdiff1d(np.flatnonzero(sheet.kinds[row]), values)
    return [text for column in corner if any(map(str.isdigit, text := sheet.cell(row, column)))]


def _skipped_block(sheet: Sheet, header: np.ndarray, body: np.ndarray) -> str:
    lines = sheet.grid.lines
    return f"Skipped lines {lines[header[0]]} to {lines[body[-1]]} of {sheet.where}: a table with no months."


def _tables_across(sheet: Sheet, rows: tuple[int, ...], layout: Layout, notes: list[str]) -> list[Table]:
    dated = {row: _months_in_row(sheet, row) for row in rows}
    values = _columns_from_the_first_month(sheet, dated)
    roles = roles_across(sheet, values, rows)
    mark_footer(sheet, roles, values, np.zeros(len(roles), bool), notes)
    tables = []
    for titles, header, body in _blocks(sheet, as_stated(sheet, roles, layout), values):
        if month_rows := [row for row in rows if row in header]:
            month_row = max(month_rows, key=lambda row: (dated[row].sum(), (sheet.kinds[row] == TEXT).sum()))
            tables.append(
                Table(sheet, titles, header, body, _others(sheet, values), values, month_row=month_row)
            )
        else:
            notes.append(_skipped_block(sheet, header, body))
    return tables


def _months_in_row(sheet: Sheet, row: int) -> np.ndarray:
    """Mark a row's months. Before months with years, a bare 1 is the row's own number."""
    periods = periods_in(sheet, sheet.grid.codes[row])
    first = next((place for place, period in enumerate(periods) if period.month and period.year), 0)
    return np.array(
        [bool(one.month) and (place >= first or not one.weak) for place, one in enumerate(periods)]
    )


def _columns_from_the_first_month(sheet: Sheet, dated: dict[int, np.ndarray]) -> np.ndarray:
    """The columns of figures, without a last one of years, or of the names again in a second language."""
    top, months = min(dated), np.flatnonzero(np.any(list(dated.values()), axis=0))
    # Under column numbers, 1 stands over the names.
    names = (sheet.kinds[top:, months] == TEXT).sum(axis=0) - len(dated)
    months = months[np.argmax(sheet.figures[top:, months].sum(axis=0) >= names) :]
    first = months[0] - (months[0] > 1 and resembles_month(sheet.cell(top, months[0] - 1)))
    below = sheet.kinds[top:, first:]
    wordy = (below == TEXT).sum(axis=0) > np.maximum(
        sheet.figures_or_marks[top:, first:].sum(axis=0), 3 * len(dated)
    )
    columns = np.arange(first, sheet.kinds.shape[1])
    titled_year = np.array([words.YEAR(sheet.cell(top, column)) for column in columns])
    holds_years = titled_year & (below == YEAR).any(axis=0) & ~(below == FIGURE).any(axis=0)
    return columns[~(wordy | holds_years) | (columns <= months[-1])]


def _others(sheet: Sheet, columns: np.ndarray) -> np.ndarray:
    return np.setdiff1d(np.arange(sheet.kinds.shape[1]), columns)
