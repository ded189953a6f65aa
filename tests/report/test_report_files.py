import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.reports import release
from support.workspaces import drop, make_workspace, step_through

from guestcast.cli.main import main
from guestcast.pipeline.report import write_due_report, write_report
from guestcast.report import workbook
from guestcast.warehouse.schema import opened
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

NAMES = ["outlook-2025-08-01-run-000003.html", "outlook-2025-08-01-run-000003.xlsx"]


def listed(workspace):
    return sorted(file.name for file in workspace.reports.iterdir())


def test_an_edition_is_written_once(workspace):
    assert write_due_report(workspace) == workspace.reports / NAMES[0]
    step_through(workspace.folder, "2025-08-02")
    assert write_due_report(workspace) is None
    assert listed(workspace) == NAMES


def test_the_next_edition_leaves_the_last_ones_files_alone(workspace):
    before = write_due_report(workspace).read_bytes()
    drop(workspace.folder, "2025-09-01.csv", release("2025-08"))
    step_through(workspace.folder, "2025-09-01")
    assert write_due_report(workspace).name == "outlook-2025-09-01-run-000004.html"
    assert (workspace.reports / NAMES[0]).read_bytes() == before


def test_a_missing_workbook_is_written_by_the_next_run(workspace):
    write_report(workspace).workbook.unlink()
    write_due_report(workspace)
    assert listed(workspace) == NAMES


def test_a_release_marks_the_report_as_official(workspace):
    page = write_due_report(workspace)
    assert "Official edition" not in page.read_text(encoding="utf-8")
    assert main(["release", "--workspace", str(workspace.folder)]) == 0
    write_due_report(workspace)
    assert "Official edition" in page.read_text(encoding="utf-8")


def test_a_failure_half_way_keeps_the_old_workbook(workspace, monkeypatch, capsys):
    before = write_report(workspace).workbook.read_bytes()

    def fill_the_disk(contents, path):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(workbook, "write_workbook", fill_the_disk)
    assert main(["report", "--workspace", str(workspace.folder)]) == 1
    assert "Free some disk space" in capsys.readouterr().err
    assert (workspace.reports / NAMES[1]).read_bytes() == before
    assert listed(workspace) == NAMES


def test_what_killed_commands_left_is_cleared_but_not_a_command_at_work(workspace):
    for name in (".writing-run-killed", ".writing-killed", ".writing-busy"):
        (workspace.reports / name).mkdir(parents=True)
    os.utime(workspace.reports / ".writing-killed", (0, 0))
    write_due_report(workspace)
    assert listed(workspace) == [".writing-busy", *NAMES]


def test_a_workspace_of_an_earlier_release_gets_its_report_before_its_next_run(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "warehouse/formats/2.tar.xz", tmp_path, filter="data")
    (configuration,) = tmp_path.rglob("guestcast.toml")
    assert "The outlook by" in write_report(Workspace.at(configuration.parent)).page.read_text("utf-8")


def test_a_missing_or_large_logo_is_named_and_a_smaller_copy_is_shown(workspace, capsys):
    with (workspace.folder / "guestcast.toml").open("a") as settings:
        settings.write('[report]\nlogo = "crest.png"\n')
    command, logo = ["report", "--workspace", str(workspace.folder)], workspace.folder / "crest.png"
    assert main(command) == 1
    assert "There is no logo at" in capsys.readouterr().err
    logo.write_bytes(bytes(2_000_001))
    assert main(command) == 1
    assert "is over 2 MB. Save a smaller copy." in capsys.readouterr().err
    logo.write_bytes(b"PNG")
    assert main(command) == 0
    assert "data:image/png;base64,UE5H" in (workspace.reports / NAMES[0]).read_text("utf-8")


def test_there_is_no_report_before_the_first_forecast(tmp_path, capsys):
    step_through(make_workspace(tmp_path), "2025-08-01")
    assert main(["report", "--workspace", str(tmp_path)]) == 1
    assert "No source has a forecast yet" in capsys.readouterr().err
    assert not (tmp_path / "reports").exists()


def test_the_command_works_while_a_run_holds_the_warehouse(workspace):
    with opened(workspace):
        command = [sys.executable, "-m", "guestcast", "report", "--workspace", workspace.folder]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True)
    assert done.stdout.splitlines() == [str(workspace.reports / name) for name in NAMES]


def test_a_run_with_nothing_new_imports_nothing_that_draws(workspace):
    write_report(workspace)
    script = """
import sys
from guestcast.pipeline import briefing, report, run
from guestcast.workspace import Workspace
with run.started(Workspace.at(sys.argv[1]), "run") as idle:
    run.conclude(idle)
    print(report.write_due_report(idle.workspace), list(briefing.brief(idle).pages))
print({"jinja2", "matplotlib", "xlsxwriter"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", script, workspace.folder], text=True)
    assert printed.splitlines() == ["None ['summary']", "set()"]
