"""Regressors: `driver, month, value`, or a column for each; with `series` if they differ by market."""

from pathlib import Path

import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.settings.layout import DecimalMark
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

MONTH = ("month", "date", "period")
KEY = ["driver", "series", "month"]
# Rates and indices often have three decimals, so here the delimiter settles 1.085.
DECIMAL_BY_DELIMITER: dict[str | None, DecimalMark] = {",": ".", ";": ","}


def read_drivers(path: Path) -> pd.DataFrame:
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
