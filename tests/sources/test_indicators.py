"""Figures of different kinds in one file are never series of one measure, however they are labelled."""

import pytest
from support.layouts import history, iso
from support.tables import NAMES, down, figures, meanings

from guestcast.errors import RefusedFileError

GUESTS, OTHERS = history("Brazil"), history("Canada")
NIGHTS = [round(guests * (2 + number % 7 / 4)) for number, guests in enumerate(GUESTS)]
STAY = [round(nights / guests, 1) for nights, guests in zip(NIGHTS, GUESTS, strict=True)]
BEDS = [4000 + 130 * (number % 12) + number for number in range(36)]
COUNTS, AVERAGES = down({"A": GUESTS, "B": OTHERS}), down({"A": STAY, "B": STAY[::-1]})


def kinds(reading):
    return {name: kind for name, (kind, _, _) in meanings(reading).items()}


@pytest.mark.parametrize(
    ("headings", "names"),
    [
        (["Registered guests", "Paid overnight stays"], ["arrivals", "nights"]),
        (["Overseas Visitors", "Total Spend"], ["overseas_visitors", "spending"]),
        (["Počet hostů", "Počet přenocování"], ["arrivals", "nights"]),
        (["Hóspedes (N.º)", "Dormidas (N.º)"], ["arrivals", "nights"]),
        (["Bed nights sold", "Bed nights available"], ["nights", "bed_nights_available"]),
        (["Número de plazas estimadas", "Personal empleado"], ["beds", "employees"]),
    ],
)
def test_measures_with_words_of_their_own_are_kept_apart(csv, headings, names):
    reading = csv(down(dict(zip(headings, (GUESTS, NIGHTS), strict=True))))
    assert {name: series for name, (_, _, series) in meanings(reading).items()} == {
        name: ["Total"] for name in names
    }


@pytest.mark.parametrize(
    "headings",
    [["Day visitors", "4 or more nights"], ["Campings", "Chambres d'hôtes"], ["Hotels", "Plazas Inn"]],
)
def test_classes_of_visitors_and_of_lodgings_are_series(csv, headings):
    reading = csv(down(dict(zip(headings, (GUESTS, OTHERS), strict=True))))
    assert meanings(reading) == {"arrivals": ("flow", "persons", headings)}


def test_an_average_shows_labels_in_any_language_to_be_measures(csv):
    first = csv(down({"Svečiai": GUESTS, "Nakvynės": NIGHTS, "Trukmė": STAY}))
    assert kinds(first) == {"svečiai": "flow", "nakvynės": "flow", "trukmė": "ratio"}
    later = csv(down({"Svečiai": [900], "Nakvynės": [2700], "Trukmė": [3]}, ["2025-01"]), earlier=first)
    assert kinds(later) == kinds(first)


