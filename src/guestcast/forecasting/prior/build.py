"""Rebuilds the shipped prior: `python -m guestcast.forecasting.prior.build`. Needs the `prior` extra."""

import argparse
import logging
from pathlib import Path

import numpy as np

from guestcast.forecasting.adam import train
from guestcast.forecasting.calibration import widths_needed
from guestcast.forecasting.network import initial_weights, mean_quantiles
from guestcast.forecasting.prior.corpus import corpus
from guestcast.forecasting.threads import on_one_thread
from guestcast.forecasting.training import batches_of, loss
from guestcast.forecasting.weights import Weights, pack
from guestcast.forecasting.windows import LONGEST_STEP
from guestcast.settings.modelling import MEMBERS

log = logging.getLogger(__name__)

# Batches of about 2,400 windows of each kind.
MIX = {"simulated": 64, "tourism": 64, "general": 8}
STEPS, ROWS = 5500, 256
RATE, WARM_UP_STEPS, WEIGHT_DECAY = 4e-3, 100, 0.12


def train_member(member: str, mix: dict[str, int], seed: int) -> Weights:
    """Each member gets windows of its own, so that they err differently."""
    random = np.random.default_rng([seed, MEMBERS.index(member)])
    examples = corpus(mix, random)
    layers = initial_weights(member, examples.windows, random)
    start = {f"{member}.{name}": array for name, array in sorted(layers.items())}
    done = np.arange(STEPS)
    rates = RATE * np.minimum((done + 1) / WARM_UP_STEPS, 1 - done / STEPS)
    batches = batches_of(examples, ROWS, random)
    weights, losses = train(start, loss, batches, rates, decay=WEIGHT_DECAY, xla=True)
    log.info("%s: loss %.3f on %s windows", member, np.mean(losses[-500:]), f"{len(examples.targets):,}")
    return weights


def calibrate(weights: Weights, mix: dict[str, int], seed: int) -> np.ndarray:
    """The width that the members' mean needs at each step ahead, on windows that none was trained on."""
    unseen = corpus(
        {kind: -(-count // 8) for kind, count in mix.items()}, np.random.default_rng([seed, len(MEMBERS)])
    )
    outputs, targets = mean_quantiles(weights, unseen.windows[::8], LONGEST_STEP), unseen.targets[::8]
    known = np.isfinite(targets)
    return widths_needed(targets[known], outputs[known], np.nonzero(known)[1] + 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("weights.npz"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without", nargs="+", default=[], choices=MIX, help="leave these data out")
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    mix = {kind: count for kind, count in MIX.items() if kind not in args.without}
    weights: Weights = {}
    with on_one_thread():
        for member in MEMBERS:
            weights |= train_member(member, mix, args.seed)
        args.out.write_bytes(pack(weights | {"widths": calibrate(weights, mix, args.seed)}))


if __name__ == "__main__":
    main()
