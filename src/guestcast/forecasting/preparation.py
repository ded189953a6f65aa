"""A history made ready for the networks: screened, shocks marked, and the calendar and drivers taken out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.forecasting.decomposition import decompose
from guestcast.forecasting.history import History
from guestcast.forecasting.moving_holidays import calendar_of, sensitivities
from guestcast.forecasting.regressors import driver_effects
from guestcast.forecasting.screening import rebased, without_wild_months
from guestcast.forecasting.shocks import Shocks, declared_months, find_shocks
from guestcast.forecasting.windows import LONGEST_STEP, WINDOW_MONTHS, Windows, windows_at
from guestcast.settings.modelling import DeclaredShock

# The networks have nothing to learn from older months, and time and memory should not grow with them.
MONTHS_USED = 2 * WINDOW_MONTHS


@dataclass(frozen=True)
class Prepared:
    """Matrices of series by month, which start MONTHS_USED before the history ends."""

    months: np.ndarray
    last: np.ndarray  # the column of each series' latest value
    values: np.ndarray  # as they would have been with an average calendar and steady drivers
    shocks: Shocks
    effects: np.ndarray  # the factors taken out, running LONGEST_STEP months further
    doubt: np.ndarray  # the variance of their logarithms, where a driver is not known that far

    def windows(self, series: np.ndarray, origins: np.ndarray) -> Windows:
        """For groups of series, (groups, members), that see each other at the group's origin."""
        columns = origins[:, None, None] + np.arange(1 - WINDOW_MONTHS, 1)
        cells = (series[..., None], columns.clip(min=0))
        values = np.where(columns >= 0, self.values[cells], np.nan)
        return windows_at(values, self.shocks[cells])


def prepare(history: History, drivers: pd.DataFrame | None, declared: Sequence[DeclaredShock]) -> Prepared:
    recent = history.latest(MONTHS_USED)
    months, marked = recent.months(LONGEST_STEP), declared_months(recent, declared)
    recent, shocks = _screened(recent, marked)
    window = np.s_[:, -WINDOW_MONTHS:]
    parts = decompose(recent.values[window], shocks[window])

    calendar = calendar_of(months)
    logs = sensitivities(parts, calendar[MONTHS_USED - WINDOW_MONTHS : MONTHS_USED]) @ calendar.T
    doubt = np.zeros_like(logs)
    if drivers is not None:
        cleaned = recent.values / np.exp(logs[:, :MONTHS_USED])
        driven, doubt = driver_effects(recent, cleaned, parts.calm, drivers)
        logs += driven
    values = recent.values / np.exp(logs[:, :MONTHS_USED])
    return Prepared(months, recent.last, values, find_shocks(values, marked), np.exp(logs), doubt)


def _screened(history: History, marked: np.ndarray) -> tuple[History, Shocks]:
    values = without_wild_months(history.values)
    shocks = find_shocks(values, marked)
    undeclared = ~marked[np.arange(len(values)), history.last, None]
    level = np.where(undeclared, rebased(values, shocks, history.last), values)
    if not np.array_equal(level, values, equal_nan=True):
        shocks = find_shocks(level, marked)
    return replace(history, values=level), shocks
