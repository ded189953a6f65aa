"""A panel's forecast, with its totals made to add up."""

from dataclasses import replace

import pandas as pd

from guestcast.contracts import Model, Outlook, Panel
from guestcast.forecasting import models
from guestcast.hierarchy.reconciliation import reconcile
from guestcast.hierarchy.structure import find_hierarchy
from guestcast.settings.source import Source


def actuals(panel: Panel, source: Source) -> pd.DataFrame:
    """The observations, with computed totals and remainders."""
    return find_hierarchy(panel, source).actuals


def fit(panel: Panel, source: Source, parent: Model | None = None) -> Model:
    return models.fit(replace(panel, observations=find_hierarchy(panel, source).history), source, parent)


def predict(
    model: Model, panel: Panel, horizon: int, source: Source, track_record: pd.DataFrame | None = None
) -> Outlook:
    hierarchy = find_hierarchy(panel, source)
    modelled = replace(panel, observations=hierarchy.history)
    base = models.predict(model, modelled, horizon, source, track_record)
    return Outlook(
        origin=hierarchy.series["last_month"].max().date(),
        forecast=reconcile(base, hierarchy, panel.drivers),
        actuals=hierarchy.actuals,
        series=hierarchy.series,
        parts=hierarchy.parts,
        notes=(*hierarchy.notes, *models.notes_on(modelled, source)),
    )
