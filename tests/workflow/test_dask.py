import os
import shutil
import signal

import pytest
from distributed import Client, LocalCluster
from support.processes import eventually, in_background
from support.workspaces import arrivals, drop, forecasts, make_workspace, step_through


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_forecasts(tmp_path, server):
    second = '[sources.later]\nkind = "arrivals"\npath = "later.csv"\nmodel = "gru"'
    local = make_workspace(tmp_path / "local", model="gru", extra=second)
    drop(local, "a.csv", arrivals("2019-03"))
    (local / "later.csv").write_text(arrivals("2019-04", first="2016-01"))
    spread = shutil.copytree(local, tmp_path / "spread")
    step_through(local, "2019-05-20")

    workers = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "env": server}
    with LocalCluster(host="127.0.0.1", **workers) as cluster, Client(cluster) as client:
        with (spread / "guestcast.toml").open("a") as configuration:
            configuration.write(f'[compute]\nrunner = "dask"\naddress = "{cluster.scheduler_address}"\n')
        pids = client.run(os.getpid)
        with in_background("run", "--workspace", spread, "--as-of", "2019-05-20", env=server) as run:
            busy = eventually(lambda: [worker for worker, work in client.processing().items() if work])
            os.kill(pids[busy[0]], signal.SIGKILL)
            printed = run.stdout.read()
            assert run.wait() == 0, printed

    assert forecasts(spread) == forecasts(local)
    assert len(forecasts(spread)) == 24
