from datetime import date

import pandas as pd
import pytest
from support.layouts import everyone, history, iso, year_of
from support.tables import MARKETS, MONTHS, NAMES, YEARS, count, figures, panel, read, save

from guestcast.errors import RefusedFileError, UsageError

HEADER = ["series", "month", "value"]
PLAIN = [HEADER, *([*key, value] for key, value in panel().items())]
WIDE = [["Market", *iso()], *([market, *history(market)] for market in MARKETS)]
RUNNING = [
    HEADER,
    *([market, f"{y}-{m:02}", sum(year_of(market, y)[:m])] for market in MARKETS for y, m in MONTHS),
]
APRIL_TO_MARCH = [["Year", *NAMES[3:], *NAMES[:3]], [2023, *history("Kenya")[3:15]]]


def one_series(*values):
    return [HEADER, *(["A", month, value] for month, value in zip(iso(), values, strict=False))]


def test_missing_suppressed_and_zero_are_three_things(csv):
    rows = csv(one_series(0, "..", ":", "-", "", ": c", "<5", "12 p", "13*", "14 (r)")).data.observations
    assert list(zip(rows.month.dt.month, rows.value.fillna(-1), rows.flag.fillna(""), strict=True)) == [
        (1, 0, ""), (6, -1, "c"), (7, -1, "<5"), (8, 12, "p"), (9, 13, "*"), (10, 14, "r"),
    ]  # fmt: skip
    assert figures(csv(one_series(5, "-"), zero_marks=["-"]))["A", "2022-02"] == 0


def test_a_provisional_mark_in_a_header_becomes_a_flag(csv):
    rows = csv([["", "2024-01", "2024-02 (p)", "Mar 2024*"], ["A", 1500, 1600, 1700]]).data.observations
    assert rows.flag.fillna("").tolist() == ["", "p", "*"]


@pytest.mark.parametrize(
    ("cells", "delimiter", "values"),
    [
        (["1.234", "2.345.678"], ";", [1234, 2345678]),
        (["1.234", "12,5"], ";", [1234, 12.5]),
        (["1.234", "0.125"], ",", [1.234, 0.125]),
        (["1,234", "987"], ",", [1234, 987]),
        (["1 234", "12’345", "１２３"], ";", [1234, 12345, 123]),
        (["12,34,567", "1.5E+03"], "\t", [1234567, 1500]),
    ],
)
def test_numbers_are_settled_by_their_column(csv, cells, delimiter, values):
    assert list(figures(csv(one_series(*cells), delimiter=delimiter)).values()) == values


def test_a_stored_number_is_never_ambiguous(csv, tmp_path):
    assert list(figures(csv(one_series(1.234, 5.678), "table.xlsx")).values()) == [1.234, 5.678]
    months = pd.period_range("2024-01", periods=2, freq="M")
    pd.DataFrame({"series": "NA", "month": months, "value": [1.234, 5.678]}).to_parquet(
        tmp_path / "t.parquet"
    )
    assert figures(read(tmp_path / "t.parquet")) == {("NA", "2024-01"): 1.234, ("NA", "2024-02"): 5.678}


def test_columns_may_differ_in_their_decimal_mark(csv):
    assert figures(csv([["month", "A", "B"], ["2024-01", "1.200,5", "1,300.5"]])) == {
        ("A", "2024-01"): 1200.5,
        ("B", "2024-01"): 1300.5,
    }


@pytest.mark.parametrize(
    ("rows", "cause", "settings", "first"),
    [
        (one_series("1.234", "987"), "1.234 in the table could be", {"decimal": ","}, ("2022-01", 1234)),
        (one_series("1,5", "2.5"), "has both 2.5 and 1,5", {"decimal": ","}, ("2022-01", 1.5)),
        ([HEADER, ["A", "01/03/2024", 7]], "day and month", {"date_order": "mdy"}, ("2024-01", 7)),
        (RUNNING, "cumulative", {"cumulative": False}, ("2022-01", 85206)),
        (
            APRIL_TO_MARCH,
            "fiscal_year_named_by",
            {"fiscal_year_named_by": "end"},
            ("2022-04", history("Kenya")[3]),
        ),
        (
            [["Market", *NAMES], ["A", *year_of("Brazil", 2022)]],
            "year = 2024",
            {"year": 2019},
            ("2019-01", 85206),
        ),
        (
            [["Year", "Month", "A"], [24, "Jan", 5000], [24, "Feb", 6000]],
            "year_offset",
            {"year_offset": 2000},
            ("2024-01", 5000),
        ),
    ],
)
def test_ambiguity_is_refused_with_the_line_that_settles_it(csv, rows, cause, settings, first):
    with pytest.raises(RefusedFileError, match=cause):
        csv(rows)
    (_, month), value = next(iter(figures(csv(rows, **settings)).items()))
    assert (month, value) == first


