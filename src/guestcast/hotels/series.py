"""A hotel outlook's series: each property, with segments as the main tree and channels across it."""

import numpy as np
import pandas as pd

from guestcast.contracts import RATIOS, SERIES_KEY, SUPPLY
from guestcast.hotels.properties import Property

UNITS = {
    **dict.fromkeys(["bookings", "arrivals", "cancellations", "no_shows"], "bookings"),
    **dict.fromkeys(["room_nights", SUPPLY], "room nights"),
    "guests": "guests",
    "occupancy": "share of available room nights",
}
UNNAMED_CURRENCY = "money"  # the unit of revenue, adr and revpar where the export names none


def describe_series(
    hotels: list[Property], forecast: pd.DataFrame, actuals: pd.DataFrame, today: pd.Timestamp
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the `series` and `parts` of an Outlook."""
    places = pd.DataFrame(
        [
            (name, hotel.name, each.level, hotel.main_level, hotel.currency or UNNAMED_CURRENCY, hotel.today)
            for hotel in hotels
            for each in hotel.groupings
            for name in each.names
        ],
        columns=["series", "property", "grouping", "main", "currency", "exported_on"],
    )
    last_month = actuals.groupby(SERIES_KEY)["month"].max().rename("last_month")
    current = pd.MultiIndex.from_frame(forecast[SERIES_KEY].drop_duplicates())
    rows = current.union(last_month.index).to_frame(index=False).join(last_month, on=SERIES_KEY).merge(places)
    adds_up, top = ~rows["measure"].isin(RATIOS), rows["grouping"] == "property"
    in_tree = adds_up & ~top & (rows["grouping"] == rows["main"])
    undivided = top & ((rows["main"] == "property") | (rows["measure"] == SUPPLY))
    state = pd.Series("current", rows.index).mask(rows["exported_on"] < today.replace(day=1), "late")
    series = rows.assign(
        parent=rows["property"].where(in_tree),
        level=(~top).astype(int),
        is_leaf=in_tree | (adds_up & undivided),
        kind=np.where(adds_up, "flow", "ratio"),
        unit=rows["measure"].map(UNITS).fillna(rows["currency"]),
        state=state.where(pd.MultiIndex.from_frame(rows[SERIES_KEY]).isin(current), "ended"),
    )
    parts = rows[in_tree].rename(columns={"property": "total", "series": "leaf"})
    return (
        series[[*SERIES_KEY, "parent", "level", "is_leaf", "kind", "unit", "last_month", "state"]],
        parts[["total", "measure", "leaf"]].reset_index(drop=True),
    )
