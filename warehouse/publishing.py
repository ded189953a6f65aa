"""The published copy: built apart, then swapped in, so that readers never block it or see half of it."""

import hashlib
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import duckdb

from guestcast.warehouse.catalogue import Mart, read_marts
from guestcast.warehouse.database import (
    REPUBLISH,
    Database,
    attached,
    literal,
    log_of,
    scalar,
    storage_faults,
    transaction,
)
from guestcast.warehouse.mirroring import mirror, reclaim
from guestcast.warehouse.parquet import Part, read_parts, write_parquet
from guestcast.warehouse.scores import settle_scores
from guestcast.warehouse.swapping import PREVIOUS, STAGING, clear_staging, swap_in

# BI drivers bundle old DuckDB versions, which cannot open the current format.
OLDEST_READER = "v1.0.0"
# These change in every run. When nothing else has, the other tables are carried over as they are.
JOURNAL = ("alerts", "publication", "runs", "sources")
ROWS_PER_GROUP = 122_880  # as DuckDB writes them
# A replaced file of history is kept from this size on, for the next publication to bring up to date.
SMALLEST_SPARE_BYTES = 2**26
# The tables that describe the published files: while they are level with the warehouse, and as last written.
SIGNATURES = ("published_copy", "published_files")
# The first run whose editions the copy lacks, or has as they were before a release.
FIRST_RUN_CHANGED = """
SELECT min(run_id) FROM editions AS ours FULL JOIN staged.editions AS theirs USING (source, run_id, official)
WHERE ours.run_id IS NULL OR theirs.run_id IS NULL
"""


def publish(db: Database, target: Path) -> None:
    """Bring the DuckDB file `target`, and the Parquet files beside it, level with the warehouse."""
    marts, folder = read_marts(), target.parent
    # The DuckDB file is last, so that it is a link for the shortest time.
    places = [*(_parquet_of(folder, mart) for mart in marts), target]
    clear_staging(folder, places)
    for made in (folder / STAGING, places[0].parent):
        made.mkdir(parents=True, exist_ok=True)
    try:
        _stage(db, target, marts, _signature(marts, places))
        log_of(target).unlink(missing_ok=True)
        swap_in(folder, [place for place in places if (folder / STAGING / place.name).exists()])
        with transaction(db, outdates_publication=False):
            for table in SIGNATURES:
                db.execute(f"TRUNCATE {table}; INSERT INTO {table} VALUES (?)", [_signature(marts, places)])
    finally:
        clear_staging(folder, places)
        _prune_spares(folder, {target.name, *(f"{mart.name}.parquet" for mart in marts if mart.only_grows)})


def _stage(db: Database, target: Path, marts: Sequence[Mart], signature: str) -> None:
    """Write the files that have to change into STAGING."""
    level, intact = (scalar(db, f"SELECT signature FROM {table}") == signature for table in SIGNATURES)
    if not level:
        settle_scores(db)
    staged = target.parent / STAGING / target.name
    with storage_faults("The published copy", REPUBLISH):
        if not (intact := intact and _copied(db, target, staged)):
            staged.unlink(missing_ok=True)
        outdated = [mart for mart in marts if mart.name in JOURNAL or not (level and intact)]
        with attached(db, staged, "staged", f"(STORAGE_VERSION '{OLDEST_READER}')"):
            _build(db, target.parent, outdated, intact)


def _copied(db: Database, target: Path, staged: Path) -> bool:
    reclaim(target.parent / PREVIOUS / target.name, staged)
    with suppress(duckdb.Error), attached(db, target, "published", "(READ_ONLY)"):
        return mirror(db, "published", target, staged)
    return False


def _build(db: Database, folder: Path, marts: Sequence[Mart], has_history: bool) -> None:
    since = scalar(db, FIRST_RUN_CHANGED) if has_history else None
    db.begin()
    try:
        for mart in marts:
            if not (mart.only_grows and has_history):
                _write_table(db, mart, folder)
            elif since:
                _extend_table(db, mart, folder, since)
        db.execute("COMMIT; CHECKPOINT staged")
    except BaseException:
        with suppress(duckdb.TransactionException):  # a failed commit has ended the transaction already
            db.rollback()
        raise


def _write_table(db: Database, mart: Mart, folder: Path) -> None:
    """Tables and never views, which each reader would bind again in its own way."""
    table = f"staged.{mart.name}"
    db.execute(f"CREATE OR REPLACE TABLE {table} AS {mart.query}")
    columns = [name for name, *_ in db.execute(f"DESCRIBE {table}").fetchall()]
    comments = (f'COMMENT ON COLUMN {table}."{name}" IS {literal(mart.comments[name])}' for name in columns)
    db.execute(";".join([f"COMMENT ON TABLE {table} IS {literal(mart.description)}", *comments]))
    if mart.only_grows:
        _write_history(db, mart, folder, kept=[])
    else:
        db.execute(f"COPY {table} TO {literal(folder / STAGING / f'{mart.name}.parquet')} (FORMAT parquet)")


def _extend_table(db: Database, mart: Mart, folder: Path, since: str) -> None:
    """Write the rows of the runs from `since` on, and keep the others."""
    db.execute(f"DELETE FROM staged.{mart.name} WHERE run_id >= ?", [since])
    db.execute(f"INSERT INTO staged.{mart.name} FROM ({mart.query}) WHERE run_id >= ?", [since])
    parquet = _parquet_of(folder, mart)
    reclaim(folder / PREVIOUS / parquet.name, folder / STAGING / parquet.name)
    _write_history(db, mart, folder, [part for part in read_parts(parquet) if part.last_run_id < since])


def _write_history(db: Database, mart: Mart, folder: Path, kept: Sequence[Part]) -> None:
    last_run_id = scalar(db, "SELECT coalesce(max(run_id), '') FROM editions")
    query = f"FROM staged.{mart.name} WHERE run_id > {literal(kept[-1].last_run_id if kept else '')}"
    # Left open, as after a full disk, the reader would block every later query.
    with db.sql(query).to_arrow_reader(ROWS_PER_GROUP) as rows:
        write_parquet(rows, last_run_id, folder / STAGING / f"{mart.name}.parquet", kept)


def _parquet_of(folder: Path, mart: Mart) -> Path:
    return folder / "parquet" / f"{mart.name}.parquet"


def _signature(marts: Sequence[Mart], places: Sequence[Path]) -> str:
    """Changes when the tables' definitions do, or when anyone touches or removes a published file."""
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in places if file.exists()]
    return hashlib.sha256(repr((marts, stamps)).encode()).hexdigest()


def _prune_spares(folder: Path, histories: Collection[str]) -> None:
    """Keep only the large files with history in them, and only where `reclaim` can take them."""
    for file in (folder / PREVIOUS).glob("*"):
        if (
            sys.platform != "linux"
            or file.name not in histories
            or file.stat().st_size < SMALLEST_SPARE_BYTES
        ):
            file.unlink()
    with suppress(OSError):  # it is missing, or holds a spare
        (folder / PREVIOUS).rmdir()
