"""Which cells are labels? What each column and header row of a table is for, once it has been found."""

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Field, combinations
from guestcast.sources.arrivals.layout import Strip
from guestcast.sources.arrivals.read.tables import Table
from guestcast.sources.arrivals.sheet import FIGURE, TEXT, YEAR
from guestcast.sources.cells.grid import as_typed
from guestcast.sources.cells.headers import name_key
from guestcast.sources.cells.numbers import FLAG
from guestcast.sources.cells.periods import read_periods
from guestcast.vocabulary import RATE
from guestcast.wording import listing

ABOUT_THE_SERIES = words.REMARK | words.ABOUT_THE_FILE
LONGEST_HEADING, ROWS_SAMPLED, ROWS_COMPARED, ROWS_PER_CODE = 40, 200, 20_000, 6
TEXT_SHARE = 0.2  # a column with more text than this holds no numbers
CONSECUTIVE_SHARE = 0.8  # of row numbers, which may start again or skip a heading
# A label written once for a group of rows leaves its field sparse. These are shares of the rows.
SPARSE, SPARSE_MONTHS, SPARSE_OVER_REPEATS, FULL = 0.5, 0.7, 0.8, 0.9
REPEATING = 0.1  # with more rows that repeat the label above, a blank is no ditto


def headings(table: Table) -> list[str]:
    """Return each column's lowest header cell, unless that is a note which happens to start there."""
    codes = table.sheet.grid.codes[table.header]
    from_below = (codes[::-1] != 0).argmax(axis=0)
    texts = map(as_typed, table.sheet.grid.text(codes[::-1][from_below, np.arange(codes.shape[1])]))
    return [
        "" if is_above and (len(text) > LONGEST_HEADING or words.is_remark(text)) else text
        for text, is_above in zip(texts, from_below, strict=True)
    ]


def find_columns(table: Table, source: Source, notes: list[str]) -> list[Strip]:
    """Return the columns that hold no figures, with their roles and titles."""
    sheet, titles, kinds = table.sheet, headings(table), table.sheet.kinds[table.data]
    has_figures = ((kinds == FIGURE) | (kinds == YEAR)).any(axis=0)
    flags = [
        one for one in np.flatnonzero(~has_figures).tolist() if _holds_flags(table, one, titles, has_figures)
    ]
    values = [column for column in table.values.tolist() if column not in flags]
    if table.month_row is None:
        values = _named_values(table, titles, has_figures, source) or _figures_only(
            table, values, titles, source
        )
    strips, labels = [], 0
    skipped: dict[str, list[str]] = {}
    for column in np.setdiff1d(np.arange(len(titles)), values).tolist():
        title = titles[column]
        strip = Strip(column, "unread", title or f"rows {labels + 1}", titled=bool(title))
        if column == table.month_column or column in flags:
            strip.role = "flag" if column in flags else "month"
        elif words.REMARK(title) or not (title or sheet.kinds[table.body, column].any()):
            pass
        elif what := _other_numbers(table, column, title):
            skipped.setdefault(what, []).append(sheet.column_name(column))
        else:
            strip.role, labels = "label" if (kinds[:, column] == TEXT).any() else "code", labels + 1
        strips.append(strip)
    notes += [f"Skipped the {what} in {listing(columns)}." for what, columns in skipped.items()]
    return strips


def _holds_flags(table: Table, column: int, titles: list[str], has_figures: np.ndarray) -> bool:
    title = titles[column].partition(":")[0]
    is_beside = (
        (not title or titles.count(title) > 1) and column - 1 in table.values and has_figures[column - 1]
    )
    if column == table.month_column or not (is_beside or words.PERHAPS_FLAG(title)):
        return words.FLAG(title)
    texts, _ = table.sheet.grid.distinct(table.sheet.grid.codes[table.data, column])
    if is_beside:
        return bool(texts.str.fullmatch(FLAG).all())
    # A column headed `Status` may also hold labels, such as resident and visitor.
    return all(len(text) <= 3 or words.ANY_STATUS(text) for text in texts.tolist())


def _named_values(table: Table, titles: list[str], has_figures: np.ndarray, source: Source) -> list[int]:
    """The columns that the settings name, or else the only one with a heading such as `Value`."""
    if not source.value_columns:
        named = [
            one for one in np.flatnonzero(has_figures).tolist() if words.VALUE(titles[one].partition(":")[0])
        ]
        return named if len(named) == len(table.header) == 1 else []
    keys, wanted = list(map(name_key, titles)), set(map(name_key, source.value_columns))
    if absent := [name for name in source.value_columns if name_key(name) not in keys]:
        raise RefusedFileError(
            f'{table.sheet.where} has no column "{absent[0]}". Correct the line value_columns.'
        )
    return [column for column, key in enumerate(keys) if key in wanted]


