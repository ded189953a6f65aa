"""Why each year's figure changed since an earlier edition."""

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY, Edition, Outlook
from guestcast.hierarchy.matrix import matrix_of, row_numbers, values_at
from guestcast.outlook.calendar import Period, PeriodFigures, months_of, years_between
from guestcast.outlook.components import MODEL, OVERRIDES, ROUNDING, components_of

CAUSES = ("revisions", "new_actuals", "model_change", "overrides")


def bridge_tables(outlook: Outlook, previous: Edition, fiscal_year_start: int) -> dict[str, pd.DataFrame]:
    """Return `bridge` and `bridge_components`, for each series and year that both editions cover whole."""
    keys = outlook.series[SERIES_KEY]
    start = pd.Timestamp(min(previous.origin, outlook.origin)) - pd.DateOffset(years=2)
    years = years_between(start, outlook.forecast.rows["month"].max(), fiscal_year_start)
    months, figures_from = months_of(years), PeriodFigures(outlook.series)
    old, new = (row_numbers(rows, keys, months) for rows in (previous.forecasts, outlook.forecast.rows))
    sums = [_by_year(stage) for stage in _stages(outlook, previous, old, new, months)]
    figures = np.array([figures_from(stage, 12) for stage in sums])
    causes = dict(zip(CAUSES, np.diff(figures, axis=0), strict=True))
    whole = np.isfinite(figures).all(axis=0)
    bridge = _rows(keys, years, whole).assign(
        previous_run_id=previous.run_id,
        first_month=months[::12][np.nonzero(whole.T)[0]],
        previous_forecast=figures[0].T[whole.T],
        **{name: change.T[whole.T] for name, change in causes.items()},
        forecast=figures[-1].T[whole.T],
        difference=(figures[-1] - figures[0]).T[whole.T],
    )
    # The components are changed one after another, since a ratio's change is no sum of monthly changes.
    changes, stage = {}, sums[CAUSES.index("model_change")]
    for name, monthly in _component_changes(outlook, previous, np.where(old >= 0, new, -1), months).items():
        before, stage = stage, stage + _by_year(monthly)
        changes[name] = np.nan_to_num(figures_from(stage, 12) - figures_from(before, 12))
    changes[MODEL] = causes["model_change"] - sum(change for name, change in changes.items() if name != MODEL)
    split = []
    for name, change in changes.items():
        listed = whole & (np.abs(change) > ROUNDING * np.abs(figures).max(axis=0))
        split.append(_rows(keys, years, listed).assign(component=name, change=change.T[listed.T]))
    return {"bridge": bridge, "bridge_components": pd.concat(split, ignore_index=True)}


def _by_year(monthly: np.ndarray) -> np.ndarray:
    return monthly.reshape(len(monthly), -1, 12).sum(axis=2)


def _rows(keys: pd.DataFrame, years: list[Period], listed: np.ndarray) -> pd.DataFrame:
    """The series and year of each cell that is `listed`, year by year."""
    columns, rows = np.nonzero(listed.T)
    names = pd.array([year.name for year in years], dtype="str")
    return keys.iloc[rows].reset_index(drop=True).assign(period=names[columns])


def _stages(
    outlook: Outlook, previous: Edition, old_rows: np.ndarray, new_rows: np.ndarray, months: pd.DatetimeIndex
) -> list[np.ndarray]:
    """The earlier edition's months, then the same after each of the CAUSES in turn."""
    columns = ("forecast", "model_forecast")
    old, old_model = (values_at(previous.forecasts[name], old_rows) for name in columns)
    new, new_model = (values_at(outlook.forecast.rows[name], new_rows) for name in columns)
    was_forecast, is_forecast = np.isfinite(old), np.isfinite(new)
    actuals = matrix_of(outlook.actuals, outlook.series, months)
    before = np.where(was_forecast, old, matrix_of(previous.actuals, outlook.series, months))
    # An actual that was withdrawn, and is forecast again, counts as revised to the model's figure.
    revised = np.where(was_forecast, before, np.where(is_forecast, new_model, actuals))
    observed = np.where(was_forecast & ~is_forecast, actuals, revised)
    remodelled = np.where(was_forecast & is_forecast, old + (new_model - old_model), observed)
    return [before, revised, observed, remodelled, np.where(is_forecast, new, actuals)]


def _component_changes(
    outlook: Outlook, previous: Edition, shared_rows: np.ndarray, months: pd.DatetimeIndex
) -> dict[str, np.ndarray]:
    """By series and month, where both editions have a forecast. Empty unless both were split alike."""
    old, new = previous.tables.get("components"), components_of(outlook.forecast)
    if old is None or old.empty:
        return {}
    names = old["component"].unique()
    if (MODEL in names) != (MODEL in new):
        return {}
    changes = {name: np.nan_to_num(values_at(new[name], shared_rows)) for name in new if name != OVERRIDES}
    for name in names[names != OVERRIDES]:
        effects = np.nan_to_num(matrix_of(old[old["component"] == name], outlook.series, months, "effect"))
        changes[name] = changes.get(name, 0) - effects * (shared_rows >= 0)
    return changes
