"""A file's sheets, with their cells sorted into figures, marks for a missing figure, and text."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from guestcast.settings.reading import DecimalMark
from guestcast.sources.cells.grid import STORED_NUMBER, Grid, as_typed, column_letter
from guestcast.sources.cells.month_names import ENGLISH_NAMES
from guestcast.sources.cells.numbers import MISSING, SUPPRESSED, is_figure, read_figures, split_numbers
from guestcast.sources.cells.periods import PeriodLabel, read_periods

MARKS = f"(?i){MISSING[4:]}|{SUPPRESSED[4:]}|#[A-Z/0]+[!?]"
YEAR_DIGITS = r"(?:19[5-9]|20\d|25[4-7])\d(?:[.,]0)?"
EMPTY, FIGURE, YEAR, MARK, TEXT = range(5)  # a YEAR is a figure that could be a year
# The months' initials in English and most of northern Europe, in Spanish and in Italian.
YEARS_OF_INITIALS = ("JFMAMJJASOND", "EFMAMJJASOND", "GFMAMGLASOND")
FEWEST_INITIALS = 4  # three letters in a row may well be a flag, a sex and a frequency


@dataclass(frozen=True)
class Sheet:
    """A grid, with the kind of each cell and the parts of each number."""

    grid: Grid
    kinds: np.ndarray  # for each cell
    parts: pd.DataFrame  # for each of the grid's texts, from split_numbers

    @classmethod
    def of(cls, grid: Grid) -> "Sheet":
        grid = _with_months_spelt(grid)
        texts = grid.texts
        parts = split_numbers(texts)
        figure = is_figure(texts, parts)
        year = figure & parts.digits.str.fullmatch(YEAR_DIGITS) & (parts.exponent == "")
        mark = texts[~figure].str.fullmatch(MARKS).reindex(texts.index, fill_value=False)
        kinds = np.select([texts == "", year, figure, mark], [EMPTY, YEAR, FIGURE, MARK], TEXT)
        return cls(grid, kinds.astype(np.int8)[grid.codes], parts)

    @property
    def figures(self) -> np.ndarray:
        return (self.kinds == FIGURE) | (self.kinds == YEAR)

    @cached_property
    def figures_or_marks(self) -> np.ndarray:
        return (self.kinds != EMPTY) & (self.kinds != TEXT)

    @cached_property
    def signed(self) -> np.ndarray:
        """For each text, whether it is a figure with a sign or a percent sign, as no count is."""
        parts = self.parts
        marked = parts.before.str.contains("[-–+▲△]") | parts.after.str.contains("%")
        return marked.to_numpy() & self.has_digits

    @cached_property
    def small_fraction(self) -> np.ndarray:
        """For each text, whether it is under 1,000 with decimals that could not be thousands."""
        digits, stored = self.parts.digits, self.parts.exponent == STORED_NUMBER
        written = digits.str.fullmatch(r"\d{0,3}[.,](?:\d\d?|\d{4,})|0[.,]\d+") & (self.parts.exponent == "")
        return (written | (stored & digits.str.match(r"\d{1,3}\."))).to_numpy() & ~self.whole

    @cached_property
    def whole(self) -> np.ndarray:
        """For each text, whether it is a figure with no fraction, if 1.234 is taken for thousands."""
        form = r"(?:\d+|[1-9]\d{0,2}(?:[.,' ]\d{2,3})*[.,' ]\d{3})(?:[.,]0+)?"
        return (self.parts.digits.str.fullmatch(form) & (self.parts.exponent == "")).to_numpy()

    @cached_property
    def has_digits(self) -> np.ndarray:
        return (self.parts.digits != "").to_numpy()

    def read_figures(self, codes: np.ndarray, decimal: DecimalMark | None) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the distinct cells' `text`, `value`, `flag` and `kind`, and each cell's place among them."""
        positions, found = pd.factorize(codes.ravel())
        texts, parts = (each.take(found).reset_index(drop=True) for each in (self.grid.texts, self.parts))
        return read_figures(texts, parts, decimal).assign(text=texts), positions.reshape(codes.shape)

    def periods(self, codes: np.ndarray) -> list[PeriodLabel]:
        """Return the period that each of some cells states."""
        texts, positions = self.grid.distinct(codes)
        periods = read_periods(texts.tolist())
        return [periods[position] for position in positions]

    def have_months(self, codes: np.ndarray) -> np.ndarray:
        """Mark the cells that state a month."""
        texts, positions = self.grid.distinct(codes)
        return np.array([period.month > 0 for period in read_periods(texts.tolist())], bool)[positions]

    def dated_rows(self, column: int | None) -> np.ndarray:
        """Mark the rows that have a month in a column, if there is one, and something beside it."""
        if column is None:
            return np.zeros(len(self.kinds), bool)
        return self.have_months(self.grid.codes[:, column]) & (np.count_nonzero(self.kinds, axis=1) > 1)

    def has_one_word(self, cells: tuple[np.ndarray | np.integer, ...]) -> bool:
        """Whether the only text among some cells is one that stands in for figures, such as `closed`."""
        return len(np.unique(self.grid.codes[cells][self.kinds[cells] == TEXT])) == 1

    def take_columns(self, left: int, right: int) -> "Sheet":
        if right - left == self.kinds.shape[1]:
            return self
        columns = slice(left, right)
        grid = replace(self.grid, codes=self.grid.codes[:, columns], places=self.grid.places[columns])
        return Sheet(grid, self.kinds[:, columns], self.parts)

    def cell(self, row: int, column: int) -> str:
        return as_typed(self.grid.texts[self.grid.codes[row, column]])

    def texts_of(self, row: int) -> list[str]:
        codes = self.grid.codes[row]
        return [as_typed(text) for text in self.grid.text(codes[codes != 0])]

    def column_name(self, column: int) -> str:
        return f"column {column_letter(int(self.grid.places[column]))}"

    def row_name(self, row: int) -> str:
        return f"line {self.grid.lines[row]}"

    @property
    def where(self) -> str:
        return sheet_called(self.grid.sheet)


def sheet_called(name: str) -> str:
    """Return how a message speaks of a sheet. A CSV file's has no name."""
    return f'sheet "{name}"' if name else "the table"


def _with_months_spelt(grid: Grid) -> Grid:
    """The grid with the months' names in place of single letters that follow the calendar."""
    letters = grid.texts[grid.texts.str.len() == 1].str.upper()
    letters = letters[letters.isin(set("".join(YEARS_OF_INITIALS)))]
    if not set("FMA") <= set(letters):
        return grid
    codes, is_letter = grid.codes.copy(), np.isin(grid.codes, letters.index)
    for strips, marks in ((codes, is_letter), (codes.T, is_letter.T)):
        for number in np.flatnonzero(marks.sum(axis=1) >= FEWEST_INITIALS):
            strip, places = strips[number], np.flatnonzero(marks[number])
            if months := _months("".join(letters.reindex(strip[places]).fillna("?"))):
                strip[places] = len(grid.texts) + np.array(months)
    names = pd.Series(ENGLISH_NAMES.title().split(), dtype="str")
    return replace(grid, codes=codes, texts=pd.concat([grid.texts, names], ignore_index=True))


def _months(initials: str) -> list[int]:
    """Each letter's month, from 0. The first year may start late, and any year may stop early."""
    for year in YEARS_OF_INITIALS:
        first, *others = re.split(f"(?={year[:3]})", initials)
        if year.endswith(first) and all((2 * year).startswith(letters) for letters in others):
            later = [place % 12 for letters in others for place in range(len(letters))]
            return [*range(12 - len(first), 12), *later]
    return []
