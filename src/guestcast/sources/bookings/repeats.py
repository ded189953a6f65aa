"""Rows that are no bookings of their own: a booking's rooms, payments and versions, or a copy."""

import numpy as np
import pandas as pd

from guestcast.contracts import STATUSES
from guestcast.errors import RefusedFileError
from guestcast.sources.bookings.recognition import Export
from guestcast.sources.bookings.samples import MOST, growth_with
from guestcast.sources.draft import FEW_ROWS

DETAILS = ["property", "booking_id", "booked_on", "arrival", "departure", "status", "cancelled_on", "rooms"]
DETAILS += ["night", "room_or_night", "room_numbers"]
# A rate that grows with a booking's rooms at least this much is that of all of them.
LEAST_GROWTH_OF_A_TOTAL = 0.7
MOST_ARRIVAL_DAYS = 20  # of one booking's rooms
LARGEST_SHARE_OF_AN_EXTRA = 0.2  # of the price of its booking's dearest row
FEWEST_PAIRS = 20  # that chance would not bring together
HAS_ROOMS = "some bookings have a row for each room"


def as_rooms(rows: pd.DataFrame, export: Export) -> pd.DataFrame:
    """Return a sheet's rows with `room_in_booking`: each one's number among those with its id and details.

    Rows that differ in any cell, mapped or not, are different rooms, unless they name the same room.
    """
    rows, meaning = rows.assign(room_in_booking=np.int32(0)), export.settings.rows_of_one_id
    if len(shared := _sharing_an_id(rows)) and "night" not in rows:
        # An id that stays on many days share, such as 0 or WALKIN, stands for none.
        is_stand_in = shared.groupby("id_number").arrival.transform("nunique") > MOST_ARRIVAL_DAYS
        rows["booking_id"] = rows.booking_id.drop(shared.index[is_stand_in])
        shared = shared[~is_stand_in]
    if meaning in ("repeats", "versions") or shared.empty:
        return rows
    cells = pd.util.hash_pandas_object(pd.DataFrame(export.records.body.codes[shared.index]), index=False)
    names_room = shared.filter(["room_or_night", "room_numbers"]).notna().any(axis=1)
    cells = pd.Series(pd.factorize(cells)[0], shared.index).mask(names_room, -1)
    alike = cells.groupby(_groups(shared, [*DETAILS, "revenue"]))
    rows.loc[shared.index, "room_in_booking"] = alike.rank("dense").astype("int32") - 1
    if meaning == "payments" or "night" in rows:
        return rows
    rooms = rows.filter(
        ["id_number", "arrival", "departure", "status", "nights", "guests", "rooms", "revenue"]
    )
    is_copy = _repeats(rows.loc[shared.index]).reindex(rows.index, fill_value=False)
    by_booking = (~is_copy).groupby(rooms.id_number)
    rooms = rooms.assign(lines=by_booking.transform("size"), size=by_booking.transform("sum"))
    rooms = rooms[rows.booking_id.notna()]
    if meaning is None:
        _refuse_other_than_rooms(rooms, export)
    return _with_own_figures(rows, rooms, export)


def without_repeats(rows: pd.DataFrame, export: Export, notes: list[str]) -> pd.DataFrame:
    """Return each room of a booking once. Without an id, the same row again is another booking."""
    if (shared := _sharing_an_id(rows)).empty:
        return rows
    if export.settings.rows_of_one_id == "versions":
        return rows.drop(_superseded(shared)).reset_index(drop=True)
    if (repeats := _repeats(shared)).any():
        notes.append(
            f"Counted once: {repeats.sum():,} rows that repeat a booking's id and details. If each is a room "
            'of its own, add columns.booking_id = "".'
        )
    if export.settings.rows_of_one_id == "payments" and "revenue" in rows:
        payments = shared[~repeats].groupby(_groups(shared[~repeats], DETAILS))
        rows = rows.copy()
        rows.update(payments[["revenue"]].transform("sum", min_count=1))
        rows.update(payments[list(shared.filter(["status_date"]))].transform("max"))
        repeats |= (payments.cumcount() > 0).reindex(shared.index, fill_value=False)
    return rows.drop(shared.index[repeats]).reset_index(drop=True)


def refuse_if_listed_twice(rows: pd.DataFrame) -> None:
    """Refuse rows with no ids if a month's all come in pairs, as when two exports are pasted together."""
    stays = rows.filter(["property", "booked_on", "arrival", "departure", "status", "revenue"])
    fingerprints = pd.util.hash_pandas_object(stays, index=False)
    months = stays.arrival.dt.to_period("M")
    is_paired = (fingerprints.groupby(months).value_counts() % 2 == 0).groupby(level=0).agg(["all", "size"])
    if len(doubled := is_paired.index[is_paired["all"] & (is_paired["size"] >= FEWEST_PAIRS)]):
        raise RefusedFileError(
            f"it lists every booking of {doubled[0]} twice, and has no ids to tell a copy from a second "
            "room. Remove the second copy, or export it with booking ids."
        )


