"""Find the totals that a publisher lists among their parts.

Every total is found in the same way: a search proposes parts, `Evidence.compare` sets their sum against the
member, and the member's label says how close they must come. The surest searches go first:

1. by values: the parts that a fuller measure has, a run of neighbours, a regression on all the others,
   or for a member that has just joined, any run with its very figures;
2. by layout: what lies between one heading and the next;
3. for the grand total, all that is left.

A member that seems to overlap others, and for which no parts were found, is set apart from every sum.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile

from guestcast.forecasting.history import last_columns
from guestcast.hierarchy import names, overlaps
from guestcast.hierarchy.axis import Axis
from guestcast.hierarchy.evidence import Evidence
from guestcast.hierarchy.searching import adjacent_parts, parts_of_newcomer, scattered_parts

Search = Callable[[int], list[int]]  # a member's parts, or none

# A regression for every member costs their number cubed, so longer lists get one only for a likely name.
MEMBERS_ALL_REGRESSED, MEMBERS_REGRESSED_ON = 100, 400
# Of the months in which members ended, the commonest few are looked back from.
ENDINGS_TRIED = 3
# Parts that only a label vouches for must leave less of their total than this,
LARGEST_SHORTFALL = 0.5
# or than this, if the label may just name a market, as `US Total` does.
LARGEST_SHORTFALL_OF_MARKET = 0.15
# A subtotal among its own parts is about half of them all.
SMALLEST_SHARE_OF_SUBTOTAL = 0.45


class Recognition:
    """The search of one axis. It leaves the `declared` members as they are."""

    def __init__(self, axis: Axis, evidence: Evidence, declared: set[int]) -> None:
        self.axis, self.evidence, self.declared = axis, evidence, declared
        self.members = self._tops()
        self.named, self.regions, self.blocs, others = (
            {member for member in self.members if says(axis.labels[member])}
            for says in (names.says_total, names.says_region, names.says_bloc, names.may_be_total)
        )
        self.likely = self.named | self.regions | self.blocs | others
        self.unclear: set[int] = set()  # plainly sums, but of which members the values cannot tell
        self.grand: int | None = None  # the member that is taken for the total of all the others

    def run(self, fuller: Axis | None, sole_member: int | None) -> None:
        """Add the totals to the axis. `fuller` is the same axis of a measure with more series.

        `sole_member` is as for `overlaps.is_unnamed_whole`.
        """
        axis, evidence = self.axis, self.evidence
        for total in sorted(axis.children, key=axis.height):
            self._find_subtotal_among(axis.children[total])
            evidence.fill_from_parts(total, axis.children[total])
        if len(self.members) < 2:
            return
        # A total is larger than its parts, so from the smallest up, inner totals are settled first.
        ascending = sorted(self.members, key=lambda member: (evidence.size(member), member in self.likely))
        plain_totals = [m for m in ascending if m in self.named and names.says_grand_total(axis.labels[m])]
        largest = (plain_totals or ascending)[-1]
        others = [member for member in ascending if member != largest]
        if plain_totals and overlaps.is_second_name(evidence, largest, others):
            axis.apart.add(others[-1])
        for search in self._searches(fuller):
            for member in filter(self._is_open, others if largest in self.named else ascending):
                self._accept(member, search(member))
        is_whole = bool(plain_totals) or overlaps.is_unnamed_whole(axis, evidence, largest, sole_member)
        # Among `Total North` and `Total South`, the largest need not be the total of the others.
        self.grand = largest if is_whole or self.named == {largest} else None
        # A bloc overlaps the countries beside it, unless the grand total has room for both.
        self.unclear |= self.blocs if self.grand is None or self._excess() else set()
        axis.set_apart(list(filter(self._is_open, self.unclear - {largest})))
        self._place_blocks()
        axis.set_apart(overlaps.of_which_rows(axis, self.grand))
        self._place_largest(largest, is_whole)
        wholes = self.likely | {one for one in self.members if names.names_its_parts(axis.labels[one])}
        axis.set_apart(overlaps.wholes_beside_their_parts(axis, evidence, filter(self._is_open, wholes)))
        axis.set_apart(overlaps.second_breakdown(axis, evidence, self._tops()))
        overlaps.join_twins(axis, evidence, self.members)

    def _tops(self, but: int | None = None) -> list[int]:
        return [member for member in self.axis.tops() if member not in self.declared and member != but]

    def _is_open(self, member: int) -> bool:
        """Whether the member has neither parts nor a total yet, and is not set apart."""
        return self.axis.is_top(member) and not self.axis.is_total(member)

    def _heads_a_block(self, member: int) -> bool:
        return member in self.named or self.axis.is_total(member)

    def _beside(self, member: int, step: int) -> Iterator[int]:
        """The members that no total holds yet: after this one for a step of 1, and before it for -1."""
        beyond = range(member + step, len(self.axis.labels) if step > 0 else -1, step)
        return (other for other in beyond if self.axis.is_top(other) and other not in self.declared)

    def _accept(self, total: int, parts: list[int]) -> None:
        if parts and self.evidence.ended[total] and not self.evidence.ended[parts].all():
            self.axis.apart.add(total)  # a discontinued subtotal
        elif parts:
            self.axis.add_total(total, sorted(parts))
            self.evidence.fill_from_parts(total, parts)

    def _find_subtotal_among(self, siblings: list[int]) -> None:
        """Make the largest of a region's markets the total of the others, if the values prove it."""
        *others, largest = sorted(siblings, key=self.evidence.size)
        sizes = [self.evidence.size(member) for member in (*others, largest)]
        is_likely = sizes[-1] > SMALLEST_SHARE_OF_SUBTOTAL * sum(sizes) and not self.axis.is_total(largest)
        if is_likely and len(others) > 1 and self.evidence.compare(largest, others).proves:
            self.axis.add_total(largest, sorted(others))

    def _searches(self, fuller: Axis | None) -> Iterator[Search]:
        if fuller:
            yield partial(self._parts_in, fuller.subtotals(), self.axis.numbers())
        yield partial(self._neighbours, self.evidence)
        # A subtotal whose parts are no longer listed shows them only in the months when they were.
        ended = [member for member in self._tops() if self.evidence.ended[member]]
        for end, _ in Counter(last_columns(self.evidence.own[ended]).tolist()).most_common(ENDINGS_TRIED):
            # Their last year is often the disrupted one that ended them.
            for columns in (end + 1, end + 1 - 12 * self.evidence.slices):
                yield partial(self._neighbours, self.evidence.until(max(columns, 0)))
        yield self._regression
        yield self._parts_of_newcomer

    def _parts_in(self, subtotals: dict[str, list[str]], numbers: dict[str, int], total: int) -> list[int]:
        listed = (numbers[label] for label in subtotals.get(self.axis.labels[total], ()) if label in numbers)
        parts = list(filter(self.axis.is_top, listed))
        return parts if parts and self.evidence.compare(total, parts).holds else []

    def _neighbours(self, evidence: Evidence, total: int) -> list[int]:
        is_vouched_for, matches = total in self.likely and total not in self.blocs, []
        for step in (1, -1):
            run = adjacent_parts(total, self._beside(total, step), evidence, self._heads_a_block)
            if run and (run.comparison.proves or (run.comparison.exact and is_vouched_for)):
                matches.append(run)
        return min(matches, key=lambda match: match.comparison.miss).parts if matches else []

    def _parts_of_newcomer(self, total: int) -> list[int]:
        if not self.evidence.is_new[total]:
            return []
        return parts_of_newcomer(total, self._tops(but=total), self.evidence)

    def _regression(self, total: int) -> list[int]:
        if len(self.members) > (MEMBERS_REGRESSED_ON if total in self.likely else MEMBERS_ALL_REGRESSED):
            return []
        tops, left_out = (
            self._tops(but=total),
            {total, *self.axis.apart, *self.axis.children, *self.axis.groups},
        )
        leaves = [member for member in self.members if member not in left_out]
        for pool in [tops] if tops == leaves else [tops, leaves]:
            match = scattered_parts(total, pool, self.evidence)
            # Among so many subsets one may come near by chance, so an unnamed total must come closer.
            if match and match.comparison.proves and (match.comparison.close or total in self.likely):
                self.unclear.update([] if match.parts else [total])
                return match.parts
        return []

    def _excess(self) -> float:
        """By how much the other members exceed the grand total in a usual month, or else zero."""
        if self.grand is None or (rest := self.evidence.compare(self.grand, self._tops(but=self.grand))).fits:
            return 0
        return max(-rest.shortfall * self.evidence.size(self.grand), 1e-9)

    def _place_blocks(self) -> None:
        """Give subtotals that list only their main markets what lies between each and the next."""
        headings = (self.named | self.regions) - {self.grand}
        blocks, compare = self._blocks(headings), self.evidence.compare
        if not blocks or (self.grand is not None and compare(self.grand, self._tops(but=self.grand)).exact):
            return
        # `US Total` and `Europe` may be markets like any other, unless such headings run all down the list,
        plausible = {heading for heading, block in blocks.items() if self._is_plausible(heading, block)}
        subtotals = (
            plausible | self.regions if len(plausible) + sum(map(self.axis.is_total, headings)) > 1 else set()
        )
        for heading, block in blocks.items():
            is_near = heading in self.named and compare(heading, block).near
            # or the grand total has no room for both the heading and its block.
            size = 0 if heading in self.regions else sum(map(self.evidence.size, block))
            if heading in subtotals or is_near or self._excess() > size / 2:
                self._accept(heading, block)

    def _is_plausible(self, heading: int, block: list[int]) -> bool:
        labels, is_named = self.axis.labels, heading in self.named
        if (is_named and heading in self.regions) or any(
            names.lies_in(labels[m], labels[heading]) for m in block
        ):
            return True
        return (is_named or self.grand is None) and self.evidence.compare(
            heading, block
        ).shortfall < LARGEST_SHORTFALL

    def _blocks(self, headings: set[int]) -> dict[int, list[int]]:
        """The members under each open heading, or above it where headings come last."""
        order = self._tops(but=self.grand)
        labels = [self.axis.labels[member] for member in order]
        if not order or (len(order) > 3 and labels == sorted(labels)):
            return {}
        stops = {self.grand, *headings, *filter(self.axis.is_total, order)}
        step, blocks = 1 if order[0] in stops else -1, {}
        for heading in filter(self._is_open, sorted(headings)):
            block = list(takewhile(lambda member: member not in stops, self._beside(heading, step)))
            # The last line or two, such as `Not stated`, may belong to no region.
            runs = (block[: len(block) - dropped] for dropped in range(min(3, len(block))))
            blocks[heading] = next((run for run in runs if self.evidence.compare(heading, run).fits), [])
        return {heading: block for heading, block in blocks.items() if block}

    def _place_largest(self, largest: int, is_whole: bool) -> None:
        """Find its parts, or set apart what overlaps. If it `is_whole`, the others may cover little of it."""
        axis, evidence, others = self.axis, self.evidence, self._tops(but=largest)
        if not others or largest in axis.parent or largest in axis.apart:
            return
        if not axis.is_total(largest):
            self._accept(largest, self._parts_of_largest(largest, others, is_whole))
        if axis.is_total(largest):
            # What a whole leaves repeats some of it: a second breakdown, or a part of one of its parts.
            held = set(axis.below(largest))
            left = [member for member in self._tops() if is_whole and held.isdisjoint(axis.below(member))]
            axis.set_apart([member for member in left if evidence.compare(largest, [member]).fits])
        elif is_whole and overlaps.envelops(evidence, largest, others) and largest not in axis.apart:
            # Places that share their visitors leave the total as the only figure that counts each once.
            axis.set_apart(others)
        elif largest in {self.grand, *self.unclear} or overlaps.may_hold(evidence, largest, others):
            axis.set_apart([largest])

    def _parts_of_largest(self, largest: int, others: list[int], is_whole: bool) -> list[int]:
        compare = partial(self.evidence.compare, largest)
        rest = compare(others)
        if rest.proves_alone or (rest.fits and (is_whole or (largest in self.named and rest.near))):
            return others
        found = self._neighbours(self.evidence, largest) or self._regression(largest)
        if found or largest != self.grand:
            return found
        opens_with_total = names.opens_with_total(self.axis.labels[largest])
        limit = LARGEST_SHORTFALL if opens_with_total else LARGEST_SHORTFALL_OF_MARKET
        markets = [member for member in others if self.axis.is_total(member) or member not in self.likely]
        for parts in sorted(filter(None, [others, markets]), key=lambda parts: not compare(parts).fits):
            if compare(parts).holds and (is_whole or compare(parts).shortfall < limit):
                return parts
        return []
