"""The outlook's tables, from a workspace's files to the published database."""

import pytest
from support.workspaces import arrivals, drop, make_workspace, query, step_through

SETTINGS = """
overrides = "overrides.csv"
totals = { Portugal = ["*"] }
targets = [{ series = "Portugal", period = 2024, value = 1 }]

[[sources.main.scenarios.strike.shocks]]
series = "Lisbon"
start = "2024-11"
depth_percent = 50
"""
OVERRIDES = """series,month,kind,value,author,reason
Lisbon,2024-10,add,1,Planning,Growth
Porto,2024-10,add,100,Sales,A congress
"""


@pytest.mark.slow
def test_two_editions_publish_their_years_scenarios_bridge_and_how_each_override_did(tmp_path):
    folder = make_workspace(tmp_path, extra=SETTINGS)
    (folder / "overrides.csv").write_text(OVERRIDES)
    drop(folder, "arrivals.csv", arrivals("2024-09"))
    step_through(folder, "2024-10-20")
    drop(folder, "arrivals.csv", arrivals("2024-10", revised={("Lisbon", "2024-02"): 739}))
    step_through(folder, "2024-11-20")

    year = "WHERE series = 'Portugal' AND period = '2024'"
    assert query(folder, f"SELECT actual_so_far, months_forecast, chance_of_target FROM periods {year}") == [
        (14120, 2, 1)
    ]
    assert query(folder, f"SELECT round(revisions), round(new_actuals, -1) FROM bridge {year}") == [
        (30, -100)
    ]
    strike = (
        "SELECT round(forecast / baseline, 6) FROM scenarios WHERE month = '2024-11-01' AND series = 'Lisbon'"
    )
    assert query(folder, strike) == [(0.5,)]
    assert query(folder, "SELECT DISTINCT status FROM overrides") == [("past",)]
    years = "SELECT count(DISTINCT run_id) FROM period_history WHERE period = '2024'"
    assert query(folder, years) == [(2,)]
    gaps = (
        "SELECT sum(effect) - forecast AS gap FROM components JOIN forecasts USING (series, month) "
        "GROUP BY series, month, forecast"
    )
    assert query(folder, f"SELECT count(*) > 0, max(abs(gap)) < 1e-9 FROM ({gaps})") == [(True, True)]
    helped = query(folder, "SELECT author, helped FROM override_accuracy ORDER BY author")
    assert helped == [("Planning", True), ("Sales", False)]
