"""Change some figures of a forecast, so that totals still add up and ratios still match their parts."""

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, QUANTILES, Forecast, Outlook
from guestcast.forecasting.quantiles import rows_from_paths
from guestcast.hierarchy.matrix import rows_in
from guestcast.hierarchy.reconciliation import around_forecast
from guestcast.hierarchy.summing import summing_of
from guestcast.outlook.calendar import divided, ratio_parts

BOUNDS = list(QUANTILES)


def _slices(series: pd.DataFrame, is_total: np.ndarray) -> dict[int, list[int]]:
    """Each hotel's channels, which `parts` leaves out because its segments are the leaves."""
    loose = np.flatnonzero(~series["is_leaf"].to_numpy(bool) & ~is_total & (series["level"] > 0))
    named = series.iloc[loose]
    wholes = rows_in(
        series, named.assign(series=[name.rpartition(" / channel: ")[0] for name in named["series"]])
    )
    slices: dict[int, list[int]] = {}
    for whole, part in zip(wholes.tolist(), loose.tolist(), strict=True):
        if whole >= 0 and is_total[whole]:
            slices.setdefault(whole, []).append(part)
    return slices


class Adjustment:
    """A working copy of a forecast. Series are positions in the outlook's `series`."""

    def __init__(self, outlook: Outlook) -> None:
        self._outlook, self._start = outlook, outlook.forecast
        self.summing = summing_of(outlook.series, outlook.parts, self._start.rows)
        self._holders = self.summing.matrix.T.tocsr()
        self._ratios = {
            ratio: (above, below) for ratio, above, below in ratio_parts(outlook.series).T if above >= 0
        }
        self._first = self._start.rows["forecast"].to_numpy(float)
        self._figures = self._first.copy()
        # Each leaf's distribution is moved by one straight line: scale x old + shift.
        self._scale, self._shift = np.ones(len(self._first)), np.zeros(len(self._first))
        self._held_by = np.full(len(self._first), -1)
        self._slices = _slices(outlook.series, self.summing.is_total)
        self._whole_of = {part: total for total, slices in self._slices.items() for part in slices}
        self._live = (outlook.series["state"] != "ended").to_numpy()

    def breadth(self, series: int) -> int:
        """Narrower changes go first, so that a total can take account of those to its parts."""
        if series in self._ratios:
            return self.breadth(self._ratios[series][0]) + 1
        return 2 * len(self.summing.leaves_of(series)) + 2 * int(self.summing.is_total[series])

    def figure(self, series: int, month: pd.Timestamp) -> float:
        """NaN for a month that is not forecast."""
        if month not in self.summing.months:
            return np.nan
        column = self.summing.months.get_loc(month)
        row = self.summing.rows[series, column]
        if row < 0:
            return np.nan
        return self._figures[row] * (self._ratio_change(series, column) if series in self._ratios else 1)

    def move(
        self, series: int, month: pd.Timestamp, target: float, *, in_proportion: bool, hold: bool = False
    ) -> None:
        """Bring a figure as near to `target` as its parts allow. `hold` keeps wider changes off it."""
        column, now = self.summing.months.get_loc(month), self.figure(series, month)
        if series in self._ratios:
            series, below = self._ratios[series]
            numerator = self.figure(series, month)
            denominator = numerator / now if now > 0 else self.figure(below, month)
            now, target = numerator, np.nan_to_num(target * denominator)
        leaves = self._free(self.summing.leaves_of(series), column, series)
        change = self._spread(leaves, column, target - now, in_proportion)
        self._make_room(leaves, column, change)
        self._match_breakdowns(series, column, change, in_proportion)
        if hold:
            self._held_by[self.summing.rows[leaves, column]] = series

    def _free(self, leaves: np.ndarray, column: int, mover: int = -1) -> np.ndarray:
        rows = self.summing.rows[leaves, column]
        return leaves[(rows >= 0) & np.isin(self._held_by[rows], [-1, mover])]

    def _spread(self, leaves: np.ndarray, column: int, change: float, in_proportion: bool) -> float:
        rows = self.summing.rows[leaves, column]
        old = self._figures[rows]
        change = max(change, -old.sum()) if len(leaves) else 0
        if not change:
            return 0
        weights = old if old.sum() else self._usual_sizes(leaves)
        changes = change * weights / weights.sum()
        # Visitors who are added bring no doubt of their own, whereas a cut takes its share of every future.
        scaled = (old > 0) & (in_proportion or change < 0)
        factors = np.where(scaled, divided(old + changes, old), 1).clip(min=0)
        self._scale[rows] *= factors
        self._shift[rows] = self._shift[rows] * factors + np.where(scaled, 0, changes)
        self._figures[rows] = (old + changes).clip(min=0)
        for_totals = changes @ self._holders[leaves]
        totals = np.flatnonzero((for_totals != 0) & (self.summing.rows[:, column] >= 0))
        rows = self.summing.rows[totals, column]
        self._figures[rows] = (self._figures[rows] + for_totals[totals]).clip(min=0)
        return change

    def _usual_sizes(self, leaves: np.ndarray) -> np.ndarray:
        """Shares for a total that is forecast at nothing, as when a border is closed."""
        actuals = self._outlook.actuals.dropna(subset="value")
        sizes = np.bincount(rows_in(self._outlook.series, actuals) + 1, actuals["value"], len(self._live) + 1)
        return sizes[1:][leaves].clip(min=0) + 1e-9

    def _make_room(self, moved: np.ndarray, column: int, change: float) -> None:
        """Where a late market's total is already published, what it gains the other late markets lose."""
        holds_all = np.ones(len(moved)) @ self._holders[moved] == len(moved)
        published = np.flatnonzero(holds_all & self._live & (self.summing.rows[:, column] < 0))
        if change and len(published):
            siblings = np.setdiff1d(self.summing.leaves_of(min(published.tolist(), key=self.breadth)), moved)
            self._spread(self._free(siblings, column), column, -change, in_proportion=True)

    def _match_breakdowns(self, series: int, column: int, change: float, in_proportion: bool) -> None:
        """A hotel is divided both by segment and by channel, and a change to one must show in the other."""
        if series in self._whole_of:
            others = [self.summing.leaves_of(self._whole_of[series])]
        else:
            totals = self._holders[self.summing.leaves_of(series)[:1]].indices
            others = [np.array(self._slices[total]) for total in totals if total in self._slices]
        for parts in others:
            self._spread(self._free(parts, column), column, change, in_proportion)

    def _ratio_change(self, ratio: int, column: int) -> float:
        above, below = (self.summing.rows[part, column] if part >= 0 else -1 for part in self._ratios[ratio])
        growth = [
            self._figures[row] / self._first[row] if row >= 0 and self._first[row] else 1
            for row in (above, below)
        ]
        return growth[0] / growth[1] if growth[1] else 1

    def result(self) -> Forecast:
        """The new forecast. Rows that no change reached are exactly as they were."""
        figures, scale, shift = self._figures.copy(), self._scale.copy(), self._shift
        for ratio in self._ratios:
            for column in np.flatnonzero(self.summing.rows[ratio] >= 0).tolist():
                row = self.summing.rows[ratio, column]
                scale[row] = self._ratio_change(ratio, column)
                figures[row] *= scale[row]
        paths = self._start.paths.copy()
        bounds = self._start.rows[BOUNDS].to_numpy(float) * scale[:, None] + shift[:, None]
        moved = (scale != 1) | (shift != 0)
        paths[moved] = paths[moved] * scale[moved, None] + shift[moved, None]
        for rows in self.summing.rows.T:
            totals = self._carry_to_totals(rows, moved, paths)
            if len(totals):
                widened = self._bounds_of(totals, paths) - self._bounds_of(totals, self._start.paths)
                bounds[totals] = np.sort(bounds[totals] + widened, axis=1).clip(min=0)
                moved[totals] = True
        rows = self._start.rows.assign(forecast=figures, **dict(zip(BOUNDS, bounds.T, strict=True)))
        rows.loc[moved, BOUNDS] = around_forecast(rows[moved])[BOUNDS]
        return Forecast(rows, paths)

    def _carry_to_totals(self, rows: np.ndarray, moved: np.ndarray, paths: np.ndarray) -> np.ndarray:
        leaves = np.flatnonzero((rows >= 0) & moved[rows])
        holders = self._holders[leaves].T.tocsr()
        totals = np.flatnonzero((np.diff(holders.indptr) > 0) & (rows >= 0))
        changes = holders[totals] @ (paths[rows[leaves]] - self._start.paths[rows[leaves]])
        paths[rows[totals]] = (paths[rows[totals]] + changes).clip(min=0)
        return rows[totals]

    def _bounds_of(self, rows: np.ndarray, paths: np.ndarray) -> np.ndarray:
        return rows_from_paths(self._start.rows.iloc[rows][[*MONTH_KEY, "model"]], paths[rows])[
            BOUNDS
        ].to_numpy()
