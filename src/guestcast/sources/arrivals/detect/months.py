"""Where are the periods? The columns or rows that hold a sheet's months, and the field of their years."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import MOST_LABELS, Axis
from guestcast.sources.arrivals.read.tables import Selection
from guestcast.sources.arrivals.read.years import IN_ORDER_SHARE, label_years
from guestcast.sources.arrivals.sheet import EMPTY, FIGURE, TEXT, Sheet
from guestcast.sources.cells.headers import HEADER_SEARCH_ROWS, name_key
from guestcast.sources.cells.periods import PeriodLabel
from guestcast.vocabulary import RATE

# How much of a large sheet is searched.
SAMPLE, STUB_COLUMNS, TOP_ROWS, TOP_TEXTS, CELLS_SAMPLED, MOST_ROWS_COMPARED = 400, 40, 15, 8, 60, 100_000
LONGEST_HEADING = 30
TEXT_SHARE, FIGURE_SHARE = 0.4, 0.25  # of its cells, for a column of labels and for one of figures
FEWEST_BARE_NUMBERS = 6
SHAPED_LIKE_A_MONTH = re.compile(
    r"[^\d.,' e:-]|\d-\d|^\d{4}\.? | \d{4}$"
    r"|^(?:\d\d?|[2-6]\d{4}|(?:19|20)\d\d\.?\d\d?(?:\d\d)?|\d\d?\.\d\d?\.[\d.]+|\d\d?\.\d{4})(?:e0|[.,]0)?$"
)
# A row or column scores its number of months, with these exceptions.
BARE_NUMBERS = 1.5  # 1 to 12 may be row numbers, so any two named months outrank them
HEADED_AS_MONTH = 0.5  # so that `Month` outranks a `Report date` beside it
# Between two columns of dates, these favour the month counted over the day of its release or after its end.
WITHOUT_DAYS, ON_FIRST_OR_LAST_DAY, HEADED_AS_END = 0.3, 0.2, -0.1
LONE_CELL = 0.4  # a month alone in its row may be a title


def find_months(sheet: Sheet, source: Source) -> tuple[Axis, list[int]] | None:
    """Return the "columns" down which the sheet's months run, or the "rows" across which they do.

    There is one for each table, side by side or one below another. None if the sheet has no months.
    """
    if source.month_column:
        return "columns", [_named_column(sheet, source.month_column)]
    rows = np.flatnonzero(sheet.figures_or_marks.any(axis=1) & ((sheet.kinds != EMPTY).sum(axis=1) > 1))
    rows = np.union1d(rows[:SAMPLE], rows[:: max(1, len(rows) // SAMPLE)])
    candidates = _candidate_columns(sheet) if len(rows) and source.months != "across" else []
    # A column headed `month` or `date` is the quick and usual case.
    if down := {column: score for column in candidates if (score := _headed_score(sheet, rows, column))}:
        return "columns", _one_per_table(sheet, rows, down)
    down = {column: score for column in candidates if (score := _column_score(sheet, rows, column))}
    candidates = _candidate_rows(sheet) if source.months != "down" else []
    across = {row: score for row in candidates if (score := _row_score(sheet, row))}
    best = max(across.values(), default=0)
    if down and max(down.values()) >= best:
        return "columns", _one_per_table(sheet, rows, down)
    # A row with a single month is a title, unless it heads a later table.
    first = next((row for row, score in across.items() if score >= min(best, 2)), 0)
    found = [row for row, score in across.items() if score >= min(best, 1) and not 0 < first - row <= 3]
    return ("rows", found) if found else None


def _named_column(sheet: Sheet, name: str) -> int:
    for row in range(min(HEADER_SEARCH_ROWS, len(sheet.kinds))):
        keys = [name_key(text) for text in sheet.grid.row(row)]
        if name_key(name) in keys:
            return keys.index(name_key(name))
    raise RefusedFileError(f'{sheet.where} has no column "{name}". Correct the line month_column.')


def _candidate_columns(sheet: Sheet) -> list[int]:
    count = sheet.kinds.shape[1]
    wordy = np.flatnonzero((sheet.kinds[: 2 * SAMPLE] == TEXT).mean(axis=0) > TEXT_SHARE).tolist()
    return sorted({*range(min(count, STUB_COLUMNS)), *wordy[: 10 * STUB_COLUMNS], count - 1})


def _candidate_rows(sheet: Sheet) -> list[int]:
    """The top rows, those of mostly text, and those that end as a top row does, as in months 7 to 12."""
    height, width = sheet.kinds.shape
    is_header = (sheet.kinds == TEXT).sum(axis=1) > sheet.figures.sum(axis=1)
    if width > 3 and height <= MOST_ROWS_COMPARED:
        tail = sheet.grid.codes[:, -min(6, width - 1) :]
        is_header |= np.any([(tail == first).all(axis=1) & first.all() for first in tail[:TOP_ROWS]], axis=0)
    return sorted({*np.flatnonzero(is_header)[: 5 * SAMPLE].tolist(), *range(min(height, TOP_ROWS))})


def _headed_score(sheet: Sheet, rows: np.ndarray, column: int) -> float:
    top = np.flatnonzero(sheet.kinds[:HEADER_SEARCH_ROWS, column] == TEXT)[:TOP_TEXTS]
    headings = {
        row: text
        for row in top
        if len(text := sheet.cell(row, column)) < LONGEST_HEADING and not re.search(r"\d", text)
        if (words.MONTH(text) or words.TIME(text)) and not words.ABOUT_THE_FILE(text)
    }
    if not headings:
        return 0
    codes = sheet.grid.codes[rows[rows > max(headings)], column]
    periods = sheet.periods(codes[codes != 0])
    are_months = sum(bool(period.month) for period in periods) > len(periods) / 2
    score = _score(periods, headed=any(map(words.MONTH, headings.values()))) if are_months else 0
    days = {period.day for period in periods if period.month}
    form = WITHOUT_DAYS if days == {0} else ON_FIRST_OR_LAST_DAY * (days <= {1, 28, 29, 30, 31})
    is_dated = all(period.year for period in periods if period.month)
    return score and score + is_dated * form + HEADED_AS_END * any(map(words.END, headings.values()))


def _column_score(sheet: Sheet, rows: np.ndarray, column: int) -> float:
    filled = rows[sheet.kinds[rows, column] != EMPTY]
    periods = _periods_if_likely(sheet, sheet.grid.codes[filled, column])
    dated = filled[np.flatnonzero([period.month for period in periods])]
    if not np.delete(sheet.figures[dated], column, axis=1).any():
        return 0
    is_about_the_file = dated[0] and words.ABOUT_THE_FILE(sheet.cell(dated[0] - 1, column))
    return 0 if is_about_the_file else _score(periods)


def _row_score(sheet: Sheet, row: int) -> float:
    filled = np.flatnonzero(sheet.kinds[row])
    over_figures = sheet.figures_or_marks[row + 1 : row + 12, filled].sum(axis=0) > 0
    periods = _periods_if_likely(sheet, sheet.grid.codes[row, filled]) if over_figures.any() else []
    if not over_figures[np.flatnonzero([period.month for period in periods])].any():
        return 0
    if (score := _score(periods)) != 1:
        return score
    if (sheet.kinds[row] == FIGURE).any() or any(map(words.ABOUT_THE_FILE, sheet.texts_of(row))):
        return 0
    return 1 if len(filled) > 1 else LONE_CELL


def _periods_if_likely(sheet: Sheet, codes: np.ndarray) -> list[PeriodLabel]:
    """The cells' periods, or none if too few are shaped like months to be worth parsing."""
    texts = sheet.grid.text(codes[:CELLS_SAMPLED])
    is_likely = sum(bool(SHAPED_LIKE_A_MONTH.search(text)) for text in texts) > len(texts) / 4
    if is_likely and len(codes) > len(texts) and all(map(str.isdigit, texts)):  # counts, or Excel's dates
        is_likely = sheet.have_months(codes[:CELLS_SAMPLED]).sum() > len(texts) / 4
    return sheet.periods(codes) if is_likely else []


