"""Arithmetic that held in the stored months and fails in a new one, which no news can cause.

A total is the sum of its parts, and a ratio's numerator is the ratio times its denominator, each up to the
gap that the stored months show.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from guestcast.contracts import Panel
from guestcast.expectations.comparison import Comparison
from guestcast.hierarchy.matrix import frame_of, rows_in
from guestcast.hierarchy.structure import find_hierarchy
from guestcast.settings.outlook import Totals

MONTHS_OF_EVIDENCE, FEWEST_MONTHS = 24, 6
ROUNDING = 0.002  # a gap of this share of a figure is none
GAP_FACTOR = 2  # what a total's parts leave out is a market like any other, and may double


@dataclass(frozen=True)
class Identities:
    """Series whose figures others imply. The matrices have a row for each, and a column for each month."""

    rows: np.ndarray  # in the comparison
    implied: np.ndarray
    implied_by: str
    is_new: np.ndarray  # where one of the figures that take part is
    unreported: np.ndarray | float = 0  # what late parts and new series may add
    jumps: np.ndarray | float = 0  # the sum of the parts' jumps


def broken_arithmetic(both: Comparison, stored: Panel, cells: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each figure that the other figures of a new month contradict.

    `cells` are the file's differences, where a new figure has a `jump`: how far a steady series is from its
    expected figure if that is over threefold, and otherwise 0.
    """
    jumps = np.full(both.stored.shape, np.nan)
    jumps[cells.row, cells.column] = cells.jump
    start = both.stored_columns[-MONTHS_OF_EVIDENCE:][0]
    both, jumps = both.since(start), jumps[:, start:]
    # Where no series matters by itself there is no total, and thousands of them are spared the search.
    if np.isnan(jumps).all() or not (both.record > both.material).any():
        return pd.DataFrame()
    found = [_totals(both, stored, jumps), *_ratios(both, stored, ~np.isnan(jumps))]
    return pd.concat([_contradicted(both, identities) for identities in found])


def _totals(both: Comparison, stored: Panel, jumps: np.ndarray) -> Identities:
    """The totals that the stored figures show by themselves. Settings may name what only a later file has."""
    panel = replace(stored, observations=frame_of(both.stored, both.keys, both.months).assign(flag=None))
    parts = find_hierarchy(panel, Totals()).parts
    totals, leaves = rows_in(both.keys, parts, "total"), rows_in(both.keys, parts, "leaf")
    is_listed = (totals >= 0) & (leaves >= 0)
    rows, places = np.unique(totals[is_listed], return_inverse=True)
    members = csr_array((np.ones(len(places)), (places, leaves[is_listed])), (len(rows), len(both.keys)))
    figures, is_new = np.nan_to_num(both.merged), ~np.isnan(jumps)
    late = np.isnan(both.merged) * GAP_FACTOR * np.nan_to_num(both.record)[:, None]
    joined = pd.DataFrame(figures * ~(both.record > 0)[:, None]).groupby(both.keys.measure).transform("sum")
    return Identities(
        rows,
        implied=members @ figures,
        implied_by="its parts come to",
        is_new=is_new[rows] | (members @ is_new > 0),
        unreported=members @ late + joined.to_numpy()[rows],
        jumps=members @ np.nan_to_num(jumps),
    )


def _ratios(both: Comparison, stored: Panel, is_new: np.ndarray) -> Iterator[Identities]:
    for name, ratio in stored.measures.items():
        if ratio.parts:
            own = both.keys[both.keys.measure == name]
            terms = np.array([rows_in(both.keys, own.assign(measure=each)) for each in (*ratio.parts, name)])
            rows, denominators, ratios = terms = terms[:, (terms >= 0).all(axis=0)]
            implied = both.merged[ratios] * both.merged[denominators] / ratio.factor
            implied_by = f"its {ratio.parts[1]} and {name} give"
            yield Identities(rows, implied, implied_by, is_new[terms].any(axis=0))


def _contradicted(both: Comparison, identities: Identities) -> pd.DataFrame:
    """A gap is weighed against the parts' jumps, if they account for it, or else against the figure.

    Where the stored months have gaps too, the figures may be estimated apart, and a gap weighs half.
    """
    rows, implied, published = identities.rows, identities.implied, both.merged[identities.rows]
    size = np.maximum(published, implied).clip(min=np.finfo(float).tiny)
    gaps = np.array([published - implied - identities.unreported, implied - published]).clip(min=0)
    earlier = np.where(identities.is_new, np.nan, gaps)
    largest, share = (np.fmax.reduce(each, axis=2, keepdims=True) for each in (earlier, earlier / size))
    unexplained = (gaps - GAP_FACTOR * np.maximum(largest, share * size)).max(axis=0)
    is_loose = (share > ROUNDING).any(axis=0)
    is_accounted_for = abs(published - implied + identities.jumps) < abs(published - implied) / 2
    weight = np.where(is_accounted_for, np.abs(identities.jumps), published * (1 + is_loose))
    is_proved = np.isfinite(earlier[0]).sum(axis=1) >= FEWEST_MONTHS
    found = np.nonzero(is_proved[:, None] & (unexplained > both.material[rows, None]))
    return both.cells(rows[found[0]], found[1]).assign(
        value=published[found],
        implied=implied[found],
        implied_by=identities.implied_by,
        unexplained_percent=100 * unexplained[found] / np.maximum(weight, unexplained)[found],
    )
