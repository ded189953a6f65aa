"""The record of files read, with their rejected rows and checks."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from datetime import date
from typing import Literal

import pandas as pd

from guestcast.contracts import Check
from guestcast.warehouse.database import Database, append, insert, now, records, scalar

Status = Literal["accepted", "duplicate", "refused", "replaced", "withdrawn"]


@dataclass(frozen=True, kw_only=True)
class Load:
    source: str
    run_id: str
    first_run_id: str  # of the first reading of these bytes, which fixes their place among the vintages
    file: str
    sha256: str
    layout_digest: str
    status: Status
    load_id: int = 0  # given when it is stored
    dated: bool = False  # whether known_at came with the file, or is only the day it was first seen
    known_at: date | None = None
    window_start: date | None = None
    window_end: date | None = None
    accepted_rows: int = 0
    content_digest: str | None = None
    message: str | None = None


COLUMNS = ", ".join(field.name for field in fields(Load))


def read_loads(db: Database, source: str | None = None) -> list[Load]:
    query = f"SELECT {COLUMNS} FROM loads WHERE source = coalesce(?, source) ORDER BY load_id"
    return [Load(**row) for row in records(db, query, [source])]


def add_load(
    db: Database, load: Load, rejected: pd.DataFrame | None = None, checks: Sequence[Check] = ()
) -> int:
    load_id = scalar(db, "SELECT coalesce(max(load_id), 0) + 1 FROM loads")
    counted = 0 if rejected is None else len(rejected)
    insert(db, "loads", asdict(load) | {"load_id": load_id, "loaded_at": now(), "rejected_rows": counted})
    if rejected is not None and counted:
        append(db, "rejected_rows", rejected[["line", "reason", "content"]], load_id=load_id)
    results = pd.DataFrame(map(asdict, checks)).rename(columns={"column": "column_name"})
    append(db, "checks", results, load_id=load_id)
    return load_id


def retire_load(db: Database, load_id: int, status: Literal["replaced", "withdrawn"]) -> None:
    """Its rows stay, and no longer count."""
    db.execute("UPDATE loads SET status = ?, withdrawn_at = ? WHERE load_id = ?", [status, now(), load_id])


def reinstate_load(db: Database, load_id: int) -> None:
    db.execute("UPDATE loads SET status = 'accepted', withdrawn_at = NULL WHERE load_id = ?", [load_id])


def loads_as_of(db: Database, source: str, as_of: date = date.max) -> list[Load]:
    """The loads that count and were known on a day, oldest first.

    Nothing is known of the time before the first vintage, so for such a day it stands in, to be cut by date.
    """
    query = f"""
        SELECT {COLUMNS} FROM vintages WHERE source = ?
        QUALIFY known_at <= greatest(?, min(known_at) OVER ())
        ORDER BY vintage
    """
    return [Load(**row) for row in records(db, query, [source, as_of])]


def ids_of(loads: Sequence[Load]) -> list[int]:
    return [load.load_id for load in loads]


def merged_load_ids(db: Database, source: str) -> list[int]:
    """The loads, oldest first, that the source's `changes` and merged bookings were last derived from."""
    return scalar(db, "SELECT load_ids FROM merges WHERE source = ?", [source]) or []


def note_merged(db: Database, source: str, loads: Sequence[Load]) -> None:
    db.execute("DELETE FROM merges WHERE source = ?", [source])
    insert(db, "merges", {"source": source, "load_ids": ids_of(loads)})
