"""Writes panels that played no part in the model's design, and the peers' scores on them.

    python benchmarks/other_panels.py PEERS/bin/python FOLDER [--data ../shared]
    python benchmarks/accuracy.py --folder FOLDER

PEERS is an environment with torch, chronos-forecasting and statsforecast.
"""

import argparse
import subprocess
from pathlib import Path

import pandas as pd

from guestcast.settings.source import Source
from guestcast.sources.reading import read_file

PEERS = ("seasonal_naive", "auto_ets", "chronos2_joint")


def wide(path):
    return read_file(path, Source()).data.observations.pivot(index="month", columns="series", values="value")


def panels(data):
    eurostat = wide(data / "data/arrivals/eurostat_tour_occ_arm.tsv.gz")

    def countries(guests, lodging):
        return eurostat.filter(regex=f"^{guests} / {lodging} / (?!EA)..$")

    yield "holiday_lets", countries("FOR", "I552")["2012":"2025-08"]
    yield "domestic_camping", countries("DOM", "I553")["2012":"2025-08"]
    yield "short_calm", countries("FOR", "I551")["2014-12":"2019"]
    yield "short_after", countries("DOM", "I551")["2021-09":"2025-08"]
    japan = wide(data / "data/arrivals/japan_jnto.xlsx")["2016":"2024"].dropna(axis=1)
    scored = pd.read_csv(data / "scoreboard/panels/japan.csv").series.unique()
    yield "japan_rest", japan.drop(columns=scored, errors="ignore")
    # Moved on by four years, to reach the scoreboard's calm origins, which misplaces its holidays.
    nights = wide(data / "data/arrivals/australia_domestic_nights.csv.gz")[:"2015"]
    regions = nights.T.groupby(nights.columns.str.split(" / ").str[0]).sum().T
    yield "domestic_regions", regions.shift(48, freq="MS")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer_python")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    args = parser.parse_args()
    (args.folder / "panels").mkdir(parents=True, exist_ok=True)
    for name, table in panels(args.data):
        # The scoreboard scales by past changes, so a series that starts as all zeros cannot be scored.
        complete = table.loc[:, table.head(24).sum() > 0].dropna(axis=1)
        rows = complete.stack().rename("value").reset_index()[["series", "month", "value"]]
        rows.to_csv(args.folder / "panels" / f"{name}.csv", index=False, date_format="%Y-%m")
        print(f"{name}: {complete.shape[1]} series, {len(complete)} months", flush=True)
    command = [args.peer_python, args.data / "scoreboard/peers.py", *PEERS, "--folder", args.folder]
    with (args.folder / "peers.csv").open("w") as scores:
        subprocess.run(command, stdout=scores, check=True)


if __name__ == "__main__":
    main()
