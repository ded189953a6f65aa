from datetime import date

import pytest
from support.tables import save

from guestcast.errors import RefusedFileError
from guestcast.sources.budgets import read_budgets
from guestcast.sources.drivers import read_drivers
from guestcast.sources.overrides import read_overrides

HEADER = "series,month,kind,value,expires\n"


def as_text(rows):
    return rows.astype("str").fillna("").values.tolist()


def test_overrides_as_people_type_them(tmp_path):
    rows = [
        ["Adjustments agreed on Monday"],
        ["Series", "Measure", "From", "To", "Kind", "Value", "Author", "Reason", "Expires"],
        ["Japan", "Room nights", date(2026, 3, 1), "", "Set", 15000, "Ana", "=1+1", date(2026, 5, 15)],
        ["Korea", "", "Apr 2026", "2026M06", "%", "-12,5 %", "", "", ""],
        ["Ask Ana before changing these."],
    ]
    for name in ("o.xlsx", "o.csv"):
        lines = read_overrides(save(tmp_path / name, rows, ";"))
        assert lines.first_night.isna().all()
        assert as_text(lines.drop(columns=["first_night", "last_night"])) == [
            [
                "3",
                "Japan",
                "room_nights",
                "2026-03-01",
                "2026-03-01",
                "set",
                "15000.0",
                "Ana",
                "=1+1",
                "2026-05-15",
            ],
            ["4", "Korea", "", "2026-04-01", "2026-06-01", "percent", "-12.5", "", "", ""],
        ]
    assert read_overrides(save(tmp_path / "o.csv", HEADER)).empty


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("A,2026-03,double,2,", 'line 2: kind "double" is not one of'),
        ("A,spring,add,2,", 'month "spring" is not a month'),
        ("A,2026-03,add,10%,", "is a percentage"),
        ("A,2026-03,percent,-150,", "more than all"),
        ("A,2026-03,add,1.500,", "could be 1.500 as a decimal.*Leave out the separator"),
        ("A,2026-03,add,1,500,2026-05-01", "more cells than the header"),
        ("A,2026-03,add,2,03/04/2026", "Write dates as 2024-03-31"),
        (",2026-03,add,2,", "names no series"),
    ],
)
def test_one_bad_override_refuses_the_file(tmp_path, line, cause):
    with pytest.raises(RefusedFileError, match=f"^o.csv: .*{cause}"):
        read_overrides(save(tmp_path / "o.csv", HEADER + line + "\n"))


def test_a_cell_formatted_as_a_percentage_is_not_taken_for_a_tenth_of_a_percent(tmp_path):
    with pytest.raises(RefusedFileError, match="a share or a percentage"):
        read_overrides(
            save(
                tmp_path / "o.xlsx", [["series", "month", "kind", "value"], ["A", "2026-03", "percent", 0.1]]
            )
        )


def test_drivers_are_long_or_wide(tmp_path):
    expected = [
        ["fx", "", "2024-01-01", "1.085"],
        ["fx", "", "2024-02-01", "1.091"],
        ["frost", "", "2024-01-01", "-3.0"],
    ]
    long = "driver,month,value\nfx,2024-01,1.085\nFX,2024-02,1.091\nfrost,2024-01,-3\n"
    assert as_text(read_drivers(save(tmp_path / "d.csv", long))) == expected
    assert (
        as_text(
            read_drivers(save(tmp_path / "d.csv", "Month;fx;frost\nJan 2024;1,085;-3\nFeb 2024;1,091;\n"))
        )
        == expected
    )
    with pytest.raises(RefusedFileError, match="lines 2 and 5 give two values for fx in 2024-01"):
        read_drivers(save(tmp_path / "d.csv", long + "fx,2024-01,1.2\n"))


def test_a_column_of_remarks_is_no_driver(tmp_path):
    drivers = read_drivers(save(tmp_path / "d.csv", "month,seats,Notes\n2024-01,1200,new route\n"))
    assert drivers[["driver", "value"]].values.tolist() == [["seats", 1200]]


@pytest.mark.parametrize(
    ("columns", "cells", "nights"),
    [
        ("night", "2026-06-01", ["2026-06-01", "2026-06-01"]),
        ("month", "2026-06-13", ["2026-06-13", "2026-06-13"]),
        ("from,to", "13 June 2026,1 July 2026", ["2026-06-13", "2026-07-01"]),
        ("from,to", "2026-06-01,2026-06-03", ["2026-06-01", "2026-06-03"]),
        ("from,to", "2026-06-20,2026-07", ["2026-06-20", "2026-07-31"]),
        ("first_night,last_night", "2026-06-01,2026-07-01", ["2026-06-01", "2026-07-01"]),
        ("from,to", "2026-06-01,2026-07-01", ["", ""]),
        ("from,to", "2026-06-01,2026-07-31", ["", ""]),
        ("month,date", "2026-06,2026-01-20", ["", ""]),
    ],
)
def test_an_override_names_nights_or_months(tmp_path, columns, cells, nights):
    lines = read_overrides(save(tmp_path / "o.csv", f"series,{columns},kind,value\nInn,{cells},add,5\n"))
    assert as_text(lines[["first_month", "first_night", "last_night"]]) == [["2026-06-01", *nights]]


@pytest.mark.parametrize(
    "text",
    [
        "Segment,Month,Rooms,Revenue\nGroups,Jun 2026,300,27000\nGroups,Jul 2026,,31000\n"
        "Groups,Total,300,58000",
        "segment;month;measure;budget\nGroups;2026-06;Room nights;300\nGroups;2026-06;revenue;27000,00\n"
        "Groups;2026-07;revenue;31000",
        "Budget 2026\nSegment,Measure,2026-06,2026-07,Total\nGroups,room_nights,300,,300\n"
        "Groups,revenue,27000,31000,58000",
        "segment,month,rooms,revenue\nGroups,2026-06,300,$27000\nGroups,2026-07,,31000 USD\nTotal,,300,58000",
    ],
)
def test_budgets_are_long_or_wide(tmp_path, text):
    rows = read_budgets(save(tmp_path / "b.csv", text + "\n"))
    assert sorted(as_text(rows[["segment", "month", "measure", "value"]])) == [
        ["Groups", "2026-06-01", "revenue", "27000.0"],
        ["Groups", "2026-06-01", "room_nights", "300.0"],
        ["Groups", "2026-07-01", "revenue", "31000.0"],
    ]


def test_a_budget_of_occupancy_is_a_share_however_it_is_typed(tmp_path):
    text = "month,occupancy\n2026-06,72%\n2026-07,72\n2026-08,0.72\n"
    assert read_budgets(save(tmp_path / "b.csv", text)).value.tolist() == [0.72, 0.72, 0.72]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("month,revenue\n2026-06,5\n2026-06,6", "line 3 gives revenue for 2026-06 again"),
        ("month,measure,budget\n2026-06,covers,5", 'measure "covers" is not one of'),
        ("month,covers\n2026-06,5", "it has no figures"),
        ("month,revenue\n2026-06,lots", "is not a number"),
    ],
)
def test_one_bad_budget_refuses_the_file(tmp_path, text, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read_budgets(save(tmp_path / "b.csv", text + "\n"))
