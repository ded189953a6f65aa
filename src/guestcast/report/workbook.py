"""The Excel workbook: real dates and numbers, and text that can never become a formula."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from guestcast.report.contents import Contents
from guestcast.report.figures import edition_title
from guestcast.report.sheets import Sheet, heading, sheets_of

ROWS_PER_SHEET = 1_048_575  # Excel's limit, less the header
ROWS_PER_BATCH = 20_000
DAY_ZERO = pd.Timestamp("1899-12-30")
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
HEADER = {"bold": True, "font_color": "white", "bg_color": "#12384a", "text_wrap": True, "valign": "vcenter"}

Styles = Callable[..., Format]


def write_workbook(contents: Contents, path: Path) -> None:
    sheets = [part for sheet in sheets_of(contents) for part in _within_limit(sheet)]
    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    style = cache(lambda **properties: book.add_format(properties))
    _write_cover(book.add_worksheet("About"), edition_title(contents), sheets, style)
    for sheet in sheets:
        page = book.add_worksheet(sheet.title)
        _write_header(page, sheet.rows, style)
        for start in range(0, len(sheet.rows), ROWS_PER_BATCH):
            _write_rows(page, sheet.rows.iloc[start : start + ROWS_PER_BATCH], start + 1, style)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, which is explained like any other


def _within_limit(sheet: Sheet) -> Iterator[Sheet]:
    for number, start in enumerate(range(0, len(sheet.rows), ROWS_PER_SHEET), 1):
        rows = sheet.rows.iloc[start : start + ROWS_PER_SHEET]
        continued = Sheet(f"{sheet.title} {number}", f"{sheet.title}, continued.", rows)
        yield continued if start else Sheet(sheet.title, sheet.about, rows)


def _write_cover(page: Worksheet, title: str, sheets: list[Sheet], style: Styles) -> None:
    page.hide_gridlines(2)
    page.set_landscape()
    page.fit_to_pages(1, 0)
    for column, width in enumerate((24, 90, 12)):
        page.set_column(column, column, width)
    page.write_string(0, 0, title, style(bold=True, font_size=16, font_color=HEADER["bg_color"]))
    for column, name in enumerate(("Sheet", "What it holds", "Rows")):
        page.write_string(2, column, name, style(**HEADER, align="right" if name == "Rows" else "left"))
    for row, sheet in enumerate(sheets, 3):
        page.write_url(row, 0, f"internal:'{sheet.title}'!A1", string=sheet.title)
        page.write_string(row, 1, sheet.about)
        page.write_number(row, 2, len(sheet.rows), style(num_format=COUNT))


def _write_header(page: Worksheet, rows: pd.DataFrame, style: Styles) -> None:
    page.set_row(0, 32)
    for column, (name, cells) in enumerate(rows.items()):
        number_format = _format_of(name, cells)
        longest = cells.str.len().max() if number_format == TEXT else 0
        page.set_column(column, column, np.clip(longest + 3, 13, WIDEST), style(num_format=number_format))
        if isinstance(name, pd.Timestamp):
            page.write_datetime(0, column, name, style(**HEADER, num_format=MONTH))
        else:
            page.write_string(0, column, heading(name), style(**HEADER))
    page.freeze_panes(1, rows.columns.get_loc("measure") + 1 if "measure" in rows else 1)
    page.autofilter(0, 0, len(rows), len(rows.columns) - 1)
    page.repeat_rows(0)
    page.set_landscape()


def _format_of(name: Any, cells: pd.Series) -> str:
    if cells.dtype.kind == "M":
        return MONTH if name.endswith("month") else DAY
    if cells.dtype.kind == "f":
        return OWN_FORMATS.get(name, FIGURE)
    if cells.dtype.kind == "i":
        return COUNT
    return "General" if isinstance(cells.dropna().iloc[0], bool | np.bool_) else TEXT


def _write_rows(page: Worksheet, rows: pd.DataFrame, first_row: int, style: Styles) -> None:
    """Each cell through the writer of its own type: the general one would read `=1+1` as a formula."""
    formats = [_format_of(name, cells) if cells.notna().any() else TEXT for name, cells in rows.items()]
    special = {TEXT: _text_writer(page), "General": page.write}
    writers = [special.get(each, page.write_number) for each in formats]
    plain: list[Format | None] = [style(num_format=each) for each in formats]
    by_measure = {
        measure: [style(num_format=ratio if each == FIGURE else each) for each in formats]
        for measure, ratio in RATIO_FORMATS.items()
    }
    measures = rows["measure"] if "measure" in rows else [""] * len(rows)
    records = zip(*(_values(cells) for _, cells in rows.items()), strict=True)
    for row, (measure, record) in enumerate(zip(measures, records, strict=True), first_row):
        styles = by_measure.get(measure, plain)
        for column, value in enumerate(record):
            if value is not None:
                writers[column](row, column, value, styles[column])


def _text_writer(page: Worksheet) -> Callable[..., None]:
    def write(row: int, column: int, text: str, style: Format) -> None:
        if text.startswith("<r>"):
            # XlsxWriter would pass this on as its own markup for rich text. In pieces, it is escaped.
            page.write_rich_string(row, column, text[0], text[1], text[2:], style)
        else:
            page.write_string(row, column, text, style)

    return write


def _values(cells: pd.Series) -> list[Any]:
    if cells.dtype.kind == "M":
        cells = (cells - DAY_ZERO) / pd.Timedelta(days=1)
    if cells.dtype.kind == "f":
        cells = cells.where(np.isfinite(cells))
    return cells.to_numpy(object, na_value=None).tolist()
