"""Sentences on the totals that were found, and on how they compare with their parts."""

import numpy as np

from guestcast.hierarchy.tree import Node
from guestcast.wording import listing

TOTALS_DESCRIBED = 15


def describe(nodes: list[Node]) -> list[str]:
    published = sorted((node for node in nodes if node.gap is not None), key=lambda node: -len(node.leaves))
    notes = [_comparison(total) for total in published[:TOTALS_DESCRIBED]]
    if others := published[TOTALS_DESCRIBED:]:
        short = sum(total.remainder is not None for total in others)
        notes.append(f"{len(others):,} more series are totals, and {short:,} of those have a remainder.")
    if computed := [node for node in nodes if node.leaves and not node.published]:
        computed.sort(key=lambda node: -len(node.leaves))
        notes.append(f"Totals computed from their parts ({len(computed):,}): {_named(computed)}.")
    if apart := [node for node in nodes if node.is_apart]:
        notes.append(
            f"Left out of every sum, as aggregates that overlap other series or do not match them: "
            f"{_named(apart)}. If you know the parts of one, list them in the setting `totals`."
        )
    return notes


def _comparison(total: Node) -> str:
    assert total.gap is not None
    count = len(total.leaves) - (total.remainder is not None)
    opening = f"{total.name} is the total of {count:,} series"
    known = np.isfinite(total.gap)
    gap, size = total.gap[known], total.values[known].sum()
    if total.remainder:
        missing = max(gap.clip(min=0).sum() / size, 0.0001) if size else None
        share = f"cover {1 - missing:.2%} of it" if missing else "fall short of it"
        return f'{opening}, which {share}. The remainder is the series "{total.remainder.name}".'
    if not known.any():
        return f"{opening}, but has no month in which all of them are known."
    if np.abs(gap).max() < 1e-6:
        return f"{opening}, which add up to it exactly."
    largest = f"{np.abs(gap).max():,.2f}".removesuffix(".00")
    return f"{opening}, which differ from it by {largest} at most. The published figure stands."


def _named(nodes: list[Node]) -> str:
    return listing((node.name for node in nodes), limit=8)
