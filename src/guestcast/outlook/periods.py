"""Whole quarters and years: actuals so far plus forecast, with intervals from joint paths."""

from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY, Outlook
from guestcast.errors import UsageError
from guestcast.forecasting.quantiles import rows_from_paths
from guestcast.hierarchy.matrix import matrix_of
from guestcast.hierarchy.reconciliation import around_forecast
from guestcast.outlook.calendar import QUARTERS, Period, PeriodFigures, divided, months_of, years_between
from guestcast.outlook.naming import one_series_named
from guestcast.settings.outlook import Publishing

INTERVAL = ["p10", "p50", "p90", "lower_95", "upper_95"]


def period_table(outlook: Outlook, source: Publishing) -> pd.DataFrame:
    """From the year before the origin's to the end of the horizon."""
    start = pd.Timestamp(outlook.origin) - pd.DateOffset(years=1)
    years = years_between(start, outlook.forecast.rows["month"].max(), source.fiscal_year_start)
    earlier = {years[0].year - 1, source.base_year or years[0].year} - {year.year for year in years}
    timeline = _Timeline(outlook, months_of([*(replace(years[0], year=year) for year in earlier), *years]))
    targets = _targets(outlook.series, source)
    periods = [replace(year, quarter=quarter) for year in years for quarter in (None, *QUARTERS)]
    frames = [_rows(period, timeline, source.base_year, targets.get(period)) for period in periods]
    return pd.concat(frames, ignore_index=True)


class _Timeline:
    """Every series by month: the forecast where there is one, and else the actual."""

    def __init__(self, outlook: Outlook, months: pd.DatetimeIndex) -> None:
        self.keys, self.months = outlook.series[SERIES_KEY].reset_index(drop=True), months
        self.figures_from = PeriodFigures(self.keys)
        rows, self.paths = outlook.forecast.rows, outlook.forecast.paths
        places = matrix_of(rows.assign(value=np.arange(len(rows))), self.keys, months)
        self.rows = np.nan_to_num(places, nan=-1).astype(int)
        self.actuals = np.where(self.rows < 0, matrix_of(outlook.actuals, self.keys, months), 0)
        self.forecasts = np.where(self.rows < 0, 0, rows["forecast"].to_numpy(float)[self.rows])

    def columns(self, period: Period) -> np.ndarray:
        return self.months.get_indexer(period.months)

    def so_far(self, period: Period) -> np.ndarray:
        """NaN where a month has neither actual nor forecast, so that only whole periods have a figure."""
        return self.actuals[:, self.columns(period)].sum(axis=1)

    def figures(self, period: Period) -> np.ndarray:
        return self.figures_from(self.so_far(period) + self.forecasts[:, self.columns(period)].sum(axis=1))

    def draws(self, period: Period) -> np.ndarray:
        ahead = np.zeros((len(self.keys), self.paths.shape[1]), np.float32)
        for rows in self.rows[:, self.columns(period)].T:
            ahead[rows >= 0] += self.paths[rows[rows >= 0]]
        return self.figures_from(ahead + self.so_far(period)[:, None])


def _rows(
    period: Period, timeline: _Timeline, base_year: int | None, targets: np.ndarray | None
) -> pd.DataFrame:
    figures, unknown = timeline.figures(period), np.full(len(timeline.keys), np.nan)
    last_year = timeline.figures(replace(period, year=period.year - 1))
    base = timeline.figures(replace(period, year=base_year)) if base_year else unknown
    targets = unknown if targets is None else targets
    draws = timeline.draws(period)
    # A ratio has no value in a future with nothing to divide by.
    draws = np.where(np.isnan(draws), figures[:, None], draws)
    keys = timeline.keys.assign(month=period.months[0], model="", forecast=figures)
    rows = around_forecast(rows_from_paths(keys, draws))[[*SERIES_KEY, "forecast", *INTERVAL]].assign(
        period_kind="quarter" if period.quarter else "year",
        period=period.name,
        first_month=period.months[0],
        last_month=period.months[-1],
        months_forecast=(timeline.rows[:, timeline.columns(period)] >= 0).sum(axis=1),
        actual_so_far=np.where(timeline.figures_from.is_additive, timeline.so_far(period), np.nan),
        last_year=last_year,
        growth=divided(figures, last_year) - 1,
        base_year=base,
        growth_on_base_year=divided(figures, base) - 1,
        target=targets,
        chance_of_target=np.where(np.isnan(targets), np.nan, (draws >= targets[:, None]).mean(axis=1)),
    )
    return rows[np.isfinite(figures)]


def _targets(series: pd.DataFrame, source: Publishing) -> dict[Period, np.ndarray]:
    targets: dict[Period, np.ndarray] = {}
    for target in source.targets:
        year, _, quarter = target.period.partition("-Q")
        period = Period(int(year[:4]), int(quarter) if quarter else None, source.fiscal_year_start)
        if "/" in year and period.name != target.period:
            raise UsageError(f"No period is called {target.period}. Check `targets` and `fiscal_year_start`.")
        row = one_series_named(
            series, target.series, target.measure, lambda why: UsageError(f"A target {why}")
        )
        targets.setdefault(period, np.full(len(series), np.nan))[row] = target.value
    return targets
