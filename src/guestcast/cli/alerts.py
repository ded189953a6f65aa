"""guestcast alerts: list, acknowledge or mute alerts."""

import argparse
from typing import Any

from guestcast.cli.arguments import add_workspace_argument, day
from guestcast.errors import UsageError
from guestcast.monitoring.notifications import line
from guestcast.warehouse import alerts
from guestcast.warehouse.database import Database, transaction
from guestcast.warehouse.published import published_copy
from guestcast.workspace import Workspace

DONE = {
    "acknowledge": "is acknowledged. It opens again only if it becomes more severe.",
    "mute": "is muted, and so is the same condition if it comes back.",
    "reopen": "is no longer acknowledged or muted.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        default="list",
        choices=["list", *DONE],
        help="acknowledge: you have seen it; mute: silence it, also when it recurs; reopen: undo either",
    )
    parser.add_argument("ids", nargs="*", metavar="ALERT", help="an alert's id, or its first characters")
    parser.add_argument("--until", type=day, metavar="DATE", help="the last day of a mute (default: no end)")
    parser.add_argument("--all", action="store_true", help="list resolved and replayed alerts too")
    add_workspace_argument(parser)


def run(args: argparse.Namespace) -> int:
    workspace = Workspace.at(args.workspace)
    if args.until and (args.action != "mute" or args.until < workspace.today()):
        raise UsageError("--until goes with mute, and takes a day that has not passed.")
    if (args.action == "list") == bool(args.ids):
        raise UsageError(
            "acknowledge, mute and reopen each take an alert's id. `guestcast alerts` lists them."
        )
    if args.action == "list":
        with published_copy(workspace) as db:
            print("\n".join(map(line, alerts.listed_alerts(db, args.all))) or "There are no alerts.")
    else:
        _change(workspace, args)
    return 0


def _change(workspace: Workspace, args: argparse.Namespace) -> None:
    from guestcast.pipeline.run import writing

    with writing(workspace, f"alerts {args.action}") as run, transaction(run.db, outdates_publication=False):
        for alert in [_named(run.db, name) for name in args.ids]:
            if args.action == "mute":
                alerts.mute(run.db, alert, args.until)
            elif args.action == "reopen":
                alerts.reopen(run.db, alert["alert_id"])
            elif alert["status"] in ("muted", "resolved"):
                raise UsageError(
                    f"Alert {alert['alert_id']} is {alert['status']}, so there is nothing to acknowledge."
                )
            else:
                alerts.acknowledge(run.db, alert["alert_id"])
            run.tell(alert["source"], f"Alert {alert['alert_id']} {DONE[args.action]}")
    print(run.journal.summary())


def _named(db: Database, name: str) -> dict[str, Any]:
    matches = alerts.alerts_named(db, name.lower()) if name else []
    if len(matches) != 1:
        count = "More than one alert's" if matches else "No alert's"
        raise UsageError(f"{count} id begins with {name!r}. `guestcast alerts` lists them.")
    return matches[0]
