"""What happened, by month, from the bookings."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, OBSERVATION_COLUMNS, RATIOS, SUPPLY, Book
from guestcast.hotels.capacity import available_rooms
from guestcast.hotels.coverage import DAY, whole_months
from guestcast.hotels.properties import Grouping, Property, properties_of
from guestcast.hotels.stays import BY_NIGHT, by_day, by_month
from guestcast.settings.hotel import Hotel

# A few stays with no price are complimentary. More than this, and the export lacks their revenue.
MOST_UNPRICED = 0.25
# Room nights. A forecast leaves a trace of them to a segment of day use, which would make its rate enormous.
NEXT_TO_NONE = 0.05
LOWER_BOUND = "lacks stays that began before the export's first arrival"


def monthly_totals(book: Book) -> pd.DataFrame:
    """The additive measures of each property, for the whole months that the book covers."""
    return totals_of(properties_of(book, Hotel()))


def totals_of(hotels: Iterable[Property]) -> pd.DataFrame:
    return join_actuals([_totals(hotel, [hotel.whole]) for hotel in hotels])


def actuals(book: Book, source: Hotel) -> pd.DataFrame:
    """The monthly totals, with segments, channels, available room nights and ratios."""
    return join_actuals([actuals_of(hotel, source) for hotel in properties_of(book, source)])


def actuals_of(hotel: Property, settings: Hotel) -> pd.DataFrame:
    return _totals(hotel, hotel.groupings, settings)


def join_actuals(frames: list[pd.DataFrame]) -> pd.DataFrame:
    rows = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=OBSERVATION_COLUMNS)
    types = {"series": "str", "measure": "str", "month": "datetime64[us]", "value": float, "flag": "str"}
    return rows.astype(types).sort_values(MONTH_KEY, ignore_index=True)


def contributions(hotel: Property, outcomes: pd.DataFrame) -> dict[str, np.ndarray]:
    """What each booking adds to each measure, given its outcome or the chances of each outcome."""
    stays = outcomes["arrivals"].to_numpy(float)
    return {
        "bookings": np.ones(len(stays)),
        **{name: amount * stays for name, amount in hotel.amounts.items()},
        "cancellations": outcomes["cancellations"].to_numpy(float),
        "no_shows": outcomes["no_shows"].to_numpy(float),
    }


def with_ratios(figures: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Add each ratio whose parts are there. It is NaN where there is nothing to divide by."""
    ratios = {
        name: figures[above] / np.where(figures[below] > NEXT_TO_NONE, figures[below], np.nan)
        for name, (above, below) in RATIOS.items()
        if above in figures and below in figures
    }
    return figures | ratios


def _totals(hotel: Property, groupings: list[Grouping], settings: Hotel | None = None) -> pd.DataFrame:
    whole = whole_months(hotel.settled)
    if whole.empty:
        return pd.DataFrame(columns=OBSERVATION_COLUMNS)
    days = pd.date_range(whole[0], whole[-1] + pd.offsets.MonthEnd())
    months = days[days.day == 1]
    values, priced = contributions(hotel, hotel.outcomes), priced_months(hotel, days)
    frames = []
    for grouping in groupings:
        daily = by_day(hotel.bookings, values, days, grouping.codes, len(grouping.names))
        if settings is not None and grouping.level == "property":
            daily[SUPPLY] = available_rooms(hotel, days, settings)[None]
        figures = {name: by_month(value, days).round(4) for name, value in daily.items()}
        if "revenue" in figures:
            figures["revenue"][:, ~priced] = np.nan
        figures = figures if settings is None else with_ratios(figures)
        keys = pd.MultiIndex.from_product(
            [list(figures), grouping.names, months], names=["measure", "series", "month"]
        )
        frames.append(keys.to_frame(index=False).assign(value=np.ravel(list(figures.values()))))
    rows = pd.concat(frames, ignore_index=True).dropna()
    rows = rows[rows["month"].isin(whole)]
    opening = rows["measure"].isin(BY_NIGHT) & ~(rows["month"] - DAY).isin(hotel.settled)
    return rows.assign(flag=pd.Series(LOWER_BOUND, index=rows.index).where(opening))[OBSERVATION_COLUMNS]


def priced_months(hotel: Property, days: pd.DatetimeIndex) -> np.ndarray:
    nights = hotel.amounts["room_nights"] * hotel.outcomes["arrivals"].to_numpy()
    unpriced = hotel.bookings.reindex(columns=["revenue"])["revenue"].isna().to_numpy().astype(int)
    with_price, without = by_month(
        by_day(hotel.bookings, {"room_nights": nights}, days, unpriced, 2)["room_nights"], days
    )
    return without <= MOST_UNPRICED * (with_price + without)
