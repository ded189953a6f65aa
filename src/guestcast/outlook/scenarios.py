"""Other futures, published beside the baseline and never part of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, Forecast, Outlook
from guestcast.errors import UsageError
from guestcast.forecasting.history import months_between
from guestcast.outlook.adjusting import Adjustment
from guestcast.outlook.constant_prices import constant_prices
from guestcast.outlook.naming import Refusal, series_named
from guestcast.outlook.periods import INTERVAL
from guestcast.settings.outlook import DriverPath, Publishing, Reopening, Scenario, Shock

CLOSED_MONTHS_AVERAGED = 3


@dataclass(frozen=True)
class Baseline:
    """What every scenario starts from."""

    outlook: Outlook  # with assumptions and overrides
    published_rows: pd.DataFrame  # its forecast's rows, and those in constant prices
    drivers: pd.DataFrame | None
    forecast_with: Callable[[pd.DataFrame], Forecast] | None  # the same forecast under other drivers
    adjustment_of: Callable[[Outlook], Adjustment]


def scenario_tables(source: Publishing, baseline: Baseline) -> dict[str, pd.DataFrame]:
    """Return `scenarios`, with every row of the baseline under each scenario, and `scenario_notes`."""
    frames, notes = [], []
    for name, scenario in source.scenarios.items():
        rows, reasons = _under(name, scenario, baseline, source)
        figures = baseline.published_rows[[*MONTH_KEY, "forecast"]].rename(columns={"forecast": "baseline"})
        rows = rows[[*MONTH_KEY, "forecast", *INTERVAL]].merge(figures, on=MONTH_KEY)
        frames.append(rows.assign(scenario=name, difference=rows["forecast"] - rows["baseline"]))
        notes += [(name, f"In the scenario {name}, {reason}") for reason in dict.fromkeys(reasons)]
    return {
        "scenarios": pd.concat(frames, ignore_index=True),
        "scenario_notes": pd.DataFrame(notes, columns=["scenario", "note"], dtype="str"),
    }


def _under(
    name: str, scenario: Scenario, baseline: Baseline, source: Publishing
) -> tuple[pd.DataFrame, list[str]]:
    """The forecast's rows under a scenario, and the reason for each of its changes that moves nothing."""

    def refuse(why: str) -> UsageError:
        return UsageError(f"The scenario {name} {why}")

    outlook, drivers, reasons = baseline.outlook, baseline.drivers, []
    if scenario.drivers:
        if drivers is None or baseline.forecast_with is None:
            raise refuse("changes a driver, but the source has none. Name their file in `drivers`.")
        for path in scenario.drivers:
            drivers = _with_path(drivers, path, outlook, refuse)
    prices = constant_prices(outlook, drivers, source)
    if scenario.drivers and drivers is not None and baseline.forecast_with:
        outlook = replace(outlook, forecast=baseline.forecast_with(drivers))
        old, new = (each.forecast.rows["forecast"] for each in (baseline.outlook, outlook))
        moved = len(old) != len(new) or not np.allclose(old, new, rtol=1e-7)
        # A price index always moves spending in constant prices.
        paths = [path for path in scenario.drivers if not prices or path.driver != prices.driver]
        reasons = [reason for path in paths if (reason := _why_idle(path, baseline.outlook, moved))]
    adjustment = baseline.adjustment_of(outlook)
    reasons += _apply_events(adjustment, outlook, scenario, refuse)
    forecast = adjustment.result(with_paths=False)
    return (prices.added_to_forecast(forecast) if prices else forecast).rows, reasons


def _why_idle(path: DriverPath, outlook: Outlook, anything_moved: bool) -> str | None:
    """Why a driver's other path changes no forecast, or None if it may have."""
    origin, end = pd.Timestamp(outlook.origin), outlook.forecast.rows["month"].max()
    if pd.Timestamp(path.start) > end or (path.end and pd.Timestamp(path.end) <= origin):
        return f"the change to {path.driver} lies outside the months forecast, which end in {end:%Y-%m}."
    effects = outlook.tables.get("driver_effects")
    if effects is None:
        reason = f"{path.driver} moves no series, since this model takes no drivers. `ensemble` does."
        return None if anything_moved else reason
    own = effects[
        (effects["driver"] == path.driver) & (effects["series"] == (path.series or effects["series"]))
    ]
    if not (own["elasticity"] != 0).any():
        line = f'elasticities = [{{ driver = "{path.driver}", value = -0.5 }}]'
        return (
            f"{path.driver} moves no series, since their history shows no effect of it. "
            f"To state one, add {line}, where -0.5 means 0.5% fewer for 1% more."
        )
    if anything_moved:
        return None
    return (
        f"the change to {path.driver} moves no series: it leaves the driver as it was, acts only after "
        f"{end:%Y-%m}, or falls in months that an override sets."
    )


def _apply_events(adjustment: Adjustment, outlook: Outlook, scenario: Scenario, refuse: Refusal) -> list[str]:
    """Apply the reopenings and shocks, and return the reason for each that moves nothing."""
    events: list[Reopening | Shock] = [*scenario.reopenings, *scenario.shocks]
    named = [
        (series, event)
        for event in events
        for series in series_named(outlook.series, event.series, event.measure, refuse)
    ]
    months, effective = adjustment.months, set()
    for series, event in sorted(named, key=lambda pair: adjustment.order(pair[0])):
        figures = adjustment.figures(series)
        elapsed = months_between(pd.Timestamp(event.start), months).to_numpy()
        if isinstance(event, Shock):
            targets = figures * (1 - _loss(event, elapsed))
        else:
            targets = _reopened(event, _actuals_of(outlook, series), months, elapsed, refuse)
        adjustment.move(series, targets, in_proportion=isinstance(event, Shock))
        if not np.allclose(figures, adjustment.figures(series), rtol=1e-9, equal_nan=True):
            effective.add(event)
    return [
        f"the {type(event).__name__.lower()} of {event.series} from {event.start} moves nothing: it changes "
        f"none of the series' forecasts from {months[0]:%Y-%m} to {months[-1]:%Y-%m}."
        for event in events
        if event not in effective
    ]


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
        raise refuse(f'names the driver "{path.driver}", but there are only {known}.')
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
