"""Experts' adjustments to a forecast, as a small CSV file or workbook."""

from pathlib import Path

import numpy as np
import pandas as pd

from guestcast.sources.cells.dates import read_date_columns
from guestcast.sources.cells.headers import Records, name_key
from guestcast.sources.cells.spellings import spelling_key
from guestcast.sources.typed_tables import (
    column_among,
    figures_in,
    months_in,
    refuse_rows,
    texts_in,
    typed_table,
)

KINDS = {"set": "set", "add": "add", "percent": "percent", "percentage": "percent", "%": "percent"}
MONTH, FIRST, LAST = ("month",), ("from", "first_month"), ("to", "last_month")
EXPIRY = ("expires", "expires_on", "expiry")


def read_overrides(path: Path) -> pd.DataFrame:
    with typed_table(path, [("series",), (*MONTH, *FIRST), ("kind",), ("value",)]) as records:
        first, last = _span(records)
        kind = records.column("kind").map(lambda word: KINDS.get(name_key(word))).astype("str")
        figures = figures_in(records, "value")
        refuse_rows(records, records.column("series") == "", "names no series")
        refuse_rows(records, kind.isna(), "is not one of set, add and percent", "kind")
        refuse_rows(records, figures.value.isna(), "is not a number", "value")
        refuse_rows(
            records, figures.percent & (kind != "percent"), "is a percentage, but its kind is not", "value"
        )
        refuse_rows(records, (kind == "set") & (figures.value < 0), "would set a negative forecast", "value")
        refuse_rows(
            records, (kind == "percent") & (figures.value < -100), "takes away more than all", "value"
        )
        # A workbook stores a cell shown as 10% as 0.1.
        stored_share = (kind == "percent") & records.column("value").str.fullmatch(r"-?0\.\d+e0")
        refuse_rows(
            records,
            stored_share,
            "could be a share or a percentage. Type 10 for 10%, or '0.5% as text",
            "value",
        )

        def optional(name: str) -> pd.Series:
            return texts_in(records, column_among(records, (name,)))

        return pd.DataFrame(
            {
                "line": records.body.lines,
                "series": texts_in(records, "series"),
                "measure": optional("measure").map(spelling_key).astype("str").str.replace(" ", "_"),
                "first_month": first,
                "last_month": last,
                "kind": kind,
                "value": figures.value,
                "author": optional("author"),
                "reason": optional("reason"),
                "expires_on": _expiry(records),
            }
        )


def _no_dates(records: Records) -> pd.Series:
    return pd.Series(pd.NaT, range(len(records.body.lines)), "datetime64[us]")


def _span(records: Records) -> tuple[pd.Series, pd.Series]:
    month, first, last = (
        months_in(records, name) if (name := column_among(records, names)) else _no_dates(records)
        for names in (MONTH, FIRST, LAST)
    )
    refuse_rows(records, month.notna() & first.notna() & (month != first), "has both `month` and `from`")
    first = first.fillna(month)
    refuse_rows(records, first.isna(), "has no month")
    refuse_rows(records, last < first, "ends before it starts")
    return first, last.fillna(first)


def _expiry(records: Records) -> pd.Series:
    name = column_among(records, EXPIRY)
    if not name:
        return _no_dates(records)
    texts = records.column(name)
    days = read_date_columns({name: texts}, None)[0][name]
    refuse_rows(records, np.isnat(days) & (texts != ""), "is not a date such as 2026-03-31", name)
    return pd.Series(days)
