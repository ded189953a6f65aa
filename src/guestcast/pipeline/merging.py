"""Keeping what is derived from a source's loads in step with them, at the cost of what has changed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from itertools import takewhile

import pandas as pd

from guestcast.contracts import Book
from guestcast.hotels.actuals import monthly_totals
from guestcast.hotels.exports import merge_export
from guestcast.warehouse import bookings, loads, observations
from guestcast.warehouse.database import Database
from guestcast.warehouse.loads import Load, ids_of
from guestcast.warehouse.repeats import share_repeated_months

ROWS_IN_BLOCK = 500_000

# Is shown each export that is merged into earlier ones: its load, the books before, itself, the books after.
Observer = Callable[[Load, Book, Book, Book], None]


def merge_loads(db: Database, name: str, observer: Observer | None = None) -> None:
    """Derive a source's changes and merged bookings again, in the transaction that changes its loads."""
    known, merged = loads.loads_as_of(db, name), loads.merged_load_ids(db, name)
    listed = bookings.properties_by_load(db, [*ids_of(known), *merged])
    changed = set(ids_of(known)).symmetric_difference(merged)
    for load in known:
        if load.load_id in changed:
            share_repeated_months(db, "bookings" if listed else "observations", load)
    for properties in _blocks(db, changed & listed.keys()):
        exports = [load for load in known if listed[load.load_id] & properties]
        done = [load_id for load_id in merged if listed[load_id] & properties]
        _merge_exports(db, name, properties, exports, done, observer)
    observations.derive_changes(db, known, _shared_start(ids_of(known), merged))
    loads.note_merged(db, name, known)


def _blocks(db: Database, load_ids: set[int]) -> list[set[str]]:
    """These exports' properties, in groups that are small enough to merge in memory."""
    sizes = pd.Series(dtype=float)
    for load_id in load_ids:
        sizes = sizes.combine(pd.Series(bookings.rows_by_property(db, load_id)), max, fill_value=0)
    sizes = sizes.sort_index()
    return [set(block.index) for _, block in sizes.groupby(sizes.cumsum() // ROWS_IN_BLOCK)]


def _merge_exports(
    db: Database,
    name: str,
    properties: set[str],
    exports: Sequence[Load],
    done: Sequence[int],
    observer: Observer | None,
) -> None:
    """Bring the stored books of some properties from the exports that are `done` to all of `exports`."""
    book, start, since = None, date.min, date.min
    # The next export costs only the months that it changes. After any other change, all are merged again.
    if done and ids_of(exports[:-1]) == done:
        (earlier, load), exports = exports[-2:], exports[-1:]
        start = bookings.first_month_changed(db, load, earlier, properties)
        since = bookings.first_month_reached(db, load, properties, start)
        book = bookings.read_merged(db, earlier, properties, since)
    for load in exports:
        before, export = book, bookings.read_export(db, load, properties, start)
        book = merge_export(before, export)
        if observer and before:
            observer(load, before, export, book)
        own = book.windows[book.windows.property.isin(export.windows.property)]
        totals = monthly_totals(replace(book, windows=own))
        observations.replace_totals(db, load.load_id, properties, totals[totals.month.dt.date >= since])
    bookings.forget_merged(db, name, properties, since)
    if book:
        bookings.save_merged(db, exports[-1], book)


def _shared_start(one: Sequence[int], other: Sequence[int]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
