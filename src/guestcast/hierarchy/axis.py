"""One way of dividing a panel, such as by market or by purpose."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class Axis:
    """Members, numbered in the file's order, and the totals among them."""

    column: str
    labels: list[str]
    summable: bool = True
    parent: dict[int, int] = field(default_factory=dict)  # the tree
    children: dict[int, list[int]] = field(default_factory=dict)
    groups: dict[int, list[int]] = field(default_factory=dict)  # totals that cut across the tree
    apart: set[int] = field(default_factory=set)  # members that may overlap others, and so are in no sum

    def new_member(self, label: str) -> int:
        """Add a member that the file does not list, and return its number."""
        self.labels.append(label)
        return len(self.labels) - 1

    def add_total(self, total: int, parts: list[int]) -> None:
        """Make a member the total of `parts`: in the tree if they are siblings there, and else as a group."""
        above = {self.parent.get(part) for part in parts}
        if len(above) > 1 or any(part in self.groups for part in parts):
            self.groups[total] = parts
            return
        if (grandparent := above.pop()) is not None:
            moved = set(parts)
            self.children[grandparent] = [*(c for c in self.children[grandparent] if c not in moved), total]
            self.parent[total] = grandparent
        self.children[total] = parts
        self.parent.update(dict.fromkeys(parts, total))

    def set_apart(self, members: Iterable[int]) -> None:
        """Keep these members, and everything under them, out of every sum."""
        self.apart.update(lower for member in members for lower in self.below(member))

    def is_total(self, member: int) -> bool:
        """Whether the member has parts."""
        return member in self.children or member in self.groups

    def is_top(self, member: int) -> bool:
        """Whether the member is in the tree, and no total holds it yet."""
        return member not in self.parent and member not in self.groups and member not in self.apart

    def tops(self) -> list[int]:
        """The members for which `is_top` is true."""
        return list(filter(self.is_top, range(len(self.labels))))

    def numbers(self) -> dict[str, int]:
        """The members by their labels."""
        return {label: member for member, label in enumerate(self.labels)}

    def subtotals(self) -> dict[str, list[str]]:
        """By label: everything under each total that is itself a part of another."""
        inner = self.children.keys() & self.parent.keys()
        return {self.labels[total]: [self.labels[part] for part in self.below(total)[1:]] for total in inner}

    def lineage(self, member: int) -> list[int]:
        """The member, its parent, and so on to the top."""
        line = [member]
        while line[-1] in self.parent:
            line.append(self.parent[line[-1]])
        return line

    def below(self, member: int) -> list[int]:
        """The member and everything under it."""
        parts = self.children.get(member) or self.groups.get(member, [])
        return list(dict.fromkeys([member, *(lower for part in parts for lower in self.below(part))]))

    def height(self, member: int) -> int:
        """The number of levels under the member."""
        parts = self.children.get(member) or self.groups.get(member, [])
        return 1 + max(map(self.height, parts), default=-1)

    def holders(self) -> list[list[int]]:
        """For each member: itself and every total that counts it."""
        holders = [self.lineage(member) for member in range(len(self.labels))]
        for group in self.groups:
            for member in self.below(group)[1:]:
                holders[member].append(group)
        return holders
