"""What the networks see of a series at one origin, and the way back from their output to demand.

Everything is measured from the series' current level in units of its own noise, so one network serves
series of any size and steadiness. `features.py` computes the arrays.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

WINDOW_MONTHS = 120
# The longest horizon, for a series that is eleven months late, in whole years.
LONGEST_STEP = 72


@dataclass(frozen=True)
class Windows:
    """One row per series and origin. An axis of twelve is the calendar months that follow the origin."""

    years: np.ndarray  # (rows, years, features): the sequence that the recurrent layer reads
    summary: np.ndarray  # (rows, features)
    levels: np.ndarray  # (rows, terms): other estimates of the level
    slopes: np.ndarray  # (rows, terms): estimates of yearly growth
    seasons: np.ndarray  # (rows, 12, terms): other estimates of the season
    months: np.ndarray  # (rows, 12, features)
    shortfall: np.ndarray  # (rows, 12): the way back to normal, in a shock
    baseline: np.ndarray  # (rows, 12): level and season, which the networks correct
    unit: np.ndarray
    scale: np.ndarray
    offset: np.ndarray

    @property
    def season(self) -> np.ndarray:
        return self.months[..., 0]

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """Return the rows of all `parts`, in order."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def standardised(self, future: np.ndarray) -> np.ndarray:
        """Return demand in the months after the origin, (rows, steps), as the networks should give it."""
        logs = np.log(future / self.scale[:, None] + self.offset[:, None])
        baseline = self.baseline[:, np.arange(future.shape[1]) % 12]
        return ((logs - baseline) / self.unit[:, None]).astype(np.float32)

    def demand(self, outputs: np.ndarray) -> np.ndarray:
        """Return the inverse of `standardised`, for (rows, steps, levels)."""
        baseline = self.baseline[:, np.arange(outputs.shape[1]) % 12, None]
        logs = baseline + outputs.astype(float) * self.unit[:, None, None]
        return (np.exp(logs) - self.offset[:, None, None]).clip(min=0) * self.scale[:, None, None]

    def normal_year(self) -> np.ndarray:
        """Return the next twelve months' demand, (rows, 12), with no growth and any shock over."""
        return self.demand(self.shortfall[..., None])[..., 0]


@dataclass(frozen=True)
class Examples:
    """Windows to learn from, with their standardised futures: (rows, steps), NaN where unknown."""

    windows: Windows
    targets: np.ndarray

    @classmethod
    def of(cls, windows: Windows, values: np.ndarray) -> Self:
        """Pair windows with `values` that start at the origin. Drops series that are silent then, or zero."""
        known = np.isfinite(values)
        usable = known[:, 0] & known[:, 1:].any(axis=1) & (windows.scale > 1e-6)
        windows = windows[usable]
        return cls(windows, windows.standardised(values[usable, 1:]))
