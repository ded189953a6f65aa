"""Where are the tables? A sheet is cut into titles, header rows, and the columns and rows of figures."""

from itertools import pairwise

import numpy as np

from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Axis
from guestcast.sources.arrivals.layout import Strip, TableLayout
from guestcast.sources.arrivals.sheet import EMPTY, FIGURE, MARK, TEXT, YEAR, Sheet
from guestcast.sources.cells.periods import read_periods, resembles_month

LABEL, HEADER, DATA = range(3)  # a LABEL row has nothing where the figures go: a title, a heading or a note
FIGURE_SHARE = 0.1  # of its cells, for the last column of a table that has another beside it


def find_tables(
    whole: Sheet, months: tuple[Axis, list[int]] | None, source: Source, notes: list[str]
) -> list[TableLayout]:
    """Return the sheet's tables, given what `find_months` found. Their strips' roles are still open."""
    month_rows = months[1] if months and months[0] == "rows" else []
    month_columns = months[1] if months and not month_rows else []
    edges = [0, *(_start_of_table(whole, *pair) for pair in pairwise(month_columns)), whole.kinds.shape[1]]
    tables = []
    for number, (left, right) in enumerate(pairwise(edges)):
        sheet = whole.take_columns(left, right)
        column = month_columns[number] - left if month_columns else None
        values, roles, dated = _across(sheet, month_rows) if month_rows else _down(sheet, column)
        if not len(values):
            continue
        if footer := first_note(sheet, roles == DATA, values, dated & (not month_rows)):
            roles[footer:] = LABEL
            notes.append(f"Skipped the notes from {sheet.row_name(footer)} of {sheet.where}.")
        stub = np.setdiff1d(np.arange(right - left), values).tolist()
        for top, rows, last in _blocks(sheet, _as_stated(sheet, roles, source), values):
            if not dated[rows[0] : last + 1].any():
                first, final = sheet.grid.lines[[rows[0], last]]
                notes.append(f"Skipped lines {first} to {final} of {sheet.where}: a table with no months.")
                continue
            month_row = max(set(month_rows) & set(rows), key=lambda row: _merit(sheet, row), default=None)
            header = [Strip(row, "month" if row == month_row else "label") for row in rows]
            columns = [Strip(place, "month" if place == column else "label") for place in stub]
            tables.append(TableLayout(0, left, right, top, last, header, columns))
    return tables


def _start_of_table(sheet: Sheet, previous: int, column: int) -> int:
    figures = (sheet.kinds[:, previous:column] == FIGURE).mean(axis=0) > FIGURE_SHARE
    return previous + int(np.flatnonzero(figures)[-1]) + 1


