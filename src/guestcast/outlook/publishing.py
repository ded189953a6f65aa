"""From a model's forecast to an outlook that can be published."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

import pandas as pd

from guestcast.contracts import Edition, Forecast, Outlook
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
    rows = outlook.forecast.rows
    return replace(
        outlook, forecast=replace(outlook.forecast, rows=rows.assign(model_forecast=rows.forecast))
    )
