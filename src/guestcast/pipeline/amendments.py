"""What users say of stored work: a load was wrong, or an edition is the official one."""

from collections.abc import Sequence
from pathlib import PurePath

from guestcast.errors import UsageError
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.merging import merge_loads
from guestcast.pipeline.run import Run
from guestcast.warehouse import editions, loads
from guestcast.warehouse.database import transaction
from guestcast.warehouse.loads import Load

LOADS_LISTED = 10


def withdraw(run: Run, references: Sequence[str], undo: bool = False) -> None:
    """Forecast again at once, so that nothing published still rests on the loads."""
    chosen = dict.fromkeys(_find_load(run, each, "withdrawn" if undo else "accepted") for each in references)
    names = dict.fromkeys(load.source for load in chosen)
    with transaction(run.db):
        for load in chosen:
            run.source(load.source)  # refuses a source that is no longer configured, before the commit
            if undo:
                loads.reinstate_load(run.db, load.load_id)
            else:
                loads.retire_load(run.db, load.load_id, "withdrawn")
            run.tell(load.source, f"{'Reinstated' if undo else 'Withdrew'} load {load.load_id}, {load.file}.")
        for name in names:
            merge_loads(run.db, name)
    for name in names:
        refresh(run, name)


def release(run: Run, names: Sequence[str], run_id: str | None = None) -> None:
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


def _find_load(run: Run, reference: str, status: str) -> Load:
    """A file that was loaded several times means its last load."""
    candidates = [load for load in loads.read_loads(run.db) if load.status == status]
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
