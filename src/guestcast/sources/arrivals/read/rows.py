"""From named records to one row for each series, measure and month."""

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, SERIES_KEY
from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources import limits
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Field
from guestcast.sources.arrivals.layout import FINAL, PROVISIONAL, REVISED, UNSTATED, Layout
from guestcast.sources.arrivals.read import refusals, remarks
from guestcast.sources.arrivals.read.joining import Cells
from guestcast.sources.cells.headers import is_among
from guestcast.sources.draft import spread
from guestcast.vocabulary import Words

FINAL_NAMES = ("series", "measure")
# Statistical packages fill a missing figure's field with nines.
MISSING_CODES, FAR_ABOVE = [10.0**digits - 1 for digits in range(4, 13)], 3
FLAGGED = {
    PROVISIONAL: Words(whole=f"[pe]|{words.STAGES[PROVISIONAL]}"),
    REVISED: Words(whole=f"r|{words.STAGES[REVISED]}"),
    FINAL: Words(whole=words.STAGES[FINAL]),
}


def named_rows(cells: Cells, series: np.ndarray, measure: Field, layout: Layout) -> pd.DataFrame:
    """Return the records with the names of their combinations, in the file's order of series and by month.

    `place` numbers each pair of a series and a measure, and `month_number` counts months from year 0.
    """
    records, measures = cells.records, measure.texts
    places = pd.MultiIndex.from_arrays([series, measures]).factorize()[0].astype(np.int32)
    limits.SERIES.enforce(int(places.max()) + 1)
    rows = records.rename(columns={"month": "month_number"}).assign(place=places[records.combination])
    steps, months = np.diff(rows.place), np.diff(rows.month_number)
    if ((steps < 0) | ((steps == 0) & (months < 0))).any():
        order = refusals.by_series_and_month(rows.place.to_numpy(), rows.month_number.to_numpy())
        rows = rows.take(order).reset_index(drop=True)
        refusals.refuse_mistyped_year(rows, order)
    refusals.refuse_stray_last_month(rows)
    at, numbers = rows.pop("combination").to_numpy(), rows.month_number.to_numpy()
    # The last entry, which -1 picks, is for a month that cannot be read.
    calendar = np.append(np.datetime64("0000-01") + np.arange(numbers.max() + 1), np.datetime64("NaT", "M"))
    rows = rows.assign(
        series=spread(pd.Series(series, dtype="str").replace("", None), at),
        measure=spread(pd.Series(measures, dtype="str"), at),
        month=calendar.astype("datetime64[us]")[numbers],
    )
    refusals.refuse_one_off_names(rows, layout.key)
    refusals.refuse_unless_monthly(numbers)
    return rows


def filtered_by_name(rows: pd.DataFrame, source: Source, used: set[str]) -> pd.DataFrame:
    """Apply the filters on `series` and `measure`, unless a column of that name has `used` them."""
    for filters, wanted in ((source.keep, True), (source.drop, False)):
        for name in (name for name in FINAL_NAMES if name in filters and name not in used):
            positions, labels = pd.factorize(rows[name].fillna(""))
            rows = rows[is_among(labels, filters[name])[positions] == wanted]
    if rows.empty:
        raise RefusedFileError("the filters in `keep` and `drop` leave nothing of it. Correct them.")
    return rows


