"""Searches for the parts of a total: among its neighbours in the file, and anywhere by their values."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from guestcast.hierarchy.comparison import (
    MONTHS_COMPARED,
    MONTHS_TO_PROVE_EXACT,
    NEAR,
    SHARE_OF_OUTLIERS,
    Comparison,
    rounding_units,
)
from guestcast.hierarchy.evidence import Evidence

MONTHS_REGRESSED = 96
# A weight this close to zero or one shows whether a member is a part.
CLEAR_WEIGHT = 0.3
# Trailing parts too small to change a sum are many in some files, but only the last few ends are worth a try.
ENDS_TRIED = 60
LARGEST_CHANCE = 0.001  # that a new market is taken for a total
MONTHS_SIZED, FEWEST_MONTHS_REGRESSED = 24, 12


class Match(NamedTuple):
    """Members that may be a total's parts, and how their sum compares with it."""

    parts: list[int]
    comparison: Comparison


def adjacent_parts(
    total: int, neighbours: Iterator[int], evidence: Evidence, is_total: Callable[[int], bool]
) -> Match | None:
    """Return the run of neighbours that comes closest to the total, or None if none comes near it."""
    best: Match | None = None
    for run in _runs_of_like_size(total, neighbours, evidence):
        comparison = evidence.compare(total, run)
        if not comparison.near or not comparison.months:
            continue
        # The next region's subtotal may happen to fit in this one's remainder.
        added = run[len(best.parts) :] if best else [] if is_total(run[0]) else run[-1:]
        if any(map(is_total, added)) and not comparison.exact:
            continue
        if best is None or comparison.miss <= best.comparison.miss + 1e-12:
            best = Match(run, comparison)
    return best


def _runs_of_like_size(total: int, neighbours: Iterator[int], evidence: Evidence) -> list[list[int]]:
    columns = evidence.recent(total, MONTHS_SIZED)
    left = evidence.own[total, columns]
    sizes, run, ends = left, [], []
    for neighbour in neighbours:
        left = left - evidence.parts[neighbour, columns]
        known = np.isfinite(left)
        room, size = left[known].sum(), sizes[known].sum()
        if not size or room < -NEAR * size:
            break
        run.append(neighbour)
        if room <= 2 * NEAR * size and np.abs(left[known]).sum() <= 2 * NEAR * size:
            ends.append((abs(room) / size, len(run)))
    return [run[:end] for end in sorted(end for _, end in sorted(ends)[:ENDS_TRIED])]


def parts_of_newcomer(total: int, pool: list[int], evidence: Evidence) -> list[int]:
    """Return the run of `pool` that adds up to a member that `is_new`, to more digits than chance allows.

    A publisher may begin to print a total, which would count its parts twice until the months had proved it.
    """
    columns = evidence.recent(total, MONTHS_TO_PROVE_EXACT)
    figures = evidence.own[total, columns]
    steps = figures / rounding_units(figures).clip(min=1)
    if len(pool) > LARGEST_CHANCE * steps.prod():
        return []
    sums = np.vstack([0 * figures, np.nancumsum(evidence.parts[pool][:, columns], axis=0)])
    ends = np.searchsorted(sums[:, -1], sums[:, -1] + figures[-1] - 1e-6).clip(max=len(pool))
    for start in np.flatnonzero((np.abs(sums[ends] - sums - figures) < 1e-6).all(axis=1))[::-1]:
        parts = pool[start : ends[start]]
        # From each start, the running sum has one chance in the size of a part of stopping on the figure.
        if len(parts) > 1 and len(pool) * (len(parts) / steps).prod() < LARGEST_CHANCE:
            return parts
    return []


def scattered_parts(total: int, pool: list[int], evidence: Evidence) -> Match | None:
    """Return the members whose weight is one when the total is regressed on `pool`, if they come near it.

    The list is empty where the total is plainly a sum, but its remainder hides which small members are in it.
    """
    columns = evidence.recent(total, MONTHS_REGRESSED)
    shares = evidence.parts[pool][:, columns] / evidence.own[total, columns]
    outliers = int(SHARE_OF_OUTLIERS * len(columns))
    smaller = (np.nansum(shares, axis=1) > 0) & ((shares > 1 + NEAR).sum(axis=1) <= outliers)
    # The same aggregate under another name would explain all of it.
    smaller &= (np.abs(shares - 1) < 1e-6).sum(axis=1) <= outliers
    candidates, shares = np.array(pool)[smaller], shares[smaller]
    shares = shares[:, np.isfinite(shares).all(axis=0)]
    if len(shares) < 2 or shares.shape[1] < FEWEST_MONTHS_REGRESSED:
        return None
    near = None
    # Which parts a total holds can change, so the later months get tries of their own.
    latest = MONTHS_COMPARED * evidence.slices
    for count in (shares.shape[1], shares.shape[1] // 2, latest):
        weights, months = _weights(shares[:, -count:])
        parts = candidates[weights > 0.5].tolist()
        # Most tries are far off, which is much quicker to see than to compare in full.
        far_off = np.mean(np.abs(1 - (weights > 0.5) @ shares[:, -latest:]) > 2 * NEAR) > 0.5
        if len(parts) < 2 or far_off or not (comparison := evidence.compare(total, parts)).near:
            continue
        closer = candidates[_closer(months, weights > 0.5)].tolist()
        if (match := evidence.compare(total, closer)).exact:
            return Match(closer, match)
        clear = (np.minimum(weights, np.abs(weights - 1)) < CLEAR_WEIGHT).all()
        near = near or Match(parts if clear or comparison.exact else [], comparison)
    return near


def _weights(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights that bring the shares closest to one, and the months on which they rest.

    A few months of estimates would blur small members' weights, so a second fit leaves them out.
    """
    worst_first = np.argsort(-np.abs(1 - _regressed(shares) @ shares))
    sound = shares[:, worst_first[int(SHARE_OF_OUTLIERS * len(worst_first)) :]]
    return _regressed(sound), sound


def _regressed(shares: np.ndarray) -> np.ndarray:
    from scipy.optimize import nnls  # Slow to import, and many files need no regression.

    scale = np.linalg.norm(shares, axis=1) + 1e-12
    try:
        return (
            nnls((shares / scale[:, None]).T, np.ones(shares.shape[1]), maxiter=50 * len(shares))[0] / scale
        )
    except RuntimeError:  # It did not converge, so it shows no parts.
        return np.zeros(len(shares))


def _closer(shares: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Add or drop one member at a time while that narrows the gap: rounding blurs a small one's weight."""
    for _ in range(len(shares)):
        gap = 1 - chosen @ shares
        misses = np.abs(gap + np.where(chosen[:, None], shares, -shares)).sum(axis=1)
        if misses.min() >= np.abs(gap).sum():
            break
        chosen[misses.argmin()] ^= True
    return chosen
