"""The monthly model's view of each property, for the months that the books cannot see."""

import numpy as np
import pandas as pd

from guestcast.contracts import Model, Panel
from guestcast.forecasting import models
from guestcast.hotels.actuals import contributions
from guestcast.hotels.nightly import Books, Figures
from guestcast.hotels.stays import by_day, by_month
from guestcast.hotels.totals import SCORES, Paths
from guestcast.settings.modelling import Modelling

# With no month to learn from, the usual error of carrying a few weeks forward, as a logarithm.
UNSEEN_SEASON = 0.35


class MonthlyView:
    """One forecast for all properties."""

    def __init__(
        self, model: Model | None, totals: pd.DataFrame, last: pd.Timestamp, settings: Modelling
    ) -> None:
        self._rows: dict[tuple[str, str], np.ndarray] = {}
        if model is None or totals.empty:
            return
        horizon = (last.to_period("M") - totals["month"].max().to_period("M")).n
        self._forecast = models.predict(model, Panel(totals), horizon, settings)
        self._rows = self._forecast.rows.groupby(["series", "measure"]).indices

    def of(self, books: Books, measures: list[str], daily: Figures) -> tuple[Paths, str]:
        """Each measure's paths, and the name of their model. `daily` is the forecast from the books."""
        paths, name = {}, "daily_average"
        for measure in measures:
            if (found := self._rows.get((books.hotel.name, measure))) is None:
                paths[measure] = _daily_average(books, measure, daily)
                continue
            rows = self._forecast.rows.iloc[found]
            place = pd.Index(rows["month"]).get_indexer(books.months, method="nearest")
            paths[measure] = np.c_[rows["p50"].to_numpy()[place], self._forecast.paths[found[place]]]
            if measure == "arrivals":
                name = rows["model"].iloc[0]
        return paths, name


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
