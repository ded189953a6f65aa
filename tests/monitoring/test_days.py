"""Runs as of another day than today."""

from datetime import date, timedelta

import pytest

from guestcast.errors import UsageError
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

CURRENT = "SELECT run_id, origin FROM editions WHERE is_current"
ALERTS = "SELECT rule, status FROM alerts WHERE kind = 'published' ORDER BY ALL"


def test_a_run_as_of_a_past_day_leaves_the_newer_edition_and_its_alerts(office):
    office.month("2023-11")
    office.month("2023-12")
    office.values.loc["2024-01"] *= 0.1
    office.month("2024-01")
    office.run(date(2024, 9, 1))
    alerts = office.values_of(ALERTS)
    assert {("collapse", "open"), ("stale_source", "open")} <= set(alerts)

    assert "The edition as of 2024-02-20 stays the current one" in office.run(date(2024, 1, 25))
    assert office.values_of(CURRENT) == [("run-000003", date(2024, 1, 1))]
    assert office.values_of(ALERTS) == alerts
    past = "SELECT DISTINCT kind, origin FROM forecast_history WHERE run_id = 'run-000005'"
    assert office.values_of(past) == [("replayed", date(2023, 12, 1))]

    office.run(date(2024, 2, 25))  # the edition of that day is the current one, but the source is late now
    assert office.values_of(ALERTS) == alerts


def test_a_future_day_is_refused(office):
    with pytest.raises(UsageError, match="is in the future"):
        office.run(date.today() + timedelta(days=2))


@pytest.mark.parametrize("wrong_day", [date(2039, 1, 1), date(2020, 1, 1)])
def test_one_run_under_a_wrong_clock_holds_up_no_later_one(office, monkeypatch, wrong_day):
    def run_on(day, month):
        monkeypatch.setattr(Workspace, "today", lambda _: day)
        office.deliver(month)
        office.run(day)
        return office.values_of(CURRENT)[0][1]

    assert run_on(date(2023, 12, 20), "2023-11") == date(2023, 11, 1)
    assert run_on(wrong_day, "2023-12") >= date(2023, 11, 1)
    assert run_on(date(2024, 2, 20), "2024-01") == date(2024, 1, 1)
