"""The tables of a file that hold monthly counts, and why the others are passed over."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from guestcast.errors import RefusedFileError
from guestcast.measures import standard_name
from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.figures import Figures, read_table
from guestcast.sources.arrivals.frequency import first_month_if_cumulative
from guestcast.sources.arrivals.initials import with_months_spelt
from guestcast.sources.arrivals.measure_labels import (
    measure_field,
    ratio_in_title,
    read_label,
)
from guestcast.sources.arrivals.measuring import MONEY
from guestcast.sources.arrivals.month_finding import MonthPositions, find_months
from guestcast.sources.arrivals.rates import ratio_of
from guestcast.sources.arrivals.sheet import YEAR, Sheet
from guestcast.sources.arrivals.skipping import NOT_COUNTS, RATES, YEAR_TO_DATE, is_no_place
from guestcast.sources.arrivals.tables import Table, cut_tables
from guestcast.sources.arrivals.units import unit_in
from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.headers import refuse_if_cut_off
from guestcast.sources.cells.periods import read_periods
from guestcast.sources.release_dates import days_in_name, months_in_name
from guestcast.sources.remembered import Remembered
from guestcast.wording import listing

NEAREST_TITLES, MOST_YEARS_COMPARED = 4, 3
TEXTS_SAMPLED, LONGEST_PERIOD = 2000, 25


def read_tables(
    grids: list[Grid], layout: Layout, name: str, remembered: Remembered, notes: list[str]
) -> list[Figures]:
    """Return the tables of monthly figures in the file called `name`, and note what was passed over."""
    passed_over: dict[str, list[str]] = {}
    sheets = []
    for grid in grids:
        if len(grids) > 1 and not layout.sheet and (reason := _reason_in_name(grid)):
            passed_over.setdefault(reason, []).append(f'sheet "{grid.sheet}"')
        else:
            sheets.append(Sheet.of(with_months_spelt(grid)))
    read = list(_read_sheets(sheets, layout, name, remembered, notes))
    used = {figures.table.sheet.grid.sheet for figures in read}
    unread = [sheet.where for sheet in sheets if sheet.grid.sheet not in used]
    kept = []
    skipped: dict[str, list[str]] = {}
    for figures in read:
        for reason, labels in figures.skips.reasons.items():
            skipped.setdefault(reason, []).extend(labels)
        others = [one for one in read if one is not figures and len(one.records)]
        if ratio := _ratio_beside(figures, others):
            kept.append(replace(figures, ratio=ratio))
        elif reason := _reason_in_figures(figures, layout, others):
            passed_over.setdefault(reason, []).append(_table_name(figures.table, read))
        elif len(figures.records):
            kept.append(figures)
    report = [f"Skipped {listing(places)}: {reason}." for reason, places in passed_over.items()]
    report += [f"Skipped as {reason}: {listing(labels)}." for reason, labels in skipped.items()]
    if not kept:
        raise _nothing_monthly(grids, report)
    notes += report + ([f"Skipped {listing(unread)}: no table of months."] if unread else [])
    return kept


def _reason_in_name(grid: Grid) -> str | None:
    if grid.hidden:
        return "hidden"
    if words.FRONT_MATTER(grid.sheet):
        return "no table of months"
    if ratio_in_title(grid.sheet) or not is_no_place(grid.sheet):
        return None
    return next((reason for reason, test in NOT_COUNTS.items() if test(grid.sheet)), None)


def _ratio_beside(figures: Figures, others: list[Figures]) -> str | None:
    """The ratio that a table holds, unless its title heads every table or its labels name measures."""
    ratio = ratio_of(figures.table) if len(figures.records) and not measure_field(figures.fields) else None
    return ratio if ratio and any(ratio_of(other.table) != ratio for other in others) else None


def _read_sheets(
    sheets: list[Sheet], layout: Layout, name: str, remembered: Remembered, notes: list[str]
) -> Iterator[Figures]:
    found = [(sheet, months) for sheet in sheets if (months := find_months(sheet, layout))]
    for sheet, months in found or [(sheet, MonthPositions()) for sheet in sheets]:
        tables = cut_tables(sheet, months, layout, notes)
        for table in tables:
            _refuse_if_cut_off(table)
            titles = list(map(words.before_release_date, table.titles or tables[0].titles))
            context = [*titles, sheet.grid.sheet] if len(tables) > 1 else [sheet.grid.sheet, *titles]
            # A name with a month in it is the date of the release, whose figures may be last year's.
            context += [] if days_in_name(name) or months_in_name(name) else [Path(name).stem]
            month = None if found else _month_of_table(table, context)
            if found or month:
                try:
                    yield read_table(table, context, month, layout, remembered, notes)
                except RefusedFileError as error:
                    if len(sheets) > 1:
                        error.args = (
                            f"in {sheet.where}, {error} To leave that sheet out, list the others in `sheet`.",
                        )
                    raise


def _refuse_if_cut_off(table: Table) -> None:
    grid = table.sheet.grid
    has_notes_below = len(grid.lines) - table.body[-1] > 2
    last = table.sheet.texts_of(-1)
    is_note = (
        len(last) == 1
        and table.body[-1] < len(grid.lines) - 1
        and (words.is_remark(last[0]) or last[0].count(" ") > 2)
    )
    if not has_notes_below and not is_note:
        refuse_if_cut_off(grid, int(grid.lines[table.header[-1]]))


def _month_of_table(table: Table, context: list[str]) -> str | None:
    """The one month that a table's sheet or title names, without a year if its columns are years."""
    periods = read_periods(context)
    named = [
        period for period in periods if period.month and not period.day and (period.year or not period.weak)
    ]
    if not named or any(period.longer for period in periods) or len({period.month for period in named}) > 1:
        return None
    year = max(period.year for period in named)
    header = np.ix_(table.header, table.values)
    years = set(
        table.sheet.parts.digits.take(table.sheet.grid.codes[header][table.sheet.kinds[header] == YEAR])
    )
    if year and years and (len(years) > MOST_YEARS_COMPARED or int(max(years)) != year):
        return None  # they are years' totals, published in that month
    return f"{year}-{named[0].month:02}" if year and not years else f"month {named[0].month}"


