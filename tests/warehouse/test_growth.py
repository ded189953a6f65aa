"""Publishing and backing up add to what they wrote before, and give what starting afresh would."""

import errno
import os
import shutil
import sys
from datetime import datetime

import duckdb
import pandas as pd
import pytest
from support.workspaces import arrivals, drop, make_workspace, query, step_through

from guestcast.cli.main import main
from guestcast.warehouse import backups, parquet, publishing
from guestcast.warehouse.schema import opened
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

HISTORIES = ("forecast_history", "period_history")


def month(folder, number):
    drop(folder, "a.csv", arrivals(f"2019-{number:02}"))
    step_through(folder, f"2019-{number + 1:02}-20")


def histories(folder):
    tables = {name: query(folder, f"FROM {name} ORDER BY ALL") for name in HISTORIES}
    for name, rows in tables.items():
        file = folder / "published" / "parquet" / f"{name}.parquet"
        assert duckdb.execute("FROM read_parquet(?) ORDER BY ALL", [str(file)]).fetchall() == rows
        assert len(pd.read_parquet(file)) == len(rows)
    return tables


def test_history_is_added_to_and_equals_a_publication_from_nothing(tmp_path, monkeypatch):
    folder, written, write = make_workspace(tmp_path), [], publishing._write_table
    month(folder, 3)
    monkeypatch.setattr(
        publishing, "_write_table", lambda *args: written.append(args[1].name) or write(*args)
    )
    month(folder, 4)
    month(folder, 5)
    assert "forecasts" in written and not set(HISTORIES) & set(written)
    assert main(["release", "--edition", "run-000002", "--workspace", str(folder)]) == 0
    month(folder, 6)
    added = histories(folder)
    assert len(added["forecast_history"]) == 48
    assert query(folder, "SELECT DISTINCT run_id FROM period_history WHERE official") == [("run-000002",)]

    shutil.rmtree(folder / "published" / "parquet")
    step_through(folder, "2019-07-21")
    assert histories(folder) == added


@pytest.fixture(scope="module")
def two_months(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("two_months"))
    for number in (3, 4):
        month(folder, number)
    return folder


@pytest.fixture
def folder(two_months, tmp_path, monkeypatch):
    """Its files of history count as large enough to be kept as spares."""
    monkeypatch.setattr(publishing, "SMALLEST_SPARE_BYTES", 0)
    return shutil.copytree(two_months, tmp_path / "copy")


def inodes(folder):
    return {file.name: file.stat().st_ino for file in (folder / "published").glob("[!.]*/*.parquet")} | {
        "guestcast.duckdb": (folder / "published" / "guestcast.duckdb").stat().st_ino
    }


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can tell whether a file is open")
def test_replaced_files_are_brought_up_to_date_unless_a_reader_has_them(folder):
    history = folder / "published" / "parquet" / "period_history.parquet"
    first, first_part = inodes(folder), parquet.read_parts(history)[0]
    month(folder, 5)
    with history.open("rb") as reader, (folder / "published" / "guestcast.duckdb").open("rb") as other:
        held = os.pread(reader.fileno(), 10**8, 0), os.pread(other.fileno(), 10**8, 0)
        assert main(["release", "--workspace", str(folder)]) == 0
        reused = {name for name, inode in inodes(folder).items() if inode == first[name]}
        assert reused >= {"guestcast.duckdb", "forecast_history.parquet", "period_history.parquet"}
        month(folder, 6)
        assert (reader.read(), other.read()) == held
    month(folder, 7)

    assert parquet.read_parts(history)[0] == first_part
    assert len(histories(folder)["forecast_history"]) == 5 * 12
    assert set(pd.read_parquet(history).query("official").run_id) == {"run-000003"}


