"""Doing what a refusal advises ends in the right figures."""

from datetime import date

import pytest
from support.layouts import history, iso
from support.tables import NAMES, down, figures, panel

from guestcast.errors import RefusedFileError

KENYA = history("Kenya")
YEAR = panel(["Kenya"], [(2022, month) for month in range(1, 13)])
FISCAL = panel(["Kenya"], [(2022 + month // 12, month % 12 + 1) for month in range(6, 18)])
HEADER = ["Market", "Month", "Value"]
ROWS = [[*key, value] for key, value in YEAR.items()]
LONG = [HEADER, *ROWS]
RUNNING = [sum(KENYA[: month + 1]) for month in range(12)]
WIDE = down({"Kenya": KENYA[:12]})


def across(corner, months, cells=KENYA[:12]):
    return [[*corner, *months], ["Kenya", *cells]]


def by_year(year, months):
    rows = [["Kenya", year, NAMES[month % 12], KENYA[month]] for month in months]
    return [["Market", "Year", "Month", "Value"], *rows]


@pytest.mark.parametrize(
    ("table", "mistake", "advice", "settings"),
    [
        (LONG, {"month_column": "Date"}, "Correct the line month_column", {"month_column": "Month"}),
        (LONG, {"value_columns": ["Pax"]}, "Correct the line value_columns", {"value_columns": ["Value"]}),
        (LONG, {"header_rows": [3]}, "header_rows. Correct that setting", {"header_rows": [1]}),
        (LONG, {"series_columns": ["Land"]}, "series_columns from: Market", {"series_columns": ["Market"]}),
        (LONG, {"keep": {"Land": "Kenya"}}, "from: series, measure, Market", {"keep": {"Market": "Kenya"}}),
        (LONG, {"keep": {"series": "Kenia"}}, "leave nothing of it", {"keep": {"series": "Kenya"}}),
        (
            [["Market", "Month", "Number", "Pax"], *([*row, 9] for row in ROWS)],
            {"series_columns": ["Market"]},
            "`value_columns`",
            {"series_columns": ["Market"], "value_columns": ["Number"]},
        ),
        ({"Old": LONG, "New": [HEADER, [*ROWS[0][:2], 5], *ROWS[1:]]}, {}, "`sheet`", {"sheet": "Old"}),
        (
            {"Data": LONG, "Draft": across(["Market"], NAMES)},
            {},
            "list the others in `sheet`",
            {"sheet": ["Data"]},
        ),
        (
            [["Market", "Month", "Year to date"], *zip(["Kenya"] * 12, iso(), RUNNING, strict=False)],
            {},
            "add cumulative = true",
            {"cumulative": True},
        ),
        (
            [["Year ended", "Kenya"], *zip(iso(), KENYA[:12], strict=False)],
            {},
            "add cumulative = false",
            {"cumulative": False},
        ),
        (
            [HEADER, *(["Kenya", date(2022, month, 17), KENYA[month - 1]] for month in range(1, 13))],
            {},
            'add date_order = "dmy"',
            {"date_order": "dmy"},
        ),
        (
            [["Updated", "Kenya"], *WIDE[1:]],
            {},
            'month_column = "..."',
            {"month_column": "Updated"},
        ),
    ],
)
def test_a_setting_that_a_refusal_names(csv, table, mistake, advice, settings):
    name = "t.xlsx" if isinstance(table, dict) else "t.csv"
    with pytest.raises(RefusedFileError, match=advice):
        csv(table, name, **mistake)
    assert figures(csv(table, name, **settings)) == YEAR


def test_two_things_under_one_name_are_told_apart_by_series_columns(csv):
    table = [[*HEADER, "Way"], *([*row, "Air"] for row in ROWS), ["Kenya", "2022-01", 5, "Sea"]]
    table.append(["Peru", "2022-01", 7, "Air"])
    with pytest.raises(RefusedFileError, match="`series_columns`"):
        csv(table)
    read = figures(csv(table, series_columns=["Market", "Way"]))
    assert (read["Kenya / Sea", "2022-01"], read["Kenya / Air", "2022-01"]) == (5, KENYA[0])


@pytest.mark.parametrize(
    ("table", "advice", "mended", "expected"),
    [
        ([HEADER], "a header and no rows. Download or export it again", LONG, YEAR),
        (
            [HEADER, ["Kenya", "2022-01", -1], ["Kenya", "2022-02", "c"]],
            "only marks.*Download it again",
            LONG,
            YEAR,
        ),
        ([HEADER, *ROWS[::3]], "quarterly. Give monthly ones", LONG, YEAR),
        (
            [HEADER, *(["Kenya", f"2022-01-{day}", 9] for day in range(10, 30))],
            "Give monthly totals",
            LONG,
            YEAR,
        ),
        (
            "Month,Kenya,Peru\n2022-01,500,\n2022-02,600,\n2022-03,700",
            "add a line break",
            "Month,Kenya,Peru\n2022-01,500,\n2022-02,600,\n2022-03,700\n",
            {("Kenya", "2022-01"): 500, ("Kenya", "2022-02"): 600, ("Kenya", "2022-03"): 700},
        ),
        ([*LONG, ["Kenya", "2022-01", 5]], "Remove one of the duplicates", LONG, YEAR),
        (
            [["Year", "Period", "Kenya"], *([2022, month, KENYA[month - 1]] for month in range(1, 5))],
            "quarterly",
            [["Year", "Month", "Kenya"], *([2022, month, KENYA[month - 1]] for month in range(1, 5))],
            dict(list(YEAR.items())[:4]),
        ),
        (
            by_year("2022/23", [8, 6, 12, 7, 15, 9, 17, 10, 13, 11, 16, 14]),
            "Sort it by date",
            by_year("2022/23", range(6, 18)),
            FISCAL,
        ),
        (by_year("2022/23", range(12)), "Write one year", by_year(2022, range(12)), YEAR),
        (
            across(["Market"], ["Jan", *iso()[1:12]]),
            "Jan has no year.*Write it in",
            across(["Market"], ["Jan 2022", *iso()[1:12]]),
            YEAR,
        ),
        (
            "Market,Month,Value\n" + "".join(f"{name},{month},{value:,}\n" for name, month, value in ROWS),
            "quote any cell with a comma",
            "Market,Month,Value\n" + "".join(f'{name},{month},"{value:,}"\n' for name, month, value in ROWS),
            YEAR,
        ),
        ([*LONG, *(["Peru", month, "many"] for month in iso())], "Correct the bad rows", LONG, YEAR),
    ],
)
def test_an_edit_that_a_refusal_asks_for(csv, table, advice, mended, expected):
    with pytest.raises(RefusedFileError, match=advice):
        csv(table)
    assert figures(csv(mended)) == expected


def test_a_file_of_an_unfinished_month_is_read_once_that_is_over(csv):
    table = [HEADER, ROWS[0]]
    with pytest.raises(RefusedFileError, match="Export it again when one is"):
        csv(table, "t_2022-01-20.csv")
    assert figures(csv(table, "t_2022-02-03.csv")) == {("Kenya", "2022-01"): KENYA[0]}


def test_stays_that_look_like_daily_figures_are_read_once_their_columns_are_named(csv):
    stays = [[f"2022-03-{day:02}", f"2022-03-{day + 2:02}", 1 + day % 3, "ok"] for day in range(1, 21)]
    table = [["Koma", "Fara", "Fjoldi", "Status"], *stays]
    with pytest.raises(RefusedFileError, match=r"columns\.arrival"):
        csv(table)
    bookings = csv(table, "t_2022-02-20.csv", columns={"arrival": "Koma", "departure": "Fara"}).data.bookings
    assert (bookings.departure - bookings.arrival).dt.days.sum() == 40


def test_a_list_of_guests_is_read_by_a_source_of_bookings(csv):
    stays = [[f"Guest {month}", f"2022-{month:02}-01", 2, "ok"] for month in range(1, 13)]
    table = [["Guest", "Arrival", "Nights", "Status"], *stays]
    with pytest.raises(RefusedFileError, match="Move it to a source of bookings"):
        csv(table, kind="arrivals")
    bookings = csv(table, "t_2021-12-20.csv", kind="bookings").data.bookings
    assert (bookings.departure - bookings.arrival).dt.days.sum() == 24
    assert "Guest" not in bookings.to_csv()
