"""An export's mapped columns as typed fields."""

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.sources.bookings.columns import FIELDS, MARKS, YES_AND_NO
from guestcast.sources.bookings.days import read_dates
from guestcast.sources.bookings.privacy import among_guests_names, private_labels, without_private_ids
from guestcast.sources.bookings.recognition import Export
from guestcast.sources.bookings.samples import MOST, without_nouns
from guestcast.sources.cells.month_names import month_numbers
from guestcast.sources.cells.numbers import CURRENCY, read_amounts, settle_decimal, split_numbers
from guestcast.sources.cells.periods import WHOLE_WITH_POINT
from guestcast.sources.cells.spellings import commonest_spellings
from guestcast.sources.draft import FEW_ROWS, spread
from guestcast.vocabulary import folded

# A slip in any other number costs that cell, not the booking.
ESSENTIAL_NUMBERS = ("rooms", "nights", "lead_time", "is_cancelled")
AMOUNTS = ("revenue", "nightly_rate", "original_revenue")
LARGEST_COUNT = 20_000
MOST_USUAL_ROOMS = 100  # of one booking
FEWEST_LONGER_STAYS = 10  # to tell rooms from room nights by
NO_TEXT = ["", "NULL", "null", "#N/A"]
NO_ID = [*NO_TEXT, "-", "?", "N/A", "n/a", "NA", "NaN", "nan", "None"]
TELEPHONE = r"\d{3}(?:\.\d{3}){2,}"  # as in 611.111.111
MOST_CATEGORIES = 10_000
CURRENCY_NAME = rf"{CURRENCY}|(?i:[a-z]{{3}}|euros?|\pL* ?dollars?|pounds?)"
CURRENCY_SIGNS = {"€": "EUR", "£": "GBP", "US$": "USD", "zł": "PLN", "R$": "BRL"}
# These are stored, so they are searched for guests' details. No other text is kept.
LABELS = (
    "segment",
    "channel",
    "deposit",
    "customer_type",
    "room_type",
    "meal",
    "country",
    "assigned_room_type",
)


def read_fields(export: Export) -> pd.DataFrame:
    """Return the sheet's rows as fields, and note its order of dates and decimal mark in its format."""
    rows = pd.DataFrame({"line": export.records.body.lines})
    rows["unreadable"] = pd.Series(index=rows.index, dtype="str").astype("category")
    for field, column in read_dates(export).items():
        rows[field] = column.days
        mark_unreadable(rows, column.unread, column.reason)
    for kind, read in (("text", _read_text), ("number", _read_number)):
        for field in export.columns:
            if FIELDS[field] == kind:
                read(export, field, rows)
    for field, name in (
        ("property", export.settings.property_name),
        ("channel", export.settings.channel_name),
    ):
        if name and (field not in rows or rows[field].isna().all()):
            rows[field] = pd.Series(name, rows.index, "category")
    if "id_number" in rows and rows.id_number.max() + 1 < len(rows):  # each hotel may count from 1
        rows["id_number"] = rows.groupby(["property", "id_number"], dropna=False, sort=False).ngroup()
    _derive_stay(rows)
    _derive_rooms(rows)
    _refuse_room_numbers(rows, export)
    _rooms_from_room_nights(rows, export)
    return rows


def mark_unreadable(rows: pd.DataFrame, bad: np.ndarray, reason: str) -> None:
    """Give the `bad` rows this reason to be rejected, unless they have one."""
    if bad.any():
        reasons = rows.unreadable.cat.set_categories(rows.unreadable.cat.categories.union([reason]))
        rows["unreadable"] = reasons.mask(bad & reasons.isna(), reason)


def _read_text(export: Export, field: str, rows: pd.DataFrame) -> None:
    texts, positions = export.records.distinct(export.title(field))
    if field == "booking_id":
        texts, positions = _booking_ids(texts, positions)
        rows["id_number"] = positions  # far quicker to compare than texts
        rows[field] = spread(without_private_ids(texts).mask(texts.isin(NO_ID)), positions)
        return
    if len(texts) <= MOST_CATEGORIES:
        texts = commonest_spellings(texts, positions)
    if field in LABELS:
        private = private_labels(texts, positions, export.format.labels)
        texts = texts.mask(private, "Other")
        texts = texts.mask(among_guests_names(texts, positions, export.records), "Other")
    elif field == "currency":
        texts = texts.where(texts.str.fullmatch(CURRENCY_NAME), "")
    elif field == "property":
        private = private_labels(texts, positions, export.format.labels)[positions]
        if private.sum() <= FEW_ROWS:  # more are the small properties of a chain
            mark_unreadable(rows, private, "the property seems to be a guest's details")
    rows[field] = spread(texts.mask(texts.isin(NO_TEXT)).astype("category"), positions)


def _booking_ids(texts: pd.Series, positions: np.ndarray) -> tuple[pd.Series, np.ndarray]:
    """The ids as their system wrote them, before a spreadsheet formatted them as numbers."""
    if not texts.str.contains("[., ]").any():
        return texts, positions
    if texts.str.fullmatch(r"\d[.,]\d+E\+\d+").any():
        raise RefusedFileError(
            "a spreadsheet has rounded its booking ids to the form 1.23E+11, so bookings cannot be told "
            "apart. Export it again, and do not save it from a spreadsheet."
        )
    is_grouped = texts.str.fullmatch(r"[1-9]\d{0,2}(?:[., ]\d{3})+")
    texts = texts.mask(is_grouped, texts.str.replace("[., ]", "", regex=True))
    # A column of numbers with a gap is often saved as 1234.0.
    recode, ids = pd.factorize(texts.str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True))
    return pd.Series(ids), recode[positions]


