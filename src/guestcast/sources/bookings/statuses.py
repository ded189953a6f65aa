"""A reservation system's words for a booking's state."""

from datetime import date
from typing import get_args

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.settings.reservations import StatusMeaning
from guestcast.sources.bookings.privacy import CONTACT
from guestcast.sources.bookings.recognition import Export
from guestcast.sources.bookings.words import usual_meaning
from guestcast.sources.cells.headers import name_key
from guestcast.sources.draft import FEW_ROWS
from guestcast.wording import listing

UNKNOWN = "unknown"
MEANINGS = pd.CategoricalDtype(sorted([*get_args(StatusMeaning), UNKNOWN]))
MOST_STATUSES = 20
MOST_REINSTATED_SHARE = 0.05  # such bookings keep the date of their cancellation
# A word is quoted only if the bookings of this many days have it, since a status cell may hold a name.
DAYS_TO_QUOTE_A_WORD, DAYS_TO_QUOTE_A_PHRASE = 3, 8


def read_statuses(rows: pd.DataFrame, export: Export) -> pd.Series:
    """Return each row's status, `by_date`, `ignore` or UNKNOWN. A common unknown word refuses the file."""
    status = _written_statuses(rows, export)
    if "is_no_show" in rows:
        status = status.mask(rows.is_no_show > 0, "no_show")
    if "is_deleted" in rows:
        # Left out of a list of changes, a deleted booking would stand as it was stored.
        meaning = "cancelled" if export.settings.changes_only else "ignore"
        status = status.mask((rows.is_deleted > 0) & (status != "cancelled"), meaning)
    return status


def _written_statuses(rows: pd.DataFrame, export: Export) -> pd.Series:
    if "status" not in rows:
        cancelled = (
            rows.is_cancelled > 0
            if "is_cancelled" in rows
            else rows.filter(["cancelled_on"]).notna().any(axis=1)
        )
        return pd.Series("by_date", rows.index, MEANINGS).mask(cancelled, "cancelled")
    stated = {name_key(word): meaning for word, meaning in export.settings.statuses.items()}
    meanings = [
        stated.get(name_key(word)) or usual_meaning(word) or UNKNOWN for word in rows.status.cat.categories
    ]
    status = pd.Series(pd.Categorical(meanings, dtype=MEANINGS).take(rows.status.cat.codes, allow_fill=True))
    if UNKNOWN in meanings:
        # A row whose dates are unreadable may have its cells out of place.
        _refuse_common_words(rows[(status == UNKNOWN) & rows.unreadable.isna() & rows.nights.notna()], export)
    if "cancellation_reason" in rows:
        no_show = rows.cancellation_reason.str.contains(r"(?i)no.?show", na=False)
        status = status.mask(no_show & (status == "cancelled"), "no_show")
    if "is_cancelled" in rows:
        status = status.mask((rows.is_cancelled > 0) & status.isin(["confirmed", "by_date"]), "cancelled")
    if "cancelled_on" in rows and "cancelled_on" not in export.stated and not (status == "cancelled").any():
        _refuse_unmarked_cancellations(rows.cancelled_on.notna() & (status != "no_show"), export)
    return status


def _refuse_unmarked_cancellations(is_dated: pd.Series, export: Export) -> None:
    if is_dated.sum() > max(FEW_ROWS, MOST_REINSTATED_SHARE * len(is_dated)):
        raise RefusedFileError(
            f'{is_dated.sum():,} bookings have a date under "{export.title("cancelled_on")}", and none has '
            'the status cancelled. If they were cancelled, add columns.status = "". If not, add '
            'columns.cancelled_on = "".'
        )


def _refuse_common_words(unknown: pd.DataFrame, export: Export) -> None:
    days = unknown.groupby(unknown.status.astype("str"), sort=False).arrival.nunique()
    if len(days) > MOST_STATUSES:
        raise RefusedFileError(
            f"the status column holds something other than statuses, first on line {unknown.line.iloc[0]}. "
            'Name the right one with columns.status = "its heading in the file".'
        )
    needed = np.where(days.index.str.contains(r"[\s,]"), DAYS_TO_QUOTE_A_PHRASE, DAYS_TO_QUOTE_A_WORD)
    common = days.index[(days >= needed) & ~days.index.str.contains(CONTACT)]
    if words := [word for word in common if not _is_in_another_column(word, export)]:
        line = unknown.line[unknown.status == words[0]].iloc[0]
        raise RefusedFileError(
            f"unknown status {listing(words)}, first on line {line}. Say what each means with a line such as "
            f'statuses."{words[0]}" = "confirmed" (or in_house, checked_out, cancelled, no_show, by_date, '
            "ignore)."
        )


def _is_in_another_column(word: str, export: Export) -> bool:
    """As a regular guest's name would be."""
    body = export.records.body
    found = np.isin(body.codes, np.flatnonzero(body.texts == word)).any(axis=0)
    return bool(found.sum() > 1)


def settled_by_date(rows: pd.DataFrame, exported_on: date) -> pd.Series:
    """Return the statuses, with each `by_date` as confirmed, in house or checked out on the export's day."""
    undecided, day = rows.status == "by_date", pd.Timestamp(exported_on)
    status = rows.status.mask(undecided, "confirmed").mask(undecided & (rows.arrival < day), "in_house")
    return status.mask(undecided & (rows.departure < day), "checked_out")
