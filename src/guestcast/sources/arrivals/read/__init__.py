"""Reading a file by its Layout. Nothing here guesses: what the layout does not settle is refused."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.layout import Layout, MisfitError
from guestcast.sources.arrivals.read import naming, refusals, rows
from guestcast.sources.arrivals.read.joining import join_tables
from guestcast.sources.arrivals.read.records import Figures, File
from guestcast.sources.arrivals.read.stated_days import days_stated
from guestcast.sources.arrivals.read.tables import Table
from guestcast.sources.arrivals.sheet import sheet_called
from guestcast.sources.cells.headers import name_key
from guestcast.sources.preset_files import optional_filters
from guestcast.wording import listing


@dataclass(frozen=True)
class Rows:
    """A file's rows before the rules are applied, one for each series, measure and month."""

    frame: pd.DataFrame
    dimensions: pd.DataFrame | None
    only_dashes: list[tuple[str, str]]
    notes: list[str]
    days: list[date]  # that the file says its figures are as of


def read(file: File, layout: Layout) -> Rows:
    """Return the rows of a file whose cells stand where the layout says."""
    source = file.source
    if not (tables := file.counts(layout)):
        raise MisfitError("it has no figures.")
    cells, measure = naming.with_measures(naming.with_stages(join_tables(file, tables), layout), layout)
    names = naming.name_series(cells, measure, layout)
    frame = rows.named_rows(cells, names.series, measure, layout)
    frame = rows.filtered_by_name(frame, source, _filters_used(file, tables))
    last = tables[-1].selection.table
    if (grid := last.sheet.grid).unterminated and grid.places[last.values[-1]] == grid.places[-1]:
        refusals.refuse_if_last_figure_is_cut(frame, int(grid.lines[-1]))
    frame, only_dashes = rows.without_empty_dashes(rows.without_stray_percentages(frame, layout), layout)
    notes = [*(note for figures in tables for note in figures.notes), *skipped(file, layout)]
    if frame.dash.any():
        notes.append("Dashes are read as zeros, as the source's own totals show them to be.")
    frame, left_out = rows.one_row_a_month(frame, source, any(map(words.CUMULATIVE, cells.table.labels)))
    days = days_stated([one.selection.table for one in tables], int(frame.month_number.max()) // 12)
    return Rows(frame, names.dimensions, only_dashes, [*notes, *left_out, *names.notes], days)


def skipped(file: File, layout: Layout) -> list[str]:
    """Return notes on the sheets, tables, rows and columns that are left out."""
    places: dict[str, list[str]] = {}
    labels: dict[str, list[str]] = {}
    for sheet in layout.other_sheets:
        places.setdefault(sheet.reason, []).append(sheet_called(sheet.name))
    for table in layout.tables:
        if table.passed_over:
            places.setdefault(table.passed_over, []).append(_table_name(file.table(table), layout))
        else:
            for reason, own in file.figures(table, layout.tables).selection.reasons.items():
                labels.setdefault(reason, []).extend(own)
    notes = [f"Skipped {listing(names)}: {reason}." for reason, names in places.items()]
    return notes + [f"Skipped as {reason}: {listing(names)}." for reason, names in labels.items()]


def _table_name(table: Table, layout: Layout) -> str:
    sheet = table.sheet
    if sum(other.sheet == table.layout.sheet for other in layout.tables) == 1:
        return sheet.where
    return f"the table from {sheet.row_name(table.header[0])}" + f" of {sheet.where}" * bool(sheet.grid.sheet)


def _filters_used(file: File, tables: list[Figures]) -> set[str]:
    """The filters that were applied to columns. One that fits no column refuses the file."""
    titles = [title for figures in tables for title in figures.selection.titles]
    filters = {*file.source.keep, *file.source.drop}
    used = {name for name in filters if name_key(name) in map(name_key, titles)}
    if unknown := filters - used - {*rows.FINAL_NAMES} - optional_filters(file.source):
        choices = listing(titles)
        raise RefusedFileError(
            f'it has no column "{min(unknown)}" to filter on. Choose from: series, measure, {choices}.'
        )
    return used
