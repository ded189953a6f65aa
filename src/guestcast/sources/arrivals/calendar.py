"""Which month each of a table's cells belongs to. The year may stand in another line, a title or a name."""

import re
from dataclasses import dataclass, replace

import numpy as np

from guestcast.errors import RefusedFileError
from guestcast.settings.layout import DateOrder, Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.lines import Axis, Line, combinations, last_marked
from guestcast.sources.arrivals.skipping import LONGER, RATES, Skips
from guestcast.sources.cells.periods import (
    ERAS,
    Period,
    read_months,
    read_periods,
    resembles_month,
    split_year,
)


@dataclass(frozen=True)
class Calendar:
    """A cell's month, counted from year 0, is the sum of its row's and its column's entries."""

    parts: dict[Axis, np.ndarray]
    flags: list[Line]
    lines: list[Line]  # those left to name the series
    date_order: DateOrder | None


def read_calendar(
    month: Line, lines: list[Line], context: list[str], skips: Skips, layout: Layout
) -> Calendar:
    """`context` is where a year may stand outside the table, most trusted first."""
    where = (
        f'column "{month.title}"'
        if month.titled and month.axis == "rows"
        else f"the months of {skips.table.sheet.where}"
    )
    periods, order = read_months(month.labels, layout.date_order, where)
    number, year = (
        np.array([getattr(period, name) for period in periods])[month.at] for name in ("month", "year")
    )
    _refuse_longer_periods(month, periods, where)
    parts: dict[Axis, np.ndarray] = {axis: np.zeros(len(kept), int) for axis, kept in skips.kept.items()}  # type: ignore[misc]
    flags = [_flags(month, periods)]
    other_words = month.renamed(period.rest if period.month else "" for period in periods)
    lines = [*lines, replace(other_words, title="beside the month", titled=False)]
    yearless = (number > 0) & (year == 0) & skips.kept[month.axis]
    year_line = _year_line(lines, layout) if yearless.any() else None
    dated = np.where(number > 0, year, 0)
    if year_line is not None and not dated[~yearless].any():
        years, is_split, year_flags, rest = _years(year_line, month, number, skips, layout)
        lines = [rest if line is year_line else line for line in lines]
        flags.append(year_flags)
        parts[year_line.axis] += 12 * years
        own = years if year_line.axis == month.axis else np.ones(len(number), int)
        parts[month.axis] += 12 * _fiscal_shift(number, own, is_split, month, lines, layout)
    elif yearless.any():
        parts[month.axis] += 12 * _years_without_a_line(number, year, month, lines, context, layout)
    else:
        parts[month.axis] += 12 * dated
    parts[month.axis] += number - 1
    _set_aside_other_periods(month, periods, number, lines, skips)
    return Calendar(parts, flags, [line for line in lines if not _restates_time(line, month, skips)], order)


def _flags(line: Line, periods: list[Period]) -> Line:
    return line.renamed(period.flag for period in periods)


def _refuse_longer_periods(month: Line, periods: list[Period], where: str) -> None:
    numbers = {period.month for period in periods if period.month}
    bare = all(period.weak and not period.day for period in periods if period.month)
    if bare and numbers == {1, 2, 3, 4} and not words.MONTH(month.title):
        raise RefusedFileError(
            f"{where}: 1 to 4 may be quarterly figures. Give monthly ones, in a column headed Month."
        )
    if numbers == {1} and sum(period.longer for period in periods) > 2:
        raise RefusedFileError(
            f"{where}: January, January-February and so on are cumulative. Give monthly figures."
        )


def _label_years(line: Line, layout: Layout) -> tuple[list[Period], np.ndarray, np.ndarray]:
    periods = read_periods(line.labels)
    split = np.array([split_year(label) for label in line.labels])
    years = np.array([0 if period.month or period.longer else period.year for period in periods])
    bare = np.array([int(label) if re.fullmatch(r"\d{1,4}", label) else 0 for label in line.labels])
    if layout.year_offset is not None and (words.YEAR(line.title) or not line.titled):
        years = np.where(bare > 0, bare + layout.year_offset, years)
    elif words.YEAR(line.title) and 100 <= bare.max() < 150:  # only Taiwan's years have three digits
        years = np.where(bare > 0, bare + ERAS["民國"], years)
    return periods, np.where(split > 0, split, years), split > 0


