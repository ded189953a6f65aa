"""A hotel's overrides, for nights or for months: within its capacity, and with both agreeing."""

from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, QUANTILES, RATIOS, SERIES_KEY, SUPPLY, Book, Forecast, Outlook
from guestcast.hotels.night_overrides import COLUMNS, Nights, with_change
from guestcast.outlook import publishing
from guestcast.outlook.adjusting import Adjustment
from guestcast.outlook.overrides import RECORDED, apply_overrides, refusal_of, series_of
from guestcast.settings.source import Source
from guestcast.source_kind import Context
from guestcast.wording import listing

BOUNDS = list(QUANTILES)


def with_overrides(outlook: Outlook, book: Book, source: Source, context: Context) -> Outlook:
    """Return the outlook as `publishing.finish` does, with the overrides in its pace and nights too."""
    follows = outlook.series["measure"].map({"revenue": "room_nights"}).astype("str")
    outlook = replace(outlook, series=outlook.series.assign(follows=follows))
    nights = Nights(outlook.tables, _with_stated_capacity(book, source))
    as_of = context.as_of or book.exported_on
    adjustment_of = partial(HotelAdjustment, nights=nights)
    result = publishing.finish(
        outlook, source, context.overrides, context.baseline, as_of, adjustment_of=adjustment_of, apply=_apply
    )
    if full := listing(sorted(nights.held_back)):
        note = f"Overrides ask for more rooms than there are, and stop at the capacity: {full}."
        result = replace(result, notes=(*result.notes, note))
    before, after = (each.forecast.rows.set_index(MONTH_KEY)["forecast"] for each in (outlook, result))
    changes, pace = after.reindex(before.index) - before, outlook.tables["pace"]
    if not (changes.any() or nights.moved):
        return result
    change = changes.reindex(pd.MultiIndex.from_frame(pace[MONTH_KEY])).fillna(0).set_axis(pace.index)
    tables = {"pace": with_change(pace, change), **nights.in_line_with(changes)}
    return replace(result, tables=result.tables | tables)


def _with_stated_capacity(book: Book, source: Source) -> set[str]:
    """The properties whose rooms no override can exceed."""
    if isinstance(source.capacity, int):
        return set(book.windows["property"])
    rows = book.bookings
    reported = rows["property"][rows["available_rooms"].notna()].unique() if "available_rooms" in rows else ()
    return {*(source.capacity or ()), *reported}


class HotelAdjustment(Adjustment):
    """An adjustment that sells no room beyond a stated capacity, and takes none from past nights."""

    def __init__(self, outlook: Outlook, nights: Nights) -> None:
        super().__init__(outlook)
        self.nights, self.keys = nights, list(outlook.series[SERIES_KEY].itertuples(index=False, name=None))
        self.position = {key: position for position, key in enumerate(self.keys)}

    def allowed(self, series: int, targets: np.ndarray) -> np.ndarray:
        """Return the targets, with rooms kept to what the property's coming nights can lose or hold."""
        name, measure = self.keys[series]
        if measure not in ("room_nights", "occupancy") or name not in self.nights.property_of:
            return targets
        hotel = self.nights.property_of[name]
        supply, rooms = (self.figures(self.position[hotel, each]) for each in (SUPPLY, "room_nights"))
        unit = np.where(supply > 0, supply, 1) if measure == "occupancy" else 1
        least, most = (
            self.figures(series) + (bound - rooms) / unit
            for bound in self.nights.reach(hotel, self.months, supply)
        )
        self.nights.held_back.update(
            f"{hotel} in {month:%Y-%m}" for month in self.months[targets > most + 1e-6]
        )
        return np.clip(targets, least.clip(min=0), np.maximum(most, least))

    def result(self, *, with_paths: bool = True) -> Forecast:
        """Return the new forecast, with its quantiles and paths cut off at a stated capacity."""
        forecast = super().result(with_paths=with_paths)
        rows = forecast.rows
        hotel = rows["series"].map(self.nights.property_of)
        supply = rows[rows["measure"] == SUPPLY].set_index(["series", "month"])["forecast"]
        ceiling = supply.reindex(pd.MultiIndex.from_arrays([hotel, rows["month"]])).to_numpy()
        ceiling = np.select(
            [rows["measure"] == "room_nights", rows["measure"] == "occupancy"], [ceiling, 1], np.inf
        )
        ceiling = np.fmax(
            np.where(hotel.isin(self.nights.limited), ceiling, np.inf), rows["forecast"].to_numpy()
        )
        bounds = np.minimum(rows[BOUNDS].to_numpy(), ceiling[:, None])
        paths = np.minimum(forecast.paths, ceiling[:, None], dtype=np.float32)
        return replace(forecast, rows=rows.assign(**dict(zip(BOUNDS, bounds.T, strict=True))), paths=paths)

    def add(self, name: str, measure: str, changes: pd.Series, start: np.ndarray) -> None:
        """Bring a series to the figures `start` plus the `changes` of its nights."""
        monthly = changes.groupby(changes.index.to_period("M").to_timestamp()).sum().reindex(self.months)
        self.move(self.position[name, measure], start + monthly.to_numpy(), in_proportion=False)


