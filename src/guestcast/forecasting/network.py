"""The recurrent networks: an LSTM, a Bi-LSTM and a GRU that step over years, each with its own decoder.

For each month ahead the decoder weighs the window's estimates of level, growth and season, spreads quantiles
around the result, and says how far each quantile has come back from a shock.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from guestcast.forecasting.features import windows_at
from guestcast.forecasting.keras_runtime import keras, keras_scope, set_weights, tf
from guestcast.forecasting.quantiles import LEVELS, NORMAL_SCORES
from guestcast.forecasting.shocks import find_shocks
from guestcast.forecasting.weights import Weights
from guestcast.forecasting.windows import WINDOW_MONTHS, Windows

INPUTS = ("years", "summary", "levels", "slopes", "seasons", "months", "shortfall")
STATE_UNITS, CONTEXT_UNITS, DECODER_UNITS = 48, 96, 64
# What the decoder starts from, by years ahead: growth is damped, and the variance rises from that of a month.
GROWTH_DAMPING, FIRST_VARIANCE = 0.15, 0.6
NEARNESS_RATES = (8.0, 3.0, 1.0, 0.4)  # per year: the decoder is told how near a month is on each scale

Tensors = Mapping[str, tf.Tensor]


class QuantileNetwork(keras.Layer):
    """One member. Untrained, its median is the window's baseline, so it only has to learn corrections."""

    def __init__(self, member: str) -> None:
        super().__init__(name=member)
        dense = keras.layers.Dense
        self.recurrent = _recurrent_layer(member)
        self.context = dense(CONTEXT_UNITS, "relu")
        self.from_context = dense(DECODER_UNITS)
        self.from_month = dense(DECODER_UNITS, use_bias=False)
        self.from_step = dense(DECODER_UNITS, use_bias=False)
        self.hidden = dense(DECODER_UNITS, "relu")
        example = _example_window()
        terms = example.levels.shape[-1] + example.slopes.shape[-1] + example.seasons.shape[-1]
        self.head = dense(terms + 1 + 2 * len(LEVELS), kernel_initializer="zeros")
        self(inputs_of(example), np.arange(1, dtype=np.int32))

    def build(self) -> None:
        """The layers build themselves on the example, which is quicker than Keras' symbolic pass."""

    def call(self, inputs: Tensors, steps: tf.Tensor) -> tf.Tensor:
        """Return standardised quantiles, (rows, steps, levels), for `steps` months ahead, from zero."""
        years = inputs["years"]
        seen = [self.recurrent(years), years[:, -1], inputs["summary"], inputs["levels"], inputs["slopes"]]
        context = self.context(tf.concat(seen, axis=1))
        years_ahead = (tf.cast(steps, tf.float32)[:, None] + 1) / 12
        seasons, months, shortfall = (tf.gather(inputs[name], steps % 12, axis=1) for name in INPUTS[-3:])
        output = self._decode(context, tf.concat([seasons, months], axis=2), years_ahead)

        growth = inputs["slopes"][:, None] * (0.5 * years_ahead / (1 + GROWTH_DAMPING * years_ahead))
        terms = tf.concat([inputs["levels"][:, None] * tf.ones_like(years_ahead), growth, seasons], axis=2)
        sizes = [terms.shape[2], 1, len(LEVELS), len(LEVELS)]
        coefficients, width, shape, recovery = tf.split(output, sizes, axis=2)
        scores = tf.constant(NORMAL_SCORES, tf.float32)
        spread = 2 * tf.nn.softplus(width) * tf.sqrt(FIRST_VARIANCE + years_ahead) * (scores + 0.5 * shape)
        recovered = shortfall[..., None] * tf.sigmoid(2 * recovery + scores - 1)
        return 0.5 * tf.reduce_sum(coefficients * terms, axis=2, keepdims=True) + spread + recovered

    def _decode(self, context: tf.Tensor, months: tf.Tensor, years_ahead: tf.Tensor) -> tf.Tensor:
        """One small network for every month ahead, run on all of them as one matrix."""
        nearness = 3 * tf.exp(-years_ahead * NEARNESS_RATES) - 1
        later_years = tf.cast(years_ahead > [1.01, 2.01], tf.float32)
        step = self.from_step(tf.concat([nearness, later_years], axis=1))
        hidden = tf.reshape(self.from_context(context)[:, None] + step, [-1, DECODER_UNITS])
        hidden = tf.nn.relu(hidden + self.from_month(tf.reshape(months, [-1, months.shape[2]])))
        output = self.head(hidden + self.hidden(hidden))
        return tf.reshape(output, [-1, tf.size(years_ahead), output.shape[1]])


def inputs_of(windows: Windows) -> dict[str, np.ndarray]:
    """Return the arrays that a network is called with."""
    return {name: getattr(windows, name) for name in INPUTS}


def loaded_networks(weights: Weights) -> Sequence[QuantileNetwork]:
    """Return the process's network for each member in `weights`, holding them. Call in `keras_scope`."""
    networks = [_network(member) for member in sorted({name.split(".")[0] for name in weights})]
    for network in networks:
        set_weights(network, weights, f"{network.name}.")
    return networks


def mean_quantiles(weights: Weights, windows: Windows, steps: int) -> np.ndarray:
    """Return the members' mean standardised quantiles, in order: (rows, steps, levels)."""
    # Not traced: a forecast takes a few calls, which together cost less than tracing would.
    with keras_scope():
        outputs = [network(inputs_of(windows), tf.range(steps)) for network in loaded_networks(weights)]
    return np.sort(outputs, axis=-1).mean(axis=0)


@cache
def _network(member: str) -> QuantileNetwork:
    return QuantileNetwork(member)


def _recurrent_layer(member: str) -> keras.Layer:
    if member == "bilstm":
        return keras.layers.Bidirectional(keras.layers.LSTM(STATE_UNITS // 2, unroll=True))
    return {"lstm": keras.layers.LSTM, "gru": keras.layers.GRU}[member](STATE_UNITS, unroll=True)


@cache
def _example_window() -> Windows:
    values = np.ones((1, 1, WINDOW_MONTHS), np.float32)
    return windows_at(values, find_shocks(values))
