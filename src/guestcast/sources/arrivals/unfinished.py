"""Months that a file shows before they are over. An unfinished month is never an actual."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY, Panel, Reading
from guestcast.errors import RefusedFileError
from guestcast.wording import listing

# On its first day, a month in progress has less than this share of the month before.
FIRST_DAY_SHARE = 0.2


def as_of_today(reading: Reading, today: date) -> Reading:
    """Return the reading without the months that are not over `today`, and with no release date after it."""
    if not isinstance(reading.data, Panel):
        return reading
    is_schedule = reading.description.get("known_in_advance")
    panel, notes = (reading.data, []) if is_schedule else without_unfinished_months(reading.data, today)
    released_on = reading.released_on
    if released_on and released_on > today and notes:  # it was dated by the months left out
        released_on = today.replace(day=1)
    elif released_on and released_on > today:
        notes.append(f"Its date, {released_on}, lies in the future, so it counts from the day of loading.")
        released_on = None
    return replace(reading, data=panel, released_on=released_on, notes=(*reading.notes, *notes))


def first_open_day(observations: pd.DataFrame, day: date) -> date | None:
    """Return a day in the first month that a file of that `day` lists and that was not over, or None.

    The months after its last figure may be a template's, filled with zeros.
    """
    month = pd.Timestamp(day.replace(day=1))
    counted, listed = (latest_month(observations, observations.value > floor) for floor in (0, -1))
    if not counted <= month <= listed:
        return None
    is_midway = day.day > 1 and not pd.Timestamp(day).is_month_end
    if is_midway or _is_first_day_only(observations, day):
        return day
    return (month + pd.DateOffset(months=1)).date() if listed > month else None


def _is_first_day_only(observations: pd.DataFrame, day: date) -> bool:
    """A month's first day names the finished month, as its last does, unless the figures are one day's."""
    last, before = (
        observations.value[observations.month == pd.Timestamp(day) - pd.DateOffset(months=back)].sum()
        for back in (0, 1)
    )
    return day.day == 1 and bool(0 < last < FIRST_DAY_SHARE * before)


def without_unfinished_months(panel: Panel, today: date) -> tuple[Panel, list[str]]:
    """Return the panel without the months that were not over on that day, and a note if there were any."""
    rows, first_unfinished = panel.observations, pd.Timestamp(today.replace(day=1))
    early = rows.month >= first_unfinished
    if not early.any():
        return panel, []
    # Zeros in months to come are a template's blanks, and then so are the zeros that lead up to them.
    if not (rows.value[early] > 0).any() and (rows.value > 0).any():
        early = rows.month > latest_month(rows, rows.value > 0)
    if rows.value[~early].isna().all():
        raise RefusedFileError(f"none of its months was over by {today}. Export it again when one is.")
    months = listing(f"{month:%Y-%m}" for month in sorted(rows.month[early].unique()))
    return with_rows(panel, ~early), [f"Left out months that are not over or not yet filled in: {months}."]


def with_rows(panel: Panel, rows: pd.Series) -> Panel:
    """Return the panel with only the observations marked in `rows`."""
    observations = (panel.observations if rows.all() else panel.observations[rows]).reset_index(drop=True)
    dimensions = panel.dimensions
    if dimensions is not None:
        dimensions = dimensions[dimensions.series.isin(observations.series.unique())].reset_index(drop=True)
    return replace(panel, observations=observations, dimensions=dimensions)


def latest_month(rows: pd.DataFrame, among: pd.Series) -> pd.Timestamp:
    """Return the last month of the rows marked in `among`, or NaT. Unlike a selection, it copies nothing."""
    months = rows.month.to_numpy()
    latest = months.view(np.int64).max(where=among.to_numpy(), initial=np.iinfo(np.int64).min)
    return pd.Timestamp(latest.view(months.dtype))


def template_months(rows: pd.DataFrame) -> pd.Series:
    """Mark the rows of the last months if they hold only a few zeros: sums of cells not yet filled in."""
    last = latest_month(rows, rows.value > 0)
    later = rows.month > last
    if not later.any():
        return later
    reporting = len(rows.loc[rows.month == last, SERIES_KEY].drop_duplicates())
    return later & (rows.month[later].value_counts().max() <= reporting / 2)
