"""`guestcast restore`."""

import argparse
from pathlib import Path

from guestcast.cli import arguments
from guestcast.errors import UsageError
from guestcast.warehouse.backups import backups_of, restore
from guestcast.warehouse.publishing import publish
from guestcast.warehouse.schema import opened, supported_version
from guestcast.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_workspace_argument(parser)
    parser.add_argument(
        "backup", nargs="?", type=Path, metavar="FILE", help="default: the newest in backups/"
    )


def run(args: argparse.Namespace) -> int:
    workspace = Workspace.at(args.workspace)
    backup = args.backup or next(reversed(backups_of(workspace)), None)
    if backup is None or not backup.is_file():
        raise UsageError(f"There is no backup at {backup or workspace.backups}.")
    supported_version(backup)
    with workspace.locked():
        replaced = restore(workspace, backup)
        with opened(workspace) as db:
            publish(db, workspace.published_database)
    print(
        f"Restored {backup}." + (f" The database that it replaced is kept as {replaced}." if replaced else "")
    )
    return 0
