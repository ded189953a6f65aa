"""Figures that the file itself calls a forecast or a part of a month. Neither is ever an actual.

It may say so beside the month, in a flag, in a column of notes or in a footnote.
Each of these first becomes the figure's flag, and the flags then decide.
"""

import re
from calendar import monthrange

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Field
from guestcast.sources.arrivals.read.stated_days import days_covered
from guestcast.sources.arrivals.read.tables import Selection, Table
from guestcast.sources.cells.periods import PeriodLabel
from guestcast.vocabulary import Words, folded
from guestcast.wording import listing

PARTIAL, FORECAST = "partial", "forecast"
SAID_BY = {PARTIAL: words.PART_OF_MONTH, FORECAST: words.FORECAST}
# A note must say nothing else, since `partial closure` and `above forecast` speak of real figures.
FILLERS = Words(words="the|an?|is|are|for|only|months?|data|figures?|values?|counts?|period")
YES, NO = Words(whole="1|true|yes|y|x"), Words(whole="0|false|no|n")
FOOTNOTE = re.compile(r"[(\[]?([*†‡#]+|[a-z]{1,2}(?=[)\]]| ?[:=]))[)\]]? ?[:=–-]? ?(.+)")
MOST_NOTES = 5000  # different ones in a column; with more it holds identifiers
# Words that stand beside this many months in a row, and beside no others, only name the figures.
FEWEST_MONTHS_NAMED_ALIKE = 3


def flag_of_month(label: str, period: PeriodLabel) -> str:
    """Return PARTIAL for `May MTD` or `1-15 May 2024`, FORECAST for `May proj.`, or else its mark."""
    if not period.month or not re.search(r"[^\W\d]", label):
        return period.flag
    first, last = days_covered(label) or (1, 31)
    if first > 1 or last < monthrange(period.year or 2001, period.month)[1]:
        return PARTIAL
    # In `MTD and YTD` the words only tell the month's figures from the year's.
    said = (flag for flag, says in SAID_BY.items() if says(period.rest) and not words.CUMULATIVE(period.rest))
    return next(said, _mark(period))


def flag_of_year(period: PeriodLabel) -> str:
    """Return FORECAST for `2024 proj.`, or else its mark. A year to date still has whole months."""
    return FORECAST if flag_of_note(period.rest) == FORECAST else _mark(period)


def _mark(period: PeriodLabel) -> str:
    return period.flag or "f" * (period.rest == "f")  # as in 2024F


def flag_of_note(note: str) -> str:
    """Return PARTIAL or FORECAST if that is all that a note's first clause says, and otherwise nothing."""
    clause = re.split(r"[,;:(]|\. ", note)[0]
    for flag, says in SAID_BY.items():
        if says(clause) and not re.search(r"[^\W\d]", FILLERS.removed_from(says.removed_from(clause))):
            return flag
    return ""


def flags_in_columns(selection: Selection) -> list[Field]:
    """Return the flags that columns of notes give their rows, or columns such as `is_forecast` do."""
    table, grid, fields = selection.table, selection.sheet.grid, []
    noted = {strip.place for strip in table.layout.columns if strip.role == "unread"}
    headings, at = grid.distinct(grid.codes[table.header[-1]])
    marking = list(map(flag_of_note, headings))
    for column in sorted({*noted, *np.flatnonzero(np.array(marking, object)[at] != "").tolist()}):
        texts, positions = grid.distinct(grid.codes[table.data, column])
        notes, flag = [text.removesuffix("e0") for text in texts[:MOST_NOTES]], marking[at[column]]
        if flag and all(YES(note) or NO(note) or not note for note in notes):
            fields.append(Field("flag", "rows", [flag * YES(note) for note in notes], positions))
        elif column in noted and len(texts) <= MOST_NOTES:
            fields.append(Field("flag", "rows", list(map(flag_of_note, notes)), positions))
    return fields


def explained_marks(table: Table) -> dict[str, str]:
    """Return the flag for each mark that a footnote explains: PARTIAL for `* Part month`.

    An f with another meaning becomes a star, so that it is not taken for a forecast.
    """
    notes = filter(None, (FOOTNOTE.fullmatch(folded(line)) for line in table.footnotes))
    return {note[1]: flag for note in notes if (flag := flag_of_note(note[2]) or "*" * (note[1] == "f"))}


def only_actuals(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows without the figures flagged as forecasts or parts of a month, and notes on those."""
    flags = rows.flag.dropna().unique()
    said = {flag: "f" if flag.lower() == "f" else flag_of_note(flag) for flag in flags}
    if not any(said.values()):
        return rows, []
    flag, has_figure = rows.flag.map(said), rows.value.notna() & rows.month.notna()
    partial, lettered = has_figure & (flag == PARTIAL), has_figure & (flag == "f")
    # F also stands for final, but final figures come before the others, and forecasts after them.
    last_other = rows.month_number.where(has_figure & ~lettered).groupby(rows.place).transform("max")
    is_last = rows.month_number.where(lettered).groupby(rows.place).transform("min") > last_other
    forecast = (has_figure & (flag == FORECAST)) | (lettered & is_last)
    if not (partial | forecast).any():
        return rows, []
    months = np.unique(rows.month_number[partial])
    if partial.equals(has_figure) and len(months) == np.ptp(months) + 1 >= FEWEST_MONTHS_NAMED_ALIKE:
        return rows.assign(flag=rows.flag.mask(partial)), []
    if (partial | forecast).equals(has_figure):
        raise RefusedFileError(
            "it marks all its figures as forecasts or as only a part of a month. Give the actual figures of "
            "whole months, without such marks. A schedule, such as seats, needs known_in_advance = true."
        )
    notes = [
        f"Left out the figures marked as {what}: "
        f"{listing(f'{month:%Y-%m}' for month in sorted(rows.month[marked].unique()))}."
        for what, marked in (("only a part of a month", partial), ("forecasts", forecast))
        if marked.any()
    ]
    return rows[~(partial | forecast)], notes
