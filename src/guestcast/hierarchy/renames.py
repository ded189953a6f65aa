"""Series that are one market under an old name and a new one, and so must be counted once."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from guestcast.forecasting.history import has_ended, last_columns
from guestcast.hierarchy import names
from guestcast.hierarchy.tree import Node
from guestcast.sources.aliases import SEPARATOR

# Two markets share a small count by chance, and a constant by design, but not this many different figures.
SMALLEST_TELLING_VALUE, FEWEST_EQUAL_FIGURES = 20, 3
# The other months that both names report may have been revised.
SHARE_OF_EQUAL_MONTHS, MONTHS_PROBED = 0.5, 12
# A series that begins as another stops continues it, if its level is within this factor of the other's.
LIKE_LEVEL = 1.35
# Small markets come and go by chance.
SMALLEST_HANDOVER, FEWEST_MONTHS_HANDED_OVER = 100, 12


@dataclass(frozen=True)
class Rename:
    """Two rows of a matrix of series."""

    old: int
    new: int


def counted_twice(nodes: list[Node], values: np.ndarray) -> list[Rename]:
    """Return the pairs of published series that report the same figures, where both could be counted."""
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


def _repeats(values: np.ndarray, candidates: np.ndarray) -> list[Rename]:
    """The pairs of `candidates` with the same figures. The one that reaches later is the new name."""
    own = values[candidates]
    last = last_columns(own)
    ends = np.unique(last[last >= 0])
    pairs: set[tuple[int, int]] = set()
    # Far enough before each series' end, a month is likely to be as both names' files gave it.
    for column in np.unique((ends[:, None] - [0, 1, MONTHS_PROBED, 3 * MONTHS_PROBED]).clip(min=0)):
        rows = np.flatnonzero(own[:, column] >= SMALLEST_TELLING_VALUE)
        rows = rows[np.lexsort((own[rows, max(column - 1, 0)], own[rows, column]))]
        figures = np.nan_to_num(own[rows][:, [max(column - 1, 0), column]])
        equal = np.flatnonzero((figures[1:] == figures[:-1]).all(axis=1))
        pairs.update(zip(rows[equal].tolist(), rows[equal + 1].tolist(), strict=True))
    found = [sorted(pair, key=last.__getitem__) for pair in sorted(pairs) if _are_equal(*own[list(pair)])]
    return [Rename(int(candidates[old]), int(candidates[new])) for old, new in found]


def _are_equal(one: np.ndarray, other: np.ndarray) -> bool:
    shared = np.isfinite(one + other) & (one + other > 0)
    equal = shared & (one == other)
    different_figures = len(np.unique(one[equal & (one >= SMALLEST_TELLING_VALUE)]))
    return different_figures >= FEWEST_EQUAL_FIGURES and equal.sum() >= SHARE_OF_EQUAL_MONTHS * shared.sum()


def handovers(values: np.ndarray, series: list[str]) -> list[Rename]:
    """Return the late series that stop just as one of like size begins, with just one label changed."""
    known = np.isfinite(values)
    first, last = known.argmax(axis=1), last_columns(values)
    late = np.flatnonzero(
        ~known[:, -1] & ~has_ended(values) & (known.sum(axis=1) >= FEWEST_MONTHS_HANDED_OVER)
    )
    found = []
    for end in np.unique(last[late]):
        stopped, begun = late[last[late] == end], np.flatnonzero((first == end + 1) & known[:, -1])
        # Where many are late at once, that is the publisher's habit.
        if len(stopped) > 2 * len(begun):
            continue
        found += _likest_pairs(values, stopped, begun, series, end)
    return found


def _likest_pairs(
    values: np.ndarray, stopped: np.ndarray, begun: np.ndarray, series: list[str], end: int
) -> list[Rename]:
    after = np.arange(end + 1, values.shape[1])
    # The same months of the year before, since a season moves the level.
    before = after - 12
    by_other_labels: dict[tuple[str, ...], list[int]] = {}
    for new in begun.tolist():
        for labels in _with_one_label_blank(series[new]):
            by_other_labels.setdefault(labels, []).append(new)
    distances = []
    for old in stopped.tolist():
        for new in {
            n for labels in _with_one_label_blank(series[old]) for n in by_other_labels.get(labels, [])
        }:
            both = np.isfinite(values[old, before] + values[new, after])
            sizes = values[old, before[both]].sum(), values[new, after[both]].sum()
            if min(sizes) > SMALLEST_HANDOVER * both.sum() and max(sizes) <= LIKE_LEVEL * min(sizes):
                distances.append((max(sizes) / min(sizes), old, new))
    pairs, taken = [], set[int]()
    for _, old, new in sorted(distances):
        if taken.isdisjoint((old, new)):
            pairs.append(Rename(old, new))
            taken.update((old, new))
    return pairs


def _with_one_label_blank(name: str) -> list[tuple[str, ...]]:
    labels = name.split(SEPARATOR)
    return [(*labels[:place], "", *labels[place + 1 :]) for place in range(len(labels))]
