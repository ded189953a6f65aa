"""Adapts the prior to one panel, on windows from that panel's own calm years."""

from dataclasses import dataclass

import numpy as np

from guestcast.forecasting.history import columns_of
from guestcast.forecasting.preparation import MONTHS_USED, Prepared
from guestcast.forecasting.training import Weights, batches_of, networks_for, quantile_loss
from guestcast.forecasting.windows import LONGEST_STEP, Examples

GROUP_SIZE = 48
ORIGINS = 100
FEWEST_WINDOWS = 24
VALIDATION_MONTHS = 3
STEPS, ROWS, RATE = 40, 128, 1e-4


@dataclass(frozen=True)
class Adapted:
    weights: Weights
    training_loss: float | None = None
    validation_loss: float | None = None


def adapt(prior: Weights, parent: Weights | None, prepared: Prepared, seed: int) -> Adapted:
    """Train from the prior, or for half as long from the parent's weights.

    An update keeps half of what its parent learnt. Years of updates then settle where one training from the
    prior would, instead of drifting further from it every month.
    """
    random = np.random.default_rng(seed)
    start = prior if parent is None else {name: (prior[name] + parent[name]) / 2 for name in prior}
    # More series have more to teach.
    effort = int(np.sqrt(len(prepared.values) / 400).clip(1, 8))
    cut = MONTHS_USED - VALIDATION_MONTHS
    training = _examples(prepared, np.arange(cut - ORIGINS, cut).repeat(effort) - 1, cut, random)
    if len(training.targets) < FEWEST_WINDOWS:
        return Adapted(start)
    steps = effort * (STEPS if parent is None else STEPS // 2)
    networks = networks_for(prior, training.windows)
    rates = RATE * (1 - np.arange(steps) / steps)
    weights, losses = networks.train(start, batches_of(training, ROWS, random), rates)

    validation = _examples(prepared, np.arange(cut, MONTHS_USED) - 1, MONTHS_USED, random, shocks=True)
    if not len(validation.targets):
        return Adapted(weights, float(np.mean(losses)))
    outputs = networks.outputs(weights, validation.windows, VALIDATION_MONTHS)
    loss = quantile_loss(outputs, np.arange(VALIDATION_MONTHS), validation.targets[:, :VALIDATION_MONTHS])
    return Adapted(weights, float(np.mean(losses)), float(loss))


def _examples(
    prepared: Prepared, origins: np.ndarray, until: int, random: np.random.Generator, shocks: bool = False
) -> Examples:
    """A run of neighbouring series at each origin, with their futures before column `until`.

    Training leaves shocks out: one pandemic is no guide to the next, nor to the errors of a calm year.
    """
    count = len(prepared.values)
    series = (random.integers(count, size=(len(origins), 1)) + np.arange(min(count, GROUP_SIZE))) % count
    windows = prepared.windows(series, origins)
    rows = series.ravel()
    ahead = origins.repeat(series.shape[1])[:, None] + np.arange(LONGEST_STEP + 1)
    values = columns_of(prepared.values[rows, :until], ahead)
    if not shocks:
        values[np.maximum.accumulate(columns_of(prepared.shocks.age[rows], ahead) > 0, axis=1)] = np.nan
    return Examples.of(windows, values)
