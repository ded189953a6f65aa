"""What an export cannot tell, said in sentences that name the fix."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from guestcast.hotels.block import LONG_AGO
from guestcast.hotels.books import Books
from guestcast.hotels.properties import Property
from guestcast.hotels.stays import DAYS_PER_YEAR
from guestcast.wording import listing

NEAR_DAYS = 122  # an export that is cut off within these is worth a note
# The shares of bookings, and of cancellations, that may lack a date without a note.
MOST_UNDATED_BOOKINGS, MOST_UNDATED_CANCELLATIONS = 0.5, 0.25
ENOUGH_TO_CANCEL = 100  # bookings, of which some would surely have been cancelled

CUT_OFF = (
    "the export shows only some of the coming arrival dates, up to {last:%F}, and the rest are forecast from "
    "past years alone. Export all future reservations."
)
NO_FUTURE = (
    "the export has no future arrivals, so the forecast comes from past years alone. Export all "
    "reservations, cancelled ones too, with arrivals from two years back to a year ahead."
)
SHORT_HISTORY = (
    "with less than a year of past arrivals the seasons cannot be known, and later months are a rough guess. "
    "Export earlier arrivals too, if there are any."
)
NO_BOOKING_DATES = (
    "without booking dates, last year's pace cannot be known and the forecast is less sure. Add the booking "
    "date to the export; until then it is learnt from one stored export to the next."
)
NO_CANCELLATIONS = "the export has no cancelled bookings, so none are expected. Export those too."
NO_CANCELLATION_DATES = (
    "without cancellation dates, the books at the same time last year cannot be known. Add the cancellation "
    "date to the export; until then it is learnt from one stored export to the next."
)
OVERBOOKED = (
    "the bookings expected to stay exceed the rooms available, first on {first:%F}. The forecast is held to "
    "the rooms; check `capacity` and `closures`."
)


class Findings(NamedTuple):
    """What there is to say of one block."""

    notes: list[tuple[str, str]]  # a property, and a sentence about it
    estimated_rooms: dict[str, float]  # of the properties whose capacity is not stated


def findings_of(books: Books) -> Findings:
    """Return the notes on each property of a block."""
    names, capacity = books.block.levels[0].names, books.capacity
    notes = (*_on_reach(books), *_on_history(books), *_on_rooms(books))
    estimates = dict(zip(names[~capacity.stated], capacity.rooms[~capacity.stated], strict=True))
    return Findings([(names[place], note) for place, note in notes], estimates)


def notes_on(findings: list[Findings], hotels: Iterable[Property]) -> tuple[str, ...]:
    """Return each note once, with the properties that it concerns."""
    concerned = defaultdict(list)
    for block in findings:
        for name, note in block.notes:
            concerned[note].append(name)
    notes = [f"{listing(names)}: {note}" for note, names in concerned.items()]
    notes += [note for hotel in hotels for note in hotel.notes]
    estimates = [f"{name} {count:.0f}" for each in findings for name, count in each.estimated_rooms.items()]
    if rooms := listing(estimates):
        notes.append(f"Rooms, estimated from the fullest night: {rooms}. Set `capacity` to state them.")
    return tuple(notes)


def _on_reach(books: Books) -> Iterator[tuple[np.intp, str]]:
    block, near = books.block, books.shown[:, (books.ahead >= 0) & (books.ahead < NEAR_DAYS)]
    for place in np.flatnonzero(~near.all(axis=1)):
        last = block.hotels[place].spans["last_arrival"].max()
        yield place, CUT_OFF.format(last=last) if block.count(block.open)[place] else NO_FUTURE


def _on_history(books: Books) -> Iterator[tuple[np.intp, str]]:
    block = books.block
    recent = (block.arrival >= block.now - DAYS_PER_YEAR) & block.has("arrivals")[block.hotel]
    cancelled = recent & block.outcomes["cancellations"]
    bookings, cancellations = block.count(recent), block.count(cancelled)
    undated_bookings = block.count(recent & (block.booked_on == LONG_AGO))
    undated_cancellations = block.count(cancelled & (block.lost_on == LONG_AGO))
    concerned = {
        SHORT_HISTORY: block.settled.sum(axis=1) < DAYS_PER_YEAR,
        NO_BOOKING_DATES: undated_bookings > MOST_UNDATED_BOOKINGS * bookings,
        NO_CANCELLATIONS: (bookings >= ENOUGH_TO_CANCEL) & (cancellations == 0),
        NO_CANCELLATION_DATES: undated_cancellations > MOST_UNDATED_CANCELLATIONS * cancellations,
    }
    return ((place, note) for note, hotels in concerned.items() for place in np.flatnonzero(hotels))


def _on_rooms(books: Books) -> Iterator[tuple[np.intp, str]]:
    over = (books.held["room_nights"] > books.limit + 0.5) & (books.ahead >= 0)
    for place in np.flatnonzero(over.any(axis=1)):
        yield place, OVERBOOKED.format(first=books.days[over[place]][0])
