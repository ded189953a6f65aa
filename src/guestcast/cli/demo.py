"""`guestcast demo`."""

import argparse
import logging
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from guestcast.cli.run import run_and_tell
from guestcast.demo.story import CONFIGURATION, deliveries
from guestcast.errors import UsageError
from guestcast.flows.direct import orchestrated
from guestcast.workspace import CONFIGURATION_FILE, Workspace

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default="demo", metavar="DIR", help="default: demo")


def run(args: argparse.Namespace) -> int:
    workspace = _demo_workspace(args.folder)
    # A demo that has run before only runs once more, and keeps whatever the user has changed in it.
    days: Iterable[date] = (
        [workspace.today()]
        if workspace.published_database.exists()
        else deliveries(workspace.folder, workspace.today())
    )
    with orchestrated(workspace):
        for day in days:
            log.info("\nThe run of %s", day)
            if status := run_and_tell(workspace, day):
                return status
    print(f"\nSee {workspace.reports}, or the dashboard: guestcast serve --workspace {args.folder}")
    return 0


def _demo_workspace(folder: Path) -> Workspace:
    configuration, text = folder / CONFIGURATION_FILE, CONFIGURATION.read_bytes()
    if not (configuration.is_file() and configuration.read_bytes().startswith(text.splitlines()[0])):
        if folder.exists() and any(not each.name.startswith(".") for each in folder.iterdir()):
            raise UsageError(f"{folder} holds other files. Give the demo a new or empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        configuration.write_bytes(text)
    return Workspace.at(folder)
