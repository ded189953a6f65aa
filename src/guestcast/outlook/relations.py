"""How one series' measures relate: which are ratios of which, and which follow which."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from guestcast.hierarchy.matrix import rows_in
from guestcast.measures import Measure, measure_named

RELATIONS = {"kind": "str", "numerator": "str", "denominator": "str", "factor": "float", "follows": "str"}


def with_relations(series: pd.DataFrame, stated: Mapping[str, Measure]) -> pd.DataFrame:
    """Return `series` with any of the columns RELATIONS that it lacks."""
    measures = series["measure"].unique()
    meanings = [measure_named(name, stated) for name in measures]
    rows = [
        (each.kind, *(each.parts or (None, None)), each.factor if each.parts else None, None)
        for each in meanings
    ]
    table = pd.DataFrame(rows, measures, list(RELATIONS)).astype(RELATIONS)
    return series.join(table.drop(columns=series.columns, errors="ignore"), on="measure").reset_index(
        drop=True
    )


def related(series: pd.DataFrame, column: str) -> np.ndarray:
    """Return the position of the same series under the measure that `column` names, or -1."""
    positions, named = np.full(len(series), -1), series[column].notna().to_numpy()
    positions[named] = rows_in(series, series[named].assign(measure=series[column][named]))
    return positions


def depths(series: pd.DataFrame) -> np.ndarray:
    """Return how many measures stand before each: 0 for arrivals, 1 for their nights, 2 for the spending."""
    links = series[["measure", "follows"]].dropna().drop_duplicates()
    depth = dict.fromkeys(series["measure"].unique(), 0)
    for _ in range(len(links)):
        for measure, leader in links.itertuples(index=False):
            depth[measure] = max(depth[measure], depth.get(leader, 0) + 1)
    return series["measure"].map(depth).to_numpy(int)


class Ratios:
    """The ratios that come from their parts. Each attribute has an entry per ratio."""

    def __init__(self, series: pd.DataFrame) -> None:
        numerators, denominators = related(series, "numerator"), related(series, "denominator")
        self.rows = np.flatnonzero((numerators >= 0) & (denominators >= 0))
        self.numerators, self.denominators = numerators[self.rows], denominators[self.rows]
        self.factors = series["factor"].to_numpy(float)[self.rows]

    def of(self, values: np.ndarray) -> np.ndarray:
        """Return each ratio, from an array with a row for every series."""
        factors = self.factors.reshape(-1, *[1] * (values.ndim - 1))
        return factors * divided(values[self.numerators], values[self.denominators])


def divided(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Return the quotient, and NaN where there is nothing to divide by."""
    return numerator / np.where(denominator > 0, denominator, np.nan)
