"""Which tables the workbook holds, and what their columns are called."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from guestcast.report import nights, periods
from guestcast.report.contents import KEY, Contents
from guestcast.report.labels import component_name, component_order

# Past this, the largest sheets point to their Parquet files: they would be slow to write in every run.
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
class Sheet:
    title: str
    about: str
    table: str  # the published table that has its rows
    rows: pd.DataFrame
    is_too_large: bool = False  # then it is written as a pointer to that table


def heading(column: str) -> str:
    """What a column is called in the workbook."""
    name = column.replace("_", " ")
    return HEADINGS.get(column, name[:1].upper() + name[1:])


def sheets_of(contents: Contents) -> list[Sheet]:
    """Return the sheets that have rows, without the columns that are empty throughout."""
    # Where the page shows only some series, a sheet of just those would pass for all of them.
    is_partial = not contents.series["is_shown"].all()
    by_series = [replace(sheet, is_too_large=is_partial) for sheet in _by_series(contents)]
    sheets = [
        *_by_year(contents),
        *by_series,
        *_hotels(contents),
        *_adjustments(contents),
        *_states(contents),
    ]
    return _within_size([_finished(sheet, contents) for sheet in sheets if len(sheet.rows)])


def _within_size(sheets: list[Sheet]) -> list[Sheet]:
    """Keep the smallest sheets, for as long as they fit."""
    sizes = pd.Series([0 if sheet.is_too_large else sheet.rows.size for sheet in sheets]).sort_values()
    fits = sizes.cumsum() <= WORKBOOK_CELLS
    return [sheet if fits[place] else replace(sheet, is_too_large=True) for place, sheet in enumerate(sheets)]


def _finished(sheet: Sheet, contents: Contents) -> Sheet:
    if sheet.is_too_large:
        return sheet
    rows = sheet.rows.dropna(axis="columns", how="all")
    if {*KEY} <= {*rows} and "unit" not in rows and sheet.table != "alerts":
        units = rows[KEY].merge(contents.series[[*KEY, "unit"]], how="left")["unit"]
        rows.insert(rows.columns.get_loc("measure") + 1, "unit", units.to_numpy())
    return replace(sheet, rows=rows)


def _by_year(contents: Contents) -> Iterator[Sheet]:
    """The page's table of markets, with years across."""
    tables = []
    for chapter in contents.chapters():
        listed = periods.listed_periods(chapter)["period"]
        rows = chapter.periods[chapter.periods["series"].isin(periods.listed_series(chapter)["series"])]
        rows = chapter.in_reading_order(rows[rows["period"].isin(listed)])
        rows = rows.assign(recovery=1 + rows["growth_on_base_year"])
        figures, recovery = (
            rows.pivot(index=["rank", *KEY], columns="period", values=name)
            for name in ("forecast", "recovery")
        )
        tables.append(figures.join(recovery.add_suffix(f" as a share of {periods.base_year(chapter)}")))
    if tables:
        table = pd.concat(tables)
        table = table[sorted(table, key=lambda name: (" " in name, name))].reset_index().drop(columns="rank")
        yield Sheet(
            "Outlook by year",
            "The main markets, with years across and recovery against the base year.",
            "periods",
            table,
        )


def _by_series(contents: Contents) -> list[Sheet]:
    years = contents.periods[
        [
            *(
                *KEY,
                "period_kind",
                "period",
                "first_month",
                "months_forecast",
                "forecast",
                "p10",
                "p90",
                "growth",
            ),
            *("base_period", "growth_on_base_year", "chance_of_recovery", "target", "chance_of_target"),
        ]
    ]
    record = contents.track_record
    return [
        Sheet(
            "Years and quarters",
            "Actuals so far plus forecast. Filter on year or quarter before adding up.",
            "periods",
            years,
        ),
        Sheet(
            "Forecasts",
            "Every series by month. Ranges and ratios do not add up.",
            "forecasts",
            contents.forecasts,
        ),
        Sheet(
            "Actuals", "The latest values, with months across.", "actuals", _months_across(contents.actuals)
        ),
        Sheet(
            "Why this forecast",
            "What each component adds to a period's forecast months; for a stock or ratio, to their mean.",
            "components",
            _components_across(contents),
        ),
        Sheet(
            "What changed",
            "Each year's change from the edition compared with, by cause.",
            "bridge",
            _without(contents.bridge, "run_id", "first_month"),
        ),
        Sheet(
            "Model change",
            "The column of that name in What changed, by component.",
            "bridge_components",
            _without(contents.bridge_components, "run_id"),
        ),
        Sheet(
            "Drivers",
            "How each driver moves each series.",
            "driver_effects",
            _without(contents.driver_effects, "run_id"),
        ),
        Sheet("Shocks", "The shocks found in the history.", "shocks", _without(contents.shocks, "run_id")),
        Sheet(
            "Track record",
            "How published editions did, beside repeating the same month of the year before.",
            "accuracy",
            record[record["kind"] == "published"],
        ),
        Sheet(
            "Replayed record",
            "The same for editions replayed afterwards from revised data. These were never published.",
            "accuracy",
            record[record["kind"] == "replayed"],
        ),
        Sheet(
            "Series",
            "The hierarchy. Series with no parts, of one source and measure, count nothing twice.",
            "series",
            contents.series[[*KEY, "unit", "kind", "parent", "level", "is_leaf", "last_month", "state"]],
        ),
    ]


