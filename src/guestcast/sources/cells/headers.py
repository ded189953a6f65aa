"""Tables with one row of column names, which may stand under a title."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.settings.reading import ReadingSettings, listed
from guestcast.sources.cells.grid import Grid, as_typed
from guestcast.vocabulary import folded

HEADER_SEARCH_ROWS = 50


@lru_cache(4096)
def name_key(name: str) -> str:
    """Return a heading in the form that makes `Check-in Date`, `check_in_date` and `CheckInDate` equal."""
    return re.sub(r"[\W_]", "", folded(name)) or name


@dataclass(frozen=True)
class Records:
    """The rows under a header."""

    body: Grid
    header: list[str]
    header_line: int

    def find(self, name: str) -> int | None:
        places = [place for place, title in enumerate(self.header) if name_key(title) == name_key(name)]
        text, codes = self.body.text, self.body.codes
        if any(text(codes[:, place]) != text(codes[:, places[0]]) for place in places[1:]):
            raise RefusedFileError(f'two different columns are called "{name}". Rename or remove one.')
        return places[0] if places else None

    def distinct(self, name: str) -> tuple[pd.Series, np.ndarray]:
        place = self.find(name)
        if place is None:
            raise RefusedFileError(f'it has no column "{name}". Correct the name in the source\'s settings.')
        return self.body.distinct(self.body.codes[:, place])

    def column(self, name: str) -> pd.Series:
        texts, positions = self.distinct(name)
        return texts.take(positions).reset_index(drop=True)

    def where(self, rows: np.ndarray) -> "Records":
        return self if rows.all() else Records(self.body.take_rows(rows), self.header, self.header_line)


def candidate_headers(grid: Grid, settings: ReadingSettings) -> Iterator[Records]:
    """Yield the table as it would be with each of the first rows as its header."""
    rows = range(min(HEADER_SEARCH_ROWS, len(grid.lines)))
    for row in np.flatnonzero(grid.lines == max(settings.header_rows)) if settings.header_rows else rows:
        yield Records(grid.take_rows(slice(row + 1, None)), grid.row(row), int(grid.lines[row]))


def without_repeated_headers(records: Records) -> Records:
    """Return the records without the header rows that a paged report repeats."""
    body = records.body
    first = body.texts.index[body.texts == next(filter(None, records.header))]
    suspects = np.flatnonzero(np.isin(body.codes[:, records.header.index(body.texts[first[0]])], first))
    keep = np.ones(len(body.lines), bool)
    keep[[row for row in suspects if body.row(row) == records.header]] = False
    return records.where(keep)


def is_among(texts: pd.Series, wanted: str | list[str]) -> np.ndarray:
    """Mark the texts that are one of `wanted`, whatever their case and accents."""
    keys = {folded(text).strip() for text in listed(wanted)}
    return np.array([folded(as_typed(text)) in keys for text in texts], bool)


def refuse_if_cut_off(grid: Grid, header_line: int) -> None:
    """Refuse a grid whose last row is short and has no line break, as where a download stopped."""
    if not grid.unterminated or not len(grid.lines):
        return
    counts = [grid.cell_counts.get(int(line), grid.usual_count) for line in (header_line, *grid.lines[-4:])]
    if counts[-1] < min(counts[:-1]):
        raise RefusedFileError(
            f"it looks cut off: line {grid.lines[-1]} stops after {counts[-1]} of {counts[0]} cells. "
            "Download or export it again; if it is whole, add a line break at its end."
        )
