"""Monthly drivers, such as airline seats or exchange rates, as matrices beside a history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.contracts import Panel
from guestcast.forecasting.history import History, last_columns, mean_of_known, months_between
from guestcast.forecasting.windows import LONGEST_STEP
from guestcast.settings.modelling import Elasticity

# A quantity counts as at least this share of its mean, so that a month with no flights has a logarithm.
SMALLEST_SHARE = 0.02


@dataclass(frozen=True)
class Driver:
    """One driver for every series, in the history's columns and LONGEST_STEP more."""

    name: str
    values: np.ndarray  # NaN where unknown. A quantity's are logarithms, since it acts in proportion.
    is_quantity: np.ndarray  # by series; otherwise it marks events or is signed, and acts by its difference

    def lagged(self, lags: np.ndarray, through: np.ndarray) -> np.ndarray:
        """Return each series' values `lags` months later, with gaps filled up to the column `through`."""
        values = _filled(_filled(self.values, self.is_quantity)[:, ::-1], self.is_quantity)[:, ::-1]
        columns = np.arange(values.shape[1]) - lags[:, None]
        unknown = (columns > last_columns(self.values)[:, None]) & (
            columns + lags[:, None] > through[:, None]
        )
        return np.where(unknown, np.nan, np.take_along_axis(values, columns.clip(min=0), axis=1))


def drivers_of(history: History, rows: pd.DataFrame) -> list[Driver]:
    """Return each driver in `rows`: a series' own values where it has any, else those given for all."""
    months = pd.DatetimeIndex(history.months(LONGEST_STEP).astype("datetime64[us]"))
    drivers = []
    for name, given in rows.assign(series=rows["series"].fillna("")).groupby("driver", sort=True):
        table = given.pivot_table("value", "series", "month").reindex(columns=months)
        own, shared = (table.reindex(names).to_numpy(float) for names in (history.keys["series"], [""]))
        values = np.where(np.isfinite(own).any(axis=1, keepdims=True), own, shared)
        # Judged by the past, so that a scenario cannot change how a driver is read.
        past = np.where(np.arange(len(months)) < history.values.shape[1], values, np.nan)
        past = np.where(np.isfinite(past).any(axis=1, keepdims=True), past, values)
        is_quantity = ~(past < 0).any(axis=1) & ((past > 0).sum(axis=1) > 2 * (past == 0).sum(axis=1))
        logs = np.log(np.maximum(values, SMALLEST_SHARE * np.abs(mean_of_known(past))[:, None] + 1e-30))
        drivers.append(Driver(str(name), np.where(is_quantity[:, None], logs, values), is_quantity))
    return drivers


def driver_notes(drivers: Sequence[Driver], stated: Sequence[Elasticity]) -> tuple[str, ...]:
    """Return a note for each driver that fits no series, and each stated elasticity that fits no driver."""
    unmatched = [driver.name for driver in drivers if np.isnan(driver.values).all()]
    unknown = sorted({each.driver for each in stated} - {driver.name for driver in drivers})
    return (
        *(
            f"The driver {name} is not used: none of its series is one of this source's."
            for name in unmatched
        ),
        *(f"`elasticities` has no effect for {name}: no driver has that name." for name in unknown),
    )


def drivers_as_known(panel: Panel, origin: pd.Timestamp, latest: pd.Timestamp | None = None) -> Panel:
    """Return the panel with each driver running only as far past `origin` as it now runs past `latest`.

    By default `latest` is the panel's last observed month.
    """
    if panel.drivers is None:
        return panel
    drivers, observations = panel.drivers, panel.observations
    latest = latest or observations["month"][observations["value"].notna()].max()
    months_back = months_between(origin, latest)
    ends = drivers.groupby("driver")["month"].transform("max").clip(lower=latest)
    return replace(panel, drivers=drivers[drivers["month"] <= ends - pd.DateOffset(months=months_back)])


def _filled(values: np.ndarray, is_quantity: np.ndarray) -> np.ndarray:
    """Each gap after a first value: a quantity goes on from the month before, by last year's step if it is
    seasonal. Any other driver takes its median."""
    steps = np.diff(values)
    seasonal = mean_of_known(np.abs(steps[:, 12:] - steps[:, :-12])) < mean_of_known(np.abs(steps))
    filled, usual = values.copy(), pd.DataFrame(values).median(axis=1).to_numpy()
    for month in range(1, values.shape[1]):
        step = np.nan_to_num(filled[:, month - 12] - filled[:, month - 13]) * seasonal if month > 12 else 0
        guess = np.where(is_quantity, filled[:, month - 1] + step, usual)
        np.copyto(filled[:, month], guess, where=np.isnan(values[:, month]))
    return filled
