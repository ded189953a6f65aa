"""A reservation export as rows to be screened, and then as a Book."""

import re
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from guestcast.contracts import BOOKING_COLUMNS, Book
from guestcast.errors import RefusedFileError
from guestcast.settings.reading import ReadingSettings
from guestcast.sources.bookings.coverage import arrival_windows, export_date
from guestcast.sources.bookings.fields import LABELS, mark_unreadable, read_fields
from guestcast.sources.bookings.formats import Format, layout_with
from guestcast.sources.bookings.nights import as_report, stays_from_nights
from guestcast.sources.bookings.non_rooms import with_sharers_in_one_room, without_other_spaces
from guestcast.sources.bookings.prices import settle_prices
from guestcast.sources.bookings.privacy import namelike
from guestcast.sources.bookings.recognition import Export
from guestcast.sources.bookings.rejected import rejected_ids, shortfalls, shown
from guestcast.sources.bookings.repeats import (
    as_rooms,
    refuse_if_listed_twice,
    without_repeats,
)
from guestcast.sources.bookings.rules import BOOKING_RULES, with_intervals
from guestcast.sources.bookings.run_on_rows import rejoined
from guestcast.sources.bookings.slips import reject_slips
from guestcast.sources.bookings.statuses import UNKNOWN, read_statuses, settled_by_date
from guestcast.sources.cells.headers import is_among, refuse_if_cut_off, without_repeated_headers
from guestcast.sources.draft import Draft
from guestcast.sources.preset_files import optional_filters
from guestcast.sources.release_dates import undated_name
from guestcast.sources.remembered import Remembered
from guestcast.wording import listing


class NoChangesError(RefusedFileError):
    """An export of changes has no rows, as on a quiet day. There is nothing to load, and nothing is wrong."""


def draft_bookings(
    exports: list[Export], name: str, as_of: date | None, remembered: Remembered | None = None
) -> Draft:
    """Return the rows of the sheets in `exports`, from the file called `name`.

    `as_of` dates a file that has no date of its own. The draft's layout adds this file's to `remembered`.
    """
    first, notes = exports[0], list[str]()
    sheets = [_sheet_rows(export, notes) for export in exports]
    rows = pd.concat(sheets, ignore_index=True)
    if rows.empty and first.settings.changes_only:
        raise NoChangesError("it lists no changes.")
    if rows.empty:
        raise RefusedFileError("it has a header but no bookings. Export it again.")
    has_ids = "booking_id" in rows and rows.booking_id.notna().any()
    if first.settings.changes_only and not has_ids:
        raise RefusedFileError(
            "changes_only merges bookings by id, and it has none. Name their column with columns.booking_id "
            '= "its heading in the file", or export all bookings and remove changes_only.'
        )
    if len(exports) > 1:
        _refuse_overlapping_sheets(exports, sheets)
        if has_ids:
            rows["id_number"] = pd.factorize(rows.booking_id, use_na_sentinel=False)[0]
    if has_ids:
        rows = without_repeats(rows, first, notes)
    elif "night" not in rows:
        refuse_if_listed_twice(rows)
    by_night = "night" in rows and not has_ids
    if "night" in rows:
        rows = as_report(rows, first.format, notes) if by_night else stays_from_nights(rows, first.format)
    formats = [replace(export.format, file=re.sub(r"[\d_-]", "", undated_name(name))) for export in exports]
    assemble = partial(_assemble, settings=first.settings, name=name, as_of=as_of, by_night=by_night)
    layout = layout_with(formats, remembered or {})
    rows = with_intervals(rows.drop(columns=["id_number", "room_in_booking"], errors="ignore"))
    return Draft("bookings", rows, BOOKING_RULES, _description(exports), notes, shown, assemble, layout)


def _sheet_rows(export: Export, notes: list[str]) -> pd.DataFrame:
    records = export.records
    dated = export.columns.get("arrival") or export.columns.get("night")
    whole = rejoined(records, dated[0]) if dated else records
    if whole.body.lines[-1:].tolist() == records.body.lines[-1:].tolist():
        refuse_if_cut_off(records.body, records.header_line)
    records = without_repeated_headers(whole)
    export = replace(export, records=records.where(_wanted(replace(export, records=records), notes)))
    rows = read_fields(export)
    overlong = export.records.body.overlong(records.header_line)
    rows["unreadable"] = rows.unreadable.mask(overlong)  # its other faults follow from this one
    mark_unreadable(rows, overlong, "the row has more cells than the header")
    # Totals and footnotes have no stay, and no status either unless they close a report by night.
    no_booking = rows.arrival.isna() & rows.departure.isna() & ~overlong
    if "status" in rows and "night" not in rows:
        no_booking &= rows.status.isna()
    elif "night" in rows:
        no_booking &= ~export.records.column(export.columns["night"][0]).str.contains(r"\d")
    rows["status"] = read_statuses(rows, export)
    ignored = (rows.status == "ignore") & ~no_booking
    if no_booking.any():
        notes.append(f"Skipped lines that hold no booking: {listing(rows.line[no_booking])}.")
    if ignored.any():
        notes.append(f"Skipped {ignored.sum():,} rows whose status holds no room, such as inquiries.")
    _read_cancellation_dates(rows)
    skipped = no_booking | ignored | rows.get("is_day_of_departure", False)
    rows = rows[~skipped] if skipped.any() else rows
    settle_prices(rows, export, notes)
    reject_slips(rows)
    rows = with_sharers_in_one_room(without_other_spaces(rows, export, notes), notes)
    _remember_labels(rows, export.format)
    return as_rooms(rows, export)


