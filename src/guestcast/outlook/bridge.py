"""Why each year's figure changed since an earlier edition."""

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY, Edition, Outlook
from guestcast.hierarchy.matrix import matrix_of
from guestcast.outlook.calendar import PeriodFigures, months_of, years_between

CAUSES = ("revisions", "new_actuals", "model_change", "overrides")


def bridge_table(outlook: Outlook, previous: Edition, fiscal_year_start: int) -> pd.DataFrame:
    """One row for each series and year that both editions cover whole."""
    keys = outlook.series[SERIES_KEY].reset_index(drop=True)
    start = pd.Timestamp(min(previous.origin, outlook.origin)) - pd.DateOffset(years=2)
    years = years_between(start, outlook.forecast.rows["month"].max(), fiscal_year_start)
    stages = _stages(outlook, previous, keys, months_of(years))
    figures_from = PeriodFigures(keys)
    frames = []
    for number, year in enumerate(years):
        figures = np.array(
            [figures_from(stage[:, 12 * number : 12 * number + 12].sum(axis=1)) for stage in stages]
        )
        rows = keys.assign(
            previous_run_id=previous.run_id,
            period=year.name,
            first_month=year.months[0],
            previous_forecast=figures[0],
            **dict(zip(CAUSES, np.diff(figures, axis=0), strict=True)),
            forecast=figures[-1],
            difference=figures[-1] - figures[0],
        )
        frames.append(rows[np.isfinite(figures).all(axis=0)])
    return pd.concat(frames, ignore_index=True)


def _stages(
    outlook: Outlook, previous: Edition, keys: pd.DataFrame, months: pd.DatetimeIndex
) -> list[np.ndarray]:
    """The earlier edition's months, then the same after each of the CAUSES in turn."""

    def by_month(rows: pd.DataFrame, column: str) -> np.ndarray:
        return matrix_of(rows.assign(value=rows[column]), keys, months)

    old, new = (by_month(rows, "forecast") for rows in (previous.forecasts, outlook.forecast.rows))
    old_model, new_model = (
        by_month(rows, "model_forecast") for rows in (previous.forecasts, outlook.forecast.rows)
    )
    was_forecast, is_forecast = np.isfinite(old), np.isfinite(new)
    actuals = by_month(outlook.actuals, "value")
    before = np.where(was_forecast, old, by_month(previous.actuals, "value"))
    # An actual that was withdrawn, and is forecast again, counts as revised to the model's figure.
    revised = np.where(was_forecast, before, np.where(is_forecast, new_model, actuals))
    observed = np.where(was_forecast & ~is_forecast, actuals, revised)
    remodelled = np.where(was_forecast & is_forecast, old + (new_model - old_model), observed)
    return [before, revised, observed, remodelled, np.where(is_forecast, new, actuals)]
