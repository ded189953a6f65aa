"""Any supported file as grids. The format is told by the contents, since downloads often have no suffix."""

import csv
import gzip
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.csv as arrow_csv

from guestcast.errors import RefusedFileError
from guestcast.settings.reading import ReadingSettings, listed
from guestcast.sources import limits
from guestcast.sources.cells.ambiguity import AmbiguityError
from guestcast.sources.cells.archives import is_archive, unpacked_tables
from guestcast.sources.cells.delimited import read_delimited
from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.json_tables import read_json
from guestcast.sources.cells.workbooks import read_parquet, read_workbook

WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
GZIP_MARK = b"\x1f\x8b"
HEADER_BYTES = 200
MARKUP = re.compile(rb"(?i)\s*<(?:[!?]|(?:html|head|body|table|meta|script|div|\w+:\w+)\b)")
JSON = re.compile(rb'\s*(?:\{|\[\s*[\[{"\]])')


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Put the file's name before the message of any refusal in the block."""
    try:
        yield
    except RefusedFileError as error:
        error.args = (f"{Path(path).name}: {error}",)
        raise


def read_grids(path: Path, settings: ReadingSettings) -> list[Grid]:
    """Return the file's chosen sheets that hold anything, without their empty rows and columns."""
    try:
        limits.BYTES.enforce(path.stat().st_size)
        grids = _from_archive(path, settings) if is_archive(path) else _by_format(path, settings)
    except OSError as error:
        raise RefusedFileError(f"it cannot be opened: {error.strerror or error}.") from None
    grids = [grid.without_blanks() for grid in _chosen(grids, settings)]
    if not any(grid.codes.size for grid in grids):
        raise RefusedFileError("it is empty. Download or export it again.")
    return [grid for grid in grids if grid.codes.size]


def read_simple_csv(
    path: Path, is_wanted: Callable[[list[str]], object], figures: Collection[str]
) -> tuple[pa.Table, bool] | None:
    """Return a comma-separated file as columns of text, and whether its last line lacks a line break.

    None unless its first line is a header that `is_wanted`, and each other line is a row as long as that.
    Columns other than `figures` are taken to repeat their texts.
    """
    try:
        limits.BYTES.enforce(size := path.stat().st_size)
        with path.open("rb") as file:
            header = next(csv.reader([file.readline(HEADER_BYTES).decode("utf-8-sig")]))
            if not is_wanted(header):
                return None
            file.seek(size - 1)
            is_open = file.read() not in b"\r\n"
        repeating = pa.dictionary(pa.int32(), pa.string())
        types = {name: pa.string() if name in figures else repeating for name in header}
        as_text = arrow_csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True)
        by_line = arrow_csv.ParseOptions(ignore_empty_lines=False)
        with pa.OSFile(str(path)) as file:
            return arrow_csv.read_csv(file, parse_options=by_line, convert_options=as_text), is_open
    except (OSError, UnicodeError, csv.Error, pa.ArrowException):
        return None  # `read_grids` says what is wrong


def _from_archive(path: Path, settings: ReadingSettings) -> list[Grid]:
    """Each table is a sheet with its file's name."""
    grids = []
    for name, copy in unpacked_tables(path):
        sheets = _by_format(copy, settings)
        grids += [replace(grid, sheet=f"{name} {grid.sheet}" if len(sheets) > 1 else name) for grid in sheets]
        limits.CELLS.enforce(sum(grid.codes.size for grid in grids))
    return grids


def _by_format(path: Path, settings: ReadingSettings) -> list[Grid]:
    with path.open("rb") as file:
        mark = file.read(4)
    if mark in WORKBOOK_MARKS:
        return read_workbook(path)
    if mark == b"PAR1":
        return [read_parquet(path)]
    if mark == b"%PDF":
        raise RefusedFileError("it is a PDF. Download the table as CSV or Excel instead.")
    blocks = _utf8_blocks(path, settings.encoding, packed=mark.startswith(GZIP_MARK))
    head = next(blocks, b"")
    if MARKUP.match(head):
        raise RefusedFileError(
            "it is an HTML or XML page, such as a sign-in or error page, not a table. Download the data "
            "itself; if Excel opens it as a table, save it as .xlsx."
        )
    if JSON.match(head):
        return read_json(chain([head], blocks))
    return [read_delimited(chain([head], blocks), settings.delimiter)] if head else []


def _utf8_blocks(path: Path, encoding: str, packed: bool) -> Iterator[bytes]:
    """A file's text in pieces, so that it is measured as it is read. A gzip file may state a false size."""
    try:
        with (gzip.open if packed else open)(path, "rt", encoding=encoding) as file:
            while block := file.read(1 << 20):
                if "\0" in block:
                    raise RefusedFileError(
                        "it holds NUL bytes, as an unfinished download does. Download it again, or save it "
                        "as CSV UTF-8."
                    )
                yield block.encode()
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise RefusedFileError("the gzip file is cut off or damaged. Download it again.") from None
    except UnicodeError:
        raise AmbiguityError(
            f'it is not text in the encoding "{encoding}".',
            'Save it as CSV UTF-8, or name its encoding with a line such as encoding = "cp1252" (Western '
            'Europe), "cp932" (Japan) or "utf-16".',
            "Save it as CSV UTF-8, or as a workbook.",
        ) from None


def _chosen(grids: list[Grid], settings: ReadingSettings) -> list[Grid]:
    if settings.sheet is None or not any(grid.sheet for grid in grids):
        return grids
    chosen = set()
    for pattern in (name.strip().casefold() for name in listed(settings.sheet)):
        names = [grid.sheet for grid in grids]
        found = {
            name for name in names if pattern == name.casefold() or fnmatchcase(name.casefold(), pattern)
        }
        if not found:
            raise RefusedFileError(f'it has no sheet "{pattern}". Set `sheet` to one of: {", ".join(names)}.')
        chosen |= found
    return [grid for grid in grids if grid.sheet in chosen]
