"""A file's dimension columns as axes: columns that nest share one, and the rest cross."""

from collections import Counter

import numpy as np
import pandas as pd

from guestcast.hierarchy import names
from guestcast.hierarchy.axis import Axis
from guestcast.sources.aliases import SEPARATOR

# A label such as `Other` may recur under several parents without making two columns cross.
SHARE_WITH_ONE_PARENT = 0.7


def axes_of(
    series: pd.Series, dimensions: pd.DataFrame | None, never_sum: list[str]
) -> tuple[list[Axis], np.ndarray, bool]:
    """Return the axes, each series' member on each, and whether they come from columns and not names."""
    from_columns = dimensions is not None
    table = _varying_columns(series, dimensions if from_columns else _columns_in_names(series))
    if table.shape[1] and table.duplicated().any():
        # The columns only describe the series, as a region does a market.
        table = table.assign(series=series.to_numpy())
    if table.shape[1] > 1:
        built = [_axis(table[columns], never_sum) for columns in _families(table)]
        members = np.column_stack([members for _, members in built])
        if not pd.DataFrame(members).duplicated().any():
            return [axis for axis, _ in built], members, from_columns
    if table.shape[1] != 1:
        return [Axis("series", series.tolist())], np.arange(len(series))[:, None], False
    # The one column that varies says `TOTAL` more plainly than a name that repeats all the constant ones.
    axis, members = _axis(table, never_sum)
    return [axis], members[:, None], False


def _columns_in_names(series: pd.Series) -> pd.DataFrame | None:
    """The columns in names such as `Holiday / All ports`, if all have as many and some say a total."""
    steps = series.str.split(SEPARATOR, expand=True, regex=False).add_prefix("name ")
    if steps.shape[1] < 2 or steps.isna().any(axis=None):
        return None
    labels = pd.unique(steps.to_numpy().ravel())
    has_totals = any(names.says_total(label) or names.says_bloc(label) for label in labels)
    return steps.assign(series=series) if has_totals else None


def _varying_columns(series: pd.Series, dimensions: pd.DataFrame | None) -> pd.DataFrame:
    if dimensions is None or not series.isin(dimensions["series"]).all():
        return pd.DataFrame()
    table = dimensions.drop_duplicates("series").set_index("series").loc[series].fillna("").astype(str)
    # A code and its label divide the series in the same way, and one of them is enough.
    divisions = {table[column].factorize()[0].tobytes(): column for column in table}
    return table[[column for column in divisions.values() if table[column].nunique() > 1]]


def _families(table: pd.DataFrame) -> list[list[str]]:
    """Each column with the coarser ones that it determines, coarsest first."""
    counts = table.nunique()
    families: list[list[str]] = []
    for column in sorted(table.columns, key=lambda name: -counts[name]):
        family = next((family for family in families if _nests(table[family[-1]], table[column])), None)
        if family is None:
            families.append([column])
        else:
            family.insert(0, column)
    return sorted(families, key=lambda family: min(map(table.columns.get_loc, family)))


def _nests(fine: pd.Series, coarse: pd.Series) -> bool:
    detailed = ~(_is_total(fine) | _is_total(coarse))
    # A label that is also totalled over the other column crosses it, however few of the cells are listed.
    if fine[_is_total(coarse)].isin(fine[detailed]).any():
        return False
    parents = coarse[detailed].groupby(fine[detailed]).nunique()
    return coarse[detailed].nunique() > 1 and (parents == 1).mean() >= SHARE_WITH_ONE_PARENT


def _is_total(labels: pd.Series) -> pd.Series:
    return labels.isin([label for label in labels.unique() if not label or names.says_grand_total(label)])


def _summable(table: pd.DataFrame, never_sum: list[str]) -> bool:
    return all(
        column not in never_sum and names.can_sum_along(column, table[column].unique().tolist())
        for column in table
    )


def _axis(table: pd.DataFrame, never_sum: list[str]) -> tuple[Axis, np.ndarray]:
    finest = table.columns[-1]
    summable = _summable(table, never_sum)
    if table.shape[1] == 1:
        members, labels = table[finest].factorize()
        return Axis(finest, [label or "Total" for label in labels], summable), members
    chain = [finest]
    for column in table.columns[-2::-1]:
        if _nests(table[chain[0]], table[column]):
            chain.insert(0, column)
    paths = _paths(table[chain])
    numbers = {path: number for number, path in enumerate(dict.fromkeys(paths))}
    axis = Axis(finest, [SEPARATOR.join(path) or "Total" for path in numbers], summable)
    members = np.array([numbers[path] for path in paths])
    if summable:
        _add_levels(axis, numbers)
        for column in table.columns.difference(chain, sort=False):
            _add_groups(axis, table[column], members)
    # A place goes by its own name, unless another shares it.
    uses = Counter(path[-1] for path in numbers if path)
    for path, number in numbers.items():
        if path and uses[path[-1]] == 1:
            axis.labels[number] = path[-1]
    return axis, members


def _paths(table: pd.DataFrame) -> list[tuple[str, ...]]:
    """Each row's labels from the coarsest down, stopping short where the row is a subtotal."""
    paths = table.drop_duplicates()
    blank = pd.DataFrame({column: _is_total(paths[column]) for column in paths})
    for upper, lower in zip(paths.columns, paths.columns[1:], strict=False):
        has_siblings = paths.groupby(upper)[lower].transform("nunique") > 1
        says_total = paths[lower].map(names.says_total)
        blank[lower] |= has_siblings & says_total & ~says_total.groupby(paths[upper]).transform("all")
    shortened = {
        tuple(labels): tuple(labels[~skipped])
        for labels, skipped in zip(paths.to_numpy(), blank.to_numpy(), strict=True)
    }
    return [shortened[tuple(labels)] for labels in table.to_numpy()]


def _add_levels(axis: Axis, numbers: dict[tuple[str, ...], int]) -> None:
    for depth in range(max(map(len, numbers)), 0, -1):
        siblings: dict[tuple[str, ...], list[int]] = {}
        for path, number in numbers.items():
            if len(path) == depth:
                siblings.setdefault(path[:-1], []).append(number)
        for path, parts in siblings.items():
            if path and path not in numbers:
                numbers[path] = axis.new_member(SEPARATOR.join(path))
            if path in numbers:
                axis.add_total(numbers[path], parts)


def _add_groups(axis: Axis, labels: pd.Series, members: np.ndarray) -> None:
    """Add a group for each label of a second classification, such as language beside region."""
    grouped = pd.Series(members, index=labels.index)[~_is_total(labels).to_numpy()]
    for label, parts in grouped.groupby(labels[~_is_total(labels)].to_numpy(), sort=False):
        if leaves := [part for part in parts.unique().tolist() if not axis.is_total(part)]:
            axis.groups[axis.new_member(label)] = leaves
