"""The rows of each sheet that sheets.toml lists, and what their columns are called."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from guestcast.report import changes, nights, periods
from guestcast.report.contents import KEY, Contents
from guestcast.report.labels import component_name, component_order
from guestcast.wording import capitalised, plain

SHEETS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
# Past this, the largest sources' rows are left to Parquet: they would be slow to write in every run.
WORKBOOK_CELLS = 750_000
HEADINGS = {
    "p10": "80% low",
    "p90": "80% high",
    "lower_95": "95% low",
    "upper_95": "95% high",
    "model_forecast": "Before overrides",
    "period_kind": "Year or quarter",
    "is_leaf": "Has no parts",
    "mae": "Mean error",
    "mape": "Mean error, %",
    "comparable_mae": "Mean error, months compared",
    "seasonal_naive_mae": "Seasonal naive error",
    "coverage_80": "Inside 80% range",
    "mae_without": "Mean error without",
    "mae_with": "Mean error with",
    "run_id": "Edition",
    "previous_run_id": "Compared with edition",
    "known_at": "Released",
    "origin": "Data up to",
    "adr": "Average daily rate",
    "adr_on_the_books": "Rate on the books",
    "base_period": "Base period",
}


@dataclass(frozen=True)
class ReportSheet:
    title: str
    about: str
    table: str  # the published table that has its rows
    rows: pd.DataFrame
    left_out: tuple[str, ...] = ()  # the sources that have too many rows, and get a pointer to that table


def heading(column: str) -> str:
    """What a column is called in the workbook."""
    return HEADINGS.get(column) or capitalised(plain(column))


def sheets_of(contents: Contents) -> list[ReportSheet]:
    """Return the sheets that have rows, without the columns that are empty throughout."""
    shaped, tables = _shaped_rows(contents), {}
    for title, stated in SHEETS.items():
        rows = shaped[title] if title in shaped else getattr(contents, stated["table"])
        if len(rows):
            tables[title] = rows[stated.get("columns") or rows.columns.drop("run_id", errors="ignore")]
    sheets, left_out = [], _left_out(tables, contents)
    for title, rows in tables.items():
        sources = tuple(source for sheet, source in left_out if sheet == title)
        kept = _with_units(rows[~rows["source"].isin(sources)] if sources else rows, contents)
        about, table = SHEETS[title]["about"], SHEETS[title]["table"]
        sheets.append(ReportSheet(title, about, table, kept.dropna(axis="columns", how="all"), sources))
    return sheets


def _left_out(tables: dict[str, pd.DataFrame], contents: Contents) -> list[tuple[str, str]]:
    """The sheets and sources for which there is no room. The smallest are kept, for as long as they fit."""
    # Where only some of a source's series were read, a sheet of just those would pass for all of them.
    partial = set(contents.series["source"][~contents.series["is_shown"]].unique())
    cells = pd.Series(
        {
            (title, source): np.inf
            if source in partial and SHEETS[title].get("all_series")
            else count * rows.shape[1]
            for title, rows in tables.items()
            for source, count in rows["source"].value_counts().items()
        }
    )
    return sorted(cells.index[cells.sort_values().cumsum().reindex(cells.index) > WORKBOOK_CELLS])


def _with_units(rows: pd.DataFrame, contents: Contents) -> pd.DataFrame:
    if {*KEY} <= {*rows} and "unit" not in rows:
        units = rows[KEY].merge(contents.series[[*KEY, "unit"]], how="left")["unit"]
        rows.insert(rows.columns.get_loc("measure") + 1, "unit", units.to_numpy())
    return rows


def _shaped_rows(contents: Contents) -> dict[str, pd.DataFrame]:
    """By title, the rows of the sheets that are not simply their table's."""
    record = contents.track_record
    moves = [changes.other_moves(chapter)[1] for chapter in contents.chapters if chapter.is_hotel]
    return {
        "Outlook by year": _years_across(contents),
        "Actuals": _months_across(contents.actuals),
        "Why this forecast": _components_across(contents),
        "Changes by hotel": pd.concat([contents.bridge[:0], *moves])[contents.bridge.columns],
        "Scenario notes": contents.scenario_notes.dropna(),
        "Budgets": contents.budgets.rename(columns={"period_kind": "month_or_year"}),
        "Track record": record[record["kind"] == "published"],
        "Replayed record": record[record["kind"] == "replayed"],
        **(_hotel_nights(contents) if len(contents.daily_outlook) else {}),
    }


def _hotel_nights(contents: Contents) -> dict[str, pd.DataFrame]:
    marked = nights.marked(contents)
    hotels = marked.drop_duplicates(["source", "property"])
    units = [contents.unit(row, "revenue") for row in hotels.itertuples()]
    currencies = hotels[["source", "property"]].assign(
        currency=[unit.name if unit.has_currency else None for unit in units]
    )
    coming = marked.drop(columns=["series", "sells_out", "is_behind"]).merge(currencies, how="left")
    return {
        "Hotel calendar": nights.calendar(contents),
        "Likely to sell out": coming[marked["sells_out"].to_numpy()],
        "Far behind": coming[marked["is_behind"].to_numpy()],
        "Bookings at risk": nights.at_risk_soon(contents).drop(columns="series").merge(currencies),
        "Hotel nights": coming,
    }


def _years_across(contents: Contents) -> pd.DataFrame:
    """The markets of the page's table, with a column for each year and for its recovery."""
    tables = []
    for chapter in contents.chapters:
        rows = chapter.periods[chapter.periods["series"].isin(periods.listed_series(chapter)["series"])]
        rows = chapter.in_reading_order(rows[rows["period"].isin(periods.listed_periods(chapter)["period"])])
        wide = rows.pivot(index=["rank", *KEY], columns="period", values=["forecast", "growth_on_base_year"])
        if len(wide):
            recovery = (1 + wide["growth_on_base_year"]).add_suffix(
                f" as a share of {periods.base_year(chapter)}"
            )
            tables.append(wide["forecast"].join(recovery).reset_index().drop(columns="rank"))
    table = pd.concat(tables) if tables else pd.DataFrame(columns=KEY)
    return table[[*KEY, *sorted(table.columns.drop(KEY), key=lambda name: (" " in name, name))]]


def _months_across(actuals: pd.DataFrame) -> pd.DataFrame:
    """A row for each series, which takes a fifth of the cells that a row per month would."""
    return (
        actuals.pivot(index=KEY, columns="month", values="value").rename(columns=pd.Timestamp).reset_index()
    )


def _components_across(contents: Contents) -> pd.DataFrame:
    rows = contents.components.merge(contents.series[[*KEY, "kind"]])
    rows = rows.assign(
        effect=rows["effect"].where(rows["kind"] == "flow", rows["effect"] / rows["months_forecast"])
    )
    table = rows.pivot(index=[*KEY, "period", "months_forecast"], columns="component", values="effect")
    return table[sorted(table, key=component_order)].rename(columns=component_name).reset_index()
