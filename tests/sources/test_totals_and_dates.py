"""What a table's own totals prove, what its dates mean, and where the advice in a refusal leads."""

from datetime import date

import pandas as pd
import pytest
from support.layouts import history, iso, year_of
from support.tables import MARKETS, MONTHS, NAMES, count, down, figures, panel

from guestcast.errors import RefusedFileError
from guestcast.sources.arrivals.unfinished import as_of_today

HEADER = ["series", "month", "value"]
PLAIN = [HEADER, *([*key, value] for key, value in panel().items())]
QUARTER = ["2024-01", "2024-02", "2024-03"]


@pytest.mark.parametrize(
    ("table", "zeros"),
    [
        (
            [["", *QUARTER], ["A", 50, 60, 70], ["B", "-", 4, "-"], ["Total", 50, 64, 70]],
            ["2024-01", "2024-03"],
        ),
        ([["", *QUARTER, "Total"], ["A", 50, 60, 70, 180], ["B", "-", "-", 4, 4]], ["2024-01", "2024-02"]),
        # The total has more than its parts, so the dashes may hide figures.
        ([["", *QUARTER], ["A", 50, 60, 70], ["B", "-", 4, "-"], ["Total", 53, 64, 75]], []),
        # A total so far does not say that a late market had nobody.
        ([["", *QUARTER, "Total"], ["A", 50, 60, 70, 180], ["B", 40, 30, "-", 70]], []),
        # March is not filled in, and C has never had a figure.
        (
            [["", *QUARTER], ["Total", 50, 64, "-"], ["A", 50, 60, "-"], ["B", "-", 4, "-"], ["C", *"---"]],
            ["2024-01"],
        ),
    ],
)
def test_totals_settle_what_a_dash_means(csv, table, zeros):
    assert [key for key, value in figures(csv(table)).items() if value == 0] == [
        ("B", month) for month in zeros
    ]


def test_the_year_may_be_in_the_last_column(csv):
    rows = [[name, *year_of(name, year), 9, year] for year in (2022, 2023, 2024) for name in MARKETS]
    assert figures(csv([["Port", *NAMES, "Annual", "Year"], *rows])) == panel()


def test_years_may_head_their_months_with_or_without_a_total(csv):
    names = [*NAMES[:4], "Maj", *NAMES[5:7], "Avg", "Sep", "Okt", *NAMES[10:]]
    rows = [[2024], *([names[month], 500 + month, 50] for month in range(3)), [2023, 9000, 600]]
    rows += [[name, 400 + month, 50] for month, name in enumerate(names)]
    read = figures(csv([["Mjesec", "A", "B"], *rows]))
    assert (len(read), read["A", "2024-02"], read["A", "2023-08"]) == (30, 501, 407)


def test_one_date_a_month_is_monthly_whatever_the_day(csv):
    days = [date(2024, month, day) for month, day in enumerate([2, 6, 3, 9, 21], 1)]
    rows = [
        [1, "Market", *days],
        [2, "Kenya", *year_of("Kenya", 2024)[:5]],
        [3, "India", *year_of("India", 2024)[:5]],
    ]
    assert figures(csv(rows, "t.xlsx"))["Kenya", "2024-05"] == count("Kenya", 2024, 5)


def test_a_new_town_and_a_region_without_towns_are_series(csv):
    spans = [("North", "Ansel", 0), ("North", "Brume", 35), ("Isles", "", 0), ("South", "Welk", 0)]
    rows = [[region, town, month, 500 + start] for region, town, start in spans for month in iso()[start:]]
    assert csv([["region", "town", "month", "value"], *rows]).data.dimensions.values.tolist() == [
        ["Ansel", "North", "Ansel"],
        ["Brume", "North", "Brume"],
        ["Isles", "Isles", ""],
        ["Welk", "South", "Welk"],
    ]


