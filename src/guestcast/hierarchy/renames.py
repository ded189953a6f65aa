"""Series that are one market under an old name and a new one, and so must be counted once."""

from collections import Counter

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
SHARE_OF_EQUAL_MONTHS = 0.5
# A name that has stopped may have had all its months revised under the new one, though by this share at most.
USUAL_REVISION, FEWEST_REVISED_FIGURES = 0.01, 8
MONTHS_PROBED = (0, 1, 12, 36)  # before each series' end
# Small markets come and go by chance.
SMALLEST_OLD_NAME, FEWEST_MONTHS_OF_OLD_NAME = 100, 12

Pair = tuple[int, int]  # the positions of an old name and of a new one


def old_names(nodes: list[Node], months: pd.DatetimeIndex) -> tuple[list[Pair], list[Pair]]:
    """Return the published series whose months another repeats, and those that others succeed."""
    values = np.reshape([node.values for node in nodes], (len(nodes), len(months)))
    equal = _repeats(values, np.flatnonzero([not node.leaves for node in nodes]))
    uses = Counter(row for pair in equal for row in pair)
    repeats = [
        (old, new)
        for old, new in equal
        if _is_old_name(nodes[old], nodes[new], alone=uses[old] == uses[new] == 1)
    ]
    renames = [
        (old, new)
        for old, new in _renames(values, [node.name for node in nodes], months)
        if old not in dict(repeats) and not nodes[old].leaves
    ]
    successors = Counter(old for old, _ in renames)
    # One name may run on for a month or two beside its only successor.
    overlapping = [
        (old, new)
        for old, new in renames
        if successors[old] == 1 and np.isfinite(values[old] + values[new]).any()
    ]
    return repeats + overlapping, [pair for pair in renames if pair not in overlapping]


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
    pairs: set[Pair] = set()
    # Sorting by one month's figures puts equal series side by side. The last months may have been revised, so
    # earlier ones are tried too.
    for column in np.unique((ends[:, None] - MONTHS_PROBED).clip(min=0)):
        rows = np.flatnonzero(own[:, column] >= SMALLEST_DISTINCTIVE_VALUE)
        figures = np.nan_to_num(own[rows[:, None], [max(column - 1, 0), column]])
        order = np.lexsort(figures.T)
        rows, figures = rows[order], figures[order]
        tolerance = USUAL_REVISION * (last[rows[1:]] != last[rows[:-1]])
        alike = np.flatnonzero(np.isclose(figures[1:], figures[:-1], tolerance[:, None]).all(axis=1))
        pairs.update(zip(rows[alike].tolist(), rows[alike + 1].tolist(), strict=True))
    ordered = {(old, new) for old, new in (sorted(pair, key=lambda row: (last[row], row)) for pair in pairs)}
    return [
        (int(candidates[old]), int(candidates[new]))
        for old, new in sorted(ordered)
        if _are_alike(own[old], own[new], 0, FEWEST_EQUAL_FIGURES)
        or (last[old] < last[new] and _are_alike(own[old], own[new], USUAL_REVISION, FEWEST_REVISED_FIGURES))
    ]


def _are_alike(one: np.ndarray, other: np.ndarray, tolerance: float, fewest_figures: int) -> bool:
    shared = np.isfinite(one + other) & (one + other > 0)
    alike = shared & (np.abs(one - other) <= tolerance * one)
    different_figures = len(np.unique(one[alike & (one >= SMALLEST_DISTINCTIVE_VALUE)]))
    return different_figures >= fewest_figures and alike.sum() >= SHARE_OF_EQUAL_MONTHS * shared.sum()


def _renames(values: np.ndarray, series: list[str], months: pd.DatetimeIndex) -> list[Pair]:
    """The late series that stop as others of like size begin, each with every successor."""
    known = np.isfinite(values)
    late = ~known[:, -1] & ~has_ended(values) & (known.sum(axis=1) >= FEWEST_MONTHS_OF_OLD_NAME)
    begun = known[:, -1] & ~known[:, : -ENDED_AFTER_MONTHS - FEWEST_SHARED_MONTHS].any(axis=1)
    if not late.any() or not begun.any():
        return []
    table, rows = pd.DataFrame(values, series, months), {name: row for row, name in enumerate(series)}
    found = find_renames(table[late], table[begun & ~known[:, 0]], (), SMALLEST_OLD_NAME)
    return [(rows[old], rows[new]) for rename in found for old in rename.old for new in rename.new]
