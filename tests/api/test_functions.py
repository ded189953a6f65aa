import pickle
import subprocess
import sys
from datetime import date, timedelta
from io import StringIO

import pandas as pd
import pytest
from support.workspaces import arrivals, drop, make_workspace, step_through

import guestcast
from guestcast.cli.main import main
from guestcast.contracts import FORECAST_COLUMNS, MONTH_KEY
from guestcast.demo.hotel import simulate_hotel
from guestcast.errors import UsageError

NAIVE = {"model": "seasonal_naive"}


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.csv").write_text(arrivals("2019-12"))
    return tmp_path / "a.csv"


@pytest.fixture
def frame():
    return pd.read_csv(StringIO(arrivals("2019-12")), parse_dates=["month"])


def figures(outlook):
    return outlook.forecasts[["series", "forecast"]].to_numpy().tolist()


def written(path):
    return pd.read_csv(path, parse_dates=["month"])


def test_a_path_a_dataset_and_both_kinds_of_frame_give_one_forecast(file, frame):
    nixtla = frame.set_axis(["unique_id", "ds", "y"], axis=1)
    for data in (file, str(file), guestcast.read(file), frame, nixtla, guestcast.read(nixtla)):
        outlook = guestcast.forecast(data, 1, as_of="2019-07-15", **NAIVE)
        assert figures(outlook) == [["Lisbon", 1603], ["Porto", 483]]
    assert outlook.origin == date(2019, 6, 1)


def test_a_frame_meets_the_row_rules_and_is_left_as_it_was(frame):
    frame.loc[3, "value"] = -5
    before, data = frame.copy(), guestcast.read(frame)
    assert data.rejected.reason.tolist() == ["the value is negative or impossibly large"]
    assert data.rows.value.count() == 119
    pd.testing.assert_frame_equal(frame, before)


def test_settings_given_to_read_hold_until_forecast_changes_them(file):
    data = guestcast.read(file, scale=10, **NAIVE)
    assert figures(guestcast.forecast(data, 1)) == [["Lisbon", 6040], ["Porto", 1840]]
    assert figures(guestcast.forecast(data, 1, scale=1)) == [["Lisbon", 604], ["Porto", 184]]


def test_overrides_can_be_a_frame(file):
    more = pd.DataFrame({"series": ["Porto"], "month": ["2020-01"], "kind": "add", "value": 16})
    assert figures(guestcast.forecast(file, 1, overrides=more, **NAIVE)) == [["Lisbon", 604], ["Porto", 200]]


def test_the_frames_are_the_tables_that_a_run_publishes(tmp_path, file):
    folder = make_workspace(tmp_path / "board")
    drop(folder, "a.csv", file.read_text())
    step_through(folder, "2020-01-20")
    outlook, workspace = guestcast.forecast(file, 6, **NAIVE), guestcast.Workspace(folder)
    tables = {name: name for name in ("forecasts", "series", "periods", "components", "actuals")}
    for attribute, table in (tables | {"nights": "daily_outlook"}).items():
        own, published = getattr(outlook, attribute), workspace.table(table)
        assert list(own) == list(published)
        keys = {"columns": ["source", "run_id"], "errors": "ignore"}
        pd.testing.assert_frame_equal(own.drop(**keys), published.drop(**keys))
    assert figures(pickle.loads(pickle.dumps(outlook))) == figures(outlook)


def test_a_plot_shows_the_series_that_is_named(file):
    outlook = guestcast.forecast(file, 2, **NAIVE)
    (axes,) = outlook.plot("Porto").axes
    assert [184, 214] in [list(line.get_ydata())[-2:] for line in axes.lines]
    with pytest.raises(guestcast.UsageError, match="Porto"):
        outlook.plot("Prto")


