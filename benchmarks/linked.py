"""Spending forecast through arrivals and stay, against spending forecast alone, on Hawaii's table.

Usage: python benchmarks/linked.py [--data ../shared] [--origins design|held_out]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from guestcast import models
from guestcast.arrivals.kind import Arrivals
from guestcast.contracts import DECILES, MONTH_KEY, QUANTILES, Panel
from guestcast.settings.source import Source
from guestcast.source_kind import Context
from guestcast.sources.reading import read_file

HORIZON, MONTHS_LATE = 12, 3
# The smoothing was chosen on the first set and on origins near it, and never on the second.
ORIGINS = {
    "design": ["2013-03", "2014-06", "2015-09", "2016-12", "2018-03", "2022-09", "2023-06"],
    "held_out": [
        "2013-10",
        "2015-01",
        "2016-04",
        "2017-07",
        "2018-10",
        "2023-01",
        "2023-11",
        "2024-06",
        "2025-01",
    ],
}


def scored(panel: Panel, origin: pd.Timestamp, late: int, link: bool) -> pd.DataFrame:
    """Each market's forecasts of spending with their loss, where spending is `late` months behind."""
    rows, source = panel.observations, Source(link_measures=link)
    is_spending = rows["measure"] == "spending"
    known = rows["month"] <= np.where(is_spending, origin - pd.DateOffset(months=late), origin)
    arrivals = Arrivals(replace(panel, observations=rows[known]), source)
    forecasts = arrivals.predict(models.pretrained(source), HORIZON, Context()).forecast.rows
    both = forecasts.merge(rows[is_spending].dropna(subset="value"), on=MONTH_KEY)
    errors = both[["value"]].to_numpy() - both[DECILES].to_numpy()
    levels = np.array([QUANTILES[name] for name in DECILES])
    return both.assign(
        loss=np.maximum(levels * errors, (levels - 1) * errors).mean(axis=1),
        error=(both["forecast"] - both["value"]).abs(),
        covered=both["value"].between(both["p10"], both["p90"]),
        origin=origin,
    )


def summary(linked: pd.DataFrame, alone: pd.DataFrame) -> dict[str, float]:
    """Geometric means over markets of linked over alone, the same for the total, and the coverage."""
    ratios = (
        linked.groupby("series")[["loss", "error"]].sum() / alone.groupby("series")[["loss", "error"]].sum()
    )
    total = alone.groupby("series")["value"].sum().idxmax()
    return {
        **np.exp(np.log(ratios).mean()),
        "total's loss": ratios["loss"][total],
        "coverage": linked["covered"].mean(),
        "coverage alone": alone["covered"].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--origins", choices=list(ORIGINS), nargs="+", default=list(ORIGINS))
    arguments = parser.parse_args()
    panel = read_file(arguments.data / "data" / "arrivals" / "hawaii_trends.csv", Source()).data
    rows = panel.observations
    # The file's own ratios would give late spending away, and the islands have none.
    kept = rows["measure"].isin(["arrivals", "days", "spending"]) & rows["series"].str.contains("Statewide")
    panel, results = replace(panel, observations=rows[kept]), {}
    for name in arguments.origins:
        for late in (0, MONTHS_LATE):
            linked, alone = (
                pd.concat(scored(panel, pd.Timestamp(origin), late, link) for origin in ORIGINS[name])
                for link in (True, False)
            )
            results[name, f"{late} months late", "all months"] = summary(linked, alone)
            if late:
                gaps = (each[each["month"] <= each["origin"]] for each in (linked, alone))
                results[name, f"{late} months late", "the late months"] = summary(*gaps)
    print(pd.DataFrame(results).T.round(3).to_string())


if __name__ == "__main__":
    main()
