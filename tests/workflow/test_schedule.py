"""Real servers and workers."""

import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import requests
import yaml
from support.processes import (
    alive,
    ask_prefect,
    descendants,
    eventually,
    free_port,
    guestcast,
    in_background,
    prefect_server,
)
from support.scripted_server import serving, silence
from support.workspaces import arrivals, drop, make_workspace, query

from guestcast.flows.tether import tethered

pytestmark = pytest.mark.slow

PREFECT_YAML = Path(__file__).parents[2] / "prefect.yaml"


def finished_runs(api_url, auth=None):
    final = {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}
    return ask_prefect(api_url, "flow_runs/filter", auth, flow_runs=final)


def deployed(api_url, auth=None):
    return {each["name"]: each for each in ask_prefect(api_url, "deployments/filter", auth)}


def pause_on_alert(api_url, source, deployment):
    trigger = {"type": "event", "posture": "Reactive", "expect": ["guestcast.alert.opened"]}
    trigger["match"] = {"guestcast.source": source, "guestcast.rule": "stale_source"}
    action = {"type": "pause-deployment", "source": "selected", "deployment_id": deployment["id"]}
    ask_prefect(api_url, "automations/", name=source, trigger=trigger, actions=[action])


def test_prefect_yaml_runs_on_schedule_on_a_users_server_and_an_alert_starts_an_automation(tmp_path):
    folder = make_workspace(tmp_path / "workspace")
    drop(folder, "a.csv", arrivals("2019-03"))
    (tmp_path / "prefect.yaml").write_text(PREFECT_YAML.read_text().replace("0 6 * * *", "* * * * *"))
    settings = {"PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "2", "PREFECT_UI_ENABLED": "false"}

    with prefect_server(tmp_path / "home", settings) as environment:
        environment = os.environ | environment | {"GUESTCAST_WORKSPACE": str(folder)}
        for words in ("work-pool create local --type process --overwrite", "--no-prompt deploy --all"):
            subprocess.run(
                [sys.executable, "-m", "prefect", *words.split()], env=environment, cwd=tmp_path, check=True
            )
        api_url = environment["PREFECT_API_URL"]
        pause_on_alert(api_url, "main", deployed(api_url)["retrain"])
        pause_on_alert(api_url, "another", deployed(api_url)["scheduled"])
        # Fetching a minute ahead spares the wait for the clock.
        with tethered(
            "prefect", ["worker", "start", "--pool", "local", "--prefetch-seconds", "60"], environment
        ):
            run = eventually(lambda: finished_runs(api_url))[0]
        eventually(lambda: deployed(api_url)["retrain"]["paused"], 60)
        assert not deployed(api_url)["scheduled"]["paused"]
        artifacts = ask_prefect(api_url, "artifacts/filter")
        lines = [line["message"] for line in ask_prefect(api_url, "logs/filter")]

    assert (run["state_type"], run["auto_scheduled"]) == ("COMPLETED", True), run["state"]["message"]
    assert run["name"].startswith("Forecast 20")
    assert "main: reading inbox/a.csv" in lines
    assert "summary" in {artifact["key"] for artifact in artifacts}
    assert query(folder, "SELECT count(*) FROM forecasts") == [(12,)]


def test_serve_catches_up_after_two_months_off_and_stops_all_that_it_started(tmp_path):
    folder = make_workspace(tmp_path, top='[schedule]\ncron = "30 5 29 2 *"\ntimezone = "Asia/Taipei"')
    drop(folder, "a.csv", arrivals("2019-03"))
    port, auth = free_port(), ("admin", "open sesame")
    api_url, env = f"http://127.0.0.1:{port}/api", {"PREFECT_SERVER_API_AUTH_STRING": ":".join(auth)}

    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = guestcast("serve", "--workspace", folder, "--port", taken.getsockname()[1], env=env)
    assert (refused.returncode, "Choose another with --port" in refused.stderr) == (2, True)

    with in_background("serve", "--workspace", folder, "--port", port, env=env) as serve:
        assert any("The dashboard is at" in line for line in serve.stdout)
        assert requests.post(f"{api_url}/deployments/filter", timeout=30).status_code == 401
        assert "<html" in requests.get(f"http://127.0.0.1:{port}/", timeout=30).text
        deployments = deployed(api_url, auth)
        for days in (62, 31):
            missed = {
                "type": "SCHEDULED",
                "state_details": {"scheduled_time": str(datetime.now(UTC) - timedelta(days))},
            }
            ask_prefect(
                api_url, f"deployments/{deployments['scheduled']['id']}/create_flow_run", auth, state=missed
            )
        eventually(lambda: len(finished_runs(api_url, auth)) == 2)
        with serving(silence) as office, (folder / "guestcast.toml").open("a") as settings:
            print(f'[sources.silent]\nkind = "arrivals"\nurl = "{office.url}"', file=settings, flush=True)
            ask_prefect(api_url, f"deployments/{deployments['retrain']['id']}/create_flow_run", auth)
            eventually(lambda: office.requests)  # a third run is now in the middle of a task
            started = descendants(serve)
            serve.terminate()
            assert serve.wait(60) == 0
            assert len(started) >= 3
            assert alive(started) == []

    with closing(sqlite3.connect(folder / "state" / "prefect" / "prefect.db")) as db:
        states = [
            {state for (state,) in db.execute(f"SELECT state_type FROM {table} WHERE start_time IS NOT NULL")}
            for table in ("flow_run", "task_run")
        ]
        said = str(db.execute("SELECT message FROM log UNION SELECT message FROM flow_run_state").fetchall())
    assert states == [{"COMPLETED", "CANCELLED"}] * 2
    assert "`guestcast serve` was stopped during this run" in said
    assert "memory" not in said
    assert query(folder, "SELECT status FROM runs") == [("completed",)] * 2
    assert query(folder, "SELECT count(*) FROM editions") == [(1,)]
    (schedule,) = deployments["scheduled"]["schedules"]
    assert (schedule["schedule"]["cron"], schedule["schedule"]["timezone"]) == ("30 5 29 2 *", "Asia/Taipei")
    for declared in yaml.safe_load(PREFECT_YAML.read_text())["deployments"]:
        served = deployments[declared["name"]]
        assert (served["entrypoint"], served["parameters"]) == (
            declared["entrypoint"],
            declared.get("parameters", {}),
        )
