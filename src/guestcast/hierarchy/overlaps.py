"""Signs that the members of an axis count the same visitors, so that only one of them may be summed."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from guestcast.forecasting.history import last_columns
from guestcast.hierarchy import names
from guestcast.hierarchy.axis import Axis
from guestcast.hierarchy.comparison import MONTHS_TO_PROVE_NEAR, SHARE_OF_OUTLIERS, compare
from guestcast.hierarchy.evidence import Evidence

# Provisional and final figures are usually within this share of each other, in every market.
USUAL_REVISION = 0.03
MOST_VERSIONS = 3
MOST_BREAKDOWNS = 5
# Too little to prove a total, but enough not to add it to its supposed parts. Two or three markets with
# opposite seasons cancel as much.
SUSPECT_CANCELLING, FEWEST_FOLLOWERS = 2, 4


def other_versions(axis: Axis, evidence: Evidence, is_crossed: bool) -> list[int]:
    """Return the members that are versions of another's figures. The one that reaches latest is kept.

    Labels such as `Japan (provisional)` show it, or values that agree in every slice of the other axes.
    """
    labels = {member: axis.labels[member] for member in axis.tops()}
    versions = [names.without_version(label) for label in labels.values() if names.says_version(label)]
    is_few = len(labels) <= MOST_VERSIONS and not any(map(names.says_total, labels.values()))
    # Beside `Provisional`, the final figures may have any label.
    is_mixed = len(versions) == len(labels) and len(set(map(names.says_final, labels.values()))) > 1
    if is_few and ("" in versions or is_mixed or (is_crossed and _agree(evidence.own[list(labels)]))):
        stems = dict.fromkeys(labels, "")
    else:
        stems = {member: names.without_version(label) for member, label in labels.items() if versions}
        stems = {member: stem for member, stem in stems.items() if stem in versions}
    latest = last_columns(evidence.own) // evidence.slices

    def preference(member: int) -> tuple[int, bool, bool, int]:
        label = labels[member]
        return latest[member], names.says_final(label), not names.says_version(label), -member

    kept = {stems[member]: member for member in sorted(stems, key=preference)}
    return [member for member in stems if kept[stems[member]] != member]


def _agree(values: np.ndarray) -> bool:
    shared = values[:, (values > 0).all(axis=0)]
    spread = np.ptp(shared, axis=0) / shared.max(axis=0)
    return shared.size > 0 and len(np.unique(shared)) > len(values) and np.median(spread) <= USUAL_REVISION


def envelops(evidence: Evidence, whole: int, others: list[int]) -> bool:
    """Return whether no other member is larger than `whole`, as no island is busier than its country."""
    known = np.isfinite(evidence.own[whole])
    larger = (evidence.own[others][:, known] > evidence.own[whole, known]).any(axis=0)
    return bool(known.any() and larger.mean() <= SHARE_OF_OUTLIERS)


def is_unnamed_whole(axis: Axis, evidence: Evidence, largest: int, sole_member: int | None) -> bool:
    """Return whether the largest member holds all the others, although its label does not say so.

    It is the `sole_member` for which the file gives its totals or other measures, or one that the others'
    sum exceeds and yet follows far more closely than chance allows.
    """
    others, label = [member for member in axis.tops() if member != largest], axis.labels[largest]
    if names.says_bloc(label) or names.says_region(label) or not envelops(evidence, largest, others):
        return False
    comparison = evidence.compare(largest, others)
    follows = comparison.moves_cancel and not comparison.fits and comparison.months >= MONTHS_TO_PROVE_NEAR
    return follows or largest == sole_member


def may_hold(evidence: Evidence, largest: int, others: list[int]) -> bool:
    """Return whether the others' sum is most of the largest member, and follows it beyond chance."""
    comparison = evidence.compare(largest, others)
    if len(others) < FEWEST_FOLLOWERS or comparison.months < 12:
        return False
    return comparison.fits and comparison.shortfall < 0.5 and comparison.cancelling > SUSPECT_CANCELLING


def wholes_beside_their_parts(axis: Axis, evidence: Evidence, wholes: Iterable[int]) -> list[int]:
    """Return those of `wholes` whose label and size suggest a listed part, as `Europe` does `Germany`.

    Where that part is the only other member, it is returned instead.
    """
    listed = set(range(len(axis.labels))) - axis.apart
    return [
        part if len(listed) == 2 else whole
        for whole in wholes
        for part in listed
        if names.lies_in(axis.labels[part], axis.labels[whole]) and envelops(evidence, whole, [part])
    ]


def of_which_rows(axis: Axis, grand: int | None) -> list[int]:
    """Return the members that repeat some of the row above, unless that is their total or the grand one."""
    rows, above = [], None
    for member, label in enumerate(axis.labels):
        if not names.says_of_which(label):
            above = member
        elif (
            above is not None and above != grand and axis.parent.get(member) in (None, axis.parent.get(above))
        ):
            rows.append(member)
    return rows


def second_breakdown(axis: Axis, evidence: Evidence, members: list[int]) -> list[int]:
    """Return those of `members` that add up to some of the others once more, as purposes do after markets."""
    members = sorted(members, key=lambda member: not axis.is_total(member))
    sizes = np.nansum(evidence.parts[members, -12 * evidence.slices :], axis=1)
    by_size = [members[place] for place in np.argsort(sizes, kind="stable")]
    # Two totals may be equal, or the list may fall into several runs with the same sum.
    splits = [([min(pair)], [max(pair)], 1) for pair in pairwise(by_size) if all(map(axis.is_total, pair))]
    for runs in range(2, min(MOST_BREAKDOWNS, len(members) - 1) + 1):
        count = np.abs(sizes.cumsum() - sizes.sum() / runs).argmin() + 1
        splits.append((members[:count], members[count:], runs - 1))
    return [
        member
        for first, rest, times in splits
        if _repeat(axis, evidence, first, rest, times)
        for member in rest
    ]


def _repeat(axis: Axis, evidence: Evidence, first: list[int], rest: list[int], times: int) -> bool:
    """Whether `rest` come to `times` the sum of `first`, although the shares within one of them move."""
    summed, count = times * evidence.parts[first].sum(axis=0), len(first) + len(rest)
    sides = ([part for top in side for part in axis.children.get(top, [top])] for side in (first, rest))
    return compare(summed, evidence.parts[rest], evidence.slices, count).is_identity and any(
        compare(summed, evidence.parts[side], evidence.slices).moves_cancel for side in sides
    )


def is_second_name(evidence: Evidence, grand: int, ascending: list[int]) -> bool:
    """Return whether the last of `ascending` is the grand total again, and not its one large part."""
    has_parts = sum(map(evidence.size, ascending[:-1])) > evidence.size(grand) / 2
    return has_parts and evidence.compare(grand, ascending[-1:]).is_identity


def join_twins(axis: Axis, evidence: Evidence, members: list[int]) -> None:
    """Give a member that is set apart the parts of a total that it has come to equal, as `EA` has `EA20`."""
    totals = [member for member in members if axis.is_total(member) and member not in axis.apart]
    for member in [member for member in members if member in axis.apart and not axis.is_total(member)]:
        twins = [total for total in totals if evidence.compare(member, [total]).is_identity]
        if twins and not evidence.ended[member]:
            axis.apart.remove(member)
            axis.groups[member] = twins[:1]
