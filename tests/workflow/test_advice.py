"""Messages on a source's settings and side files say what to change, and the change gives the forecast."""

import pandas as pd
import pytest
from support.exports import hotel
from support.workspaces import arrivals, drop, make_workspace, step_through, value

import guestcast
from guestcast.cli.main import main
from guestcast.errors import GuestcastError

pytestmark = pytest.mark.slow

APRIL = "SELECT forecast FROM forecasts WHERE source = 'main' AND series = 'Lisbon' AND month = '2019-04-01'"
SEATS = "month,seats\n" + "".join(
    f"{month},500\n" for month in pd.period_range("2015-01", "2019-09", freq="M")
)
LINKED = 'driver_sources = [{ driver = "seats", source = "airport" }]\n'
AIRPORT = '[sources.airport]\nkind = "arrivals"\npath = "seats.csv"\nmodel = "naive"\nknown_in_advance = true'
TARGET = 'targets = [{ series = "Lisbon", period = "2019/20", value = 12000 }]'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(make_workspace(tmp_path))
    drop(tmp_path, "a.csv", arrivals("2019-03"))
    drop(tmp_path, "../seats.csv", SEATS)
    drop(tmp_path, "../empty.csv", "driver,month,value\nseats,2019-04,\n")
    return tmp_path


@pytest.mark.parametrize(
    ("wrong", "advice", "mistake", "correction"),
    [
        ('drivers = "seat.csv"', "Correct or remove the setting", "seat.csv", "seats.csv"),
        ('overrides = "none.csv"', "Correct or remove the setting", 'overrides = "none.csv"', ""),
        (f'drivers = "seats.csv"\n{LINKED}{AIRPORT}', "Keep one", 'drivers = "seats.csv"', ""),
        (LINKED.replace(" }", ', measure = "beds" }') + AIRPORT, "Name one of them", "beds", "seats"),
        ('drivers = "empty.csv"', "Give the columns driver, month and value", "empty.csv", "seats.csv"),
        (TARGET, "Check `targets` and `fiscal_year_start`", "2019/20", "2019"),
        ('aliases = { Porto = "Oporto", Oporto = "Porto" }', "Remove one", ', Oporto = "Porto"', ""),
        ('preset = "eurostats"', "Choose from", 'preset = "eurostats"', ""),
        (AIRPORT.replace("seats.csv", "air/*"), "Create it, or correct `path`", "air/*", "seats.csv"),
    ],
)
def test_the_advised_correction_of_a_workspace_publishes(folder, wrong, advice, mistake, correction):
    file = folder / "guestcast.toml"
    file.write_text(file.read_text() + wrong)
    with pytest.raises(GuestcastError, match=advice):
        step_through(folder, "2019-04-20")
    file.write_text(file.read_text().replace(mistake, correction))
    step_through(folder, "2019-04-20")
    assert value(folder, APRIL) == 1003


@pytest.mark.parametrize(
    ("wrong", "advice", "right"),
    [
        ({"as_of": "2015-01-20"}, "Choose a later date", {"as_of": "2019-04-20"}),
        ({"as_of": "2999-01-01"}, "Give a day up to today, or none", {}),
        (
            {"driver_sources": [{"driver": "seats", "source": "airport"}]},
            "name the values in `drivers`",
            {"drivers": "seats.csv"},
        ),
    ],
)
def test_the_advised_argument_gives_the_forecast(folder, wrong, advice, right):
    with pytest.raises(GuestcastError, match=advice):
        guestcast.forecast("inbox/a.csv", 1, model="seasonal_naive", **wrong)
    rows = guestcast.forecast("inbox/a.csv", 1, model="seasonal_naive", **right).outlook.forecast.rows
    assert rows.forecast[rows.series == "Lisbon"].tolist() == [1003]


