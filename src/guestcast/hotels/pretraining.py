"""Rebuild the pretrained network from simulation alone: python -m guestcast.hotels.pretraining OUT.npz"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from guestcast.forecasting.keras_runtime import keras, keras_scope, tf, weights_of
from guestcast.forecasting.threads import on_one_thread
from guestcast.forecasting.trainer import Trainer
from guestcast.forecasting.weights import Weights, pack
from guestcast.hotels.curve_reader import usual_week
from guestcast.hotels.curves import AHEAD, BEHIND, STEP, WEEKS_PER_YEAR, Curves
from guestcast.hotels.features import MONTH, CurveFeatures, inputs_of
from guestcast.hotels.network import PickupNetwork
from guestcast.hotels.risk import learning_rates
from guestcast.hotels.simulation import simulate_curves

HOTELS_PER_DRAW, BATCHES_PER_DRAW, BATCH = 192, 80, 32
PEAK_RATE, WEIGHT_DECAY = 3e-3, 0.02
# For each member: the share of small hotels that it sees, its steps, and its seed.
RECIPES = {"general": (0.5, 8000, 0), "large": (0.0, 5500, 1)}

# The loss. Errors are scored over every week and every run of four weeks, and near ones count for more.
_MONTHS = (STEP[: 1 - MONTH, None] <= STEP) & (STEP[: 1 - MONTH, None] + MONTH > STEP)
WINDOWS = np.concatenate([np.eye(AHEAD), _MONTHS], dtype=np.float32)
_BY_LEAD = np.where(STEP < 13, 1, 0.25)
WINDOW_WEIGHTS = np.r_[0.15 * _BY_LEAD + 0.6 * (STEP < 2), _BY_LEAD[: 1 - MONTH]].astype(np.float32)[:, None]
ERROR_FLOOR = 0.04  # usual weeks per week: a closed week, which is easy, must not get all the weight
NLL_WEIGHT, L2_WEIGHT = 0.15, 0.004

Batch = tuple[CurveFeatures, np.ndarray, np.ndarray]


@on_one_thread()
def pretrain(member: str, small_share: float, steps: int, seed: int) -> tuple[Weights, float]:
    """Train one member from scratch. Returns its weights, and the mean loss of the last fifth."""
    batches = _batches(np.random.default_rng(seed), small_share)
    with keras_scope(seed):
        network = PickupNetwork(next(batches)[0])
        optimiser = keras.optimizers.AdamW(beta_2=0.99, weight_decay=WEIGHT_DECAY, global_clipnorm=1)
        losses = Trainer(network, _loss, optimiser, xla=True).train(batches, learning_rates(PEAK_RATE, steps))
        return weights_of(network, f"{member}/"), float(np.mean(losses[-steps // 5 :]))


def _loss(network: PickupNetwork, inputs: CurveFeatures, final: Any, counted: Any) -> Any:
    """Absolute errors, and their Laplace likelihood at the size that the network states.

    Each error is divided by that size, so that small hotels, which are noisy, do not drown the large ones.
    """
    pickup, l2_penalty = network(inputs)
    weeks = WINDOWS.sum(axis=1, keepdims=True)
    weight = tf.cast(WINDOWS @ counted > weeks - 0.5, tf.float32) * WINDOW_WEIGHTS
    miss = tf.abs(WINDOWS @ (inputs.held + pickup.median - final))
    stated = tf.sqrt(WINDOWS @ pickup.own_error**2 + (WINDOWS @ pickup.shared_error) ** 2)
    laplace_nll = tf.stop_gradient(miss + 0.001 * weeks) / stated + tf.math.log(stated)
    scaled = miss / tf.stop_gradient(stated + ERROR_FLOOR * weeks)
    errors = tf.reduce_sum((scaled + NLL_WEIGHT * laplace_nll) * weight) / tf.reduce_sum(weight)
    return errors + L2_WEIGHT * l2_penalty


def _batches(random: np.random.Generator, small_share: float) -> Iterator[Batch]:
    """Endless batches: the inputs, the final figures, and which of them count."""
    while True:
        curves = simulate_curves(random, HOTELS_PER_DRAW, small_share)
        for _ in range(BATCHES_PER_DRAW):
            origins = BEHIND + random.integers(WEEKS_PER_YEAR, size=BATCH)
            true = curves.around(random.integers(HOTELS_PER_DRAW, size=BATCH), origins)
            final = true.booked[:, :, BEHIND:, 0].copy()
            seen = _as_exported(true, random)
            # With no guest in the last year there is no usual week to measure against.
            usual = usual_week(seen)
            counted = (usual != 1) & np.ones(final.shape, bool)
            counted[:, 2] &= seen.priced.any(axis=1, keepdims=True)
            target, weight = (part.transpose(0, 2, 1).astype(np.float32) for part in (final / usual, counted))
            yield inputs_of(seen)[0], target, weight


def _as_exported(true: Curves, random: np.random.Generator) -> Curves:
    """Hide what real exports lack, and blur the books, in place, as uncertain cancellations do."""

    def one_of(chances: list[float], *ranges: tuple[int, int]) -> np.ndarray:
        low, high = np.array(ranges)[random.choice(len(ranges), BATCH, p=chances)].T
        return random.integers(low, high + 1)[:, None]

    week, always, never = np.arange(-BEHIND, AHEAD), (BEHIND, BEHIND), (-AHEAD, -AHEAD)
    history = one_of(
        [0.02, 0.09, 0.14, 0.27, 0.2, 0.28], (0, 3), (4, 50), (51, 64), (65, 110), (111, 200), always
    )
    reach = one_of([0.86, 0.09, 0.05], always, (4, AHEAD), (-8, 0))
    gap_ends = -one_of([0.85, 0.15], always, (1, 100))
    gap = (week < gap_ends) & (week >= gap_ends - random.integers(3, 26, (BATCH, 1)))
    known = (week >= -history) & (week < reach) & ~gap
    dated = known & (week >= -one_of([0.86, 0.09, 0.05], always, never, (0, 80)))
    priced = known & (week >= -one_of([0.9, 0.07, 0.03], always, never, (4, 80)))
    blur = random.uniform(0, 0.05, (BATCH, 1)) * (0.3 + np.sqrt(STEP.clip(max=30) / 10))
    error = blur * (random.standard_normal((BATCH, 1)) + random.standard_normal((BATCH, AHEAD)))
    true.booked[:, :, BEHIND:] *= np.exp(error, dtype=np.float32)[:, None, :, None]
    return Curves(true.booked, known, dated, priced)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out, weights = parser.parse_args().out, Weights()
    for member, recipe in RECIPES.items():
        trained, loss = pretrain(member, *recipe)
        weights |= trained
        print(f"{member}: loss {loss:.4f}")
    out.write_bytes(pack(weights))


if __name__ == "__main__":
    main()
