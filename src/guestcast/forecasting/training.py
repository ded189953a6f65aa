"""The compiled training step that both builds the prior and adapts it to a panel."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from guestcast.forecasting.network import INPUTS, forward
from guestcast.forecasting.quantiles import LEVELS
from guestcast.forecasting.tensorflow import tf
from guestcast.forecasting.windows import LONGEST_STEP, Examples, Windows

Layout = tuple[tuple[str, tuple[int, ...]], ...]
Weights = dict[str, np.ndarray]  # by "member.layer"

STEPS_PER_BATCH = 12
MOMENTUM, SQUARES_MEMORY = 0.9, 0.99


class Batch(NamedTuple):
    inputs: list[np.ndarray]  # in the order of INPUTS
    steps: np.ndarray  # months ahead, counted from zero
    targets: np.ndarray  # (rows, steps)
    emphasis: np.ndarray  # the weight of each target; zero where it is unknown


class Networks:
    """All members in one graph, as functions of one flat vector of weights.

    They hold no state, so that one trace serves every model in the process.
    """

    def __init__(self, layout: Layout, inputs: tuple[tuple[int, ...], ...], xla: bool) -> None:
        self.layout = layout
        self.sizes = [int(np.prod(shape)) for _, shape in layout]
        vector, scalar = tf.TensorSpec([sum(self.sizes)]), tf.TensorSpec([])
        features, table = [tf.TensorSpec([None, *shape]) for shape in inputs], tf.TensorSpec([None, None])
        batch = Batch(features, tf.TensorSpec([None], tf.int32), table, table)
        signature = [[vector] * 3, scalar, scalar, batch]
        self._step = tf.function(self._descend, input_signature=signature, jit_compile=xla, autograph=False)

    def outputs(self, weights: Weights, windows: Windows, steps: int) -> np.ndarray:
        """The members' mean standardised quantiles, in order: (rows, steps, levels)."""
        # Not traced: a forecast takes a few calls, which together cost less than tracing would.
        inputs = [tf.constant(getattr(windows, name)) for name in INPUTS]
        outputs = self._forward(tf.constant(self._flat(weights)), inputs, tf.range(steps))
        return np.sort(outputs.numpy(), axis=-1).mean(axis=0)

    def train(
        self, weights: Weights, batches: Iterator[Batch], rates: np.ndarray, decay: float = 0.0
    ) -> tuple[Weights, list[float]]:
        """One step of AdamW for each learning rate; the new weights, and each step's loss."""
        start = tf.constant(self._flat(weights))
        state, losses = [start, tf.zeros_like(start), tf.zeros_like(start)], []
        for count, (rate, batch) in enumerate(zip(rates, batches, strict=False), 1):
            unbiased = rate * np.sqrt(1 - SQUARES_MEMORY**count) / (1 - MOMENTUM**count)
            state, loss = self._step(state, np.float32(unbiased), np.float32(rate * decay), batch)
            losses.append(float(loss))
        pieces = np.split(state[0].numpy(), np.cumsum(self.sizes)[:-1])
        trained = {
            name: piece.reshape(shape) for (name, shape), piece in zip(self.layout, pieces, strict=True)
        }
        return trained, losses

    def _flat(self, weights: Weights) -> np.ndarray:
        return np.concatenate([weights[name].ravel() for name, _ in self.layout], dtype=np.float32)

    def _forward(self, vector: tf.Tensor, inputs: list[tf.Tensor], steps: tf.Tensor) -> tf.Tensor:
        members: dict[str, dict[str, tf.Tensor]] = {}
        for (name, shape), piece in zip(self.layout, tf.split(vector, self.sizes), strict=True):
            member, layer = name.split(".")
            members.setdefault(member, {})[layer] = tf.reshape(piece, shape) if len(shape) > 1 else piece
        named = dict(zip(INPUTS, inputs, strict=True))
        return tf.stack([forward(member, weights, named, steps) for member, weights in members.items()])

    def _descend(
        self, state: list[tf.Tensor], rate: tf.Tensor, decay: tf.Tensor, batch: Batch
    ) -> tuple[list[tf.Tensor], tf.Tensor]:
        vector, mean, square = state
        loss = quantile_loss(self._forward(vector, batch.inputs, batch.steps), batch.targets, batch.emphasis)
        [gradient] = tf.gradients(loss, [vector])
        mean = MOMENTUM * mean + (1 - MOMENTUM) * gradient
        square = SQUARES_MEMORY * square + (1 - SQUARES_MEMORY) * gradient**2
        return [vector * (1 - decay) - rate * mean / (tf.sqrt(square) + 1e-7), mean, square], loss


def networks_for(weights: Weights, example: Windows, xla: bool = False) -> Networks:
    """XLA halves the cost of a step, but takes longer to compile than an adaptation runs."""
    layout = tuple((name, weights[name].shape) for name in sorted(weights))
    return _traced(layout, tuple(getattr(example, name).shape[1:] for name in INPUTS), xla)


_traced = cache(Networks)


def quantile_loss(outputs: tf.Tensor, targets: tf.Tensor, emphasis: tf.Tensor) -> tf.Tensor:
    errors = targets[..., None] - outputs
    pinball = errors * (LEVELS.astype(np.float32) - tf.cast(errors < 0, tf.float32))
    return 2 * tf.reduce_mean(pinball * emphasis[..., None])


def batch_of(examples: Examples, rows: np.ndarray, steps: np.ndarray) -> Batch:
    windows, targets = examples.windows[rows], examples.targets[rows][:, steps]
    # Busy months are what people plan for. Far months err more, and would drown the near ones.
    emphasis = np.isfinite(targets) * np.exp(0.5 * windows.season[:, steps % 12]) / np.sqrt(0.6 + steps / 12)
    emphasis = (emphasis / (emphasis.mean() + 1e-6)).astype(np.float32)
    return Batch(
        [getattr(windows, name) for name in INPUTS], steps.astype(np.int32), np.nan_to_num(targets), emphasis
    )


def batches_of(examples: Examples, rows: int, random: np.random.Generator) -> Iterator[Batch]:
    """Endless random batches. Each scores only some months ahead, the near ones most often."""
    chances = (np.arange(LONGEST_STEP) + 6.0) ** -1.2
    while True:
        steps = random.choice(LONGEST_STEP, STEPS_PER_BATCH, replace=False, p=chances / chances.sum())
        yield batch_of(examples, random.integers(len(examples.targets), size=rows), steps)
