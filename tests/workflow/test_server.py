import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import requests
from support.processes import alive, ask_prefect, descendants, eventually
from support.workspaces import make_workspace
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from guestcast.flows.server import temporary_server, use_defaults
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow


def may_follow(url, origin):
    try:
        with connect(url.replace("http", "ws", 1), origin=origin, subprotocols=["prefect"], proxy=None):
            return True
    except InvalidStatus:
        return False


def test_a_temporary_server_prunes_old_runs(demo_workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    workspace = Workspace.at(shutil.copytree(demo_workspace, tmp_path / "copy"))
    with closing(sqlite3.connect(workspace.state / "prefect" / "prefect.db")) as db, db:
        first = db.execute("SELECT id FROM flow_run ORDER BY start_time").fetchone()
        db.execute("UPDATE flow_run SET end_time = datetime(end_time, '-25 months') WHERE id = ?", first)

    use_defaults(workspace)
    with temporary_server(workspace) as server:
        eventually(lambda: ask_prefect(server.api_url, "flow_runs/count") == 2, 60)


def test_with_no_password_a_server_answers_only_to_its_own_name_and_pages(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    workspace = Workspace.at(make_workspace(tmp_path))
    use_defaults(workspace)
    with temporary_server(workspace) as server:
        replies = {
            name: requests.get(f"{server.api_url}/health", headers={"Host": name}, timeout=30).status_code
            for name in ("localhost:4200", "rebound.example:4200")
        }
        own, other = (
            server.api_url.removesuffix("/api"),
            ("http://other.example", "http://127.0.0.1:1", "null"),
        )
        followed = {
            (stream, origin): may_follow(f"{server.api_url}/{stream}/out", origin)
            for stream in ("events", "logs")
            for origin in (None, own, *other)
        }
        posted = requests.post(f"{server.api_url}/logs/filter", headers={"Origin": other[0]}, timeout=30)

    assert {origin for (_, origin), allowed in followed.items() if allowed} == {None, own}
    assert (sum(followed.values()), posted.status_code) == (4, 403)
    assert replies == {"localhost:4200": 200, "rebound.example:4200": 400}


def test_a_tethered_process_and_its_children_end_with_a_killed_parent(tmp_path):
    (tmp_path / "spawner.py").write_text(
        "import subprocess, sys\n"
        "subprocess.run([sys.executable, '-c', 'import sys, time; print(repr(sys.stdin.read()), flush=True); "
        "time.sleep(99)'])"
    )
    code = "import os, time\nfrom guestcast.flows.tether import tethered\n"
    code += "with tethered('spawner', [], os.environ): time.sleep(99)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().strip() == b"''"  # it has inherited no pipe to block on
        started = descendants(parent)
        parent.kill()
        eventually(lambda: not alive(started), 30)
    assert len(started) == 2
