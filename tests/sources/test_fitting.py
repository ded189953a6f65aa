"""A later file is read by the source's layout with no detection, unless it has something new to decide."""

import json
from types import SimpleNamespace

import pytest
from support import layouts
from support.layouts import history, iso, year_of
from support.tables import MARKETS, MONTHS, NAMES, YEARS, down, figures, meanings

from guestcast.settings.source import Source
from guestcast.sources.arrivals import draft
from guestcast.sources.arrivals.fitting import fit
from guestcast.sources.arrivals.layout import Layout
from guestcast.sources.arrivals.read import read
from guestcast.sources.arrivals.read.records import File
from guestcast.sources.cells.files import read_grids
from guestcast.sources.remembered import changes_of_meaning

A, B, C = history("Brazil"), history("Canada"), history("India")
TWO = {"A": A, "B": B}


@pytest.fixture
def detections(monkeypatch):
    """The names of the files that met detection."""
    names, detect = [], draft.detect

    def counted(file, *args, **options):
        names.append(file.name)
        return detect(file, *args, **options)

    monkeypatch.setattr(draft, "detect", counted)
    return names


def across(columns, months=None):
    return [list(row) for row in zip(*down(columns, months), strict=True)]


@pytest.mark.parametrize(
    "name",
    [
        "long_with_row_numbers_codes_and_a_status",
        "long_as_a_pivot_table_with_sparse_labels",
        "long_with_a_quarter_and_growth",
        "down_with_the_year_on_january_and_annual_totals",
        "down_with_a_block_for_each_year",
        "down_in_japanese_eras",
        "years_down_and_months_across_under_market_headings",
        "years_down_beside_sparse_markets_with_numbered_months",
        "across_with_a_growth_row_under_each_market",
        "across_with_a_section_of_shares_below",
        "across_with_the_measure_in_each_heading",
        "a_block_for_each_year_in_roman_months",
        "a_sheet_for_each_year_ranked_anew",
        "a_sheet_for_each_month",
        "a_sheet_for_each_buddhist_year",
        "sheets_of_growth_and_running_totals_beside_the_counts",
    ],
)
def test_a_file_that_has_grown_by_a_year_and_a_market_is_read_with_no_detection(
    csv, monkeypatch, detections, name
):
    with monkeypatch.context() as before:
        for constant, fewer in {"MARKETS": MARKETS[:3], "YEARS": YEARS[:2], "MONTHS": MONTHS[:24]}.items():
            before.setattr(layouts, constant, fewer)
        small, _ = layouts.LAYOUTS[name]()
    grown, expected = layouts.LAYOUTS[name]()
    suffix = ".xlsx" if isinstance(grown, dict) else ".csv"
    first = csv(small, f"first{suffix}")
    later = csv(grown, f"later{suffix}", earlier=first)
    assert figures(later) == expected
    assert (detections, changes_of_meaning(first.layout, later.layout)) == ([f"first{suffix}"], [])


def test_the_layout_says_where_the_cells_are(csv):
    table = [
        ["Arrivals, 2024"],
        ["No.", "Market", *NAMES],
        [1, "Kenya", *year_of("Kenya", 2024)],
        [2, "Peru", *A[:12]],
    ]
    (stored,) = csv(table).layout["tables"]
    assert [(strip["place"], strip["role"]) for strip in stored["header"]] == [(1, "month")]
    assert [(strip["title"], strip["role"]) for strip in stored["columns"]] == [
        ("No.", "unread"),
        ("Market", "label"),
    ]
    assert (stored["last"], stored["right"], stored["cases"][0]["measure"]) == (3, 14, "arrivals")


def test_one_month_is_read_by_the_layout_where_alone_it_would_be_misread(csv):
    header = ["Metai", "Mėnuo", "Šalis", "Kiekis"]
    first = csv([header, *([*month, name, 500 + month[1]] for name in "AB" for month in MONTHS)])
    january = [header, [2025, 1, "A", 700], [2025, 1, "B", 2010]]
    assert figures(csv(january, earlier=first)) == {("A", "2025-01"): 700, ("B", "2025-01"): 2010}


def test_a_known_market_is_not_taken_for_a_rate_when_its_figures_turn_small(csv):
    first = csv(down(TWO))
    later = csv(down({"A": A[:4], "B": [0.5, 1.5, 2.5, 1.5]}), earlier=first)
    assert figures(later)["B", "2022-02"] == 1.5