def _row_roles(sheet: Sheet, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's role by its cells alone, and the rows whose only figures could be years."""
    kinds = sheet.kinds[:, values]
    text, figures, marks = ((kinds == kind).sum(axis=1) for kind in (TEXT, FIGURE, MARK))
    # A few codes among many names, or years beside "Change", still make a header.
    header = (text > 0) & (figures + marks < text)
    for row in np.flatnonzero(header & (figures > 0)):
        header[row] = not sheet.has_one_word((row, values))
    roles = np.select([header, sheet.figures_or_marks[:, values].any(axis=1)], [HEADER, DATA], LABEL)
    return roles, np.flatnonzero((roles == DATA) & (figures + marks == 0))


def _down(sheet: Sheet, column: int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns of figures, each row's role, and the rows with a month, which is in `column` if any."""
    figures = sheet.figures
    if column is None:
        dated = (sheet.kinds == FIGURE).any(axis=1) & (sheet.kinds == TEXT).any(axis=1)
    else:
        figures[:, column] = False
        dated = sheet.dated_rows(column)
    with_figures = dated & figures.any(axis=1)
    values = _numeric_columns(sheet, with_figures, column) if with_figures.any() else np.arange(0)
    roles, years = _row_roles(sheet, values)
    first = int(np.argmax(with_figures & (roles == DATA)))
    # A row with a month is data even if its figure is a word, so that it is rejected and not lost.
    while first > 1 and dated[first - 1] and (roles[: first - 1] == HEADER).any():
        first -= 1
    roles[first:][dated[first:]] = DATA
    roles[[row for row in years[~dated[years]] if _heads_months(sheet, row, values, dated)]] = HEADER
    for row in np.flatnonzero(roles[:first] == DATA).tolist():
        if words.REMARK(label := sheet.texts_of(row)[0]) or words.CODE(label):
            roles[row] = HEADER
    above = np.flatnonzero(roles[:first] == DATA)
    if len(above) == 1 and not dated[above[0]] and not (roles[:first] == HEADER).any():
        roles[above[0]] = HEADER  # series named 101 and 102 have a header of figures
    return values, roles, dated


def _numeric_columns(sheet: Sheet, rows: np.ndarray, month_column: int | None) -> np.ndarray:
    kinds = sheet.kinds[rows]
    figures, text = ((kinds == FIGURE) | (kinds == YEAR)).sum(axis=0), (kinds == TEXT).sum(axis=0)
    numeric, has_counts = (figures > text / 2) | (text == 0), (kinds == FIGURE).any(axis=0)
    for column in np.flatnonzero(~numeric & has_counts):
        numeric[column] = sheet.has_one_word((rows, column))
    if month_column is not None:
        # Numbers left of the months are years, codes or row numbers, unless the months come last.
        numeric[:month_column] &= not (numeric & has_counts)[month_column + 1 :].any()
        numeric[month_column] = False
    return np.flatnonzero(numeric)


def _heads_months(sheet: Sheet, row: int, values: np.ndarray, dated: np.ndarray) -> bool:
    """Whether a row of years is a header, and not a total that happens to be about 2,000."""
    labels = [sheet.cell(row, column) for column in np.setdiff1d(np.flatnonzero(sheet.kinds[row]), values)]
    if any(period.year or period.longer for period in read_periods(labels)):
        return False
    is_total = any(words.TOTAL(label) and not words.YEAR(label) for label in labels)
    return not dated[:row].any() or (not is_total and (sheet.kinds[row, values] == YEAR).sum() > 1)


def _across(sheet: Sheet, month_rows: list[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns of figures, each row's role, and the rows of months."""
    values = _columns_from_the_first_month(sheet, month_rows)
    roles, years = _row_roles(sheet, values)
    for row in np.flatnonzero((roles[1:] == HEADER) & (roles[:-1] == DATA)) + 1:
        if np.count_nonzero(sheet.kinds[row, values] == TEXT) > 1 and sheet.has_one_word((row, values)):
            roles[row] = DATA  # "closed" in every month
    roles[month_rows] = HEADER
    for row in np.setdiff1d(years, month_rows).tolist():
        roles[row] = HEADER if _is_year_header(sheet, row, values, month_rows, roles) else DATA
    return values, roles, np.isin(np.arange(len(roles)), month_rows)


def _months_in_row(sheet: Sheet, row: int) -> np.ndarray:
    """Mark a row's months. Before months with years, a bare 1 is the row's own number."""
    periods = sheet.periods(sheet.grid.codes[row])
    first = next((place for place, period in enumerate(periods) if period.month and period.year), 0)
    return np.array(
        [bool(one.month) and (place >= first or not one.weak) for place, one in enumerate(periods)]
    )


def _merit(sheet: Sheet, row: int) -> tuple[int, int, int]:
    """Of several rows of months in one header, the fullest is read, and names before numbers."""
    return _months_in_row(sheet, row).sum(), (sheet.kinds[row] == TEXT).sum(), -row


def _columns_from_the_first_month(sheet: Sheet, rows: list[int]) -> np.ndarray:
    """The columns of figures, without a last one of years, or of the names again in a second language."""
    months = np.flatnonzero(np.any([_months_in_row(sheet, row) for row in rows], axis=0))
    top, kinds = rows[0], sheet.kinds[rows[0] :]
    texts, figures = (kinds == TEXT).sum(axis=0), sheet.figures[top:].sum(axis=0)
    months = months[
        np.argmax((figures >= texts - len(rows))[months]) :
    ]  # under (1) (2) (3), 1 heads the names
    first = months[0] - (months[0] > 1 and resembles_month(sheet.cell(top, months[0] - 1)))
    wordy = texts > np.maximum(sheet.figures_or_marks[top:].sum(axis=0), 3 * len(rows))
    only_years = (figures > 0) & ~(kinds == FIGURE).any(axis=0)
    beyond = [
        column
        for column in range(months[-1] + 1, len(texts))
        if not wordy[column] and not (only_years[column] and words.YEAR(sheet.cell(top, column)))
    ]
    return np.array([*range(first, months[-1] + 1), *beyond])


def _is_year_header(
    sheet: Sheet, row: int, values: np.ndarray, month_rows: list[int], roles: np.ndarray
) -> bool:
    """Whether a row of figures from 1950 to 2099 holds years, and not a small market's arrivals."""
    codes = sheet.grid.codes[row, values[sheet.kinds[row, values] == YEAR]]
    years = sheet.parts.digits.take(codes).astype(int).to_numpy()
    sparse_or_repeated = len(set(years)) <= len(values) / 2 and np.ptp(years) < 2 * len(set(years)) + 5
    if any(0 < below - row <= 2 and (roles[row + 1 : below] == HEADER).all() for below in month_rows):
        return bool(row < month_rows[0] or sparse_or_repeated)
    if row - 1 in month_rows:  # each month over this year and last
        labels = [sheet.cell(row, column) for column in range(values[0])]
        are_merged = not sheet.kinds[row - 1, values].all()
        return not any(labels) or any(map(words.YEAR, labels)) or (len(set(years)) > 1 and are_merged)
    return len(years) > 2 and set(np.diff(years)) in ({1}, {-1})


def first_note(sheet: Sheet, is_data: np.ndarray, values: np.ndarray, dated: np.ndarray) -> int:
    """Return the first row of the notes below a wide table if one has a figure, as a phone number; or 0."""
    full = np.flatnonzero(dated | (is_data & sheet.kinds[:, values[1:]].any(axis=1)))
    if len(values) < 3 or not len(full):
        return 0
    gaps = full[-1] + 1 + np.flatnonzero(np.diff(sheet.grid.lines[full[-1] :]) > 1)
    return int(gaps[0]) if len(gaps) and is_data[gaps[0] :].any() else 0


def _as_stated(sheet: Sheet, roles: np.ndarray, source: Source) -> np.ndarray:
    """The rows' roles under the setting `header_rows`. A sheet that contradicts it is refused."""
    if not source.header_rows:
        return roles
    stated = np.isin(sheet.grid.lines, source.header_rows)
    # When a publisher drops a title, the line that was the header is the first row of figures.
    took_data = stated[1:] & (roles[1:] == DATA) & (roles[:-1] != LABEL) & (sheet.kinds[1:, 0] != EMPTY)
    if not stated.any() or took_data.any():
        raise RefusedFileError(
            f"{sheet.where} has no header on the lines in header_rows. Correct that setting."
        )
    return np.select([stated, sheet.grid.lines < max(source.header_rows)], [HEADER, LABEL], roles)


def _blocks(sheet: Sheet, roles: np.ndarray, values: np.ndarray) -> list[tuple[int, list[int], int]]:
    """For each run of header rows: the first row of its titles, its rows, and its last row of figures."""
    data, headers = np.flatnonzero(roles == DATA), np.flatnonzero(roles == HEADER)
    next_data = np.searchsorted(data, headers)
    runs = [headers[next_data == start].tolist() for start in np.unique(next_data) if start < len(data)]
    if not runs:
        return []
    # Below the first header, one cell of text over several columns is a heading within the table.
    full = [run for run in runs if np.count_nonzero(sheet.kinds[np.ix_(run, values)], axis=1).max() != 1]
    runs = runs if len(values) == 1 else full or runs[:1]
    lasts = [int(data[data < end][-1]) for end in (*(run[0] for run in runs[1:]), len(roles))]
    return list(zip([0, *(last + 1 for last in lasts)], runs, lasts, strict=False))
