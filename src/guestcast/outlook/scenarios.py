"""Other futures, published beside the baseline and never part of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, Outlook
from guestcast.errors import UsageError
from guestcast.forecasting.history import months_between
from guestcast.outlook.adjusting import Adjustment
from guestcast.outlook.constant_prices import ConstantPrices
from guestcast.outlook.driver_paths import ForecastWith, extended, response, why_idle, with_path
from guestcast.outlook.naming import Refusal, series_named
from guestcast.outlook.periods import INTERVAL
from guestcast.settings.outlook import DriverPath, Publishing, Reopening, Scenario, Shock

CLOSED_MONTHS_AVERAGED = 3


@dataclass(frozen=True)
class Baseline:
    """What every scenario starts from."""

    outlook: Outlook  # with assumptions and overrides
    drivers: pd.DataFrame | None
    prices: ConstantPrices | None
    forecast_with: ForecastWith | None
    adjustment_of: Callable[[Outlook], Adjustment]


def scenario_tables(source: Publishing, baseline: Baseline) -> dict[str, pd.DataFrame]:
    """Return `scenarios`, with every row of the baseline under each scenario, and `scenario_notes`."""
    frames, notes = [], []
    figures = _with_constant_prices(baseline.outlook.forecast.rows, baseline.prices)["forecast"]
    for name, scenario in source.scenarios.items():
        rows, reasons = _under(name, scenario, baseline)
        frames.append(rows.assign(baseline=figures, scenario=name, difference=rows["forecast"] - figures))
        notes += [(name, f"In the scenario {name}, {reason}") for reason in dict.fromkeys(reasons)]
    return {
        "scenarios": pd.concat(frames, ignore_index=True),
        "scenario_notes": pd.DataFrame(notes, columns=["scenario", "note"], dtype="str"),
    }


def _under(name: str, scenario: Scenario, baseline: Baseline) -> tuple[pd.DataFrame, list[str]]:
    """The forecast's rows under a scenario, and the reason for each of its changes that moves nothing."""

    def refuse(why: str) -> UsageError:
        return UsageError(f"The scenario {name} {why}")

    outlook, adjustment = baseline.outlook, baseline.adjustment_of(baseline.outlook)
    reasons, prices = _apply_paths(adjustment, scenario.drivers, baseline, refuse)
    reasons += _apply_events(adjustment, outlook, scenario, refuse)
    return _with_constant_prices(adjustment.result(with_paths=False).rows, prices), reasons


def _with_constant_prices(rows: pd.DataFrame, prices: ConstantPrices | None) -> pd.DataFrame:
    rows = rows[[*MONTH_KEY, "forecast", *INTERVAL]]
    return pd.concat([rows, prices.deflated(rows)], ignore_index=True) if prices else rows.copy()


def _apply_paths(
    adjustment: Adjustment, paths: list[DriverPath], baseline: Baseline, refuse: Refusal
) -> tuple[list[str], ConstantPrices | None]:
    """Move the baseline as far as the drivers' other paths move the model's forecast.

    Returns the reason for each path that moves nothing, and the prices under these paths.
    """
    outlook, months, prices = baseline.outlook, adjustment.months, baseline.prices
    if not paths:
        return [], prices
    if baseline.drivers is None or baseline.forecast_with is None:
        raise refuse("changes a driver, but the source has none. Name their file in `drivers`.")
    names = {path.driver for path in paths}
    changed = unchanged = extended(baseline.drivers, names, months[-1], prices.index if prices else None)
    for path in paths:
        changed = with_path(changed, path, pd.Timestamp(outlook.origin), refuse)
    factors = response(outlook, months, baseline.forecast_with(changed), baseline.forecast_with(unchanged))
    factors[outlook.series["follows"].notna()] = 1
    adjustment.scale(factors)
    reasons = {path: why_idle(path, outlook, bool((factors != 1).any())) for path in paths}
    if prices and prices.index.driver in names:
        # Other prices change what is spent, and leave what it buys.
        rise = (changed["value"] / unchanged["value"])[changed["driver"] == prices.index.driver]
        rise = rise.groupby(changed["month"]).mean().reindex(months, fill_value=1)
        adjustment.scale(
            np.where((outlook.series["measure"] == prices.spending).to_numpy()[:, None], rise, 1)
        )
        prices = replace(prices, factors=prices.factors.div(rise, fill_value=1))
        if (rise != 1).any():
            reasons = {path: reason for path, reason in reasons.items() if path.driver != prices.index.driver}
    return list(filter(None, reasons.values())), prices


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
