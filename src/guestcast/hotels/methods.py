"""The ways to forecast a property's monthly totals, and which one a model's name stands for."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from guestcast.contracts import SERIES_KEY, Forecast
from guestcast.forecasting.history import months_between
from guestcast.hotels import rules
from guestcast.hotels.books import Books
from guestcast.hotels.combination import combine
from guestcast.hotels.curves import MEASURES
from guestcast.hotels.history import history_of
from guestcast.hotels.nightly import DemandToCome, daily_demand, day_shares
from guestcast.hotels.sampling import SCORES, reordered
from guestcast.hotels.stays import DAYS_PER_YEAR, divided
from guestcast.hotels.totals import Paths, from_demand, in_whole_rooms, within_bounds

UNSEEN_SEASON_ERROR = 0.35  # as a logarithm: of carrying a few weeks forward, with no whole month seen
FIRST_WEEKS_DAYS = 56  # of the books, which count among the days seen of such a property
LEAST_UNBOOKED = 0.2  # a rule keeps at least this share of the monthly model's spread
RULES = {"additive_pickup": rules.additive_pickup, "ratio_pickup": rules.ratio_pickup}


class PropertyForecasts(NamedTuple):
    """What a method forecasts for the properties of a block."""

    paths: Paths
    models: np.ndarray  # (properties, months): the name for the `model` column
    demand: DemandToCome  # how the bookings still to come fall on the days


class Method(NamedTuple):
    """One way to forecast. All share the chances of cancelling, the division into parts, and the tables."""

    forecast: Callable[[Books, Forecast | None, Paths], PropertyForecasts]
    # The monthly model that is fitted to the properties' past totals, if `forecast` needs its forecast.
    monthly_model: str | None


def by_booking_curves(books: Books, _monthly: Forecast | None, ranks: Paths) -> PropertyForecasts:
    """The default: the books, less their cancellations, plus the pickup that the booking curves foretell."""
    from guestcast.hotels.hindcasts import hindcasts_of  # imports TensorFlow

    history = history_of(books)
    demand = daily_demand(books, history, combine(hindcasts_of(history.curves(), books.capacity.fills)))
    paths = within_bounds(books, from_demand(books, demand, ranks), np.ones(len(books.block), dtype=bool))
    models = np.where(books.by_month(books.shown & books.first_year) > 0, "booking_curves", "past_years")
    return PropertyForecasts(in_whole_rooms(books, paths), models, demand)


def by_monthly_model(books: Books, monthly: Forecast | None, ranks: Paths) -> PropertyForecasts:
    """A model of monthly totals, which does not see the books."""
    paths, models = _monthly_paths(books, monthly, list(books.held))
    return _as_baseline(books, {name: reordered(paths[name], ranks[name]) for name in paths}, models)


def by_rule(books: Books, monthly: Forecast | None, ranks: Paths, rule: str) -> PropertyForecasts:
    """A spreadsheet's rule. Last year's month stands in where it lacks the books, and gives its spread."""
    paths, models = _monthly_paths(books, monthly, list(MEASURES))
    (then, final), (now, held, _) = rules.last_year(books, books.block.levels[0]), books.monthly["property"]
    shown, applies = books.by_month(~books.shown) == 0, {}
    for name in MEASURES:
        total = RULES[rule](now[name], then[name], final[name])
        naive, applies[name] = reordered(paths[name], ranks[name]), shown & ~np.isnan(total)
        unbooked = (1 - divided(held[name], total, 1)).clip(LEAST_UNBOOKED, 1)
        ruled = total[..., None] + unbooked[..., None] * (naive - naive[..., :1])
        paths[name] = np.where(applies[name][..., None], ruled, naive).clip(min=0)
    return _as_baseline(books, paths, np.where(applies["room_nights"], rule, models))


def method_named(model: str) -> Method:
    """Return the method for a value of the `model` setting. Any name but ours is a monthly model's."""
    if model in RULES:
        return Method(partial(by_rule, rule=model), "seasonal_naive")
    return Method(by_booking_curves, None) if model == "ensemble" else Method(by_monthly_model, model)


def _monthly_paths(books: Books, monthly: Forecast | None, measures: list[str]) -> tuple[Paths, np.ndarray]:
    """The monthly model's paths and names, or else the daily average of a property with no whole month."""
    paths = _daily_averages(books, measures)
    models = np.full(paths["room_nights"].shape[:2], "daily_average", dtype=object)
    if monthly is None:
        return paths, models
    places = {hotel.name: place for place, hotel in enumerate(books.block.hotels)}
    for (series, measure), rows in monthly.rows.groupby(SERIES_KEY):
        if measure in paths:
            step = months_between(rows["month"].iloc[0], books.months).to_numpy().clip(min=0)
            # If the last past arrivals are years old, the model's final year stands for those after it.
            step = np.where(step < len(rows), step, len(rows) - 12 + (step - len(rows)) % 12)
            draws = monthly.paths[rows.index[step]]
            paths[measure][places[series]] = np.c_[rows["p50"].to_numpy()[step], draws]
            if measure == "room_nights":
                models[places[series]] = rows["model"].iloc[0]
    return paths, models


def _daily_averages(books: Books, measures: list[str]) -> Paths:
    block = books.block
    seen = slice(block.now - DAYS_PER_YEAR, block.now + FIRST_WEEKS_DAYS)
    daily, shown = block.tally(block.contributions(books.chances), seen), block.shown[:, seen]
    days = books.by_month(books.trading)[..., None] * np.exp(UNSEEN_SEASON_ERROR * SCORES)
    return {
        name: divided((daily[name] * shown).sum(axis=1), shown.sum(axis=1))[:, None, None] * days
        for name in measures
    }


def _as_baseline(books: Books, paths: Paths, models: np.ndarray) -> PropertyForecasts:
    """Totals that only a stated capacity limits, since an estimate must not improve a baseline."""
    paths = within_bounds(books, paths, books.capacity.stated)
    shares, is_open = day_shares(books, history_of(books)), books.undecided & (books.limit > 0)
    pickup, error = {}, {}
    for name in MEASURES:
        weight = shares[name][:, books.ahead % DAYS_PER_YEAR] * is_open
        to_come = (paths[name][..., 0] - books.monthly["property"].expected[name]).clip(min=0)
        miss = np.abs(paths[name][..., 1:] - paths[name][..., :1]).mean(axis=-1)
        pickup[name], error[name] = books.spread(to_come, weight), books.spread(miss, weight)
    demand = DemandToCome(pickup, {name: 0 * error[name] for name in error}, error)
    return PropertyForecasts(paths, models, demand)
