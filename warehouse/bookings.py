"""Reservation exports, each as it came, and a source's exports merged."""

from collections.abc import Sequence

import pandas as pd

from guestcast.contracts import BOOKING_COLUMNS, Book
from guestcast.warehouse.database import Database, append, insert, scalar
from guestcast.warehouse.loads import Load

EXPORT_TABLES = ("bookings", "booking_windows")
MERGED_TABLES = ("merged_bookings", "merged_windows")


def save_export(db: Database, load_id: int, export: Book) -> None:
    _save(db, EXPORT_TABLES, load_id, export)


def read_export(db: Database, load: Load) -> Book:
    return _read(db, EXPORT_TABLES, load)


def merged_load_ids(db: Database, source: str) -> list[int]:
    return scalar(db, "SELECT load_ids FROM merges WHERE source = ?", [source]) or []


def read_merged(db: Database, last: Load) -> Book:
    return _read(db, MERGED_TABLES, last)


def save_merged(db: Database, loads: Sequence[Load], book: Book) -> None:
    source = loads[-1].source
    for table in MERGED_TABLES:
        db.execute(
            f"DELETE FROM {table} WHERE load_id IN (SELECT load_id FROM loads WHERE source = ?)", [source]
        )
    db.execute("DELETE FROM merges WHERE source = ?", [source])
    insert(db, "merges", {"source": source, "load_ids": [load.load_id for load in loads]})
    _save(db, MERGED_TABLES, loads[-1].load_id, book)


def forget_totals(db: Database, load: Load) -> None:
    """An export's monthly totals rest on the exports before it, and are derived again when those change."""
    db.execute("DELETE FROM observations WHERE load_id = ?", [load.load_id])


def _save(db: Database, tables: tuple[str, str], load_id: int, book: Book) -> None:
    append(db, tables[0], book.bookings.filter(BOOKING_COLUMNS), load_id=load_id)
    windows = book.windows.assign(exported_on=book.windows.get("exported_on", book.exported_on))
    append(db, tables[1], windows, load_id=load_id)


def _read(db: Database, tables: tuple[str, str], load: Load) -> Book:
    assert load.known_at is not None
    counts = ", ".join(f"count({column})" for column in BOOKING_COLUMNS)
    (filled,) = db.execute(f"SELECT {counts} FROM {tables[0]} WHERE load_id = ?", [load.load_id]).fetchall()
    present = ", ".join(column for column, count in zip(BOOKING_COLUMNS, filled, strict=True) if count)
    # By way of Arrow, millions of texts never become Python objects.
    bookings, windows = (
        db.sql(f"SELECT {columns} FROM {table} WHERE load_id = {load.load_id}")
        .to_arrow_table()
        .to_pandas(date_as_object=False)
        for columns, table in zip((present, "* EXCLUDE (load_id)"), tables, strict=True)
    )
    return Book(_in_microseconds(bookings), load.known_at, _in_microseconds(windows))


def _in_microseconds(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.astype(dict.fromkeys(rows.select_dtypes("datetime"), "datetime64[us]"))
