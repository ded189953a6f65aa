"""`guestcast release`."""

import argparse

from guestcast.api.workspace import Workspace
from guestcast.cli import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_workspace_argument(parser)
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help="default: every source")
    parser.add_argument("--edition", metavar="RUN_ID", help="default: the latest")


def run(args: argparse.Namespace) -> int:
    print(Workspace(args.workspace).release(*args.sources, edition=args.edition))
    return 0