def _reason_in_figures(figures: Figures, layout: Layout, others: list[Figures]) -> str | None:
    """Why to skip a table, or None. Its figures must bear out its title, which may describe a mixture."""
    records, skips, titles = figures.records, figures.skips, figures.table.titles[:NEAREST_TITLES]
    if records.empty or ((layout.sheet or layout.measure) and not others):
        return None
    said = [
        reason
        for reason, test in NOT_COUNTS.items()
        if reason not in skips.reasons and any(map(test, titles))
    ]
    among_counts = records.combination.max() > 0 and any(
        (other.records.value.dropna() % 1 == 0).all() for other in others
    )
    measures = measure_field(figures.fields)
    labels = [*titles, figures.table.sheet.grid.sheet, *(measures.labels if measures else ())]
    may_have_fractions = (
        any(unit_in(label).multiplier for label in labels)
        or (RATES not in said and any(standard_name(label) in MONEY for label in labels))
        or (not others and any(map(ratio_in_title, [*titles, figures.table.sheet.grid.sheet])))
        or bool(measures and any(read_label(label).is_ratio for label in measures.labels))
    )
    if (RATES in said or among_counts) and not may_have_fractions and skips.look_like_rates(skips.codes()):
        return RATES
    if YEAR_TO_DATE in said and others and layout.cumulative is None:
        series, months, values = (records[name].to_numpy() for name in ("combination", "month", "value"))
        if first_month_if_cumulative(series, months, values, titled_so=True) is not None:
            return YEAR_TO_DATE
    if others and not any(map(words.MONTH, titles)):
        return next((reason for reason in said if reason not in (RATES, YEAR_TO_DATE)), None)
    return None


def _table_name(table: Table, read: list[Figures]) -> str:
    sheet = table.sheet
    if sum(figures.table.sheet is sheet for figures in read) == 1:
        return sheet.where
    return f"the table from {sheet.row_name(table.header[0])}" + (
        f" of {sheet.where}" if sheet.grid.sheet else ""
    )


def _nothing_monthly(grids: list[Grid], report: list[str]) -> RefusedFileError:
    """The refusal of a file with no monthly table. It quotes no cell, since cells may be guests' names."""
    if all(len(grid.lines) == 1 for grid in grids):
        return RefusedFileError("it has a header and no rows. Download or export it again.")
    short = [text for grid in grids for text in grid.texts[:TEXTS_SAMPLED] if len(text) < LONGEST_PERIOD]
    quarters = sum(period.longer for period in read_periods(short))
    if any(YEAR_TO_DATE in line for line in report):
        return RefusedFileError(
            f"it has no monthly figures. {' '.join(report)} To take each month's difference, add "
            "cumulative = true."
        )
    if quarters > 1 or (quarters and not report):
        return RefusedFileError("its figures are quarterly. Give monthly ones.")
    if report:
        return RefusedFileError(
            f"it has no monthly counts. {' '.join(report)} If some are counts, choose a sheet with `sheet`, "
            'a label with `keep`, a column with `value_columns`, or the only table with measure = "arrivals".'
        )
    return RefusedFileError(
        "no table of monthly figures was found in it, and quarterly or annual ones do not serve. Arrivals "
        'need a header, and months such as 2024-03 down a column (month_column = "...") or across a row, '
        "with figures beside them. Bookings need the columns arrival, departure and status "
        '(columns.arrival = "...").'
    )
