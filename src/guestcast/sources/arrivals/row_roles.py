"""Which of a sheet's rows are headers, which hold figures, and which are titles or notes."""

import numpy as np

from guestcast.errors import RefusedFileError
from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.sheet import EMPTY, FIGURE, MARK, TEXT, YEAR, Sheet
from guestcast.sources.cells.periods import read_periods

LABEL, HEADER, DATA = range(3)  # a LABEL row has nothing where the figures go: a title, a heading or a note


def _row_roles(sheet: Sheet, values: np.ndarray) -> np.ndarray:
    kinds = sheet.kinds[:, values]
    text, figures = (kinds == TEXT).sum(axis=1), (kinds == FIGURE).sum(axis=1)
    # A few codes among many names, or years beside "Change", still make a header.
    header = (text > 0) & (figures + (kinds == MARK).sum(axis=1) < text)
    for row in np.flatnonzero(header & (figures > 0)):
        header[row] = not sheet.has_one_word((row, values))
    return np.select([header, sheet.figures_or_marks[:, values].any(axis=1)], [HEADER, DATA], LABEL)


def _only_years(sheet: Sheet, values: np.ndarray) -> np.ndarray:
    kinds = sheet.kinds[:, values]
    return (kinds == YEAR).any(axis=1) & ~((kinds == FIGURE) | (kinds == MARK)).any(axis=1)


def roles_down(sheet: Sheet, values: np.ndarray, dated: np.ndarray, with_figures: np.ndarray) -> np.ndarray:
    """Return each row's role, in a sheet whose months run down. `dated` marks the rows with a month."""
    roles = _row_roles(sheet, values)
    first = int(np.argmax(with_figures & (roles == DATA)))
    # A row with a month is data even if its figure is a word, and so it is rejected and not lost in the
    # header.
    while first > 1 and dated[first - 1] and (roles[: first - 1] == HEADER).any():
        first -= 1
    roles[first:][dated[first:]] = DATA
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


def _heads_months(sheet: Sheet, row: int, values: np.ndarray, dated: np.ndarray) -> bool:
    """Whether a row of years is a header, and not a total that happens to be about 2,000."""
    labels = [sheet.cell(row, column) for column in np.setdiff1d(np.flatnonzero(sheet.kinds[row]), values)]
    if any(period.year or period.longer for period in read_periods(labels)):
        return False
    is_total = any(words.TOTAL(label) and not words.YEAR(label) for label in labels)
    return not dated[:row].any() or (not is_total and (sheet.kinds[row, values] == YEAR).sum() > 1)


def mark_footer(
    sheet: Sheet, roles: np.ndarray, values: np.ndarray, dated: np.ndarray, notes: list[str]
) -> None:
    """Mark as notes the rows below a wide table and a gap that have one figure, such as a phone number."""
    full = np.flatnonzero(dated | (sheet.kinds[:, values[1:]] != EMPTY).any(axis=1) & (roles == DATA))
    if len(values) < 3 or not len(full):
        return
    gaps = full[-1] + 1 + np.flatnonzero(np.diff(sheet.grid.lines[full[-1] :]) > 1)
    if len(gaps) and (roles[gaps[0] :] == DATA).any():
        roles[gaps[0] :] = LABEL
        notes.append(f"Skipped the notes from {sheet.row_name(gaps[0])} of {sheet.where}.")


def as_stated(sheet: Sheet, roles: np.ndarray, layout: Layout) -> np.ndarray:
    """Return the rows' roles under the setting `header_rows`, or refuse a sheet that contradicts it."""
    if not layout.header_rows:
        return roles
    lines = sheet.grid.lines
    stated = np.isin(lines, layout.header_rows)
    # When a publisher drops a title, the line that was the header is the first row of figures.
    took_data = (
        stated[1:] & (roles[1:] == DATA) & (roles[:-1] != LABEL) & (sheet.kinds[1:, 0] != EMPTY)
    ).any()
    if not stated.any() or took_data:
        raise RefusedFileError(
            f"{sheet.where} has no header on the lines in header_rows. Correct that setting."
        )
    return np.select([stated, lines < max(layout.header_rows)], [HEADER, LABEL], roles)


def roles_across(sheet: Sheet, values: np.ndarray, rows: tuple[int, ...]) -> np.ndarray:
    """Return each row's role, in a sheet whose months run across the given `rows`."""
    roles = _row_roles(sheet, values)
    for row in (np.flatnonzero((roles[1:] == HEADER) & (roles[:-1] == DATA)) + 1).tolist():
        cells = sheet.grid.codes[row, values]
        if len(set(cells[cells != 0])) == 1 < np.count_nonzero(cells):
            roles[row] = DATA  # "closed" in every month
    roles[list(rows)] = HEADER
    for row in np.flatnonzero((roles == DATA) & _only_years(sheet, values)).tolist():
        if _is_year_header(sheet, row, values, rows, roles):
            roles[row] = HEADER
    return roles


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
