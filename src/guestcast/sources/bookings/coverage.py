"""The day on which an export was made, and the arrival dates that it covers."""

from datetime import date, timedelta
from functools import reduce

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.sources.draft import FEW_ROWS
from guestcast.sources.release_dates import days_in_name

DAY = np.timedelta64(1, "D")
# No season is closed for longer, so such a gap is missing from the export, and is not a year of zeros.
LONGEST_CLOSURE = 366 * DAY
# A property with stays ahead takes or loses a booking at least this often.
LONGEST_SILENCE_DAYS = 60
# Up to this share of the rows are strays if a gap of this many days, and usual lulls, follows them.
STRAY_SHARE, STRAY_GAP_DAYS, STRAY_GAP_IN_LULLS = 0.002, 21, 5


def export_date(
    rows: pd.DataFrame, name: str, stated: date | None, as_of: date | None, by_night: bool
) -> tuple[date, str]:
    """Return an export's date, and how it is known. It is never before the last event in the file.

    It is the one `stated` in the settings, or else the one in the `name`, or else `as_of` if the rows allow.
    """
    latest = _latest_event(rows)
    if by_night and "reported_on" in rows and rows.reported_on.notna().any():
        return rows.reported_on.max().date(), "by its column of report dates"
    if by_night and "booked_on" not in rows and {"checked_out", "confirmed"} <= set(rows.status.unique()):
        return rows.departure[rows.status == "checked_out"].max().date(), "where its history ends"
    if stated and (latest is None or stated >= latest):
        return stated, "as stated"
    named = days_in_name(name)  # two dates are a range of stays, which says nothing of the export's own
    if len(named) == 1 and (latest is None or _could_be_export_date(named[0], latest, rows)):
        return named[0], "by the file's name"
    if as_of and (latest is None or _is_up_to_date(as_of, latest, rows)):
        return as_of, "as stated"
    if latest is None:
        raise RefusedFileError(
            "nothing in it says when it was exported. Put the date in its name, as in "
            "bookings_2024-03-20.csv, or add exported_on = 2024-03-20."
        )
    return latest, "by its latest booking or status date"


def days_after_the_rest(rows: pd.DataFrame) -> pd.Series:
    """How far a mistyped year or status puts each row after the export, whose date it would otherwise set.

    It shows as a few events after a long silence, in which guests were due and none was checked in.
    """
    events = _last_events(rows)
    latest = events.nlargest(FEW_ROWS + 50).dropna().to_numpy()
    silences = latest[:-1] - latest[1:]
    if len(latest) > 2 * FEW_ROWS and rows.status.isin(["in_house", "checked_out"]).sum() > FEW_ROWS:
        usual = max(3 * silences[FEW_ROWS:].max(), 14 * DAY)
        for place in np.flatnonzero(silences[:FEW_ROWS] > usual)[::-1]:
            due = rows.arrival.between(latest[place + 1], latest[place], inclusive="neither")
            if (due & (rows.status == "confirmed")).sum() > FEW_ROWS:
                return (events - latest[place + 1]).dt.days
    return pd.Series(np.nan, rows.index)


def _last_events(rows: pd.DataFrame) -> pd.Series:
    """For each booking, the last day on which it says that something happened."""
    days = [rows[name] for name in ("booked_on", "cancelled_on", "status_date") if name in rows]
    return reduce(np.fmax, days, rows.arrival.where(rows.status.isin(["in_house", "checked_out", "no_show"])))


def _latest_event(rows: pd.DataFrame) -> date | None:
    events = [_last_events(rows)]
    # A guest who left early may keep the planned departure, so it counts only where no stay is still open.
    if not rows.status.isin(["confirmed", "in_house", "by_date"]).any():
        events.append(rows.departure[rows.status == "checked_out"])
    days = [day.date() for event in events if pd.notna(day := event.max())]
    return max(days, default=None)


def _could_be_export_date(named: date, latest: date, rows: pd.DataFrame) -> bool:
    """A name may instead give an arrival date asked for, or the day on which an old file was sent again."""
    if len(_never_checked_in(latest + timedelta(days=1), named, rows)) > FEW_ROWS:
        return False
    if (named - latest).days <= LONGEST_SILENCE_DAYS or "booked_on" not in rows:
        return named >= latest
    return not _due_between(latest, named, rows).any()


def _is_up_to_date(day: date, latest: date, rows: pd.DataFrame) -> bool:
    """Had the export been made on `day`, the guests due since its latest event would have checked in."""
    return _never_checked_in(latest, day, rows).empty and _could_be_export_date(day, latest, rows)


