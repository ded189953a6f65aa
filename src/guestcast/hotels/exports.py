"""A succession of exports folded into one book, and that book wound back to an earlier morning."""

from datetime import date

import numpy as np
import pandas as pd

from guestcast.contracts import BOOKING_COLUMNS, Book, id_checksums
from guestcast.hotels.coverage import DAY, covered, export_dates, nonempty, overlay, spans_of
from guestcast.hotels.stays import CHECKED_IN, dates_in, evenly_spread, known_by, on_the_books

LIKENESS = ["property", "arrival", "departure", "segment", "channel", "room_type"]


def merge_export(book: Book | None, export: Book) -> Book:
    """Lay an export over the book of those before it, so that no booking counts twice.

    A date of booking or cancelling that is not given falls between the two exports that show the change.
    """
    new = export.bookings[[name for name in BOOKING_COLUMNS if name in export.bookings]]
    new, spans = new.reset_index(drop=True), spans_of(export)
    if book is None:
        return Book(new, export.exported_on, spans)
    concerned = book.bookings["property"].isin(spans["property"])
    old = book.bookings[concerned].reset_index(drop=True)
    since, today = export_dates(book), pd.Timestamp(export.exported_on)
    inside = covered(old, spans)
    old_ids, new_ids = _ids(old), _ids(new)
    listed = old_ids.isin(new_ids.dropna()).to_numpy()
    # An export that shares no id with the book has been renumbered, or has no ids to go by.
    by_id = old_ids.notna().to_numpy() & old["property"].isin(old["property"][listed].unique()).to_numpy()
    earlier = _earlier_rows(old, new, old_ids.where(by_id), new_ids.where(new_ids.isin(old_ids[by_id])))
    # A booking whose new row was rejected has not vanished, and stands as it was.
    superseded = inside & ~_among_rejected(old, by_id & inside & ~listed, export)
    parts = [
        book.bookings[~concerned],
        old[~superseded & ~listed],
        _vanished(old[superseded & by_id], listed[superseded & by_id], since, today),
        _with_history(new, earlier, since, today),
    ]
    bookings = pd.concat([part for part in parts if len(part)] or [new], ignore_index=True)
    return Book(bookings, max(book.exported_on, export.exported_on), overlay(spans_of(book), spans))


def as_it_stood(book: Book, day: date) -> Book:
    """The reservations made before `day`, each with the status that it had that morning."""
    morning = pd.Timestamp(day)
    spans = spans_of(book)
    rewound = book.bookings["property"].map(export_dates(book) > morning).fillna(False).astype(bool)
    undated = dates_in(book.bookings, "booked_on").isna()
    rows = book.bookings[known_by(book.bookings, morning) | (undated & ~rewound)]
    # An undated cancellation can be placed before `day` only if the export itself is no later.
    stays_cancelled = (rows["status"] == "cancelled") & dates_in(rows, "cancelled_on").isna() & ~rewound
    cancelled = rows["status"] == "cancelled"
    pending = (rows["arrival"] >= morning) & ~cancelled
    pending |= cancelled & on_the_books(rows, morning) & ~stays_cancelled
    staying = (rows["status"] == "checked_out") & (rows["departure"] >= morning)
    rows = rows.assign(
        status=rows["status"].astype("str").mask(staying, "in_house").mask(pending, "confirmed")
    )
    if "cancelled_on" in rows:
        rows["cancelled_on"] = rows["cancelled_on"].mask(pending)
    # How far ahead the books reach is itself news from the future.
    reach = spans["property"].map(rows.groupby("property", observed=True)["arrival"].max().to_dict())
    reach = pd.to_datetime(reach).clip(lower=morning - DAY)
    spans = spans.assign(
        last_arrival=spans["last_arrival"].mask(spans["last_arrival"] > reach, reach),
        exported_on=spans["exported_on"].clip(upper=morning),
    )
    return Book(rows.reset_index(drop=True), min(day, book.exported_on), nonempty(spans[reach.notna()]))


def _ids(rows: pd.DataFrame) -> pd.Series:
    """A number for each booking id, which is unique only within its property."""
    if "booking_id" not in rows:
        return pd.Series(pd.NA, index=rows.index, dtype="UInt64")
    return _fingerprints(rows[["property", "booking_id"]]).astype("UInt64").where(rows["booking_id"].notna())


