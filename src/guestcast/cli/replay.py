"""guestcast replay: run past months, for a track record on the first day."""

import argparse
from contextlib import ExitStack

from guestcast.cli.arguments import add_workspace_argument, month
from guestcast.errors import UsageError
from guestcast.flows.direct import orchestrated
from guestcast.pipeline.run import writing
from guestcast.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    origin = "month whose data an edition is made from, such as 2023-01"
    parser.add_argument(
        "--from", dest="first", type=month, required=True, metavar="MONTH", help=f"the first {origin}"
    )
    parser.add_argument(
        "--to", dest="last", type=month, required=True, metavar="MONTH", help="the last such month"
    )
    parser.add_argument("--source", metavar="NAME", help="only this source")
    add_workspace_argument(parser)


def run(args: argparse.Namespace) -> int:
    if args.first > args.last:
        raise UsageError(f"--from {args.first:%Y-%m} is after --to {args.last:%Y-%m}.")
    workspace = Workspace.at(args.workspace)
    names = [args.source] if args.source else list(workspace.configuration.sources)
    with ExitStack() as stack:
        if workspace.configuration.compute.runner == "dask" and len(names) > 1:
            stack.enter_context(orchestrated(workspace))
            # Prefect reads its settings on import, so this waits for the server.
            from guestcast.flows.replaying import replay_on_cluster as replay
        else:
            from guestcast.pipeline.replay import replay_in_turn as replay
        with writing(workspace, "replay") as run:
            has_data = replay(run, names, args.first, args.last)
    print(run.journal.summary())
    if not has_data and not run.journal.failures:
        raise UsageError("There was nothing to replay. Choose months that the data covers.")
    return 1 if run.journal.failures else 0
