"""Adapts the prior to one panel, on windows from that panel's own calm years.

Only the layer that weighs the estimates of a month's season is trained. How fast a panel's season changes
carries over to later years, and its past growth and the size of its past errors do not.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from guestcast.forecasting.batches import batch_of, batches_of, quantile_loss
from guestcast.forecasting.features import windows_of
from guestcast.forecasting.history import History, columns_of
from guestcast.forecasting.keras_runtime import keras, keras_scope, tf, weights_of
from guestcast.forecasting.network import QuantileNetwork, Tensors, loaded_networks, mean_quantiles
from guestcast.forecasting.preparation import MONTHS_USED, Prepared
from guestcast.forecasting.quantiles import P50
from guestcast.forecasting.shocks import WIDESPREAD
from guestcast.forecasting.trainer import Trainer
from guestcast.forecasting.weights import Weights
from guestcast.forecasting.windows import Examples

ORIGINS, SERIES_PER_ORIGIN, FEWEST_WINDOWS = 100, 48, 24
VALIDATION_MONTHS = 3
ROWS, MONTHS_AHEAD, BETA_2 = 128, 24, 0.99
UPDATE_SHARE = 0.25
MOST_SERIES = 1000  # a training's few batches cannot draw on more


def thinned(history: History) -> History:
    """Return about MOST_SERIES at most: runs of neighbours, from all over a large panel."""
    run = np.arange(len(history.keys)) // SERIES_PER_ORIGIN
    kept = run % -(-len(run) // MOST_SERIES) == 0
    return History(history.keys[kept], history.start, history.values[kept])


def adapt(
    prior: Weights, parent: Weights | None, prepared: Prepared, steps: int, rate: float, seed: int
) -> tuple[Weights, float | None, float | None]:
    """Train for `steps` from the prior, or for a quarter of them from the `parent` weights.

    Returns the weights, and the training and validation losses where the history has enough to give them.
    An update keeps three quarters of what its parent learnt. Years of updates then settle where one training
    from the prior would, instead of drifting further from it every month.
    """
    random = np.random.default_rng(seed)
    share, weights = 1.0, dict(prior)
    if parent is not None:
        share = UPDATE_SHARE
        weights = {name: share * prior[name] + (1 - share) * parent[name] for name in prior}
    steps = round(share * steps)
    examples, losses = _training_examples(prepared, steps * ROWS, random), []
    if len(examples.targets) >= FEWEST_WINDOWS:
        batches = batches_of(_season_only(examples, prior), ROWS, random)
        with keras_scope():
            for network in loaded_networks(weights):
                losses += _trainer(network).train(batches, rate * (1 - np.arange(steps) / steps))
                weights |= weights_of(network, f"{network.name}.")
    return weights, float(np.mean(losses)) if losses else None, _validation_loss(weights, prepared, random)


@cache
def _trainer(network: QuantileNetwork) -> Trainer:
    optimiser = keras.optimizers.Adam(beta_2=BETA_2)
    return Trainer(network, _median_loss, optimiser, variables=network.from_month.trainable_weights)


def _median_loss(
    network: QuantileNetwork, inputs: Tensors, steps: tf.Tensor, targets: tf.Tensor, sample_weight: tf.Tensor
) -> tf.Tensor:
    """The other quantiles are left out: the history that they would be fitted to is too steady."""
    return tf.reduce_mean(tf.abs(targets - network(inputs, steps)[..., P50]) * sample_weight)


def _training_examples(prepared: Prepared, needed: int, random: np.random.Generator) -> Examples:
    """One pandemic is no guide to the next, nor to the errors of a calm year, so it is left out."""
    end = MONTHS_USED - VALIDATION_MONTHS
    shocked = prepared.shocks.age > 0
    widespread = shocked.sum(axis=0) > WIDESPREAD * np.isfinite(prepared.values).sum(axis=0)
    origins = np.arange(end - ORIGINS, end) - 1
    # Making windows costs more than the steps do, so only as many are made as will be used.
    origins = np.sort(random.permutation(origins)[: needed // min(len(prepared.values), SERIES_PER_ORIGIN)])
    series, rows, ahead = _sample(prepared, origins, random)
    values = columns_of(prepared.values[rows, :end], ahead)
    # A fall that is one series' own stays in, as one of the things that can happen in a calm year.
    values[np.maximum.accumulate(columns_of(shocked[rows] & widespread, ahead) > 0, axis=1)] = np.nan
    values[shocked[rows, ahead[:, 0]]] = np.nan
    return Examples.of(windows_of(prepared.values, prepared.shocks, series, origins), values)


def _season_only(examples: Examples, prior: Weights) -> Examples:
    """Targets less the prior's median error in each year ahead. A boom or a slump foretells no other."""
    targets = examples.targets[:, :MONTHS_AHEAD]
    errors = targets - mean_quantiles(prior, examples.windows, MONTHS_AHEAD)[..., P50]
    yearly = pd.DataFrame(errors.reshape(-1, 12)).median(axis=1).to_numpy(np.float32)
    return replace(examples, targets=targets - yearly.repeat(12).reshape(targets.shape))


def _validation_loss(weights: Weights, prepared: Prepared, random: np.random.Generator) -> float | None:
    origins = np.arange(MONTHS_USED - VALIDATION_MONTHS, MONTHS_USED) - 1
    series, rows, ahead = _sample(prepared, origins, random)
    windows = windows_of(prepared.values, prepared.shocks, series, origins)
    examples = Examples.of(windows, columns_of(prepared.values[rows], ahead))
    if not len(examples.targets):
        return None
    outputs = mean_quantiles(weights, examples.windows, VALIDATION_MONTHS)
    batch = batch_of(examples, np.arange(len(outputs)), np.arange(VALIDATION_MONTHS))
    with keras_scope():
        return float(quantile_loss(outputs, batch.targets, batch.sample_weight))


def _sample(
    prepared: Prepared, origins: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A run of neighbouring series at each origin; then each window's series, and the columns ahead."""
    count = len(prepared.values)
    firsts = random.integers(count, size=(len(origins), 1))
    series = (firsts + np.arange(min(count, SERIES_PER_ORIGIN))) % count
    return series, series.ravel(), origins.repeat(series.shape[1])[:, None] + np.arange(MONTHS_AHEAD + 1)
