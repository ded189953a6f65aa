"""A table's row fields and column fields, as a pivot table has them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from guestcast.sources.cells.headers import name_key

Axis = Literal["rows", "columns"]
MOST_LABELS = 5000  # a field with more names series, and is not searched for measures, stages or years
AXES: tuple[Axis, Axis] = ("rows", "columns")
# A `heading` field comes from titles, sheet names or sections, and names a series only if nothing else can.
Role = Literal["label", "heading", "code"]


@dataclass(frozen=True, eq=False)
class Field:
    """One column of labels at a table's side, or one row of its header."""

    title: str
    axis: Axis  # what it has one label for
    labels: list[str]  # distinct
    at: np.ndarray  # each position's label
    role: Role = "label"
    titled: bool = True

    @classmethod
    def from_labels(cls, labels: Iterable[str], title: str, axis: Axis, role: Role = "label") -> "Field":
        return cls(title, axis, [], np.arange(0), role, titled=False).with_texts(labels)

    def with_texts(self, texts: Iterable[str]) -> "Field":
        """Return this field with other labels, given one for each position."""
        at, labels = pd.factorize(np.array(list(texts), object))
        return replace(self, labels=list(labels), at=at)

    def is_among(self, titles: Iterable[str] | None) -> bool:
        """Whether this is one of the fields that a setting names."""
        return name_key(self.title) in map(name_key, titles or ())

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        """Mark the positions whose label is not blank and passes the test."""
        return np.array([bool(label and test(label)) for label in self.labels], bool)[self.at]

    def has(self, labels: Iterable[str]) -> np.ndarray:
        """Mark the positions whose label is one of these."""
        wanted = set(labels)
        return np.array([label in wanted for label in self.labels], bool)[self.at]

    @property
    def filled(self) -> np.ndarray:
        return self.where(bool)

    @property
    def texts(self) -> np.ndarray:
        return np.array(self.labels, object)[self.at]

    def relabelled(self, change: Callable[[str], str]) -> "Field":
        return self.renamed(map(change, self.labels))

    def renamed(self, labels_in_order: Iterable[str]) -> "Field":
        """With a new text for each label. Labels that become alike become one."""
        recoded = self.with_texts(labels_in_order)
        return replace(recoded, at=recoded.at[self.at])

    def take(self, positions: np.ndarray) -> "Field":
        at, used = pd.factorize(self.at[positions])
        return replace(self, labels=[self.labels[label] for label in used], at=at)

    def carried_forward(self, restarts: np.ndarray | None = None) -> "Field":
        """Each blank takes the label before it, as under a merged cell, but not across a restart."""
        anchors = self.filled if restarts is None else self.filled | restarts
        return self.take(last_marked(anchors).clip(0))


def with_own_titles(fields: list[Field]) -> list[Field]:
    """Return the fields, with a number after each title that an earlier one has too."""
    titles = [field.title for field in fields]
    counts = [titles[:place].count(title) for place, title in enumerate(titles)]
    return [
        replace(field, title=f"{field.title} ({count + 1})") if count else field
        for field, count in zip(fields, counts, strict=True)
    ]


def examples(numbers: np.ndarray) -> np.ndarray:
    """Return a position at which each number stands, for numbers that run from 0 without a gap."""
    positions = np.zeros(numbers.max(initial=-1) + 1, int)
    positions[numbers] = np.arange(len(numbers))
    return positions


def last_marked(marks: np.ndarray) -> np.ndarray:
    """Return for each position the nearest marked one at or before it, or -1."""
    return np.maximum.accumulate(np.where(marks, np.arange(len(marks)), -1))


def combinations(fields: Iterable[Field], length: int) -> np.ndarray:
    """Return a number for each position's combination of labels, in order of first appearance."""
    numbers = np.zeros(length, np.int64)
    for field in fields:
        numbers = pd.factorize(numbers * len(field.labels) + field.at)[0]
    return numbers