def without_stray_percentages(rows: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Mark as unreadable the figures with a percent sign whose measure is not in percent."""
    in_percent = [
        name for name, one in layout.measures.items() if (one.kind, one.unit) == ("ratio", "percent")
    ]
    if not rows.percent.any() or not (stray := rows.percent & ~rows.measure.isin(in_percent)).any():
        return rows
    reasons = rows.value[stray].map('"{:g}%" is not a number'.format).astype("str")
    return rows.assign(unreadable=rows.unreadable.fillna(reasons), value=rows.value.mask(stray))


def without_empty_dashes(rows: pd.DataFrame, layout: Layout) -> tuple[pd.DataFrame, list[tuple[str, str]]]:
    """Drop the dashes that are no zeros: in a ratio, a month not yet filled in, or a market never counted.

    Also return the series and measures of the layout's `only_dashes` that still have nothing else.
    """
    if not layout.only_dashes and not rows.dash.any():
        return rows, []
    only_dashes = rows.groupby(SERIES_KEY).dash.all()
    # The file that first shows dashes to be zeros also shows which markets were never counted.
    uncounted = {*layout.only_dashes, *(() if layout.dash_is_zero else only_dashes.index)}
    uncounted -= set(only_dashes.index[~only_dashes])
    counted = rows[rows.value > 0]
    is_zero = rows.month.between(counted.month.min(), counted.month.max())
    is_zero &= rows.measure.isin([name for name, one in layout.measures.items() if one.kind != "ratio"])
    is_zero &= ~pd.MultiIndex.from_frame(rows[SERIES_KEY]).isin(uncounted)
    return rows[~rows.dash | is_zero], sorted(uncounted)


def one_row_a_month(
    rows: pd.DataFrame, source: Source, titled_cumulative: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Return each month's own actual figure, once, and notes. Series that are not monthly refuse the file."""
    rows, notes = (rows, []) if source.known_in_advance else remarks.only_actuals(rows)
    rows = _monthly(_without_repeats(_without_missing_codes(rows)), source, titled_cumulative)
    refusals.refuse_odd_series(rows, may_be_cumulative=source.cumulative is None)
    return rows, notes


def _without_missing_codes(rows: pd.DataFrame) -> pd.DataFrame:
    """Mark as unreadable a figure such as 999999 that is far above the rest of its series."""
    suspects = rows[np.isin(rows.value.to_numpy(), MISSING_CODES)]
    if suspects.empty:
        return rows
    others = rows[rows.place.isin(suspects.place)].drop(suspects.index)
    largest = suspects.place.map(others.groupby("place").value.max())
    codes = suspects.value[suspects.value > FAR_ABOVE * largest]
    reasons = codes.map('"{:.0f}" seems to be a code for a missing figure'.format).astype("str")
    return rows.assign(
        unreadable=rows.unreadable.fillna(reasons), value=rows.value.mask(rows.index.isin(codes.index))
    )


def _without_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep one row for each month: a figure before a mark, and a final one before a provisional one.

    The same figure twice is harmless. Two figures of one stage cannot be settled, and refuse the file.
    """
    same = (np.diff(rows.place) == 0) & (np.diff(rows.month_number) == 0)
    if not same.any():
        return rows
    shared = rows[np.append(same, False) | np.append(False, same)].dropna(subset=["series", "month"])
    shared = shared[shared.unreadable.isna()]
    flagged = shared.flag.map(_stage_of_flag, na_action="ignore").fillna(UNSTATED)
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


def _stage_of_flag(flag: str) -> int:
    return next((stage for stage, test in FLAGGED.items() if test(flag)), UNSTATED)


def _where(row: pd.Series) -> str:
    return f'sheet "{row.sheet}", line {row.line}' if row.sheet else f"line {row.line}"


def _monthly(rows: pd.DataFrame, source: Source, titled_cumulative: bool) -> pd.DataFrame:
    """Each month's own figures. Running totals are refused, or taken apart if a setting says so."""
    if source.cumulative is False:
        return rows
    place, months, values = (rows[name].to_numpy() for name in ("place", "month_number", "value"))
    start = refusals.first_month_if_cumulative(place, months, values, titled_cumulative)
    if source.cumulative:
        return refusals.month_by_month(rows, start or 0)
    if start is not None:
        raise RefusedFileError(
            "its figures rise through each year as cumulative, year-to-date totals do. Add cumulative = "
            "true to take each month's difference, or cumulative = false if they are monthly."
        )
    return rows
