"""Monthly drivers, such as airline seats or exchange rates, used only where they pass a backtest.

For each series, each driver is tried at several lags. Its coefficient is learnt from earlier months only and
judged on the next, and it is kept only if it clearly cuts those errors.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.contracts import Panel
from guestcast.forecasting.history import History, mean_of_known, months_between
from guestcast.forecasting.windows import LONGEST_STEP

LAGS = (0, 1, 2, 3, 6, 12)
FEWEST_MONTHS = 12
# The share of squared error that a driver must save, and the same times the number of months judged.
LEAST_GAIN, LEAST_EVIDENCE = 0.08, 14.0


def driver_effects(
    history: History, values: np.ndarray, calm: np.ndarray, drivers: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """The logarithm of the drivers' effect, and its variance, to LONGEST_STEP months past the history.

    `calm` weighs the latest months of `values`, and only those are learnt from.
    """
    count, months = values.shape
    judged = slice(months - calm.shape[1], months)
    logs = np.log(values + 0.02 * mean_of_known(values)[:, None] + 1e-9)[:, judged]
    logs = np.where(calm > 0.5, logs, np.nan)
    effects, doubt = np.zeros((2, count, months + LONGEST_STEP))
    waiting = [_matrix(history, rows) for _, rows in drivers.groupby("driver", sort=True)]
    # The best driver goes first, so that a weaker one must explain what is left.
    while waiting:
        trials = [_best_lag(logs - effects[:, judged], driver, judged) for driver in waiting]
        best = int(np.argmax([gain.sum() for gain, _, _ in trials]))
        (_, lags, slopes), driver = trials[best], waiting.pop(best)
        columns = (np.arange(effects.shape[1]) - lags[:, None]).clip(min=0)
        filled, variance = (np.take_along_axis(matrix, columns, axis=1) for matrix in _completed(driver))
        effects += slopes[:, None] * (filled - filled[:, months - 12 : months].mean(axis=1, keepdims=True))
        doubt += slopes[:, None] ** 2 * variance
    return effects.clip(-5, 5), doubt


def drivers_as_known(panel: Panel, origin: pd.Timestamp, latest: pd.Timestamp | None = None) -> Panel:
    """The panel with each driver running only as far past `origin` as it now runs past the latest month."""
    if panel.drivers is None:
        return panel
    drivers, observations = panel.drivers, panel.observations
    latest = latest or observations["month"][observations["value"].notna()].max()
    months_back = months_between(origin, latest)
    ends = drivers.groupby("driver")["month"].transform("max").clip(lower=latest)
    return replace(panel, drivers=drivers[drivers["month"] <= ends - pd.DateOffset(months=months_back)])


def _matrix(history: History, rows: pd.DataFrame) -> np.ndarray:
    """One driver for every series: a series' own rows where it has them, else those given for all."""
    months = pd.DatetimeIndex(history.months(LONGEST_STEP).astype("datetime64[us]"))
    table = rows.assign(series=rows["series"].fillna("")).pivot_table("value", "series", "month")
    table = table.reindex(columns=months)
    own = table.reindex(history.keys["series"]).to_numpy(float)
    matrix = np.where(np.isfinite(own).any(axis=1, keepdims=True), own, table.reindex([""]).to_numpy(float))
    # Quantities act in proportion, and markers of events or signed figures by their difference.
    past = matrix[:, : history.values.shape[1]]
    quantity = ~(past < 0).any(axis=1) & ((past > 0).sum(axis=1) > 2 * (past == 0).sum(axis=1))
    logs = np.log(matrix.clip(min=0) + 0.02 * np.abs(mean_of_known(past))[:, None] + 1e-9)
    return np.where(quantity[:, None], logs, matrix)


def _best_lag(
    logs: np.ndarray, driver: np.ndarray, judged: slice
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each series the gain, lag and coefficient; gain and coefficient are zero if the driver fails."""
    surprises = _surprises(logs)
    trials = [_backtest(surprises, _surprises(np.roll(driver, lag, axis=1)[:, judged])) for lag in LAGS]
    gains, slopes = np.array(trials).swapaxes(0, 1)
    best, rows = gains.argmax(axis=0), np.arange(len(logs))
    return gains[best, rows], np.array(LAGS)[best], slopes[best, rows]


def _surprises(logs: np.ndarray) -> np.ndarray:
    """The errors of a simple forecast: last year's month, times the growth of the last three."""
    growth = logs[:, 12:] - logs[:, :-12]
    return growth[:, 3:] - (growth[:, 2:-1] + growth[:, 1:-2] + growth[:, :-3]) / 3


def _backtest(surprises: np.ndarray, driver: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    both = np.isfinite(surprises + driver)
    surprises, driver = np.where(both, surprises, 0), np.where(both, driver, 0)
    slopes = (surprises * driver).cumsum(axis=1) / ((driver**2).cumsum(axis=1) + 1e-12)
    tested = (both & (both.cumsum(axis=1) > FEWEST_MONTHS))[:, 1:]
    plain = (surprises[:, 1:] ** 2 * tested).sum(axis=1) + 1e-12
    driven = ((surprises[:, 1:] - slopes[:, :-1] * driver[:, 1:]) ** 2 * tested).sum(axis=1) + 1e-12
    gain = 1 - driven / plain
    passed = (gain > LEAST_GAIN) & (np.log(plain / driven) * tested.sum(axis=1) > LEAST_EVIDENCE)
    return gain * passed, slopes[:, -1] * passed


def _completed(driver: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The driver with its unknown months filled in from its own season and level, and their variance."""
    table = pd.DataFrame(driver.T)
    calendar_month = table.index % 12
    trend = table.rolling(13, center=True, min_periods=1).median()
    season = (table - trend).groupby(calendar_month).transform("median").fillna(0)
    adjusted = table - season
    usual = adjusted.rolling(12, min_periods=1).median().where(table.notna())
    unusual = (adjusted - usual).to_numpy().T
    memory = mean_of_known(unusual[:, 1:] * unusual[:, :-1]) / (mean_of_known(unusual**2) + 1e-12)
    since = table.isna().cumsum().pipe(lambda gaps: gaps - gaps.where(table.notna()).ffill()).fillna(0)
    lingering = (adjusted - usual).ffill() * memory.clip(0, 1) ** since
    filled = (season + (usual.ffill() + lingering).bfill()).fillna(0)
    monthly, yearly = (adjusted.diff(lag).pow(2).mean().fillna(0) for lag in (1, 12))
    variance = (since > 0) * monthly + (since - 1).clip(lower=0) * (yearly - monthly).clip(lower=0) / 11
    return filled.to_numpy().T, variance.to_numpy().T
