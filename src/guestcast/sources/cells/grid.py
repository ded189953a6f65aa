"""A sheet as a rectangle of text.

Each distinct text is held once and cells are codes into that list, so the work of understanding a cell
is done once for all the cells that repeat it.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# A number that a workbook or Parquet file stored as a number ends in this exponent, which says that its
# point is a decimal point whatever the text cells beside it use.
STORED_NUMBER = "e0"
MANY_TEXTS = 100_000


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
    # Column by column first, since most columns have few enough texts to be looked up quickly.
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        encoded = list(threads.map(_encoded, columns))
    texts, recodes = _in_one_list([found for found, _ in encoded])
    codes = np.empty((len(columns[0]) if columns else 0, len(columns)), np.int32, order="F")
    for place, (_, positions) in enumerate(encoded):
        codes[:, place] = recodes[place].take(positions)
    return codes, pd.Series(texts, dtype="str")


def _encoded(column: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """A column's distinct texts, and each cell's position among them."""
    chunks = pc.dictionary_encode(column, null_encoding="encode").chunks  # which share one dictionary
    if not chunks:
        return column.combine_chunks(), np.arange(0)
    return chunks[0].dictionary, np.concatenate([chunk.indices.to_numpy() for chunk in chunks])


def _in_one_list(found: list[pa.Array]) -> tuple[pa.Array, list[np.ndarray]]:
    """The columns' texts tidied, and each one's code.

    A column of very many tidy texts, such as ids, is not looked up twice, so two of them share no codes.
    """
    apart = [len(own) > MANY_TEXTS and tidied(own).equals(own) for own in found]
    shared = [
        pa.array([""], pa.large_string()),
        *(own for own, many in zip(found, apart, strict=True) if not many),
    ]
    tidy = pc.dictionary_encode(tidied(pa.concat_arrays(shared)))
    in_shared = iter(np.split(tidy.indices.to_numpy(), np.cumsum([len(own) for own in shared]))[1:])
    texts, recodes = [tidy.dictionary], []
    for own, many in zip(found, apart, strict=True):
        if many:
            fresh = np.arange(len(own), dtype=np.int32) + sum(map(len, texts))
            recodes.append(pc.coalesce(pc.index_in(own, tidy.dictionary), fresh).to_numpy())
            texts.append(own)
        else:
            recodes.append(next(in_shared))
    return pa.concat_arrays(texts), recodes


def tidied(texts: pa.Array) -> pa.Array:
    """Return texts without padding, invisible characters, and the quoting that exports add for Excel."""
    texts = pc.fill_null(texts, "")
    worded = pc.invert(pc.ascii_is_decimal(texts))
    untidy = pc.replace_with_mask(
        worded, worded, pc.match_substring_regex(texts.filter(worded), r"^[ '=]| $|  |[^ -~]")
    )
    some = pc.replace_substring_regex(
        texts.filter(untidy), r"[\x{200b}\x{200e}\x{200f}\x{feff}\x{ad}\x1a]", ""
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
