"""`guestcast report`. It reads the published copy, so it works during a run."""

import argparse

from guestcast.cli import arguments
from guestcast.pipeline.report import write_report
from guestcast.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_workspace_argument(parser)


def run(args: argparse.Namespace) -> int:
    for file in write_report(Workspace.at(args.workspace)):
        print(file)
    return 0
