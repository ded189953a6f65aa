"""Which month each of a table's cells belongs to. Totals over months are left out."""

import re
from dataclasses import dataclass, replace

import numpy as np

from guestcast.errors import RefusedFileError
from guestcast.settings.reading import DateOrder
from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import AXES, Axis, Field, combinations
from guestcast.sources.arrivals.layout import LONGER
from guestcast.sources.arrivals.read.remarks import PARTIAL, flag_of_month
from guestcast.sources.arrivals.read.tables import Selection, Table
from guestcast.sources.arrivals.read.years import fiscal_shift, read_years, years_from_context
from guestcast.sources.arrivals.sheet import YEAR
from guestcast.sources.cells.periods import (
    PeriodLabel,
    read_months,
    read_periods,
    resembles_month,
    split_year,
)

MOST_YEARS_COMPARED, MOST_PERIOD_HEADINGS = 3, 200


@dataclass(frozen=True)
class Calendar:
    """A cell's month, counted from year 0, is the sum of its row's and its column's `parts`."""

    parts: dict[Axis, np.ndarray]
    unreadable: dict[Axis, np.ndarray]  # why a position has no month, or None
    flags: list[Field]


def month_in_titles(table: Table, context: list[str]) -> str:
    """Return the one month that the `context` names, without a year if the columns are years; or ""."""
    periods = read_periods(context)
    named = [one for one in periods if one.month and not one.day and (one.year or not one.weak)]
    if not named or any(one.longer for one in periods) or len({one.month for one in named}) > 1:
        return ""
    year, sheet, header = max(one.year for one in named), table.sheet, np.ix_(table.header, table.values)
    years = set(sheet.parts.digits.take(sheet.grid.codes[header][sheet.kinds[header] == YEAR]))
    if year and years and (len(years) > MOST_YEARS_COMPARED or int(max(years)) != year):
        return ""  # they are years' totals, published in that month
    label = f"{year}-{named[0].month:02}" if year and not years else f"month {named[0].month}"
    return f"{label} {PARTIAL}" if PARTIAL in map(flag_of_month, context, periods) else label


def month_labels(selection: Selection, order: DateOrder | None) -> tuple[list[PeriodLabel], DateOrder | None]:
    """Return the period of each label in the field of months, and their date order."""
    month = selection.month
    is_headed = month.titled and month.axis == "rows"
    where = f'column "{month.title}"' if is_headed else f"the months of {selection.sheet.where}"
    periods, order = read_months(month.labels, order, where)
    numbers = {period.month for period in periods if period.month}
    bare = all(period.weak and not period.day for period in periods if period.month)
    if bare and numbers == {1, 2, 3, 4} and not words.MONTH(month.title):
        raise RefusedFileError(
            f"{where}: 1 to 4 may be quarterly figures. Give monthly ones, in a column headed Month."
        )
    if bare and words.SHORTER_PERIOD(month.title):
        raise RefusedFileError(f"{where}: the figures are daily or weekly. Give monthly totals.")
    if bare and numbers == set(range(1, 12)) and "0" in month.labels:
        raise RefusedFileError(f"{where}: the months run from 0 to 11. Number them from 1 to 12.")
    if numbers == {1} and sum(period.longer for period in periods) > 2:
        raise RefusedFileError(
            f"{where}: January, January-February and so on are cumulative. Give monthly figures."
        )
    return periods, order


def read_calendar(selection: Selection, context: list[str], source: Source) -> Calendar:
    """Return each cell's month, and leave in the selection's fields only what may name a series.

    `context` has the texts outside the table in which a year may stand, most trusted first.
    """
    month, layout = selection.month, selection.table.layout
    _leave_out_ranges(selection)
    periods, _ = month_labels(selection, layout.date_order)
    number, year = np.array([(period.month, period.year) for period in periods])[month.at].T
    parts = {axis: np.zeros(len(selection.kept[axis]), int) for axis in AXES}
    unreadable = {axis: np.full(len(selection.kept[axis]), None, object) for axis in AXES}
    flags = [month.renamed(map(flag_of_month, month.labels, periods))]
    other_words = month.renamed(period.rest if period.month else "" for period in periods)
    fields = [*selection.fields, replace(other_words, title="beside the month", titled=False)]
    if year_field := next((field for field in fields if field.title == layout.year_field), None):
        years, is_split, year_flags, rest = read_years(year_field, number, selection, source)
        fields = [rest if field is year_field else field for field in fields]
        flags.append(year_flags)
        unreadable[year_field.axis][years == 0] = "the year cannot be read"
        parts[year_field.axis] += 12 * years
        own = years if year_field.axis == month.axis else np.ones(len(number), int)
        naming = [field for field in fields if not _restates_time(field, selection)]
        year = fiscal_shift(number, own, is_split, month, naming, source)
        if words.FISCAL(year_field.title) and not source.fiscal_year_named_by and not year.any():
            _refuse_fiscal_periods(periods)
    elif ((number > 0) & (year == 0) & selection.kept[month.axis]).any():
        year = years_from_context(number, year, month, fields, context, source)
    parts[month.axis] += 12 * year + number - 1

    _leave_out_other_periods(selection, periods, number, fields)
    for position in np.flatnonzero((number == 0) & selection.kept[month.axis]):
        label = month.labels[month.at[position]]
        unreadable[month.axis][position] = (
            f'"{label[:40]}" is not a month' if label else "the month is missing"
        )
    selection.fields = [field for field in fields if not _restates_time(field, selection)]
    return Calendar(parts, unreadable, flags)


