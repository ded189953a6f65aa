"""Models from installed packages, and the versions of our own."""

import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.panels import demand, panel_of

from guestcast import models
from guestcast.cli.main import main
from guestcast.errors import UsageError
from guestcast.forecasting.weights import pack, unpack
from guestcast.models.registry import forecaster_named
from guestcast.settings.modelling import Modelling, builtin_models, monthly_models

EXAMPLE = Path(__file__).parents[2] / "examples" / "yearly_growth"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts the example on the path with these entry points, as pip would."""

    def with_entry_points(named):
        metadata = tmp_path / "example-1.0.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text("Name: example\nVersion: 1.0\n")
        lines = ["[guestcast.models]", *(f"{name} = {value}" for name, value in named.items())]
        (metadata / "entry_points.txt").write_text("\n".join(lines))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.syspath_prepend(EXAMPLE)
        monthly_models.cache_clear()

    yield with_entry_points
    monthly_models.cache_clear()
    sys.modules.pop("yearly_growth", None)


def test_backtest_compares_an_installed_model_with_ours(install, tmp_path):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    install(project["entry-points"]["guestcast.models"])
    assert Modelling(model="Yearly-Growth").model == "yearly_growth"
    assert "yearly_growth" not in sys.modules
    growing = demand(series=3, noise=0.01) * np.exp(0.1 * np.arange(96) / 12)
    panel_of(growing).observations[["series", "month", "value"]].to_csv(tmp_path / "in.csv", index=False)
    words = ["backtest", tmp_path / "in.csv", "--model", "yearly_growth", "--out", tmp_path / "out.csv"]
    assert main([*map(str, words), "--origins", "2"]) == 0
    scores = pd.read_csv(tmp_path / "out.csv").query("months_ahead == 'all'").set_index("model")
    assert scores.mape.to_dict() == pytest.approx({"yearly_growth": 1.2, "seasonal_naive": 12.2}, abs=0.4)


@pytest.mark.parametrize(
    ("target", "message"),
    [("not_installed:FORECASTER", "cannot be loaded"), ("yearly_growth:YearlyGrowth", "not an instance")],
)
def test_a_broken_package_is_named_and_replaces_none_of_ours(install, target, message):
    install({"theirs": target, "naive": target})
    with pytest.raises(UsageError, match=rf"theirs \({target}\).* {message}"):
        models.version("theirs")
    assert models.version("naive") == "1"


def test_weights_of_another_version_are_neither_used_nor_updated(install):
    install({"theirs": "yearly_growth:FORECASTER"})
    panel, settings = panel_of(demand()), Modelling(model="theirs")
    model = models.fit(panel, settings)
    assert model.version == "1"
    with pytest.raises(models.DamagedModelError, match="another version"):
        models.predict(replace(model, version="0"), panel, 3, settings)
    assert models.fit(panel, settings, replace(model, version="0", weights=b"unreadable")) == model


# What fixed weights forecast under each version. If this test fails, stored weights would now mean something
# else: give the model a new version, and replace its line. Never change the figure alone.
FINGERPRINTS = {
    ("ensemble", "3"): 659.940,
    ("paper_lstm", "1"): 598.3394,
    ("paper_bilstm", "1"): 563.4369,
    ("paper_gru", "1"): 446.3186,
    ("paper_deep_lstm", "1"): 332.3646,
    ("paper_ann", "1"): 614.7151,
    ("paper_svr", "1"): 673.0092,
}
SAME_AS_ENSEMBLE, WITHOUT_WEIGHTS = ("lstm", "bilstm", "gru"), ("naive", "seasonal_naive")


def fingerprint(name, monkeypatch):
    values = demand(series=4, length=84)
    values[0, 30:36] *= 0.1
    values[1, -5:] *= 0.3
    values[2, :60] = np.nan
    panel, settings = panel_of(values), Modelling(model=name)
    if name == "ensemble":
        model = models.pretrained(settings)
    else:
        if name != "paper_svr":
            paper = forecaster_named(name)
            brief = replace(paper, lookbacks=(1,), units=paper.units[:1], most_steps=1, batch_size=1000)
            monkeypatch.setattr(f"guestcast.models.builtin.{name}.FORECASTER", brief)
        model = models.fit(panel, settings)
    random = np.random.default_rng(0)
    weights = {
        key: array if key == "size" else (0.1 * random.standard_normal(array.shape)).astype(array.dtype)
        for key, array in sorted(unpack(model.weights).items())
    }
    return np.log1p(models.predict(replace(model, weights=pack(weights)), panel, 24, settings).rows.p50).sum()


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name != "ensemble"))
        for name in builtin_models()
        if name not in SAME_AS_ENSEMBLE + WITHOUT_WEIGHTS
    ],
)
def test_features_and_architecture_change_only_with_the_version(name, monkeypatch):
    assert fingerprint(name, monkeypatch) == pytest.approx(FINGERPRINTS[name, models.version(name)], abs=2e-3)