def _year_line(lines: list[Line], layout: Layout) -> Line | None:
    """The line with the most plain years; failing that, with years among its words."""
    scores = {}
    for number, line in enumerate(lines):
        if not any(re.search(r"\d|元", label) for label in line.labels[:200]) or len(line.labels) > 5000:
            continue
        periods, years, _ = _label_years(line, layout)
        telling = [bool(label) and not words.TOTAL(label) and not words.RATE(label) for label in line.labels]
        plain = (years > 0) & [not period.rest or words.YEAR(period.rest) for period in periods]
        is_title = line.role == "heading" and line.axis == "columns" and not plain.any()
        if years.any() and (years > 0).sum() >= sum(telling) / 2 and not is_title:
            scores[number] = (words.YEAR(line.title), plain.any(), line.role != "heading", len(set(years)))
        elif words.YEAR(line.title) and line.role == "code":
            raise RefusedFileError(
                f'the years in column "{line.title}" are not in the Western calendar, or have two digits. '
                "Add "
                "what makes them so, as in year_offset = 2000, or 1911 for Taiwan and 2018 for Reiwa."
            )
    return lines[max(scores, key=scores.__getitem__)] if scores else None


def _years(
    line: Line, month: Line, number: np.ndarray, skips: Skips, layout: Layout
) -> tuple[np.ndarray, bool, Line, Line]:
    """Each position's year, whether years are written as 2018/19, their flags, and the line's other words."""
    if line.axis == month.axis:
        line = _over_whole_years(line.carried_forward() if line.axis == "rows" else line, number)
    periods, years, split = _label_years(line, layout)
    if (years[~split] > 0).any():  # among plain years, 2024/2023 compares two of them
        skips.skip(line, line.where(lambda label: re.search(r"\d\d ?/ ?\d\d", label)), RATES)
        split[:] = False
    yearless = (years == 0)[line.at]
    skips.skip(line, yearless & line.where(words.TOTAL), LONGER)
    if line.axis == "columns" and line.axis != month.axis:
        skips.skip(line, yearless, "not under a year")
    skips.unreadable[line.axis][yearless] = "the year cannot be read"
    rests = {
        label: re.sub(r"[\s_,:(-]*\d{4}[)_\s:-]*", " ", label).strip()
        if year and period.rest and not words.YEAR(period.rest)
        else ""
        for label, period, year in zip(line.labels, periods, years, strict=True)
    }
    return (
        years[line.at],
        bool(split.any()),
        _flags(line, periods),
        line.renamed(rests.values()),
    )


def _over_whole_years(line: Line, number: np.ndarray) -> Line:
    """A year centred over its months, or written after them, holds from their January."""
    months = np.flatnonzero(number)
    if line.filled[months[0]] or number[months[0]] != 1:
        return line
    ends = months[np.append(np.diff(number[months]) < 0, True)]
    return line.take(ends[np.searchsorted(ends, np.arange(len(number))).clip(max=len(ends) - 1)])


def _fiscal_shift(
    number: np.ndarray, years: np.ndarray, is_split: bool, month: Line, lines: list[Line], layout: Layout
) -> np.ndarray:
    """What to add to the year where months run from, say, April to March under one label."""
    series = combinations((line for line in lines if line.axis == month.axis), len(number))
    order = np.flatnonzero((number > 0) & (years > 0))
    order = order[np.argsort(series[order], kind="stable")]
    months, same_series, same_year = number[order], np.diff(series[order]) == 0, np.diff(years[order]) == 0
    forward = same_series & (np.diff(months) % 12 == 1)
    turns = forward & same_year & (months[1:] == 1)
    starts = months[1:][forward & ~same_year]
    start = starts[0] if len(starts) else months[0] if len(months) else 1
    if not is_split and not layout.fiscal_year_named_by and (not turns.any() or start == 1):
        return np.zeros(len(number), int)
    if is_split and start == 1:
        raise RefusedFileError(
            "its years are written as 2018/19, but its months start in January. Write one year."
        )
    if not is_split and not layout.fiscal_year_named_by:
        raise RefusedFileError(
            "its months run on from December to January under one year, as a fiscal year's do. Add "
            'fiscal_year_named_by = "start" if that is the year in which it starts, or "end".'
        )
    named_by_end = not is_split and layout.fiscal_year_named_by == "end" and start > 1
    return (number < start).astype(int) - named_by_end


