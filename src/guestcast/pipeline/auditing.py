"""Write, audit, publish: a staged load is merged in a transaction, which is undone if the audit fails."""

from collections.abc import Sequence
from datetime import date

from guestcast.contracts import Check
from guestcast.errors import RefusedFileError
from guestcast.pipeline.digests import digest
from guestcast.pipeline.merging import merge_loads
from guestcast.pipeline.ordering import after_undated_loads, twin_of
from guestcast.pipeline.run import Run
from guestcast.pipeline.vintages import KINDS
from guestcast.settings.auditing import Auditing
from guestcast.sources.release_dates import undated_name
from guestcast.warehouse import loads
from guestcast.warehouse.database import Database, transaction
from guestcast.warehouse.loads import Load, ids_of
from guestcast.wording import capitalised

AUDIT_SETTINGS = {*Auditing.model_fields, "aliases", "measures"}


class _FailedAuditError(Exception):
    """Undoes the merge."""


def audit_loads(run: Run, name: str) -> None:
    """Accept or hold each staged load of a source, and audit a held one again if anything has changed.

    New files come before readings under new settings, since they show whether the old settings were right.
    """
    while load := _next_to_audit(run, name):
        if load.rereads:
            _audit_rereading(run, load)
        elif not _is_duplicate(run, load):
            _audit_new_file(run, load)
    for load in stopped_loads(run.db, name, run.run_id):
        if load.status == "refused" and load.rereads and _files_with_other_settings(run, load):
            _skip(run, load, "cannot read it")
    for load in loads.read_loads(run.db, name, "held"):
        if load.last_run_id != run.run_id:
            with transaction(run.db):
                loads.update_load(run.db, load.load_id, last_run_id=run.run_id)


def stopped_loads(db: Database, name: str, run_id: str) -> list[Load]:
    """Return the source's loads that were refused or held in a run, for the first time or again."""
    return [load for load in loads.read_loads(db, name, "refused", "held") if load.last_run_id == run_id]


def mark_accepted(db: Database, load: Load) -> None:
    """Make a load count, in place of its file's earlier reading. `merge_loads` follows in the transaction."""
    if load.rereads:
        loads.retire_load(db, load.rereads, "replaced")
    known_at = after_undated_loads(load, loads.loads_as_of(db, load.source)).known_at
    loads.update_load(db, load.load_id, status="accepted", known_at=known_at)


def _next_to_audit(run: Run, name: str) -> Load | None:
    waiting = loads.read_loads(run.db, name, "staged", "held")
    if not waiting:
        return None
    known = loads.loads_as_of(run.db, name)
    due = [
        load
        for load in waiting
        if load.status == "staged" or load.audit_digest != _audit_digest(run, load, known)
    ]
    # Of two files of one day or last month, that named like the earlier ones is likelier the source's own.
    usual = {undated_name(load.file) for load in known[-1:]}
    usual_ends = {load.window_end for load in due if undated_name(load.file) in usual}

    def order(load: Load) -> tuple[object, ...]:
        is_stranger = undated_name(load.file) not in usual
        step = (
            load.status == "held",
            load.rereads is not None,
            is_stranger and load.window_end in usual_ends,
        )
        return step, load.known_at, is_stranger, load.window_end, load.file

    return min(due, key=order, default=None)


def _audit_digest(run: Run, load: Load, known: Sequence[Load]) -> str:
    """What a load's audit rests on. Later vintages than the next would only make it be repeated daily."""
    earlier = sum((each.known_at or date.min) <= (load.known_at or date.min) for each in known)
    others = known if load.rereads else known[: earlier + 1]
    return digest(run.source(load.source).model_dump(include=AUDIT_SETTINGS), ids_of(others))


def _is_duplicate(run: Run, load: Load) -> bool:
    known = loads.loads_as_of(run.db, load.source)
    settled = loads.read_loads(run.db, load.source, "accepted", "withdrawn", "duplicate")
    withdrawn = [each for each in settled if each.status == "withdrawn" and not each.rereads]
    new_name = all(each.file != load.file for each in settled)
    if twin := twin_of(after_undated_loads(load, known), withdrawn + known, new_name):
        _discard_as_duplicate(run, load, twin)
        run.tell(load.source, f"{load.file} repeats {twin.file}.")
    return twin is not None


def _discard_as_duplicate(run: Run, load: Load, twin: Load) -> None:
    with transaction(run.db):
        loads.discard_load(run.db, load.load_id, "duplicate")
        loads.update_load(run.db, load.load_id, message=f"It repeats load {twin.load_id}.", hold_reason=None)


