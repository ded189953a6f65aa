"""CSV and its kin as a grid."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from guestcast.errors import RefusedFileError
from guestcast.sources import limits
from guestcast.sources.cells.grid import Grid, encode

DELIMITERS = "\t;|,"
SAMPLE_BYTES = 2_000_000
SAMPLE_ROWS = 300
BLOCK_BYTES_PER_COLUMN = 1 << 17  # a block must hold a row, but a small one stays in the cache
TEXT = pa.dictionary(pa.int32(), pa.large_string())  # which takes a third of the memory of plain text


def read_delimited(blocks: Iterable[bytes], delimiter: str | None) -> Grid:
    """Return the cells of UTF-8 text. With no `delimiter`, the one that splits most rows alike is used."""
    data, line_count = _joined(blocks)
    sample = data[:SAMPLE_BYTES].decode(errors="ignore")
    if sample.startswith("sep=") and sample[5:6] == "\n":  # Excel's way of naming the delimiter
        delimiter, data = delimiter or sample[4], data[5:]
    delimiter = delimiter or max(DELIMITERS, key=lambda mark: _usual_shape(sample, mark)[0])
    usual = _usual_shape(sample, delimiter)[1]
    limits.COLUMNS.enforce(usual)
    limits.CELLS.enforce(line_count * usual)
    if f'{delimiter} "' in sample:  # Arrow would take a quote after a space literally
        data = data.replace(f'{delimiter} "'.encode(), f'{delimiter}"'.encode())

    last_line = data[data.rfind(b"\n") + 1 :].decode()
    table, odd_rows = _parse(data, delimiter, usual)
    del data  # which is as large as the file
    columns, records = _with_odd_rows(table, odd_rows)
    lines = np.arange(1, len(records) + 1)
    if len(records) < line_count:
        lines = _line_numbers(columns, records, delimiter, usual)
    if re.search(rf'{re.escape(delimiter)}"[^"]*$', last_line) and last_line.count('"') % 2:
        raise _unclosed_quote(" on the last line")
    codes, texts = encode(columns)
    return Grid(
        codes[np.argsort(records)] if odd_rows else codes,
        texts,
        lines,
        np.arange(len(columns)),
        delimiter=delimiter,
        cell_counts={int(lines[record]): len(cells) for record, cells in odd_rows.items()},
        usual_count=usual,
        unterminated=bool(last_line),
    )


def _joined(blocks: Iterable[bytes]) -> tuple[bytearray, int]:
    """The whole text and the number of its lines, unless it passes a limit on the way."""
    data, breaks = bytearray(), 0
    for block in blocks:
        data += block
        breaks += block.count(b"\n")
        limits.UNPACKED_BYTES.enforce(len(data))
        limits.LINE_BYTES.enforce(len(data) - data.rfind(b"\n"))
        limits.ROWS.enforce(breaks)
    return data, breaks + (not data.endswith(b"\n"))


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _usual_shape(sample: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows split into the same number of cells, and that number."""
    counts: Counter[int] = Counter()
    with suppress(csv.Error):  # under the wrong delimiter, a quote may open a cell that never ends
        for row in islice(_rows(sample, delimiter), SAMPLE_ROWS if delimiter in sample else 0):
            counts[len(row)] += 1
    return max(((rows, cells) for cells, rows in counts.items() if cells > 1), default=(0, 1))


def _parse(data: bytearray, delimiter: str, usual: int) -> tuple[pa.Table, dict[int, list[str]]]:
    """Arrow reads the rows of the usual length; titles, notes and damaged rows are split one by one."""
    odd_texts: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd_texts[row.number - 1] = row.text
        return "skip"

    with suppress(pa.ArrowInvalid):  # there is an odd row, which only a single thread can number
        return _arrow_table(data, delimiter, usual, None), {}
    try:
        table = _arrow_table(data, delimiter, usual, set_aside)
        return table, {record: next(_rows(row, delimiter)) for record, row in odd_texts.items()}
    except (pa.ArrowInvalid, csv.Error):  # Arrow's message quotes the row, which may hold a guest's details
        raise _unclosed_quote("") from None


def _arrow_table(
    data: bytearray, delimiter: str, usual: int, set_aside: Callable[[arrow_csv.InvalidRow], str] | None
) -> pa.Table:
    names = [str(place) for place in range(usual)]
    block = min(max(usual, 16), 128) * BLOCK_BYTES_PER_COLUMN
    return arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(column_names=names, use_threads=set_aside is None, block_size=block),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=b'"' in data,  # allowing for them doubles the time
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
    )


def _with_odd_rows(
    table: pa.Table, odd_rows: dict[int, list[str]]
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Every row's cells, the odd rows last, and each row's position in the file."""
    records = np.arange(len(table) + len(odd_rows))
    if not odd_rows:
        return table.columns, records
    width = max(table.num_columns, *map(len, odd_rows.values()))
    limits.COLUMNS.enforce(width)
    limits.CELLS.enforce(width * len(records))
    blank = pa.chunked_array([pa.repeat(pa.scalar("", TEXT), len(table))])
    columns = []
    for place in range(width):
        odd = pa.array([row[place] if place < len(row) else "" for row in odd_rows.values()], TEXT)
        usual = table.column(place) if place < table.num_columns else blank
        columns.append(pa.chunked_array([*usual.chunks, odd]))
    return columns, np.concatenate([np.delete(records, list(odd_rows)), list(odd_rows)])


def _line_numbers(
    columns: list[pa.ChunkedArray], records: np.ndarray, delimiter: str, usual: int
) -> np.ndarray:
    """Each row's first line, where cells hold line breaks. A stray quote makes a cell of whole rows."""
    mark = re.escape(delimiter)
    whole_row = rf"\n(?:[^\n{mark}]*{mark}){{{min(max(usual - 1, 1), 50)}}}"
    breaks, swallowed = np.zeros(len(records), int), np.zeros(len(records), bool)
    for column in columns:
        cells = column.cast(pa.large_string())
        counts = pc.count_substring(cells, "\n").to_numpy()
        broken = pd.Series(cells.filter(counts > 0), dtype="str")
        breaks[records] += counts
        swallowed[records[counts > 0]] |= broken.str.contains(whole_row) & broken.str.contains(rf"{mark}\d")
    lines = np.cumsum(breaks + 1) - breaks
    if swallowed.any():
        raise _unclosed_quote(f" on line {lines[swallowed][0]}")
    return lines


def _unclosed_quote(where: str) -> RefusedFileError:
    return RefusedFileError(
        f'a quotation mark (") opens a cell{where} and is never closed, so the rows after it cannot be told '
        "apart. If the file is cut off, download it again; otherwise remove the mark."
    )
