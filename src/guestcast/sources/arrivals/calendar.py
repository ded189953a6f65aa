"""Which month each of a table's cells belongs to. The year may stand in another field, a title or a name."""

import re
from dataclasses import dataclass, replace

import numpy as np

from guestcast.errors import RefusedFileError
from guestcast.settings.layout import DateOrder, Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import AXES, Axis, Field, combinations
from guestcast.sources.arrivals.skipping import LONGER, Skips
from guestcast.sources.arrivals.years import (
    find_year_field,
    fiscal_shift,
    flags_of,
    read_years,
    years_from_context,
)
from guestcast.sources.cells.periods import (
    PeriodLabel,
    read_months,
    read_periods,
    resembles_month,
    split_year,
)


@dataclass(frozen=True)
class Calendar:
    """A cell's month, counted from year 0, is the sum of its row's and its column's entries."""

    parts: dict[Axis, np.ndarray]
    flags: list[Field]
    fields: list[Field]  # those left to name the series
    date_order: DateOrder | None


def read_calendar(
    month: Field, fields: list[Field], context: list[str], skips: Skips, layout: Layout
) -> Calendar:
    """Return each cell's month, and skip the rows or columns that are longer periods.

    `context` has the texts outside the table in which a year may stand, most trusted first.
    """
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
    parts = {axis: np.zeros(len(skips.kept[axis]), int) for axis in AXES}
    flags = [flags_of(month, periods)]
    other_words = month.renamed(period.rest if period.month else "" for period in periods)
    fields = [*fields, replace(other_words, title="beside the month", titled=False)]
    yearless = (number > 0) & (year == 0) & skips.kept[month.axis]
    year_field = find_year_field(fields, layout) if yearless.any() else None
    dated = np.where(number > 0, year, 0)
    if year_field is not None and not dated[~yearless].any():
        years, is_split, year_flags, rest = read_years(year_field, month, number, skips, layout)
        fields = [rest if field is year_field else field for field in fields]
        flags.append(year_flags)
        parts[year_field.axis] += 12 * years
        own = years if year_field.axis == month.axis else np.ones(len(number), int)
        parts[month.axis] += 12 * fiscal_shift(number, own, is_split, month, fields, layout)
    elif yearless.any():
        parts[month.axis] += 12 * years_from_context(number, year, month, fields, context, layout)
    else:
        parts[month.axis] += 12 * dated
    parts[month.axis] += number - 1
    _set_aside_other_periods(month, periods, number, fields, skips)
    return Calendar(parts, flags, [one for one in fields if not _restates_time(one, month, skips)], order)


def _refuse_longer_periods(month: Field, periods: list[PeriodLabel], where: str) -> None:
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


def _set_aside_other_periods(
    month: Field, periods: list[PeriodLabel], number: np.ndarray, fields: list[Field], skips: Skips
) -> None:
    """Totals are skipped. Figures whose month cannot be read are rejected, since they would be missed."""
    other = number == 0
    longer = np.array([period.longer or bool(period.year) for period in periods])[month.at]
    totals = (
        longer
        | month.where(lambda label: words.TOTAL(label) or words.PART_OF_YEAR(label) or split_year(label))
        | _unlabelled_totals(month, number, fields)
    )
    skips.skip(month, other & totals, LONGER)
    skips.skip(month, other & month.where(words.is_remark), "notes")
    if month.axis == "columns":
        known = np.flatnonzero(~other)
        following = np.searchsorted(known, np.arange(len(number)))
        before, after = (number[known[(following + step).clip(0, len(known) - 1)]] for step in (-1, 0))
        damaged = _one_month_between(before, after)
        damaged |= month.where(lambda label: re.search(r"\d{4}", label) or resembles_month(label))
        skips.skip(month, other & ~damaged, "not under a month")
    for position in np.flatnonzero(other & skips.kept[month.axis]):
        label = month.labels[month.at[position]]
        skips.unreadable[month.axis][position] = (
            f'"{label[:40]}" is not a month' if label else "the month is missing"
        )


def _unlabelled_totals(month: Field, number: np.ndarray, fields: list[Field]) -> np.ndarray:
    """Rows with no month that name no series either, or stand where a year's total would."""
    beside = [
        field
        for field in fields
        if field.axis == month.axis and field.role != "heading" and any(field.labels)
    ]
    if month.axis == "columns" or month.filled.all():
        return np.zeros(len(number), bool)
    if beside:
        named = [
            field.filled & ~field.where(lambda label: words.TOTAL(label) or words.is_remark(label))
            for field in beside
        ]
        return ~month.filled & ~np.any(named, axis=0)
    return ~month.filled & ~_one_month_between(np.roll(number, 1), np.roll(number, -1))


def _one_month_between(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Mark the places whose neighbours are months that lack just one between them, in either order."""
    return np.isin((after - before) % 12, (2, 10)) & (before > 0) & (after > 0)


def _restates_time(field: Field, month: Field, skips: Skips) -> bool:
    """Whether a field is blank or only repeats the month, as a quarter or a second language does."""
    if not any(field.labels):
        return True
    if field.axis != month.axis or not 1 < len(field.labels) <= len(month.labels):
        return False
    kept = skips.kept[field.axis]
    one, months = field.take(np.flatnonzero(kept)), month.take(np.flatnonzero(kept))
    if len(one.labels) < 2 or combinations([months, one], kept.sum()).max() + 1 != len(months.labels):
        return False
    periods = zip(one.labels, read_periods(one.labels), strict=True)
    return all(period != PeriodLabel() for label, period in periods if label)
