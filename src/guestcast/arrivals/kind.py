"""Monthly statistics: a panel's forecast, with its totals made to add up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from typing import Self

import pandas as pd

from guestcast.contracts import Forecast, Model, Outlook, Panel
from guestcast.errors import GuestcastError
from guestcast.forecasting import models
from guestcast.forecasting.backtest import choose_origins, replay_panel
from guestcast.forecasting.regressors import drivers_as_known
from guestcast.forecasting.scores import YARDSTICK
from guestcast.hierarchy.outliers import derived_from
from guestcast.hierarchy.reconciliation import reconcile
from guestcast.hierarchy.structure import Hierarchy, find_hierarchy
from guestcast.outlook import publishing
from guestcast.source_kind import Context, SourceKind


@dataclass(frozen=True)
class PreparedPanel:
    """A panel with its hierarchy found and its latest month screened."""

    hierarchy: Hierarchy
    modelled: Panel  # what the model is shown
    suspected_outliers: pd.DataFrame


class Arrivals(SourceKind[Panel, PreparedPanel]):
    """A publisher's monthly series."""

    backtest_horizon = 12

    @cached_property
    def origin(self) -> date:
        rows = self.data.observations
        return rows.month[rows.value.notna()].max().date()

    @property
    def actuals(self) -> pd.DataFrame:
        return self.prepared.hierarchy.actuals

    def cut(self, day: date) -> Self:
        rows = self.data.observations
        finished = rows[rows.month < pd.Timestamp(day.replace(day=1))].reset_index(drop=True)
        if finished.value.isna().all():
            raise GuestcastError(f"The data has no month that had ended by {day}. Choose a later date.")
        known = drivers_as_known(self.data, finished.month[finished.value.notna()].max())
        return replace(self, data=replace(known, observations=finished))

    def prepare(self) -> PreparedPanel:
        hierarchy = find_hierarchy(self.data, self.source)
        modelled = replace(self.data, observations=hierarchy.history)
        outliers = models.doubted(modelled, self.source)
        tainted = derived_from(outliers, hierarchy)
        return PreparedPanel(hierarchy, replace(modelled, tainted=tainted), outliers)

    def fit(self, parent: Model | None = None) -> Model:
        return models.fit(self.prepared.modelled, self.source, parent)

    def predict(self, model: Model, horizon: int, context: Context) -> Outlook:
        hierarchy = self.prepared.hierarchy
        return Outlook(
            origin=hierarchy.series["last_month"].max().date(),
            forecast=self._forecast(model, horizon, context, self.data.drivers),
            actuals=hierarchy.actuals,
            series=hierarchy.series,
            parts=hierarchy.parts,
            notes=(*hierarchy.notes, *models.notes_on(self.prepared.suspected_outliers)),
        )

    def finish(self, outlook: Outlook, model: Model, horizon: int, context: Context) -> Outlook:
        return publishing.finish(
            outlook,
            self.source,
            context.overrides,
            context.baseline,
            context.as_of or self.origin,
            partial(self._forecast, model, horizon, context),
            drivers=self.data.drivers,
        )

    def backtest(self, models: Sequence[str], horizon: int, origins: int, step: int) -> pd.DataFrame:
        def forecast(name: str, past: Panel) -> pd.DataFrame:
            known = replace(self, data=past).with_model(name)
            return known.predict(known.fit(), horizon, Context()).forecast.rows

        forecasters = {name: partial(forecast, name) for name in [*models, YARDSTICK]}
        return replay_panel(self.data, choose_origins(self.data, horizon, origins, step), forecasters)

    def _forecast(
        self, model: Model, horizon: int, context: Context, drivers: pd.DataFrame | None
    ) -> Forecast:
        panel = replace(self.prepared.modelled, drivers=drivers)
        base = models.predict(model, panel, horizon, self.source, context.track_record)
        return reconcile(base, self.prepared.hierarchy, drivers)
