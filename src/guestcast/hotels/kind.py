"""Reservations: each property's forecast from the bookings that it holds."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Self

import pandas as pd

from guestcast import models
from guestcast.contracts import ENDED_AFTER_MONTHS, MONTH_KEY, Book, Forecast, Model, Outlook, Panel
from guestcast.errors import GuestcastError
from guestcast.forecasting.history import months_between
from guestcast.forecasting.threads import on_one_thread
from guestcast.forecasting.weights import Weights
from guestcast.hotels.actuals import actuals_of, totals_of
from guestcast.hotels.adjusting import with_overrides
from guestcast.hotels.attributes import rank_attributes
from guestcast.hotels.block import blocks_of
from guestcast.hotels.breakdown import breakdown_tables
from guestcast.hotels.budgets import with_budgets
from guestcast.hotels.curves import MEASURES
from guestcast.hotels.exports import as_it_stood
from guestcast.hotels.flags import flagged_nights
from guestcast.hotels.methods import RULES, method_named
from guestcast.hotels.model import Learnt, opened, seed_of, stored, version_of
from guestcast.hotels.notes import notes_on
from guestcast.hotels.prediction import BlockJob, forecast_block, join_forecasts, property_rows
from guestcast.hotels.properties import Property, properties_of
from guestcast.hotels.series import describe_series
from guestcast.hotels.tables import with_pickup
from guestcast.outlook import publishing
from guestcast.settings.base import LONGEST_HORIZON
from guestcast.source_kind import Context, SourceKind

log = logging.getLogger(__name__)
BASELINES = (*RULES, "seasonal_naive")


class Hotels(SourceKind[Book, list[Property]]):
    """The books of one hotel or of a chain. TensorFlow is imported only to fit or predict."""

    backtest_horizon = 3
    last_tables = ("pace", "daily_outlook", "flagged_nights")
    baseline_tables = publishing.BASELINE_TABLES

    @property
    def origin(self) -> date:
        return self.data.exported_on

    def origin_after(self, month: date) -> date:
        return (pd.Timestamp(month) + pd.offsets.MonthBegin()).date()

    @staticmethod
    def model_version(model: str) -> str:
        return version_of(model)

    @property
    def actuals(self) -> pd.DataFrame:
        return self._actuals[0]

    @property
    def nightly_actuals(self) -> pd.DataFrame:
        """property, night, available_rooms, room_nights, revenue and arrivals, for each settled night."""
        return self._actuals[1]

    def cut(self, day: date) -> Self:
        return type(self)(as_it_stood(self.data, day), self.source) if day <= self.origin else self

    def prepare(self) -> list[Property]:
        if hotels := list(properties_of(self.data, self.source)):
            return hotels
        raise GuestcastError(
            f"No booking is known to have been made before {self.origin}. Choose a later date."
        )

    @on_one_thread()
    def fit(self, parent: Model | None = None) -> Model:
        name, seed = self.source.model, seed_of(self.prepared, self.source.seed)
        from guestcast.hotels.risk import fit_risk

        before = opened(parent) if parent and parent.name == name and self.can_use(parent) else None
        risk, loss = fit_risk(self.prepared, before.risk if before else None, seed)
        return stored(name, self._learnt(name, risk, before.monthly if before else None), seed, loss)

    def predict(self, model: Model, horizon: int, context: Context) -> Outlook:
        jobs, blocks = self._jobs(model.name, opened(model), horizon, model.seed), []
        for block in context.map_blocks(forecast_block, jobs):
            blocks.append(block)
            if len(jobs) > 1:
                log.info("Forecast %d of %d blocks of properties", len(blocks), len(jobs))
        forecast = join_forecasts([block.forecast for block in blocks])
        tables = {name: _joined([block.tables[name] for block in blocks]) for name in blocks[0].tables}
        tables["pace"] = with_pickup(tables["pace"], context.last_tables.get("pace"))
        tables["cancellation_attributes"] = rank_attributes(self.data)
        tables["nightly_actuals"] = self.nightly_actuals
        series, parts = describe_series(self.prepared, forecast.rows, self.actuals, pd.Timestamp(self.origin))
        notes = notes_on([block.findings for block in blocks], self._current)
        return Outlook(self.origin, forecast, self.actuals, series, parts, tables, notes)

    def finish(self, outlook: Outlook, model: Model, horizon: int, context: Context) -> Outlook:
        outlook = with_overrides(outlook, self.data, self.source, context)
        outlook = with_budgets(outlook, self.source, context.budgets)
        flagged = flagged_nights(outlook.tables["daily_outlook"], context.last_tables.get("flagged_nights"))
        tables = breakdown_tables(self.prepared, outlook) | {"flagged_nights": flagged}
        return replace(outlook, tables=outlook.tables | tables)

    @on_one_thread()
    def backtest(self, models: Sequence[str], horizon: int, origins: int, step: int) -> pd.DataFrame:
        """Replay the properties as wholes, from the first morning of the last `origins` whole months."""
        totals = self._totals[self._totals["measure"].isin(MEASURES)].rename(columns={"value": "actual"})
        months = totals["month"].drop_duplicates().sort_values()
        # The pickup rules need last year, so origins that have one are preferred.
        mornings = (months.iloc[12:] if len(months) > 12 else months.iloc[1:]).tail(origins)
        if mornings.empty:
            raise GuestcastError(
                "A backtest needs at least two whole months of past arrivals. Export more history."
            )
        frames = []
        for morning in mornings:
            log.info("Replaying the books of %s", f"{morning:%F}")
            rows = self.cut(morning.date()).compare(list(dict.fromkeys([*models, *BASELINES])), horizon)
            ahead = months_between(morning, rows["month"]) + 1
            frames.append(rows.assign(origin=morning, months_ahead=ahead)[ahead > 0])
        return pd.concat(frames).merge(totals[[*MONTH_KEY, "actual"]], on=MONTH_KEY)

    def compare(self, names: Sequence[str], horizon: int) -> pd.DataFrame:
        """Return each named model's FORECAST_COLUMNS for the properties, as `fit` and `predict` give them.

        `model` is the name that was asked for. Who will cancel is the same for all, and is worked out once.
        """
        from guestcast.hotels.risk import fit_risk

        seed = seed_of(self.prepared, self.source.seed)
        risk, _ = fit_risk(self.prepared, None, seed)
        by_name = [self._jobs(name, self._learnt(name, risk), horizon, seed) for name in names]
        frames = []
        for jobs in zip(*by_name, strict=True):
            books = jobs[0].books()
            for name, job in zip(names, jobs, strict=True):
                frames.append(property_rows(job, books).assign(model=name))
        return pd.concat(frames, ignore_index=True)

    @cached_property
    def _current(self) -> list[Property]:
        """The properties that have not ended."""
        silent_from = max(hotel.today for hotel in self.prepared) - pd.DateOffset(months=ENDED_AFTER_MONTHS)
        return [hotel for hotel in self.prepared if hotel.today > silent_from]

    @cached_property
    def _actuals(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return actuals_of(self.prepared, self.source)

    @cached_property
    def _totals(self) -> pd.DataFrame:
        return totals_of(self.prepared)

    def _learnt(self, name: str, risk: Weights, parent: Model | None = None) -> Learnt:
        """The risk network, with the monthly model that the name calls for, fitted to the past totals."""
        monthly = method_named(name).monthly_model
        if monthly is None or self._totals.empty:
            return Learnt(risk, None)
        return Learnt(risk, models.fit(Panel(self._totals), self.with_model(monthly).source, parent))

    def _jobs(self, name: str, learnt: Learnt, horizon: int, seed: int) -> list[BlockJob]:
        last_month = pd.Timestamp(self.origin).replace(day=1) + pd.DateOffset(months=horizon - 1)
        monthly = None
        if learnt.monthly and len(self._totals):
            # The nightly tables need a year and a day, whatever the horizon.
            end = max(last_month, pd.Timestamp(self.origin) + pd.DateOffset(years=1))
            months = min((end.to_period("M") - self._totals["month"].max().to_period("M")).n, LONGEST_HORIZON)
            settings = self.with_model(learnt.monthly.name).source
            monthly = models.predict(learnt.monthly, Panel(self._totals), months, settings)
        return [
            BlockJob(block, method_named(name), learnt.risk, _of(monthly, block.hotels), last_month, seed)
            for block in blocks_of(self._current, self.source)
        ]


def _of(forecast: Forecast | None, hotels: list[Property]) -> Forecast | None:
    if forecast is None:
        return None
    own = forecast.rows["series"].isin([hotel.name for hotel in hotels])
    return Forecast(forecast.rows[own].reset_index(drop=True), forecast.paths[own])


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """An empty frame is left out, since its columns have no types."""
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
