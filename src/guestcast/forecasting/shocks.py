"""Finds collapses and recoveries, month by month, from what was known in that month.

Each calendar month has a normal value, learnt from calm months only. A shock starts when a series falls far
below it, or when the whole panel does, and lasts until the series is back or has settled at a new level.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from guestcast.forecasting.history import History, mean_of_known, weighted_mean
from guestcast.settings.modelling import DeclaredShock

# Falls are differences of logarithms.
OWN_FALL, OWN_FALL_IN_DEVIATIONS = 0.5, 4.5
PANEL_FALL, FALL_WITH_PANEL = 0.35, 0.2
RECOVERED_SHARE = 0.82
# A series that repeats its last year, and is not shut, has found a new normal.
SETTLED_CHANGE, SETTLED_SHARE, SETTLED_AFTER_MONTHS = 0.16, 0.15, 18
LONGEST_SHOCK_MONTHS = 60
UNREST_MEMORY = 0.88
# A shock is the panel's when it holds this share of the series.
WIDESPREAD = 0.3


@dataclass(frozen=True)
class Shocks:
    """Each array has the shape of the values: (series, months), or a stack of such panels."""

    age: np.ndarray  # months into a shock, from 1; 0 when calm
    share: np.ndarray  # demand as a share of normal; 1 when calm
    unrest: np.ndarray  # from 0 to 1: builds up in a shock, and fades over the year after it
    normal_level: np.ndarray  # the mean month of a normal year

    def __getitem__(self, cells: tuple) -> "Shocks":
        return Shocks(self.age[cells], self.share[cells], self.unrest[cells], self.normal_level[cells])


def declared_months(history: History, declared: Sequence[DeclaredShock]) -> np.ndarray:
    """Where the user has said that there was a shock, in the shape of the values."""
    months, marked = history.months(), np.zeros(history.values.shape, bool)
    for shock in declared:
        during = months >= np.datetime64(shock.first_month)
        if shock.last_month:
            during &= months <= np.datetime64(shock.last_month)
        named = history.keys["series"].isin(shock.series).to_numpy() | (not shock.series)
        marked |= named[:, None] & during
    return marked


def find_shocks(values: np.ndarray, declared: np.ndarray | None = None) -> Shocks:
    """Shocks in `values`. Months marked in `declared` are shocks regardless."""
    by_month = np.ascontiguousarray(np.moveaxis(values, -1, 0))
    watch = _Watch(by_month)
    states = np.empty((4, *by_month.shape), values.dtype)
    for month in range(len(by_month)):
        watch.observe(month, np.False_ if declared is None else declared[..., month])
        states[:, month] = watch.age, watch.share, watch.unrest, watch.level
    return Shocks(*np.moveaxis(states, 1, -1))


class _Watch:
    """The running state of every series."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values
        zeros = np.zeros_like(values[0])
        self.normal = np.full((12, *zeros.shape), np.nan, values.dtype)
        self.level, self.age, self.unrest, self.compared = zeros, zeros, zeros, zeros
        self.share, self.recent_share, self.yearly_change = zeros + 1, zeros + 1, zeros + 1
        self.deviation = zeros + 0.15

    def observe(self, month: int, declared: np.ndarray | np.bool_) -> None:
        value, normal = self.values[month], self.normal[month % 12]
        slack = 0.1 * self.level + 1e-9  # keeps the ratios of nearly empty months from meaning much
        fall = np.log((normal + slack) / (value + slack))
        comparable = np.isfinite(fall)
        fall = np.where(comparable, fall, 0)
        was_shocked = self.age > 0
        # A month of the closed season says nothing about the share, so the recent one stands.
        share = (value + 0.2 * slack * self.recent_share) / (normal + 0.2 * slack)
        share = np.where(comparable, share.clip(max=1.5), self.recent_share)
        news = np.where(comparable, normal / (normal + self.level + 1e-9), 0)
        self.recent_share = self.recent_share + news * (share - self.recent_share)

        settled = self._settled(month, slack) & ~declared
        recovered = (self.recent_share > np.minimum(RECOVERED_SHARE, np.exp(-self.deviation))) | (
            (share > 0.95) & (news > 0.4)
        )
        shocked = (self._starting(fall, comparable) | (was_shocked & ~recovered)) & ~settled | declared
        self.age = np.where(shocked, self.age + 1, 0)
        self.share = np.where(shocked, share, 1)
        self.recent_share = np.where(shocked, self.recent_share, 1)
        self.unrest = (UNREST_MEMORY * self.unrest + 0.6 * (1 - self.share).clip(min=0) ** 2).clip(max=1)
        self._learn(month, ~shocked & np.isfinite(value), fall, comparable, slack)
        for back in range(12 if settled.any() else 0):
            lately, before = self.values[month - back], self.normal[(month - back) % 12]
            np.copyto(before, lately, where=settled & np.isfinite(lately))
        self.level = mean_of_known(self.normal, axis=0)

    def _starting(self, fall: np.ndarray, comparable: np.ndarray) -> np.ndarray:
        # One measured on few months may be too small.
        deviation = self.deviation * (1 + 6 / (self.compared + 1))
        alone = fall > np.maximum(OWN_FALL, OWN_FALL_IN_DEVIATIONS * deviation)
        # Clipped, so that it takes many series, and not one deep fall, to speak for the panel.
        precision = comparable * (self.level > 0) / (deviation**2 + 0.01)
        panel_fall = weighted_mean(fall.clip(-0.7, 0.7), precision)
        clear = panel_fall > np.maximum(PANEL_FALL, 3 / np.sqrt(precision.sum(axis=-1) + 1e-9))
        return alone | (clear[..., None] & (fall > FALL_WITH_PANEL))

    def _settled(self, month: int, slack: np.ndarray) -> np.ndarray:
        if month >= 12:
            change = np.abs(np.log((self.values[month] + slack) / (self.values[month - 12] + slack)))
            change = np.where(np.isfinite(change), change.clip(max=1), self.yearly_change)
            self.yearly_change = self.yearly_change + 0.25 * (change - self.yearly_change)
        steady = (self.yearly_change < np.maximum(SETTLED_CHANGE, self.deviation)) & (
            self.recent_share > SETTLED_SHARE
        )
        return (steady & (self.age >= SETTLED_AFTER_MONTHS)) | (self.age >= LONGEST_SHOCK_MONTHS)

    def _learn(
        self, month: int, calm: np.ndarray, fall: np.ndarray, comparable: np.ndarray, slack: np.ndarray
    ) -> None:
        value, normal = self.values[month], self.normal[month % 12]
        # A one-off peak must not become a normal that the next year seems to fall from.
        capped = np.where(self.level > 0, np.minimum(value, 1.6 * normal + 0.5 * self.level), value)
        blended = normal + 0.6 * (1 - self.unrest) * (capped - normal)
        np.copyto(normal, np.where(comparable, blended, value), where=calm)
        # With no year to compare, the month's roughness stands in, or a noisy series would start in a shock.
        logs = np.log(self.values[max(month - 2, 0) : month + 1] + slack)
        roughness = np.abs(logs[-1] - 2 * logs[len(logs) // 2] + logs[0]) / 2
        size = np.where(comparable, np.abs(fall), roughness)
        # Two empty months agree, but that does not make a sparse series steady.
        counted = calm & np.isfinite(size) & (np.fmax(value, normal) > slack)
        self.compared = self.compared + counted
        rate = (1 - self.unrest) * np.maximum(0.04, 1 / (self.compared + 2))
        self.deviation = np.where(counted, self.deviation + rate * (size - self.deviation), self.deviation)
