"""The totals that the configuration declares."""

from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter

import pandas as pd

from guestcast.errors import UsageError
from guestcast.hierarchy.axis import Axis
from guestcast.settings.outlook import Totals
from guestcast.sources.aliases import SEPARATOR

EVERYTHING = "*"


def unknown_name(name: str, known: list[str]) -> str:
    """Return the end of a sentence that rejects a name."""
    close = get_close_matches(name, known, n=1)
    return f'"{name}", which the source does not have.' + (f' Did you mean "{close[0]}"?' if close else "")


def check_names(source: Totals, series: pd.Series, dimensions: pd.DataFrame | None) -> None:
    """Raise UsageError if `totals` or `never_sum` names something that the source lacks."""
    table = pd.DataFrame() if dimensions is None else dimensions.drop(columns="series")
    for column in source.never_sum:
        if column not in table:
            raise UsageError(f"`never_sum` names the column {unknown_name(column, table.columns.tolist())}")
    if not source.totals:
        return
    known = {
        *series,
        *table.fillna("").to_numpy().ravel(),
        *(name for name in source.totals if source.totals[name]),
    }
    for total, parts in source.totals.items():
        for part in parts or [total]:
            # A label that several regions share is told apart as `North / Other`.
            if part != EVERYTHING and part not in known and not known.issuperset(part.split(SEPARATOR)):
                raise UsageError(f"`totals` names {unknown_name(part, sorted(known))}")


def in_order(totals: dict[str, list[str]]) -> list[str]:
    """Return the declared totals' names, with inner totals first and those of everything last."""
    try:
        ordered = [name for name in TopologicalSorter(totals).static_order() if name in totals]
    except CycleError as error:
        raise UsageError(f"The setting `totals` makes {error.args[1][0]} a part of itself.") from None
    return sorted(ordered, key=lambda name: EVERYTHING in totals[name])


def members_by_name(axis: Axis, series: dict[str, int]) -> dict[str, int]:
    """Return an axis's members by label, and by the name of their one series."""
    return series | {label: member for member, label in enumerate(axis.labels)}


def declare(
    name: str, parts: list[str], axes: list[Axis], members: list[dict[str, int]], series: set[str]
) -> None:
    """Add a total to the axis that has its parts. Parts that this measure lacks are passed over."""
    # Everything is on the axis that still has most members without a total.
    axis, known = max(
        zip(axes, members, strict=True),
        key=lambda pair: (len({name, *parts} & pair[1].keys()), pair[0].summable, len(pair[0].tops())),
    )
    if not parts:
        axis.apart.update([known[name]] if name in known else [])
        return
    for part in parts:
        if part not in known and (part in series or any(part in other for other in members)):
            raise UsageError(
                f'The parts of {name} in `totals` come from more than one column, as "{part}" shows. '
                f"List values of one column, such as {axis.column}."
            )
    listed = [known[part] for part in parts if part in known]
    if EVERYTHING in parts:
        listed = [top for top in axis.tops() if top != known.get(name)]
    if not listed:
        return
    if name not in known:
        known[name] = axis.new_member(name)
    total = known[name]
    if axis.is_total(total):
        if EVERYTHING in parts:
            return
        raise UsageError(f"The file's columns already say what {name} holds. Give the total another name.")
    under = {lower for part in listed for lower in axis.below(part)[1:]}
    # The user knows that these are disjoint, whatever their values suggest.
    axis.apart -= {total, *listed, *under}
    axis.add_total(total, [part for part in dict.fromkeys(listed) if part not in under])
