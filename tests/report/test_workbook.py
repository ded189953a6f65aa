from dataclasses import replace
from datetime import date, datetime

import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from support.reports import IMAGE, SCRIPT, SIZES, contents_of
from support.workspaces import query

from guestcast.report import sheets, workbook
from guestcast.report.sheets import ReportSheet


def rows_of(sheet):
    headings, *rows = sheet.iter_rows()
    return [{heading.value: cell for heading, cell in zip(headings, row, strict=True)} for row in rows]


def values_of(sheet, *headings):
    return [tuple(row[heading].value for heading in headings) for row in rows_of(sheet)]


@pytest.fixture(scope="module")
def book(awkward_files):
    return openpyxl.load_workbook(awkward_files.workbook)


def test_forecasts_are_the_published_ones_as_dates_and_numbers(book, awkward):
    published = query(awkward, "SELECT series, month::TIMESTAMP, forecast, p90 FROM forecasts")
    written = values_of(book["Forecasts"], "Series", "Month", "Forecast", "80% high")
    assert written == [(name, month, pytest.approx(f), pytest.approx(p)) for name, month, f, p in published]
    assert ("台灣", datetime(2025, 8, 1), 46_500) in [row[:3] for row in written]


def test_actuals_have_real_months_across(book):
    by_series = dict(values_of(book["Actuals"], "Series", datetime(2025, 6, 1)))
    assert (by_series[SCRIPT], by_series["=1+1"]) == (128_000, 71_500)
    assert book["Actuals"][book["Actuals"].freeze_panes].offset(row=-1).value == datetime(2024, 8, 1)


def test_names_stay_text(book):
    assert {name for (name,) in values_of(book["Series"], "Series")} == set(SIZES)
    assert values_of(book["Overrides"], "Author", "Reason") == [("=2+2", IMAGE)]
    assert "f" not in {cell.data_type for sheet in book for row in sheet.iter_rows() for cell in row}


def test_replayed_editions_have_a_sheet_of_their_own(book):
    assert set(values_of(book["Track record"], "Kind")) == {("published",)}
    assert set(values_of(book["Replayed record"], "Kind")) == {("replayed",)}


def test_money_is_shown_with_its_unit_and_kept_as_published(board_files):
    book = openpyxl.load_workbook(board_files.workbook)
    rows = {(row["Series"].value, row["Measure"].value): row for row in rows_of(book["Outlook by year"])}
    spending = rows["Italy", "spending"]
    assert (spending["2024"].value, spending["Unit"].value) == (pytest.approx(540), "million dollars")
    assert spending["2025"].number_format == '"$"#,##0.0" million"'
    assert rows["Italy", "arrivals"]["2025 as a share of 2019"].value == pytest.approx(0.9)
    assert set(values_of(book["Dropped overrides"], "Reason")) == {("A charter",)}


def test_a_sheet_past_the_stated_size_points_to_parquet(awkward, tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "WORKBOOK_CELLS", 600)
    workbook.write_workbook(contents_of(awkward), tmp_path / "large.xlsx")
    large = openpyxl.load_workbook(tmp_path / "large.xlsx")
    ((pointer,),) = large["Forecasts"].values
    assert len(pd.read_parquet(awkward / pointer.split()[-1].removesuffix("."))) == 42
    assert ("Forecasts", pointer, None) in large["About"].values
    assert len(rows_of(large["Series"])) == 7


def test_a_sheet_never_holds_only_some_of_the_series(awkward, tmp_path):
    workbook.write_workbook(contents_of(awkward, series_shown=3), tmp_path / "some.xlsx")
    some = openpyxl.load_workbook(tmp_path / "some.xlsx")
    assert "published/parquet/actuals.parquet" in some["Actuals"]["A1"].value
    assert values_of(some["Outlook by year"], "Series", "2024")[:2] == [
        (SCRIPT, 1_080_000),
        ("=1+1", 600_000),
    ]


def test_every_kind_of_cell_reads_back_in_two_readers(awkward, tmp_path, monkeypatch):
    texts = [" a\n&<b> ", "bell\x07 _x0007_", "http://example.org", "😀" * 20_000]
    rows = pd.DataFrame(
        {
            "name": texts,
            "forecast": [-1.5e-7, 3e21, float("inf"), None],
            "line": [1, 2, 3, 4],
            "helped": [True, False, None, True],
            "month": pd.to_datetime(["2025-03-01", None, "1991-01-01", "2025-03-01"]),
        }
    )
    monkeypatch.setattr(workbook, "sheets_of", lambda _: [ReportSheet("Cells", "", "cells", rows)])
    workbook.write_workbook(contents_of(awkward), path := tmp_path / "cells.xlsx")
    assert CalamineWorkbook.from_path(path).get_sheet_by_name("Cells", load_merged_cells=False).to_python()[
        1:
    ] == [
        [texts[0], -1.5e-7, 1, True, date(2025, 3, 1)],
        [texts[1], 3e21, 2, False, ""],
        [texts[2], "", 3, "", date(1991, 1, 1)],
        ["😀" * 16_383, "", 4, True, date(2025, 3, 1)],  # as much as a cell holds
    ]
    sheet = (streamed := openpyxl.load_workbook(path, read_only=True))["Cells"]
    assert sheet.calculate_dimension() == "A1:E5"
    assert [cell.number_format for cell in sheet[2]] == ["@", workbook.FIGURE, "#,##0", "General", "mmm yyyy"]
    streamed.close()


@pytest.mark.slow
def test_a_years_occupancy_is_a_percentage_and_no_sum(demo_workspace):
    demo = openpyxl.load_workbook(max(demo_workspace.glob("reports/*.xlsx")), read_only=True)
    years = [row for row in rows_of(demo["Years and quarters"]) if row["Year or quarter"].value == "year"]
    cells = [row["Forecast"] for row in years if row["Measure"].value == "occupancy"]
    assert {(0.5 < cell.value < 1, cell.number_format) for cell in cells} == {(True, "0.0%")}
    demo.close()


def test_a_small_source_keeps_its_rows_beside_one_that_is_too_large(awkward, tmp_path):
    contents = contents_of(awkward)
    large = {"series": contents.series.assign(is_shown=False), "forecasts": contents.forecasts}
    both = {
        name: pd.concat([getattr(contents, name), rows.assign(source="all")]) for name, rows in large.items()
    }
    workbook.write_workbook(replace(contents, **both), tmp_path / "both.xlsx")
    book = CalamineWorkbook.from_path(tmp_path / "both.xlsx")
    _, *rows, _, (pointer, *_) = book.get_sheet_by_name("Forecasts", load_merged_cells=False).to_python()
    assert (len(rows), {row[0] for row in rows}) == (42, set(contents.series.source))
    assert pointer == "Left out as too large: all. See the workspace's published/parquet/forecasts.parquet."
