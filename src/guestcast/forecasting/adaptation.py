"""Adapts the prior to one panel, on windows from that panel's own calm years."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.forecasting.adam import train
from guestcast.forecasting.history import columns_of
from guestcast.forecasting.network import mean_quantiles
from guestcast.forecasting.preparation import MONTHS_USED, Prepared
from guestcast.forecasting.quantiles import P50
from guestcast.forecasting.shocks import WIDESPREAD
from guestcast.forecasting.training import batch_of, batches_of, loss, quantile_loss
from guestcast.forecasting.weights import Weights
from guestcast.forecasting.windows import LONGEST_STEP, Examples

ORIGINS, SERIES_PER_ORIGIN = 100, 48
FEWEST_WINDOWS = 24
VALIDATION_MONTHS = 3
STEPS, ROWS, RATE = 32, 128, 1e-4
UPDATE_SHARE = 0.25


@dataclass(frozen=True)
class Adapted:
    weights: Weights
    training_loss: float | None = None
    validation_loss: float | None = None


def adapt(prior: Weights, parent: Weights | None, prepared: Prepared, seed: int) -> Adapted:
    """Train from the prior, or for a quarter as long from the parent's weights.

    An update keeps three quarters of what its parent learnt. Years of updates then settle where one training
    from the prior would, instead of drifting further from it every month.
    """
    random = np.random.default_rng(seed)
    share, weights = 1.0, prior
    if parent is not None:
        share = UPDATE_SHARE
        weights = {name: share * prior[name] + (1 - share) * parent[name] for name in prior}
    effort = int(np.sqrt(len(prepared.values) / 400).clip(1, 8))  # more series have more to teach
    examples, training_loss = _training_examples(prepared, effort, share, random), None
    if len(examples.targets) >= FEWEST_WINDOWS:
        steps = round(share * effort * STEPS)
        batches = batches_of(_without_drift(examples, prior, random), ROWS, random)
        rates = RATE * (1 - np.arange(steps) / steps)
        weights, losses = train(weights, loss, batches, rates)
        training_loss = float(np.mean(losses))
    return Adapted(weights, training_loss, _validation_loss(weights, prepared, random))


def _training_examples(
    prepared: Prepared, effort: int, share: float, random: np.random.Generator
) -> Examples:
    """One pandemic is no guide to the next, nor to the errors of a calm year, so it is left out."""
    end = MONTHS_USED - VALIDATION_MONTHS
    shocked = prepared.shocks.age > 0
    widespread = shocked.sum(axis=0) > WIDESPREAD * np.isfinite(prepared.values).sum(axis=0)
    origins = np.arange(end - ORIGINS, end).repeat(effort) - 1
    if share < 1:
        # Making windows costs more than the steps do, so an update makes only as many as it will use.
        needed = int(share * effort * STEPS * ROWS / min(len(prepared.values), SERIES_PER_ORIGIN))
        origins = np.sort(random.permutation(origins)[:needed])
    series, rows, ahead = _sample(prepared, origins, random)
    values = columns_of(prepared.values[rows, :end], ahead)
    # A fall that is one series' own stays in, as one of the things that can happen in a calm year.
    values[np.maximum.accumulate(columns_of(shocked[rows] & widespread, ahead) > 0, axis=1)] = np.nan
    values[shocked[rows, ahead[:, 0]]] = np.nan
    return Examples.of(prepared.windows(series, origins), values)


def _without_drift(examples: Examples, prior: Weights, random: np.random.Generator) -> Examples:
    """Less the prior's median error. A decade of boom or slump is one event, and foretells no other."""
    rows = random.permutation(len(examples.targets))[:400]
    outputs = mean_quantiles(prior, examples.windows[rows], LONGEST_STEP)
    drift = pd.DataFrame(examples.targets[rows] - outputs[..., P50]).median().fillna(0)
    return replace(examples, targets=examples.targets - drift.to_numpy(np.float32))


def _validation_loss(weights: Weights, prepared: Prepared, random: np.random.Generator) -> float | None:
    origins = np.arange(MONTHS_USED - VALIDATION_MONTHS, MONTHS_USED) - 1
    series, rows, ahead = _sample(prepared, origins, random)
    examples = Examples.of(prepared.windows(series, origins), columns_of(prepared.values[rows], ahead))
    if not len(examples.targets):
        return None
    outputs = mean_quantiles(weights, examples.windows, VALIDATION_MONTHS)
    batch = batch_of(examples, np.arange(len(outputs)), np.arange(VALIDATION_MONTHS))
    return float(quantile_loss(outputs, batch.targets, batch.emphasis))


def _sample(
    prepared: Prepared, origins: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A run of neighbouring series at each origin; then each window's series, and the columns ahead."""
    count = len(prepared.values)
    series = (
        random.integers(count, size=(len(origins), 1)) + np.arange(min(count, SERIES_PER_ORIGIN))
    ) % count
    return series, series.ravel(), origins.repeat(series.shape[1])[:, None] + np.arange(LONGEST_STEP + 1)
