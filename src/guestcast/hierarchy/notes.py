"""Sentences on the totals that were found, and on how they compare with their parts."""

from calendar import month_abbr
from collections.abc import Iterable

import numpy as np
import pandas as pd

from guestcast.hierarchy.axis import Axis
from guestcast.hierarchy.renames import Pair
from guestcast.hierarchy.tree import Node
from guestcast.wording import listing

TOTALS_DESCRIBED = 15


def describe(nodes: list[Node]) -> list[str]:
    """Return sentences on one measure's published totals, computed totals and series that are in no sum."""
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
            f"Left out of every sum, since they overlap other series or do not match them: "
            f"{_named(apart)}. If you know the parts of one, list them in the setting `totals`."
        )
    return notes


def on_closed_seasons(closed: np.ndarray, series: list[str], months: pd.DatetimeIndex) -> list[str]:
    """Return a sentence that names the series with a closed season, or none."""
    seasons = listing(
        f"{series[row]} ({', '.join(month_abbr[month] for month in sorted(set(months.month[closed[row]])))})"
        for row in np.flatnonzero(closed.any(axis=1))
    )
    return [f"Months that never report are taken as a closed season, at zero: {seasons}."] if seasons else []


def on_renames(repeats: list[Pair], renames: list[Pair], series: list[str]) -> list[str]:
    """Return a sentence on the old names that repeat a new one's figures, and one on those that hand over."""
    repeated = listing(f"{series[old]} (the same as {series[new]})" for old, new in repeats)
    continued = listing(f"{series[old]} (continued by {series[new]})" for old, new in renames)
    notes = [f"Left out of every sum, since they repeat another series: {repeated}."] if repeats else []
    if renames:
        notes.append(f"Taken as renamed, and so as ended: {continued}. `aliases` joins their history.")
    return notes


def advice_on_total(axes: Iterable[Axis]) -> tuple[str, ...]:
    """Return the setting that adds a grand total, where some axis has none."""
    for axis in axes:
        if axis.summable and len(axis.tops()) > 1:
            name = "All" if "Total" in axis.labels else "Total"
            line = f'totals = {{ {name} = ["*"] }}'
            return (
                f"No series is the total of all the others. If none of them overlap, this adds one: {line}",
            )
    return ()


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
