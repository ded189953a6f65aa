"""What is kept and said of an export's rejected rows. A row whose cells have slipped may hold anything."""

import pandas as pd

from guestcast.contracts import BOOKING_COLUMNS, id_checksums
from guestcast.errors import RefusedFileError
from guestcast.settings.reading import ReadingSettings
from guestcast.sources.draft import FEW_ROWS, as_text
from guestcast.wording import listing

# Fields that cannot hold a guest's details even where a row's cells have slipped.
SHOWN = ("booked_on", "arrival", "departure", "status", "cancelled_on", "rooms", "revenue")


def shown(rows: pd.DataFrame) -> list[str]:
    """Return each row as text, with only what cannot be a name, a telephone number or a card number."""
    cells, readable = {}, rows.unreadable.isna()
    if "booking_id" in rows:
        is_id = rows.booking_id.str.fullmatch(r"[A-Za-z_-]{0,6}\d[\w/-]{0,11}", na=False)
        cells["booking_id"] = rows.booking_id.where(readable & is_id)
    for name, column in rows.filter(SHOWN).items():
        if BOOKING_COLUMNS[name] == "number":
            column = column.where(readable & (column.abs() < 1e7))
        cells[name] = column.dt.strftime("%Y-%m-%d") if BOOKING_COLUMNS[name] == "date" else column
    return as_text(cells)


def rejected_ids(rejected: pd.DataFrame, windows: pd.DataFrame) -> frozenset[int]:
    """Return the checksums of the rows' ids. One with no known property may be of any in `windows`."""
    if "booking_id" not in rejected:
        return frozenset()
    ids = rejected[["property", "booking_id"]].dropna(subset="booking_id").astype("str")
    properties = windows[["property"]]
    placed = ids.property.isin(properties.property)
    anywhere = ids.loc[~placed, ["booking_id"]].merge(properties, how="cross")
    return frozenset(id_checksums(pd.concat([ids[placed], anywhere])))


def shortfalls(rows: pd.DataFrame, rejected: pd.DataFrame, settings: ReadingSettings) -> list[str]:
    """Return notes on the totals that lack the rejected bookings, and refuse to leave one far too low."""
    if rejected.empty:
        return []

    def per_month(stays: pd.DataFrame) -> pd.Series:
        month = stays.arrival.fillna(stays.departure).dt.to_period("M")
        return stays.groupby(["property", month]).size()

    # A rejected row's property is quoted only if an accepted row has it too.
    known = rejected.property.isin(rows.property.unique())
    lost = per_month(
        rejected.assign(property=rejected.property.astype("str").where(known, "another property"))
    )
    alike = rows.loc[rows.property.isin(rejected.property.unique()), ["property", "arrival", "departure"]]
    share = 100 * lost / (lost + per_month(alike).reindex(lost.index, fill_value=0))
    months = [f"{name} {month} ({count:,})" for (name, month), count in lost.items()]
    if (serious := (lost > FEW_ROWS) & (share > settings.max_rejected_percent)).any():
        name, month = share[serious].idxmax()
        raise RefusedFileError(
            f"{share[serious].max():.0f}% of the bookings of {name} in {month} are bad, so its totals "
            "would be too low."
        )
    note = f"Totals lack {len(rejected):,} rejected bookings" + (f": {listing(months)}." if months else ".")
    if "booking_id" not in rows:
        return [note]
    return [note, "Any of them that an earlier export listed stands as it was then."]
