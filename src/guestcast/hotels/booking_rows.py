"""A book's rows as the models count them, and the keys by which one export's rows are found in another."""

import numpy as np
import pandas as pd

from guestcast.contracts import Book

ADDED_UP = ("rooms", "revenue", "guests")


def booking_rows(book: Book) -> pd.DataFrame:
    """Return a row for each booking, or for each room night where the book comes from reports by night."""
    return row_per_room(book.bookings) if book.by_night else _rooms_joined(book.bookings)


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
    shared = rows["booking_id"].duplicated(keep=False) & rows["booking_id"].notna()
    if not shared.any():
        return rows
    key = ["property", "part", "booking_id", "arrival", "departure", "status", "cancelled_on", "currency"]
    bookings = rows[shared].groupby([name for name in key if name in rows], dropna=False, sort=False)
    joined = rows.copy()
    for name in set(ADDED_UP).intersection(rows):
        joined.loc[shared, name] = bookings[name].transform("sum", min_count=1)
    places = bookings.cumcount()
    return joined.drop(places.index[places > 0]).reset_index(drop=True)


def id_keys(rows: pd.DataFrame) -> pd.Series:
    """Return a number for each booking id within its property, and null where there is no id."""
    if "booking_id" not in rows:
        return pd.Series(pd.NA, index=rows.index, dtype="UInt64")
    return fingerprints(rows[["property", "booking_id"]]).astype("UInt64").where(rows["booking_id"].notna())


def fingerprints(rows: pd.DataFrame) -> pd.Series:
    """Return a number for each row, the same for equal rows."""
    units = dict.fromkeys(rows.select_dtypes("datetime").columns, "datetime64[us]")
    return pd.util.hash_pandas_object(rows.astype(units), index=False)


def numbered(keys: pd.Series, rows: pd.DataFrame) -> pd.Index:
    """Make `keys` unique by counting their repeats, so that the nth of a kind meets the nth elsewhere."""
    keys = keys.astype("uint64")
    cancelled_first = keys.iloc[np.argsort((rows["status"] != "cancelled").to_numpy(), kind="stable")]
    nth = cancelled_first.groupby(cancelled_first).cumcount().sort_index()
    return pd.Index(keys.to_numpy() + nth.to_numpy().astype("uint64"))
