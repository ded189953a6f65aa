"""One measure's hierarchy from its axes: computed totals, remainders, and the values of both."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from guestcast.contracts import ENDED_AFTER_MONTHS
from guestcast.forecasting.history import has_ended
from guestcast.hierarchy.cells import Cell, Cells
from guestcast.hierarchy.comparison import compare, falls_short
from guestcast.hierarchy.matrix import as_parts, without_holes

REMAINDER_PREFIX = "Rest of "
# A group overlaps the tree, so it can have no remainder of its own: its parts must come this close to it.
LARGEST_GAP_OF_GROUP = 0.005
LARGEST_IGNORED_REMAINDER = 0.01


@dataclass(eq=False)
class Node:
    """One series of one measure, and its place among the others."""

    name: str
    cell: Cell
    published: bool
    values: np.ndarray  # its actuals
    history: np.ndarray  # the same, with estimates where a part has a hole: what the model learns from
    first_listed: int | None = None  # the column of a published series' first row, which may be suppressed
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
    def is_apart(self) -> bool:
        """Whether it is neither a leaf nor a total."""
        return not self.is_leaf and not self.leaves


def build_tree(
    cells: Cells, series: list[str], members: np.ndarray, values: np.ndarray, first_listed: np.ndarray
) -> list[Node]:
    """Return the published series in their order, then computed totals and remainders."""
    published = [
        Node(name, tuple(cell), True, row, row, first)
        for name, cell, row, first in zip(series, members.tolist(), values, first_listed, strict=True)
    ]
    tree = _Tree(cells, published)
    heights = sorted({cells.height(cell) for cell in tree.totals})
    by_height: dict[int, list[Node]] = {height: [] for height in heights}
    for cell, total in tree.totals.items():
        by_height[cells.height(cell)].append(total)
    for totals in by_height.values():
        tree.settle(sorted(totals, key=lambda total: not cells.in_tree(total.cell)))
    tree.drop_incomplete_totals()
    tree.link()
    for totals in by_height.values():
        _prefer_published_subtotals([total for total in totals if not total.published], tree.children)
    return tree.nodes


class _Tree:
    def __init__(self, cells: Cells, published: list[Node]) -> None:
        self.cells, self.nodes = cells, list(published)
        self.names = {node.name for node in published}
        self.published = {node.cell: node for node in published if not cells.is_apart(node.cell)}
        self.totals: dict[Cell, Node] = {}
        self.children: dict[Node, list[Node]] = {}
        # Each leaf's row in three matrices: its actuals, the same with holes filled, and its months.
        self.leaves: dict[Node, int] = {}
        self.exact, self.estimated, self.spans = np.empty((3, 0, len(published[0].values)))
        lowest = self._lowest_cells()
        self._add_totals_over(lowest)
        self._add_leaves([self.published[cell] for cell in lowest])

    def _lowest_cells(self) -> list[Cell]:
        """A cell that the file does not break down is a leaf, even if others of its kind are totals."""
        above = {upper for cell in self.published for upper in list(self.cells.over(cell))[1:]}
        undivided = (cell for cell in self.published if cell not in above)
        return [cell for cell in undivided if self.cells.in_tree(cell) or not self.cells.height(cell)]

    def _add_totals_over(self, lowest: list[Cell]) -> None:
        cells, unknown = self.cells, np.full(self.exact.shape[1], np.nan)
        # A market that is not divided by purpose leaves no purpose with a complete sum.
        unsound = {cell for coarse in lowest if cells.height(coarse) for cell in cells.straddling(coarse)}
        for cell in dict.fromkeys(upper for leaf in lowest for upper in list(cells.over(leaf))[1:]):
            if cell in unsound or cells.is_apart(cell):
                continue
            if cell in self.published:
                self.totals[cell] = self.published[cell]
            elif cells.worth_computing(cell):
                self.totals[cell] = self._add(Node(cells.name(cell), cell, False, unknown, unknown))

    def _add(self, node: Node) -> Node:
        while node.name in self.names:
            node.name += " (computed)"
        self.names.add(node.name)
        self.nodes.append(node)
        return node

    def _add_leaves(self, leaves: list[Node]) -> None:
        if not leaves:
            return
        for leaf in leaves:
            leaf.is_leaf = True
            self.leaves[leaf] = len(self.leaves)
            for cell in self.cells.over(leaf.cell):
                if cell in self.totals:
                    self.totals[cell].leaves.append(leaf)
        history = np.array([leaf.history for leaf in leaves])
        counted = as_parts(history)
        exact = np.where(np.isfinite(history), [leaf.values for leaf in leaves], counted)
        for row, leaf in enumerate(leaves):
            if leaf.first_listed is not None:  # suppressed months before its first value are not zero
                exact[row, leaf.first_listed : np.isfinite(leaf.history).argmax()] = np.nan
        self.exact = np.vstack([self.exact, exact])
        self.estimated = np.vstack([self.estimated, without_holes(counted)])
        self.spans = np.vstack([self.spans, np.isfinite(history)])

    def settle(self, totals: list[Node]) -> None:
        """Sum the leaves of totals of one height, none of which holds another."""
        columns = [self.leaves[leaf] for total in totals for leaf in total.leaves]
        starts = np.cumsum([0, *(len(total.leaves) for total in totals)])
        summing = csr_array((np.ones(len(columns)), columns, starts), (len(totals), len(self.leaves)))
        reporting = np.where(summing @ self.spans > 0, 0.0, np.nan)
        live = ~has_ended(reporting)
        span = without_holes(reporting)
        remainders = []
        for row, (total, exact, estimated) in enumerate(
            zip(totals, summing @ self.exact, summing @ self.estimated, strict=True)
        ):
            if not total.published:
                total.values, total.history = exact + span[row], estimated + span[row]
            elif not self._can_hold(total, estimated, live[row]):
                total.leaves = []
            elif remainder := self._remainder(total, exact, estimated):
                remainders.append(self._add(remainder))
        self._add_leaves(remainders)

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
        history = (without_holes(total.values[None])[0] - estimated).clip(min=0).round(6)
        values = total.gap.clip(min=0).round(6)
        shared = self._claimed_elsewhere(total.cell) & (history > 0)
        if shared[-ENDED_AFTER_MONTHS:].any():
            total.leaves, total.gap = [], None
            return None
        values[shared], history[shared] = 0, 0
        year = np.flatnonzero(np.isfinite(total.values - summed))[-ENDED_AFTER_MONTHS:]
        dormant = not falls_short(total.values[year], summed[year], len(total.leaves))
        total.remainder = Node(
            REMAINDER_PREFIX + total.name, total.cell, False, values, history, dormant=dormant
        )
        return total.remainder

    def _claimed_elsewhere(self, cell: Cell) -> np.ndarray:
        """The months in which a cell is missing both from this total and from one that crosses it."""
        claimed = np.zeros(self.exact.shape[1], bool)
        for other in () if self.cells.in_tree(cell) else self.cells.straddling(cell):
            if other in self.totals and (remainder := self.totals[other].remainder):
                claimed |= (remainder.history > 0) & self._is_absent(self.cells.meeting(cell, other))
        return claimed

    def _is_absent(self, cell: Cell) -> np.ndarray | bool:
        if cell not in self.published:
            return True
        values = self.published[cell].values
        return np.isnan(values) & (as_parts(values[None])[0] == 0)

    def drop_incomplete_totals(self) -> None:
        """Where the listed markets fall short of their total, their sum is no total for one purpose."""
        cells, incomplete = self.cells, set()
        computed = [total for total in self.totals.values() if not total.published]
        for total in self.totals.values() if computed and len(cells.axes) > 1 else ():
            rest = np.nansum(total.remainder.history[-ENDED_AFTER_MONTHS:]) if total.remainder else 0
            if rest > LARGEST_IGNORED_REMAINDER * np.nansum(total.values[-ENDED_AFTER_MONTHS:]):
                summed = [place for place, axis in enumerate(cells.axes) if axis.is_total(total.cell[place])]
                incomplete |= {
                    cell
                    for cell in cells.straddling(total.cell)
                    if any(cell[place] == total.cell[place] for place in summed)
                }
        dropped = {total for total in computed if total.cell in incomplete}
        self.nodes = [node for node in self.nodes if node not in dropped]
        self.totals = {cell: total for cell, total in self.totals.items() if total not in dropped}

    def link(self) -> None:
        """Give every node its parent in the main tree, and its level."""
        tree = {
            cell: total for cell, total in self.totals.items() if total.leaves and self.cells.in_tree(cell)
        }
        for node in [*self.leaves, *tree.values()]:
            above = (tree.get(cell) for cell in self.cells.climb(node.cell))
            node.parent = next((total for total in above if total and total is not node), None)
            if node.parent:
                self.children.setdefault(node.parent, []).append(node)
        for node in self.nodes:
            node.level = self._level(node)

    def _level(self, node: Node) -> int:
        if node.parent:
            return self._level(node.parent) + 1
        return 0 if node.is_leaf or self.cells.in_tree(node.cell) else self.cells.level(node.cell)


def _prefer_published_subtotals(computed: list[Node], children: dict[Node, list[Node]]) -> None:
    """The published total wins, and is often there when one of its parts is late or suppressed."""
    for total in computed:
        if any(child.leaves for child in children.get(total, [])):
            summed = np.sum([child.values for child in children[total]], axis=0)
            total.values = np.where(np.isfinite(summed), summed, total.values)
            total.history = np.where(np.isfinite(summed), summed, total.history)
