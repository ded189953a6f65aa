"""A reservation system's words for a booking's state."""

from datetime import date

import numpy as np
import pandas as pd

from guestcast.contracts import STATUSES
from guestcast.errors import RefusedFileError
from guestcast.settings.layout import Layout
from guestcast.sources.cells.headers import name_key
from guestcast.sources.draft import spread
from guestcast.wording import listing

USUAL_WORDS = {status: status for status in STATUSES} | {
    "canceled": "cancelled",
    "reserved": "confirmed",
    "checked in": "in_house",
    "arrived": "in_house",
    "departed": "checked_out",
    "completed": "checked_out",
    "booked": "confirmed",
    "cancelled by guest": "cancelled",
    "cancelled by hotel": "cancelled",
}


def read_statuses(rows: pd.DataFrame, layout: Layout) -> pd.Series:
    meanings = {name_key(word): meaning for word, meaning in (USUAL_WORDS | layout.statuses).items()}
    positions, words = pd.factorize(rows.status.fillna(""))
    status = spread(pd.Series([meanings.get(name_key(word)) for word in words], dtype="str"), positions)
    # A row whose dates are unreadable may have its cells out of place, so its words are never quoted.
    unknown = rows[status.isna() & rows.status.notna() & rows.unreadable.isna() & rows.nights.notna()]
    if len(unknown):
        raise _unknown_status(unknown)
    if "cancellation_reason" in rows:
        no_show = rows.cancellation_reason.str.contains(r"(?i)no.?show", na=False)
        status = status.mask(no_show & (status == "cancelled"), "no_show")
    return status


def _unknown_status(rows: pd.DataFrame) -> RefusedFileError:
    words = rows.status.unique()
    if len(words) > 20 or rows.status.str.contains(r"@|\d{5}").any():
        return RefusedFileError(
            f"the status column holds something other than statuses, first on line {rows.line.iloc[0]}. Name "
            'the right one with columns.status = "its heading in the file".'
        )
    return RefusedFileError(
        f"unknown status {listing(words)}, first on line {rows.line.iloc[0]}. Say what each means with a "
        f'line such as statuses."{words[0]}" = "confirmed" (or in_house, checked_out, cancelled, no_show, '
        "by_date, ignore)."
    )


def settled_by_date(rows: pd.DataFrame, exported_on: date) -> pd.Series:
    undecided, day = rows.status == "by_date", pd.Timestamp(exported_on)
    if not undecided.any():
        return rows.status
    by_date = np.select(
        [rows.arrival >= day, rows.departure >= day], ["confirmed", "in_house"], "checked_out"
    )
    return rows.status.mask(undecided, pd.Series(by_date, rows.index, dtype="str"))
