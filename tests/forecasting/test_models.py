import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from support.panels import (
    assert_valid,
    coverage,
    demand,
    forecast_of,
    matrix,
    panel_of,
    relative_error,
    relative_width,
    unadapted,
)

from guestcast.contracts import DRAWS, FORECAST_COLUMNS, Panel
from guestcast.errors import GuestcastError, UsageError
from guestcast.forecasting.adaptation import thinned
from guestcast.forecasting.history import History
from guestcast.forecasting.prior import MEMBERS
from guestcast.forecasting.weights import pack, unpack
from guestcast.models import DamagedModelError, fit, predict, pretrained
from guestcast.models.recurrent import PRIOR
from guestcast.models.registry import forecaster_named
from guestcast.settings.modelling import Modelling, builtin_models

SETTINGS = Modelling()
NAN = np.nan
PAPER_MODELS = [name for name in builtin_models() if name.startswith("paper_")]


def awkward_series():
    usual = demand(series=3, length=60)
    return {
        "usual": usual[0],
        "late": usual[1, :49],
        "ended": usual[2, :48],
        "holes": np.where(np.arange(60) % 3 == 2, usual[2], NAN),
        "two months": [NAN] * 58 + [40, 50],
        "five months": [NAN] * 55 + [40, 50, 45, 52, 48],
        "zero": [0] * 60,
        "constant": [7] * 60,
        "one sale": [0] * 30 + [3] + [0] * 29,
        "huge": usual[0] * 1e12,
        "tiny": usual[0] * 1e-7,
    }


def test_seasonal_naive_repeats_the_latest_value_of_each_month():
    values = [*range(1, 13), 101, NAN, 103]
    rows = forecast_of(panel_of({"a": values}), horizon=12, model="seasonal_naive").rows
    assert rows.forecast.tolist() == [4, 5, 6, 7, 8, 9, 10, 11, 12, 101, 2, 103]


def test_naive_repeats_the_latest_value_and_widens_with_the_root_of_time():
    rows = forecast_of(panel_of({"a": [1000, 1010] * 30}), horizon=4, model="naive").rows
    assert rows.forecast.tolist() == [1010] * 4
    assert rows.p90[3] - 1010 == pytest.approx(2 * (rows.p90[0] - 1010))


@pytest.mark.slow
def test_awkward_series_get_sensible_forecasts_and_stop_no_other():
    forecast = forecast_of(panel_of(awkward_series()), horizon=60)
    assert list(forecast.rows) == FORECAST_COLUMNS
    assert forecast.paths.shape == (len(forecast.rows), DRAWS)
    assert_valid(forecast.rows)
    rows = dict(iter(forecast.rows.groupby("series")))
    assert "ended" not in rows
    assert {each.month.max() for each in rows.values()} == {pd.Timestamp("2019-12-01")}
    assert rows["late"].month.min() == pd.Timestamp("2014-02-01")
    assert {name for name, each in rows.items() if set(each.model) == {"naive"}} == {
        "two months",
        "zero",
        "constant",
    }
    assert set(rows["zero"].upper_95) == {0}
    assert set(rows["constant"].forecast) == {7}
    assert rows["five months"].forecast[:12].between(35, 70).all()
    assert rows["holes"].forecast[:12].between(700, 1900).all()
    assert rows["one sale"].forecast.max() < 0.2
    assert rows["huge"].forecast.to_numpy() == pytest.approx(rows["tiny"].forecast * 1e19, rel=1e-3)


@pytest.mark.slow
def test_the_ensemble_beats_seasonal_naive_with_intervals_that_hold():
    values = demand(series=24, length=108)
    past, actual = panel_of(values[:, :96]), values[:, 96:]
    rows = forecast_of(past).rows
    assert relative_error(rows, actual) < 0.8 * relative_error(
        forecast_of(past, model="seasonal_naive").rows, actual
    )
    assert 0.72 < coverage(rows, actual) < 0.92


@pytest.mark.parametrize("member", MEMBERS)
def test_each_member_forecasts_alone(member):
    values = demand(length=108)
    rows = unadapted(panel_of(values[:, :96]), model=member)
    assert set(rows.model) == {member}
    assert relative_error(rows, values[:, 96:]) < 0.045


