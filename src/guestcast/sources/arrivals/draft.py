"""A file of statistics as rows to be screened: a plain table, or a publisher's in its own Layout."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from guestcast.contracts import Panel
from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.assembling import assemble_panel
from guestcast.sources.arrivals.detect import detect
from guestcast.sources.arrivals.detect.columns import headings
from guestcast.sources.arrivals.detect.meaning import find_meaning
from guestcast.sources.arrivals.fitting import fit
from guestcast.sources.arrivals.layout import HABITS, Layout
from guestcast.sources.arrivals.plain import plain_cells, plain_settings
from guestcast.sources.arrivals.read import Rows, naming, read, refusals, rows
from guestcast.sources.arrivals.read.records import File
from guestcast.sources.arrivals.read.tables import Table
from guestcast.sources.cells.grid import Grid
from guestcast.sources.draft import Draft, as_text
from guestcast.sources.remembered import Remembered
from guestcast.sources.rules import OBSERVATION_RULES


def draft_plain(
    table: pa.Table, source: Source, name: str, remembered: Remembered, last_line_is_open: bool = False
) -> Draft | None:
    """Return a plain table's rows. None if it is none, or if it has a cell that needs `draft_arrivals`."""
    settings, earlier = plain_settings(table.column_names, source), Layout.from_stored(remembered)
    reads_commas = source.decimal is None and earlier.settings.get("decimal") == ","
    if not settings or reads_commas or not (cells := plain_cells(table, settings, source)):
        return None
    layout = Layout()
    find_meaning(cells, [""], layout, earlier, source.model_copy(update=settings))
    cells, measure = naming.with_measures(naming.with_stages(cells, layout), layout)
    frame = rows.filtered_by_name(
        rows.named_rows(cells, cells.fields[0].texts, measure, layout), source, set()
    )
    if last_line_is_open:
        refusals.refuse_if_last_figure_is_cut(frame, table.num_rows + 1)
    frame, notes = rows.one_row_a_month(frame, source, titled_cumulative=False)
    found = Rows(frame, None, [], notes, [])
    return _draft(found, layout, earlier, settings | {"decimal": source.decimal}, source, name)


def draft_arrivals(grids: list[Grid], source: Source, name: str, remembered: Remembered) -> Draft:
    """Return a publisher's table as rows, read by the source's layout if it fits, or else by a new one."""
    file, earlier = File(name, grids, source), Layout.from_stored(remembered)
    layout, found = _best_reading(file, earlier)
    dash_is_zero = any(table.dash_is_zero for table in layout.tables)
    layout = replace(layout, dash_is_zero=dash_is_zero, only_dashes=found.only_dashes)
    return _draft(found, layout, earlier, _description(file, layout), source, name)


def _best_reading(file: File, earlier: Layout) -> tuple[Layout, Rows]:
    """The reading that keeps most of the `earlier` layout and leaves the fewest cells unread.

    A cell that cannot be read may be a slip, or a sign that the publisher has changed its ways.
    """
    finders: list[Callable[[File, Layout], Layout]] = [fit] if earlier.tables else []
    finders += [partial(detect, keep_habits=True), detect] if earlier.settings.keys() & HABITS else [detect]
    readings = []
    for find in finders:
        try:
            layout = find(file, earlier)
            readings.append((layout, found := read(file, layout)))
            if not found.frame.unreadable.count():
                break
        except RefusedFileError:
            if find is detect and not readings:
                raise
    return min(readings, key=lambda reading: reading[1].frame.unreadable.count())


def _draft(
    found: Rows, layout: Layout, earlier: Layout, description: dict[str, Any], source: Source, name: str
) -> Draft:
    """The draft, with the settings that pin its reading and the layout to store."""
    frame, measures = found.frame.reset_index(drop=True), layout.measures
    if len(measures) > 1:
        measures = {name: measures[name] for name in frame.measure.unique()}
    if source.decimal is None:
        refusals.refuse_thousands_as_decimals(frame)
    description = {key: value for key, value in description.items() if value}
    description |= source.model_dump(include={"known_in_advance"}, exclude_defaults=True)
    # Only what was detected is remembered, so that taking a setting out again undoes it.
    habits = {key: description[key] for key in HABITS if key in description and not getattr(source, key)}
    stored = replace(layout, settings=earlier.settings | habits).to_stored()
    described = Panel(frame, found.dimensions, measures=source.with_stated(measures))
    assemble = partial(assemble_panel, described=described, name=name, days=found.days, source=source)
    notes = list(dict.fromkeys([*layout.notes, *found.notes]))
    return Draft("arrivals", frame, OBSERVATION_RULES, description, notes, _show, assemble, stored)


def _description(file: File, layout: Layout) -> dict[str, Any]:
    """The settings that the tables have in common. Sheets named for years come and go, so are left out."""
    tables = [file.table(figures.layout) for figures in file.counts(layout)]
    sheets = list(dict.fromkeys(table.sheet.grid.sheet for table in tables))
    is_pinned = len(sheets) < len(file.grids) and (
        len(sheets) == 1 or not re.search(r"\d{4}", " ".join(sheets))
    )
    first, *others = map(_table_settings, tables)
    shared = {key: value for key, value in first.items() if all(other[key] == value for other in others)}
    if len(tables) > len(sheets) or not (is_pinned or len(file.grids) == 1):
        shared |= dict.fromkeys(("header_rows", "month_column", "value_columns"))
    return {"sheet": sheets if is_pinned else None} | shared | {"series_columns": layout.key}


def _table_settings(table: Table) -> dict[str, Any]:
    """The settings that pin one table. A wide table's columns come and go, so they are left out."""
    layout, grid = table.layout, table.sheet.grid
    month = next((strip.title for strip in layout.columns if strip.role == "month" and strip.titled), None)
    values = [headings(table)[table.values[0]]] if len(table.values) == 1 else []
    return {
        "months": "down" if table.month_column is not None else None if table.month_row is None else "across",
        "header_rows": grid.lines[table.header].tolist(),
        "month_column": month if len(table.header) == 1 else None,
        "value_columns": list(filter(words.VALUE, values)),
        "delimiter": grid.delimiter,
        "decimal": None if layout.column_decimals else layout.decimal,
        "date_order": layout.date_order,
    }


def _show(rows: pd.DataFrame) -> list[str]:
    cells = {
        "sheet": rows.sheet.astype("str").replace("", None),
        "series": rows.series,
        "month": rows.month.dt.strftime("%Y-%m"),
        "value": rows.value,
    }
    return as_text(cells)
