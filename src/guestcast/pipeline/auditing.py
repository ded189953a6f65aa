"""Write, audit, publish: a staged load is merged in a transaction, which is undone if the audit fails."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from guestcast.contracts import Check
from guestcast.errors import RefusedFileError
from guestcast.pipeline.ordering import after_undated_loads, twin_of
from guestcast.pipeline.rereading import audit_rereadings, skip_unreadable
from guestcast.pipeline.run import Run
from guestcast.pipeline.verdicts import (
    audit_digest,
    discard_as_duplicate,
    hold,
    mark_accepted,
    record_accepted,
)
from guestcast.pipeline.vintages import KINDS
from guestcast.sources.release_dates import undated_name
from guestcast.warehouse import loads
from guestcast.warehouse.database import Database, transaction
from guestcast.warehouse.loads import Load
from guestcast.wording import capitalised


class _FailedAuditError(Exception):
    """Undoes the merge. It carries one load's checks, and the sentences on those that failed."""

    def __init__(self, checks: list[Check], cause: str) -> None:
        super().__init__(cause)
        self.checks = checks


def audit_loads(run: Run, name: str) -> None:
    """Accept or hold each staged load of a source, and audit a held one again if anything has changed.

    New files come before readings under new settings, since they show whether the old settings were right.
    """
    vintages = KINDS[run.source(name).kind](run.db)
    while due := _due_for_audit(run, name):
        if due[0].rereads:
            audit_rereadings(run, name, list(takewhile(lambda load: load.rereads, due)))
        elif new := [load for load in vintages.merged_together(due) if not _is_duplicate(run, load)]:
            _audit_new_files(run, new)
    for load in stopped_loads(run.db, name, run.run_id):
        if load.status == "refused" and load.rereads:
            skip_unreadable(run, load)
    for load in loads.read_loads(run.db, name, "held"):
        if load.last_run_id != run.run_id:
            with transaction(run.db):
                loads.update_load(run.db, load.load_id, last_run_id=run.run_id)


def stopped_loads(db: Database, name: str, run_id: str) -> list[Load]:
    """Return the source's loads that were refused or held in a run, for the first time or again."""
    return [load for load in loads.read_loads(db, name, "refused", "held") if load.last_run_id == run_id]


def _due_for_audit(run: Run, name: str) -> list[Load]:
    waiting = loads.read_loads(run.db, name, "staged", "held")
    if not waiting:
        return []
    known = loads.loads_as_of(run.db, name)
    due = [
        load
        for load in waiting
        if load.status == "staged" or load.audit_digest != audit_digest(run, load, known)
    ]
    # Of two files of one day or last month, that named like the earlier ones is likelier the source's own.
    # Its own files go in the order of their vintages, since one that goes under another has all merged again.
    usual = {undated_name(load.file) for load in known}
    usual_ends = {load.window_end for load in due if undated_name(load.file) in usual}

    def order(load: Load) -> tuple[object, ...]:
        is_stranger = undated_name(load.file) not in usual
        step = (
            load.status == "held",
            load.rereads is not None,
            is_stranger and load.window_end in usual_ends,
        )
        return step, load.known_at, is_stranger, load.window_end, load.file

    return sorted(due, key=order)


def _is_duplicate(run: Run, load: Load) -> bool:
    known = loads.loads_as_of(run.db, load.source)
    settled = loads.read_loads(run.db, load.source, "accepted", "withdrawn", "duplicate")
    withdrawn = [each for each in settled if each.status == "withdrawn" and not each.rereads]
    new_name = all(each.file != load.file for each in settled)
    if twin := twin_of(after_undated_loads(load, known), withdrawn + known, new_name):
        with transaction(run.db):
            discard_as_duplicate(run.db, load, twin)
        run.tell(load.source, f"{load.file} repeats {twin.file}.")
    return twin is not None


def _audit_new_files(run: Run, new: Sequence[Load]) -> None:
    """Accept loads by one merge. If that fails, try each half, and hold a load that fails alone."""
    # Great Expectations takes seconds to import, which a run with nothing new is spared.
    from guestcast.expectations.audit import check_meaning

    first = new[0]
    vintages = KINDS[run.source(first.source).kind](run.db)
    layouts = loads.read_layouts(run.db, loads.loads_as_of(run.db, first.source))
    try:
        with transaction(run.db):
            _merge_and_check(run, new, layouts)
        return
    except _FailedAuditError as failure:
        checks = failure.checks
        reason = f"{failure} If it is right as it is, run `guestcast accept {first.load_id}`."
    except RefusedFileError as refusal:  # it cannot be merged at all
        checks, reason = check_meaning(layouts, vintages.remembered([first])), capitalised(str(refusal))
    if half := len(new) // 2:
        _audit_new_files(run, new[:half])
        _audit_new_files(run, new[half:])
    else:
        without_it = f"To go on without it, run `guestcast withdraw {first.load_id}`."
        with transaction(run.db):
            hold(run, first, checks, f"{reason} {without_it}")


def _merge_and_check(run: Run, new: Sequence[Load], layouts: list[dict[str, Any]]) -> None:
    """Accept the loads, or raise _FailedAuditError. `layouts` are those of the stored ones."""
    from guestcast.expectations import audit

    source = run.source(new[0].source)
    vintages = KINDS[source.kind](run.db)
    for load in new:
        mark_accepted(run.db, load)
    passed = []
    for load, differences in zip(new, vintages.merge(new, source), strict=True):
        layout = vintages.remembered([load])
        changed_meaning = audit.check_meaning(layouts, layout)
        captioned = audit.with_caption(differences, layouts, layout)
        checks = audit.check_differences(captioned, source)
        if source.expectations:
            checks += audit.check_expectations(source.expectations, vintages.rows(load), captioned)
        if failed := changed_meaning + [check for check in checks if not check.passed][:1]:
            raise _FailedAuditError(changed_meaning + checks, " ".join(check.detail for check in failed))
        passed.append((load, checks))
    for load, checks in passed:
        record_accepted(run, load, checks)
