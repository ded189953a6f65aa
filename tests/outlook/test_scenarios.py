"""Other futures beside the baseline."""

from dataclasses import replace
from datetime import date

import pandas as pd
import pytest
from support.outlooks import assert_adds_up, by_month, overrides_of, steady_outlook

from guestcast.errors import UsageError
from guestcast.outlook.publishing import finish
from guestcast.settings.outlook import Publishing

SEATS = pd.DataFrame(
    {"driver": "seats", "series": "A", "month": pd.date_range("2025-01", "2025-12", freq="MS"), "value": 50.0}
)


def under(scenario, outlook=None, overrides=None, **regressors):
    source = Publishing(scenarios={"what_if": scenario})
    return finish(outlook or steady_outlook(), source, overrides, None, date(2025, 10, 20), **regressors)


def test_a_shock_has_its_depth_and_recovery_and_leaves_the_baseline_alone():
    shock = {"series": "A", "start": "2025-11", "depth_percent": 60, "hold_months": 2, "recovery_months": 3}
    outlook = under({"shocks": [shock]})
    table = outlook.tables["scenarios"]
    assert by_month(table, "forecast").A[:7].tolist() == pytest.approx([110, 44, 44, 66, 88, 110, 110])
    assert by_month(table, "difference").Total["2025-11-01"] == pytest.approx(-66)
    assert_adds_up(outlook, table)
    pd.testing.assert_frame_equal(
        outlook.forecast.rows.drop(columns="model_forecast"), steady_outlook().forecast.rows
    )
    assert (outlook.forecast.paths == steady_outlook().forecast.paths).all()


def test_a_reopening_stays_closed_and_then_climbs_to_a_share_of_the_best_year():
    closed = steady_outlook(ahead={"A": 30, "B": 330})
    closed.actuals.loc[(closed.actuals.series == "A") & (closed.actuals.month >= "2024"), "value"] = 0
    reopening = {"series": "A", "start": "2025-12", "recovery_months": 4, "level_percent": 80}
    table = under({"reopenings": [reopening]}, closed).tables["scenarios"]
    assert by_month(table, "forecast").A[:7].tolist() == pytest.approx([0, 0, 20, 40, 60, 80, 80])
    assert_adds_up(closed, table)


def test_another_path_for_a_driver_keeps_the_past_and_the_overrides():
    asked = []

    def forecast_with(drivers):
        asked.append(drivers.set_index("month").value)
        # The model's own total takes no notice, and must not undo the change.
        rows = steady_outlook().forecast.rows
        return rows.assign(forecast=rows.forecast.mask(rows.series == "A", 2 * rows.month.map(asked[-1])))

    path = {"driver": "seats", "start": "2025-06", "end": "2026-02", "percent": -20}
    overrides = overrides_of(("B", "2026-01", "2026-01", "add", 70))
    table = under({"drivers": [path]}, None, overrides, forecast_with=forecast_with, drivers=SEATS).tables[
        "scenarios"
    ]
    assert asked[0].tolist() == [50] * 9 + [40] * 5 + [50] * 10
    assert by_month(table, "forecast").loc["2026-01-01"].tolist() == pytest.approx([88, 400, 488])
    assert not by_month(table, "difference")["2026-03":].any(axis=None)


@pytest.mark.parametrize(
    ("scenario", "note"),
    [
        (
            {"drivers": [{"driver": "seats", "start": "2026-01", "percent": 25}]},
            'add elasticities = [{ driver = "seats"',
        ),
        (
            {"drivers": [{"driver": "seats", "start": "2031-01", "percent": 25}]},
            "outside the months forecast",
        ),
        (
            {"shocks": [{"series": "A", "start": "2020-01", "depth_percent": 5}]},
            "shock of A from 2020-01 moves nothing",
        ),
    ],
)
def test_a_scenario_that_moves_nothing_says_why(scenario, note):
    effects = pd.DataFrame({"series": ["A"], "driver": "seats", "elasticity": 0.0})
    start = replace(steady_outlook(), tables={"driver_effects": effects})
    outlook = under(scenario, start, forecast_with=lambda _: start.forecast.rows, drivers=SEATS)
    assert note in outlook.notes[-1] and outlook.tables["scenario_notes"].note.tolist() == [outlook.notes[-1]]
    assert len(outlook.tables["scenarios"]) == 45


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (
            {"shocks": [{"series": "C", "start": "2026-01", "depth_percent": 5}]},
            'what_if names the series "C"',
        ),
        (
            {"reopenings": [{"series": "A", "start": "2026-01", "like_year": 2019}]},
            "lacks actuals for all of 2019",
        ),
        ({"drivers": [{"driver": "yen", "start": "2026-01", "value": 1}]}, "there are only seats"),
    ],
)
def test_a_scenario_that_names_what_is_not_there_is_an_error(scenario, message):
    with pytest.raises(UsageError, match=message):
        under(scenario, forecast_with=pytest.fail, drivers=SEATS)
