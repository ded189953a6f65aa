"""Rebuilds the shipped prior: `python -m guestcast.forecasting.prior.build`. Needs the `prior` extra."""

import argparse
import logging
from pathlib import Path

import numpy as np

from guestcast.forecasting.batches import batches_of, loss
from guestcast.forecasting.calibration import widths_needed
from guestcast.forecasting.keras_runtime import keras, keras_scope, tf, weights_of
from guestcast.forecasting.network import QuantileNetwork, mean_quantiles
from guestcast.forecasting.prior import MEMBERS
from guestcast.forecasting.prior.corpus import corpus
from guestcast.forecasting.threads import on_one_thread
from guestcast.forecasting.trainer import Trainer
from guestcast.forecasting.weights import Weights, pack
from guestcast.forecasting.windows import LONGEST_STEP

log = logging.getLogger(__name__)

# Batches of about 2,400 windows of each kind.
MIX = {"simulated": 64, "tourism": 64, "general": 8}
STEPS, ROWS = 6000, 256
RATE, WARM_UP_STEPS, WEIGHT_DECAY, BETA_2 = 4e-3, 100, 0.12, 0.99


def train_member(member: str, mix: dict[str, int], seed: int) -> Weights:
    """Return one network's weights. Each member gets windows of its own, so that they err differently."""
    random = np.random.default_rng([seed, MEMBERS.index(member)])
    examples = corpus(mix, random)
    done = np.arange(STEPS)
    rates = RATE * np.minimum((done + 1) / WARM_UP_STEPS, 1 - done / STEPS)
    with keras_scope(int(random.integers(2**31))):
        network = QuantileNetwork(member)
        optimiser = keras.optimizers.AdamW(weight_decay=WEIGHT_DECAY, beta_2=BETA_2)
        losses = Trainer(network, loss, optimiser, xla=True).train(batches_of(examples, ROWS, random), rates)
    log.info("%s: loss %.3f on %s windows", member, np.mean(losses[-500:]), f"{len(examples.targets):,}")
    return weights_of(network, f"{member}.")


def calibrate(weights: Weights, mix: dict[str, int], seed: int) -> np.ndarray:
    """Return the width that the members' mean needs at each step ahead, on windows that none has seen."""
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
    tf.config.threading.set_intra_op_parallelism_threads(1)  # so that sums do not depend on the cores
    main()
