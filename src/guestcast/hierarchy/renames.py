"""Series that are one market under an old name and a new one, and so must be counted once."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.contracts import ENDED_AFTER_MONTHS
from guestcast.forecasting.history import has_ended, last_columns
from guestcast.hierarchy import names
from guestcast.hierarchy.tree import Node
from guestcast.sources.aliases import SEPARATOR
from guestcast.sources.renames import FEWEST_SHARED_MONTHS, find_renames

# Two markets share a small count by chance, and a constant by design, but not this many different figures.
SMALLEST_DISTINCTIVE_VALUE, FEWEST_EQUAL_FIGURES = 20, 3
# The other months that both names report may have been revised.
SHARE_OF_EQUAL_MONTHS, MONTHS_PROBED = 0.5, 12
# Small markets come and go by chance.
SMALLEST_OLD_NAME, FEWEST_MONTHS_OF_OLD_NAME = 100, 12


@dataclass(frozen=True)
class Pair:
    """The rows of an old name and of a new one, in a matrix of series."""

    old: int
    new: int


def old_names(
    nodes: list[Node], values: np.ndarray, months: pd.DatetimeIndex
) -> tuple[list[Pair], list[Pair]]:
    """Return the published series whose months another repeats, and those that others succeed."""
    repeats = _counted_twice(nodes, values)
    repeated = {pair.old for pair in repeats}
    found = _successions(values, [node.name for node in nodes], months)
    found = [pair for pair in found if pair.old not in repeated and not nodes[pair.old].leaves]
    successors = Counter(pair.old for pair in found)
    # One name may run on for a month or two beside its only successor.
    overlapping = [
        pair
        for pair in found
        if successors[pair.old] == 1 and np.isfinite(values[pair.old] + values[pair.new]).any()
    ]
    return repeats + overlapping, [pair for pair in found if pair not in overlapping]


def _counted_twice(nodes: list[Node], values: np.ndarray) -> list[Pair]:
    """The pairs of published series that report the same figures, where both could be counted."""
    undivided = np.flatnonzero([not node.leaves for node in nodes])
    pairs = _repeats(values, undivided)
    uses = Counter(row for pair in pairs for row in (pair.old, pair.new))
    return [
        pair
        for pair in pairs
        if _is_old_name(nodes[pair.old], nodes[pair.new], alone=uses[pair.old] == uses[pair.new] == 1)
    ]


def _is_old_name(old: Node, new: Node, alone: bool) -> bool:
    """Whether a leaf that has another's figures is the same market. `alone` is false if a third has them."""
    parent = old.parent
    # The file's own total may show that two markets really are alike.
    if not old.is_leaf or (parent and parent is new.parent and parent.published and not parent.exceeded):
        return False
    if np.isfinite(old.values[-1]) or np.isnan(new.values[-1]):
        return new.is_leaf and alone
    labels = new.name.split(SEPARATOR)
    return new.is_leaf or not (names.says_total(labels[-1]) or any(map(names.says_bloc, labels)))


def _repeats(values: np.ndarray, candidates: np.ndarray) -> list[Pair]:
    """The pairs of `candidates` with the same figures. The one that reaches later is the new name."""
    own = values[candidates]
    last = last_columns(own)
    ends = np.unique(last[last >= 0])
    pairs: set[tuple[int, int]] = set()
    # Far enough before each series' end, a month is likely to be as both names' files gave it.
    for column in np.unique((ends[:, None] - [0, 1, MONTHS_PROBED, 3 * MONTHS_PROBED]).clip(min=0)):
        rows = np.flatnonzero(own[:, column] >= SMALLEST_DISTINCTIVE_VALUE)
        rows = rows[np.lexsort((own[rows, max(column - 1, 0)], own[rows, column]))]
        figures = np.nan_to_num(own[rows][:, [max(column - 1, 0), column]])
        equal = np.flatnonzero((figures[1:] == figures[:-1]).all(axis=1))
        pairs.update(zip(rows[equal].tolist(), rows[equal + 1].tolist(), strict=True))
    found = [sorted(pair, key=last.__getitem__) for pair in sorted(pairs) if _are_equal(*own[list(pair)])]
    return [Pair(int(candidates[old]), int(candidates[new])) for old, new in found]


def _are_equal(one: np.ndarray, other: np.ndarray) -> bool:
    shared = np.isfinite(one + other) & (one + other > 0)
    equal = shared & (one == other)
    different_figures = len(np.unique(one[equal & (one >= SMALLEST_DISTINCTIVE_VALUE)]))
    return different_figures >= FEWEST_EQUAL_FIGURES and equal.sum() >= SHARE_OF_EQUAL_MONTHS * shared.sum()


def _successions(values: np.ndarray, series: list[str], months: pd.DatetimeIndex) -> list[Pair]:
    """The late series that stop as others of like size begin, each with every successor."""
    known = np.isfinite(values)
    late = ~known[:, -1] & ~has_ended(values) & (known.sum(axis=1) >= FEWEST_MONTHS_OF_OLD_NAME)
    begun = known[:, -1] & ~known[:, : -ENDED_AFTER_MONTHS - FEWEST_SHARED_MONTHS].any(axis=1)
    if not late.any() or not begun.any():
        return []
    table, rows = pd.DataFrame(values, series, months), {name: row for row, name in enumerate(series)}
    found = find_renames(table[late], table[begun & ~known[:, 0]], (), SMALLEST_OLD_NAME)
    return [Pair(rows[old], rows[new]) for rename in found for old in rename.old for new in rename.new]
