"""Time `guestcast.read` and validation, as ratios to a bare `pandas.read_csv` in the same run.

    python benchmarks/reading.py [--bookings 1000000] [--series 20000] [--data ../shared]

Times are the best of three, without the import of Great Expectations.
"""

import argparse
import tempfile
import time
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

import guestcast
from guestcast.demo.hotel import simulate_hotel
from guestcast.pipeline.validate import validate_file
from guestcast.settings.source import Source

TODAY = date(2026, 3, 20)


def write_bookings(path, count):
    hotel = simulate_hotel(1, TODAY)
    rows = hotel.iloc[np.arange(count) % len(hotel)]
    copy = np.arange(count) // len(hotel)
    revenue = (rows.revenue * (1 + copy / 100)).round(2)
    rows.assign(property=[f"Hotel {n}" for n in copy], booking_id=np.arange(count), revenue=revenue).to_csv(
        path, index=False
    )


def write_arrivals(long, wide, count):
    months = pd.period_range("2006-01", periods=240, freq="M", name="month")
    names = pd.Index([f"Market {number}" for number in range(count)], name="series")
    table = pd.DataFrame(
        np.random.default_rng(1).lognormal(9, 2, (count, len(months))).astype(int), names, months
    )
    table.to_csv(wide)
    table.stack().rename("value").to_csv(long)


def seconds(work, *arguments):
    """CPU time and time on the clock, which differ because both readers use threads."""
    times = []
    for _ in range(3):
        start = np.array([time.process_time(), time.perf_counter()])
        work(*arguments)
        times.append([time.process_time(), time.perf_counter()] - start)
    return np.min(times, axis=0)


def report(name, path):
    bare = seconds(pd.read_csv, path)
    reading = seconds(guestcast.read, path)
    validating = seconds(validate_file, path, Source(), TODAY)
    ratios = [*(reading / bare), *(validating / bare)]
    print(f"{name:28} {reading[0]:6.2f}", *(f"{ratio:14.1f}" for ratio in ratios), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--bookings", type=int, default=1_000_000)
    parser.add_argument("--series", type=int, default=20_000)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    args = parser.parse_args()
    ratios = ("read, CPU", "read, clock", "validate, CPU", "validate, clock")
    print(f"{'':28} {'CPU s':>6}", *(f"{title:>14}" for title in ratios))
    with tempfile.TemporaryDirectory() as folder:
        path, wide = Path(folder, "long.csv"), Path(folder, "wide.csv")
        for count in (args.bookings // 10, args.bookings):
            write_bookings(path, count)
            report(f"{count:,} bookings", path)
        for count in (args.series // 10, args.series):
            write_arrivals(path, wide, count)
            report(f"{count:,} series, long", path)
            report(f"{count:,} series, wide", wide)
    if (real := args.data / "data" / "bookings" / "hotel_bookings.csv.gz").exists():
        report(real.name, real)


if __name__ == "__main__":
    main()
