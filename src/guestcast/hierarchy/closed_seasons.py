"""Calendar months in which a series never reports, because it is shut."""

from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.contracts import ENDED_AFTER_MONTHS, QUANTILES, Forecast
from guestcast.forecasting.history import mean_of_known
from guestcast.hierarchy.matrix import rows_in

# A month that is absent once may just have been lost.
FEWEST_CLOSED_YEARS = 2
# A forecast is zero in a month that was for this many years, unless the series is so small that it often is.
YEARS_CONSIDERED, SMALLEST_OPEN_MONTH = 5, 20


def closed_months(values: np.ndarray, withheld: np.ndarray, months: pd.DatetimeIndex) -> np.ndarray:
    """Return a mask of the cells of `values` that lie in a closed season, and so are zero.

    A calendar month is closed once it has been absent in two years running, each time in a gap of under a
    year with figures on both sides. A `withheld` cell is known to exist, and counts as reported.
    """
    closed = np.zeros(values.shape, bool)
    reported = np.isfinite(values) | withheld
    reopens = (~reported[:, :-1] & reported[:, 1:]).sum(axis=1)
    rows = np.flatnonzero(reopens >= FEWEST_CLOSED_YEARS)
    reported, count = reported[rows], len(months)
    columns = np.arange(count)
    before = np.maximum.accumulate(np.where(reported, columns, -1), axis=1)
    after = np.minimum.accumulate(np.where(reported, columns, count)[:, ::-1], axis=1)[:, ::-1]
    in_gap = ~reported & (before >= 0) & (after < count) & (after - before <= ENDED_AFTER_MONTHS)
    in_season = np.zeros_like(reported)
    for month in range(min(12, count)):
        reports_later = np.logical_or.accumulate(reported[:, month::12][:, ::-1], axis=1)[:, ::-1]
        years = (in_gap[:, month::12] & ~reports_later).sum(axis=1)
        in_season[:, month::12] = ~reports_later & (years >= FEWEST_CLOSED_YEARS)[:, None]
    # The season now under way has no figure after it yet. It lasts until a month that should have reported.
    under_way = (after == count) & np.logical_and.accumulate(in_season | (after < count), axis=1)
    closed[rows] = in_season & (in_gap | under_way)
    return closed


def shut_in_closed_seasons(
    forecast: Forecast, series: pd.DataFrame, values: np.ndarray, months: pd.DatetimeIndex
) -> Forecast:
    """Return the forecast at zero, in every path, in the calendar months in which a series always is.

    `values` has a row for each of `series`. The paths are changed in place.
    """
    recent, calendar = values[:, -12 * YEARS_CONSIDERED :], months[-12 * YEARS_CONSIDERED :].month
    trades = mean_of_known(np.where(recent > 0, recent, np.nan)[:, -12:]) >= SMALLEST_OPEN_MONTH
    by_month = [recent[:, calendar == month] for month in range(1, 13)]
    closed = np.transpose(
        [
            trades & ((own == 0).sum(axis=1) >= FEWEST_CLOSED_YEARS) & ~(own > 0).any(axis=1)
            for own in by_month
        ]
    )
    if not closed.any():
        return forecast
    shut = closed[rows_in(series, forecast.rows), forecast.rows["month"].dt.month - 1]
    rows, components = forecast.rows.copy(), forecast.components
    rows.loc[shut, ["forecast", *QUANTILES]] = forecast.paths[shut] = 0
    if components is not None:
        components = components.mul(~shut, axis=0)
    return replace(forecast, rows=rows, components=components)
