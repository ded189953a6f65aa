"""From a stored model and a book to the outlook of every property."""

import logging

import numpy as np
import pandas as pd

from guestcast.contracts import ENDED_AFTER_MONTHS, Book, Forecast, Model, Outlook
from guestcast.forecasting import models
from guestcast.hotels import network, risk
from guestcast.hotels.actuals import actuals_of, join_actuals
from guestcast.hotels.assembly import assemble
from guestcast.hotels.attributes import rank_attributes
from guestcast.hotels.curves import AHEAD, MEASURES, curves_of, join_curves
from guestcast.hotels.model import Learnt, monthly_settings, open_model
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
    learnt, today = open_model(model), pd.Timestamp(book.exported_on)
    last_month = today.replace(day=1) + pd.DateOffset(months=horizon - 1)
    actuals = join_actuals([actuals_of(hotel, source) for hotel in hotels])
    silent_from = max(hotel.today for hotel in hotels) - pd.DateOffset(months=ENDED_AFTER_MONTHS)
    all_books = [_books(hotel, learnt, last_month, source) for hotel in hotels if hotel.today > silent_from]
    view = _monthly_view(learnt, all_books, actuals, source)
    outlooks = []
    for books, pickup, error in zip(all_books, *_still_to_come(learnt, all_books), strict=True):
        months = int((books.months <= last_month).sum())
        outlooks.append(
            assemble(books, nightly_demand(books, pickup, error), view, model.name, months, model.seed)
        )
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


def _books(hotel: Property, learnt: Learnt, last_month: pd.Timestamp, source: Source) -> Books:
    end = max(last_month, hotel.today + pd.Timedelta(days=NIGHTS - 1)) + pd.offsets.MonthEnd(0)
    days = pd.date_range(hotel.today.replace(day=1), end, unit="us")
    return Books(hotel, risk.chances(learnt.risk, hotel), days, source)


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
