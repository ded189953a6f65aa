"""What users say of stored work: a load was wrong or right after all, or an edition is the official one."""

from collections.abc import Sequence
from pathlib import PurePath

from guestcast.errors import UsageError
from guestcast.pipeline.auditing import audit_loads, stopped_loads
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.merging import merge_loads
from guestcast.pipeline.monitor import watch_source
from guestcast.pipeline.run import Run
from guestcast.pipeline.verdicts import mark_accepted
from guestcast.warehouse import editions, loads, runs
from guestcast.warehouse.database import transaction
from guestcast.warehouse.loads import Load, Status, ids_of
from guestcast.wording import listing

LOADS_LISTED = 10


def accept(run: Run, references: Sequence[str]) -> None:
    """Make held loads count after all, and forecast again. A reference is a load_id or a file's name."""
    stopped = loads.read_loads(run.db, None, "held", "removed", "skipped")
    chosen = _chosen(run, references, [load for load in stopped if load.hold_reason], "held")
    with transaction(run.db):
        for load in sorted(chosen, key=lambda load: (load.known_at, load.load_id)):
            if load.rereads and load.rereads not in ids_of(loads.loads_as_of(run.db, load.source)):
                raise UsageError(f"Load {load.load_id} corrects load {load.rereads}, which no longer counts.")
            mark_accepted(run.db, load)
            run.tell(load.source, f"Accepted load {load.load_id}, {load.file}.")
        _merge(run, chosen)
    _forecast_again(run, chosen)


def withdraw(run: Run, references: Sequence[str], undo: bool = False) -> None:
    """Take back accepted or held loads, or with `undo` reinstate withdrawn ones, and forecast again."""
    statuses: tuple[Status, ...] = ("withdrawn",) if undo else ("accepted", "held")
    chosen = _chosen(run, references, loads.read_loads(run.db, None, *statuses), " or ".join(statuses))
    with transaction(run.db):
        for load in chosen:
            if undo:
                loads.reinstate_load(run.db, load.load_id)
            else:
                loads.retire_load(run.db, load.load_id, "withdrawn")
            run.tell(load.source, f"{'Reinstated' if undo else 'Withdrew'} load {load.load_id}, {load.file}.")
        _merge(run, chosen)
    _forecast_again(run, chosen)


def release(run: Run, names: Sequence[str], run_id: str | None = None) -> None:
    """Mark the sources' current editions, or those of one run, as official."""
    with transaction(run.db):
        for name in names or run.workspace.configuration.sources:
            run.source(name)
            current = editions.current_edition(run.db, name)
            chosen = run_id or (current.run_id if current else "")
            if origin := editions.release_edition(run.db, name, chosen):
                run.tell(name, f"Edition {chosen}, from {origin}, is official. Changes are measured from it.")
            elif names:
                raise UsageError(f"{name} has no published edition {chosen}".strip() + ".")
        if not run.journal.news:
            raise UsageError("There is no such edition to release. The `editions` table lists them.")


def _chosen(run: Run, references: Sequence[str], candidates: Sequence[Load], status: str) -> list[Load]:
    """The loads referred to. Files that one change of settings has held go together, or history would mix."""
    found = [_find_load(run, reference, candidates, status) for reference in references]
    for load in found:
        run.source(load.source)  # refuses a source that is no longer configured

    def change_of(load: Load) -> tuple[str, str] | None:
        return (load.source, load.layout_digest) if load.rereads and load.status == "held" else None

    changes = set(map(change_of, found)) - {None}
    return list(dict.fromkeys(found + [load for load in candidates if change_of(load) in changes]))


def _merge(run: Run, changed: Sequence[Load]) -> None:
    for name in dict.fromkeys(load.source for load in changed):
        merge_loads(run.db, name)


def _forecast_again(run: Run, changed: Sequence[Load]) -> None:
    """At once, so that what is published follows. A source's failure ends with its last hold."""
    for name in dict.fromkeys(load.source for load in changed):
        audit_loads(run, name)
        refresh(run, name)
        if held := loads.read_loads(run.db, name, "held"):
            run.tell(name, f"Still held: {listing(f'load {load.load_id} ({load.file})' for load in held)}.")
        runs_held = {load.last_run_id for load in changed if (load.source, load.status) == (name, "held")}
        if runs_held and not held and not any(stopped_loads(run.db, name, each) for each in runs_held):
            with transaction(run.db):
                runs.record_visit(run.db, name, None)
            watch_source(run, name)


def _find_load(run: Run, reference: str, candidates: Sequence[Load], status: str) -> Load:
    """A file that was loaded several times means its last load."""
    path = (run.workspace.folder / reference).resolve()
    found = [
        load
        for load in candidates
        if reference in (str(load.load_id), load.file, PurePath(load.file).name)
        or path == run.workspace.folder / load.file
    ]
    if len({(load.source, load.file) for load in found}) == 1:
        return found[-1]
    listed = (found or candidates)[-LOADS_LISTED:]
    problem = (
        f"Several {status} loads match {reference}" if found else f"No {status} load matches {reference}"
    )
    choices = "".join(f"\n  {load.load_id}  {load.source}  {load.file}" for load in listed)
    raise UsageError(f"{problem}.{' Give one of these numbers:' if choices else ''}{choices}")
