"""What the model found in a history, as rows of the tables `shocks` and `outliers`."""

import numpy as np
import pandas as pd

from guestcast.forecasting.history import History
from guestcast.forecasting.preparation import Prepared


def findings_of(prepared: Prepared) -> dict[str, pd.DataFrame]:
    """Return the two tables by name."""
    history, shifts = prepared.history, prepared.level_shifts
    shifted = (np.arange(history.values.shape[1]) == shifts.column[:, None]) & (shifts.factor != 1)[:, None]
    shifted &= np.isfinite(history.values)
    steps = outlier_rows(history, shifted, "level_shift").assign(factor=shifts.factor[shifted.any(axis=1)])
    outliers = pd.concat([outlier_rows(history, prepared.outliers, "outlier"), steps], ignore_index=True)
    return {"shocks": _shock_rows(prepared), "outliers": outliers}


def outlier_rows(history: History, mask: np.ndarray, kind: str) -> pd.DataFrame:
    """Return a row of `outliers` for each month of the history that `mask` marks."""
    return history.rows_at(*np.nonzero(mask)).assign(kind=kind, value=history.values[mask], factor=np.nan)


def _shock_rows(prepared: Prepared) -> pd.DataFrame:
    shocks, history = prepared.shocks, prepared.history
    begun = np.isfinite(history.values).cumsum(axis=1) > 0
    reported = (np.arange(shocks.age.shape[1]) <= prepared.last[:, None]) | prepared.declared
    cells = np.nonzero((shocks.age > 0) & begun & reported)
    months = history.rows_at(*cells).assign(
        onset=cells[1] - shocks.age[cells],
        ongoing=cells[1] == prepared.last[cells[0]],
        declared=prepared.declared[cells],
        share=shocks.share[cells],
    )
    spells = months.groupby(["series", "measure", "onset"], sort=False, observed=True).agg(
        first_month=("month", "min"),
        last_month=("month", "max"),
        ongoing=("ongoing", "any"),
        declared=("declared", "any"),
        lowest_share=("share", "min"),
    )
    return spells.reset_index().drop(columns="onset")
