"""Find the totals that a publisher lists among their parts."""

from collections import Counter
from itertools import takewhile

from guestcast.forecasting.history import last_columns
from guestcast.hierarchy import names
from guestcast.hierarchy.axis import Axis
from guestcast.hierarchy.comparison import MONTHS_TO_PROVE_EXACT
from guestcast.hierarchy.evidence import Evidence
from guestcast.hierarchy.overlaps import envelops
from guestcast.hierarchy.searching import Listing, adjacent_parts, scattered_parts

# A regression for every member costs their number cubed, so longer lists get one only for a likely name.
MEMBERS_ALL_REGRESSED, MEMBERS_REGRESSED_ON = 100, 400
# Of the months in which members ended, the commonest few are looked back from.
ENDINGS_TRIED = 3
# With no grand total to judge by, a subtotal's listed markets must leave less of it than this.
LARGEST_SHORTFALL = 0.5
# The same for a label that may just name a market, such as `US Total`.
LARGEST_SHORTFALL_OF_MARKET = 0.15
# A subtotal among its own parts is about half of them all.
SMALLEST_SHARE_OF_SUBTOTAL = 0.45


def recognise_totals(axis: Axis, evidence: Evidence, declared: set[int], whole: int | None = None) -> None:
    """Add to the axis the totals that its labels and values show, leaving the `declared` ones as they are.

    `whole` is a member that is known to be the grand total, although its label does not say so.
    """
    for total in sorted(axis.children, key=axis.height):
        _promote_largest(axis, evidence, axis.children[total])
        evidence.fill_from_parts(total, axis.children[total])
    _Recognition(axis, evidence, declared).run(whole)


def borrow_subtotals(axis: Axis, evidence: Evidence, other: Axis) -> None:
    """Add the subtotals found on `other`, the same axis of a fuller measure, where the values allow."""
    members = {label: member for member, label in enumerate(axis.labels)}
    for inner in sorted(other.children.keys() & other.parent.keys(), key=other.height):
        total, tops = members.get(other.labels[inner]), set(axis.tops())
        parts = [
            part for lower in other.below(inner)[1:] if (part := members.get(other.labels[lower])) in tops
        ]
        if total in tops and parts and not axis.is_total(total) and evidence.compare(total, parts).holds:
            axis.add_total(total, parts)


def _promote_largest(axis: Axis, evidence: Evidence, siblings: list[int]) -> None:
    """A column may list a region's own subtotal among its markets, under any name."""
    sizes = {member: evidence.size(member) for member in siblings}
    largest = max(sizes, key=sizes.__getitem__)
    others = [member for member in siblings if member != largest]
    likely = (
        len(others) > 1
        and sizes[largest] > SMALLEST_SHARE_OF_SUBTOTAL * sum(sizes.values())
        and not axis.is_total(largest)
    )
    if likely and evidence.compare(largest, others).proves:
        axis.add_total(largest, others)


