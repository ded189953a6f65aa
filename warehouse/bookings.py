"""Reservation exports, each as it came, and a source's exports merged."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import compress

from guestcast.contracts import BOOKING_COLUMNS, Book
from guestcast.warehouse.database import Database, append, frame, scalar
from guestcast.warehouse.loads import Load
from guestcast.warehouse.repeats import rows_of_load

EXPORT_TABLES = ("bookings", "booking_windows")
# A merged row's load_id is that of the last export whose merge reached it.
MERGED_TABLES = ("merged_bookings", "merged_windows")

OF_PROPERTIES = "property IN (SELECT unnest($properties::VARCHAR[]))"
MERGED = f"load_id IN (SELECT load_id FROM loads WHERE source = $source) AND {OF_PROPERTIES}"
EXPORTED = f"{rows_of_load('bookings')} WHERE {OF_PROPERTIES} AND arrival >= $start"
# The merge looks this far behind an export, for parts of the books that are late.
DAYS_BEHIND = 62

# An export's rows before this month are those of the export before it, and have long been final.
FIRST_MONTH_CHANGED = f"""
WITH months AS (FROM load_months WHERE load_id IN ($load_id, $earlier_id) AND {OF_PROPERTIES}),
spans AS (
    SELECT property, min(month) AS first, max(month) AS last FROM months WHERE load_id = $load_id GROUP BY 1
),
changed AS (
    SELECT month FROM months JOIN spans USING (property) WHERE month >= first
    GROUP BY property, month, digest HAVING count(*) = 1
)
SELECT (date_trunc('month', least(
    (SELECT min(month) FROM changed), (SELECT min(last) FROM spans), $earlier_day::DATE
)) - INTERVAL 1 MONTH)::DATE
"""
FIRST_MONTH_REACHED = f"""
WITH export AS (FROM {EXPORTED}), shared AS (
    SELECT min(arrival) AS day FROM merged_bookings SEMI JOIN export USING (property, booking_id)
    WHERE {MERGED}
), last_exports AS (
    SELECT max(exported_on) AS day FROM merged_windows WHERE {MERGED} GROUP BY property
)
SELECT date_trunc('month', least(
    day,
    (SELECT min(arrival) FROM export) - {DAYS_BEHIND},
    (SELECT min(day) FROM last_exports) - {DAYS_BEHIND}
))::DATE
FROM shared WHERE day IS NOT NULL
"""
_BOOKING = "property, arrival, departure, coalesce(booking_id, booked_on || ' ' || revenue) AS mark"
PROPERTIES_ALIKE = f"""
WITH new AS (SELECT DISTINCT {_BOOKING} FROM {EXPORTED} AND property IN $new),
old AS (SELECT DISTINCT {_BOOKING} FROM merged_bookings WHERE {MERGED} AND arrival BETWEEN $start AND $last)
SELECT new.property, old.property
FROM new JOIN old USING (arrival, departure, mark)
GROUP BY ALL
HAVING count(*) > greatest(5, (SELECT count(*) / 2 FROM old AS own WHERE own.property = old.property))
"""


def save_export(db: Database, load_id: int, export: Book) -> None:
    """Store an export's bookings, windows and the checksums of its rejected ids."""
    _save(db, EXPORT_TABLES, load_id, export)
    db.execute(
        "INSERT INTO rejected_ids SELECT ?, unnest(?::BIGINT[])", [load_id, sorted(export.rejected_ids)]
    )


def read_export(db: Database, load: Load, properties: Collection[str], start: date = date.min) -> Book:
    """Return what a stored export lists of these properties, as if its window began on `start`."""
    windows = f"""(
        SELECT * REPLACE (greatest(first_arrival, $start) AS first_arrival) FROM booking_windows
        WHERE load_id = $load_id AND {OF_PROPERTIES} AND last_arrival >= $start
    )"""
    parameters = {"load_id": load.load_id, "properties": list(properties), "start": start}
    export = _read(db, load, EXPORTED, "ORDER BY position", windows, parameters)
    rejected = db.execute("SELECT checksum FROM rejected_ids WHERE load_id = ?", [load.load_id]).fetchall()
    rejected_ids = frozenset(checksum for (checksum,) in rejected)
    return replace(export, rejected_ids=rejected_ids, file=load.file, scope=load.scope)


def properties_by_load(db: Database, load_ids: Sequence[int]) -> dict[int, set[str]]:
    """Return the properties that each of the loads lists. A load of statistics has no entry."""
    query = "SELECT load_id, list(property) FROM booking_windows WHERE load_id IN ? GROUP BY load_id"
    return {load_id: set(names) for load_id, names in db.execute(query, [list(load_ids)]).fetchall()}


