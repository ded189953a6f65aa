"""The recurrent network that estimates the demand still to come.

A Bi-LSTM runs over the weeks ahead. For each it weighs the pickup estimates, corrects the result, and says
how far off it expects to be. Room nights come first; arrivals and revenue follow as rates on those nights.
"""

from collections.abc import Iterator
from importlib import resources
from itertools import islice
from typing import Any

import numpy as np

from guestcast.forecasting.tensorflow import tf
from guestcast.forecasting.weights import Weights, unpack
from guestcast.hotels.curves import AHEAD, BEHIND, STEP, Curves
from guestcast.hotels.pickup import Evidence, evidence_of, usual_week
from guestcast.hotels.training import initial, train

WIDTH, UNITS = 96, 48
MONTH = 4  # weeks over which errors are summed, as they are in a monthly forecast
CAUTION = 0.001
BATCH, ADAPT_STEPS, ADAPT_RATE = 32, 30, 1e-4
_MONTHS = ((STEP[: 1 - MONTH, None] <= STEP) & (STEP[: 1 - MONTH, None] + MONTH > STEP)).astype(np.float32)
# The first three months matter most, and later ones are shared with the monthly model.
_IMPORTANCE = np.where(STEP < 13, 1, 0.4).astype(np.float32)[:, None]

Batch = tuple[np.ndarray, ...]


def pretrained() -> Weights:
    return unpack(resources.files(__package__).joinpath("prior.npz").read_bytes())


def untrained(evidence: Evidence, seed: int) -> Weights:
    outputs = evidence.nights.shape[-1] + 2 * evidence.rates.shape[-1] + 6
    shapes: dict[str, tuple[int, ...]] = {
        "read": (evidence.signals.shape[-1], WIDTH),
        "read_bias": (WIDTH,),
        "forward": (WIDTH + UNITS, 4 * UNITS),
        "forward_bias": (4 * UNITS,),
        "backward": (WIDTH + UNITS, 4 * UNITS),
        "backward_bias": (4 * UNITS,),
        "join": (WIDTH + 2 * UNITS, WIDTH),
        "join_bias": (WIDTH,),
        "out": (WIDTH, outputs),
        "out_bias": (outputs,),
    }
    return initial(shapes, ("out",), seed)


def still_to_come(weights: Weights, curves: Curves) -> tuple[np.ndarray, np.ndarray]:
    """The net pickup of each week ahead and its expected absolute error, as (hotels, AHEAD, MEASURES)."""
    usual = usual_week(curves).transpose(0, 2, 1)
    pickup, error, _ = _forward(weights, *evidence_of(curves))
    return pickup.numpy() * usual, error.numpy() * usual


def adapt(weights: Weights, curves: Curves, seed: int) -> tuple[Weights, float | None, float | None]:
    """Train a little on the hotels' own past, with each week of it as an origin.

    Returns the weights, their loss, and the loss on that past before they had seen any of it.
    """
    # Without booking dates a past week looks full from the start, which would teach that nothing is to come.
    known, dated = curves.known[:, :-AHEAD], curves.dated[:, :-AHEAD]
    usable = dated[:, BEHIND - 1 : -MONTH] & dated[:, BEHIND + MONTH - 1 :]
    hotels, origins = np.nonzero(usable)
    if len(hotels) < 26:
        return weights, None, None
    random = np.random.default_rng(seed)
    # An origin with a year behind it is the more like today's.
    odds = 0.5 ** (-origins / 52) * np.where(known[hotels, origins + BEHIND - 52], 1, 0.3)

    def batches() -> Iterator[Batch]:
        while True:
            rows = random.choice(len(hotels), BATCH, p=odds / odds.sum())
            sample = curves.around(hotels[rows], BEHIND + origins[rows])
            yield examples(sample, sample, BEHIND + origins[rows, None] + STEP < known.shape[1])

    unseen = float(np.mean([loss(weights, *batch) for batch in islice(batches(), 3)]))
    return *train(weights, loss, batches(), ADAPT_RATE, ADAPT_STEPS), unseen


