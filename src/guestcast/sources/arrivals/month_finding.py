"""Finding the column, or the rows, that hold a sheet's months."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from guestcast.errors import RefusedFileError
from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.sheet import EMPTY, FIGURE, TEXT, Sheet
from guestcast.sources.cells.headers import HEADER_SEARCH_ROWS, name_key
from guestcast.sources.cells.periods import PeriodLabel, read_periods

# How much of a large sheet is searched.
SAMPLE, STUB_COLUMNS, TOP_ROWS, TOP_TEXTS, CELLS_SAMPLED, MOST_ROWS_COMPARED = 400, 40, 15, 8, 60, 100_000
LONGEST_HEADING = 30
TEXT_SHARE, FIGURE_SHARE = 0.4, 0.25  # of its cells, for a column of labels and for one of figures
IN_ORDER_SHARE = 0.8  # of the steps from month to month, where the months follow the calendar
FEWEST_BARE_NUMBERS = 6
SHAPED_LIKE_A_MONTH = re.compile(
    r"[^\d.,' e:-]|\d-\d|^\d{4}\.? | \d{4}$"
    r"|^(?:\d\d?|[2-6]\d{4}|(?:19|20)\d\d\.?\d\d?(?:\d\d)?|\d\d?\.\d\d?\.[\d.]+|\d\d?\.\d{4})(?:e0)?$"
)
# A row or column scores its number of months, except for two kinds that are taken only for want of better.
BARE_NUMBERS = 1.5  # 1 to 12 may be row numbers, so any two named months outrank them
LONE_CELL = 0.4  # a month alone in its row may be a title


@dataclass(frozen=True)
class MonthPositions:
    """Months run down `columns` (tables side by side) or across `rows` (one below another)."""

    columns: tuple[int, ...] = ()
    rows: tuple[int, ...] = ()


def find_months(sheet: Sheet, layout: Layout) -> MonthPositions | None:
    """Return the columns or rows that hold the sheet's months, or None if there are none."""
    if layout.month_column:
        return MonthPositions(columns=(_named_column(sheet, layout.month_column),))
    columns: dict[int, float] = {}
    if layout.months != "across":
        if columns := _headed_columns(sheet):
            return MonthPositions(columns=_one_per_table(sheet, columns))
        columns = _scored_columns(sheet)
    rows = _scored_rows(sheet) if layout.months != "down" else {}
    best_down, best_across = max(columns.values(), default=0), max(rows.values(), default=0)
    if best_down and best_down >= best_across:
        return MonthPositions(columns=_one_per_table(sheet, columns))
    if best_across:
        return MonthPositions(rows=_header_rows(rows))
    return None


def _header_rows(scores: dict[int, float]) -> tuple[int, ...]:
    """The rows that head tables. One with a single month is a title, unless it heads a later table."""
    best = max(scores.values())
    first = next(row for row, score in scores.items() if score >= min(best, 2))
    least = min(best, 1)
    return tuple(row for row, score in scores.items() if score >= least and (row >= first or first - row > 3))


def periods_in(sheet: Sheet, codes: np.ndarray) -> list[PeriodLabel]:
    """Return the period that each of some cells states."""
    texts, positions = sheet.grid.distinct(codes)
    periods = read_periods(texts.tolist())
    return [periods[position] for position in positions]


def _named_column(sheet: Sheet, name: str) -> int:
    for row in range(min(HEADER_SEARCH_ROWS, len(sheet.kinds))):
        keys = [name_key(text) for text in sheet.grid.row(row)]
        if name_key(name) in keys:
            return keys.index(name_key(name))
    raise RefusedFileError(f'{sheet.where} has no column "{name}". Correct the line month_column.')


