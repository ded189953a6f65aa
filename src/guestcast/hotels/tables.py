"""The tables of pace by month, of a forecast's components, and of the bookings at risk."""

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, RATIOS, SUPPLY
from guestcast.hotels.actuals import SMALLEST_DENOMINATOR, published, series_keys
from guestcast.hotels.block import Parts
from guestcast.hotels.books import Books
from guestcast.hotels.curves import MEASURES
from guestcast.hotels.rules import last_year
from guestcast.hotels.stays import Figures, dates_in
from guestcast.hotels.totals import Paths
from guestcast.outlook.components import of_quotient

PACE_MONTHS = 12
COMPONENTS = ["on the books", "cancellations", "still to come"]
# The table holds so many of each property's bookings, and as many again of those due within these days.
MOST_AT_RISK, SOON_DAYS = 100, 14


def pace(books: Books, parts: Parts, paths: Paths) -> pd.DataFrame:
    """Return one level's rows of `pace`, less pickup and budget: the books, last year and the forecast."""
    block = books.block
    now, expected, _ = books.monthly[parts.level]
    unknown = np.where(books.by_month(books.shown) > 0, 0, np.nan)[parts.hotel]
    then, final = last_year(books, parts)
    columns = {
        "on_the_books": [now[name] + unknown for name in MEASURES],
        "same_time_last_year": [then[name] for name in MEASURES],
        "last_year_final": [final[name] for name in MEASURES],
        "expected_cancellations": [now[name] - expected[name] + unknown for name in MEASURES],
        "still_to_come": [paths[name][..., 0] - expected[name] + unknown for name in MEASURES],
        "forecast": [paths[name][..., 0] for name in MEASURES],
    }
    listed = (books.months <= books.last_month) & (np.arange(len(books.months)) < PACE_MONTHS)
    cells = published(block, parts, MEASURES)[..., None] & listed
    figures = {name: np.stack(values, axis=1)[cells].round(4) for name, values in columns.items()}
    owners = pd.array(block.levels[0].names[parts.hotel], "str").take(np.nonzero(cells)[0])
    keys = series_keys(parts, MEASURES, books.months, cells)
    return keys.assign(property=owners, level=parts.level, as_of=block.today, **figures)


def with_pickup(rows: pd.DataFrame, previous: pd.DataFrame | None) -> pd.DataFrame:
    """Add to `pace` the net pickup since the `previous` edition, or the last with an earlier export."""
    rows = rows.assign(pickup=np.nan, previous_as_of=pd.Series(pd.NaT, rows.index, "datetime64[us]"))
    key = pd.MultiIndex.from_frame(rows[MONTH_KEY])
    if previous is not None and len(previous):
        dates = dict.fromkeys(["month", "as_of", "previous_as_of"], "datetime64[us]")
        before = previous.astype(dates).set_index(MONTH_KEY).reindex(key).set_axis(rows.index)
        # An edition made again from the same export, say with a new setting, keeps the same starting point.
        same = before["as_of"] == rows["as_of"]
        start = before["on_the_books"].mask(same, before["on_the_books"] - before["pickup"])
        rows["pickup"] = rows["on_the_books"] - start.astype(float)
        rows["previous_as_of"] = before["as_of"].mask(same, before["previous_as_of"])
    return rows


def components_of(books: Books, parts: Parts, paths: Paths) -> Figures:
    """Return each measure and ratio as (parts, months, COMPONENTS), which add up to the forecast."""
    (booked, expected, _), effects = books.monthly[parts.level], {}
    for name, values in paths.items():
        forecast = values[..., 0].clip(min=0)
        steps = [forecast] * 3 if name == SUPPLY else [booked[name], expected[name], forecast]
        effects[name] = np.diff(np.stack(steps, axis=-1), prepend=0)
    for name, (above, below) in RATIOS.items():
        if below in effects:
            defined = paths[below][..., 0] > SMALLEST_DENOMINATOR
            effects[name] = np.zeros_like(effects[above])
            effects[name][defined] = of_quotient(effects[above][defined], effects[below][defined])
    return effects


def bookings_at_risk(books: Books) -> pd.DataFrame:
    """Return each property's open bookings with the most at stake, of all and of those that arrive soon.

    The stake is revenue, or room nights where there is no revenue. Reports by night have no bookings to list.
    """
    block, lost = books.block, 1 - books.chances["arrivals"]
    nights = lost * block.amounts["room_nights"]
    revenue = np.where(block.has("revenue")[block.hotel], lost * block.amounts["revenue"], np.nan)
    candidates = np.flatnonzero(block.open & block.has("arrivals")[block.hotel])
    stake = np.where(np.isnan(revenue), nights, revenue)[candidates]
    ordered = candidates[np.lexsort((-stake, block.hotel[candidates]))]
    soon = pd.Series(block.arrival[ordered] < block.now + SOON_DAYS)
    rank = soon.groupby(block.hotel[ordered]).cumcount() + 1
    listed = (rank <= MOST_AT_RISK) | (soon & (soon.groupby(block.hotel[ordered]).cumsum() <= MOST_AT_RISK))
    worst = ordered[listed]
    rows = block.rows.take(worst).reset_index(drop=True)
    texts = rows.reindex(columns=["property", "booking_id", "segment", "channel"]).astype("str")
    return texts.assign(
        rank=rank[listed].to_numpy(),
        booked_on=dates_in(rows, "booked_on"),
        arrival=rows["arrival"],
        departure=rows["departure"],
        rooms=rows["rooms"].astype(float),
        chance_of_cancelling=books.chances["cancellations"][worst],
        chance_of_no_show=books.chances["no_shows"][worst],
        room_nights_at_risk=nights[worst],
        revenue_at_risk=revenue[worst],
    )
