"""The Excel workbook: real dates and numbers with their units, and text that can never become a formula."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from guestcast.notation import MULTIPLIERS, PLAIN, Notation, Unit
from guestcast.report.contents import KEY, Contents
from guestcast.report.sheets import ReportSheet, heading, sheets_of

NARROWEST, WIDEST = 15, 60  # columns, in letters
LONGEST_TEXT = 32_767  # Excel's limit, in UTF-16 units
EXCEL_DAY_ZERO = np.datetime64("1899-12-30")

TEXT, COUNT, PERCENT, MONTH, DAY = "@", "#,##0", "0.0%", "mmm yyyy", "yyyy-mm-dd"
FIGURE = "[>=100]#,##0;[<=-100]-#,##0;0.0#"
# Columns whose unit is their own, whatever the row's measure.
OWN_FORMATS = {
    **dict.fromkeys(("growth", "growth_on_base_year", "variance_share"), "+0.0%;-0.0%;0.0%"),
    **dict.fromkeys(("coverage_80", "occupancy", "lowest_share"), PERCENT),
    **dict.fromkeys(("months_compared", "series_count", "level"), COUNT),
    **dict.fromkeys(("adr", "adr_on_the_books", "elasticity"), "#,##0.00"),
    "mape": "0.0",
    "value": "General",
}
CALENDAR = "Hotel calendar"
CALENDAR_SHADES = {
    "type": "2_color_scale",
    **{"min_type": "num", "min_value": 0, "min_color": "#ffffff"},
    **{"max_type": "num", "max_value": 1, "max_color": "#4fb0d0"},
}
COVER = {"Sheet": 24, "What it holds": 100, "Rows": 12}  # headings and widths
HEADER = {"bold": True, "font_color": "white", "bg_color": "#12384a", "text_wrap": True, "valign": "vcenter"}

Styles = Callable[..., Format]


def write_workbook(contents: Contents, path: Path) -> None:
    """Write a cover that lists the sheets, then each sheet, to `path`."""
    sheets = sheets_of(contents)
    try:
        with Workbook(path, {"in_memory": True}) as book:
            style = cache(lambda **properties: book.add_format(properties))
            _write_cover(book.add_worksheet("About"), contents, sheets, style)
            for sheet in sheets:
                page = book.add_worksheet(sheet.title)
                if len(sheet.rows):
                    _write_table(page, sheet, contents, style)
                if sheet.left_out:
                    page.write_string(len(sheet.rows) + 2 if len(sheet.rows) else 0, 0, _pointer(sheet))
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps, such as a full disk


def _pointer(sheet: ReportSheet) -> str:
    what = (
        f"Left out as too large: {', '.join(sheet.left_out)}"
        if len(sheet.rows)
        else "Too large for this workbook"
    )
    return f"{what}. See the workspace's published/parquet/{sheet.table}.parquet."


def _write_cover(page: Worksheet, contents: Contents, sheets: list[ReportSheet], style: Styles) -> None:
    page.hide_gridlines(2)
    page.set_landscape()
    page.fit_to_pages(1, 0)
    title = style(bold=True, font_size=16, font_color=HEADER["bg_color"])
    _write_text(page, 0, 0, f"{contents.title}, {contents.latest_edition}", title)
    for column, (name, width) in enumerate(COVER.items()):
        page.set_column(column, column, width)
        page.write_string(2, column, name, style(**HEADER, align="right" if name == "Rows" else "left"))
    for row, sheet in enumerate(sheets, 3):
        page.write_url(row, 0, f"internal:'{sheet.title}'!A1", string=sheet.title)
        about = [sheet.about] if len(sheet.rows) else []
        page.write_string(row, 1, " ".join([*about, _pointer(sheet)] if sheet.left_out else about))
        if len(sheet.rows):
            page.write_number(row, 2, len(sheet.rows), style(num_format=COUNT))


def _write_table(page: Worksheet, sheet: ReportSheet, contents: Contents, style: Styles) -> None:
    rows, units = sheet.rows, [PLAIN] * len(sheet.rows)
    if "unit" in rows and sheet.table != "alerts":
        units = [
            contents.units.get(key, PLAIN) for key in zip(*(rows[name].tolist() for name in KEY), strict=True)
        ]
    in_units = list(map(cache(lambda unit: style(num_format=_unit_format(unit, contents.notation))), units))
    for column, (name, cells) in enumerate(rows.items()):
        number_format = _column_format(name, cells, sheet)
        longest = _width(cells) if number_format == TEXT else 0
        page.set_column(column, column, min(max(longest + 3, NARROWEST), WIDEST))
        if isinstance(name, pd.Timestamp):
            page.write_datetime(0, column, name, style(**HEADER, num_format=MONTH))
        else:
            page.write_string(0, column, heading(name), style(**HEADER))
        styles = in_units if number_format == FIGURE else [style(num_format=number_format)] * len(rows)
        # A cell's type comes from its column and never from its looks, so `=1+1` stays text.
        write = partial(_write_text, page) if number_format == TEXT else page.write_boolean
        write = page.write_number if cells.dtype.kind in "Mfi" else write
        for row, value in _filled(cells):
            write(row + 1, column, value, styles[row])
    if sheet.title == CALENDAR:
        page.conditional_format(
            1, rows.columns.get_loc("week_of") + 1, len(rows), rows.shape[1] - 1, CALENDAR_SHADES
        )
    _lay_out(page, rows)


def _lay_out(page: Worksheet, rows: pd.DataFrame) -> None:
    page.set_row(0, 32)
    frozen = rows.columns.get_loc("measure") + 1 if "measure" in rows else 1
    # A sheet with months across opens at the latest year.
    first_shown = len(rows.columns) - 12 if isinstance(rows.columns[-1], pd.Timestamp) else 0
    page.freeze_panes(1, frozen, 1, max(first_shown, frozen))
    page.autofilter(0, 0, len(rows), len(rows.columns) - 1)
    page.repeat_rows(0)
    page.set_landscape()


def _width(texts: pd.Series) -> int:
    """In letters. A Chinese or Japanese character takes three bytes, and the room of two."""
    return max(((len(text) + len(text.encode())) // 2 for text in texts.dropna().unique()), default=0)


def _column_format(name: Any, cells: pd.Series, sheet: ReportSheet) -> str:
    """FIGURE stands for a figure in its row's unit."""
    if cells.dtype.kind == "M":
        return MONTH if name.endswith("month") else DAY
    if cells.dtype.kind == "f":
        is_share = (
            sheet.title == CALENDAR or str(name).startswith("chance_of") or " as a share of " in str(name)
        )
        return PERCENT if is_share else OWN_FORMATS.get(name, FIGURE)
    if cells.dtype.kind == "i":
        return COUNT
    return "General" if pd.api.types.infer_dtype(cells) == "boolean" else TEXT


