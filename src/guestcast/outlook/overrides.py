"""Apply people's adjustments to the baseline, and record what each one did."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, Edition, Forecast
from guestcast.errors import RefusedFileError
from guestcast.outlook.adjusting import Adjustment
from guestcast.outlook.naming import Refusal, one_series_named, series_named

RECORDED = ["line", "series", "kind", "value", "author", "reason", "expires_on"]
# Lines move as the file is edited, so an override is known by what it does.
IDENTITY = [*MONTH_KEY, "kind", "value"]


def apply_overrides(
    adjustment: Adjustment, series: pd.DataFrame, overrides: pd.DataFrame, as_of: date
) -> pd.DataFrame:
    """Apply each line to the `adjustment`, and return the rows of the table `overrides`.

    They go in the order of `Adjustment.order`, and otherwise in the file's.
    """
    named = [(row, line) for line in overrides.to_dict("records") for row in series_of(line, series)]
    records, set_by = [], dict[tuple[int, pd.Timestamp], int]()
    for row, line in sorted(named, key=lambda pair: adjustment.order(pair[0])):
        months = pd.date_range(line["first_month"], line["last_month"], freq="MS")
        before = pd.Series(adjustment.figures(row), adjustment.months).reindex(months)
        status = _statuses(line, before, as_of, adjustment.months[-1])
        before = before.where(status == "applied")
        for month in before.dropna().index if line["kind"] == "set" else ():
            if set_by.setdefault((row, month), line["line"]) != line["line"]:
                raise refusal_of(line)(f"sets {month:%Y-%m}, as line {set_by[row, month]} does. Keep one.")
        record = {name: line[name] for name in RECORDED} | {
            "measure": series["measure"][row],
            "month": months,
        }
        after = _apply(adjustment, row, line, before)
        records.append(
            pd.DataFrame(record | {"status": status, "forecast_before": before, "forecast_after": after})
        )
    return pd.concat(records, ignore_index=True).sort_values("line", kind="stable")


def dropped_overrides(previous: Edition, present: pd.DataFrame | None, forecast: Forecast) -> pd.DataFrame:
    """Return the rows of `dropped_overrides`, given this edition's rows of `overrides`."""
    earlier = previous.tables.get("overrides")
    if earlier is None or earlier.empty:
        return pd.DataFrame()
    earlier = earlier[earlier["status"] == "applied"].merge(forecast.rows[MONTH_KEY])
    if present is not None:
        kept = pd.MultiIndex.from_frame(earlier[IDENTITY]).isin(pd.MultiIndex.from_frame(present[IDENTITY]))
        earlier = earlier[~kept]
    effect = earlier["forecast_after"] - earlier["forecast_before"]
    return earlier[[*IDENTITY, "author", "reason"]].assign(previous_run_id=previous.run_id, effect=effect)


def refusal_of(line: dict[str, Any]) -> Refusal:
    """Return what makes the error that refuses this line."""
    return lambda why: RefusedFileError(f"Line {line['line']} of the overrides file {why}")


def series_of(line: dict[str, Any], series: pd.DataFrame) -> list[int]:
    """Return the positions in `series` that a line adjusts."""
    measure = line["measure"] if pd.notna(line["measure"]) else None
    # A percentage means the same for every measure, but an amount does not.
    if line["kind"] == "percent":
        return series_named(series, line["series"], measure, refusal_of(line))
    return [one_series_named(series, line["series"], measure, refusal_of(line))]


def _statuses(line: dict[str, Any], figures: pd.Series, as_of: date, end: pd.Timestamp) -> np.ndarray:
    if pd.notna(line["expires_on"]) and pd.Timestamp(line["expires_on"]) < pd.Timestamp(as_of):
        return np.full(len(figures), "expired")
    return np.select([figures.index > end, figures.isna()], ["waiting", "past"], "applied")


def _apply(adjustment: Adjustment, row: int, line: dict[str, Any], before: pd.Series) -> pd.Series:
    """Move the months in which `before` has a figure, and return their new figures."""
    kind, value = line["kind"], line["value"]
    targets = {"set": 0 * before + value, "add": before + value, "percent": before * (1 + value / 100)}[kind]
    wanted = adjustment.allowed(row, targets.reindex(adjustment.months).to_numpy())
    adjustment.move(row, wanted, in_proportion=kind == "percent", hold=kind == "set")
    after = pd.Series(adjustment.figures(row), adjustment.months).reindex(before.index).where(before.notna())
    allowed = pd.Series(wanted, adjustment.months).reindex(before.index)
    missed = after[after.notna() & ~np.isclose(after, allowed, atol=1e-6)]
    if kind == "set" and len(missed):
        raise refusal_of(line)(
            f"sets {line['series']} to {value:,.10g} in {missed.index[0]:%Y-%m}, but its parts that are "
            f"already set or reported leave it at {missed.iloc[0]:,.10g}. Change this line or theirs."
        )
    return after
