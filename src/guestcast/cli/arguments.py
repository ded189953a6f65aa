"""Arguments that several commands share."""

import argparse
import os
from datetime import date, datetime
from functools import reduce
from pathlib import Path
from typing import Any

from guestcast.cli.assignments import assignment, merged
from guestcast.errors import UsageError
from guestcast.settings.base import LONGEST_HORIZON
from guestcast.settings.source import Source
from guestcast.settings.workspace import read_toml, validated
from guestcast.workspace import Workspace


def day(text: str) -> date:
    """Parse an argument such as 2026-03-31."""
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2026-03-31") from None


def month(text: str) -> date:
    """Parse an argument such as 2026-03 to the month's first day."""
    try:
        return datetime.strptime(text, "%Y-%m").date()
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a month such as 2026-03") from None


def horizon(text: str) -> int:
    """Parse a number of months ahead."""
    if not (text.isdecimal() and 1 <= int(text) <= LONGEST_HORIZON):
        raise argparse.ArgumentTypeError(f"the horizon is a number of months from 1 to {LONGEST_HORIZON}")
    return int(text)


def add_workspace_argument(parser: argparse.ArgumentParser) -> None:
    """Add `--workspace`, whose value is for `Workspace.at`."""
    parser.add_argument(
        "--workspace",
        type=Path,
        default=os.environ.get(Workspace.VARIABLE, "."),
        metavar="DIR",
        help=f"the folder that holds guestcast.toml (default: ${Workspace.VARIABLE}, or this folder)",
    )


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the file to read and the options that give its settings; see `settings_of`."""
    parser.add_argument("file", type=_existing_file, metavar="FILE", help="arrivals or bookings")
    parser.add_argument("--preset", metavar="NAME", help="a named description of the file's layout")
    parser.add_argument("--encoding", metavar="NAME", help="the text encoding, if not UTF-8")
    parser.add_argument(
        "--settings",
        type=_existing_file,
        metavar="FILE.toml",
        help="a source's settings: a guestcast.toml, or the lines that `check` prints",
    )
    parser.add_argument("--source", metavar="NAME", help="which source of --settings, if it has several")
    parser.add_argument(
        "--set",
        type=assignment,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="one setting, as in guestcast.toml; quotes may be left out, and it may be repeated",
    )


def settings_of(args: argparse.Namespace) -> dict[str, Any]:
    """Return the source's settings from `--settings`, `--set` and the options, the later over the earlier."""
    values = _source_table(args.settings, args.source) if args.settings else {}
    if args.settings:
        values |= validated(Source, values, str(args.settings)).paths_from(args.settings.parent)
    options = {key: getattr(args, key) for key in ("preset", "encoding") if getattr(args, key)}
    return reduce(merged, [*args.set, options], values)


def source_of(args: argparse.Namespace) -> Source:
    """Return the validated result of `settings_of`."""
    return validated(Source, settings_of(args), "the command line")


def _source_table(path: Path, name: str | None) -> dict[str, Any]:
    table = read_toml(path)
    if "sources" not in table:
        return table
    sources = table["sources"]
    if name is None and len(sources) == 1:
        (name,) = sources
    if name not in sources:
        raise UsageError(f"Choose one of the sources in {path} with --source: {', '.join(sources)}.")
    return sources[name]


def _existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {text}")
    return Path(text)