def _remember_labels(rows: pd.DataFrame, known: Format) -> None:
    """A row that will be rejected may have its cells out of place, so its labels are not kept."""
    sound = rows.filter(["property", *LABELS])[rows.unreadable.isna() & (rows.status != UNKNOWN)]
    known.labels = sorted(set(known.labels or ()).union(*(namelike(labels) for _, labels in sound.items())))


def _wanted(export: Export, notes: list[str]) -> np.ndarray:
    settings, records = export.settings, export.records
    optional = optional_filters(settings)
    wanted = np.ones(len(records.body.lines), bool)
    for filters, matching in ((settings.keep, True), (settings.drop, False)):
        for name, values in filters.items():
            if name not in optional or records.find(name) is not None:
                texts, positions = records.distinct(name)
                wanted &= is_among(texts, values)[positions] == matching
    if not wanted.all():
        notes.append(f"Skipped {(~wanted).sum():,} rows by {listing([*settings.keep, *settings.drop])}.")
    return wanted


def _read_cancellation_dates(rows: pd.DataFrame) -> None:
    if "cancelled_on" not in rows and "status_date" in rows:
        rows["cancelled_on"] = rows.filter(["status_date", "booked_on"]).max(axis=1, skipna=False)
    if "cancelled_on" in rows:
        # A reinstated booking keeps the date of its cancellation, which no longer holds.
        rows["cancelled_on"] = rows.cancelled_on.where(rows.status == "cancelled")


def _refuse_overlapping_sheets(exports: list[Export], sheets: list[pd.DataFrame]) -> None:
    """Sheets of different months or properties add up. Others may be views of the same bookings."""
    if all("booking_id" in rows and rows.booking_id.notna().all() for rows in sheets):
        return
    days = pd.concat([rows[["property", "arrival"]].dropna().drop_duplicates() for rows in sheets])
    if days.duplicated().any():
        names = [export.records.body.sheet for export in exports]
        raise RefusedFileError(
            f"the sheets {listing(names)} cover the same days and have no booking ids, so a booking might "
            f'count twice. Choose one with a line such as sheet = "{names[0]}".'
        )


def _description(exports: list[Export]) -> dict[str, Any]:
    export = exports[0]
    sheets = [one.records.body.sheet for one in exports if one.records.body.sheet]
    columns = {field: names if len(names) > 1 else names[0] for field, names in export.columns.items()}
    found = {
        "preset": export.settings.preset,
        "sheet": sheets,
        "delimiter": export.records.body.delimiter,
        "columns": {field: name for field, name in columns.items() if name != field},
        "date_order": export.format.date_order,
        "decimal": export.format.decimal,
    }
    return {key: value for key, value in found.items() if value}


def _assemble(
    rows: pd.DataFrame,
    rejected: pd.DataFrame,
    *,
    settings: ReadingSettings,
    name: str,
    as_of: date | None,
    by_night: bool,
) -> tuple[Book, date, list[str]]:
    exported_on, how = export_date(rows, name, settings.exported_on, as_of, by_night)
    bookings = rows.assign(status=settled_by_date(rows, exported_on))
    if "booked_on" in rows:  # a stay that was entered afterwards had been booked by its end
        bookings["booked_on"] = rows.booked_on.mask(rows.booked_on > rows.departure, rows.departure)
    bookings = bookings.filter(BOOKING_COLUMNS).reset_index(drop=True)
    for field in bookings.select_dtypes("category"):  # or the rejected rows' labels would live on
        bookings[field] = bookings[field].cat.set_categories(sorted(bookings[field].dropna().unique()))
    if not by_night:
        bookings = bookings.drop(columns="available_rooms", errors="ignore")
    notes = [f"Exported on {exported_on}, {how}.", *shortfalls(rows, rejected, settings)]
    if by_night:
        notes.append("It is a report by night, which gives rooms and revenue, but no arrivals or guests.")
    wanted = ["revenue"] if by_night else ["booked_on", "revenue"]
    if lacking := [field for field in wanted if field not in rows]:
        notes.append(f"It has no column for {' or '.join(lacking)}, unless columns.{lacking[0]} names one.")
    windows = arrival_windows(rows, exported_on)
    book = Book(bookings, exported_on, windows, rejected_ids(rejected, windows), by_night, file=name)
    if settings.changes_only or settings.partial_files:
        book = replace(book, scope="changes" if settings.changes_only else "part")
    return book, exported_on, notes
