"""Time every command as a whole process, on simulated inputs, beside an empty Prefect flow.

python benchmarks/speed.py [usual] [large] [national] [--only run] [--steps] [--pairs 5]
"""

import argparse
import os
import shutil
import socket
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import datetime
from pathlib import Path
from statistics import median

from workloads import FIRST_DAY, GUESTCAST, SECOND_DAY, Cost, deliver, measure

# Series, and hotels of about 57,000 bookings. The last is ten times the one before it.
SIZES = {"usual": (100, 1), "large": (2_000, 9), "national": (20_000, 90)}
EMPTY_FLOW = "from prefect import flow; flow(lambda: None, name='empty')()"
REPEATS = 3
SERVING = "The dashboard is at"
SECOND, SIXTIETH = "run, a new month", "run, the 60th month"
# Prefect's own record of the last run's tasks, so that timing them does not slow the run.
STEPS = """
SELECT name, start_time, end_time FROM task_run
WHERE flow_run_id = (SELECT id FROM flow_run ORDER BY start_time DESC LIMIT 1) AND end_time IS NOT NULL
ORDER BY start_time
"""


def empty_flow(home: Path, repeats: int = 1) -> Cost:
    """The median cost with no server. The first start sets up Prefect's database, and is not counted."""
    env = {
        "PREFECT_HOME": str(home),
        "DO_NOT_TRACK": "1",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120",
    }
    starts = repeats + (not home.exists())
    costs = [measure(sys.executable, "-c", EMPTY_FLOW, env=env) for _ in range(starts)][-repeats:]
    return sorted(costs, key=lambda cost: cost.seconds)[repeats // 2]


def new_month_beside_empty_flows(folder: Path, size: str, pairs: int) -> None:
    """Print the ratio for `pairs` of a new month and an empty flow, which share the machine's noise."""
    first, later, copy = (folder / name for name in ("first", "later", "copy"))
    _, second_files = deliver_both(first, later, size)
    measure(*GUESTCAST, "run", "--workspace", first, "--as-of", FIRST_DAY)
    shutil.rmtree(first / "backups")
    ratios = []
    for _ in range(pairs):
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(first, copy)
        for file in second_files:
            shutil.copy2(file, copy / "inbox")
        os.sync()
        cost = measure(*GUESTCAST, "run", "--workspace", copy, "--as-of", SECOND_DAY)
        ratios.append(cost.seconds / empty_flow(folder / "prefect").seconds)
    print(f"{size}: {median(ratios):.2f} empty flows, from {min(ratios):.2f} to {max(ratios):.2f}")


def deliver_both(folder: Path, later: Path, size: str) -> tuple[tuple[Path, Path], ...]:
    """The files of both days. In other processes, because a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(2) as pool:
        jobs = [
            pool.submit(deliver, place, *SIZES[size], day)
            for place, day in ((folder, FIRST_DAY), (later, SECOND_DAY))
        ]
        return tuple(job.result() for job in jobs)


def _age(first: Path, second: Path) -> None:
    from aging import age  # which imports all of guestcast

    age(first, second)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def commands(folder: Path, size: str) -> Iterator[tuple[str, list[object]]]:
    here = ["--workspace", folder]
    later, aged = (folder.with_name(f"{size}-{name}") for name in ("later", "aged"))
    first_files, second_files = deliver_both(folder, later, size)
    files = dict(zip(("arrivals", "bookings"), first_files, strict=True))
    yield "run, the first", ["run", *here, "--as-of", FIRST_DAY]
    shutil.copytree(folder, aged)
    for file in second_files:
        shutil.copy2(file, folder / "inbox")
    shutil.rmtree(folder / "backups")  # a month later, a backup would be due again
    yield SECOND, ["run", *here, "--as-of", SECOND_DAY]
    yield "run, nothing new", ["run", *here, "--as-of", SECOND_DAY]
    with ProcessPoolExecutor(1) as pool:
        pool.submit(_age, aged, folder).result()
    for file in second_files:  # only now, or the run would not see at its start that they are new
        file.replace(aged / "inbox" / file.name)
    yield SIXTIETH, ["run", "--workspace", aged, "--as-of", SECOND_DAY]
    shutil.rmtree(aged)
    yield "--help", ["--help"]
    for command in ("status", "alerts", "model", "report", "release", "backup", "restore"):
        yield command, [command, *here]
    for kind, file in files.items():
        yield f"check, {kind}", ["check", file]
        yield f"forecast, {kind}", ["forecast", file, "--out", folder / "forecast.csv"]
        yield f"backtest, {kind}", ["backtest", file, "--horizon", 3]
    yield "replay, 3 months", ["replay", "--from", "2025-07", "--to", "2025-09", *here]
    yield "withdraw", ["withdraw", f"markets_{SECOND_DAY}.csv", *here]
    yield "serve, until it is up", ["serve", "--port", free_port(), *here]
    yield "init", ["init", folder / "new"]
    if size == "usual":
        yield "demo", ["demo", folder / "demo"]


def print_steps(folder: Path, cost: Cost) -> None:
    with closing(sqlite3.connect(folder / "state" / "prefect" / "prefect.db")) as history:
        steps = history.execute(STEPS).fetchall()
    for name, *times in steps:
        start, end = (datetime.fromisoformat(f"{each}Z").timestamp() for each in times)
        if memory := [megabytes for when, megabytes in cost.memory.items() if start <= when <= end]:
            print(f"| | - {name} | {end - start:.1f} | | | {max(memory):.0f} |")


def time_commands(folder: Path, size: str, baseline: Cost, only: str, steps: bool) -> None:
    costs = {}
    for label, words in commands(folder, size):
        if label.startswith((only, "run")):
            os.sync()  # or the command would wait for what was written before it
            cost = measure(*GUESTCAST, *words, until=SERVING if words[0] == "serve" else None)
            figures = f"{cost.seconds:.1f} | {cost.seconds / baseline.seconds:.2f} | {cost.cpu_seconds:.1f}"
            print(f"| {size} | {label} | {figures} | {cost.megabytes:.0f} |", flush=True)
            costs[label] = cost
            if steps and label in (SECOND, SIXTIETH):
                print_steps(words[2], cost)
    old, young = costs[SIXTIETH], costs[SECOND]
    ratios = f"{old.seconds / young.seconds:.2f} | | {old.cpu_seconds / young.cpu_seconds:.2f}"
    print(f"| {size} | the 60th month over the second | {ratios} | {old.megabytes / young.megabytes:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="*", default=["usual", "large"], help=", ".join(SIZES))
    parser.add_argument(
        "--only", default="", help="time only the commands whose label starts so, and the runs"
    )
    parser.add_argument("--steps", action="store_true", help="show each step of a new month")
    parser.add_argument("--pairs", type=int, help="time only a new month, this often, beside an empty flow")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.pairs:
            for size in args.sizes:
                new_month_beside_empty_flows(Path(scratch, size), size, args.pairs)
            return
        baseline = empty_flow(Path(scratch, "prefect"), REPEATS)
        print(f"An empty Prefect flow with no server takes {baseline.seconds:.1f} s.\n")
        print("| size | command | seconds | empty flows | CPU seconds | peak MB |\n|---|---|--:|--:|--:|--:|")
        for size in args.sizes:
            time_commands(Path(scratch, size), size, baseline, args.only, args.steps)


if __name__ == "__main__":
    main()
