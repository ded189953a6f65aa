"""Which arrival dates a book covers, and as of when."""

import numpy as np
import pandas as pd

from guestcast.contracts import Book

DAY = pd.Timedelta(days=1)
SPAN_COLUMNS = ["property", "first_arrival", "last_arrival", "exported_on"]


def spans_of(book: Book) -> pd.DataFrame:
    """The book's windows, each with the date of the export that last showed it."""
    spans = book.windows.reindex(columns=SPAN_COLUMNS)
    spans = spans.astype({"property": "str", **dict.fromkeys(SPAN_COLUMNS[1:], "datetime64[us]")})
    return spans.fillna({"exported_on": pd.Timestamp(book.exported_on)})


def export_dates(book: Book) -> pd.Series:
    """Each property's latest export date: the hotels of a chain need not report on the same day."""
    return spans_of(book).groupby("property")["exported_on"].max()


def covered(bookings: pd.DataFrame, spans: pd.DataFrame) -> np.ndarray:
    """Whether each booking arrives inside one of its property's spans."""
    inside = np.zeros(len(bookings), dtype=bool)
    rows_of = bookings.groupby("property", observed=True).indices
    arrival = bookings["arrival"].to_numpy()
    for name, first, last in spans[SPAN_COLUMNS[:3]].itertuples(index=False):
        if (rows := rows_of.get(name)) is not None:
            inside[rows] |= (arrival[rows] >= first.to_datetime64()) & (arrival[rows] <= last.to_datetime64())
    return inside


def overlay(older: pd.DataFrame, newer: pd.DataFrame) -> pd.DataFrame:
    """The newer spans, and what they leave uncovered of the older."""
    spans = older
    for name, first, last in newer[SPAN_COLUMNS[:3]].itertuples(index=False):
        own = spans[spans["property"] == name]
        before = own.assign(last_arrival=own["last_arrival"].clip(upper=first - DAY))
        after = own.assign(first_arrival=own["first_arrival"].clip(lower=last + DAY))
        spans = nonempty(pd.concat([spans[spans["property"] != name], before, after]))
    return pd.concat([spans, newer]).sort_values(["property", "first_arrival"], ignore_index=True)


def nonempty(spans: pd.DataFrame) -> pd.DataFrame:
    return spans[spans["first_arrival"] <= spans["last_arrival"]].reset_index(drop=True)