def test_a_figure_that_keeps_step_with_a_stock_is_one(csv):
    columns = {"Beds": BEDS, "Hostels": [beds // 40 for beds in BEDS], "Takings": GUESTS}
    assert kinds(csv(down(columns))) == {"beds": "stock", "hostels": "stock", "takings": "flow"}


@pytest.mark.parametrize(
    "table",
    [
        {"Nights": COUNTS, "Average stay": AVERAGES},
        {"Data": [["Overnight stays by region"], *COUNTS], "Average stay": AVERAGES},
        [["Table 1: Nights"], *COUNTS, [], ["Table 2: Average stay"], *AVERAGES],
    ],
)
def test_a_table_of_averages_beside_counts_is_a_ratio(csv, table):
    first = csv(table, "t.xlsx")
    for reading in (first, csv(table, "t.xlsx", earlier=first)):
        assert meanings(reading) == {
            "nights": ("flow", "nights", ["A", "B"]),
            "average_stay": ("ratio", None, ["A", "B"]),
        }
        assert figures(reading, "average_stay")["A", "2022-02"] == 2.3


def test_a_sheet_named_by_a_places_code_is_no_ratio(csv):
    reading = csv({"PDL": down({"Value": GUESTS}), "OCC": down({"Value": OTHERS})}, "t.xlsx")
    assert meanings(reading) == {"arrivals": ("flow", "persons", ["PDL", "OCC"])}


def test_a_wide_tables_series_may_be_indicators_and_a_plain_tables_never(csv):
    rows = [["Visitor arrivals", *GUESTS], ["Visitor nights", *NIGHTS], ["Length of stay", *STAY]]
    assert kinds(csv([["Series", *iso()], *rows])) == {
        "arrivals": "flow",
        "nights": "flow",
        "length_of_stay": "ratio",
    }
    long = [[name, *cell] for name, *cells in rows for cell in zip(iso(), cells, strict=True)]
    assert meanings(csv([["Series", "Month", "Value"], *long]))["arrivals"][2] == [row[0] for row in rows]


def test_a_cumulative_measure_is_dropped_as_its_refusal_advises(csv):
    running = [sum(GUESTS[number - number % 12 : number + 1]) for number in range(36)]
    table = down({"Arrivals": GUESTS, "So far": running})
    with pytest.raises(RefusedFileError, match=r'drop.measure = \["so_far"\]'):
        csv(table)
    assert kinds(csv(table, drop={"measure": ["so_far"]})) == {"arrivals": "flow"}


def test_a_market_of_nothing_but_dashes_is_left_out_until_it_has_a_figure(csv):
    table = down({"A": [500, 600], "B": ["-", 4], "C": ["-", "-"], "Total": [500, 604]})
    first = csv(table)
    again = csv(table, earlier=first)
    assert figures(again) == figures(first)
    assert meanings(again)["arrivals"][2] == ["A", "B", "Total"]
    later = csv(down({"A": [7, 8], "C": ["-", 3]}, ["2025-01", "2025-02"]), earlier=again)
    assert figures(later)["C", "2025-01"] == 0


@pytest.mark.parametrize(
    "table",
    [
        down({"Svečiai": GUESTS, "Nakvynės": NIGHTS}),
        [["Mwezi", "Wageni", "Usiku"], *down({"A": GUESTS, "B": NIGHTS})[1:]],
    ],
)
def test_two_counts_that_could_be_guests_and_nights_are_never_added_up(csv, table):
    reading = csv(table)
    assert meanings(reading) == {name.lower(): ("flow", None, ["Total"]) for name in table[0][1:]}
    assert reading.notes[-1].endswith('add measure = "arrivals".')
    assert meanings(csv(table, measure="arrivals", earlier=reading))["arrivals"][2] == table[0][1:]


@pytest.mark.parametrize(
    "columns",
    [
        {"Österreich": GUESTS, "Türkiye": NIGHTS},
        {"女性": GUESTS, "男性": NIGHTS},
        {"North": GUESTS, "South": NIGHTS},
        {"Šiauliai": GUESTS, "Klaipėda": OTHERS},
    ],
)
def test_two_markets_stay_series(csv, columns):
    assert meanings(csv(down(columns))) == {"arrivals": ("flow", "persons", list(columns))}


@pytest.mark.parametrize(
    "names", [["BRE", "NOR", "MAR", "PDL"], ["Rolling Hills", "Media Luna", "Grand Prix"]]
)
@pytest.mark.parametrize("form", ["sheets", "titles", "sections"])
def test_a_place_is_not_mistaken_for_the_word_in_its_name(csv, names, form):
    header, rows = ["Year", *NAMES], {name: [2022, *GUESTS[n : n + 12]] for n, name in enumerate(names)}
    tables = {
        "sheets": {name: [header, rows[name]] for name in names},
        "titles": [row for name in names for row in ([name], header, rows[name], [])],
        "sections": [header, *(row for name in names for row in ([name], rows[name]))],
    }
    assert meanings(csv(tables[form], "t.xlsx")) == {"arrivals": ("flow", "persons", names)}


@pytest.mark.parametrize(
    "name", ["Rolling", "Kestria rolling", "Ruritania 12-month rolling", "Rolling total, UK"]
)
def test_a_sheet_of_twelve_month_totals_is_still_skipped(csv, name):
    reading = csv({"Kestria": COUNTS, name: down({"A": NIGHTS, "B": NIGHTS})}, "t.xlsx")
    assert reading.notes == (f'Skipped sheet "{name}": twelve-month totals.',)
