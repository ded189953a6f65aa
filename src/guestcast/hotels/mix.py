"""What the bookings still to come will be like: their segments, channels, guests and cancellations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.hotels.actuals import contributions
from guestcast.hotels.nightly import Books, Figures
from guestcast.hotels.properties import Grouping
from guestcast.hotels.stays import dates_in


@dataclass(frozen=True)
class Mix:
    """Past bookings, weighted by how like they are to those that each month has yet to receive."""

    rows: np.ndarray
    weights: np.ndarray  # (months, rows)
    values: Figures  # what each of those rows added to each measure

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


def mix_to_come(books: Books) -> Mix:
    """Lean on bookings made as late as these will be, in the same season last year and in recent months."""
    hotel = books.hotel
    arrival = hotel.bookings["arrival"]
    latest = min(hotel.today, arrival.max())
    rows = np.flatnonzero(arrival > latest - pd.Timedelta(days=400))
    arrival = arrival.iloc[rows]
    lead = (arrival - dates_in(hotel.bookings, "booked_on").iloc[rows]).dt.days.to_numpy(
        np.float32, na_value=0
    )
    age = (latest - arrival).dt.days.to_numpy(np.float32)
    start = (books.months - hotel.today).days.to_numpy(np.float32)[:, None]
    late_enough = ((start + 31 - lead) / (start + 31 - start.clip(min=0))).clip(1e-3, 1)
    apart = np.abs((start + 15 + age + (hotel.today - latest).days + 182) % 365 - 182)
    likeness = np.exp(-((apart / 25) ** 2)) + 0.6 * np.exp(-age.clip(min=0) / 60) + 0.03
    # The books of the future stand in only for a hotel with no past.
    weights = late_enough * likeness * np.where(arrival < hotel.today, 1, 1e-4).astype(np.float32)
    values = {
        name: value[rows].astype(np.float32) for name, value in contributions(hotel, books.chances).items()
    }
    return Mix(rows, weights, values)
