"""Made-up figures, laid out as statistical offices export theirs."""

import pytest
from support.layouts import GERMAN, history, iso
from support.tables import MONTHS, NAMES, down, figures, meanings

A, B = history("Brazil"), history("Canada")
BOTH = [one + other for one, other in zip(A, B, strict=True)]


def january(reading, measure="arrivals"):
    return {
        series: value for (series, month), value in figures(reading, measure).items() if month == "2022-01"
    }


def test_a_blank_in_every_level_of_a_hierarchy_is_its_total(csv):
    places = [("", "", BOTH), ("Norte", "", BOTH), ("Norte", "Alta", A), ("Norte", "Baja", B)]
    rows = [
        ["Total Nacional", *place, *cell]
        for *place, cells in places
        for cell in zip(iso(), cells, strict=True)
    ]
    reading = csv([["Totales", "Comunidad", "Provincia", "Periodo", "Total"], *rows])
    assert january(reading) == {
        "Total": BOTH[0],
        "Norte": BOTH[0],
        "Norte / Alta": A[0],
        "Norte / Baja": B[0],
    }


def test_rows_about_the_release_name_no_series(csv):
    header = [
        ["Libellé", "Arrivées Nord", "Codes", "Arrivées Sud", "Codes"],
        ["idBank", "010500001", "", "010500002", ""],
        ["Dernière mise à jour", "14/01/2025 08:45", "", "14/01/2025 08:45", ""],
        ["Période"],
    ]
    reading = csv([*header, *([month, a, "A", b, "P"] for month, a, b in zip(iso(), A, B, strict=True))])
    assert january(reading) == {"Arrivées Nord": A[0], "Arrivées Sud": B[0]}
    assert set(reading.data.observations.flag) == {"A", "P"}


def test_an_only_columns_heading_may_give_its_unit(csv):
    header = [
        ["Title", "Inbound: all visits Thousands-NSA"],
        ["CDID", "ABCD"],
        ["Next release", "21 February 2025"],
        ["Important notes"],
        [2022, 99_000],
    ]
    reading = csv(
        [*header, *([f"{y} {NAMES[m - 1].upper()}", a] for (y, m), a in zip(MONTHS, A, strict=True))]
    )
    assert meanings(reading) == {"arrivals": ("flow", "thousand persons", ["Total"])}


def test_numbers_that_tell_rows_apart_are_codes(csv):
    rows = [
        [y * 100 + m, "W-1", code, cells[n]]
        for n, (y, m) in enumerate(MONTHS)
        for code, cells in ((21, A), (25, B))
    ]
    assert january(csv([["C-TIT", "C-W", "C-C", "F-ANK"], *rows])) == {"21": A[0], "25": B[0]}


def test_a_years_total_among_the_months_and_a_row_of_units_name_nothing(csv):
    rows = [[2022, "Jahrestotal", sum(A[:12])], *([2022, *cell] for cell in zip(GERMAN, A, strict=False))]
    reading = csv([["", "", "Ankünfte"], ["", "", "Anzahl"], *rows])
    assert (january(reading), len(figures(reading)), len(reading.rejected)) == ({"Total": A[0]}, 12, 0)


@pytest.mark.parametrize("name", ["Hong Kong SAR", "Macao (SAR)", "MAD"])
def test_a_markets_name_is_no_currency(csv, name):
    columns = {"Total visitor arrivals": BOTH, "China": A, name: B}
    assert meanings(csv(down(columns))) == {"arrivals": ("flow", "persons", list(columns))}


@pytest.mark.parametrize("heading", ["Room price", "Satisfaction score", "Precio"])
def test_prices_and_scores_are_ratios(csv, heading):
    rows = [[region, month, 80 + number] for region in "AB" for number, month in enumerate(iso())]
    assert [kind for kind, _, _ in meanings(csv([["Region", "Month", heading], *rows])).values()] == ["ratio"]


def test_the_latest_of_numbered_releases_stands(csv):
    releases = {"First release": 500, "Latest": 520, "Second release": 510}
    rows = [[market, "2022-01", *release] for market in "AB" for release in releases.items()]
    assert january(csv([["Market", "Month", "Release", "Value"], *rows])) == {"A": 520, "B": 520}
