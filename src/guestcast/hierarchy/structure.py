"""Which of a panel's series are totals of which others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.contracts import ENDED_AFTER_MONTHS, SERIES_KEY, Panel
from guestcast.settings.outlook import Publishing


@dataclass(frozen=True)
class Hierarchy:
    series: pd.DataFrame  # as in Outlook
    parts: pd.DataFrame  # as in Outlook
    actuals: pd.DataFrame  # as in Outlook
    notes: tuple[str, ...]


def find_hierarchy(panel: Panel, source: Publishing) -> Hierarchy:
    observed = panel.observations
    last = (
        observed.month.where(observed.value.notna())
        .groupby([observed.series, observed.measure], sort=False)
        .max()
    )
    series = last.rename("last_month").reset_index()
    ended = last.max() - pd.DateOffset(months=ENDED_AFTER_MONTHS)
    state = np.select(
        [series.last_month == last.max(), series.last_month > ended], ["current", "late"], "ended"
    )
    series = series[SERIES_KEY].assign(
        parent=pd.Series(dtype="str"),
        level=0,
        is_leaf=True,
        unit=series.measure,
        last_month=series.last_month,
        state=state,
    )
    return Hierarchy(series, pd.DataFrame(columns=["total", "measure", "leaf"], dtype="str"), observed, ())
