import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.workspaces import arrivals, drop, forecasts, make_workspace, query, step_through

DRIVER = Path(__file__).parents[1] / "support" / "killing.py"
POINTS = 20


def files(folder):
    names = (str(file.relative_to(folder)) for file in folder.rglob("*") if "reports" not in file.parts)
    return sorted(re.sub(r"\d{8}-\d{6}", "a time", name) for name in names)


@pytest.mark.slow
def test_a_run_killed_at_any_point_is_finished_by_the_next(tmp_path, server):
    start, folder = make_workspace(tmp_path / "start", model="gru"), tmp_path / "workspace"
    drop(start, "a.csv", arrivals("2019-03"))
    step_through(start, "2019-04-20")
    drop(start, "b.csv", arrivals("2019-04", revised={("Porto", "2019-03"): 280}))

    command, pipes = (
        [sys.executable, "-P", DRIVER, folder],
        {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE},
    )
    with subprocess.Popen(command, env=os.environ | server, text=True, **pipes) as driver:

        def run(fatal_step=0):
            print(fatal_step, file=driver.stdin, flush=True)
            return [int(word) for word in driver.stdout.readline().split()]

        shutil.copytree(start, folder)
        status, steps = run()
        before, after, left_by_a_whole_run = forecasts(start), forecasts(folder), files(folder)
        assert status == 0
        assert before != after

        seen = []
        for fatal_step in np.linspace(1, steps - 1, POINTS).astype(int):
            shutil.rmtree(folder)
            shutil.copytree(start, folder)
            assert run(fatal_step)[0] == -signal.SIGKILL
            seen.append(forecasts(folder))

            assert run()[0] == 0, fatal_step
            assert forecasts(folder) == after, fatal_step
            assert query(
                folder, "SELECT count(*) FROM editions UNION ALL SELECT count(*) FROM revisions"
            ) == [(2,), (1,)]
            assert files(folder) == left_by_a_whole_run, fatal_step
            assert (
                len(list((folder / "reports").glob("[!.]*"))) == len(list((folder / "reports").iterdir())) > 0
            )

    assert seen == [before] * seen.count(before) + [after] * seen.count(after)
    assert 0 < seen.count(before) < POINTS