@pytest.mark.parametrize("months", [iso(), ["2024-03"]])
@pytest.mark.parametrize("header", [HEADER, ["Name", "Month", "Nights"]])
def test_a_list_of_guests_is_refused_and_not_quoted(csv, header, months):
    rows = [
        [f"Ann Zork{chr(97 + n % 26) * (1 + n // 26)}", months[n % len(months)], n % 7 + 1] for n in range(60)
    ]
    with pytest.raises(RefusedFileError, match=r"guests|people") as refusal:
        csv([header, *rows])
    assert "Zork" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "march", "last_month", "released_on"),
    [
        ("t_2024-03-15.csv", 400, "2024-02", date(2024, 3, 15)),
        ("t_2024-03-01.csv", 30, "2024-02", date(2024, 3, 1)),
        ("t_2024-03-01.csv", 900, "2024-03", date(2024, 4, 1)),
        ("t_2024-03-31.csv", 900, "2024-03", date(2024, 4, 1)),
        ("since_2024-01-15.csv", 900, "2024-03", date(2024, 4, 1)),
        ("vision2030.csv", 900, "2024-03", date(2024, 4, 1)),
        ("t_2025-04-10.csv", 900, "2024-03", None),
    ],
)
def test_a_date_in_a_name_means_what_it_can(csv, name, march, last_month, released_on):
    reading = as_of_today(csv(down({"A": [800, 850, march]}, QUARTER), name), date(2024, 4, 12))
    assert (max(figures(reading))[1], reading.released_on) == (last_month, released_on)


def test_a_schedule_keeps_its_months_to_come(csv):
    reading = csv(down({"A": [800, 850, 900]}, QUARTER), "seats_2024-01-10.csv", known_in_advance=True)
    reading = as_of_today(reading, date(2024, 1, 12))
    assert (len(figures(reading)), reading.released_on) == (3, date(2024, 1, 10))


WIDE = down({name: history(name) for name in MARKETS})
TWO_KINDS = [["Market", "Kind", "Month", "Value"], *([*row[:1], "Air", *row[1:]] for row in PLAIN[1:])]


@pytest.mark.parametrize(
    ("table", "advice", "settings"),
    [
        (
            [*PLAIN, *(["A", month, 50] for month in iso()[::3])],
            r'drop.series = \["A"\]',
            {"drop": {"series": ["A"]}},
        ),
        (
            [*PLAIN, *(["A", month, "many"] for month in iso())],
            "raise max_rejected_percent",
            {"max_rejected_percent": 25},
        ),
        ([*TWO_KINDS, ["Kenya", "Sea", "2024-01", 5]], "`keep`", {"keep": {"Kind": "Air"}}),
        ({"Growth": WIDE, "Cover": [["Our report"]]}, "a sheet with `sheet`", {"sheet": "Growth"}),
        (
            [["Market", "Month", "Index"], *PLAIN[1:]],
            "a column with `value_columns`",
            {"value_columns": ["Index"]},
        ),
        (
            [TWO_KINDS[0], *([row[0], "Target", *row[1:]] for row in PLAIN[1:])],
            "with `keep`",
            {"keep": {"Kind": "Target"}},
        ),
    ],
)
def test_following_a_refusals_advice_gives_the_right_figures(csv, table, advice, settings):
    with pytest.raises(RefusedFileError, match=advice):
        csv(table, "t.xlsx")
    assert figures(csv(table, "t.xlsx", **settings)) == panel()


def test_a_table_that_only_looks_like_rates_is_read_once_its_measure_is_stated(csv):
    table = [["Arrivals and their share"], *down({"A": [1.5, 2.5], "B": [3.5, 4.5]})]
    with pytest.raises(RefusedFileError, match='measure = "arrivals"'):
        csv(table)
    assert list(figures(csv(table, measure="arrivals")).values()) == [1.5, 2.5, 3.5, 4.5]


