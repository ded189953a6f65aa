"""Books written as a few lines of CSV, or made from a simulated hotel."""

import io
from datetime import date

import pandas as pd

from guestcast.contracts import BOOKING_COLUMNS, Book
from guestcast.hotels.block import blocks_of
from guestcast.hotels.books import Books
from guestcast.hotels.kind import Hotels
from guestcast.settings.source import Source
from guestcast.source_kind import Context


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


def fit(book, source, parent=None):
    return Hotels(book, source).fit(parent)


def predict(model, book, horizon, source, last_pace=None):
    context = Context(last_tables={} if last_pace is None else {"pace": last_pace})
    return Hotels(book, source).predict(model, horizon, context)


def books_of(book, staying=1.0, **settings):
    """The book as one block, with the same chance of staying for every open booking."""
    (block,) = blocks_of(Hotels(book, Source(**settings)).prepared, Source(**settings))
    chances = {"arrivals": staying, "cancellations": 1 - staying, "no_shows": 0}
    outcomes = {name: block.outcomes[name] + chance * block.open for name, chance in chances.items()}
    return Books(block, outcomes, block.today.replace(day=1))
