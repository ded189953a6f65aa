"""Making another DuckDB file hold the same rows as the working database."""

from pathlib import Path

import duckdb

from guestcast.warehouse.database import Database, attached, remove_database, scalar

# Rows come and go by these columns, so a table is compared and written in such groups.
GROUPED_BY = ("load_id", "run_id")
DEFINITIONS = """
SELECT table_name, column_name, data_type FROM duckdb_columns()
WHERE database_name = ? AND NOT internal ORDER BY table_name, column_index
"""
TABLES = """
SELECT table_name, list(column_name) FROM duckdb_columns()
SEMI JOIN duckdb_tables() USING (database_name, table_name)
WHERE database_name = ? GROUP BY table_name
"""


def copy_database(db: Database, target: Path) -> None:
    """Write every table to a new file: by rows and not by bytes, so that damage is never passed on."""
    remove_database(target)
    origin = scalar(db, "SELECT current_database()")
    with attached(db, target, "duplicate"):
        db.execute(f'COPY FROM DATABASE "{origin}" TO duplicate')


def catch_up(db: Database, target: Path) -> bool:
    """Write only what differs into an earlier copy. Returns False if it is damaged or of another format.

    Every row of both files is read, so the result is as well checked as a whole copy.
    """
    origin = scalar(db, "SELECT current_database()")
    try:
        with attached(db, target, "duplicate"):
            ours, theirs = (db.execute(DEFINITIONS, [name]).fetchall() for name in (origin, "duplicate"))
            if ours != theirs:
                return False
            for table, columns in db.execute(TABLES, [origin]).fetchall():
                _catch_up_table(db, table, next((name for name in GROUPED_BY if name in columns), "0"))
            db.execute("CHECKPOINT duplicate")
    except duckdb.Error:
        return False
    return True


def _catch_up_table(db: Database, table: str, key: str) -> None:
    group = f"coalesce({key}::VARCHAR, '')"
    # Hashed twice: DuckDB joins the last column on by XOR, so like changes to it could cancel in the sum.
    ours, theirs = (
        set(db.execute(f"SELECT {group}, count(*), sum(hash(hash(t))) FROM {name} t GROUP BY ALL").fetchall())
        for name in (table, f"duplicate.{table}")
    )
    if differing := sorted({row[0] for row in ours ^ theirs}):
        db.execute(f"DELETE FROM duplicate.{table} WHERE {group} IN ?", [differing])
        db.execute(f"INSERT INTO duplicate.{table} FROM {table} WHERE {group} IN ?", [differing])
