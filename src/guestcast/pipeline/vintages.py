"""A source's data as it was known on a day."""

from collections.abc import Sequence
from datetime import date
from functools import reduce

from guestcast.contracts import Book, Panel
from guestcast.hotels.exports import as_it_stood, merge_export
from guestcast.pipeline.digests import digest
from guestcast.warehouse import bookings, observations
from guestcast.warehouse.database import Database
from guestcast.warehouse.loads import Load, ids_of, loads_as_of, merged_load_ids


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
    book = _book(db, known)
    return as_it_stood(book, as_of) if as_of < book.exported_on else book


def _book(db: Database, known: Sequence[Load]) -> Book:
    """The stored merge, unless it holds later exports."""
    if ids_of(known) == merged_load_ids(db, known[0].source):
        properties = set().union(*bookings.properties_by_load(db, ids_of(known)).values())
        return bookings.read_merged(db, known[-1], properties)
    exports = (bookings.read_export(db, load) for load in known)
    return reduce(merge_export, exports, merge_export(None, next(exports)))
