"""The nightly tables while overrides move them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from guestcast.contracts import MONTH_KEY, RATIOS, SUPPLY
from guestcast.hotels.actuals import SMALLEST_DENOMINATOR
from guestcast.hotels.capacity import FULL
from guestcast.outlook.overrides import refusal_of

# The column of the nightly tables that holds each measure.
COLUMNS = {"room_nights": "forecast", "arrivals": "arrivals", "revenue": "revenue"}
# The width from p10 to p90 of a normal distribution, in standard deviations.
DECILE_RANGE = 2.563
LEAST_SIGMA = 0.5  # rooms
FITTING_ROUNDS = 30
TRACE = 1e-9  # a weight for what has none, so that a change always has somewhere to go


class Nights:
    """A working copy of `daily_outlook` and of its segments."""

    def __init__(self, tables: Mapping[str, pd.DataFrame], limited: set[str]) -> None:
        self._tables, self.limited = tables, limited
        self.moved = False
        self.held_back: set[str] = set()  # where an override asked for more than the capacity
        self._set_by: dict[tuple[str, str, pd.Timestamp], int] = {}

    @cached_property
    def property_of(self) -> dict[str, str]:
        """Each series' property."""
        pace = self._tables["pace"].drop_duplicates("series")
        return dict(zip(pace["series"], pace["property"], strict=True))

    @cached_property
    def _start(self) -> pd.DataFrame:
        return self._tables["daily_outlook"].set_index(["property", "night"]).sort_index()

    @cached_property
    def _whole(self) -> pd.DataFrame:
        """The properties' nights as they are now, with the most that each can sell and which are set."""
        rows = self._start[[*COLUMNS.values(), "available_rooms"]].astype(float)
        is_limited = rows.index.get_level_values("property").isin(self.limited)
        pins = {f"{column}_is_set": False for column in COLUMNS.values()}
        return rows.assign(limit=rows["available_rooms"].where(is_limited, np.inf), **pins)

    @cached_property
    def _segments(self) -> pd.DataFrame:
        table = self._tables.get("daily_outlook_by_segment")
        columns = ["series", "night", "forecast", "revenue"]
        rows = pd.DataFrame(columns=columns) if table is None or table.empty else table[columns]
        return rows.set_index(["series", "night"]).astype(float).sort_index()

    def coming(self, series: str) -> pd.DatetimeIndex:
        """Return the nights that are listed for a series' property."""
        return self._whole.loc[self.property_of[series]].index

    def reach(
        self, hotel: str, months: pd.DatetimeIndex, supply: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the fewest and the most room nights that overrides can leave in each month.

        Nights that are past, or that a line has set, are fixed. The others can be emptied or filled.
        """
        nights = self._whole.loc[hotel]
        month = nights.index.to_period("M").to_timestamp()
        fixed = nights[["forecast", "available_rooms"]].mul(nights["forecast_is_set"], axis=0)
        sold, rooms = fixed.groupby(month).sum().reindex(months, fill_value=0).to_numpy(copy=True).T
        if month[0] in months:
            first, coming = months.get_loc(month[0]), self._start.loc[hotel][month == month[0]]
            pace = self._tables["pace"].set_index(MONTH_KEY)["forecast"]
            sold[first] += max(pace[hotel, "room_nights", month[0]] - coming["forecast"].sum(), 0)
            rooms[first] += supply[first] - coming["available_rooms"].sum()
        return sold, sold + supply - rooms + (0 if hotel in self.limited else np.inf)

    def move(
        self, series: str, measure: str, days: pd.DatetimeIndex, line: dict[str, Any]
    ) -> dict[str, pd.Series]:
        """Apply an override's line to these nights. Return the change by night of each measure that moved."""
        hotel, kind, value = self.property_of[series], line["kind"], line["value"]
        whole = self._whole.loc[hotel].loc[days]
        own = self._own(series, measure, whole, line)
        moved, below = RATIOS.get(measure, (measure, None))
        column = COLUMNS[moved]
        unit = 1 if below is None else whole["available_rooms"] if below == SUPPLY else own["forecast"]
        change = {
            "set": value * unit - own[column],
            "add": value * unit,
            "percent": own[column] * value / 100,
        }[kind]
        change = pd.Series(change, days).clip(lower=-own[column]).fillna(0)
        changes = {moved: change}
        if moved == "room_nights":
            changes[moved] = change.clip(upper=(whole["limit"] - whole["forecast"]).clip(lower=0))
            self.held_back.update(
                f"{hotel} on {day:%Y-%m-%d}" for day in days[change > changes[moved] + 1e-6]
            )
            if whole["revenue"].notna().any():
                changes["revenue"] = changes[moved] * self._rates(hotel, own, whole)
        if kind == "set":
            self._note_set(series, moved, days, line)
        for name, by_night in changes.items():
            self._add(series, COLUMNS[name], by_night)
        return changes

    def _own(self, series: str, measure: str, whole: pd.DataFrame, line: dict[str, Any]) -> pd.DataFrame:
        """The series' own nights. A part that has none takes an amount, which then moves its property's."""
        if series == self.property_of[series]:
            return whole
        if series in self._segments.index and measure != "arrivals":
            return self._segments.loc[series].loc[whole.index]
        if measure == "arrivals" and pd.isna(line["measure"]):
            return whole * 0
        if line["kind"] != "add" or measure in RATIOS:
            raise refusal_of(line)(
                f"names nights, but the {measure} of {series} are not forecast by night. Use the kind "
                "add with room_nights, revenue or arrivals, or name a month."
            )
        return whole

    def _rates(self, hotel: str, own: pd.DataFrame, whole: pd.DataFrame) -> pd.Series:
        """The rate at which rooms come or go: their own that night, or the property's, or its year's."""
        rates = [
            rows["revenue"] / rows["forecast"].where(rows["forecast"] > SMALLEST_DENOMINATOR)
            for rows in (own, whole)
        ]
        year = self._start.loc[hotel, ["revenue", "forecast"]].sum()
        return rates[0].fillna(rates[1]).fillna(year["revenue"] / max(year["forecast"], TRACE))

    def _note_set(self, series: str, measure: str, days: pd.DatetimeIndex, line: dict[str, Any]) -> None:
        for day in days:
            if (other := self._set_by.setdefault((series, measure, day), line["line"])) != line["line"]:
                raise refusal_of(line)(f"sets {day:%Y-%m-%d}, as line {other} does. Keep one.")
        if series == self.property_of[series]:
            self._whole.loc[_at(series, days), f"{COLUMNS[measure]}_is_set"] = True

    def _add(self, series: str, column: str, change: pd.Series) -> None:
        self.moved = True
        self._whole.loc[_at(self.property_of[series], change.index), column] += change.to_numpy()
        if series in self._segments.index and column in self._segments:
            self._segments.loc[_at(series, change.index), column] += change.to_numpy()

    def in_line_with(self, changes: pd.Series) -> dict[str, pd.DataFrame]:
        """Return the nightly tables after the months' `changes`, which are indexed by MONTH_KEY."""
        start, now = self._start.reset_index(), self._whole.reset_index()
        months = [start["property"], _month_of(start["night"])]
        rest = {
            column: _listed_change(start, "property", measure, changes)
            - (now[column] - start[column]).groupby(months).transform("sum")
            for measure, column in COLUMNS.items()
        }
        # Added rooms go to the nights that have room, and bring their revenue. All else is pro rata.
        free = (now["available_rooms"] - now["forecast"]).clip(lower=0)
        rooms = _shared(
            rest["forecast"],
            free.where(rest["forecast"] > 0, now["forecast"]),
            now["forecast_is_set"],
            months,
        )
        follows = (rooms * (now["revenue"] / now["forecast"].where(now["forecast"] > 0))).fillna(0)
        now["forecast"] = (now["forecast"] + rooms).clip(0, np.maximum(now["limit"], now["forecast"]))
        follows = follows.mask(now["revenue_is_set"], 0)
        now["revenue"] += follows
        rest["revenue"] -= follows.groupby(months).transform("sum")
        for column in ("revenue", "arrivals"):
            weights = now[column].where(now[column] > 0, now["forecast"])
            now[column] = (
                now[column] + _shared(rest[column], weights, now[f"{column}_is_set"], months)
            ).clip(lower=0)
        tables = {"daily_outlook": _moved_nights(start, now)}
        if len(self._segments):
            tables["daily_outlook_by_segment"] = self._segments_in_line(now, changes)
        return tables

    def _segments_in_line(self, whole: pd.DataFrame, changes: pd.Series) -> pd.DataFrame:
        """Scale the segments' nights in turn to their months and to their property's, until both agree."""
        start = self._tables["daily_outlook_by_segment"].reset_index(drop=True)
        now = self._segments.reindex(pd.MultiIndex.from_frame(start[["series", "night"]])).set_axis(
            start.index
        )
        totals = start[["property", "night"]].merge(whole, how="left")
        month = start.groupby(["series", _month_of(start["night"])]).ngroup().to_numpy()
        night = start.groupby(["property", "night"]).ngroup().to_numpy()
        for measure in ("room_nights", "revenue"):
            column = COLUMNS[measure]
            wanted = start[column].groupby(month).transform("sum") + _listed_change(
                start, "series", measure, changes
            )
            wanted = wanted.fillna(now[column].groupby(month).transform("sum"))  # beyond the horizon
            figures = now[column].fillna(0).to_numpy() + TRACE
            for _ in range(FITTING_ROUNDS):
                for group, sums in ((month, wanted.clip(lower=0)), (night, totals[column].fillna(0))):
                    figures = figures * sums.to_numpy() / np.bincount(group, figures)[group] + TRACE
            now[column] = pd.Series(figures.round(6)).where(start[column].notna())
        moved = with_change(start, now["forecast"] - start["forecast"])
        return moved.assign(
            revenue=now["revenue"], adr=now["revenue"] / now["forecast"].where(now["forecast"] > 0)
        )


def with_change(rows: pd.DataFrame, change: pd.Series) -> pd.DataFrame:
    """Return rows whose `forecast` has changed through bookings still to come, or else cancellations."""
    to_come = change.clip(lower=-rows["still_to_come"].clip(lower=0))
    return rows.assign(
        forecast=(rows["forecast"] + change).clip(lower=0),
        still_to_come=rows["still_to_come"] + to_come,
        expected_cancellations=rows["expected_cancellations"] + to_come - change,
    )


def _at(series: str, nights: pd.Index) -> pd.MultiIndex:
    return pd.MultiIndex.from_product([[series], nights])


def _month_of(nights: pd.Series) -> pd.Series:
    return nights - pd.to_timedelta(nights.dt.day - 1, "D")


def _listed_change(rows: pd.DataFrame, series: str, measure: str, changes: pd.Series) -> pd.Series:
    """Each row's month's change. The table may end within a month, whose later nights take their share."""
    night, months = rows["night"], [rows[series], _month_of(rows["night"])]
    key = pd.MultiIndex.from_arrays([months[0], [measure] * len(rows), months[1]])
    remaining = night.dt.days_in_month - night.dt.day.groupby(months).transform("min") + 1
    return changes.reindex(key).set_axis(rows.index) * night.groupby(months).transform("size") / remaining


def _shared(change: pd.Series, weights: pd.Series, is_set: pd.Series, months: list[pd.Series]) -> pd.Series:
    """Each night's part of its month's change. Nights that a line has set take none."""
    weights = (weights.fillna(0) + TRACE).mask(is_set, 0)
    return (change * weights / weights.groupby(months).transform("sum")).fillna(0)


def _moved_nights(start: pd.DataFrame, now: pd.DataFrame) -> pd.DataFrame:
    """As in the monthly figures, a cut scales a night's range and an increase shifts it."""
    rooms = now["forecast"].mask(np.isclose(now["forecast"], start["forecast"], atol=1e-6), start["forecast"])
    change = rooms - start["forecast"]
    available = np.maximum(start["available_rooms"], rooms)  # an estimate yields
    kept = (rooms / start["forecast"]).clip(upper=1).fillna(1)
    low, high = (start[end] * kept + change.clip(lower=0) for end in ("p10", "p90"))
    sigma = (kept * (start["p90"] - start["p10"]) / DECILE_RANGE).clip(lower=LEAST_SIGMA)
    before, chance = start["chance_of_selling_out"], ndtr((rooms - FULL * available) / sigma)
    chance = np.select([change > 0, change < 0], [np.fmax(before, chance), np.fmin(before, chance)], before)
    return with_change(start, change).assign(
        forecast=rooms,
        available_rooms=available,
        p10=low.clip(upper=rooms),
        p90=high.clip(upper=available).clip(lower=rooms),
        occupancy=rooms / available.where(available > 0),
        arrivals=now["arrivals"],
        revenue=now["revenue"],
        adr=now["revenue"] / rooms.where(rooms > 0),
        chance_of_selling_out=np.where(available > 0, chance, np.nan),
    )
