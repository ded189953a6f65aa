import numpy as np
import pandas as pd
import pytest
from support.monitoring import MONTHS, everywhere, found

from guestcast.contracts import QUANTILES, Forecast, Outlook
from guestcast.monitoring.policy import Situation, decide
from guestcast.monitoring.sanity import implausibility, is_finite, without_ratios
from guestcast.settings.monitoring import Monitoring

A_NEW_MONTH = {"new_months": 1, "age_months": 5}


@pytest.mark.parametrize(
    ("facts", "action", "reason"),
    [
        ({"has_model": False, "pinned": True}, "retrain", "there is no usable model yet"),
        ({}, "keep", "no month has been added or revised"),
        ({"age_months": 40}, "keep", "no month has been added or revised"),
        (A_NEW_MONTH, "update", "one new month came in"),
        (
            {"new_months": 2, "revised_values": 14},
            "update",
            "two new months and 14 revised values came in",
        ),
        (A_NEW_MONTH | {"age_months": 12}, "retrain", "it was last trained in full 12 months ago"),
        ({"other_version": True, "pinned": True}, "retrain", "the stored one is of another version"),
        (
            {"revised_values": 90, "revised_share": 0.2},
            "retrain",
            "revisions changed 20% of the history",
        ),
        ({"model_settings_changed": True}, "retrain", "the model's settings changed"),
        ({"saw_other_data": True}, "retrain", "it had learnt from data that no longer counts"),
        ({"added_values": 3}, "update", "three late values came in"),
        ({"retrain_requested": True}, "retrain", "a retrain was asked for"),
        (A_NEW_MONTH | {"pinned": True, "retrain_requested": True}, "keep", "it is pinned"),
    ],
)
def test_the_policy(facts, action, reason):
    decision = decide(Situation(**facts), Monitoring())
    assert (decision.action, decision.reason) == (action, reason)


@pytest.mark.parametrize(
    ("changes", "action"),
    [
        ({"Korea": [0.7] * 3}, "retrain"),
        ({"Korea": [0.5]}, "update"),
        ({"Fiji": [0.7] * 3}, "update"),
        (everywhere(0.3), "update"),
    ],
)
def test_only_lasting_drift_that_matters_retrains(changes, action):
    findings = tuple(found(changes))
    assert findings
    assert decide(Situation(**A_NEW_MONTH, findings=findings), Monitoring()).action == action


def forecasts(level):
    rows = pd.DataFrame({"series": "Korea", "measure": "arrivals", "month": MONTHS[-3:], "forecast": level})
    return rows.assign(**dict.fromkeys(QUANTILES, level))


@pytest.mark.parametrize(
    ("level", "problem"),
    [
        (300.0, None),
        (5000.0, "the forecasts of arrivals are over 10 times anything on record"),
        (1.0, "the forecasts of arrivals are under a tenth of the last year's lowest month"),
    ],
)
def test_sanity_checks(level, problem):
    actuals = pd.DataFrame({"series": "Korea", "measure": "arrivals", "month": MONTHS, "value": 100.0})
    assert implausibility(forecasts(level), actuals) == problem


def test_only_a_ratio_may_be_undefined():
    assert not is_finite(forecasts(np.nan))
    assert not is_finite(forecasts(np.inf))
    series = pd.DataFrame({"measure": ["arrivals", "stay"], "kind": ["flow", "ratio"]})
    rows = pd.concat([forecasts(5.0), forecasts(np.nan).assign(measure="stay")])
    checked = without_ratios(Outlook(None, Forecast(rows, None), None, series, None))
    assert len(checked) == 3 and is_finite(checked)


def test_a_forecast_of_recovery_from_a_collapse_is_plausible():
    values = [100.0] * 10 + [0.0] * 14
    actuals = pd.DataFrame({"series": "Korea", "measure": "arrivals", "month": MONTHS, "value": values})
    assert implausibility(forecasts(80.0), actuals) is None
