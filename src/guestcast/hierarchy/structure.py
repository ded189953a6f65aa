"""Which of a panel's series are totals of which others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from guestcast.contracts import OBSERVATION_COLUMNS, SERIES_KEY, Panel
from guestcast.forecasting.history import has_ended, last_columns
from guestcast.hierarchy import declared, names
from guestcast.hierarchy.axis import Axis
from guestcast.hierarchy.cells import Cells
from guestcast.hierarchy.dimensions import axes_of
from guestcast.hierarchy.evidence import evidence_for
from guestcast.hierarchy.matrix import Matrix, matrix_of
from guestcast.hierarchy.notes import describe
from guestcast.hierarchy.recognition import recognise_totals
from guestcast.hierarchy.tree import Node, build_tree
from guestcast.settings.outlook import Totals


@dataclass(frozen=True)
class Hierarchy:
    series: pd.DataFrame  # as in Outlook
    parts: pd.DataFrame  # as in Outlook
    actuals: pd.DataFrame  # as in Outlook
    history: pd.DataFrame  # the actuals, and estimates of computed series where one of their parts has a hole
    exceeded: np.ndarray  # for each of `series`: whether its parts usually exceed it
    dormant: np.ndarray  # likewise: whether it is a remainder that the parts no longer leave
    notes: tuple[str, ...]


def find_hierarchy(panel: Panel, source: Totals) -> Hierarchy:
    """From the file's columns, its own subtotals and the configuration, for each measure by itself."""
    observations = panel.observations
    matrix = _matrix(panel)
    declared.check_names(source, matrix.keys["series"], panel.dimensions)
    series, parts, actuals, history, notes = [], [], [observations], [observations], []
    all_nodes = []
    first_listed = _first_listed(observations, matrix)
    measures = matrix.keys.groupby("measure", sort=False).indices
    for measure, rows in measures.items():
        own = Matrix(matrix.keys.iloc[rows], matrix.months, matrix.values[rows])
        cells, members = _cells(own, panel.dimensions, source, names.is_additive(measure))
        nodes = build_tree(cells, own.keys["series"].tolist(), members, own.values, first_listed[rows])
        series.append(_series(nodes, cells, measure, matrix.months))
        all_nodes += nodes
        parts += [(total.name, measure, leaf.name) for total in nodes for leaf in total.leaves]
        if derived := [node for node in nodes if not node.published]:
            actuals.append(_observations(derived, [node.values for node in derived], measure, matrix.months))
            history.append(_observations(derived, [node.history for node in derived], measure, matrix.months))
        notes += [f"{measure}: {note}" if len(measures) > 1 else note for note in describe(nodes)]
    return Hierarchy(
        series=pd.concat(series, ignore_index=True),
        parts=pd.DataFrame(parts, columns=["total", "measure", "leaf"], dtype="str"),
        actuals=_joined(actuals),
        history=_joined(history),
        exceeded=np.array([node.exceeded for node in all_nodes]),
        dormant=np.array([node.dormant for node in all_nodes]),
        notes=tuple(notes),
    )


def _matrix(panel: Panel) -> Matrix:
    observations = panel.observations
    keys = observations[SERIES_KEY].drop_duplicates().astype("str")
    if panel.dimensions is not None:
        order = pd.Index(panel.dimensions["series"].unique()).get_indexer(keys["series"])
        keys = keys.iloc[np.argsort(order, kind="stable")]
    known = observations["month"][observations["value"].notna()]
    span = known if len(known) else observations["month"]
    months = pd.date_range(span.min(), span.max(), freq="MS", unit=span.dt.unit)
    return matrix_of(observations, keys.reset_index(drop=True), months)


def _first_listed(observations: pd.DataFrame, matrix: Matrix) -> np.ndarray:
    first_months = observations.groupby(SERIES_KEY, sort=False)["month"].min()
    return matrix.months.searchsorted(first_months.reindex(pd.MultiIndex.from_frame(matrix.keys)))


def _cells(
    matrix: Matrix, dimensions: pd.DataFrame | None, source: Totals, additive: bool
) -> tuple[Cells, np.ndarray]:
    series = matrix.keys["series"]
    if not additive:
        return Cells([Axis("series", series.tolist())]), np.arange(len(series))[:, None]
    axes, members, from_columns = axes_of(series, dimensions, source.never_sum)
    own_names = dict(zip(series, members[:, 0].tolist(), strict=True)) if len(axes) == 1 else {}
    by_name = [declared.members_by_name(axis, own_names) for axis in axes]
    pending = declared.in_order(source.totals)
    # A declared subtotal that the file lists is placed first, so that recognition can build on it.
    for name in [name for name in pending if _is_listed(name, source.totals[name], by_name)]:
        declared.declare(name, source.totals[name], axes, by_name, set(series))
        pending.remove(name)
    for place, axis in enumerate(axes):
        if source.find_totals and axis.summable:
            others = np.delete(members, place, axis=1)
            evidence = evidence_for(matrix.values, members[:, place], others, len(axis.labels))
            recognise_totals(
                axis, evidence, {by_name[place][name] for name in pending if name in by_name[place]}
            )
        if from_columns and axis.summable and len(tops := axis.tops()) > 1 and not axis.apart:
            by_name[place].setdefault("Total", root := axis.new_member("Total"))
            axis.add_total(root, tops)
    for name in pending:
        declared.declare(name, source.totals[name], axes, by_name, set(series))
    return Cells(axes), members


def _is_listed(name: str, parts: list[str], by_name: list[dict[str, int]]) -> bool:
    return any(all(member in known for member in [name, *parts]) for known in by_name)


def _series(nodes: list[Node], cells: Cells, measure: str, months: pd.DatetimeIndex) -> pd.DataFrame:
    history = np.array([node.history for node in nodes])
    last = last_columns(np.array([node.values for node in nodes]))
    state = np.select([np.isfinite(history[:, -1]), has_ended(history)], ["current", "ended"], "late")
    return pd.DataFrame(
        {
            "series": [node.name for node in nodes],
            "measure": measure,
            "parent": pd.array([node.parent.name if node.parent else None for node in nodes], dtype="str"),
            "level": [_level(node, cells) for node in nodes],
            "is_leaf": [node.is_leaf for node in nodes],
            "unit": measure,
            "last_month": months[last].where(last >= 0),
            "state": state,
        }
    )


def _level(node: Node, cells: Cells) -> int:
    if node.parent:
        return _level(node.parent, cells) + 1
    return 0 if node.is_leaf or cells.in_tree(node.cell) else cells.level(node.cell)


def _observations(
    nodes: list[Node], values: list[np.ndarray], measure: str, months: pd.DatetimeIndex
) -> pd.DataFrame:
    matrix = np.array(values)
    rows, columns = np.nonzero(np.isfinite(matrix))
    series = pd.array([node.name for node in nodes], dtype="str")[rows]
    return pd.DataFrame(
        {"series": series, "measure": measure, "month": months[columns], "value": matrix[rows, columns]}
    )


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)[OBSERVATION_COLUMNS]
