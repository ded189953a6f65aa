"""From a stored model and a book to the outlook of every property."""

import logging
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from guestcast.contracts import ENDED_AFTER_MONTHS, Book, Forecast, Model, Outlook
from guestcast.forecasting import models
from guestcast.forecasting.weights import Weights
from guestcast.hotels import network, risk
from guestcast.hotels.actuals import actuals_of, join_actuals, totals_of
from guestcast.hotels.assembly import Whole, assemble, forecast_whole, property_rows
from guestcast.hotels.attributes import rank_attributes
from guestcast.hotels.curves import AHEAD, MEASURES, curves_of, join_curves
from guestcast.hotels.model import Learnt, learn_demand, monthly_settings, open_model, seed_of
from guestcast.hotels.monthly import MonthlyView
from guestcast.hotels.nightly import Books, nightly_demand
from guestcast.hotels.notes import notes_on
from guestcast.hotels.properties import Property
from guestcast.hotels.rules import CURVES
from guestcast.hotels.series import describe_series
from guestcast.hotels.tables import NIGHTS, with_pickup_and_budget
from guestcast.settings.source import Source

log = logging.getLogger(__name__)


def outlook_of(
    model: Model,
    book: Book,
    hotels: list[Property],
    horizon: int,
    source: Source,
    previous_pace: pd.DataFrame | None,
) -> Outlook:
    today = pd.Timestamp(book.exported_on)
    learnt, last_month = open_model(model), _last_month(today, horizon)
    actuals = join_actuals([actuals_of(hotel, source) for hotel in hotels])
    all_books = _all_books(hotels, learnt.risk, last_month, source)

    outlooks = []
    for whole in _wholes(learnt, all_books, actuals, source, model.seed):
        outlooks.append(assemble(whole, last_month))
        if len(outlooks) % 50 == 0:
            log.info("Forecast %d of %d properties", len(outlooks), len(all_books))

    rows = pd.concat([outlook.rows for outlook in outlooks], ignore_index=True)
    tables = {
        name: pd.concat([outlook.tables[name] for outlook in outlooks], ignore_index=True)
        for name in outlooks[0].tables
    }
    tables["pace"] = with_pickup_and_budget(tables["pace"], previous_pace, source)
    tables["cancellation_attributes"] = rank_attributes(book)
    forecast = Forecast(rows, np.concatenate([outlook.paths for outlook in outlooks]))
    series, parts = describe_series(hotels, rows, actuals, today)
    return Outlook(book.exported_on, forecast, actuals, series, parts, tables, notes_on(all_books))


def compared(
    hotels: list[Property], morning: pd.Timestamp, horizon: int, source: Source, names: Iterable[str]
) -> Iterator[pd.DataFrame]:
    """Each named model's rows for the properties as wholes, as `fit` and `predict` would give them.

    What the models have in common, above all who will cancel, is worked out once.
    """
    seed, last_month = seed_of(hotels, source), _last_month(morning, horizon)
    risk_weights, _ = risk.fit_risk(hotels, None, seed)
    all_books, totals = _all_books(hotels, risk_weights, last_month, source), totals_of(hotels)
    for name in names:
        settings = source.model_copy(update={"model": name})
        learnt, _ = learn_demand(hotels, settings, risk_weights)
        wholes = _wholes(learnt, all_books, totals, settings, seed)
        yield pd.concat([property_rows(whole, last_month) for whole in wholes]).assign(model=name)


def _last_month(today: pd.Timestamp, horizon: int) -> pd.Timestamp:
    return today.replace(day=1) + pd.DateOffset(months=horizon - 1)


def _all_books(
    hotels: list[Property], risk_weights: Weights, last_month: pd.Timestamp, source: Source
) -> list[Books]:
    """The books of each property that has not ended."""
    silent_from = max(hotel.today for hotel in hotels) - pd.DateOffset(months=ENDED_AFTER_MONTHS)
    return [
        Books(hotel, risk.chances(risk_weights, hotel), _days(hotel.today, last_month), source)
        for hotel in hotels
        if hotel.today > silent_from
    ]


def _days(today: pd.Timestamp, last_month: pd.Timestamp) -> pd.DatetimeIndex:
    end = max(last_month, today + pd.Timedelta(days=NIGHTS - 1)) + pd.offsets.MonthEnd(0)
    return pd.date_range(today.replace(day=1), end, unit="us")


def _wholes(
    learnt: Learnt, all_books: list[Books], actuals: pd.DataFrame, source: Source, seed: int
) -> Iterator[Whole]:
    view = _monthly_view(learnt, all_books, actuals, source)
    for books, pickup, error in zip(all_books, *_still_to_come(learnt, all_books), strict=True):
        yield forecast_whole(books, nightly_demand(books, pickup, error), view, source.model, seed)


def _still_to_come(learnt: Learnt, all_books: list[Books]) -> tuple[np.ndarray, np.ndarray]:
    if not learnt.demand:
        nothing = np.zeros((len(all_books), AHEAD, len(MEASURES)))
        return nothing, nothing
    curves = [curves_of(books.hotel, books.chances["arrivals"].to_numpy()) for books in all_books]
    return network.still_to_come(learnt.demand, join_curves(curves))


def _monthly_view(
    learnt: Learnt, all_books: list[Books], actuals: pd.DataFrame, source: Source
) -> MonthlyView:
    measures = MEASURES if source.model == CURVES else {name for books in all_books for name in books.held}
    totals = actuals[
        actuals["series"].isin([books.hotel.name for books in all_books]) & actuals["measure"].isin(measures)
    ]
    settings, monthly = monthly_settings(source), learnt.monthly
    if source.model == CURVES and len(totals) and any((books.trust < 1).any() for books in all_books):
        monthly = models.pretrained(settings)
    return MonthlyView(monthly, totals, max(books.months[-1] for books in all_books), settings)
