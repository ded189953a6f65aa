"""Backups: each is one DuckDB file that holds the whole working database, models included."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from guestcast.errors import UsageError
from guestcast.warehouse.database import (
    SETTINGS,
    Database,
    StorageError,
    attached,
    connect,
    literal,
    log_of,
    now,
    remove_database,
    scalar,
    storage_faults,
)
from guestcast.warehouse.mirroring import flush, mirror, reclaim
from guestcast.workspace import Workspace

# Backups are numbered, because a clock that was wrong for one run would put their dates out of order.
NUMBERED = re.compile(r"guestcast-(\d{6})-")
# The ending of those that runs write. No other is ever pruned.
AUTOMATIC = "-automatic"
STAGED = ".backup-in-progress"
LAST_STORED = """
SELECT greatest(max(run_id), (SELECT max(run_id) FROM loads WHERE status = 'accepted')) FROM editions
"""


def stored_version(path: Path) -> int:
    """Return the format of the warehouse or backup at `path`."""
    with connect(path, read_only=True) as db:
        try:
            return int(scalar(db, "SELECT max(version) FROM migrations"))
        except duckdb.CatalogException as error:
            raise StorageError(
                f"{path} is not a guestcast warehouse or a backup of one, and was left as it is."
            ) from error


def backups_of(workspace: Workspace) -> list[Path]:
    """Return the workspace's backups from the oldest to the newest."""
    return sorted(workspace.backups.glob("guestcast-*.duckdb"), key=lambda path: (_number(path), path.name))


def back_up(db: Database, workspace: Workspace, out: Path | None = None) -> Path:
    """Write a backup to `out`, or else to the workspace's next backup. Returns its path."""
    out = out or _next_name(workspace)
    if out.exists():
        raise UsageError(f"{out} exists already. Choose another name for the backup.")
    with _staged(out) as staged:
        _copy_rows(db, staged)
    return out


def back_up_if_due(db: Database, workspace: Workspace, keep: int) -> Path | None:
    """Write an automatic backup if the last one is from another day and lacks a load or an edition."""
    earlier = [path for path in backups_of(workspace) if path.stem.endswith(AUTOMATIC)]
    stored = scalar(db, LAST_STORED)
    if not (keep and stored) or (earlier and _will_do(earlier[-1], stored)):
        return None
    backup = _next_name(workspace, AUTOMATIC)
    with _staged(backup) as staged:
        # The backup that would be deleted next is brought up to date instead, as long as another one remains.
        if len(earlier) >= max(keep, 2):
            reclaim(earlier[0], staged)
        db.execute("CHECKPOINT")
        # Windows lets nothing else read a file that DuckDB writes to. Elsewhere that frees DuckDB's lock on
        # it, so only a run's last step may do it.
        if os.name == "nt" or not mirror(db, workspace.database.stem, workspace.database, staged):
            _copy_rows(db, staged)
    for old in [*earlier, backup][:-keep]:
        old.unlink(missing_ok=True)
    return backup


def restore(workspace: Workspace, backup: Path) -> Path | None:
    """Put a backup in the working database's place. Returns where any replaced file went."""
    staged = workspace.scratch / "restored.duckdb"
    with storage_faults(backup.name), duckdb.connect(config=SETTINGS) as memory:
        memory.execute(f"ATTACH {literal(backup)} AS backup (READ_ONLY); USE backup")
        _copy_rows(memory, staged)
    with connect(staged) as db:
        db.execute("DELETE FROM published_copy")
    replaced = workspace.state / f"replaced-{now():%Y%m%d-%H%M%S-%f}.duckdb"
    for old, aside in ((log_of(workspace.database), log_of(replaced)), (workspace.database, replaced)):
        if old.exists():
            old.replace(aside)
    staged.replace(workspace.database)
    return replaced if replaced.exists() else None


def _number(backup: Path) -> int:
    """Zero for the backups of earlier releases, whose names have only a date."""
    return int(found[1]) if (found := NUMBERED.match(backup.name)) else 0


def _next_name(workspace: Workspace, ending: str = "") -> Path:
    number = 1 + max(map(_number, backups_of(workspace)), default=0)
    return workspace.backups / f"guestcast-{number:06}-{now():%Y%m%d-%H%M%S}{ending}.duckdb"


def _will_do(backup: Path, last_stored: str) -> bool:
    """Whether the backup is from today, or holds all that is stored."""
    if f"-{now():%Y%m%d}-" in backup.name:
        return True
    try:
        with connect(backup, read_only=True) as db:
            return scalar(db, LAST_STORED) == last_stored
    except (StorageError, duckdb.Error):
        return False


@contextmanager
def _staged(out: Path) -> Iterator[Path]:
    """Give the block a file to write, which gets the name `out` only once it is whole."""
    out.parent.mkdir(parents=True, exist_ok=True)
    staged = out.with_name(STAGED)
    remove_database(staged)
    try:
        yield staged
        flush(staged)
        staged.replace(out)
    finally:
        remove_database(staged)


def _copy_rows(db: Database, target: Path) -> None:
    """Write every table to a new file. That reads every row, so it fails on damage that matters."""
    remove_database(target)
    origin = scalar(db, "SELECT current_database()")
    with attached(db, target, "duplicate"):
        db.execute(f'COPY FROM DATABASE "{origin}" TO duplicate')
