"""The stored statistics beside a file's, as matrices that the audit's measurements share."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from guestcast.hierarchy.matrix import keys_of, matrix_of, row_numbers, values_at
from guestcast.sources.rules import REJECTED_FLAG

# A count may change by this much however small it is: 2 visitors may well become 20.
NOTICEABLE_COUNT = 20
# A series, or one figure's change, matters by itself from this share of its month.
MATERIAL_SHARE = 0.01
# In a collapse, changes are weighed against this share of a usual month.
SMALLEST_MONTH_SHARE = 0.1
MOST_REVISED_FACTOR = 3  # of one figure

Figures = TypeVar("Figures", pd.Series, np.ndarray)


@dataclass(frozen=True)
class Comparison:
    """The stored figures and a file's, with a row for each series and measure and a column for each month."""

    keys: pd.DataFrame  # series, measure
    months: pd.DatetimeIndex
    stored: np.ndarray
    new: np.ndarray
    listed: np.ndarray  # where the file has a figure, or a mark that suppresses one

    @cached_property
    def merged(self) -> np.ndarray:
        """The figures as they would be with the file."""
        return np.where(self.listed, self.new, self.stored)

    @cached_property
    def numbers(self) -> pd.Index:
        """The months, counted on from one to the next."""
        return pd.Index(self.months.year * 12 + self.months.month)

    @cached_property
    def stored_columns(self) -> np.ndarray:
        """The positions of the months that have a stored figure."""
        return np.flatnonzero(~np.isnan(self.stored).all(axis=0))

    @cached_property
    def new_columns(self) -> np.ndarray:
        """The positions of the months that the file has a figure for."""
        return np.flatnonzero(~np.isnan(self.new).all(axis=0))

    @cached_property
    def record(self) -> np.ndarray:
        """Each row's largest stored figure, or NaN where it has none."""
        return np.asarray(np.fmax.reduce(self.stored, axis=1))

    @cached_property
    def is_tiny(self) -> np.ndarray:
        """Whether each row has never been a noticeable count."""
        return np.asarray((self.record < NOTICEABLE_COUNT) & (self.record % 1 == 0))

    @cached_property
    def volumes(self) -> pd.DataFrame:
        """The sum of the stored figures, with a row for each measure and a column for each month."""
        sums = pd.DataFrame(self.stored, copy=False).groupby(self.keys.measure).sum(min_count=1)
        return sums.clip(lower=SMALLEST_MONTH_SHARE * sums.median(axis=1), axis=0)

    @cached_property
    def material(self) -> np.ndarray:
        """For each row, the amount that matters in a month like those of the last stored year."""
        usual = self.volumes.iloc[:, self.stored_columns[-12:]].mean(axis=1)
        share = MATERIAL_SHARE * usual[self.keys.measure].to_numpy(float)
        return np.asarray(np.fmax(share, NOTICEABLE_COUNT * (self.record % 1 == 0)))

    def since(self, column: int) -> "Comparison":
        """Return the comparison of the months from this one on."""
        matrices = (each[:, column:] for each in (self.stored, self.new, self.listed))
        return Comparison(self.keys, self.months[column:], *matrices)

    def before(self, cells: pd.DataFrame, months: int, values: np.ndarray) -> pd.Series:
        """Return the figure in `values` so many months before each of the cells, or NaN."""
        columns = self.numbers.get_indexer(self.numbers - months)[cells.column.to_numpy()]
        return pd.Series(np.where(columns >= 0, values[cells.row.to_numpy(), columns], np.nan), cells.index)

    def cells(self, rows: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
        """Return the two figures at each of these positions, with their series, measure and month."""
        figures = {"stored": self.stored[rows, columns], "value": self.new[rows, columns]}
        keys = self.keys.take(rows).reset_index(drop=True)
        return keys.assign(month=self.months[columns], **figures, row=rows, column=columns)


def compare(stored: pd.DataFrame, new: pd.DataFrame) -> Comparison:
    """Lay a file's observations beside the stored ones."""
    if (rejected := new.flag == REJECTED_FLAG).any():  # such a figure replaces no stored one
        new = new[~rejected]
    keys = pd.concat([keys_of(new), keys_of(stored)]).drop_duplicates(ignore_index=True)
    months = pd.DatetimeIndex(np.union1d(new.month.unique(), stored.month.unique()))
    in_file = row_numbers(new, keys, months)
    return Comparison(
        keys, months, matrix_of(stored, keys, months), values_at(new.value, in_file), in_file >= 0
    )


def factor_between(one: Figures, other: Figures) -> Figures:
    """Return how many times the larger of each pair is the smaller."""
    with np.errstate(divide="ignore", invalid="ignore"):
        factor: Figures = np.maximum(one / other, other / one).clip(0, 1e15)
    return factor


def power_of_ten(ratios: pd.Series, tolerance: float) -> pd.Series:
    """Return the power of ten that each ratio is, to within `tolerance` of a power, or NaN."""
    powers = np.log10(ratios.where((ratios > 0) & (ratios < np.inf)))
    return pd.Series(powers.round().where((powers - powers.round()).abs() <= tolerance))
