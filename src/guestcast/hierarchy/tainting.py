"""The totals and remainders that a mistaken figure has spoilt."""

import pandas as pd

from guestcast.contracts import MONTH_KEY, SERIES_KEY
from guestcast.hierarchy.structure import Hierarchy

# A total that a mistake moves by less than this share still says more about its month than it hides.
NOTICEABLE = 0.02


def tainted_by(mistakes: pd.DataFrame, hierarchy: Hierarchy, published: pd.DataFrame) -> pd.DataFrame | None:
    """MONTH_KEY rows. A publisher's total has either summed the mistake, or left it to the remainder."""
    if mistakes.empty or hierarchy.parts.empty:
        return None
    known = hierarchy.history[hierarchy.history["month"].isin(mistakes["month"])].dropna(subset="value")
    above = (
        mistakes.assign(error=(mistakes["value"] - mistakes["before"]).abs())
        .merge(hierarchy.parts.rename(columns={"leaf": "series"}), on=SERIES_KEY)
        .groupby(["total", "measure", "month"], as_index=False)["error"]
        .sum()
        .rename(columns={"total": "series"})
        .merge(known, on=MONTH_KEY)
    )
    totals = above.loc[above["error"] > NOTICEABLE * above["value"], MONTH_KEY]
    wrong_sums = pd.concat([above[MONTH_KEY], mistakes[MONTH_KEY]]).rename(columns={"series": "parent"})
    leaves = hierarchy.series[hierarchy.series["is_leaf"]]
    remainders = leaves[~leaves["series"].isin(published["series"].unique())]
    beside = remainders.merge(wrong_sums, on=["parent", "measure"])[MONTH_KEY].merge(known[MONTH_KEY])
    return pd.concat([totals, beside], ignore_index=True)
