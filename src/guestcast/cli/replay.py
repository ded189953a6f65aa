"""guestcast replay: run past months, for a track record on the first day."""

import argparse

from guestcast.cli.arguments import add_workspace_argument, month
from guestcast.errors import GuestcastError, UsageError, explain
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
    from guestcast.pipeline.replay import replay_source
    from guestcast.pipeline.run import writing

    if args.first > args.last:
        raise UsageError(f"--from {args.first:%Y-%m} is after --to {args.last:%Y-%m}.")
    workspace, months = Workspace.at(args.workspace), 0
    with writing(workspace, "replay") as replay:
        for name in [args.source] if args.source else workspace.configuration.sources:
            try:
                months += replay_source(replay, name, args.first, args.last)
            except UsageError:
                raise
            except GuestcastError as error:
                replay.journal.failures.append((name, explain(error)))
    journal = replay.journal
    print(journal.summary())
    if not months and not journal.failures:
        raise UsageError("There was nothing to replay. Choose months that the data covers.")
    return 1 if journal.failures else 0
