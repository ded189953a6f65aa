"""Finding the sheets and headers of reservation exports, and of hotels' reports by night."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from guestcast.errors import RefusedFileError, UsageError
from guestcast.settings.reading import ReadingSettings, listed
from guestcast.settings.source import Source
from guestcast.sources.bookings.columns import FIELDS, Columns, Headings, map_columns
from guestcast.sources.bookings.formats import ROWS_TO_JUDGE_BY, Format, format_for
from guestcast.sources.bookings.samples import MOST
from guestcast.sources.bookings.unknown_lists import refuse_list_of_people, unmapped
from guestcast.sources.bookings.words import usual_headings
from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.headers import Records, candidate_headers, name_key
from guestcast.sources.draft import FEW_ROWS
from guestcast.sources.preset_files import built_in_presets, preset_named, under
from guestcast.sources.remembered import Remembered

MOST_COLUMNS = 1000
MONTHS_IN_A_YEAR = 12


@dataclass(frozen=True)
class Export:
    """One sheet of reservations, and how to read it."""

    records: Records
    settings: ReadingSettings
    format: Format

    @property
    def columns(self) -> Columns:
        return self.format.columns

    @property
    def stated(self) -> Collection[str]:
        """The fields that the settings or a preset name."""
        return self.settings.columns.keys()

    def title(self, field: str) -> str:
        return self.columns[field][0]


def find_exports(grids: list[Grid], settings: Source, remembered: Remembered | None = None) -> list[Export]:
    """Return the sheets that hold reservations. With none, the file holds statistics.

    A list of reservations or of people that cannot be read is refused here, so that it is never taken for
    statistics and its names published as series.
    """
    kind, remembered = settings.kind, remembered or {}
    if unknown := settings.columns.keys() - FIELDS.keys():
        raise UsageError(f"`columns` has no field {min(unknown)}. Choose from: {', '.join(FIELDS)}.")
    shown = [
        grid for grid in grids if (settings.sheet or not grid.hidden) and len(grid.places) <= MOST_COLUMNS
    ]
    exports = [export for grid in shown if (export := _export_in(grid, settings, remembered))]
    if not exports:
        for grid in shown:
            refuse_list_of_people(grid, kind)
        if kind == "bookings" or settings.columns:
            raise unmapped(None, {}, kind)
    return exports


def _export_in(grid: Grid, source: Source, remembered: Remembered) -> Export | None:
    for records in candidate_headers(grid, source):
        headings = Headings(records)
        settings, known = _with_preset(source, headings), format_for(headings, remembered)
        if (known.header, known.stated) == (headings.checksum, settings.columns):
            return Export(records, settings, known)
        if columns := _detected_columns(headings, settings, known):
            header = headings.checksum if len(records.body.lines) >= ROWS_TO_JUDGE_BY else None
            return Export(
                records, settings, replace(known, columns=columns, stated=settings.columns, header=header)
            )
    return None


def _detected_columns(headings: Headings, settings: Source, known: Format) -> Columns | None:
    """Each field's columns, if these headings head an export. Those of the `known` format come first."""
    of_preset = preset_named(settings.preset).settings.columns if settings.preset else {}
    own = {field: names for field, names in settings.columns.items() if of_preset.get(field) != names}
    if not (settings.preset or own or _could_be_header(headings)):
        return None
    taken = {title for names in own.values() for title in headings.named(names)}
    earlier = {
        field: names
        for field, names in known.columns.items()
        if field not in known.stated and taken.isdisjoint(names)
    }
    columns = map_columns(headings, own, earlier | of_preset)
    is_certain = (
        settings.kind == "bookings" or bool(earlier) or not settings.columns.keys().isdisjoint(columns)
    )
    lists_stays = _lists_stays(headings, columns, is_certain)
    if not lists_stays and (
        settings.kind == "arrivals" or not _lists_nights(headings, columns, settings.columns, is_certain)
    ):
        return None
    _refuse_absent_columns(own, headings)
    if lists_stays and not (_has_status(columns, settings) and _has_stay(columns)):
        raise unmapped(headings.records, columns, settings.kind)
    return columns


def _could_be_header(headings: Headings) -> bool:
    """A quick test, which spares most rows of most files a look at the cells under them."""
    fields = ("arrival", "arrival_day", "departure", "night")
    keys = (key for field in fields for vague in (False, True) for key in usual_headings(field, vague=vague))
    return any(key in headings.titles for key in keys)


def _with_preset(settings: Source, headings: Headings) -> Source:
    for preset in () if settings.preset else built_in_presets().values():
        if preset.recognised_by and len(headings.named(preset.recognised_by)) == len(preset.recognised_by):
            return under(settings, preset)
    return settings


def _has_arrival(columns: Columns) -> bool:
    return "arrival" in columns or {"arrival_year", "arrival_month", "arrival_day"} <= columns.keys()


def _has_stay(columns: Columns) -> bool:
    return _has_arrival(columns) and not columns.keys().isdisjoint(["departure", "nights", "night"])


def _has_status(columns: Columns, settings: ReadingSettings) -> bool:
    telling = ["status", "is_cancelled", "cancelled_on", "night"]
    return settings.columns.get("status") == "" or not columns.keys().isdisjoint(telling)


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
    has_odd_dates = _has_stay(columns) and "status" in columns and (has_statuses or is_worded.any())
    return bool(sample.days.notna().any() or has_odd_dates)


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
