"""When a file was released, by its name and contents.

Never by the clock, so that it is the same on every run.
"""

import re
from datetime import date
from pathlib import PurePath

import pandas as pd

from guestcast.sources.cells.dates import calendar_day
from guestcast.sources.cells.month_names import ENGLISH

MOST_YEARS_AFTER_CONTENTS = 15
YEAR = r"(?<!\d)((?:19|20)\d\d)"
NAME = rf"(?<![a-z])({'|'.join(ENGLISH)})(?![a-z])"


def days_in_name(name: str) -> list[date]:
    """Return every whole date in a file's name.

    One such as 03-04-2024 could be either of two, and is not counted.
    """
    name = name.lower()
    found = [
        calendar_day(int(year), int(month), int(day))
        for year, _, month, day in re.findall(YEAR + r"([-_. ]?)(\d\d)\2(\d\d)(?:\d{4}|\d{6})?(?!\d)", name)
    ]
    for day, month, year in re.findall(rf"(?<!\d)(\d\d?)[-_. ]?{NAME}[-_. ]?{YEAR}(?!\d)", name):
        found.append(calendar_day(int(year), ENGLISH[month], int(day)))
    for first, second, year in re.findall(rf"(?<![\d-])(\d\d)[-_.](\d\d)[-_.]{YEAR}(?!\d)", name):
        either = {calendar_day(int(year), int(a), int(b)) for a, b in ((first, second), (second, first))} - {
            None
        }
        found += either if len(either) == 1 else ()
    return [day for day in found if day]


def months_in_name(name: str) -> list[date]:
    """Return the first day of every month in a file's name."""
    name = name.lower()
    pairs = re.findall(YEAR + r"[-_. m]?(0[1-9]|1[0-2])(?!\d)", name)
    pairs += [(year, month) for month, year in re.findall(rf"(?<!\d)(0[1-9]|1[0-2])[-_.]{YEAR}(?!\d)", name)]
    pairs += [(year, ENGLISH[month]) for month, year in re.findall(rf"{NAME}[-_. ]?{YEAR}(?!\d)", name)]
    pairs += [(year, ENGLISH[month]) for year, month in re.findall(rf"{YEAR}[-_. ]?{NAME}", name)]
    return [date(int(year), int(month), 1) for year, month in pairs]


def arrivals_release_date(name: str, last_month: pd.Timestamp | None) -> date | None:
    """Return the date in the name, but never one before the file's last month was over. None if it has none.

    A year alone is no release date: 2019.csv and vision2030.csv take their places by the months in them.
    A schedule has no `last_month` to wait for.
    """
    named = days_in_name(name) or months_in_name(name)
    if last_month is None:
        return max(named, default=None)
    earliest = (last_month + pd.offsets.MonthBegin()).date()
    named = named or [earliest for _ in re.findall(YEAR + r"(?!\d)", name)]
    # A number far beyond the contents, as in table_209901, is no date.
    plausible = [day for day in named if day.year <= earliest.year + MOST_YEARS_AFTER_CONTENTS]
    return max(earliest, *plausible) if plausible else None


def undated_name(name: str) -> str:
    """Return a file's name without its dates: `Japan` for `Japan_2024-03.csv` or `Japan March 2024.xlsx`."""
    stem = re.sub(r"(?:\.[a-z]{2,7})+$", "", PurePath(name).name, flags=re.IGNORECASE)
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=\d)[MT](?=\d)", "", stem))
    return " ".join(word for word in words if word.lower() not in ENGLISH) or stem