def test_widths_follow_noise_and_youth():
    steady, noisy = (unadapted(panel_of(demand(noise=noise))) for noise in (0.02, 0.15))
    young = unadapted(panel_of(demand(noise=0.02, length=9)))
    assert relative_width(noisy) > 3 * relative_width(steady)
    assert relative_width(young) > 3 * relative_width(steady)


def test_a_closed_season_stays_closed():
    values = demand() * (np.arange(96) % 12 >= 3)
    forecast = matrix(unadapted(panel_of(values)))
    assert forecast[:, :3].max() < 15
    assert forecast[:, 3:] == pytest.approx(values[:, -9:], rel=0.25)


@pytest.mark.slow
def test_the_same_data_and_parent_give_the_same_bits_whatever_the_row_order():
    panel = panel_of(demand())
    shuffled = Panel(panel.observations.sample(frac=1, random_state=1))
    parent = fit(panel_of(demand()[:, :-1]), SETTINGS)
    first, second = fit(panel, SETTINGS, parent), fit(shuffled, SETTINGS, parent)
    assert first == second
    assert np.array_equal(
        predict(first, panel, 3, SETTINGS).paths, predict(second, shuffled, 3, SETTINGS).paths
    )
    others = [fit(panel, SETTINGS), fit(panel, Modelling(seed=1), parent), parent, pretrained(SETTINGS)]
    assert first.weights not in {other.weights for other in others}
    assert first.training_loss > 0
    assert first.validation_loss > 0


@pytest.mark.slow
def test_a_year_of_updates_ends_where_a_retrain_does():
    # Each month alternates between high and low years, which the prior does not expect and training learns.
    pattern = np.random.default_rng(0).choice([-0.06, 0.06], (24, 12))
    values, model = (
        demand(series=24, length=120, noise=0.02) * np.exp(np.tile(np.c_[pattern, -pattern], 5)),
        None,
    )
    for length in range(97, 109):
        panel = panel_of(values[:, :length])
        model = fit(panel, SETTINGS, model)
    actual = values[:, 108:]
    prior, updated, retrained = (
        relative_error(predict(each, panel, 12, SETTINGS).rows, actual)
        for each in (pretrained(SETTINGS), model, fit(panel, SETTINGS))
    )
    assert retrained < 0.95 * prior
    assert updated == pytest.approx(retrained, abs=0.4 * (prior - retrained))


@pytest.mark.slow
def test_a_stored_model_serves_later_months_and_new_series():
    values = demand(series=10, length=120)
    model = fit(panel_of(values[:6, :84]), SETTINGS)
    assert (
        relative_error(predict(model, panel_of(values[:, :108]), 12, SETTINGS).rows, values[:, 108:]) < 0.05
    )


def test_blocks_forecast_apart_give_the_same_figures(monkeypatch):
    def elsewhere(function, blocks):
        sizes.extend(len(block.values) for block in blocks)
        function, blocks = pickle.loads(pickle.dumps((function, blocks)))
        return [function(block) for block in reversed(blocks)][::-1]

    monkeypatch.setattr("guestcast.forecasting.demand.BLOCK_SIZE", 4)
    values, sizes = demand(series=7), []
    values[5, -2:] = NAN
    arguments = (pretrained(SETTINGS), panel_of(values), 3, SETTINGS)
    assert predict(*arguments, map_blocks=elsewhere).rows.equals(predict(*arguments).rows)
    assert sizes == [3, 4]


def test_a_large_panel_is_thinned_for_training_to_runs_of_neighbours():
    keys = pd.DataFrame({"series": np.arange(20_000)})
    kept = thinned(History(keys, np.datetime64("2020-01"), keys.to_numpy(float)))
    assert kept.values[[0, 47, 48, -1], 0].tolist() == [0, 47, 960, 19_247]
    assert kept.keys.series.tolist() == kept.values[:, 0].tolist()


