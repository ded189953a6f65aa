"""Books written as a few lines of CSV, or made from a simulated hotel."""

import io
from datetime import date

import pandas as pd

from guestcast.contracts import BOOKING_COLUMNS, Book


def export(text, on, window=None):
    """Literal rows. Unless they say otherwise, each is one room at the Inn."""
    lines = "\n".join(line.strip() for line in text.strip().splitlines())
    rows = pd.read_csv(io.StringIO(lines), dtype={"booking_id": "str"})
    dates = [name for name in rows if BOOKING_COLUMNS[name] == "date"]
    rows = rows.assign(**{name: pd.to_datetime(rows[name]).dt.as_unit("us") for name in dates})
    defaults = {name: value for name, value in {"property": "Inn", "rooms": 1}.items() if name not in rows}
    return book_of(rows.assign(**defaults), date.fromisoformat(on), window)


def book_of(rows, day, window=None):
    """The window runs from the month of the first arrival to the last arrival, unless it is given."""
    windows = rows.groupby("property").arrival.agg(first_arrival="min", last_arrival="max").reset_index()
    windows["first_arrival"] = windows.first_arrival.dt.to_period("M").dt.to_timestamp()
    if window:
        windows = windows.assign(first_arrival=pd.Timestamp(window[0]), last_arrival=pd.Timestamp(window[1]))
    return Book(rows, day, windows)


def by_month(rows, measure, series="Inn", column="value"):
    own = rows[(rows.series == series) & (rows.measure == measure)]
    return dict(zip(own.month.dt.strftime("%Y-%m"), own[column], strict=True))
