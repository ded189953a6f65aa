"""What the bookings still to come will be like: their segments, channels, guests and cancellations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.forecasting.history import months_between, weighted_mean
from guestcast.hotels.actuals import contributions
from guestcast.hotels.nightly import Books, Figures
from guestcast.hotels.properties import Grouping
from guestcast.hotels.stays import dates_in, share_of_month


@dataclass(frozen=True)
class Mix:
    """Past bookings, weighted by how like they are to those that each month has yet to receive."""

    rows: np.ndarray
    weights: np.ndarray  # (months, rows)
    values: Figures  # what each of those rows added to each measure
    months_ago: np.ndarray  # of each row's arrival, or -1 if that is still to come

    def per_arrival(self, measure: str) -> np.ndarray:
        return self.weights @ self.values[measure] / (self.weights @ self.values["arrivals"]).clip(min=1e-9)

    def shares(self, grouping: Grouping) -> Figures:
        """Each part's share of each measure, as (parts, months)."""
        member = np.eye(len(grouping.names), dtype=np.float32)[grouping.codes[self.rows]]
        everyone = self.weights @ member + 1e-9
        shares = {}
        for name, value in self.values.items():
            amounts = (self.weights @ (member * value[:, None])).clip(min=0) + 1e-6 * everyone
            shares[name] = (amounts / amounts.sum(axis=1, keepdims=True)).T.astype(float)
        return shares

    def scatter(self, grouping: Grouping) -> Figures:
        """How far each part's figures have strayed from month to month, as the spread of their logarithms.

        Room nights are taken as a share of the property's, and the other measures per room night.
        """
        past = self.months_ago >= 0
        months, parts = self.months_ago.max(initial=0) + 1, len(grouping.names)
        cells = (grouping.codes[self.rows] * months + self.months_ago)[past]
        sums = {
            name: np.bincount(cells, value[past], parts * months).reshape(parts, months).clip(min=0)
            for name, value in self.values.items()
        }
        # What the whole property does is in its own paths already.
        logs = {
            name: _log(monthly) - (grouping.level != "property") * _log(monthly.sum(axis=0))
            for name, monthly in sums.items()
        }
        rates = {name: log - logs["room_nights"] for name, log in logs.items()}
        rates["room_nights"], busy = logs["room_nights"], np.sqrt(sums["bookings"])
        return {
            name: np.sqrt(weighted_mean((rate - weighted_mean(rate, busy)[:, None]) ** 2, busy))
            for name, rate in rates.items()
        }


def _log(monthly: np.ndarray) -> np.ndarray:
    """A tenth of the mean month is added, so that an empty month is not infinitely far from the others."""
    return np.log(monthly + 0.1 * monthly.mean(axis=-1, keepdims=True) + 1e-9)


def mix_to_come(books: Books) -> Mix:
    """Lean on bookings made as late as these will be, in the same season last year and in recent months."""
    hotel = books.hotel
    arrival = hotel.bookings["arrival"]
    latest = min(hotel.today, arrival.max())
    rows = np.flatnonzero(arrival > latest - pd.Timedelta(days=400))
    arrival = arrival.iloc[rows]
    booked_on = dates_in(hotel.bookings, "booked_on").iloc[rows]
    lead = (arrival - booked_on).dt.days.to_numpy(np.float32, na_value=0)
    age = (latest - arrival).dt.days.to_numpy(np.float32)
    start = (books.months - hotel.today).days.to_numpy(np.float32)[:, None]
    late_enough = ((start + 31 - lead) / (start + 31 - start.clip(min=0))).clip(1e-3, 1)
    # Where the export does not show a month's books, its early bookings are still to be counted too.
    late_enough = np.maximum(late_enough, share_of_month(~books.shown, books.days)[:, None], dtype=np.float32)
    apart = np.abs((start + 15 + age + (hotel.today - latest).days + 182) % 365 - 182)
    recent = np.exp(-age.clip(min=0) / 60 - start.clip(min=0) / 240)  # today's mix says less of a far month
    likeness = np.exp(-((apart / 25) ** 2)) + 0.6 * recent + 0.03
    # The books of the future stand in only for a hotel with no past.
    weights = late_enough * likeness * np.where(arrival < hotel.today, 1, 1e-4).astype(np.float32)
    values = {
        name: value[rows].astype(np.float32) for name, value in contributions(hotel, books.chances).items()
    }
    return Mix(rows, weights, values, np.where(arrival < hotel.today, -months_between(latest, arrival), -1))
