"""Forecasts of linked measures: a leader times a ratio, and a ratio from its parts, path by path."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from guestcast.arrivals.links import Links
from guestcast.contracts import ENDED_AFTER_MONTHS, SERIES_KEY, Forecast
from guestcast.forecasting.history import last_columns
from guestcast.forecasting.quantiles import P50, quantiles_of, rows_from_quantiles
from guestcast.hierarchy.intervals import containing
from guestcast.hierarchy.matrix import interpolated, row_numbers
from guestcast.outlook.components import MODEL, components_of, of_product, of_quotient
from guestcast.outlook.relations import Ratios, depths, divided, related

# Reconciliation leaves a closed market at nearly zero, which is too small to divide by.
SMALLEST_DENOMINATOR = 1e-6
ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class _Figures:
    """Some series and months, each forecast or already known. Every array has a row for each."""

    paths: np.ndarray
    components: np.ndarray
    models: np.ndarray  # empty for a known figure


class _ForecastGrid:
    """A forecast by series and month, with the estimates of the year before it."""

    def __init__(self, forecast: Forecast, links: Links) -> None:
        late = links.months[-ENDED_AFTER_MONTHS - 1 :]
        self.months = pd.date_range(late[0], forecast.rows["month"].max(), freq="MS", unit=late.unit)
        self.numbers = row_numbers(forecast.rows, links.series, self.months)
        self.known = np.full(self.numbers.shape, np.nan)
        self.known[:, : len(late)] = interpolated(links.estimates[:, -len(late) :])[:, : len(self.months)]
        self._paths, self._components = forecast.paths, components_of(forecast).to_numpy(float)
        self._model_numbers, self._models = pd.factorize(forecast.rows["model"])

    def cells(self, rows: np.ndarray, columns: np.ndarray) -> _Figures:
        numbers = self.numbers[rows, columns]
        paths, components, is_known = self._paths[numbers], self._components[numbers], numbers < 0
        known = self.known[rows, columns][is_known]
        paths[is_known], components[is_known] = known[:, None], 0
        components[is_known, 0] = known
        return _Figures(
            paths, components, np.where(is_known, "", self._models.to_numpy()[self._model_numbers[numbers]])
        )


class LinkedForecast:
    """Adds rows to a model's forecast.

    Paths are most of its memory. The products' share one array with the model's, and the ratios keep none.
    """

    def __init__(self, forecast: Forecast, links: Links) -> None:
        self._links, self.forecast, self._paths = links, forecast, forecast.paths
        if len(links.products):
            # Rows that are never written take no memory.
            count = len(forecast.rows) + len(links.products) * len(_ForecastGrid(forecast, links).months)
            self._paths = np.empty((count, forecast.paths.shape[1]), np.float32)
            self._paths[: len(forecast.rows)] = forecast.paths
            self.forecast = replace(forecast, paths=self._paths[: len(forecast.rows)])

    def add_products(self, ratios: Forecast | None) -> None:
        """Add each linked measure, as its leader times the forecast of their ratio."""
        links, ratio_table = self._links, None
        if ratios is not None:
            self.forecast, ratios = _with_same_components(self.forecast, ratios)
            ratio_table = _ForecastGrid(ratios, links)
        leaders, depth = related(links.series, "follows"), depths(links.series)[links.products]
        ratio_rows = np.full(len(leaders), -1)
        ratio_rows[links.products] = links.ratio_rows
        factors = links.series["factor"].to_numpy()[ratio_rows]

        def product(table: _ForecastGrid, rows: np.ndarray, columns: np.ndarray) -> _Figures:
            leading, own = table.cells(leaders[rows], columns), ratio_rows[rows] >= 0
            # A daily census has the ratio of one to the days of its month, and the others their forecast.
            daily = 1 / table.months.days_in_month.to_numpy()[columns, None]
            paths = np.broadcast_to(daily, leading.paths.shape).astype(np.float32)
            components, models = daily * np.eye(1, leading.components.shape[1]), leading.models
            if ratio_table:
                ratio = ratio_table.cells(ratio_rows[rows[own]], columns[own])
                factor = factors[rows[own], None]
                paths[own], components[own] = ratio.paths / factor, ratio.components / factor
                models[own] = np.where(models[own] == "", ratio.models, models[own])
            components = of_product(leading.components, components)
            return _Figures(_centred(leading.paths * paths, components.sum(axis=1)), components, models)

        for level in np.unique(depth):
            table, products = _ForecastGrid(self.forecast, links), links.products[depth == level]
            ahead = np.arange(len(table.months)) > last_columns(table.known[products])[:, None]
            self._add(products, ahead, table.months, partial(product, table), keep_paths=True)

    def add_ratios(self) -> None:
        """Add each ratio that comes from its parts. A month with nothing to divide by has no row."""
        ratios = Ratios(self._links.series)
        if not len(ratios.rows):
            return
        table = _ForecastGrid(self.forecast, self._links)

        def quotient(rows: np.ndarray, columns: np.ndarray) -> _Figures:
            places = np.searchsorted(ratios.rows, rows)
            above, below = (
                table.cells(part[places], columns) for part in (ratios.numerators, ratios.denominators)
            )
            usable = below.components.sum(axis=1, keepdims=True) > SMALLEST_DENOMINATOR
            factors = ratios.factors[places, None]
            components = factors * of_quotient(above.components, np.where(usable, below.components, np.nan))
            paths = factors.astype(np.float32) * divided(above.paths, below.paths)
            np.copyto(paths, components.sum(axis=1, keepdims=True), where=np.isnan(paths))
            return _Figures(paths, components, np.where(above.models == "", below.models, above.models))

        # A ratio that the file already gives for a month is an actual, even where one of its parts is late.
        ahead = np.maximum(table.numbers[ratios.numerators], table.numbers[ratios.denominators]) >= 0
        self._add(
            ratios.rows, ahead & np.isnan(table.known[ratios.rows]), table.months, quotient, keep_paths=False
        )

    def _add(
        self,
        series: np.ndarray,
        wanted: np.ndarray,
        months: pd.DatetimeIndex,
        compute: Callable[[np.ndarray, np.ndarray], _Figures],
        keep_paths: bool,
    ) -> None:
        """Append the `wanted` months of these series, less any that has no figure."""
        places, all_columns = np.nonzero(wanted)
        frames, components = [self.forecast.rows], [components_of(self.forecast)]
        count = len(self.forecast.paths)
        for first in range(0, len(places), ROWS_AT_ONCE):
            block = slice(first, first + ROWS_AT_ONCE)
            rows, columns = series[places[block]], all_columns[block]
            cells = compute(rows, columns)
            figures = cells.components.sum(axis=1)
            kept = np.flatnonzero(np.isfinite(figures))
            if keep_paths:
                self._paths[count : count + len(kept)] = cells.paths[kept]
                count += len(kept)
            keys = self._links.series[SERIES_KEY].iloc[rows[kept]]
            keys = keys.assign(
                month=months[columns[kept]], forecast=figures[kept], model=pd.array(cells.models[kept], "str")
            )
            frames.append(
                rows_from_quantiles(keys, containing(quantiles_of(cells.paths[kept]), figures[kept]))
            )
            components.append(pd.DataFrame(cells.components[kept], columns=components[0].columns))
        joined, split = (pd.concat(each, ignore_index=True) for each in (frames, components))
        self.forecast = replace(self.forecast, rows=joined, paths=self._paths[:count], components=split)


def _with_same_components(forecast: Forecast, ratios: Forecast) -> tuple[Forecast, Forecast]:
    own, others = components_of(forecast), components_of(ratios)
    if MODEL in own:
        return forecast, replace(ratios, components=None)
    names = own.columns.union(others.columns, sort=False)
    own, others = (each.reindex(columns=names, fill_value=0.0) for each in (own, others))
    return replace(forecast, components=own), replace(ratios, components=others)


def _centred(paths: np.ndarray, medians: np.ndarray) -> np.ndarray:
    """The paths scaled to these medians, so that the error of 200 draws does not enter the figures."""
    drawn = quantiles_of(paths)[:, P50]
    scale = np.where((drawn > 0) & (medians > 0), divided(medians, drawn), 1)
    return paths * scale[:, None].astype(np.float32)
