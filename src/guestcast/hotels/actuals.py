"""What happened, by month and by night, from the bookings."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, OBSERVATION_COLUMNS, RATIOS, SUPPLY, Book
from guestcast.hotels.block import Block, Parts, blocks_of
from guestcast.hotels.capacity import capacity_of
from guestcast.hotels.properties import Property, properties_of
from guestcast.hotels.stays import BY_NIGHT, Figures, by_month
from guestcast.settings.hotel import Hotel

# A few stays with no price are complimentary. More than this share, and the export lacks their revenue.
MOST_UNPRICED = 0.25
# A forecast leaves a trace of room nights to a segment of day use, which would make its rate enormous.
SMALLEST_DENOMINATOR = 0.05
LOWER_BOUND = "lacks stays that began before the export's first arrival"


def monthly_totals(book: Book) -> pd.DataFrame:
    """Return OBSERVATION_COLUMNS of each property's additive measures, for the whole months in the book."""
    return totals_of(list(properties_of(book, Hotel())))


def totals_of(hotels: list[Property]) -> pd.DataFrame:
    """Return the `monthly_totals` of properties that are already prepared."""
    return join_actuals(_monthly_rows(block, block.levels[0]) for block in blocks_of(hotels, Hotel()))


def monthly_actuals(block: Block) -> pd.DataFrame:
    """Return the monthly totals with segments, channels, available room nights and ratios, in no order."""
    available = capacity_of(block).available
    return pd.concat([_monthly_rows(block, parts, available) for parts in block.levels])


def nightly_actuals(block: Block) -> pd.DataFrame:
    """Return property, night, available_rooms, room_nights, revenue and arrivals for every settled night."""
    past = slice(block.now)
    daily = block.tally(contributions(block, block.outcomes), past)
    hotel, day = np.nonzero(block.settled)
    figures = {
        name: np.where(block.has(name)[hotel], daily[name][hotel, day], np.nan)
        for name in (*BY_NIGHT, "arrivals")
    }
    figures["revenue"][~is_priced(*priced_nights(block, past))[hotel, day]] = np.nan
    keys = {"property": pd.array(block.levels[0].names[hotel], "str"), "night": block.days[day]}
    return pd.DataFrame(keys | {"available_rooms": capacity_of(block).available[hotel, day]} | figures)


def join_actuals(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Return frames of OBSERVATION_COLUMNS as one, in order of series, measure and month."""
    rows = pd.concat(list(frames) or [pd.DataFrame(columns=OBSERVATION_COLUMNS)], ignore_index=True)
    types = {"series": "str", "measure": "str", "month": "datetime64[us]", "value": float, "flag": "str"}
    return rows.astype(types).sort_values(MONTH_KEY, ignore_index=True)


def contributions(block: Block, outcomes: Figures) -> Figures:
    """Return what each booking adds to each measure, given its outcome or the chances of each outcome."""
    stays = {name: amount * outcomes["arrivals"] for name, amount in block.amounts.items()}
    return {"bookings": np.ones(len(block.hotel))} | stays | outcomes


def with_ratios(figures: Figures) -> Figures:
    """Add each ratio whose parts are there. It is NaN where there is nothing to divide by."""
    ratios = {
        name: figures[above] / np.where(figures[below] > SMALLEST_DENOMINATOR, figures[below], np.nan)
        for name, (above, below) in RATIOS.items()
        if above in figures and below in figures
    }
    return figures | ratios


def published(block: Block, parts: Parts, measures: Iterable[str]) -> np.ndarray:
    """Return (parts, measures): which pairs are series. A ratio is one where its numerator is."""
    has = [block.has(RATIOS.get(name, (name,))[0])[parts.hotel] for name in measures]
    return np.array(has).T & pd.notna(parts.names)[:, None]


def series_keys(
    parts: Parts, measures: Iterable[str], months: pd.DatetimeIndex, cells: np.ndarray
) -> pd.DataFrame:
    """Return MONTH_KEY for the marked `cells` of an array over (parts, measures, months)."""
    part, measure, month = np.nonzero(cells)
    series, names = pd.array(parts.names, "str"), pd.array(list(measures), "str")
    return pd.DataFrame({"series": series.take(part), "measure": names.take(measure), "month": months[month]})


def priced_nights(block: Block, days: slice) -> tuple[np.ndarray, np.ndarray]:
    """Return the room nights stayed with a price, and without, as (properties, days)."""
    nights = block.amounts["room_nights"] * block.outcomes["arrivals"]
    priced, unpriced = (
        block.tally({"room_nights": nights * rows}, days)["room_nights"]
        for rows in (~block.unpriced, block.unpriced)
    )
    return priced, unpriced


def is_priced(priced: np.ndarray, unpriced: np.ndarray) -> np.ndarray:
    """Return where enough of the room nights have a price for their revenue to count."""
    return unpriced <= MOST_UNPRICED * (priced + unpriced)


def _monthly_rows(block: Block, parts: Parts, available: np.ndarray | None = None) -> pd.DataFrame:
    """The additive measures; and if the rooms `available` are given, the ratios too."""
    first = block.settled.any(axis=0).argmax()
    period = slice(first - block.days[first].day + 1, block.now + 1)
    days = block.days[period]
    daily = block.tally(contributions(block, block.outcomes), period, parts)
    if available is not None and parts.level == "property":
        daily[SUPPLY] = available[:, period]
    figures = {name: by_month(values, days).round(4) for name, values in daily.items()}
    priced = is_priced(*(by_month(nights, days) for nights in priced_nights(block, period)))
    figures["revenue"][~priced[parts.hotel]] = np.nan
    figures = figures if available is None else with_ratios(figures)
    values = np.stack(list(figures.values()), axis=1)
    whole = (by_month(~block.settled[:, period], days) == 0)[parts.hotel]
    cells = published(block, parts, figures)[..., None] & whole[:, None] & ~np.isnan(values)
    eve_settled = np.roll(block.settled, 1, axis=1)[:, period][:, days.day == 1][parts.hotel]
    opening = (
        np.isin(list(figures), BY_NIGHT)[:, None] & ~eve_settled[:, None] & (not block.hotels[0].by_night)
    )
    rows = series_keys(parts, figures, days[days.day == 1], cells)
    return rows.assign(value=values[cells], flag=pd.Series(LOWER_BOUND, rows.index).where(opening[cells]))
