"""Storing once the months that one load repeats from another. See `load_months` in the migrations."""

from typing import Literal

from guestcast.warehouse.database import Database, scalar
from guestcast.warehouse.loads import Load

Table = Literal["observations", "bookings"]
# The property and the month of a row of each table.
KEYS: dict[Table, tuple[str, str]] = {
    "observations": ("''", "own.month"),
    "bookings": ("own.property", "date_trunc('month', own.arrival)::DATE"),
}


def share_repeated_months(db: Database, table: Table, load: Load) -> None:
    """Delete the rows of each month that an earlier load stores alike, and point to that load instead."""
    if scalar(db, "SELECT 1 FROM load_months WHERE load_id = ? LIMIT 1", [load.load_id]):
        return
    # Hashed twice and summed: DuckDB joins the last column on by XOR, so like changes to it could cancel.
    db.execute(
        f"""
        INSERT INTO load_months
        WITH months (property, month, digest) AS (
            SELECT {", ".join(KEYS[table])}, sum(hash(hash(*COLUMNS(* EXCLUDE (load_id)))))
            FROM {table} AS own WHERE load_id = $load_id GROUP BY 1, 2
        ), stored AS (
            FROM load_months SEMI JOIN (FROM loads WHERE source = $source) USING (load_id)
            WHERE stored_under = load_id
        )
        SELECT $load_id, property, month, digest, coalesce(stored_under, $load_id)
        FROM months LEFT JOIN stored USING (property, month, digest)
        """,
        {"load_id": load.load_id, "source": load.source},
    )
    db.execute(
        f"DELETE FROM {table} AS own USING load_months AS shared "
        f"WHERE own.load_id = $load_id AND {_is_shared_month(table)}",
        {"load_id": load.load_id},
    )


def rows_of_load(table: Table) -> str:
    """Return a query for all the rows of the load `$load_id`, each with its `position` in the table."""
    columns = "own.* EXCLUDE (load_id), own.rowid AS position"
    return f"""(
        SELECT {columns} FROM {table} AS own WHERE load_id = $load_id
        UNION ALL
        SELECT {columns} FROM {table} AS own
        JOIN load_months AS shared ON own.load_id = shared.stored_under AND {_is_shared_month(table)}
    )"""


def _is_shared_month(table: Table) -> str:
    property_, month = KEYS[table]
    return (
        "shared.load_id = $load_id AND shared.stored_under <> $load_id "
        f"AND shared.property = {property_} AND shared.month = {month}"
    )
