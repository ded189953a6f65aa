"""The plain table, `series, month, value`, which needs no detection.

These functions return None for anything else, and for a plain table with an odd cell. The general reader
then gives the same rows, and finds the cell and its field.
"""

import codecs
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources import limits
from guestcast.sources.arrivals.fields import Field, combinations, examples
from guestcast.sources.arrivals.layout import TableLayout
from guestcast.sources.arrivals.read.joining import Cells
from guestcast.sources.arrivals.read.records import WITHHELD
from guestcast.sources.arrivals.read.tables import DITTO_MARKS
from guestcast.sources.cells.grid import tidied
from guestcast.sources.cells.numbers import settle_decimal, split_numbers
from guestcast.sources.cells.periods import read_months
from guestcast.sources.cells.spellings import spelling_key
from guestcast.sources.draft import spread

HEADERS = (("series", "month", "value"), ("unique_id", "ds", "y"))  # ours, and Nixtla's
VALUE_COLUMNS = [value for _, _, value in HEADERS]
OPTIONAL = {"measure", "flag"}
DECIMALS_SAMPLED = 1000


def plain_settings(columns: list[str], source: Source) -> dict[str, Any] | None:
    """Return the settings that describe a plain table with these columns, unless `source` states others."""
    header = next((names for names in HEADERS if sorted(names) == sorted(set(columns) - OPTIONAL)), None)
    if header is None or len(set(columns)) < len(columns):
        return None
    series, month, value = header
    settings = {
        "months": "down",
        "header_rows": [1],
        "month_column": month,
        "value_columns": [value],
        "delimiter": ",",
        "decimal": ".",
        "series_columns": [series],
    }
    agrees = all(getattr(source, key) in (None, setting) for key, setting in settings.items())
    filters = {*source.keep, *source.drop} - {"series", "measure"}
    agrees &= codecs.lookup(source.encoding).name in ("utf-8", "utf-8-sig")
    return settings if agrees and not (filters or source.zero_marks or source.columns) else None


def plain_cells(table: pa.Table, settings: dict[str, Any], source: Source) -> Cells | None:
    """Return the table's labels and records, as `join_tables` does for other files."""
    limits.ROWS.enforce(table.num_rows)
    limits.CELLS.enforce(table.num_rows * table.num_columns)
    with suppress(pa.ArrowException, RefusedFileError, ValueError):
        blank = pd.Series(pa.nulls(table.num_rows, pa.large_string()), dtype="str")
        records = pd.DataFrame(
            {
                "month": _months(table[settings["month_column"]], source),
                "value": _values(table[settings["value_columns"][0]], source),
                "flag": _flags(table["flag"]) if "flag" in table.column_names else blank,
                "line": np.arange(2, table.num_rows + 2, dtype=np.int32),
                "unreadable": blank,
                "sheet": pd.Categorical.from_codes(np.zeros(table.num_rows, np.int8), [""]),
                "dash": False,
                "percent": False,
            },
            copy=False,
        )
        titles = [*settings["series_columns"], *({"measure"} & set(table.column_names))]
        fields = [_field(table[title], title) for title in titles]
        if (missing := records.value.isna()).any():
            kept = np.flatnonzero(~missing | records.flag.str.contains(WITHHELD, na=False))
            records, fields = records.take(kept).reset_index(drop=True), [one.take(kept) for one in fields]
        if records.value.notna().any():
            numbers = combinations(fields, len(records)) if len(fields) > 1 else fields[0].at
            example = examples(numbers)
            fields, untitled = (
                [field.take(example) for field in fields],
                Field("table", "rows", [""], 0 * example),
            )
            return Cells(fields, records.assign(combination=numbers), [TableLayout()], untitled)
    return None


def _distinct(column: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """A column's distinct values in order of appearance, and each cell's position among them."""
    if pa.types.is_dictionary(column.type) and not column.null_count:
        encoded = column.combine_chunks()
        order = pc.dictionary_encode(encoded.indices)  # a frame's categories may be unused or sorted
        return encoded.dictionary.take(order.dictionary), order.indices.to_numpy()
    column = column.cast(getattr(column.type, "value_type", column.type))
    encoded = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def _field(column: pa.ChunkedArray, title: str) -> Field:
    found, positions = _distinct(column)
    texts = found.cast(pa.large_string())
    labels = texts.to_pylist()
    is_tidy = all(labels) and tidied(texts).equals(texts) and "\0" not in "".join(labels)
    if not is_tidy or DITTO_MARKS & set(labels) or len(set(map(spelling_key, labels))) < len(labels):
        raise ValueError("a name is missing, damaged or spelt in two ways")
    return Field(title, "rows", labels, positions)


def _months(column: pa.ChunkedArray, source: Source) -> np.ndarray:
    found, positions = _distinct(column)
    texts = pc.fill_null(found.cast(pa.large_string()), "").to_pylist()
    periods, _ = read_months(texts, source.date_order, "the months")
    if not all(period.year and period.month and not period.flag and not period.rest for period in periods):
        raise ValueError("a cell is not just a month")
    return np.array([12 * period.year + period.month - 1 for period in periods], np.int32)[positions]


def _values(column: pa.ChunkedArray, source: Source) -> np.ndarray:
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        if source.decimal is None:  # 1.234 may be a thousand, even here
            dotted = column.filter(pc.match_substring(column, "."))[:DECIMALS_SAMPLED]
            if settle_decimal(split_numbers(pd.Series(dotted, dtype="str")), ",", "the values") == ",":
                raise ValueError("the points set off thousands")
    elif not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        raise ValueError("the values are no numbers")
    return column.cast(pa.float64()).to_numpy()


def _flags(column: pa.ChunkedArray) -> pd.Series:
    found, positions = _distinct(column)
    flags = pd.Series(tidied(found.cast(pa.large_string())), dtype="str")
    return spread(flags.where(flags != ""), positions)