def _unit_format(unit: Unit, notation: Notation) -> str:
    """The number format that shows a value as the page does, as in $440.00 million. The value stays whole."""
    if unit.percent_factor:
        return PERCENT if unit.percent_factor == 100 else '0.0"%"'
    before, after = (f'"{affix}"' if affix else "" for affix in notation.currency_affixes(unit))

    def scaled(word: str, thousands_dropped: int = 0) -> str:
        return f'{before}#,##0.0{"," * thousands_dropped}" {word}"{after}'

    if word := next((word for word, size in MULTIPLIERS.items() if size == unit.multiplier), None):
        return scaled(word)
    if unit.is_ratio:
        return f"{before}#,##0.00{after}"
    if unit.has_currency:
        return f"[>=1000000000]{scaled('billion', 3)};[>=1000000]{scaled('million', 2)};{before}#,##0{after}"
    return FIGURE


def _filled(cells: pd.Series) -> Iterator[tuple[int, Any]]:
    """The position and value of each cell that is not empty, with dates as Excel counts them."""
    values = cells.to_numpy()
    if values.dtype.kind == "M":
        values = (values - EXCEL_DAY_ZERO) / np.timedelta64(1, "D")
    known = np.flatnonzero(np.isfinite(values) if values.dtype.kind == "f" else pd.notna(values))
    return zip(known.tolist(), values[known].tolist(), strict=True)


def _write_text(page: Worksheet, row: int, column: int, text: str, style: Format) -> None:
    if len(text) > LONGEST_TEXT // 2:
        text = text.encode("utf-16-le")[: 2 * LONGEST_TEXT].decode("utf-16-le", "ignore")
    if text.startswith("<r>"):  # which `write_string` would take for its own markup, and not escape
        page.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        page.write_string(row, column, text, style)