def _audit_new_file(run: Run, load: Load) -> None:
    # Great Expectations takes seconds to import, which a run with nothing new is spared.
    from guestcast.expectations.audit import (
        check_differences,
        check_expectations,
        check_meaning,
        with_caption,
    )

    source = run.source(load.source)
    vintages = KINDS[source.kind](run.db)
    layouts = loads.read_layouts(run.db, loads.loads_as_of(run.db, load.source))
    layout = vintages.remembered([load])
    checks = check_meaning(layouts, layout)
    without_it = f"To go on without it, run `guestcast withdraw {load.load_id}`."
    try:
        with transaction(run.db):
            mark_accepted(run.db, load)
            differences = with_caption(vintages.merge(load, source), layouts, layout)
            found = check_differences(differences, source)
            if source.expectations:
                found += check_expectations(source.expectations, vintages.rows(load), differences)
            if checks or not all(check.passed for check in found):
                raise _FailedAuditError
            _record_accepted(run, load, found)
    except _FailedAuditError:
        cause = " ".join(check.detail for check in checks + [each for each in found if not each.passed][:1])
        as_it_is = f"If it is right as it is, run `guestcast accept {load.load_id}`."
        _hold(run, load, checks + found, f"{cause} {as_it_is} {without_it}")
    except RefusedFileError as refusal:  # it cannot be merged at all
        _hold(run, load, checks, f"{capitalised(str(refusal))} {without_it}")


def _audit_rereading(run: Run, load: Load) -> None:
    """New settings may correct a misreading, or may follow a change in later files. Only the first counts."""
    from guestcast.expectations.audit import check_differences

    source = run.source(load.source)
    vintages = KINDS[source.kind](run.db)
    earlier = next(each for each in loads.read_loads(run.db, load.source) if each.load_id == load.rereads)
    if earlier.status != "accepted" or _reads_alike(run, earlier, load):
        _discard_as_duplicate(run, load, earlier)
        return
    checks = check_differences(vintages.compare(earlier, load, source), source, only_restatements=True)
    failed = [check for check in checks if not check.passed]
    later = _files_with_other_settings(run, load)
    lost = vintages.names([earlier]) - vintages.names([load])
    is_redated = load.dated and load.known_at != earlier.known_at
    if later and (failed or is_redated or lost & vintages.names(later)):
        _skip(
            run, load, "would change it", f"If they are right for it, run `guestcast accept {load.load_id}`."
        )
    elif failed:
        _hold(
            run,
            load,
            checks,
            f"The new settings change {failed[0].failing_rows:,} of the figures that it gave before. "
            f"If it was misread then, run `guestcast accept {load.load_id}`; "
            f"if they are only for later files, `guestcast withdraw {load.load_id}`.",
        )
    else:
        with transaction(run.db):
            mark_accepted(run.db, load)
            merge_loads(run.db, load.source)
            _record_accepted(run, load, checks)


def _reads_alike(run: Run, earlier: Load, later: Load) -> bool:
    """An export that has passed the audit as the whole of the books stays so under `changes_only`."""
    was_audited = earlier.description_digest is not None and earlier.hold_reason is None
    was_proved = was_audited and earlier != loads.loads_as_of(run.db, earlier.source)[0]
    return (
        earlier.content_digest == later.content_digest
        and earlier.description_digest == later.description_digest
        and (earlier.scope == later.scope or was_proved)
        and (earlier.known_at == later.known_at or not later.dated)
    )


def _files_with_other_settings(run: Run, rereading: Load) -> list[Load]:
    """The files that have passed the audit since this one did, under settings that read it otherwise."""
    recorded = loads.read_loads(run.db, rereading.source)
    alike = {
        load.layout_digest
        for load in recorded
        if load.load_id == rereading.rereads
        or (load.rereads == rereading.rereads and load.status == "duplicate")
    }
    later = [
        load for load in recorded if load.status == "accepted" and load.load_id > (rereading.rereads or 0)
    ]
    return [load for load in later if not load.rereads and load.layout_digest not in alike]


def _skip(run: Run, load: Load, problem: str, remedy: str | None = None) -> None:
    sentence = f"{load.file} stays as it was read: the new settings are for later files, and {problem}."
    with transaction(run.db):
        loads.update_load(run.db, load.load_id, status="skipped", hold_reason=remedy)
    run.tell(load.source, " ".join(filter(None, [sentence, remedy])))


def _hold(run: Run, load: Load, checks: Sequence[Check], reason: str) -> None:
    state = _audit_digest(run, load, loads.loads_as_of(run.db, load.source))
    with transaction(run.db):
        loads.update_load(run.db, load.load_id, status="held", hold_reason=reason, audit_digest=state)
        loads.save_checks(run.db, load.load_id, checks, "audit")


def _record_accepted(run: Run, load: Load, checks: Sequence[Check]) -> None:
    loads.update_load(run.db, load.load_id, hold_reason=None, last_run_id=run.run_id)
    loads.save_checks(run.db, load.load_id, checks, "audit")
    left_out = f"; {load.rejected_rows:,} rejected, listed in rejected_rows" if load.rejected_rows else ""
    run.tell(load.source, f"Loaded {load.file} ({load.accepted_rows:,} rows{left_out}).")
