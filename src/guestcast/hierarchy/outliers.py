"""The totals and remainders that are derived from a suspected outlier."""

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, SERIES_KEY
from guestcast.hierarchy.matrix import frame_of
from guestcast.hierarchy.structure import Hierarchy

# A total that an outlier moves by less than this share is still worth learning from.
LARGEST_IGNORED_SHARE = 0.02


def derived_from(outliers: pd.DataFrame, hierarchy: Hierarchy) -> pd.DataFrame | None:
    """Return MONTH_KEY of the totals that have summed an outlier, and of the remainders that offset one."""
    if outliers.empty or hierarchy.parts.empty:
        return None
    columns = np.flatnonzero(hierarchy.months.isin(outliers["month"]))
    known = frame_of(hierarchy.estimates[:, columns], hierarchy.series, hierarchy.months[columns])
    above = (
        outliers.assign(error=(outliers["value"] - outliers["before"]).abs())
        .merge(hierarchy.parts.rename(columns={"leaf": "series"}), on=SERIES_KEY)
        .groupby(["total", "measure", "month"], as_index=False)["error"]
        .sum()
        .rename(columns={"total": "series"})
        .merge(known, on=MONTH_KEY)
    )
    totals = above.loc[above["error"] > LARGEST_IGNORED_SHARE * above["value"], MONTH_KEY]
    wrong_sums = pd.concat([above[MONTH_KEY], outliers[MONTH_KEY]]).rename(columns={"series": "parent"})
    remainders = hierarchy.series[hierarchy.series["is_leaf"] & ~hierarchy.published]
    beside = remainders.merge(wrong_sums, on=["parent", "measure"])[MONTH_KEY].merge(known[MONTH_KEY])
    return pd.concat([totals, beside], ignore_index=True)
