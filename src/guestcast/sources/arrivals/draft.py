"""A file of statistics as rows to be screened, and then as a Panel."""

import re
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, OBSERVATION_COLUMNS, Panel
from guestcast.errors import RefusedFileError
from guestcast.settings.layout import Layout
from guestcast.sources import limits
from guestcast.sources.arrivals import frequency, words
from guestcast.sources.arrivals.figures import Figures
from guestcast.sources.arrivals.joining import join_tables
from guestcast.sources.arrivals.lines import Line
from guestcast.sources.arrivals.naming import Names, name_series
from guestcast.sources.arrivals.unfinished import is_in_progress, keeping, without_unfinished_months
from guestcast.sources.arrivals.workbook import read_tables
from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.headers import is_among, name_key
from guestcast.sources.draft import Draft, as_text, spread
from guestcast.sources.layouts import optional_filters
from guestcast.sources.release_dates import arrivals_release_date, days_in_name, undated_name
from guestcast.sources.rules import OBSERVATION_RULES, REJECTED_FLAG
from guestcast.wording import listing


def draft_arrivals(grids: list[Grid], layout: Layout, name: str) -> Draft:
    notes: list[str] = []
    tables = read_tables(grids, layout, name, notes)
    lines, records = join_tables(tables)
    if "file" in (layout.series_columns or ()) and all(name_key(line.title) != "file" for line in lines):
        lines.append(Line.listing([undated_name(name)] * (records.combination.max() + 1), "file", "rows"))
    names = name_series(lines, records, layout)
    limits.SERIES.enforce(len(set(zip(names.series, names.measures, strict=True))))
    frequency.refuse_unless_monthly(records.month[records.month >= 0].to_numpy())
    rows = _filtered(_rows(records, names), tables, layout)
    grid = tables[-1].table.sheet.grid
    if grid.unterminated and grid.places[tables[-1].table.values[-1]] == grid.places[-1]:
        frequency.refuse_if_last_figure_is_cut(rows, int(grid.lines[-1]))
    rows = _monthly(_without_repeats(rows), tables, layout)
    frequency.refuse_odd_series(rows, may_be_cumulative=layout.cumulative is None)
    _refuse_mixed_units(rows)
    rows["value"] *= layout.scale
    if names.unused_titles:
        notes.append(f"Not needed to tell the series apart: {listing(names.unused_titles)}.")
    if layout.scale == 1 and rows.in_thousands.any():
        notes.append(
            "A title speaks of thousands or millions. Figures are as published; add scale = 1000 to "
            "multiply them."
        )
    assemble = partial(_assemble, dimensions=names.dimensions, name=name, layout=layout)
    description = _description(tables, grids, names) | layout.model_dump(
        include={"known_in_advance"}, exclude_defaults=True
    )
    return Draft(
        "arrivals",
        rows.reset_index(drop=True),
        OBSERVATION_RULES,
        description,
        list(dict.fromkeys(notes)),
        _show,
        assemble,
    )


def _rows(records: pd.DataFrame, names: Names) -> pd.DataFrame:
    """Each series' months together and in order, with the series in the order of the file."""
    place = pd.MultiIndex.from_arrays([names.series, names.measures]).factorize()[0][records.combination]
    order = frequency.in_order(place, records.month.to_numpy())
    records = records.assign(place=place).take(order).reset_index(drop=True)
    series, measures = (pd.Series(texts, dtype="str") for texts in (names.series, names.measures))
    months = (records.month.to_numpy() - 1970 * 12).astype("datetime64[M]").astype("datetime64[us]")
    return records.assign(
        series=spread(series.where(series != ""), records.combination.to_numpy()),
        measure=spread(measures, records.combination.to_numpy()),
        month=pd.Series(months).where(records.month >= 0),
    ).drop(columns="combination")


def _filtered(rows: pd.DataFrame, tables: list[Figures], layout: Layout) -> pd.DataFrame:
    """Filters on columns are applied to each table.

    Those on `series` and `measure` apply to the final names.
    """
    used = set().union(*(figures.filters_used for figures in tables))
    for filters, wanted in ((layout.keep, True), (layout.drop, False)):
        for name in (name for name in filters if name not in used):
            if name in ("series", "measure"):
                positions, labels = pd.factorize(rows[name].fillna(""))
                rows = rows[is_among(labels, filters[name])[positions] == wanted]
            elif name not in optional_filters(layout):
                titles = listing(line.title for figures in tables for line in figures.lines)
                raise RefusedFileError(
                    f'it has no column "{name}" to filter on. Choose from: series, measure, {titles}.'
                )
    if rows.empty:
        raise RefusedFileError("the filters in `keep` and `drop` leave nothing of it. Correct them.")
    return rows


