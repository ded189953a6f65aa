"""The audit of stored files that were read again under new settings.

New settings may correct a misreading, or may follow a change in later files. Only the first counts.
"""

from collections.abc import Sequence

from guestcast.contracts import Check
from guestcast.pipeline.merging import merge_loads
from guestcast.pipeline.run import Run
from guestcast.pipeline.verdicts import discard_as_duplicate, hold, mark_accepted, record_accepted
from guestcast.pipeline.vintages import KINDS
from guestcast.warehouse import loads
from guestcast.warehouse.database import transaction
from guestcast.warehouse.loads import Load


def audit_rereadings(run: Run, name: str, due: Sequence[Load]) -> None:
    """Accept, hold or skip each new reading. They are merged once, since that may take all of the history."""
    with transaction(run.db):
        outcomes = [(load, _audit(run, load)) for load in due]
        merge_loads(run.db, name)
        for load, checks in outcomes:
            if checks is not None:
                record_accepted(run, load, checks)


def skip_unreadable(run: Run, refused: Load) -> None:
    """Let a file's earlier reading stand, if the settings that refuse it were made for later files."""
    if _files_with_other_settings(run, refused):
        with transaction(run.db):
            _skip(run, refused, "cannot read it")


def _audit(run: Run, load: Load) -> list[Check] | None:
    """Returns the checks of a reading that is marked as accepted, and None for any other."""
    from guestcast.expectations.audit import check_differences

    source = run.source(load.source)
    vintages = KINDS[source.kind](run.db)
    earlier = next(each for each in loads.read_loads(run.db, load.source) if each.load_id == load.rereads)
    if earlier.status != "accepted" or _reads_alike(run, earlier, load):
        discard_as_duplicate(run.db, load, earlier)
        return None
    checks = check_differences(vintages.compare(earlier, load, source), source, only_restatements=True)
    failed = [check for check in checks if not check.passed]
    later = _files_with_other_settings(run, load)
    lost = vintages.names([earlier]) - vintages.names([load])
    is_redated = load.dated and load.known_at != earlier.known_at
    accept = f"run `guestcast accept {load.load_id}`"
    if later and (failed or is_redated or lost & vintages.names(later)):
        _skip(run, load, "would change it", f"If they are right for it, {accept}.")
    elif failed:
        reason = (
            f"The new settings change {failed[0].failing_rows:,} of the figures that it gave before. If it "
            f"was misread then, {accept}; if they are only for later files, "
            f"`guestcast withdraw {load.load_id}`."
        )
        hold(run, load, checks, reason)
    else:
        mark_accepted(run.db, load)
        return checks
    return None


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
    loads.update_load(run.db, load.load_id, status="skipped", hold_reason=remedy)
    run.tell(load.source, " ".join(filter(None, [sentence, remedy])))
