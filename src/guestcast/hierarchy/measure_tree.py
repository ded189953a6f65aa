"""One measure's series with their totals, in which a renamed market counts once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.hierarchy import notes
from guestcast.hierarchy.axis import Axis
from guestcast.hierarchy.discovery import Hints, discover_totals
from guestcast.hierarchy.renames import old_names
from guestcast.hierarchy.tree import Node, build_tree
from guestcast.settings.outlook import Totals


@dataclass(frozen=True)
class MeasureTree:
    """The published series, then computed totals and remainders."""

    nodes: list[Node]
    axes: list[Axis]
    notes: list[str]


def unsummed(series: pd.Series, values: np.ndarray) -> MeasureTree:
    """Return series that are neither totals nor leaves, as a ratio's are."""
    return MeasureTree(
        [Node(name, (), True, row, row) for name, row in zip(series, values, strict=True)], [], []
    )


def measure_tree(
    series: pd.Series, values: np.ndarray, first_listed: np.ndarray, source: Totals, hints: Hints
) -> MeasureTree:
    """Return the tree of one measure's published series.

    `first_listed` is the column of each series' first row, which may be suppressed. A series that repeats an
    old name's figures takes over that name's earlier months, in `values` too.
    """

    def built(rows: np.ndarray, counted: np.ndarray) -> tuple[list[Node], list[Axis]]:
        cells, members = discover_totals(series.iloc[rows], counted[rows], source, hints)
        nodes = build_tree(cells, series.iloc[rows].tolist(), members, counted[rows], first_listed[rows])
        return nodes, cells.axes

    names, everything = series.tolist(), np.arange(len(series))
    nodes, axes = built(everything, values)
    repeats, renames = (
        old_names(nodes[: len(names)], values, hints.months) if source.find_totals else ([], [])
    )
    if not repeats and not renames:
        return MeasureTree(nodes, axes, notes.describe(nodes))
    for pair in repeats:
        earlier = ~np.logical_or.accumulate(np.isfinite(values[pair.new]))
        values[pair.new, earlier] = values[pair.old, earlier]
    # An old name counts as zero from the month in which its successor began.
    counted = values.copy()
    for pair in renames:
        counted[pair.old, np.isfinite(values[pair.new]).argmax() :] = 0
    left_out = np.isin(everything, [pair.old for pair in repeats])
    nodes, axes = built(everything[~left_out], counted)
    sentences = [*notes.on_renames(repeats, renames, names), *notes.describe(nodes)]
    nodes += unsummed(series[left_out], values[left_out]).nodes
    by_name = {node.name: node for node in nodes}
    for pair in (*repeats, *renames):
        old = by_name[names[pair.old]]
        old.values = old.history = values[pair.old]
        old.superseded = bool(np.isnan(old.values[-1]))
    return MeasureTree(nodes, axes, sentences)
