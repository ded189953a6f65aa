"""`guestcast init`."""

import argparse
from pathlib import Path

from guestcast.errors import UsageError
from guestcast.workspace import CONFIGURATION_FILE

TEMPLATE = Path(__file__).with_name("template.toml")
INBOXES = ("inbox/arrivals", "inbox/bookings")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, default=".", metavar="DIR", help="default: this folder"
    )


def run(args: argparse.Namespace) -> int:
    configuration = args.folder / CONFIGURATION_FILE
    if configuration.exists():
        raise UsageError(f"{configuration} exists already, and was left as it is.")
    for inbox in INBOXES:
        (args.folder / inbox).mkdir(parents=True, exist_ok=True)
    configuration.write_bytes(TEMPLATE.read_bytes())
    print(
        f"Wrote {configuration}. Put files in {' or '.join(str(args.folder / inbox) for inbox in INBOXES)}, "
        f"then start `guestcast run --workspace {args.folder}`."
    )
    return 0
