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

# Is shown each export that is merged: its load, the books before (if any), itself, and the books after.
Observer = Callable[[Load, Book | None, Book, Book], None]


def merge_loads(db: Database, name: str, observer: Observer | None = None) -> None:
    """Derive a source's changes and merged bookings again, in the transaction that changes its loads."""
    known, merged = loads.loads_as_of(db, name), loads.merged_load_ids(db, name)
    listed = bookings.properties_by_load(db, [*ids_of(known), *merged])
    changed = set(ids_of(known)).symmetric_difference(merged)
    for load in known:
        if load.load_id in changed:
            share_repeated_months(db, "bookings" if listed else "observations", load.load_id)
    if properties := set[str]().union(*(listed.get(load_id, ()) for load_id in changed)):
        exports = [load for load in known if listed[load.load_id] & properties]
        done = [load_id for load_id in merged if listed[load_id] & properties]
        # The next export costs only the months that it changes. After any other change, all are merged again.
        if done and ids_of(exports[:-1]) == done:
            earlier, exports = exports[-2], exports[-1:]
            reach = bookings.reach_of(db, exports[0], earlier)
        else:
            earlier, reach = None, _whole_history(db, changed)
        for _, block in reach.groupby(reach["size"].cumsum() // ROWS_IN_BLOCK):
            own = [load for load in exports if not listed[load.load_id].isdisjoint(block.index)]
            _merge_block(db, name, block, earlier, own, observer)
    observations.derive_changes(db, known, _shared_start(ids_of(known), merged))
    loads.note_merged(db, name, known)


def _whole_history(db: Database, load_ids: set[int]) -> pd.DataFrame:
    """All the rows of these exports' properties, in the form of `bookings.reach_of`."""
    sizes = pd.DataFrame([bookings.rows_by_property(db, load_id) for load_id in load_ids]).max()
    return pd.DataFrame({"start": date.min, "since": date.min, "size": sizes.sort_index()})


def _merge_block(
    db: Database,
    name: str,
    reach: pd.DataFrame,
    earlier: Load | None,
    exports: Sequence[Load],
    observer: Observer | None,
) -> None:
    """Merge `exports` into some properties' books: as stored after the `earlier` one, or from nothing."""
    since = dict(reach.since)
    book = bookings.read_merged(db, earlier, since) if earlier else None
    for load in exports:
        before, export = book, bookings.read_export(db, load, dict(reach.start))
        book = merge_export(before, export)
        if observer:
            observer(load, before, export, book)
        own = book.windows[book.windows.property.isin(export.windows.property)]
        totals = monthly_totals(replace(book, windows=own))
        reached = totals.month.dt.date >= totals.series.map(since)
        observations.replace_totals(db, load.load_id, since.keys(), totals[reached])
    bookings.forget_merged(db, name, since)
    if book:
        bookings.save_merged(db, exports[-1], book)


def _shared_start(one: Sequence[int], other: Sequence[int]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
