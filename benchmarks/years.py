"""Ten years of monthly runs on one workspace: does a run get slower, and how large does the warehouse get?

Each month brings the whole history of 100 series and a hotel's export of the last two years. The workspace is
set aside in some years, and `guestcast run` is then timed on each copy in turn. It uses the cheapest models,
since training does not grow and would only hide what does.
"""

import argparse
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from pathlib import Path

import pandas as pd
from workloads import GUESTCAST, markets, measure

from guestcast.demo.hotel import simulate_hotel
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import started
from guestcast.workspace import Workspace

FIRST_DAY = date(2017, 1, 1)
REPEATS = 3
DATABASES = ("state/warehouse.duckdb", "published/guestcast.duckdb")
COLUMNS = ("a new month, s", "nothing new, s", "peak MB", "warehouse, MB", "published, MB")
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
    export = simulate_hotel(1, day.date(), rooms=40, growth=0, first_arrival=date(2015, 1, 1))
    recent = export[export.arrival >= day - pd.DateOffset(years=2)]
    recent.to_csv(folder / f"hotel_{day.date()}.csv", index=False)


def aged_workspaces(scratch: Path, years: list[int]) -> dict[int, tuple[Path, date]]:
    """A copy at the end of each of these years, with the next month's files waiting, and that month."""
    folder, aged = scratch / "workspace", {}
    folder.mkdir()
    (folder / "guestcast.toml").write_text(CONFIGURATION)
    for number, day in enumerate(pd.date_range(FIRST_DAY, periods=12 * max(years), freq="MS"), 1):
        deliver(folder, day)
        if number / 12 in years:
            aged[number // 12] = shutil.copytree(folder, scratch / f"year {number // 12}"), day.date()
        with started(Workspace.at(folder), "run", day.date()) as run:
            for name in run.workspace.configuration.sources:
                load_source(run, name)
                refresh(run, name)
    return aged


def costs_of_runs(aged: Path, day: date, home: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(aged, Path(scratch, "copy"))
        shutil.copytree(home, folder / "state" / "prefect")
        new, idle = (measure(*GUESTCAST, "run", "--workspace", folder, "--as-of", day) for _ in range(2))
        sizes = [(folder / name).stat().st_size / 1e6 for name in DATABASES]
    return dict(zip(COLUMNS, [new.seconds, idle.seconds, new.megabytes, *sizes], strict=True))


def used_prefect_home(scratch: Path) -> Path:
    """So that no timed run has to set up Prefect's database."""
    measure(*GUESTCAST, "init", scratch / "empty")
    measure(*GUESTCAST, "run", "--workspace", scratch / "empty")
    return scratch / "empty" / "state" / "prefect"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("years", type=int, nargs="*", default=[1, 5, 10])
    years = parser.parse_args().years
    with tempfile.TemporaryDirectory() as scratch:
        home = used_prefect_home(Path(scratch))
        # In another process, because a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            aged = pool.submit(aged_workspaces, Path(scratch), years).result()
        costs = [
            {"year": year} | costs_of_runs(folder, day, home)
            for _ in range(REPEATS)
            for year, (folder, day) in aged.items()
        ]
    print(pd.DataFrame(costs).groupby("year").median().round(1).to_string())


if __name__ == "__main__":
    main()
