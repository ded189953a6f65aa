"""The published copy: built apart, then swapped in, so that readers never block it or see half of it."""

import hashlib
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import duckdb

from guestcast.warehouse.catalogue import Mart, read_marts
from guestcast.warehouse.database import (
    REPUBLISH,
    Database,
    StorageError,
    attached,
    insert,
    literal,
    log_of,
    scalar,
    storage_faults,
)
from guestcast.warehouse.parquet import write_parquet
from guestcast.warehouse.scores import settle_scores

# BI drivers bundle old DuckDB versions, which cannot open the current format.
OLDEST_READER = "v1.0.0"
# These change in every run. When nothing else has, the other tables are carried over as they are.
JOURNAL = ("alerts", "publication", "runs", "sources")
# Read-only, so that a tool cannot open the file for writing and leave a log that spoils the next copy.
READ_ONLY = 0o444
SWAP_ATTEMPTS = 10
ROWS_PER_GROUP = 122_880  # as DuckDB writes them
# The tables that describe the published files: while they are level with the warehouse, and as last written.
SIGNATURES = ("published_copy", "published_files")


def publish(db: Database, target: Path) -> None:
    """Bring the DuckDB file `target`, and the Parquet files beside it, level with the warehouse."""
    # Beside the target, because a swap is atomic only within one file system.
    staging = target.with_name(".staging")
    _remove_tree(staging)
    for folder in (staging, target.with_name("parquet")):
        folder.mkdir(parents=True, exist_ok=True)
    marts, staged = read_marts(), staging / target.name
    with storage_faults("The published copy", REPUBLISH):
        signature = _signature(target, marts)
        level, intact = (scalar(db, f"SELECT signature FROM {table}") == signature for table in SIGNATURES)
        # Until both are written again, a kill makes the next publication start from nothing.
        db.execute("".join(f"DELETE FROM {table};" for table in SIGNATURES))
        if not level:
            settle_scores(db)
        try:
            if intact:
                shutil.copyfile(target, staged)
            outdated = [mart for mart in marts if mart.name in JOURNAL or not (level and intact)]
            _build(db, staged, outdated, target if intact else None)
        except BaseException:
            _remove_tree(staging)
            raise
        _swap_in(staging, target)
        for table in SIGNATURES:
            insert(db, table, {"signature": _signature(target, marts)})


def _build(db: Database, staged: Path, marts: Sequence[Mart], earlier: Path | None) -> None:
    """`earlier` is the published file that `staged` is a copy of, if it is one."""
    with attached(db, staged, "staged", f"(STORAGE_VERSION '{OLDEST_READER}')"):
        added = _added_runs(db) if earlier else None
        db.begin()
        try:
            for mart in marts:
                parquet = staged.with_name(f"{mart.name}.parquet")
                if earlier and mart.only_grows and added is not None:
                    _extend_table(db, mart, added, parquet, _parquet_of(earlier, mart))
                else:
                    _write_table(db, mart, parquet)
            db.commit()
        except BaseException:
            with suppress(duckdb.TransactionException):  # a failed commit has ended the transaction already
                db.rollback()
            raise
        db.execute("CHECKPOINT staged")


def _added_runs(db: Database) -> list[str] | None:
    """The runs whose editions the copy lacks. None if one that it has was changed, as by a release."""
    ours, theirs = (
        set(db.execute(f"SELECT run_id, source, official FROM {table}").fetchall())
        for table in ("editions", "staged.editions")
    )
    added = {run_id for run_id, *_ in ours - theirs}
    return sorted(added) if theirs <= ours and added.isdisjoint(run_id for run_id, *_ in theirs) else None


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
    if mart.only_grows:
        write_parquet(db.sql(f"FROM {table}").to_arrow_reader(ROWS_PER_GROUP), parquet)
    else:
        db.execute(f"COPY {table} TO {literal(parquet)} (FORMAT parquet)")


def _extend_table(db: Database, mart: Mart, runs: list[str], parquet: Path, earlier: Path) -> None:
    if not runs:
        return
    rows = f"FROM ({mart.query}) WHERE run_id IN ({', '.join(map(literal, runs))})"
    db.execute(f"INSERT INTO staged.{mart.name} {rows}")
    write_parquet(db.sql(rows).to_arrow_reader(ROWS_PER_GROUP), parquet, after=earlier)


def _parquet_of(target: Path, mart: Mart) -> Path:
    return target.with_name("parquet") / f"{mart.name}.parquet"


def _swap_in(staging: Path, target: Path) -> None:
    """All that takes time comes first, so that the files change editions within a moment of each other."""
    moves = {parquet: target.with_name("parquet") / parquet.name for parquet in staging.glob("*.parquet")}
    moves[staging / target.name] = target
    for staged in moves:
        with staged.open("rb+") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        staged.chmod(READ_ONLY)
    log_of(target).unlink(missing_ok=True)
    for staged, place in moves.items():
        _swap(staged, place)
    _remove_tree(staging)


def _swap(staged: Path, target: Path) -> None:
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
    files = [target, *(_parquet_of(target, mart) for mart in marts)]
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]
    return hashlib.sha256(repr((marts, stamps)).encode()).hexdigest()


def _remove_tree(folder: Path) -> None:
    for file in folder.glob("*"):
        file.chmod(0o644)  # Windows does not delete read-only files
    shutil.rmtree(folder, ignore_errors=True)
