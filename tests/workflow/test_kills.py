import re
import shutil
import signal
from functools import partial

import numpy as np
import pytest
from support.killing import NEVER, killer, published_figures
from support.workspaces import arrivals, drop, make_workspace, query, step_through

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

    with killer("guestcast.flows.scheduled", "guestcast.forecasting.keras_runtime", env=server) as driver:
        run = partial(driver, ["run", "--workspace", folder, "--as-of", "2019-05-20"])
        shutil.copytree(start, folder)
        status, steps = run(NEVER)
        before, after, left_by_a_whole_run = (
            published_figures(start),
            published_figures(folder),
            files(folder),
        )
        assert status == 0
        assert before != after

        seen = []
        for fatal_step in np.linspace(1, steps - 1, POINTS).astype(int):
            shutil.rmtree(folder)
            shutil.copytree(start, folder)
            assert run(fatal_step)[0] == -signal.SIGKILL
            seen.append(published_figures(folder))

            assert run()[0] == 0, fatal_step
            assert published_figures(folder) == after, fatal_step
            assert query(
                folder, "SELECT count(*) FROM editions UNION ALL SELECT count(*) FROM revisions"
            ) == [(2,), (1,)]
            assert files(folder) == left_by_a_whole_run, fatal_step
            assert (
                len(list((folder / "reports").glob("[!.]*"))) == len(list((folder / "reports").iterdir())) > 0
            )

    assert seen == [before] * seen.count(before) + [after] * seen.count(after)
    assert 0 < seen.count(before) < POINTS
