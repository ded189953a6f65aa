"""Where a new file belongs among a source's loads, when names and dates do not settle it.

Accepted loads are given from the oldest vintage to the newest, after any withdrawn ones.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from guestcast.warehouse.loads import Load


def after_undated_loads(load: Load, known: Sequence[Load]) -> Load:
    """An undated file counts from the day it was read, which must not hide a later release's revisions."""
    if not load.dated or _is_overtaken(load, known):
        return load
    undated = [each for each in known if not each.dated]
    return replace(load, known_at=max(each.known_at or date.min for each in (load, *undated)))


def twin_of(load: Load, stored: Sequence[Load], new_name: bool) -> Load | None:
    """The earlier load that this one only repeats.

    A dated file has its own place among the vintages, and an undated one goes on top. There, repeating an
    older load is the publisher's revert, unless it is one more copy of a file withdrawn or overtaken.
    """
    rivals = [each for each in stored if not load.dated or each.known_at == load.known_at]
    accepted = [each for each in rivals if each.status == "accepted"]
    alike = [each for each in rivals if each.content_digest == load.content_digest]
    if not alike:
        return None
    twin = alike[-1]
    on_top = twin in accepted[-1:]
    outdated = twin.status == "withdrawn" or _is_overtaken(load, accepted)
    return twin if on_top or (new_name and outdated) else None


def _is_overtaken(load: Load, accepted: Sequence[Load]) -> bool:
    return any((each.window_end or date.min) > (load.window_end or date.min) for each in accepted)
