"""The recurrent network that forecasts pickup, the demand still to be booked.

A Bi-LSTM runs over the weeks ahead. For each it weighs the estimates of pickup, corrects the result, and
states its own error. Room nights come first; arrivals and revenue follow as rates on those nights.
"""

from collections.abc import Callable
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

from guestcast.forecasting.keras_runtime import keras, keras_scope, set_weights, tf
from guestcast.forecasting.weights import Weights, unpack
from guestcast.hotels.curves import MEASURES, Pickup
from guestcast.hotels.features import CurveFeatures

WIDTH, UNITS = 112, 40
LARGEST_CORRECTION, LARGEST_ERROR_FACTOR = 2, 3  # as logarithms
USUAL_SHARED_ERROR, USUAL_OWN_ERROR = 0.1, 0.8  # of the pickup, and of its Poisson noise
HELD_ERROR_SHARE, SMALLEST_SIZE = 0.1, 0.005  # the books' part in the error, and its floor in usual weeks
CORRECTION_PENALTY = 7  # against that on the estimates' scores


class PickupNetwork(keras.Model):
    """Takes `CurveFeatures`. Gives the `Pickup` in usual weeks and how far it strays from a plain mean."""

    def __init__(self, example: CurveFeatures) -> None:
        super().__init__()
        self.sizes = [example.nights.shape[-1], 2 * example.rates.shape[-1], len(MEASURES), 2 * len(MEASURES)]
        self.read = keras.layers.Dense(WIDTH, "relu")
        self.recurrent = keras.layers.Bidirectional(keras.layers.LSTM(UNITS, return_sequences=True))
        self.join = keras.layers.Dense(WIDTH, "relu")
        self.out = keras.layers.Dense(sum(self.sizes), kernel_initializer="zeros")
        self.read.build((None, example.features.shape[-1]))
        self.recurrent.build((None, None, WIDTH))
        self.join.build((None, WIDTH + 2 * UNITS))
        self.out.build((None, WIDTH))
        self.built = True

    def call(self, inputs: CurveFeatures) -> tuple[Pickup, Any]:
        read = self.read(inputs.features)
        out = self.out(self.join(tf.concat([read, self.recurrent(read)], 2)))
        night_scores, rate_scores, correction, log_error = tf.split(out, self.sizes, axis=2)
        # Real hotels are unlike any simulation, so straying from a plain mean of the estimates has a price.
        departures = (night_scores, rate_scores, CORRECTION_PENALTY * correction)
        l2_penalty = tf.add_n([tf.reduce_mean(part**2) for part in departures])
        correction = LARGEST_CORRECTION * tf.tanh(correction / (2 * LARGEST_CORRECTION))
        nights = _weighted_mean(inputs.nights, night_scores)[..., None] * tf.exp(correction[..., :1])
        rates = _weighted_mean(inputs.rates, tf.reshape(rate_scores, tf.shape(inputs.rates)))
        median = tf.concat([nights, nights * tf.exp(rates + correction[..., 1:])], 2)
        size = tf.stop_gradient(median + HELD_ERROR_SHARE * inputs.held) + SMALLEST_SIZE
        own, shared = tf.split(tf.exp(LARGEST_ERROR_FACTOR * tf.tanh(log_error / LARGEST_ERROR_FACTOR)), 2, 2)
        own *= USUAL_OWN_ERROR * tf.sqrt(size * inputs.booking)
        return Pickup(median, own, shared * USUAL_SHARED_ERROR * size), l2_penalty


def _weighted_mean(estimates: Any, scores: Any) -> Any:
    """The mean of the estimates that exist, weighted by the softmax of their scores."""
    missing = tf.math.is_nan(estimates)
    shares = tf.nn.softmax(tf.where(missing, -1e4, scores))
    return tf.reduce_sum(shares * tf.where(missing, 0.0, estimates), axis=-1)


def predict_pickup(inputs: CurveFeatures, largeness: np.ndarray) -> Pickup:
    """Return the pickup in usual weeks, from two pretrained members weighted by `largeness`, 0 to 1.

    One member has seen simulated hotels of every size, and the other only large ones.
    """
    total = np.zeros((len(Pickup._fields), *inputs.held.shape), np.float32)
    shapes = tuple(part.shape[1:] for part in inputs)
    for member, share in {"general": 1 - largeness, "large": largeness}.items():
        if len(rows := np.flatnonzero(share)):
            with keras_scope():
                network, forward = _traced(shapes)
                set_weights(network, _prior(), f"{member}/")
                total[:, rows] += share[rows, None, None] * np.array(
                    forward(CurveFeatures(*(part[rows] for part in inputs)))
                )
    return Pickup(*total)


@cache
def _prior() -> Weights:
    """The weights that `pretraining` built."""
    return unpack(resources.files(__package__).joinpath("prior.npz").read_bytes())


@cache
def _traced(shapes: tuple[tuple[int, ...], ...]) -> tuple[PickupNetwork, Callable[[CurveFeatures], Pickup]]:
    """A network, and its forward pass traced once for any number of hotels."""
    signature = CurveFeatures(*(tf.TensorSpec((None, *shape)) for shape in shapes))
    network = PickupNetwork(signature)
    return network, tf.function(
        lambda inputs: network(inputs)[0], input_signature=[signature], autograph=False
    )
