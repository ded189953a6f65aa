"""Ten years of monthly runs on one workspace: does a run get slower, and how large does the warehouse get?

Each month brings the whole history of 100 series and a hotel's export of the last two years. The runs share
one process and use the cheapest models, so start-up and training, which do not grow, hide nothing.
"""

import argparse
import tempfile
import time
from datetime import date
from pathlib import Path

import pandas as pd
from workloads import markets

from guestcast.demo.hotel import simulate_hotel
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import conclude, report_on, started
from guestcast.workspace import Workspace

FIRST_DAY = date(2025, 1, 1)
CONFIGURATION = """
[sources.markets]
kind = "arrivals"
path = "markets_*.csv"
model = "seasonal_naive"

[sources.hotel]
kind = "bookings"
path = "hotel_*.csv"
model = "additive_pickup"
"""


def deliver(folder: Path, day: pd.Timestamp) -> None:
    markets(100, day.date()).to_csv(folder / f"markets_{day.date()}.csv", index=False)
    export = simulate_hotel(1, day.date(), rooms=40, growth=0)
    recent = export[export.arrival >= day - pd.DateOffset(years=2)]
    recent.to_csv(folder / f"hotel_{day.date()}.csv", index=False)


def cpu_seconds_of_run(workspace: Workspace, day: date) -> float:
    before = time.process_time()
    with started(workspace, "run", day) as run:
        for name in workspace.configuration.sources:
            load_source(run, name)
            refresh(run, name)
        conclude(run)
        report_on(run)
    return time.process_time() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=10)
    years = parser.parse_args().years
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "guestcast.toml").write_text(CONFIGURATION)
        workspace = Workspace.at(scratch)
        print("| year | a new month, CPU s | nothing new, CPU s | warehouse, MB |\n|--:|--:|--:|--:|")
        for year in range(years):
            seconds = []
            for day in pd.date_range(FIRST_DAY.replace(year=FIRST_DAY.year + year), periods=12, freq="MS"):
                deliver(workspace.folder, day)
                seconds.append(cpu_seconds_of_run(workspace, day.date()))
            idle = cpu_seconds_of_run(workspace, day.date())
            megabytes = workspace.database.stat().st_size / 1e6
            print(
                f"| {year + 1} | {pd.Series(seconds).median():.1f} | {idle:.1f} | {megabytes:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
