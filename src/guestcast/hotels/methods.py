"""The ways to forecast a property's monthly totals, and which one a model's name stands for."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from guestcast.contracts import SERIES_KEY, Forecast
from guestcast.forecasting.history import months_between
from guestcast.hotels import rules
from guestcast.hotels.actuals import contributions
from guestcast.hotels.books import Books
from guestcast.hotels.combination import combine
from guestcast.hotels.curves import MEASURES
from guestcast.hotels.history import history_of
from guestcast.hotels.nightly import DemandToCome, daily_demand, day_shares
from guestcast.hotels.sampling import SCORES, reordered
from guestcast.hotels.stays import DAYS_PER_YEAR, divided
from guestcast.hotels.totals import Paths, from_demand, in_whole_rooms, within_bounds

UNSEEN_SEASON_ERROR = (
    0.35  # as a logarithm: of carrying a few weeks forward, with no whole month to learn from
)
FIRST_WEEKS_DAYS = 56  # of the books, which count among the days seen of such a property
LEAST_UNBOOKED = 0.2  # a rule keeps at least this share of the monthly model's spread


class PropertyForecasts(NamedTuple):
    """What a method forecasts for the properties of a block."""

    paths: Paths
    models: np.ndarray  # (properties, months): the name for the `model` column
    demand: DemandToCome  # how the bookings still to come fall on the days


class Method(ABC):
    """One way to forecast. All share the chances of cancelling, the division into parts, and the tables."""

    # The monthly model that is fitted to the properties' past totals, if the method needs one.
    monthly_model: str | None = None

    @abstractmethod
    def forecast(self, books: Books, monthly: Forecast | None, ranks: Paths) -> PropertyForecasts:
        """Return the totals of `books.months`. `monthly` is the monthly model's forecast, if there is one."""


class BookingCurves(Method):
    """The default: the books, less their cancellations, plus the pickup that the booking curves foretell."""

    def forecast(self, books: Books, monthly: Forecast | None, ranks: Paths) -> PropertyForecasts:
        from guestcast.hotels.hindcasts import hindcasts_of  # imports TensorFlow

        history = history_of(books)
        demand = daily_demand(books, history, combine(hindcasts_of(history.curves(), books.capacity.fills)))
        paths = within_bounds(books, from_demand(books, demand, ranks), np.ones(len(books.block), dtype=bool))
        in_reach = books.shown & (books.ahead >= 0) & (books.ahead < DAYS_PER_YEAR)
        models = np.where(books.by_month(in_reach) > 0, "booking_curves", "past_years")
        return PropertyForecasts(in_whole_rooms(books, paths), models, demand)


@dataclass(frozen=True)
class MonthlyModel(Method):
    """A model of monthly totals, which does not see the books."""

    monthly_model: str

    def forecast(self, books: Books, monthly: Forecast | None, ranks: Paths) -> PropertyForecasts:
        paths, models = _monthly_paths(books, monthly, list(books.held))
        return _as_baseline(books, {name: reordered(paths[name], ranks[name]) for name in paths}, models)


@dataclass(frozen=True)
class PickupRule(Method):
    """A spreadsheet's rule. Last year's month stands in where it lacks the books, and gives its spread."""

    rule: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    monthly_model: str = "seasonal_naive"

    def forecast(self, books: Books, monthly: Forecast | None, ranks: Paths) -> PropertyForecasts:
        paths, models = _monthly_paths(books, monthly, list(MEASURES))
        then, final = rules.last_year(books, books.block.levels[0])
        shown, applies = books.by_month(~books.shown) == 0, {}
        for name in MEASURES:
            total = self.rule(books.by_month(books.on_the_books[name]), then[name], final[name])
            naive, applies[name] = reordered(paths[name], ranks[name]), shown & ~np.isnan(total)
            unbooked = (1 - divided(books.by_month(books.held[name]), total, 1)).clip(LEAST_UNBOOKED, 1)
            ruled = total[..., None] + unbooked[..., None] * (naive - naive[..., :1])
            paths[name] = np.where(applies[name][..., None], ruled, naive).clip(min=0)
        return _as_baseline(books, paths, np.where(applies["room_nights"], self.rule.__name__, models))


RULES = {rule.__name__: PickupRule(rule) for rule in (rules.additive_pickup, rules.ratio_pickup)}
METHODS: dict[str, Method] = {"ensemble": BookingCurves(), **RULES}


def method_named(model: str) -> Method:
    """Return the method for a value of the `model` setting. Any name not in METHODS is a monthly model's."""
    return METHODS.get(model) or MonthlyModel(model)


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
            paths[measure][places[series]] = np.c_[
                rows["p50"].to_numpy()[step], monthly.paths[rows.index[step]]
            ]
            if measure == "room_nights":
                models[places[series]] = rows["model"].iloc[0]
    return paths, models


def _daily_averages(books: Books, measures: list[str]) -> Paths:
    block = books.block
    seen = slice(block.now - DAYS_PER_YEAR, block.now + FIRST_WEEKS_DAYS)
    daily, shown = block.tally(contributions(block, books.chances), seen), block.shown[:, seen]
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
        share = divided(weight, books.by_month(weight)[:, books.month_of_day])
        to_come = (paths[name][..., 0] - books.by_month(books.held[name])).clip(min=0)
        miss = np.abs(paths[name][..., 1:] - paths[name][..., :1]).mean(axis=-1)
        pickup[name], error[name] = (share * monthly[:, books.month_of_day] for monthly in (to_come, miss))
    return PropertyForecasts(
        paths, models, DemandToCome(pickup, {name: 0 * error[name] for name in error}, error)
    )
