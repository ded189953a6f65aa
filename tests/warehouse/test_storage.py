import os
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import duckdb
import pytest
from support.workspaces import arrivals, drop, forecasts, make_workspace, query, step_through, value

from guestcast.cli.main import main
from guestcast.warehouse import schema
from guestcast.warehouse.backups import back_up_if_due
from guestcast.warehouse.database import StorageError
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

OLD_DUCKDB = Path(sys.prefix) / "old-duckdb"  # `make test` puts DuckDB 1.1 there


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("original"))
    for month in (3, 4):
        drop(folder, "a.csv", arrivals(f"2019-0{month}"))
        step_through(folder, f"2019-0{month + 1}-20")
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def working(folder):
    return folder / "state" / "warehouse.duckdb"


def every_table(folder):
    with duckdb.connect(working(folder), read_only=True) as db:
        names = db.execute("SELECT table_name FROM duckdb_tables() WHERE table_name NOT LIKE 'published_%'")
        return {name: db.execute(f"FROM {name} ORDER BY ALL").fetchall() for (name,) in names.fetchall()}


def test_a_copied_workspace_carries_on_and_leaves_the_original_alone(original, folder):
    assert "Nothing new" in step_through(folder, "2019-05-21")
    assert (value(folder, "SELECT count(*) FROM runs"), value(original, "SELECT count(*) FROM runs")) == (
        3,
        2,
    )


def test_parquet_files_match_the_tables_and_come_back_when_removed(folder):
    step_through(folder, "2019-05-21")
    (folder / "published" / "parquet" / "forecasts.parquet").unlink()
    step_through(folder, "2019-05-22")
    step_through(folder, "2019-05-23")

    tables = [name for (name,) in query(folder, "SHOW TABLES")]
    assert sorted(file.stem for file in (folder / "published" / "parquet").iterdir()) == tables
    for table in tables:
        assert query(folder, f"FROM '{folder}/published/parquet/{table}.parquet'") == query(
            folder, f"FROM {table}"
        )
    assert value(folder, "SELECT run_id FROM publication") == "run-000005"


def test_a_reader_keeps_its_edition_and_leaves_no_log_behind(folder):
    published = folder / "published" / "guestcast.duckdb"
    published.with_name("guestcast.duckdb.wal").write_bytes(b"left by a tool that opened it for writing")
    with published.open("rb") as reader:
        before = published.read_bytes()
        drop(folder, "a.csv", arrivals("2019-05"))
        step_through(folder, "2019-06-20")
        assert reader.read() == before

    assert value(folder, "SELECT DISTINCT origin FROM forecasts") == date(2019, 5, 1)
    assert sorted(file.name for file in published.parent.iterdir()) == ["guestcast.duckdb", "parquet"]
    assert published.stat().st_mode & 0o222 == 0


@pytest.mark.skipif(not OLD_DUCKDB.is_dir(), reason="DuckDB 1.1 is not installed")
def test_the_published_file_opens_in_duckdb_1_1(folder):
    for day in ("2019-05-21", "2019-05-22"):  # the second carries tables over from the first
        step_through(folder, day)
    script = (
        "import duckdb, sys; db = duckdb.connect(sys.argv[1], read_only=True);"
        "rows = {name: db.sql(f'FROM {name}').fetchall() for (name,) in db.sql('SHOW TABLES').fetchall()};"
        "print(duckdb.__version__[:3], len(rows['forecasts']), len(rows['runs']))"
    )
    command = [sys.executable, "-c", script, folder / "published" / "guestcast.duckdb"]
    assert subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(OLD_DUCKDB)}).split() == [
        b"1.1",
        b"12",
        b"4",
    ]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: bytes(4096) + data[4096:],
        lambda data: data[:12288] + bytes(len(data) - 12288),
    ],
    ids=["empty", "cut off", "header", "blocks"],
)
def test_a_damaged_database_is_reported_and_restored(folder, damage):
    assert main(["backup", "--workspace", str(folder)]) == 0
    tables, published = every_table(folder), forecasts(folder)
    damaged = damage(working(folder).read_bytes())
    working(folder).write_bytes(damaged)

    with pytest.raises(StorageError, match="guestcast restore"):
        step_through(folder, "2019-05-21")
    assert working(folder).read_bytes() == damaged
    assert forecasts(folder) == published

    assert main(["restore", "--workspace", str(folder)]) == 0
    assert every_table(folder) == tables
    assert len(tables["models"]) == 2
    assert [file.read_bytes() for file in (folder / "state").glob("replaced-*")] == [damaged]
    assert "Nothing new" in step_through(folder, "2019-05-21")