def _among_rejected(old: pd.DataFrame, unlisted: np.ndarray, export: Book) -> np.ndarray:
    rejected = np.zeros(len(old), bool)
    if export.rejected_ids and unlisted.any():
        rejected[unlisted] = [checksum in export.rejected_ids for checksum in id_checksums(old[unlisted])]
    return rejected


def _fingerprints(rows: pd.DataFrame) -> pd.Series:
    units = dict.fromkeys(rows.select_dtypes("datetime").columns, "datetime64[us]")
    return pd.util.hash_pandas_object(rows.astype(units), index=False)


def _earlier_rows(
    old: pd.DataFrame, new: pd.DataFrame, old_ids: pd.Series, new_ids: pd.Series
) -> pd.DataFrame:
    """For each new row, what the book last said of it: found by id, or else as the nth of its like."""
    alike = [name for name in LIKENESS if name in old and name in new]

    def keys(rows: pd.DataFrame, ids: pd.Series) -> pd.Index:
        key = ids.fillna(_fingerprints(rows.loc[ids.isna(), alike]).astype("UInt64")).astype("uint64")
        cancelled_first = key.iloc[np.argsort((rows["status"] != "cancelled").to_numpy(), kind="stable")]
        nth = cancelled_first.groupby(cancelled_first).cumcount().sort_index()
        return pd.Index(key.to_numpy() + nth.to_numpy().astype("uint64"))

    return old.reindex(keys(old, old_ids).get_indexer(keys(new, new_ids))).set_axis(new.index)


def _with_history(
    new: pd.DataFrame, earlier: pd.DataFrame, since: pd.Series, today: pd.Timestamp
) -> pd.DataFrame:
    last_export = _last_export(new, since)
    unseen = earlier["status"].isna() & (new["arrival"] >= last_export)
    cancelled = new["status"] == "cancelled"
    booked_on = dates_in(new, "booked_on").fillna(dates_in(earlier, "booked_on"))
    booked_on = booked_on.fillna(_between(last_export, new["arrival"], today).where(unseen))
    just_cancelled = unseen | (earlier["status"] == "confirmed")
    last_held = last_export.mask(booked_on > last_export, booked_on)
    cancelled_on = dates_in(earlier, "cancelled_on").mask(
        just_cancelled, _between(last_held, new["arrival"], today)
    )
    rows = new.assign(
        booked_on=booked_on, cancelled_on=dates_in(new, "cancelled_on").fillna(cancelled_on.where(cancelled))
    )
    # Some systems empty a booking when it is cancelled, and pace needs what it held.
    for name in {"rooms", "revenue"}.intersection(new, earlier):
        rows[name] = new[name].mask(cancelled & ~(new[name] > 0) & (earlier[name] > 0), earlier[name])
    return rows


def _vanished(old: pd.DataFrame, listed: np.ndarray, since: pd.Series, today: pd.Timestamp) -> pd.DataFrame:
    """What becomes of the bookings that an export should list and does not.

    One still to come was cancelled. A past stay was deleted, unless the export leaves out most of its month.
    """
    stayed = old["status"].isin(CHECKED_IN)
    still_listed = pd.Series(listed, index=old.index).where(stayed).astype(float)
    month_listed = still_listed.groupby([old["property"], old["arrival"].dt.to_period("M")]).transform("mean")
    rows = old[~listed & ~(stayed & (month_listed >= 0.5))]
    last_export = _last_export(rows, since)
    dropped = (rows["status"] == "confirmed") & (rows["arrival"] >= last_export)
    return rows.assign(
        status=rows["status"].astype("str").mask(dropped, "cancelled"),
        cancelled_on=dates_in(rows, "cancelled_on").mask(
            dropped, _between(last_export, rows["arrival"], today)
        ),
    )


def _last_export(rows: pd.DataFrame, since: pd.Series) -> pd.Series:
    positions, properties = pd.factorize(rows["property"])
    return since.reindex(properties).take(positions).set_axis(rows.index)


def _between(first: pd.Series, arrival: pd.Series, today: pd.Timestamp) -> pd.Series:
    """Days spread evenly from `first` to the arrival or to yesterday, so that no week gets a month's news."""
    last = arrival.clip(upper=today - DAY)
    days = ((last - first).dt.days + 1).clip(lower=0)
    return (last - pd.to_timedelta(np.floor(days * evenly_spread(len(days))), unit="D")).dt.as_unit("us")
