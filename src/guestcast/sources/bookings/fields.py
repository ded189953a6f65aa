"""An export's mapped columns as typed fields. No other column is ever looked at."""

from typing import Any

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.settings.layout import DateOrder, DecimalMark
from guestcast.sources.bookings.recognition import FIELDS, Export
from guestcast.sources.cells.dates import read_date_columns, without_times
from guestcast.sources.cells.month_names import folded, month_numbers
from guestcast.sources.cells.numbers import MISSING, read_amounts, settle_decimal, split_numbers
from guestcast.sources.cells.spellings import commonest_spellings
from guestcast.sources.draft import FEW_ROWS, spread

YES_AND_NO = {"yes": "1", "y": "1", "true": "1", "no": "0", "n": "0", "false": "0"}
# A slip in any other field costs that cell, not the booking.
ESSENTIAL_NUMBERS = ("rooms", "revenue", "nightly_rate", "nights", "lead_time", "guests")
# What systems and spreadsheets write in place of an empty date.
NO_DATE = r"NaT|[0 /.-]+|.*(?:1899|1900|9999|0001)[-/.].*|.*[-/.](?:1899|1900|9999|0001)|1970-01-01"
MOST_CATEGORIES = 10_000
CURRENCY_SIGNS = {"€": "EUR", "£": "GBP", "US$": "USD"}


def read_fields(export: Export) -> tuple[pd.DataFrame, dict[str, Any]]:
    """One row a booking, and the conventions found."""
    rows = pd.DataFrame({"line": export.records.body.lines})
    rows["unreadable"] = pd.Series(index=rows.index, dtype="str")
    conventions: dict[str, Any] = {"date_order": _read_dates(export, rows), "decimal": None}
    for field in export.columns:
        if FIELDS[field] == "text":
            texts, positions = export.records.distinct(export.columns[field][0])
            if field == "booking_id":
                texts, positions = _booking_ids(texts, positions)
                rows["id_number"] = positions  # far quicker to compare than the texts
            elif len(texts) <= MOST_CATEGORIES:
                texts = commonest_spellings(texts, positions)
            rows[field] = spread(texts.mask(texts.isin(["", "NULL", "null", "#N/A"])), positions)
    for field in export.columns:
        if FIELDS[field] == "number":
            conventions["decimal"] = _read_number(export, field, rows) or conventions["decimal"]
    _derive_stay(rows)
    _derive_rooms_and_revenue(rows)
    _refuse_room_numbers(rows, export)
    return rows, conventions


def _booking_ids(texts: pd.Series, positions: np.ndarray) -> tuple[pd.Series, np.ndarray]:
    if not (texts.str.contains(".", regex=False).any() or texts.str.contains(",", regex=False).any()):
        return texts, positions
    if texts.str.fullmatch(r"\d[.,]\d+E\+\d+").any():
        raise RefusedFileError(
            "a spreadsheet has rounded its booking ids to the form 1.23E+11, so bookings cannot be told "
            "apart. Export it again, and do not save it from a spreadsheet."
        )
    # A column of numbers with a gap is often saved as 1234.0.
    recode, ids = pd.factorize(texts.str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True))
    return pd.Series(ids), recode[positions]


def _mark_unreadable(rows: pd.DataFrame, bad: np.ndarray, positions: np.ndarray, reason: str) -> None:
    if bad.any():
        rows.loc[bad[positions] & rows.unreadable.isna(), "unreadable"] = reason


def _read_dates(export: Export, rows: pd.DataFrame) -> DateOrder | None:
    names = {field: names[0] for field, names in export.columns.items() if FIELDS[field] == "date"}
    cells = {name: export.records.distinct(name) for name in names.values()}
    days, order = read_date_columns({name: cells[name][0] for name in cells}, export.layout.date_order)
    for field, name in names.items():
        texts, positions = cells[name]
        absent = without_times(texts).str.fullmatch(f"{MISSING}|{NO_DATE}").to_numpy()
        rows[field] = np.where(absent, np.datetime64("NaT", "us"), days[name])[positions]
        _mark_unreadable(rows, np.isnat(days[name]) & ~absent, positions, f"{name} is not a date")
    return order


def _read_number(export: Export, field: str, rows: pd.DataFrame) -> DecimalMark | None:
    """Several columns, such as adults and children, are added up."""
    layout, decimal, addends = export.layout, None, []
    for name in export.columns[field]:
        texts, positions = export.records.distinct(name)
        if field == "repeat_guest":
            texts = texts.str.lower().replace(YES_AND_NO)
        elif field in ("nights", "rooms", "guests"):
            texts = texts.str.replace(f"(?i) ?{field}?$", "", regex=True)  # as in `3 nights`
        parts = split_numbers(texts)
        decimal = layout.decimal or settle_decimal(parts, export.records.body.delimiter, f"column {name}")
        amounts = read_amounts(texts, parts, decimal)
        addends.append(spread(amounts.value, positions))
        if field == "guests" and amounts.unreadable.to_numpy()[positions].mean() > 0.5:
            return None  # the column holds their names, or words such as `2 adults, 1 child`
        if field in ESSENTIAL_NUMBERS:
            _mark_unreadable(rows, amounts.unreadable.to_numpy(), positions, f"{name} is not a number")
        if field in ("revenue", "nightly_rate") and amounts.currency.notna().any():
            written = spread(amounts.currency.replace(CURRENCY_SIGNS), positions)
            rows["currency"] = rows.currency.fillna(written) if "currency" in rows else written
    rows[field] = addends[0] if len(addends) == 1 else pd.concat(addends, axis=1).sum(axis=1, min_count=1)
    return decimal


def _days(count: pd.Series) -> pd.Series:
    return pd.to_timedelta(count.where(count.abs() < 50_000).round(), unit="D")


def _derive_stay(rows: pd.DataFrame) -> None:
    if "arrival" not in rows:
        positions, names = pd.factorize(rows.arrival_month.fillna(""))
        numbers = month_numbers(folded(name) for name in names if name.isalpha())
        months = np.array([int(name) if name.isdecimal() else numbers.get(folded(name), 0) for name in names])
        fields = {"year": rows.arrival_year, "month": months[positions], "day": rows.arrival_day}
        rows["arrival"] = pd.to_datetime(pd.DataFrame(fields), errors="coerce").astype("datetime64[us]")
    if "departure" not in rows:
        rows["departure"] = rows.arrival + _days(rows.nights)
    if "booked_on" not in rows and "lead_time" in rows:
        rows["booked_on"] = rows.arrival - _days(rows.lead_time)
    rows["nights"] = (rows.departure - rows.arrival).dt.days


def _derive_rooms_and_revenue(rows: pd.DataFrame) -> None:
    if "rooms" not in rows:
        rows["rooms"] = rows.room_numbers.str.count(r"[^,;\s][^,;]*") if "room_numbers" in rows else np.nan
    rows["rooms"] = rows.rooms.astype(float).fillna(1)
    if "revenue" not in rows and "nightly_rate" in rows:
        rows["revenue"] = rows.nightly_rate * rows.nights * rows.rooms


def _refuse_room_numbers(rows: pd.DataFrame, export: Export) -> None:
    if "rooms" not in export.layout.columns and len(rows) > FEW_ROWS and (rows.rooms > 100).mean() > 0.5:
        (name,) = export.columns.get("rooms") or export.columns["room_numbers"]
        raise RefusedFileError(
            f'its column "{name}" seems to hold room numbers, not counts. Add columns.rooms = "" and '
            f'columns.room_numbers = "{name}"; or columns.rooms = "{name}" if they are counts.'
        )
