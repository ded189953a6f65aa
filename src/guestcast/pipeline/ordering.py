"""Where a new file belongs among a source's loads, when names and dates do not settle it.

Accepted loads are given from the oldest vintage to the newest, after any withdrawn ones.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from guestcast.pipeline.merging import merge_loads
from guestcast.pipeline.run import Run
from guestcast.warehouse.database import transaction
from guestcast.warehouse.loads import Load, loads_as_of, read_loads, update_load


def day_of_undated_file(run: Run, name: str) -> date:
    """Return the day that an undated file counts from: the run's, or a later one that puts it on top."""
    return max([run.as_of, *(load.known_at or date.min for load in loads_as_of(run.db, name))])


def mend_future_dates(run: Run, name: str) -> None:
    """Move to today the undated files that were loaded under a clock that ran ahead.

    If a file's own date or months are after today too, it is this run's clock that is behind.
    """
    today, stored = run.workspace.today(), read_loads(run.db, name, "accepted", "held", "staged")
    ahead = [load for load in stored if (load.known_at or today) > today]
    if ahead and not any(load.dated or (load.window_end or today) >= today.replace(day=1) for load in ahead):
        with transaction(run.db):
            for load in ahead:
                update_load(run.db, load.load_id, known_at=today)
            merge_loads(run.db, name)


def after_undated_loads(load: Load, known: Sequence[Load]) -> Load:
    """Return a dated load with a `known_at` that lets it revise the undated ones.

    Those count from the day they were read, which may be after a later file's release.
    """
    if not load.dated or _is_overtaken(load, known):
        return load
    undated = [each for each in known if not each.dated]
    return replace(load, known_at=max(each.known_at or date.min for each in (load, *undated)))


def twin_of(load: Load, stored: Sequence[Load], new_name: bool) -> Load | None:
    """Return the earlier load that this one only repeats, if there is one.

    A dated file has its own place among the vintages, and an undated one goes on top. There, repeating an
    older load is the publisher's revert, unless it is one more copy of a file withdrawn or overtaken.
    """
    rivals = [each for each in stored if not load.dated or each.known_at == load.known_at]
    accepted = [each for each in rivals if each.status == "accepted"]
    alike = [each for each in rivals if each.content_digest == load.content_digest]
    if not alike:
        return None
    twin = alike[-1]
    # The same figures under a corrected grouping are news.
    on_top = twin in accepted[-1:] and twin.description_digest == load.description_digest
    outdated = twin.status == "withdrawn" or _is_overtaken(load, accepted)
    return twin if on_top or (new_name and outdated) else None


def _is_overtaken(load: Load, accepted: Sequence[Load]) -> bool:
    return any((each.window_end or date.min) > (load.window_end or date.min) for each in accepted)
