"""What an export cannot tell, said in sentences that name the fix."""

from collections import defaultdict

import pandas as pd

from guestcast.hotels.capacity import YEAR, rooms_of, stated_rooms
from guestcast.hotels.nightly import BLEND_FROM, Books
from guestcast.hotels.stays import dates_in
from guestcast.wording import listing


def notes_on(all_books: list[Books]) -> tuple[str, ...]:
    """Each note once, with the properties that it concerns."""
    concerned = defaultdict(list)
    for books in all_books:
        for note in (*_on_reach(books), *_on_history(books), *_on_dates(books), *_on_rooms(books)):
            concerned[note].append(books.hotel.name)
    own = [note for books in all_books for note in books.hotel.notes]
    shared = [f"{listing(names)}: {note}" for note, names in concerned.items()]
    return (*shared, *own, *_on_estimates(all_books))


def _on_reach(books: Books) -> list[str]:
    near = books.shown[(books.ahead >= 0) & (books.ahead < BLEND_FROM)]
    if not books.hotel.open.any():
        return [
            "the export has no future arrivals, so the forecast comes from the monthly model alone. "
            "Export all reservations, cancelled ones too, with arrivals from two years back to a year ahead."
        ]
    if not near.all():
        last = books.hotel.spans["last_arrival"].max()
        return [
            f"the export shows only some of the coming arrival dates, up to {last:%F}, and the monthly "
            "model fills in the rest. Export all future reservations."
        ]
    return []


def _on_history(books: Books) -> list[str]:
    if len(books.hotel.settled) >= YEAR:
        return []
    return [
        "with less than a year of past arrivals the seasons cannot be known, and later months are a rough "
        "guess. Export earlier arrivals too, if there are any."
    ]


def _on_dates(books: Books) -> list[str]:
    rows = books.hotel.bookings
    rows = rows[rows["arrival"] >= books.hotel.today - pd.DateOffset(years=1)]
    cancelled = rows[rows["status"] == "cancelled"]
    notes = []
    if dates_in(rows, "booked_on").isna().mean() > 0.5:
        notes.append(
            "without booking dates, last year's pace cannot be known and the forecast is less sure. Add the "
            "booking date to the export; until then it is learnt from one stored export to the next."
        )
    if len(rows) >= 100 and cancelled.empty:
        notes.append("the export has no cancelled bookings, so none are expected. Export those too.")
    elif dates_in(cancelled, "cancelled_on").isna().mean() > 0.25:
        notes.append(
            "without cancellation dates, the books at the same time last year cannot be known. Add the "
            "cancellation date to the export; until then it is learnt from one stored export to the next."
        )
    return notes


def _on_rooms(books: Books) -> list[str]:
    over = (books.held["room_nights"] > books.limit + 0.5) & (books.ahead >= 0)
    if not over.any():
        return []
    return [
        f"the bookings expected to stay exceed the rooms available, first on {books.days[over][0]:%F}. The "
        "forecast is held to the rooms; check `capacity` and `closures`."
    ]


def _on_estimates(all_books: list[Books]) -> list[str]:
    estimates = [
        f"{books.hotel.name} {rooms_of(books.hotel, books.settings):.0f}"
        for books in all_books
        if not stated_rooms(books.hotel, books.settings)
    ]
    if not estimates:
        return []
    return [f"Rooms, estimated from the fullest night: {listing(estimates)}. Set `capacity` to state them."]
