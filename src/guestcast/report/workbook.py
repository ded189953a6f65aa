"""The Excel workbook: real dates and numbers, and text that can never become a formula."""

import io
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from guestcast.report.contents import Contents
from guestcast.report.figures import edition_title
from guestcast.report.sheets import Sheet, heading, sheets_of
from guestcast.report.worksheet_rows import rows_as_xml

ROWS_PER_SHEET = 1_048_575  # Excel's limit, less the header
ROWS_PER_BATCH = 5_000
# A sheet past 2 GB needs the ZIP64 format, which some programs refuse, so a smaller one goes without.
CELLS_WITHOUT_ZIP64 = 20_000_000
WIDEST = 60

TEXT, COUNT, PERCENT, MONTH, DAY = "@", "#,##0", "0.0%", "mmm yyyy", "yyyy-mm-dd"
FIGURE = "[>=100]#,##0;[<=-100]-#,##0;0.0#"
RATIO_FORMATS = {"occupancy": PERCENT, "adr": "#,##0.00", "revpar": "#,##0.00"}
# Columns whose unit is their own, whatever the row's measure.
OWN_FORMATS = {
    **dict.fromkeys(("growth", "growth_on_base_year"), "+0.0%;-0.0%;0.0%"),
    **dict.fromkeys(("chance_of_target", "coverage_80", "occupancy"), PERCENT),
    **dict.fromkeys(("months_compared", "series_count"), COUNT),
    "mape": "0.0",
    "value": "General",
}
NUMBER_FORMATS = sorted({TEXT, FIGURE, MONTH, DAY, *RATIO_FORMATS.values(), *OWN_FORMATS.values()})
COVER = {"Sheet": 24, "What it holds": 90, "Rows": 12}  # headings and widths
HEADER = {"bold": True, "font_color": "white", "bg_color": "#12384a", "text_wrap": True, "valign": "vcenter"}

Styles = Callable[..., Format]


def write_workbook(contents: Contents, path: Path) -> None:
    """XlsxWriter makes the workbook with headings only. The rows go in as it is copied to `path`."""
    sheets = [part for sheet in sheets_of(contents) for part in _within_limit(sheet)]
    empty, styles = _without_rows(edition_title(contents), sheets)
    tables = {f"xl/worksheets/sheet{number}.xml": sheet.rows for number, sheet in enumerate(sheets, 2)}
    with ZipFile(empty) as parts, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=2) as book:
        for name in parts.namelist():
            if name in tables:
                with book.open(name, "w", force_zip64=tables[name].size > CELLS_WITHOUT_ZIP64) as part:
                    _fill(part, parts.read(name), tables[name], styles)
            else:
                book.writestr(name, parts.read(name))


def _without_rows(title: str, sheets: list[Sheet]) -> tuple[io.BytesIO, dict[str, str]]:
    """The workbook, and the number by which a cell asks for each of NUMBER_FORMATS."""
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        style = cache(lambda **properties: book.add_format(properties))
        cover = book.add_worksheet("About")
        _write_cover(cover, title, sheets, style)
        # A format gets its number only by being used, so the cover's empty columns use them all.
        for column, number_format in enumerate(NUMBER_FORMATS, len(COVER)):
            cover.set_column(column, column, None, style(num_format=number_format))
        for sheet in sheets:
            _write_header(book.add_worksheet(sheet.title), sheet.rows, style)
    return file, {each: str(style(num_format=each).xf_index) for each in NUMBER_FORMATS}


def _within_limit(sheet: Sheet) -> Iterator[Sheet]:
    for number, start in enumerate(range(0, len(sheet.rows), ROWS_PER_SHEET), 1):
        rows = sheet.rows.iloc[start : start + ROWS_PER_SHEET]
        continued = Sheet(f"{sheet.title} {number}", f"{sheet.title}, continued.", rows)
        yield continued if start else Sheet(sheet.title, sheet.about, rows)


def _write_cover(page: Worksheet, title: str, sheets: list[Sheet], style: Styles) -> None:
    page.hide_gridlines(2)
    page.set_landscape()
    page.fit_to_pages(1, 0)
    for column, width in enumerate(COVER.values()):
        page.set_column(column, column, width)
    page.write_string(0, 0, title, style(bold=True, font_size=16, font_color=HEADER["bg_color"]))
    for column, name in enumerate(COVER):
        page.write_string(2, column, name, style(**HEADER, align="right" if name == "Rows" else "left"))
    for row, sheet in enumerate(sheets, 3):
        page.write_url(row, 0, f"internal:'{sheet.title}'!A1", string=sheet.title)
        page.write_string(row, 1, sheet.about)
        page.write_number(row, 2, len(sheet.rows), style(num_format=COUNT))


def _write_header(page: Worksheet, rows: pd.DataFrame, style: Styles) -> None:
    page.set_row(0, 32)
    for column, (name, cells) in enumerate(rows.items()):
        number_format = _format_of(name, cells)
        longest = _width(cells) if number_format == TEXT else 0
        page.set_column(column, column, np.clip(longest + 3, 13, WIDEST), style(num_format=number_format))
        if isinstance(name, pd.Timestamp):
            page.write_datetime(0, column, name, style(**HEADER, num_format=MONTH))
        else:
            page.write_string(0, column, heading(name), style(**HEADER))
    frozen = rows.columns.get_loc("measure") + 1 if "measure" in rows else 1
    # Months across open at the latest year.
    first_shown = len(rows.columns) - 12 if isinstance(rows.columns[-1], pd.Timestamp) else 0
    page.freeze_panes(1, frozen, 1, max(first_shown, frozen))
    page.autofilter(0, 0, len(rows), len(rows.columns) - 1)
    page.repeat_rows(0)
    page.set_landscape()


def _width(texts: pd.Series) -> int:
    """In letters. A Chinese or Japanese character takes three bytes, and the room of two."""
    return max(((len(text) + len(text.encode())) // 2 for text in texts.dropna().unique()), default=0)


def _format_of(name: Any, cells: pd.Series) -> str:
    if cells.dtype.kind == "M":
        return MONTH if name.endswith("month") else DAY
    if cells.dtype.kind == "f":
        return OWN_FORMATS.get(name, FIGURE)
    if cells.dtype.kind == "i":
        return COUNT
    return "General" if pd.api.types.infer_dtype(cells) == "boolean" else TEXT


def _fill(part: IO[bytes], empty: bytes, rows: pd.DataFrame, styles: dict[str, str]) -> None:
    head, end_of_rows, tail = empty.partition(b"</sheetData>")
    # Some readers stop at the last row that the sheet declares.
    part.write(re.sub(rb'(<dimension ref="A1:[A-Z]+)1"', rb'\g<1>%d"' % (len(rows) + 1), head))
    formats = [_format_of(name, cells) for name, cells in rows.items()]
    for start in range(0, len(rows), ROWS_PER_BATCH):
        batch = rows.iloc[start : start + ROWS_PER_BATCH]
        by_column = styles | {FIGURE: _figure_styles(batch, styles)}
        part.write(rows_as_xml(batch, start + 2, [by_column[each] for each in formats]))
    part.write(end_of_rows + tail)


def _figure_styles(rows: pd.DataFrame, styles: dict[str, str]) -> pa.Array | str:
    """A figure is shown as its row's measure calls for."""
    if "measure" not in rows:
        return styles[FIGURE]
    return pa.array(rows["measure"].map(RATIO_FORMATS).fillna(FIGURE).map(styles).tolist())
