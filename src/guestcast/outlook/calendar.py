"""Quarters and years, calendar or fiscal, and a source's figures for them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.outlook.relations import Ratios

QUARTERS = (1, 2, 3, 4)


@dataclass(frozen=True)
class Period:
    """A year, or one of its quarters."""

    year: int  # the calendar year in which its fiscal year starts
    quarter: int | None
    fiscal_year_start: int

    @property
    def name(self) -> str:
        year = str(self.year) if self.fiscal_year_start == 1 else f"{self.year}/{(self.year + 1) % 100:02}"
        return f"{year}-Q{self.quarter}" if self.quarter else year

    @property
    def months(self) -> pd.DatetimeIndex:
        steps = np.arange(3 * self.quarter - 3, 3 * self.quarter) if self.quarter else np.arange(12)
        first = np.datetime64(f"{self.year:04}-{self.fiscal_year_start:02}")
        return pd.DatetimeIndex((first + steps).astype("datetime64[us]"))


def years_between(first: pd.Timestamp, last: pd.Timestamp, fiscal_year_start: int) -> list[Period]:
    """Return every year that holds one of these months."""
    opening, closing = (month.year - (month.month < fiscal_year_start) for month in (first, last))
    return [Period(year, None, fiscal_year_start) for year in range(opening, closing + 1)]


def months_of(years: list[Period]) -> pd.DatetimeIndex:
    """Return the months of these years, in their order."""
    return pd.DatetimeIndex(np.concatenate([year.months for year in years]))


class PeriodFigures:
    """Turns sums over a period's months into its figures: a flow's sum, a stock's mean, a ratio of sums."""

    def __init__(self, series: pd.DataFrame) -> None:
        self.is_stock, self.is_ratio = ((series["kind"] == kind).to_numpy() for kind in ("stock", "ratio"))
        self._ratios = Ratios(series)

    def __call__(self, sums: np.ndarray, months: int) -> np.ndarray:
        """Return the figures, with NaN for a ratio that has no parts. `sums` has a row for every series."""
        figures = sums.copy()
        figures[self.is_stock] /= months
        figures[self.is_ratio] = np.nan
        figures[self._ratios.rows] = self._ratios.of(sums)
        return figures