def test_every_file_changes_edition_in_one_step_and_a_kill_at_any_step_is_cleared_up(folder, monkeypatch):
    old, counts, killed = inodes(folder), [], {}

    def watching(change):
        def watched(*args, **kwargs):
            change(*args, **kwargs)
            counts.append(sum(inode != old[name] for name, inode in inodes(folder).items()))
            # What a kill would leave, just before and just after the step.
            if (folder / "published" / "guestcast.duckdb").is_symlink() and counts[-1] not in killed:
                killed[counts[-1]] = folder.with_name(f"killed with {counts[-1]} new")
                with monkeypatch.context() as unwatched:
                    unwatched.setattr(os, "symlink", symlink)
                    shutil.copytree(folder, killed[counts[-1]], symlinks=True)

        return watched

    symlink = os.symlink
    for name in ("replace", "link", "symlink", "unlink"):
        monkeypatch.setattr(os, name, watching(getattr(os, name)))
    month(folder, 5)
    monkeypatch.undo()
    assert counts == sorted(counts)
    assert set(counts) == set(killed) == {0, len(old)}

    for copy, editions in zip(killed.values(), (2, 3), strict=True):
        assert len(histories(copy)["forecast_history"]) == 12 * editions
        step_through(copy, "2019-06-21")
        assert histories(copy) == histories(folder)
        assert sorted(file.name for file in (copy / "published").iterdir()) == ["guestcast.duckdb", "parquet"]
        assert not any(file.is_symlink() for file in copy.rglob("*"))


def test_a_full_disk_keeps_the_old_edition_and_links_are_not_needed(folder, monkeypatch):
    def failing(code):
        def fail(*_):
            raise OSError(code, os.strerror(code))

        return fail

    before = histories(folder)
    with monkeypatch.context() as full, pytest.raises(OSError, match="No space left"):
        full.setattr(parquet, "_copy_missing", failing(errno.ENOSPC))
        month(folder, 5)
    assert histories(folder) == before

    monkeypatch.setattr(os, "symlink", failing(errno.EPERM))
    step_through(folder, "2019-06-21")
    assert len(histories(folder)["forecast_history"]) == 3 * 12
    assert query(folder, "SELECT status FROM runs")[2:] == [("failed",), ("completed",)]


def rows_in(file):
    with duckdb.connect(file, read_only=True) as db:
        tables = db.execute("SELECT table_name FROM duckdb_tables()").fetchall()
        return {table: db.execute(f"FROM {table} ORDER BY ALL").fetchall() for (table,) in tables}


def back_up_on(folder, day, monkeypatch):
    monkeypatch.setattr(backups, "now", lambda: datetime.fromisoformat(day))
    workspace = Workspace.at(folder)
    with opened(workspace) as db:
        return backups.back_up_if_due(db, workspace, keep=2)


def test_the_oldest_backup_becomes_the_newest_whatever_the_clock_says(tmp_path, monkeypatch):
    folder, made = make_workspace(tmp_path), []
    for number, day in ((3, "2019-04-20"), (4, "2039-05-20"), (5, "2019-06-20")):
        month(folder, number)
        made.append(back_up_on(folder, day, monkeypatch))
        if number == 3:
            first_file = made[0].stat().st_ino
    assert [path.name[:25] for path in made[1:]] == ["guestcast-000002-20390520", "guestcast-000003-20190620"]
    assert sorted((folder / "backups").iterdir()) == made[1:]
    assert made[2].stat().st_ino == first_file
    assert rows_in(made[2]) == rows_in(folder / "state" / "warehouse.duckdb")
    assert back_up_on(folder, "2019-06-21", monkeypatch) is None

    assert main(["restore", "--workspace", str(folder)]) == 0
    assert query(folder, "SELECT count(*) FROM editions") == [(3,)]

    made[1].write_bytes(b"damaged" * 9000)
    month(folder, 6)
    assert rows_in(back_up_on(folder, "2019-07-20", monkeypatch)) == rows_in(
        folder / "state" / "warehouse.duckdb"
    )


def test_history_is_added_to_a_publication_that_had_none(tmp_path):
    folder = make_workspace(tmp_path)
    step_through(folder, "2019-04-19")
    month(folder, 3)
    assert len(histories(folder)["forecast_history"]) == 12
