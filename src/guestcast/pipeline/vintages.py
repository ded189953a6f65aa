"""A source's data as it was known on a day."""

from collections import deque
from collections.abc import Iterator, Sequence
from datetime import date

from guestcast.contracts import Book, Panel
from guestcast.hotels.actuals import monthly_totals
from guestcast.hotels.exports import as_it_stood, merge_export
from guestcast.pipeline.digests import digest
from guestcast.warehouse import bookings, observations
from guestcast.warehouse.database import Database
from guestcast.warehouse.loads import Load, loads_as_of


def data_digest(db: Database, name: str, kind: str | None, as_of: date) -> str | None:
    """A fingerprint of what `read_data` would give, or None where there is nothing."""
    known = loads_as_of(db, name, as_of)
    if not known:
        return None
    if kind == "arrivals":
        return observations.panel_digest(db, known, as_of)
    return digest(
        [(load.known_at, load.content_digest) for load in known], min(as_of, known[-1].known_at or as_of)
    )


def read_data(db: Database, name: str, kind: str | None, as_of: date) -> Panel | Book:
    known = loads_as_of(db, name, as_of)
    if kind == "arrivals":
        return observations.read_panel(db, known, as_of)
    last = deque(_merged_in_turn(db, known), maxlen=1)
    book = last[0][1] if last else bookings.read_merged(db, known[-1])
    return as_it_stood(book, as_of) if as_of < book.exported_on else book


def merge_exports(db: Database, name: str) -> None:
    """After exports came or went: bring the merged book, and each export's monthly totals, up to date."""
    known = loads_as_of(db, name, date.max)
    book = None
    for load, book in _merged_in_turn(db, known):
        bookings.forget_totals(db, load)
        observations.save_observations(db, load.load_id, monthly_totals(book))
    if book:
        bookings.save_merged(db, known, book)


def _merged_in_turn(db: Database, known: Sequence[Load]) -> Iterator[tuple[Load, Book]]:
    """The book after each export that the stored merge does not hold already."""
    merged = bookings.merged_load_ids(db, known[0].source) if known else []
    done = len(merged) if [load.load_id for load in known[: len(merged)]] == merged else 0
    book = bookings.read_merged(db, known[done - 1]) if 0 < done < len(known) else None
    for load in known[done:]:
        book = merge_export(book, bookings.read_export(db, load))
        yield load, book
