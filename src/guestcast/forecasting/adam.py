"""The training loop of the monthly and the hotel networks, which are functions of named weights."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np

from guestcast.forecasting.tensorflow import tf
from guestcast.forecasting.weights import Weights

MOMENTUM, SQUARES_MEMORY = 0.9, 0.99

Layout = tuple[tuple[str, tuple[int, ...]], ...]
Loss = Callable[..., tf.Tensor]  # of the named weights, and then the parts of a batch


def train(
    weights: Weights,
    loss_of: Loss,
    batches: Iterable[tuple[Any, ...]],
    rates: np.ndarray,
    *,
    decay: float = 0.0,
    steepest: float | None = None,
    xla: bool = False,
) -> tuple[Weights, list[float]]:
    """One step of AdamW for each learning rate; the new weights, and each step's loss.

    `steepest` limits the gradient's norm. XLA halves the cost of a step, but takes seconds to compile.
    """
    layout = tuple((name, array.shape) for name, array in weights.items())
    step = _traced_step(loss_of, layout, steepest, xla)
    start = tf.constant(np.concatenate([array.ravel() for array in weights.values()], dtype=np.float32))
    state, losses = [start, tf.zeros_like(start), tf.zeros_like(start)], []
    for count, (rate, batch) in enumerate(zip(rates, batches, strict=False), 1):
        unbiased = rate * np.sqrt(1 - SQUARES_MEMORY**count) / (1 - MOMENTUM**count)
        state, loss = step(state, np.float32(unbiased), np.float32(rate * decay), batch)
        losses.append(float(loss))
    return {name: part.numpy() for name, part in _named(state[0], layout).items()}, losses


@cache
def _traced_step(loss_of: Loss, layout: Layout, steepest: float | None, xla: bool) -> Callable[..., Any]:
    """A step holds no state, so one trace serves the whole process: TensorFlow never frees all of one.

    The weights are one flat vector, which keeps the graph small, for tracing is most of a short update.
    """

    def step(state: list[tf.Tensor], rate: tf.Tensor, decay: tf.Tensor, batch: tuple[Any, ...]) -> Any:
        vector, mean, square = state
        loss = loss_of(_named(vector, layout), *batch)
        [gradient] = tf.gradients(loss, [vector])
        if steepest:
            gradient = tf.clip_by_norm(gradient, steepest)
        mean = MOMENTUM * mean + (1 - MOMENTUM) * gradient
        square = SQUARES_MEMORY * square + (1 - SQUARES_MEMORY) * gradient**2
        return [vector * (1 - decay) - rate * mean / (tf.sqrt(square) + 1e-7), mean, square], loss

    return tf.function(step, jit_compile=xla, autograph=False)


def _named(vector: tf.Tensor, layout: Layout) -> dict[str, tf.Tensor]:
    parts = tf.split(vector, [int(np.prod(shape)) for _, shape in layout])
    return {name: tf.reshape(part, shape) for (name, shape), part in zip(layout, parts, strict=True)}
