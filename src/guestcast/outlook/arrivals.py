"""A panel's forecast, with its totals made to add up."""

import pandas as pd

from guestcast.contracts import Model, Outlook, Panel
from guestcast.forecasting import models
from guestcast.hierarchy.structure import find_hierarchy
from guestcast.settings.source import Source


def actuals(panel: Panel, source: Source) -> pd.DataFrame:
    """The observations, with computed totals and remainders."""
    return find_hierarchy(panel, source).actuals


def fit(panel: Panel, source: Source, parent: Model | None = None) -> Model:
    return models.fit(panel, source, parent)


def predict(
    model: Model, panel: Panel, horizon: int, source: Source, track_record: pd.DataFrame | None = None
) -> Outlook:
    hierarchy = find_hierarchy(panel, source)
    forecast = models.predict(model, panel, horizon, source, track_record)
    origin = hierarchy.series.last_month.max().date()
    return Outlook(
        origin, forecast, hierarchy.actuals, hierarchy.series, hierarchy.parts, notes=hierarchy.notes
    )
