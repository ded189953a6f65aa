"""The totals that the configuration declares."""

from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter

import numpy as np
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


class Declarations:
    """Puts the setting `totals` on the axes of one measure. Parts that the measure lacks are passed over."""

    def __init__(
        self, totals: dict[str, list[str]], axes: list[Axis], series: pd.Series, members: np.ndarray
    ) -> None:
        self._totals, self._axes, self._series = totals, axes, series
        self._own_names = dict(zip(series, members[:, 0].tolist(), strict=True)) if len(axes) == 1 else {}
        try:
            inner_first = [name for name in TopologicalSorter(totals).static_order() if name in totals]
        except CycleError as error:
            raise UsageError(f"The setting `totals` makes {error.args[1][0]} a part of itself.") from None
        self._pending = sorted(inner_first, key=lambda name: EVERYTHING in totals[name])

    def place_listed(self) -> None:
        """Place the totals that the file lists with all their parts."""
        for name in self._pending.copy():
            if any({name, *self._totals[name]} <= self._members(axis).keys() for axis in self._axes):
                self._place(name, self._totals[name])
                self._pending.remove(name)

    def place_rest(self) -> None:
        """Place the others."""
        for name in self._pending:
            self._place(name, self._totals[name])

    def pending_on(self, axis: Axis) -> set[int]:
        """Return the axis's members that are yet to be placed."""
        return {known[name] for name in self._pending if name in (known := self._members(axis))}

    def _members(self, axis: Axis) -> dict[str, int]:
        """An axis's members by label, and by the name of their one series."""
        return self._own_names | axis.numbers()

    def _place(self, name: str, parts: list[str]) -> None:
        members = [self._members(axis) for axis in self._axes]
        # Everything is on the axis that still has most members without a total.
        axis, known = max(
            zip(self._axes, members, strict=True),
            key=lambda pair: (len({name, *parts} & pair[1].keys()), pair[0].summable, len(pair[0].tops())),
        )
        if strays := [
            part
            for part in parts
            if part not in known and any(part in other for other in (self._series.array, *members))
        ]:
            raise UsageError(
                f'The parts of {name} in `totals` come from more than one column, as "{strays[0]}" shows. '
                f"List values of one column, such as {axis.column}."
            )
        if not parts and name in known:
            axis.apart.add(known[name])
        listed = [known[part] for part in parts if part in known]
        if EVERYTHING in parts:
            listed = [top for top in axis.tops() if top != known.get(name)]
        if not listed:
            return
        total = known[name] if name in known else axis.new_member(name)
        if not axis.is_total(total):
            under = {lower for part in listed for lower in axis.below(part)[1:]}
            # The user knows that these are disjoint, whatever their values suggest.
            axis.apart -= {total, *listed, *under}
            axis.add_total(total, [part for part in dict.fromkeys(listed) if part not in under])
        elif EVERYTHING not in parts:
            raise UsageError(
                f"The file's columns already say what {name} holds. Give the total another name."
            )
