"""What adding up costs: the error of reconciled figures over that of each series' own median, through COVID.

python benchmarks/reconciling.py [--data ../shared]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from guestcast import models
from guestcast.arrivals.kind import Arrivals
from guestcast.contracts import MONTH_KEY, SERIES_KEY, Panel
from guestcast.hierarchy.reconciliation import reconcile
from guestcast.settings.source import Source
from guestcast.sources.reading import read_file

FILES = ("japan_jnto.xlsx", "australia_abs_340105.xlsx", "new_zealand_by_port.csv")
ORIGINS = {
    "calm": ["2016-06", "2017-12", "2018-12"],
    "closure": ["2020-06", "2020-12", "2021-06"],
    "recovery": ["2022-01", "2022-06", "2022-11"],
    "after": ["2023-09", "2024-06"],
}
HORIZON = 12
SOURCE = Source()


def error_ratios(panel: Panel, origin: pd.Period) -> pd.Series:
    """For the published markets and totals: absolute error after reconciling, over that before."""
    known = Arrivals(panel, SOURCE).cut((origin + 1).start_time.date())
    hierarchy = known.prepared.hierarchy
    own = models.predict(known.fit(), known.prepared.modelled, HORIZON, SOURCE)
    rows = own.rows[MONTH_KEY].assign(before=own.rows.p50, after=reconcile(own, hierarchy).rows.forecast)
    rows = rows.merge(panel.observations).merge(hierarchy.series[[*SERIES_KEY, "is_leaf"]])
    errors = rows[["before", "after"]].sub(rows.value, axis=0).abs()
    sums = errors.groupby(np.where(rows.is_leaf, "markets", "totals")).sum()
    return sums.after / sums.before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    folder = parser.parse_args().data / "data" / "arrivals"
    panels = [read_file(folder / name, SOURCE).data for name in FILES]
    print("| Origins | Cases | Markets | Totals |\n|---|--:|--:|--:|")
    for era, origins in ORIGINS.items():
        cases = [
            error_ratios(panel, origin)
            for panel in panels
            for origin in pd.PeriodIndex(origins, freq="M")
            if (origin + HORIZON).start_time <= panel.observations.month.max()
        ]
        mean = np.exp(np.log(pd.DataFrame(cases)).mean())
        print(f"| {era} | {len(cases)} | {mean.markets:.2f} | {mean.totals:.2f} |", flush=True)


if __name__ == "__main__":
    main()
