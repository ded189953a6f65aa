"""One measure's hierarchy from its axes: computed totals, remainders, and the values of both."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from guestcast.contracts import ENDED_AFTER_MONTHS
from guestcast.forecasting.history import has_ended
from guestcast.hierarchy.cells import Cell, Cells
from guestcast.hierarchy.comparison import compare, falls_short
from guestcast.hierarchy.matrix import as_parts, interpolated

REMAINDER_PREFIX = "Rest of "
# A group overlaps the tree, so it can have no remainder of its own: its parts must come this close to it.
LARGEST_GAP_OF_GROUP = 0.005
LARGEST_IGNORED_REMAINDER = 0.01


@dataclass(eq=False)
class Node:
    """One series of one measure, and its place among the others."""

    name: str
    values: np.ndarray  # its actuals
    history: np.ndarray  # the same, with estimates where a part has a hole: what the model learns from
    first_listed: int | None = None  # the column of its first row in the file, which may be suppressed
    cell: Cell = ()
    is_leaf: bool = False
    parent: "Node | None" = None
    leaves: list["Node"] = field(default_factory=list)
    gap: np.ndarray | None = None  # a published total less its published parts
    remainder: "Node | None" = None
    exceeded: bool = False  # a total whose parts usually come to more
    dormant: bool = False  # a remainder that has held nothing but rounding for a year
    superseded: bool = False  # an old name, which has ended although it is not yet a year late
    level: int = 0

    @property
    def published(self) -> bool:
        """Whether the file has it."""
        return self.first_listed is not None

    @property
    def is_apart(self) -> bool:
        """Whether it is neither a leaf nor a total."""
        return not self.is_leaf and not self.leaves


def build_tree(cells: Cells, published: list[Node], members: np.ndarray) -> list[Node]:
    """Return copies of the published series, then computed totals and remainders.

    `members` has each published series' member on each axis.
    """
    tree = _Tree(
        cells,
        [
            replace(node, cell=tuple(cell), history=node.values, leaves=[])
            for node, cell in zip(published, members.tolist(), strict=True)
        ],
    )
    # A remainder is a leaf of the totals above its own, so the lowest totals go first.
    for cell in sorted(tree.totals, key=lambda cell: (cells.height(cell), not cells.in_tree(cell))):
        tree.settle(tree.totals[cell])
    return tree.linked()


class _Tree:
    def __init__(self, cells: Cells, published: list[Node]) -> None:
        self.cells, self.nodes = cells, {node.name: node for node in published}
        self.published = {node.cell: node for node in published if not cells.is_apart(node.cell)}
        self.totals: dict[Cell, Node] = {}
        self.summands: dict[Node, np.ndarray] = {}  # by leaf, from `_summands`
        self.incomplete: set[Cell] = set()  # where a sum of the listed leaves would lack some of a remainder
        lowest = self._lowest_cells()
        self._add_totals_over(lowest, np.full(len(published[0].values), np.nan))
        self._add_leaves([self.published[cell] for cell in lowest])

    def _lowest_cells(self) -> list[Cell]:
        """The leaves' cells: those that the file does not break down, even if it does their siblings."""
        above = {upper for cell in self.published for upper in self.cells.above(cell)}
        undivided = (cell for cell in self.published if cell not in above)
        return [cell for cell in undivided if self.cells.in_tree(cell) or not self.cells.height(cell)]

    def _add_totals_over(self, lowest: list[Cell], unknown: np.ndarray) -> None:
        cells = self.cells
        # A market that is not divided by purpose leaves no purpose with a complete sum.
        unsound = {cell for coarse in lowest if cells.height(coarse) for cell in cells.straddling(coarse)}
        for cell in dict.fromkeys(upper for leaf in lowest for upper in cells.above(leaf)):
            if cell in unsound or cells.is_apart(cell):
                continue
            if cell in self.published:
                self.totals[cell] = self.published[cell]
            elif cells.worth_computing(cell):
                self.totals[cell] = self._add(Node(cells.name(cell), unknown, unknown, cell=cell))

    def _add(self, node: Node) -> Node:
        while node.name in self.nodes:
            node.name += " (computed)"
        return self.nodes.setdefault(node.name, node)

    def _add_leaves(self, leaves: list[Node]) -> None:
        for leaf in leaves:
            leaf.is_leaf = True
            for total in filter(None, map(self.totals.get, [leaf.cell, *self.cells.above(leaf.cell)])):
                total.leaves.append(leaf)
        if self.totals:
            self.summands.update(zip(leaves, _summands(leaves), strict=True))

    def settle(self, total: Node) -> None:
        """Compute a total from its leaves, or give a published one its remainder or take its leaves away."""
        exact, estimated, reporting = np.sum([self.summands[leaf] for leaf in total.leaves], axis=0)
        span = np.where(reporting > 0, 0.0, np.nan)[None]
        if not total.published:
            total.values, total.history = interpolated(span) + np.array([exact, estimated])
        elif not self._can_hold(total, estimated, has_live_parts=not has_ended(span)[0]):
            total.leaves = []
        elif remainder := self._remainder(total, exact, estimated):
            self._add_leaves([self._add(remainder)])
            year = slice(-ENDED_AFTER_MONTHS, None)
            if np.nansum(remainder.history[year]) > LARGEST_IGNORED_REMAINDER * np.nansum(total.values[year]):
                self.incomplete |= self.cells.sharing_remainder(total.cell)

    def _can_hold(self, total: Node, summed: np.ndarray, has_live_parts: bool) -> bool:
        if has_live_parts and has_ended(total.values[None])[0]:
            return False
        comparison = compare(total.values, summed[None], count=len(total.leaves))
        total.exceeded = not comparison.fits and comparison.shortfall < 0
        if self.cells.is_group(total.cell):
            return abs(comparison.shortfall) < LARGEST_GAP_OF_GROUP
        return comparison.holds

    def _remainder(self, total: Node, exact: np.ndarray, estimated: np.ndarray) -> Node | None:
        total.gap = total.values - exact
        if self.cells.is_group(total.cell):
            return None
        summed = exact if np.isfinite(total.gap).any() else estimated
        if not falls_short(total.values, summed, len(total.leaves)):
            return None
        history = (interpolated(total.values[None])[0] - estimated).clip(min=0).round(6)
        values = total.gap.clip(min=0).round(6)
        shared = self._claimed_elsewhere(total.cell) & (history > 0)
        if shared[-ENDED_AFTER_MONTHS:].any():
            total.leaves, total.gap = [], None
            return None
        values[shared], history[shared] = 0, 0
        year = np.flatnonzero(np.isfinite(total.values - summed))[-ENDED_AFTER_MONTHS:]
        dormant = not falls_short(total.values[year], summed[year], len(total.leaves))
        total.remainder = Node(
            REMAINDER_PREFIX + total.name, values, history, cell=total.cell, dormant=dormant
        )
        return total.remainder

    def _claimed_elsewhere(self, cell: Cell) -> np.ndarray | bool:
        """The months in which a cell is missing both from this total and from one that crosses it."""
        claimed: np.ndarray | bool = False
        for other in () if self.cells.in_tree(cell) else self.cells.straddling(cell):
            if other in self.totals and (remainder := self.totals[other].remainder):
                common = self.published.get(self.cells.meeting(cell, other))
                is_absent = not common or np.isnan(common.values) & (as_parts(common.values[None])[0] == 0)
                claimed = claimed | ((remainder.history > 0) & is_absent)
        return claimed

    def linked(self) -> list[Node]:
        """Return the nodes, each with its parent in the main tree and its level."""
        cells, children = self.cells, defaultdict(list)
        nodes = [
            node
            for node in self.nodes.values()
            if node.published or node.is_leaf or node.cell not in self.incomplete
        ]
        tree = {node.cell: node for node in nodes if node.leaves and cells.in_tree(node.cell)}
        top_down = sorted(tree.values(), key=lambda total: -cells.height(total.cell))
        for node in nodes:
            node.level = 0 if node.is_leaf or cells.in_tree(node.cell) else cells.level(node.cell)
        for node in [*top_down, *(node for node in nodes if node.is_leaf)]:
            above = (tree.get(cell) for cell in cells.climb(node.cell))
            if parent := next((total for total in above if total and total is not node), None):
                node.parent, node.level = parent, parent.level + 1
                children[parent].append(node)
        # A published subtotal is often there when one of its parts is late or suppressed.
        for total in reversed(top_down):
            if not total.published and any(child.leaves for child in children[total]):
                summed = np.sum([child.values for child in children[total]], axis=0)
                total.values, total.history = np.where(
                    np.isfinite(summed), summed, [total.values, total.history]
                )
        return nodes


def _summands(leaves: list[Node]) -> np.ndarray:
    """What each leaf adds to a sum, (leaves, 3, months): its actuals, its estimates, and 1 if it reports."""
    history = np.array([leaf.history for leaf in leaves])
    counted, reports = as_parts(history), np.isfinite(history)
    exact = np.where(reports, [leaf.values for leaf in leaves], counted)
    for row, leaf in enumerate(leaves):
        if leaf.published:  # suppressed months before its first value are not zero
            exact[row, leaf.first_listed : reports[row].argmax()] = np.nan
    return np.stack([exact, interpolated(counted), reports], axis=1)
