"""A file's rows before the rules are applied."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from guestcast.contracts import Book, Panel
from guestcast.sources.rules import Rule

# However small the file, this many bad rows are slips, not a sign that it was misunderstood.
FEW_ROWS = 5


@dataclass(frozen=True)
class Draft:
    """A file's rows, with the rules to screen them by and the means to make its data of those that pass."""

    kind: str
    # With a RangeIndex, each row's `line`, and in `unreadable` the reason why a cell could not be read.
    rows: pd.DataFrame
    rules: tuple[Rule, ...]
    description: dict[str, Any]
    notes: list[str]
    # Rows as text that is safe to keep.
    show: Callable[[pd.DataFrame], list[str]]
    # From the accepted and the rejected rows: the data, its release date and further notes.
    assemble: Callable[[pd.DataFrame, pd.DataFrame], tuple[Panel | Book, date | None, list[str]]]
    layout: dict[str, Any] = field(default_factory=dict)  # see `Reading.layout`


def spread(values: pd.Series, positions: np.ndarray) -> pd.Series:
    """Return for each cell what was worked out for its distinct text, given the cells' `positions`."""
    return pd.Series(values.array.take(positions), name=values.name, dtype=values.dtype, copy=False)


def as_text(cells: dict[str, pd.Series]) -> list[str]:
    """Return each row as `name=cell, name=cell`, without its empty cells."""
    if all(cell.empty for cell in cells.values()):  # as for most files, which have no bad row
        return []
    texts = [
        (f", {name}=" + cell.astype("str").str.removesuffix(".0")).fillna("") for name, cell in cells.items()
    ]
    return reduce(add, texts).str.removeprefix(", ").tolist()
