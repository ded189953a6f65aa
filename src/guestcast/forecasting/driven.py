"""Applies drivers to a forecast: takes their effect out of the history, forecasts the rest, and puts it back.

Past the months for which a driver is known, it is not forecast itself. The forecast without it stands there,
with its own intervals, moved by the surprise that the last known months held.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from guestcast.forecasting.components import factor_components
from guestcast.forecasting.decomposition import exponential_weights
from guestcast.forecasting.elasticities import DriverEffect
from guestcast.forecasting.history import History, columns_of, mean_of_known, weighted_mean
from guestcast.forecasting.quantiles import NORMAL_SCORES, P50

LARGEST_EFFECT = 5  # as a logarithm
SURPRISE_DECAY = 0.6
LARGEST_SECOND_WEIGHT = 0.5
# A surprise is carried on in full if the driver's yearly change has this autocorrelation at this lag.
LASTING_CORRELATION, LASTING_LAG = 0.5, 3


class Explained(NamedTuple):
    """A forecast with its components, from the month after each series' last."""

    quantiles: np.ndarray  # (series, steps, levels)
    components: dict[str, np.ndarray]  # each (series, steps)


class FutureEffect(NamedTuple):
    """What one driver does to the months forecast. Each array is (series, steps)."""

    logs: np.ndarray  # of its factor
    variance: np.ndarray  # of those logarithms
    known: np.ndarray  # whether the driver's own value is


def with_drivers(
    plain: Explained,
    history: History,
    effects: Sequence[DriverEffect],
    forecast: Callable[[History], Explained],
) -> Explained:
    """Return the `plain` forecast of `history` with the drivers' effects, by further calls of `forecast`."""
    ahead = history.last[:, None] + 1 + np.arange(plain.quantiles.shape[1])
    rest, removed = plain, {}
    for effect in effects:
        if (effect.elasticities != 0).any():
            history, rest, removed[f"driver: {effect.driver.name}"] = _take_out(
                effect, history, rest, ahead, forecast
            )
    if not removed:
        return plain
    logs = {name: each.logs for name, each in removed.items()}
    factors = np.exp(np.sum(list(logs.values()), axis=0))
    return Explained(
        _intervals(rest, plain, list(removed.values())) * factors[..., None],
        rest.components | factor_components(rest.quantiles[..., P50], logs),
    )


def effect_rows(history: History, effects: Sequence[DriverEffect]) -> pd.DataFrame:
    """Return the table `driver_effects`: a row for each driver and each series that has values of it."""
    tables = [
        history.keys.assign(
            driver=each.driver.name,
            lag=each.lags,
            elasticity=each.elasticities + 0.0,
            per=np.where(each.driver.is_quantity, "percent", "unit"),
            basis=np.select([each.stated, each.elasticities != 0], ["stated", "estimated"], "none"),
        )[np.isfinite(each.driver.values).any(axis=1)]
        for each in effects
    ]
    return pd.concat(tables, ignore_index=True)


def _take_out(
    effect: DriverEffect,
    history: History,
    with_it: Explained,
    ahead: np.ndarray,
    forecast: Callable[[History], Explained],
) -> tuple[History, Explained, FutureEffect]:
    """The history and its forecast without one driver, and that driver's effect in the months `ahead`."""
    log_effect = _log_effect(effect, history.last)
    past, future = log_effect[:, : history.values.shape[1]], columns_of(log_effect, ahead)
    history = replace(history, values=history.values / np.exp(past))
    rest = _where(effect.elasticities != 0, forecast(history), with_it)
    correction = _combination_with_drivers_forecast(_log_ratio(with_it, rest), effect, history, forecast)
    rest = _scaled(rest, np.where(np.isfinite(future), correction, 0))
    expected = _log_ratio(with_it, rest)
    # What a driver adds to the plain forecast is only as sure as its elasticity.
    variance = (effect.relative_errors[:, None] * np.nan_to_num(future - expected)) ** 2
    logs = _extended(future, expected, effect, past)
    return history, rest, FutureEffect(logs, variance, np.isfinite(future))


def _intervals(rest: Explained, plain: Explained, effects: list[FutureEffect]) -> np.ndarray:
    """The quantiles of `rest`, widened by the effects' errors.

    Where a driver is unknown, they have the plain forecast's width, which allows for it.
    """
    known = np.all([each.known for each in effects], axis=0)
    usable = ~known & (np.minimum(rest.quantiles[..., P50], plain.quantiles[..., P50]) > 0)
    rescaled = plain.quantiles * np.exp(_log_ratio(rest, plain))[..., None]
    widened = _with_variance(rest.quantiles, np.sum([each.variance for each in effects], axis=0))
    return np.where(usable[..., None], rescaled, widened)


