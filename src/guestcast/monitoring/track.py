"""A track: one measure's actuals beside its published forecasts, which is what every drift rule reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from guestcast.hierarchy.matrix import run_starts
from guestcast.measures import Measure
from guestcast.monitoring.findings import Finding
from guestcast.notation import Notation, Unit
from guestcast.settings.monitoring import Monitoring
from guestcast.wording import capitalised, plain

# The width from p10 to p90 of a normal distribution, in standard deviations.
DECILE_RANGE = 2.563
MIN_SIGMA = 0.02
WINDOW_LENGTHS = (1, 2, 3, 12)  # in months
# With fewer series, what they share cannot be told from what happens to one of them.
MIN_PANEL_SERIES = 5
# Added to both sides of a log ratio, as a share of the series' mean, so that a closed season's are finite.
LOG_OFFSET = 0.01
# A warning may be as small as this share of the source's average month, whatever `smallest_warning` says.
MIN_WARNING_SHARE = 0.01


@dataclass(frozen=True)
class Track:
    measure: str
    history: pd.DataFrame  # actuals: a row for every month up to the latest, a column for each series
    record: (
        pd.DataFrame
    )  # forecasts with their months_ahead and actual; `series` has those columns as categories
    leaves: pd.Index  # the series that add up to the source, each counted once; none for a ratio
    parts: pd.DataFrame  # total, leaf
    is_hotel: bool
    settings: Monitoring
    meaning: Measure
    currencies: Mapping[str, str]  # by property, since a chain's hotels may differ

    @property
    def last_month(self) -> pd.Timestamp:
        return self.history.index[-1]

    @cached_property
    def levels(self) -> pd.Series:
        """Each leaf's average month in the last year."""
        return self.history.tail(12).mean()[self.leaves].fillna(0)

    @cached_property
    def monthly_total(self) -> float:
        """The whole source's average month in the last year."""
        return float(self.levels.sum())

    @property
    def smallest(self) -> float:
        """The least size worth a warning. It is less for a small inn, or for figures in thousands."""
        return min(self.settings.smallest_warning, MIN_WARNING_SHARE * self.monthly_total)

    def _stated_unit(self, series: str | None = None) -> str | None:
        """The unit of money, of a ratio, or with a multiplier. A count is better named by its measure."""
        if self.is_hotel and self.measure == "revenue":
            return self.currencies.get(series) if series else main_currency(self.currencies)
        unit = Unit.of(self.measure, self.meaning.full_unit, self.meaning.kind)
        return self.meaning.full_unit if unit.has_currency or unit.is_ratio or unit.multiplier != 1 else None

    @cached_property
    def _noun(self) -> str:
        if self.measure == "arrivals" and not self.is_hotel:
            return "visitors"
        is_count = self.measure.endswith("s") and not Unit.of(self.measure, None).is_money
        return plain(self.measure) if is_count else f"in {plain(self.measure)}"

    def _unit(self, series: str | None) -> Unit:
        return Unit.of(self.measure, self._stated_unit(series), self.meaning.kind)

    def figure(self, value: float, series: str | None = None) -> str:
        """A value of this measure, as in "128,700" or "$440 million"."""
        return Notation().figure(value, self._unit(series))

    def about(self, size: float, series: str | None = None) -> str:
        """As in "about 31,000 visitors" or "about $440 million". A gap is known to two digits at best."""
        unit = self._unit(series)
        amount = Notation().rounded(float(f"{abs(size):.2g}"), unit)
        if unit.percent_factor:
            return f"about {amount.removesuffix('%')} points"
        noun = "" if unit.has_currency else unit.name if unit.is_ratio else self._noun
        return f"about {amount} {noun}".strip()

    def total(self, values: pd.Series, months: pd.Series) -> float:
        """One figure for values of several series and `months`: a flow's sum, or else an average month."""
        if self.meaning.kind == "ratio":
            return values.mean()
        return values.sum() / (1 if self.meaning.kind == "flow" else months.nunique())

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
        """A finding on this measure, with its unit and its share of the source filled in."""
        unit = self._stated_unit(fields.get("series")) or self._noun
        share = size / self.monthly_total if self.monthly_total else None
        return Finding(measure=self.measure, size=size, unit=unit, share=share, **fields)

    def finding_over(self, months: pd.Series, rule: str, message: str, **fields: Any) -> Finding:
        """A finding on these months. It is dated by the last of them, unless `fields` give a `month`."""
        span = {"month": months.max(), "first_month": months.min(), "last_month": months.max()}
        return self.finding(rule=rule, message=message, **span | fields)

    def gap(self, months: pd.Series, expected: pd.Series, observed: pd.Series) -> dict[str, float]:
        """A finding's `expected`, `observed` and `size`, from values in these months."""
        before, after = self.total(expected, months), self.total(observed, months)
        return {"expected": before, "observed": after, "size": abs(after - before)}

    @cached_property
    def _errors(self) -> pd.DataFrame:
        """The record with each `error` as a log ratio, the forecast's `sigma`, and `own_error`.

        That is the error less the median of all leaves. A moved holiday or a typhoon lifts or lowers
        every market at once, and is no news about any one.
        """
        rows = self.record[["series", "month", "months_ahead", "forecast", "p10", "p90", "actual"]]
        rows = rows.sort_values(["series", "month", "months_ahead"], ignore_index=True)
        is_leaf = self.history.columns.isin(self.leaves)[rows.series.cat.codes]
        offset = (
            LOG_OFFSET * np.minimum(rows.forecast, rows.actual).groupby(rows.series).transform("mean") + 1e-9
        )
        error = np.log((rows.actual.clip(lower=0) + offset) / (rows.forecast + offset))
        sigma = np.log((rows.p90 + offset) / (rows.p10 + offset)) / DECILE_RANGE
        peers = error.where(is_leaf).groupby([rows.month, rows.months_ahead])
        common = peers.transform("median").where(peers.transform("count") >= MIN_PANEL_SERIES, 0)
        month = rows.month.to_numpy().astype("datetime64[M]").astype(int)
        return rows.assign(
            is_leaf=is_leaf,
            error=error,
            own_error=error - common,
            sigma=sigma.clip(lower=MIN_SIGMA),
            months_back=pd.Series(month).groupby(rows.series).transform("max") - month,
        )

    @cached_property
    def latest_errors(self) -> pd.DataFrame:
        """Each month's error from its last forecast, with `months_back` from its series' last."""
        return _nearest_forecasts(self._errors)

    @cached_property
    def windows(self) -> dict[int, pd.DataFrame]:
        """By length: each series' last months, where all are scored against a forecast made before them.

        Later forecasts have already followed a shift, and would hide it.
        """
        errors, windows = self._errors, {}
        for length in WINDOW_LENGTHS:
            position = length - errors.months_back.to_numpy()
            rows = _nearest_forecasts(errors[(position >= 1) & (errors.months_ahead >= position)])
            codes = rows.series.cat.codes.to_numpy()
            windows[length] = rows[np.bincount(codes)[codes] == length]
        return windows


def _nearest_forecasts(errors: pd.DataFrame) -> pd.DataFrame:
    return errors.iloc[run_starts(errors.series, errors.month)]


def main_currency(currencies: Mapping[str, str]) -> str | None:
    """Return the currency of most of a chain's properties, or None where none states one."""
    return max(sorted(set(currencies.values())), key=list(currencies.values()).count, default=None)
