"""Files with a row for each night: of a stay, or of the whole hotel."""

import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.sources.bookings.formats import ROWS_TO_JUDGE_BY, Format
from guestcast.sources.bookings.samples import MOST, growth_with
from guestcast.vocabulary import TOTAL

DAY = pd.Timedelta(days=1)
DIVISIONS = ["segment", "channel", "room_type"]


def stays_from_nights(rows: pd.DataFrame, known: Format) -> pd.DataFrame:
    """Return one-night rows with ids as stays: a booking's nights in a row, with the same rooms, are one."""
    usable = rows.unreadable.isna() & rows.booking_id.notna() & rows.arrival.notna()
    nights, booking = rows[usable], ["property", "id_number", "status"]
    added_up = list(nights.filter(["rooms", "revenue", "guests"]))
    if "revenue" in nights:
        nights = nights.assign(revenue=_revenue_by_night(nights, known))
    totals = nights.groupby([*booking, "arrival"], dropna=False)[added_up].transform("sum", min_count=1)
    nights = nights.assign(**totals).drop_duplicates([*booking, "arrival"]).sort_values([*booking, "arrival"])
    alike = [*booking, "rooms"]
    goes_on = (nights[alike] == nights[alike].shift()).all(axis=1) & (nights.arrival.diff() == DAY)
    stay = nights.groupby((~goes_on).cumsum())
    stays = nights.assign(departure=stay.departure.transform("max"), nights=stay.nights.transform("sum"))
    if "revenue" in nights:
        stays["revenue"] = stay.revenue.transform("sum", min_count=1)
    return pd.concat([stays[~goes_on], rows[~usable]]).sort_index().reset_index(drop=True)


def _revenue_by_night(nights: pd.DataFrame, known: Format) -> pd.Series:
    """Some systems repeat the price of the whole stay on each of its nights."""
    stay = nights.groupby(["property", "id_number"], dropna=False)
    length = stay.arrival.transform("nunique")
    is_repeated = (stay.revenue.transform("nunique") <= 1).mean() >= MOST
    is_whole = is_repeated and growth_with(nights.revenue, length) > 0.5
    is_whole = known.settled(
        "each night has the price of its stay", is_whole, stay.ngroups >= ROWS_TO_JUDGE_BY
    )
    return nights.revenue / length if is_whole else nights.revenue


def as_report(rows: pd.DataFrame, known: Format, notes: list[str]) -> pd.DataFrame:
    """Return one-night rows with no ids as a report in which each room night counts once."""
    if "reported_on" in rows and rows.reported_on.nunique() > 1:
        latest = rows.groupby(["property", "arrival"], dropna=False).reported_on.transform("max")
        rows = rows[~(rows.reported_on < latest)]
        notes.append("It holds several reports, and each night is taken from the latest.")
    for name in rows.filter(DIVISIONS):
        is_total = rows[name].isin([label for label in rows[name].dropna().unique() if TOTAL(label)])
        rows = rows[~(is_total & rows.arrival.isin(rows.arrival[~is_total]))]
    # A guest in the house has nights still to come.
    rows = rows.assign(status=rows.status.mask(rows.status == "in_house", "by_date")).reset_index(drop=True)
    is_by_room = (rows.rooms > 1).mean() < 0.5 and "available_rooms" not in rows
    if known.settled("each room has a row", is_by_room, len(rows) >= ROWS_TO_JUDGE_BY):
        return rows
    key = ["property", "arrival", *rows.filter(DIVISIONS)]
    if (repeats := rows.duplicated([*key, *rows.filter(["rooms", "revenue"])]) & rows.arrival.notna()).any():
        notes.append(f"Counted once: {repeats.sum():,} rows that repeat a night and its figures.")
        rows = rows[~repeats]
    if (again := rows.duplicated(key) & rows.arrival.notna()).any():
        raise RefusedFileError(
            f"line {rows.line[again].iloc[0]} gives a night again, with other figures. If a column divides "
            'each night, name it with a line such as columns.segment = "its heading in the file".'
        )
    if "available_rooms" in rows:
        rows = rows.assign(available_rooms=_rooms_for_sale(rows, known))
    return rows.reset_index(drop=True)


def _rooms_for_sale(rows: pd.DataFrame, known: Format) -> pd.Series:
    """The hotel's rooms on each night. `Available` may mean those left, and a room type has its own."""
    night = ["property", "arrival"]
    of_type = [*night, *rows.filter(["room_type"])]
    stated = rows.available_rooms.mask(rows.duplicated(of_type)).groupby([rows[name] for name in night])
    available, sold = stated.transform("sum", min_count=1), rows.groupby(night).rooms.transform("sum")
    with_sold, alone = (available + sold).nunique(), available.nunique()
    is_sure = len(rows) >= ROWS_TO_JUDGE_BY and with_sold != alone  # a closed season's nights are all alike
    are_left = known.settled("available rooms are those left", with_sold < alone, is_sure)
    return available + sold if are_left else available
