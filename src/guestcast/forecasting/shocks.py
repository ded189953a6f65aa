"""Finds collapses and recoveries, month by month, from what was known in that month.

Each calendar month has a normal value, learnt from calm months only. A shock starts when a series falls far
below it, or when the whole panel does, and lasts until the series is back or has settled at a new level.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from guestcast.forecasting.history import History, mean_of_known, weighted_mean
from guestcast.settings.modelling import DeclaredShock

# A shock is the panel's when it holds this share of the series.
WIDESPREAD = 0.3

# The start of a shock. Falls are differences of logarithms.
OWN_FALL, OWN_FALL_IN_DEVIATIONS = 0.5, 4.5
PANEL_FALL, PANEL_FALL_IN_DEVIATIONS, FALL_WITH_PANEL = 0.35, 3, 0.2
LARGEST_FALL_POOLED = 0.7  # so that it takes many series, and not one deep fall, to speak for the panel
SMALLEST_VARIANCE_POOLED = 0.01

# Its end: a smoothed share of normal, or two months running, above RECOVERED_SHARE; or one busy month that
# is all but normal.
RECOVERED_SHARE, NORMAL_SHARE, BUSY_MONTH_WEIGHT = 0.82, 0.95, 0.4
LARGEST_SHARE = 1.5
# A series that repeats its last year, and is not shut, has found a new normal.
SETTLED_CHANGE, SETTLED_SHARE, SETTLED_AFTER_MONTHS, SETTLING_RATE = 0.16, 0.15, 18, 0.25
LONGEST_SHOCK_MONTHS = 60
INTENSITY_DECAY, INTENSITY_GAIN = 0.88, 0.6

# Learning the normal. Ratios get OFFSET_SHARE of the level added, so that nearly empty months mean little.
OFFSET_SHARE, SHARE_OFFSET_SHARE = 0.1, 0.02
NORMAL_RATE = 0.6
PEAK_OVER_NORMAL, PEAK_OVER_LEVEL = 1.6, 0.5  # a one-off peak is capped at the sum of these
FIRST_DEVIATION, SLOWEST_DEVIATION_RATE, DEVIATION_PRIOR_COUNT = 0.15, 0.04, 6


@dataclass(frozen=True)
class Shocks:
    """Each array has the shape of the values: (series, months), or a stack of such panels."""

    age: np.ndarray  # months into a shock, from 1; 0 when calm
    share: np.ndarray  # demand as a share of normal; 1 when calm
    intensity: np.ndarray  # from 0 to 1: builds up in a shock, and fades over the year after it
    normal_level: np.ndarray  # the mean month of a normal year

    def __getitem__(self, cells: tuple | slice) -> "Shocks":
        return Shocks(self.age[cells], self.share[cells], self.intensity[cells], self.normal_level[cells])


def declared_months(history: History, declared: Sequence[DeclaredShock]) -> np.ndarray:
    """Return a mask, in the shape of the history's values, of the months that the user declared as shocks."""
    months, marked = history.months(), np.zeros(history.values.shape, bool)
    for shock in declared:
        during = months >= np.datetime64(shock.first_month)
        if shock.last_month:
            during &= months <= np.datetime64(shock.last_month)
        named = history.keys["series"].isin(shock.series).to_numpy() | (not shock.series)
        marked |= named[:, None] & during
    return marked


def find_shocks(values: np.ndarray, declared: np.ndarray | None = None) -> Shocks:
    """Return the shocks in `values`, (..., series, months). The mask `declared` marks shocks regardless."""
    by_month = np.ascontiguousarray(np.moveaxis(values, -1, 0))
    detector = _ShockDetector(by_month)
    states = np.empty((4, *by_month.shape), values.dtype)
    for month in range(len(by_month)):
        detector.observe(month, np.False_ if declared is None else declared[..., month])
        states[:, month] = detector.age, detector.share, detector.intensity, detector.level
    return Shocks(*np.moveaxis(states, 1, -1))


