"""The training step that the hotel networks share."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from guestcast.forecasting.tensorflow import tf

Weights = dict[str, np.ndarray]


def train(
    weights: Weights,
    loss_of: Callable[..., Any],
    batches: Iterable[tuple[np.ndarray, ...]],
    rates: np.ndarray,
) -> tuple[Weights, float]:
    """One Adam step for each learning rate. Returns the new weights and the mean loss of the last steps.

    The weights are one flat vector, which keeps the traced graph small: tracing is most of a short update.
    """
    sizes = [array.size for array in weights.values()]
    flat = tf.Variable(np.concatenate([array.ravel() for array in weights.values()]))
    mean, square = tf.Variable(tf.zeros_like(flat)), tf.Variable(tf.zeros_like(flat))

    def named(vector: Any) -> dict[str, Any]:
        parts = zip(weights.items(), tf.split(vector, sizes), strict=True)
        return {name: tf.reshape(part, array.shape) for (name, array), part in parts}

    @tf.function(autograph=False)
    def step(rate: Any, *batch: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = loss_of(named(flat), *batch)
        gradient = tf.clip_by_norm(tape.gradient(loss, flat), 1.0)
        moved = mean.assign(0.9 * mean + 0.1 * gradient)
        spread = square.assign(0.99 * square + 0.01 * gradient**2)
        flat.assign_sub(rate * moved / (tf.sqrt(spread) + 1e-7))
        return loss

    count = np.arange(1, len(rates) + 1)
    unbiased = (rates * np.sqrt(1 - 0.99**count) / (1 - 0.9**count)).astype(np.float32)
    losses = [float(step(tf.constant(rate), *batch)) for rate, batch in zip(unbiased, batches, strict=False)]
    trained = {name: part.numpy() for name, part in named(flat).items()}
    return trained, float(np.mean(losses[-max(len(losses) // 5, 1) :]))


def schedule(peak: float, steps: int) -> np.ndarray:
    """A short warm-up, then a straight line down to nothing."""
    progress = (np.arange(steps) + 0.5) / steps
    return peak * np.minimum(progress / 0.05, (1 - progress) / 0.95)


def initial(shapes: dict[str, tuple[int, ...]], zeros: tuple[str, ...], seed: int) -> Weights:
    """Random matrices scaled by their inputs; biases and the arrays named in `zeros` start at nothing."""
    random = np.random.default_rng(seed)
    return {
        name: (
            np.zeros(shape)
            if name in zeros or len(shape) == 1
            else random.normal(0, shape[-2] ** -0.5, shape)
        ).astype(np.float32)
        for name, shape in shapes.items()
    }
