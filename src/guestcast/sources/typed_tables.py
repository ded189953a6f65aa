"""The small tables that users type themselves: overrides and drivers. One bad cell refuses the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.settings.reading import DecimalMark, ReadingSettings
from guestcast.sources.cells.ambiguity import AmbiguityError
from guestcast.sources.cells.files import naming_file, read_grids
from guestcast.sources.cells.grid import as_typed
from guestcast.sources.cells.headers import Records, candidate_headers, name_key, without_repeated_headers
from guestcast.sources.cells.numbers import read_figures, settle_decimal, split_numbers
from guestcast.sources.cells.periods import first_day, read_months
from guestcast.sources.cells.spellings import commonest_spellings
from guestcast.sources.draft import spread


@contextmanager
def typed_table(path: Path, needs: list[tuple[str, ...]]) -> Iterator[Records]:
    """Give the rows under the header that has one name from each group in `needs`."""
    with naming_file(path):
        try:
            yield _find(path, needs)
        except AmbiguityError as error:
            raise RefusedFileError(error.without_settings) from None


def _find(path: Path, needs: list[tuple[str, ...]]) -> Records:
    found: list[Records] = []
    for grid in (grid for grid in read_grids(path, ReadingSettings()) if not grid.hidden):
        headers = (
            records
            for records in candidate_headers(grid, ReadingSettings())
            if sum(map(bool, records.header)) > 1
        )
        fitting = (one for one in headers if all(column_among(one, names) for names in needs))
        found += filter(None, [next(fitting, None)])
    if not found:
        raise RefusedFileError(
            f"it needs a header with the columns {', '.join(names[0] for names in needs)}."
        )
    if len(found) > 1:
        raise RefusedFileError("several of its sheets hold such a table. Put all the rows on one.")
    records = without_repeated_headers(found[0])
    refuse_rows(
        records,
        records.body.overlong(records.header_line),
        "has more cells than the header; quote any text with a comma",
    )
    # A note under the table fills one cell, as no row of data does.
    several = np.flatnonzero((records.body.codes != 0).sum(axis=1) > 1)
    comment = records.body.texts.str.startswith("#").to_numpy()[records.body.codes[:, 0]]
    return records.where((np.arange(len(comment)) <= several.max(initial=-1)) & ~comment)


def column_among(records: Records, names: tuple[str, ...]) -> str | None:
    """Return the heading of the first of `names` that the table has, or None."""
    titles = {name_key(title): title for title in records.header}
    return next((titles[name_key(name)] for name in names if name_key(name) in titles), None)


def refuse_rows(
    records: Records, bad: np.ndarray | pd.Series, complaint: str, column: str | None = None
) -> None:
    """Refuse the file if any row is `bad`, with the first one's line and its cell in `column`."""
    if bad.any():
        row = int(np.argmax(bad))
        cell = f': {column} "{as_typed(records.column(column)[row])}"' if column else ""
        raise RefusedFileError(f"line {records.body.lines[row]}{cell} {complaint}.")


def texts_in(records: Records, name: str | None) -> pd.Series:
    """Return a column's texts, each as it is most often spelt. All are empty if there is no `name`."""
    if not name:
        return pd.Series("", range(len(records.body.lines)), "str")
    texts, positions = records.distinct(name)
    return spread(commonest_spellings(texts.map(as_typed).astype("str"), positions), positions)


def months_in(records: Records, name: str) -> pd.Series:
    """Return a column's months, with NaT for an empty cell. Any other cell refuses the file."""
    texts, positions = records.distinct(name)
    periods, _ = read_months(texts.tolist(), None, f"column {name}")
    days = [first_day(one) if not one.rest else None for one in periods]
    months = pd.Series(np.array(days, "datetime64[D]").astype("datetime64[us]")[positions])
    refuse_rows(records, months.isna() & (records.column(name) != ""), "is not a month such as 2026-03", name)
    return months


def figures_in(records: Records, name: str, decimal: DecimalMark | None = None) -> pd.DataFrame:
    """Return each cell's `value` (NaN if missing) and whether it is a `percent`. `decimal` breaks a tie."""
    texts, positions = records.distinct(name)
    parts = split_numbers(texts)
    has_other_mark = texts.str.contains("," if decimal == "." else ".", regex=False).any()
    decimal = settle_decimal(
        parts, records.body.delimiter, f"column {name}", None if has_other_mark else decimal
    )
    figures = read_figures(texts, parts, decimal)
    refuse_rows(
        records, spread(figures.kind.isin(["unreadable", "suppressed"]), positions), "is not a number", name
    )
    return pd.DataFrame(
        {"value": spread(figures.value, positions), "percent": spread(figures.kind == "percent", positions)}
    )