class _ShockDetector:
    """The running state of every series."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values
        zeros = np.zeros_like(values[0])
        self.normal = np.full((12, *zeros.shape), np.nan, values.dtype)
        self.level, self.age, self.intensity, self.compared = zeros, zeros, zeros, zeros
        self.share, self.smoothed_share, self.yearly_change = zeros + 1, zeros + 1, zeros + 1
        self.deviation = zeros + FIRST_DEVIATION
        self.declared: np.ndarray | np.bool_ = np.False_

    def observe(self, month: int, declared: np.ndarray | np.bool_) -> None:
        value, normal = self.values[month], self.normal[month % 12]
        offset = OFFSET_SHARE * self.level + 1e-9
        fall = np.log((normal + offset) / (value + offset))
        comparable = np.isfinite(fall)
        fall = np.where(comparable, fall, 0)
        # A month of the closed season says nothing about the share, so the smoothed one stands.
        share_offset = SHARE_OFFSET_SHARE * self.level + 1e-9
        share = (value + share_offset * self.smoothed_share) / (normal + share_offset)
        share = np.where(comparable, share.clip(max=LARGEST_SHARE), self.smoothed_share)
        weight = np.where(comparable, normal / (normal + self.level + 1e-9), 0)
        self.smoothed_share = self.smoothed_share + weight * (share - self.smoothed_share)

        settled = self._settled(month, offset) & ~declared
        lasting = (self.age > 0) & ~self._recovered(share, weight) & ~self.declared  # which ends as declared
        self.declared = declared
        shocked = (self._starting(fall, comparable) | lasting) & ~settled | declared
        self.age = np.where(shocked, self.age + 1, 0)
        self.share = np.where(shocked, share, 1)
        self.smoothed_share = np.where(shocked, self.smoothed_share, 1)
        loss = (1 - self.share).clip(min=0)
        self.intensity = (INTENSITY_DECAY * self.intensity + INTENSITY_GAIN * loss**2).clip(max=1)
        self._learn(month, ~shocked & np.isfinite(value), fall, comparable, offset)
        for back in range(12 if settled.any() else 0):
            lately, before = self.values[month - back], self.normal[(month - back) % 12]
            np.copyto(before, lately, where=settled & np.isfinite(lately))
        self.level = mean_of_known(self.normal, axis=0)

    def _starting(self, fall: np.ndarray, comparable: np.ndarray) -> np.ndarray:
        # A deviation that was measured on few months may be too small.
        deviation = self.deviation * (1 + DEVIATION_PRIOR_COUNT / (self.compared + 1))
        alone = fall > np.maximum(OWN_FALL, OWN_FALL_IN_DEVIATIONS * deviation)
        precision = comparable * (self.level > 0) / (deviation**2 + SMALLEST_VARIANCE_POOLED)
        panel_fall = weighted_mean(fall.clip(-LARGEST_FALL_POOLED, LARGEST_FALL_POOLED), precision)
        standard_error = 1 / np.sqrt(precision.sum(axis=-1) + 1e-9)
        together = panel_fall > np.maximum(PANEL_FALL, PANEL_FALL_IN_DEVIATIONS * standard_error)
        return alone | (together[..., None] & (fall > FALL_WITH_PANEL))

    def _recovered(self, share: np.ndarray, weight: np.ndarray) -> np.ndarray:
        on_average = self.smoothed_share > np.minimum(RECOVERED_SHARE, np.exp(-self.deviation))
        twice = np.minimum(share, self.share) > RECOVERED_SHARE
        return on_average | twice | ((share > NORMAL_SHARE) & (weight > BUSY_MONTH_WEIGHT))

    def _settled(self, month: int, offset: np.ndarray) -> np.ndarray:
        if month >= 12:
            change = np.abs(np.log((self.values[month] + offset) / (self.values[month - 12] + offset)))
            change = np.where(np.isfinite(change), change.clip(max=1), self.yearly_change)
            self.yearly_change = self.yearly_change + SETTLING_RATE * (change - self.yearly_change)
        steady = self.yearly_change < np.maximum(SETTLED_CHANGE, self.deviation)
        trading = self.smoothed_share > SETTLED_SHARE
        return (steady & trading & (self.age >= SETTLED_AFTER_MONTHS)) | (self.age >= LONGEST_SHOCK_MONTHS)

    def _learn(
        self, month: int, calm: np.ndarray, fall: np.ndarray, comparable: np.ndarray, offset: np.ndarray
    ) -> None:
        value, normal = self.values[month], self.normal[month % 12]
        # A one-off peak must not become a normal that the next year seems to fall from.
        cap = PEAK_OVER_NORMAL * normal + PEAK_OVER_LEVEL * self.level
        capped = np.where(self.level > 0, np.minimum(value, cap), value)
        blended = normal + NORMAL_RATE * (1 - self.intensity) * (capped - normal)
        np.copyto(normal, np.where(comparable, blended, value), where=calm)
        # With no year to compare, the month's roughness stands in, or a noisy series would start in a shock.
        logs = np.log(self.values[max(month - 2, 0) : month + 1] + offset)
        roughness = np.abs(logs[-1] - 2 * logs[len(logs) // 2] + logs[0]) / 2
        size = np.where(comparable, np.abs(fall), roughness)
        # Two empty months agree, but that does not make a sparse series steady.
        counted = calm & np.isfinite(size) & (np.fmax(value, normal) > offset)
        self.compared = self.compared + counted
        rate = (1 - self.intensity) * np.maximum(SLOWEST_DEVIATION_RATE, 1 / (self.compared + 2))
        self.deviation = np.where(counted, self.deviation + rate * (size - self.deviation), self.deviation)
