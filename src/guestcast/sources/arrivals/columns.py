"""What each column of a table is for, once its header is known."""

from dataclasses import replace

import numpy as np

from guestcast.errors import RefusedFileError
from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.sheet import EMPTY, FIGURE, TEXT, YEAR
from guestcast.sources.arrivals.stages import ANY_STATUS
from guestcast.sources.arrivals.tables import Table
from guestcast.sources.cells.grid import as_typed
from guestcast.sources.cells.headers import name_key
from guestcast.sources.cells.numbers import FLAG
from guestcast.sources.cells.periods import read_periods
from guestcast.vocabulary import RATE
from guestcast.wording import listing

NO_COUNT = words.TIME | words.IDENTIFIER | words.ROW_NUMBER
LONGEST_HEADING, ROWS_SAMPLED = 40, 200
TEXT_SHARE = 0.2  # a column with more text than this holds no numbers
CONSECUTIVE_SHARE = 0.8  # of row numbers, which may start again or skip a heading


def headings(table: Table) -> list[str]:
    """Return each column's lowest header cell, unless that is a note which happens to start there."""
    codes = table.sheet.grid.codes[table.header]
    lowest = codes.shape[0] - 1 - (codes[::-1] != 0).argmax(axis=0)
    texts = map(as_typed, table.sheet.grid.text(codes[lowest, np.arange(codes.shape[1])]))
    is_above = lowest < codes.shape[0] - 1
    return [
        "" if above and (len(text) > LONGEST_HEADING or words.is_remark(text)) else text
        for text, above in zip(texts, is_above, strict=True)
    ]


def classify_columns(table: Table, layout: Layout, notes: list[str]) -> tuple[Table, dict[int, list[int]]]:
    """Return the table with only its true values and labels, and each value column's columns of flags."""
    sheet, titles = table.sheet, headings(table)
    kinds = sheet.kinds[table.data]
    has_figures = ((kinds == FIGURE) | (kinds == YEAR)).any(axis=0)
    flags = [
        column
        for column in np.flatnonzero(~has_figures).tolist()
        if _holds_flags(table, column, titles, has_figures)
    ]
    values = [column for column in table.values if column not in flags]
    if table.month_row is None:
        values = _named_values(table, titles, has_figures, layout) or _figures_only(
            table, values, titles, layout
        )
    stub = np.setdiff1d(np.flatnonzero((sheet.kinds[table.body] != EMPTY).any(axis=0)), [*values, *flags])
    skipped: list[int] = []
    for what, test in (("row numbers", _numbers_rows), ("totals", _sums_the_months)):
        if found := [
            one for one in stub if one not in (table.month_column, *skipped) and test(table, one, titles[one])
        ]:
            notes.append(f"Skipped the {what} in {listing(map(sheet.column_name, found))}.")
            skipped += found
    flags_of = {values[0]: flags} if len(values) == 1 else {column - 1: [column] for column in flags}
    return replace(table, values=np.array(values, int), stub=np.setdiff1d(stub, skipped)), flags_of


def _holds_flags(table: Table, column: int, titles: list[str], has_figures: np.ndarray) -> bool:
    if column == table.month_column:
        return False
    if words.FLAG(title := titles[column].partition(":")[0]):
        return True
    if words.PERHAPS_FLAG(title):
        return not _tells_series_apart(table, column)
    if titles[column] or column == 0 or not has_figures[column - 1] or column - 1 not in table.values:
        return False
    texts, _ = table.sheet.grid.distinct(table.sheet.grid.codes[table.data, column])
    return bool(texts.str.fullmatch(FLAG).all())


def _tells_series_apart(table: Table, column: int) -> bool:
    """Whether a column headed `Status` holds labels such as resident and visitor, and not stages."""
    texts, _ = table.sheet.grid.distinct(table.sheet.grid.codes[table.data, column])
    return not all(len(text) <= 3 or ANY_STATUS(text) for text in texts.tolist())


def _named_values(table: Table, titles: list[str], has_figures: np.ndarray, layout: Layout) -> list[int]:
    if not layout.value_columns:
        named = [
            column
            for column in np.flatnonzero(has_figures).tolist()
            if words.VALUE(titles[column].partition(":")[0])
        ]
        return named if len(named) == 1 and len(table.header) == 1 else []
    keys = [name_key(title) for title in titles]
    if absent := [name for name in layout.value_columns if name_key(name) not in keys]:
        raise RefusedFileError(
            f'{table.sheet.where} has no column "{absent[0]}". Correct the line value_columns.'
        )
    wanted = set(map(name_key, layout.value_columns))
    return [column for column, key in enumerate(keys) if key in wanted]


def _figures_only(table: Table, candidates: list[int], titles: list[str], layout: Layout) -> list[int]:
    """The columns of figures, without years, codes and row numbers. In a wide table, `ID` is Indonesia."""
    sheet, stated = table.sheet, set(map(name_key, layout.series_columns or ()))
    months = None if table.month_column is None else sheet.grid.codes[table.data, table.month_column]
    is_long = months is None or len(np.unique(months)) <= len(months) / 2

    def is_label(column: int) -> bool:
        title = titles[column]
        if name_key(title) in stated or words.REMARK(title) or words.PART_OF_DATE(title):
            return True
        if words.YEAR(title) and (
            column in table.stub or not (sheet.kinds[table.data, column] == FIGURE).any()
        ):
            return True
        return (is_long and words.IDENTIFIER(title)) or _numbers_rows(table, column, title)

    def holds_counts(column: int) -> bool:
        title = titles[column]
        if not title or NO_COUNT(title) or column == table.month_column:
            return False
        return (sheet.kinds[table.data, column] == FIGURE).mean() > 0.5

    on_the_left = [] if is_long else list(filter(holds_counts, table.stub))
    values = [column for column in sorted([*on_the_left, *candidates]) if not is_label(column)]
    return values or candidates[-1:]


def _numbers_rows(table: Table, column: int, title: str) -> bool:
    """Whether a column counts or ranks the rows. `NO` among the figures is Norway."""
    sheet, kinds = table.sheet, table.sheet.kinds[table.data]
    if (title and not words.ROW_NUMBER(title) and name_key(title) != "id") or kinds.any(axis=0).sum() <= 2:
        return False
    digits = sheet.parts.digits.take(sheet.grid.codes[table.data[:ROWS_SAMPLED], column])
    numbers = digits[digits.str.fullmatch(r"\d{1,8}")].astype(int).to_numpy()
    if len(numbers) < 2 or (kinds[:, column] == TEXT).mean() > TEXT_SHARE:
        return False
    is_rank = words.ROW_NUMBER(title) and column < table.values[0] and numbers.max() <= len(table.data)
    return is_rank or (numbers[0] <= 1 and (np.diff(numbers) == 1).mean() > CONSECUTIVE_SHARE)


def _sums_the_months(table: Table, column: int, title: str) -> bool:
    """Whether a column left of the months holds annual figures."""
    if table.month_row is None or (table.sheet.kinds[table.data, column] == TEXT).mean() > TEXT_SHARE:
        return False
    (period,) = read_periods([title])
    return bool(period.year) or period.longer or RATE(title) or (words.TOTAL(title) and not words.YEAR(title))
