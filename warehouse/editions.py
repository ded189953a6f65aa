"""Editions: each source's forecast of one run, with all that is published beside it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from datetime import date
from typing import Literal

import pandas as pd

from guestcast.contracts import FORECAST_COLUMNS, OBSERVATION_COLUMNS, SERIES_KEY, Edition, Outlook
from guestcast.warehouse.database import Database, append, frame, insert, now, records, scalar

Kind = Literal["published", "replayed"]

CURRENT_TABLES = ("actuals", "series", "series_parts")
BRIDGED_MONTHS = 24
# As text, these columns would be most of a table that has millions of rows.
CATEGORIES = {"components": ("series", "measure", "component")}


@dataclass(frozen=True, kw_only=True)
class EditionRecord:
    """One row of `editions`."""

    source: str
    run_id: str
    kind: Kind
    origin: date
    as_of: date
    horizon: int
    model: str
    model_id: str
    decision: str
    reason: str
    settings: str
    inputs_digest: str
    notes: str | None


RECORD_COLUMNS = ", ".join(field.name for field in fields(EditionRecord))


def save_edition(db: Database, record: EditionRecord, outlook: Outlook) -> None:
    """Store an edition and make it the current one. A replayed one only adds to the forecast history."""
    key = {"source": record.source, "run_id": record.run_id}
    insert(db, "editions", asdict(record) | {"created_at": now()})
    rows = outlook.forecast.rows
    unadjusted = rows.get("model_forecast", rows.forecast)
    append(db, "forecast_history", rows[FORECAST_COLUMNS].assign(model_forecast=unadjusted), **key)
    starts = rows.groupby(SERIES_KEY, sort=False).month.min().reset_index(name="first_month")
    append(db, "forecast_starts", starts, kind=record.kind, origin=record.origin, **key)
    if record.kind == "replayed":
        return
    actuals = outlook.actuals[OBSERVATION_COLUMNS]
    recent = actuals.month >= pd.Timestamp(record.origin.replace(day=1)) - pd.DateOffset(
        months=BRIDGED_MONTHS
    )
    for table, rows in {"edition_actuals": actuals[recent], **outlook.tables}.items():
        append(db, table, rows, **key)
    retire_edition(db, record.source)
    for table, rows in zip(CURRENT_TABLES, (actuals, outlook.series, outlook.parts), strict=True):
        append(db, table, rows, source=record.source)
    db.execute("UPDATE sources SET current_run_id = $run_id WHERE source = $source", key)


def retire_edition(db: Database, source: str) -> None:
    """Leave the source with no current edition. Its history stays."""
    for table in CURRENT_TABLES:
        db.execute(f"DELETE FROM {table} WHERE source = ?", [source])
    db.execute("UPDATE sources SET current_run_id = NULL WHERE source = ?", [source])


def current_edition(db: Database, source: str) -> EditionRecord | None:
    """Return the source's latest good edition, if it has one."""
    rows = records(db, f"SELECT {RECORD_COLUMNS} FROM current_editions WHERE source = ?", [source])
    return EditionRecord(**rows[0]) if rows else None


def official_edition(db: Database, source: str) -> EditionRecord | None:
    """Return the source's edition that was released last, if any was."""
    query = f"SELECT {RECORD_COLUMNS} FROM editions WHERE source = ? AND official ORDER BY released_at DESC"
    rows = records(db, query, [source])
    return EditionRecord(**rows[0]) if rows else None


def release_edition(db: Database, source: str, run_id: str) -> date | None:
    """Mark a published edition as official. Returns its origin, or None where there is no such edition."""
    return scalar(
        db,
        "UPDATE editions SET official = true, released_at = ? "
        "WHERE source = ? AND run_id = ? AND kind = 'published' RETURNING origin",
        [now(), source, run_id],
    )


def read_edition(db: Database, record: EditionRecord, tables: Iterable[str] = ()) -> Edition:
    """Return a stored edition's forecasts and recent actuals, with its rows of `tables`."""
    forecasts, actuals = (read_table(db, table, record) for table in ("forecast_history", "edition_actuals"))
    return Edition(record.run_id, record.origin, forecasts, actuals, read_tables(db, tables, record))


def read_tables(db: Database, tables: Iterable[str], record: EditionRecord) -> dict[str, pd.DataFrame]:
    """Return the edition's rows of each of the tables, by name."""
    return {table: read_table(db, table, record) for table in tables}


def read_table(db: Database, table: str, record: EditionRecord) -> pd.DataFrame:
    """Return the edition's rows of a table, without source and run_id."""
    query = f"SELECT * EXCLUDE (source, run_id) FROM {table} WHERE source = ? AND run_id = ?"
    return frame(db, query, [record.source, record.run_id], CATEGORIES.get(table, ()))
