"""One measure's axes, with the totals that its values, its columns and the settings put on them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from guestcast.hierarchy import declared, names
from guestcast.hierarchy.axis import Axis
from guestcast.hierarchy.cells import Cells
from guestcast.hierarchy.dimensions import axes_of
from guestcast.hierarchy.evidence import evidence_for
from guestcast.hierarchy.overlaps import is_plain_list, set_versions_apart, unnamed_whole
from guestcast.hierarchy.recognition import borrow_subtotals, recognise_totals
from guestcast.settings.outlook import Totals


@dataclass
class Hints:
    """What the rest of the file says about a measure's series."""

    months: pd.DatetimeIndex
    dimensions: pd.DataFrame | None
    shared_series: np.ndarray  # the names that have several measures
    axes: dict[str, Axis] = field(default_factory=dict)  # by column, as the fullest measure has them


def discover_totals(
    series: pd.Series, values: np.ndarray, source: Totals, hints: Hints
) -> tuple[Cells, np.ndarray]:
    """Return the crossed axes of one measure's series, and each series' member on each."""
    axes, members, from_columns = axes_of(series, hints.dimensions, source.never_sum)
    shared = series.isin(hints.shared_series).to_numpy()
    own_names = dict(zip(series, members[:, 0].tolist(), strict=True)) if len(axes) == 1 else {}
    by_name = [declared.members_by_name(axis, own_names) for axis in axes]
    pending = declared.in_order(source.totals)
    # A declared subtotal that the file lists is placed first, so that recognition can build on it.
    for name in [name for name in pending if _is_listed(name, source.totals[name], by_name)]:
        declared.declare(name, source.totals[name], axes, by_name, set(series))
        pending.remove(name)
    for place, axis in enumerate(axes):
        if source.find_totals:
            others = np.delete(members, place, axis=1)
            evidence = evidence_for(values, members[:, place], others, len(axis.labels))
            set_versions_apart(axis, evidence, is_crossed=len(axes) > 1)
            if axis.summable:
                if axis.column in hints.axes:
                    borrow_subtotals(axis, evidence, hints.axes[axis.column])
                whole = unnamed_whole(axis, evidence, _sole_member(axes, members, place, shared))
                left_alone = {by_name[place][name] for name in pending if name in by_name[place]}
                recognise_totals(axis, evidence, left_alone, whole)
        if from_columns and is_plain_list(axis):
            by_name[place].setdefault("Total", root := axis.new_member("Total"))
            axis.add_total(root, [top for top in axis.tops() if top != root])
    for name in pending:
        declared.declare(name, source.totals[name], axes, by_name, set(series))
    return Cells(axes), members


def _is_listed(name: str, parts: list[str], by_name: list[dict[str, int]]) -> bool:
    return any(all(member in known for member in [name, *parts]) for known in by_name)


def _sole_member(axes: list[Axis], members: np.ndarray, place: int, shared: np.ndarray) -> int | None:
    """The one member of an axis for which the file gives the other axes' grand totals, or other measures."""
    is_margin = np.zeros(len(members), bool)
    for other, axis in enumerate(axes):
        if other != place:
            is_margin |= np.array([names.says_grand_total(label) for label in axis.labels])[members[:, other]]
    for rows in (is_margin, shared) if len(axes) > 1 else ():
        if len(found := np.unique(members[rows, place])) == 1:
            return int(found[0])
    return None