def test_running_totals_can_be_taken_apart(csv):
    assert figures(csv(RUNNING, cumulative=True)) == panel()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (
            [*PLAIN, ["Kenya", "2024-01", 5]],
            r"two values for Kenya in 2024-01: 7,546 \(line 134\) and 5 \(line 146\)",
        ),
        (
            [[*HEADER, "by"], *([*row, "Ann"] for row in PLAIN[1:]), ["Kenya", "2024-01", 5, "Bo"]],
            "two values",
        ),
        ([*WIDE, ["Kenya", *history("India")]], "two values"),
        ([HEADER, *(["A", f"2024-Q{quarter}", 50] for quarter in range(1, 5))], "quarterly"),
        ([HEADER, *(["A", f"2024-{month:02}-01", 50] for month in (1, 4, 7, 10))], "quarterly"),
        ([["Year", "Jan-Mar", "Apr-Jun", "Jul-Sep"], *([year, 5, 6, 7] for year in YEARS)], "quarterly"),
        ([*PLAIN, *(["A", month, 50] for month in iso()[::3])], "the figures of A are quarterly"),
        ([["Arrivals, March 2025"], ["Market", *YEARS], ["A", 55, 66, 77]], "annual"),
        ([["", *(f"Jan-{name} 2024" for name in NAMES)], ["A", *range(100, 1300, 100)]], "cumulative"),
        ([row for row in RUNNING if row[1] < "2023" or row is HEADER], "cumulative"),
        ([HEADER, *(["A", f"2024-01-{day:02}", 5] for day in range(1, 30))], "daily"),
        ([["Growth (%)"], ["", *iso()[:3]], ["A", 1.5, -2.5, 3.5]], "growth rates"),
        (one_series("..", ":"), "no table of monthly figures"),
        (one_series(*["many"] * 6, *range(100, 120)), "6 of its 26 rows are bad"),
        ("series,month,value\nA,2024-01,1,234\nA,2024-02,5,678\n", "more cells than the header"),
        ("series,month,value\nA,2024-01,1234\nA,2024-02,1567\nA,2024-", "cut off"),
        ("series,month,value\nA,2024-01,1234\nA,2024-02,1567\nA,2024-03,14", "cut off"),
        ([["Month", "A"], *([date(2025, month, 22), 500] for month in range(1, 13))], "makes of Jan-22"),
        ("", "empty"),
    ],
)
def test_what_would_mislead_is_refused(csv, rows, cause):
    with pytest.raises(RefusedFileError, match=f"^table.csv: .*{cause}"):
        csv(rows)


@pytest.mark.parametrize("name", ["table.xlsx", "table.xls", "table.csv.gz"])
def test_a_cut_off_binary_file_is_refused(tmp_path, name):
    path = save(tmp_path / name, PLAIN)
    assert figures(read(path)) == panel()
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(RefusedFileError, match="cut off"):
        read(path)


def test_another_encoding_is_a_setting_that_the_error_names(tmp_path):
    (tmp_path / "t.csv").write_bytes("series,month,value\n台湾,2024-01,5\n".encode("cp932"))
    with pytest.raises(RefusedFileError, match="encoding = "):
        read(tmp_path / "t.csv")
    assert figures(read(tmp_path / "t.csv", encoding="cp932")) == {("台湾", "2024-01"): 5}


def test_a_bad_figure_is_rejected_with_its_line_and_counts_as_missing(csv):
    bad = [
        ["Peru", "2024-01", "about 12"],
        ["Peru\nand beyond", "2024-02", -5],
        ["Peru", "2024-13", 7],
        ["", "2024-04", 8],
    ]
    reading = csv([HEADER, *bad, *PLAIN[1:], PLAIN[1]])
    assert figures(reading) == panel()
    assert sorted(reading.rejected[["line", "reason"]].values.tolist()) == [
        [2, '"about 12" is not a number'],
        [3, "the value is negative or impossibly large"],
        [5, '"2024-13" is not a month'],
        [6, "the series has no name"],
    ]


