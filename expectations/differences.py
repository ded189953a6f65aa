"""What a file of statistics would add to the stored figures, restate or leave out.

The result has a row for each such figure. Its further columns size the change that the figure is part of,
and `expectations.limits` says how large each may be.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY
from guestcast.measures import Measure, measure_named
from guestcast.settings.source import Source
from guestcast.sources.aliases import SEPARATOR
from guestcast.sources.renames import DISTINCTIVE_VALUE, Rename, find_renames
from guestcast.sources.rules import REJECTED_FLAG

# A count may be revised by this much however small it is: 2 visitors may well become 20.
NOTICEABLE_COUNT = 20
PROVISIONAL_MONTHS = 3
# A series, or one figure's change, matters by itself from this share of its month.
MATERIAL_SHARE = 0.01
# In a collapse, revisions are weighed against this share of a usual month.
SMALLEST_MONTH_SHARE = 0.1
# A revision corrects an outlier if it takes a figure from beyond the first factor of the year before to
# within the second.
OUTLIER_FACTOR, USUAL_FACTOR = 1.8, 1.3
MOST_CORRECTIONS = 3  # in one month: a figure, its subtotal and its total
# How near to a power of ten a change of unit is, in powers: where the month is stored, and where it is new.
RESTATED_UNIT_TOLERANCE, NEW_UNIT_TOLERANCE = 0.03, 0.15
SHIFTS = (1, -1, 12, -12)
# An exact copy of another month is no chance in this many figures of a month, or of a series.
FEWEST_COPIES = {"month": 3, "row": 6}


@dataclass(frozen=True)
class StoredAndOffered:
    """The stored figures and a file's, as matrices with a row for each series and measure."""

    keys: pd.DataFrame  # series, measure
    months: pd.DatetimeIndex
    stored: np.ndarray
    new: np.ndarray
    listed: np.ndarray  # where the file has a figure, or a mark that suppresses one

    @cached_property
    def volumes(self) -> pd.DataFrame:
        """The sum of the stored figures, with a row for each measure and a column for each month."""
        sums = pd.DataFrame(self.stored, copy=False).groupby(self.keys.measure).sum(min_count=1)
        return sums.clip(lower=SMALLEST_MONTH_SHARE * sums.median(axis=1), axis=0)

    @cached_property
    def stored_columns(self) -> np.ndarray:
        """The positions of the months that have a stored figure."""
        return _filled(self.stored, axis=0)

    def before(self, cells: pd.DataFrame, months: int, values: np.ndarray | None = None) -> np.ndarray:
        """Return the stored figure, or that of `values`, so many months before each of the cells, or NaN."""
        numbers = self.months.to_numpy("datetime64[M]").astype(int)
        columns = pd.Index(numbers).get_indexer(numbers - months)[cells.column]
        return np.where(columns >= 0, (self.stored if values is None else values)[cells.row, columns], np.nan)

    def cells(self, rows: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
        """Return the two figures at each of these positions, with their series, measure and month."""
        figures = {"stored": self.stored[rows, columns], "value": self.new[rows, columns]}
        keys = self.keys.take(rows).reset_index(drop=True)
        return keys.assign(month=self.months[columns], **figures, row=rows, column=columns)


def panel_differences(
    stored: pd.DataFrame,
    new: pd.DataFrame,
    source: Source,
    measures: Mapping[str, Measure],
    files: Sequence[frozenset[str]],
) -> pd.DataFrame:
    """Compare a file's observations with the stored ones, and return a row for each figure that differs.

    `files` has the series that each earlier file listed, which tell what this one should list.
    """
    both = _compare(stored, new)
    changed = both.listed & (both.stored != both.new) & ~(np.isnan(both.stored) & np.isnan(both.new))
    cells = both.cells(*np.nonzero(changed))
    cells["year_before"] = both.before(cells, 12)
    cells["change"] = cells.value / cells.stored - 1
    cells["change_on_year"] = cells.value / cells.year_before - 1
    if not len(both.stored_columns):
        return cells
    kinds = {name: measure_named(name, measures).kind for name in both.keys.measure.unique()}
    kind = cells.measure.map(kinds)
    cells = cells.assign(
        **_restatements(both, cells, kind != "ratio", source.max_revision_percent),
        **_changes_of_unit(both, cells),
        months_shifted=_months_shifted(both, cells[kind == "flow"]),
    )
    due = _due_series(both, files, source.partial_files)
    missing = pd.DataFrame() if source.partial_files else _missing(both, due)
    return pd.concat([cells, missing, _renamed(both, due), _renamed_measure(both)], ignore_index=True)


def _compare(stored: pd.DataFrame, new: pd.DataFrame) -> StoredAndOffered:
    if (rejected := new.flag == REJECTED_FLAG).any():  # such a figure replaces no stored one
        new = new[~rejected]
    (own_keys, own_rows), (stored_keys, stored_rows) = _distinct_keys(new), _distinct_keys(stored)
    keys = own_keys.union(stored_keys, sort=False)
    months = pd.DatetimeIndex(new.month.unique()).union(pd.DatetimeIndex(stored.month.unique())).sort_values()
    in_file = keys.get_indexer(own_keys)[own_rows], months.get_indexer(new.month)
    in_store = keys.get_indexer(stored_keys)[stored_rows], months.get_indexer(stored.month)
    before, after = np.full((2, len(keys), len(months)), np.nan)
    listed = np.zeros(before.shape, bool)
    before[in_store], after[in_file], listed[in_file] = stored.value, new.value, True
    return StoredAndOffered(keys.to_frame(index=False), months, before, after, listed)


def _distinct_keys(observations: pd.DataFrame) -> tuple[pd.MultiIndex, np.ndarray]:
    """The pairs of series and measure, and the position among them of each row's."""
    (series, names), (measure, measures) = (pd.factorize(observations[name]) for name in SERIES_KEY)
    rows, pairs = pd.factorize(series * len(measures) + measure)
    return pd.MultiIndex([names, measures], np.divmod(pairs, len(measures) or 1), names=SERIES_KEY), rows


def _filled(values: np.ndarray, axis: int) -> np.ndarray:
    return np.flatnonzero(~np.isnan(values).all(axis=axis))


def _restatements(
    both: StoredAndOffered, cells: pd.DataFrame, may_be_count: pd.Series, percent: float
) -> dict[str, pd.Series]:
    """How much of its month, of its series and of itself each figure restates. Suppressing one counts."""
    amount = (cells.value.fillna(0) - cells.stored).abs()
    amount = amount.mask(may_be_count & (cells.stored % 1 == 0) & (amount <= NOTICEABLE_COUNT), 0)
    months_restated = (amount > cells.stored * percent / 100).groupby(cells.row).transform("sum")
    was_outlier = _factor(cells.stored, cells.year_before) > OUTLIER_FACTOR
    corrects = was_outlier & (_factor(cells.value, cells.year_before) < USUAL_FACTOR)
    # Where a whole month is far from the year before, it was a shock and no typing error.
    in_month = corrects.groupby([cells.measure, cells.column]).transform("sum")
    amount = amount.mask(corrects & (in_month <= MOST_CORRECTIONS), 0)
    volume = both.volumes.to_numpy()[both.volumes.index.get_indexer(cells.measure), cells.column]
    of_month = 100 * amount.groupby([cells.measure, cells.column]).transform("sum") / volume
    # The latest months are revised most, by the release that brings the next.
    newest = both.stored_columns[-PROVISIONAL_MONTHS:]
    is_provisional = (cells.column >= newest[0]) & (cells.column[cells.value.notna()].max() > newest[-1])
    is_restated = amount > 0
    return {
        "month_restated_percent": of_month.where(is_restated & ~is_provisional),
        "provisional_month_restated_percent": of_month.where(is_restated & is_provisional),
        "months_restated_in_series": months_restated.where(is_restated),
        "restated_by_factor": _factor(cells.value, cells.stored).where(amount > MATERIAL_SHARE * volume),
    }


def _factor(one: pd.Series, other: pd.Series) -> pd.Series:
    return np.maximum(one / other, other / one).clip(upper=1e15)


def _changes_of_unit(both: StoredAndOffered, cells: pd.DataFrame) -> dict[str, pd.Series]:
    """The power of ten by which each month is off, and how far a new figure is above its series' record.

    A collapse can be of any depth, so a new month counts as off only where it is a thousandth both of the
    year before and of what the month before led one to expect.
    """

    def power_of(ratios: pd.Series, tolerance: float) -> pd.Series:
        usable = ratios.where((ratios > 0) & (ratios < np.inf))
        powers = np.log10(usable).groupby([cells.measure, cells.column]).transform("median")
        return powers.round().where((powers - powers.round()).abs() <= tolerance)

    added = cells.value.where(cells.stored.isna())
    merged = np.where(both.listed, both.new, both.stored)
    latest = both.stored[cells.row, both.stored_columns[-1]]
    month_before = pd.Series(both.before(cells, 1, merged)).fillna(pd.Series(latest))
    usual = cells.year_before.fillna(month_before)
    expected = (cells.year_before * month_before / both.before(cells, 13)).fillna(usual)
    record = pd.Series(np.fmax.reduce(both.stored, axis=1)[cells.row])
    above_record = added / record.where(record >= NOTICEABLE_COUNT)
    new_power = power_of(added / usual, NEW_UNIT_TOLERANCE)
    is_implausible = (new_power <= -3) | (above_record.groupby(cells.column).transform("median") > 2)
    is_off = is_implausible & (new_power == power_of(added / expected, NEW_UNIT_TOLERANCE))
    # A month with only a few figures changed holds corrections, whatever their size.
    in_file = pd.DataFrame(both.new > 0).groupby(both.keys.measure).sum()
    figures = in_file.to_numpy()[in_file.index.get_indexer(cells.measure), cells.column]
    is_whole = cells.groupby(["measure", "column"]).stored.transform("count") > figures / 2
    restated_power = power_of(cells.value / cells.stored, RESTATED_UNIT_TOLERANCE)
    is_repeated = restated_power.notna().groupby(cells.measure).transform("sum") >= FEWEST_COPIES["month"]
    typical_month = both.volumes.median(axis=1)[cells.measure].to_numpy()
    return {
        "powers_of_ten": restated_power.where(is_whole & is_repeated).fillna(new_power.where(is_off)),
        "above_record_by_factor": above_record.where(added > typical_month),
    }


def _months_shifted(both: StoredAndOffered, cells: pd.DataFrame) -> pd.Series:
    """By how many months the figures of a whole month or series are a copy of stored ones."""
    shifted = pd.Series(np.nan, cells.index)
    for shift in SHIFTS:
        original, earlier = (both.before(cells, shift * times) for times in (1, 2))
        # A series that has repeated itself before may do so again.
        is_copy = (cells.value == original) & (original >= DISTINCTIVE_VALUE) & (abs(original - earlier) > 0)
        for key, fewest in FEWEST_COPIES.items() if is_copy.any() else ():
            copies = is_copy.groupby(cells[key])
            shifted[is_copy & (copies.transform("sum") >= fewest) & (copies.transform("mean") > 0.5)] = shift
    # The month that is due, under last year's date.
    in_file, due = both.months[_filled(both.new, axis=0)], both.months[both.stored_columns[-1]]
    if list(in_file) == [due - pd.DateOffset(months=11)] and cells.change.count() > both.listed.sum() / 2:
        shifted[cells.change.notna()] = -12
    return shifted


def _due_series(both: StoredAndOffered, files: Sequence[frozenset[str]], is_part: bool) -> frozenset[str]:
    """The series that the file should list: those that have come in one file with any of its own.

    A file that shares none should list them all, unless it is a part, or one more file of one market.
    """
    own = frozenset(both.keys.series[both.listed.any(axis=1)])
    if related := [names for names in files if names & own]:
        return frozenset[str]().union(*related)
    one_each = all(len({name.partition(SEPARATOR)[0] for name in names}) == 1 for names in (own, *files))
    is_further_market = one_each and both.listed[:, both.stored_columns].any()
    return frozenset() if is_part or is_further_market else frozenset[str]().union(*files)


def _missing(both: StoredAndOffered, due: frozenset[str]) -> pd.DataFrame:
    """The due series that were on time and that the file does not list, at their latest stored month."""
    in_file, is_stored = both.listed.any(axis=1), ~np.isnan(both.stored).all(axis=1)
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


def _renamed(both: StoredAndOffered, due: frozenset[str]) -> pd.DataFrame:
    """The new series that would count a stored one twice, with the advice for each."""
    is_new = np.isnan(both.stored).all(axis=1)
    stops_early = np.isnan(both.new[:, _filled(both.new, axis=0)[-1:]]).all(axis=1)
    # A series may have given way in some months only, if some of the file's rows spell it otherwise.
    has_gap = (~both.listed & ~np.isnan(both.stored))[:, both.listed[is_new].any(axis=0)].any(axis=1)
    renames: dict[Rename, str] = {}
    for measure in both.keys.measure[is_new].unique():
        own = (both.keys.measure == measure).to_numpy()
        ended, begun = own & ~is_new & (has_gap | stops_early), own & is_new
        old, new = (
            pd.DataFrame(values[rows], both.keys.series[rows], both.months)
            for values, rows in ((both.stored, ended), (both.new, begun))
        )
        smallest = MATERIAL_SHARE * both.volumes.loc[measure].iloc[both.stored_columns[-12:]].mean()
        # A series that comes in other files may just be late, so only a copy of its figures shows a rename.
        found = find_renames(old[old.index.isin(due)], new, due, smallest)
        renames |= dict.fromkeys(found + find_renames(old[~old.index.isin(due)], new, (), np.inf), measure)
    rows = [(rename.new[0], measure, rename.advice()) for rename, measure in renames.items()]
    return pd.DataFrame(rows, columns=["series", "measure", "rename"], dtype="str")


def _renamed_measure(both: StoredAndOffered) -> pd.DataFrame:
    """A file with none of the stored measures adds a further one, unless it copies or continues theirs."""
    in_file = both.listed.any(axis=1)
    if both.keys.measure[in_file].isin(both.keys.measure[~np.isnan(both.stored).all(axis=1)]).any():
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
