import os
import shutil
import sqlite3
from contextlib import closing

import pytest
import requests
from support.processes import ask_prefect, eventually

from guestcast.flows.server import temporary_server, use_defaults
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow


def test_a_temporary_server_prunes_old_runs_and_answers_only_to_its_own_name(
    demo_workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    workspace = Workspace.at(shutil.copytree(demo_workspace, tmp_path / "copy"))
    with closing(sqlite3.connect(workspace.state / "prefect" / "prefect.db")) as db, db:
        first = db.execute("SELECT id FROM flow_run ORDER BY start_time").fetchone()
        db.execute("UPDATE flow_run SET end_time = datetime(end_time, '-25 months') WHERE id = ?", first)

    use_defaults(workspace)
    with temporary_server(workspace) as server:
        eventually(lambda: ask_prefect(server.api_url, "flow_runs/count") == 2, 60)
        replies = {
            name: requests.get(f"{server.api_url}/health", headers={"Host": name}, timeout=30).status_code
            for name in ("localhost:4200", "rebound.example:4200")
        }

    assert replies == {"localhost:4200": 200, "rebound.example:4200": 400}
