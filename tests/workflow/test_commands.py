import subprocess
import sys

import pandas as pd
import pytest
from support.processes import guestcast
from support.workspaces import arrivals, drop, make_workspace, step_through

from guestcast.cli.main import COMMANDS, main
from guestcast.workspace import Workspace

HEAVY = {"tensorflow", "prefect", "great_expectations"}


def modules_imported_by(*words):
    script = (
        "import contextlib, sys; from guestcast.cli.main import main\n"
        "with contextlib.suppress(SystemExit): main(sys.argv[1:])\n"
        "print(*sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, *map(str, words)], text=True)
    return set(printed.splitlines()[-1].split())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_explains_itself(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"usage: guestcast {command}" in capsys.readouterr().out


def test_light_commands_import_nothing_heavy(tmp_path):
    folder = make_workspace(tmp_path)
    drop(folder, "a.csv", arrivals("2019-03"))
    step_through(folder, "2019-04-20")

    assert not modules_imported_by("--help") & {*HEAVY, "pandas", "duckdb"}
    assert not modules_imported_by("status", "--workspace", folder) & {*HEAVY, "pandas"}
    assert not modules_imported_by("forecast", folder / "inbox/a.csv", "--model", "naive") & {
        *HEAVY,
        "duckdb",
    }


def test_names_are_printed_in_utf_8_whatever_the_locale(tmp_path):
    (tmp_path / "a.csv").write_text(arrivals("2019-03").replace("Porto", "京都"), encoding="utf-8")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = guestcast("check", tmp_path / "a.csv", env=locale)
    assert (done.returncode, "京都" in done.stdout) == (0, True), done.stderr


def test_status_works_while_a_run_holds_the_workspace(tmp_path, capsys):
    folder = make_workspace(tmp_path)
    drop(folder, "a.csv", arrivals("2019-03"))
    step_through(folder, "2019-04-20")
    with Workspace.at(folder).locked():
        assert main(["status", "--workspace", str(folder)]) == 0
    assert "edition run-000001: 2 series, 2019-03-01" in capsys.readouterr().out


def test_a_source_can_have_its_own_horizon(tmp_path):
    drop(make_workspace(tmp_path, extra="horizon = 60"), "a.csv", arrivals("2019-03"))
    assert "from 2019-03-01 to 2024-03." in step_through(tmp_path, "2019-04-20")


def test_init_writes_a_workspace_once(tmp_path):
    assert main(["init", str(tmp_path / "new")]) == 0
    assert list(Workspace.at(tmp_path / "new").configuration.sources) == ["arrivals", "bookings"]
    assert (tmp_path / "new" / "inbox" / "bookings").is_dir()
    assert main(["init", str(tmp_path / "new")]) == 2


def test_the_demo_never_writes_into_a_real_workspace(tmp_path):
    folder = make_workspace(tmp_path)
    assert main(["demo", str(folder)]) == 2
    assert list((folder / "inbox").iterdir()) == []


@pytest.mark.parametrize(
    ("top", "extra", "message"),
    [
        ("", "encodng = 'x'", "sources.main.encodng is not a setting. Did you mean encoding?"),
        ("", "timezone = 'UTC'", "sources.main.timezone is in the wrong table"),
        ("horizn = 3", "", "horizn is not a setting. Did you mean horizon?"),
        ("", "url = 'http://127.0.0.1/a?key=secret'", "needs either path or url"),
        ("[schedule]\ntimezone = 'Mars/Olympus'", "", "schedule.timezone"),
        ("[schedule]\ncron = 'monthly'", "", "schedule.cron: needs five fields"),
        ("", "overrides = ", "cannot be read as TOML"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, capsys, top, extra, message):
    assert main(["run", "--workspace", str(make_workspace(tmp_path, top=top, extra=extra))]) == 2
    printed = capsys.readouterr().err
    assert message in printed
    assert "secret" not in printed


def test_serve_refuses_another_address_without_a_password(tmp_path, capsys):
    assert main(["serve", "--host", "0.0.0.0", "--workspace", str(make_workspace(tmp_path))]) == 2
    assert "Set a password" in capsys.readouterr().err


def test_forecast_writes_the_documented_columns_and_keeps_names_as_text(tmp_path):
    source, out = tmp_path / "a.csv", tmp_path / "out.csv"
    source.write_text(arrivals("2019-12").replace("Porto", "=1+1"))
    words = ["forecast", str(source), "--model", "seasonal_naive", "--horizon", "2", "--as-of", "2019-07-15"]

    assert main([*words, "--out", str(out)]) == 0
    rows = pd.read_csv(out)
    assert (
        " ".join(rows)
        == "series measure month forecast p10 p20 p30 p40 p50 p60 p70 p80 p90 lower_95 upper_95 model"
    )
    assert sorted(rows[["series", "month", "forecast"]].to_numpy().tolist()) == [
        ["'=1+1", "2019-07-01", 483],
        ["'=1+1", "2019-08-01", 453],
        ["Lisbon", "2019-07-01", 1603],
        ["Lisbon", "2019-08-01", 1503],
    ]
    assert main([*words, "--out", str(source)]) == 2


@pytest.mark.parametrize("words", [["--horizon", "61"], ["--horizon", "0"], ["--as-of", "31/12/2019"]])
def test_wrong_usage_exits_2(tmp_path, words):
    (tmp_path / "a.csv").write_text(arrivals("2019-12"))
    with pytest.raises(SystemExit, match="2"):
        main(["forecast", str(tmp_path / "a.csv"), *words])
