"""`guestcast serve`."""

import argparse
from contextlib import suppress

from guestcast.cli import arguments
from guestcast.flows.server import LOOPBACK, PASSWORD
from guestcast.flows.serving import serve
from guestcast.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_workspace_argument(parser)
    parser.add_argument("--host", default=LOOPBACK, help=f"an address other than loopback needs ${PASSWORD}")
    parser.add_argument("--port", type=int, default=4200, help="default: %(default)s")


def run(args: argparse.Namespace) -> int:
    with suppress(KeyboardInterrupt):
        serve(Workspace.at(args.workspace), args.host, args.port)
    return 0
