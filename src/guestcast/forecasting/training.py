"""What the monthly networks learn from: batches of windows, and the loss on them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from guestcast.forecasting.network import Tensors, inputs_of, members_forward
from guestcast.forecasting.quantiles import LEVELS
from guestcast.forecasting.tensorflow import tf
from guestcast.forecasting.windows import LONGEST_STEP, Examples

STEPS_PER_BATCH = 12


class Batch(NamedTuple):
    inputs: dict[str, np.ndarray]
    steps: np.ndarray  # months ahead, counted from zero
    targets: np.ndarray  # (rows, steps)
    emphasis: np.ndarray  # the weight of each target; zero where it is unknown


def loss(
    weights: Tensors, inputs: Tensors, steps: tf.Tensor, targets: tf.Tensor, emphasis: tf.Tensor
) -> tf.Tensor:
    """Each member is scored alone, so that none leans on the others."""
    return quantile_loss(members_forward(weights, inputs, steps), targets, emphasis)


def quantile_loss(outputs: tf.Tensor, targets: tf.Tensor, emphasis: tf.Tensor) -> tf.Tensor:
    errors = targets[..., None] - outputs
    pinball = errors * (LEVELS.astype(np.float32) - tf.cast(errors < 0, tf.float32))
    return 2 * tf.reduce_mean(pinball * emphasis[..., None])


def batch_of(examples: Examples, rows: np.ndarray, steps: np.ndarray) -> Batch:
    windows, targets = examples.windows[rows], examples.targets[rows][:, steps]
    # Busy months are what people plan for. Far months err more, and would drown the near ones.
    emphasis = np.isfinite(targets) * np.exp(0.5 * windows.season[:, steps % 12]) / np.sqrt(0.6 + steps / 12)
    emphasis = (emphasis / (emphasis.mean() + 1e-6)).astype(np.float32)
    return Batch(inputs_of(windows), steps.astype(np.int32), np.nan_to_num(targets), emphasis)


def batches_of(examples: Examples, rows: int, random: np.random.Generator) -> Iterator[Batch]:
    """Endless random batches. Each scores only some months ahead, the near ones most often."""
    chances = (np.arange(LONGEST_STEP) + 6.0) ** -1.2
    while True:
        steps = random.choice(LONGEST_STEP, STEPS_PER_BATCH, replace=False, p=chances / chances.sum())
        yield batch_of(examples, random.integers(len(examples.targets), size=rows), steps)
