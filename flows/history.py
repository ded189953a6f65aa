"""The dashboard's history in a workspace. It is only a record, so it must never stand in a run's way."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from guestcast.workspace import Workspace

log = logging.getLogger(__name__)


@contextmanager
def opening(workspace: Workspace, home: Path) -> Iterator[dict[str, str]]:
    """Check the history in `home` around a server's start, and give the settings for its upkeep."""
    if home != workspace.prefect_home:
        yield {}  # a PREFECT_HOME of the user's holds other flows' history too
        return
    marker, database = home / "started-with", home / "prefect.db"
    with FileLock(home / "starting.lock"):
        # With no marker, a first start was killed and has left half a database.
        if not (marker.exists() and _is_sound(database)):
            for file in (marker, *home.glob(f"{database.name}*")):
                file.unlink(missing_ok=True)
        migrated = marker.exists() and marker.read_text() == version("prefect")
        days = 31 * workspace.configuration.keep.months
        yield {
            "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": str(not migrated),
            "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
            "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": f"P{days}D",
        }
        if not migrated:
            marker.write_text(version("prefect"))


def _is_sound(database: Path) -> bool:
    if not database.exists():
        return False
    try:
        with closing(sqlite3.connect(database)) as db:
            (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.OperationalError:
        return True  # busy, read-only or out of space, which says nothing of the file
    except sqlite3.DatabaseError as error:
        verdict = error
    if verdict != "ok":
        log.warning("The dashboard's history is damaged (%s), and starts afresh.", verdict)
    return verdict == "ok"
