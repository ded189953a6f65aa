"""Make forecasts of totals and parts agree. The leaves are adjusted, and every total is then their sum.

Every series has been forecast by itself. Wide totals are the better guide to the level, because the small
errors of their many parts lean the same way. Within that level, the parts know more about single months.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import splu

from guestcast.contracts import QUANTILES, Forecast
from guestcast.forecasting.quantiles import quantiles_of
from guestcast.hierarchy.intervals import containing, with_figures
from guestcast.hierarchy.matrix import interpolated, rows_in
from guestcast.hierarchy.structure import Hierarchy
from guestcast.hierarchy.summing import Summing, summing_of

MONTHS_EITHER_SIDE = 6
# On the level, a total of this many leaves counts as much as their sum, and a wider one counts more.
LEAVES_FOR_EQUAL_WEIGHT = 50
ROUNDS_OF_CLIPPING = 8
LARGEST_SCALING = 3
# A total's own spread was learnt from its own errors, whereas that of a sum rests on estimated correlations.
WEIGHT_OF_OWN_SPREAD = 4.0


@dataclass(frozen=True)
class _LeastSquares:
    """Weighted least squares: each total and leaf is adjusted in proportion to its variance."""

    matrix: csr_array  # totals by leaves
    leaf_variances: np.ndarray
    total_variances: np.ndarray  # zero for a total that is known

    def sharing(self, free: np.ndarray | bool = True) -> Callable[[np.ndarray], np.ndarray]:
        """The function that shares the totals' disagreements with their leaves out among the leaves."""
        # The floor lets even a series without variance be adjusted to a published total.
        weighted = self.matrix @ diags_array((self.leaf_variances + 1e-12) * free)
        gram = weighted @ self.matrix.T
        # The floor keeps the system regular where two published totals have the same leaves.
        diagonal = diags_array(self.total_variances + 1e-10 * gram.diagonal() + 1e-24)
        # With narrow totals first, a tree's factors are as sparse as the tree.
        factors = splu((gram + diagonal).tocsc(), "NATURAL", diag_pivot_thresh=0)
        return lambda disagreements: weighted.T @ factors.solve(disagreements)

    def leaves(self, own: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """The leaves' reconciled figures. One that would be negative is fixed at zero, and the rest refit."""
        free = np.ones(len(own), bool)
        for _ in range(ROUNDS_OF_CLIPPING):
            figures = own * free + self.sharing(free)(totals - self.matrix @ (own * free))
            if (figures > -1e-9).all():
                break
            free &= figures >= 0
        return figures.clip(min=0)


def reconcile(base: Forecast, hierarchy: Hierarchy, driven_series: Collection[str] = ()) -> Forecast:
    """Return the forecast with each total equal to the sum of its leaves, in its figures and in every path.

    `driven_series` have a driver of their own. Rows outside any hierarchy come back as they are.
    The paths are changed in place, to save memory.
    """
    if hierarchy.parts.empty:
        return base
    summing = summing_of(hierarchy.series, hierarchy.parts, base.rows)
    owners = rows_in(hierarchy.series, base.rows)
    is_leaf, totals = summing.matrix.sum(axis=0) > 0, summing.totals
    # A total's own forecast knows nothing of a driver that was given for just one of its parts.
    driven = hierarchy.series["series"].isin(list(driven_series)).to_numpy()
    informed = (summing.matrix @ driven == 0) | driven
    expected, variances = _moments(base, summing)
    variances[hierarchy.exceeded] = 0
    # To a model, a remainder that has gone looks like a closed market, which may reopen.
    expected[hierarchy.dormant] = variances[hierarchy.dormant] = 0
    base.paths[hierarchy.dormant[owners]] = 0
    levelled = _levelled(expected, summing, is_leaf, informed, hierarchy.exceeded)
    actuals, counted = _known(hierarchy, summing.months)
    forecast, paths = base.rows["forecast"].to_numpy(float, copy=True), base.paths
    quantiles, summed = base.rows[list(QUANTILES)].to_numpy(float, copy=True), summing.matrix[totals]
    for month, rows in enumerate(summing.rows.T):
        leaves, is_forecast = np.flatnonzero(is_leaf & (rows >= 0)), rows[totals] >= 0
        matrix = summed[:, leaves].astype(float)
        reported = summed @ np.where(is_leaf & (rows < 0), counted[:, month], 0)
        targets = np.where(is_forecast, levelled[totals, month], actuals[totals, month]) - reported
        binding = np.isfinite(targets) & (np.diff(matrix.indptr) > 0) & (informed[totals] | ~is_forecast)
        figures, own, above = levelled[leaves, month], rows[leaves], rows[totals]
        if binding.any():
            solver = _LeastSquares(
                matrix[binding], variances[leaves, month], variances[totals[binding], month]
            )
            figures = solver.leaves(figures, targets[binding].clip(min=0))
            spreads = np.where(is_forecast[binding, None], paths[above[binding]], 0)
            paths[own] = _draws(paths[own], expected[leaves, month], figures, spreads, solver)
        forecast[own] = figures
        forecast[above[is_forecast]] = (matrix @ figures + reported)[is_forecast]
        paths[above[is_forecast]] = (matrix.astype(np.float32) @ paths[own] + reported[:, None])[is_forecast]
        changed = np.concatenate([own, above[is_forecast]])
        quantiles[changed] = containing(quantiles_of(paths[changed]), forecast[changed])
    return replace(base, rows=with_figures(base.rows, forecast, quantiles))


def _moments(base: Forecast, summing: Summing) -> tuple[np.ndarray, np.ndarray]:
    """Expected values and variances by series and month, zero where there is no forecast.

    Means, because the medians of many small markets fall well short of their total's. But the remote chance
    of a collapse or a reopening belongs in the interval, not in the headline. So no figure is below its
    median, and each is rid of the skew that it shares with the widest total over it.
    """
    low, median, high = (base.rows[name].to_numpy() for name in ("lower_95", "p50", "upper_95"))
    means, medians, variances = np.zeros((3, *summing.rows.shape))
    for month, all_rows in enumerate(summing.rows.T):
        has_forecast = all_rows >= 0
        rows = all_rows[has_forecast]
        clipped = base.paths[rows].clip(low[rows, None], high[rows, None])
        means[has_forecast, month], medians[has_forecast, month] = clipped.mean(axis=1), median[rows]
        variances[has_forecast, month] = clipped.var(axis=1) + 1e-9 * median[rows] ** 2
    unskewing = np.divide(medians, means, out=np.ones_like(means), where=means > medians)
    return np.maximum(medians, means * unskewing[summing.widest_totals()]), variances


def _levelled(
    expected: np.ndarray, summing: Summing, is_leaf: np.ndarray, informed: np.ndarray, exceeded: np.ndarray
) -> np.ndarray:
    """Each forecast scaled so that the levels of the year around it add up. Wide totals count most."""
    live = summing.rows[:, -1] >= 0
    leaves, totals = np.flatnonzero(is_leaf & live), summing.totals[(live & informed)[summing.totals]]
    if not len(totals):
        return expected
    matrix = summing.matrix[totals][:, leaves].astype(float)
    relative_variance = ~exceeded[totals] * LEAVES_FOR_EQUAL_WEIGHT / np.diff(matrix.indptr).clip(min=1)
    first = (summing.rows[live] >= 0).all(axis=0).argmax()
    levelled = expected.copy()
    for month in range(first, expected.shape[1]):
        around = slice(max(first, month - MONTHS_EITHER_SIDE), month + MONTHS_EITHER_SIDE + 1)
        level = expected[:, around].mean(axis=1)
        agreed = level.copy()
        solver = _LeastSquares(matrix, level[leaves], level[totals] * relative_variance)
        agreed[leaves] = solver.leaves(level[leaves], level[totals])
        agreed[totals] = matrix @ agreed[leaves]
        levelled[:, month] *= agreed / np.where(level > 0, level, 1)
    return levelled


def _known(hierarchy: Hierarchy, months: pd.DatetimeIndex) -> tuple[np.ndarray, np.ndarray]:
    """In the months that late series are forecast through: the actuals, and what each leaf adds to a sum."""
    late = (hierarchy.months >= months[0]).sum()
    recent = interpolated(hierarchy.estimates[:, -late - 12 :])
    actuals, counted = np.full((len(recent), len(months)), np.nan), np.zeros((len(recent), len(months)))
    if late:
        actuals[:, :late], counted[:, :late] = hierarchy.values[:, -late:], np.nan_to_num(recent[:, -late:])
    return actuals, counted


def _draws(
    paths: np.ndarray, old: np.ndarray, new: np.ndarray, total_paths: np.ndarray, solver: _LeastSquares
) -> np.ndarray:
    """The leaves' paths around their new figures, moving together as much as the totals' spread demands."""
    # Scaled rather than shifted, so that a closed market may still stay closed; but a near-zero figure
    # that has to grow manyfold would take its tail to absurd heights.
    factors = (new / np.where(old > 0, old, 1)).clip(max=LARGEST_SCALING)
    paths = paths * factors[:, None].astype(np.float32) + (new - old * factors)[:, None].astype(np.float32)
    summed = solver.matrix.astype(np.float32) @ paths
    # Each total's own draws, in the order of its leaves' sum: the same futures, with the total's own spread.
    wanted = np.empty_like(summed)
    np.put_along_axis(wanted, summed.argsort(axis=1), np.sort(total_paths, axis=1), axis=1)
    disagreements = wanted - summed
    disagreements -= disagreements.mean(axis=1, keepdims=True)
    weighted = replace(solver, total_variances=solver.total_variances / WEIGHT_OF_OWN_SPREAD)
    moved = weighted.sharing()(disagreements).astype(np.float32) + paths
    # A path that was zero, as a small market's often are, stays zero.
    return np.where((paths == 0) | (moved < 0), 0, moved)
