"""Finds outliers: lone months in the history, and latest months that are more likely mistakes than news."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from guestcast.contracts import ENDED_AFTER_MONTHS
from guestcast.forecasting.history import History, columns_of, last_columns
from guestcast.forecasting.shocks import WIDESPREAD, declared_months
from guestcast.settings.modelling import DeclaredShock

# An outlier is this many times above or below all the months that it is compared with.
OUTLIER_RATIO = 4
# With no year before it, the latest month may be the first of a high season.
FIRST_YEAR_OUTLIER_RATIO = 25
# A collapse leaves a trickle in its first month. Less than this share is a placeholder, or another unit.
EMPTY_SHARE = 0.002
# A series that usually moves by more than this share has empty months, and full ones, by chance.
ROUGH_CHANGE = 0.2
# A month that is under this share of the year before has fallen, and one over its inverse has risen.
FALLEN_SHARE = 0.7


def screened(history: History, declared: Sequence[DeclaredShock], derived: pd.DataFrame | None) -> History:
    """Return the history without the latest months that are no guide to the next.

    Those are the `suspected` outliers, the cells (MONTH_KEY) `derived` from them, and a declared shock of up
    to a year that has just ended. A series with nothing else keeps what it has.
    """
    hidden = suspected(history, declared) | _just_ended(history, declared)
    if derived is not None:
        rows, columns = history.cells_of(derived)
        hidden[rows[rows >= 0], columns[rows >= 0]] = True
    values = np.where(hidden, np.nan, history.values)
    return replace(
        history, values=np.where(np.isfinite(values).any(axis=1, keepdims=True), values, history.values)
    )


def suspected(history: History, declared: Sequence[DeclaredShock]) -> np.ndarray:
    """Return a mask of the latest values that are more likely mistakes than news.

    Only the next month can tell, so a value that is repeated is believed.
    """
    latest = np.arange(history.values.shape[1]) == history.last[:, None]
    return latest & _unconfirmed(history.values, history.last)[:, None] & ~declared_months(history, declared)


def lone_outliers(values: np.ndarray) -> np.ndarray:
    """Return a mask of months far from their neighbours and from adjacent years, where those all agree."""
    padded = np.pad(values, ((0, 0), (12, 12)), constant_values=np.nan)
    year_before, before, after, year_after = (padded[:, at : at + values.shape[1]] for at in (0, 11, 13, 24))
    around = (before, after, np.fmax(year_before, year_after))
    highest, lowest = reduce(np.maximum, around), reduce(np.minimum, around)
    dip = OUTLIER_RATIO * values < np.fmin(lowest, np.fmin(year_before, year_after))
    peak = values > OUTLIER_RATIO * highest
    return (peak | (dip & _is_smooth(values)[:, None])) & (OUTLIER_RATIO * lowest > highest)


def _just_ended(history: History, declared: Sequence[DeclaredShock]) -> np.ndarray:
    """The months of a shock that is declared to end with the panel's latest month."""
    ended = declared_months(
        history, [each for each in declared if each.last_month == str(history.months()[-1])]
    )
    last_before = last_columns(np.where(ended, np.nan, history.values))
    return ended & (history.values.shape[1] - 1 - last_before <= ENDED_AFTER_MONTHS)[:, None]


def _unconfirmed(values: np.ndarray, last: np.ndarray) -> np.ndarray:
    """An extreme month is believed if other series moved the same way. If most are extreme, none is."""
    (enormous, empty), current = _extreme(values, last), last == last.max()
    if (enormous | empty)[current].mean() > 0.5:
        return enormous | empty | (current & np.isfinite(values[:, -2]))
    latest, year_before = columns_of(values, last[:, None] - [0, 12]).T
    others = current & (year_before > 0) & ~enormous & ~empty
    risen, fallen = (
        moved[others].sum() > WIDESPREAD * others.sum()
        for moved in (FALLEN_SHARE * latest > year_before, latest < FALLEN_SHARE * year_before)
    )
    return (enormous & ~risen) | (empty & ~fallen)


def _extreme(values: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The series that ran smoothly until a latest month that is enormous, and until one that is empty."""

    def highest(months_back: np.ndarray) -> np.ndarray:
        return np.fmax.reduce(columns_of(values, last[:, None] - months_back), axis=1)

    latest, before, year_before, year_before_that = columns_of(values, last[:, None] - [0, 1, 12, 13]).T
    # Of all years, since after a closure the ones to compare with are those before it.
    record = highest(np.arange(12, values.shape[1] + 12, 12))
    in_first_year = FIRST_YEAR_OUTLIER_RATIO * highest(np.arange(1, 13))
    most = np.where(np.isnan(record), in_first_year, OUTLIER_RATIO * np.maximum(before, record))
    low, high = np.minimum(before, year_before), np.maximum(before, year_before)
    smooth = (before > 0) & ~(high > OUTLIER_RATIO * low) & _is_smooth(values)
    already_down = (before < FALLEN_SHARE * year_before_that) | (OUTLIER_RATIO * low < record)
    return smooth & (latest > most), smooth & (latest < EMPTY_SHARE * low) & ~already_down


def _is_smooth(values: np.ndarray) -> np.ndarray:
    """Whether most months outside a closed season come close to the month before, or to the year before."""
    padded = np.pad(values, ((0, 0), (12, 0)), constant_values=np.nan)
    year_before, before = padded[:, :-12], padded[:, 11:-1]
    close = np.fmin(np.abs(values - before), np.abs(values - year_before)) < ROUGH_CHANGE * values
    in_season = np.isfinite(values) & (np.fmax(values, year_before) > 0)
    return close.sum(axis=1) > np.maximum(in_season.sum(axis=1) / 2, 3)
