"""Fit and predict for hotels. TensorFlow is imported only when one of them runs."""

import pandas as pd

from guestcast.contracts import Book, Model, Outlook
from guestcast.errors import GuestcastError
from guestcast.forecasting.threads import on_one_thread
from guestcast.hotels.properties import Property, properties_of
from guestcast.settings.source import Source


@on_one_thread()
def fit(book: Book, source: Source, parent: Model | None = None) -> Model:
    """Learn who cancels and how demand picks up, starting from `parent` if there is one."""
    hotels = checked_properties(book, source)
    from guestcast.hotels.model import learn

    return learn(hotels, source, parent)


@on_one_thread()
def predict(
    model: Model, book: Book, horizon: int, source: Source, previous_pace: pd.DataFrame | None = None
) -> Outlook:
    """`horizon` months from the one that holds the export's date. `previous_pace` is the last edition's."""
    hotels = checked_properties(book, source)
    from guestcast.hotels.prediction import outlook_of

    return outlook_of(
        model, book, hotels, horizon, source.model_copy(update={"model": model.name}), previous_pace
    )


def checked_properties(book: Book, source: Source) -> list[Property]:
    if hotels := list(properties_of(book, source)):
        return hotels
    raise GuestcastError(
        f"No booking is known to have been made before {book.exported_on}. Choose a later date."
    )
