"""One block of properties, from its bookings to its forecast and tables. It needs no other block."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.contracts import QUANTILES, SUPPLY, Forecast
from guestcast.forecasting.quantiles import P50, rows_from_paths
from guestcast.forecasting.threads import on_one_thread
from guestcast.forecasting.weights import Weights
from guestcast.hotels import tables
from guestcast.hotels.actuals import published, series_keys, with_ratios
from guestcast.hotels.block import Block, Parts
from guestcast.hotels.books import Books
from guestcast.hotels.methods import Method, PropertyForecasts
from guestcast.hotels.mix import mix_to_come
from guestcast.hotels.night_tables import night_tables
from guestcast.hotels.notes import Findings, findings_of
from guestcast.hotels.parts import divide
from guestcast.hotels.sampling import draw_ranks
from guestcast.hotels.totals import Paths, with_counts


@dataclass(frozen=True)
class BlockJob:
    """All that is needed to forecast one block. It can be pickled, and sent to another machine."""

    block: Block
    method: Method
    risk_weights: Weights
    monthly: Forecast | None  # of these properties, by the method's monthly model
    last_month: pd.Timestamp
    seed: int

    def books(self) -> Books:
        """Return the block's books, with each open booking's chances."""
        from guestcast.hotels.risk import chances_of

        # A copy, so that the arrays which it caches are freed with it.
        block = Block(self.block.hotels, self.block.settings)
        return Books(block, chances_of(self.risk_weights, block), self.last_month)


@dataclass(frozen=True)
class BlockOutlook:
    """One block's share of an `Outlook`."""

    forecast: Forecast
    tables: dict[str, pd.DataFrame]
    findings: Findings


@on_one_thread()
def forecast_block(job: BlockJob) -> BlockOutlook:
    """Return the forecast of a block's properties, their segments and their channels, and its tables."""
    books = job.books()
    totals, levels = _totals(job, books), books.block.levels
    paths = {parts.level: divide(books, totals.paths, parts, job.seed) for parts in levels[1:]}
    paths["property"] = _with_supply(books, totals.paths)
    forecasts = [_forecast(books, parts, paths[parts.level], totals.models) for parts in levels]
    frames = night_tables(books, totals.demand, paths) | {
        "pace": pd.concat([tables.pace(books, parts, paths[parts.level]) for parts in levels]),
        "bookings_at_risk": tables.bookings_at_risk(books),
    }
    return BlockOutlook(join_forecasts(forecasts), frames, findings_of(books))


def property_rows(job: BlockJob, books: Books) -> pd.DataFrame:
    """Return FORECAST_COLUMNS of the properties as wholes, as `forecast_block` gives them."""
    totals = _totals(job, books)
    return _forecast(books, books.block.levels[0], _with_supply(books, totals.paths), totals.models).rows


def join_forecasts(forecasts: list[Forecast]) -> Forecast:
    """Return the rows and paths of several forecasts, end to end."""
    rows = pd.concat([forecast.rows for forecast in forecasts], ignore_index=True)
    components = pd.concat([forecast.components for forecast in forecasts], ignore_index=True)
    return Forecast(rows, np.concatenate([forecast.paths for forecast in forecasts]), components)


def _totals(job: BlockJob, books: Books) -> PropertyForecasts:
    ranks = draw_ranks(books.block, len(books.months), job.seed)
    totals = job.method.forecast(books, job.monthly, ranks)
    mix = mix_to_come(books, books.block.levels[0])
    return totals._replace(paths=with_counts(books, totals.paths, mix, ranks))


def _with_supply(books: Books, totals: Paths) -> Paths:
    """Add the available room nights. An estimate is raised to the forecast, to keep occupancy possible."""
    nights = totals["room_nights"]
    available = np.maximum(books.by_month(books.available), nights[..., 0])[..., None]
    return totals | {"room_nights": np.minimum(nights, available), SUPPLY: available + 0 * nights}


def _forecast(books: Books, parts: Parts, paths: Paths, models: np.ndarray) -> Forecast:
    """The rows of one level, ratios included, with their draws."""
    figures = with_ratios(paths)
    cells = published(books.block, parts, figures)[..., None] & (books.months <= books.last_month)
    values = np.stack(list(figures.values()), axis=1)[cells]
    # A month with no rooms for sale, or none sold, has no ratio to speak of; it is published as 0.
    middle = np.nan_to_num(values[:, 0]).clip(min=0)
    draws = np.where(np.isnan(values[:, 1:]), middle[:, None], values[:, 1:]).astype(np.float32).clip(min=0)
    part, _, month = np.nonzero(cells)
    keys = series_keys(parts, figures, books.months, cells)
    model = pd.array(models[parts.hotel[part], month], "str")
    rows = rows_from_paths(keys.assign(forecast=middle, model=model), draws)
    if parts.level == "property":
        # The draws straddle the forecast, so their median differs from it only by sampling.
        below, above = list(QUANTILES)[:P50], list(QUANTILES)[P50 + 1 :]
        rows[below] = np.minimum(rows[below], middle[:, None])
        rows[above] = np.maximum(rows[above], middle[:, None])
        rows["p50"] = middle
    effects = np.stack(list(tables.components_of(books, parts, paths).values()), axis=1)[cells]
    return Forecast(rows, draws, pd.DataFrame(effects, columns=tables.COMPONENTS))
