from datetime import date

import duckdb
import pandas as pd
import pytest
from support.workspaces import arrivals, drop, make_workspace, query, step_through, value

from guestcast.cli.main import main
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.run import started
from guestcast.workspace import Workspace


@pytest.mark.slow
def test_ten_years_of_runs_prune_old_models_and_keep_the_history_whole(tmp_path):
    folder = make_workspace(tmp_path, extra="[keep]\nmodels = 3")
    drop(folder, "a.csv", arrivals("2025-12", first="2013-01"))
    step_through(folder, "2016-01-01")
    assert main(["release", "--workspace", str(folder)]) == 0
    first_edition = query(folder, "FROM forecast_history")
    with duckdb.connect(folder / "state" / "warehouse.duckdb") as db:
        db.execute("UPDATE loads SET loaded_at = loaded_at - INTERVAL 10 YEAR")

    for day in pd.date_range("2016-02-01", periods=118, freq="MS"):
        with started(Workspace.at(folder), "run", day.date()) as run:
            refresh(run, "main")
    step_through(folder, "2025-12-01")

    assert query(folder, "SELECT origin FROM models WHERE has_weights") == [
        (date(2015, 12, 1),),
        (date(2025, 9, 1),),
        (date(2025, 10, 1),),
        (date(2025, 11, 1),),
    ]
    assert value(folder, "SELECT count(*) FROM checks") == 0
    assert value(folder, "SELECT count(*) FROM forecast_history") == 120 * 2 * 6
    assert query(folder, "FROM forecast_history WHERE run_id = 'run-000001'") == first_edition
