"""Estimates each driver's lag and elasticity, pooled over the panel.

Demand and driver are both reduced to the errors of a simple forecast, so that a shared season or trend proves
nothing. The panel as a whole must show an effect, or one series very clearly. Each series' own estimate is
then shrunk towards the panel's, so a short history borrows from the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from guestcast.forecasting.history import columns_of, mean_of_known
from guestcast.forecasting.preparation import MONTHS_USED, Prepared
from guestcast.forecasting.regressors import SMALLEST_SHARE, Driver
from guestcast.forecasting.windows import WINDOW_MONTHS
from guestcast.settings.modelling import Elasticity

LAGS = np.array([0, 1, 2, 3, 6, 12])
MOST_INTENSITY = 0.3  # months in a shock, or this close after one, teach nothing
# The t-statistics that count as evidence: the panel's at each lag, and one series' alone. A series takes a
# lag of its own where that beats the panel's by OWN_LAG_MARGIN.
PANEL_EVIDENCE, OWN_EVIDENCE, OWN_LAG_MARGIN = np.where(LAGS == 0, 2.5, 3.3), 4.2, 2.0
FEWEST_MONTHS_ALONE, FEWEST_MONTHS_POOLED = 12, 5
OVERLAP_VARIANCE = 1.5  # the errors of neighbouring months and years share terms
# The panel's prior: the share of series that are moved, and their elasticities' spread as a share of the
# mean. Each guess is worth PRIOR_COUNT series.
SHARE_MOVED, RELATIVE_SPREAD, PRIOR_COUNT, ROUNDS = 0.95, 0.25, 4, 8
# A real elasticity drifts, so one series' estimate foretells less than its standard error says.
DRIFT_VARIANCE = 4


@dataclass(frozen=True)
class DriverEffect:
    """How one driver moves each series."""

    driver: Driver
    lags: np.ndarray
    elasticities: np.ndarray  # zero for a series that it does not move
    stated: np.ndarray  # a mask of the series whose lag and elasticity the user gave
    relative_errors: np.ndarray  # each elasticity's standard error as a share of it; zero for a stated one


def driver_effects(
    prepared: Prepared, drivers: Sequence[Driver], stated: Sequence[Elasticity], eligible: np.ndarray
) -> list[DriverEffect]:
    """Return the effect of every driver on the series that the mask `eligible` marks, the clearest first."""
    values, shocks = prepared.history.values, prepared.shocks
    logs = np.log(values + SMALLEST_SHARE * mean_of_known(values)[:, None] + 1e-30)
    usable = (shocks.age == 0) & (shocks.intensity < MOST_INTENSITY) & eligible[:, None] & (values > 0)
    demand = _errors(np.where(usable, logs - prepared.holidays[:, :MONTHS_USED], np.nan))
    effects, waiting = [], list(drivers)
    while waiting:
        trials = [_with_stated(_estimate(demand, driver), prepared, stated, eligible) for driver in waiting]
        explained = [each.elasticities[:, None] * _driver_errors(each.driver, each.lags) for each in trials]
        explained = [np.nan_to_num(each) for each in explained]
        # A weaker driver must explain what is left.
        best = int(np.argmin([np.nansum((demand - each) ** 2) for each in explained]))
        effects.append(trials[best])
        demand = demand - explained[best]
        del waiting[best]
    return effects


def _with_stated(
    estimated: DriverEffect, prepared: Prepared, stated: Sequence[Elasticity], eligible: np.ndarray
) -> DriverEffect:
    """A statement that names series outranks one for all."""
    driver, names = estimated.driver, prepared.history.keys["series"]
    lags, elasticities, given = estimated.lags.copy(), estimated.elasticities.copy(), estimated.stated.copy()
    for statement in sorted(stated, key=lambda each: bool(each.series)):
        if statement.driver == driver.name:
            rows = (names.isin(statement.series).to_numpy() | (not statement.series)) & eligible
            rows &= np.isfinite(driver.values).any(axis=1)
            lags[rows], elasticities[rows], given[rows] = statement.lag, statement.value, True
    return DriverEffect(driver, lags, elasticities, given, estimated.relative_errors * ~given)


def _estimate(demand: np.ndarray, driver: Driver) -> DriverEffect:
    count = len(demand)
    fits = [_Regression(demand, _driver_errors(driver, np.full(count, lag))) for lag in LAGS]
    margins = np.abs([fit.panel_t for fit in fits]) - PANEL_EVIDENCE
    chosen, pooled = int(margins.argmax()), np.zeros(count)
    if margins[chosen] > 0:
        pooled = _shrunk(fits[chosen]) * np.isfinite(driver.values).any(axis=1)

    own_t, slopes = np.abs([fit.own_t for fit in fits]), np.array([fit.slopes for fit in fits])
    best, rows = own_t.argmax(axis=0), np.arange(count)
    to_beat = np.maximum(OWN_EVIDENCE, (pooled != 0) * (own_t[chosen] + OWN_LAG_MARGIN))
    alone = own_t[best, rows] > to_beat
    elasticities = np.where(alone, slopes[best, rows], pooled)
    lags = LAGS[np.where(alone, best, chosen)] * (elasticities != 0)
    evidence = np.where(alone, own_t[best, rows], abs(fits[chosen].panel_t))
    errors = np.divide(np.sqrt(DRIFT_VARIANCE), evidence, out=np.zeros(count), where=elasticities != 0)
    return DriverEffect(driver, lags, elasticities, np.zeros(count, bool), errors)


class _Regression:
    """Demand's errors on a driver's, through the origin: for each series, and for the panel."""

    def __init__(self, demand: np.ndarray, driver: np.ndarray) -> None:
        both = np.isfinite(demand + driver)
        months = both.sum(axis=1)
        both &= (months >= FEWEST_MONTHS_POOLED)[:, None]
        y, x = np.where(both, demand, 0), np.where(both, driver, 0)
        squares = (x**2).sum(axis=1) + 1e-12
        self.slopes = (x * y).sum(axis=1) / squares
        noise = ((y - self.slopes[:, None] * x) ** 2).sum(axis=1) / (months - 1).clip(min=1)
        noise = np.where(both.any(axis=1), noise + 1e-6, np.inf)
        self.precisions = squares / noise / OVERLAP_VARIANCE
        self.own_t = self.slopes * np.sqrt(self.precisions) * (months >= FEWEST_MONTHS_ALONE)

        # Series of one destination err together, so the panel's standard error is clustered by month.
        total = self.precisions.sum() + 1e-12
        self.panel_slope = self.slopes @ self.precisions / total
        scores = (x * (y - self.panel_slope * x) / noise[:, None]).sum(axis=0)
        self.panel_t = self.panel_slope * total / np.sqrt(max(total, scores @ scores / OVERLAP_VARIANCE))


def _shrunk(fit: _Regression) -> np.ndarray:
    """Posterior elasticities under a spike-and-slab prior that is learnt across the panel."""
    slopes, precisions = fit.slopes, fit.precisions / DRIFT_VARIANCE
    share, mean, variance = SHARE_MOVED, fit.panel_slope, (RELATIVE_SPREAD * fit.panel_slope) ** 2
    for _ in range(ROUNDS):
        posterior = 1 / (precisions + 1 / variance)
        sizes = posterior * (slopes * precisions + mean / variance)
        log_odds = 0.5 * (np.log(posterior / variance) + sizes**2 / posterior - mean**2 / variance)
        moved = 1 / (1 + (1 / share - 1) * np.exp(-log_odds.clip(-30, 30)))
        informed = 1 - posterior / variance  # a series with no evidence must not vote
        votes = moved * informed
        share = (votes.sum() + PRIOR_COUNT * SHARE_MOVED) / (informed.sum() + PRIOR_COUNT)
        weights = moved * precisions * posterior
        mean = weights @ slopes / (weights.sum() + 1e-30)
        scatter = votes @ ((sizes - mean) ** 2 + posterior) + PRIOR_COUNT * (RELATIVE_SPREAD * mean) ** 2
        variance = scatter / (votes.sum() + PRIOR_COUNT) + 1e-30
    return np.where(moved > 0.5, sizes, 0)


def _driver_errors(driver: Driver, lags: np.ndarray) -> np.ndarray:
    return _errors(columns_of(driver.values, np.arange(MONTHS_USED) - lags[:, None]))


def _errors(logs: np.ndarray) -> np.ndarray:
    """The errors of a simple forecast in the last ten years: last year's month, grown as the last three."""
    logs = logs[:, -WINDOW_MONTHS:]
    growth = np.pad(logs[:, 12:] - logs[:, :-12], ((0, 0), (3, 0)), constant_values=np.nan)
    lately = np.stack([growth[:, 2:-1], growth[:, 1:-2], growth[:, :-3]], axis=-1)
    return np.where(np.isfinite(lately).any(axis=-1), growth[:, 3:] - mean_of_known(lately), np.nan)
