"""The models of the two papers that guestcast grew from, as published.

Each scales a series to 0..1, learns the next month from the months before, and reaches further ahead by
feeding on its own forecasts. One model is shared by all the series of a panel.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from guestcast.contracts import Model
from guestcast.forecasting.baselines import normal_quantiles, typical_change
from guestcast.forecasting.history import History, columns_of, mean_of_known
from guestcast.forecasting.weights import DamagedModelError, pack, unpack

Arrays = dict[str, np.ndarray]
Pairs = tuple[np.ndarray, np.ndarray]  # the months before, and the month itself

VALIDATION_SHARE = 0.2
MOST_PAIRS = 4000
MOST_EPOCHS, MOST_STEPS = 200, 4000
SVR_PENALTY, SVR_GAMMA, SVR_EPSILON = 1.0, 0.05, 0.001


@dataclass(frozen=True)
class Recipe:
    """The grid is every pair of months read and units."""

    months: tuple[int, ...]
    units: tuple[int, ...]
    loss: str
    batch: int


TAIWAN = Recipe(months=(1, 12), units=(16, 64), loss="mse", batch=16)
RECIPES = {
    "paper_lstm": TAIWAN,
    "paper_bilstm": TAIWAN,
    "paper_gru": TAIWAN,
    "paper_deep_lstm": Recipe(months=(1,), units=(150,), loss="mae", batch=4),
    "paper_ann": Recipe(months=(1,), units=(16,), loss="mae", batch=4),
    "paper_svr": Recipe(months=(1,), units=(0,), loss="mae", batch=0),
}


def fit(history: History, name: str, parent: Model | None, seed: int) -> Model:
    """Search the grid on the latest months, or go on training the parent's choice."""
    recipe, inherited = RECIPES[name], _stored(parent) if parent else None
    scaled = _Scale(history).scaled
    grid = [tuple(inherited["shape"])] if inherited else list(product(recipe.months, recipe.units))
    trials = []
    for months, units in grid:
        training, validation = _pairs(scaled, int(months), np.random.default_rng(seed))
        if name == "paper_svr":
            arrays = _fit_svr(training, validation)
        else:
            arrays = _fit_network(name, (int(months), int(units)), training, validation, inherited, seed)
        trials.append(arrays | {"shape": np.array([months, units])})
    best = min(trials, key=lambda arrays: arrays["validation_curve"][-1])
    return Model(
        name, pack(best), seed, float(best["training_curve"][-1]), float(best["validation_curve"][-1])
    )


def quantiles(model: Model, history: History, steps: int) -> np.ndarray:
    """The papers give no intervals, so these are a random walk's, from the model's own one-month errors."""
    arrays, scale = _stored(model), _Scale(history)
    next_month, months = _predictor(model.name, arrays), int(arrays["shape"][0])
    recent = _filled(columns_of(scale.scaled, history.last[:, None] + np.arange(-23 - months, 1)))
    seen = sliding_window_view(recent[:, :-1], months, axis=1)
    errors = next_month(seen.reshape(-1, months)).reshape(len(recent), -1) - recent[:, months:]
    spread = np.sqrt(mean_of_known(errors**2))[:, None] * scale.span
    spread = np.maximum(spread, 0.5 * typical_change(history.values, 1)[:, None])
    for _ in range(steps):
        recent = np.column_stack([recent, next_month(recent[:, -months:]).clip(-1, 3)])
    return normal_quantiles(
        scale.low + recent[:, -steps:] * scale.span, spread * np.arange(1, steps + 1) ** 0.5
    )


class _Scale:
    def __init__(self, history: History) -> None:
        self.low = np.nanmin(history.values, axis=1, keepdims=True)
        self.span = np.nanmax(history.values, axis=1, keepdims=True) - self.low + 1e-9
        self.scaled = (history.values - self.low) / self.span


def _filled(scaled: np.ndarray) -> np.ndarray:
    return pd.DataFrame(scaled).ffill(axis=1).bfill(axis=1).to_numpy(np.float32)


def _pairs(scaled: np.ndarray, months: int, random: np.random.Generator) -> tuple[Pairs, Pairs]:
    """Training and validation pairs, split by time. Every point of the grid gets the same target months."""
    padded = np.pad(_filled(scaled), ((0, 0), (months, 0)), mode="edge")
    columns, rows = np.nonzero(np.isfinite(scaled).T)
    kept = np.sort(random.permutation(len(rows))[:MOST_PAIRS])
    runs = sliding_window_view(padded, months + 1, axis=1)[rows[kept], columns[kept]]
    split = int(len(runs) * (1 - VALIDATION_SHARE))
    training, validation = runs[: max(split, 1)], runs[split:]
    return (training[:, :-1], training[:, -1]), (validation[:, :-1], validation[:, -1])


def _stored(model: Model) -> Arrays:
    arrays = unpack(model.weights, like={"shape": np.zeros(2, int)})
    recipe = RECIPES[model.name]
    if arrays["shape"][0] not in recipe.months or arrays["shape"][1] not in recipe.units:
        raise DamagedModelError("its weights belong to another model")
    return arrays


def _predictor(name: str, arrays: Arrays) -> Callable[[np.ndarray], np.ndarray]:
    if name == "paper_svr":
        return lambda months: _svr(arrays, months)
    from guestcast.forecasting.paper_networks import build

    months_read, units = arrays["shape"].tolist()
    network = build(name, months_read, units, arrays)
    return lambda months: network(months.astype(np.float32)).numpy()[:, 0]


def _fit_network(
    name: str, shape: tuple[int, int], training: Pairs, validation: Pairs, inherited: Arrays | None, seed: int
) -> Arrays:
    from guestcast.forecasting.paper_networks import build, train

    recipe = RECIPES[name]
    epochs = min(MOST_EPOCHS, MOST_STEPS * recipe.batch // len(training[1])) // (4 if inherited else 1)
    network = build(name, *shape, weights=inherited, seed=seed)
    return train(network, recipe.loss, recipe.batch, max(epochs, 1), training, validation, seed)


def _fit_svr(training: Pairs, validation: Pairs) -> Arrays:
    from sklearn.svm import SVR

    machine = SVR(C=SVR_PENALTY, gamma=SVR_GAMMA, epsilon=SVR_EPSILON).fit(*training)
    arrays = {"vectors": machine.support_vectors_, "duals": machine.dual_coef_[0], "bias": machine.intercept_}
    for curve, (months, actual) in (("training_curve", training), ("validation_curve", validation)):
        arrays[curve] = np.abs(_svr(arrays, months) - actual).mean(keepdims=True)
    return arrays


def _svr(arrays: Arrays, months: np.ndarray) -> np.ndarray:
    """The machine's function, from its support vectors, since a stored model is never a pickle."""
    blocks = np.array_split(months, len(months) // 2000 + 1)
    distances = (((block[:, None] - arrays["vectors"]) ** 2).sum(axis=-1) for block in blocks)
    return (
        np.concatenate([np.exp(-SVR_GAMMA * each) @ arrays["duals"] for each in distances]) + arrays["bias"]
    )
