"""What a file's figures measure: their names, kinds and units."""

import pytest
from support.layouts import history, iso
from support.tables import down, figures, meanings

from guestcast.errors import RefusedFileError
from guestcast.measures import Measure, find_measure

GUESTS, OTHERS, FEW = history("Brazil"), history("Canada"), history("India")
NIGHTS = [round(guests * (2 + number % 7 / 4)) for number, guests in enumerate(GUESTS)]
STAY = [round(nights / guests, 1) for nights, guests in zip(NIGHTS, GUESTS, strict=True)]
MILLIONS = [round(nights * (140 + number) / 1e6, 2) for number, nights in enumerate(NIGHTS)]
BOTH = [one + other for one, other in zip(GUESTS, OTHERS, strict=True)]
ARRIVALS = ("flow", "persons", ["Total"])


def test_each_indicator_has_its_kind_and_unit(csv):
    per_day = [round(1e6 * money / days, 2) for money, days in zip(MILLIONS, NIGHTS, strict=True)]
    indicators = [
        ("Visitor arrivals", "persons", GUESTS),
        ("Visitor days", "days", NIGHTS),
        ("Expenditure", "$ mil", MILLIONS),
        ("Daily census", "persons", [days // 30 for days in NIGHTS]),
        ("Length of stay", "days", STAY),
        ("PPPD", "dollar", per_day),
    ]
    rows = [[name, market, unit, *cells] for name, unit, cells in indicators for market in ("A", "B")]
    reading = csv([["Indicator", "Market", "Units", *iso()], *rows])
    assert reading.data.measures == {
        "arrivals": Measure("flow", "persons"),
        "days": Measure("flow", "days"),
        "spending": Measure("flow", "dollars", multiplier=1e6),
        "daily_census": Measure("stock", "persons"),
        "length_of_stay": Measure("ratio", "days per visitor", ("days", "arrivals")),
        "pppd": Measure("ratio", "dollars per day", ("spending", "days"), factor=1e6),
    }
    assert figures(reading, "spending")["B", "2022-01"] == 23.86
    assert reading.data.dimensions is None


@pytest.mark.parametrize(
    ("title", "name", "kind", "unit"),
    [
        ("Tourism receipts by market (US$ million)", "spending", "flow", "million USD"),
        ("Visitor spending, EUR 000", "spending", "flow", "thousand EUR"),
        ("Visitor arrivals ('000)", "arrivals", "flow", "thousand persons"),
        ("Table 3: Overnight stays by country, 2022", "nights", "flow", "nights"),
        ("Number of beds by region", "beds", "stock", "beds"),
        ("Hotel occupancy rate by region (%)", "hotel_occupancy_rate", "ratio", "percent"),
        ("Guests in establishments with 10 beds or more", "arrivals", "flow", "persons"),
        ("Arabian Nights Hotel", "arrivals", "flow", "persons"),
        ("Rounded to the nearest thousand", "arrivals", "flow", "persons"),
        ("Thousand Islands", "arrivals", "flow", "persons"),
        ("2 million visitors came", "arrivals", "flow", "persons"),
    ],
)
def test_a_title_may_name_the_only_measure(csv, title, name, kind, unit):
    reading = csv([[title], *down({"North": STAY, "South": MILLIONS})])
    assert meanings(reading) == {name: (kind, unit, ["North", "South"])}


def test_arithmetic_tells_ratios_and_stocks_under_unknown_words(csv):
    columns = {
        "Saapuneet": GUESTS,
        "Yöpymiset": NIGHTS,
        "Viipymä": STAY,
        "Vuodepaikat": [900] * 20 + [950] * 16,
    }
    measures = csv(down(columns)).data.measures
    assert measures["viipymä"] == Measure("ratio", "nights per visitor", ("nights", "arrivals"))
    assert measures["vuodepaikat"].kind == "stock"


def test_a_ratio_that_the_figures_do_not_bear_out_has_no_parts(csv):
    reading = csv(down({"Guests": GUESTS, "Nights": NIGHTS, "Average stay": STAY[::-1]}))
    assert reading.data.measures["average_stay"] == Measure("ratio", None)


def test_a_percent_sign_belongs_to_a_ratio_and_never_to_a_count(csv):
    reading = csv(down({"Guests": ["12%", *GUESTS[1:]], "Occupancy": [f"{20 * one:.0f}%" for one in STAY]}))
    assert meanings(reading)["occupancy"] == ("ratio", "percent", ["Total"])
    assert figures(reading, "occupancy")["Total", "2022-01"] == 40
    assert reading.rejected.reason.tolist() == ['"12%" is not a number']


def test_an_unknown_figure_is_never_arrivals_beside_arrivals(csv):
    table = down({"Arrivals": GUESTS, "Flights": [guests // 150 for guests in GUESTS]})
    reading = csv(table)
    assert meanings(reading) == {"arrivals": ARRIVALS, "flights": ("flow", None, ["Total"])}
    assert reading.notes[-1].endswith('add measure = "arrivals".')
    advised = csv(table, measure="arrivals", earlier=reading)
    assert meanings(advised) == {"arrivals": ("flow", "persons", ["Arrivals", "Flights"])}


@pytest.mark.parametrize(
    "columns",
    [
        {"Arrivals": BOTH, "Japan": GUESTS, "Oriente Medio": OTHERS},
        {"Total visitors": BOTH, "Japan": GUESTS},
        {"Tourists": GUESTS, "Residents": OTHERS, "Total": BOTH},
        {"Arabian Nights": GUESTS, "Travellers Rest": OTHERS, "Rolling Hills": FEW, "Media Luna": BOTH},
        {"Corporate rate": GUESTS, "Walk-in": OTHERS},
    ],
)
@pytest.mark.parametrize("is_long", [False, True])
def test_names_stay_whole(csv, columns, is_long):
    long = [[name, *cell] for name, cells in columns.items() for cell in zip(iso(), cells, strict=True)]
    reading = csv([["Hotel", "Month", "Value"], *long] if is_long else down(columns))
    assert meanings(reading) == {"arrivals": ("flow", "persons", list(columns))}


def test_a_name_beside_two_measures_is_a_series(csv):
    columns = {"Schweiz Ankünfte": GUESTS, "Schweiz Logiernächte": NIGHTS}
    columns |= {"Italien Ankünfte": FEW, "Italien Logiernächte": BOTH}
    assert [series for _, _, series in meanings(csv(down(columns))).values()] == [["Schweiz", "Italien"]] * 2


def test_two_currencies_are_two_measures_and_two_multipliers_are_one(csv):
    rows = [
        ["Receipts", "A", "USD million", 1.5, 2.5],
        ["Receipts", "B", "USD thousand", 700, 800],
        ["Receipts", "A", "EUR million", 1.4, 2.3],
    ]
    reading = csv([["Indicator", "Market", "Unit", "2024-01", "2024-02"], *rows])
    assert meanings(reading) == {
        "spending_usd": ("flow", "thousand USD", ["A", "B"]),
        "spending_eur": ("flow", "million EUR", ["A"]),
    }
    assert list(figures(reading, "spending_usd").values()) == [1500, 2500, 700, 800]


def test_a_sheet_in_thousands_joins_one_in_units(csv):
    sheets = {
        "2022": [["In thousands"], *down({"A": [1.5, 2.5], "B": [3.5, 4.5]}, iso()[:2])],
        "2023": down({"A": [1600, 2600], "B": [3600, 4600]}, iso()[12:14]),
    }
    reading = csv(sheets, "t.xlsx")
    assert list(figures(reading).values())[:4] == [1500, 2500, 1600, 2600]
    assert reading.data.measures["arrivals"].full_unit == "persons"


def test_a_column_headed_unit_may_name_series(csv):
    rows = [[villa, month, 40] for villa in ("Villa 1", "Villa 2") for month in iso()]
    assert meanings(csv([["Unit", "Month", "Guests"], *rows]))["arrivals"][2] == ["Villa 1", "Villa 2"]


def test_a_setting_states_a_kind_and_a_unit(csv):
    table = down({"Arrivals": GUESTS, "Berths": FEW, "Spending": BOTH})
    stated = {"berths": {"kind": "stock", "unit": "berths"}, "spending": {"unit": "NOK"}}
    assert meanings(csv(table, measures=stated)) == {
        "arrivals": ARRIVALS,
        "berths": ("stock", "berths", ["Total"]),
        "spending": ("flow", "NOK", ["Total"]),
    }


def test_scale_spares_ratios_and_what_the_file_does_not_put_in_thousands(csv):
    reading = csv(down({"Arrivals ('000)": [1.5] * 3, "Beds": [900] * 3, "Occupancy": [61] * 3}), scale=1000)
    assert reading.data.observations.value.unique().tolist() == [1500, 900, 61]
    assert reading.data.measures["arrivals"].full_unit == "persons"


def test_a_plain_files_own_name_is_found_by_its_meaning():
    names = ["arrivals", "visitor_nights", "nights_per_visitor"]
    assert find_measure("nights", names, {}) == "visitor_nights"
    assert find_measure("nights", [*names, "hotel_nights"], {}) is None


@pytest.mark.parametrize("form", ["columns", "headings", "status", "release", "sheets"])
def test_a_final_figure_replaces_a_provisional_one(csv, form):
    cells = [("A", "2024-01", 500, 510), ("A", "2024-02", 600, ""), ("B", "2024-01", 70, 75)]
    staged = [
        (*cell[:2], *pair) for cell in cells for pair in zip(("Provisional", "Final"), cell[2:], strict=True)
    ]
    header = ["Country", "Month"]
    tables = {
        "columns": [[*header, "Provisional", "Final"], *cells],
        "headings": [[*header, "Arrivals (provisional)", "Arrivals (final)"], *cells],
        "status": [[*header, "Status", "Value"], *staged],
        "release": [[*header, "Release", "Value"], *staged],
        "sheets": {
            stage: [[*header, "Value"], *([*row[:2], row[3]] for row in staged if row[2] == stage)]
            for stage in ("Provisional", "Final")
        },
    }
    reading = csv(tables[form], "t.xlsx")
    assert figures(reading) == {("A", "2024-01"): 510, ("A", "2024-02"): 600, ("B", "2024-01"): 75}
    assert reading.data.observations.flag[1] in ("p", "Provisional")


def under(headings, *rows):
    return [[*headings, *iso()], *([*labels, *cells] for *labels, cells in rows)]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (
            [
                ["Month", "Visits", "Spend"],
                ["", "Thousands", "£ million"],
                *down({"": STAY, " ": MILLIONS})[1:],
            ],
            {"arrivals": ("thousand persons", ["Total"]), "spending": ("million GBP", ["Total"])},
        ),
        (
            down({"no_of_visitor_arrivals": GUESTS, "hotel_nights": NIGHTS, "total_spend_usd": BOTH}),
            {
                "arrivals": ("persons", ["Total"]),
                "nights": ("nights", ["Total"]),
                "spending": ("USD", ["Total"]),
            },
        ),
        (
            down({"Air arrivals": GUESTS, "Sea arrivals": OTHERS, "Flights": FEW}),
            {"arrivals": ("persons", ["Air arrivals", "Sea arrivals"]), "flights": (None, ["Total"])},
        ),
        (
            {"Arrivals": down({"A": GUESTS, "B": OTHERS}), "Flights": down({"A": FEW, "B": FEW})},
            {"arrivals": ("persons", ["A", "B"]), "flights": (None, ["A", "B"])},
        ),
        (
            under(["Indicator", "Market"], ("Footfall", "A", GUESTS), ("Takings", "A", BOTH)),
            {"footfall": (None, ["A"]), "takings": (None, ["A"])},
        ),
        (
            under(
                ["Provincia", "Viajeros y pernoctaciones"],
                ("A", "Viajero", GUESTS),
                ("A", "Pernoctaciones", NIGHTS),
            ),
            {"arrivals": ("persons", ["A"]), "nights": ("nights", ["A"])},
        ),
        (
            under(
                ["Data Series"],
                ("Room Revenue (Thousand Dollars)", BOTH),
                ("Average Room Rate (Dollar)", STAY),
            ),
            {"revenue": ("thousand dollars", ["Total"]), "average_room_rate": ("dollars", ["Total"])},
        ),
        (
            under(["Hotel"], ("Index Inn", GUESTS), ("Rooms", OTHERS), ("Forecast Lodge", FEW)),
            {"arrivals": ("persons", ["Index Inn", "Rooms", "Forecast Lodge"])},
        ),
        (
            under(["variable"], ("Tourists", GUESTS), ("Residents", OTHERS), ("Total", BOTH)),
            {"arrivals": ("persons", ["Tourists", "Residents", "Total"])},
        ),
    ],
)
def test_measures_are_told_from_series_as_publishers_lay_them_out(csv, table, expected):
    assert {name: found[1:] for name, found in meanings(csv(table, "t.xlsx")).items()} == expected


@pytest.mark.parametrize(
    ("unit", "meant"),
    [
        ("US$ m", "million USD"),
        ("£k", "thousand GBP"),
        ("MEUR", "million EUR"),
        ("TEUR", "thousand EUR"),
        ("USD MN", "million USD"),
        ("USDb", "billion USD"),
        ("mill. NOK", "million NOK"),
        ("tys. PLN", "thousand PLN"),
        ("tỷ đồng", "billion VND"),
        ("USD monthly", "USD"),
    ],
)
def test_a_multiplier_is_read_however_it_is_abbreviated(csv, unit, meant):
    reading = csv(down({"Arrivals": GUESTS, f"Receipts ({unit})": MILLIONS}))
    assert reading.data.measures["spending"].full_unit == meant


@pytest.mark.parametrize("name", ["Trieu Phong", "Mill", "Millard", "MN", "Ολλανδία", "Δανία"])
def test_a_name_is_no_multiplier_and_no_sign_of_change(csv, name):
    reading = csv(down({"Arrivals": BOTH, name: GUESTS, "Canada": OTHERS}))
    assert (figures(reading)[name, "2022-01"], reading.data.measures["arrivals"].multiplier) == (GUESTS[0], 1)


@pytest.mark.parametrize(
    ("headings", "measures"),
    [
        (["Entries", "Exits"], ["arrivals", "departures"]),
        (["Passengers arriving", "Aircraft movements"], ["arrivals", "flights"]),
        (["VisitorArrivals", "VisitorNights"], ["arrivals", "nights"]),
        (["Αφίξεις", "Διανυκτερεύσεις"], ["arrivals", "nights"]),
        (["Arrivals", "Arrivals 2019"], ["arrivals"]),
    ],
)
def test_columns_that_count_other_things_are_no_series_of_arrivals(csv, headings, measures):
    reading = csv(down(dict(zip(headings, (GUESTS, NIGHTS), strict=True))))
    assert sorted(reading.data.measures) == measures
    assert list(figures(reading, "arrivals").values()) == GUESTS


@pytest.mark.parametrize(
    ("note", "multiplier"),
    [("Note: figures in thousands", 1000), ("Unit: 1,000 persons", 1000), ("Spain has millions of beds", 1)],
)
def test_a_note_below_the_table_may_give_its_unit(csv, note, multiplier):
    reading = csv([*down({"Brazil": GUESTS, "Canada": OTHERS}), [], [note]])
    assert reading.data.measures["arrivals"].multiplier == multiplier


def test_thousands_that_a_spreadsheet_took_for_decimals_are_refused_until_they_are_said_to_be(csv):
    table = down({"Brazil": [guests / 1000 for guests in GUESTS], "India": [few // 100 for few in FEW]})
    with pytest.raises(RefusedFileError, match="thousands separators for decimal points"):
        csv(table)
    assert figures(csv(table, decimal="."))["Brazil", "2022-01"] == GUESTS[0] / 1000


def test_a_column_of_figures_such_as_12k_is_refused_and_not_passed_over(csv):
    with pytest.raises(RefusedFileError, match=r'"\d+k" is not a number'):
        csv(down({"Brazil": [f"{guests // 1000}k" for guests in GUESTS], "India": FEW}))
