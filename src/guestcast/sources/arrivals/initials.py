"""Months written as J F M A M J J A S O N D, where only a letter's neighbours say which month it is."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.month_names import ENGLISH_NAMES

# English and most of northern Europe, Spanish, Italian.
YEARS_OF_INITIALS = ("JFMAMJJASOND", "EFMAMJJASOND", "GFMAMGLASOND")
FEWEST = 4  # three letters in a row may well be a flag, a sex and a frequency


def with_months_spelt(grid: Grid) -> Grid:
    """Return the grid with the months' names in place of single letters that follow the calendar."""
    letters = grid.texts[grid.texts.str.len() == 1].str.upper()
    letters = letters[letters.isin(set("".join(YEARS_OF_INITIALS)))]
    if not set("FMA") <= set(letters):
        return grid
    codes, is_letter = grid.codes.copy(), np.isin(grid.codes, letters.index)
    for strips, marks in ((codes, is_letter), (codes.T, is_letter.T)):
        for number in np.flatnonzero(marks.sum(axis=1) >= FEWEST):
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