def _score(periods: Sequence[PeriodLabel], headed: bool = False) -> float:
    """The number of different months. Cells that could be counts must also follow the calendar."""
    months = [period for period in periods if period.month]
    different = {period[:2] for period in months}
    certain = {period[:2] for period in months if not period.weak}
    if len({period[:2] for period in months if period.rest and period.year}) > 1:
        return len(different)
    if len(months) < len(periods) / 2 and not certain:
        return 0
    if headed:
        return len(different) + HEADED_AS_MONTH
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


def _one_per_table(sheet: Sheet, rows: np.ndarray, scores: dict[int, float]) -> list[int]:
    """The best column, and each like it that has figures of its own on the right."""
    best = max(scores, key=scores.__getitem__)
    rivals = [column for column, score in scores.items() if score >= max(2, scores[best] / 4)]
    holds_figures = (sheet.kinds[rows] == FIGURE).mean(axis=0) > FIGURE_SHARE
    edges = [*rivals, sheet.kinds.shape[1]]
    separate = [left for left, right in pairwise(edges) if holds_figures[left + 1 : right].any()]
    return separate if len(separate) > 1 else [best]


def find_year_field(selection: Selection, periods: list[PeriodLabel], source: Source) -> str | None:
    """Return the title of the field that gives the years, if the months' `periods` have none of their own.

    That is the field with the most plain years; failing that, one with years among its words.
    """
    month = selection.month
    number, year = np.array([(period.month, period.year) for period in periods])[month.at].T
    if (number * year).any() or not number[selection.kept[month.axis]].any():
        return None
    scores = {}
    for field in selection.fields:
        if len(field.labels) > MOST_LABELS or not re.search(r"\d|元", "".join(field.labels[:SAMPLE])):
            continue
        labels, years, _ = label_years(field, source)
        telling = [bool(label) and not words.TOTAL(label) and not RATE(label) for label in field.labels]
        is_plain = ((years > 0) & [not label.rest or words.YEAR(label.rest) for label in labels]).any()
        is_title = field.role == "heading" and field.axis == "columns" and not is_plain
        if years.any() and (years > 0).sum() >= sum(telling) / 2 and not is_title:
            scores[field.title] = (
                words.YEAR(field.title),
                is_plain,
                field.role != "heading",
                len(set(years)),
            )
        elif words.YEAR(field.title) and field.role == "code":
            raise RefusedFileError(
                f'the years in column "{field.title}" are not in the Western calendar, or have two digits. '
                "Add what makes them so, as in year_offset = 2000, or 1911 for Taiwan and 2018 for Reiwa."
            )
    return max(scores, key=scores.__getitem__, default=None)
