"""`guestcast init`: a new workspace, or a source made from a file or an address."""

import argparse
import filecmp
import os
import re
import shutil
import tempfile
from functools import reduce
from pathlib import Path
from typing import Any

import tomli_w

from guestcast.cli.assignments import assignment, merged
from guestcast.errors import UsageError
from guestcast.settings.source import Source
from guestcast.settings.workspace import read_toml, validated
from guestcast.sources.web.credentials import with_variables
from guestcast.workspace import CONFIGURATION_FILE

TEMPLATE = Path(__file__).with_name("template.toml")
EXAMPLE_SOURCES = "# Monthly statistics"  # where the template's own sources begin
INBOXES = ("inbox/arrivals", "inbox/bookings")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="default: this folder")
    parser.add_argument(
        "--from",
        dest="origin",
        metavar="FILE_OR_ADDRESS",
        help="read it, and write a source for it; an existing guestcast.toml gains the source",
    )
    parser.add_argument("--name", help="the source's name (default: arrivals or bookings)")
    parser.add_argument(
        "--set",
        type=assignment,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="one setting of the source, such as link, preset or encoding; it may be repeated",
    )


def run(args: argparse.Namespace) -> int:
    folder, origin = args.folder, args.origin
    if origin is None and ("://" in folder or Path(folder).is_file()):
        folder, origin = ".", folder
    if origin is None and (args.set or args.name):
        raise UsageError("--set and --name describe a source, so they need --from FILE_OR_ADDRESS.")
    if origin is None:
        _write_template(Path(folder))
    else:
        _add_source(Path(folder), origin, args.name, reduce(merged, args.set, {}))
    return 0


def _write_template(folder: Path) -> None:
    configuration = folder / CONFIGURATION_FILE
    if configuration.exists():
        raise UsageError(f"{configuration} exists already, and was left as it is.")
    for inbox in INBOXES:
        (folder / inbox).mkdir(parents=True, exist_ok=True)
    configuration.write_bytes(TEMPLATE.read_bytes())
    print(
        f"Wrote {configuration}. Put files in {' or '.join(str(folder / inbox) for inbox in INBOXES)}, "
        f"then start `guestcast run --workspace {folder}`."
    )


def _add_source(folder: Path, origin: str, name: str | None, settings: dict[str, Any]) -> None:
    """Nothing is written unless the file can be read."""
    configuration = folder / CONFIGURATION_FILE
    taken = read_toml(configuration).get("sources", {}) if configuration.exists() else {}
    if name is not None and (name in taken or not re.fullmatch(r"[\w-]+", name)):
        raise UsageError(f'"{name}" is taken, or is not made of letters, digits, - and _. Change --name.')
    is_file = os.path.isfile(origin)  # noqa: PTH113, since Path raises on an address too long for a name
    place = {} if is_file else _remote_setting(origin, settings)
    source = validated(Source, settings | place, "the command line")
    kind = _kind_of(Path(origin), source.located(folder)) if is_file else _kind_of_remote(source, folder)
    name = name or next(each for each in (kind, *(f"{kind}_{n}" for n in range(2, 999))) if each not in taken)
    if is_file:
        place = {"path": f"inbox/{name}/*"}
        _copy_into(folder / "inbox" / name, Path(origin))
    table, variables = with_variables({"kind": kind} | place | settings, name)
    folder.mkdir(parents=True, exist_ok=True)
    top = "\n" if configuration.exists() else TEMPLATE.read_text("utf-8").partition(EXAMPLE_SOURCES)[0]
    with configuration.open("a", encoding="utf-8") as file:
        file.write(top + tomli_w.dumps({"sources": {name: table}}))
    print(f"Wrote the source {name}, of {kind}, in {configuration}.")
    if is_file:
        print(f"The file was copied to {folder / 'inbox' / name}. Put later ones there too.")
    if variables:
        print(f"Credentials are not written there. Set {' and '.join(variables)} where guestcast runs.")
    print(f"Start `guestcast run --workspace {folder}`.")


def _remote_setting(origin: str, settings: dict[str, Any]) -> dict[str, str]:
    scheme = origin.partition("://")[0].lower() if "://" in origin else None
    if not scheme and not origin.startswith("${") and settings.get("preset") not in ("eurostat", "abs"):
        raise UsageError(
            f"There is no file {origin}, and it is no address such as https://example.org/a.csv."
        )
    return {"url" if scheme in (None, "http", "https") else "path": origin}


def _kind_of(file: Path, source: Source) -> str:
    from guestcast.contracts import Book
    from guestcast.sources.reading import read_file

    return "bookings" if isinstance(read_file(file, source).data, Book) else "arrivals"


def _kind_of_remote(source: Source, folder: Path) -> str:
    from guestcast.sources.fetching import fetch

    with tempfile.TemporaryDirectory() as downloads:
        files = fetch(source.located(folder), folder, Path(downloads), {})
        if files:
            return _kind_of(max(files, key=lambda file: file.name).path, source.located(folder))
    if not source.kind:
        raise UsageError(
            "There is no file there yet. Say what will come, with --set kind=bookings or arrivals."
        )
    return source.kind


def _copy_into(inbox: Path, file: Path) -> None:
    target = inbox / file.name
    if target.exists() and not filecmp.cmp(file, target, shallow=False):
        raise UsageError(f"{target} exists already, and was left as it is. Choose another --name.")
    inbox.mkdir(parents=True, exist_ok=True)
    if not target.exists():
        shutil.copy2(file, target)
