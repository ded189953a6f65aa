from datetime import date

import numpy as np
import pytest

from guestcast import engine
from guestcast.contracts import QUANTILES
from guestcast.warehouse.schema import opened
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

CURRENT = "SELECT model_id, decision, reason FROM editions WHERE is_current"


def spoil(monkeypatch, factor, updates_only):
    """Real training whose forecasts are then scaled, as a model that has diverged would give them."""
    fit, predict, spoilt = engine.fit, engine.predict, []

    def diverging(data, source, parent=None):
        model = fit(data, source, parent)
        if parent or not updates_only:
            spoilt.append(model)
        return model

    def scaled(model, *arguments):
        outlook = predict(model, *arguments)
        if any(model is each for each in spoilt):
            outlook.forecast.rows[["forecast", *QUANTILES]] *= factor
        return outlook

    monkeypatch.setattr(engine, "fit", diverging)
    monkeypatch.setattr(engine, "predict", scaled)


def test_pin_roll_back_and_unpin(office, capsys):
    office.month("2023-11")
    assert office.command("model", "rollback") == 2
    office.month("2023-12")
    assert office.command("model", "rollback") == 0
    assert office.values_of(CURRENT) == [("board/run-000001", "keep", "it is pinned")]
    office.month("2024-01", retrain=True)
    assert office.values_of(CURRENT) == [("board/run-000001", "keep", "it is pinned")]
    capsys.readouterr()
    office.command("model")
    assert capsys.readouterr().out.startswith("board/run-000001  pinned  seasonal_naive, data to 2023-11-01")
    assert office.command("model", "pin", "board/run-000099") == 2
    assert office.command("model", "unpin") == 0
    office.run(date(2024, 2, 21))
    assert office.values_of("SELECT action, parent_id FROM models")[-1] == ("update", "board/run-000001")


@pytest.mark.parametrize("factor", [np.nan, 1000])
def test_an_update_that_fails_its_checks_gives_way_to_a_retrain(office, monkeypatch, factor):
    office.month("2023-12")
    spoil(monkeypatch, factor, updates_only=True)
    office.month("2024-01")
    ((_, decision, reason),) = office.values_of(CURRENT)
    assert (decision, reason[:27]) == ("retrain", "an update failed its checks")
    assert office.values_of("SELECT rule FROM alerts") == [("model_fault",)]
    assert office.values_of("SELECT max(forecast) < 200000 FROM forecasts") == [(True,)]


def test_the_old_model_stays_when_no_new_one_is_sane(office, monkeypatch):
    office.month("2023-12")
    spoil(monkeypatch, np.nan, updates_only=False)
    office.month("2024-01")
    assert office.values_of(CURRENT)[0][:2] == ("board/run-000001", "keep")


def test_forecasts_that_are_not_numbers_are_never_published(office, monkeypatch):
    spoil(monkeypatch, np.nan, updates_only=False)
    assert "not numbers" in office.month("2023-12")
    assert office.rows("FROM forecasts") == []


def test_a_retrain_that_does_worse_is_turned_down_and_not_tried_again_at_once(office, monkeypatch):
    office.configure("retrain_after_months = 3")
    office.month("2023-10")
    with monkeypatch.context() as patch:
        spoil(patch, 1.2, updates_only=False)
        office.month("2024-01")
    ((_, decision, reason),) = office.values_of(CURRENT)
    assert decision == "update"
    assert reason.startswith(
        "a retrain was tried because it was last trained in full three months ago, but on three"
    )
    office.month("2024-02")
    assert office.values_of(CURRENT)[0][1:] == ("update", "one new month came in")


def test_the_trial_sees_none_of_the_months_that_judge_it_and_the_refit_sees_them_all(office, monkeypatch):
    office.configure("retrain_after_months = 3")
    office.month("2023-10")
    fit, seen = engine.fit, []
    monkeypatch.setattr(
        engine, "fit", lambda data, *rest: seen.append(engine.origin(data)) or fit(data, *rest)
    )
    office.month("2024-01")
    assert seen == [date(2023, 10, 1), date(2024, 1, 1)]


@pytest.mark.parametrize(
    ("checksum", "action"),
    [("weights_sha256", "A new model was trained."), ("sha256('junk'::BLOB)", "The model was retrained.")],
)
def test_a_damaged_model_is_replaced_even_if_pinned(office, checksum, action):
    office.month("2023-12")
    office.command("model", "pin")
    with opened(Workspace.at(office.folder)) as db:
        db.execute(f"UPDATE models SET weights = 'junk'::BLOB, weights_sha256 = {checksum}")
    office.month("2024-01")
    assert office.values_of("SELECT rule, action FROM alerts") == [("damaged_model", action)]
    assert office.rows("FROM models WHERE pinned") == []
