"""Budgets against the forecast: the variance, and the chance of reaching them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, RATIOS, Outlook
from guestcast.errors import RefusedFileError
from guestcast.outlook.calendar import Period
from guestcast.settings.source import Source
from guestcast.sources.cells.spellings import spelling_key
from guestcast.wording import listing

PLACE = ["property", "level", "series"]


def with_budgets(outlook: Outlook, source: Source, from_file: pd.DataFrame | None) -> Outlook:
    """Return the outlook with the table `budgets`, and with `pace.budget` filled.

    `from_file` is the result of `read_budgets`. Where it and the setting `budgets` give a figure, it wins.
    """
    pace = outlook.tables["pace"]
    places = pace[PLACE].drop_duplicates()
    in_settings = [
        (budget.property or places["property"].iloc[0], budget.measure, pd.Timestamp(month), amount)
        for budget in source.budgets
        for month, amount in budget.months.items()
    ]
    rows, notes = pd.DataFrame(in_settings, columns=[*MONTH_KEY, "budget"]), list[str]()
    if from_file is not None:
        named = _with_series(from_file, places, notes)
        rows = pd.concat([rows, named]).drop_duplicates(MONTH_KEY, keep="last") if len(rows) else named
    rows = _with_property_sums(rows.merge(places), places)
    if rows.empty:
        return replace(outlook, notes=(*outlook.notes, *notes))
    rows = rows.astype({"month": "datetime64[us]"}).sort_values(MONTH_KEY, ignore_index=True)
    budget = pace[MONTH_KEY].merge(rows, how="left")["budget"].to_numpy()
    tables = {"pace": pace.assign(budget=budget), "budgets": _table(rows, outlook, source.fiscal_year_start)}
    return replace(outlook, tables=outlook.tables | tables, notes=(*outlook.notes, *notes))


def _with_series(lines: pd.DataFrame, places: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The lines by series. An unknown segment may have no bookings yet, so it only gets a note."""
    hotels = places["property"].unique()
    spellings = {spelling_key(name): name for name in places["series"]}
    hotel = lines["property"].replace("", hotels[0]) if len(hotels) == 1 else lines["property"]
    if (unknown := ~hotel.map(spelling_key).isin([spelling_key(name) for name in hotels])).any():
        raise RefusedFileError(
            f"Line {lines['line'][unknown].iloc[0]} of the budget file needs one of these as its property: "
            f"{listing(hotels, 20)}."
        )
    names = hotel.mask(lines["segment"] != "", hotel + " / segment: " + lines["segment"])
    names = names.mask(lines["channel"] != "", hotel + " / channel: " + lines["channel"])
    series = names.map(spelling_key).map(spellings)
    if series.hasnans:
        notes.append(
            f"The budget file names series that the exports lack: {listing(names[series.isna()].unique())}."
        )
    return lines.assign(series=series, budget=lines["value"])[[*MONTH_KEY, "budget"]].dropna()


def _with_property_sums(rows: pd.DataFrame, places: pd.DataFrame) -> pd.DataFrame:
    """A property with no budget has the sum of its segments', or its channels', if none is missing."""
    parts = rows[(rows["level"] != "property") & ~rows["measure"].isin(RATIOS)]
    sums = (
        parts.groupby(["property", "level", "measure", "month"])["budget"].agg(["sum", "size"]).reset_index()
    )
    sums = sums.merge(places.groupby(["property", "level"]).size().rename("size").reset_index())
    sums = sums.sort_values("level", ascending=False)
    sums = sums.assign(series=sums["property"], level="property", budget=sums["sum"])
    return pd.concat([rows, sums[rows.columns]]).drop_duplicates(MONTH_KEY) if len(sums) else rows


def _table(rows: pd.DataFrame, outlook: Outlook, fiscal_year_start: int) -> pd.DataFrame:
    forecast, key = outlook.forecast, pd.MultiIndex.from_frame(rows[MONTH_KEY])
    position = pd.MultiIndex.from_frame(forecast.rows[MONTH_KEY]).get_indexer(key)
    actual, ahead = outlook.actuals.set_index(MONTH_KEY)["value"].reindex(key).to_numpy(), position >= 0
    months = rows.assign(
        period_kind="month",
        period=rows["month"].dt.strftime("%Y-%m"),
        months_forecast=ahead.astype(int),
        forecast=np.where(ahead, forecast.rows["forecast"].to_numpy()[position], actual),
    )
    draws = np.where(ahead[:, None], forecast.paths[position], actual[:, None])
    adds_up = ~rows["measure"].isin(RATIOS).to_numpy()
    year = rows["month"].dt.year - (rows["month"].dt.month < fiscal_year_start)
    names = {each: Period(each, None, fiscal_year_start).name for each in year.unique()}
    years = months.assign(period_kind="year", period=year.map(names))[adds_up]
    return pd.concat([_summed(months, draws), _summed(years, draws[adds_up])], ignore_index=True)


def _summed(months: pd.DataFrame, draws: np.ndarray) -> pd.DataFrame:
    """A row for each period. The months' joint paths are added up, since their errors go together."""
    periods = months.groupby([*PLACE, "measure", "period_kind", "period"])
    rows = periods.agg(
        first_month=("month", "min"),
        last_month=("month", "max"),
        months_forecast=("months_forecast", "sum"),
        budget=("budget", "sum"),
    ).assign(forecast=periods["forecast"].sum(skipna=False))
    totals = np.zeros((len(rows), draws.shape[1]))
    np.add.at(totals, periods.ngroup().to_numpy(), draws)
    variance = rows["forecast"] - rows["budget"]
    chance = (totals >= rows[["budget"]].to_numpy()).mean(axis=1)
    return rows.assign(
        variance=variance,
        variance_share=variance / rows["budget"].where(rows["budget"] > 0),
        chance_of_budget=np.where(variance.isna(), np.nan, chance),
    ).reset_index()
