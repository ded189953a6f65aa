"""Other futures, published beside the baseline and never part of it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, Forecast, Outlook
from guestcast.errors import UsageError
from guestcast.forecasting.history import months_between
from guestcast.outlook.adjusting import Adjustment
from guestcast.outlook.naming import Refusal, series_named
from guestcast.outlook.periods import INTERVAL
from guestcast.settings.outlook import DriverPath, Reopening, Scenario, Shock

CLOSED_MONTHS_AVERAGED = 3


def scenario_table(
    name: str,
    scenario: Scenario,
    baseline: Outlook,
    drivers: pd.DataFrame | None,
    forecast_with: Callable[[pd.DataFrame], Forecast] | None,
) -> pd.DataFrame:
    """Every row of the baseline, as it would be under the scenario."""

    def refuse(why: str) -> UsageError:
        return UsageError(f"The scenario {name} {why}")

    outlook = baseline
    if scenario.drivers:
        if drivers is None or forecast_with is None:
            raise refuse("changes a regressor, but the source has none. Name their file in `drivers`.")
        for path in scenario.drivers:
            drivers = _with_path(drivers, path, baseline, refuse)
        outlook = replace(baseline, forecast=forecast_with(drivers))
    rows = _with_events(outlook, scenario, refuse).rows[[*MONTH_KEY, "forecast", *INTERVAL]]
    figures = baseline.forecast.rows["forecast"]
    return rows.assign(scenario=name, baseline=figures, difference=rows["forecast"] - figures)


def _with_events(outlook: Outlook, scenario: Scenario, refuse: Refusal) -> Forecast:
    adjustment = Adjustment(outlook)
    events: list[Reopening | Shock] = [*scenario.reopenings, *scenario.shocks]
    named = [
        (series, event)
        for event in events
        for series in series_named(outlook.series, event.series, event.measure, refuse)
    ]
    months = adjustment.summing.months
    for series, event in sorted(named, key=lambda pair: adjustment.breadth(pair[0])):
        figures = np.array([adjustment.figure(series, month) for month in months])
        elapsed = months_between(pd.Timestamp(event.start), months).to_numpy()
        if isinstance(event, Shock):
            targets = figures * (1 - _loss(event, elapsed))
        else:
            targets = _reopened(event, _actuals_of(outlook, series), months, elapsed, refuse)
        for month, target in zip(months[np.isfinite(figures)], targets[np.isfinite(figures)], strict=True):
            adjustment.move(series, month, target, in_proportion=isinstance(event, Shock))
    return adjustment.result()


def _loss(shock: Shock, elapsed: np.ndarray) -> np.ndarray:
    """The share of the baseline that is lost. It is back to nothing in the last month of the recovery."""
    recovered = ((elapsed - shock.hold_months + 1) / max(shock.recovery_months, 1)).clip(0, 1)
    return np.where(elapsed >= 0, shock.depth_percent / 100 * (1 - recovered), 0)


def _reopened(
    reopening: Reopening, actuals: pd.Series, months: pd.DatetimeIndex, elapsed: np.ndarray, refuse: Refusal
) -> np.ndarray:
    years = actuals.groupby(actuals.index.year).sum(min_count=12).dropna()
    if years.empty or (reopening.like_year and reopening.like_year not in years):
        missing = f"all of {reopening.like_year}" if reopening.like_year else "a whole calendar year"
        raise refuse(f"reopens {reopening.series}, which lacks actuals for {missing} to recover towards.")
    year = reopening.like_year or years.idxmax()
    normal = actuals[actuals.index.year == year].to_numpy()[months.month - 1]
    closed = actuals.tail(CLOSED_MONTHS_AVERAGED).mean()
    progress = ((elapsed + 1) / reopening.recovery_months).clip(0, 1)
    return closed + progress * (normal * reopening.level_percent / 100 - closed)


def _actuals_of(outlook: Outlook, series: int) -> pd.Series:
    key, actuals = outlook.series.iloc[series], outlook.actuals
    own = actuals[(actuals["series"] == key["series"]) & (actuals["measure"] == key["measure"])]
    return own.set_index("month")["value"].dropna().sort_index()


def _with_path(drivers: pd.DataFrame, path: DriverPath, outlook: Outlook, refuse: Refusal) -> pd.DataFrame:
    chosen = drivers["driver"] == path.driver
    if not chosen.any():
        known = ", ".join(drivers["driver"].unique())
        raise refuse(f'names the regressor "{path.driver}", but there are only {known}.')
    if path.series:
        chosen &= drivers["series"] == path.series
        if not chosen.any():
            raise refuse(f'changes {path.driver} for "{path.series}", which has no values of its own for it.')
    # The past stays as it was, or the model would learn from the scenario.
    first = max(pd.Timestamp(path.start), pd.Timestamp(outlook.origin) + pd.offsets.MonthBegin())
    months = pd.date_range(first, path.end or outlook.forecast.rows["month"].max(), freq="MS")
    changed = []
    for _, own in drivers[chosen].groupby("series", dropna=False, sort=False):
        values = own.set_index("month")["value"].dropna().sort_index()
        if path.percent is None:
            new = pd.Series(path.value, months)
        else:
            new = _carried_forward(values, months) * (1 + path.percent / 100)
        joined = new.combine_first(values).rename_axis("month").reset_index(name="value")
        changed.append(joined.assign(driver=path.driver, series=own["series"].iloc[0]))
    return pd.concat([drivers[~chosen], *changed], ignore_index=True).astype(drivers.dtypes)


def _carried_forward(values: pd.Series, months: pd.DatetimeIndex) -> pd.Series:
    """Where the file does not reach: the latest value for the calendar month, or else the latest of all."""
    extended = values.reindex(values.index.union(months))
    return extended.groupby(extended.index.month).ffill().ffill()[months]