def _years_without_a_line(
    number: np.ndarray, year: np.ndarray, month: Line, lines: list[Line], context: list[str], layout: Layout
) -> np.ndarray:
    """From years among the months, as in `2019 Nov, Dec, 2020 Jan`; or else one year for the table."""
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
    outside, is_split = (layout.year, False) if layout.year else _year_outside(context)
    among = set(year[anchor[months]]) if anchor[months[0]] >= 0 else set()
    if len(among) > 1 or (among and outside in (0, *among)):
        years = year[anchor]
    elif outside and (layout.year or not among):
        years = np.full(len(number), outside)
    else:
        raise RefusedFileError(
            "its months have no year, and no title, sheet name or file name settles it. Put the year in the "
            "file's name, or add a line such as year = 2024."
        )
    return years + _fiscal_shift(number, years, is_split, month, lines, layout)


def _year_outside(context: list[str]) -> tuple[int, bool]:
    for text in context:
        if split_year(text):
            return split_year(text), True
        found = {
            period.year
            for period in read_periods(
                re.findall(r"(?:[令平民].|(?<![\d.,]))(?:\d+|元) ?年|(?<![\d.,])\d{4}(?!\d)", text)
            )
        } - {0}
        if len(found) > 1:
            break
        if found:
            return found.pop(), False
    return 0, False


def _set_aside_other_periods(
    month: Line, periods: list[Period], number: np.ndarray, lines: list[Line], skips: Skips
) -> None:
    """Totals are skipped. Figures whose month cannot be read are rejected, since they would be missed."""
    other = number == 0
    longer = np.array([period.longer or bool(period.year) for period in periods])[month.at]
    totals = (
        longer | month.where(words.TOTAL) | month.where(split_year) | _unlabelled_totals(month, number, lines)
    )
    skips.skip(month, other & totals, LONGER)
    skips.skip(month, other & month.where(words.is_remark), "notes")
    if month.axis == "columns":
        known = np.flatnonzero(~other)
        following = np.searchsorted(known, np.arange(len(number)))
        before, after = (number[known[(following + step).clip(0, len(known) - 1)]] for step in (-1, 0))
        fills_gap = np.isin((after - before) % 12, (2, 10))
        damaged = fills_gap | month.where(lambda label: re.search(r"\d{4}", label) or resembles_month(label))
        skips.skip(month, other & ~damaged, "not under a month")
    for position in np.flatnonzero(other & skips.kept[month.axis]):
        label = month.labels[month.at[position]]
        skips.unreadable[month.axis][position] = (
            f'"{label[:40]}" is not a month' if label else "the month is missing"
        )


def _unlabelled_totals(month: Line, number: np.ndarray, lines: list[Line]) -> np.ndarray:
    """Rows with no month that name no series either, or stand where a year's total would."""
    beside = [
        line for line in lines if line.axis == month.axis and line.role != "heading" and any(line.labels)
    ]
    if month.axis == "columns" or month.filled.all():
        return np.zeros(len(number), bool)
    if beside:
        named = [
            line.filled & ~line.where(lambda label: words.TOTAL(label) or words.is_remark(label))
            for line in beside
        ]
        return ~month.filled & ~np.any(named, axis=0)
    fills_gap = np.isin((np.roll(number, -1) - np.roll(number, 1)) % 12, (2, 10)) & (
        np.roll(number, 1) * np.roll(number, -1) > 0
    )
    return ~month.filled & ~fills_gap


def _restates_time(line: Line, month: Line, skips: Skips) -> bool:
    """A quarter, or the month in a second language, says nothing about the series."""
    if not any(line.labels):
        return True
    if line.axis != month.axis or not 1 < len(line.labels) <= len(month.labels):
        return False
    kept = skips.kept[line.axis]
    one, months = line.take(np.flatnonzero(kept)), month.take(np.flatnonzero(kept))
    follows_month = len(one.labels) > 1 and combinations([months, one], kept.sum()).max() + 1 == len(
        months.labels
    )
    return follows_month and all(
        period != Period()
        for label, period in zip(one.labels, read_periods(one.labels), strict=True)
        if label
    )
