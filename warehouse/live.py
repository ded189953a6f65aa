"""A database of views on the published Parquet files, for tools that keep their connections open.

Within a process, DuckDB shares one open file among all connections, so a single idle one keeps every other on
the copy that a run has replaced. A view opens its Parquet file afresh in each query.
"""

import tempfile
from pathlib import Path
from typing import Any

from guestcast.warehouse.database import Database, attached, connect, literal, records
from guestcast.warehouse.publishing import OLDEST_READER
from guestcast.warehouse.swapping import READ_ONLY

LIVE_DATABASE = "live.duckdb"
# Where a dashboard starts for each source: its main measure, and the widest series that has it.
STARTING_POINTS = """
SELECT source, sources.kind, series, measure
FROM series
JOIN sources USING (source)
LEFT JOIN (SELECT source, series, measure, sum(forecast) AS size FROM forecasts GROUP BY ALL)
    USING (source, series, measure)
QUALIFY 1 = row_number() OVER (
    PARTITION BY source
    ORDER BY measure <> 'room_nights', measure <> 'arrivals', series.kind = 'ratio', size DESC, series
)
ORDER BY source
"""


def published_columns(db: Database) -> list[dict[str, Any]]:
    """Each column of the published copy, in order: table_name, column_name, data_type and comment."""
    return records(
        db,
        "SELECT table_name, column_name, data_type, comment FROM duckdb_columns() WHERE NOT internal "
        "ORDER BY table_name, column_index",
    )


def starting_points(db: Database) -> list[dict[str, Any]]:
    """For each source in the published copy: source, kind, and the series and measure to show first."""
    return records(db, STARTING_POINTS)


def write_live_database(columns: list[dict[str, Any]], folder: Path) -> Path:
    """Write the views into the published folder, and return their file.

    Their paths start from DuckDB's `file_search_path`, so the folder can be moved, or mounted elsewhere. They
    name their columns, so they outlast a release that adds more.
    """
    tables: dict[str, list[str]] = {}
    for column in columns:
        tables.setdefault(column["table_name"], []).append(f'"{column["column_name"]}"')
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        staged = Path(scratch, LIVE_DATABASE)
        with (
            connect(Path(scratch, "empty.duckdb")) as db,
            attached(db, staged, "live", f"(STORAGE_VERSION '{OLDEST_READER}')"),
        ):
            db.execute(f"SET file_search_path = {literal(folder)}")
            for table, names in tables.items():
                rows = f"read_parquet('parquet/{table}.parquet')"
                db.execute(f"CREATE VIEW live.{table} AS SELECT {', '.join(names)} FROM {rows}")
        staged.chmod(READ_ONLY)
        (folder / LIVE_DATABASE).unlink(missing_ok=True)
        return staged.replace(folder / LIVE_DATABASE)
