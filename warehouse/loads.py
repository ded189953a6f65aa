"""The record of files read, with their layouts, rejected rows and checks."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from datetime import date
from typing import Any, Literal

import pandas as pd

from guestcast.contracts import Check
from guestcast.warehouse.database import Database, append, insert, now, records, scalar

# A file that is read is `staged` or `refused`, and the audit gives a staged one its next status.
# marts/loads.toml says what each means. Only an `accepted` load counts.
Status = Literal[
    "staged", "accepted", "held", "refused", "duplicate", "skipped", "removed", "replaced", "withdrawn"
]
ROW_TABLES = ("observations", "bookings", "booking_windows", "rejected_ids", "load_months")


@dataclass(frozen=True, kw_only=True)
class Load:
    """One reading of one file. The migrations describe its columns."""

    source: str
    run_id: str
    first_run_id: str  # of the first reading of these bytes, which fixes their place among the vintages
    last_run_id: str
    file: str
    sha256: str
    layout_digest: str  # of the settings that it was read under
    status: Status
    load_id: int = 0  # given when it is stored
    rereads: int | None = None
    dated: bool = False  # whether known_at came with the file, or is only the day it was first seen
    known_at: date | None = None
    window_start: date | None = None
    window_end: date | None = None
    accepted_rows: int = 0
    rejected_rows: int = 0
    content_digest: str | None = None
    description_digest: str | None = None
    scope: Literal["whole", "part", "changes"] = "whole"
    by_night: bool = False
    message: str | None = None
    hold_reason: str | None = None
    audit_digest: str | None = None


COLUMNS = ", ".join(field.name for field in fields(Load))


def read_loads(db: Database, source: str | None = None, *statuses: Status) -> list[Load]:
    """Return the loads of one source or all, in the order of reading; only those of `statuses`, if given."""
    condition = "source = coalesce($source, source) AND ($statuses = [] OR status IN $statuses::VARCHAR[])"
    query = f"SELECT {COLUMNS} FROM loads WHERE {condition} ORDER BY load_id"
    return [Load(**row) for row in records(db, query, {"source": source, "statuses": list(statuses)})]


def add_load(db: Database, load: Load, rejected: pd.DataFrame | None, layout: Mapping[str, Any]) -> int:
    """Record a load with its rejected rows and its `Reading.layout`, and return its new load_id."""
    load_id: int = scalar(db, "SELECT coalesce(max(load_id), 0) + 1 FROM loads")
    counted = 0 if rejected is None else len(rejected)
    row = {"load_id": load_id, "loaded_at": now(), "rejected_rows": counted, "layout": json.dumps(layout)}
    insert(db, "loads", asdict(load) | row)
    if rejected is not None:
        append(db, "rejected_rows", rejected[["line", "reason", "content"]], load_id=load_id)
    return load_id


def update_load(db: Database, load_id: int, **columns: object) -> None:
    """Set some of a load's columns."""
    assignments = ", ".join(f"{name} = ${name}" for name in columns)
    db.execute(f"UPDATE loads SET {assignments} WHERE load_id = $load_id", columns | {"load_id": load_id})


def first_seen(db: Database, load: Load) -> date | None:
    """Return the day on which the source first read this load's bytes, whatever became of them."""
    query = "SELECT min(loaded_at)::DATE FROM loads WHERE source = ? AND sha256 = ?"
    day: date | None = scalar(db, query, [load.source, load.sha256])
    return day


def save_checks(db: Database, load_id: int, checks: Sequence[Check], suite: str) -> None:
    """Record the results of one suite, in place of those of its last run on this load."""
    db.execute("DELETE FROM checks WHERE load_id = ? AND suite = ?", [load_id, suite])
    results = pd.DataFrame(map(asdict, checks)).rename(columns={"column": "column_name"})
    append(db, "checks", results, load_id=load_id, suite=suite)


def read_layouts(db: Database, loads: Sequence[Load]) -> list[dict[str, Any]]:
    """Return the loads' distinct layouts, each at the place of the last load that has it."""
    query = """
        SELECT layout FROM loads
        JOIN unnest(?::INTEGER[]) WITH ORDINALITY AS given (load_id, place) USING (load_id)
        WHERE layout IS NOT NULL GROUP BY layout ORDER BY max(place)
    """
    return [json.loads(row["layout"]) for row in records(db, query, [ids_of(loads)])]


def retire_load(db: Database, load_id: int, status: Literal["replaced", "withdrawn"]) -> None:
    """Stop a load from counting, or from being held. Its rows stay."""
    db.execute(
        "UPDATE loads SET status = ?, withdrawn_at = if(status = 'accepted', ?, NULL) WHERE load_id = ?",
        [status, now(), load_id],
    )


def reinstate_load(db: Database, load_id: int) -> None:
    """Undo a withdrawal: the load counts again if it did before, and is otherwise held again."""
    db.execute(
        "UPDATE loads SET status = if(withdrawn_at IS NULL, 'held', 'accepted'), withdrawn_at = NULL "
        "WHERE load_id = ?",
        [load_id],
    )


def discard_load(db: Database, load_id: int, status: Literal["duplicate", "replaced"]) -> None:
    """Delete the rows of a load that has never counted and never will."""
    for table in ROW_TABLES:
        db.execute(f"DELETE FROM {table} WHERE load_id = ?", [load_id])
    update_load(db, load_id, status=status, dimensions=None)


def loads_as_of(db: Database, source: str, as_of: date = date.max) -> list[Load]:
    """Return the loads that count and were known on a day, oldest first.

    Nothing is known of the time before the first vintage, so for such a day it stands in, to be cut by date.
    """
    query = f"""
        SELECT {COLUMNS} FROM vintages WHERE source = ?
        QUALIFY known_at <= greatest(?, min(known_at) OVER ())
        ORDER BY vintage
    """
    return [Load(**row) for row in records(db, query, [source, as_of])]


def ids_of(loads: Sequence[Load]) -> list[int]:
    """Return each load's load_id."""
    return [load.load_id for load in loads]


def merged_load_ids(db: Database, source: str) -> list[int]:
    """Return the loads, oldest first, that the source's `changes` and merged bookings are derived from."""
    return scalar(db, "SELECT load_ids FROM merges WHERE source = ?", [source]) or []


def note_merged(db: Database, source: str, loads: Sequence[Load]) -> None:
    """Record what `merged_load_ids` returns."""
    db.execute("DELETE FROM merges WHERE source = ?", [source])
    insert(db, "merges", {"source": source, "load_ids": ids_of(loads)})