def _log_effect(effect: DriverEffect, last: np.ndarray) -> np.ndarray:
    """The logarithm of the driver's factor, by series and month. It is NaN where the driver is unknown."""
    logs = (effect.elasticities[:, None] * _against_usual(effect, last)).clip(-LARGEST_EFFECT, LARGEST_EFFECT)
    return np.where(effect.elasticities[:, None] != 0, logs, 0)


def _against_usual(effect: DriverEffect, last: np.ndarray) -> np.ndarray:
    """The lagged driver, less a quantity's mean in the last year or another driver's median."""
    values = effect.driver.lagged(effect.lags, through=last)
    past = columns_of(values, last[:, None] - np.arange(values.shape[1]))
    usual = np.where(
        effect.driver.is_quantity, mean_of_known(past[:, :12]), pd.DataFrame(past).median(axis=1)
    )
    return values - usual[:, None]


def _combination_with_drivers_forecast(
    expected: np.ndarray, effect: DriverEffect, history: History, forecast: Callable[[History], Explained]
) -> np.ndarray:
    """A correction, as a logarithm, to the forecast of a history from which the `effect` was taken out.

    An unsure elasticity distorts that history, most of all through a closure. So the effect that the plain
    forecast `expected` is averaged with that of the driver's own forecast, by how unsure the elasticity is.
    """
    weights = np.minimum(effect.relative_errors, LARGEST_SECOND_WEIGHT) * effect.driver.is_quantity
    if not weights.any():
        return np.zeros_like(expected)
    past = _against_usual(effect, history.last)[:, : history.values.shape[1]]
    own = np.where(np.isfinite(history.values), np.exp(np.where(weights[:, None] > 0, past, 0)), np.nan)
    median = forecast(replace(history, values=own)).quantiles[..., P50]
    logs = np.log(median, out=np.full_like(median, np.nan), where=median > 0)
    return weights[:, None] * np.nan_to_num(expected - effect.elasticities[:, None] * logs)


def _extended(future: np.ndarray, expected: np.ndarray, effect: DriverEffect, past: np.ndarray) -> np.ndarray:
    """The unknown months of `future` as `expected`, plus the surprise that lasts. No event is expected."""
    known = np.isfinite(future)
    weights = exponential_weights(known.astype(np.float32), SURPRISE_DECAY)
    surprise = weighted_mean(np.nan_to_num(future - expected), weights)
    change = past[:, 12:] - past[:, :-12]
    covariance = mean_of_known(change[:, LASTING_LAG:] * change[:, :-LASTING_LAG])
    correlation = (covariance + 1e-12) / (mean_of_known(change**2) + 1e-12)
    carried = surprise * (correlation / LASTING_CORRELATION).clip(0, 1)
    return np.where(known, future, (expected + carried[:, None]) * effect.driver.is_quantity[:, None])


def _with_variance(quantiles: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The quantiles with an independent error of this `variance` added to their logarithms. Zeros stay."""
    median = quantiles[..., [P50]]
    ratios = np.divide(
        quantiles, median, out=np.ones_like(quantiles), where=np.minimum(quantiles, median) > 0
    )
    widened = np.sign(NORMAL_SCORES) * np.hypot(np.log(ratios), NORMAL_SCORES * np.sqrt(variance)[..., None])
    return quantiles * np.where(variance[..., None] > 0, np.exp(widened) / ratios, 1)


def _log_ratio(first: Explained, second: Explained) -> np.ndarray:
    """Of the medians; zero where either is."""
    above, below = first.quantiles[..., P50], second.quantiles[..., P50]
    return np.log(np.divide(above, below, out=np.ones_like(above), where=np.minimum(above, below) > 0))


def _scaled(forecast: Explained, logs: np.ndarray) -> Explained:
    components = {name: each * np.exp(logs) for name, each in forecast.components.items()}
    return Explained(forecast.quantiles * np.exp(logs)[..., None], components)


def _where(rows: np.ndarray, chosen: Explained, otherwise: Explained) -> Explained:
    components = {
        name: np.where(rows[:, None], each, otherwise.components[name])
        for name, each in chosen.components.items()
    }
    return Explained(np.where(rows[:, None, None], chosen.quantiles, otherwise.quantiles), components)