def examples(seen: Curves, true: Curves, happened: np.ndarray) -> Batch:
    """The evidence in the curves as they were seen, then the final figures and which of them count."""
    final = (true.booked[:, :, BEHIND:, 0] / usual_week(seen)).transpose(0, 2, 1)
    counts = np.stack([seen.known, seen.known, seen.priced], axis=-1)[:, BEHIND:] & happened[..., None]
    return *evidence_of(seen), final, counts.astype(np.float32)


def loss(weights: dict[str, Any], *batch: Any) -> Any:
    """Relative error over months and weeks, and how likely the monthly errors are at their stated size."""
    signals, held, nights, rates, final, counts = batch
    pickup, error, boldness = _forward(weights, signals, held, nights, rates)
    miss = held + pickup - final
    weekly = tf.abs(miss) / (final + 0.3) * counts * _IMPORTANCE
    whole = tf.cast(tf.matmul(_MONTHS, counts) > MONTH - 0.5, tf.float32) * _IMPORTANCE[: 1 - MONTH]
    monthly_miss, monthly_error = tf.abs(tf.matmul(_MONTHS, miss)), tf.matmul(_MONTHS, error)
    monthly = monthly_miss / tf.matmul(_MONTHS, final + 0.15)
    surprise = tf.stop_gradient(monthly_miss + 0.002) / monthly_error + tf.math.log(monthly_error / 0.001)
    errors = tf.reduce_sum((monthly + 0.02 * surprise) * whole) + 0.3 * tf.reduce_sum(weekly)
    return errors / (tf.reduce_sum(whole) + 1) + CAUTION * boldness


def _forward(weights: dict[str, Any], signals: Any, held: Any, nights: Any, rates: Any) -> tuple[Any, ...]:
    def dense(name: str, inputs: Any) -> Any:
        return tf.matmul(inputs, weights[name]) + weights[f"{name}_bias"]

    read = tf.nn.relu(dense("read", tf.transpose(signals, [1, 0, 2])))
    forward = _lstm(read, weights["forward"], weights["forward_bias"])
    backward = tf.reverse(_lstm(tf.reverse(read, [0]), weights["backward"], weights["backward_bias"]), [0])
    out = tf.transpose(
        dense("out", tf.nn.relu(dense("join", tf.concat([read, forward, backward], 2)))), [1, 0, 2]
    )
    sizes = [nights.shape[-1], 2 * rates.shape[-1], 3, 3]
    for_nights, for_rates, correction, doubt = tf.split(out, sizes, axis=2)
    rate = _blend(rates, tf.reshape(for_rates, tf.shape(rates)))
    # Real hotels are unlike any simulation, so straying from a plain mean of the estimates has a price.
    boldness = tf.add_n([tf.reduce_mean(part**2) for part in (for_nights, for_rates, 7 * correction)])
    correction = 2 * tf.tanh(correction / 4)
    to_come = _blend(nights, for_nights)[..., None] * tf.exp(correction[..., :1])
    pickup = tf.concat([to_come, to_come * tf.exp(rate + correction[..., 1:])], 2)
    size = tf.stop_gradient(pickup + 0.1 * held)
    return pickup, 0.15 * tf.exp(3 * tf.tanh(doubt / 3)) * (size + 0.005), boldness


def _blend(estimates: Any, scores: Any) -> Any:
    """A weighted mean of those estimates that exist."""
    missing = tf.math.is_nan(estimates)
    shares = tf.nn.softmax(tf.where(missing, -1e4, scores))
    return tf.reduce_sum(shares * tf.where(missing, 0.0, estimates), axis=-1)


def _lstm(inputs: Any, kernel: Any, bias: Any) -> Any:
    """The fused kernel runs the whole sequence as one operation, so there is no loop to trace."""
    state, peephole = tf.zeros([inputs.shape[1], UNITS]), tf.zeros([UNITS])
    return tf.raw_ops.BlockLSTM(
        seq_len_max=tf.constant(AHEAD, tf.int64),
        x=inputs,
        cs_prev=state,
        h_prev=state,
        w=kernel,
        wci=peephole,
        wcf=peephole,
        wco=peephole,
        b=bias,
        cell_clip=-1,
    ).h
