"""A sheet as a rectangle of text.

Each distinct text is held once and cells are codes into that list, so the work of understanding a cell
is done once for all the cells that repeat it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# A number that a workbook or Parquet file stored as a number ends in this exponent, which says that its
# point is a decimal point whatever the text cells beside it use.
STORED_NUMBER = "e0"
MANY_TEXTS = 1_000_000


@dataclass(frozen=True)
class Grid:
    """One sheet's cells, as codes into the list of its distinct texts."""

    codes: np.ndarray  # (rows, columns); 0 is an empty cell
    texts: pd.Series
    lines: np.ndarray  # each row's number in the file, from 1
    places: np.ndarray  # each column's position in the file, from 0
    sheet: str = ""
    title: str = ""  # where the format keeps one apart from the cells
    hidden: bool = False
    delimiter: str | None = None
    cell_counts: dict[int, int] = field(default_factory=dict)  # by line, where it is not the usual count
    usual_count: int = 0
    unterminated: bool = False  # no line break after the last line

    def text(self, codes: np.ndarray) -> list[str]:
        return self.texts.array.take(codes).tolist()

    def row(self, position: int | np.integer) -> list[str]:
        return self.text(self.codes[position])

    def distinct(self, codes: np.ndarray) -> tuple[pd.Series, np.ndarray]:
        """The different texts among some cells, and each cell's position among them."""
        positions, found = pd.factorize(codes.ravel())
        return self.texts.take(found).reset_index(drop=True), positions.reshape(codes.shape)

    def take_rows(self, rows: np.ndarray | slice) -> "Grid":
        return replace(self, codes=self.codes[rows], lines=self.lines[rows])

    def without_blanks(self) -> "Grid":
        filled = self.codes != 0
        rows, columns = filled.any(axis=1), filled.any(axis=0)
        grid = self if rows.all() else self.take_rows(rows)
        if columns.all():
            return grid
        return replace(grid, codes=grid.codes[:, columns], places=grid.places[columns])

    def overlong(self, header_line: int) -> np.ndarray:
        """Rows that run past the header, as when a comma in a cell has pushed the rest along."""
        if self.delimiter is None:
            return np.zeros(len(self.lines), bool)
        count = self.cell_counts.get(header_line, self.usual_count)
        overlong = (self.codes[:, self.places >= count] != 0).any(axis=1)
        longer = [line for line, cells in self.cell_counts.items() if cells > count == self.usual_count]
        # An empty cell too many is a stray delimiter, unless the last column may be empty and so was
        # pushed out.
        if longer and np.count_nonzero(self.codes[:, self.places == count - 1]) < 0.9 * len(self.lines):
            overlong |= np.isin(self.lines, longer)
        return overlong


def encode(columns: Sequence[pa.ChunkedArray]) -> tuple[np.ndarray, pd.Series]:
    """Return columns of text as codes and distinct texts, without padding and invisible characters."""
    # Chunk by chunk first, since a chunk has few enough texts to be looked up quickly.
    chunks = [pc.dictionary_encode(one, "encode") for column in columns for one in column.chunks]
    found = pa.concat_arrays([pa.array([""], pa.large_string()), *(one.dictionary for one in chunks)])
    texts, positions = _distinct(tidied(found))
    recodes = np.split(positions[1:], np.cumsum([len(one.dictionary) for one in chunks]))
    codes = np.empty(sum(map(len, chunks)), np.int32)
    places = np.split(codes, np.cumsum([len(one) for one in chunks]))
    for chunk, recode, place in zip(chunks, recodes, places, strict=False):
        place[:] = recode.take(chunk.indices.to_numpy())
    return codes.reshape(len(columns), -1 if columns else 0).T, pd.Series(texts, dtype="str")


def _distinct(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The different texts, beginning with the first, and each text's position among them.

    Very many are looked up in groups that end alike: one table of millions of ids is slow, and takes 600 MB.
    """
    groups = np.zeros(len(texts), np.uint8)
    if len(texts) > MANY_TEXTS:
        endings = pc.binary_slice(texts.cast(pa.large_binary()), -2, 1 << 30)
        groups[:] = pc.dictionary_encode(endings).indices
    found, positions = list[pa.Array](), np.empty(len(texts), np.int32)
    for members in np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1]):
        own = pc.dictionary_encode(texts.take(members))
        positions[members] = own.indices.to_numpy() + sum(map(len, found))
        found.append(own.dictionary)
    return pa.concat_arrays(found), positions


def tidied(texts: pa.Array) -> pa.Array:
    """Return texts without padding, invisible characters, and the quoting that exports add for Excel."""
    texts = pc.fill_null(texts, "")
    untidy = pc.match_substring_regex(texts, r"^[ '=]| $|  |[^ -~]")
    if not untidy.true_count:
        return texts
    some = pc.replace_substring_regex(
        texts.filter(untidy), r"[\x{200b}\x{200e}\x{200f}\x{feff}\x{ad}\x1a\x00]", ""
    )
    some = pc.utf8_trim_whitespace(pc.replace_substring_regex(some, r"[\s\p{Z}]+", " "))
    some = pc.utf8_normalize(some, "NFC")
    # ="0123" and '0123 are how exports keep a spreadsheet from changing a cell.
    some = pc.replace_substring_regex(some, r"""^(?:="(.*)"|'([\d.,/ -]+))$""", r"\1\2")
    return pc.replace_with_mask(texts, untidy, some)


def grid_of(codes: np.ndarray, texts: pd.Series) -> Grid:
    """Return a grid whose rows and columns are numbered as they stand."""
    return Grid(codes, texts, np.arange(1, len(codes) + 1), np.arange(codes.shape[1]))


def as_typed(text: str) -> str:
    """Return a cell's text as its author saw it, without the mark of a stored number."""
    bare = text.removesuffix(STORED_NUMBER)
    return bare if "." in bare and bare[-1].isdigit() else text


def column_letter(place: int) -> str:
    """Return a spreadsheet's name for the column at `place`, from 0."""
    return (column_letter(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)
