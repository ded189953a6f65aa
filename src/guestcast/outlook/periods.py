"""Whole quarters and years: actuals so far plus forecast, with intervals from joint paths."""

from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.contracts import QUANTILES, SERIES_KEY, Outlook
from guestcast.errors import UsageError
from guestcast.forecasting.quantiles import quantiles_of
from guestcast.hierarchy.intervals import containing
from guestcast.hierarchy.matrix import matrix_of, row_numbers, values_at
from guestcast.outlook.calendar import QUARTERS, Period, PeriodFigures, months_of, years_between
from guestcast.outlook.naming import one_series_named
from guestcast.outlook.relations import divided, related
from guestcast.settings.outlook import Publishing

INTERVAL = ["p10", "p50", "p90", "lower_95", "upper_95"]


def period_table(outlook: Outlook, source: Publishing) -> pd.DataFrame:
    """Return the rows of `periods`, from the year before the origin's to the end of the horizon."""
    start = pd.Timestamp(outlook.origin) - pd.DateOffset(years=1)
    years = years_between(start, outlook.forecast.rows["month"].max(), source.fiscal_year_start)
    earlier = {years[0].year - 1, source.base_year or years[0].year} - {year.year for year in years}
    timeline = _Timeline(outlook, months_of([*(replace(years[0], year=year) for year in earlier), *years]))
    targets, frames = _targets(outlook.series, source), []
    for year in years:
        quarters = [replace(year, quarter=quarter) for quarter in QUARTERS]
        ahead = [timeline.summed_paths(quarter) for quarter in quarters]
        for period, paths in zip([year, *quarters], [sum(ahead), *ahead], strict=True):
            frames.append(_rows(period, timeline, np.asarray(paths), source.base_year, targets.get(period)))
    return pd.concat(frames, ignore_index=True)


class _Timeline:
    """Every series by month: the forecast where there is one, and else the actual."""

    def __init__(self, outlook: Outlook, months: pd.DatetimeIndex) -> None:
        self.keys, self.months = outlook.series[SERIES_KEY], months
        self.figures_from = PeriodFigures(outlook.series)
        rows, self.paths = outlook.forecast.rows, outlook.forecast.paths
        self.rows = row_numbers(rows, self.keys, months)
        self.actuals = np.where(self.rows < 0, matrix_of(outlook.actuals, self.keys, months), 0)
        self.forecasts = np.where(self.rows < 0, 0, values_at(rows["forecast"], self.rows))
        # A row without paths, as in constant prices, has a multiple of its leader's.
        leaders, tops = related(outlook.series, "follows"), values_at(rows["upper_95"], self.rows)
        is_own = self.rows < len(self.paths)
        self.path_rows = np.where(is_own, self.rows, np.where(leaders[:, None] < 0, -1, self.rows[leaders]))
        self.multiples = np.where(is_own, 1, np.nan_to_num(divided(tops, tops[leaders]))).astype(np.float32)

    def columns(self, period: Period) -> np.ndarray:
        return self.months.get_indexer(period.months)

    def so_far(self, period: Period) -> np.ndarray:
        """The sum of the period's actuals, or NaN if one of its months has neither actual nor forecast."""
        return self.actuals[:, self.columns(period)].sum(axis=1)

    def figures(self, period: Period) -> np.ndarray:
        sums = self.so_far(period) + self.forecasts[:, self.columns(period)].sum(axis=1)
        return self.figures_from(sums, len(period.months))

    def summed_paths(self, period: Period) -> np.ndarray:
        """Each series' paths over the period's forecast months, or a single zero where it has none."""
        numbers, multiples = (each[:, self.columns(period)].T for each in (self.path_rows, self.multiples))
        ahead = np.zeros((len(self.keys), self.paths.shape[1] if (numbers >= 0).any() else 1), np.float32)
        for rows, multiple in zip(numbers, multiples, strict=True):
            own = rows >= 0
            ahead[own] += self.paths[rows[own], : ahead.shape[1]] * multiple[own, None]
        return ahead


def _rows(
    period: Period, timeline: _Timeline, ahead: np.ndarray, base_year: int | None, targets: np.ndarray | None
) -> pd.DataFrame:
    figures, unknown = timeline.figures(period), np.full(len(timeline.keys), np.nan)
    last_year = timeline.figures(replace(period, year=period.year - 1))
    base_period = replace(period, year=base_year) if base_year else None
    base = timeline.figures(base_period) if base_period else unknown
    targets = unknown if targets is None else targets
    so_far, kinds = timeline.so_far(period), timeline.figures_from
    draws = kinds(ahead + so_far[:, None], len(period.months))
    # A ratio has no value in a future with nothing to divide by.
    draws = np.where(np.isnan(draws), figures[:, None], draws)
    bounds = dict(zip(QUANTILES, containing(quantiles_of(draws), figures).T, strict=True))
    months_forecast = (timeline.rows[:, timeline.columns(period)] >= 0).sum(axis=1)
    mean_so_far = divided(so_far, len(period.months) - months_forecast)
    rows = dict(
        timeline.keys.items(),
        period_kind="quarter" if period.quarter else "year",
        period=period.name,
        first_month=period.months[0],
        last_month=period.months[-1],
        months_forecast=months_forecast,
        actual_so_far=np.select([kinds.is_ratio, kinds.is_stock], [unknown, mean_so_far], so_far),
        forecast=figures,
        **{name: bounds[name] for name in INTERVAL},
        last_year=last_year,
        growth=divided(figures, last_year) - 1,
        base_year=base,
        growth_on_base_year=divided(figures, base) - 1,
        target=targets,
        chance_of_target=_chance_of_reaching(targets, draws),
        base_period=pd.Series(base_period.name if base_period else None, timeline.keys.index, "str"),
        chance_of_recovery=_chance_of_reaching(base, draws),
    )
    return pd.DataFrame(rows)[np.isfinite(figures)]


def _chance_of_reaching(levels: np.ndarray, draws: np.ndarray) -> np.ndarray:
    chances, known = np.full(len(levels), np.nan), np.isfinite(levels)
    chances[known] = (draws[known] >= levels[known, None]).mean(axis=1)
    return chances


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
