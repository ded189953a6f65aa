"""What the dashboard's list of runs shows, without opening one."""

import os
import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from support.processes import ask_prefect, eventually, guestcast
from support.workspaces import arrivals, drop, make_workspace, query, step_through

pytestmark = pytest.mark.slow


def of_run(server, path, flow_run_id):
    chosen = {"any_": [flow_run_id]}
    body = {"logs": {"flow_run_id": chosen}} if path == "logs" else {"flow_runs": {"id": chosen}}
    return ask_prefect(server["PREFECT_API_URL"], f"{path}/filter", **body)


def test_a_collapse_leads_the_state_and_the_log_of_a_run_that_shows_each_step(tmp_path, server):
    # One of these zones is always on another date than the machine.
    zone = next(
        zone
        for zone in ("Pacific/Kiritimati", "Etc/GMT+12")
        if datetime.now(ZoneInfo(zone)).date() != datetime.now().date()
    )
    folder = make_workspace(tmp_path, top=f'[schedule]\ntimezone = "{zone}"')
    drop(folder, "a.csv", arrivals("2019-03"))
    step_through(folder, "2019-04-20")
    drop(folder, "a.csv", arrivals("2019-04", revised={("Lisbon", "2019-04"): 90, ("Porto", "2019-04"): 30}))
    assert guestcast("run", "--workspace", folder, env=server).returncode == 0

    ((flow_run_id,),) = query(folder, "SELECT flow_run_id FROM runs WHERE run_id = 'run-000002'")
    (run,) = of_run(server, "flow_runs", flow_run_id)
    assert run["name"] == f"Forecast {datetime.now(ZoneInfo(zone)).date()}"
    assert (run["state"]["type"], run["state"]["name"]) == ("COMPLETED", "CriticalAlert")
    assert run["state"]["message"].startswith("main: CRITICAL. ")
    assert eventually(lambda: [line for line in of_run(server, "logs", flow_run_id) if line["level"] == 50])
    tasks = {task["name"] for task in of_run(server, "task_runs", flow_run_id)}
    assert {"Fetch main", "Validate main", "Audit and store main"} <= tasks


def test_a_scheduled_run_of_a_workspace_with_no_source_fails(tmp_path, server):
    (tmp_path / "guestcast.toml").write_text("horizon = 6\n")
    script = "from guestcast.flows.scheduled import forecast as f; print(f('.', return_state=True).name)"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | server)
    assert printed.split()[-1] == b"Misconfigured"


COUNTING_SOURCES = """
import gc
from guestcast.flows.scheduled import forecast
from guestcast.source_kind import SourceKind
from guestcast.tasks import steps

def counting(step):
    def counted(*arguments, **options):
        gc.collect()
        print("held", sum(SourceKind in type(each).__mro__ for each in gc.get_objects()))
        return step(*arguments, **options)
    return counted

steps.plan, steps.publish = counting(steps.plan), counting(steps.publish)
forecast(".")
"""


def test_a_run_lets_go_of_each_sources_data_before_it_reads_the_next_or_publishes(tmp_path, server):
    make_workspace(tmp_path, extra='[sources.other]\nkind = "arrivals"\npath = "inbox/*"\nmodel = "naive"')
    drop(tmp_path, "a.csv", arrivals("2019-03"))
    command = [sys.executable, "-c", COUNTING_SOURCES]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | server, text=True)
    assert [line for line in printed.splitlines() if line.startswith("held")] == ["held 0"] * 3
