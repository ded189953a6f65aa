"""Monthly statistics: a panel's forecast, with its measures linked and its totals made to add up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from typing import Self

import pandas as pd

from guestcast import models
from guestcast.arrivals.ceilings import below_ceilings
from guestcast.arrivals.dimensions import dimension_table
from guestcast.arrivals.links import Links, find_links
from guestcast.arrivals.products import LinkedForecast
from guestcast.arrivals.ratio_forecast import forecast_ratios
from guestcast.contracts import Forecast, Model, Outlook, Panel
from guestcast.errors import GuestcastError
from guestcast.forecasting.backtest import choose_origins, replay_panel
from guestcast.forecasting.history import months_between
from guestcast.forecasting.regressors import drivers_as_known
from guestcast.forecasting.scores import BASELINE
from guestcast.hierarchy.closed_seasons import shut_in_closed_seasons
from guestcast.hierarchy.outliers import derived_from
from guestcast.hierarchy.reconciliation import reconcile
from guestcast.hierarchy.structure import Hierarchy, find_hierarchy
from guestcast.measures import find_measure
from guestcast.outlook import publishing
from guestcast.outlook.adjusting import Adjustment
from guestcast.outlook.components import after_adding_up, components_of
from guestcast.outlook.constant_prices import price_index
from guestcast.source_kind import Context, SourceKind
from guestcast.sources.aliases import join_aliases

# These promise to repeat the past in every measure, so they forecast the ratios too.
REPEATING_MODELS = ("naive", "seasonal_naive")


@dataclass(frozen=True)
class PreparedPanel:
    """A panel with its hierarchy and linked measures found, and its latest month screened."""

    hierarchy: Hierarchy
    links: Links
    modelled: Panel  # what the model is shown
    suspected_outliers: pd.DataFrame


class Arrivals(SourceKind[Panel, PreparedPanel]):
    """A publisher's monthly series."""

    backtest_horizon = 12
    baseline_tables = publishing.BASELINE_TABLES

    @staticmethod
    def model_version(model: str) -> str:
        return models.version(model)

    def with_inputs(self, drivers: pd.DataFrame | None) -> Self:
        return type(self)(replace(join_aliases(self.data, self.source.aliases), drivers=drivers), self.source)

    def with_drivers_as_known(self, latest: date) -> Self:
        known = drivers_as_known(self.data, pd.Timestamp(self.origin), pd.Timestamp(latest))
        return type(self)(known, self.source)

    @cached_property
    def origin(self) -> date:
        rows = self.data.observations
        return rows.month[rows.value.notna()].max().date()

    @property
    def actuals(self) -> pd.DataFrame:
        return self.prepared.links.actuals

    def cut(self, day: date) -> Self:
        rows = self.data.observations
        finished = rows[rows.month < pd.Timestamp(day.replace(day=1))].reset_index(drop=True)
        if finished.value.isna().all():
            raise GuestcastError(f"The data has no month that had ended by {day}. Choose a later date.")
        known = drivers_as_known(self.data, finished.month[finished.value.notna()].max())
        return type(self)(replace(known, observations=finished), self.source)

    def prepare(self) -> PreparedPanel:
        panel = replace(self.data, measures=self.source.with_stated(self.data.measures))
        hierarchy = find_hierarchy(panel, self.source)
        links = find_links(hierarchy, panel.measures, self.source.link_measures)
        modelled = replace(panel, observations=links.history, measures=links.measures)
        outliers = models.suspected_outliers(modelled, self.source)
        return PreparedPanel(
            hierarchy, links, replace(modelled, derived_outliers=derived_from(outliers, hierarchy)), outliers
        )

    def fit(self, parent: Model | None = None) -> Model:
        return models.fit(self.prepared.modelled, self.source, parent)

    def predict(self, model: Model, horizon: int, context: Context) -> Outlook:
        hierarchy, links = self.prepared.hierarchy, self.prepared.links
        forecast = self._forecast(model, horizon, context)
        return Outlook(
            origin=self.origin,
            forecast=forecast,
            actuals=links.actuals,
            series=links.series,
            parts=hierarchy.parts,
            tables={**forecast.tables, "series_dimensions": dimension_table(hierarchy, self.data.dimensions)},
            notes=(
                *hierarchy.notes,
                *models.outlier_notes(self.prepared.suspected_outliers),
                *forecast.notes,
            ),
        )

    def finish(self, outlook: Outlook, model: Model, horizon: int, context: Context) -> Outlook:
        """As in `SourceKind`. The outlook's paths are adjusted in place, to save memory."""
        return publishing.finish(
            outlook,
            self.source,
            context.overrides,
            context.baseline,
            context.as_of or self.origin,
            lambda drivers: self._modelled(model, horizon, context, drivers).rows,
            drivers=self.data.drivers,
            adjustment_of=partial(Adjustment, in_place=True),
        )

    def backtest(self, models: Sequence[str], horizon: int, origins: int, step: int) -> pd.DataFrame:
        def forecast(name: str, past: Panel) -> pd.DataFrame:
            known = Arrivals(past, self.source).with_model(name)
            return known.predict(known.fit(), horizon, Context()).forecast.rows

        forecasters = {name: partial(forecast, name) for name in [*models, BASELINE]}
        return replay_panel(self.data, choose_origins(self.data, horizon, origins, step), forecasters)

    def _forecast(self, model: Model, horizon: int, context: Context) -> Forecast:
        """The model's forecast, then the linked measures, then totals that add up, then ratios."""
        prepared, hierarchy = self.prepared, self.prepared.hierarchy
        linked = LinkedForecast(self._modelled(model, horizon, context, self.data.drivers), prepared.links)
        linked.add_products(self._ratios(model, linked.forecast.rows["month"].max()))
        forecast = shut_in_closed_seasons(
            linked.forecast, hierarchy.series, hierarchy.values, hierarchy.months
        )
        driven = {name for elasticity in self.source.elasticities for name in elasticity.series}
        driven.update(() if self.data.drivers is None else self.data.drivers["series"].dropna())
        reconciled = reconcile(forecast, hierarchy, driven)
        components = after_adding_up(
            components_of(forecast), reconciled.rows, hierarchy.series, hierarchy.parts
        )
        linked.forecast = replace(reconciled, components=components)
        linked.add_ratios()
        return linked.forecast

    def _modelled(
        self, model: Model, horizon: int, context: Context, drivers: pd.DataFrame | None
    ) -> Forecast:
        """The model's own forecast under these drivers, to `horizon` months after the origin."""
        panel = replace(self.prepared.modelled, drivers=drivers)
        behind = months_between(panel.observations["month"].max(), self.origin)
        forecast = models.predict(
            model, panel, horizon + behind, self.source, context.track_record, context.map_blocks
        )
        return below_ceilings(forecast, self.prepared.links)

    def _ratios(self, model: Model, end: pd.Timestamp) -> Forecast | None:
        """The ratios that link the measures, up to the month `end`."""
        links = self.prepared.links
        if links.ratio_history.empty:
            return None
        # Another seed, or the ratios' paths would repeat the arrivals'.
        seed = model.seed + 1
        if model.name in REPEATING_MODELS:
            horizon = months_between(links.ratio_history["month"].max(), end)
            panel = Panel(links.ratio_history, measures=links.measures)
            settings = self.source.model_copy(update={"shocks": (), "elasticities": ()})
            return models.predict(replace(model, seed=seed), panel, horizon, settings)
        spending = find_measure("spending", links.measures, links.measures)
        priced = links.series["measure"][links.series["numerator"] == spending].unique()
        prices = price_index(self.data.drivers, self.source)
        return forecast_ratios(links.ratio_history, end, seed, prices, priced)
