"""Bookings replayed from past mornings, beside the pickup rules."""

import logging

import pandas as pd

from guestcast.contracts import MONTH_KEY, Book
from guestcast.errors import GuestcastError
from guestcast.forecasting.history import months_between
from guestcast.forecasting.threads import on_one_thread
from guestcast.hotels.actuals import totals_of
from guestcast.hotels.curves import MEASURES
from guestcast.hotels.exports import as_it_stood
from guestcast.hotels.outlook import checked_properties
from guestcast.hotels.properties import properties_of
from guestcast.hotels.rules import RULES
from guestcast.settings.source import Source

log = logging.getLogger(__name__)
YARDSTICKS = (*RULES, "seasonal_naive")


@on_one_thread()
def replay_bookings(
    book: Book, horizon: int, source: Source, origins: int, beside: tuple[str, ...] = YARDSTICKS
) -> pd.DataFrame:
    """Each property's forecasts from the first morning of the last `origins` whole months.

    The rows are FORECAST_COLUMNS, origin, months_ahead and actual. `model` is the name that was asked for.
    """
    totals = totals_of(properties_of(book, source))
    totals = totals[totals["measure"].isin(MEASURES)].rename(columns={"value": "actual"})
    months = totals["month"].drop_duplicates().sort_values()
    # The pickup rules need last year, so origins that have one are preferred.
    mornings = (months.iloc[12:] if len(months) > 12 else months.iloc[1:]).tail(origins)
    if mornings.empty:
        raise GuestcastError(
            "A backtest needs at least two whole months of past arrivals. Export more history."
        )
    from guestcast.hotels.prediction import compared

    frames, names = [], list(dict.fromkeys([source.model, *beside]))
    for morning in mornings:
        log.info("Replaying the books of %s", f"{morning:%F}")
        hotels = checked_properties(as_it_stood(book, morning.date()), source)
        rows = pd.concat(compared(hotels, morning, horizon, source, names))
        ahead = months_between(morning, rows["month"]) + 1
        frames.append(rows.assign(origin=morning, months_ahead=ahead)[ahead > 0])
    return pd.concat(frames).merge(totals[[*MONTH_KEY, "actual"]], on=MONTH_KEY)
