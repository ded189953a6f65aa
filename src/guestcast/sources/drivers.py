"""Regressors: `driver, month, value`, or a column for each; with `series` if they differ by market."""

from pathlib import Path

import pandas as pd

from guestcast.errors import RefusedFileError, UsageError
from guestcast.settings.modelling import DriverSource
from guestcast.settings.reading import DecimalMark
from guestcast.sources.arrivals.words import REMARK
from guestcast.sources.cells.headers import Records
from guestcast.sources.typed_tables import (
    column_among,
    figures_in,
    months_in,
    refuse_rows,
    texts_in,
    typed_table,
)
from guestcast.wording import listing

MONTH = ("month", "date", "period")
KEY = ["driver", "series", "month"]
# Rates and indices often have three decimals, so here the delimiter settles 1.085.
DECIMAL_BY_DELIMITER: dict[str | None, DecimalMark] = {",": ".", ";": ","}


def drivers_from_actuals(actuals: pd.DataFrame, link: DriverSource) -> pd.DataFrame:
    """Turn another source's actuals (OBSERVATION_COLUMNS) into the rows that `read_drivers` gives.

    Raises UsageError if the source lacks a measure or a series that `link` names.
    """
    where = f'The driver {link.driver} comes from the source "{link.source}", which'
    measures = sorted(actuals["measure"].unique())
    if link.measure not in measures and (link.measure or len(measures) > 1):
        raise UsageError(f"{where} has {listing(measures)}. Name one of them as its `measure`.")
    rows = actuals[actuals["measure"] == link.measure] if link.measure else actuals
    rows = rows[["series", "month", "value"]].dropna()
    if link.series:
        names = {"": link.series} if isinstance(link.series, str) else link.series
        if unknown := set(names.values()) - set(rows["series"]):
            raise UsageError(f"{where} has no series {listing(sorted(unknown))}.")
        pairs = pd.DataFrame({"series": list(names), "theirs": list(names.values())})
        rows = pairs.merge(rows.rename(columns={"series": "theirs"}), on="theirs")
    return rows.assign(driver=link.driver)[[*KEY, "value"]].reset_index(drop=True)


def read_drivers(path: Path) -> pd.DataFrame:
    """Read a drivers file into the columns driver, series, month and value."""
    with typed_table(path, [MONTH]) as records:
        rows = _long_rows(records).dropna(subset="value").drop_duplicates([*KEY, "value"])
        if rows.empty:
            raise RefusedFileError("it holds no values. Give the columns driver, month and value.")
        twice = rows[rows.duplicated(KEY, keep=False)].sort_values(KEY)
        if len(twice):
            first, second = twice.iloc[0], twice.iloc[1]
            raise RefusedFileError(
                f"lines {first.line} and {second.line} give two values for {first.driver} in "
                f"{first.month:%Y-%m}."
            )
        return rows[[*KEY, "value"]].reset_index(drop=True)


def _long_rows(records: Records) -> pd.DataFrame:
    month, series, driver, value = (
        column_among(records, names) for names in (MONTH, ("series",), ("driver",), ("value",))
    )
    keys = pd.DataFrame(
        {
            "line": records.body.lines,
            "series": texts_in(records, series),
            "month": months_in(records, str(month)),
        }
    )
    refuse_rows(records, keys.month.isna(), "has no month")
    decimal = DECIMAL_BY_DELIMITER.get(records.body.delimiter)
    if driver and value:
        refuse_rows(records, records.column(driver) == "", "has no driver")
        return keys.assign(driver=texts_in(records, driver), value=figures_in(records, value, decimal).value)
    names = [
        name
        for name in dict.fromkeys(records.header)
        if name and name not in (month, series) and not REMARK(name)
    ]
    if driver or not names:
        raise RefusedFileError(
            "it needs the columns driver, month and value, or month and one for each driver."
        )
    return pd.concat(
        [keys.assign(driver=name, value=figures_in(records, name, decimal).value) for name in names]
    )
