"""Time every command as a whole process, on simulated inputs, beside an empty Prefect flow.

python benchmarks/speed.py [usual] [large] [national]
"""

import argparse
import shutil
import socket
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from pathlib import Path

from workloads import GUESTCAST, Cost, deliver, measure

# Series, and hotels of about 57,000 bookings. The last is ten times the one before it.
SIZES = {"usual": (100, 1), "large": (2_000, 9), "national": (20_000, 90)}
FIRST_DAY, SECOND_DAY = date(2026, 1, 1), date(2026, 2, 1)
EMPTY_FLOW = "from prefect import flow; flow(lambda: None, name='empty')()"
REPEATS = 3
SERVING = "The dashboard is at"


def empty_flow(home: Path) -> Cost:
    """With no server. The first start sets up Prefect's database, and is not counted."""
    env = {
        "PREFECT_HOME": str(home),
        "DO_NOT_TRACK": "1",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120",
    }
    costs = [measure(sys.executable, "-c", EMPTY_FLOW, env=env) for _ in range(1 + REPEATS)][1:]
    return sorted(costs, key=lambda cost: cost.seconds)[REPEATS // 2]


def delivered(folder: Path, size: str, day: date) -> tuple[Path, Path]:
    """In another process, because a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(deliver, folder, *SIZES[size], day).result()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def commands(folder: Path, size: str) -> Iterator[tuple[str, list[object]]]:
    here = ["--workspace", folder]
    files = dict(zip(("arrivals", "bookings"), delivered(folder, size, FIRST_DAY), strict=True))
    yield "run, the first", ["run", *here, "--as-of", FIRST_DAY]
    delivered(folder, size, SECOND_DAY)
    shutil.rmtree(folder / "backups")  # a month later, a backup would be due again
    yield "run, a new month", ["run", *here, "--as-of", SECOND_DAY]
    yield "run, nothing new", ["run", *here, "--as-of", SECOND_DAY]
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="*", default=["usual", "large"], help=", ".join(SIZES))
    parser.add_argument(
        "--only", default="", help="time only the commands whose label starts so, and the runs"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        baseline = empty_flow(Path(scratch, "prefect"))
        print(f"An empty Prefect flow with no server takes {baseline.seconds:.1f} s.\n")
        print("| size | command | seconds | empty flows | peak MB |\n|---|---|--:|--:|--:|")
        for size in args.sizes:
            for label, words in commands(Path(scratch, size), size):
                if label.startswith((args.only, "run")):
                    cost = measure(*GUESTCAST, *words, until=SERVING if words[0] == "serve" else None)
                    ratio = cost.seconds / baseline.seconds
                    print(
                        f"| {size} | {label} | {cost.seconds:.1f} | {ratio:.2f} | {cost.megabytes:.0f} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