def _data_rows(sheet: Sheet) -> np.ndarray:
    """Some of the rows with a figure, and something beside it."""
    rows = np.flatnonzero(sheet.figures_or_marks.any(axis=1) & ((sheet.kinds != EMPTY).sum(axis=1) > 1))
    if len(rows) <= 2 * SAMPLE:
        return rows
    return np.union1d(rows[:SAMPLE], rows[:: len(rows) // SAMPLE])


def _candidate_columns(sheet: Sheet) -> list[int]:
    count = sheet.kinds.shape[1]
    wordy = np.flatnonzero((sheet.kinds[: 2 * SAMPLE] == TEXT).mean(axis=0) > TEXT_SHARE)
    return sorted({*range(min(count, STUB_COLUMNS)), *wordy[: 10 * STUB_COLUMNS], count - 1})


def _is_about_the_file(sheet: Sheet, column: int, first_date: int) -> bool:
    above = np.flatnonzero(sheet.kinds[:first_date, column] == TEXT)
    return first_date - 1 in above and words.ABOUT_THE_FILE(sheet.cell(first_date - 1, column))


def _headed_columns(sheet: Sheet) -> dict[int, float]:
    """Columns headed `month`, `date` or the like that do hold months: the quick and usual case."""
    rows, scores = _data_rows(sheet), {}
    for column in _candidate_columns(sheet) if len(rows) else ():
        top = np.flatnonzero(sheet.kinds[:HEADER_SEARCH_ROWS, column] == TEXT)[:TOP_TEXTS]
        titles = {
            row: sheet.cell(row, column) for row in top if not any(map(str.isdigit, sheet.cell(row, column)))
        }
        headed = [
            (row, words.MONTH(title))
            for row, title in titles.items()
            if len(title) < LONGEST_HEADING
            and (words.MONTH(title) or words.TIME(title))
            and not words.ABOUT_THE_FILE(title)
        ]
        if headed:
            codes = sheet.grid.codes[rows[rows > headed[-1][0]], column]
            periods = periods_in(sheet, codes[codes != 0])
            score = _score(periods, headed=any(is_month for _, is_month in headed))
            if score and sum(bool(period.month) for period in periods) > len(periods) / 2:
                scores[column] = score
    return scores


def _scored_columns(sheet: Sheet) -> dict[int, float]:
    rows, scores = _data_rows(sheet), {}
    for column in _candidate_columns(sheet) if len(rows) else ():
        filled = rows[sheet.kinds[rows, column] != EMPTY]
        if not _could_hold_months(sheet, sheet.grid.codes[filled, column]):
            continue
        periods = periods_in(sheet, sheet.grid.codes[filled, column])
        dated = filled[[bool(period.month) for period in periods]]
        beside = np.delete(sheet.figures[dated], column, axis=1).any() if len(dated) else False
        if beside and not _is_about_the_file(sheet, column, dated[0]):
            scores[column] = _score(periods, headed=False)
    return {column: score for column, score in scores.items() if score}


def _could_hold_months(sheet: Sheet, codes: np.ndarray) -> bool:
    """Whether enough cells are shaped like months to be worth parsing."""
    texts = sheet.grid.text(codes[:CELLS_SAMPLED])
    return sum(bool(SHAPED_LIKE_A_MONTH.search(text)) for text in texts) > len(texts) / 4


def _scored_rows(sheet: Sheet) -> dict[int, float]:
    figures = sheet.figures
    count = figures.sum(axis=1)
    headers = np.flatnonzero(((sheet.kinds == TEXT).sum(axis=1) > count) | _repeats_a_first_row(sheet))
    scores = {}
    for row in np.union1d(headers[: 5 * SAMPLE], np.arange(min(len(count), TOP_ROWS))):
        filled = np.flatnonzero(sheet.kinds[row] != EMPTY)
        below = sheet.figures_or_marks[row + 1 : row + 12].sum(axis=0) > 0
        if not below[filled].any() or not _could_hold_months(sheet, sheet.grid.codes[row, filled]):
            continue
        periods = periods_in(sheet, sheet.grid.codes[row, filled])
        over_figures = any(
            period.month and below[column] for period, column in zip(periods, filled, strict=True)
        )
        if over_figures and (score := _row_score(sheet, row, periods)):
            scores[int(row)] = score
    return scores


def _repeats_a_first_row(sheet: Sheet) -> np.ndarray:
    """Mark the rows that end as a top row does: further tables' headers, whose months may be numbers."""
    tail = sheet.grid.codes[:, -min(6, sheet.kinds.shape[1] - 1) :] if sheet.kinds.shape[1] > 3 else None
    if tail is None or len(tail) > MOST_ROWS_COMPARED:
        return np.zeros(len(sheet.kinds), bool)
    return np.any([(tail == first).all(axis=1) & first.all() for first in tail[:TOP_ROWS]], axis=0)


def _row_score(sheet: Sheet, row: int, periods: Sequence[PeriodLabel]) -> float:
    score, texts = _score(periods, headed=False), sheet.texts_of(row)
    if score != 1:
        return score
    if (sheet.kinds[row] == FIGURE).any() or any(map(words.ABOUT_THE_FILE, texts)):
        return 0
    return 1 if len(texts) > 1 else LONE_CELL


def _score(periods: Sequence[PeriodLabel], headed: bool) -> float:
    """The number of different months.

    Cells that could be counts must also run in the order of the calendar.
    """
    months = [period for period in periods if period.month]
    different = {period[:2] for period in months}
    certain = {period[:2] for period in months if not period.weak}
    if len({period[:2] for period in months if period.rest and period.year}) > 1:
        return len(different)
    if len(months) < len(periods) / 2 and not certain:
        return 0
    if headed:
        return len(different)
    if all(period.weak and not period.year and not period.rest for period in months):
        return BARE_NUMBERS if len(different) >= FEWEST_BARE_NUMBERS and _in_calendar_order(months) else 0
    return len(different if _in_calendar_order(months) else certain)


def _in_calendar_order(months: Sequence[PeriodLabel]) -> bool:
    steps = [
        12 * (later.year - earlier.year) + later.month - earlier.month
        if later.year and earlier.year
        else (later.month - earlier.month + 1) % 12 - 1
        for earlier, later in pairwise(months)
        if earlier[:2] != later[:2]
    ]
    return len(steps) >= 2 and max(steps.count(1), steps.count(-1)) >= IN_ORDER_SHARE * len(steps)


def _one_per_table(sheet: Sheet, scores: dict[int, float]) -> tuple[int, ...]:
    """The best column, and each like it that has figures of its own on the right."""
    best = max(scores, key=lambda column: (scores[column], -column))
    rivals = sorted(column for column, score in scores.items() if score >= max(2, scores[best] / 4))
    rows = _data_rows(sheet)
    holds_figures = (sheet.kinds[rows] == FIGURE).mean(axis=0) > FIGURE_SHARE
    edges = [*rivals, sheet.kinds.shape[1]]
    separate = tuple(left for left, right in pairwise(edges) if holds_figures[left + 1 : right].any())
    return separate if len(separate) > 1 else (best,)
