"""Made-up statistics, and the means to save them as publishers do."""

import csv
import gzip
import io
from datetime import date

import numpy as np
import pandas as pd

from guestcast.settings.source import Source
from guestcast.sources.reading import read_file

MARKETS = ["Brazil", "Canada", "India", "Kenya"]
YEARS = [2022, 2023, 2024]
MONTHS = [(year, month) for year in YEARS for month in range(1, 13)]
NAMES = [date(2000, month, 1).strftime("%b") for month in range(1, 13)]
_DRAWS = np.random.default_rng(7).integers(3_000, 90_000, (len(MARKETS), len(MONTHS)))


def count(market, year, month):
    return int(_DRAWS[MARKETS.index(market), MONTHS.index((year, month))])


def panel(markets=MARKETS, months=MONTHS, name="{}"):
    return {
        (name.format(market), f"{y}-{m:02}"): count(market, y, m) for market in markets for y, m in months
    }


def save(path, sheets, delimiter=","):
    """Rows, or rows by sheet name, in the format that the suffix names."""
    if isinstance(sheets, str):
        path.write_text(sheets, encoding="utf-8")
    elif path.suffix in (".xlsx", ".xls"):
        (_save_xlsx if path.suffix == ".xlsx" else _save_xls)(
            path, sheets if isinstance(sheets, dict) else {"Sheet1": sheets}
        )
    else:
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows(sheets)
        data = text.getvalue().encode()
        path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def _save_xlsx(path, sheets):
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"default_date_format": "mmm-yy", "strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)


def _save_xls(path, sheets):
    import xlwt

    book, as_date = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                sheet.write(number, place, cell, *([as_date] if isinstance(cell, date) else []))
    book.save(str(path))


def read(path, **settings):
    return read_file(path, Source(**settings))


def figures(reading, measure="arrivals"):
    rows = reading.data.observations
    rows = rows[(rows.measure == measure) & pd.notna(rows.value)]
    return dict(zip(zip(rows.series, rows.month.dt.strftime("%Y-%m"), strict=True), rows.value, strict=True))


def down(columns, months=None):
    """A table with the months down its first column, from a list of figures under each heading."""
    months = months or [f"{year}-{month:02}" for year, month in MONTHS]
    return [["Month", *columns], *map(list, zip(months, *columns.values(), strict=False))]


def meanings(reading):
    """Each measure's kind, unit and series."""
    panel = reading.data
    series = panel.observations.groupby("measure", sort=False).series.unique()
    return {name: (one.kind, one.full_unit, list(series[name])) for name, one in panel.measures.items()}
