"""Reconciled forecasts of Australia's domestic nights: error and coverage by level, and time beside a peer.

    python benchmarks/hierarchy.py [--data ../shared] [--peer PYTHON]

PYTHON is an interpreter that has statsforecast and hierarchicalforecast. It runs the scoreboard's AutoETS
with MinT on the same cases, and both programs are timed as whole processes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from guestcast.engine import kind_of
from guestcast.settings.source import Source
from guestcast.source_kind import Context
from guestcast.sources.reading import read_file

ORIGINS = pd.to_datetime(["2013-12-01", "2014-12-01", "2015-12-01"])
HORIZON = 12


def forecast_origins(nights: Path, folder: Path) -> None:
    """The timed part: read, train and forecast at each origin, as the peer does."""
    source = Source()
    panel = read_file(nights, source).data
    months, periods = [], []
    for origin in ORIGINS:
        today = (origin + pd.offsets.MonthBegin()).date()
        known = kind_of(panel, source).cut(today)
        model = known.fit()
        outlook = known.finish(known.predict(model, HORIZON, Context()), model, HORIZON, Context(as_of=today))
        months.append(outlook.forecast.rows.assign(origin=origin))
        periods.append(outlook.tables["periods"].query("months_forecast > 0"))
    pd.concat(months).to_parquet(folder / "months.parquet")
    pd.concat(periods).to_parquet(folder / "periods.parquet")


def levels_of(series: pd.Series, dimensions: pd.DataFrame) -> pd.Series:
    columns = {
        label: column for column in ["state", "zone", "region", "purpose"] for label in dimensions[column]
    }
    return series.map(lambda name: " by ".join(columns.get(step, "all") for step in name.split(" / ")))


def scores(nights: Path, folder: Path) -> pd.DataFrame:
    panel = read_file(nights, Source()).data
    actuals = kind_of(panel, Source()).actuals.pivot(index="month", columns="series", values="value")
    months, periods = (pd.read_parquet(folder / f"{name}.parquet") for name in ("months", "periods"))
    months = months.join(actuals.stack().rename("actual"), on=["month", "series"])
    scales = pd.DataFrame({origin: (actuals[:origin].diff(12) ** 2).mean() for origin in ORIGINS}).stack()
    squared = ((months.forecast - months.actual) ** 2).groupby([months.series, months.origin]).mean()
    columns = {"RMSSE": ((squared / scales) ** 0.5).groupby(level=0).mean(), "months": covered(months)}
    for kind, length in (("quarter", 3), ("year", 12)):
        sums = actuals.rolling(length).sum().stack().rename("actual")
        columns[f"{kind}s"] = covered(
            periods[periods.period_kind == kind].join(sums, on=["last_month", "series"])
        )
    by_series = pd.DataFrame(columns)
    levels = levels_of(by_series.index.to_series(), panel.dimensions)
    table = by_series.groupby(levels).mean().loc[levels.value_counts(ascending=True).index]
    table.loc["mean of levels"] = table.mean()
    return table


def covered(rows: pd.DataFrame) -> pd.Series:
    return rows.actual.round(6).between(rows.p10, rows.p90).groupby(rows.series).mean()


def timed(command: list[str | Path]) -> tuple[float, float]:
    """Seconds on the clock and of CPU."""
    started, before = time.perf_counter(), os.times()
    subprocess.run(command, check=True)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - started, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--forecast-into", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    nights = args.data / "data" / "arrivals" / "australia_domestic_nights.csv.gz"
    if args.forecast_into:
        forecast_origins(nights, args.forecast_into)
        return
    with tempfile.TemporaryDirectory() as folder:
        clock, cpu = timed([sys.executable, __file__, "--data", args.data, "--forecast-into", folder])
        print("RMSSE, and the share of actuals inside the 80% interval:")
        print(scores(nights, Path(folder)).round(3).to_string())
    print(f"\nguestcast: {clock:.0f} s, {cpu:.0f} s of CPU\n", flush=True)
    if args.peer:
        peer_clock, peer_cpu = timed([args.peer, args.data / "scoreboard" / "hierarchy_peer.py"])
        print(f"\npeer: {peer_clock:.0f} s, {peer_cpu:.0f} s of CPU")
        print(f"guestcast over peer: {clock / peer_clock:.2f} on the clock, {cpu / peer_cpu:.2f} in CPU")


if __name__ == "__main__":
    main()
