"""Change some figures of a forecast, so that totals still add up and linked measures and ratios follow."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from guestcast.contracts import QUANTILES, Forecast, Outlook
from guestcast.forecasting.quantiles import quantiles_of
from guestcast.hierarchy.intervals import containing, with_figures
from guestcast.hierarchy.matrix import matrix_of, rows_in, values_at
from guestcast.hierarchy.summing import summing_of
from guestcast.outlook.following import leader_matrix
from guestcast.outlook.relations import Ratios, depths, divided

BOUNDS = list(QUANTILES)
# What an added visitor brings is kept within this factor of the usual, since a closed market's rate is noise.
LARGEST_CHANGE_OF_RATE = 3


def _channels(series: pd.DataFrame, is_total: np.ndarray) -> dict[int, np.ndarray]:
    """Each hotel's channels, which `parts` leaves out because its segments are the leaves."""
    loose = np.flatnonzero(~series["is_leaf"].to_numpy(bool) & ~is_total & (series["level"] > 0))
    named = series.iloc[loose]
    hotels = pd.array([name.rpartition(" / channel: ")[0] for name in named["series"]], dtype="str")
    wholes = rows_in(series, named.assign(series=hotels))
    found = (wholes >= 0) & is_total[wholes]
    return {
        whole: loose[found][rows]
        for whole, rows in pd.Series(wholes[found]).groupby(wholes[found]).indices.items()
    }


