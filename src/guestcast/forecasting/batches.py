"""What the monthly networks learn from: batches of windows, and the loss on them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from guestcast.forecasting.keras_runtime import keras, tf
from guestcast.forecasting.network import FIRST_VARIANCE, Tensors, inputs_of
from guestcast.forecasting.quantiles import LEVELS
from guestcast.forecasting.windows import Examples

# A batch scores only some months ahead, drawn with a chance of (step + STEP_SHIFT) ** -STEP_POWER.
STEPS_PER_BATCH, STEP_SHIFT, STEP_POWER = 12, 8.0, 1.3
BUSY_MONTH_POWER = 0.5  # busy months are what people plan for, so they weigh more


class Batch(NamedTuple):
    inputs: dict[str, np.ndarray]
    steps: np.ndarray  # months ahead, counted from zero
    targets: np.ndarray  # (rows, steps)
    sample_weight: np.ndarray  # zero where the target is unknown


def loss(
    network: keras.Layer, inputs: Tensors, steps: tf.Tensor, targets: tf.Tensor, sample_weight: tf.Tensor
) -> tf.Tensor:
    """Return the network's `quantile_loss` on the parts of a `Batch`."""
    return quantile_loss(network(inputs, steps), targets, sample_weight)


def quantile_loss(outputs: tf.Tensor, targets: tf.Tensor, sample_weight: tf.Tensor) -> tf.Tensor:
    """Return twice the weighted mean pinball loss of `outputs`, (..., rows, steps, levels)."""
    errors = targets[..., None] - outputs
    pinball = errors * (LEVELS.astype(np.float32) - tf.cast(errors < 0, tf.float32))
    return 2 * tf.reduce_mean(pinball * sample_weight[..., None])


def batch_of(examples: Examples, rows: np.ndarray, steps: np.ndarray) -> Batch:
    """Return the batch of these rows and months ahead. Far months err more, so they weigh less."""
    windows, targets = examples.windows[rows], examples.targets[rows][:, steps]
    busy = np.exp(BUSY_MONTH_POWER * windows.season[:, steps % 12])
    weight = np.isfinite(targets) * busy / np.sqrt(FIRST_VARIANCE + steps / 12)
    weight = (weight / (weight.mean() + 1e-6)).astype(np.float32)
    return Batch(inputs_of(windows), steps.astype(np.int32), np.nan_to_num(targets), weight)


def batches_of(examples: Examples, rows: int, random: np.random.Generator) -> Iterator[Batch]:
    """Yield random batches of `rows` examples, without end."""
    chances = (np.arange(examples.targets.shape[1]) + STEP_SHIFT) ** -STEP_POWER
    while True:
        steps = random.choice(len(chances), STEPS_PER_BATCH, replace=False, p=chances / chances.sum())
        yield batch_of(examples, random.integers(len(examples.targets), size=rows), steps)