def test_a_misspelt_month_in_a_header_is_rejected_and_not_skipped(csv):
    reading = csv([[2022, "Janury", *NAMES[1:]], ["Kenya", *year_of("Kenya", 2022)]])
    assert reading.rejected.reason.tolist() == ['"Janury" is not a month']


def test_names_outlast_spelling_footnotes_and_a_change_under_one_code(csv):
    rows = [["ISO code", "Country", "month", "value"]]
    for month, turkey, other in zip(
        iso(),
        ["Turkey", "Türkiye", "Türkiye"],
        ["Côte d’Ivoire", "CÔTE D'IVOIRE (1)", "Côte d’Ivoire"],
        strict=False,
    ):
        rows += [["TR", turkey, month, 500], ["CI", other, month, 40]]
    assert csv(rows).data.observations.series.tolist() == ["Türkiye"] * 3 + ["Côte d’Ivoire"] * 3


@pytest.mark.parametrize(
    "names", [["SA", "NO", "ID", "YE"], ["NA", "C", "X", "Var"], ["101", "102", "103", "104"]]
)
def test_codes_that_look_like_something_else_are_series(csv, names):
    expected = {(names[MARKETS.index(market)], month): value for (market, month), value in panel().items()}
    assert (
        figures(
            csv(
                [
                    ["month", *names],
                    *([text, *everyone(*month)] for text, month in zip(iso(), MONTHS, strict=True)),
                ]
            )
        )
        == expected
    )
    assert figures(csv([HEADER, *([*key, value] for key, value in expected.items())])) == expected


def test_columns_that_group_the_series_become_dimensions(csv):
    rows = [
        ["region", "market", "month", "value"],
        *(
            ["West" if market < "D" else "East", market, month, value]
            for (market, month), value in panel().items()
        ),
    ]
    assert csv(rows).data.dimensions.values.tolist() == [
        ["Brazil", "West", "Brazil"],
        ["Canada", "West", "Canada"],
        ["India", "East", "India"],
        ["Kenya", "East", "Kenya"],
    ]
    assert csv(PLAIN).data.dimensions is None


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (
            ["Asia", "India", "Others", "America", "Peru", "Others"],
            ["Asia", "India", "Others (group of Asia)", "America", "Peru", "Others (group of America)"],
        ),
        (
            ["#Asia", "India", "Total", "#America", "Peru", "Total", "Total"],
            ["Asia / India", "Asia / Total", "America / Peru", "America / Total", "Total"],
        ),
    ],
)
def test_each_regions_own_rest_or_total_is_its_own_series(csv, labels, names):
    rows = [[label[1:]] if label[0] == "#" else [label, 500 + n, 600 + n] for n, label in enumerate(labels)]
    assert csv([["Market", "2024-01", "2024-02"], *rows]).data.observations.series.unique().tolist() == names


def test_nights_are_never_added_to_arrivals(csv):
    columns = csv(
        [
            ["Country", "Month", "Guests", "Overnight stays", "Average stay"],
            *([*row, 3 * row[2], 3] for row in PLAIN[1:]),
        ]
    )
    sheets = csv(
        {
            "Ankünfte": WIDE,
            "Übernachtungen": [WIDE[0], *([row[0], *(3 * value for value in row[1:])] for row in WIDE[1:])],
        },
        "t.xlsx",
    )
    for reading in (columns, sheets):
        assert figures(reading) == panel()
        assert figures(reading, "nights") == {key: 3 * value for key, value in panel().items()}


def test_what_stands_beside_arrivals_is_another_measure(csv):
    header = ["Month", "Rooms sold", "Room revenue", "Arrivals"]
    rows = csv([header, ["2024-01", 700, 90_000, 300], ["2024-02", 800, 95_000, 350]]).data.observations
    assert rows[["series", "measure", "value"]].values.tolist()[::2] == [
        ["Total", "rooms_sold", 700],
        ["Total", "revenue", 90_000],
        ["Total", "arrivals", 300],
    ]
    parts = csv([["Month", "Arrivals", "Foreign arrivals", "Nights"], ["2024-01", 700, 200, 1500]])
    assert figures(parts) == {("Total", "2024-01"): 700, ("Foreign", "2024-01"): 200}


