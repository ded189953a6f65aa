"""What a column seems to hold, judged by a sample of its cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from guestcast.sources.bookings.words import usual_meaning
from guestcast.sources.cells.dates import bare_dates, read_days
from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.numbers import MISSING, read_amounts, split_numbers

SAMPLE_ROWS = 300
COUNT_AND_NOUN = r"^(\d+) ?\pL{4,}$"  # as in `3 nights`
# The share of a column's cells that must be of a kind for the column to be. The rest are slips and totals.
MOST = 0.8


@dataclass(frozen=True)
class Sample:
    """One column's cells, in rows that are spread evenly over the table."""

    cells: pd.Series

    @cached_property
    def filled(self) -> pd.Series:
        return ~self.cells.str.fullmatch(MISSING)

    def share(self, fitting: pd.Series) -> float:
        """Return the share of the filled cells that are `fitting`; 0 where none is filled."""
        return float((fitting & self.filled).sum() / max(self.filled.sum(), 1))

    @cached_property
    def days(self) -> pd.Series:
        """The cells as dates, in the order of day and month that reads more. Bare numbers are none."""
        could_be = self.cells.str.contains(r"\d") & ~self.cells.str.fullmatch(r"-?[\d,. ]{0,7}(?:e0)?")
        positions, texts = bare_dates(self.cells.where(could_be, ""))
        readings = [np.array(read_days(texts, order), "datetime64[D]") for order in ("dmy", "mdy")]
        return pd.Series(min(readings, key=lambda days: np.isnat(days).sum())[positions])

    @cached_property
    def serial_days(self) -> pd.Series:
        """Which cells could be days as a spreadsheet counts them."""
        return self.cells.str.fullmatch(r"[34]\d{4}(?:[.,].*)?")

    @cached_property
    def numbers(self) -> pd.Series:
        """The cells as amounts, under the decimal mark that reads more of them."""
        plain = pd.to_numeric(self.cells, errors="coerce").astype(float)
        if self.share(plain.notna()) >= MOST or not self.cells.str.contains(r"\d").any():
            return plain
        texts = without_nouns(self.cells)
        parts = split_numbers(texts)
        return max((read_amounts(texts, parts, mark).value for mark in (".", ",")), key=pd.Series.count)

    @cached_property
    def statuses(self) -> pd.Series:
        return self.cells.map({word: usual_meaning(word) for word in self.cells.unique()})

    @property
    def holds_statuses(self) -> bool:
        """Words such as `confirmed` and `ok` have other uses, so there must be a telling one too."""
        telling = self.statuses.isin(["cancelled", "no_show", "checked_out", "in_house"])
        return bool(telling.any() and self.share(self.statuses.notna()) >= MOST)

    @property
    def variety(self) -> float:
        """The different texts, as a share of the filled cells."""
        return float(self.cells[self.filled].nunique() / max(self.filled.sum(), 1))


def sample_of(body: Grid, place: int) -> Sample:
    """Return the sample of the column at `place`. Every column of a table is sampled in the same rows."""
    count = len(body.lines)
    rows = np.linspace(0, count - 1, min(count, SAMPLE_ROWS)).astype(int)
    return Sample(body.texts.take(body.codes[rows, place]).reset_index(drop=True))


def growth_with(amounts: pd.Series, counts: pd.Series) -> float:
    """Return about 1 for amounts that are in proportion to `counts`, 0 for unrelated ones, NaN if unclear."""
    priced = (amounts > 0) & (counts > 0) & np.isfinite(amounts)
    amount, count = np.log(amounts[priced]), np.log(counts[priced])
    return float(amount.cov(count) / count.var()) if count.nunique() > 1 else np.nan


def without_nouns(texts: pd.Series) -> pd.Series:
    """Return the texts, with `3 nights` and its like as the bare count."""
    if not texts.str.contains(r"^\d+\D{4,}$").any():  # far quicker to compile than the exact pattern
        return texts
    return texts.str.replace(COUNT_AND_NOUN, r"\1", regex=True)
