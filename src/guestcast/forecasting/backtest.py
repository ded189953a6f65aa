"""Forecasts from past origins, each made from the panel as it would have stood then."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace

import pandas as pd

from guestcast.contracts import MONTH_KEY, Panel
from guestcast.errors import GuestcastError
from guestcast.forecasting.history import months_between
from guestcast.forecasting.regressors import drivers_as_known

log = logging.getLogger(__name__)

ForecastFunction = Callable[[Panel], pd.DataFrame]  # gives FORECAST_COLUMNS


def choose_origins(panel: Panel, horizon: int, count: int, step: int) -> list[pd.Timestamp]:
    """Return the latest `count` origins, `step` months apart, with a year of history and if possible
    a whole `horizon` of actuals."""
    observations = panel.observations
    months = pd.DatetimeIndex(observations["month"][observations["value"].notna()].unique()).sort_values()
    candidates = months[11:-1]
    if candidates.empty:
        raise GuestcastError(f"A backtest needs at least 13 months of history, and there are {len(months)}.")
    complete = candidates[candidates <= months[-1] - pd.DateOffset(months=horizon)]
    return sorted(complete[::-step][:count] if len(complete) else candidates[::step][:count])


def replay_panel(
    panel: Panel, origins: list[pd.Timestamp], models: Mapping[str, ForecastFunction]
) -> pd.DataFrame:
    """Return FORECAST_COLUMNS with origin, months_ahead and actual. `model` is the key in `models`.

    A model is handed nothing after its origin, so scaling, shocks and widths cannot learn from it.
    """
    observations, frames = panel.observations, []
    for origin in origins:
        log.info("Forecasting from %s", f"{origin:%Y-%m}")
        past = replace(
            drivers_as_known(panel, origin), observations=observations[observations["month"] <= origin]
        )
        for name, forecaster in models.items():
            rows = forecaster(past)
            ahead = months_between(origin, rows["month"])
            frames.append(rows.assign(model=name, origin=origin, months_ahead=ahead)[ahead > 0])
    actuals = observations[[*MONTH_KEY, "value"]].dropna().rename(columns={"value": "actual"})
    return pd.concat(frames).merge(actuals, on=MONTH_KEY)
