"""What a user assumes of the baseline: long-run growth, and the year by which a market has recovered."""

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY, Outlook
from guestcast.errors import UsageError
from guestcast.hierarchy.matrix import matrix_of
from guestcast.outlook.adjusting import Adjustment
from guestcast.outlook.calendar import Period
from guestcast.outlook.naming import is_demand, series_named
from guestcast.settings.outlook import Assumption, Publishing
from guestcast.wording import month_name

# Unless growth has a `start`, the model keeps this many months, in which it knows more than a trend does.
MONTHS_BEFORE_GROWTH = 12


def apply_assumptions(adjustment: Adjustment, outlook: Outlook, source: Publishing) -> pd.DataFrame:
    """Apply the source's assumptions to `adjustment`, and return the rows of `assumptions`."""
    named = sorted(
        _named(outlook.series, source.assumptions),
        key=lambda pair: (adjustment.order(pair[0]), pair[1].recovered_by is None, pair[1].start or ""),
    )
    planner = _Planner(outlook, source, adjustment, {row: each for row, each in named if each.recovered_by})
    keys, records = outlook.series[[*SERIES_KEY, "kind"]].to_numpy(), []
    for row, assumption in named:
        before, recovers = adjustment.figures(row), assumption.recovered_by is not None
        targets, status, description = (planner.recovery if recovers else planner.growth)(row, assumption)
        adjustment.move(row, targets, in_proportion=not recovers, hold=True)
        effect = np.nansum(adjustment.figures(row) - before)
        effect /= 1 if keys[row, 2] == "flow" else max(np.isfinite(before).sum(), 1)
        kind = "recovery" if recovers else "growth"
        records.append((*keys[row, :2], kind, description, assumption.reason, status, effect))
    columns = [*SERIES_KEY, "kind", "description", "reason", "status", "effect"]
    return pd.DataFrame(records, columns=columns).astype({"reason": "str"})


def _refuse(why: str) -> UsageError:
    return UsageError(f"An assumption {why}")


def _named(series: pd.DataFrame, assumptions: list[Assumption]) -> list[tuple[int, Assumption]]:
    """Each with its series. One that names none is for every top series without its own of that kind."""
    named = [
        (row, each)
        for each in assumptions
        if each.series
        for row in series_named(series, each.series, each.measure, _refuse)
    ]
    stated = {(row, each.recovered_by is None) for row, each in named}
    is_top = series["parent"].isna() & (series["level"] == 0) & (series["state"] != "ended")
    for each in (each for each in assumptions if not each.series):
        demand = is_demand(series) & series["follows"].isna()
        rows = series.index[is_top & (series["measure"] == each.measure if each.measure else demand)]
        if rows.empty:
            raise _refuse(f"needs one of the source's measures: {', '.join(series['measure'].unique())}.")
        named += [(row, each) for row in rows if (row, each.recovered_by is None) not in stated]
    return named


class _Planner:
    """Gives an assumption's target for each month (NaN to leave it), its status, and a sentence on it."""

    def __init__(
        self, outlook: Outlook, source: Publishing, adjustment: Adjustment, recoveries: dict[int, Assumption]
    ) -> None:
        self.source, self.adjustment, self.recoveries = source, adjustment, recoveries
        self.series, self.ahead = outlook.series, adjustment.months
        self.origin = pd.Timestamp(outlook.origin).replace(day=1)
        first = min(outlook.actuals["month"].min(), self.ahead[0] - pd.DateOffset(years=1))
        self.months = pd.date_range(first, self.ahead[-1], freq="MS")
        self.actuals = matrix_of(outlook.actuals, outlook.series, self.months)

    def _timeline(self, row: int) -> np.ndarray:
        """A series' actuals, and then its present forecast."""
        figures, timeline = self.adjustment.figures(row), self.actuals[row].copy()
        np.copyto(timeline[-len(figures) :], figures, where=np.isfinite(figures))
        return timeline

    def _year(self, year: int) -> Period:
        return Period(year, None, self.source.fiscal_year_start)

    def growth(self, row: int, assumption: Assumption) -> tuple[np.ndarray, str, str]:
        assert assumption.growth_percent is not None
        start = self.origin + pd.DateOffset(months=MONTHS_BEFORE_GROWTH + 1)
        if (recovery := self.recoveries.get(row)) and recovery.recovered_by:
            start = max(start, self._year(recovery.recovered_by + 1).months[0])
        start = pd.Timestamp(assumption.start) if assumption.start else start
        timeline, offset = self._timeline(row), len(self.months) - len(self.ahead)
        grown = np.isfinite(self.adjustment.figures(row)) & (self.ahead >= start)
        for column in offset + np.flatnonzero(grown):
            if np.isfinite(timeline[column - 12]):
                timeline[column] = timeline[column - 12] * (1 + assumption.growth_percent / 100)
        verb = "Grows" if assumption.growth_percent >= 0 else "Falls"
        description = f"{verb} by {abs(assumption.growth_percent):g}% a year from {month_name(start)}."
        return (
            np.where(grown, timeline[offset:], np.nan),
            "applied" if grown.any() else "waiting",
            description,
        )

    def recovery(self, row: int, assumption: Assumption) -> tuple[np.ndarray, str, str]:
        """Add the shortfall with the base year's seasonality, ramping up to the middle of the stated year."""
        base_year = assumption.like_year or self.source.base_year
        assert base_year and assumption.recovered_by
        base, year = self._year(base_year), self._year(assumption.recovered_by)
        share = "" if assumption.level_percent == 100 else f"{assumption.level_percent:g}% of "
        description = f"Regains {share}its level of {base.name} by {year.name}."
        normal = pd.Series(self.actuals[row], self.months).reindex(base.months)
        name, unchanged = self.series["series"][row], np.full(len(self.ahead), np.nan)
        if self.series["kind"][row] == "ratio":
            raise _refuse(f"has a ratio of {name} recover. Name a flow or a stock, or state its growth.")
        if normal.isna().any():
            if not assumption.series:
                return unchanged, "no base", description
            raise _refuse(f"has {name} recover, which lacks actuals for all of {base.name}. Set `like_year`.")
        figures = self.adjustment.figures(row)
        if not np.isfinite(figures).any() or year.months[-1] < (first := self.ahead[np.isfinite(figures)][0]):
            return unchanged, "past", description
        months = pd.date_range(
            min(year.months[0], self.months[0]), max(year.months[-1], self.months[-1]), freq="MS"
        )
        # Beyond the horizon, the forecast's last year stands for the later ones.
        timeline = pd.Series(self._timeline(row), self.months).reindex(months).groupby(months.month).ffill()
        lacking = normal.sum() * assumption.level_percent / 100 - timeline[year.months].sum()
        full = max(months.get_loc(year.months[5]) - months.get_loc(first) + 1, 1)
        ramp = ((np.arange(len(months)) - months.get_loc(first) + 1) / full).clip(0, 1)
        added = pd.Series(ramp * normal.to_numpy()[(months.month - base.months[0].month) % 12], months)
        if lacking <= 0 or not added[year.months].sum():
            return unchanged, "met" if lacking <= 0 else "past", description
        return (
            figures + lacking * added[self.ahead].to_numpy() / added[year.months].sum(),
            "applied",
            description,
        )
