"""One property's outlook, put together from its books, their pickup and the monthly model."""

import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.contracts import SUPPLY
from guestcast.forecasting.quantiles import rows_from_paths
from guestcast.hotels import tables
from guestcast.hotels.actuals import with_ratios
from guestcast.hotels.capacity import stated_rooms
from guestcast.hotels.curves import MEASURES
from guestcast.hotels.mix import Mix, mix_to_come
from guestcast.hotels.monthly import MonthlyView
from guestcast.hotels.nightly import Books, Nightly
from guestcast.hotels.parts import divide
from guestcast.hotels.properties import Grouping
from guestcast.hotels.rules import CURVES, RULES
from guestcast.hotels.stays import by_month
from guestcast.hotels.totals import (
    Paths,
    draw_ranks,
    from_curves,
    from_rule,
    reordered,
    with_counts,
    within_bounds,
)


@dataclass(frozen=True)
class PropertyOutlook:
    rows: pd.DataFrame
    paths: np.ndarray
    tables: dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Whole:
    """A property's forecast, before it is divided among segments and channels."""

    books: Books
    nightly: Nightly
    mix: Mix
    totals: Paths
    models: np.ndarray  # the name of each month's
    random: np.random.Generator


def forecast_whole(books: Books, nightly: Nightly, view: MonthlyView, model: str, seed: int) -> Whole:
    random = np.random.default_rng([seed, zlib.crc32(books.hotel.name.encode())])
    ranks, mix = draw_ranks(random, len(books.months)), mix_to_come(books)
    totals, names = _core_totals(books, nightly, view, model, ranks)
    # Another model is a yardstick, which an estimate of capacity must not improve.
    capped = model == CURVES or stated_rooms(books.hotel, books.settings) is not None
    totals = with_counts(books, within_bounds(books, totals, capped), mix, ranks)
    return Whole(books, nightly, mix, totals, names, random)


def property_rows(whole: Whole, last_month: pd.Timestamp) -> pd.DataFrame:
    grouping = whole.books.hotel.whole
    return _rows(whole, grouping, _divided(whole, grouping), last_month)[0]


def assemble(whole: Whole, last_month: pd.Timestamp) -> PropertyOutlook:
    """The months up to the last, for the property and each of its parts."""
    books, rows, paths, paces = whole.books, [], [], []
    for grouping in books.hotel.groupings:
        parts = _divided(whole, grouping)
        own_rows, draws = _rows(whole, grouping, parts, last_month)
        rows.append(own_rows)
        paths.append(draws)
        paces.append(tables.pace(books, grouping, parts, int((books.months <= last_month).sum())))
    nights = tables.daily_outlook(books, whole.nightly, whole.totals)
    extras = {
        "pace": pd.concat(paces),
        "daily_outlook": nights,
        "daily_outlook_by_segment": tables.daily_outlook_by_segment(books, nights),
        "bookings_at_risk": tables.bookings_at_risk(books),
    }
    return PropertyOutlook(pd.concat(rows), np.concatenate(paths), extras)


def _core_totals(
    books: Books, nightly: Nightly, view: MonthlyView, model: str, ranks: Paths
) -> tuple[Paths, np.ndarray]:
    """The measures that the model itself forecasts, and the model's name for each month."""
    from_books = model == CURVES or model in RULES
    measures = [name for name in books.held if name in MEASURES or not from_books]
    monthly, name = view.of(books, measures, nightly.total)
    if model == CURVES:
        trusted, doubted = (by_month(days, books.days) > 0 for days in (books.trust > 0, books.trust < 1))
        names = np.select([~doubted, trusted], ["booking_curves", f"booking_curves+{name}"], name)
        return from_curves(books, nightly, view.steadied(books, monthly, nightly.total), ranks), names
    if model in RULES:
        totals, applies = from_rule(model, books, monthly, ranks)
        return totals, np.where(applies, model, name)
    totals = {key: reordered(paths, ranks[key]) for key, paths in monthly.items()}
    return totals, np.full(len(books.months), name)


def _divided(whole: Whole, grouping: Grouping) -> Paths:
    """Each measure as (parts, months, 1 + DRAWS)."""
    if grouping.level == "property":
        return {name: values[None] for name, values in _with_rooms(whole.books, whole.totals).items()}
    return divide(whole.books, whole.totals, whole.mix, grouping, whole.random)


def _with_rooms(books: Books, totals: Paths) -> Paths:
    """Add the available room nights. An estimate is raised to the forecast, to keep occupancy possible."""
    nights = totals["room_nights"]
    available = np.maximum(by_month(books.available, books.days), nights[:, 0])[:, None]
    return totals | {
        "room_nights": np.minimum(nights, available),
        SUPPLY: available + 0 * nights,
    }


def _rows(
    whole: Whole, grouping: Grouping, parts: Paths, last_month: pd.Timestamp
) -> tuple[pd.DataFrame, np.ndarray]:
    """FORECAST_COLUMNS, ratios included, and their draws."""
    figures, wanted = with_ratios(parts), whole.books.months <= last_month
    index = [list(figures), grouping.names, whole.books.months[wanted]]
    keys = pd.MultiIndex.from_product(index, names=["measure", "series", "month"]).to_frame(index=False)
    values = np.array([figure[:, wanted] for figure in figures.values()]).reshape(len(keys), -1)
    # A month with no rooms for sale, or none sold, has no ratio to speak of; it is published as nothing.
    values = np.nan_to_num(np.where(np.isnan(values), values[:, :1], values)).clip(min=0)
    keys = keys.assign(forecast=values[:, 0], model=np.resize(whole.models[wanted], len(keys)))
    draws = values[:, 1:].astype(np.float32)
    return _quantiles(keys, draws, exact_median=grouping.level == "property"), draws


def _quantiles(keys: pd.DataFrame, draws: np.ndarray, exact_median: bool) -> pd.DataFrame:
    rows = rows_from_paths(keys, draws)
    if exact_median:
        # The draws straddle the forecast, so their median differs from it only by sampling.
        below, above = ["lower_95", "p10", "p20", "p30", "p40"], ["p60", "p70", "p80", "p90", "upper_95"]
        middle = rows["forecast"].to_numpy()[:, None]
        rows[below], rows[above] = np.minimum(rows[below], middle), np.maximum(rows[above], middle)
        rows["p50"] = rows["forecast"]
    return rows
