"""A file of statistics as rows to be screened: a plain table, or a publisher's in its own layout."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from guestcast.contracts import Panel
from guestcast.errors import RefusedFileError
from guestcast.measures import measures_in
from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import frequency, words
from guestcast.sources.arrivals.assembling import assemble_panel
from guestcast.sources.arrivals.fields import Field
from guestcast.sources.arrivals.figures import Figures
from guestcast.sources.arrivals.guest_lists import refuse_one_off_names
from guestcast.sources.arrivals.joining import join_tables
from guestcast.sources.arrivals.kinds import with_kinds_shown
from guestcast.sources.arrivals.meaning import meaning_of_columns, measures_layout
from guestcast.sources.arrivals.measuring import Measured, split_measures
from guestcast.sources.arrivals.naming import Names, name_series
from guestcast.sources.arrivals.plain import plain_records, plain_settings
from guestcast.sources.arrivals.rows import (
    FINAL_NAMES,
    filtered_by_name,
    monthly,
    named_rows,
    with_percentages_placed,
    without_empty_dashes,
    without_repeats,
)
from guestcast.sources.arrivals.skipping import RATES
from guestcast.sources.arrivals.stages import PROVISIONAL, split_stages
from guestcast.sources.arrivals.workbook import read_tables
from guestcast.sources.cells.grid import Grid
from guestcast.sources.draft import Draft, as_text
from guestcast.sources.layouts import optional_filters
from guestcast.sources.release_dates import undated_name
from guestcast.sources.remembered import Remembered
from guestcast.sources.rules import OBSERVATION_RULES
from guestcast.wording import listing

# Settings that a short file may not reveal, so are carried over. The cells' positions are found each time.
REMEMBERED_SETTINGS = ("decimal", "date_order", "series_columns")
MOST_RATES_REMEMBERED = 100


def draft_plain(
    table: pa.Table, layout: Layout, name: str, remembered: Remembered, last_line_is_open: bool = False
) -> Draft | None:
    """Return a plain table's rows. None if it is none, or if it has a cell that needs `draft_arrivals`."""
    settings = plain_settings(table.column_names, layout)
    reads_commas = layout.decimal is None and remembered.get("settings", {}).get("decimal") == ","
    if not settings or reads_commas or not (read := plain_records(table, settings, layout)):
        return None
    fields, records = read
    titles = Field.from_labels([""] * len(fields[0].at), "titles", "rows")
    measured = split_measures(fields, records, titles, layout, remembered, [])
    names = Names(fields[0].texts, None, settings["series_columns"], [])
    rows = filtered_by_name(_rows(records, measured, names), layout, set())
    if last_line_is_open:
        frequency.refuse_if_last_figure_is_cut(rows, table.num_rows + 1)
    rows = monthly(without_repeats(rows), layout, titled_cumulative=False)
    return _draft(rows, measured, names, settings | {"decimal": layout.decimal}, layout, name, remembered, [])


def draft_arrivals(grids: list[Grid], layout: Layout, name: str, remembered: Remembered) -> Draft:
    """Return a publisher's table as rows, read as the source's last file was.

    Its conventions and its series' names are detected anew only if the file does not fit the remembered ones.
    """
    settings = remembered.get("settings", {})
    pinned = {
        key: settings[key] for key in REMEMBERED_SETTINGS if key in settings and not getattr(layout, key)
    }
    strict = None
    with suppress(RefusedFileError):
        strict = _read(grids, layout, pinned, name, remembered) if pinned else None
    if strict is None:
        return _read(grids, layout, {}, name, remembered)
    if unreadable := strict.rows.unreadable.count():
        with suppress(RefusedFileError):
            anew = _read(grids, layout, {}, name, remembered)
            return anew if anew.rows.unreadable.count() < unreadable else strict
    return strict