def _hotels(contents: Contents) -> list[Sheet]:
    if contents.daily_outlook.empty:
        return []
    marked = nights.marked(contents)
    currencies = [
        contents.unit(row, "revenue") for row in marked.drop_duplicates(["source", "property"]).itertuples()
    ]
    hotels = marked.drop_duplicates(["source", "property"])[["source", "property"]]
    hotels = hotels.assign(currency=[unit.name if unit.has_currency else None for unit in currencies])
    coming = _without(marked, "run_id", "series").merge(hotels)
    at_risk = _without(nights.at_risk_soon(contents), "series").merge(hotels)
    return [
        Sheet(
            "Hotel calendar",
            "Each coming night's forecast occupancy, a week to a row.",
            "daily_outlook",
            nights.calendar(contents),
        ),
        Sheet(
            "Likely to sell out",
            "Nights with at least an even chance of selling out.",
            "daily_outlook",
            _without(coming[coming["sells_out"]], "sells_out", "is_behind"),
        ),
        Sheet(
            "Far behind",
            "Nights whose books are far behind the same time last year.",
            "daily_outlook",
            _without(coming[coming["is_behind"]], "sells_out", "is_behind"),
        ),
        Sheet(
            "Bookings at risk",
            "Those that arrive within two weeks, with the most at stake first.",
            "bookings_at_risk",
            at_risk,
        ),
        Sheet(
            "Hotel pace",
            "The books against last year. Filter on level before adding up.",
            "pace",
            _without(contents.pace, "run_id"),
        ),
        Sheet(
            "Budgets",
            "Against the actual or the forecast. Filter on level and period before adding up.",
            "budgets",
            _without(contents.budgets, "run_id").rename(columns={"period_kind": "month_or_year"}),
        ),
        Sheet("Hotel nights", "Rooms, revenue and pickup on each coming night.", "daily_outlook", coming),
    ]


def _adjustments(contents: Contents) -> list[Sheet]:
    scenarios = contents.scenarios[["scenario", *KEY, "month", "forecast", "baseline", "difference"]]
    return [
        Sheet(
            "Revisions",
            "Actuals that changed since the edition compared with.",
            "revisions",
            contents.revisions,
        ),
        Sheet(
            "Assumptions",
            "What was stated for the baseline, and its effect over the horizon.",
            "assumptions",
            _without(contents.assumptions, "run_id"),
        ),
        Sheet(
            "Overrides",
            "Adjustments to the model's figures.",
            "overrides",
            _without(contents.overrides, "run_id"),
        ),
        Sheet(
            "Dropped overrides",
            "Those that the edition compared with applied, and the file no longer has.",
            "dropped_overrides",
            _without(contents.dropped_overrides, "run_id"),
        ),
        Sheet(
            "Override results",
            "Whether past adjustments helped.",
            "override_accuracy",
            contents.override_accuracy,
        ),
        Sheet("Scenarios", "Months in which a scenario differs from the baseline.", "scenarios", scenarios),
        Sheet(
            "Scenario notes",
            "Changes in a scenario that move nothing, and why.",
            "scenario_notes",
            contents.scenario_notes.dropna(),
        ),
    ]


def _states(contents: Contents) -> list[Sheet]:
    alerts = contents.alerts[
        ["severity", "status", *KEY, "month", "expected", "observed", "size", "unit", "alert_id", "message"]
    ]
    sources = contents.sources[
        [
            *("source", "kind", "state", "run_id", "official", "as_of", "origin", "series_count"),
            *("model", "decision", "reason", "failure", "notes"),
        ]
    ]
    return [
        Sheet("Alerts", "Open and acknowledged alerts, the most important first.", "alerts", alerts),
        Sheet("Sources", "How each source stands.", "sources", sources),
    ]


def _without(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return rows.drop(columns=list(columns))


def _months_across(actuals: pd.DataFrame) -> pd.DataFrame:
    """This takes a fifth of the cells that a row per month would."""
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
