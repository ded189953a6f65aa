"""`guestcast report`. It reads the published copy, so it works during a run."""

import argparse

from guestcast.api.workspace import Workspace
from guestcast.cli import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_workspace_argument(parser)


def run(args: argparse.Namespace) -> int:
    for file in Workspace(args.workspace).report():
        print(file)
    return 0
