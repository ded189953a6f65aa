"""`guestcast status`. It reads the published copy, so it works during a run."""

import argparse
from typing import Any

from guestcast.cli import arguments
from guestcast.pipeline.failures import standing_failure
from guestcast.warehouse import published
from guestcast.workspace import Workspace

ALERTS_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_workspace_argument(parser)


def run(args: argparse.Namespace) -> int:
    workspace = Workspace.at(args.workspace)
    if failure := standing_failure(workspace):
        print(failure)
    if not workspace.published_database.exists():
        print("Nothing has been published yet. Put files in the inbox and start `guestcast run`.")
        return 0
    with published.published_copy(workspace) as db:
        last, sources = published.last_run(db), published.source_states(db)
    if last:
        print(f"Last run: {last['run_id']} at {last['started_at']:%Y-%m-%d %H:%M} UTC, {last['status']}.")
    for source in sources:
        print(_describe(source))
    print_alerts(workspace)
    return 0


def print_alerts(workspace: Workspace) -> None:
    """Print the first few open alerts."""
    with published.published_copy(workspace) as db:
        alerts = published.open_alerts(db)
    print(f"Open alerts: {len(alerts)}" if alerts else "No open alerts.")
    for alert in alerts[:ALERTS_SHOWN]:
        print(f"  {alert['severity']}, {alert['source']}: {alert['message']}")
    if len(alerts) > ALERTS_SHOWN:
        print("  `guestcast alerts` lists them all.")


def _describe(source: dict[str, Any]) -> str:
    lines = [f"{source['source']} ({source['kind']}): {source['state']}"]
    if source["run_id"]:
        official = ", official" if source["official"] else ""
        lines += [
            f"edition {source['run_id']}{official}: {source['series_count']:,} series, {source['origin']}",
            f"model {source['model']}, {source['decision']}: {source['reason']}",
        ]
    return "\n  ".join(filter(None, [*lines, source["failure"]]))
