"""Rows that are listed as reservations and hold no bedroom: accounts, parking spaces and a room's sharers."""

import pandas as pd

from guestcast.sources.bookings.recognition import Export
from guestcast.sources.cells.headers import name_key
from guestcast.vocabulary import Words
from guestcast.wording import listing

NO_BEDROOM = Words(
    whole=(
        r"posting master|pay ?master|(?:pseudo|dummy)(?: room)?|house account|parking(?: spaces?| spots?)?"
        r"|car park|parkplatz|(?:meeting|conference|function|seminar) rooms?|tagungsraum"
    )
)
# The usual codes of such accounts. With a price, PM may as well stand for premium.
ACCOUNT_CODE = Words(whole="p[mif]")
SHARED = ["property", "room_or_night", "arrival", "departure"]


def without_other_spaces(rows: pd.DataFrame, export: Export, notes: list[str]) -> pd.DataFrame:
    """Return the rows whose room type is a bedroom's, and add a note on others. `keep` overrules."""
    if "room_type" not in rows or name_key(export.title("room_type")) in map(name_key, export.settings.keep):
        return rows
    types = rows.room_type.cat.categories
    is_other = rows.room_type.isin(list(filter(NO_BEDROOM, types)))
    if "revenue" in rows:
        is_other |= rows.room_type.isin(list(filter(ACCOUNT_CODE, types))) & ~(rows.revenue > 0)
    if not is_other.any():
        return rows
    named = listing(rows.room_type[is_other].unique())
    notes.append(f"Skipped {is_other.sum():,} rows whose room type is no bedroom: {named}.")
    return rows[~is_other]


def with_sharers_in_one_room(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return the rows with each unpriced booking joined to a priced one that has its room and dates."""
    if "night" in rows or not {*SHARED, "revenue", "booking_id"} <= set(rows):
        return rows
    is_live = ~rows.status.isin(["cancelled", "no_show"])
    # A room that is not yet assigned is often 0 or TBA.
    placed = rows[is_live & rows.room_or_night.str.contains("[1-9]", na=False)]
    stays = placed.groupby(SHARED)
    has_payer, has_several = stays.revenue.transform("max") > 0, stays.booking_id.transform("nunique") > 1
    is_sharer = has_payer & has_several & ~(placed.revenue > 0) & (placed.rooms == 1)
    if not is_sharer.any():
        return rows
    notes.append(f"{is_sharer.sum():,} bookings with no price share another's room, and count as its guests.")
    rows = rows.drop(placed.index[is_sharer])
    if "guests" in rows:
        stay = stays.ngroup()
        payers = stay[placed.revenue > 0].drop_duplicates()
        joining = payers.map(placed.guests[is_sharer].groupby(stay).sum()).dropna()
        rows.loc[joining.index, "guests"] += joining
    return rows
