"""Write, audit, publish: a staged load is merged in a transaction, which is undone if the audit fails."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

import pandas as pd

from guestcast.contracts import Check
from guestcast.errors import RefusedFileError
from guestcast.pipeline.late_exports import TrialMerge, late_among
from guestcast.pipeline.merging import merge_loads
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
    """Undoes a merge. It carries the load's checks, and the reason to hold it."""

    def __init__(self, load: Load, checks: list[Check], cause: str) -> None:
        super().__init__(f"{cause} To go on without it, run `guestcast withdraw {load.load_id}`.")
        self.checks = checks


def audit_loads(run: Run, name: str) -> None:
    """Accept or hold each staged load of a source, and audit a held one again if anything has changed.

    New files come before readings under new settings, since they show whether the old settings were right.
    """
    while due := _due_for_audit(run, name):
        if due[0].rereads:
            audit_rereadings(run, name, list(takewhile(lambda load: load.rereads, due)))
        elif len(late := late_among(run.db, due)) > 1:
            _audit_late_exports(run, name, [load for load in late if not _is_duplicate(run, load)])
        elif not _is_duplicate(run, due[0]):
            _audit_new_file(run, due[0])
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
    # Files with known names go in vintage order: one audited out of order makes all history merge again.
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


def _audit_new_file(run: Run, load: Load) -> None:
    source = run.source(load.source)
    layouts = _stored_layouts(run, load.source)
    merge = partial(KINDS[source.kind](run.db).merge, source=source)
    try:
        with transaction(run.db):
            mark_accepted(run.db, load)
            record_accepted(run, load, _passed_checks(run, load, layouts, merge))
    except _FailedAuditError as failure:
        with transaction(run.db):
            hold(run, load, failure.checks, str(failure))


def _audit_late_exports(run: Run, name: str, late: Sequence[Load]) -> None:
    if not late:
        return
    trial, passed = TrialMerge(run.db, late), []
    with transaction(run.db):
        for load in late:
            try:
                checks = _passed_checks(run, load, _stored_layouts(run, name), trial.differences)
            except _FailedAuditError as failure:
                hold(run, load, failure.checks, str(failure))
            else:
                mark_accepted(run.db, load)
                trial.keep()
                passed.append((load, checks))
        merge_loads(run.db, name)
        for load, checks in passed:
            record_accepted(run, load, checks)


def _stored_layouts(run: Run, name: str) -> list[dict[str, Any]]:
    return loads.read_layouts(run.db, loads.loads_as_of(run.db, name))


def _passed_checks(
    run: Run, load: Load, layouts: list[dict[str, Any]], merge: Callable[[Load], pd.DataFrame]
) -> list[Check]:
    """Check the differences that `merge` gives for a load, and raise _FailedAuditError unless all pass."""
    # Great Expectations takes seconds to import, which a run with nothing new is spared.
    from guestcast.expectations import audit

    source = run.source(load.source)
    vintages = KINDS[source.kind](run.db)
    layout = vintages.remembered([load])
    changed_meaning = audit.check_meaning(layouts, layout)
    try:
        differences = audit.with_caption(merge(load), layouts, layout)
        checks = audit.check_differences(differences, source)
        if source.expectations:
            checks += audit.check_expectations(source.expectations, vintages.rows(load), differences)
    except RefusedFileError as refusal:  # it cannot be merged at all
        raise _FailedAuditError(load, changed_meaning, capitalised(str(refusal))) from refusal
    if failed := changed_meaning + [check for check in checks if not check.passed][:1]:
        as_it_is = f"If it is right as it is, run `guestcast accept {load.load_id}`."
        cause = " ".join([*(check.detail for check in failed), as_it_is])
        raise _FailedAuditError(load, changed_meaning + checks, cause)
    return checks
