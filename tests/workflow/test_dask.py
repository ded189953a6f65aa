import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from support.hosts import HUB, hiding, hosts
from support.processes import eventually, guestcast, in_background
from support.workspaces import arrivals, drop, forecasts, make_workspace, query, step_through

from guestcast.cli.main import main
from guestcast.demo.hotel import simulate_hotel
from guestcast.forecasting import demand
from guestcast.hotels import block

pytestmark = pytest.mark.slow

DASK = [sys.executable, "-m", "dask"]
PRELOAD = str(Path(__file__).parents[1] / "support" / "dask_worker.py")


def twin_workspaces(tmp_path, model):
    second = f'[sources.later]\nkind = "arrivals"\npath = "later.csv"\nmodel = "{model}"'
    local = make_workspace(tmp_path / "local", model=model, extra=second)
    drop(local, "a.csv", arrivals("2019-03"))
    (local / "later.csv").write_text(arrivals("2019-04", first="2016-01"))
    return local, shutil.copytree(local, tmp_path / "spread")


def use_dask(folder, address=None):
    with (folder / "guestcast.toml").open("a") as configuration:
        configuration.write('[compute]\nrunner = "dask"\n' + (f'address = "{address}"\n' if address else ""))


def test_panels_spread_over_a_cluster_that_loses_a_worker_give_the_same_forecasts(
    tmp_path, server, monkeypatch
):
    monkeypatch.setattr(demand, "BLOCK_SIZE", 1)  # as on the workers
    local, spread = twin_workspaces(tmp_path, "gru")
    step_through(local, "2019-05-20")

    workers = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "preload": [PRELOAD]}
    with LocalCluster(host="127.0.0.1", **workers) as cluster, Client(cluster) as client:
        use_dask(spread, cluster.scheduler_address)
        pids = client.run(os.getpid)
        with in_background("run", "--workspace", spread, "--as-of", "2019-05-20", env=server) as run:
            busy = eventually(lambda: [worker for worker, work in client.processing().items() if work])
            os.kill(pids[busy[0]], signal.SIGKILL)
            printed = run.stdout.read()
            assert run.wait() == 0, printed
        tasks = {key for key, *_ in cluster.scheduler.transition_log}

    assert sum(key.startswith("block") for key in tasks) >= 4
    assert "computed here" not in printed
    assert forecasts(spread) == forecasts(local)
    assert len(forecasts(spread)) == 24


def chain(folder):
    make_workspace(folder, "bookings", "additive_pickup")
    hotels = [
        simulate_hotel(seed, date(2024, 5, 20), rooms=4).assign(property=f"Inn {seed}") for seed in range(6)
    ]
    drop(folder, "2024-05-20.csv", pd.concat(hotels).to_csv(index=False))
    return folder


def test_a_chain_spreads_over_hosts_with_no_shared_disk_and_outlives_one(tmp_path, monkeypatch):
    monkeypatch.setattr(block, "MOST_BOOKINGS", 1)  # as on the workers
    local, spread = chain(tmp_path / "local"), chain(tmp_path / "spread")
    step_through(local, "2024-05-20")
    address = f"tcp://{HUB}:8786"
    use_dask(spread, address)

    with hosts(3) as (hub, *others), ExitStack() as stack:

        def start(log, *words, **variables):
            output = stack.enter_context((tmp_path / log).open("w"))
            process = subprocess.Popen(words, stdout=output, stderr=output, env=os.environ | variables)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start("scheduler", *hub, *DASK, "scheduler", "--host", HUB, "--no-dashboard")
        worker = [
            *DASK,
            "worker",
            address,
            "--nthreads=1",
            "--no-nanny",
            "--no-dashboard",
            "--preload",
            PRELOAD,
        ]
        doomed = start("doomed", *others[0], *hiding(spread), *worker, DIES_AT_BLOCK="2")
        start("survivor", *others[1], *hiding(spread), *worker)
        eventually(lambda: (tmp_path / "scheduler").read_text().count("Register worker") == 2)
        done = guestcast("run", "--workspace", spread, "--as-of", "2024-05-20", prefix=hub)
        assert doomed.poll() == -signal.SIGKILL

    assert done.returncode == 0, done.stdout + done.stderr
    assert "computed here" not in done.stderr
    assert (tmp_path / "survivor").read_text().splitlines().count("block") >= 5
    assert forecasts(spread) == forecasts(local)
    assert query(spread, "SELECT count(DISTINCT property) FROM daily_outlook") == [(6,)]


def test_a_run_whose_cluster_has_gone_computes_by_itself(tmp_path, server):
    _, spread = twin_workspaces(tmp_path, "seasonal_naive")
    with LocalCluster(host="127.0.0.1", n_workers=0, dashboard_address=None) as cluster:
        use_dask(spread, cluster.scheduler_address)

    impatient = server | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
    done = guestcast("run", "--workspace", spread, "--as-of", "2019-05-20", env=impatient)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "The Dask cluster failed, so the rest is computed here" in done.stderr
    assert len(forecasts(spread)) == 24


def test_sources_are_replayed_side_by_side_on_a_cluster_of_the_commands_own(tmp_path, server):
    local, spread = twin_workspaces(tmp_path, "seasonal_naive")
    words = ["replay", "--from", "2019-02", "--to", "2019-04", "--workspace"]
    assert main([*words, str(local)]) == 0
    use_dask(spread)
    done = guestcast(*words, spread, env=server)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "computed here" not in done.stderr
    order = [source for (source,) in query(spread, "SELECT source FROM editions ORDER BY created_at")]
    assert order == ["main", "later", "main", "later", "later"]
    history = "FROM forecast_history ORDER BY ALL"
    assert query(spread, history) == query(local, history)
