"""Apply people's adjustments to the model's forecast, and record what each one did."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from guestcast.contracts import Forecast, Outlook
from guestcast.errors import RefusedFileError
from guestcast.outlook.adjusting import Adjustment
from guestcast.outlook.naming import Refusal, one_series_named, series_named

RECORDED = ["line", "series", "kind", "value", "author", "reason", "expires_on"]


def apply_overrides(outlook: Outlook, overrides: pd.DataFrame, as_of: date) -> tuple[Forecast, pd.DataFrame]:
    """Parts before their totals, and otherwise in the file's order."""
    adjustment = Adjustment(outlook)
    named = [(series, line) for line in overrides.to_dict("records") for series in _series_of(line, outlook)]
    records = []
    set_by: dict[tuple[int, pd.Timestamp], int] = {}
    for series, line in sorted(named, key=lambda pair: adjustment.breadth(pair[0])):
        for month in pd.date_range(line["first_month"], line["last_month"], freq="MS"):
            before = adjustment.figure(series, month)
            status = _status(line, month, before, as_of, adjustment.summing.months[-1])
            record = {name: line[name] for name in RECORDED}
            record |= {"measure": outlook.series["measure"].iloc[series], "month": month, "status": status}
            if status == "applied":
                if line["kind"] == "set" and set_by.setdefault((series, month), line["line"]) != line["line"]:
                    raise _refusal(line)(
                        f"sets {month:%Y-%m}, as line {set_by[series, month]} does. Keep one."
                    )
                record |= {
                    "forecast_before": before,
                    "forecast_after": _apply(adjustment, series, month, line),
                }
            records.append(record)
    columns = [*RECORDED, "measure", "month", "status", "forecast_before", "forecast_after"]
    return adjustment.result(), pd.DataFrame(records, columns=columns).sort_values("line", kind="stable")


def _refusal(line: dict[str, Any]) -> Refusal:
    return lambda why: RefusedFileError(f"Line {line['line']} of the overrides file {why}")


def _series_of(line: dict[str, Any], outlook: Outlook) -> list[int]:
    measure = line["measure"] if pd.notna(line["measure"]) else None
    # A percentage means the same for every measure, but an amount does not.
    if line["kind"] == "percent":
        return series_named(outlook.series, line["series"], measure, _refusal(line))
    return [one_series_named(outlook.series, line["series"], measure, _refusal(line))]


def _status(line: dict[str, Any], month: pd.Timestamp, figure: float, as_of: date, end: pd.Timestamp) -> str:
    if pd.notna(line["expires_on"]) and pd.Timestamp(line["expires_on"]) < pd.Timestamp(as_of):
        return "expired"
    if month > end:
        return "waiting"
    return "past" if np.isnan(figure) else "applied"


def _apply(adjustment: Adjustment, series: int, month: pd.Timestamp, line: dict[str, Any]) -> float:
    kind, value, before = line["kind"], line["value"], adjustment.figure(series, month)
    target = {"set": value, "add": before + value, "percent": before * (1 + value / 100)}[kind]
    adjustment.move(series, month, target, in_proportion=kind == "percent", hold=kind == "set")
    after = adjustment.figure(series, month)
    if kind == "set" and not np.isclose(after, value, atol=1e-6):
        raise _refusal(line)(
            f"sets {line['series']} to {value:,.10g} in {month:%Y-%m}, but its parts that are already set or "
            f"reported leave it at {after:,.10g}. Change this line or theirs."
        )
    return after
