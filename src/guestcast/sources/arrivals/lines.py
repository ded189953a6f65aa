"""One column of labels, or one header row."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from guestcast.sources.arrivals.sheet import Sheet
from guestcast.sources.cells.grid import as_typed

Axis = Literal["rows", "columns"]
AXES: tuple[Axis, Axis] = ("rows", "columns")
# `heading` lines come from titles, sheet names and headings within a table. They name a series only at need.
Role = Literal["label", "heading", "code"]


@dataclass(frozen=True)
class Line:
    """A line of labels: one column of a table's stub, or one row of its header."""

    title: str
    axis: Axis  # what it has one label for
    labels: list[str]  # distinct
    at: np.ndarray  # each position's label
    role: Role = "label"
    titled: bool = True

    @classmethod
    def of(cls, sheet: Sheet, codes: np.ndarray, title: str, axis: Axis, titled: bool = True) -> "Line":
        texts, positions = sheet.grid.distinct(codes)
        return cls(title, axis, [as_typed(text) for text in texts.tolist()], positions, titled=titled)

    @classmethod
    def listing(cls, labels: Iterable[str], title: str, axis: Axis, role: Role = "label") -> "Line":
        positions, distinct = pd.factorize(np.array(list(labels), object))
        return cls(title, axis, list(distinct), positions, role, titled=False)

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        return np.array([bool(label and test(label)) for label in self.labels], bool)[self.at]

    @property
    def filled(self) -> np.ndarray:
        return self.where(bool)

    @property
    def texts(self) -> np.ndarray:
        return np.array(self.labels, object)[self.at]

    def relabelled(self, change: Callable[[str], str]) -> "Line":
        return self.renamed(map(change, self.labels))

    def renamed(self, labels_in_order: Iterable[str]) -> "Line":
        """With a new text for each label. Labels that become alike become one."""
        recode, labels = pd.factorize(np.array(list(labels_in_order), object))
        return replace(self, labels=list(labels), at=recode[self.at])

    def take(self, positions: np.ndarray) -> "Line":
        at, used = pd.factorize(self.at[positions])
        return replace(self, labels=[self.labels[label] for label in used], at=at)

    def carried_forward(self, restarts: np.ndarray | None = None) -> "Line":
        """Each blank takes the label before it, as under a merged cell, but not across a restart."""
        anchors = self.filled if restarts is None else self.filled | restarts
        return self.take(last_marked(anchors).clip(0))

    def blanked(self, positions: np.ndarray) -> "Line":
        line = replace(self, labels=[*self.labels, ""], at=np.where(positions, len(self.labels), self.at))
        return line.relabelled(str).take(np.arange(len(self.at)))


def last_marked(marks: np.ndarray) -> np.ndarray:
    """Return for each position the nearest marked one at or before it, or -1."""
    return np.maximum.accumulate(np.where(marks, np.arange(len(marks)), -1))


def combinations(lines: Iterable[Line], length: int) -> np.ndarray:
    """Return a number for each position's combination of labels, in order of first appearance."""
    numbers = np.zeros(length, np.int64)
    for line in lines:
        numbers = pd.factorize(numbers * len(line.labels) + line.at)[0]
    return numbers
