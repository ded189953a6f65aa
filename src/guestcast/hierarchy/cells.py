"""Series as cells of the axes crossed: which cells count which, and which make up the main tree."""

from collections.abc import Iterator
from itertools import product

from guestcast.hierarchy.axis import Axis
from guestcast.sources.aliases import SEPARATOR

Cell = tuple[int, ...]  # one member of each axis

# Every crossing of many axes would multiply the series, so computed totals cross two at a time.
AXES_CROSSED = 2


class Cells:
    """The main tree divides by the first axis down to its last level, then by the second, and so on."""

    def __init__(self, axes: list[Axis]) -> None:
        self.axes = axes
        self._holders = [axis.holders() for axis in axes]
        self._heights = [[axis.height(member) for member in range(len(axis.labels))] for axis in axes]
        self._roots = [tops[0] if len(tops := axis.tops()) == 1 else None for axis in axes]

    def above(self, cell: Cell) -> list[Cell]:
        """Every other cell that counts this one."""
        return list(product(*(holders[member] for holders, member in zip(self._holders, cell, strict=True))))[
            1:
        ]

    def height(self, cell: Cell) -> int:
        """The levels under the cell, summed over the axes."""
        return sum(heights[member] for heights, member in zip(self._heights, cell, strict=True))

    def level(self, cell: Cell) -> int:
        """The levels above the cell, summed over the axes."""
        return sum(
            1 if member in axis.groups else len(axis.lineage(member)) - 1
            for axis, member in zip(self.axes, cell, strict=True)
        )

    def is_apart(self, cell: Cell) -> bool:
        """Whether one of its members is in no sum."""
        return any(member in axis.apart for axis, member in zip(self.axes, cell, strict=True))

    def is_group(self, cell: Cell) -> bool:
        """Whether one of its members cuts across its axis's tree."""
        return any(member in axis.groups for axis, member in zip(self.axes, cell, strict=True))

    def in_tree(self, cell: Cell) -> bool:
        """Whether the cell is in the main tree."""
        divided = self._divided(cell)
        earlier = range(divided[-1] if divided else 0)
        return not self.is_group(cell) and not any(self._heights[place][cell[place]] for place in earlier)

    def worth_computing(self, cell: Cell) -> bool:
        """Whether the cell becomes a series where the file lacks it."""
        return len(self._divided(cell)) <= AXES_CROSSED or self.in_tree(cell)

    def climb(self, cell: Cell) -> Iterator[Cell]:
        """The cell, then the way up from it, which passes every cell of the main tree that counts it."""
        yield cell
        while divided := self._divided(cell):
            place = divided[-1]
            cell = (*cell[:place], self.axes[place].parent[cell[place]], *cell[place + 1 :])
            yield cell

    def straddling(self, cell: Cell) -> set[Cell]:
        """The cells that count some of this one, but not all of it."""
        reach = [
            {holder for lower in axis.below(member) for holder in holders[lower]}
            for axis, holders, member in zip(self.axes, self._holders, cell, strict=True)
        ]
        return set(product(*reach)) - {cell, *self.above(cell)}

    def sharing_remainder(self, total: Cell) -> set[Cell]:
        """The cells with an unknown share in a total's remainder, as Holiday has in the unlisted markets."""
        summed = [place for place, axis in enumerate(self.axes) if axis.is_total(total[place])]
        return {
            cell
            for cell in (self.straddling(total) if len(self.axes) > 1 else ())
            if any(cell[place] in self._holders[place][total[place]] for place in summed)
        }

    def meeting(self, one: Cell, other: Cell) -> Cell:
        """What two cells that overlap have in common."""
        return tuple(
            min(pair, key=heights.__getitem__)
            for heights, *pair in zip(self._heights, one, other, strict=True)
        )

    def name(self, cell: Cell) -> str:
        """A computed total's name: its labels, less those of the axes that it sums over."""
        shown = [
            axis.labels[member]
            for axis, root, member in zip(self.axes, self._roots, cell, strict=True)
            if member != root
        ]
        return SEPARATOR.join(shown) or self.axes[0].labels[cell[0]]

    def _divided(self, cell: Cell) -> list[int]:
        return [place for place, member in enumerate(cell) if member in self.axes[place].parent]
