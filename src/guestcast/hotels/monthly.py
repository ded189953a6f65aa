"""The monthly model's view of each property, for the months that the books cannot see."""

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY, Model, Panel
from guestcast.forecasting import models
from guestcast.forecasting.history import months_between
from guestcast.hotels.actuals import contributions
from guestcast.hotels.nightly import Books, Figures
from guestcast.hotels.stays import by_day, by_month
from guestcast.hotels.totals import SCORES, Paths, reordered
from guestcast.settings.modelling import Modelling
from guestcast.settings.workspace import LONGEST_HORIZON

# With no month to learn from, the usual error of carrying a few weeks forward, as a logarithm.
UNSEEN_SEASON = 0.35
YEAR_TO_YEAR = 0.08  # likewise, of carrying a month forward a year
FULL_MONTH = 0.97
LEANING = ([24, 60], [0.9, 0])  # months of history, and the weight of last year against the monthly model


class MonthlyView:
    """One forecast for all properties."""

    def __init__(
        self, model: Model | None, totals: pd.DataFrame, last: pd.Timestamp, settings: Modelling
    ) -> None:
        self._past = {key: rows.set_index("month")["value"] for key, rows in totals.groupby(SERIES_KEY)}
        self._rows: dict[tuple[str, str], np.ndarray] = {}
        if model is None or totals.empty:
            return
        horizon = (last.to_period("M") - totals["month"].max().to_period("M")).n
        self._forecast = models.predict(model, Panel(totals), min(horizon, LONGEST_HORIZON), settings)
        self._rows = self._forecast.rows.groupby(SERIES_KEY).indices

    def of(self, books: Books, measures: list[str], daily: Figures) -> tuple[Paths, str]:
        """Each measure's paths, and the name of their model. `daily` is the forecast from the books."""
        paths, name = {}, "daily_average"
        for measure in measures:
            if (found := self._rows.get((books.hotel.name, measure))) is None:
                paths[measure] = _daily_average(books, measure, daily)
                continue
            rows = self._forecast.rows.iloc[found]
            place = months_between(rows["month"].iloc[0], books.months).to_numpy().clip(min=0)
            # If the last past arrivals are years old, the model's final year stands for those after it.
            place = np.where(place < len(rows), place, len(rows) - 12 + (place - len(rows)) % 12)
            paths[measure] = np.c_[rows["p50"].to_numpy()[place], self._forecast.paths[found[place]]]
            if measure == "arrivals":
                name = rows["model"].iloc[0]
        return paths, name

    def steadied(self, books: Books, monthly: Paths, daily: Figures) -> Paths:
        """Lean on last year at the present level, while the past is too short to tell trend from season."""
        result = dict(monthly)
        for measure, paths in monthly.items():
            if (past := self._past.get((books.hotel.name, measure))) is None:
                continue
            latest = past.groupby(past.index.month).last().reindex(books.months.month).to_numpy()
            weight = np.interp(len(past), *LEANING) * ~np.isnan(latest)
            level = np.nan_to_num(latest) * np.sqrt(_growth(books, past, daily[measure]))
            doubt = YEAR_TO_YEAR * np.sqrt(1 + np.arange(len(level)) / 12)
            again = level[:, None] * np.exp(doubt[:, None] * SCORES)
            rising = reordered(paths, np.arange(len(SCORES))[None])
            result[measure] = rising + weight[:, None] * (again - rising)
        if (nights := self._past.get((books.hotel.name, "room_nights"))) is None:
            return result
        fits = _share_that_fits(books, nights, result["room_nights"][:, 0])
        return {measure: paths * fits[:, None] for measure, paths in result.items()}


def _share_that_fits(books: Books, past: pd.Series, nights: np.ndarray) -> np.ndarray:
    """No house is full on every night of a month, so growth stops short of that, or at its record."""
    best = (past / past.index.days_in_month).max()
    most = max(best, FULL_MONTH * books.limit.max()) * books.months.days_in_month.to_numpy()
    return np.minimum(1, most / nights.clip(min=1e-9))


def _growth(books: Books, past: pd.Series, daily: np.ndarray) -> float:
    """The last few months, and those that the books foretell, over the same months a year earlier."""
    foretold = pd.Series(by_month(daily, books.days), books.months)[
        by_month(books.trust < 1, books.days) == 0
    ]
    recent = pd.concat([past, foretold]).tail(6)
    before = past.reindex(recent.index - pd.DateOffset(years=1)).to_numpy()
    both = ~np.isnan(before)
    return float(np.clip((recent[both].sum() + 1) / (before[both].sum() + 1), 0.25, 4))


def _daily_average(books: Books, measure: str, daily: Figures) -> np.ndarray:
    """For a property with no whole month: its days so far, and its first weeks ahead."""
    hotel = books.hotel
    seen = [daily.get(measure, books.held[measure])[books.shown & (books.ahead >= 0)][:56]]
    if len(hotel.settled):
        days = pd.date_range(end=hotel.settled[-1], periods=364)
        values = {measure: contributions(hotel, hotel.outcomes)[measure]}
        seen.append(by_day(hotel.bookings, values, days)[measure][0, days.isin(hotel.settled)])
    known = np.concatenate(seen)
    trading = books.days >= hotel.spans["first_arrival"].min()
    level = known.sum() / max(len(known), 1) * by_month(trading, books.days)
    return level[:, None] * np.exp(UNSEEN_SEASON * SCORES)