def _read(
    grids: list[Grid], stated: Layout, pinned: dict[str, Any], name: str, remembered: Remembered
) -> Draft:
    layout, notes = stated.model_copy(update=pinned), list[str]()
    tables = read_tables(grids, layout, name, remembered, notes)
    fields, records, titles = join_tables(tables)
    if "file" in (layout.series_columns or ()) and not any(field.is_among(["file"]) for field in fields):
        fields.append(Field.from_labels([undated_name(name)] * len(titles.at), "file", "rows"))
    fields, stages = split_stages(fields, len(titles.at))
    records["stage"] = stages[records.combination]
    records["flag"] = records.flag.mask(records.flag.isna() & (records.stage == PROVISIONAL), "p")
    measured = split_measures(fields, records, titles, layout, remembered, notes)
    names = name_series(measured.fields, measured.names, records, layout)
    rows = filtered_by_name(_rows(records, measured, names), layout, _filters_used(tables, layout))
    grid = tables[-1].table.sheet.grid
    if grid.unterminated and grid.places[tables[-1].table.values[-1]] == grid.places[-1]:
        frequency.refuse_if_last_figure_is_cut(rows, int(grid.lines[-1]))
    rows, measures = with_percentages_placed(rows, measured.measures)
    rows, only_dashes = without_empty_dashes(rows, measures, remembered)
    measured = replace(measured, measures=measures)
    if rows.dash.any():
        notes.append("Dashes are read as zeros, as the source's own totals show them to be.")
    rows = monthly(without_repeats(rows), layout, any(map(words.CUMULATIVE, titles.labels)))
    if names.unused_titles:
        notes.append(f"Not needed to tell the series apart: {listing(names.unused_titles)}.")
    draft = _draft(rows, measured, names, _description(tables, grids, names), stated, name, remembered, notes)
    rates = (label for figures in tables for label in figures.skips.reasons.get(RATES, ()))
    found = {
        "rates": list(dict.fromkeys([*rates, *remembered.get("rates", ())]))[:MOST_RATES_REMEMBERED],
        "dash_is_zero": any(figures.dash_is_zero for figures in tables),
        "only_dashes": only_dashes,
        "meaning": draft.layout["meaning"] | meaning_of_columns(measured.fields, names.key_titles, stated),
    }
    return replace(draft, layout=draft.layout | found)


def _rows(records: pd.DataFrame, measured: Measured, names: Names) -> pd.DataFrame:
    if (measured.factors != 1).any():
        records["value"] *= measured.factors[records.combination]
    rows = named_rows(records, names.series, measured.names.texts)
    refuse_one_off_names(rows, names.key_titles)
    frequency.refuse_unless_monthly(rows.month_number.to_numpy())
    return rows


def _filters_used(tables: list[Figures], layout: Layout) -> set[str]:
    """The filters that were applied to columns. One that fits no column refuses the file."""
    used = set().union(*(figures.filters_used for figures in tables))
    if unknown := {*layout.keep, *layout.drop} - used - {*FINAL_NAMES} - optional_filters(layout):
        titles = listing(field.title for figures in tables for field in figures.fields)
        raise RefusedFileError(
            f'it has no column "{min(unknown)}" to filter on. Choose from: series, measure, {titles}.'
        )
    return used


def _draft(
    rows: pd.DataFrame,
    measured: Measured,
    names: Names,
    description: dict[str, Any],
    layout: Layout,
    name: str,
    remembered: Remembered,
    notes: list[str],
) -> Draft:
    frequency.refuse_odd_series(rows, may_be_cumulative=layout.cumulative is None)
    measures = measured.measures
    if len(measures) > 1:
        measures = {name: measures[name] for name in rows.measure.unique()}
    is_plain = any(map(words.is_series_column, names.key_titles))
    known = {
        name for name, measure in measures_in(remembered).items() if measure.parts or measure.kind != "ratio"
    }
    measures = with_kinds_shown(rows, measures, settled=known, by_looks=not is_plain)
    description = {key: value for key, value in description.items() if value}
    description |= layout.model_dump(include={"known_in_advance"}, exclude_defaults=True)
    # Only what was detected is remembered, so that taking a setting out again undoes it.
    detected = {key for key in REMEMBERED_SETTINGS if key in description and not getattr(layout, key)}
    settings = {**remembered.get("settings", {}), **{key: description[key] for key in sorted(detected)}}
    found = measures_layout(measures, measured.labels, bool(layout.measure)) | {"settings": settings}
    described = Panel(rows, names.dimensions, measures=layout.with_stated(measures))
    assemble = partial(assemble_panel, described=described, name=name, layout=layout)
    rows = rows.reset_index(drop=True)
    return Draft(
        "arrivals", rows, OBSERVATION_RULES, description, list(dict.fromkeys(notes)), _show, assemble, found
    )


def _description(tables: list[Figures], grids: list[Grid], names: Names) -> dict[str, Any]:
    """The settings that the tables have in common. Sheets named for years come and go, so are left out."""
    sheets = list(dict.fromkeys(figures.table.sheet.grid.sheet for figures in tables))
    pinned = len(sheets) < len(grids) and (
        len(sheets) == 1 or not any(re.search(r"\d{4}", sheet) for sheet in sheets)
    )
    shared = {
        key: value
        for key, value in tables[0].description.items()
        if all(one.description[key] == value for one in tables)
    }
    if len(tables) > len(sheets) or not (pinned or len(grids) == 1):
        shared |= dict.fromkeys(("header_rows", "month_column", "value_columns"))
    return {"sheet": sheets if pinned else None} | shared | {"series_columns": names.key_titles}


def _show(rows: pd.DataFrame) -> list[str]:
    cells = {
        "sheet": rows.sheet.astype("str").replace("", None),
        "series": rows.series,
        "month": rows.month.dt.strftime("%Y-%m"),
        "value": rows.value,
    }
    return as_text(cells)
