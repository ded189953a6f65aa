"""One measure's actuals beside its published forecasts, as every rule needs them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from guestcast.forecasting.history import months_between
from guestcast.monitoring.findings import Finding
from guestcast.settings.monitoring import Monitoring
from guestcast.wording import capitalised, plain

# The width from p10 to p90 of a normal distribution, in standard deviations.
DECILE_RANGE = 2.563
LEAST_SPREAD = 0.02
# With fewer series, what they share cannot be told from what happens to one of them.
FEWEST_FOR_A_PANEL = 5


@dataclass(frozen=True)
class Track:
    measure: str
    history: pd.DataFrame  # actuals: a row for every month up to the latest, a column for each series
    record: pd.DataFrame  # the track record: forecasts with their months_ahead and actual
    leaves: pd.Index  # the series that add up to the source, each counted once
    parts: pd.DataFrame  # total, leaf
    is_hotel: bool
    settings: Monitoring

    @property
    def last_month(self) -> pd.Timestamp:
        return self.history.index[-1]

    @cached_property
    def levels(self) -> pd.Series:
        """Each leaf's average month in the last year."""
        return self.history[self.leaves].tail(12).mean().fillna(0)

    @cached_property
    def volume(self) -> float:
        return float(self.levels.sum())

    @property
    def smallest(self) -> float:
        """The least size worth a warning. It is less for a small inn, or for figures in thousands."""
        return min(self.settings.smallest_warning, 0.01 * self.volume)

    @property
    def unit(self) -> str:
        if self.measure == "arrivals" and not self.is_hotel:
            return "visitors"
        return "in revenue" if self.measure == "revenue" else plain(self.measure)

    @property
    def members(self) -> str:
        return "properties" if self.is_hotel else "markets"

    def subject(self, series: str | None = None) -> str:
        """As in "Arrivals from Korea". Always plural, so that one verb fits every measure."""
        name = plain(self.measure)
        name = capitalised(name if name.endswith("s") else f"{name} figures")
        if series is None:
            return name
        is_total = series in self.history.columns and series not in self.leaves
        return f"{name} {'at' if self.is_hotel else 'for' if is_total else 'from'} {series}"

    def finding(self, *, size: float, **fields: Any) -> Finding:
        share = size / self.volume if self.volume else None
        return Finding(measure=self.measure, size=size, unit=self.unit, share=share, **fields)

    @cached_property
    def errors(self) -> pd.DataFrame:
        """The record with each `error` as a log ratio, its `spread`, and the part that is the series' `own`.

        A moved holiday or a typhoon lifts or lowers every market at once, and is no news about any one.
        """
        rows = self.record[["series", "month", "months_ahead", "forecast", "p10", "p90", "actual"]]
        rows = rows.sort_values(["series", "month", "months_ahead"], ignore_index=True)
        # The offset keeps a closed season's zeros from making infinite ratios.
        offset = 0.01 * np.minimum(rows.forecast, rows.actual).groupby(rows.series).transform("mean") + 1e-9
        error = np.log((rows.actual.clip(lower=0) + offset) / (rows.forecast + offset))
        spread = np.log((rows.p90 + offset) / (rows.p10 + offset)) / DECILE_RANGE
        peers = error.where(rows.series.isin(self.leaves)).groupby([rows.month, rows.months_ahead])
        common = peers.transform("median").where(peers.transform("count") >= FEWEST_FOR_A_PANEL, 0)
        return rows.assign(error=error, own=error - common, spread=spread.clip(lower=LEAST_SPREAD))

    @cached_property
    def nearest(self) -> pd.DataFrame:
        """Each month's error from the last forecast made for it."""
        return self.errors.drop_duplicates(["series", "month"])

    @cached_property
    def _last_year(self) -> pd.DataFrame:
        """The errors of each series' last twelve months, with how many `months_back` from its latest."""
        months = months_between(self.last_month, self.errors.month)
        rows = self.errors.assign(months_back=months.groupby(self.errors.series).transform("max") - months)
        return rows[rows.months_back < 12]

    def stretch(self, months: int) -> pd.DataFrame:
        """Each series' last `months` months, twelve at most, against the last forecast made before them.

        Later forecasts have already followed a shift, and would hide it.
        """
        position = months - self._last_year.months_back
        rows = self._last_year[(position >= 1) & (self._last_year.months_ahead >= position)]
        rows = rows.drop_duplicates(["series", "month"])
        return rows[rows.groupby("series").month.transform("size") == months]
