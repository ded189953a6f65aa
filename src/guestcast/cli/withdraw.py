"""`guestcast withdraw`."""

import argparse

from guestcast.cli import arguments
from guestcast.pipeline.amendments import withdraw
from guestcast.pipeline.run import writing
from guestcast.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_workspace_argument(parser)
    parser.add_argument(
        "loads", nargs="+", metavar="LOAD", help="a load_id from the `loads` table, or the file's name"
    )
    parser.add_argument("--undo", action="store_true", help="make a withdrawn load count again")


def run(args: argparse.Namespace) -> int:
    with writing(Workspace.at(args.workspace), "withdraw") as run:
        withdraw(run, args.loads, args.undo)
    print(run.journal.summary())
    return 0
