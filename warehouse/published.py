"""Reading the published copy, which works while a run holds the warehouse."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from guestcast.errors import GuestcastError
from guestcast.warehouse.database import REPUBLISH, Database, connect, records
from guestcast.workspace import Workspace


@contextmanager
def published_copy(workspace: Workspace) -> Iterator[Database]:
    if not workspace.published_database.exists():
        raise GuestcastError("Nothing has been published yet. Start with `guestcast run`.")
    with connect(workspace.published_database, read_only=True, repair=REPUBLISH) as db:
        yield db


def last_run(db: Database) -> dict[str, Any] | None:
    return next(iter(records(db, "FROM runs ORDER BY run_id DESC LIMIT 1")), None)


def source_states(db: Database) -> list[dict[str, Any]]:
    return records(db, "FROM sources ORDER BY source")


def open_alerts(db: Database) -> list[dict[str, Any]]:
    return records(db, "FROM alerts WHERE status = 'open' AND kind = 'published' ORDER BY rank")
