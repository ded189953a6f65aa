"""A hotel's budgets by month, as a small CSV file or workbook."""

from pathlib import Path

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.sources.cells.headers import Records, name_key
from guestcast.sources.cells.numbers import read_amounts, settle_decimal, split_numbers
from guestcast.sources.cells.periods import first_day, read_months
from guestcast.sources.typed_tables import (
    column_among,
    months_in,
    refuse_rows,
    texts_in,
    typed_table,
)
from guestcast.vocabulary import TOTAL

MEASURES = {
    "room_nights": ("room nights", "rooms", "rooms sold", "nights"),
    "revenue": ("revenue", "room revenue"),
    "arrivals": ("arrivals",),
    "guests": ("guests",),
    "adr": ("adr", "average rate", "rate"),
    "occupancy": ("occupancy",),
    "revpar": ("revpar",),
}
WHOSE = {"property": ("property", "hotel"), "segment": ("segment", "market segment"), "channel": ("channel",)}
AMOUNT = ("budget", "value", "amount")
KEY = [*WHOSE, "measure", "month"]


def read_budgets(path: Path) -> pd.DataFrame:
    """Return a row for each budgeted figure: line, property, segment, channel, measure, month and value.

    The file has a `month` column and a column for each measure, or `month`, `measure` and `budget`, or a
    `measure` column and one for each month. Names that it leaves out are empty.
    """
    with typed_table(path, [("month", "measure")]) as records:
        whose = pd.DataFrame(
            {name: texts_in(records, column_among(records, titles)) for name, titles in WHOSE.items()}
        )
        for part in ("segment", "channel"):
            whose[part] = whose[part].mask(whose[part].map(TOTAL).astype(bool), "")
        refuse_rows(
            records, (whose.segment != "") & (whose.channel != ""), "names both a segment and a channel"
        )
        columns = [whose.assign(line=records.body.lines, **each) for each in _figure_columns(records)]
        if not columns:
            raise RefusedFileError(
                "it has no figures. Give it a column such as revenue or room_nights, or the columns measure "
                "and budget."
            )
        rows = pd.concat(columns, ignore_index=True).dropna(subset=["month", "value"])
        if (again := rows.duplicated(KEY)).any():
            row = rows[again].iloc[0]
            raise RefusedFileError(
                f"line {row.line} gives {row.measure} for {row.month:%Y-%m} again. Keep one."
            )
        return rows.sort_values("line", kind="stable", ignore_index=True)


def _figure_columns(records: Records) -> list[dict[str, object]]:
    """The measure, month and value that each column of figures gives, row by row."""
    if not column_among(records, ("month",)):
        titles = [title for title in records.header if title]
        periods, _ = read_months(titles, None, "the header")
        months = {title: first_day(one) for title, one in zip(titles, periods, strict=True) if not one.rest}
        measures = _measures(records)
        return [_figures(records, title, measures, pd.Timestamp(day)) for title, day in months.items() if day]
    labels = records.column("month").mask(
        records.column("month") == "", records.column(records.header[0] or "month")
    )
    is_total = labels.map(TOTAL).to_numpy(bool)
    month = months_in(records.where(~is_total), "month").set_axis(np.flatnonzero(~is_total))
    refuse_rows(records.where(~is_total), month.isna(), "has no month")
    month = month.reindex(range(len(is_total)))
    if column_among(records, ("measure",)) and (title := column_among(records, AMOUNT)):
        return [_figures(records, title, _measures(records), month)]
    found = {measure: column_among(records, titles) for measure, titles in MEASURES.items()}
    return [
        _figures(records, title, pd.Series(measure, month.index), month)
        for measure, title in found.items()
        if title
    ]


def _measures(records: Records) -> pd.Series:
    known = {name_key(title): measure for measure, titles in MEASURES.items() for title in titles}
    measures = records.column("measure").map(lambda word: known.get(name_key(word))).astype("str")
    refuse_rows(records, measures.isna(), f"is not one of {', '.join(MEASURES)}", "measure")
    return measures


def _figures(records: Records, title: str, measures: pd.Series, month: object) -> dict[str, object]:
    texts, is_occupancy = records.column(title), measures == "occupancy"
    is_percent, texts = texts.str.endswith("%"), texts.str.rstrip(" %")
    parts = split_numbers(texts)
    amounts = read_amounts(texts, parts, settle_decimal(parts, records.body.delimiter, f"column {title}"))
    refuse_rows(records, amounts.unreadable, "is not a number", title)
    refuse_rows(records, amounts.value < 0, "is negative", title)
    refuse_rows(records, is_percent & ~is_occupancy, "is a percentage, as only occupancy can be", title)
    value = amounts.value.mask(is_occupancy & (is_percent | (amounts.value > 1)), amounts.value / 100)
    return {"measure": measures, "month": month, "value": value}
