import numpy as np
import pandas as pd
import pytest
from support.monitoring import MONTHS, everywhere, found

from guestcast.contracts import QUANTILES
from guestcast.monitoring.judging import absurdity, is_finite, judge
from guestcast.monitoring.policy import Situation, decide
from guestcast.settings.monitoring import Monitoring

A_NEW_MONTH = {"new_months": 1, "age_months": 5, "months_since_attempt": 5}


@pytest.mark.parametrize(
    ("facts", "action", "reason", "judged"),
    [
        ({"has_model": False, "pinned": True}, "retrain", "there is no usable model yet", False),
        ({}, "keep", "no month has been added or revised", False),
        ({"age_months": 40, "months_since_attempt": 40}, "keep", "no month has been added or revised", False),
        (A_NEW_MONTH, "update", "one new month came in", False),
        (
            {"new_months": 2, "revised_values": 14},
            "update",
            "two new months and 14 revised values came in",
            False,
        ),
        (A_NEW_MONTH | {"age_months": 12}, "retrain", "it was last trained in full 12 months ago", True),
        (
            A_NEW_MONTH | {"age_months": 13, "months_since_attempt": 1},
            "update",
            "one new month came in",
            False,
        ),
        (
            {"revised_values": 90, "revised_share": 0.2},
            "retrain",
            "revisions changed 20% of the history",
            False,
        ),
        ({"model_settings_changed": True}, "retrain", "the model's settings changed", False),
        ({"saw_other_data": True}, "retrain", "it had learnt from data that no longer counts", False),
        ({"added_values": 3}, "update", "three late values came in", False),
        ({"retrain_requested": True}, "retrain", "a retrain was asked for", False),
        (A_NEW_MONTH | {"pinned": True, "retrain_requested": True}, "keep", "it is pinned", False),
    ],
)
def test_the_policy(facts, action, reason, judged):
    decision = decide(Situation(**facts), Monitoring())
    assert (decision.action, decision.reason, decision.judged) == (action, reason, judged)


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
    assert absurdity(forecasts(level), actuals) == problem


def test_only_a_ratio_may_be_undefined():
    assert not is_finite(forecasts(np.nan))
    assert not is_finite(forecasts(np.inf))
    assert is_finite(forecasts(np.nan).assign(measure="adr"))


def test_a_forecast_of_recovery_from_a_collapse_is_not_absurd():
    values = [100.0] * 10 + [0.0] * 14
    actuals = pd.DataFrame({"series": "Korea", "measure": "arrivals", "month": MONTHS, "value": values})
    assert absurdity(forecasts(80.0), actuals) is None


@pytest.mark.parametrize(
    ("level", "accepted", "words"),
    [(105.0, True, "50% less"), (130.0, False, "200% more"), (np.nan, False, "more")],
)
def test_a_retrain_is_held_against_what_was_published(level, accepted, words):
    verdict = judge(
        forecasts(level), forecasts(110.0).assign(months_ahead=[1, 2, 3], actual=100.0, model_forecast=110.0)
    )
    assert verdict.accepted == accepted
    assert verdict.evidence == f"on three held-out months its error was {words} than the earlier forecasts'"


def test_a_lucky_override_does_not_count_against_a_retrain():
    assert judge(
        forecasts(105.0), forecasts(100.0).assign(months_ahead=[1, 2, 3], actual=100.0, model_forecast=110.0)
    ).accepted
