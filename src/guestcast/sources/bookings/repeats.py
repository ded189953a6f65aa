"""Rows that share a booking id: its rooms, its payments, or the same row again."""

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.sources.bookings.recognition import Export
from guestcast.sources.bookings.samples import MOST
from guestcast.sources.draft import FEW_ROWS

DETAILS = ["property", "booking_id", "booked_on", "arrival", "departure", "status", "cancelled_on", "rooms"]
DETAILS += ["night", "room_or_night", "room_numbers"]


def number_rooms(rows: pd.DataFrame, export: Export) -> pd.Series:
    """Return, for each row of a sheet, its number among the rooms that have its id and details.

    Rows that differ in any cell, mapped or not, are different rooms, unless they name the same room.
    """
    numbers = pd.Series(0, rows.index)
    if export.layout.rows_of_one_id == "repeats" or (shared := _sharing_an_id(rows)).empty:
        return numbers
    _refuse_undated_nights(shared, export)
    cells = pd.util.hash_pandas_object(pd.DataFrame(export.records.body.codes[shared.index]), index=False)
    names_room = shared.filter(["room_or_night", "room_numbers"]).notna().any(axis=1)
    cells = pd.Series(pd.factorize(cells)[0], shared.index).mask(names_room, -1)
    numbers[shared.index] = (
        cells.groupby(_groups(shared, [*DETAILS, "revenue"])).rank("dense").astype(int) - 1
    )
    return numbers


def without_repeats(rows: pd.DataFrame, export: Export, notes: list[str]) -> pd.DataFrame:
    """Return each room of a booking once. Without an id, the same row again is another booking."""
    if (shared := _sharing_an_id(rows)).empty:
        return rows
    repeats = shared.duplicated(list(shared.filter([*DETAILS, "revenue", "room_in_booking"])))
    if repeats.any():
        notes.append(
            f"Counted once: {repeats.sum():,} rows that repeat a booking's id and details. If each is a room "
            'of its own, add columns.booking_id = "".'
        )
    if export.layout.rows_of_one_id == "payments" and "revenue" in rows:
        payments = shared[~repeats].groupby(_groups(shared[~repeats], DETAILS))
        rows = rows.copy()
        rows.update(payments[["revenue"]].transform("sum", min_count=1))
        rows.update(payments[list(shared.filter(["status_date"]))].transform("max"))
        repeats |= (payments.cumcount() > 0).reindex(shared.index, fill_value=False)
    return rows.drop(shared.index[repeats]).reset_index(drop=True)


def _refuse_undated_nights(shared: pd.DataFrame, export: Export) -> None:
    """As many rows as nights, for stays of several lengths, are nights and not rooms."""
    stays = shared.groupby("id_number").nights.agg(["size", "first"])
    as_many = stays["size"] == stays["first"]
    if "night" in shared or export.layout.rows_of_one_id != "rooms" or as_many.mean() < MOST:
        return
    if len(stays) > FEW_ROWS and stays["first"][as_many].nunique() > 1:
        raise RefusedFileError(
            'it seems to have a row for each night of a stay. Name their dates with columns.night = "its '
            'heading in the file". If they have none, add rows_of_one_id = "repeats", and name a price of '
            "one night as columns.nightly_rate."
        )


def _sharing_an_id(rows: pd.DataFrame) -> pd.DataFrame:
    if "booking_id" not in rows:
        return rows[:0]
    numbers = rows.id_number.to_numpy()
    return rows[(np.bincount(numbers)[numbers] > 1) & rows.booking_id.notna()]


def _groups(rows: pd.DataFrame, names: list[str]) -> pd.Series:
    return rows.groupby(list(rows.filter(names)), dropna=False, sort=False).ngroup()
