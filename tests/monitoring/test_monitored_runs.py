from datetime import date

import numpy as np
import pytest

from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

ALERTS = "SELECT rule, series, severity, status FROM alerts ORDER BY rank"


def test_a_shift_is_one_alert_that_says_what_was_done_and_resolves(office):
    office.values.loc["2024-02":"2024-04", "Korea"] *= 0.7
    office.month("2023-10")
    office.month("2024-01")
    assert office.rows(ALERTS) == []
    office.month("2024-02")
    assert office.values_of(ALERTS) == [("surprise", "Korea", "warning", "open")]
    office.month("2024-03")
    (alert,) = office.rows("FROM alerts")
    assert (alert["month"], alert["last_month"]) == (date(2024, 2, 1), date(2024, 3, 1))
    assert alert["observed"] == office.values.Korea["2024-02":"2024-03"].round().sum()
    assert "below forecast for two months, about" in alert["message"]
    assert alert["message"].endswith("visitors. Other markets are on track. The model was retrained.")
    (reason,) = office.values_of("SELECT reason FROM editions WHERE is_current")[0]
    assert reason == "there is drift (bias in Korea)"
    office.month("2024-05")
    office.month("2024-06")
    assert office.values_of(ALERTS) == [("surprise", "Korea", "warning", "resolved")]


def test_accuracy_scores_each_origin_once_beside_seasonal_naive(office):
    office.configure(model="naive")
    office.values.loc[["2023-01", "2023-12", "2024-01"], "Peru"] = [2050, 2100, 2300]
    office.month("2023-12")
    office.run(date(2024, 1, 21), retrain=True)
    office.month("2024-01")
    (row,) = office.rows("FROM accuracy WHERE series = 'Peru'")
    assert (row["model"], row["months_ahead"], row["kind"], row["months_scored"]) == (
        "naive",
        1,
        "published",
        1,
    )
    figures = [row[name] for name in ("mae", "bias", "seasonal_naive_mae", "relative_mae", "mape")]
    assert figures == pytest.approx([200, -200, 250, 0.8, 8.696], abs=0.01)


def test_accuracy_shows_whether_an_override_helped(office):
    office.values.loc[["2023-01", "2024-01"], "Peru"] = [2000, 2300]
    office.configure('overrides = "overrides.csv"')
    (office.folder / "overrides.csv").write_text(
        "series,month,kind,value,author,reason\nPeru,2024-01,set,2250,Planning,A new route\n"
    )
    office.month("2023-12")
    office.month("2024-01")
    query = "SELECT adjusted_mae, unadjusted_mae, adjustment_gain FROM accuracy WHERE months_adjusted > 0"
    assert office.values_of(query) == [pytest.approx((50, 300, 250), abs=0.01)]


def test_a_failed_source_and_a_stale_one_alert_until_they_deliver(office):
    office.month("2023-12")
    (office.folder / "inbox" / "arrivals.csv").write_text("<html><body>Please sign in</body></html>")
    office.run(date(2024, 6, 1))
    office.run(date(2024, 6, 2))
    assert office.values_of(ALERTS) == [
        ("failed_source", None, "critical", "open"),
        ("stale_source", None, "warning", "open"),
    ]
    message = office.rows("FROM alerts")[0]["message"]
    assert message.startswith("inbox/arrivals.csv was refused")
    assert message.endswith("The last good forecasts stay published.")
    office.month("2024-05")
    assert office.values_of("SELECT status FROM alerts") == [("resolved",)] * 2


def test_revisions_and_a_vanished_series_outlast_an_edition_for_a_changed_setting(office):
    office.month("2023-12")
    office.values.loc["2023-06", "Japan"] *= 1.3
    office.values.loc["2023-11", ["Korea", "Fiji"]] += 20
    office.values.loc["2024-01":, "France"] = np.nan
    office.month("2024-02")
    expected = [
        ("large_revision", "Japan", "warning", "open"),
        ("vanished_series", "France", "warning", "open"),
        ("revisions", None, "info", "open"),
    ]
    assert office.values_of(ALERTS) == expected
    office.configure("retrain_after_months = 6")
    assert "New edition" in office.run(date(2024, 3, 21))
    assert office.values_of(ALERTS) == expected


def test_a_withdrawn_file_takes_its_alert_and_its_model_with_it(office):
    office.month("2023-12")
    office.values.loc["2024-01"] *= 0.3
    office.month("2024-01")
    assert office.values_of(ALERTS) == [("collapse", None, "critical", "open")]
    assert office.command("withdraw", "2") == 0
    assert office.values_of(ALERTS) == [("collapse", None, "critical", "resolved")]
    assert office.values_of("SELECT decision, reason FROM editions WHERE is_current") == [
        ("retrain", "it had learnt from data that no longer counts")
    ]


def test_acknowledging_and_muting(monkeypatch, office, capsys):
    office.values.loc[["2024-01", "2024-05"], "Korea"] *= 3
    office.month("2023-12")
    office.month("2024-01")
    (alert,) = office.rows("FROM alerts")
    assert office.command("alerts") == 0
    assert f"[warning] board: {alert['message']} (alert {alert['alert_id']})" in capsys.readouterr().out
    assert office.command("alerts", "acknowledge", "zz") == 2
    for action, status in [("acknowledge", "acknowledged"), ("reopen", "open"), ("mute", "muted")]:
        assert office.command("alerts", action, alert["alert_id"][:4]) == 0
        assert office.values_of("SELECT status FROM alerts") == [(status,)]
    office.month("2024-02")
    office.month("2024-05")
    assert office.values_of("SELECT status FROM alerts") == [("muted",), ("resolved",)]
    assert office.command("alerts", "mute", alert["alert_id"], "--until", "2999-01-01") == 0
    monkeypatch.setattr(Workspace, "today", lambda _: date(2999, 1, 2))
    office.run(date(2999, 1, 2))
    assert office.values_of("SELECT status FROM alerts WHERE series = 'Korea'") == [("open",), ("resolved",)]