@pytest.mark.parametrize(
    ("labels", "cells"),
    [
        (["Big", "Small"], [1520.4, 12.5]),
        (["Big", "Small"], [1520.0, 12.0]),
        (["Luxury", "Budget"], [520, 900]),
    ],
)
def test_a_series_that_only_resembles_a_rate_or_a_plan_is_kept(csv, labels, cells):
    rows = csv([["Month", *labels], *([month, *cells] for month in iso())]).data.observations
    assert rows.series.unique().tolist() == labels


@pytest.mark.parametrize("turned", [False, True])
def test_a_series_with_more_words_than_figures_is_not_lost_as_labels(csv, turned):
    table = [WIDE[0][:5], ["Peru", 700, *["awaited"] * 3], *(row[:5] for row in WIDE[1:])]
    reading = csv(list(zip(*table, strict=True)) if turned else table)
    assert figures(reading)["Peru", "2022-01"] == 700
    assert reading.rejected.reason.tolist() == ['"awaited" is not a number'] * 3


def test_what_is_skipped_is_reported(csv):
    sheets = {
        "Counts": [
            ["No.", "Market", "Total", *iso(), "2024"],
            *([n, row[0], 9999, *row[1:], 9999] for n, row in enumerate(WIDE[1:], 1)),
        ],
        "Growth": WIDE,
    }
    assert csv(sheets, "t.xlsx").notes == (
        "Skipped the row numbers in column A.",
        "Skipped the totals in column C.",
        'Skipped sheet "Growth": growth rates, shares or averages.',
        "Skipped as totals, quarters or years: 2024.",
    )


def test_settings_choose_sheets_rows_and_units(csv):
    sheets = {
        "Sheet1": WIDE,
        "Sheet2": [WIDE[0], *([row[0], *(value + 1 for value in row[1:])] for row in WIDE[1:])],
    }
    with pytest.raises(RefusedFileError, match='sheet "Sheet2"'):
        csv(sheets, "t.xlsx")
    reading = csv(
        sheets,
        "t.xlsx",
        sheet="sheet1",
        keep={"market": ["kenya", "india"]},
        drop={"series": "India"},
        scale=10,
    )
    assert figures(reading) == {key: 10 * value for key, value in panel(["Kenya"]).items()}
    for mistake in ({"sheet": "Data"}, {"keep": {"purpose": "x"}}, {"series_columns": ["Land"]}):
        with pytest.raises(RefusedFileError, match=r"it has no (sheet|column)"):
            csv({"Sheet1": WIDE}, "t.xlsx", **mistake)


def test_a_pinned_header_that_has_moved_is_refused(csv):
    assert figures(csv([["Title"], *PLAIN], header_rows=[2])) == panel()
    with pytest.raises(RefusedFileError, match="header_rows"):
        csv(PLAIN, header_rows=[2])


def test_a_preset_is_a_toml_file_under_the_sources_own_settings(csv, tmp_path):
    preset = str(save(tmp_path / "office.toml", 'decimal = ","\nscale = 1000\n'))
    assert figures(csv(one_series("1.234"), preset=preset, scale=2)) == {("A", "2022-01"): 2468}
    with pytest.raises(UsageError, match="Choose from abs, airbnb"):
        csv(PLAIN, preset="office")


@pytest.mark.parametrize(
    ("name", "released_on"),
    [
        ("arrivals.csv", None),
        ("arrivals_2024-03.csv", date(2024, 4, 1)),
        ("arrivals May 2024.csv", date(2024, 5, 1)),
        ("arrivals_20240417.csv", date(2024, 4, 17)),
        ("2024.csv", date(2024, 4, 1)),
        ("table_340105.csv", None),
    ],
)
def test_a_file_is_not_released_before_its_last_month_is_over(csv, name, released_on):
    assert csv([HEADER, ["A", "2024-03", 5]], name).released_on == released_on


def test_the_year_may_be_in_the_files_name(csv):
    reading = csv([["Market", *NAMES], ["Kenya", *year_of("Kenya", 2023)]], "2023.csv")
    assert figures(reading)["Kenya", "2023-07"] == count("Kenya", 2023, 7)
