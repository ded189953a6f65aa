"""Which tables the workbook holds, and what their columns are called."""

from dataclasses import dataclass

import pandas as pd

from guestcast.report.contents import Contents

KEY = ["source", "series", "measure"]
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
}


@dataclass(frozen=True)
class Sheet:
    title: str
    about: str
    rows: pd.DataFrame


def heading(column: str) -> str:
    return HEADINGS.get(column, column.replace("_", " ").capitalize())


def sheets_of(contents: Contents) -> list[Sheet]:
    """Those that have rows, without the columns that are empty throughout."""
    record = contents.track_record
    sheets = [
        Sheet(
            "Years and quarters",
            "Actuals so far plus forecast. Filter on year or quarter before adding up.",
            _pick(
                contents.periods,
                *(*KEY, "period_kind", "period", "first_month", "months_forecast", "forecast", "p10", "p90"),
                *("growth", "growth_on_base_year", "target", "chance_of_target"),
            ),
        ),
        Sheet("Forecasts", "Every series by month. Ranges and ratios do not add up.", contents.forecasts),
        Sheet("Actuals", "The latest values, with months across.", _months_across(contents.actuals)),
        Sheet(
            "What changed",
            "Each year's change from the edition compared with, by cause.",
            _without(contents.bridge, "run_id", "first_month"),
        ),
        Sheet("Revisions", "Actuals that changed since the edition compared with.", contents.revisions),
        Sheet("Overrides", "Adjustments to the model's figures.", _without(contents.overrides, "run_id")),
        Sheet("Override results", "Whether past adjustments helped.", contents.override_accuracy),
        Sheet(
            "Scenarios",
            "Months in which a scenario differs from the baseline.",
            _pick(contents.scenarios, "scenario", *KEY, "month", "forecast", "baseline", "difference"),
        ),
        Sheet(
            "Alerts",
            "Open and acknowledged alerts, the most important first.",
            _pick(
                contents.alerts,
                *("severity", "status", *KEY, "month", "expected", "observed", "size", "unit", "alert_id"),
                "message",
            ),
        ),
        Sheet(
            "Track record",
            "How published editions did, beside repeating the same month of the year before.",
            record[record["kind"] == "published"],
        ),
        Sheet(
            "Replayed record",
            "The same for editions replayed afterwards from revised data. These were never published.",
            record[record["kind"] == "replayed"],
        ),
        Sheet(
            "Hotel pace",
            "The books against last year. Filter on level before adding up.",
            _without(contents.pace, "run_id"),
        ),
        Sheet("Hotel nights", "Rooms on each coming night.", _without(contents.daily_outlook, "run_id")),
        Sheet(
            "Series",
            "The hierarchy. Series with no parts, of one source and measure, count nothing twice.",
            contents.series,
        ),
        Sheet(
            "Sources",
            "How each source stands.",
            _pick(
                contents.sources,
                *("source", "kind", "state", "run_id", "official", "as_of", "origin", "series_count"),
                *("model", "decision", "reason", "failure", "notes"),
            ),
        ),
    ]
    return [
        Sheet(sheet.title, sheet.about, sheet.rows.dropna(axis="columns", how="all"))
        for sheet in sheets
        if len(sheet.rows)
    ]


def _pick(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return rows[list(columns)]


def _without(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return rows.drop(columns=list(columns))


def _months_across(actuals: pd.DataFrame) -> pd.DataFrame:
    """A fifth of the cells that a row per month would take."""
    return (
        actuals.pivot(index=KEY, columns="month", values="value").rename(columns=pd.Timestamp).reset_index()
    )
