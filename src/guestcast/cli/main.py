"""The `guestcast` command. Only the chosen command's module is imported, so that `--help` is instant."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from guestcast import __version__
from guestcast.cli.progress import showing_progress
from guestcast.errors import GuestcastError, explain

COMMANDS = {
    "demo": "make a simulated workspace and run it",
    "init": "start a workspace, or add a source from a file or an address",
    "run": "fetch, validate, store, train, forecast, monitor and publish",
    "serve": "start the Prefect dashboard, the schedule and a worker",
    "status": "show the last run, each source and the open alerts",
    "report": "write the HTML report and the workbook",
    "check": "show how a file is read and validated; load nothing",
    "forecast": "forecast one file, with no workspace",
    "backtest": "measure accuracy on one file's own past",
    "replay": "run past months, for a track record on the first day",
    "alerts": "list, acknowledge or mute alerts",
    "model": "list, pin or roll back models",
    "release": "mark an edition as the official one",
    "accept": "take a held load after all",
    "withdraw": "take back a wrong load",
    "bi": "write a connection for BI tools, and a Superset dashboard",
    "backup": "copy every table and model into one file",
    "restore": "bring a backup back",
}
INTERRUPTED = 130


def main(words: Sequence[str]) -> int:
    """Run the command that `words` give, and return its exit status. Errors are printed as one sentence."""
    args = _parser(chosen=words[0] if words else None).parse_args(words)
    try:
        with showing_progress(counting=words[0] != "serve"):
            status = args.run(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (GuestcastError, OSError) as error:
        print(f"guestcast: {explain(error)}", file=sys.stderr)
        return error.exit_status if isinstance(error, GuestcastError) else 1
    except KeyboardInterrupt:
        return INTERRUPTED


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="guestcast",
        description="Scheduled forecasts of arrivals and hotel demand.",
        epilog="Exit status: 0 done, 1 a file was stopped or the work failed, 2 wrong usage or settings.",
    )
    parser.add_argument("--version", action="version", version=f"guestcast {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        if name == chosen:
            module = import_module(f"guestcast.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