def _apply(
    adjustment: Adjustment, series: pd.DataFrame, overrides: pd.DataFrame, as_of: date
) -> pd.DataFrame:
    """Lines for nights go first, as the narrower, and then those for months."""
    assert isinstance(adjustment, HotelAdjustment)
    by_night = overrides.reindex(columns=["first_night"])["first_night"].notna()
    lines = overrides[by_night].to_dict("records")
    named = [(row, line) for line in lines for row in series_of(line, series)]
    named = [
        (row, line) for row, line in named if pd.notna(line["measure"]) or series["measure"][row] in COLUMNS
    ]
    records = [
        _apply_to_nights(adjustment, row, line, as_of)
        for row, line in sorted(named, key=lambda pair: adjustment.order(pair[0]))
    ]
    if not by_night.all():
        records.append(apply_overrides(adjustment, series, overrides[~by_night], as_of))
    return pd.concat(records, ignore_index=True).sort_values("line", kind="stable")


def _apply_to_nights(
    adjustment: HotelAdjustment, row: int, line: dict[str, Any], as_of: date
) -> pd.DataFrame:
    """Move the line's nights and their months, and return its rows of the table `overrides`."""
    (name, measure), nights = adjustment.keys[row], adjustment.nights
    if name not in nights.property_of:
        raise refusal_of(line)(f"names nights of {name}, which is no longer forecast. Remove the line.")
    if measure not in (*COLUMNS, *RATIOS):
        raise refusal_of(line)(
            f"names nights, which have no {measure}. Choose from {listing([*COLUMNS, *RATIOS], 9)}."
        )
    days = pd.date_range(line["first_night"], line["last_night"])
    coming, months = nights.coming(name), pd.date_range(line["first_month"], line["last_month"], freq="MS")
    is_expired = pd.notna(line["expires_on"]) and line["expires_on"] < pd.Timestamp(as_of)
    days = days[days.isin(coming) & (not is_expired)]
    applies = months.to_period("M").isin(days.to_period("M"))
    status = np.select(
        [applies, (months + pd.offsets.MonthEnd() > coming.max()) & (line["last_night"] > coming.max())],
        ["applied", "waiting"],
        "past",
    )
    before = pd.Series(adjustment.figures(row), adjustment.months).reindex(months).where(applies)
    if len(days):
        changes = nights.move(name, measure, days, line)
        starts = {each: adjustment.figures(adjustment.position[name, each]) for each in changes}
        for each, change in changes.items():  # revenue last, in place of what followed at the month's rate
            adjustment.add(name, each, change, starts[each])
    after = pd.Series(adjustment.figures(row), adjustment.months).reindex(months).where(applies)
    record = {column: line[column] for column in (*RECORDED, "first_night", "last_night")}
    record |= {"measure": measure, "month": months, "status": "expired" if is_expired else status}
    return pd.DataFrame(record | {"forecast_before": before, "forecast_after": after})
