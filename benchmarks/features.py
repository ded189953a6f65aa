"""What each feature costs beside a plain forecast, through the command and through Python.

python benchmarks/features.py [small] [large]

Each is a whole process. The Python script also asks for the table that the feature is about.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from workloads import GUESTCAST, hotels, markets, measure

SIZES = {"small": (50, 1), "large": (3_000, 12)}  # series, and hotels
DAY = date(2026, 1, 1)


def write_inputs(folder: Path, series: int, properties: int) -> None:
    """Arrivals alone, with nights and spending, and with seats half a year ahead; and a chain's export."""
    random, arrivals = np.random.default_rng(0), markets(series, DAY)

    def times(rows: pd.DataFrame, factor: float) -> pd.DataFrame:
        return rows.assign(value=(rows.value * random.normal(factor, 0.03 * factor, len(rows))).round())

    nights = times(arrivals, 4)
    linked = {"arrivals": arrivals, "nights": nights, "spending": times(nights, 150)}
    seats = times(markets(series, DAY.replace(month=7)), 1.3).rename(columns={"value": "seats"})
    arrivals.to_csv(folder / "arrivals.csv", index=False)
    pd.concat(rows.assign(measure=name) for name, rows in linked.items()).to_csv(
        folder / "linked.csv", index=False
    )
    seats.to_csv(folder / "seats.csv", index=False)
    hotels(properties, DAY).to_csv(folder / f"hotels_{DAY}.csv", index=False)


def features(folder: Path) -> Iterator[tuple[str, Path, dict[str, object], str]]:
    """Yield each feature's name, file, settings and table. The first is the baseline."""
    arrivals = folder / "arrivals.csv"
    yield "24 months", arrivals, {"horizon": 24}, "forecasts"
    yield "60 months", arrivals, {"horizon": 60}, "forecasts"
    yield "components", arrivals, {"horizon": 60}, "components"
    yield "a driver", arrivals, {"horizon": 24, "drivers": str(folder / "seats.csv")}, "driver_effects"
    yield "three linked measures", folder / "linked.csv", {"horizon": 24}, "periods"
    yield "365 nights", folder / f"hotels_{DAY}.csv", {"horizon": 12}, "daily_outlook"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="*", default=list(SIZES), help=", ".join(SIZES))
    print("| size | feature | through | CPU s | over 24 months | peak MB |\n|---|---|---|--:|--:|--:|")
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder, baselines = Path(scratch), {}
            with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
                pool.submit(write_inputs, folder, *SIZES[size]).result()
            for name, file, settings, table in features(folder):
                script = f"import guestcast; guestcast.forecast({str(file)!r}, **{settings}).table({table!r})"
                ways = {"Python": [sys.executable, "-c", script]}
                if table != "components":  # only a run writes them
                    out = ["--nights" if table == "daily_outlook" else "--out", folder / "out.csv"]
                    options = [f"--set={key}={value}" for key, value in settings.items()]
                    ways["the command"] = [*GUESTCAST, "forecast", file, *options, *out]
                for way, words in ways.items():
                    cost = measure(*words)
                    ratio = cost.cpu_seconds / baselines.setdefault(way, cost.cpu_seconds)
                    figures = f"{cost.cpu_seconds:.1f} | {ratio:.2f} | {cost.megabytes:.0f}"
                    print(f"| {size} | {name} | {way} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