def test_damaged_weights_are_refused():
    panel, model = panel_of(demand()), pretrained(SETTINGS)
    arrays = unpack(model.weights)
    layer = next(iter(arrays))
    for weights in (
        b"",
        model.weights[:-2000],
        model.weights[:5000] + b"\0" * 50 + model.weights[5050:],
        pack(arrays | {layer: arrays[layer][1:]}),
        pack(arrays | {layer: arrays[layer] * NAN}),
    ):
        with pytest.raises(DamagedModelError, match="Retrain"):
            predict(replace(model, weights=weights), panel, 3, SETTINGS)
        with pytest.raises(DamagedModelError):
            fit(panel, SETTINGS, replace(model, weights=weights))


def test_a_panel_with_no_value_is_an_error():
    with pytest.raises(GuestcastError, match="nothing to forecast"):
        fit(Panel(panel_of(demand()).observations.assign(value=NAN)), SETTINGS)


def test_model_names():
    assert Modelling(model="Bi-LSTM").model == "bilstm"
    assert Modelling(model="svr").model == "paper_svr"
    with pytest.raises(ValidationError, match="seasonal_naive"):
        Modelling(model="arima")
    with pytest.raises(UsageError, match="needs bookings"):
        fit(panel_of(demand()), Modelling(model="additive_pickup"))


def test_the_prior_is_under_five_megabytes():
    assert len(PRIOR.read_bytes()) < 5_000_000


@pytest.mark.slow
@pytest.mark.parametrize("name", PAPER_MODELS)
def test_the_papers_models_learn_to_follow_a_slow_wave(name, monkeypatch):
    if name != "paper_svr":
        paper = forecaster_named(name)
        brief = replace(paper, lookbacks=(1,), units=paper.units[-1:], most_steps=1200)
        monkeypatch.setattr(f"guestcast.models.builtin.{name}.FORECASTER", brief)
    wave = 1000 + 500 * np.sin(np.arange(146) / 10 + np.arange(4)[:, None] * np.pi / 2)
    rows = forecast_of(panel_of(wave[:, :-1]), horizon=1, model=name).rows
    assert_valid(rows)
    assert set(rows.model) == {name}
    assert relative_error(rows, wave[:, -1:]) < 0.3 * np.abs(1000 / wave[:, -1] - 1).mean()


@pytest.mark.slow
def test_a_papers_model_is_repeatable_updates_and_takes_awkward_series():
    panel, settings = panel_of(awkward_series()), Modelling(model="paper_ann")
    model = fit(panel, settings)
    assert model == fit(panel, settings)
    updated = fit(panel, settings, model)
    assert updated.weights != model.weights
    assert_valid(predict(updated, panel, 24, settings).rows)


def run_python(code, **environment):
    finished = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment
    )
    assert (finished.returncode, finished.stderr) == (0, "")
    return finished.stdout.strip()


def test_a_models_version_is_known_without_tensorflow():
    code = (
        "import sys; from guestcast import models; models.version('ensemble'); models.version('paper_gru');"
    )
    assert run_python(code + "print({'tensorflow', 'keras', 'sklearn'} & set(sys.modules))") == "set()"


NOTEBOOK = """
import logging, os, random
import numpy as np
from support.panels import demand, forecast_of, panel_of

before = dict(os.environ), list(logging.root.handlers), logging.root.level
from guestcast.forecasting.keras_runtime import keras, tf
keras.config.set_dtype_policy("mixed_float16")
keras.utils.set_random_seed(5)
states = random.getstate(), np.random.get_state()[1].tolist()
rows = forecast_of(panel_of(demand()), model="gru").rows
assert before == (dict(os.environ), logging.root.handlers, logging.root.level)
assert states == (random.getstate(), np.random.get_state()[1].tolist())
assert (keras.config.floatx(), keras.config.dtype_policy().name) == ("float16", "mixed_float16")
assert tf.config.threading.get_intra_op_parallelism_threads() == 0
print(rows.p90.sum().hex())
"""


@pytest.mark.slow
def test_a_notebook_keeps_its_settings_and_gets_the_same_figures(tmp_path):
    (tmp_path / "keras.json").write_text('{"floatx": "float16"}')
    theirs = run_python(NOTEBOOK, KERAS_HOME=str(tmp_path), PYTHONPATH=os.pathsep.join(sys.path))
    assert theirs == forecast_of(panel_of(demand()), model="gru").rows.p90.sum().hex()