def _without_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """The same figure twice is harmless, and a figure outranks a mark. Two figures cannot be settled."""
    same = (rows.place.diff() == 0) & (rows.month == rows.month.shift())
    if not same.any():
        return rows
    shared = rows[(same | same.shift(-1, fill_value=False)) & rows.unreadable.isna() & rows.series.notna()]
    figures = shared.dropna(subset="value").drop_duplicates([*MONTH_KEY, "value"])
    if (clashing := figures[figures.duplicated(MONTH_KEY, keep=False)]).size:
        first, second = clashing.iloc[0], clashing.iloc[1]
        raise RefusedFileError(
            f"it has two values for {first.series} in {first.month:%Y-%m}: {first.value:,.15g} "
            f"({_where(first)}) and {second.value:,.15g} ({_where(second)}). Remove one of the duplicates; "
            "or, if they are different things, choose with `sheet`, `keep`, `series_columns` or "
            "`value_columns`."
        )
    return rows.drop(
        shared.index[shared.sort_values("value", kind="stable").duplicated(MONTH_KEY).reindex(shared.index)]
    )


def _where(row: pd.Series) -> str:
    return f'sheet "{row.sheet}", line {row.line}' if row.sheet else f"line {row.line}"


def _monthly(rows: pd.DataFrame, tables: list[Figures], layout: Layout) -> pd.DataFrame:
    if layout.cumulative is False:
        return rows
    titled_so = any(
        words.CUMULATIVE(title) for one in tables for title in (*one.table.titles, one.table.sheet.grid.sheet)
    )
    dated = rows[rows.month.notna()]
    months = dated.month.to_numpy("datetime64[M]").astype(int)
    start = frequency.first_month_if_cumulative(
        dated.place.to_numpy(), months, dated.value.to_numpy(), titled_so
    )
    if layout.cumulative:
        return frequency.month_by_month(rows, start or 0)
    if start is not None:
        raise RefusedFileError(
            "its figures rise through each year as cumulative, year-to-date totals do. Add cumulative = "
            "true to take each month's difference, or cumulative = false if they are monthly."
        )
    return rows


def _refuse_mixed_units(rows: pd.DataFrame) -> None:
    if rows.in_thousands.nunique() == 1:
        return
    levels = rows.groupby(["series", "measure", "in_thousands"]).value.max().unstack()
    if (mixed := levels[True] * 100 < levels[False]).any():
        raise RefusedFileError(
            f"{mixed.idxmax()[0]} is in thousands in one table and in units in another. Load them apart, the "
            "first with scale = 1000."
        )


def _description(tables: list[Figures], grids: list[Grid], names: Names) -> dict[str, Any]:
    """What all the tables have in common.

    Sheets named for years or months come and go, and are not pinned.
    """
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
        shared = {
            key: value
            for key, value in shared.items()
            if key not in ("header_rows", "month_column", "value_columns")
        }
    found = {"sheet": sheets if pinned else None} | shared | {"series_columns": names.key_titles}
    return {key: value for key, value in found.items() if value}


def _show(rows: pd.DataFrame) -> list[str]:
    cells = {
        "sheet": rows.sheet.astype("str").replace("", None),
        "series": rows.series,
        "month": rows.month.dt.strftime("%Y-%m"),
        "value": rows.value,
    }
    return as_text(cells)


def _with_rejected_starts(rows: pd.DataFrame, rejected: pd.DataFrame) -> pd.DataFrame:
    """A total waits for a part with a gap, but not for one that has not begun.

    So a rejected figure that would have begun its series stays, as a suppressed month.
    """
    placed = rejected[rejected.series.notna() & rejected.month.dt.year.between(1900, 2100)]
    if placed.empty:
        return rows
    starts = placed[placed.month < placed.place.map(rows.groupby("place").month.min())]
    starts = starts.drop_duplicates(MONTH_KEY).assign(value=np.nan, flag=REJECTED_FLAG)
    return pd.concat([rows, starts]).sort_index()


def _assemble(
    rows: pd.DataFrame,
    rejected: pd.DataFrame,
    *,
    dimensions: pd.DataFrame | None,
    name: str,
    layout: Layout,
) -> tuple[Panel, date | None, list[str]]:
    if rows.value.isna().all():
        raise RefusedFileError("it holds no figures, only marks for missing ones. Download it again later.")
    rows = _with_rejected_starts(rows, rejected)
    template = frequency.template_months(rows)
    panel = keeping(Panel(rows[OBSERVATION_COLUMNS], dimensions), ~template)
    notes = []
    if template.any():
        notes.append(
            f"Left out the months from {rows.month[template].min():%Y-%m}, whose only figures are empty sums."
        )
    day = layout.exported_on or max(days_in_name(name), default=None)
    if day and not layout.known_in_advance and is_in_progress(panel.observations, day):
        panel, on_unfinished = without_unfinished_months(panel, day)
        notes += on_unfinished
    if len(rejected):
        cells = listing(
            " ".join(filter(None, pair)) or "a row"
            for pair in zip(
                rejected.series.fillna(""), rejected.month.dt.strftime("%Y-%m").fillna(""), strict=True
            )
        )
        notes.append(
            f"Rejected figures count as missing, never as zero, and so do sums that need them: {cells}."
        )
    observations = panel.observations
    last_month = None if layout.known_in_advance else observations.month[observations.value.notna()].max()
    return panel, layout.exported_on or arrivals_release_date(name, last_month), notes
