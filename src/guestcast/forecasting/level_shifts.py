"""Finds a step to a new level, such as a route that opens or a new way of counting.

Growth builds up, and a shock deepens and eases. A step changes the growth from a year before at once, by the
same amount for twelve months, and then gives it back.
"""

from dataclasses import dataclass

import numpy as np

from guestcast.forecasting.history import columns_of
from guestcast.forecasting.shocks import OFFSET_SHARE, SETTLED_SHARE, WIDESPREAD, Shocks

MONTHS_SEARCHED = 60
# The least factor, and the months for which it must hold. A fall must wait longer, for most are shocks.
RISE, RISE_MONTHS = 1.25, 3
FALL, FALL_MONTHS = 0.7, 9
# A step, as a logarithm, is so many times the scatter of the growth around it.
SIZE_IN_SCATTER, MOST_SCATTER = 4, 0.2
# The year before and the year after each grow by less than this share of the step, and than MOST_DRIFT.
STEADY_SHARE, MOST_DRIFT, FEWEST_MONTHS_BEFORE = 0.4, 0.25, 4


@dataclass(frozen=True)
class LevelShifts:
    """The clearest step of each series."""

    column: np.ndarray  # the first month at the new level
    factor: np.ndarray  # the new level over the old; 1 where there is no step
    values: np.ndarray  # with the earlier months at the new level


def find_level_shifts(values: np.ndarray, shocks: Shocks, declared: np.ndarray) -> LevelShifts:
    """Return the steps in `values`, (series, months), outside the months that the mask `declared` marks."""
    year_before = np.roll(values, 12, axis=1)
    comparable = (year_before > OFFSET_SHARE * np.roll(shocks.normal_level, 12, axis=1)) & (values > 0)
    comparable &= ~declared & ~np.roll(declared, 12, axis=1)
    growth = np.log(np.where(comparable, values, np.nan) / np.where(comparable, year_before, 1))
    # The month before a start is left out of each span, since it may be partly at either level.
    starts = np.arange(values.shape[1] - MONTHS_SEARCHED, values.shape[1])
    before, during, after = (_Span(growth, starts + first, 11) for first in (-12, 0, 12))
    size = during.mean - before.mean
    freedom = (before.count + during.count - 2).clip(min=1)
    scatter = np.sqrt((before.squares + during.squares) / freedom) + 1e-6

    # A whole destination that is all but empty is closed, however steadily.
    widespread = (shocks.age > 0).mean(axis=0)[starts] > WIDESPREAD
    closed = widespread & (size < np.log(SETTLED_SHARE))
    # A rise from far below an earlier year is a reopening.
    years = _Span(values, np.arange(starts[0] - MONTHS_SEARCHED, starts[-1] - 11), 12).mean
    depressed = (years < FALL * np.maximum.accumulate(years, axis=1))[:, -len(starts) :]
    rise = (size > np.log(RISE)) & (during.count >= RISE_MONTHS) & ~depressed
    fall = (size < np.log(FALL)) & (during.count >= FALL_MONTHS) & ~closed
    tolerance = (STEADY_SHARE * np.abs(size)).clip(max=MOST_DRIFT)
    steady = np.maximum(np.abs(before.mean), np.abs(after.mean)) < tolerance
    steady &= (before.count >= FEWEST_MONTHS_BEFORE) & (shocks.age[:, starts - 2] == 0)
    # A closure of two years also looks like a step, until it ends.
    yearly = _Span(values, starts.clip(max=values.shape[1] - 12), 12).mean + 1e-30
    held = np.log(yearly[:, -1:] / yearly) * np.sign(size) > -tolerance
    found = (
        (rise | fall) & steady & held & (scatter < np.minimum(np.abs(size) / SIZE_IN_SCATTER, MOST_SCATTER))
    )

    best = (found * np.abs(size) / scatter * np.sqrt(during.count)).argmax(axis=1)[:, None]
    step, start = columns_of(found * size, best), starts[best]
    # The share of the step that the month before the start has still to take.
    rest = (columns_of(during.mean, best) - columns_of(growth, start - 1)) / np.where(step, step, np.nan)
    rest = np.nan_to_num(rest, nan=1).clip(0, 1)
    column = np.arange(values.shape[1])
    rebased = values * np.exp(step * ((column < start - 1) + rest * (column == start - 1)))
    return LevelShifts((start - (rest < 0.5))[:, 0], np.exp(step[:, 0]), rebased)


class _Span:
    """The count, mean and sum of squares of the known values in `length` months from each start."""

    def __init__(self, values: np.ndarray, starts: np.ndarray, length: int) -> None:
        columns = np.arange(values.shape[1])[:, None]
        inside = ((columns >= starts) & (columns < starts + length)).astype(float)
        known = np.nan_to_num(values)
        self.count = np.isfinite(values) @ inside
        self.mean = known @ inside / self.count.clip(min=1)
        self.squares = (known**2 @ inside - self.count * self.mean**2).clip(min=0)
