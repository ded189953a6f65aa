"""The rows that the audit of an export compares: each property's live bookings."""

import numpy as np
import pandas as pd

from guestcast.hotels.stays import CHECKED_IN

LIVE = ["confirmed", *CHECKED_IN]
# Hotels delete a few bookings, and correct a few stays, however small they are.
FEW_BOOKINGS = 5


def live_bookings(bookings: pd.DataFrame, properties: pd.Series) -> pd.DataFrame:
    """Return these properties' stays and live bookings, with `series`, `month` and `room_nights`."""
    columns = ["property", "booking_id", "part", "arrival", "departure", "status", "rooms", "revenue"]
    columns += ["channel", "booked_on", "listed_on"]
    rows = bookings.filter(columns)[bookings.status.isin(LIVE) & bookings.property.isin(properties)]
    return rows.reindex(columns=columns).assign(
        series=rows.property.astype("str"),
        month=rows.arrival.to_numpy("datetime64[M]").astype("datetime64[us]"),
        room_nights=rows.rooms * (rows.departure - rows.arrival).dt.days,
    )


def per_property(rows: pd.DataFrame, values: pd.Series) -> np.ndarray:
    """Return, for each row, the one of `values` that is indexed by its `series`."""
    positions, properties = pd.factorize(rows.series)
    return values.reindex(properties).to_numpy()[positions]
