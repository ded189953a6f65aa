"""Copying a DuckDB file block by block."""

import sys

import duckdb
import pytest

from guestcast.warehouse import mirroring
from guestcast.warehouse.mirroring import BLOCK_BYTES, HEADER_BYTES, mirror, reclaim

ADD = "INSERT INTO periods SELECT hash(range + {}) FROM range(130_000); CHECKPOINT"


@pytest.fixture
def files(tmp_path):
    """A database, its file, and a copy of it from before its second rows."""
    source, target = tmp_path / "source.duckdb", tmp_path / "target.duckdb"
    with duckdb.connect(source) as db:
        db.execute(f"CREATE TABLE periods (n UBIGINT); {ADD.format(0)}")
        assert mirror(db, "source", source, target)
        db.execute(ADD.format(10**6))
        yield db, source, target


def damage_first_rows(db, file):
    ((block,),) = db.execute("SELECT block_id FROM pragma_storage_info('periods') LIMIT 1").fetchall()
    with file.open("rb+") as opened:
        opened.seek(HEADER_BYTES + block * BLOCK_BYTES + 5000)
        opened.write(b"damage")


def test_history_is_known_by_its_checksums_and_a_spot_check_mends_the_copy(files, monkeypatch):
    db, source, target = files
    damage_first_rows(db, target)
    monkeypatch.setattr(mirroring, "SPOT_CHECKS", 0)
    assert mirror(db, "source", source, target)
    assert b"damage" in target.read_bytes()
    with duckdb.connect(target, read_only=True) as copy:
        assert copy.execute("SELECT count(*) FROM periods").fetchall() == [(260_000,)]

    monkeypatch.undo()
    assert mirror(db, "source", source, target)
    assert target.read_bytes() == source.read_bytes()


def test_damage_and_uncheckpointed_rows_are_never_taken_for_a_copy(files):
    db, source, target = files
    db.execute("INSERT INTO periods VALUES (1)")
    assert not mirror(db, "source", source, target)
    db.execute("CHECKPOINT")
    damage_first_rows(db, source)
    assert not mirror(db, "source", source, target)
    assert b"damage" not in target.read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can tell whether a file is open")
def test_a_file_is_reclaimed_only_once_nobody_has_it_open_or_linked(tmp_path):
    spare, target, snapshot = (tmp_path / name for name in ("spare", "target", "snapshot"))
    spare.touch()
    with spare.open("rb"):
        reclaim(spare, target)
    snapshot.hardlink_to(spare)
    reclaim(spare, target)
    assert not target.exists()

    snapshot.unlink()
    reclaim(spare, target)
    assert list(tmp_path.iterdir()) == [target]