class Adjustment:
    """A working copy of a forecast. A series is a position in the outlook's `series`."""

    def __init__(self, outlook: Outlook, *, in_place: bool = False) -> None:
        """With `in_place`, `result` overwrites the outlook's paths, which are most of its memory."""
        series, self._outlook, self._in_place = outlook.series, outlook, in_place
        self._summing = summing_of(series, outlook.parts, outlook.forecast.rows)
        self.months, self._rows = self._summing.months, self._summing.rows
        self._is_forecast, self._is_total = self._rows >= 0, self._summing.is_total
        self._holders = self._summing.matrix.T.tocsr()
        self._leaders = leader_matrix(series, self._is_total)
        self._followers, self._depths = self._leaders.T.tocsr(), depths(series)
        self._ratios = Ratios(series)
        self._ratio_at = {row: place for place, row in enumerate(self._ratios.rows.tolist())}
        self._channels = _channels(series, self._is_total)
        self._whole_of = {part: whole for whole, parts in self._channels.items() for part in parts.tolist()}
        actuals = matrix_of(outlook.actuals[outlook.actuals["month"] >= self.months[0]], series, self.months)
        forecasts = values_at(outlook.forecast.rows["forecast"], self._rows)
        self._first = np.where(self._is_forecast, forecasts, np.nan_to_num(actuals))
        self._figures = self._first.copy()
        # Each leaf's distribution is moved by one straight line: scale x old + shift.
        self._scale, self._shift = np.ones(self._rows.shape), np.zeros(self._rows.shape)
        self._held_by = np.full(self._rows.shape, -1)
        self._is_published = (series["state"] != "ended").to_numpy()[:, None] & ~self._is_forecast
        self._channel_gaps: dict[int, np.ndarray] = {}

    def order(self, series: int) -> tuple[int, int, bool]:
        """Return a key to sort changes by, so that each can take account of those before it.

        Arrivals go before their spending, parts before their totals, and a numerator before its ratio.
        """
        if series in self._ratio_at:
            return (*self.order(self._ratios.numerators[self._ratio_at[series]])[:2], True)
        return self._depths[series], len(self._summing.leaves_of(series)) + int(self._is_total[series]), False

    def figures(self, series: int) -> np.ndarray:
        """Return a series' present figures, with NaN in the months that are not forecast."""
        figures = self._figures[series]
        if series in self._ratio_at:
            figures = self._ratio_figures(np.array([self._ratio_at[series]]))[0]
        return np.where(self._is_forecast[series], figures, np.nan)

    def allowed(self, series: int, targets: np.ndarray) -> np.ndarray:
        """Return the targets within what the series can reach. Only a hotel has such a limit."""
        return targets

    def move(self, series: int, targets: np.ndarray, *, in_proportion: bool, hold: bool = False) -> None:
        """Bring a series as near to `targets` as its parts allow, leaving the months in which they are NaN.

        A rise scales the intervals if it is `in_proportion`, and otherwise shifts them. `hold` keeps later
        changes to other series off these months.
        """
        targets = self.allowed(series, targets)
        wanted = np.isfinite(targets) & self._is_forecast[series]
        if (ratio := self._ratio_at.get(series)) is not None:
            series = self._ratios.numerators[ratio]
            targets = targets * self._figures[self._ratios.denominators[ratio]] / self._ratios.factors[ratio]
        leaves = self._summing.leaves_of(series)
        free = self._free(leaves, series) & wanted
        change = self._spread(
            leaves, free, np.where(wanted, targets - self._figures[series], 0), in_proportion
        )
        self._make_room(leaves, change)
        if series in self._whole_of:
            segments = self._summing.leaves_of(self._whole_of[series])
            self._spread(segments, self._free(segments), change, in_proportion)
        if hold:
            self._held_by[leaves] = np.where(free, series, self._held_by[leaves])
        self._match_channels(in_proportion)

    def scale(self, factors: np.ndarray) -> None:
        """Multiply every series by its row of `factors`. A total's count only if none of its leaves move."""
        moves = (factors != 1).any(axis=1)
        undivided = np.flatnonzero(moves & ~self._is_total)
        changes = self._figures[undivided] * (factors[undivided] - 1) * self._free(undivided)
        self._add(undivided, changes, in_proportion=True)
        for total in self._summing.totals[moves[self._summing.totals]].tolist():
            if not moves[leaves := self._summing.leaves_of(total)].any():
                self.move(total, self.figures(total) * factors[total], in_proportion=True)
                moves[leaves] = True

    def release(self) -> None:
        """Let later changes move the months that are held."""
        self._held_by[:] = -1

    def _free(self, leaves: np.ndarray, mover: int = -1) -> np.ndarray:
        return self._is_forecast[leaves] & np.isin(self._held_by[leaves], [-1, mover])

    def _spread(
        self, leaves: np.ndarray, free: np.ndarray, change: np.ndarray, in_proportion: bool
    ) -> np.ndarray:
        """Share a change among the free months of some leaves, pro rata. Returns what they could take."""
        weights = self._figures[leaves] * free
        sums = weights.sum(axis=0)
        change = np.maximum(change, -sums) * free.any(axis=0)
        if ((sums == 0) & (change > 0)).any():
            # A total that is forecast at nothing, as when a border is closed, has its history's shares.
            weights = np.where(sums > 0, weights, self._usual_sizes[leaves, None] * free)
        if change.any():
            self._add(leaves, change * np.nan_to_num(divided(weights, weights.sum(axis=0))), in_proportion)
        return change

    def _add(self, leaves: np.ndarray, changes: np.ndarray, in_proportion: bool) -> None:
        """Add to leaves, to their totals and to the measures that follow them."""
        old = self._figures[leaves]
        changes = np.maximum(changes, -old)
        # An added amount shifts the paths and leaves their variance. A cut or a percentage scales them.
        scaled = (old > 0) & (in_proportion | (changes < 0))
        factors = np.where(scaled, divided(old + changes, old), 1)
        self._scale[leaves] *= factors
        self._shift[leaves] = self._shift[leaves] * factors + np.where(scaled, 0, changes)
        holders = self._holders[leaves]
        totals = np.unique(holders.indices)
        moved = np.concatenate([leaves, totals])
        changes = np.vstack([changes, (holders[:, totals].T @ changes) * self._is_forecast[totals]])
        self._figures[moved] = (self._figures[moved] + changes).clip(min=0)
        for series, change in zip(moved.tolist(), changes, strict=True) if self._channels else ():
            if series in self._channels or series in self._whole_of:
                whole = self._whole_of.get(series, series)
                self._channel_gaps[whole] = self._channel_gaps.get(whole, 0) + (
                    change if whole == series else -change
                )
        self._carry_to_followers(moved, changes, in_proportion)

    def _carry_to_followers(self, moved: np.ndarray, changes: np.ndarray, in_proportion: bool) -> None:
        followers = np.unique(self._followers[moved].indices)
        if not len(followers):
            return
        leaders = self._leaders[followers]
        change = leaders[:, moved] @ changes
        rates = divided(self._figures[followers], leaders @ self._figures - change)
        usual = np.nan_to_num(divided(self._usual_sizes[followers], leaders @ self._usual_sizes))[:, None]
        clipped = np.where(rates > 0, np.minimum(rates, usual * LARGEST_CHANGE_OF_RATE), usual)
        rates = np.where(change > 0, clipped, np.nan_to_num(rates))
        # Under a total that is already published, a late market cannot gain.
        free = self._free(followers) & (self._holders[followers] @ self._is_published == 0)
        self._add(followers, rates * change * free, in_proportion)

    @cached_property
    def _usual_sizes(self) -> np.ndarray:
        """Each series' mean actual."""
        actuals, count = self._outlook.actuals, len(self._rows)
        rows = np.where(actuals["value"].notna(), rows_in(self._outlook.series, actuals), -1) + 1
        sums, months = (
            np.bincount(rows, weights, count + 1)[1:] for weights in (actuals["value"].fillna(0), None)
        )
        return (sums / months.clip(min=1)).clip(min=0) + 1e-9

    def _make_room(self, moved: np.ndarray, change: np.ndarray) -> None:
        """Take a late market's gain from the other late markets, under a total that is already published."""
        totals, counts = np.unique(self._holders[moved].indices, return_counts=True)
        for total in sorted(totals[counts == len(moved)].tolist(), key=self.order):
            if (owed := change * self._is_published[total]).any():
                siblings = np.setdiff1d(self._summing.leaves_of(total), moved)
                self._spread(siblings, self._free(siblings), -owed, in_proportion=True)
                change = change - owed

    def _match_channels(self, in_proportion: bool) -> None:
        """Spread the changes to a hotel's segments over its channels, so that both add up to the hotel."""
        while self._channel_gaps:
            whole = min(self._channel_gaps, key=self.order)
            channels = self._channels[whole]
            self._spread(channels, self._free(channels), self._channel_gaps[whole], in_proportion)
            del self._channel_gaps[whole]

    def _ratio_figures(self, places: np.ndarray) -> np.ndarray:
        """The ratios at these places in `_ratios`. One whose parts have not moved stays exactly as it was."""
        above, below = self._ratios.numerators[places], self._ratios.denominators[places]
        ratios = self._ratios.factors[places, None] * divided(self._figures[above], self._figures[below])
        moved = (self._figures[above] != self._first[above]) | (self._figures[below] != self._first[below])
        return np.where(moved & np.isfinite(ratios), ratios, self._first[self._ratios.rows[places]])

    def forecast_column(self) -> np.ndarray:
        """Return the present figure for each of the forecast's rows."""
        figures = self._figures.copy()
        figures[self._ratios.rows] = self._ratio_figures(np.arange(len(self._ratios.rows)))
        return self._by_row(figures)

    def _by_row(self, matrix: np.ndarray) -> np.ndarray:
        column = np.empty(len(self._outlook.forecast.rows))
        column[self._rows[self._is_forecast]] = matrix[self._is_forecast]
        return column

    def result(self, *, with_paths: bool = True) -> Forecast:
        """Return the new forecast. Rows that no change reached are exactly as they were."""
        start, figures = self._outlook.forecast, self.forecast_column()
        scale, shift, first = self._by_row(self._scale), self._by_row(self._shift), self._by_row(self._first)
        ratios = self._rows[self._ratios.rows][self._is_forecast[self._ratios.rows]]
        scale[ratios] = np.where(first > 0, divided(figures, first), 1)[ratios]
        shift[ratios] = np.where(first > 0, 0, figures - first)[ratios]
        moved = (scale != 1) | (shift != 0)
        bounds = start.rows[BOUNDS].to_numpy(float, copy=True)
        bounds[moved] = bounds[moved] * scale[moved, None] + shift[moved, None]
        paths = np.array(start.paths[:, : None if with_paths else 0], copy=not self._in_place)
        for rows in self._rows.T:
            leaves = np.flatnonzero((rows >= 0) & (rows < len(paths)) & moved[rows])
            holders, own = self._holders[leaves].T.tocsr(), rows[leaves]
            totals = np.flatnonzero((np.diff(holders.indptr) > 0) & (rows >= 0))
            changes = start.paths[own] * (scale[own, None] - 1).astype(np.float32)
            changes += shift[own, None]
            above = rows[totals]
            summed = (start.paths[above] + holders[totals] @ changes).clip(min=0)
            widened = quantiles_of(summed) - quantiles_of(start.paths[above])
            bounds[above], moved[above] = np.sort(bounds[above] + widened, axis=1).clip(min=0), True
            if with_paths:
                paths[own], paths[above] = start.paths[own] + changes, summed
        bounds[moved] = containing(bounds[moved], figures[moved])
        return replace(start, rows=with_figures(start.rows, figures, bounds), paths=paths)