def _refuse_fiscal_periods(periods: list[PeriodLabel]) -> None:
    if all(period.weak for period in periods if period.month):
        raise RefusedFileError(
            "its months are numbered within a fiscal year, so month 1 may not be January. Write their names "
            'instead; if it is January, add fiscal_year_named_by = "start".'
        )


def _leave_out_ranges(selection: Selection) -> None:
    """Leave out the columns under a range of months, as where `January–March` heads this year and last."""
    if selection.table.month_column is not None:
        return  # beside a column of months, 1-3 is a length of stay or an age
    for field in (one for one in selection.fields if one.axis == "columns"):
        if len(field.labels) < MOST_PERIOD_HEADINGS and any(map(words.RANGE, field.labels)):
            longer = np.array([period.longer for period in read_periods(field.labels)])[field.at]
            selection.leave_out(field, longer & field.where(words.RANGE) & ~longer.all(), LONGER)


def _leave_out_other_periods(
    selection: Selection, periods: list[PeriodLabel], number: np.ndarray, fields: list[Field]
) -> None:
    """Leave out totals and notes. Figures whose month cannot be read stay, to be rejected and not missed."""
    month, other = selection.month, number == 0
    totals = (
        np.array([period.longer or bool(period.year) for period in periods])[month.at]
        | month.where(lambda label: words.TOTAL(label) or words.PART_OF_YEAR(label) or split_year(label))
        | _unlabelled_totals(month, number, fields)
    )
    selection.leave_out(month, other & totals, LONGER)
    selection.leave_out(month, other & month.where(words.is_remark), "notes")
    if month.axis == "columns":
        known = np.flatnonzero(~other)
        following = np.searchsorted(known, np.arange(len(number)))
        before, after = (number[known[(following + step).clip(0, len(known) - 1)]] for step in (-1, 0))
        damaged = _one_month_between(before, after)
        damaged |= month.where(lambda label: re.search(r"\d{4}", label) or resembles_month(label))
        selection.leave_out(month, other & ~damaged, "not under a month")


def _unlabelled_totals(month: Field, number: np.ndarray, fields: list[Field]) -> np.ndarray:
    """Rows with no month that name no series either, or stand where a year's total would."""
    if month.axis == "columns" or month.filled.all():
        return np.zeros(len(number), bool)
    named = [
        field.where(lambda label: not words.TOTAL(label) and not words.is_remark(label))
        for field in fields
        if field.axis == "rows" and field.role != "heading" and any(field.labels)
    ]
    is_missed = (
        np.any(named, axis=0) if named else _one_month_between(np.roll(number, 1), np.roll(number, -1))
    )
    return ~month.filled & ~is_missed


def _one_month_between(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Mark the places whose neighbours are months that lack just one between them, in either order."""
    return np.isin((after - before) % 12, (2, 10)) & (before > 0) & (after > 0)


def _restates_time(field: Field, selection: Selection) -> bool:
    """Whether a field is blank or only repeats the month, as a quarter or a second language does."""
    month = selection.month
    if field.axis != month.axis or not 1 < len(field.labels) <= len(month.labels):
        return not any(field.labels)
    kept = np.flatnonzero(selection.kept[field.axis])
    one, months = field.take(kept), month.take(kept)
    if len(one.labels) < 2 or combinations([months, one], len(kept)).max() + 1 != len(months.labels):
        return False
    periods = zip(one.labels, read_periods(one.labels), strict=True)
    return all(period != PeriodLabel() for label, period in periods if label)