def test_a_backtest_scores_the_models_that_are_named(frame):
    scores = guestcast.backtest(frame, model="naive", origins=2).query("months_ahead == 'all'")
    assert scores.set_index("model").mae.round(2).to_dict()["seasonal_naive"] == 1
    assert set(scores.model) == {"naive", "seasonal_naive"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"horizon": 61}, "horizon is a whole number from 1 to 60"),
        ({"horizon": 2.5}, "horizon is a whole number"),
        ({"as_of": "31/12/2019"}, "as_of is a date"),
        ({"as_of": date.today() + timedelta(days=2)}, "is in the future"),
        ({"modle": "gru"}, "Did you mean model?"),
        ({"drivers": "nowhere.csv"}, "does not exist"),
        ({"data": "nowhere.csv"}, "There is no file"),
        ({"data": [1, 2]}, "not a list"),
    ],
)
def test_a_wrong_argument_is_an_exception_that_names_it(file, arguments, message):
    with pytest.raises(guestcast.UsageError, match=message):
        guestcast.forecast(**{"data": file} | arguments)


@pytest.mark.slow
def test_the_command_gives_the_same_figures_with_the_networks(tmp_path, file):
    subprocess.run(
        [sys.executable, "-m", "guestcast", "forecast", file, "--out", tmp_path / "o.csv"], check=True
    )
    by_command = written(tmp_path / "o.csv").sort_values(MONTH_KEY, ignore_index=True)
    in_python = guestcast.forecast(file).forecasts[FORECAST_COLUMNS]
    pd.testing.assert_frame_equal(in_python, by_command, check_dtype=False, rtol=1e-6)


@pytest.mark.slow
def test_the_command_writes_a_hotels_nights(tmp_path, file):
    export, nights = tmp_path / "inn.csv", tmp_path / "nights.csv"
    simulate_hotel(5, date(2024, 7, 20), rooms=4).to_csv(export, index=False)
    assert main(["forecast", str(export), "--as-of", "2024-07-20", "--nights", str(nights)]) == 0
    outlook = guestcast.forecast(guestcast.read(export), as_of="2024-07-20")
    assert list(pd.read_csv(nights)) == list(outlook.nights)
    assert pd.read_csv(nights).forecast.tolist() == pytest.approx(outlook.nights.forecast.tolist())
    assert outlook.nights.night.tolist() == pd.date_range("2024-07-20", periods=365).tolist()
    assert main(["forecast", str(file), "--nights", str(nights)]) == 2


NOTEBOOK = """
import logging, os, random, sys
before = dict(os.environ)
import guestcast
assert not {"pandas", "numpy", "pydantic"} & set(sys.modules) and os.environ == before

import keras, numpy

def state():
    loggers = [(log.level, log.handlers[:]) for log in map(logging.getLogger, ("", "guestcast"))]
    seeds = random.getstate(), numpy.random.get_state()[1].tolist()
    return dict(os.environ), loggers, seeds, keras.config.floatx(), keras.config.dtype_policy().name

keras.config.set_dtype_policy("mixed_float16")
before = state()
outlook = guestcast.forecast(sys.argv[1], 1)
assert state() == before
print(outlook.forecasts.forecast.sum())
"""


@pytest.mark.slow
def test_a_notebooks_environment_logging_and_keras_are_left_alone_and_change_no_figure(file):
    done = subprocess.run([sys.executable, "-c", NOTEBOOK, file], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout) == pytest.approx(guestcast.forecast(file, 1).forecasts.forecast.sum(), rel=1e-5)


@pytest.mark.slow
def test_another_keras_backend_is_refused_and_the_advised_variable_mends_it(file, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("keras.backend.backend", lambda: "jax")  # which is no dependency of ours
        with pytest.raises(UsageError, match=r"has jax\. Set KERAS_BACKEND=tensorflow"):
            guestcast.forecast(file, 1)
    (tmp_path / "keras.json").write_text('{"backend": "jax"}')
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    monkeypatch.setenv("KERAS_BACKEND", "tensorflow")
    done = subprocess.run([sys.executable, "-c", NOTEBOOK, file], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout) == pytest.approx(guestcast.forecast(file, 1).forecasts.forecast.sum(), rel=1e-5)
