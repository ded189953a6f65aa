"""What a file of statistics would add to the stored figures, restate or leave out.

The result has a row for each such figure. Its further columns size the change that the figure is part of,
and `expectations.limits` says how large each may be.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from guestcast.contracts import Panel
from guestcast.expectations.arithmetic import broken_arithmetic
from guestcast.expectations.comparison import (
    MATERIAL_SHARE,
    NOTICEABLE_COUNT,
    Comparison,
    compare,
    factor_between,
    power_of_ten,
)
from guestcast.expectations.new_figures import judge_new_figures
from guestcast.measures import measure_named
from guestcast.settings.source import Source
from guestcast.sources.aliases import SEPARATOR
from guestcast.sources.renames import DISTINCTIVE_VALUE, FEWEST_SHARED_MONTHS, Rename, find_renames

PROVISIONAL_MONTHS = 3
# A revision corrects an outlier if it takes a figure from beyond the first factor of the year before to
# within the second.
OUTLIER_FACTOR, USUAL_FACTOR = 1.8, 1.3
MOST_CORRECTIONS = 3  # in one month: a figure, its subtotal and its total
UNIT_TOLERANCE = 0.03  # in powers of ten
SHIFTS = (1, -1, 12, -12)
# An exact copy of another month is no chance in this many figures of a month, or of a series.
FEWEST_COPIES = {"month": 3, "row": 6}


def panel_differences(
    stored: Panel, new: pd.DataFrame, source: Source, files: Sequence[frozenset[str]]
) -> pd.DataFrame:
    """Compare a file's observations with the stored ones, and return a row for each figure that differs.

    `files` has the series that each earlier file listed, which tell what this one should list.
    """
    both = compare(stored.observations, new)
    changed = both.listed & (both.stored != both.new) & ~(np.isnan(both.stored) & np.isnan(both.new))
    cells = both.cells(*np.nonzero(changed))
    cells["year_before"] = both.before(cells, 12, both.stored)
    cells["change"] = cells.value / cells.stored - 1
    cells["change_on_year"] = cells.value / cells.year_before - 1
    if not len(both.stored_columns):
        return cells
    kinds = {name: measure_named(name, stored.measures).kind for name in both.keys.measure.unique()}
    cells["kind"] = cells.measure.map(kinds)
    evidence = judge_new_figures(both, cells, source.max_scale_change)
    cells = cells.assign(
        **_restatements(both, cells, source.max_revision_percent),
        powers_of_ten=_restated_powers(both, cells),
        months_shifted=_months_shifted(both, cells[cells.kind == "flow"]),
    ).combine_first(evidence)
    due = _due_series(both, files, source.partial_files)
    missing = pd.DataFrame() if source.partial_files else _missing(both, due)
    others = broken_arithmetic(both, stored, cells), _renamed(both, due), _renamed_measure(both)
    return pd.concat([cells, missing, *others], ignore_index=True)


def _restatements(both: Comparison, cells: pd.DataFrame, percent: float) -> dict[str, pd.Series]:
    """How much of its month, of its series and of itself each figure restates. Suppressing one counts."""
    amount = (cells.value.fillna(0) - cells.stored).abs()
    amount = amount.mask((cells.kind != "ratio") & (cells.stored % 1 == 0) & (amount <= NOTICEABLE_COUNT), 0)
    months_restated = (amount > cells.stored * percent / 100).groupby(cells.row).transform("sum")
    was_outlier = factor_between(cells.stored, cells.year_before) > OUTLIER_FACTOR
    corrects = was_outlier & (factor_between(cells.value, cells.year_before) < USUAL_FACTOR)
    # Where a whole month is far from the year before, it was a shock and no typing error.
    in_month = corrects.groupby([cells.measure, cells.column]).transform("sum")
    amount = amount.mask(corrects & (in_month <= MOST_CORRECTIONS), 0)
    volume = both.volumes.to_numpy()[both.volumes.index.get_indexer(cells.measure), cells.column]
    of_month = 100 * amount.groupby([cells.measure, cells.column]).transform("sum") / volume
    # The latest months are revised most, by the release that brings the next.
    newest = both.stored_columns[-PROVISIONAL_MONTHS:]
    is_provisional = (cells.column >= newest[0]) & (cells.column[cells.value.notna()].max() > newest[-1])
    is_restated, is_material = amount > 0, amount > MATERIAL_SHARE * volume
    return {
        "month_restated_percent": of_month.where(is_restated & ~is_provisional),
        "provisional_month_restated_percent": of_month.where(is_restated & is_provisional),
        "months_restated_in_series": months_restated.where(is_restated),
        "restated_by_factor": factor_between(cells.value, cells.stored).where(is_material),
    }


def _restated_powers(both: Comparison, cells: pd.DataFrame) -> pd.Series:
    """The power of ten by which each stored month is off. A few changed figures are corrections."""
    month = [cells.measure, cells.column]
    ratios = (cells.value / cells.stored).where(cells.value * cells.stored > 0)
    powers = power_of_ten(ratios.groupby(month).transform("median"), UNIT_TOLERANCE)
    in_file = pd.DataFrame(both.new > 0).groupby(both.keys.measure).sum()
    figures = in_file.to_numpy()[in_file.index.get_indexer(cells.measure), cells.column]
    is_whole = cells.stored.groupby(month).transform("count") > figures / 2
    is_repeated = powers.notna().groupby(cells.measure).transform("sum") >= FEWEST_COPIES["month"]
    return powers.where(is_whole & is_repeated)


def _months_shifted(both: Comparison, cells: pd.DataFrame) -> pd.Series:
    """By how many months the figures of a whole month or series are a copy of stored ones."""
    shifted = pd.Series(np.nan, cells.index)
    for shift in SHIFTS:
        original, earlier = (both.before(cells, shift * times, both.stored) for times in (1, 2))
        # A series that has repeated itself before may do so again.
        is_copy = (cells.value == original) & (original >= DISTINCTIVE_VALUE) & (abs(original - earlier) > 0)
        for key, fewest in FEWEST_COPIES.items() if is_copy.any() else ():
            copies = is_copy.groupby(cells[key])
            shifted[is_copy & (copies.transform("sum") >= fewest) & (copies.transform("mean") > 0.5)] = shift
    # The month that is due, under an earlier year's date: last year's, or one far from all other months.
    early = pd.Series(both.numbers[cells.column] - both.numbers[both.stored_columns[-1]] - 1, cells.index)
    is_alone = len(both.new_columns) == 1 and cells.change.count() > both.listed.sum() / 2
    is_stray = (cells.column == 0) & cells.stored.isna() & (np.diff(both.numbers[:2]) > 12).any()
    return shifted.mask((is_alone & (early == -12)) | (is_stray & (early % 12 == 0)), early)


def _due_series(both: Comparison, files: Sequence[frozenset[str]], is_part: bool) -> frozenset[str]:
    """The series that the file should list: those that have come in one file with any of its own.

    A file that shares none should list them all, unless it is a part, or one more file of one market.
    """
    own = frozenset(both.keys.series[both.listed.any(axis=1)])
    if related := [names for names in files if names & own]:
        return frozenset[str]().union(*related)
    one_each = all(len({name.partition(SEPARATOR)[0] for name in names}) == 1 for names in (own, *files))
    is_further_market = one_each and both.listed[:, both.stored_columns].any()
    return frozenset() if is_part or is_further_market else frozenset[str]().union(*files)


def _missing(both: Comparison, due: frozenset[str]) -> pd.DataFrame:
    """The due series that were on time and that the file does not list, at their latest stored month."""
    in_file, is_stored = both.listed.any(axis=1), both.record >= 0
    end, repeated = np.flatnonzero(both.listed.any(axis=0))[-1], both.listed & ~np.isnan(both.stored)
    earlier = both.stored_columns[both.stored_columns <= end]
    # Late markets may come in a file of their own, and an older file predates some of today's markets.
    fills_gaps = end <= both.stored_columns[-1] and not repeated.any()
    if fills_gaps and is_stored[in_file].mean() > 0.5:
        return pd.DataFrame()
    column = earlier[-1] if len(earlier) else both.stored_columns[0]
    is_due = both.keys.series.isin(due) & both.keys.measure.isin(both.keys.measure[in_file])
    rows = np.flatnonzero(is_due & ~np.isnan(both.stored[:, column]))
    cells, is_missing = both.cells(rows, np.full(len(rows), column)), ~both.listed[rows].any(axis=1)
    shares = cells.stored / cells.groupby("measure").stored.transform("sum")
    by_volume = 100 * shares.where(is_missing).groupby(cells.measure).transform("sum")
    # A late market is missing from a file of the newest month, but keeps its rows in a file of the history.
    has_history = repeated.any(axis=0).sum() > 1
    return cells.assign(
        series_missing_percent=100 * is_missing.sum() / max(len(rows), 1),
        volume_missing_percent=by_volume if has_history else np.nan,
    )[is_missing]


def _renamed(both: Comparison, due: frozenset[str]) -> pd.DataFrame:
    """The new series that would count a stored one twice, with the advice for each."""
    is_new = np.isnan(both.record)
    stops_early = np.isnan(both.new[:, both.new_columns[-1:]]).all(axis=1)
    # A series may have given way in some months only, if some of the file's rows spell it otherwise.
    has_gap = (~both.listed & ~np.isnan(both.stored))[:, both.listed[is_new].any(axis=0)].any(axis=1)
    # Or its newest figure may be given twice, under its name and under one with no history.
    newest, is_fresh = both.merged[:, -1], is_new & (both.listed.sum(axis=1) < FEWEST_SHARED_MONTHS)
    has_twin = np.isin(newest, newest[is_fresh]) & (newest > both.material)
    renames: dict[Rename, str] = {}
    for measure in both.keys.measure[is_new].unique():
        own = (both.keys.measure == measure).to_numpy()
        ended, begun = own & ~is_new & (has_gap | stops_early | has_twin), own & is_new
        old, new = (
            pd.DataFrame(values[rows], both.keys.series[rows], both.months)
            for values, rows in ((both.merged, ended), (both.new, begun))
        )
        # A series that comes in other files may just be late, so only a copy of its figures shows a rename.
        found = find_renames(old[old.index.isin(due)], new, due, both.material[own].min())
        renames |= dict.fromkeys(found + find_renames(old[~old.index.isin(due)], new, (), np.inf), measure)
    rows = [(rename.new[0], measure, rename.advice()) for rename, measure in renames.items()]
    return pd.DataFrame(rows, columns=["series", "measure", "rename"], dtype="str")


def _renamed_measure(both: Comparison) -> pd.DataFrame:
    """A file with none of the stored measures adds a further one, unless it copies or continues theirs."""
    measures = both.keys.measure
    if measures[both.listed.any(axis=1)].isin(measures[both.record >= 0]).any():
        return pd.DataFrame()
    old, new = (
        both.cells(*np.nonzero(values > 0)).assign(figure=values[values > 0])
        for values in (both.stored, both.new)
    )
    shared = old.merge(new, on=["series", "month"], suffixes=("", "_new"))
    if new.empty or (len(shared) and not (shared.figure == shared.figure_new).mean() > 0.5):
        return pd.DataFrame()
    stored, name = old.measure.iloc[0], new.measure.iloc[0]
    advice = (
        f'Its {name} may be the stored {stored}. If so, name them as before, or add: measure = "{stored}"'
    )
    return pd.DataFrame({"series": [new.series.iloc[0]], "measure": name, "rename": advice})
