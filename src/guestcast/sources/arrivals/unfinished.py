"""Months that a file shows before they are over. An unfinished month is never an actual."""

from dataclasses import replace
from datetime import date

import pandas as pd

from guestcast.contracts import Panel
from guestcast.errors import RefusedFileError
from guestcast.wording import listing


def without_unfinished_months(panel: Panel, today: date) -> tuple[Panel, list[str]]:
    rows, first_unfinished = panel.observations, pd.Timestamp(today.replace(day=1))
    early = rows.month >= first_unfinished
    if not early.any():
        return panel, []
    # Zeros in months to come are a template's blanks, and then so are the zeros that lead up to them.
    if not (rows.value[early] > 0).any() and (rows.value > 0).any():
        early = rows.month > rows.month[rows.value > 0].max()
    if rows.value[~early].isna().all():
        raise RefusedFileError(f"none of its months was over by {today}. Load it when the first one is.")
    months = listing(f"{month:%Y-%m}" for month in sorted(rows.month[early].unique()))
    return keeping(panel, ~early), [f"Left out months that are not over or not yet filled in: {months}."]


def keeping(panel: Panel, rows: pd.Series) -> Panel:
    observations, dimensions = panel.observations[rows].reset_index(drop=True), panel.dimensions
    if dimensions is not None:
        dimensions = dimensions[dimensions.series.isin(observations.series.unique())].reset_index(drop=True)
    return replace(panel, observations=observations, dimensions=dimensions)
