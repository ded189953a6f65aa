"""A panel's forecast, with its totals made to add up."""

from dataclasses import replace

import pandas as pd

from guestcast.contracts import Model, Outlook, Panel
from guestcast.forecasting import models
from guestcast.hierarchy.reconciliation import reconcile
from guestcast.hierarchy.structure import Hierarchy, find_hierarchy
from guestcast.hierarchy.tainting import tainted_by
from guestcast.settings.source import Source


def actuals(panel: Panel, source: Source) -> pd.DataFrame:
    """The observations, with computed totals and remainders."""
    return find_hierarchy(panel, source).actuals


def fit(panel: Panel, source: Source, parent: Model | None = None) -> Model:
    modelled, _ = _modelled(panel, find_hierarchy(panel, source), source)
    return models.fit(modelled, source, parent)


def predict(
    model: Model, panel: Panel, horizon: int, source: Source, track_record: pd.DataFrame | None = None
) -> Outlook:
    hierarchy = find_hierarchy(panel, source)
    modelled, mistakes = _modelled(panel, hierarchy, source)
    base = models.predict(model, modelled, horizon, source, track_record)
    return Outlook(
        origin=hierarchy.series["last_month"].max().date(),
        forecast=reconcile(base, hierarchy, panel.drivers),
        actuals=hierarchy.actuals,
        series=hierarchy.series,
        parts=hierarchy.parts,
        notes=(*hierarchy.notes, *models.notes_on(mistakes)),
    )


def _modelled(panel: Panel, hierarchy: Hierarchy, source: Source) -> tuple[Panel, pd.DataFrame]:
    """What the model is shown, and the likely mistakes in it."""
    modelled = replace(panel, observations=hierarchy.history)
    mistakes = models.doubted(modelled, source)
    return replace(modelled, tainted=tainted_by(mistakes, hierarchy, panel.observations)), mistakes