def _never_checked_in(first: date, before: date, rows: pd.DataFrame) -> pd.DataFrame:
    """The bookings that were due in these days and are still confirmed, where a system records check-ins."""
    overdue = rows.status.isin(["confirmed", "by_date"]) & (rows.arrival < pd.Timestamp(first))
    records_check_ins = rows.status.isin(["in_house", "checked_out"]).sum() > overdue.sum()
    return rows[_due_between(first, before, rows) & records_check_ins]


def _due_between(first: date, before: date, rows: pd.DataFrame) -> pd.Series:
    due = rows.arrival.between(pd.Timestamp(first), pd.Timestamp(before), inclusive="left")
    return due & rows.status.isin(["confirmed", "by_date"])


def arrival_windows(rows: pd.DataFrame, exported_on: date) -> pd.DataFrame:
    """Return `Book.windows`: the spans of arrival dates for which each property's bookings are all listed."""
    arrivals, departures = (rows[name].to_numpy("datetime64[D]") for name in ("arrival", "departure"))
    spans = [
        (name, *span)
        for name, own in sorted(rows.groupby("property").indices.items())
        for span in _spans(arrivals[own], departures[own], np.datetime64(exported_on))
    ]
    windows = pd.DataFrame(spans, columns=["property", "first_arrival", "last_arrival"])
    return windows.astype({"first_arrival": "datetime64[us]", "last_arrival": "datetime64[us]"})


def _spans(
    arrivals: np.ndarray, departures: np.ndarray, exported_on: np.datetime64
) -> list[tuple[np.datetime64, np.datetime64]]:
    usual = arrivals >= _after_strays(arrivals, exported_on)
    first = max(_first_whole_day(arrivals, departures), _first_whole_day(arrivals[usual], departures[usual]))
    days = np.unique(arrivals.view("int64")).view(arrivals.dtype)
    days = days[days >= first]
    # Bookings thin out towards the future, where a gap is no break in the export.
    breaks = (np.diff(days) > LONGEST_CLOSURE) & (days[:-1] < exported_on)
    return [_to_month_edges(run) for run in np.split(days, np.flatnonzero(breaks) + 1)]


def _after_strays(arrivals: np.ndarray, exported_on: np.datetime64) -> np.datetime64:
    """The first arrival, leaving out a few that lie far before the rest, as one with the wrong year does."""
    days, counts = np.unique(arrivals.view("int64"), return_counts=True)
    gaps, before = np.diff(days), counts.cumsum()[:-1]
    few = before <= min(max(FEW_ROWS, STRAY_SHARE * len(arrivals)), len(arrivals) / 5)
    if not few.any():
        return arrivals.min()
    far = gaps > max(STRAY_GAP_DAYS, STRAY_GAP_IN_LULLS * np.quantile(gaps, 0.9, method="lower"))
    ends = np.flatnonzero(few & far & (days[:-1].view(arrivals.dtype) < exported_on))
    return days.view(arrivals.dtype)[ends[-1] + 1 if len(ends) else 0]


def _first_whole_day(arrivals: np.ndarray, departures: np.ndarray) -> np.datetime64:
    """An export by stay date also holds earlier arrivals, but only those who were still in the house."""
    first, first_departure = arrivals.min(), departures.min()
    lead_in = first_departure - first
    early = (arrivals < first_departure).sum()
    # Of an export by arrival date, as many short stays would have ended in the first days as in the next.
    following = (arrivals >= first_departure) & (arrivals < first_departure + lead_in)
    ended_within = (following & (departures < first_departure + lead_in)).sum()
    by_stay_date = ended_within >= 12 and following.sum() > 1.5 * early
    return first_departure if by_stay_date else first


def _to_month_edges(days: np.ndarray) -> tuple[np.datetime64, np.datetime64]:
    """A small hotel has days with no arrival, so a month is whole if no more than such a lull is missing."""
    days_missed = np.quantile(np.diff(days) / DAY, 0.95, method="lower") - 1 if len(days) > 3 else 0
    lull = int(min(days_missed, 6)) * DAY
    month_start = days[0].astype("datetime64[M]").astype("datetime64[D]")
    month_end = (days[-1].astype("datetime64[M]") + np.timedelta64(1, "M")).astype("datetime64[D]") - DAY
    return (
        month_start if days[0] - month_start <= lull else days[0],
        month_end if month_end - days[-1] <= lull else days[-1],
    )
