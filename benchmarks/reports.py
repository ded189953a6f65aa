"""Time `guestcast report` on the second edition of a simulated workspace, and weigh its files.

python benchmarks/reports.py [--keep DIR] [--hotels COUNT] [SERIES ...]
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from pathlib import Path

import pandas as pd
from workloads import GUESTCAST, deliver, measure

from guestcast.demo.hotel import simulate_hotel
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import conclude, started
from guestcast.workspace import CONFIGURATION_FILE, Workspace

DAYS = date(2026, 1, 1), date(2026, 2, 1)


def chain(hotels: int, day: date) -> pd.DataFrame:
    """Hotels of few rooms, since a report grows with their number and not with their bookings."""
    rows = simulate_hotel(0, day, rooms=6, first_arrival=date(2024, 6, 1))
    return pd.concat(rows.assign(property=f"Hotel {number}") for number in range(hotels))


def publish(folder: Path, series: int, hotels: int) -> None:
    """The model makes no difference to a report, so each source gets the quickest."""
    for day in DAYS:
        deliver(folder, series, 1, day)
        if hotels > 1:
            chain(hotels, day).to_csv(folder / f"inbox/hotels_{day}.csv", index=False)
        settings = folder / CONFIGURATION_FILE
        settings.write_text(
            settings.read_text().replace('"arrivals"', '"arrivals"\nmodel = "seasonal_naive"')
            + 'model = "additive_pickup"\n'
        )
        with started(Workspace.at(folder), "run", day) as run:
            for name in run.workspace.configuration.sources:
                load_source(run, name)
                refresh(run, name)
            conclude(run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", nargs="*", type=int, default=[100, 2_000, 20_000])
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the workspaces here, and use them again"
    )
    parser.add_argument("--hotels", type=int, default=1, metavar="COUNT")
    args = parser.parse_args()
    print("| Series | Hotels | CPU seconds | Peak MB | Page, MB | Workbook, MB |\n|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for series in args.series:
            folder = Path(args.keep or scratch, f"{series}-{args.hotels}")
            if not folder.exists():
                with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
                    pool.submit(publish, folder, series, args.hotels).result()
            cost = measure(*GUESTCAST, "report", "--workspace", folder)
            page, workbook = (file.stat().st_size / 1e6 for file in sorted(folder.glob("reports/outlook-*")))
            costs = f"{cost.cpu_seconds:.1f} | {cost.megabytes:,.0f} | {page:.1f} | {workbook:.1f}"
            print(f"| {series:,} | {args.hotels} | {costs} |")


if __name__ == "__main__":
    main()
