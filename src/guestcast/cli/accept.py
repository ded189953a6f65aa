"""`guestcast accept`."""

import argparse

from guestcast.api.workspace import Workspace
from guestcast.cli import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_workspace_argument(parser)
    parser.add_argument(
        "loads",
        nargs="+",
        metavar="LOAD",
        help="the load_id that the hold's message gives, or the file's name",
    )


def run(args: argparse.Namespace) -> int:
    print(Workspace(args.workspace).accept(*args.loads))
    return 0
