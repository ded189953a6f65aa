"""A history made ready for the networks: no outliers, steps or moving holidays, and its shocks marked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from guestcast.forecasting.decomposition import decompose, every_year
from guestcast.forecasting.fixed_season import closed_months, first_year_peaks
from guestcast.forecasting.history import History
from guestcast.forecasting.level_shifts import LevelShifts, find_level_shifts
from guestcast.forecasting.moving_holidays import EFFECTS, calendar_of, sensitivities
from guestcast.forecasting.screening import lone_outliers
from guestcast.forecasting.shocks import Shocks, declared_months, find_shocks
from guestcast.forecasting.windows import LONGEST_STEP, WINDOW_MONTHS
from guestcast.settings.modelling import DeclaredShock

# The networks have nothing to learn from older months, and time and memory should not grow with them.
MONTHS_USED = 2 * WINDOW_MONTHS
HOLIDAY_PASSES = 2


@dataclass(frozen=True)
class Prepared:
    """Matrices of series by month, which start MONTHS_USED before the history ends."""

    history: History  # as it was given
    values: np.ndarray  # as they would have been with an average calendar, at today's level
    shocks: Shocks
    declared: np.ndarray  # a mask of the months that the user declared as shocks
    outliers: np.ndarray  # a mask of the months that were left out
    level_shifts: LevelShifts
    fixed_season: np.ndarray  # (series, 12) factors that were taken out, by column modulo 12; 0 when closed
    holidays: np.ndarray  # the logarithm of their effect, running LONGEST_STEP months further

    @property
    def last(self) -> np.ndarray:
        """The column of each series' latest value."""
        return self.history.last


def prepare(history: History, declared_shocks: Sequence[DeclaredShock]) -> Prepared:
    """Return the latest MONTHS_USED of `history`, prepared."""
    history = history.latest(MONTHS_USED)
    declared, outliers = declared_months(history, declared_shocks), lone_outliers(history.values)
    values = np.where(outliers, np.nan, history.values)
    peaks = first_year_peaks(np.where(declared, np.nan, values))
    values = values / every_year(peaks, values)
    shocks = find_shocks(values, declared)
    shifts = find_level_shifts(values, shocks, declared)
    if (shifts.factor != 1).any():
        values, shocks = shifts.values, find_shocks(shifts.values, declared)
    holidays = _holiday_effects(values, shocks, history.months(LONGEST_STEP))
    values = values / np.exp(holidays[:, :MONTHS_USED])
    shocks = find_shocks(values, declared)
    fixed_season = peaks * ~closed_months(np.where(shocks.age > 0, np.nan, values))
    return Prepared(history, values, shocks, declared, outliers, shifts, fixed_season, holidays)


def _holiday_effects(values: np.ndarray, shocks: Shocks, months: np.ndarray) -> np.ndarray:
    """As logarithms, for all `months`. In the first pass a large effect is partly clipped away as noise."""
    window, calendar = np.s_[:, -WINDOW_MONTHS:], calendar_of(months)
    past, sizes = calendar[MONTHS_USED - WINDOW_MONTHS : MONTHS_USED], np.zeros((len(values), len(EFFECTS)))
    for _ in range(HOLIDAY_PASSES):
        sizes = sensitivities(decompose(values[window] / np.exp(sizes @ past.T), shocks[window]), past, sizes)
    return sizes @ calendar.T
