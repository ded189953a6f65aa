"""Time `guestcast report` on the second edition of a simulated workspace, and weigh its files.

python benchmarks/reports.py [--keep DIR] [SERIES ...]
"""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from pathlib import Path

from workloads import GUESTCAST, deliver, measure

from guestcast.pipeline.edition import refresh
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import conclude, started
from guestcast.workspace import CONFIGURATION_FILE, Workspace

DAYS = date(2026, 1, 1), date(2026, 2, 1)


def publish(folder: Path, series: int) -> None:
    """The model makes no difference to a report, so the markets get the quickest."""
    for day in DAYS:
        deliver(folder, series, 1, day)
        settings = folder / CONFIGURATION_FILE
        settings.write_text(
            settings.read_text().replace('"arrivals"', '"arrivals"\nmodel = "seasonal_naive"')
        )
        with started(Workspace.at(folder), "run", day) as run:
            for name in run.workspace.configuration.sources:
                load_source(run, name)
                refresh(run, name)
            conclude(run)


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", nargs="*", type=int, default=[100, 2_000, 20_000])
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the workspaces here, and use them again"
    )
    args = parser.parse_args()
    print(
        "| Series, with one hotel | CPU seconds | Peak MB | Page, MB | Workbook, MB |\n|--:|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for series in args.series:
            folder = Path(args.keep or scratch, str(series))
            if not folder.exists():
                with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
                    pool.submit(publish, folder, series).result()
            before = children_seconds()
            cost = measure(*GUESTCAST, "report", "--workspace", folder)
            seconds = children_seconds() - before
            page, workbook = (file.stat().st_size / 1e6 for file in sorted(folder.glob("reports/outlook-*")))
            print(f"| {series:,} | {seconds:.1f} | {cost.megabytes:,.0f} | {page:.1f} | {workbook:.1f} |")


if __name__ == "__main__":
    main()