def test_a_whole_file_that_looks_cut_off_is_read_once_it_has_its_line_break(csv):
    text = "series,month,value\nA,2024-01,1234\nA,2024-02,1567\nA,2024-03,14"
    with pytest.raises(RefusedFileError, match="add a line break"):
        csv(text)
    assert figures(csv(text + "\n"))["A", "2024-03"] == 14


def test_months_with_no_year_are_read_once_the_name_has_it_alone(csv):
    table = [["Market", *NAMES], ["Kenya", *year_of("Kenya", 2023)]]
    with pytest.raises(RefusedFileError, match="the year, with no month, in the file's name"):
        csv(table, "arrivals_2024-02.csv")
    assert figures(csv(table, "arrivals_2023.csv"))["Kenya", "2023-07"] == count("Kenya", 2023, 7)


@pytest.mark.parametrize("title", ["# Exported: 22 April 2016", "Abgerufen am 22.04.2016"])
def test_the_day_of_an_export_is_not_its_tables_year(csv, title):
    table = [[title], ["Market", *NAMES], ["Kenya", *year_of("Kenya", 2023)]]
    assert figures(csv(table, "arrivals_2023.csv"))["Kenya", "2023-07"] == count("Kenya", 2023, 7)


def test_a_column_of_months_outranks_the_dates_of_the_reports(csv):
    rows = [[f"{y + m // 12}-{m % 12 + 1:02}-16", f"{y}-{m:02}", count("Brazil", y, m)] for y, m in MONTHS]
    assert figures(csv([["Report date", "Month", "Brazil"], *rows])) == panel(["Brazil"])


def test_fiscal_years_are_read_or_asked_about_however_their_months_are_written(csv):
    def table(*headings):
        cells = {
            "FY": lambda y, m: f"FY{y % 100 - (m < 7)}/{y % 100 + (m >= 7)}",
            "Fiscal year": lambda y, m: y + (m >= 7),
            "Period": lambda y, m: (m - 7) % 12 + 1,
            "Fiscal month": lambda y, m: (m - 7) % 12 + 1,
            "Month": lambda y, m: NAMES[m - 1],
        }
        rows = [[*(cells[name](y, m) for name in headings), count("Brazil", y, m)] for y, m in MONTHS]
        return [[*headings, "Brazil"], *rows]

    assert figures(csv(table("FY", "Month"))) == panel(["Brazil"])
    with pytest.raises(RefusedFileError, match="Write their names instead"):
        csv(table("Fiscal year", "Fiscal month"))
    with pytest.raises(RefusedFileError, match="fiscal_year_named_by"):
        csv(table("Fiscal year", "Period", "Month"))
    assert figures(csv(table("Fiscal year", "Period", "Month"), fiscal_year_named_by="end")) == panel(
        ["Brazil"]
    )


def with_year_mistyped(place, year):
    months = [f"{year if number == place else own}-{month:02}" for number, (own, month) in enumerate(MONTHS)]
    return down({market: [count(market, *month) for month in MONTHS] for market in MARKETS}, months)


@pytest.mark.parametrize(
    ("place", "year", "due"),
    [(17, 2013, "2023-06"), (17, 2032, "2023-06"), (24, 2023, "2024-01"), (35, 2014, "2024-12")],
)
@pytest.mark.parametrize("shape", ["down", "newest first", "across", "plain"])
def test_a_mistyped_year_is_known_by_its_place_among_the_months(csv, place, year, due, shape):
    header, *rows = with_year_mistyped(place, year)
    table = {
        "down": [header, *rows],
        "newest first": [header, *rows[::-1]],
        "across": list(zip(header, *rows, strict=True)),
        "plain": [HEADER, *([header[one], row[0], row[one]] for row in rows for one in range(1, 5))],
    }[shape]
    with pytest.raises(RefusedFileError, match=f"dated {year}-{due[5:]}, but stands where {due} belongs"):
        csv(table)


