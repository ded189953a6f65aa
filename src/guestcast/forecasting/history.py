"""A panel as a matrix of series by month, which is what every model works on."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from guestcast.contracts import ENDED_AFTER_MONTHS, SERIES_KEY
from guestcast.errors import GuestcastError


@dataclass(frozen=True)
class History:
    """Every series that has not ended, on one calendar."""

    keys: pd.DataFrame  # SERIES_KEY, sorted, so that the order of a file's rows changes nothing
    start: np.datetime64  # the month of the first column
    values: np.ndarray  # (series, months); NaN where a month is missing or suppressed

    @property
    def last(self) -> np.ndarray:
        """The column of each series' latest value."""
        return last_columns(self.values)

    def months(self, ahead: int = 0) -> np.ndarray:
        """The month of each column, and of `ahead` more."""
        return self.start + np.arange(self.values.shape[1] + ahead)

    def cells_of(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The row, or -1, and the column of each MONTH_KEY in `rows`."""
        series = pd.MultiIndex.from_frame(self.keys).get_indexer(pd.MultiIndex.from_frame(rows[SERIES_KEY]))
        return series, (rows["month"].to_numpy("datetime64[M]") - self.start).astype(int)

    def rows_at(self, rows: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
        """MONTH_KEY of each cell: the inverse of `cells_of`."""
        months = (self.start + columns).astype("datetime64[us]")
        return self.keys.iloc[rows].assign(month=months).reset_index(drop=True)

    def latest(self, months: int) -> "History":
        """Exactly that many months, unknown before the first."""
        extra = months - self.values.shape[1]
        values = np.pad(self.values[:, -months:], ((0, 0), (max(extra, 0), 0)), constant_values=np.nan)
        return History(self.keys, self.start - np.timedelta64(extra, "M"), values)


def history_of(observations: pd.DataFrame) -> History:
    """Return OBSERVATION_COLUMNS as a matrix, without the series that have ended."""
    known = observations[observations["value"].notna()]
    if known.empty:
        raise GuestcastError("There is nothing to forecast from: no series has a value for a whole month.")
    groups = known.groupby(SERIES_KEY, sort=True, observed=True)
    months = known["month"].to_numpy().astype("datetime64[M]")
    columns = (months - months.min()).astype(int)
    values = np.full((groups.ngroups, columns.max() + 1), np.nan)
    # A month of refunds can leave revenue below zero, but demand cannot be.
    values[groups.ngroup().to_numpy(), columns] = known["value"].to_numpy(float).clip(min=0)
    current = ~has_ended(values)
    keys = groups.size().index.to_frame(index=False).astype("str")
    return History(keys[current].reset_index(drop=True), months.min(), values[current])


def last_columns(values: np.ndarray) -> np.ndarray:
    """The column of each row's latest value, or -1."""
    known = np.isfinite(values)
    return np.where(known.any(axis=1), values.shape[1] - 1 - known[:, ::-1].argmax(axis=1), -1)


def has_ended(values: np.ndarray) -> np.ndarray:
    """Whether each row has been silent for ENDED_AFTER_MONTHS."""
    return ~np.isfinite(values[:, -ENDED_AFTER_MONTHS:]).any(axis=1)


def months_between(first: date, later: Any) -> Any:
    """Calendar months up to one date, or to each of a column."""
    later = getattr(later, "dt", later)
    return 12 * (later.year - first.year) + later.month - first.month


def columns_of(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each row's own `columns`, (rows, n); NaN where one lies outside the matrix."""
    inside = (columns >= 0) & (columns < values.shape[-1])
    taken = np.take_along_axis(values, columns.clip(0, values.shape[-1] - 1), axis=-1)
    return np.where(inside, taken, np.nan)


def weighted_mean(values: np.ndarray, weights: np.ndarray, axis: int = -1) -> np.ndarray:
    """Zero where there is no weight. Values must be finite."""
    return (values * weights).sum(axis) / (weights.sum(axis) + 1e-12)


def mean_of_known(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean of what is not NaN, and zero if all is."""
    known = np.isfinite(values)
    return np.where(known, values, 0).sum(axis) / known.sum(axis, dtype=values.dtype).clip(min=1)
