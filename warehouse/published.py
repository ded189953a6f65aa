"""Reading the published copy, which works while a run holds the warehouse."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import duckdb

from guestcast.errors import GuestcastError, UsageError
from guestcast.warehouse.database import REPUBLISH, Database, connect, frame, records
from guestcast.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def published_copy(workspace: Workspace) -> Iterator[Database]:
    """Open the published copy, read-only, for the block."""
    if not workspace.published_database.exists():
        raise GuestcastError("Nothing has been published yet. Start with `guestcast run`.")
    with connect(workspace.published_database, read_only=True, repair=REPUBLISH) as db:
        yield db


def read_table(db: Database, name: str) -> pd.DataFrame:
    """Return the whole of the published table of this name."""
    refuse_unknown_table(name, [table for (table,) in db.execute("SHOW TABLES").fetchall()])
    return frame(db, f'FROM "{name}"')


def refuse_unknown_table(name: str, tables: Collection[str]) -> None:
    """Raise UsageError unless `name` is among the tables."""
    if name not in tables:
        raise UsageError(f"There is no table {name!r}. The tables are: {', '.join(tables)}.")


def answer(db: Database, sql: str, parameters: Sequence[Any]) -> pd.DataFrame:
    """Return the result of a user's query. A mistake in it is a UsageError."""
    try:
        return frame(db, sql, parameters)
    except (duckdb.ProgrammingError, duckdb.DataError) as error:
        raise UsageError(f"The query failed: {error}") from error


def last_run(db: Database) -> dict[str, Any] | None:
    """Return the newest row of `runs`, if there is one."""
    return next(iter(records(db, "FROM runs ORDER BY run_id DESC LIMIT 1")), None)


def source_states(db: Database) -> list[dict[str, Any]]:
    """Return the rows of `sources`."""
    return records(db, "FROM sources ORDER BY source")


def open_alerts(db: Database) -> list[dict[str, Any]]:
    """Return the open alerts, the most important first."""
    return records(db, "FROM alerts WHERE status = 'open' AND kind = 'published' ORDER BY rank")