def test_runs_back_up_what_is_new_once_a_day_and_prune_only_their_own(folder):
    def backed_up():
        with schema.opened(workspace := Workspace.at(folder)) as db:
            return back_up_if_due(db, workspace, keep=2)

    kinds = ("", "-automatic", "-automatic")
    names = [f"guestcast-2020010{day}-060000-000000{kind}.duckdb" for day, kind in enumerate(kinds, 1)]
    (folder / "backups").mkdir()
    for name in names:
        (folder / "backups" / name).touch()

    newest, tables = backed_up(), every_table(folder)
    assert sorted(file.name for file in newest.parent.iterdir()) == [newest.name, names[0], names[2]]
    drop(folder, "later.csv", arrivals("2019-08"))
    step_through(folder, "2019-09-20")
    assert backed_up() is None

    working(folder).write_bytes(b"")
    assert main(["restore", "--workspace", str(folder)]) == 0
    assert every_table(folder) == tables


def test_a_missing_database_is_never_replaced_by_an_empty_one(folder):
    working(folder).unlink()
    with pytest.raises(StorageError, match="is missing"):
        step_through(folder, "2019-05-21")
    assert not working(folder).exists()


def test_restoring_something_else_changes_nothing(folder, capsys):
    before = working(folder).read_bytes()
    for wrong in (folder / "published" / "guestcast.duckdb", folder / "guestcast.toml"):
        assert main(["restore", str(wrong), "--workspace", str(folder)]) == 1
    assert "not a guestcast warehouse" in capsys.readouterr().err
    assert working(folder).read_bytes() == before


def test_a_workspace_from_a_newer_version_is_refused_untouched(folder):
    with duckdb.connect(working(folder)) as db:
        db.execute("INSERT INTO migrations VALUES (99, '2040-01-01')")
    before = working(folder).read_bytes()

    with pytest.raises(StorageError, match="newer guestcast"):
        step_through(folder, "2019-05-21")
    assert working(folder).read_bytes() == before


def test_a_migration_backs_up_first_and_is_all_or_nothing(folder, tmp_path, monkeypatch):
    migrations = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    monkeypatch.setattr(schema, "MIGRATIONS", migrations)
    (migrations / "999_next").mkdir()
    script, tables = migrations / "999_next" / "next.sql", every_table(folder)

    script.write_text("CREATE TABLE added (n INTEGER); SELECT error('half way');")
    with pytest.raises(duckdb.Error, match="half way"):
        step_through(folder, "2019-05-21")
    assert every_table(folder) == tables

    script.write_text("CREATE TABLE added AS SELECT 7 AS n;")
    step_through(folder, "2019-05-21")
    assert every_table(folder)["added"] == [(7,)]
    shutil.copy(max((folder / "backups").iterdir()), working(folder))
    assert every_table(folder) == tables


def test_a_damaged_model_is_trained_again(folder):
    with duckdb.connect(working(folder)) as db:
        db.execute("UPDATE models SET weights = 'not weights'::BLOB")
    drop(folder, "a.csv", arrivals("2019-05"))
    step_through(folder, "2019-06-20")

    assert query(folder, "SELECT origin, decision FROM editions WHERE is_current") == [
        (date(2019, 5, 1), "retrain")
    ]


def test_old_weights_and_logs_are_pruned_but_not_pinned_models_or_history(folder):
    configuration = folder / "guestcast.toml"
    configuration.write_text(configuration.read_text() + "[keep]\nmodels = 2\n")
    with duckdb.connect(working(folder)) as db:
        db.execute("UPDATE loads SET loaded_at = loaded_at - INTERVAL 25 MONTH WHERE load_id = 1")
    for month in (5, 6, 7):
        drop(folder, "a.csv", arrivals(f"2019-0{month}"))
        step_through(folder, f"2019-0{month + 1}-20")
    with duckdb.connect(working(folder)) as db:
        db.execute("INSERT INTO pins (source, model_id) VALUES ('main', 'main/run-000004')")
    step_through(folder, "2019-08-21")

    assert query(folder, "SELECT has_weights FROM models") == [(False,)] * 3 + [(True,)] * 2
    assert query(folder, "SELECT DISTINCT load_id FROM checks ORDER BY 1") == [(2,), (3,), (4,), (5,)]
    assert value(folder, "SELECT count(*) FROM forecast_history") == 6 * 12


def test_a_damaged_published_copy_is_no_reason_to_restore(folder, capsys):
    published, before = folder / "published" / "guestcast.duckdb", forecasts(folder)
    published.unlink()
    published.write_bytes(bytes(100_000))

    assert main(["status", "--workspace", str(folder)]) == 1
    assert "the next `guestcast run` publishes it again" in capsys.readouterr().err
    step_through(folder, "2019-05-21")
    assert forecasts(folder) == before
