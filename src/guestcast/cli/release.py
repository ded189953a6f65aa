"""`guestcast release`."""

import argparse

from guestcast.cli import arguments
from guestcast.pipeline.amendments import release
from guestcast.pipeline.run import writing
from guestcast.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_workspace_argument(parser)
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help="default: every source")
    parser.add_argument("--edition", metavar="RUN_ID", help="default: the latest")


def run(args: argparse.Namespace) -> int:
    with writing(Workspace.at(args.workspace), "release") as run:
        release(run, args.sources, args.edition)
    print(run.journal.summary())
    return 0
