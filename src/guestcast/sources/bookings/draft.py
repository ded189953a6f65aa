"""A reservation export as rows to be screened, and then as a Book."""

from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from guestcast.contracts import BOOKING_COLUMNS, Book, id_checksums
from guestcast.errors import RefusedFileError
from guestcast.settings.layout import Layout
from guestcast.sources.bookings.coverage import DAY, arrival_windows, days_after_the_rest, export_date
from guestcast.sources.bookings.fields import read_fields
from guestcast.sources.bookings.recognition import Export
from guestcast.sources.bookings.statuses import read_statuses, settled_by_date
from guestcast.sources.cells.headers import is_among, refuse_if_cut_off, without_furniture
from guestcast.sources.draft import FEW_ROWS, Draft, as_text
from guestcast.sources.layouts import optional_filters
from guestcast.sources.rules import BOOKING_RULES
from guestcast.wording import listing

# Fields that cannot hold a guest's details even where a row's cells have slipped.
SHOWN = ("booked_on", "arrival", "departure", "status", "cancelled_on", "rooms", "revenue")
INTERVALS = {
    "days_from_booking_to_departure": ("booked_on", "departure"),
    "days_from_booking_to_cancellation": ("booked_on", "cancelled_on"),
    "days_from_departure_to_cancellation": ("departure", "cancelled_on"),
}


def draft_bookings(exports: list[Export], name: str, exported_on: date | None) -> Draft:
    notes: list[str] = []
    sheets = [_sheet_rows(export, notes) for export in exports]
    rows = pd.concat([rows for rows, _ in sheets], ignore_index=True)
    if rows.empty:
        raise RefusedFileError("it has a header but no bookings. Export it again.")
    if len(exports) > 1:
        _refuse_overlapping_sheets(exports, [rows for rows, _ in sheets])
        if "booking_id" in rows:
            rows["id_number"] = pd.factorize(rows.booking_id)[0]
    rows = _with_intervals(_without_repeats(rows, notes))
    first = exports[0]
    description = _description(exports) | {key: value for key, value in sheets[0][1].items() if value}
    assemble = partial(_assemble, layout=first.layout, name=name, stated=exported_on)
    return Draft("bookings", rows, BOOKING_RULES, description, notes, _show, assemble)


