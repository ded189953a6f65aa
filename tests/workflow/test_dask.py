import os
import shutil
import signal

import pytest
from distributed import Client, LocalCluster
from support.processes import eventually, guestcast, in_background
from support.workspaces import arrivals, drop, forecasts, make_workspace, query, step_through

from guestcast.cli.main import main

pytestmark = pytest.mark.slow


def twin_workspaces(tmp_path, model):
    second = f'[sources.later]\nkind = "arrivals"\npath = "later.csv"\nmodel = "{model}"'
    local = make_workspace(tmp_path / "local", model=model, extra=second)
    drop(local, "a.csv", arrivals("2019-03"))
    (local / "later.csv").write_text(arrivals("2019-04", first="2016-01"))
    return local, shutil.copytree(local, tmp_path / "spread")


def use_dask(folder, address=None):
    with (folder / "guestcast.toml").open("a") as configuration:
        configuration.write('[compute]\nrunner = "dask"\n' + (f'address = "{address}"\n' if address else ""))


def test_a_cluster_that_loses_a_worker_gives_the_same_forecasts(tmp_path, server):
    local, spread = twin_workspaces(tmp_path, "gru")
    step_through(local, "2019-05-20")

    workers = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "env": server}
    with LocalCluster(host="127.0.0.1", **workers) as cluster, Client(cluster) as client:
        use_dask(spread, cluster.scheduler_address)
        pids = client.run(os.getpid)
        with in_background("run", "--workspace", spread, "--as-of", "2019-05-20", env=server) as run:
            busy = eventually(lambda: [worker for worker, work in client.processing().items() if work])
            os.kill(pids[busy[0]], signal.SIGKILL)
            printed = run.stdout.read()
            assert run.wait() == 0, printed

    assert "computed here" not in printed
    assert forecasts(spread) == forecasts(local)
    assert len(forecasts(spread)) == 24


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
