"""A forecast's rows by series and month, with the sparse matrix that sums leaves into totals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from guestcast.hierarchy.matrix import row_numbers, rows_in


@dataclass(frozen=True)
class Summing:
    """Series are positions in an outlook's `series`."""

    months: pd.DatetimeIndex
    rows: np.ndarray  # (series, months): the position in the forecast's rows, or -1
    matrix: csr_array  # (series, series): 1 where the column is a leaf under the row

    @property
    def is_total(self) -> np.ndarray:
        return np.diff(self.matrix.indptr) > 0

    @property
    def totals(self) -> np.ndarray:
        """The positions of the totals, from the one with fewest leaves."""
        counts = np.diff(self.matrix.indptr)
        return np.argsort(counts, kind="stable")[(counts == 0).sum() :]

    def leaves_of(self, series: int) -> np.ndarray:
        """The leaves under a total. Any other series is its own one leaf."""
        leaves = self.matrix.indices[self.matrix.indptr[series] : self.matrix.indptr[series + 1]]
        return leaves if len(leaves) else np.array([series])

    def widest_totals(self) -> np.ndarray:
        """For each series, the total with the most leaves that holds it and has not ended; or else itself."""
        counts = np.diff(self.matrix.indptr) * (self.rows[:, -1] >= 0)
        totals = np.flatnonzero(counts)
        widest = np.arange(len(counts))
        for total in totals[np.argsort(counts[totals])]:
            widest[self.leaves_of(total)] = total
        widest[totals] = widest[self.matrix.indices[self.matrix.indptr[totals]]]
        return widest


def summing_of(series: pd.DataFrame, parts: pd.DataFrame, forecast: pd.DataFrame) -> Summing:
    """Return the summing matrix of `parts`, and the place of each row of `forecast`."""
    months = pd.date_range(forecast["month"].min(), forecast["month"].max(), freq="MS")
    rows = row_numbers(forecast, series, months)
    pairs = rows_in(series, parts, "total"), rows_in(series, parts, "leaf")
    return Summing(months, rows, csr_array((np.ones(len(parts), np.float32), pairs), (len(series),) * 2))
