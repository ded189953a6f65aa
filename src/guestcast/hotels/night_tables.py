"""The nightly tables of a revenue meeting: `daily_outlook` and `daily_outlook_by_segment`."""

import numpy as np
import pandas as pd

from guestcast.hotels.actuals import is_priced
from guestcast.hotels.block import NEVER, Parts
from guestcast.hotels.books import NIGHTS, Books
from guestcast.hotels.nightly import DemandToCome
from guestcast.hotels.rewinding import can_rewind
from guestcast.hotels.rooms import rooms_by_night
from guestcast.hotels.stays import BY_NIGHT, DAYS_PER_YEAR, divided
from guestcast.hotels.totals import Paths

PICKUP_DAYS = {"pickup_1_day": 1, "pickup_7_days": 7, "pickup_28_days": 28}
# In the order of the published tables.
OUTLOOK_COLUMNS = [
    *("property", "night", "available_rooms", "on_the_books", "same_time_last_year", "last_year_final"),
    *("expected_cancellations", "still_to_come", "forecast", "p10", "p90", "occupancy", "arrivals"),
    *("revenue", "as_of", "revenue_on_the_books", "adr_on_the_books", *PICKUP_DAYS, "last_year_night"),
    *("last_year_revenue", "adr", "chance_of_selling_out"),
]
SEGMENT_COLUMNS = [
    *("property", "series", "segment", "night", "on_the_books", "revenue_on_the_books", "adr_on_the_books"),
    *(*PICKUP_DAYS, "same_time_last_year", "last_year_final", "last_year_revenue", "expected_cancellations"),
    *("still_to_come", "forecast", "revenue", "adr"),
]

Columns = dict[str, np.ndarray]  # each (parts, `Books.days`)


def night_tables(books: Books, demand: DemandToCome, paths: dict[str, Paths]) -> dict[str, pd.DataFrame]:
    """Return both tables, by name. `paths` holds the monthly forecast of each level."""
    block, totals = books.block, paths["property"]
    rooms = rooms_by_night(books, demand, totals["room_nights"][..., 0])
    held = books.held["room_nights"]
    # The forecast is in whole rooms. What it lacks of the books counts as cancelled, unless overbooked.
    kept = np.where(held > books.limit, held, np.minimum(held, rooms.forecast))
    nightly = {
        name: _with_rooms(books, demand, name, rooms.forecast, totals[name][..., 0])
        for name in ("arrivals", "revenue")
    }
    columns = rooms._asdict() | {
        "available_rooms": rooms.available,
        "occupancy": divided(rooms.forecast, rooms.available, np.nan),
        "arrivals": np.where(block.has("arrivals")[:, None], nightly["arrivals"], np.nan),
        "revenue": nightly["revenue"],
        "last_year_night": block.days.to_numpy()[_last_year_nights(books)],
    }
    outlook = _frame(books, block.levels[0], columns, kept).assign(as_of=block.today)
    segments = [
        _by_segment(books, parts, paths[parts.level], columns, kept)[SEGMENT_COLUMNS]
        for parts in block.levels[1:]
        if any(hotel.main_level == parts.level for hotel in block.hotels)
    ]
    by_segment = pd.concat(segments, ignore_index=True) if segments else pd.DataFrame(columns=SEGMENT_COLUMNS)
    return {"daily_outlook": outlook[OUTLOOK_COLUMNS], "daily_outlook_by_segment": by_segment}


def _with_rooms(
    books: Books, demand: DemandToCome, measure: str, rooms: np.ndarray, monthly: np.ndarray
) -> np.ndarray:
    """A measure by night: in step with the published rooms, and adding up to its `monthly` forecast."""
    held, pickup, happened = books.held, demand.pickup, books.happened[measure]
    kept = divided(rooms, held["room_nights"], books.limit > 0).clip(max=1)
    per_room = divided(pickup[measure], pickup["room_nights"], divided(held[measure], held["room_nights"]))
    expected = held[measure] * kept + (rooms - held["room_nights"]).clip(min=0) * per_room
    weight = ((expected - happened).clip(min=0) + 1e-6 * rooms + 1e-12) * books.undecided
    return happened + books.spread(monthly - books.by_month(happened), weight)


