"""What the audit makes of a load. Each is written in the caller's transaction."""

from collections.abc import Sequence
from datetime import date

from guestcast.contracts import Check
from guestcast.pipeline.digests import digest
from guestcast.pipeline.ordering import after_undated_loads
from guestcast.pipeline.run import Run
from guestcast.settings.auditing import Auditing
from guestcast.warehouse import loads
from guestcast.warehouse.database import Database
from guestcast.warehouse.loads import Load, ids_of

AUDIT_SETTINGS = {*Auditing.model_fields, "aliases", "measures"}


def mark_accepted(db: Database, load: Load) -> None:
    """Make a load count, in place of its file's earlier reading. `merge_loads` follows in the transaction."""
    if load.rereads:
        loads.retire_load(db, load.rereads, "replaced")
    known_at = after_undated_loads(load, loads.loads_as_of(db, load.source)).known_at
    loads.update_load(db, load.load_id, status="accepted", known_at=known_at)


def record_accepted(run: Run, load: Load, checks: Sequence[Check]) -> None:
    """Keep the checks of a load that has been merged, and say so in the summary."""
    loads.update_load(run.db, load.load_id, hold_reason=None, last_run_id=run.run_id)
    loads.save_checks(run.db, load.load_id, checks, "audit")
    left_out = f"; {load.rejected_rows:,} rejected, listed in rejected_rows" if load.rejected_rows else ""
    run.tell(load.source, f"Loaded {load.file} ({load.accepted_rows:,} rows{left_out}).")


def hold(run: Run, load: Load, checks: Sequence[Check], reason: str) -> None:
    """Keep a load out until a person decides, or until its `audit_digest` changes."""
    state = audit_digest(run, load, loads.loads_as_of(run.db, load.source))
    loads.update_load(run.db, load.load_id, status="held", hold_reason=reason, audit_digest=state)
    loads.save_checks(run.db, load.load_id, checks, "audit")


def discard_as_duplicate(db: Database, load: Load, twin: Load) -> None:
    """Delete the rows of a load that only repeats its `twin`."""
    loads.discard_load(db, load.load_id, "duplicate")
    loads.update_load(db, load.load_id, message=f"It repeats load {twin.load_id}.", hold_reason=None)


def audit_digest(run: Run, load: Load, known: Sequence[Load]) -> str:
    """Return what a load's audit rests on. Later vintages than the next would have it repeated daily."""
    earlier = sum((each.known_at or date.min) <= (load.known_at or date.min) for each in known)
    others = known if load.rereads else known[: earlier + 1]
    return digest(run.source(load.source).model_dump(include=AUDIT_SETTINGS), ids_of(others))
