"""Make forecasts of totals and parts agree, by weighted least squares, one month at a time.

Every series has been forecast by itself. The leaves move as little as their own uncertainty allows towards
what the totals' forecasts say, and every total is then the sum of its leaves.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import splu

from guestcast.contracts import MONTH_KEY, QUANTILES, Forecast
from guestcast.forecasting.quantiles import rows_from_paths
from guestcast.hierarchy.grid import grid_of, rows_in, without_holes
from guestcast.hierarchy.structure import Hierarchy
from guestcast.hierarchy.summing import summing_of

ROUNDS_OF_CLIPPING = 8
TRUST_IN_TOTALS = 1.0
TRUST_IN_SPREAD = 4.0
CLIP = ("lower_95", "upper_95")


def reconcile(base: Forecast, hierarchy: Hierarchy, drivers: pd.DataFrame | None = None) -> Forecast:
    """Rows outside any hierarchy come back as they are. The paths are changed in place, to save memory."""
    if hierarchy.parts.empty:
        return base
    summing = summing_of(hierarchy.series, hierarchy.parts, base.rows)
    actual, counted = _known(hierarchy, summing.months)
    is_leaf = summing.matrix.sum(axis=0) > 0
    # A total's own forecast knows nothing of a regressor that was given for just one of its parts.
    driven = hierarchy.series["series"].isin([] if drivers is None else drivers["series"]).to_numpy()
    uninformed = (summing.matrix @ driven > 0) & ~driven
    low, high = (base.rows[bound].to_numpy() for bound in CLIP)
    forecast, paths = base.rows["forecast"].to_numpy(float, copy=True), base.paths
    for month, rows in enumerate(summing.rows.T):
        leaves, totals = np.flatnonzero(is_leaf & (rows >= 0)), np.flatnonzero(summing.is_total)
        matrix = summing.matrix[totals][:, leaves].astype(float)
        reported = summing.matrix[totals] @ np.where(is_leaf & (rows < 0), counted[:, month], 0)
        own, above = rows[leaves], rows[totals]
        open_totals = above >= 0
        means, variances = _moments(paths[own], low[own], high[own])
        targets, doubts = actual[totals, month], np.zeros(len(totals))
        chosen = above[open_totals]
        targets[open_totals], doubts[open_totals] = _moments(paths[chosen], low[chosen], high[chosen])
        doubts[hierarchy.exceeded[totals]] = 0
        useful = np.isfinite(targets) & (np.diff(matrix.indptr) > 0) & ~(uninformed[totals] & open_totals)
        if useful.any():
            system = matrix[useful], variances, doubts[useful]
            figures = _figures(means, (targets - reported)[useful].clip(min=0), *system)
            spreads = np.where(open_totals[useful, None], paths[above[useful]], 0)
            paths[own] = _draws(paths[own], figures - means, spreads, *system)
            means = figures
        forecast[own] = means
        forecast[chosen] = (matrix @ means + reported)[open_totals]
        paths[chosen] = (matrix @ paths[own] + reported[:, None])[open_totals]
    inside = (is_leaf | summing.is_total)[rows_in(hierarchy.series, base.rows)]
    return Forecast(_with_quantiles(base.rows.assign(forecast=forecast), paths, inside), paths)


def _known(hierarchy: Hierarchy, months: pd.DatetimeIndex) -> tuple[np.ndarray, np.ndarray]:
    """In the months that late series are forecast through: the actuals, and what each leaf adds to a sum."""
    span = pd.date_range(months[0] - pd.DateOffset(years=1), months[-1], freq="MS")
    recent = hierarchy.history[hierarchy.history["month"] >= span[0]]
    counted = np.nan_to_num(without_holes(grid_of(recent, hierarchy.series, span).values))
    actuals = hierarchy.actuals[hierarchy.actuals["month"] >= months[0]]
    return grid_of(actuals, hierarchy.series, months).values, counted[:, -len(months) :]


def _moments(paths: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means, because medians do not add up: those of many small markets fall well short of their total's."""
    tamed = paths.clip(low[:, None], high[:, None])
    return tamed.mean(axis=1), tamed.var(axis=1)


def _sharing(
    matrix: csr_array, variances: np.ndarray, doubts: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """The function that shares the totals' disagreements with their leaves out among the leaves."""
    weighted = matrix @ diags_array(variances)
    gram = weighted @ matrix.T
    # The floor keeps the system regular where two published totals have the same leaves.
    solver = splu(
        (gram + diags_array(doubts + 1e-10 * gram.diagonal() + 1e-18)).tocsc(), "MMD_AT_PLUS_A", 0.0
    )
    return lambda disagreements: weighted.T @ solver.solve(disagreements)


def _figures(
    means: np.ndarray, targets: np.ndarray, matrix: csr_array, variances: np.ndarray, doubts: np.ndarray
) -> np.ndarray:
    free = np.ones(len(means), bool)
    for _ in range(ROUNDS_OF_CLIPPING):
        start = means * free
        # Even a series that never varied must give way to a published total.
        share = _sharing(matrix, (variances + 1e-9 * means**2 + 1e-12) * free, doubts / TRUST_IN_TOTALS)
        figures = start + share(targets - matrix @ start)
        if (figures > -1e-9).all():
            break
        free &= figures >= 0
    return figures.clip(min=0)


def _draws(
    paths: np.ndarray,
    shifts: np.ndarray,
    total_paths: np.ndarray,
    matrix: csr_array,
    variances: np.ndarray,
    doubts: np.ndarray,
) -> np.ndarray:
    """The leaves' paths around their new figures, moving together as much as the totals' spread demands."""
    summed = matrix @ paths
    # Each total's own draws, in the order of its leaves' sum: the same futures, with the total's own spread.
    wanted = np.empty_like(summed)
    np.put_along_axis(wanted, summed.argsort(axis=1), np.sort(total_paths, axis=1), axis=1)
    disagreements = wanted - summed
    disagreements -= disagreements.mean(axis=1, keepdims=True)
    moves = shifts[:, None] + _sharing(matrix, variances, doubts / TRUST_IN_SPREAD)(disagreements)
    # A future in which a small market sends nobody stays one.
    empty = (paths == 0) & paths.any(axis=1, keepdims=True)
    return np.where(empty, 0, paths + moves).clip(min=0)


def _with_quantiles(rows: pd.DataFrame, paths: np.ndarray, inside: np.ndarray) -> pd.DataFrame:
    columns = list(QUANTILES)
    drawn = around_forecast(rows_from_paths(rows[[*MONTH_KEY, "model", "forecast"]], paths))
    drawn.loc[~inside, columns] = rows.loc[~inside, columns]
    return drawn


def around_forecast(rows: pd.DataFrame) -> pd.DataFrame:
    """Widen any interval that would leave out its own figure, as for a market that mostly sends nobody."""
    lower = {name: np.minimum(rows[name], rows["forecast"]) for name in ("lower_95", "p10")}
    upper = {name: np.maximum(rows[name], rows["forecast"]) for name in ("p90", "upper_95")}
    return rows.assign(**lower, **upper)
