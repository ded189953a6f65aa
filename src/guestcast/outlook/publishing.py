"""From a model's forecast to an outlook that can be published."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

import pandas as pd

from guestcast.contracts import Edition, Forecast, Outlook
from guestcast.outlook.adjusting import Adjustment
from guestcast.outlook.assumptions import apply_assumptions
from guestcast.outlook.bridge import bridge_tables
from guestcast.outlook.components import (
    ASSUMPTIONS,
    OVERRIDES,
    component_table,
    components_of,
    with_remainder,
)
from guestcast.outlook.constant_prices import constant_prices
from guestcast.outlook.driver_paths import ForecastWith
from guestcast.outlook.overrides import apply_overrides, dropped_overrides
from guestcast.outlook.periods import period_table
from guestcast.outlook.relations import with_relations
from guestcast.outlook.scenarios import Baseline, scenario_tables
from guestcast.settings.outlook import Publishing

# What `finish` reads of the edition that it compares with.
BASELINE_TABLES = ("components", "overrides")

ApplyOverrides = Callable[[Adjustment, pd.DataFrame, pd.DataFrame, date], pd.DataFrame]


def finish(
    outlook: Outlook,
    source: Publishing,
    overrides: pd.DataFrame | None,
    previous: Edition | None,
    as_of: date,
    forecast_with: ForecastWith | None = None,
    drivers: pd.DataFrame | None = None,
    adjustment_of: Callable[[Outlook], Adjustment] = Adjustment,
    apply: ApplyOverrides = apply_overrides,
) -> Outlook:
    """Return the outlook with assumptions and overrides applied, and with its tables.

    `previous` is the edition that the bridge starts from, and `as_of` the day on which overrides may have
    expired. `forecast_with` predicts again under other paths for the `drivers`. A hotel has an
    `adjustment_of` that knows its capacity, and an `apply` that takes lines for single nights.
    """
    outlook = replace(outlook, series=with_relations(outlook.series, {}))
    if outlook.forecast.rows.empty:
        return outlook
    forecast, tables = _adjusted(outlook, source, overrides, as_of, adjustment_of, apply)
    baseline = replace(outlook, forecast=forecast)
    prices = constant_prices(baseline, drivers, source)
    published = prices.added_to(baseline) if prices else baseline
    tables |= {"periods": period_table(published, source), "components": component_table(published.forecast)}
    if previous:
        tables |= bridge_tables(published, previous, source.fiscal_year_start)
        tables["dropped_overrides"] = dropped_overrides(previous, tables.get("overrides"), forecast)
    if source.scenarios:
        start = Baseline(baseline, published.forecast.rows, drivers, prices, forecast_with, adjustment_of)
        tables |= scenario_tables(source, start)
    notes = tables["scenario_notes"]["note"] if source.scenarios else ()
    return replace(published, tables=outlook.tables | tables, notes=(*published.notes, *notes))


def _adjusted(
    outlook: Outlook,
    source: Publishing,
    overrides: pd.DataFrame | None,
    as_of: date,
    adjustment_of: Callable[[Outlook], Adjustment],
    apply: ApplyOverrides,
) -> tuple[Forecast, dict[str, pd.DataFrame]]:
    """The forecast after assumptions and then overrides, and their tables."""
    forecast, tables = outlook.forecast, {}
    components, unadjusted = components_of(forecast), forecast.rows["forecast"].to_numpy()
    has_overrides = overrides is not None and not overrides.empty
    if source.assumptions or has_overrides:
        adjustment = adjustment_of(outlook)
        if source.assumptions:
            tables["assumptions"] = apply_assumptions(adjustment, outlook, source)
        adjustment.release()
        unadjusted = adjustment.forecast_column()
        if overrides is not None and has_overrides:
            tables["overrides"] = apply(adjustment, outlook.series, overrides, as_of)
        forecast = adjustment.result()
        components = with_remainder(components, ASSUMPTIONS, unadjusted)
        components = with_remainder(components, OVERRIDES, forecast.rows["forecast"])
    rows = forecast.rows.assign(model_forecast=unadjusted)
    return replace(forecast, rows=rows, components=components), tables
