"""guestcast model: list, pin or roll back models."""

import argparse

from guestcast.cli.arguments import add_workspace_argument
from guestcast.errors import UsageError
from guestcast.warehouse.pins import listed_models
from guestcast.warehouse.published import published_copy
from guestcast.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        default="list",
        choices=["list", "pin", "rollback", "unpin"],
        help="pin: stop training; rollback: pin the model before the one in use; unpin: train again",
    )
    parser.add_argument(
        "name",
        nargs="?",
        metavar="SOURCE|MODEL",
        help="a source, if there are several; pin also takes the id of an earlier model",
    )
    add_workspace_argument(parser)


def run(args: argparse.Namespace) -> int:
    workspace = Workspace.at(args.workspace)
    if args.action == "list":
        _list(workspace, args.name and _source(workspace, args.name))
        return 0
    from guestcast.pipeline import pinning
    from guestcast.pipeline.run import writing

    is_model = (
        args.action == "pin" and "/" in (args.name or "") and args.name not in workspace.configuration.sources
    )
    source = _source(workspace, args.name.rpartition("/")[0] if is_model else args.name)
    with writing(workspace, f"model {args.action}") as change:
        if args.action == "pin":
            pinning.pin(change, source, args.name if is_model else None)
        elif args.action == "rollback":
            pinning.roll_back(change, source)
        else:
            pinning.unpin(change, source)
    print(change.journal.summary())
    return 0


def _source(workspace: Workspace, name: str | None) -> str:
    sources = list(workspace.configuration.sources)
    if name is None and len(sources) == 1:
        return sources[0]
    if name not in sources:
        raise UsageError(f"Name one of the sources: {', '.join(sources)}.")
    return name


def _list(workspace: Workspace, source: str | None) -> None:
    with published_copy(workspace) as db:
        models = listed_models(db, source)
    for model in models:
        state = "pinned" if model["pinned"] else "in use" if model["in_use"] else ""
        print("{model_id}  {:6}  {model}, data to {origin}, {action}: {reason}".format(state, **model))
    if not models:
        print("There are no models yet.")