def _by_segment(books: Books, parts: Parts, paths: Paths, whole: Columns, kept: np.ndarray) -> pd.DataFrame:
    """Each night's books stay with their parts, and the rest is shared as the month's is."""
    held, columns = books.daily[parts.level].expected, {}
    for name, column in zip(BY_NIGHT, ("forecast", "revenue"), strict=True):
        total, all_held = whole[column][parts.hotel], books.held[name][parts.hotel]
        to_come = (paths[name][..., 0] - books.by_month(held[name])).clip(min=0) + 1e-9
        share = (to_come / parts.of_hotel(to_come))[:, books.month_of_day]
        staying = held[name] * divided(total, all_held, 1).clip(max=1)
        columns[column] = staying + share * (total - all_held).clip(min=0)
    own_kept = held["room_nights"] * divided(kept, books.held["room_nights"])[parts.hotel]
    main = np.array([hotel.main_level == parts.level for hotel in books.block.hotels])
    rows = _frame(books, parts, columns, own_kept).assign(
        segment=pd.array(parts.labels, "str").repeat(NIGHTS)
    )
    return rows[main[parts.hotel].repeat(NIGHTS)]


def _frame(books: Books, parts: Parts, columns: Columns, kept: np.ndarray) -> pd.DataFrame:
    """The forecast's `columns` beside the books, of which `kept` rooms are expected to stay."""
    block, booked = books.block, books.daily[parts.level].booked
    rooms, revenue = (np.where(books.shown[parts.hotel], booked[name], np.nan) for name in BY_NIGHT)
    columns = columns | _last_year(books, parts)
    columns |= {
        "on_the_books": rooms,
        "revenue_on_the_books": revenue,
        "adr_on_the_books": divided(revenue, rooms, np.nan),
        "expected_cancellations": rooms - kept,
        "still_to_come": columns["forecast"] - kept + 0 * rooms,
        "adr": divided(columns["revenue"], columns["forecast"], np.nan),
    }
    for name, days in PICKUP_DAYS.items():
        before = block.rooms_of(block.held_on(block.now - days), books.period, parts)
        columns[name] = np.where(
            can_rewind(block, block.now - days)[parts.hotel, None], rooms - before, np.nan
        )
    for name in ("revenue", "adr", "revenue_on_the_books", "adr_on_the_books", "last_year_revenue"):
        columns[name] = np.where(block.has("revenue")[parts.hotel, None], columns[name], np.nan)
    listed = (books.ahead >= 0) & (books.ahead < NIGHTS)
    keys = {
        "property": pd.array(block.levels[0].names[parts.hotel], "str").repeat(NIGHTS),
        "series": pd.array(parts.names, "str").repeat(NIGHTS),
        "night": np.tile(books.days[listed], len(parts.names)),
    }
    return pd.DataFrame(keys | {name: values[:, listed].ravel() for name, values in columns.items()})


def _last_year_nights(books: Books) -> np.ndarray:
    """(properties, days): each night's comparable night of last year, as a place in the block's calendar."""
    now = books.block.now
    plain = now + books.ahead - DAYS_PER_YEAR
    return np.where(plain < now, books.comparable[:, plain.clip(max=now - 1)], plain)


def _last_year(books: Books, parts: Parts) -> Columns:
    """The books of each night's comparable night, as many days before it, and what that night came to."""
    block, nights, compared = books.block, books.block.nights, _last_year_nights(books)
    listed = np.flatnonzero(books.first_year)
    place = np.full(block.settled.shape, -1)
    np.put_along_axis(place, compared[:, listed], listed[None], axis=1)
    day = place[block.hotel[nights.booking], nights.day]
    rows = np.flatnonzero(day >= 0)
    booking, morning = nights.booking[rows], nights.day[rows] - books.ahead[day[rows]]
    known = np.take_along_axis(block.settled, compared, axis=1)

    def tally(measure: str, counted: np.ndarray, known: np.ndarray) -> np.ndarray:
        cells, shape = parts.codes[booking] * len(books.days) + day[rows], (len(parts.names), len(books.days))
        sums = np.bincount(cells, nights.amounts[measure][rows] * counted, shape[0] * shape[1]).reshape(shape)
        return np.where(known[parts.hotel], sums.round(7), np.nan)

    stayed = block.lost_on[booking] == NEVER
    held = (block.booked_on[booking] < morning) & (block.lost_on[booking] >= morning)
    dated = known & can_rewind(block, block.now - DAYS_PER_YEAR)[:, None]
    priced = known & np.take_along_axis(is_priced(block.stayed), compared, axis=1)
    return {
        "same_time_last_year": tally("room_nights", held, dated),
        "last_year_final": tally("room_nights", stayed, known),
        "last_year_revenue": tally("revenue", stayed, priced),
    }
