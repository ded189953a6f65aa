"""Whole copies of the working database, models included."""

from datetime import datetime
from pathlib import Path

import duckdb

from guestcast.errors import UsageError
from guestcast.warehouse.database import (
    SETTINGS,
    Database,
    StorageError,
    connect,
    literal,
    now,
    scalar,
    storage_faults,
)
from guestcast.workspace import Workspace

# Names sort by time. Those that runs write have an ending of their own, so that no other is ever pruned.
DATED = "guestcast-%Y%m%d-%H%M%S-%f.duckdb"
AUTOMATIC = "guestcast-%Y%m%d-%H%M%S-%f-automatic.duckdb"
LAST_STORED = """
SELECT greatest(max(created_at), (SELECT max(loaded_at) FROM loads WHERE status = 'accepted')) FROM editions
"""


def stored_version(path: Path) -> int:
    with connect(path, read_only=True) as db:
        try:
            return int(scalar(db, "SELECT max(version) FROM migrations"))
        except duckdb.CatalogException as error:
            raise StorageError(
                f"{path} is not a guestcast warehouse or a backup of one, and was left as it is."
            ) from error


def back_up(db: Database, workspace: Workspace, out: Path | None = None) -> Path:
    out = out or workspace.backups / now().strftime(DATED)
    if out.exists():
        raise UsageError(f"{out} exists already. Choose another name for the backup.")
    out.parent.mkdir(parents=True, exist_ok=True)
    staged = out.with_name(".backup-in-progress")
    try:
        _copy(db, staged)
        staged.replace(out)
    finally:
        _remove(staged)
    return out


def back_up_if_due(db: Database, workspace: Workspace, keep: int) -> Path | None:
    """Once a day at most, and only with data or an edition that the last automatic backup lacks."""
    earlier = sorted(workspace.backups.glob("guestcast-*[0-9]-automatic.duckdb"))
    last = datetime.strptime(earlier[-1].name, AUTOMATIC) if earlier else datetime.min
    if not keep or last.date() == now().date() or (scalar(db, LAST_STORED) or last) <= last:
        return None
    backup = back_up(db, workspace, workspace.backups / now().strftime(AUTOMATIC))
    for old in [*earlier, backup][:-keep]:
        old.unlink()
    return backup


def restore(workspace: Workspace, backup: Path) -> Path | None:
    """Put a backup in the working database's place. Returns where any replaced file went."""
    staged = workspace.scratch / "restored.duckdb"
    with storage_faults(backup.name), duckdb.connect(config=SETTINGS) as memory:
        memory.execute(f"ATTACH {literal(backup)} AS backup (READ_ONLY); USE backup")
        _copy(memory, staged)
    with connect(staged) as db:
        db.execute("DELETE FROM published_copy")
    replaced = workspace.state / f"replaced-{now():%Y%m%d-%H%M%S-%f}.duckdb"
    for old, aside in ((log_of(workspace.database), log_of(replaced)), (workspace.database, replaced)):
        if old.exists():
            old.replace(aside)
    staged.replace(workspace.database)
    return replaced if replaced.exists() else None


def log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


def _copy(db: Database, target: Path) -> None:
    """Row by row and not byte by byte, so that damage fails the copy and is never passed on."""
    _remove(target)
    origin = scalar(db, "SELECT current_database()")
    db.execute(f"ATTACH {literal(target)} AS duplicate")
    try:
        db.execute(f'COPY FROM DATABASE "{origin}" TO duplicate')
    finally:
        db.execute("DETACH duplicate")


def _remove(database: Path) -> None:
    database.unlink(missing_ok=True)
    log_of(database).unlink(missing_ok=True)