def test_a_source_that_changes_its_kind_runs_under_another_name(folder):
    step_through(folder, "2019-04-20")
    file = folder / "guestcast.toml"
    before, source = file.read_text(), 'kind = "bookings"\npath = "hotel.csv"\nmodel = "additive_pickup"\n'
    drop(folder, "../hotel.csv", hotel().to_csv(index=False))
    file.write_text(f"[sources.main]\n{source}")
    with pytest.raises(GuestcastError, match="Give the bookings source another name"):
        step_through(folder, "2025-03-10")
    file.write_text(f"{before}[sources.hotel]\n{source}")
    step_through(folder, "2025-03-10")
    assert value(folder, "SELECT count(DISTINCT source) FROM forecasts") == 2


def test_a_backtest_over_a_missing_month_is_scored_with_a_longer_horizon(folder):
    rows = pd.read_csv("inbox/a.csv").query("month != '2019-02'")
    with pytest.raises(GuestcastError, match="Try a longer horizon"):
        guestcast.backtest(rows, 1, "seasonal_naive", origins=1)
    assert set(guestcast.backtest(rows, 2, "seasonal_naive", origins=1).mae) == {1}


def test_a_hotel_has_a_backtest_with_more_history_and_a_forecast_from_a_later_date():
    with pytest.raises(GuestcastError, match="Export more history"):
        guestcast.backtest(hotel().query("arrival >= '2025-02-01'"), 1, "additive_pickup")
    assert not guestcast.backtest(hotel(), 1, "additive_pickup").empty
    with pytest.raises(GuestcastError, match="Choose a later date"):
        guestcast.forecast(hotel(), 1, as_of="2020-01-01", model="additive_pickup")
    assert (
        guestcast.forecast(hotel(), 1, as_of="2025-03-01", model="additive_pickup").outlook.origin.month == 3
    )


QUICKLY = "--model seasonal_naive --horizon 1"


@pytest.mark.parametrize(
    ("wrong", "advice", "mistake", "correction", "written"),
    [
        (
            f"forecast inbox/a.csv {QUICKLY} --out inbox/a.csv",
            "Choose another name",
            "out inbox/",
            "out ",
            "a.csv",
        ),
        ("backup --out seats.csv", "Choose another name", "seats.csv", "copy.duckdb", "copy.duckdb"),
        (
            "replay --from 2009-01 --to 2009-02",
            "Choose months that the data covers",
            "2009",
            "2019",
            "published",
        ),
        ("status --workspace inbox", "Name the folder with --workspace", "inbox", ".", "published"),
        (
            "init --from inbox/a.csv --name main",
            "Change --name",
            "name main",
            "name more",
            "inbox/more",
        ),
    ],
)
def test_the_advised_command_does_its_work(folder, capsys, wrong, advice, mistake, correction, written):
    step_through(folder, "2019-04-20")
    assert main(wrong.split()) != 0
    assert advice in capsys.readouterr().err
    assert main(wrong.replace(mistake, correction).split()) == 0
    assert (folder / written).exists()


def test_a_budget_counts_once_its_column_names_a_measure():
    budget = pd.DataFrame({"month": ["2025-04"], "covers": [70]})
    with pytest.raises(GuestcastError, match="Give it a column such as revenue or room_nights"):
        guestcast.forecast(hotel(), 3, model="additive_pickup", budget_file=budget)
    budget = budget.rename(columns={"covers": "room_nights"})
    table = guestcast.forecast(hotel(), 3, model="additive_pickup", budget_file=budget).table("budgets")
    assert set(table.budget) == {70}


def test_a_total_that_the_columns_already_define_is_computed_under_another_name(folder):
    rows = pd.read_csv("inbox/a.csv").rename(columns={"series": "town"})
    south = rows.assign(region="South", town=rows.town + " Sul", value=rows.value // 7 + rows.index % 11)
    rows = pd.concat([rows.assign(region="West"), south])
    with pytest.raises(GuestcastError, match="Give the total another name"):
        guestcast.forecast(rows, 1, model="seasonal_naive", totals={"West": ["Lisbon", "Lisbon Sul"]})
    outlook = guestcast.forecast(
        rows, 1, model="seasonal_naive", totals={"Capital": ["Lisbon", "Lisbon Sul"]}
    )
    assert outlook.actuals.query("series == 'Capital'").value.iloc[-1] == 904 + 135
