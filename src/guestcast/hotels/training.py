"""How the hotel networks start and are trained."""

from collections.abc import Iterable

import numpy as np

from guestcast.forecasting import adam
from guestcast.forecasting.weights import Weights


def train(
    weights: Weights,
    loss_of: adam.Loss,
    batches: Iterable[tuple[np.ndarray, ...]],
    peak_rate: float,
    steps: int,
) -> tuple[Weights, float]:
    """The new weights, and the mean loss of the last steps. The rate warms up, then falls to nothing."""
    progress = (np.arange(steps) + 0.5) / steps
    rates = peak_rate * np.minimum(progress / 0.05, (1 - progress) / 0.95)
    trained, losses = adam.train(weights, loss_of, batches, rates, steepest=1.0)
    return trained, float(np.mean(losses[-max(steps // 5, 1) :]))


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
