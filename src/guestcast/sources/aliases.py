"""Joining the history of a market that was renamed, merged or split."""

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import pandas as pd

from guestcast.contracts import ENDED_AFTER_MONTHS, MONTH_KEY, SERIES_KEY, Panel
from guestcast.errors import UsageError

SEPARATOR = " / "


def join_aliases(panel: Panel, aliases: dict[str, str]) -> Panel:
    """Return the panel with each old name's figures under its alias, in a whole name or one part of it.

    A month that the new name already has is kept as it is. Several names with one alias are added up.
    """
    for target in _in_order(aliases):
        sources = _old_names(target, aliases)
        names = {name: _renamed(name, sources, target) for name in panel.observations.series.unique()}
        if names := {old: new for old, new in names.items() if old != new}:
            panel = replace(
                panel,
                observations=_joined(panel.observations, names),
                dimensions=_joined_dimensions(panel.dimensions, names, dict.fromkeys(sources, target)),
            )
    return panel


def aliased(name: str, aliases: dict[str, str]) -> str:
    """Return the name under which `join_aliases` leaves a series."""
    for target in _in_order(aliases):
        name = _renamed(name, _old_names(target, aliases), target)
    return name


def _old_names(target: str, aliases: dict[str, str]) -> set[str]:
    return {old for old, new in aliases.items() if new == target and old != new}


def _in_order(aliases: dict[str, str]) -> list[str]:
    """Earlier names first, so that a market renamed twice is joined twice."""
    graph: dict[str, list[str]] = {}
    for old, new in aliases.items():
        graph.setdefault(new, []).extend([old] if old != new else [])
    try:
        return [name for name in TopologicalSorter(graph).static_order() if name in graph]
    except CycleError as circle:
        raise UsageError(
            f"The aliases go round in a circle: {', '.join(circle.args[1])}. Remove one."
        ) from None


def _renamed(name: str, sources: set[str], target: str) -> str:
    if name in sources:
        return target
    return SEPARATOR.join(target if part in sources else part for part in name.split(SEPARATOR))


def _joined(observations: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    observations = observations.astype(dict.fromkeys(SERIES_KEY, "str"))
    moving = observations.series.isin(names)
    joined = pd.concat([observations[~moving], _added_up(observations[moving], names)])
    # A suppressed month of the new name gives way to a figure under the old one.
    joined = joined.sort_values("value", key=pd.isna, kind="stable").drop_duplicates(MONTH_KEY)
    order = pd.Index(observations.series.drop_duplicates().replace(names).unique())
    joined = joined.assign(place=order.get_indexer(joined.series)).sort_values(["place", "measure", "month"])
    return joined[observations.columns].reset_index(drop=True)


def _added_up(rows: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    """A month in which one of the parts is missing or late is left out, not understated."""
    spans = rows.groupby(SERIES_KEY).month.agg(first="min", last="max").reset_index()
    spans["series"] = spans.series.map(names)
    latest = spans.groupby(SERIES_KEY)["last"].transform("max")
    succeeded = spans.groupby(SERIES_KEY)["first"].transform("max") > spans["last"]
    late = ~succeeded & (spans["last"] > latest - pd.DateOffset(months=ENDED_AFTER_MONTHS))
    spans["last"] = spans["last"].mask(late, latest)
    sums = rows.assign(series=rows.series.map(names)).groupby(MONTH_KEY, as_index=False)
    sums = sums.agg(value=("value", "sum"), flag=("flag", "first"), reported=("value", "count"))
    due = sums[MONTH_KEY].merge(spans, on=SERIES_KEY)
    due = due[due.month.between(due["first"], due["last"])].groupby(MONTH_KEY).size()
    return sums[sums.reported.to_numpy() == due.to_numpy()].drop(columns="reported")


def _joined_dimensions(
    dimensions: pd.DataFrame | None, names: dict[str, str], members: dict[str, str]
) -> pd.DataFrame | None:
    if dimensions is None:
        return None
    renamed = dimensions.replace(members).assign(series=dimensions.series.replace(names))
    own_first = renamed.loc[dimensions.series.isin(names).sort_values(kind="stable").index]
    return own_first.drop_duplicates("series").set_index("series").loc[renamed.series.unique()].reset_index()
