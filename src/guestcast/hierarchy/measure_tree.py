"""One measure's tree: its axes, the totals that the file and the settings put on them, and its renames."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from guestcast.hierarchy import declared, names, notes
from guestcast.hierarchy.axis import Axis
from guestcast.hierarchy.cells import Cells
from guestcast.hierarchy.dimensions import axes_of
from guestcast.hierarchy.evidence import evidence_for
from guestcast.hierarchy.overlaps import other_versions
from guestcast.hierarchy.recognition import Recognition
from guestcast.hierarchy.renames import Pair, old_names
from guestcast.hierarchy.tree import Node, build_tree
from guestcast.settings.outlook import Totals


@dataclass
class TreeBuilder:
    """Builds the tree of each of a panel's measures. Give it the one with most series first."""

    source: Totals
    months: pd.DatetimeIndex
    dimensions: pd.DataFrame | None
    shared_series: np.ndarray  # the names that have several measures
    axes: list[Axis] = field(default_factory=list)  # those of the trees built so far

    def build(self, published: list[Node]) -> tuple[list[Node], list[str]]:
        """Return these series, then their computed totals and remainders; and sentences on what was found.

        A series that repeats an old name's figures takes over that name's earlier months, in place.
        """
        nodes, axes = self._tree(published)
        repeats, renames = old_names(nodes[: len(published)] if self.source.find_totals else [], self.months)
        if repeats or renames:
            nodes, axes = self._counted_once(published, repeats, renames)
        self.axes += axes
        repeated = {published[old].name for old, _ in repeats}
        sentences = notes.on_renames(repeats, renames, [node.name for node in published])
        return nodes, sentences + notes.describe([node for node in nodes if node.name not in repeated])

    def _counted_once(
        self, published: list[Node], repeats: list[Pair], renames: list[Pair]
    ) -> tuple[list[Node], list[Axis]]:
        """The tree without the names that others repeat, and with each renamed market in its own months."""
        for old, new in repeats:
            earlier = ~np.logical_or.accumulate(np.isfinite(published[new].values))
            published[new].values[earlier] = published[old].values[earlier]
        counted = dict(enumerate(published))
        for old, new in renames:
            is_before = ~np.logical_or.accumulate(np.isfinite(published[new].values))
            counted[old] = replace(counted[old], values=np.where(is_before, counted[old].values, 0))
        left_out = [counted.pop(old) for old in sorted({old for old, _ in repeats})]
        nodes, axes = self._tree(list(counted.values()))
        by_name = {node.name: node for node in nodes + left_out}
        for old, _ in repeats + renames:
            node = by_name[published[old].name]
            node.values = node.history = published[old].values
            node.superseded = bool(np.isnan(node.values[-1]))
        return nodes + left_out, axes

    def _tree(self, published: list[Node]) -> tuple[list[Node], list[Axis]]:
        series = pd.Series([node.name for node in published], dtype="str")
        axes, members, from_columns = axes_of(series, self.dimensions, self.source.never_sum)
        totals = declared.Declarations(self.source.totals, axes, series, members)
        # A declared subtotal that the file lists is placed first, so that recognition can build on it.
        totals.place_listed()
        values, is_shared = (
            np.array([node.values for node in published]),
            series.isin(self.shared_series).to_numpy(),
        )
        for place, axis in enumerate(axes):
            if self.source.find_totals:
                evidence = evidence_for(values, members, place, len(axis.labels))
                axis.set_apart(other_versions(axis, evidence, is_crossed=len(axes) > 1))
                if axis.summable:
                    fuller = next((other for other in self.axes if other.column == axis.column), None)
                    recognition = Recognition(axis, evidence, totals.pending_on(axis))
                    recognition.run(fuller, _sole_member(axes, members, place, is_shared))
            if from_columns and _is_plain_list(axis):
                tops = axis.tops()
                axis.add_total(axis.new_member("Total"), tops)
        totals.place_rest()
        return build_tree(Cells(axes), published, members), axes


def _is_plain_list(axis: Axis) -> bool:
    """Whether the axis has several members without a total, and nothing speaks against adding them up.

    A member that is set apart does, and so does a total without parts beside others that it may hold.
    """
    tops = axis.tops()
    named = {names.says_total(axis.labels[top]) for top in tops if not axis.is_total(top)}
    may_overlap = names.may_overlap(axis.column, [axis.labels[top] for top in tops])
    return axis.summable and len(tops) > 1 and not (axis.apart or len(named) > 1 or may_overlap)


def _sole_member(axes: list[Axis], members: np.ndarray, place: int, is_shared: np.ndarray) -> int | None:
    """The one member of an axis for which the file gives the other axes' grand totals, or other measures."""
    is_margin = np.zeros(len(members), bool)
    for other, axis in enumerate(axes):
        if other != place:
            is_margin |= np.array([names.says_grand_total(label) for label in axis.labels])[members[:, other]]
    for rows in (is_margin, is_shared) if len(axes) > 1 else ():
        if len(found := np.unique(members[rows, place])) == 1:
            return int(found[0])
    return None
