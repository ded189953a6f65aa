"""Opening the working database: creating it, migrating it, and refusing one that must not be touched."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from guestcast.warehouse.backups import back_up, stored_version
from guestcast.warehouse.database import Database, StorageError, connect, insert, now, transaction
from guestcast.workspace import Workspace

# One folder per format version, whose files run in the order of their names.
MIGRATIONS = Path(__file__).parent / "migrations"

log = logging.getLogger(__name__)


@contextmanager
def opened(workspace: Workspace) -> Iterator[Database]:
    """Open the working database under the workspace's lock, creating or migrating it first if need be."""
    with workspace.locked():
        if not workspace.database.exists():
            _create(workspace)
        version = supported_version(workspace.database)
        with connect(workspace.database) as db:
            # What a killed run had spilled goes with the rest of its scratch files.
            db.execute("SET temp_directory = ?", [str(workspace.scratch / "spill")])
            if version < len(_migrations()):
                log.info("Upgrading the warehouse. Its backup is %s.", back_up(db, workspace))
                _migrate(db, version)
            yield db


def supported_version(path: Path) -> int:
    """Return the format of the database at `path`, or raise StorageError if it is too new."""
    version, latest = stored_version(path), len(_migrations())
    if version > latest:
        raise StorageError(
            f"{path} is from a newer guestcast (format {version}; this one reads up to {latest}), "
            "and was left as it is. Upgrade guestcast."
        )
    return version


def create_tables(db: Database) -> None:
    """Give an empty database the tables of the current format."""
    db.execute("CREATE TABLE migrations (version INTEGER NOT NULL, applied_at TIMESTAMP NOT NULL)")
    _migrate(db, 0)


def _migrations() -> list[Path]:
    return sorted(MIGRATIONS.glob("[0-9]*"))


def _create(workspace: Workspace) -> None:
    if workspace.published_database.exists():
        raise StorageError(
            f"{workspace.database} is missing, though this workspace has published before. Bring it back "
            "with `guestcast restore`, or move published/ away to start again with no history."
        )
    # Built apart, so that a file in the database's place is never half made.
    staged = workspace.scratch / workspace.database.name
    with connect(staged) as db:
        create_tables(db)
    staged.replace(workspace.database)


def _migrate(db: Database, version: int) -> None:
    with transaction(db):
        for number, folder in enumerate(_migrations()[version:], start=version + 1):
            for script in sorted(folder.glob("*.sql")):
                db.execute(script.read_text(encoding="utf-8"))
            insert(db, "migrations", {"version": number, "applied_at": now()})
