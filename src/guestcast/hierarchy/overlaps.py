"""Signs that the members of an axis count the same visitors, so that only one of them may be summed."""

import numpy as np

from guestcast.forecasting.history import last_columns
from guestcast.hierarchy import names
from guestcast.hierarchy.axis import Axis
from guestcast.hierarchy.comparison import MONTHS_TO_PROVE_NEAR, SHARE_OF_SLIPS
from guestcast.hierarchy.evidence import Evidence

# Provisional and final figures are usually within this share of each other, in every market.
USUAL_REVISION = 0.03
MOST_VERSIONS = 3


def is_plain_list(axis: Axis) -> bool:
    """Whether the axis has several members without a total, and nothing speaks against adding them up.

    A member that is set apart does, and so does one that is named as a total beside others that it may hold.
    """
    tops = axis.tops()
    named = {names.says_total(axis.labels[top]) for top in tops if not axis.is_total(top)}
    return axis.summable and len(tops) > 1 and not axis.apart and len(named) < 2


def set_versions_apart(axis: Axis, evidence: Evidence, is_crossed: bool) -> None:
    """Where the members are versions of the same figures, count only the one that reaches latest.

    Labels such as `Provisional` and `Final` show it, or values that agree in every slice of the other axes.
    """
    members = axis.tops()
    labels = [axis.labels[member] for member in members]
    is_few = len(members) <= MOST_VERSIONS
    # Beside `Provisional`, the final figures may have any label. A hotel may be called `Original Inn`.
    by_label = all(map(names.says_version, labels)) or (is_few and any(map(names.says_only_version, labels)))
    by_value = is_few and is_crossed and _agree(evidence.own[members])
    if len(members) < 2 or any(map(names.says_total, labels)) or not (by_label or by_value):
        return
    latest = last_columns(evidence.own) // evidence.slices
    counted = max(
        members, key=lambda member: (latest[member], names.says_final(axis.labels[member]), -member)
    )
    axis.set_apart(member for member in members if member != counted)


def _agree(values: np.ndarray) -> bool:
    shared = values[:, (values > 0).all(axis=0)]
    spread = np.ptp(shared, axis=0) / shared.max(axis=0)
    return shared.size > 0 and len(np.unique(shared)) > len(values) and np.median(spread) <= USUAL_REVISION


def envelops(evidence: Evidence, whole: int, others: list[int]) -> bool:
    """Whether no other member is larger than `whole`, as no island has more visitors than its country."""
    known = np.isfinite(evidence.own[whole])
    larger = (evidence.own[others][:, known] > evidence.own[whole, known]).any(axis=0)
    return bool(known.any() and larger.mean() <= SHARE_OF_SLIPS)


def unnamed_whole(axis: Axis, evidence: Evidence, sole_member: int | None) -> int | None:
    """Return the member that holds all the others although its label does not say so, or None.

    It is the `sole_member` for which the file gives its totals or other measures, or one that the others'
    sum follows far more closely than chance allows.
    """
    members = axis.tops()
    if len(members) < 2 or any(names.says_grand_total(axis.labels[member]) for member in members):
        return None
    largest = max(members, key=evidence.size)
    others = [member for member in members if member != largest]
    label = axis.labels[largest]
    if names.says_bloc(label) or names.says_region(label) or not envelops(evidence, largest, others):
        return None
    comparison = evidence.compare(largest, others)
    follows = comparison.moves_cancel and not comparison.fits and comparison.months >= MONTHS_TO_PROVE_NEAR
    return largest if follows or largest == sole_member else None