def test_a_last_month_too_far_ahead_for_a_break_has_a_mistyped_year(csv):
    header, *rows = with_year_mistyped(35, 2042)
    with pytest.raises(RefusedFileError, match="line 37 is dated 2042-12, but stands where 2024-12 belongs"):
        csv([header, *rows])
    assert figures(csv([header, rows[-1]]))["India", "2042-12"] == count("India", 2024, 12)


@pytest.mark.parametrize("market", ["Brazil", "Kenya"])
def test_so_has_one_series_last_month_if_it_is_a_year_ahead_of_the_others(csv, market):
    rows = [
        [name, "2025-12" if (name, month) == (market, "2024-12") else month, value]
        for (name, month), value in panel().items()
    ]
    with pytest.raises(RefusedFileError, match="dated 2025-12, but stands where 2024-12 belongs"):
        csv([HEADER, *rows])


@pytest.mark.parametrize(
    "months",
    [
        [(2022, 12), *MONTHS[24:]],  # a base month
        [*MONTHS[:15], (2024, 4)],  # the first month after a long break
        [*MONTHS[24:35], (2023, 12)],  # twelve months in the calendar's order
        [*MONTHS[:11], *MONTHS[12:35], (2022, 12)],  # a late addition
        [(year, month) for month in range(1, 13) for year in (2024, 2023)],
    ],
)
def test_months_may_have_gaps_and_other_orders(csv, months):
    assert figures(csv([HEADER, *([*key, value] for key, value in panel(months=months).items())])) == panel(
        months=months
    )


def first_day(year, month):
    return date(year + (month > 12), (month - 1) % 12 + 1, 1)


@pytest.mark.parametrize(
    ("headings", "dates"),
    [
        (["Date", "Period"], lambda y, m: [first_day(y, m + 1).replace(day=20), f"{y}-{m:02}"]),
        (["Date", "Period"], lambda y, m: [first_day(y, m + 1).replace(day=20), first_day(y, m)]),
        (["period_end", "period_start"], lambda y, m: [first_day(y, m + 1), first_day(y, m)]),
    ],
)
def test_of_two_dates_the_one_that_is_counted_is_read(csv, headings, dates):
    rows = [[*dates(*month), market, count(market, *month)] for month in MONTHS for market in MARKETS]
    assert figures(csv([[*headings, "Country", "Arrivals"], *rows])) == panel()


def test_months_that_are_numbered_from_zero_are_refused(csv):
    rows = [[year, month - 1, count("India", year, month)] for year, month in MONTHS]
    with pytest.raises(RefusedFileError, match="the months run from 0 to 11"):
        csv([["Year", "Month", "India"], *rows], max_rejected_percent=20)


def test_a_repeated_header_may_put_the_markets_in_another_order(csv):
    header, *rows = with_year_mistyped(None, None)
    later = [[row[0], *row[:0:-1]] for row in (header, *rows[24:])]
    assert figures(csv([header, *rows[:24], *later])) == panel()


def with_points(shape):
    """The panel as pandas saves it when a footnote has made floats of its years and months."""
    rows = pd.DataFrame(
        [
            (market, float(year), float(month), count(market, year, month))
            for market in MARKETS
            for year, month in MONTHS
        ],
        columns=["Country", "Year", "Month", "Arrivals"],
    )
    table = shape(rows)
    return [list(map(str, row)) for row in (table.columns, *table.itertuples(index=False))]


@pytest.mark.parametrize(
    "shape",
    [
        lambda rows: rows,
        lambda rows: rows.assign(Month=100 * rows.Year + rows.Month).drop(columns="Year"),
        lambda rows: rows.pivot_table("Arrivals", ["Year", "Month"], "Country").reset_index(),
        lambda rows: rows.pivot_table("Arrivals", ["Country", "Month"], "Year").reset_index(),
        lambda rows: rows.pivot_table("Arrivals", ["Country", "Year"], "Month").reset_index(),
    ],
    ids=["long", "one code", "markets across", "years across", "months across"],
)
def test_years_and_months_may_be_written_as_floats(csv, shape):
    assert figures(csv(with_points(shape))) == panel()
