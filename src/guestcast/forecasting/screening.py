"""Takes out of a history what would mislead the networks: lone wild months, and a level that is past."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.forecasting.history import History, columns_of
from guestcast.forecasting.shocks import SETTLED_SHARE, WIDESPREAD, Shocks, declared_months
from guestcast.settings.modelling import DeclaredShock

# A month is wild when it is this many times above or below all the months that it is compared with.
WILD = 4
# With no year before it, the latest month may be the first of a high season.
WILD_IN_FIRST_YEAR = 25
# A collapse leaves a trickle in its first month. Less than this share is a placeholder, or another unit.
EMPTY = 0.002
# A series that usually moves by more than this share has empty months, and full ones, by chance.
ROUGH = 0.2
# A month that is under this share of the year before has fallen, and one over its inverse has risen.
FALLEN = 0.7
# A fall is a step once its depth has varied by less than this, as a logarithm, for so many months.
STEP_SCATTER, STEP_MONTHS = 0.15, 9


def without_doubted(history: History, declared: Sequence[DeclaredShock]) -> History:
    """The history with each series' latest value blanked, if it is more likely a mistake than news.

    Only the next month can tell, so a value that is repeated is believed.
    """
    rows, last = np.arange(len(history.keys)), history.last
    doubted = _doubted(history.values, last) & ~declared_months(history, declared)[rows, last]
    values = history.values.copy()
    values[rows[doubted], last[doubted]] = np.nan
    return replace(history, values=values)


def without_wild_months(values: np.ndarray) -> np.ndarray:
    """Blanks a month far from its neighbours and from the same month of adjacent years, if those agree."""
    padded = np.pad(values, ((0, 0), (12, 12)), constant_values=np.nan)
    year_before, before, after, year_after = (padded[:, at : at + values.shape[1]] for at in (0, 11, 13, 24))
    around = np.array([before, after, np.fmax(year_before, year_after)])
    highest, lowest = around.max(axis=0), around.min(axis=0)
    dip = (WILD * values < np.fmin(lowest, np.fmin(year_before, year_after))) & _is_smooth(values)[:, None]
    return np.where(((values > WILD * highest) | dip) & (WILD * lowest > highest), np.nan, values)


def rebased(values: np.ndarray, shocks: Shocks, last: np.ndarray) -> np.ndarray:
    """Where a series has stepped down and stayed there, its earlier months at the new level.

    A shock deepens and eases. A route that is lost, or a new way of counting, keeps the season at one depth.
    """
    age = shocks.age[np.arange(len(values)), last].astype(int)
    first, column = (last - age + 1)[:, None], np.arange(values.shape[1])
    usual = columns_of(values, first - 12 + (column - first) % 12)
    open_month = (column > first) & (usual > 0.1 * shocks.normal_level)  # the first may be only partly hit
    depths = pd.DataFrame(np.log((values / np.where(open_month, usual, np.nan)).clip(min=1e-9)))
    level = np.exp(depths.mean(axis=1).to_numpy())
    steady = (depths.count(axis=1) >= STEP_MONTHS) & (depths.std(axis=1) < STEP_SCATTER)
    # A whole destination that is all but empty is closed, however steadily, and so is a series of zeros.
    shut = SETTLED_SHARE if (age > 0).mean() > WIDESPREAD else 1e-6
    stepped = (steady.to_numpy() & (level > shut) & (level < FALLEN))[:, None]
    values = np.where(stepped & (column == first), np.nan, values)
    return np.where(stepped & (column < first), values * level[:, None], values)


def _doubted(values: np.ndarray, last: np.ndarray) -> np.ndarray:
    """A suspect is believed if the other series moved the same way. If most are suspects, so is the month."""
    (enormous, empty), current = _suspects(values, last), last == last.max()
    if (enormous | empty)[current].mean() > 0.5:
        return enormous | empty | (current & np.isfinite(values[:, -2]))
    latest, year_before = columns_of(values, last[:, None] - [0, 12]).T
    others = current & (year_before > 0) & ~enormous & ~empty
    risen, fallen = (
        moved[others].sum() > WIDESPREAD * others.sum()
        for moved in (FALLEN * latest > year_before, latest < FALLEN * year_before)
    )
    return (enormous & ~risen) | (empty & ~fallen)


def _suspects(values: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The series that ran smoothly until a latest month that is enormous, and until one that is empty."""

    def highest(months_back: np.ndarray) -> np.ndarray:
        return np.fmax.reduce(columns_of(values, last[:, None] - months_back), axis=1)

    latest, before, year_before, year_before_that = columns_of(values, last[:, None] - [0, 1, 12, 13]).T
    # Of all years, since after a closure the ones to compare with are those before it.
    record = highest(np.arange(12, values.shape[1] + 12, 12))
    most = np.where(
        np.isnan(record), WILD_IN_FIRST_YEAR * highest(np.arange(1, 13)), WILD * np.maximum(before, record)
    )
    low, high = np.minimum(before, year_before), np.maximum(before, year_before)
    smooth = (before > 0) & ~(high > WILD * low) & _is_smooth(values)
    already_down = (before < FALLEN * year_before_that) | (WILD * low < record)
    return smooth & (latest > most), smooth & (latest < EMPTY * low) & ~already_down


def _is_smooth(values: np.ndarray) -> np.ndarray:
    """Whether most months outside a closed season come close to the month before, or to the year before."""
    padded = np.pad(values, ((0, 0), (12, 0)), constant_values=np.nan)
    year_before, before = padded[:, :-12], padded[:, 11:-1]
    close = np.fmin(np.abs(values - before), np.abs(values - year_before)) < ROUGH * values
    in_season = np.isfinite(values) & (np.fmax(values, year_before) > 0)
    return close.sum(axis=1) > np.maximum(in_season.sum(axis=1) / 2, 3)
