"""The days up to which a label, a title or a footnote says that figures were counted."""

import re
from datetime import date

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.read.tables import Table
from guestcast.sources.cells.dates import calendar_day
from guestcast.sources.cells.month_names import month_numbers
from guestcast.sources.release_dates import days_in_name
from guestcast.vocabulary import folded

DAY = r"(?<![\d/.-])(\d\d?)(?:st|nd|rd|th|\.)?(?!\d)"
DAY_RANGE = rf"(?<!table )(?<!fig\. ){DAY} ?(?:[-–~]|to) ?(\d\d?)(?:st|nd|rd|th|\.)?(?![\d/-])"
UNTIL = r"\b(?:to|through|thru|until|as (?:at|of))(?: the)? "
COUNTED_UNTIL = re.compile(
    r"(?:data|figures|arrivals|visitors|nights|jan\w*|\d{4})\W*(?:up )?(?:to|thr\w+|until)"
)
FIRST_DAYS = (1, 11, 16, 21)  # of a month's halves and thirds


def days_covered(label: str) -> tuple[int, int] | None:
    """Return the first and last day in `1-15 May` or `up to the 15th`, or None if it gives no such days.

    Away from a month's name, 1-15 may be an age. `As at 1 May` is the date of a stock.
    """
    text = folded(label)
    name = rf"\b(?:{_month_names(text)[1]})\b\.?"
    if days := re.search(rf"{DAY_RANGE} (?:of )?{name}", text) or re.search(rf"{name} {DAY_RANGE}", text):
        first, last = int(days[1]), int(days[2])
    elif day := re.search(rf"{UNTIL}(?:{name} {DAY}|{DAY}(?:(?<=[a-z])| (?:of )?{name}))", text):
        first, last = 1, int(day[1] or day[2])
    else:
        return None
    return (first, last) if first in FIRST_DAYS and first < last <= 31 else None


def days_stated(tables: list[Table], year: int) -> list[date]:
    """Return the days up to which titles and footnotes say that figures were counted, or at which exported.

    `year` serves where they give none.
    """
    days = []
    for text in {folded(text) for table in tables for text in (*table.titles, *table.footnotes)}:
        cues = [words.ABOUT_THE_FILE.pattern.search(text), COUNTED_UNTIL.search(text)]
        if (span := re.search(DAY_RANGE, text)) and days_covered(text):
            days += _days_in(text[: span.start()] + text[span.start(2) :], year)
        days += [day for cue in cues if cue for day in _days_in(text[cue.end() :], year)[:1]]
    return days


def _days_in(text: str, year: int) -> list[date]:
    """The dates in a text, such as 2024-12-15, 15/12/2024, `15 December` and `Dec 15th, 2024`."""
    months, names = _month_names(text)
    name, its_year = rf"\b({names})\b\.?", r"(?:,? (?:de )?(\d{4}))?"
    named = re.findall(rf"{DAY} (?:of |de )?{name}{its_year}", text)
    named += [(day, month, own) for month, day, own in re.findall(rf"{name} {DAY}{its_year}", text)]
    days = [calendar_day(int(own or year), months[month], int(day)) for day, month, own in named]
    return [day for day in days if day] or days_in_name(text.replace("/", "-"))


def _month_names(text: str) -> tuple[dict[str, int], str]:
    """The number of each month that a text names, and an expression for those names."""
    months = month_numbers(re.findall(r"[^\W\d]{3,}", text))
    return months, "|".join(months) or "(?!)"  # which matches nothing
