"""Series that seem renamed, split or merged, and the aliases that would join their history."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.sources.aliases import SEPARATOR
from guestcast.wording import listing

# How far a new name's figures may be from the old name's, as factors.
COPY_TOLERANCE = 1.005  # in the same months, where nothing else links the two
REVISION_TOLERANCE = 1.05  # in the same months, where the old name was due in the file
LEVEL_TOLERANCE = 1.6  # a year apart, where the new name begins as the old one ends
FEWEST_SHARED_MONTHS = 3
DISTINCTIVE_VALUE = 100  # from this size on, two figures are seldom equal by chance
MOST_PARTS = 6
MOST_COMPARED = 200  # the largest of the series that ended
SMALLEST_NOTED = 50
MOST_NOTES = 10


@dataclass(frozen=True)
class Rename:
    """The names of what seems to be one series, before and after."""

    old: tuple[str, ...]
    new: tuple[str, ...]

    def advice(self) -> str:
        """Return a sentence that ends in the lines to add to guestcast.toml."""
        if len(self.new) > 1:
            change, aliases = "split into", dict.fromkeys(self.new, self.old[0])
        else:
            change, aliases = (
                "merged into" if self.old[1:] else "renamed",
                dict.fromkeys(self.old, self.new[0]),
            )
        lines = (alias_line(name, target) for name, target in aliases.items())
        return (
            f"{listing(self.old, MOST_PARTS)} may have been {change} {listing(self.new, MOST_PARTS)}. "
            f"To keep one history, add: {' and '.join(lines)}"
        )


def rename_notes(observations: pd.DataFrame) -> list[str]:
    """Return the advice for each series of one file that ends where another takes over."""
    rows = observations[observations.measure == observations.measure.iloc[0]]
    (index, names), (columns, months) = pd.factorize(rows.series), pd.factorize(rows.month, sort=True)
    values = np.full((len(names), len(months)), np.nan)
    values[index, columns] = rows.value
    table = pd.DataFrame(values, names, months).dropna(axis=1, how="all")
    ended, begun = (table[table.iloc[:, edge].isna()] for edge in (-1, 0))
    return [rename.advice() for rename in find_renames(ended, begun, (), SMALLEST_NOTED)[:MOST_NOTES]]


def find_renames(old: pd.DataFrame, new: pd.DataFrame, due: Collection[str], smallest: float) -> list[Rename]:
    """Match the series that have ended with those that have begun.

    Both frames have a row per series and the same months as columns. `due` are the old names that the file
    was expected to list. A series under `smallest` a month is matched only by figures of the same months.
    """
    old, new = (table[(table > 0).any(axis=1)] for table in (old, new))
    if old.empty or new.empty:
        return []
    old = old.loc[old.mean(axis=1).nlargest(MOST_COMPARED).index]
    groups = [(name,) for name in old.index] + [tuple(old.index)] * (1 < len(old) <= MOST_PARTS)
    matches = [
        (distance, Rename(names, successors))
        for names in groups
        for distance, successors in _distances(
            old.loc[list(names)].sum(skipna=False).dropna(),
            _with_shared_labels(new[~new.index.isin(names)], names[0]),
            names[0] in due,
            smallest,
        )
        if distance <= 1 and 1 in (len(names), len(successors))
    ]
    renames, taken = [], set[str]()
    for _, rename in sorted(matches, key=lambda match: match[0]):
        if taken.isdisjoint(rename.old + rename.new):
            # A name that ends before the old one is a slip of the pen, and gives way to it.
            is_slip = new.loc[rename.new[0]].last_valid_index() < old.loc[rename.old[0]].last_valid_index()
            renames.append(Rename(rename.new, rename.old) if is_slip else rename)
            taken.update(rename.old + rename.new)
    return renames


def _with_shared_labels(new: pd.DataFrame, name: str) -> pd.DataFrame:
    """The new series that share a label with `name`, as `Japan / Beach` with `Japan / Holiday`; or all."""
    if SEPARATOR not in name:
        return new
    labels = set(name.split(SEPARATOR))
    is_akin = [not labels.isdisjoint(other.split(SEPARATOR)) for other in new.index]
    return new[is_akin] if any(is_akin) else new


def _distances(
    history: pd.Series, new: pd.DataFrame, is_due: bool, smallest: float
) -> Iterator[tuple[float, tuple[str, ...]]]:
    """Yield the nearest successors of a series, each with its distance as a share of the tolerance."""
    if history.empty:
        return
    last, shared = history.index[-1], new[history.index[history > 0]]
    is_copy = (shared == history[shared.columns]) & (shared >= DISTINCTIVE_VALUE)
    overlaps = (shared.count(axis=1) >= FEWEST_SHARED_MONTHS) | (is_copy.any(axis=1) & is_due)
    if len(rivals := _with_sum(shared[overlaps])):
        gaps = np.log((rivals / history[shared.columns]).clip(lower=1e-9)).abs().median(axis=1)
        yield gaps.min() / np.log(REVISION_TOLERANCE if is_due else COPY_TOLERANCE), gaps.idxmin()
    after = new.loc[:, last + pd.DateOffset(months=1) : last + pd.DateOffset(months=12)]
    level = history.iloc[-12:].mean()
    if after.columns.empty or level < smallest:
        return
    takes_over = after.iloc[:, 0].notna() & (new.loc[:, :last].count(axis=1) < FEWEST_SHARED_MONTHS)
    if len(rivals := _with_sum(after[takes_over])):
        year_before = history.reindex(after.columns - pd.DateOffset(years=1)).fillna(level).to_numpy()
        gaps = np.log((rivals.sum(axis=1) + 1) / ((rivals.notna() * year_before).sum(axis=1) + 1)).abs()
        yield gaps.min() / np.log(LEVEL_TOLERANCE), gaps.idxmin()


def _with_sum(table: pd.DataFrame) -> pd.DataFrame:
    """Each series, and their sum if they are few enough to be a split. The labels are tuples of names."""
    labels, values = [(name,) for name in table.index], table.to_numpy()
    if 1 < len(table) <= MOST_PARTS:
        labels, values = [*labels, tuple(table.index)], np.vstack([values, values.sum(axis=0)])
    return pd.DataFrame(values, pd.Index(labels, tupleize_cols=False), table.columns).dropna(how="all")


def alias_line(name: str, target: str) -> str:
    """Return the line of guestcast.toml that puts the figures of `name` under `target`."""
    return f"aliases.{json.dumps(name, ensure_ascii=False)} = {json.dumps(target, ensure_ascii=False)}"
