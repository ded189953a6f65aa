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
    return _joined(_monthly_rows(block, block.levels[0]) for block in blocks_of(hotels, Hotel()))


def actuals_of(hotels: list[Property], settings: Hotel) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the monthly totals with their parts, available room nights and ratios; and `nightly_actuals`."""
    months, nights = [], []
    for block in blocks_of(hotels, settings):
        available = capacity_of(block).available
        months += [_monthly_rows(block, parts, available) for parts in block.levels]
        nights.append(_nightly_rows(block, available))
    return _joined(months), pd.concat(nights, ignore_index=True)


def _nightly_rows(block: Block, available: np.ndarray) -> pd.DataFrame:
    stays, (hotel, day) = block.contributions(block.outcomes), np.nonzero(block.settled)
    daily = block.tally({name: stays[name] for name in (*BY_NIGHT, "arrivals")})
    daily["revenue"][~is_priced(block.stayed)] = np.nan
    figures = {name: np.where(block.has(name)[hotel], daily[name][hotel, day], np.nan) for name in daily}
    keys = {"property": pd.array(block.levels[0].names[hotel], "str"), "night": block.days[day]}
    return pd.DataFrame(keys | {"available_rooms": available[hotel, day]} | figures)


def _joined(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    rows = pd.concat(list(frames) or [pd.DataFrame(columns=OBSERVATION_COLUMNS)], ignore_index=True)
    types = {"series": "str", "measure": "str", "month": "datetime64[us]", "value": float, "flag": "str"}
    return rows.astype(types).sort_values(MONTH_KEY, ignore_index=True)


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


def is_priced(stayed: np.ndarray) -> np.ndarray:
    """Return where enough of `Block.stayed`, or of its sums, has a price for the revenue to count."""
    rooms, unpriced = stayed
    return unpriced <= MOST_UNPRICED * rooms


def _monthly_rows(block: Block, parts: Parts, available: np.ndarray | None = None) -> pd.DataFrame:
    """The additive measures; and if the rooms `available` are given, the ratios too."""
    first = block.settled.any(axis=0).argmax()
    period = slice(first - block.days[first].day + 1, block.now + 1)
    days = block.days[period]
    daily = block.tally(block.contributions(block.outcomes), period, parts)
    if available is not None and parts.level == "property":
        daily[SUPPLY] = available[:, period]
    figures = {name: by_month(values, days).round(4) for name, values in daily.items()}
    priced = is_priced(by_month(block.stayed[..., period], days))
    figures["revenue"][~priced[parts.hotel]] = np.nan
    figures = figures if available is None else with_ratios(figures)
    values = np.stack(list(figures.values()), axis=1)
    whole = (by_month(~block.settled[:, period], days) == 0)[parts.hotel]
    cells = published(block, parts, figures)[..., None] & whole[:, None] & ~np.isnan(values)
    eve_settled = np.roll(block.settled, 1, axis=1)[:, period][:, days.day == 1][parts.hotel]
    opening = np.isin(list(figures), BY_NIGHT)[:, None] & ~(eve_settled[:, None] | block.hotels[0].by_night)
    rows = series_keys(parts, figures, days[days.day == 1], cells)
    return rows.assign(value=values[cells], flag=pd.Series(LOWER_BOUND, rows.index).where(opening[cells]))
