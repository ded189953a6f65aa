"""Spending in the prices of one year, from a price index among the drivers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.contracts import QUANTILES, Forecast, Outlook
from guestcast.errors import UsageError
from guestcast.hierarchy.declared import unknown_name
from guestcast.measures import find_measure
from guestcast.outlook.calendar import Period, years_between
from guestcast.outlook.components import components_of
from guestcast.settings.outlook import Publishing
from guestcast.vocabulary import Words

MEASURE = "spending_constant_prices"
_PRICE_INDEX = Words(words="cpi|hicp|ipc|vpi|deflator|price index|consumer prices?")
# Beyond its last month, the index rises at its mean rate over this many months.
MONTHS_OF_INFLATION = 36
AMOUNTS = ["value", "forecast", "model_forecast", *QUANTILES]


@dataclass(frozen=True)
class ConstantPrices:
    """Restates one measure of spending in the prices of a year."""

    spending: str
    driver: str
    year: str
    factors: pd.Series  # by month: what a unit of that month's money is worth
    note: str

    def added_to(self, outlook: Outlook) -> Outlook:
        """Return the outlook with a copy of its spending, as the measure `spending_constant_prices`."""
        series = outlook.series[outlook.series["measure"] == self.spending]
        units = (series["unit"].fillna("money") + f" at {self.year} prices").astype("str")
        series = series.assign(measure=MEASURE, unit=units, follows=self.spending)
        parts = outlook.parts[outlook.parts["measure"] == self.spending].assign(measure=MEASURE)
        actuals = self._deflated(outlook.actuals)
        return replace(
            outlook,
            forecast=self.added_to_forecast(outlook.forecast),
            actuals=pd.concat([outlook.actuals, actuals], ignore_index=True),
            series=pd.concat([outlook.series, series], ignore_index=True),
            parts=pd.concat([outlook.parts, parts], ignore_index=True),
            notes=(*outlook.notes, self.note),
        )

    def added_to_forecast(self, forecast: Forecast) -> Forecast:
        """Return the forecast with rows, paths and components for that measure."""
        rows, components = self._deflated(forecast.rows), components_of(forecast)
        factors = self.factors[rows["month"]].to_numpy()[:, None]
        return replace(
            forecast,
            rows=pd.concat([forecast.rows, rows], ignore_index=True),
            paths=np.vstack([forecast.paths, forecast.paths[rows.index] * factors.astype(np.float32)]),
            components=pd.concat([components, components.iloc[rows.index] * factors], ignore_index=True),
        )

    def _deflated(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows[(rows["measure"] == self.spending) & rows["month"].isin(self.factors.index)]
        factors = self.factors[rows["month"]].to_numpy()
        return rows.assign(
            measure=MEASURE, **{name: rows[name] * factors for name in AMOUNTS if name in rows}
        )


def constant_prices(
    outlook: Outlook, drivers: pd.DataFrame | None, source: Publishing
) -> ConstantPrices | None:
    """Return the restatement in the base year's prices, or else in the latest whole year's.

    None where there is no spending or no price index.
    """
    flows = outlook.series["measure"][outlook.series["kind"] == "flow"].unique()
    spending = find_measure("spending", flows, {}) or find_measure("revenue", flows, {})
    name = _index_name(drivers, source)
    if spending is None or drivers is None or name is None:
        return None
    rows = drivers[
        (drivers["driver"] == name) & (drivers["series"].fillna("") == "") & (drivers["value"] > 0)
    ]
    known = rows.groupby("month")["value"].last()
    index = _completed(known, outlook.forecast.rows["month"].max()) if len(known) > 12 else known[:0]
    origin = pd.Timestamp(outlook.origin)
    years = years_between(known.index.min(), origin, source.fiscal_year_start) if len(index) else []
    whole = [
        year
        for year in years
        if index.index[0] <= year.months[0] and year.months[-1] <= min(origin, known.index[-1])
    ]
    if not whole:
        if source.price_index:
            raise UsageError(f"The price index {name} needs more than a year of values with no series named.")
        return None
    base = Period(source.base_year or 0, None, source.fiscal_year_start)
    year = base if base in whole else whole[-1]
    note = f"Spending is also given in the prices of {year.name}, by {name}."
    if known.index[-1] < index.index[-1]:
        note += f" After {known.index[-1]:%Y-%m}, that is taken to rise by {_inflation(known):.1%} a year."
    return ConstantPrices(spending, name, year.name, index[year.months].mean() / index, note)


def _index_name(drivers: pd.DataFrame | None, source: Publishing) -> str | None:
    names = [] if drivers is None else drivers["driver"].unique().tolist()
    if source.price_index and source.price_index not in names:
        raise UsageError(f"`price_index` names the driver {unknown_name(source.price_index, names)}")
    found = [name for name in names if _PRICE_INDEX(name)]
    return source.price_index or (found[0] if len(found) == 1 else None)


def _inflation(known: pd.Series) -> float:
    logs = np.log(known).asfreq("MS").interpolate()
    years = min(len(logs) - 1, MONTHS_OF_INFLATION) // 12
    return float(np.exp((logs.iloc[-1] - logs.iloc[-1 - 12 * years]) / years) - 1)


def _completed(known: pd.Series, end: pd.Timestamp) -> pd.Series:
    """The index for every month from its first to `end`."""
    index = known.reindex(pd.date_range(known.index[0], max(end, known.index[-1]), freq="MS"))
    months_beyond = (index.index > known.index[-1]).cumsum()
    return index.interpolate() * (1 + _inflation(known)) ** (months_beyond / 12)
