"""Rebuilds the shipped prior: `python -m guestcast.forecasting.prior.build`. Needs the `prior` extra."""

import argparse
import logging
from pathlib import Path

import numpy as np

from guestcast.forecasting.batches import batches_of, loss
from guestcast.forecasting.keras_runtime import keras, keras_scope, tf, weights_of
from guestcast.forecasting.network import QuantileNetwork
from guestcast.forecasting.prior import MEMBERS
from guestcast.forecasting.prior.corpus import corpus
from guestcast.forecasting.threads import on_one_thread
from guestcast.forecasting.trainer import Trainer
from guestcast.forecasting.weights import Weights, pack

log = logging.getLogger(__name__)

# Batches of about 2,400 windows of each kind.
MIX = {"simulated": 140, "tourism": 140, "general": 10}
STEPS, ROWS = 12_000, 256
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
        args.out.write_bytes(pack(weights))


if __name__ == "__main__":
    tf.config.threading.set_intra_op_parallelism_threads(1)  # so that sums do not depend on the cores
    main()