def _sheet_rows(export: Export, notes: list[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
    refuse_if_cut_off(export.records.body, export.records.header_line)
    records = without_furniture(export.records)
    export = replace(export, records=records.where(_wanted(replace(export, records=records), notes)))
    rows, conventions = read_fields(export)
    overlong = export.records.body.overlong(records.header_line)
    rows.loc[overlong, "unreadable"] = "the row has more cells than the header"
    if "property" not in rows or rows.property.isna().all():
        rows["property"] = export.layout.property_name
    # Totals and footnotes have no stay and no status.
    furniture = rows.arrival.isna() & rows.departure.isna() & rows.status.isna() & ~overlong
    rows["status"] = read_statuses(rows, export.layout)
    ignored = rows.status == "ignore"
    if furniture.any():
        notes.append(f"Skipped lines that hold no booking: {listing(rows.line[furniture])}.")
    if ignored.any():
        notes.append(f"Skipped {ignored.sum():,} rows whose status is set to `ignore`.")
    _read_cancellation_dates(rows)
    skipped = furniture | ignored
    return rows[~skipped] if skipped.any() else rows, conventions


def _wanted(export: Export, notes: list[str]) -> np.ndarray:
    layout, records = export.layout, export.records
    optional = optional_filters(layout)
    wanted = np.ones(len(records.body.lines), bool)
    for filters, matching in ((layout.keep, True), (layout.drop, False)):
        for name, values in filters.items():
            if name not in optional or records.find(name) is not None:
                texts, positions = records.distinct(name)
                wanted &= is_among(texts, values)[positions] == matching
    if not wanted.all():
        notes.append(f"Skipped {(~wanted).sum():,} rows by {listing([*layout.keep, *layout.drop])}.")
    return wanted


def _read_cancellation_dates(rows: pd.DataFrame) -> None:
    if "cancelled_on" not in rows and "status_date" in rows:
        rows["cancelled_on"] = rows.status_date
    if "cancelled_on" in rows:
        # A reinstated booking keeps the date of its cancellation, which no longer holds.
        rows["cancelled_on"] = rows.cancelled_on.where(rows.status == "cancelled")


def _with_intervals(rows: pd.DataFrame) -> pd.DataFrame:
    """The days between a booking's dates, by which the rules judge their order."""
    return rows.assign(
        days_after_the_rest=days_after_the_rest(rows),
        **{
            name: (rows[last].to_numpy() - rows[first].to_numpy()) / DAY
            for name, (first, last) in INTERVALS.items()
            if first in rows and last in rows
        },
    )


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


def _without_repeats(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """With an id, the same row again is the same booking. Without one it is another."""
    if "booking_id" not in rows or rows.booking_id.isna().all():
        return rows
    key = ["property", "id_number"]
    shared = rows[rows.id_number.duplicated(keep=False) & rows.booking_id.notna()]
    repeats = shared.duplicated([*key, *(name for name in (*SHOWN, "room_or_night") if name in rows)])
    counts = shared[~repeats].groupby(key).line.transform("size")
    rows = rows.assign(rows_with_this_id=counts.reindex(rows.index, fill_value=1))
    if not repeats.any():
        return rows
    notes.append(f"Counted once: {repeats.sum():,} rows that repeat a booking's id and details.")
    return rows.drop(shared.index[repeats]).reset_index(drop=True)


def _description(exports: list[Export]) -> dict[str, Any]:
    export = exports[0]
    sheets = [one.records.body.sheet for one in exports if one.records.body.sheet]
    columns = {field: names if len(names) > 1 else names[0] for field, names in export.columns.items()}
    found = {
        "preset": export.layout.preset,
        "sheet": sheets,
        "delimiter": export.records.body.delimiter,
        "columns": {field: name for field, name in columns.items() if name != field},
    }
    return {key: value for key, value in found.items() if value}


def _show(rows: pd.DataFrame) -> list[str]:
    """Only what cannot be a name, a telephone number or a card number."""
    cells, readable = {}, rows.unreadable.isna()
    if "booking_id" in rows:
        is_id = rows.booking_id.str.fullmatch(r"[A-Za-z_-]{0,6}\d[\w/-]{0,11}", na=False)
        cells["booking_id"] = rows.booking_id.where(readable & is_id)
    for name, column in rows.filter(SHOWN).items():
        if BOOKING_COLUMNS[name] == "number":
            column = column.where(readable & (column.abs() < 1e7))
        cells[name] = column.dt.strftime("%Y-%m-%d") if BOOKING_COLUMNS[name] == "date" else column
    return as_text(cells)


def _assemble(
    rows: pd.DataFrame, rejected: pd.DataFrame, *, layout: Layout, name: str, stated: date | None
) -> tuple[Book, date, list[str]]:
    exported_on, how = export_date(rows, name, stated)
    bookings = rows.assign(status=settled_by_date(rows, exported_on))
    bookings = bookings[[name for name in BOOKING_COLUMNS if name in rows]].reset_index(drop=True)
    notes = [f"Exported on {exported_on}, {how}.", *_shortfalls(rows, rejected, layout)]
    if lacking := [field for field in ("booked_on", "revenue") if field not in rows]:
        notes.append(f"It has no column for {' or '.join(lacking)}, unless columns.{lacking[0]} names one.")
    if "revenue" in rows and rows.revenue.notna().any():
        unpriced = rows.line[rows.revenue.isna() & ~rows.status.isin(["cancelled", "no_show"])]
        notes += [f"Stays with no revenue are on lines {listing(unpriced)}."] if len(unpriced) else []
    windows = arrival_windows(rows, exported_on)
    return Book(bookings, exported_on, windows, _rejected_ids(rejected, windows)), exported_on, notes


def _rejected_ids(rejected: pd.DataFrame, windows: pd.DataFrame) -> frozenset[int]:
    """A row that names none of the export's properties may belong to any."""
    if "booking_id" not in rejected:
        return frozenset()
    ids, properties = rejected[["property", "booking_id"]].dropna(subset="booking_id"), windows[["property"]]
    placed = ids.property.isin(properties.property)
    anywhere = ids.loc[~placed, ["booking_id"]].merge(properties, how="cross")
    return frozenset(id_checksums(pd.concat([ids[placed], anywhere])))


def _shortfalls(rows: pd.DataFrame, rejected: pd.DataFrame, layout: Layout) -> list[str]:
    """Say which totals the rejected bookings are missing from, and refuse to leave one far too low."""
    if rejected.empty:
        return []

    def per_month(stays: pd.DataFrame) -> pd.Series:
        month = stays.arrival.fillna(stays.departure).dt.to_period("M")
        return stays.groupby(["property", month]).size()

    # A rejected row's property is quoted only if an accepted row has it too.
    known = rejected.property.isin(rows.property.unique())
    lost = per_month(rejected.assign(property=rejected.property.where(known, "another property")))
    share = 100 * lost / (lost + per_month(rows).reindex(lost.index, fill_value=0))
    months = [f"{name} {month} ({count:,})" for (name, month), count in lost.items()]
    if (serious := (lost > FEW_ROWS) & (share > layout.max_rejected_percent)).any():
        name, month = share[serious].idxmax()
        raise RefusedFileError(
            f"{share[serious].max():.0f}% of the bookings of {name} in {month} are bad, so its totals "
            "would be too low."
        )
    note = f"Totals lack {len(rejected):,} rejected bookings" + (f": {listing(months)}." if months else ".")
    if "booking_id" not in rows:
        return [note]
    return [note, "Any of them that an earlier export listed stands as it was then."]
