"""Spending in the prices of one year, from a price index among the drivers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.contracts import QUANTILES, Outlook
from guestcast.errors import UsageError
from guestcast.forecasting.history import months_between
from guestcast.hierarchy.declared import unknown_name
from guestcast.measures import find_measure
from guestcast.outlook.calendar import years_between
from guestcast.outlook.components import components_of
from guestcast.settings.outlook import Publishing
from guestcast.vocabulary import PERCENT, Words

MEASURE = "spending_constant_prices"
_PRICE_INDEX = Words(words="cpi|hicp|ipc|vpi|deflator|price index|consumer prices?")
_RATE_OF_CHANGE = PERCENT | Words(words="inflation|rate|change|growth|yoy")
# From one month to the next, prices stay within these factors. A rate of inflation or a new base does not.
MONTHLY_FACTORS = (0.9, 1.5)
# Beyond its last month, the index rises at its mean rate over this many months.
MONTHS_OF_INFLATION = 36
AMOUNTS = ["value", "forecast", "model_forecast", *QUANTILES]


@dataclass(frozen=True)
class PriceIndex:
    """A driver that measures prices."""

    driver: str
    known: pd.Series  # for every month from its first to its last, which are more than a year apart

    @property
    def inflation(self) -> float:
        """Its yearly rise of late, as a fraction."""
        years = min(len(self.known) - 1, MONTHS_OF_INFLATION) // 12
        return float((self.known.iloc[-1] / self.known.iloc[-1 - 12 * years]) ** (1 / years) - 1)

    def over(self, months: pd.DatetimeIndex) -> np.ndarray:
        """Return the index in these months. Before and after the known ones, it moves with `inflation`."""
        places = np.asarray(months_between(self.known.index[0], months))
        nearest = places.clip(0, len(self.known) - 1)
        return self.known.to_numpy()[nearest] * (1 + self.inflation) ** ((places - nearest) / 12)


def price_index(drivers: pd.DataFrame | None, source: Publishing) -> PriceIndex | None:
    """Return the driver that `price_index` names, or else the one whose name says that it is one, or None."""
    names = [] if drivers is None else drivers["driver"].unique().tolist()
    if source.price_index and source.price_index not in names:
        raise UsageError(f"`price_index` names the driver {unknown_name(source.price_index, names)}")
    found = [source.price_index] if source.price_index else [name for name in names if _is_price_index(name)]
    if drivers is None or len(found) != 1:
        return None
    rows = drivers[(drivers["driver"] == found[0]) & (drivers["series"].fillna("") == "")]
    known = rows.dropna(subset="value").groupby("month")["value"].last().asfreq("MS").interpolate()
    if (
        len(known) > 12
        and known.min() > 0
        and (known / known.shift()).dropna().between(*MONTHLY_FACTORS).all()
    ):
        return PriceIndex(found[0], known)
    if source.price_index:
        raise UsageError(
            f"{found[0]} is no price index. One needs more than a year of levels on one base, such as 104.2 "
            "(not rates such as 2.1%), and no series named."
        )
    return None


def _is_price_index(name: str) -> bool:
    return _PRICE_INDEX(name) and not _RATE_OF_CHANGE(name)


@dataclass(frozen=True)
class ConstantPrices:
    """Restates one measure of spending in the prices of a year."""

    spending: str
    index: PriceIndex
    year: str
    factors: pd.Series  # by month: what a unit of that month's money is worth
    note: str

    def added_to(self, outlook: Outlook) -> Outlook:
        """Return the outlook with its spending restated as `spending_constant_prices`, without paths."""
        series = outlook.series[outlook.series["measure"] == self.spending]
        units = (series["unit"].fillna("money") + f" at {self.year} prices").astype("str")
        series = series.assign(measure=MEASURE, unit=units, follows=self.spending)
        parts = outlook.parts[outlook.parts["measure"] == self.spending].assign(measure=MEASURE)
        forecast, components = outlook.forecast, components_of(outlook.forecast)
        rows = self.deflated(forecast.rows)
        effects = components.iloc[rows.index] * self.factors[rows["month"]].to_numpy()[:, None]
        return replace(
            outlook,
            forecast=replace(
                forecast, rows=_joined(forecast.rows, rows), components=_joined(components, effects)
            ),
            actuals=_joined(outlook.actuals, self.deflated(outlook.actuals)),
            series=_joined(outlook.series, series),
            parts=_joined(outlook.parts, parts),
            notes=(*outlook.notes, self.note),
        )

    def deflated(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the spending among these actuals or forecasts, restated and under its new name."""
        rows = rows[(rows["measure"] == self.spending) & rows["month"].isin(self.factors.index)]
        factors = self.factors[rows["month"]].to_numpy()
        return rows.assign(
            measure=MEASURE, **{name: rows[name] * factors for name in AMOUNTS if name in rows}
        )


def _joined(*frames: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(frames, ignore_index=True)


def constant_prices(
    outlook: Outlook, drivers: pd.DataFrame | None, source: Publishing
) -> ConstantPrices | None:
    """Return the restatement in the base year's prices, or else in the latest whole year's.

    None where there is no spending, or no price index for a whole year.
    """
    flows = outlook.series["measure"][outlook.series["kind"] == "flow"].unique()
    spending, prices = find_measure("spending", flows, {}), price_index(drivers, source)
    if spending is None or prices is None:
        return None
    first, last = prices.known.index[[0, -1]]
    until, end = min(last, pd.Timestamp(outlook.origin)), outlook.forecast.rows["month"].max()
    years = years_between(first, until, source.fiscal_year_start)
    whole = {year.year: year for year in years if first <= year.months[0] and year.months[-1] <= until}
    if not whole:
        return None
    year = whole.get(source.base_year or 0, whole[max(whole)])
    note = f"Spending is also given in the prices of {year.name}, by {prices.driver}."
    if last < end:
        note += f" After {last:%Y-%m}, that is taken to rise by {prices.inflation:.1%} a year."
    months = pd.date_range(first, end, freq="MS")
    factors = pd.Series(prices.over(year.months).mean() / prices.over(months), months)
    return ConstantPrices(spending, prices, year.name, factors, note)
