"""The one path from data to an outlook, for arrivals and bookings alike. Frames in, frames out."""

from dataclasses import replace
from datetime import date

import pandas as pd

from guestcast.contracts import Book, Edition, Forecast, Model, Outlook, Panel
from guestcast.errors import GuestcastError
from guestcast.forecasting.regressors import drivers_as_known
from guestcast.hotels import actuals as hotel_actuals
from guestcast.hotels import outlook as hotels
from guestcast.hotels.exports import as_it_stood
from guestcast.hotels.overridden import with_overrides_in_tables
from guestcast.outlook import arrivals, publishing
from guestcast.settings.source import Source


def cut(data: Panel | Book, day: date) -> Panel | Book:
    """The data as it could have been known on the morning of `day`."""
    if isinstance(data, Book):
        return as_it_stood(data, day) if day <= data.exported_on else data
    finished = data.observations[data.observations.month < pd.Timestamp(day.replace(day=1))]
    if finished.value.isna().all():
        raise GuestcastError(f"The data has no month that had ended by {day}. Choose a later date.")
    last_month = finished.month[finished.value.notna()].max()
    return replace(drivers_as_known(data, last_month), observations=finished.reset_index(drop=True))


def origin(data: Panel | Book) -> date:
    if isinstance(data, Book):
        return data.exported_on
    return data.observations.month[data.observations.value.notna()].max().date()


def actuals(data: Panel | Book, source: Source) -> pd.DataFrame:
    return hotel_actuals.actuals(data, source) if isinstance(data, Book) else arrivals.actuals(data, source)


def fit(data: Panel | Book, source: Source, parent: Model | None = None) -> Model:
    return hotels.fit(data, source, parent) if isinstance(data, Book) else arrivals.fit(data, source, parent)


def predict(
    model: Model,
    data: Panel | Book,
    horizon: int,
    source: Source,
    track_record: pd.DataFrame | None = None,
    previous_pace: pd.DataFrame | None = None,
) -> Outlook:
    if isinstance(data, Book):
        return hotels.predict(model, data, horizon, source, previous_pace)
    return arrivals.predict(model, data, horizon, source, track_record)


def finish(
    outlook: Outlook,
    model: Model,
    data: Panel | Book,
    horizon: int,
    source: Source,
    as_of: date,
    overrides: pd.DataFrame | None = None,
    previous: Edition | None = None,
    track_record: pd.DataFrame | None = None,
) -> Outlook:
    """Add overrides, quarters and years, scenarios and the bridge from the previous edition."""
    if isinstance(data, Book):
        return with_overrides_in_tables(publishing.finish(outlook, source, overrides, previous, as_of))
    panel = data

    def forecast_with(drivers: pd.DataFrame) -> Forecast:
        return predict(model, replace(panel, drivers=drivers), horizon, source, track_record).forecast

    return publishing.finish(
        outlook, source, overrides, previous, as_of, forecast_with, drivers=panel.drivers
    )
