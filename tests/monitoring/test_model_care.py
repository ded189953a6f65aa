from datetime import date

import numpy as np
import pytest

from guestcast.arrivals.kind import Arrivals
from guestcast.contracts import QUANTILES
from guestcast.warehouse.schema import opened
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

CURRENT = "SELECT model_id, decision, reason FROM editions WHERE is_current"


def spoil(monkeypatch, factor, updates_only):
    """Real training whose forecasts are then scaled, as a model that has diverged would give them."""
    fit, predict, spoilt = Arrivals.fit, Arrivals.predict, []

    def diverging(data, parent=None):
        model = fit(data, parent)
        if parent or not updates_only:
            spoilt.append(model)
        return model

    def scaled(data, model, *arguments):
        outlook = predict(data, model, *arguments)
        if any(model is each for each in spoilt):
            outlook.forecast.rows[["forecast", *QUANTILES]] *= factor
        return outlook

    monkeypatch.setattr(Arrivals, "fit", diverging)
    monkeypatch.setattr(Arrivals, "predict", scaled)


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
    monkeypatch.undo()
    office.configure(model="naive")  # as the message advises
    office.month("2023-12")
    assert office.values_of("SELECT DISTINCT model FROM forecasts") == [("naive",)]


def test_a_model_of_another_version_keeps_its_rows_and_is_trained_again(office):
    office.month("2023-12")
    with opened(Workspace.at(office.folder)) as db:
        db.execute("UPDATE models SET version = 'earlier'")
    assert office.command("model", "pin") == 2
    assert "trained in full: the stored one is of another version" in office.month("2024-01")
    assert office.values_of("SELECT version = 'earlier', has_weights FROM models") == [
        (True, True),
        (False, True),
    ]
    assert office.rows("FROM alerts") == []


def test_a_pin_on_a_model_of_another_version_lapses_with_an_alert(office):
    office.month("2023-12")
    office.command("model", "pin")
    with opened(Workspace.at(office.folder)) as db:
        db.execute("UPDATE models SET version = 'earlier'")
    office.month("2024-01")
    assert office.values_of("SELECT rule, status FROM alerts") == [("lapsed_pin", "open")]
    assert office.rows("FROM models WHERE pinned") == []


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
