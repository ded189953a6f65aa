"""Telling a reservation export by its columns, and which of them is which."""

import re
from dataclasses import dataclass

from guestcast.contracts import BOOKING_COLUMNS
from guestcast.errors import RefusedFileError, UsageError
from guestcast.settings.layout import Layout, listed
from guestcast.sources.cells.dates import bare_dates, read_days
from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.headers import Records, candidate_headers, name_key
from guestcast.sources.layouts import built_in_presets, preset_named, under

# Beside the plain columns, those from which one of them can be worked out.
FIELDS = BOOKING_COLUMNS | {
    "arrival_year": "number",
    "arrival_month": "text",
    "arrival_day": "number",
    "nights": "number",
    "lead_time": "number",
    "nightly_rate": "number",
    "status_date": "date",
    "room_numbers": "text",
    "cancellation_reason": "text",
    "room_or_night": "text",  # tells apart the rows of a booking that has one for each
}
# Other names that can mean only one thing. A bare `total` or `id` could be anything, and must be mapped.
USUAL_NAMES = {
    "property": ["hotel", "hotel name", "property name"],
    "arrival": ["arrival date", "check in", "check in date", "date of arrival", "arrive", "arriving"],
    "departure": [
        "departure date",
        "check out",
        "check out date",
        "date of departure",
        "depart",
        "departing",
    ],
    "status": ["booking status", "reservation status", "res status"],
    "booking_id": ["reservation id", "booking number", "reservation number", "booking reference"],
    "booked_on": [
        "booking date",
        "reservation date",
        "date booked",
        "created on",
        "created at",
        "date created",
        "booked",
    ],
    "cancelled_on": ["canceled on", "cancellation date", "cancelled at", "canceled at", "cancel date"],
    "rooms": ["number of rooms", "no of rooms", "room count", "rooms booked"],
    "nights": ["number of nights", "length of stay"],
    "revenue": ["room revenue"],
    "nightly_rate": ["adr", "average daily rate"],
    "segment": ["market segment"],
    "room_or_night": ["stay date", "night date", "room number", "room no"],
}
# A field that the export has needs no working out.
WORKED_OUT_FROM = {"departure": "nights", "booked_on": "lead_time", "revenue": "nightly_rate"}
# As in `Revenue (EUR)` and `Arrival (dd/mm/yyyy)`.
UNIT = re.compile(r" ?[(\[](?:[A-Z]{3}|[$€£¥]|(?i:[dmy]+[-/.][dmy/.-]+|local time))[)\]]$")


@dataclass(frozen=True)
class Export:
    records: Records
    layout: Layout
    columns: dict[str, list[str]]  # each field's columns, as the file names them


def find_exports(grids: list[Grid], layout: Layout, expected: bool) -> list[Export]:
    """The sheets that hold reservations. With none, the file is taken for statistics unless `expected`."""
    if unknown := layout.columns.keys() - FIELDS.keys():
        raise UsageError(f"`columns` has no field {min(unknown)}. Choose from: {', '.join(FIELDS)}.")
    shown = [grid for grid in grids if layout.sheet or not grid.hidden]
    exports = [export for grid in shown if (export := _export_in(grid, layout))]
    if not exports and (expected or layout.columns):
        raise _unmapped("arrival, departure and status")
    return exports


def _export_in(grid: Grid, layout: Layout) -> Export | None:
    if len(grid.places) > 1000:
        return None
    for records in candidate_headers(grid, layout):
        titles = {name_key(UNIT.sub("", title)): title for title in records.header if title}
        titles |= {name_key(title): title for title in records.header if title}
        recognised = _with_preset(layout, titles)
        columns = _mapping(recognised, titles)
        has = {
            "arrival": "arrival" in columns
            or {"arrival_year", "arrival_month", "arrival_day"} <= set(columns),
            "departure": "departure" in columns or "nights" in columns,
            "status": "status" in columns,
        }
        if sum(has.values()) < 2 or not _stays_are_dates(records, columns):
            continue
        _refuse_absent_columns(layout, titles)
        if missing := [field for field, found in has.items() if not found]:
            raise _unmapped(" and ".join(missing))
        return Export(records, recognised, columns)
    return None


def _with_preset(layout: Layout, titles: dict[str, str]) -> Layout:
    for preset in () if layout.preset else built_in_presets().values():
        if preset.recognised_by and all(name_key(name) in titles for name in preset.recognised_by):
            return under(layout, preset)
    return layout


def _mapping(layout: Layout, titles: dict[str, str]) -> dict[str, list[str]]:
    columns = {}
    for field in FIELDS:
        usual = [name for name in (field, *USUAL_NAMES.get(field, ())) if name_key(name) in titles]
        names = listed(layout.columns.get(field, usual[:1]))
        if found := [titles[name_key(name)] for name in names if name_key(name) in titles]:
            columns[field] = found
    for field in WORKED_OUT_FROM.keys() & columns.keys():
        columns.pop(WORKED_OUT_FROM[field], None)
    return columns


def _stays_are_dates(records: Records, columns: dict[str, list[str]]) -> bool:
    """Statistics also have columns called Arrival and Departure, but fill them with counts."""
    names = columns.get("arrival") or columns.get("departure")
    if not names:
        return "arrival_day" in columns
    body = records.body
    texts, _ = body.distinct(body.codes[:200, records.header.index(names[0])])
    serial = texts.str.fullmatch(r"[34]\d{4}(?:[.,].*)?") | (texts == "")  # a day as Excel counts them
    if "status" in columns and serial.all():
        return True
    _, days = bare_dates(texts[~texts.str.fullmatch(r"[\d,. ]{0,7}")])
    is_whole = {"status", "arrival", "departure"} <= columns.keys() and len(days) > 0
    return is_whole or any(read_days(days, "dmy")) or any(read_days(days, "mdy"))


def _refuse_absent_columns(layout: Layout, titles: dict[str, str]) -> None:
    """A preset's columns vary by site, but a column that the user names must be there."""
    from_preset = preset_named(layout.preset).layout.columns if layout.preset else {}
    for field, names in layout.columns.items():
        absent = [name for name in listed(names) if name and name_key(name) not in titles]
        if absent and from_preset.get(field) != names:
            raise RefusedFileError(f'it has no column "{absent[0]}". Correct the line columns.{field}.')


def _unmapped(fields: str) -> RefusedFileError:
    # The names found are not listed: in a file with no header they would be a guest's details.
    return RefusedFileError(
        f"no column was found for each booking's {fields}. Name each with a line such as "
        f'columns.{fields.split()[0].rstrip(",")} = "its heading in the file".'
    )
