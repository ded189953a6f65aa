"""From a model's forecast to an outlook that can be published."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

import pandas as pd

from guestcast.contracts import Edition, Outlook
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
    outlook = _adjusted(outlook, source, overrides, as_of, adjustment_of, apply)
    tables, prices = dict(outlook.tables), constant_prices(outlook, drivers, source)
    if source.scenarios:
        tables |= scenario_tables(source, Baseline(outlook, drivers, prices, forecast_with, adjustment_of))
    if prices:
        outlook = prices.added_to(outlook)
    tables["periods"] = period_table(outlook, source)
    if previous:
        tables |= bridge_tables(outlook, previous, source.fiscal_year_start)
        tables["dropped_overrides"] = dropped_overrides(previous, tables.get("overrides"), outlook.forecast)
    tables["components"] = component_table(outlook.forecast)
    notes = tables["scenario_notes"]["note"] if source.scenarios else ()
    return replace(outlook, tables=tables, notes=(*outlook.notes, *notes))


def _adjusted(
    outlook: Outlook,
    source: Publishing,
    overrides: pd.DataFrame | None,
    as_of: date,
    adjustment_of: Callable[[Outlook], Adjustment],
    apply: ApplyOverrides,
) -> Outlook:
    """The outlook after assumptions and then overrides, with their tables."""
    forecast, tables = outlook.forecast, dict(outlook.tables)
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
    return replace(outlook, forecast=replace(forecast, rows=rows, components=components), tables=tables)
