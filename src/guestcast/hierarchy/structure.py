"""Which of a panel's series are totals of which others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.contracts import OBSERVATION_COLUMNS, Panel
from guestcast.forecasting.history import has_ended, last_columns
from guestcast.hierarchy import declared, notes
from guestcast.hierarchy.closed_seasons import closed_months
from guestcast.hierarchy.matrix import frame_of, keys_of, row_numbers, values_at
from guestcast.hierarchy.measure_tree import TreeBuilder
from guestcast.hierarchy.tree import Node
from guestcast.measures import Measure, measure_named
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
    values, first_listed = values_at(listed["value"], numbers), (numbers >= 0).argmax(axis=1)
    missing = np.isnan(values)
    meanings = {name: measure_named(name, panel.measures) for name in keys["measure"].unique()}
    ratios = [name for name, meaning in meanings.items() if meaning.kind == "ratio"]
    closed = closed_months(values, _withheld(listed, numbers), months)
    closed[keys["measure"].isin(ratios)] = False
    values[closed] = 0
    trees: dict[str, list[Node]] = {name: [] for name in meanings}
    for name, measure, row, first in zip(
        keys["series"].tolist(), keys["measure"].tolist(), values, first_listed, strict=True
    ):
        trees[measure].append(Node(name, row, row, first))
    builder = TreeBuilder(
        source, months, panel.dimensions, keys["series"][keys["series"].duplicated()].unique()
    )
    found: dict[str, list[str]] = {name: [] for name in trees}
    # The fullest measure shows most of how markets nest.
    for name in sorted((name for name in trees if name not in ratios), key=lambda name: -len(trees[name])):
        trees[name], found[name] = builder.build(trees[name])
    sentences = notes.on_closed_seasons(closed, keys["series"].tolist(), months)
    sentences += [f"{name}: {note}" if len(trees) > 1 else note for name in found for note in found[name]]
    if (filled := missing & np.isfinite(values)).any():
        flags = np.where(closed[filled], CLOSED, RENAMED)
        added = frame_of(np.where(filled, values, np.nan), keys, months).assign(flag=flags)
        listed = pd.concat(
            [listed[~np.isin(np.arange(len(listed)), numbers[filled])], added], ignore_index=True
        )
    return _assembled(trees, meanings, listed, months, sentences, notes.advice_on_total(builder.axes))


def _keys(panel: Panel) -> pd.DataFrame:
    """Each series and measure once, in the file's order."""
    keys = keys_of(panel.observations)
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
    trees: dict[str, list[Node]],
    meanings: dict[str, Measure],
    listed: pd.DataFrame,
    months: pd.DatetimeIndex,
    sentences: list[str],
    advice: tuple[str, ...],
) -> Hierarchy:
    nodes = [node for tree in trees.values() for node in tree]
    values, estimates = np.array([node.values for node in nodes]), np.array([node.history for node in nodes])
    published = np.array([node.published for node in nodes])
    last, ended = last_columns(values), has_ended(estimates) | [node.superseded for node in nodes]
    measures = pd.Series([name for name, tree in trees.items() for _ in tree], dtype="str")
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
        (total.name, name, leaf.name) for name in trees for total in trees[name] for leaf in total.leaves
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
        advice=advice,
    )
