"""Messages on a source's settings and side files say what to change, and the change gives the forecast."""

import pandas as pd
import pytest
from support.workspaces import arrivals, drop, make_workspace, step_through, value

import guestcast
from guestcast.errors import GuestcastError

APRIL = "SELECT forecast FROM forecasts WHERE source = 'main' AND series = 'Lisbon' AND month = '2019-04-01'"
SEATS = "month,seats\n" + "".join(
    f"{month},500\n" for month in pd.period_range("2015-01", "2019-09", freq="M")
)
LINKED = 'driver_sources = [{ driver = "seats", source = "airport" }]\n'
AIRPORT = '[sources.airport]\nkind = "arrivals"\npath = "seats.csv"\nmodel = "naive"\nknown_in_advance = true'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(make_workspace(tmp_path))
    drop(tmp_path, "a.csv", arrivals("2019-03"))
    drop(tmp_path, "../seats.csv", SEATS)
    return tmp_path


@pytest.mark.parametrize(
    ("wrong", "advice", "mistake", "correction"),
    [
        ('drivers = "seat.csv"', "Correct or remove the setting", "seat.csv", "seats.csv"),
        ('overrides = "none.csv"', "Correct or remove the setting", 'overrides = "none.csv"', ""),
        (f'drivers = "seats.csv"\n{LINKED}{AIRPORT}', "Keep one", 'drivers = "seats.csv"', ""),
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
