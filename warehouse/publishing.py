"""The published copy: built apart, then swapped in, so that readers never block it or see half of it."""

import hashlib
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import duckdb

from guestcast.warehouse.backups import log_of
from guestcast.warehouse.catalogue import Mart, read_marts
from guestcast.warehouse.database import (
    REPUBLISH,
    Database,
    StorageError,
    insert,
    literal,
    scalar,
    storage_faults,
)

# BI drivers bundle old DuckDB versions, which cannot open the current format.
OLDEST_READER = "v1.0.0"
# These change in every run. When nothing else has, the other tables are carried over as they are.
JOURNAL = ("alerts", "publication", "runs", "sources")
# Read-only, so that a tool cannot open the file for writing and leave a log that spoils the next copy.
READ_ONLY = 0o444
SWAP_ATTEMPTS = 10


def publish(db: Database, target: Path) -> None:
    # Beside the target, because a swap is atomic only within one file system.
    staging = target.with_name(".staging")
    _remove_tree(staging)
    for folder in (staging, target.with_name("parquet")):
        folder.mkdir(parents=True, exist_ok=True)
    marts = read_marts()
    staged = staging / target.name
    with storage_faults("The published copy", REPUBLISH):
        level = scalar(db, "SELECT signature FROM published_copy") == _signature(target, marts)
        outdated = [mart for mart in marts if mart.name in JOURNAL or not level]
        db.execute("DELETE FROM published_copy")
        try:
            if level:
                shutil.copyfile(target, staged)
            _build(db, staged, outdated)
        except BaseException:
            _remove_tree(staging)
            raise
        _swap_in(staging, target)
        insert(db, "published_copy", {"signature": _signature(target, marts)})


def _build(db: Database, staged: Path, marts: Sequence[Mart]) -> None:
    db.execute(f"ATTACH {literal(staged)} AS staged (STORAGE_VERSION '{OLDEST_READER}')")
    try:
        db.begin()
        for mart in marts:
            _write_table(db, mart, staged.with_name(f"{mart.name}.parquet"))
        db.commit()
        db.execute("CHECKPOINT staged")
    except BaseException:
        with suppress(duckdb.TransactionException):  # a failed commit has ended the transaction already
            db.rollback()
        raise
    finally:
        db.execute("DETACH staged")


def _write_table(db: Database, mart: Mart, parquet: Path) -> None:
    """Tables and never views, which each reader would bind again in its own way."""
    table = f"staged.{mart.name}"
    db.execute(f"CREATE OR REPLACE TABLE {table} AS {mart.query}")
    comments = [f'COLUMN {table}."{name}" IS {literal(text)}' for name, _, text in mart.columns(db)]
    db.execute(
        "".join(
            f"COMMENT ON {each};" for each in (f"TABLE {table} IS {literal(mart.description)}", *comments)
        )
    )
    db.execute(f"COPY {table} TO {literal(parquet)} (FORMAT parquet)")


def _swap_in(staging: Path, target: Path) -> None:
    for parquet in staging.glob("*.parquet"):
        _swap(parquet, target.with_name("parquet") / parquet.name)
    log_of(target).unlink(missing_ok=True)
    _swap(staging / target.name, target)
    _remove_tree(staging)


def _swap(staged: Path, target: Path) -> None:
    with staged.open("rb+") as file:
        os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
    staged.chmod(READ_ONLY)
    for _ in range(SWAP_ATTEMPTS):
        try:
            staged.replace(target)
            return
        except PermissionError:
            # Windows replaces neither a read-only file nor one that a reader holds.
            if os.name != "nt":
                raise
            target.chmod(0o644)
            time.sleep(1)
    raise StorageError(
        f"Another program holds {target}, so the new copy stays in {staged.parent}. "
        "Close that program; the next run publishes again."
    )


def _signature(target: Path, marts: Sequence[Mart]) -> str:
    """Changes when the tables' definitions do, or when anyone else touches or removes a published file."""
    files = [target, *(target.with_name("parquet") / f"{mart.name}.parquet" for mart in marts)]
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]
    return hashlib.sha256(repr((marts, stamps)).encode()).hexdigest()


def _remove_tree(folder: Path) -> None:
    for file in folder.glob("*"):
        file.chmod(0o644)  # Windows does not delete read-only files
    shutil.rmtree(folder, ignore_errors=True)
