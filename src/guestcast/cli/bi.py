"""`guestcast bi`: write a connection that cannot go stale, and a starter dashboard for Superset."""

import argparse
import shlex
from urllib.parse import quote

from guestcast.cli import arguments
from guestcast.errors import GuestcastError
from guestcast.report.superset import write_bundle
from guestcast.warehouse import live
from guestcast.warehouse.published import published_copy
from guestcast.workspace import Workspace

BUNDLE = "superset.zip"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_workspace_argument(parser)
    parser.add_argument(
        "--mounted-at", metavar="DIR", help="where the tool sees the published folder, as in a container"
    )


def run(args: argparse.Namespace) -> int:
    workspace = Workspace.at(args.workspace)
    folder = workspace.published_database.parent
    with published_copy(workspace) as db:
        columns, sources = live.published_columns(db), live.starting_points(db)
    if not sources:
        raise GuestcastError("No source has a forecast yet. Add a file, and start `guestcast run`.")
    live.write_live_database(columns, folder)
    seen = (args.mounted_at or folder.as_posix()).rstrip("/")
    uri = f"duckdb:///{seen}/{live.LIVE_DATABASE}?access_mode=read_only&file_search_path={quote(seen)}"
    write_bundle(folder / BUNDLE, uri, columns, sources)
    print(f"Connect to this address, which always shows the latest run:\n\n    {uri}\n")
    command = f"superset import-dashboards --path {shlex.quote(f'{seen}/{BUNDLE}')} --username admin"
    print(f"Import the dashboard into Superset with:\n\n    {command}")
    return 0
