"""Exports that are older than a stored one of their property, tried in one pass through its history.

Merged one by one, each would have all the stored exports merged again.
"""

from collections import deque
from collections.abc import Collection, Sequence
from datetime import date

import pandas as pd

from guestcast.contracts import Book
from guestcast.expectations.booking_differences import export_differences, renamed_properties
from guestcast.hotels.exports import merge_export
from guestcast.pipeline.ordering import after_undated_loads
from guestcast.warehouse import bookings
from guestcast.warehouse.database import Database
from guestcast.warehouse.loads import Load, ids_of, loads_as_of


def late_among(db: Database, due: Sequence[Load]) -> list[Load]:
    """Return the late exports among the loads `due` for audit, oldest first; none unless `due[0]` is one."""
    known = loads_as_of(db, due[0].source)
    if not known or _day(due[0]) >= _day(known[-1]):
        return []
    listed = bookings.properties_by_load(db, ids_of([*known, *due]))
    latest = {name: _day(load) for load in known for name in listed.get(load.load_id, ())}
    late: dict[tuple[date, str | None], Load] = {}
    for load in due:
        is_older = any(_day(load) < latest.get(name, date.min) for name in listed.get(load.load_id, ()))
        if is_older and not load.rereads and after_undated_loads(load, known) == load:
            late.setdefault((_day(load), load.content_digest), load)  # a copy waits, to be seen as one
    return sorted(late.values(), key=_day) if due[0] in late.values() else []


class TrialMerge:
    """Merges `late` exports in memory, and writes nothing.

    Call `differences` for each, oldest first, and then `keep` if it is accepted.
    """

    def __init__(self, db: Database, late: Sequence[Load]) -> None:
        known = loads_as_of(db, late[0].source)
        self._db, self._listed = db, bookings.properties_by_load(db, ids_of([*known, *late]))
        self._properties = set[str]().union(*(self._listed[load.load_id] for load in late))
        self._ahead = deque(load for load in known if self._listed[load.load_id] & self._properties)
        self._book: Book | None = None
        self._tried: Book | None = None

    def differences(self, load: Load) -> pd.DataFrame:
        """Return the differences that an export makes, and those that the next stored one then makes."""
        while self._ahead and _day(self._ahead[0]) <= _day(load):
            self._book = merge_export(self._book, self._export(self._ahead.popleft(), self._properties))
        own = self._listed[load.load_id]
        export = self._export(load, own)
        self._tried = merge_export(self._book, export)
        found = [
            renamed_properties(bookings.properties_alike(self._db, load)),
            export_differences(self._book, export, self._tried),
        ]
        if above := next((each for each in self._ahead if self._listed[each.load_id] & own), None):
            later = self._export(above, own)
            found.append(export_differences(self._tried, later, merge_export(self._tried, later)))
        return pd.concat(found, ignore_index=True)

    def keep(self) -> None:
        """Leave the export that was last tried in the books."""
        self._book = self._tried

    def _export(self, load: Load, properties: Collection[str]) -> Book:
        return bookings.read_export(self._db, load, properties)


def _day(load: Load) -> date:
    return load.known_at or date.min
