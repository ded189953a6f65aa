"""Finding the sheets and headers of reservation exports, and of hotels' reports by night."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from guestcast.errors import RefusedFileError, UsageError
from guestcast.settings.layout import Layout, listed
from guestcast.settings.source import Source
from guestcast.sources.bookings.columns import FIELDS, Columns, Headings, map_columns
from guestcast.sources.bookings.samples import MOST
from guestcast.sources.bookings.unknown_lists import refuse_list_of_people, unmapped
from guestcast.sources.bookings.words import usual_headings
from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.headers import Records, candidate_headers, name_key
from guestcast.sources.draft import FEW_ROWS
from guestcast.sources.layouts import built_in_presets, preset_named, under
from guestcast.sources.remembered import Remembered

MOST_COLUMNS = 1000
MONTHS_IN_A_YEAR = 12
# The fields whose headings tell one system's files from another's.
SIGNATURE = ("booking_id", "arrival", "departure", "night", "status")


@dataclass(frozen=True)
class Export:
    """One sheet of reservations, and how to read it."""

    records: Records
    layout: Layout
    columns: Columns
    stated: frozenset[str] = frozenset()  # the fields that the settings or a preset name
    # What was found in the last file with these headings: `columns`, `date_order` and `decimal`.
    remembered: dict[str, Any] = field(default_factory=dict)

    @property
    def signature(self) -> str:
        return " | ".join(name for field in SIGNATURE for name in self.columns.get(field, ()))


def find_exports(grids: list[Grid], layout: Source, remembered: Remembered | None = None) -> list[Export]:
    """Return the sheets that hold reservations. With none, the file holds statistics.

    A list of reservations or of people that cannot be read is refused here, so that it is never taken for
    statistics and its names published as series.
    """
    kind, remembered = layout.kind, remembered or {}
    if unknown := layout.columns.keys() - FIELDS.keys():
        raise UsageError(f"`columns` has no field {min(unknown)}. Choose from: {', '.join(FIELDS)}.")
    shown = [grid for grid in grids if (layout.sheet or not grid.hidden) and len(grid.places) <= MOST_COLUMNS]
    exports = [export for grid in shown if (export := _export_in(grid, layout, kind, remembered))]
    if not exports:
        for grid in shown:
            refuse_list_of_people(grid, kind)
        if kind == "bookings" or layout.columns:
            raise unmapped(None, {}, kind)
    return exports


def _export_in(grid: Grid, stated: Layout, kind: str | None, remembered: Remembered) -> Export | None:
    for records in candidate_headers(grid, stated):
        headings = Headings(records)
        layout = _with_preset(stated, headings)
        earlier = _remembered_format(headings, remembered)
        of_preset = preset_named(layout.preset).layout.columns if layout.preset else {}
        own = {field: names for field, names in stated.columns.items() if of_preset.get(field) != names}
        if not (layout.preset or own or _could_be_header(headings)):
            continue
        columns = map_columns(headings, own, earlier.get("columns", {}) | of_preset)
        is_certain = kind == "bookings" or bool(earlier) or not layout.columns.keys().isdisjoint(columns)
        if _lists_stays(headings, columns, is_certain):
            is_whole = _has_status(columns, layout) and _has_stay(columns)
        elif kind != "arrivals" and _lists_nights(headings, columns, layout.columns, is_certain):
            is_whole = True
        else:
            continue
        _refuse_absent_columns(own, headings)
        if not is_whole:
            raise unmapped(records, columns, kind)
        return Export(records, layout, columns, frozenset(layout.columns), earlier)
    return None


def _could_be_header(headings: Headings) -> bool:
    """A quick test, which spares most rows of most files a look at the cells under them."""
    fields = ("arrival", "arrival_day", "departure", "night")
    keys = (key for field in fields for vague in (False, True) for key in usual_headings(field, vague=vague))
    return any(key in headings.titles for key in keys)


def _with_preset(layout: Layout, headings: Headings) -> Layout:
    for preset in () if layout.preset else built_in_presets().values():
        if preset.recognised_by and len(headings.named(preset.recognised_by)) == len(preset.recognised_by):
            return under(layout, preset)
    return layout


def _remembered_format(headings: Headings, remembered: Remembered) -> dict[str, Any]:
    """Each channel's system has a format of its own. The one with most of these headings is meant."""
    fitting = {
        signature: known
        for signature, known in remembered.get("formats", {}).items()
        if all(headings.named(name) for name in signature.split(" | "))
    }
    return fitting[max(fitting, key=len)] if fitting else {}


def _has_arrival(columns: Columns) -> bool:
    return "arrival" in columns or {"arrival_year", "arrival_month", "arrival_day"} <= columns.keys()


def _has_stay(columns: Columns) -> bool:
    return _has_arrival(columns) and not columns.keys().isdisjoint(["departure", "nights", "night"])


def _has_status(columns: Columns, layout: Layout) -> bool:
    telling = ["status", "is_cancelled", "cancelled_on", "night"]
    return layout.columns.get("status") == "" or not columns.keys().isdisjoint(telling)


def _lists_stays(headings: Headings, columns: Columns, is_certain: bool) -> bool:
    """Statistics also have columns called Arrival, Departure or Start date, but with counts or periods."""
    if _has_arrival(columns) + ("departure" in columns or "nights" in columns) + ("status" in columns) < 2:
        return False
    field = "arrival" if "arrival" in columns else "departure"
    if field not in columns:
        return "arrival_day" in columns
    has_statuses = "status" in columns and headings.sample(columns["status"][0]).holds_statuses
    is_vague = name_key(columns[field][0]) in usual_headings(field, vague=True)
    has_ids = any(name_key(title) in usual_headings("booking_id") for title in columns.get("booking_id", ()))
    if is_vague and not (is_certain or has_statuses or has_ids):
        return False
    sample = headings.sample(columns[field][0])
    if "status" in columns and (not sample.filled.any() or sample.share(sample.serial_days) >= MOST):
        return True
    is_worded = ~sample.cells.str.fullmatch(r"[\d,. ]{0,7}")
    return bool(sample.days.notna().any() or (_has_stay(columns) and "status" in columns and is_worded.any()))


def _lists_nights(headings: Headings, columns: Columns, stated: Collection[str], is_certain: bool) -> bool:
    """Whether there is a row for each night, of the hotel or of a stay, and not for each month."""
    if "night" not in columns or columns.keys().isdisjoint(["rooms", "booking_id", "booked_on", "status"]):
        return False
    (title,) = columns["night"]
    is_vague = name_key(title) in usual_headings("night", vague=True) and "night" not in stated
    if is_vague and ("rooms" not in columns or not columns.keys().isdisjoint(["nights", "departure"])):
        return False  # the date of a booking or of an arrival, perhaps
    sample = headings.sample(title)
    if not is_vague and (is_certain or not sample.filled.any() or sample.share(sample.serial_days) >= MOST):
        return True
    days = sample.days.dropna()
    # The first of each month, misread with the month first, gives twelve days in a row.
    return days.dt.day.nunique() > (FEW_ROWS if is_certain else MONTHS_IN_A_YEAR)


def _refuse_absent_columns(stated: dict[str, str | list[str]], headings: Headings) -> None:
    """A preset's columns vary by site, but a column that the user names must be there."""
    for name, titles in stated.items():
        if absent := [title for title in listed(titles) if title and not headings.named(title)]:
            raise RefusedFileError(f'it has no column "{absent[0]}". Correct the line columns.{name}.')
