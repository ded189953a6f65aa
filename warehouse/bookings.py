"""Reservation exports, each as it came, and a source's exports merged."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from guestcast.contracts import BOOKING_COLUMNS, Book
from guestcast.warehouse.database import Database, append, frame
from guestcast.warehouse.loads import Load

EXPORT_TABLES = ("bookings", "booking_windows")
# A merged row's load_id is that of the last export merged for its property.
MERGED_TABLES = ("merged_bookings", "merged_windows")

OF_LOAD = "load_id = $load_id"
OF_PROPERTIES = "load_id IN (SELECT load_id FROM loads WHERE source = $source) AND property IN $properties"


def save_export(db: Database, load_id: int, export: Book) -> None:
    _save(db, EXPORT_TABLES, load_id, export)
    db.execute(
        "INSERT INTO rejected_ids SELECT ?, unnest(?::BIGINT[])", [load_id, sorted(export.rejected_ids)]
    )


def read_export(db: Database, load: Load) -> Book:
    export = _read(db, EXPORT_TABLES, load, OF_LOAD, load_id=load.load_id)
    rejected = db.execute("SELECT checksum FROM rejected_ids WHERE load_id = ?", [load.load_id]).fetchall()
    rejected_ids = frozenset(checksum for (checksum,) in rejected)
    return replace(export, rejected_ids=rejected_ids, file=load.file, scope=load.scope)


def properties_by_load(db: Database, load_ids: Sequence[int]) -> dict[int, set[str]]:
    query = "SELECT load_id, list(property) FROM booking_windows WHERE load_id IN ? GROUP BY load_id"
    return {load_id: set(names) for load_id, names in db.execute(query, [list(load_ids)]).fetchall()}


def read_merged(db: Database, last: Load, properties: Collection[str]) -> Book:
    return _read(db, MERGED_TABLES, last, OF_PROPERTIES, source=last.source, properties=list(properties))


def forget_merged(db: Database, source: str, properties: Collection[str]) -> None:
    for table in MERGED_TABLES:
        db.execute(
            f"DELETE FROM {table} WHERE {OF_PROPERTIES}", {"source": source, "properties": list(properties)}
        )


def save_merged(db: Database, last: Load, book: Book) -> None:
    _save(db, MERGED_TABLES, last.load_id, book)


def _save(db: Database, tables: tuple[str, str], load_id: int, book: Book) -> None:
    append(db, tables[0], book.bookings.filter(BOOKING_COLUMNS), load_id=load_id)
    windows = book.windows.assign(exported_on=book.windows.get("exported_on", book.exported_on))
    append(db, tables[1], windows, load_id=load_id)


def _read(db: Database, tables: tuple[str, str], last: Load, condition: str, **parameters: object) -> Book:
    assert last.known_at is not None
    bookings, windows = (f"FROM {table} WHERE {condition}" for table in tables)
    counts = ", ".join(f"count({column})" for column in BOOKING_COLUMNS)
    (filled,) = db.execute(f"SELECT {counts} {bookings}", parameters).fetchall()
    present = ", ".join(column for column, count in zip(BOOKING_COLUMNS, filled, strict=True) if count)
    return Book(
        frame(db, f"SELECT {present} {bookings}", parameters),
        last.known_at,
        frame(db, f"SELECT * EXCLUDE (load_id) {windows} ORDER BY property, first_arrival", parameters),
        by_night=last.by_night,
    )
