"""All the guessing: a file's Layout from its cells. It runs on a first file, and on one that does not fit."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.detect import columns, conventions, meaning, passing_over, skipping
from guestcast.sources.arrivals.detect.arithmetic import find_indicator_field
from guestcast.sources.arrivals.detect.measure_labels import measure_field, ratio_of
from guestcast.sources.arrivals.detect.months import find_months, find_year_field
from guestcast.sources.arrivals.detect.rates import is_all_growth
from guestcast.sources.arrivals.detect.tables import find_tables
from guestcast.sources.arrivals.fields import MOST_LABELS
from guestcast.sources.arrivals.layout import (
    HABITS,
    NO_MONTHS,
    RATES,
    TWELVE_MONTHS,
    YEAR_TO_DATE,
    Layout,
    OtherSheet,
    Skip,
    TableLayout,
)
from guestcast.sources.arrivals.read import skipped
from guestcast.sources.arrivals.read.calendar import month_in_titles, month_labels
from guestcast.sources.arrivals.read.joining import join_tables
from guestcast.sources.arrivals.read.records import Figures, File, dated, select
from guestcast.sources.arrivals.read.tables import Selection
from guestcast.sources.cells.periods import read_periods

TEXTS_SAMPLED, LONGEST_PERIOD, MOST_RATES_REMEMBERED = 2000, 25, 100


def detect(file: File, earlier: Layout, keep_habits: bool = False) -> Layout:
    """Return where a file's cells are and what they mean, or raise a RefusedFileError that says why not.

    Measures keep the names and kinds that they have in the source's `earlier` layout. With `keep_habits`, so
    do its decimal mark, its date order and the labels that name a series.
    """
    habits = [key for key in HABITS if keep_habits and key in earlier.settings and key not in file.stated]
    source = file.source.model_copy(update={key: earlier.settings[key] for key in habits})
    layout = Layout(stated=file.stated, dash_is_zero=earlier.dash_is_zero, only_dashes=earlier.only_dashes)
    _find_cells(file, layout, source)
    for table in layout.tables:
        try:
            _find_counts(file, table, layout, earlier, source)
        except RefusedFileError as error:
            if any(other.sheet != table.sheet for other in layout.tables):
                where = file.sheet(table.sheet).where
                error.args = (f"in {where}, {error} To leave that sheet out, list the others in `sheet`.",)
            raise
    ratios = _judge_tables(file.counts(layout), source)
    if not (tables := file.counts(layout)):
        raise _nothing_monthly(file, layout)
    fields = meaning.find_meaning(join_tables(file, tables), ratios, layout, earlier, source)
    layout.meaning |= meaning.meaning_of_columns(fields, layout.key, file.source)
    layout.captions = meaning.captions_of([figures.selection.table for figures in tables], fields)
    rates = (label for figures in tables for label in figures.selection.reasons.get(RATES, ()))
    layout.rates = list(dict.fromkeys([*rates, *earlier.rates]))[:MOST_RATES_REMEMBERED]
    return layout


def _find_cells(file: File, layout: Layout, source: Source) -> None:
    """Fill in where each table stands, and which sheets have none."""
    grids = file.grids
    is_chosen = len(grids) == 1 or source.sheet
    reasons = [None if is_chosen else passing_over.why_not_read(grid, grids) for grid in grids]
    months = {
        number: find_months(file.sheet(number), source) for number, why in enumerate(reasons) if not why
    }
    # Only where no sheet has a row or column of months may each table be of the one month in its title.
    for number in [number for number, found in months.items() if found] or months:
        tables = find_tables(file.sheet(number), months[number], source, layout.notes)
        tables = [replace(table, sheet=number, sheet_name=grids[number].sheet) for table in tables]
        for table in tables:
            table.columns = columns.find_columns(file.table(table), source, layout.notes)
            columns.describe_stub(cells := file.table(table))
            columns.describe_header(cells)
            table.corner, table.titles = cells.corner(cells.header), cells.undated_titles()
            if months[number] or month_in_titles(cells, file.context(cells, tables)):
                layout.tables.append(table)
    layout.other_sheets = [
        OtherSheet(grid.sheet, reasons[number] or NO_MONTHS, int(np.count_nonzero(grid.codes)))
        for number, grid in enumerate(grids)
        if all(table.sheet != number for table in layout.tables)
    ]


def _find_counts(file: File, table: TableLayout, layout: Layout, earlier: Layout, source: Source) -> None:
    """Fill in which of a table's cells are monthly counts, and how its dates and figures are written."""
    cells = file.table(table)
    context = file.context(cells, layout.tables)
    selection = select(cells, context, source)
    if title := find_indicator_field(selection, earlier.labels, source):
        table.indicator_field = title
        selection = select(cells, context, source)
    table.labels = {field.title: field.labels[:MOST_LABELS] for field in (*selection.fields, selection.month)}
    _skip(selection, skipping.skips_by_words(selection, source))
    if words.ROLLING(selection.month.title) and source.cumulative is None:
        table.passed_over = TWELVE_MONTHS
    if table.passed_over or not selection.codes().size:
        return
    periods, table.date_order = month_labels(selection, source.date_order)
    table.year_field = find_year_field(selection, periods, source)
    calendar = dated(selection, context, source)
    _skip(selection, skipping.skips_by_figures(selection, calendar, earlier.rates, source))
    if is_all_growth(selection, source):
        table.passed_over = RATES
    else:
        table.decimal, table.dash_is_zero = source.decimal, earlier.dash_is_zero
        conventions.settle_conventions(selection, table)


