"""Experts' adjustments to a forecast, as a small CSV file or workbook."""

from pathlib import Path

import numpy as np
import pandas as pd

from guestcast.sources.cells.ambiguity import AmbiguityError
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
MONTH, NIGHT = ("month",), ("night", "date")
FIRST, LAST = ("from", "first_month", "first_night"), ("to", "last_month", "last_night")
EXPIRY = ("expires", "expires_on", "expiry")


def read_overrides(path: Path) -> pd.DataFrame:
    """Return a row for each line. `first_night` and `last_night` are null where it names months."""
    with typed_table(path, [("series",), (*MONTH, *NIGHT, *FIRST), ("kind",), ("value",)]) as records:
        span = _span(records)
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
                **span,
                "kind": kind,
                "value": figures.value,
                "author": optional("author"),
                "reason": optional("reason"),
                "expires_on": _expiry(records),
            }
        )


def _no_dates(records: Records) -> pd.Series:
    return pd.Series(pd.NaT, range(len(records.body.lines)), "datetime64[us]")


def _span(records: Records) -> dict[str, pd.Series]:
    """Each line's first and last month, and its first and last night where it names nights."""
    # Beside months, a `date` is the day on which the line was written.
    of_nights = NIGHT[:1] if column_among(records, (*MONTH, *FIRST)) else NIGHT
    (month, _), (night, is_day), (first, starts_on_day), (last, ends_on_day) = (
        _dates(records, column_among(records, names)) for names in (MONTH, of_nights, FIRST, LAST)
    )
    refuse_rows(
        records, night.notna() & ~is_day, "is not a date such as 2026-03-31", column_among(records, of_nights)
    )
    refuse_rows(records, month.notna() & night.notna(), "has both `month` and `night`")
    single = night.fillna(month)
    refuse_rows(records, single.notna() & first.notna() & (single != first), "has both `month` and `from`")
    first = first.fillna(single)
    refuse_rows(records, first.isna(), "has no month")
    refuse_rows(records, last < first, "ends before it starts")
    named_nights = any(column_among(records, (name,)) for name in ("first_night", "last_night"))
    # A spreadsheet stores a month as its first day, so that day alone is a night only in a column of nights.
    within_month = (first.dt.day > 1) | (last.dt.day > 1)
    whole_months = (first.dt.day == 1) & last.dt.is_month_end
    by_night = night.notna() | (starts_on_day & named_nights) | (within_month & ~whole_months)
    last = last.mask(by_night & ~ends_on_day, last + pd.offsets.MonthEnd(0)).fillna(first)
    first_month, last_month = (
        end.dt.to_period("M").dt.to_timestamp().dt.as_unit("us") for end in (first, last)
    )
    nights = {"first_night": first.where(by_night), "last_night": last.where(by_night)}
    return {"first_month": first_month, "last_month": last_month, **nights}


def _dates(records: Records, name: str | None) -> tuple[pd.Series, pd.Series]:
    """A column's days, or the first days of its months, and which of its cells are days."""
    if not name:
        return _no_dates(records), _no_dates(records).notna()
    texts = records.column(name)
    could_be_day = texts.str.contains(r"\d\W+\w+\W+\d|^\pL+\W+\d\d?\W+\d{4}|^\d{5}(?:\.|$)")
    try:
        days = pd.Series(read_date_columns({name: texts.where(could_be_day, "")}, None)[0][name])
    except AmbiguityError:
        if "night" in name_key(name) or not texts[could_be_day].str.contains(r"^0?1\W|^\d+\W0?1\W").all():
            raise
        days = _no_dates(records)  # such as 01/06/2026, which begins a month in only one order
    months = months_in(records.where(days.isna().to_numpy()), name).set_axis(days.index[days.isna()])
    return days.fillna(months), days.notna()


def _expiry(records: Records) -> pd.Series:
    name = column_among(records, EXPIRY)
    if not name:
        return _no_dates(records)
    texts = records.column(name)
    days = read_date_columns({name: texts}, None)[0][name]
    refuse_rows(records, np.isnat(days) & (texts != ""), "is not a date such as 2026-03-31", name)
    return pd.Series(days)
