"""Excel workbooks and Parquet files as grids."""

import re
import zipfile
import zlib
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from guestcast.errors import RefusedFileError
from guestcast.sources import limits
from guestcast.sources.cells.grid import STORED_NUMBER, Grid, encode, grid_of

FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>')


def read_workbook(path: Path) -> list[Grid]:
    """Return a grid for each of a workbook's sheets, hidden ones included."""
    import python_calamine as calamine

    try:
        if zipfile.is_zipfile(path):
            _enforce_limits(path)
        with path.open("rb") as file, calamine.load_workbook(file) as workbook:
            return [
                replace(
                    _sheet_grid(workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)),
                    sheet=sheet.name.strip(),
                    hidden=sheet.visible != calamine.SheetVisibleEnum.Visible,
                )
                for sheet in workbook.sheets_metadata
                if sheet.typ == calamine.SheetTypeEnum.WorkSheet
            ]
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        # Calamine tries each format in turn, and does not say which one wanted a password.
        raise RefusedFileError(
            f"it is cut off, damaged or not a workbook ({error}), or it has a password. Download it again, "
            "or save a copy without a password."
        ) from None


def _enforce_limits(path: Path) -> None:
    """Refuse a workbook too large to open. Calamine fills the whole rectangle around a sheet's cells."""
    with zipfile.ZipFile(path) as archive:
        limits.UNPACKED_BYTES.enforce(sum(member.file_size for member in archive.infolist()))
        # Reading every member also proves that none is larger than it says.
        limits.SHEET_CELLS.enforce(sum(_area(archive, name) for name in archive.namelist()))


def _area(archive: zipfile.ZipFile, name: str) -> int:
    height, letters, tail = 0, set(), b""
    with archive.open(name) as member:
        while block := member.read(1 << 22):
            if cells := FILLED_CELL.findall(tail + block):
                height = max(height, int(cells[-1][1]))
                letters |= {column for column, _ in cells}
            tail = block[-200:]
    widths = (sum((letter - 64) * 26**power for power, letter in enumerate(name[::-1])) for name in letters)
    return height * max(widths, default=0)


def _sheet_grid(sheet: Any) -> Grid:
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    width = len(rows[0]) if rows else 0
    cells = pa.chunked_array([[_cell_text(cell) for row in rows for cell in row]], pa.large_string())
    codes, texts = encode([cells])
    return grid_of(codes.reshape(len(rows), width), texts)


def _cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        text = f"{cell:.15g}"
        return text + STORED_NUMBER if "." in text and "e" not in text else text
    if isinstance(cell, date):
        return (cell.date() if isinstance(cell, datetime) else cell).isoformat()
    return str(getattr(cell, "value", cell))  # an error such as #REF! has its text in `value`


def read_parquet(path: Path) -> Grid:
    """Return a Parquet file as a grid, with its column names as the first row."""
    import pyarrow.parquet as parquet

    try:
        with parquet.ParquetFile(path) as file:
            about = file.metadata
            limits.ROWS.enforce(about.num_rows)
            limits.CELLS.enforce(about.num_rows * about.num_columns)
            groups = map(about.row_group, range(about.num_row_groups))
            limits.UNPACKED_BYTES.enforce(sum(group.total_byte_size for group in groups))
            table = file.read()
    except (pa.ArrowException, OSError):
        raise RefusedFileError("the Parquet file is cut off or damaged. Export it again.") from None
    return table_grid(table)


def frame_table(frame: pd.DataFrame) -> pa.Table:
    """Return a frame as a typed table. Its index is a column, unless it numbers the rows."""
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    if frame.empty:
        raise RefusedFileError("the frame is empty.")
    limits.ROWS.enforce(len(frame))
    columns = [
        column.map(_cell_text, na_action="ignore").astype("str") if column.dtype == object else column
        for _, column in frame.items()
    ]
    names = [_cell_text(name) for name in frame.columns]
    return pa.table([pa.array(column) for column in columns], names)


def table_grid(table: pa.Table) -> Grid:
    """Return a typed table as a grid, with its column names as the first row."""
    columns = [
        pa.chunked_array([pa.array([name], pa.large_string()), *_column_text(column).chunks])
        for name, column in zip(table.column_names, table.columns, strict=True)
        if not pa.types.is_nested(column.type) and not pa.types.is_binary(column.type)
    ]
    return grid_of(*encode(columns))


def _column_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if isinstance(column.type, pa.BaseExtensionType):  # pandas stores its periods so
        return pa.chunked_array([pa.array(column.to_pandas().astype("str"), pa.large_string())])
    text = column.cast(pa.large_string())
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        return pc.replace_substring_regex(text, r"^(-?\d+\.\d+)$", rf"\1{STORED_NUMBER}")
    return text