class _Recognition:
    def __init__(self, axis: Axis, evidence: Evidence, declared: set[int]) -> None:
        self.axis, self.evidence, self.declared = axis, evidence, declared
        self.members = self._tops()
        self.sizes = {member: evidence.size(member) for member in self.members}
        self.named = {member for member in self.members if names.says_total(axis.labels[member])}
        self.regions = {member for member in self.members if names.says_region(axis.labels[member])}
        self.blocs = {member for member in self.members if names.says_bloc(axis.labels[member])}
        self.likely = self.named | self.regions | self.blocs
        self.unclear: list[int] = []  # plainly sums, but of which members the values cannot tell
        self.listing = Listing(self.members)

    def run(self, whole: int | None) -> None:
        if len(self.members) < 2:
            return
        # A total is larger than its parts, so from the smallest up, inner totals are settled first.
        ascending = sorted(self.members, key=lambda member: (self.sizes[member], member in self.likely))
        bare = [m for m in ascending if m in self.named and names.says_grand_total(self.axis.labels[m])]
        bare = bare or ([whole] if whole in ascending else [])
        grand = (bare or ascending)[-1]
        ascending.remove(grand)
        if bare:
            self._set_twin_apart(grand, ascending)
        for member in ascending:
            self._try_adjacent(member, self.evidence)
        self._try_ended_parts(ascending)
        for member in ascending:
            self._try_scattered(member)
            self._set_bloc_apart(member, grand)
        self.named |= set(bare)
        self._try_blocks(
            self.named - {grand} if bare or len(self.named) == 1 else self.named, grand, bool(bare)
        )
        self._try_blocks(self.regions - self.named, grand if grand in self.named else None, bool(bare))
        for member in self.unclear:
            if not self._is_settled(member) and member not in self.axis.parent:
                self._set_apart(member)
        self._settle_grand_total(grand, is_bare=bool(bare))
        self._join_twins()

    def _tops(self) -> list[int]:
        return [member for member in self.axis.tops() if member not in self.declared]

    def _is_settled(self, member: int) -> bool:
        return self.axis.is_total(member) or member in self.axis.apart

    def _heads_a_block(self, member: int) -> bool:
        return member in self.named or self.axis.is_total(member)

    def _accept(self, total: int, parts: list[int]) -> None:
        if self.evidence.ended[total] and not self.evidence.ended[parts].all():
            self._set_apart(total)
            return
        self.axis.add_total(total, sorted(parts))
        self.evidence.fill_from_parts(total, parts)
        in_tree = total in self.axis.children and total not in self.axis.parent
        self.listing.remove(parts if in_tree else [total])

    def _set_apart(self, member: int) -> None:
        self.axis.apart.add(member)
        self.listing.remove([member])

    def _set_twin_apart(self, grand: int, ascending: list[int]) -> None:
        """A grand total may be listed twice, under two names. `_join_twins` gives the second its parts."""
        if sum(self.sizes[member] for member in ascending[:-1]) > LARGEST_SHORTFALL * self.sizes[grand]:
            comparison = self.evidence.compare(grand, ascending[-1:])
            if comparison.exact and comparison.months >= MONTHS_TO_PROVE_EXACT:
                self._set_apart(ascending[-1])

    def _try_ended_parts(self, totals: list[int]) -> None:
        """A subtotal whose parts are no longer listed shows them only in the months when they were."""
        ended = [member for member in self._tops() if self.evidence.ended[member]]
        ends = Counter(last_columns(self.evidence.own[ended]).tolist())
        for end, _ in ends.most_common(ENDINGS_TRIED):
            # Their last year is often the disrupted one that ended them.
            for columns in (end + 1, end + 1 - 12 * self.evidence.slices):
                for total in totals if columns > 0 else ():
                    if total not in self.axis.parent and not self.evidence.ended[total]:
                        self._try_adjacent(total, self.evidence.until(columns))

    def _try_adjacent(self, total: int, evidence: Evidence) -> None:
        if self._is_settled(total):
            return
        matches = []
        for step in (1, -1):
            beside = self.listing.beside(total, step)
            match = adjacent_parts(total, beside, evidence, self._heads_a_block)
            if match and (
                match[1].proves or (match[1].exact and total in self.likely and total not in self.blocs)
            ):
                matches.append(match)
        if matches:
            self._accept(total, min(matches, key=lambda match: match[1].miss)[0])

    def _try_scattered(self, total: int) -> None:
        limit = MEMBERS_REGRESSED_ON if total in self.likely else MEMBERS_ALL_REGRESSED
        if len(self.members) > limit or self._is_settled(total) or total in self.axis.parent:
            return
        tops = [member for member in self._tops() if member != total]
        leaves = [member for member in self.members if member != total and not self._is_settled(member)]
        for pool in [tops] if tops == leaves else [tops, leaves]:
            match = scattered_parts(total, pool, self.evidence)
            # Among so many subsets one may come near by chance, so an unnamed total must be exact.
            if match and match[1].proves and (match[1].exact or total in self.likely):
                if match[0]:
                    self._accept(total, match[0])
                else:
                    self.unclear.append(total)
                return

    def _try_blocks(self, headings: set[int], grand: int | None, is_bare: bool) -> None:
        """Subtotals that list only their main markets: each holds what lies between it and the next."""
        order = [member for member in self._tops() if member in headings or member != grand]
        marked = [member in headings or self.axis.is_total(member) for member in order]
        labels = [self.axis.labels[member] for member in order]
        if not headings.intersection(order) or (len(order) > 3 and labels == sorted(labels)):
            return
        if grand in self.named and self.evidence.compare(grand, self._others(grand)).exact:
            return
        step, stops = 1 if marked[0] else -1, {grand, *headings, *filter(self._heads_a_block, order)}
        blocks = {}
        for heading in (member for member in order if member in headings and not self._is_settled(member)):
            beside = self.listing.beside(heading, step)
            if between := list(takewhile(lambda member: member not in stops, beside)):
                blocks[heading] = self._fitting(heading, between)
        # `Europe` may be a market like any other, unless regions head the list all the way down.
        if headings <= self.named:
            for heading, block in blocks.items():
                if block and self._explains(block, heading, grand if is_bare else None, len(headings)):
                    self._accept(heading, block)
        elif sum(marked) > 1 and self._are_subtotals(blocks, grand):
            for heading, block in blocks.items():
                self._accept(heading, block)

    def _explains(self, block: list[int], heading: int, grand: int | None, headings: int) -> bool:
        """Whether a block is under its heading. `US Total` is a market, and those after it are not in it."""
        comparison = self.evidence.compare(heading, block)
        is_habit = headings > 1 and (heading in self.regions or comparison.shortfall < LARGEST_SHORTFALL)
        if comparison.near or is_habit or grand is None:
            return comparison.near or is_habit
        # Otherwise the grand total must have no room for the block beside its heading.
        excess = -self.evidence.compare(grand, self._others(grand)).shortfall * self.evidence.size(grand)
        size = sum(map(self.evidence.size, block))
        return self._overfull(grand) and (heading in self.regions or excess > size / 2)

    def _fitting(self, total: int, block: list[int]) -> list[int]:
        """The block, less a last line or two such as `Not stated` that belong to no region."""
        runs = (block[: len(block) - dropped] for dropped in range(min(3, len(block))))
        return next((run for run in runs if self.evidence.compare(total, run).fits), [])

    def _are_subtotals(self, blocks: dict[int, list[int]], grand: int | None) -> bool:
        if not all(blocks.values()):
            return False
        if grand is not None:
            return self._overfull(grand)
        return all(
            self.evidence.compare(region, block).shortfall < LARGEST_SHORTFALL
            for region, block in blocks.items()
        )

    def _overfull(self, grand: int) -> bool:
        return not self.evidence.compare(grand, self._others(grand)).fits

    def _others(self, grand: int) -> list[int]:
        above = self.axis.lineage(grand)
        return [member for member in self._tops() if member not in above]

    def _set_bloc_apart(self, member: int, grand: int) -> None:
        """A bloc overlaps the countries beside it, unless a grand total has room for both."""
        unplaced = member in self.blocs and not self._is_settled(member) and member not in self.axis.parent
        if unplaced and (grand not in self.named or self._overfull(grand)):
            self._set_apart(member)

    def _join_twins(self) -> None:
        """An aggregate that has come to equal a total, as `EA` has `EA20`, now has the same parts."""
        totals = [member for member in self.members if self.axis.is_total(member)]
        totals = [total for total in totals if total not in self.axis.apart]
        for member in self.members:
            if member not in self.axis.apart or self.axis.is_total(member) or self.evidence.ended[member]:
                continue
            for total in totals:
                comparison = self.evidence.compare(member, [total])
                if comparison.exact and comparison.months >= MONTHS_TO_PROVE_EXACT:
                    self.axis.apart.remove(member)
                    self.axis.groups[member] = [total]
                    break

    def _settle_grand_total(self, grand: int, is_bare: bool) -> None:
        others = self._others(grand)
        if not others or grand in self.axis.parent or grand in self.axis.apart:
            return
        if not self.axis.is_total(grand):
            comparison = self.evidence.compare(grand, others)
            if comparison.proves or (
                comparison.fits and (is_bare or (grand in self.named and comparison.near))
            ):
                self._accept(grand, others)
                return
            self._try_adjacent(grand, self.evidence)
            self._try_scattered(grand)
        if is_bare or self._is_divided_twice(grand):
            self._force_grand_total(grand)
        elif not self._is_settled(grand):
            # Among `Total North` and `Total South`, the largest need not be the total of the others.
            is_only_total = self.named == {grand}
            comparison = self.evidence.compare(grand, others)
            opens = is_only_total and names.opens_with_total(self.axis.labels[grand])
            limit = LARGEST_SHORTFALL if opens else LARGEST_SHORTFALL_OF_MARKET
            if is_only_total and comparison.holds and comparison.shortfall < limit:
                self._accept(grand, others)
            elif is_only_total or grand in self.blocs or grand in self.unclear:
                self._set_apart(grand)

    def _is_divided_twice(self, grand: int) -> bool:
        """Whether the members outside a total add up to it as well, or one of them to some of its leaves."""
        others = self._others(grand)
        if grand not in self.axis.children or len(self.members) > MEMBERS_REGRESSED_ON:
            return False
        leaves = [member for member in self.axis.below(grand) if not self.axis.is_total(member)]
        tries = [(grand, others), *((other, leaves) for other in others if self.axis.is_total(other))]
        matches = (scattered_parts(total, pool, self.evidence) for total, pool in tries if len(pool) > 1)
        return any(match and match[1].exact and match[1].proves for match in matches)

    def _force_grand_total(self, grand: int) -> None:
        """The rest add up to more than the grand total, so something among them is counted twice."""
        others = self._others(grand)
        if not self._is_settled(grand):
            plain = [member for member in others if self.axis.is_total(member) or member not in self.likely]
            tries = sorted([others, plain], key=lambda parts: not self.evidence.compare(grand, parts).fits)
            parts = next((each for each in tries if each and self.evidence.compare(grand, each).holds), None)
            if parts is None:
                # Places that share their visitors leave the total as the only figure that counts each once.
                self.axis.set_apart(others if envelops(self.evidence, grand, others) else [grand])
                return
            self._accept(grand, parts)
        if grand in self.axis.children:
            # What is left repeats some of the total: a second breakdown, or an "of which" line.
            self.axis.set_apart(m for m in self._others(grand) if self.evidence.compare(grand, [m]).fits)
