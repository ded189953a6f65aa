"""The years of months that are written without one: from another field, a title or a name."""

import re

import numpy as np

from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Field, combinations, last_marked
from guestcast.sources.arrivals.layout import LONGER, RATES
from guestcast.sources.arrivals.read.remarks import flag_of_year
from guestcast.sources.arrivals.read.tables import Selection
from guestcast.sources.cells.periods import ERAS, PeriodLabel, read_periods, split_year

IN_ORDER_SHARE = 0.8  # of the steps from month to month, where the months follow the calendar
WHOLE_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}")
YEAR_IN_TEXT = re.compile(r"(?:[令平民].|(?<![\d.,]))(?:\d+|元) ?年|(?<![\d.,])\d{4}(?!\d)")


def label_years(field: Field, source: Source) -> tuple[list[PeriodLabel], np.ndarray, np.ndarray]:
    """Return each label's period, its year or 0, and whether that is written as 2018/19."""
    periods = read_periods(field.labels)
    split = np.array([split_year(label) for label in field.labels])
    years = np.array([0 if period.month or period.longer else period.year for period in periods])
    bare = np.array([int(label) if re.fullmatch(r"\d{1,4}", label) else 0 for label in field.labels])
    if source.year_offset is not None and (words.YEAR(field.title) or not field.titled):
        years = np.where(bare > 0, bare + source.year_offset, years)
    elif words.YEAR(field.title) and 100 <= bare.max() < 150:  # only Taiwan's years have three digits
        years = np.where(bare > 0, bare + ERAS["民國"], years)
    return periods, np.where(split > 0, split, years), split > 0


def read_years(
    field: Field, number: np.ndarray, selection: Selection, source: Source
) -> tuple[np.ndarray, bool, Field, Field]:
    """Return each position's year, whether they are written as 2018/19, their flags and other words."""
    month = selection.month
    if field.axis == month.axis:
        field = _over_whole_years(field.carried_forward() if field.axis == "rows" else field, number)
    periods, years, split = label_years(field, source)
    if (years[~split] > 0).any():  # among plain years, 2024/2023 compares two of them
        selection.leave_out(field, field.where(lambda label: re.search(r"\d\d ?/ ?\d\d", label)), RATES)
        split[:] = False
    yearless = (years == 0)[field.at]
    selection.leave_out(field, yearless & field.where(words.TOTAL), LONGER)
    if field.axis == "columns" and field.axis != month.axis:
        selection.leave_out(field, yearless, "not under a year")
    rests = {
        label: re.sub(r"[\s_,:(-]*\d{4}[)_\s:-]*", " ", label).strip()
        if year and period.rest and not words.YEAR(period.rest)
        else ""
        for label, period, year in zip(field.labels, periods, years, strict=True)
    }
    if not all(rest for rest, year in zip(rests.values(), years, strict=True) if year):
        rests = dict.fromkeys(rests, "")  # words beside only some years are remarks, as in "2024 to date"
    flags = field.renamed(map(flag_of_year, periods))
    return years[field.at], bool(split.any()), flags, field.renamed(rests.values())


def _over_whole_years(field: Field, number: np.ndarray) -> Field:
    """The field with a year that is centred over its months, or follows them, spread over them all."""
    months = np.flatnonzero(number)
    if field.filled[months[0]] or number[months[0]] != 1:
        return field
    ends = months[np.append(np.diff(number[months]) < 0, True)]
    return field.take(ends[np.searchsorted(ends, np.arange(len(number))).clip(max=len(ends) - 1)])


def fiscal_shift(
    number: np.ndarray, years: np.ndarray, is_split: bool, month: Field, fields: list[Field], source: Source
) -> np.ndarray:
    """Return what to add to each month's year where months run from, say, April to March under one year."""
    series = combinations((field for field in fields if field.axis == month.axis), len(number))
    order = np.flatnonzero((number > 0) & (years > 0))
    order = order[np.argsort(series[order], kind="stable")]
    months, same_series, same_year = number[order], np.diff(series[order]) == 0, np.diff(years[order]) == 0
    forward = same_series & (np.diff(months) % 12 == 1)
    in_order = forward.sum() >= IN_ORDER_SHARE * (same_series & (np.diff(months) != 0)).sum()
    turns = forward & same_year & (months[1:] == 1) & in_order
    starts = months[1:][forward & ~same_year]
    start = starts[0] if len(starts) else months[0] if len(months) else 1
    if not is_split and not source.fiscal_year_named_by and (not turns.any() or start == 1):
        return np.zeros(len(number), int)
    if not in_order:
        raise RefusedFileError("its years are fiscal, and its months are out of order. Sort it by date.")
    if is_split and start == 1:
        raise RefusedFileError(
            "its years are written as 2018/19, but its months start in January. Write one year."
        )
    if not is_split and not source.fiscal_year_named_by:
        raise RefusedFileError(
            "its months run on from December to January under one year, as a fiscal year's do. Add "
            'fiscal_year_named_by = "start" if that is the year in which it starts, or "end".'
        )
    named_by_end = not is_split and source.fiscal_year_named_by == "end" and start > 1
    return (number < start).astype(int) - named_by_end


def years_from_context(
    number: np.ndarray,
    year: np.ndarray,
    month: Field,
    fields: list[Field],
    context: list[str],
    source: Source,
) -> np.ndarray:
    """Return each month's year, from years among the months (`2019 Nov, Dec, 2020 Jan`) or the `context`."""
    months = np.flatnonzero(number)
    anchor = last_marked(year > 0)
    if (year[months] > 0).any() and anchor[months[0]] >= 0:
        turned = np.zeros(len(number), int)
        turned[months[1:]] = np.cumsum((number[months[1:]] == 1) & (number[months[:-1]] == 12))
        return year[anchor] + np.where(number[anchor] > 0, turned - turned[anchor], 0)
    if (year[months] > 0).any():
        raise RefusedFileError(
            f"{month.labels[month.at[months[0]]]} has no year, though later months have. Write it in."
        )
    runs = np.count_nonzero(np.diff(number[months]) < 0) + 1
    if anchor[months[0]] < 0 and 1 < runs == len(set(year[year > 0])) and anchor[-1] > months[-1]:
        return year[::-1][last_marked(year[::-1] > 0)][::-1]  # each year's total follows its months
    outside, is_split = (source.year, False) if source.year else _year_outside(context)
    among = set(year[anchor[months]]) if anchor[months[0]] >= 0 else set()
    if len(among) > 1 or (among and outside in (0, *among)):
        years = year[anchor]
    elif outside and (source.year or not among):
        years = np.full(len(number), outside)
    else:
        raise RefusedFileError(
            "its months have no year, and no title, sheet name or file name settles it. Put the year, with "
            "no month, in the file's name, or add a line such as year = 2024."
        )
    return years + fiscal_shift(number, years, is_split, month, fields, source)


def _year_outside(context: list[str]) -> tuple[int, bool]:
    for text in context:
        if len(WHOLE_DATE.findall(text)) == 1:  # the day on which the file was made, in whatever words
            text = WHOLE_DATE.sub("", text)
        if split_year(text):
            return split_year(text), True
        found = {period.year for period in read_periods(YEAR_IN_TEXT.findall(text))} - {0}
        if len(found) > 1:
            break
        if found:
            return found.pop(), False
    return 0, False
