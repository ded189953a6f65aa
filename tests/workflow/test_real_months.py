"""Four runs on Japan's arrivals and the Portuguese hotels, through the real command."""

import shutil
from datetime import date

import duckdb
import pandas as pd
import pytest
from support.processes import ask_prefect, guestcast
from support.publisher import publisher
from support.workspaces import forecasts, query, value

pytestmark = pytest.mark.slow

SECRET = "k3y-that-must-not-leak"
BROKEN_FORECASTS = """
SELECT count(*) FROM forecasts
WHERE NOT coalesce(0 <= lower_95 AND lower_95 <= p10 AND p10 <= p50 AND p50 <= p90 AND p90 <= upper_95, false)
"""


def test_a_first_run_a_new_month_nothing_new_and_a_sign_in_page(shared, server, tmp_path):
    japan = pd.read_csv(shared / "scoreboard/panels/japan.csv")
    (tmp_path / "inbox").mkdir()
    shutil.copy(shared / "data/bookings/hotel_bookings.csv.gz", tmp_path / "inbox")

    with publisher(japan[japan.month < "2026-02"].to_csv(index=False)) as office:
        (tmp_path / "guestcast.toml").write_text(
            f'[sources.japan]\nkind = "arrivals"\nurl = "{office.url}?key=${{JAPAN_KEY}}"\n'
            '[sources.hotels]\nkind = "bookings"\npath = "inbox/*.gz"\n'
        )

        def run(expected_status):
            done = guestcast("run", "--workspace", tmp_path, env=server | {"JAPAN_KEY": SECRET})
            assert done.returncode == expected_status, done.stdout + done.stderr
            assert "Traceback" not in done.stderr
            assert SECRET not in done.stdout + done.stderr
            return done.stdout

        run(0)
        resort = "source = 'hotels' AND series = 'Resort Hotel' AND measure = 'arrivals'"
        assert value(tmp_path, f"SELECT value FROM actuals WHERE {resort} AND month = '2017-04-01'") == 1205
        assert value(tmp_path, f"SELECT max(month) FROM actuals WHERE {resort}") == date(2017, 8, 1)
        assert (
            value(tmp_path, f"SELECT count(*) FROM forecasts WHERE {resort} AND month > '2017-08-01'") == 24
        )
        assert value(tmp_path, "SELECT max(month) FROM forecasts WHERE source = 'japan'") == date(2028, 1, 1)
        assert value(tmp_path, BROKEN_FORECASTS) == 0
        assert ("hotels",) in query(tmp_path, "SELECT source FROM alerts WHERE rule = 'stale_source'")

        japan.loc[(japan.series == "中国") & (japan.month == "2025-11"), "value"] += 500
        office.body = japan.to_csv(index=False)
        with duckdb.connect(tmp_path / "published/guestcast.duckdb", read_only=True) as dashboard:
            run(0)
            assert dashboard.execute("SELECT count(*) FROM editions").fetchall() == [(2,)]
        assert query(tmp_path, "SELECT series, month, new_value - old_value FROM revisions") == [
            ("中国", date(2025, 11, 1), 500)
        ]
        assert query(tmp_path, "SELECT action, parent_id FROM models WHERE source = 'japan'") == [
            ("retrain", None),
            ("update", "japan/run-000001"),
        ]

        published = forecasts(tmp_path)
        assert run(0).count("Nothing new.") == 2
        assert office.replies == [200, 200, 304]

        office.body = "<!DOCTYPE html><html><body><h1>Sign in</h1></body></html>"
        assert "arrivals.csv was refused" in run(1)

    assert forecasts(tmp_path) == published
    assert query(tmp_path, "SELECT source, count(*) FROM editions GROUP BY 1 ORDER BY 1") == [
        ("hotels", 1),
        ("japan", 2),
    ]
    assert query(tmp_path, "SELECT source, status FROM alerts WHERE rule = 'failed_source'") == [
        ("japan", "open")
    ]
    ids = [flow_run_id for (flow_run_id,) in query(tmp_path, "SELECT flow_run_id FROM runs")]
    shown = ask_prefect(
        server["PREFECT_API_URL"], "flow_runs/filter", flow_runs={"id": {"any_": ids}}, sort="START_TIME_ASC"
    )
    assert [each["state_type"] for each in shown] == ["COMPLETED"] * 3 + ["FAILED"]
    assert not [
        file for file in tmp_path.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()
    ]