def rows_by_property(db: Database, load_id: int) -> dict[str, int]:
    """Return how many rows an export has of each property."""
    query = f"SELECT property, count(*) FROM {rows_of_load('bookings')} GROUP BY property"
    return dict(db.execute(query, {"load_id": load_id}).fetchall())


def first_month_changed(db: Database, load: Load, earlier: Load, properties: Collection[str]) -> date:
    """Return a month before which an export only repeats the `earlier` one, whose stays were over."""
    loads = {"load_id": load.load_id, "earlier_id": earlier.load_id, "earlier_day": earlier.known_at}
    month: date = scalar(db, FIRST_MONTH_CHANGED, loads | {"properties": list(properties)})
    return month


def first_month_reached(db: Database, load: Load, properties: Collection[str], start: date) -> date:
    """Return the month before which an export's rows from `start` on change nothing in the merged books.

    One that shares no id with them is compared with all of them.
    """
    parameters = {"load_id": load.load_id, "source": load.source, "properties": list(properties)}
    return scalar(db, FIRST_MONTH_REACHED, parameters | {"start": start}) or date.min


def properties_alike(db: Database, load: Load) -> list[tuple[str, str]]:
    """Return each new property of an export with the stored one, left out of it, whose bookings it lists."""
    stored = "FROM merged_windows WHERE load_id IN (SELECT load_id FROM loads WHERE source = $source)"
    own = "SELECT property FROM booking_windows WHERE load_id = $load_id"
    parameters = {"load_id": load.load_id, "source": load.source}
    new = scalar(db, f"SELECT list(property) FROM ({own} EXCEPT SELECT property {stored})", parameters)
    silent = f"SELECT property {stored} GROUP BY property HAVING max(exported_on) < $day EXCEPT {own}"
    old = new and scalar(db, f"SELECT list(property) FROM ({silent})", parameters | {"day": load.known_at})
    if not old:
        return []
    window = {"start": load.window_start, "last": load.window_end, "properties": new + old, "new": new}
    return db.execute(PROPERTIES_ALIKE, parameters | window).fetchall()


def read_merged(db: Database, last: Load, properties: Collection[str], since: date = date.min) -> Book:
    """Return the merged books of these properties, without the stays that ended before `since`."""
    rows = f"merged_bookings WHERE {MERGED} AND departure >= DATE '{since.isoformat()}'"
    parameters = {"source": last.source, "properties": list(properties)}
    return _read(db, last, rows, "ORDER BY property, rowid", f"merged_windows WHERE {MERGED}", parameters)


def forget_merged(db: Database, source: str, properties: Collection[str], since: date) -> None:
    """Delete what `read_merged` would return."""
    parameters = {"source": source, "properties": list(properties)}
    db.execute(f"DELETE FROM merged_windows WHERE {MERGED}", parameters)
    db.execute(
        f"DELETE FROM merged_bookings WHERE {MERGED} AND departure >= $since", parameters | {"since": since}
    )


def save_merged(db: Database, last: Load, book: Book) -> None:
    """Store merged books, in place of what `forget_merged` has deleted."""
    _save(db, MERGED_TABLES, last.load_id, book)


def _save(db: Database, tables: tuple[str, str], load_id: int, book: Book) -> None:
    append(db, tables[0], book.bookings.filter(BOOKING_COLUMNS), load_id=load_id)
    windows = book.windows.assign(exported_on=book.windows.get("exported_on", book.exported_on))
    append(db, tables[1], windows, load_id=load_id)


def _read(
    db: Database, last: Load, rows: str, order: str, windows: str, parameters: Mapping[str, object]
) -> Book:
    """Columns that no row fills are left out, as they are of a file that lacks them."""
    assert last.known_at is not None
    required, optional = list(BOOKING_COLUMNS)[:5], list(BOOKING_COLUMNS)[5:]
    counts = ", ".join(f"count({column})" for column in optional)
    (filled,) = db.execute(f"SELECT {counts} FROM {rows}", parameters).fetchall()
    present = [*required, *compress(optional, filled)]
    return Book(
        frame(db, f"SELECT {', '.join(present)} FROM {rows} {order}", parameters),
        last.known_at,
        frame(db, f"SELECT * EXCLUDE (load_id) FROM {windows} ORDER BY property, first_arrival", parameters),
        by_night=last.by_night,
    )
