"""Keeping what is derived from a source's loads in step with them, at the cost of what has changed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from guestcast.contracts import Book
from guestcast.hotels.actuals import monthly_totals
from guestcast.hotels.exports import merge_export
from guestcast.warehouse import bookings, loads, observations
from guestcast.warehouse.database import Database
from guestcast.warehouse.loads import Load, ids_of

# Is shown each export that is merged into earlier ones: its load, the books before, itself, the books after.
Observer = Callable[[Load, Book, Book, Book], None]


def merge_loads(db: Database, name: str, observer: Observer | None = None) -> None:
    """Derive a source's changes and merged bookings again, in the transaction that changes its loads."""
    known, merged = loads.loads_as_of(db, name), loads.merged_load_ids(db, name)
    _merge_exports(db, name, known, merged, observer)
    observations.derive_changes(db, known, _shared_start(ids_of(known), merged))
    loads.note_merged(db, name, known)


def _merge_exports(
    db: Database, name: str, known: Sequence[Load], merged: Sequence[int], observer: Observer | None
) -> None:
    """Only for the properties concerned, since each hotel of a chain may send a file of its own."""
    listed = bookings.properties_by_load(db, [*ids_of(known), *merged])
    properties = _concerned(listed, set(ids_of(known)).symmetric_difference(merged))
    if not properties:
        return
    exports = [load for load in known if listed[load.load_id] & properties]
    done = [load_id for load_id in merged if listed[load_id] & properties]
    # An export that is withdrawn, or that comes out of order, makes the merge start again.
    start = len(done) if ids_of(exports[: len(done)]) == done else 0
    book = bookings.read_merged(db, exports[start - 1], properties) if start else None
    for load in exports[start:]:
        before, export = book, bookings.read_export(db, load)
        book = merge_export(before, export)
        if observer and before:
            observer(load, before, export, book)
        own = book.windows[book.windows.property.isin(listed[load.load_id])]
        observations.replace_totals(db, load.load_id, monthly_totals(replace(book, windows=own)))
    bookings.forget_merged(db, name, properties)
    if book:
        bookings.save_merged(db, exports[-1], book)


def _concerned(listed: Mapping[int, set[str]], changed: set[int]) -> set[str]:
    """The changed exports' properties, and those that share an export with one of them."""
    properties = {name for load_id in changed for name in listed.get(load_id, ())}
    while wider := set().union(*(names for names in listed.values() if names & properties)) - properties:
        properties |= wider
    return properties


def _shared_start(one: Sequence[int], other: Sequence[int]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
