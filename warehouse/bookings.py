"""Reservation exports, each as it came, and a source's exports merged."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import compress
from string import Template

import numpy as np
import pandas as pd
import pyarrow as pa

from guestcast.contracts import BOOKING_COLUMNS, Book
from guestcast.warehouse.database import Database, append, frame, literal, scalar
from guestcast.warehouse.loads import Load
from guestcast.warehouse.repeats import rows_of_load, save_new_months

# Some properties: each from a day of its own on, or else all of their history.
Properties = Mapping[str, date] | Collection[str]

ROWS_READ_AT_ONCE = 100_000
LABELS = [name for name, kind in BOOKING_COLUMNS.items() if kind == "text" and name != "booking_id"]
# The merge looks this far behind an export, for parts of the books that are late.
DAYS_BEHIND = 62

# A merged row's load_id is that of the last export whose merge reached it.
OF_SOURCE = "load_id IN (SELECT load_id FROM loads WHERE source = $source)"
CHOSEN = "(SELECT unnest($properties::VARCHAR[]) AS name, unnest($days::DATE[]) AS day)"
# The earliest of the days is stated apart, so that the blocks of older rows are never opened.
FROM_THEIR_DAYS = "name = property AND {0} >= day AND {0} >= list_min($days::DATE[])"
# Which rows of each merged table belong to the chosen properties.
MERGED = {
    "merged_bookings": f"{OF_SOURCE} AND {FROM_THEIR_DAYS.format('departure')}",
    "merged_windows": f"{OF_SOURCE} AND name = property",
}

REACH = f"""
WITH months AS (FROM load_months WHERE load_id IN ($load_id, $earlier_id)),
spans AS (
    SELECT property, min(month) AS first, max(month) AS last FROM months WHERE load_id = $load_id GROUP BY 1
), changed AS (
    SELECT property, month FROM months JOIN spans USING (property) WHERE month >= first
    GROUP BY property, month, digest HAVING count(*) = 1
), starts AS (
    SELECT property, first,
        (date_trunc('month', least(min(month), last, $earlier_day::DATE)) - INTERVAL 1 MONTH)::DATE AS start
    FROM spans LEFT JOIN changed USING (property) GROUP BY property, first, last
), export AS MATERIALIZED (
    SELECT property, booking_id FROM {rows_of_load("bookings")} JOIN starts USING (property)
    WHERE arrival >= start
), merged AS NOT MATERIALIZED (FROM merged_bookings WHERE {OF_SOURCE}),
days AS (
    SELECT property, if(first < start, start, first - {DAYS_BEHIND}) AS day FROM starts
    UNION ALL  -- a booking may have moved from any day
    SELECT property, arrival FROM merged SEMI JOIN export USING (property, booking_id)
    UNION ALL  -- after a closed season, the last stays are all that there is to compare with
    SELECT property, least(max(exported_on), max(last_arrival)) - {DAYS_BEHIND}
    FROM merged_windows WHERE {OF_SOURCE} GROUP BY 1
), reach AS (
    SELECT property, start, date_trunc('month', min(day))::DATE AS since
    FROM starts JOIN days USING (property) GROUP BY ALL
), sizes AS (
    SELECT property, count(*) AS size FROM export GROUP BY 1
    UNION ALL
    SELECT property, count(*) FROM merged JOIN reach USING (property) WHERE departure >= since GROUP BY 1
)
SELECT property, start, since, max(size) AS size FROM reach JOIN sizes USING (property)
GROUP BY ALL ORDER BY property
"""
_BOOKING = "property, arrival, departure, coalesce(booking_id, booked_on || ' ' || revenue) AS mark"
PROPERTIES_ALIKE = f"""
WITH new AS (SELECT DISTINCT {_BOOKING} FROM {rows_of_load("bookings")} WHERE property IN $new),
old AS (
    SELECT DISTINCT {_BOOKING} FROM merged_bookings
    WHERE {OF_SOURCE} AND property IN $old AND arrival BETWEEN $first AND $last
)
SELECT new.property, old.property
FROM new JOIN old USING (arrival, departure, mark)
GROUP BY ALL
HAVING count(*) > greatest(5, (SELECT count(*) / 2 FROM old AS own WHERE own.property = old.property))
"""


def save_export(db: Database, load_id: int, export: Book) -> None:
    """Store an export's bookings, windows and the checksums of its rejected ids."""
    save_new_months(db, "bookings", load_id, export.bookings)
    append(db, "booking_windows", export.windows, load_id=load_id, exported_on=export.exported_on)
    db.execute(
        "INSERT INTO rejected_ids SELECT ?, unnest(?::BIGINT[])", [load_id, sorted(export.rejected_ids)]
    )


def read_export(db: Database, load: Load, properties: Properties) -> Book:
    """Return what a stored export lists of these properties, as if each one's window began on its day."""
    rows = f"{rows_of_load('bookings')}, {CHOSEN} WHERE {FROM_THEIR_DAYS.format('arrival')}"
    windows = f"""(
        SELECT * REPLACE (greatest(first_arrival, day) AS first_arrival)
        FROM booking_windows JOIN {CHOSEN} ON name = property WHERE load_id = $load_id AND last_arrival >= day
    )"""
    export = _read(db, load, rows, "position", windows, {"load_id": load.load_id} | _chosen(properties))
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


