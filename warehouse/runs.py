"""The journal of runs, and the state of each source."""

import json
from collections.abc import Mapping
from datetime import date

from guestcast.errors import UsageError
from guestcast.warehouse.database import Database, insert, now, scalar


def begin_run(db: Database, command: str, as_of: date, flow_run_id: str | None) -> str:
    """Record a new run and return its id. Ids are numbered, so they sort in order whatever the clock does."""
    run_id = f"run-{scalar(db, 'SELECT count(*) + 1 FROM runs'):06d}"
    run = {"command": command, "as_of": as_of, "started_at": now(), "flow_run_id": flow_run_id}
    insert(db, "runs", {"run_id": run_id, "status": "running", **run})
    return run_id


def end_run(db: Database, run_id: str, status: str, message: str) -> None:
    """Record how a run ended."""
    db.execute(
        "UPDATE runs SET status = ?, message = ?, finished_at = ? WHERE run_id = ?",
        [status, message, now(), run_id],
    )


def latest_day(db: Database) -> date:
    """Return the latest day that `guestcast run` has been run as of."""
    return scalar(db, "SELECT max(as_of) FROM runs WHERE command = 'run'") or date.min


def close_crashed_runs(db: Database) -> list[str]:
    """Mark the runs that were killed before they ended, and return their Prefect ids."""
    crashed = db.execute(
        "UPDATE runs SET status = 'crashed', message = 'It was stopped before it finished.' "
        "WHERE status = 'running' RETURNING flow_run_id"
    ).fetchall()
    return [flow_run_id for (flow_run_id,) in crashed if flow_run_id]


def configured_sources(db: Database) -> dict[str, str]:
    """Return the kind of each source that the last run had in its configuration."""
    return dict(db.execute("SELECT source, kind FROM sources WHERE configured").fetchall())


def register_sources(db: Database, kinds: Mapping[str, str]) -> None:
    """Record which sources are configured. One that has left keeps its history."""
    db.execute("UPDATE sources SET configured = false")
    for source, kind in kinds.items():
        _refuse_other_kind(db, source, kind)
        if not scalar(db, "UPDATE sources SET configured = true, kind = ? WHERE source = ?", [kind, source]):
            insert(db, "sources", {"source": source, "kind": kind, "configured": True})


def _refuse_other_kind(db: Database, source: str, kind: str) -> None:
    stored = scalar(
        db, "SELECT kind FROM sources SEMI JOIN vintages USING (source) WHERE source = ?", [source]
    )
    if stored not in (None, kind):
        raise UsageError(f"[sources.{source}] has stored {stored}. Give the {kind} source another name.")


def record_visit(db: Database, source: str, failure: str | None) -> None:
    """Note that a run has looked at the source, and why it failed if it did."""
    db.execute("UPDATE sources SET failure = ?, checked_at = ? WHERE source = ?", [failure, now(), source])


def read_validators(db: Database, source: str, request_digest: str) -> dict[str, str]:
    """Return what the last fetch with these settings left to tell whether anything has changed."""
    query = "SELECT validators FROM sources WHERE source = ? AND request_digest = ?"
    return json.loads(scalar(db, query, [source, request_digest]) or "{}")


def save_validators(db: Database, source: str, request_digest: str, validators: dict[str, str]) -> None:
    """Keep a fetch's ETag, dates or file hashes for `read_validators`."""
    db.execute(
        "UPDATE sources SET request_digest = ?, validators = ? WHERE source = ?",
        [request_digest, json.dumps(validators), source],
    )
