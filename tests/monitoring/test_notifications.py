import logging
from datetime import date

import pytest
from support.receiver import SECRET, receiver

from guestcast.monitoring.notifications import addresses, compose
from guestcast.pipeline.failures import notify_of_failure
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow


@pytest.fixture
def hook(monkeypatch):
    with receiver() as server:
        monkeypatch.setenv("GUESTCAST_NOTIFY", server.address)
        yield server


def test_one_notification_a_run_largest_first_and_no_repeats(office, hook):
    office.values.loc["2024-01":, ["Peru", "China"]] *= 0.5
    office.month("2023-12")
    office.values.loc["2023-11", "Fiji"] += 5
    office.month("2024-01")
    office.month("2024-02")
    (message,) = hook.messages
    assert message["title"] == "guestcast: two warnings"
    assert 0 < message["message"].index("from China") < message["message"].index("from Peru")
    assert "revisions" not in message["message"]


def test_a_failed_delivery_is_retried_on_that_channel_alone_and_leaks_nothing(
    office, hook, monkeypatch, caplog
):
    caplog.set_level(logging.DEBUG)
    office.values.loc["2024-01", "Peru"] *= 3
    office.month("2023-12")
    with receiver() as team:
        monkeypatch.setenv("GUESTCAST_NOTIFY_TEAM", team.address)
        monkeypatch.setenv("GUESTCAST_NOTIFY_TYPO", f"slak://{SECRET}")
        team.working = False
        summary = office.month("2024-01")
        assert "Alerts could not be sent to GUESTCAST_NOTIFY_TEAM" in summary
        assert "GUESTCAST_NOTIFY_TYPO: it is not an address" in summary
        assert office.values_of("SELECT DISTINCT status FROM runs") == [("completed",)]
        team.working = True
        office.month("2024-02")
        office.run(date(2024, 3, 21))
    assert (len(hook.messages), len(team.messages)) == (1, 1)
    assert team.messages[0]["message"].startswith("[warning, resolved] board: Arrivals from Peru")
    assert SECRET not in caplog.text + str(office.rows("FROM runs"))
    assert not [
        file for file in office.folder.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()
    ]


def test_a_failed_source_is_told_once(office, hook):
    (office.folder / "inbox" / "arrivals.csv").write_text("<html><body>Please sign in</body></html>")
    office.run(date(2024, 1, 1))
    office.run(date(2024, 1, 2))
    assert [(each["title"], each["type"]) for each in hook.messages] == [
        ("guestcast: one critical alert", "failure")
    ]


def test_a_run_that_fails_as_a_whole_is_told_once_until_one_succeeds(office, hook):
    workspace = Workspace.at(office.folder)
    hook.working = False
    notify_of_failure(workspace, "The disk is full.")
    hook.working = True
    for _ in range(2):
        notify_of_failure(workspace, "The disk is full.")
    assert len(hook.messages) == 1
    office.month("2023-12")
    notify_of_failure(workspace, "The disk is full.")
    assert [message["message"][-17:] for message in hook.messages] == ["The disk is full."] * 2


def test_channels_are_named_by_their_variables():
    environment = {
        "GUESTCAST_NOTIFY": "a://1 b://2",
        "GUESTCAST_NOTIFY_OFF": "",
        "GUESTCAST_NOTIFYING": "c://3",
    }
    assert addresses(environment) == {"GUESTCAST_NOTIFY": "a://1", "GUESTCAST_NOTIFY (2)": "b://2"}


def test_a_long_digest_is_cut_short():
    alert = {"severity": "warning", "status": "open", "source": "board", "message": "Down.", "alert_id": "1"}
    notification = compose([alert] * 40)
    assert (notification.title, notification.body.count("Down.")) == ("guestcast: 40 warnings", 15)
    assert notification.body.endswith("and 25 more.")
