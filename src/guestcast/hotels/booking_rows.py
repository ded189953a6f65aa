"""A book's rows as the models count them, and the keys by which one export's rows are found in another."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from guestcast.contracts import Book

ADDED_UP = ("rooms", "revenue", "guests")


def booking_rows(book: Book) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each property's name, and a row for each booking (or room night, of reports by night)."""
    for name, places in sorted(book.bookings.groupby("property", observed=True).indices.items()):
        # Stored books list each property's rows together, and a slice of them takes no memory.
        together = places[-1] - places[0] == len(places) - 1
        rows = book.bookings.iloc[slice(places[0], places[-1] + 1) if together else places]
        yield name, (row_per_room if book.by_night else _rooms_joined)(rows.reset_index(drop=True))


def row_per_room(nights: pd.DataFrame) -> pd.DataFrame:
    """Return one-night rows of one room each, at their night's average rate. An empty night keeps its row."""
    copies = nights["rooms"].round().clip(lower=1).astype(int)
    if (copies == 1).all():
        return nights
    shares = {name: nights[name] / copies for name in ADDED_UP if name in nights}
    return nights.assign(**shares).take(np.repeat(np.arange(len(nights)), copies)).reset_index(drop=True)


def _rooms_joined(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows that share an id are one booking's rooms. Those with other dates or another fate stay apart."""
    if "booking_id" not in rows:
        return rows
    ids = pd.factorize(rows["booking_id"])[0] + 1  # 0 is none
    shared = (np.bincount(ids)[ids] > 1) & (ids > 0)
    if not shared.any():
        return rows
    key = ["property", "part", "booking_id", "arrival", "departure", "status", "cancelled_on", "currency"]
    bookings = rows[shared].groupby([name for name in key if name in rows], dropna=False, sort=False)
    joined = rows.copy()
    for name in set(ADDED_UP).intersection(rows):
        joined.loc[shared, name] = bookings[name].transform("sum", min_count=1)
    places = bookings.cumcount()
    return joined.drop(places.index[places > 0]).reset_index(drop=True)


def id_keys(*frames: pd.DataFrame) -> list[pd.Series]:
    """Return a number for each booking id within its property, the same in each frame. No id has none."""
    names = ["property", "booking_id"]
    both = pd.concat([rows.reindex(columns=names).astype("str") for rows in frames], ignore_index=True)
    (hotels, found), (ids, _) = (pd.factorize(both[name]) for name in names)
    keys = pd.arrays.IntegerArray((ids * len(found) + hotels).astype("uint64"), mask=ids < 0)
    ends = np.cumsum([len(rows) for rows in frames])
    return [
        pd.Series(keys[end - len(rows) : end], rows.index) for rows, end in zip(frames, ends, strict=True)
    ]


def fingerprints(rows: pd.DataFrame) -> pd.Series:
    """Return a number for each row, the same for equal rows."""
    units = dict.fromkeys(rows.select_dtypes("datetime").columns, "datetime64[us]")
    return pd.util.hash_pandas_object(rows.astype(units), index=False)


def numbered(keys: pd.Series, rows: pd.DataFrame) -> pd.Index:
    """Make `keys` unique by counting their repeats, so that the nth of a kind meets the nth elsewhere."""
    values = pd.util.hash_array(keys.to_numpy("uint64"))  # far apart, so that there is room to count
    order = np.lexsort(((rows["status"] != "cancelled").to_numpy(), values))
    is_first = np.diff(values[order], prepend=values[order][:1] + np.uint64(1)) != 0
    place = np.arange(len(values))
    values[order] += (place - np.maximum.accumulate(place * is_first)).astype("uint64")
    return pd.Index(values)
