"""The record of files read, with their rejected rows and checks."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from datetime import date
from typing import Any, Literal

import pandas as pd

from guestcast.contracts import Check
from guestcast.warehouse.database import Database, append, insert, now, records, scalar

Status = Literal["accepted", "duplicate", "refused", "replaced", "withdrawn"]


@dataclass(frozen=True, kw_only=True)
class Load:
    source: str
    run_id: str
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


def read_loads(db: Database, source: str | None = None) -> list[Load]:
    columns = ", ".join(field.name for field in fields(Load))
    query = f"SELECT {columns} FROM loads WHERE source = coalesce(?, source) ORDER BY load_id"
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


def loads_as_of(db: Database, source: str, as_of: date) -> list[Load]:
    """The loads known on a day, oldest first.

    Nothing is known of the time before the first vintage, so for such a day it stands in, to be cut by date.
    """
    order = db.execute(
        "SELECT load_id FROM vintages WHERE source = $source "
        "QUALIFY known_at <= greatest($as_of, min(known_at) OVER ()) ORDER BY vintage",
        {"source": source, "as_of": as_of},
    ).fetchall()
    loads = {load.load_id: load for load in read_loads(db, source)}
    return [loads[load_id] for (load_id,) in order]


def checks_of_run(db: Database, run_id: str) -> list[dict[str, Any]]:
    return records(
        db,
        "SELECT source, file, expectation, column_name, passed, failing_rows, detail "
        "FROM checks JOIN loads USING (load_id) WHERE run_id = ? ORDER BY passed, load_id",
        [run_id],
    )
