"""After each fault, readers see a whole edition, and the next run finishes without help."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from datetime import date

import pytest
from support.processes import (
    alive,
    ask_prefect,
    descendants,
    eventually,
    guestcast,
    in_background,
    prefect_server,
)
from support.publisher import publisher
from support.scripted_server import reply, serving, silence, trickle
from support.workspaces import arrivals, drop, make_workspace, query, step_through, value

pytestmark = pytest.mark.slow

MARCH, APRIL = date(2019, 3, 1), date(2019, 4, 1)
ORIGIN = "SELECT DISTINCT origin FROM forecasts"


def with_a_month_waiting(folder):
    make_workspace(folder)
    drop(folder, "a.csv", arrivals("2019-03"))
    step_through(folder, "2019-04-20")
    drop(folder, "b.csv", arrivals("2019-04"))
    return folder


def fed_by(office, folder):
    (folder / "guestcast.toml").write_text(
        f'[sources.main]\nkind = "arrivals"\nurl = "{office.url}"\nmodel = "seasonal_naive"\n'
    )
    return folder


def assert_fails_plainly(done, *phrases):
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert any(phrase in done.stdout + done.stderr for phrase in phrases), done.stdout + done.stderr


@contextmanager
def small_disk(folder):
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder], capture_output=True
    ).returncode:
        pytest.skip("this user cannot mount a small disk")
    try:
        yield folder
    finally:
        subprocess.run(["umount", folder], check=True)


def test_with_no_server_a_killed_run_leaves_no_process_and_two_runs_take_turns(tmp_path):
    with publisher(arrivals("2019-03")) as office:
        folder = fed_by(office, tmp_path)
        office.may_answer.clear()
        # First while Prefect sets up its own database, then in the middle of the flow.
        for moment in (lambda: (folder / "state/prefect/prefect.db").exists(), lambda: office.replies):
            with in_background("run", "--workspace", folder) as run:
                eventually(moment)
                children = descendants(run)
                run.kill()
            assert children
            eventually(lambda children=children: not alive(children), 60)
        office.may_answer.set()

        with (
            in_background("run", "--workspace", folder) as one,
            in_background("run", "--workspace", folder) as other,
        ):
            printed = one.stdout.read() + other.stdout.read()
            assert (one.wait(), other.wait()) == (0, 0), printed

    assert "Waiting for it to finish" in printed
    assert "Traceback" not in printed
    assert query(folder, "SELECT status FROM runs") == [("crashed",), ("completed",), ("completed",)]
    assert value(folder, "SELECT count(*) FROM editions") == 1
    with prefect_server(folder / "state/prefect") as dashboard:
        runs = ask_prefect(dashboard["PREFECT_API_URL"], "flow_runs/filter", sort="START_TIME_ASC")
        tasks = ask_prefect(
            dashboard["PREFECT_API_URL"], "task_runs/filter", flow_runs={"id": {"any_": [runs[1]["id"]]}}
        )
    assert [run["state_type"] for run in runs] == ["CRASHED", "COMPLETED", "COMPLETED"]
    assert {"Train and forecast main", "Publish"} <= {
        task["name"] for task in tasks if task["state_type"] == "COMPLETED"
    }


@pytest.mark.parametrize("free_kilobytes", [0, 400])
def test_a_full_disk(tmp_path, server, free_kilobytes):
    with small_disk(tmp_path) as disk:
        folder = with_a_month_waiting(disk / "workspace")
        (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - 1024 * free_kilobytes))
        assert_fails_plainly(
            guestcast("run", "--workspace", folder, env=server), "disk is full", "Free some disk space"
        )
        assert value(folder, ORIGIN) == MARCH

        (disk / "ballast").unlink()
        assert guestcast("run", "--workspace", folder, env=server).returncode == 0
        assert value(folder, ORIGIN) == APRIL


def test_a_file_that_may_not_be_read_is_loaded_once_it_may(tmp_path, server):
    folder = with_a_month_waiting(tmp_path)
    unprivileged = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    (folder / "inbox" / "b.csv").chmod(0)
    assert_fails_plainly(
        guestcast("run", "--workspace", folder, env=server, prefix=unprivileged), "Check its permissions"
    )
    (folder / "inbox" / "b.csv").chmod(0o644)
    step_through(folder, date.today().isoformat())
    assert value(folder, ORIGIN) == APRIL


@pytest.mark.parametrize("part", ["state", "published"])
def test_a_read_only_folder(tmp_path, server, part):
    folder = with_a_month_waiting(tmp_path)
    # Root writes anywhere unless it gives that right up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    (folder / part).chmod(0o555)
    assert_fails_plainly(
        guestcast("run", "--workspace", folder, env=server, prefix=unprivileged), "Give this user"
    )
    assert value(folder, ORIGIN) == MARCH
    assert ("FAILED at" in guestcast("status", "--workspace", folder).stdout) == (part == "published")

    (folder / part).chmod(0o755)
    assert guestcast("run", "--workspace", folder, env=server).returncode == 0
    assert "FAILED" not in guestcast("status", "--workspace", folder).stdout
    assert value(folder, ORIGIN) == APRIL


def test_the_server_goes_away_during_a_run_and_stays_away(tmp_path):
    with publisher(arrivals("2019-03")) as office:
        folder = fed_by(office, tmp_path)
        office.may_answer.clear()
        with ExitStack() as stack:
            with prefect_server(tmp_path / "home") as environment:
                run = stack.enter_context(in_background("run", "--workspace", folder, env=environment))
                eventually(lambda: office.replies)
            office.may_answer.set()
            printed = run.stdout.read()
            assert run.wait() == 1
        assert "stopped answering" in printed
        assert "Traceback" not in printed
        assert value(folder, ORIGIN) == MARCH

        office.body = arrivals("2019-04")
        done = guestcast("run", "--workspace", folder, env=environment)
    assert (done.returncode, value(folder, ORIGIN)) == (0, APRIL), done.stdout + done.stderr
    assert "does not answer" in done.stderr


def test_sources_that_hang_trickle_break_off_or_are_refused_stop_no_other(tmp_path, server):
    march, april = reply(arrivals("2019-03")), reply(arrivals("2019-04"))
    faults = {
        "broken": reply(arrivals("2019-04")[:-25], Content_Length=len(arrivals("2019-04"))),
        "hung": silence,
        "refused": reply("series,month,value\nFaro,2019-01,5\nFaro,2019-01,6\n"),
        "slow": trickle(b"HTTP/1.1 200 OK\r\n\r\n" + arrivals("2019-04").encode()),
    }
    folder = make_workspace(tmp_path)
    with ExitStack() as stack, (folder / "guestcast.toml").open("a", buffering=1) as configuration:
        for name, fault in faults.items():
            office = stack.enter_context(serving(march, fault, april))
            configuration.write(
                f'[sources.{name}]\nkind = "arrivals"\nurl = "{office.url}"\nmodel = "seasonal_naive"\n'
                "retries = 0\ntimeout_seconds = 2\ndeadline_seconds = 3\n"
            )
        step_through(folder, "2019-04-20")
        drop(folder, "a.csv", arrivals("2019-04"))

        assert_fails_plainly(guestcast("run", "--workspace", folder, env=server), "hung: FAILED.")
        assert query(folder, "SELECT source, state, origin FROM sources") == sorted(
            [("main", "stale", APRIL), *((name, "failed", MARCH) for name in faults)]
        )
        step_through(folder, "2019-05-20")
    assert value(folder, ORIGIN) == APRIL


def test_a_damaged_dashboard_history_and_a_proxy_are_in_no_runs_way(tmp_path, demo_workspace):
    folder = with_a_month_waiting(tmp_path)
    database = shutil.copytree(demo_workspace / "state/prefect", folder / "state/prefect") / "prefect.db"
    for file in database.parent.glob("prefect.db*"):
        file.write_bytes(file.read_bytes()[:8192])

    with serving(reply(status=502)) as proxy:
        done = guestcast("run", "--workspace", folder, env={"http_proxy": proxy.url, "no_proxy": "intranet"})
    assert (done.returncode, value(folder, ORIGIN)) == (0, APRIL), done.stdout + done.stderr
    assert "history is damaged" in done.stderr
    assert proxy.requests == []


def test_a_report_that_cannot_be_written_fails_the_run_on_the_record(tmp_path, server):
    folder = with_a_month_waiting(tmp_path)
    (folder / "reports").write_text("a file where the folder should be")

    assert_fails_plainly(guestcast("run", "--workspace", folder, env=server), "File exists")
    assert value(folder, ORIGIN) == APRIL
    assert query(folder, "SELECT status FROM runs") == [("completed",), ("failed",)]
    assert query(folder, "SELECT status FROM alerts WHERE rule = 'failed_run'") == [("open",)]