def _skip(selection: Selection, skips: Iterable[Skip]) -> None:
    """Record and follow each skip as it is found, since the next is judged on the cells that are left."""
    for skip in skips:
        selection.table.layout.skips.append(skip)
        selection.follow([skip])


def _judge_tables(tables: list[Figures], source: Source) -> list[str]:
    """Pass over the tables that hold no counts. Return for each other one the ratio that it holds, or ""."""
    titled = [ratio_of(figures.selection.table) for figures in tables]
    ratios = []
    for figures, ratio in zip(tables, titled, strict=True):
        # A title names no ratio of its own if it heads every table, or if the labels name measures.
        if not ratio or len(set(titled)) == 1 or measure_field(figures.fields):
            ratio = None
            others = [one for one in tables if one is not figures]
            figures.layout.passed_over = passing_over.why_passed_over(figures, others, source)
        ratios += [] if figures.layout.passed_over else [ratio or ""]
    return ratios


def _nothing_monthly(file: File, layout: Layout) -> RefusedFileError:
    """The refusal of a file with no monthly table. It quotes no cell, since cells may be guests' names."""
    if all(len(grid.lines) == 1 for grid in file.grids):
        return RefusedFileError("it has a header and no rows. Download or export it again.")
    report = " ".join(note for note in skipped(file, layout) if not note.endswith(f": {NO_MONTHS}."))
    short = [text for grid in file.grids for text in grid.texts[:TEXTS_SAMPLED] if len(text) < LONGEST_PERIOD]
    quarters = sum(period.longer for period in read_periods(short))
    if YEAR_TO_DATE in report:
        return RefusedFileError(
            f"it has no monthly figures. {report} To take each month's difference, add cumulative = true."
        )
    if any(table.passed_over == TWELVE_MONTHS for table in layout.tables):
        return RefusedFileError(
            "its figures are twelve-month totals. Give monthly ones; if they are, add cumulative = false."
        )
    if quarters > 1 or (quarters and not report):
        return RefusedFileError("its figures are quarterly. Give monthly ones.")
    if report:
        return RefusedFileError(
            f"it has no monthly counts. {report} If some are counts, choose a sheet with `sheet`, "
            'a label with `keep`, a column with `value_columns`, or the only table with measure = "arrivals".'
        )
    return RefusedFileError(
        "no table of monthly figures was found in it, and quarterly or annual ones do not serve. Arrivals "
        'need a header, and months such as 2024-03 down a column (month_column = "...") or across a row, '
        "with figures beside them. Bookings need the columns arrival, departure and status "
        '(columns.arrival = "...").'
    )