def _refuse_other_than_rooms(rooms: pd.DataFrame, export: Export) -> None:
    """`lines` counts the rows of each row's booking, and `size` those that differ."""
    if _has_a_row_for_each(rooms.assign(size=rooms.lines), "nights"):
        raise RefusedFileError(
            'it seems to have a row for each night of a stay. Name their dates with columns.night = "its '
            'heading in the file". If they have none, add rows_of_one_id = "repeats", and name a price of '
            "one night as columns.nightly_rate."
        )
    if _has_a_row_for_each(rooms, "guests"):
        raise RefusedFileError(
            'it seems to have a row for each guest. Add rows_of_one_id = "repeats", or rows_of_one_id = '
            '"rooms" if each row is a room.'
        )
    if _has_rows_for_extras(rooms[rooms["size"] > 1]):
        raise RefusedFileError(
            'it seems to have rows for extras, such as breakfast. Leave them out with drop."their heading" = '
            '["Breakfast"], or add rows_of_one_id = "rooms" if each row is a room.'
        )
    if _lists_versions(rooms[rooms["size"] > 1], export):
        raise RefusedFileError(
            'it seems to list bookings again as they change. Add rows_of_one_id = "versions", or '
            'rows_of_one_id = "rooms" if each row is a room.'
        )


def _has_rows_for_extras(shared: pd.DataFrame) -> bool:
    if "revenue" not in shared:
        return False
    prices = shared.revenue[shared.revenue > 0].groupby([shared.id_number, shared.arrival, shared.departure])
    shares = (prices.min() / prices.max())[prices.size() > 1]
    return len(shares) > FEW_ROWS and bool(shares.median() < LARGEST_SHARE_OF_AN_EXTRA)


def _lists_versions(shared: pd.DataFrame, export: Export) -> bool:
    """A booking's rooms mostly share a fate. Among changes one id tells, if none had rooms before."""
    differ = shared.groupby("id_number")[["status", "arrival", "departure"]].nunique() > 1
    if len(differ) > FEW_ROWS and differ.status.mean() >= MOST:
        return True
    if not differ.any(axis=1).all():
        export.format.answers[HAS_ROOMS] = True
    is_news = export.settings.changes_only and HAS_ROOMS not in export.format.answers
    return is_news and bool(differ.any(axis=None))


def _has_a_row_for_each(rooms: pd.DataFrame, count: str) -> bool:
    if count not in rooms:
        return False
    bookings = rooms.loc[rooms[count] > 1, ["id_number", "size", count]].drop_duplicates("id_number")
    return len(bookings) > FEW_ROWS and bool((bookings["size"] == bookings[count]).mean() >= MOST)


def _with_own_figures(rows: pd.DataFrame, rooms: pd.DataFrame, export: Export) -> pd.DataFrame:
    """Some systems repeat the count of a booking's rooms, or their whole price, on the row of each."""
    bookings, size = (
        rooms[rooms["size"] > 1].groupby("id_number"),
        rooms["size"].reindex(rows.index).fillna(1),
    )
    settled, is_sure = export.format.settled, bookings.ngroups > FEW_ROWS
    if settled("each room has the booking's count", _has_a_row_for_each(rooms, "rooms"), is_sure):
        rows = rows.assign(rooms=rows.rooms.mask(rows.rooms == size, 1))
    if "revenue" not in rows:
        return rows
    is_total = is_sure and (bookings.revenue.nunique(dropna=False) == 1).mean() >= MOST
    is_total = is_total and growth_with(rooms.revenue / rooms.nights, rooms["size"]) > LEAST_GROWTH_OF_A_TOTAL
    if settled("each room has the booking's price", is_total, is_sure):
        rows = rows.assign(revenue=rows.revenue / size)
    return rows


def _superseded(shared: pd.DataFrame) -> pd.Index:
    """A booking's last version is that of the latest status date, the furthest status, and the last line."""
    stage = pd.Index(STATUSES).get_indexer(shared.status)
    order = shared.assign(stage=stage).sort_values([*shared.filter(["status_date"]), "stage", "line"])
    room = order.filter(["property", "booking_id", "night", "room_or_night"])
    return order.index[room.duplicated(keep="last")]


def _repeats(shared: pd.DataFrame) -> pd.Series:
    return shared.duplicated(list(shared.filter([*DETAILS, "revenue", "room_in_booking"])))


def _sharing_an_id(rows: pd.DataFrame) -> pd.DataFrame:
    if "booking_id" not in rows:
        return rows[:0]
    numbers = rows.id_number.to_numpy()
    return rows[(np.bincount(numbers)[numbers] > 1) & rows.booking_id.notna()]


def _groups(rows: pd.DataFrame, names: list[str]) -> pd.Series:
    return rows.groupby(list(rows.filter(names)), dropna=False, sort=False).ngroup()
