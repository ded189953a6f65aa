"""A history made ready for the networks: no outliers, steps or moving holidays, and its shocks marked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from guestcast.forecasting.decomposition import by_year, decompose
from guestcast.forecasting.features import windows_at
from guestcast.forecasting.history import History, mean_of_known
from guestcast.forecasting.level_shifts import LevelShifts, find_level_shifts
from guestcast.forecasting.moving_holidays import calendar_of, sensitivities
from guestcast.forecasting.screening import lone_outliers
from guestcast.forecasting.shocks import Shocks, declared_months, find_shocks
from guestcast.forecasting.windows import LONGEST_STEP, WINDOW_MONTHS, Windows
from guestcast.settings.modelling import DeclaredShock

# The networks have nothing to learn from older months, and time and memory should not grow with them.
MONTHS_USED = 2 * WINDOW_MONTHS
# A calendar month is closed if it was zero each time in so many years, and the open months hardly ever were.
CLOSED_YEARS, FEWEST_CLOSED_YEARS, MOST_ZEROS_WHEN_OPEN = 3, 2, 0.1


@dataclass(frozen=True)
class Prepared:
    """Matrices of series by month, which start MONTHS_USED before the history ends."""

    history: History  # as it was given
    values: np.ndarray  # as they would have been with an average calendar, at today's level
    shocks: Shocks
    declared: np.ndarray  # a mask of the months that the user declared as shocks
    outliers: np.ndarray  # a mask of the months that were left out
    level_shifts: LevelShifts
    holidays: np.ndarray  # the logarithm of their effect, running LONGEST_STEP months further

    @property
    def last(self) -> np.ndarray:
        """The column of each series' latest value."""
        return self.history.last

    def windows(self, series: np.ndarray, origins: np.ndarray) -> Windows:
        """Return the windows of groups of series, (groups, members), that see each other at their origin."""
        columns = origins[:, None, None] + np.arange(1 - WINDOW_MONTHS, 1)
        cells = (series[..., None], columns.clip(min=0))
        values = np.where(columns >= 0, self.values[cells], np.nan)
        return windows_at(values, self.shocks[cells])

    def closed_season(self) -> np.ndarray:
        """Return a mask, (series, 12), of the calendar months that are always zero, by column modulo 12."""
        years = by_year(np.where(self.shocks.age > 0, np.nan, self.values))
        seen = np.isfinite(years)
        recent = seen & (seen[:, ::-1].cumsum(axis=1)[:, ::-1] <= CLOSED_YEARS)
        closed = (recent.sum(axis=1) >= FEWEST_CLOSED_YEARS) & ~(recent & (years > 0)).any(axis=1)
        zeros = np.where(recent & ~closed[:, None], years == 0, np.nan).reshape(len(years), -1)
        return closed & (mean_of_known(zeros) <= MOST_ZEROS_WHEN_OPEN)[:, None]


def prepare(history: History, declared_shocks: Sequence[DeclaredShock]) -> Prepared:
    """Return the latest MONTHS_USED of `history`, prepared."""
    history = history.latest(MONTHS_USED)
    declared, outliers = declared_months(history, declared_shocks), lone_outliers(history.values)
    values = np.where(outliers, np.nan, history.values)
    shocks = find_shocks(values, declared)
    shifts = find_level_shifts(values, shocks, declared)
    if (shifts.factor != 1).any():
        values, shocks = shifts.values, find_shocks(shifts.values, declared)
    window, calendar = np.s_[:, -WINDOW_MONTHS:], calendar_of(history.months(LONGEST_STEP))
    parts = decompose(values[window], shocks[window])
    holidays = sensitivities(parts, calendar[MONTHS_USED - WINDOW_MONTHS : MONTHS_USED]) @ calendar.T
    values = values / np.exp(holidays[:, :MONTHS_USED])
    return Prepared(history, values, find_shocks(values, declared), declared, outliers, shifts, holidays)
