"""Connections and transactions, and DuckDB's failures in users' words."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from guestcast.errors import GuestcastError

if TYPE_CHECKING:
    import pandas as pd

Database = duckdb.DuckDBPyConnection

SETTINGS: dict[str, Any] = {
    # Nothing here needs an extension that is not built in, so DuckDB never goes to the network.
    "autoinstall_known_extensions": False,
    # By default it fills 80% of the memory with cached history, beside the frames and models of the run.
    "memory_limit": "1GB",
    "threads": min(os.cpu_count() or 1, 4),  # each needs a share of that memory
    # Trying it on each column of text takes a fifth of the time of publishing, and dictionaries suit them.
    "disabled_compression_methods": "fsst",
}
IDLE_MEMORY = "128MB"
STORAGE_FAULTS = (
    duckdb.IOException,
    duckdb.FatalException,
    duckdb.OutOfMemoryException,
    duckdb.SerializationException,
    duckdb.TransactionException,
)
RESTORE = "`guestcast restore` brings back a backup"
REPUBLISH = "delete it, and the next `guestcast run` publishes it again"


class StorageError(GuestcastError):
    """A database file could not be read or written."""


@contextmanager
def connect(path: Path, read_only: bool = False, repair: str = RESTORE) -> Iterator[Database]:
    """Open a database file for the block. `repair` is the advice if it turns out damaged."""
    with storage_faults(path.name, repair), duckdb.connect(path, read_only=read_only, config=SETTINGS) as db:
        db.execute("SET enable_progress_bar = false")
        yield db


@contextmanager
def attached(db: Database, path: Path, name: str, options: str = "") -> Iterator[None]:
    """Let the block's queries use another database file under `name`."""
    db.execute(f"ATTACH {literal(path)} AS {name} {options}")
    try:
        yield
    finally:
        db.execute(f"DETACH {name}")


def log_of(database: Path) -> Path:
    """Return the path of a database file's write-ahead log."""
    return database.with_name(f"{database.name}.wal")


def remove_database(database: Path) -> None:
    """Delete a database file and its log, if they exist."""
    database.unlink(missing_ok=True)
    log_of(database).unlink(missing_ok=True)


@contextmanager
def storage_faults(what: str, repair: str = RESTORE) -> Iterator[None]:
    """Turn the block's disk and memory faults into a StorageError on `what`. `repair` mends damage."""
    try:
        yield
    except duckdb.Error as error:
        # A failed checksum has no class of its own.
        if not isinstance(error, STORAGE_FAULTS) and type(error) is not duckdb.Error:
            raise
        cause = str(error).splitlines()[0]
        raise StorageError(f"{what} could not be used. {_fix(cause, repair)} DuckDB says: {cause}") from error


def _fix(cause: str, repair: str) -> str:
    cause = cause.lower()
    if any(words in cause for words in ("no space left", "file too large", "quota")):
        return "The disk is full: free some space and run again."
    if any(words in cause for words in ("permission denied", "read-only file")):
        return "Give this user write access to the workspace and run again."
    if "out of memory" in cause:
        return "There is too much data for one step: split the largest source in two."
    if "lock" in cause.split():
        return "Another program has it open: close it, and point BI tools at published/ instead."
    return f"It seems damaged, and was left as it is: {repair}."


@contextmanager
def transaction(db: Database, outdates_publication: bool = True) -> Iterator[None]:
    """Commit the block's writes together or not at all, and mark the published copy as outdated.

    Only writes to the tables that every publication refreshes may leave that mark off.
    """
    with storage_faults("The warehouse"):
        db.begin()
        try:
            yield
            if outdates_publication:
                db.execute("DELETE FROM published_copy")
        except BaseException:
            db.rollback()
            raise
        db.commit()
    release_memory(db)


def release_memory(db: Database) -> None:
    """Give the blocks that DuckDB has cached back to the system, before work that needs no database."""
    with suppress(duckdb.OutOfMemoryException):
        db.execute(f"SET memory_limit = '{IDLE_MEMORY}'")
    db.execute(f"SET memory_limit = '{SETTINGS['memory_limit']}'")


def append(db: Database, table: str, rows: pd.DataFrame, **constants: Any) -> None:
    """Add a frame's rows by column name, with `constants` in the columns that the frame lacks."""
    if rows.empty:
        return
    extra = "".join(f", ${name} AS {name}" for name in constants)
    with registered(db, "incoming", rows):
        db.execute(f"INSERT INTO {table} BY NAME SELECT *{extra} FROM incoming", constants)


@contextmanager
def registered(db: Database, name: str, rows: pd.DataFrame) -> Iterator[None]:
    """Let the block's queries read a frame as a table."""
    db.register(name, rows)
    try:
        yield
    finally:
        db.unregister(name)


def insert(db: Database, table: str, row: Mapping[str, Any]) -> None:
    """Add one row, given by column name."""
    db.execute(
        f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
    )


def records(db: Database, query: str, parameters: Any = None) -> list[dict[str, Any]]:
    """Return a query's rows as dictionaries."""
    result = db.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def frame(db: Database, query: str, parameters: Any = None, categories: Sequence[str] = ()) -> pd.DataFrame:
    """Return a query's rows as a frame, with dates as datetime64, and the named columns as categoricals."""
    # By way of Arrow, millions of texts never become Python objects.
    table = db.sql(query, params=parameters).to_arrow_table()
    rows = table.to_pandas(date_as_object=False, categories=categories)
    return rows.astype(dict.fromkeys(rows.select_dtypes("datetime"), "datetime64[us]"))


def scalar(db: Database, query: str, parameters: Any = None) -> Any:
    """Return the first value of the first row, or None where there is no row."""
    rows = db.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


def literal(text: object) -> str:
    """Return text as a quoted SQL string, for statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def now() -> datetime:
    """Return the time in UTC without a zone, which every BI driver reads alike."""
    return datetime.now(UTC).replace(tzinfo=None)