def _figures_only(table: Table, candidates: list[int], titles: list[str], source: Source) -> list[int]:
    """The columns of figures, without years, codes and row numbers. In a wide table, `ID` is Indonesia."""
    sheet, stated = table.sheet, set(map(name_key, source.series_columns or ()))
    months = None if table.month_column is None else sheet.grid.codes[table.data, table.month_column]
    is_long = months is None or len(np.unique(months)) <= len(months) / 2
    share_of_counts = (sheet.kinds[table.data] == FIGURE).mean(axis=0)

    def is_label(column: int) -> bool:
        title = titles[column]
        return (
            name_key(title) in stated
            or words.REMARK(title)
            or words.PART_OF_DATE(title)
            or (words.YEAR(title) and (column in table.stub or not share_of_counts[column]))
            or (
                is_long
                and (words.IDENTIFIER(title) or (column != candidates[-1] and _is_a_code(table, column)))
            )
            or _numbers_rows(table, column, title)
        )

    on_the_left = [
        column
        for column in (() if is_long else table.stub.tolist())
        if column != table.month_column and share_of_counts[column] > 0.5
        if titles[column] and not words.NO_COUNT(titles[column])
    ]
    return [column for column in sorted([*on_the_left, *candidates]) if not is_label(column)] or candidates[
        -1:
    ]


def _is_a_code(table: Table, column: int) -> bool:
    """Whether a column has the same few numbers month after month, in rows that no label tells apart."""
    rows = pd.DataFrame(table.sheet.grid.codes[table.data[:ROWS_COMPARED]])
    is_needed = len(table.stub) and rows.duplicated(list(table.stub), keep=False).mean() > 0.5
    return bool(is_needed and rows[column].nunique() <= len(rows) / ROWS_PER_CODE)


def _other_numbers(table: Table, column: int, title: str) -> str | None:
    """What a column beside the figures holds, if it numbers the rows or sums the months on its right."""
    if _numbers_rows(table, column, title):
        return "row numbers"
    if table.month_row is None or (table.sheet.kinds[table.data, column] == TEXT).mean() > TEXT_SHARE:
        return None
    (period,) = read_periods([title])
    is_total = period.year or period.longer or RATE(title) or (words.TOTAL(title) and not words.YEAR(title))
    return "totals" if is_total else None


def _numbers_rows(table: Table, column: int, title: str) -> bool:
    """Whether a column counts or ranks the rows. `NO` among the figures is Norway."""
    if title and not words.ROW_NUMBER(title) and name_key(title) != "id":
        return False
    sheet, kinds = table.sheet, table.sheet.kinds[table.data]
    digits = sheet.parts.digits.take(sheet.grid.codes[table.data[:ROWS_SAMPLED], column])
    numbers = digits[digits.str.fullmatch(r"\d{1,8}")].astype(int).to_numpy()
    if len(numbers) < 2 or (kinds[:, column] == TEXT).mean() > TEXT_SHARE or kinds.any(axis=0).sum() <= 2:
        return False
    is_rank = words.ROW_NUMBER(title) and column < table.values[0] and numbers.max() <= len(table.data)
    return is_rank or (numbers[0] <= 1 and (np.diff(numbers) == 1).mean() > CONSECUTIVE_SHARE)


def describe_stub(table: Table) -> None:
    """Mark the table's columns of labels that are indented, or that write a label once for its group."""
    outer = None  # the rows that the last column of names fills, with those indented under it
    for strip, field in table.levels("rows"):
        strip.indented = strip.role == "label" and outer is not None and not (outer & field.filled).any()
        outer = outer | field.filled if strip.indented else field.filled if strip.role == "label" else None
    levels = [(strip, field) for strip, field in table.levels("rows") if field.role != "heading"]
    levels.sort(key=lambda level: level[0].role == "month")
    for number, (strip, field) in enumerate(levels):
        if strip.role == "month":
            has_full = any(other.filled.mean() > FULL for _, other in levels)
            strip.spans = bool(has_full and field.filled.mean() < SPARSE_MONTHS)
        elif inner := [other for _, other in levels[number + 1 :]]:
            strip.spans = _is_sparse(field, inner)


def _is_sparse(field: Field, inner: list[Field]) -> bool:
    filled = field.filled
    if filled.all() or (filled[1:] & (field.at[1:] == field.at[:-1])).mean() > REPEATING:
        return False
    repeats = combinations(inner, len(filled)).max() + 1 < len(filled)
    return bool(filled[:3].any() and filled.mean() <= (SPARSE_OVER_REPEATS if repeats else SPARSE))


def describe_header(table: Table) -> None:
    """Give the table's header rows their titles and roles. All but the lowest may have merged cells."""
    read = []
    for strip in table.layout.header:
        strip.title = _corner(table, strip.place)
        if table.sheet.kinds[strip.place, table.values].any() and not ABOUT_THE_SERIES(strip.title):
            read.append(strip)
        else:
            strip.role = "unread"
    for number, strip in enumerate(reversed(read), 1):
        strip.titled, strip.spans = bool(strip.title), number > 1
        strip.title = strip.title or f"columns {number}"
        field = table.written(strip, "columns")
        if strip.role != "month" and strip.spans and field.filled.sum() == 1:
            strip.role = "unread" if not strip.titled and words.is_remark(max(field.labels)) else "heading"
        elif strip.role != "month" and words.CODE(strip.title):
            strip.role = "code"


def _corner(table: Table, row: int) -> str:
    """What a header row is called, as `Unit` is. On the lowest row such a cell heads its own column."""
    stub = [strip.place for strip in table.layout.columns if strip.role not in ("flag", "unread")]
    cells = [column for column in stub if table.sheet.kinds[row, column]]
    text = table.sheet.cell(row, cells[0]) if len(cells) == 1 else ""
    named = (ABOUT_THE_SERIES(text) or words.CODE(text) or words.UNIT(text)) and cells[0] < table.values[0]
    below = table.sheet.kinds[table.header[table.header > row]][:, cells].any()
    return text if (named and len(table.header) > 1) or below else ""
