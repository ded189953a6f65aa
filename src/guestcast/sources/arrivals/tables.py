"""Cutting a sheet into tables: titles, header rows, label columns and the figures between them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from guestcast.errors import RefusedFileError
from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.month_lines import MonthLines
from guestcast.sources.arrivals.sheet import EMPTY, FIGURE, MARK, TEXT, YEAR, Sheet
from guestcast.sources.cells.periods import read_periods, resembles_month

LABEL, HEADER, DATA = range(3)  # a LABEL row has nothing where the figures go: a title, a heading or a note


@dataclass(frozen=True)
class Table:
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
        rows = np.delete(self.body, lone - self.body[0])
        return rows[1:] if len(rows) > 1 and self._numbers_the_columns(rows[0]) else rows

    def _numbers_the_columns(self, row: int) -> bool:
        """As some offices print (1) (2) (3) under the header."""
        cells = [text.strip("()-") for text in self.sheet.texts_of(row)[:100]]
        return len(cells) > 3 and cells == [str(number + 1) for number in range(len(cells))]

    @property
    def captions(self) -> list[str]:
        """The titles that could name the table."""
        return [title for title in self.titles if not words.is_remark(title)] or self.titles


def cut_tables(sheet: Sheet, months: MonthLines, layout: Layout, notes: list[str]) -> list[Table]:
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
    figures = (sheet.kinds[:, previous:column] == FIGURE).mean(axis=0) > 0.1
    return previous + int(np.flatnonzero(figures)[-1]) + 1


def _has_month(sheet: Sheet, codes: np.ndarray) -> np.ndarray:
    texts, positions = sheet.grid.distinct(codes)
    return np.array([bool(period.month) for period in read_periods(texts.tolist())])[positions]


def _row_roles(sheet: Sheet, values: np.ndarray) -> np.ndarray:
    kinds = sheet.kinds[:, values]
    text, figures = (kinds == TEXT).sum(axis=1), ((kinds == FIGURE) | (kinds == YEAR)).sum(axis=1)
    # A few codes among many names, or years beside "Change", still make a header.
    header = (text > 0) & (((kinds == FIGURE) | (kinds == MARK)).sum(axis=1) < text)
    return np.select([header, (figures > 0) | (kinds == MARK).any(axis=1)], [HEADER, DATA], LABEL)


def _only_years(sheet: Sheet, values: np.ndarray) -> np.ndarray:
    kinds = sheet.kinds[:, values]
    return (kinds == YEAR).any(axis=1) & ~((kinds == FIGURE) | (kinds == MARK)).any(axis=1)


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
    roles = _roles_down(sheet, values, dated, with_figures)
    tables = []
    for titles, header, body in _blocks(sheet, _as_stated(sheet, roles, layout), values):
        if dated[body].any():
            tables.append(
                Table(sheet, titles, header, body, _others(sheet, values), values, month_column=column)
            )
        else:
            notes.append(_skipped_block(sheet, header, body))
    return tables


def _roles_down(sheet: Sheet, values: np.ndarray, dated: np.ndarray, with_figures: np.ndarray) -> np.ndarray:
    roles = _row_roles(sheet, values)
    first = int(np.argmax(with_figures & (roles == DATA)))
    # A row with a month is data even if its figure is a word, and so it is rejected and not lost in the
    # header.
    while first > 1 and dated[first - 1] and (roles[: first - 1] == HEADER).any():
        first -= 1
    roles[first:][dated[first:] & (roles[first:] == HEADER)] = DATA
    for row in np.flatnonzero((roles == DATA) & ~dated & _only_years(sheet, values)).tolist():
        if _heads_months(sheet, row, values, dated):
            roles[row] = HEADER
    for row in np.flatnonzero(roles[:first] == DATA).tolist():
        if words.REMARK(label := sheet.texts_of(row)[0]) or words.CODE(label):
            roles[row] = HEADER
    # Series named 101 and 102 have a header of figures.
    above = np.flatnonzero(roles[:first] == DATA)
    if len(above) == 1 and not dated[above[0]] and not (roles[:first] == HEADER).any():
        roles[above[0]] = HEADER
    return roles


def _value_columns(sheet: Sheet, rows: np.ndarray, month_column: int | None) -> np.ndarray:
    kinds = sheet.kinds[rows]
    figures, text = ((kinds == FIGURE) | (kinds == YEAR)).sum(axis=0), (kinds == TEXT).sum(axis=0)
    numeric = (figures > text / 2) | (text == 0)
    if month_column is not None:
        # Numbers left of the months are years, codes or row numbers, unless the months come last.
        if (numeric & (kinds == FIGURE).any(axis=0))[month_column + 1 :].any():
            numeric[:month_column] &= False
        numeric[month_column] = False
    return np.flatnonzero(numeric)


def _heads_months(sheet: Sheet, row: int, values: np.ndarray, dated: np.ndarray) -> bool:
    """Whether a row of years is a header, and not a total that happens to be about 2,000."""
    labels = [sheet.cell(row, column) for column in np.setdiff1d(np.flatnonzero(sheet.kinds[row]), values)]
    if any(period.year or period.longer for period in read_periods(labels)):
        return False
    is_total = any(words.TOTAL(label) and not words.YEAR(label) for label in labels)
    return not dated[:row].any() or (not is_total and (sheet.kinds[row, values] == YEAR).sum() > 1)


def _as_stated(sheet: Sheet, roles: np.ndarray, layout: Layout) -> np.ndarray:
    if not layout.header_rows:
        return roles
    lines = sheet.grid.lines
    stated = np.isin(lines, layout.header_rows)
    if not stated.any():
        raise RefusedFileError(
            f"{sheet.where} has nothing on the lines in header_rows. Correct that setting."
        )
    return np.select([stated, lines < max(layout.header_rows)], [HEADER, LABEL], roles)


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
        rows = range(run[-1], top - 1, -1)
        titles = [text for row in rows[:30] for text in _title_texts(sheet, row, roles[row], values)]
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
    dated = {row: _has_month(sheet, sheet.grid.codes[row]) for row in rows}
    values = _columns_from_the_first_month(sheet, dated)
    roles = _row_roles(sheet, values)
    for row in (np.flatnonzero((roles[1:] == HEADER) & (roles[:-1] == DATA)) + 1).tolist():
        cells = sheet.grid.codes[row, values]
        if len(set(cells[cells != 0])) == 1 < np.count_nonzero(cells):
            roles[row] = DATA  # "closed" in every month
    roles[list(rows)] = HEADER
    for row in np.flatnonzero((roles == DATA) & _only_years(sheet, values)).tolist():
        if _is_year_header(sheet, row, values, rows, roles):
            roles[row] = HEADER
    tables = []
    for titles, header, body in _blocks(sheet, _as_stated(sheet, roles, layout), values):
        if month_rows := [row for row in rows if row in header]:
            month_row = max(month_rows, key=lambda row: (dated[row].sum(), (sheet.kinds[row] == TEXT).sum()))
            tables.append(
                Table(sheet, titles, header, body, _others(sheet, values), values, month_row=month_row)
            )
        else:
            notes.append(_skipped_block(sheet, header, body))
    return tables


def _columns_from_the_first_month(sheet: Sheet, dated: dict[int, np.ndarray]) -> np.ndarray:
    """But for names repeated on the right, often in a second language."""
    top, months = min(dated), np.flatnonzero(np.any(list(dated.values()), axis=0))
    # Under column numbers, 1 stands over the names.
    months = months[
        np.argmax(
            sheet.figures[top:, months].sum(axis=0)
            >= (sheet.kinds[top:, months] == TEXT).sum(axis=0) - len(dated)
        ) :
    ]
    first = months[0] - (months[0] > 1 and resembles_month(sheet.cell(top, months[0] - 1)))
    below = sheet.kinds[top:, first:]
    wordy = (below == TEXT).sum(axis=0) > np.maximum(
        np.isin(below, (FIGURE, YEAR, MARK)).sum(axis=0), 3 * len(dated)
    )
    columns = np.arange(first, sheet.kinds.shape[1])
    return columns[~wordy | (columns <= months[-1])]


def _others(sheet: Sheet, columns: np.ndarray) -> np.ndarray:
    return np.setdiff1d(np.arange(sheet.kinds.shape[1]), columns)


def _is_year_header(
    sheet: Sheet, row: int, values: np.ndarray, month_rows: tuple[int, ...], roles: np.ndarray
) -> bool:
    """Whether a row of figures from 1950 to 2099 holds years, and not a small market's arrivals."""
    codes = sheet.grid.codes[row, values[sheet.kinds[row, values] == YEAR]]
    years = sheet.parts.digits.take(codes).astype(int).to_numpy()
    sparse_or_repeated = len(set(years)) <= len(values) / 2 and np.ptp(years) < 2 * len(set(years)) + 5
    if any(0 < below - row <= 2 and (roles[row + 1 : below] == HEADER).all() for below in month_rows):
        return bool(row < month_rows[0] or sparse_or_repeated)
    if row - 1 in month_rows:  # each month over this year and last
        labels = [sheet.cell(row, column) for column in range(values[0])]
        months = int(np.count_nonzero(sheet.kinds[row - 1, values]))
        return (
            not any(labels) or any(map(words.YEAR, labels)) or (len(set(years)) > 1 and months < len(values))
        )
    return len(years) > 2 and set(np.diff(years)) in ({1}, {-1})
