"""Forecasts of linked measures: a leader times a ratio, and a ratio from its parts, path by path."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.arrivals.links import Links
from guestcast.contracts import FORECAST_COLUMNS, QUANTILES, SERIES_KEY, Forecast
from guestcast.forecasting.history import last_columns
from guestcast.hierarchy.intervals import containing, quantiles_of
from guestcast.hierarchy.matrix import row_numbers, without_holes
from guestcast.outlook.components import MODEL, components_of, of_product, of_quotient
from guestcast.outlook.relations import Ratios, depths, divided, related

# Adding up leaves a closed market at nearly zero, and no ratio is to be had from that.
SMALLEST_DENOMINATOR = 1e-6


@dataclass(frozen=True)
class _Operand:
    """Some series and months, each forecast or already known. Every array has a row for each."""

    figures: np.ndarray
    paths: np.ndarray
    components: np.ndarray
    models: np.ndarray  # empty for a known figure


class _Table:
    """A forecast by series and month, with the estimates of the months before it."""

    def __init__(self, forecast: Forecast, links: Links) -> None:
        self.forecast, self.series, self.components = forecast, links.series, components_of(forecast)
        late = links.months[-13:]
        self.months = pd.date_range(late[0], forecast.rows["month"].max(), freq="MS", unit=late.unit)
        self.numbers = row_numbers(forecast.rows, links.series, self.months)
        self.known = np.full(self.numbers.shape, np.nan)
        self.known[:, : len(late)] = without_holes(links.estimates[:, -len(late) :])[:, : len(self.months)]

    def operand(self, rows: np.ndarray, columns: np.ndarray) -> _Operand:
        numbers = self.numbers[rows, columns]
        paths, components = self.forecast.paths[numbers], self.components.to_numpy(float)[numbers]
        models, is_known = self.forecast.rows["model"].to_numpy()[numbers], numbers < 0
        known = self.known[rows, columns][is_known]
        paths[is_known], components[is_known], models[is_known] = known[:, None], 0, ""
        components[is_known, 0] = known
        return _Operand(components.sum(axis=1), paths, components, models)

    def joined(self, rows: np.ndarray, columns: np.ndarray, added: _Operand) -> Forecast:
        """The forecast with more rows, less any that has no figure."""
        kept = np.isfinite(added.figures)
        figures, paths = added.figures[kept], added.paths[kept].astype(np.float32)
        bounds = dict(zip(QUANTILES, containing(quantiles_of(paths), figures).T, strict=True))
        keys = self.series[SERIES_KEY].iloc[rows[kept]].reset_index(drop=True)
        new = keys.assign(
            month=self.months[columns[kept]], forecast=figures, **bounds, model=added.models[kept]
        )
        components = pd.DataFrame(added.components[kept], columns=self.components.columns)
        return replace(
            self.forecast,
            rows=pd.concat(
                [self.forecast.rows, new[FORECAST_COLUMNS].astype({"model": "str"})], ignore_index=True
            ),
            paths=np.vstack([self.forecast.paths, paths]),
            components=pd.concat([self.components, components], ignore_index=True),
        )


def with_products(forecast: Forecast, ratios: Forecast | None, links: Links) -> Forecast:
    """Return the model's forecast with the linked measures, given the forecast of their `ratios`."""
    if ratios is not None:
        forecast, ratios = _with_same_components(forecast, ratios)
    leaders, depth = related(links.series, "follows"), depths(links.series)[links.products]
    for level in np.unique(depth):
        table, products = _Table(forecast, links), links.products[depth == level]
        last_known = last_columns(table.known[products])
        places, columns = np.nonzero(np.arange(len(table.months)) > last_known[:, None])
        rows, ratio_rows = products[places], links.ratio_rows[depth == level][places]
        leading = table.operand(leaders[rows], columns)
        # A daily census has the ratio of one to the days of its month, and the others their forecast.
        daily = 1 / table.months.days_in_month.to_numpy()[columns, None]
        paths = np.broadcast_to(daily, leading.paths.shape).astype(np.float32)
        components, models = daily * np.eye(1, leading.components.shape[1]), leading.models.copy()
        if ratios is not None:
            own = ratio_rows >= 0
            ratio = _Table(ratios, links).operand(ratio_rows[own], columns[own])
            factors = links.series["factor"].to_numpy()[ratio_rows[own], None]
            paths[own], components[own] = ratio.paths / factors, ratio.components / factors
            models[own] = np.where(models[own] == "", ratio.models, models[own])
        components = of_product(leading.components, components)
        figures = components.sum(axis=1)
        added = _Operand(figures, _centred(leading.paths * paths, figures), components, models)
        forecast = table.joined(rows, columns, added)
    return forecast


def _with_same_components(forecast: Forecast, ratios: Forecast) -> tuple[Forecast, Forecast]:
    own, others = components_of(forecast), components_of(ratios)
    if MODEL in own:
        return forecast, replace(ratios, components=None)
    names = own.columns.union(others.columns, sort=False)
    own, others = (each.reindex(columns=names, fill_value=0.0) for each in (own, others))
    return replace(forecast, components=own), replace(ratios, components=others)


def _centred(paths: np.ndarray, medians: np.ndarray) -> np.ndarray:
    """The paths scaled to these medians, so that the error of 200 draws does not enter the figures."""
    drawn = np.median(paths, axis=1)
    scale = np.where((drawn > 0) & (medians > 0), divided(medians, drawn), 1)
    return paths * scale[:, None].astype(np.float32)


def with_ratios(forecast: Forecast, links: Links) -> Forecast:
    """Return the forecast with each ratio from its parts. A month with nothing to divide by has no row."""
    ratios = Ratios(links.series)
    if not len(ratios.rows):
        return forecast
    table = _Table(forecast, links)
    places, columns = np.nonzero(
        np.maximum(table.numbers[ratios.numerators], table.numbers[ratios.denominators]) >= 0
    )
    # A ratio that the file already gives for a month is an actual, even where one of its parts is late.
    wanted = np.isnan(table.known[ratios.rows[places], columns])
    places, columns = places[wanted], columns[wanted]
    above, below = (
        table.operand(parts[places], columns) for parts in (ratios.numerators, ratios.denominators)
    )
    factors = ratios.factors[places, None]
    usable = (below.figures > SMALLEST_DENOMINATOR)[:, None]
    components = factors * of_quotient(above.components, np.where(usable, below.components, np.nan))
    figures, paths = components.sum(axis=1), factors * divided(above.paths, below.paths)
    models = np.where(above.models == "", below.models, above.models)
    added = _Operand(figures, np.where(np.isnan(paths), figures[:, None], paths), components, models)
    return table.joined(ratios.rows[places], columns, added)
