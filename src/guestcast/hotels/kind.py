"""Reservations: each property's forecast from the bookings that it holds."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Self

import pandas as pd

from guestcast.contracts import Book, Model, Outlook
from guestcast.forecasting.threads import on_one_thread
from guestcast.hotels.actuals import actuals_of, join_actuals
from guestcast.hotels.backtest import YARDSTICKS, replay_bookings
from guestcast.hotels.exports import as_it_stood
from guestcast.hotels.outlook import checked_properties
from guestcast.hotels.overridden import with_overrides_in_tables
from guestcast.hotels.properties import Property
from guestcast.outlook import publishing
from guestcast.source_kind import Context, SourceKind


class Hotels(SourceKind[Book, list[Property]]):
    """The books of one hotel or of a chain. TensorFlow is imported only to fit or predict."""

    backtest_horizon = 3
    last_tables = ("pace", "daily_outlook")

    @property
    def origin(self) -> date:
        return self.data.exported_on

    def origin_after(self, month: date) -> date:
        return (pd.Timestamp(month) + pd.offsets.MonthBegin()).date()

    @cached_property
    def actuals(self) -> pd.DataFrame:
        return join_actuals([actuals_of(hotel, self.source) for hotel in self.prepared])

    def cut(self, day: date) -> Self:
        return replace(self, data=as_it_stood(self.data, day)) if day <= self.origin else self

    def prepare(self) -> list[Property]:
        return checked_properties(self.data, self.source)

    @on_one_thread()
    def fit(self, parent: Model | None = None) -> Model:
        hotels = self.prepared
        from guestcast.hotels.model import learn

        return learn(hotels, self.source, parent)

    @on_one_thread()
    def predict(self, model: Model, horizon: int, context: Context) -> Outlook:
        hotels, source = self.prepared, self.with_model(model.name).source
        from guestcast.hotels.prediction import outlook_of

        return outlook_of(model, self.data, hotels, horizon, source, context.last_tables.get("pace"))

    def finish(self, outlook: Outlook, model: Model, horizon: int, context: Context) -> Outlook:
        as_of = context.as_of or self.origin
        return with_overrides_in_tables(
            publishing.finish(outlook, self.source, context.overrides, context.baseline, as_of)
        )

    def backtest(self, models: Sequence[str], horizon: int, origins: int, step: int) -> pd.DataFrame:
        first = self.with_model(models[0]).source
        return replay_bookings(self.data, horizon, first, origins, beside=(*models[1:], *YARDSTICKS))
