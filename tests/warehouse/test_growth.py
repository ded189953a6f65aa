"""Publishing and backing up add to what they wrote before, and give what starting afresh would."""

import shutil
from datetime import datetime

import duckdb
import pandas as pd
import pytest
from support.workspaces import arrivals, drop, make_workspace, query, step_through

from guestcast.cli.main import main
from guestcast.warehouse import backups, publishing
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
