"""The figures by which one axis's totals are recognised."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from guestcast.forecasting.history import has_ended
from guestcast.hierarchy.comparison import MONTHS_TO_PROVE_EXACT, Comparison, compare
from guestcast.hierarchy.matrix import as_parts, interpolated

SLICES_COMPARED, FULLNESS_OF_SLICE = 4, 0.9


@dataclass
class Evidence:
    """One row per member. Columns are months, each repeated for every slice through the other axes."""

    own: np.ndarray  # as published
    parts: np.ndarray  # as a member counts in a sum
    ended: np.ndarray
    slices: int

    def compare(self, total: int, parts: list[int]) -> Comparison:
        """Compare a member with the sum of others."""
        return compare(self.own[total], self.parts[parts], self.slices)

    def recent(self, member: int, months: int) -> np.ndarray:
        """The latest columns in which the member is above zero."""
        return np.flatnonzero(self.own[member] > 0)[-months * self.slices :]

    def size(self, member: int) -> float:
        """The member's mean over its latest year above zero."""
        return self._sizes[member]

    @cached_property
    def _sizes(self) -> list[float]:
        above_zero = self.own[:, ::-1] > 0
        latest = above_zero & (above_zero.cumsum(axis=1) <= 12 * self.slices)
        return (self.own[:, ::-1].sum(axis=1, where=latest) / latest.sum(axis=1).clip(min=1)).tolist()

    @cached_property
    def is_new(self) -> np.ndarray:
        """Which members have too few months to prove a sum, among others that mostly have enough."""
        months = (self.own > 0).sum(axis=1) / self.slices
        return np.asarray(
            (months > 0) & (months < MONTHS_TO_PROVE_EXACT) & (np.median(months) >= MONTHS_TO_PROVE_EXACT)
        )

    def until(self, columns: int) -> "Evidence":
        """The same evidence, less all but its first `columns`."""
        return replace(self, own=self.own[:, :columns], parts=self.parts[:, :columns])

    def fill_from_parts(self, total: int, parts: list[int]) -> None:
        """Let a subtotal count as its parts in the months that it was not published."""
        unpublished = np.isnan(self.own[total])
        if unpublished.all():
            self.ended[total] = self.ended[parts].all()
        self.parts[total, unpublished] = self.parts[parts][:, unpublished].sum(axis=0)


def evidence_for(values: np.ndarray, cells: np.ndarray, axis: int, count: int) -> Evidence:
    """Return the evidence for an axis of `count` members, from each series' values and its cell."""
    members, others = cells[:, axis], np.delete(cells, axis, axis=1)
    slices = np.unique(others, axis=0, return_inverse=True)[1] if others.size else np.zeros_like(members)
    # The slices that list the most members, and of those the largest, where rounding matters least.
    listed = np.bincount(slices, np.isfinite(values).any(axis=1))
    sizes = np.bincount(slices, np.nansum(values, axis=1))
    ranked = np.lexsort((-sizes, -listed))[:SLICES_COMPARED]
    # A slice that leaves out some markets would make their subtotal look unexplained.
    fullest = set(members[slices == ranked[0]].tolist())
    chosen = [
        each
        for each in ranked
        if listed[each] >= FULLNESS_OF_SLICE * listed[ranked[0]]
        or not fullest.issuperset(members[slices == each].tolist())
    ]
    own = np.full((count, values.shape[1], len(chosen)), np.nan)
    parts = np.zeros_like(own)
    for place, chosen_slice in enumerate(chosen):
        rows = slices == chosen_slice
        own[members[rows], :, place] = values[rows]
        parts[members[rows], :, place] = interpolated(as_parts(values[rows]))
    ended = np.bincount(members, ~has_ended(values), minlength=count) == 0
    return Evidence(own.reshape(count, -1), parts.reshape(count, -1), ended, len(chosen))