def reach_of(db: Database, load: Load, earlier: Load) -> pd.DataFrame:
    """Return, by property, how much of the merged books an export can change after the `earlier` one.

    Before the month `start` it repeats stays that were over, and the stored stays that ended before `since`
    stand. `size` is the rows that are left, of the export or of the books.
    """
    loads = {"load_id": load.load_id, "earlier_id": earlier.load_id, "earlier_day": earlier.known_at}
    found = db.execute(REACH, loads | {"source": load.source}).fetchall()
    return pd.DataFrame(found, columns=["property", "start", "since", "size"]).set_index("property")


def properties_alike(db: Database, load: Load) -> list[tuple[str, str]]:
    """Return each new property of an export with the stored one, left out of it, whose bookings it lists."""
    stored = f"FROM merged_windows WHERE {OF_SOURCE}"
    own = "SELECT property FROM booking_windows WHERE load_id = $load_id"
    parameters = {"load_id": load.load_id, "source": load.source}
    new = scalar(db, f"SELECT list(property) FROM ({own} EXCEPT SELECT property {stored})", parameters)
    silent = f"SELECT property {stored} GROUP BY property HAVING max(exported_on) < $day EXCEPT {own}"
    old = new and scalar(db, f"SELECT list(property) FROM ({silent})", parameters | {"day": load.known_at})
    if not old:
        return []
    window = {"first": load.window_start, "last": load.window_end, "old": old, "new": new}
    return db.execute(PROPERTIES_ALIKE, parameters | window).fetchall()


def read_merged(db: Database, last: Load, properties: Properties) -> Book:
    """Return the merged books of these properties, without the stays that ended before each one's day."""
    rows, windows = (f"{table}, {CHOSEN} WHERE {condition}" for table, condition in MERGED.items())
    return _read(db, last, rows, "rowid", windows, {"source": last.source} | _chosen(properties))


def forget_merged(db: Database, source: str, properties: Properties) -> None:
    """Delete what `read_merged` would return."""
    for table, condition in MERGED.items():
        db.execute(
            f"DELETE FROM {table} USING {CHOSEN} WHERE {condition}", {"source": source} | _chosen(properties)
        )


def save_merged(db: Database, last: Load, book: Book) -> None:
    """Store merged books, in place of what `forget_merged` has deleted."""
    append(db, "merged_bookings", book.bookings.filter(BOOKING_COLUMNS), load_id=last.load_id)
    append(db, "merged_windows", book.windows, load_id=last.load_id)


def _chosen(properties: Properties) -> dict[str, object]:
    days = properties if isinstance(properties, Mapping) else dict.fromkeys(properties, date.min)
    return {"properties": list(days), "days": list(days.values())}


def _read(
    db: Database, last: Load, rows: str, position: str, windows: str, parameters: Mapping[str, object]
) -> Book:
    """Columns that no row fills are left out, as they are of a file that lacks them."""
    assert last.known_at is not None
    required, optional = list(BOOKING_COLUMNS)[:5], list(BOOKING_COLUMNS)[5:]
    counts = ", ".join(f"count({column})" for column in optional)
    (filled,) = db.execute(f"SELECT {counts} FROM {rows}", parameters).fetchall()
    columns = ", ".join([*required, *compress(optional, filled)])
    # DuckDB hands over a result piece by piece only if its query has no parameters.
    query = Template(f"SELECT {columns}, {position} AS position FROM {rows}")
    result = db.sql(query.substitute({name: _constant(value) for name, value in parameters.items()}))
    return Book(
        _by_property(result.to_arrow_reader(ROWS_READ_AT_ONCE)),
        last.known_at,
        frame(db, f"SELECT * EXCLUDE (load_id, name, day) FROM {windows} ORDER BY 1, 2", parameters),
        by_night=last.by_night,
    )


def _constant(value: object) -> str:
    return f"[{', '.join(map(literal, value))}]" if isinstance(value, list) else literal(value)


def _by_property(reader: pa.RecordBatchReader) -> pd.DataFrame:
    """The rows in order of property and `position`, with labels as categories.

    DuckDB would hold every row's labels as text to sort them, which takes several times the memory.
    """
    types = dict.fromkeys(LABELS, pa.dictionary(pa.int32(), pa.string()))
    types |= {name: pa.timestamp("us") for name, kind in BOOKING_COLUMNS.items() if kind == "date"}
    schema = pa.schema((field.name, types.get(field.name, field.type)) for field in reader.schema)
    # Each piece is copied, since one column of it would keep DuckDB's memory of all the others.
    pieces = (piece.copy_to(pa.default_cpu_memory_manager()) for piece in reader.cast(schema))
    rows = pa.Table.from_batches(pieces, schema).to_pandas(self_destruct=True, split_blocks=True)
    for name, labels in rows.filter(LABELS).items():
        rows[name] = labels.cat.reorder_categories(labels.cat.categories.sort_values())
    order = np.lexsort((rows.pop("position"), rows.property.cat.codes))
    return pd.DataFrame({name: rows.pop(name).array.take(order) for name in list(rows)}, copy=False)
