"""From named records to one row for each series, measure and month."""

from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, SERIES_KEY
from guestcast.errors import RefusedFileError
from guestcast.measures import Measure
from guestcast.settings.layout import Layout
from guestcast.sources import limits
from guestcast.sources.arrivals import frequency
from guestcast.sources.arrivals.stages import PROVISIONAL, UNSTATED, stage_of_flag
from guestcast.sources.cells.headers import is_among
from guestcast.sources.draft import spread
from guestcast.sources.remembered import Remembered

FINAL_NAMES = ("series", "measure")


def named_rows(records: pd.DataFrame, series: np.ndarray, measures: np.ndarray) -> pd.DataFrame:
    """Return the records with the names of their combinations, in the file's order of series and by month.

    `place` numbers each pair of a series and a measure, and `month_number` counts months from year 0.
    """
    places = pd.MultiIndex.from_arrays([series, measures]).factorize()[0].astype(np.int32)
    limits.SERIES.enforce(int(places.max()) + 1)
    rows = records.rename(columns={"month": "month_number"}).assign(place=places[records.combination])
    steps, months = np.diff(rows.place), np.diff(rows.month_number)
    if ((steps < 0) | ((steps == 0) & (months < 0))).any():
        order = frequency.by_series_and_month(rows.place.to_numpy(), rows.month_number.to_numpy())
        rows = rows.take(order).reset_index(drop=True)
    at, numbers = rows.pop("combination").to_numpy(), rows.month_number.to_numpy()
    # The last entry, which -1 picks, is for a month that cannot be read.
    calendar = np.append(np.datetime64("0000-01") + np.arange(numbers.max() + 1), np.datetime64("NaT", "M"))
    return rows.assign(
        series=spread(pd.Series(series, dtype="str").replace("", None), at),
        measure=spread(pd.Series(measures, dtype="str"), at),
        month=calendar.astype("datetime64[us]")[numbers],
    )


def filtered_by_name(rows: pd.DataFrame, layout: Layout, used: set[str]) -> pd.DataFrame:
    """Apply the filters on `series` and `measure`, unless a column of that name has `used` them."""
    for filters, wanted in ((layout.keep, True), (layout.drop, False)):
        for name in (name for name in FINAL_NAMES if name in filters and name not in used):
            positions, labels = pd.factorize(rows[name].fillna(""))
            rows = rows[is_among(labels, filters[name])[positions] == wanted]
    if rows.empty:
        raise RefusedFileError("the filters in `keep` and `drop` leave nothing of it. Correct them.")
    return rows


def with_percentages_placed(
    rows: pd.DataFrame, measures: dict[str, Measure]
) -> tuple[pd.DataFrame, dict[str, Measure]]:
    """Return the rows and measures, with a percent sign as a ratio's unit and a mistake in a count."""
    signed = set(rows.measure[rows.percent])
    ratios = {
        name: replace(one, unit="percent")
        for name, one in measures.items()
        if name in signed and one.kind == "ratio"
    }
    if (misplaced := rows.percent & ~rows.measure.isin(ratios)).any():
        reasons = rows.value[misplaced].map('"{:g}%" is not a number'.format).astype("str")
        rows = rows.assign(unreadable=rows.unreadable.fillna(reasons), value=rows.value.mask(misplaced))
    return rows, measures | ratios


def without_empty_dashes(
    rows: pd.DataFrame, measures: dict[str, Measure], remembered: Remembered
) -> tuple[pd.DataFrame, list[list[str]]]:
    """Drop the dashes that are no zeros: in a ratio, a month not yet filled in, or a market never counted.

    Also return each series and measure that has had nothing but dashes. A later file may be too short to
    tell such a market from one that had no visitors that month.
    """
    uncounted = {tuple(key) for key in remembered.get("only_dashes", ())}
    if not uncounted and not rows.dash.any():
        return rows, []
    only_dashes = rows.groupby(SERIES_KEY).dash.all()
    if not remembered.get("dash_is_zero"):
        uncounted |= set(only_dashes.index)
    uncounted -= set(only_dashes.index[~only_dashes])
    counted = rows[rows.value > 0]
    is_zero = rows.month.between(counted.month.min(), counted.month.max())
    is_zero &= rows.measure.map({name: measure.kind != "ratio" for name, measure in measures.items()})
    is_zero &= ~pd.MultiIndex.from_frame(rows[SERIES_KEY]).isin(uncounted)
    return rows[~rows.dash | is_zero], sorted(map(list, uncounted))


def without_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep one row for each month: a figure before a mark, and a final one before a provisional one.

    The same figure twice is harmless. Two figures of one stage cannot be settled, and refuse the file.
    """
    same = (np.diff(rows.place) == 0) & (np.diff(rows.month_number) == 0)
    if not same.any():
        return rows
    shared = rows[np.append(same, False) | np.append(False, same)].dropna(subset=["series", "month"])
    shared = shared[shared.unreadable.isna()]
    flagged = shared.flag.map(stage_of_flag, na_action="ignore").fillna(UNSTATED)
    stage = shared.stage.where(shared.stage != UNSTATED, flagged)
    shared = shared.assign(rank=stage.where(shared.value.notna() & ~shared.dash, PROVISIONAL - 1))
    best = shared[shared["rank"] == shared.groupby(MONTH_KEY)["rank"].transform("max")]
    figures = best.dropna(subset="value").drop_duplicates([*MONTH_KEY, "value"])
    if (clashing := figures[figures.duplicated(MONTH_KEY, keep=False)]).size:
        first, second = clashing.iloc[0], clashing.iloc[1]
        raise RefusedFileError(
            f"it has two values for {first.series} in {first.month:%Y-%m}: {first.value:,.15g} "
            f"({_where(first)}) and {second.value:,.15g} ({_where(second)}). Remove one of the duplicates; "
            "or, if they are different things, choose with `sheet`, `keep`, `series_columns` or "
            "`value_columns`."
        )
    return rows.drop(shared.index.difference(best.drop_duplicates(MONTH_KEY).index))


def _where(row: pd.Series) -> str:
    return f'sheet "{row.sheet}", line {row.line}' if row.sheet else f"line {row.line}"


def monthly(rows: pd.DataFrame, layout: Layout, titled_cumulative: bool) -> pd.DataFrame:
    """Return each month's own figures. Running totals are refused, or taken apart if a setting says so."""
    if layout.cumulative is False:
        return rows
    place, months, values = (rows[name].to_numpy() for name in ("place", "month_number", "value"))
    start = frequency.first_month_if_cumulative(place, months, values, titled_cumulative)
    if layout.cumulative:
        return frequency.month_by_month(rows, start or 0)
    if start is not None:
        raise RefusedFileError(
            "its figures rise through each year as cumulative, year-to-date totals do. Add cumulative = "
            "true to take each month's difference, or cumulative = false if they are monthly."
        )
    return rows