def test_next_years_column_of_growth_is_skipped_as_this_years_was(csv, detections):
    def table(years):
        header = ["Month", *years, f"Change {years[-1]}/{years[-2]}"]
        return [
            header,
            *([name, *(A[month] + year for year in years), 2] for month, name in enumerate(NAMES)),
        ]

    later = csv(table(YEARS), "later.csv", earlier=csv(table(YEARS[:2])))
    assert (len(figures(later)), figures(later)["Total", "2024-01"], detections) == (
        36,
        87_230,
        ["table.csv"],
    )


@pytest.mark.parametrize("shape", [down, across])
@pytest.mark.parametrize(
    ("heading", "cells"), [("Growth", C), ("Muutos", [-2.5, 3.5] * 18), ("Forecast", C), ("", C)]
)
def test_a_new_label_that_may_be_no_market_is_detected(csv, shape, heading, cells):
    later = csv(shape(TWO | {heading: cells}), earlier=csv(shape(TWO)))
    assert meanings(later) == {"arrivals": ("flow", "persons", ["A", "B"])}


@pytest.mark.parametrize(
    "changed",
    [
        [["Our new title"], *across(TWO)],
        [*across(TWO), [], ["Telephone", 5551234]],
        [*across(TWO), [], ["Market", *YEARS], ["A", 55_000, 66_000, 77_000]],
        [[number or "No.", *row] for number, row in enumerate(across(TWO))],
        down(TWO),
        across(TWO, [f"{NAMES[month - 1]} {year} (p)" for year, month in MONTHS]),
    ],
)
def test_a_file_that_does_not_fit_but_means_the_same_goes_in(csv, detections, changed):
    first = csv(across(TWO))
    later = csv(changed, "later.csv", earlier=first)
    assert (figures(later), changes_of_meaning(first.layout, later.layout)) == (figures(first), [])
    assert "later.csv" in detections


def test_a_sheet_that_was_still_empty_is_read_once_it_has_figures(csv):
    def sheet(*cells):
        return [["Market", *NAMES[:2]], ["A", *cells], ["B", *cells]]

    for unfilled in (sheet(), sheet("..", "..")):
        first = csv({"2023": sheet(500, 600), "2024": unfilled}, "t.xlsx")
        later = csv({"2023": sheet(500, 600), "2024": sheet(700)}, "t.xlsx", earlier=first)
        assert figures(later)["B", "2024-01"] == 700


def test_what_the_first_file_left_open_is_settled_by_the_first_that_shows_it(csv):
    first = csv(down({"A": [500, 600], "B": [3, "-"], "Total": [503, 604]}), delimiter=";")
    later = down({"A": ["1.234.567", "1.200"], "B": ["-", 4], "Total": ["1.234.567", "1.204"]})
    found = figures(csv(later, delimiter=";", earlier=first))
    assert (found["A", "2022-02"], found["B", "2022-01"]) == (1200, 0)


def test_a_layout_stored_by_0_3_0_keeps_its_names_and_is_no_change(csv):
    stored = """{"kind": "arrivals", "measure": null, "rates": ["Muutos"], "dash_is_zero": true,
        "only_dashes": [["B / Air", "flights"]],
        "settings": {"decimal": ",", "series_columns": ["Market", "Way"]},
        "labels": {"Arrivals": ["arrivals", ""], "Flights": ["flights", ""]},
        "measures": {
            "arrivals": {"kind": "flow", "unit": "persons", "parts": [], "multiplier": 1, "factor": 1},
            "flights": {"kind": "stock", "unit": null, "parts": [], "multiplier": 1, "factor": 1}},
        "meaning": {"the unit of arrivals": "persons", "the number of labels that name a series": "2"}}"""
    earlier = SimpleNamespace(layout=json.loads(stored))
    rows = [["A", "Sea", iso()[0], "1.200", "-", 4], ["B", "Air", iso()[0], 900, "-", 5]]
    later = csv(
        [["Market", "Way", "Month", "Arrivals", "Flights", "Muutos"], *rows], delimiter=";", earlier=earlier
    )
    assert figures(later) == {("A / Sea", "2022-01"): 1200, ("B / Air", "2022-01"): 900}
    assert meanings(later)["flights"] == ("stock", None, ["A / Sea"])
    assert changes_of_meaning(earlier.layout, later.layout) == []


def test_a_real_workbook_with_one_more_year_is_read_by_its_layout(shared):
    grids = read_grids(shared / "data" / "arrivals" / "japan_jnto.xlsx", Source())[1:5]
    earlier = draft.detect(File("first.xlsx", grids[1:], Source()), Layout())
    later = File("later.xlsx", grids, Source())
    rows = read(later, fit(later, earlier)).frame
    fresh = read(later, draft.detect(later, Layout())).frame
    assert f"{rows.month.max():%Y}" == "2025"
    assert rows.equals(fresh)
