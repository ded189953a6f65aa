"""Quarters and years, calendar or fiscal, and a source's figures for them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.contracts import RATIOS
from guestcast.hierarchy.matrix import rows_in
from guestcast.measures import measure_named

QUARTERS = (1, 2, 3, 4)


@dataclass(frozen=True)
class Period:
    year: int  # the calendar year in which its fiscal year starts
    quarter: int | None
    fiscal_year_start: int

    @property
    def name(self) -> str:
        year = str(self.year) if self.fiscal_year_start == 1 else f"{self.year}/{(self.year + 1) % 100:02}"
        return f"{year}-Q{self.quarter}" if self.quarter else year

    @property
    def months(self) -> pd.DatetimeIndex:
        year = pd.date_range(pd.Timestamp(self.year, self.fiscal_year_start, 1), periods=12, freq="MS")
        return year[3 * self.quarter - 3 : 3 * self.quarter] if self.quarter else year


def years_between(first: pd.Timestamp, last: pd.Timestamp, fiscal_year_start: int) -> list[Period]:
    """Every year that holds one of these months."""
    opening, closing = (month.year - (month.month < fiscal_year_start) for month in (first, last))
    return [Period(year, None, fiscal_year_start) for year in range(opening, closing + 1)]


def months_of(years: list[Period]) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.concatenate([year.months for year in years]))


def is_additive(measure: str) -> bool:
    return measure_named(measure, {}).kind != "ratio"


def ratio_parts(series: pd.DataFrame) -> np.ndarray:
    """Three rows of positions in `series`: each ratio, its numerator and its denominator (-1 if absent)."""
    ratios = np.flatnonzero(series["measure"].isin(list(RATIOS)))
    named = series.iloc[ratios]
    parts = [
        rows_in(series, named.assign(measure=[RATIOS[measure][side] for measure in named["measure"]]))
        for side in (0, 1)
    ]
    return np.array([ratios, *parts])


class PeriodFigures:
    """Turns sums over a period's months into figures: a ratio comes from its parts and is never summed."""

    def __init__(self, series: pd.DataFrame) -> None:
        measures = series["measure"]
        self.is_additive = measures.isin([name for name in measures.unique() if is_additive(name)]).to_numpy()
        parts = ratio_parts(series)
        self._ratios, self._numerators, self._denominators = parts[:, (parts >= 0).all(axis=0)]

    def __call__(self, sums: np.ndarray) -> np.ndarray:
        figures = sums.copy()
        figures[~self.is_additive] = np.nan
        figures[self._ratios] = divided(sums[self._numerators], sums[self._denominators])
        return figures


def divided(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """NaN where there is nothing to divide by."""
    return numerator / np.where(denominator > 0, denominator, np.nan)
