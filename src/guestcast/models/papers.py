"""What the models of the two papers that guestcast grew from have in common.

Each scales a series to 0..1, learns the next month from the months before, and reaches further ahead by
feeding on its own forecasts. One model is shared by all the series of a panel.
"""

from collections.abc import Callable
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field
from pydantic.dataclasses import dataclass

from guestcast.forecasting.baselines import normal_quantiles, typical_change
from guestcast.forecasting.history import History, columns_of, mean_of_known
from guestcast.forecasting.weights import DamagedModelError, Weights, check_shapes
from guestcast.models.forecaster import Fitted, Forecaster, Inputs, Prediction

Pairs = tuple[np.ndarray, np.ndarray]  # the months before, and the month itself

VALIDATION_SHARE, MOST_PAIRS = 0.2, 4000
# Intervals come from the errors of so many months, and are at least this share of the naive forecast's.
MONTHS_OF_ERRORS, LEAST_SHARE_OF_NAIVE = 23, 0.5
SCALED_LIMITS = (-1, 3)  # keep a recursive forecast from running away


@dataclass(frozen=True, kw_only=True)
class PaperNetwork(Forecaster):
    """A Keras network, sized by a grid search. The defaults are the Taiwan paper's."""

    hidden_layers: Callable[[Any, int], list[Any]] = Field(description="Takes `keras.layers` and the units.")
    lookbacks: tuple[int, ...] = Field(default=(1, 12), description="The months of input to try.")
    units: tuple[int, ...] = Field(default=(16, 64), description="The sizes of a hidden layer to try.")
    loss: Literal["mse", "mae"] = Field(default="mse", description="The error that training minimises.")
    batch_size: int = Field(default=16, description="Pairs in each step.")
    learning_rate: float = Field(default=0.001, description="Adam's learning rate.")
    most_epochs: int = Field(
        default=200, description="Passes over the pairs. An update takes a quarter as many."
    )
    most_steps: int = Field(default=4000, description="The limit that cuts the epochs of a large panel.")

    def fit(self, inputs: Inputs, parent: Weights | None, seed: int) -> Fitted:
        from guestcast.models.paper_networks import train

        trials = []
        for size in [self._size(parent)] if parent else product(self.lookbacks, self.units):
            training, validation = training_pairs(inputs.history, size[0], seed)
            epochs = min(self.most_epochs, self.most_steps * self.batch_size // len(training[1]))
            epochs = max(epochs // 4 if parent else epochs, 1)
            weights = train(self, size, parent, epochs, training, validation, seed)
            trials.append(weights | {"size": np.array(size)})
        best = min(trials, key=lambda weights: weights["validation_curve"][-1])
        return Fitted(best, float(best["training_curve"][-1]), float(best["validation_curve"][-1]))

    def predict(self, inputs: Inputs, weights: Weights, steps: int) -> Prediction:
        from guestcast.models.paper_networks import loaded

        size = self._size(weights)
        with loaded(self, size, weights) as next_month:
            return Prediction(recursive_quantiles(inputs.history, next_month, size[0], steps))

    def _size(self, weights: Weights) -> tuple[int, int]:
        check_shapes(weights, like={"size": np.zeros(2, int)})
        lookback, units = weights["size"].tolist()
        if lookback not in self.lookbacks or units not in self.units:
            raise DamagedModelError("its weights belong to another model")
        return lookback, units


def training_pairs(history: History, lookback: int, seed: int) -> tuple[Pairs, Pairs]:
    """Return training and validation pairs, split by time. Every `lookback` gets the same target months."""
    scaled = _MinMax(history).scaled
    padded = np.pad(_filled(scaled), ((0, 0), (lookback, 0)), mode="edge")
    columns, rows = np.nonzero(np.isfinite(scaled).T)
    kept = np.sort(np.random.default_rng(seed).permutation(len(rows))[:MOST_PAIRS])
    runs = sliding_window_view(padded, lookback + 1, axis=1)[rows[kept], columns[kept]]
    split = int(len(runs) * (1 - VALIDATION_SHARE))
    training, validation = runs[: max(split, 1)], runs[split:]
    return (training[:, :-1], training[:, -1]), (validation[:, :-1], validation[:, -1])


def recursive_quantiles(
    history: History, next_month: Callable[[np.ndarray], np.ndarray], lookback: int, steps: int
) -> np.ndarray:
    """Return (series, steps, levels), by applying `next_month` to (rows, lookback) again and again.

    The papers give no intervals, so these are a random walk's, from the model's own one-month errors.
    """
    scale = _MinMax(history)
    columns = history.last[:, None] + np.arange(-MONTHS_OF_ERRORS - lookback, 1)
    recent = _filled(columns_of(scale.scaled, columns))
    seen = sliding_window_view(recent[:, :-1], lookback, axis=1)
    errors = next_month(seen.reshape(-1, lookback)).reshape(len(recent), -1) - recent[:, lookback:]
    sigma = np.sqrt(mean_of_known(errors**2))[:, None] * scale.span
    sigma = np.maximum(sigma, LEAST_SHARE_OF_NAIVE * typical_change(history.values, 1)[:, None])
    for _ in range(steps):
        recent = np.column_stack([recent, next_month(recent[:, -lookback:]).clip(*SCALED_LIMITS)])
    return normal_quantiles(
        scale.low + recent[:, -steps:] * scale.span, sigma * np.arange(1, steps + 1) ** 0.5
    )


class _MinMax:
    def __init__(self, history: History) -> None:
        self.low = np.nanmin(history.values, axis=1, keepdims=True)
        self.span = np.nanmax(history.values, axis=1, keepdims=True) - self.low + 1e-9
        self.scaled = (history.values - self.low) / self.span


def _filled(scaled: np.ndarray) -> np.ndarray:
    return pd.DataFrame(scaled).ffill(axis=1).bfill(axis=1).to_numpy(np.float32)
