"""Series as rows of a matrix, and what each contributes to a sum in the months that it lacks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY
from guestcast.forecasting.history import has_ended, last_columns


@dataclass(frozen=True)
class Matrix:
    keys: pd.DataFrame  # series, measure
    months: pd.DatetimeIndex
    values: np.ndarray  # NaN where a month is missing or suppressed


def matrix_of(observations: pd.DataFrame, keys: pd.DataFrame, months: pd.DatetimeIndex) -> Matrix:
    columns = months.get_indexer(observations["month"])
    # Looking names up is the slow part, and a long history has few of its rows in these months.
    wanted, columns = observations.loc[columns >= 0, [*SERIES_KEY, "value"]], columns[columns >= 0]
    rows = rows_in(keys, wanted)
    values = np.full((len(keys), len(months)), np.nan)
    values[rows[rows >= 0], columns[rows >= 0]] = wanted["value"].to_numpy(float)[rows >= 0]
    return Matrix(keys, months, values)


def rows_in(keys: pd.DataFrame, frame: pd.DataFrame, name: str = "series") -> np.ndarray:
    """The position in `keys` of the series on each row of `frame`, or -1."""
    known = pd.MultiIndex.from_arrays([keys["series"], keys["measure"]])
    return known.get_indexer(pd.MultiIndex.from_arrays([frame[name], frame["measure"]]))


def as_parts(values: np.ndarray) -> np.ndarray:
    """Zero before a series began and after it ended. Its holes and its late months stay unknown."""
    known = np.isfinite(values)
    begun = np.logical_or.accumulate(known, axis=1)
    over = has_ended(values)[:, None] & (np.arange(values.shape[1]) > last_columns(values)[:, None])
    return np.where(begun & ~over, values, 0.0)


def without_holes(values: np.ndarray) -> np.ndarray:
    """Straight lines across holes, so that one suppressed cell does not cost a total its history."""
    filled = values.copy()
    holed = (np.isnan(values[:, :-1]) & np.isfinite(values[:, 1:])).any(axis=1)
    columns = np.arange(values.shape[1])
    for row in np.flatnonzero(holed):
        known = np.isfinite(values[row])
        filled[row] = np.interp(columns, columns[known], values[row, known], left=np.nan, right=np.nan)
    return filled
