"""Which of a panel's series are totals of which others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.contracts import OBSERVATION_COLUMNS, SERIES_KEY, Panel
from guestcast.forecasting.history import has_ended, last_columns
from guestcast.hierarchy import declared, notes
from guestcast.hierarchy.closed_seasons import closed_months
from guestcast.hierarchy.discovery import Hints
from guestcast.hierarchy.matrix import frame_of, row_numbers, run_starts, values_at
from guestcast.hierarchy.measure_tree import MeasureTree, measure_tree, unsummed
from guestcast.measures import measure_named
from guestcast.settings.outlook import Totals

# The flags on a closed season's zeros, and on figures that a series takes over from its old name.
CLOSED, RENAMED = "closed", "renamed"


@dataclass(frozen=True)
class Hierarchy:
    """A panel's series with the totals and remainders that they imply. Arrays have a row for each series."""

    series: pd.DataFrame  # as in Outlook
    parts: pd.DataFrame  # as in Outlook
    actuals: pd.DataFrame  # as in Outlook
    months: pd.DatetimeIndex
    values: np.ndarray  # the actuals, by series and month
    estimates: np.ndarray  # the same, with estimates of computed series where one of their parts has a hole
    published: np.ndarray  # whether the file has the series
    exceeded: np.ndarray  # whether its parts usually exceed it
    dormant: np.ndarray  # whether it is a remainder that the parts no longer leave
    notes: tuple[str, ...]
    advice: tuple[str, ...]  # settings that the user may want, for `guestcast check` to show


def find_hierarchy(panel: Panel, source: Totals) -> Hierarchy:
    """Return each measure's hierarchy, from the file's columns, its own subtotals and the settings."""
    listed = panel.observations
    keys, months = _keys(panel), _months(listed)
    declared.check_names(source, keys["series"], panel.dimensions)
    numbers = row_numbers(listed, keys, months)
    values = values_at(listed["value"], numbers)
    missing = np.isnan(values)
    kinds = {name: measure_named(name, panel.measures).kind for name in keys["measure"].unique()}
    is_ratio = (keys["measure"].map(kinds) == "ratio").to_numpy()
    closed = closed_months(values, _withheld(listed, numbers), months) & ~is_ratio[:, None]
    values[closed] = 0
    hints = Hints(months, panel.dimensions, keys["series"][keys["series"].duplicated()].unique())
    trees = _trees(keys, values, (numbers >= 0).argmax(axis=1), is_ratio, hints, source)
    filled = missing & np.isfinite(values)
    if filled.any():
        flags = np.where(closed[filled], CLOSED, RENAMED)
        added = frame_of(np.where(filled, values, np.nan), keys, months).assign(flag=flags)
        kept = ~np.isin(np.arange(len(listed)), numbers[filled])
        listed = pd.concat([listed[kept], added], ignore_index=True)
    sentences = notes.on_closed_seasons(closed, keys["series"].tolist(), months)
    for name, tree in trees.items():
        sentences += [f"{name}: {note}" if len(trees) > 1 else note for note in tree.notes]
    return _assembled(trees, listed, months, panel, sentences)


def _trees(
    keys: pd.DataFrame,
    values: np.ndarray,
    first_listed: np.ndarray,
    is_ratio: np.ndarray,
    hints: Hints,
    source: Totals,
) -> dict[str, MeasureTree]:
    """By measure, in the file's order. The fullest goes first, since it shows most of how markets nest."""
    measures, trees = keys.groupby("measure", sort=False).indices, {}
    for name, rows in sorted(measures.items(), key=lambda item: -len(item[1])):
        series, own = keys["series"].iloc[rows], values[rows]
        if is_ratio[rows[0]]:
            tree = unsummed(series, own)
        else:
            tree = measure_tree(series, own, first_listed[rows], source, hints)
        values[rows], trees[name] = own, tree
        hints.axes = {axis.column: axis for axis in tree.axes} | hints.axes
    return {name: trees[name] for name in measures}


def _keys(panel: Panel) -> pd.DataFrame:
    """Each series and measure once, in the file's order."""
    rows = panel.observations
    keys = rows[SERIES_KEY].iloc[run_starts(rows["series"], rows["measure"])].drop_duplicates().astype("str")
    if panel.dimensions is not None:
        order = pd.Index(panel.dimensions["series"].unique()).get_indexer(keys["series"])
        keys = keys.iloc[np.argsort(order, kind="stable")]
    return keys.reset_index(drop=True)


def _months(observations: pd.DataFrame) -> pd.DatetimeIndex:
    known = observations["month"][observations["value"].notna()]
    span = known if len(known) else observations["month"]
    return pd.date_range(span.min(), span.max(), freq="MS", unit=span.dt.unit)


def _withheld(observations: pd.DataFrame, numbers: np.ndarray) -> np.ndarray:
    """The cells with no value and a flag, such as c for confidential, that is more than a dash."""
    empty = np.flatnonzero(observations["value"].isna())
    flagged = np.zeros(len(observations) + 1, bool)
    flags = observations["flag"].iloc[empty].fillna("").astype("str")
    flagged[empty] = flags.str.strip("-\u2013\u2014") != ""
    return flagged[numbers]


def _assembled(
    trees: dict[str, MeasureTree],
    listed: pd.DataFrame,
    months: pd.DatetimeIndex,
    panel: Panel,
    sentences: list[str],
) -> Hierarchy:
    nodes = [node for tree in trees.values() for node in tree.nodes]
    values, estimates = np.array([node.values for node in nodes]), np.array([node.history for node in nodes])
    published = np.array([node.published for node in nodes])
    last, ended = last_columns(values), has_ended(estimates) | [node.superseded for node in nodes]
    measures = pd.Series([name for name, tree in trees.items() for _ in tree.nodes], dtype="str")
    meanings = {name: measure_named(name, panel.measures) for name in trees}
    series = pd.DataFrame(
        {
            "series": [node.name for node in nodes],
            "measure": measures,
            "parent": pd.array([node.parent.name if node.parent else None for node in nodes], dtype="str"),
            "level": [node.level for node in nodes],
            "is_leaf": [node.is_leaf for node in nodes],
            "kind": measures.map({name: each.kind for name, each in meanings.items()}),
            "unit": measures.map({name: each.full_unit for name, each in meanings.items()}).astype("str"),
            "last_month": months[last].where(last >= 0),
            "state": np.select([ended, np.isfinite(estimates[:, -1])], ["ended", "current"], "late"),
        }
    )
    parts = [
        (total.name, name, leaf.name)
        for name in trees
        for total in trees[name].nodes
        for leaf in total.leaves
    ]
    computed = frame_of(values[~published], series[~published], months)
    if len(computed):
        listed = pd.concat([listed, computed], ignore_index=True)[OBSERVATION_COLUMNS]
    return Hierarchy(
        series=series,
        parts=pd.DataFrame(parts, columns=["total", "measure", "leaf"], dtype="str"),
        actuals=listed,
        months=months,
        values=values,
        estimates=estimates,
        published=published,
        exceeded=np.array([node.exceeded for node in nodes]),
        dormant=np.array([node.dormant for node in nodes]),
        notes=tuple(sentences),
        advice=notes.advice_on_total(axis for tree in trees.values() for axis in tree.axes),
    )
