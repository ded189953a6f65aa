"""Spending forecast through arrivals and stay, against spending forecast alone, on Hawaii's table.

The smoothing was chosen on spending. The visitor days of the markets that have none were kept out of that.

Usage: python benchmarks/linked.py [--data ../shared]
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
# Every fifth month, so that each calendar month has a turn. No forecast reaches the closure of 2020 and 2021.
ORIGINS = pd.date_range("2012-12", "2019-02", freq="5MS").union(
    pd.date_range("2022-06", "2025-03", freq="5MS")
)


def scored(panel: Panel, measure: str, origin: pd.Timestamp, late: int, link: bool) -> pd.DataFrame:
    """Each market's forecasts of the measure with their loss, where it is `late` months behind."""
    rows, source = panel.observations, Source(link_measures=link)
    is_scored = rows["measure"] == measure
    known = rows["month"] <= np.where(is_scored, origin - pd.DateOffset(months=late), origin)
    arrivals = Arrivals(replace(panel, observations=rows[known]), source)
    forecasts = arrivals.predict(models.pretrained(source), HORIZON, Context()).forecast.rows
    both = forecasts.merge(rows[is_scored].dropna(subset="value"), on=MONTH_KEY)
    errors = both[["value"]].to_numpy() - both[DECILES].to_numpy()
    levels = np.array([QUANTILES[name] for name in DECILES])
    return both.assign(
        loss=np.maximum(levels * errors, (levels - 1) * errors).mean(axis=1),
        error=(both["forecast"] - both["value"]).abs(),
        covered=both["value"].between(both["p10"], both["p90"]),
        origin=origin,
    )


def summary(linked: pd.DataFrame, alone: pd.DataFrame) -> dict[str, float]:
    """Geometric means over markets of linked over alone, the same for the largest, and the coverage."""
    ratios = (
        linked.groupby("series")[["loss", "error"]].sum() / alone.groupby("series")[["loss", "error"]].sum()
    )
    largest = alone.groupby("series")["value"].sum().idxmax()
    return {
        **np.exp(np.log(ratios).mean()),
        "largest's loss": ratios["loss"][largest],
        "coverage": linked["covered"].mean(),
        "coverage alone": alone["covered"].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    panel = read_file(parser.parse_args().data / "data" / "arrivals" / "hawaii_trends.csv", Source()).data
    # The file's own ratios would give a late measure away, and the islands have none.
    rows = panel.observations.query("measure in ['arrivals', 'days', 'spending']")
    rows, results = rows[rows["series"].str.contains("Statewide")], {}
    has_spending = rows["series"].isin(rows["series"][rows["measure"] == "spending"])
    for measure, kept in (("spending", rows), ("days", rows[~has_spending])):
        part = replace(panel, observations=kept)
        for late in (0, MONTHS_LATE):
            linked, alone = (
                pd.concat(scored(part, measure, origin, late, link) for origin in ORIGINS)
                for link in (True, False)
            )
            results[measure, f"{late} months late", "all months"] = summary(linked, alone)
            if late:
                gaps = (each[each["month"] <= each["origin"]] for each in (linked, alone))
                results[measure, f"{late} months late", "the late months"] = summary(*gaps)
    print(pd.DataFrame(results).T.round(3).to_string())


if __name__ == "__main__":
    main()