def _read_number(export: Export, field: str, rows: pd.DataFrame) -> None:
    """Several columns, such as adults and children, are added up."""
    addends, delimiter = [], export.records.body.delimiter
    for name in export.columns[field]:
        texts, positions = export.records.distinct(name)
        if field in ("repeat_guest", *MARKS):
            texts = texts.str.lower().replace(YES_AND_NO)
        elif field in ("nights", "rooms", "guests"):
            texts = without_nouns(texts)
        parts, usual = split_numbers(texts), export.format.decimal
        telling = parts[~parts.digits.str.fullmatch(TELEPHONE)]  # which a refusal would quote
        decimal = export.settings.decimal or settle_decimal(telling, delimiter, f"column {name}", usual)
        export.format.decimal = (decimal or usual) if field in AMOUNTS else (usual or decimal)
        amounts = read_amounts(texts, parts, decimal)
        values, unreadable = amounts.value, amounts.unreadable.to_numpy()[positions]
        if field == "guests" and unreadable.sum() > len(rows) / 2:
            return  # the column holds their names, or words such as `2 adults, 1 child`
        if field in ESSENTIAL_NUMBERS:
            mark_unreadable(rows, unreadable, f"{name} is not a number")
        elif field not in AMOUNTS:
            values = values.where(values.between(0, LARGEST_COUNT))
        elif amounts.currency.notna().any():
            written = spread(amounts.currency.replace(CURRENCY_SIGNS), positions)
            currency = rows.currency.astype("str").fillna(written) if "currency" in rows else written
            rows["currency"] = currency.astype("category")
        addends.append(spread(values, positions))
    rows[field] = addends[0] if len(addends) == 1 else pd.concat(addends, axis=1).sum(axis=1, min_count=1)


def _days(count: pd.Series) -> pd.Series:
    return pd.to_timedelta(count.where(count.abs() < 50_000).round(), unit="D")


def _derive_stay(rows: pd.DataFrame) -> None:
    if "night" in rows:
        if "departure" in rows:  # some systems list the day on which the guest leaves
            rows["is_day_of_departure"] = (rows.night == rows.departure) & (rows.night != rows.get("arrival"))
        rows["arrival"], rows["departure"] = rows.night, rows.night + pd.Timedelta(days=1)
    if "arrival" not in rows:
        positions, names = pd.factorize(rows.arrival_month.astype("str").fillna(""))
        names = names.str.replace(WHOLE_WITH_POINT, r"\1", regex=True)
        numbers = month_numbers(folded(name) for name in names if name.isalpha())
        months = np.array([int(name) if name.isdecimal() else numbers.get(folded(name), 0) for name in names])
        fields = {"year": rows.arrival_year, "month": months[positions], "day": rows.arrival_day}
        rows["arrival"] = pd.to_datetime(pd.DataFrame(fields), errors="coerce").astype("datetime64[us]")
    if "departure" not in rows:
        rows["departure"] = rows.arrival + _days(rows.nights)
    if "booked_on" not in rows and "lead_time" in rows:
        rows["booked_on"] = rows.arrival - _days(rows.lead_time)
    rows["nights"] = (rows.departure - rows.arrival).dt.days


def _derive_rooms(rows: pd.DataFrame) -> None:
    # An empty count of a booking's rooms is one, and of a night's rooms none.
    is_report = "night" in rows and "rooms" in rows and "booking_id" not in rows
    if "rooms" not in rows:
        rows["rooms"] = rows.room_numbers.str.count(r"[^,;\s][^,;]*") if "room_numbers" in rows else np.nan
    rows["rooms"] = rows.rooms.astype(float).fillna(0 if is_report else 1)


def _refuse_room_numbers(rows: pd.DataFrame, export: Export) -> None:
    if "night" in rows or "rooms" in export.stated or "rooms" not in export.columns:
        return
    (name,) = export.columns["rooms"]
    is_no_count = (rows.rooms > MOST_USUAL_ROOMS) | (rows.unreadable == f"{name} is not a number")
    if len(rows) > FEW_ROWS and is_no_count.mean() > 0.5:
        raise RefusedFileError(
            f'its column "{name}" seems to hold names or room numbers, not counts. Add columns.rooms = "" '
            f'and columns.room_numbers = "{name}"; or columns.rooms = "{name}" if they are counts.'
        )


def _rooms_from_room_nights(rows: pd.DataFrame, export: Export) -> None:
    """A count of rooms that is a multiple of the nights, in stays of every length, is one of room nights."""
    if "night" in rows or "rooms" not in export.columns:
        return
    telling = (rows.nights > 1) & (rows.rooms > 0)
    nights = rows.nights[telling]
    is_multiple = rows.rooms[telling] % nights == 0
    is_sure = len(nights) >= FEWEST_LONGER_STAYS and nights.nunique() > 1
    are_room_nights = is_sure and is_multiple.mean() >= MOST and nights[is_multiple].nunique() > 1
    if export.format.settled(f"{export.title('rooms')} counts room nights", are_room_nights, is_sure):
        rows["rooms"] = rows.rooms.mask(telling, (rows.rooms / rows.nights).round().clip(lower=1))
