"""Rebuild the pretrained network from simulation alone: python -m guestcast.hotels.pretraining OUT.npz"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from guestcast.forecasting.weights import Weights, pack
from guestcast.hotels import network
from guestcast.hotels.curves import AHEAD, BEHIND, STEP, YEAR, Curves
from guestcast.hotels.pickup import evidence_of
from guestcast.hotels.simulated_curves import simulate_curves
from guestcast.hotels.training import train

HOTELS, BATCHES_PER_DRAW, BATCH = 256, 80, 48
STEPS, RATE = 2400, 3e-3


def pretrain(steps: int, seed: int) -> tuple[Weights, float]:
    random = np.random.default_rng(seed)
    example = simulate_curves(random, 1).around(np.array([0]), np.array([BEHIND]))
    weights = network.untrained(evidence_of(example), seed)
    return train(weights, network.loss, _batches(random), RATE, steps)


def _batches(random: np.random.Generator) -> Iterator[network.Batch]:
    while True:
        curves = simulate_curves(random, HOTELS)
        for _ in range(BATCHES_PER_DRAW):
            true = curves.around(
                random.integers(HOTELS, size=BATCH), BEHIND + random.integers(YEAR, size=BATCH)
            )
            yield network.examples(_as_exported(true, random), true, np.ones((BATCH, AHEAD), dtype=bool))


def _as_exported(true: Curves, random: np.random.Generator) -> Curves:
    """Hide what real exports lack, and blur the books as uncertain cancellations do."""

    def one_of(chances: list[float], *ranges: tuple[int, int]) -> np.ndarray:
        low, high = np.array(ranges)[random.choice(len(ranges), BATCH, p=chances)].T
        return random.integers(low, high + 1)[:, None]

    week, always = np.arange(-BEHIND, AHEAD), (BEHIND, BEHIND)
    history = one_of([0.03, 0.14, 0.2, 0.38, 0.25], (0, 3), (4, 50), (51, 64), (65, BEHIND), always)
    known = (week >= -history) & (week < one_of([0.85, 0.15], always, (4, AHEAD)))
    dated = known & (week >= -one_of([0.84, 0.11, 0.05], always, (-AHEAD, -AHEAD), (0, 80)))
    priced = known & (week >= -one_of([0.85, 0.12, 0.03], always, (-AHEAD, -AHEAD), (4, 80)))
    blur = random.uniform(0, 0.05, (BATCH, 1)) * (0.3 + np.sqrt(STEP / 10))
    error = blur * (random.standard_normal((BATCH, 1)) + random.standard_normal((BATCH, AHEAD)))
    booked = true.booked.copy()
    booked[:, :, BEHIND:] *= np.exp(error)[:, None, :, None]
    return Curves(booked, known, dated, priced)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    weights, loss = pretrain(args.steps, args.seed)
    args.out.write_bytes(pack(weights))
    print(f"loss {loss:.4f}")


if __name__ == "__main__":
    main()
