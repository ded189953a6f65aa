"""`guestcast withdraw`."""

import argparse

from guestcast.api.workspace import Workspace
from guestcast.cli import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_workspace_argument(parser)
    parser.add_argument(
        "loads", nargs="+", metavar="LOAD", help="a load_id from the `loads` table, or the file's name"
    )
    parser.add_argument("--undo", action="store_true", help="reinstate a withdrawn load")


def run(args: argparse.Namespace) -> int:
    print(Workspace(args.workspace).withdraw(*args.loads, undo=args.undo))
    return 0
