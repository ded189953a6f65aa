"""`guestcast run`."""

import argparse
from datetime import date

from guestcast.cli import arguments
from guestcast.cli.status import print_alerts
from guestcast.errors import explain
from guestcast.flows.direct import orchestrated, run_flow
from guestcast.pipeline.failures import notify_of_failure
from guestcast.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_workspace_argument(parser)
    parser.add_argument(
        "--as-of", type=arguments.day, metavar="DATE", help="use only what was known that day"
    )
    parser.add_argument("--retrain", action="store_true", help="train every model in full")


def run(args: argparse.Namespace) -> int:
    workspace = Workspace.at(args.workspace)
    try:
        workspace.refuse_if_empty()
        with orchestrated(workspace):
            return run_and_tell(workspace, args.as_of, args.retrain)
    except Exception as error:
        # Under cron nobody reads the output. A cause that the flow has reported is not sent twice.
        notify_of_failure(workspace, explain(error))
        raise


def run_and_tell(workspace: Workspace, as_of: date | None, retrain: bool = False) -> int:
    """Run the flow and print its summary. Returns the exit status."""
    completed, summary = run_flow(workspace, as_of, retrain)
    print(summary, flush=True)
    if completed:
        print_alerts(workspace)
        print(f"Published to {workspace.published_database}", flush=True)
    return 0 if completed else 1
