"""guestcast replay: run past months, for a track record on the first day."""

import argparse
from datetime import date

from guestcast.cli.arguments import add_workspace_argument, month
from guestcast.errors import UsageError
from guestcast.flows.direct import orchestrated
from guestcast.pipeline.run import Journal, writing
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
    spread = workspace.configuration.compute.runner == "dask" and len(names) > 1
    has_data, journal = (_on_cluster if spread else _here)(workspace, names, args.first, args.last)
    print(journal.summary())
    if not has_data and not journal.failures:
        raise UsageError("There was nothing to replay. Choose months that the data covers.")
    return 1 if journal.failures else 0


def _here(workspace: Workspace, names: list[str], first: date, last: date) -> tuple[bool, Journal]:
    from guestcast.pipeline.replay import replay_in_turn

    with writing(workspace, "replay") as run:
        return replay_in_turn(run, names, first, last), run.journal


def _on_cluster(workspace: Workspace, names: list[str], first: date, last: date) -> tuple[bool, Journal]:
    with orchestrated(workspace):
        from guestcast.flows.replaying import replay  # Prefect reads its settings on import

        return replay(str(workspace.folder), names, first, last)
