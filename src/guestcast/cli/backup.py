"""`guestcast backup`."""

import argparse
from pathlib import Path

from guestcast.cli import arguments
from guestcast.errors import GuestcastError
from guestcast.warehouse.backups import back_up
from guestcast.warehouse.schema import opened
from guestcast.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_workspace_argument(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: a dated file in backups/")


def run(args: argparse.Namespace) -> int:
    workspace = Workspace.at(args.workspace)
    if not workspace.database.exists():
        raise GuestcastError(f"There is no warehouse to back up at {workspace.database}.")
    with opened(workspace) as db:
        print(f"Backed up to {back_up(db, workspace, args.out)}")
    return 0
