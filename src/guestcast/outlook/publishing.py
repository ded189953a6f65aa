"""From a model's forecast to an outlook that can be published."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

import pandas as pd

from guestcast.contracts import Edition, Forecast, Outlook
from guestcast.outlook.bridge import bridge_table
from guestcast.outlook.overrides import apply_overrides
from guestcast.outlook.periods import period_table
from guestcast.outlook.scenarios import scenario_table
from guestcast.settings.outlook import Publishing


def finish(
    outlook: Outlook,
    source: Publishing,
    overrides: pd.DataFrame | None,
    previous: Edition | None,
    as_of: date,
    forecast_with: Callable[[pd.DataFrame], Forecast] | None = None,
    drivers: pd.DataFrame | None = None,
) -> Outlook:
    """Apply the overrides, and add the tables of periods, scenarios and changes that have any rows.

    `forecast_with` predicts again under other paths for the regressors, whose present paths are `drivers`.
    """

    def overridden(forecast: Forecast) -> tuple[Forecast, dict[str, pd.DataFrame]]:
        forecast = replace(forecast, rows=forecast.rows.assign(model_forecast=forecast.rows["forecast"]))
        if overrides is None or overrides.empty or forecast.rows.empty:
            return forecast, {}
        adjusted, table = apply_overrides(replace(outlook, forecast=forecast), overrides, as_of)
        return adjusted, {"overrides": table}

    forecast, tables = overridden(outlook.forecast)
    baseline = replace(outlook, forecast=forecast)
    if forecast.rows.empty:
        return baseline
    tables["periods"] = period_table(baseline, source)
    if previous:
        tables["bridge"] = bridge_table(baseline, previous, source.fiscal_year_start)
    if source.scenarios:
        # A scenario differs from the baseline by its own changes alone, so it keeps the overrides.
        again = (lambda paths: overridden(forecast_with(paths))[0]) if forecast_with else None
        frames = [
            scenario_table(name, scenario, baseline, drivers, again)
            for name, scenario in source.scenarios.items()
        ]
        tables["scenarios"] = pd.concat(frames, ignore_index=True)
    return replace(baseline, tables=outlook.tables | tables)
