"""Arguments that several commands share."""

import argparse
import os
import tomllib
from datetime import date, datetime
from pathlib import Path
from typing import Any

from guestcast.errors import UsageError
from guestcast.settings.source import Source
from guestcast.settings.workspace import LONGEST_HORIZON, read_toml, validated
from guestcast.workspace import Workspace


def day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2026-03-31") from None


def month(text: str) -> date:
    try:
        return datetime.strptime(text, "%Y-%m").date()
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a month such as 2026-03") from None


def horizon(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= LONGEST_HORIZON):
        raise argparse.ArgumentTypeError(f"the horizon is a number of months from 1 to {LONGEST_HORIZON}")
    return int(text)


def add_workspace_argument(parser: argparse.ArgumentParser) -> None:
    """Pass the result, `args.workspace`, to `Workspace.at`."""
    parser.add_argument(
        "--workspace",
        type=Path,
        default=os.environ.get(Workspace.VARIABLE, "."),
        metavar="DIR",
        help=f"the folder that holds guestcast.toml (default: ${Workspace.VARIABLE}, or this folder)",
    )


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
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
        type=_setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="one setting, as in guestcast.toml; may be repeated",
    )


def source_of(args: argparse.Namespace) -> Source:
    values = _source_table(args.settings, args.source) if args.settings else {}
    for setting in args.set:
        values |= setting
    values |= {key: getattr(args, key) for key in ("preset", "encoding") if getattr(args, key)}
    source = validated(Source, values, str(args.settings or "the command line"))
    return source if args.preset else source.located(settings_folder(args))


def settings_folder(args: argparse.Namespace) -> Path:
    """Where the paths in a source's settings start from."""
    return args.settings.parent if args.settings else Path()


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


def _setting(text: str) -> dict[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        # The shell has taken the quotes off a piece of text.
        return {key.strip(): value.strip()}
