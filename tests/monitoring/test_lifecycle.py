from dataclasses import replace

from support.monitoring import MONTHS, found

from guestcast.monitoring.findings import Finding
from guestcast.monitoring.lifecycle import advance


def test_a_surprise_that_lasts_is_one_alert_and_resolves_by_itself():
    (first,) = advance([], found({"Korea": [0.5, None]}), (), "run 1")
    (second,) = advance([first], found({"Korea": [0.5, 0.5]}), (), "run 2")
    (third,) = advance([second], [], (), "run 3")
    assert [(a.status, a.finding.rule) for a in (first, second, third)] == [
        ("open", "surprise"),
        ("open", "bias"),
        ("resolved", "bias"),
    ]
    assert first.alert_id == second.alert_id == third.alert_id
    assert (second.finding.month, second.finding.last_month) == (MONTHS[-2], MONTHS[-1])


def test_a_turn_in_the_other_direction_is_a_new_alert():
    standing = advance([], found({"Korea": [0.5]}), (), "run 1")
    alerts = advance(standing, found({"Korea": [2]}), (), "run 2")
    assert [(a.finding.topic, a.status) for a in alerts] == [("above", "open"), ("below", "resolved")]


def test_an_acknowledgement_holds_until_things_get_worse():
    notice = Finding(rule="vanished_series", topic="vanished_series", severity="info", message="")
    standing = [replace(advance([], [notice], (), "run 1")[0], status="acknowledged")]
    assert advance(standing, [notice], (), "run 2")[0].status == "acknowledged"
    assert advance(standing, [replace(notice, severity="warning")], (), "run 2")[0].status == "open"


def test_a_muted_condition_comes_back_muted_and_opens_when_the_mute_ends():
    findings = found({"Korea": [0.5]})
    (muted,) = advance([], findings, {("below", "Korea", "arrivals")}, "run 1")
    assert muted.status == "muted"
    assert advance([muted], findings, (), "run 2")[0].status == "open"


def test_each_large_revision_is_its_own_alert():
    event = Finding(rule="large_revision", topic="large_revision", severity="warning", message="")
    alerts = advance(advance([], [event], (), "run 1"), [event], (), "run 2")
    assert [alert.status for alert in alerts] == ["open", "resolved"]
