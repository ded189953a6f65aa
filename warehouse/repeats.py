"""Storing once the months that one load repeats from another. See `load_months` in the migrations."""

from typing import Literal

import pandas as pd

from guestcast.warehouse.database import Database, registered, scalar

Table = Literal["observations", "bookings"]
# The property and the month of a row of each table.
KEYS: dict[Table, tuple[str, str]] = {
    "observations": ("''", "own.month"),
    "bookings": ("own.property", "date_trunc('month', own.arrival)::DATE"),
}
# Only what an accepted load counts on is pointed to, since the rows of any other may yet be discarded.
POINT_TO_STORED_MONTHS = """
UPDATE load_months AS own SET stored_under = stored.stored_under
FROM (
    SELECT property, month, digest, min(stored_under) AS stored_under
    FROM load_months JOIN loads USING (load_id)
    WHERE status = 'accepted' AND stored_under <> $load_id
        AND source = (SELECT source FROM loads WHERE load_id = $load_id)
    GROUP BY ALL
) AS stored
WHERE own.stored_under = $load_id
    AND own.property = stored.property AND own.month = stored.month AND own.digest = stored.digest
"""


def save_new_months(db: Database, table: Table, load_id: int, rows: pd.DataFrame) -> None:
    """Store a recorded load's rows, except for the months that an accepted load stores alike."""
    columns = db.table(table).project("* EXCLUDE (load_id)")
    typed = ", ".join(
        f"{name if name in rows else 'NULL'}::{kind} AS {name}"
        for name, kind in zip(columns.columns, columns.types, strict=True)
    )
    incoming = f"(SELECT {typed}, $load_id AS load_id FROM incoming)"
    with registered(db, "incoming", rows[rows.columns.intersection(columns.columns)]):
        _note_months(db, table, load_id, incoming)
        db.execute(POINT_TO_STORED_MONTHS, {"load_id": load_id})
        db.execute(
            f"INSERT INTO {table} BY NAME FROM {incoming} AS own WHERE NOT {_is_stored_elsewhere(table)}",
            {"load_id": load_id},
        )


def share_repeated_months(db: Database, table: Table, load_id: int) -> None:
    """Delete the months that a load repeats from those accepted since it was saved, and point to theirs."""
    if not scalar(db, "SELECT 1 FROM load_months WHERE load_id = ? LIMIT 1", [load_id]):
        _note_months(db, table, load_id, f"(FROM {table} WHERE load_id = $load_id)")
    if scalar(db, POINT_TO_STORED_MONTHS, {"load_id": load_id}):
        db.execute(
            f"DELETE FROM {table} AS own WHERE load_id = $load_id AND {_is_stored_elsewhere(table)}",
            {"load_id": load_id},
        )


def rows_of_load(table: Table) -> str:
    """Return a query for all the rows of the load `$load_id`, each with its `position` in the table."""
    property_, month = KEYS[table]
    columns = "own.* EXCLUDE (load_id), own.rowid AS position"
    return f"""(
        SELECT {columns} FROM {table} AS own WHERE load_id = $load_id
        UNION ALL
        SELECT {columns} FROM {table} AS own JOIN load_months AS shared
            ON own.load_id = shared.stored_under AND shared.property = {property_} AND shared.month = {month}
        WHERE shared.load_id = $load_id AND shared.stored_under <> $load_id
    )"""


def _note_months(db: Database, table: Table, load_id: int, rows: str) -> None:
    # Hashed twice and summed: DuckDB joins the last column on by XOR, so like changes to it could cancel.
    digest = "sum(hash(hash(*COLUMNS(* EXCLUDE (load_id)))))"
    db.execute(
        f"INSERT INTO load_months SELECT $load_id, {', '.join(KEYS[table])}, {digest}, $load_id "
        f"FROM {rows} AS own GROUP BY 2, 3",
        {"load_id": load_id},
    )


def _is_stored_elsewhere(table: Table) -> str:
    months = "SELECT property, month FROM load_months WHERE load_id = $load_id AND stored_under <> $load_id"
    return f"(({', '.join(KEYS[table])}) IN ({months}))"
