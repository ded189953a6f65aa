"""Series as rows of a matrix, and what each contributes to a sum in the months that it lacks."""

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY
from guestcast.forecasting.history import has_ended, last_columns


def rows_in(keys: pd.DataFrame, frame: pd.DataFrame, name: str = "series") -> np.ndarray:
    """Return the position in `keys` of the series and measure on each row of `frame`, or -1."""
    starts = run_starts(frame[name], frame["measure"])
    known = pd.MultiIndex.from_arrays([keys["series"], keys["measure"]])
    found = known.get_indexer(pd.MultiIndex.from_frame(frame[[name, "measure"]].iloc[starts]))
    return np.repeat(found, np.diff(starts, append=len(frame)))


def run_starts(*columns: pd.Series) -> np.ndarray:
    """Return the rows that differ from the row before. Looking up only these names is far quicker."""
    differs = np.arange(len(columns[0])) == 0
    for column in columns:
        differs[1:] |= np.asarray(column.array[1:] != column.array[:-1], bool)
    return np.flatnonzero(differs)


def keys_of(frame: pd.DataFrame) -> pd.DataFrame:
    """Return each series and measure of `frame` once, in its order."""
    return (
        frame[SERIES_KEY].iloc[run_starts(frame["series"], frame["measure"])].drop_duplicates().astype("str")
    )


def row_numbers(frame: pd.DataFrame, keys: pd.DataFrame, months: pd.DatetimeIndex) -> np.ndarray:
    """Return, for each of `keys` and `months`, the position of its row in `frame`, or -1."""
    rows, columns = rows_in(keys, frame), months.get_indexer(frame["month"])
    found = np.flatnonzero((rows >= 0) & (columns >= 0))
    numbers = np.full((len(keys), len(months)), -1)
    numbers[rows[found], columns[found]] = found
    return numbers


def values_at(column: pd.Series | np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Return a column's values at the result of `row_numbers`, and NaN where that is -1."""
    return np.append(np.asarray(column, float), np.nan)[numbers]


def matrix_of(
    frame: pd.DataFrame, keys: pd.DataFrame, months: pd.DatetimeIndex, column: str = "value"
) -> np.ndarray:
    """Return a column's value for each of `keys` and `months`, and NaN where it is missing or suppressed."""
    return values_at(frame[column], row_numbers(frame, keys, months))


def frame_of(values: np.ndarray, keys: pd.DataFrame, months: pd.DatetimeIndex) -> pd.DataFrame:
    """Return a row of series, measure, month and value for each cell that is not NaN."""
    known = np.isfinite(values)
    rows = np.arange(len(values)).repeat(known.sum(axis=1))
    names = {name: keys[name].array.take(rows) for name in ("series", "measure")}
    cells = {"month": np.broadcast_to(months.to_numpy(), values.shape)[known], "value": values[known]}
    return pd.DataFrame(names | cells, copy=False)


def as_parts(values: np.ndarray) -> np.ndarray:
    """Return the values with zero before a series began and after it ended. Other gaps stay NaN."""
    begun = np.logical_or.accumulate(np.isfinite(values), axis=1)
    over = has_ended(values)[:, None] & (np.arange(values.shape[1]) > last_columns(values)[:, None])
    return np.where(begun & ~over, values, 0.0)


def interpolated(values: np.ndarray) -> np.ndarray:
    """Return the values with inner gaps filled linearly, so that a total has an estimate for every month."""
    filled = values.copy()
    holed = (np.isnan(values[:, :-1]) & np.isfinite(values[:, 1:])).any(axis=1)
    columns = np.arange(values.shape[1])
    for row in np.flatnonzero(holed):
        known = np.isfinite(values[row])
        filled[row] = np.interp(columns, columns[known], values[row, known], left=np.nan, right=np.nan)
    return filled
