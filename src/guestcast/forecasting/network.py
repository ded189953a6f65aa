"""The recurrent networks: an LSTM, a Bi-LSTM and a GRU that step over years, each with its own decoder.

For each month ahead the decoder weighs the window's readings of level, growth and season, spreads quantiles
around the result, and says how far each quantile has come back from a shock. The layers are written out as
functions of named weights: that traces in a fraction of the time that importing Keras takes.
"""

from collections.abc import Mapping

import numpy as np

from guestcast.forecasting.quantiles import LEVELS, NORMAL_SCORES
from guestcast.forecasting.tensorflow import tf
from guestcast.forecasting.weights import Weights
from guestcast.forecasting.windows import Windows

INPUTS = ("years", "summary", "levels", "slopes", "seasons", "months", "shortfall")
STATE_UNITS = 48
CONTEXT_UNITS = 96
DECODER_UNITS = 64
STEP_FEATURES = 6

Tensors = Mapping[str, tf.Tensor]


def initial_weights(member: str, example: Windows, random: np.random.Generator) -> Weights:
    """Weights whose median is the window's baseline, so that training only has to learn corrections."""
    year, seasons = example.years.shape[-1], example.seasons.shape[-1]
    window_terms = example.levels.shape[-1] + example.slopes.shape[-1]
    units = STATE_UNITS // 2 if member == "bilstm" else STATE_UNITS
    gates = (3 if member == "gru" else 4) * units
    layers = {
        "context": (STATE_UNITS + year + example.summary.shape[-1] + window_terms, CONTEXT_UNITS),
        "window": (CONTEXT_UNITS, DECODER_UNITS),
        "month": (seasons + example.months.shape[-1], DECODER_UNITS),
        "step": (STEP_FEATURES, DECODER_UNITS),
        "hidden": (DECODER_UNITS, DECODER_UNITS),
        "output": (DECODER_UNITS, window_terms + seasons + 1 + 2 * len(LEVELS)),
    }
    for direction in ("forward", "backward") if member == "bilstm" else ("forward",):
        layers |= {f"{direction}_input": (year, gates), f"{direction}_state": (units, gates)}
    weights = {}
    for name, (inputs, outputs) in layers.items():
        size = 0 if name == "output" else inputs**-0.5
        weights[name] = size * random.standard_normal((inputs, outputs), np.float32)
        if name not in ("month", "step") and not name.endswith("_state"):
            weights[f"{name}_bias"] = np.zeros(outputs, np.float32)
    return weights


def inputs_of(windows: Windows) -> dict[str, np.ndarray]:
    return {name: getattr(windows, name) for name in INPUTS}


def mean_quantiles(weights: Weights, windows: Windows, steps: int) -> np.ndarray:
    """The members' mean standardised quantiles, in order: (rows, steps, levels)."""
    # Not traced: a forecast takes a few calls, which together cost less than tracing would.
    layers, inputs = tf.nest.map_structure(tf.constant, (weights, inputs_of(windows)))
    return np.sort(members_forward(layers, inputs, tf.range(steps)).numpy(), axis=-1).mean(axis=0)


def members_forward(weights: Tensors, inputs: Tensors, steps: tf.Tensor) -> tf.Tensor:
    """(members, rows, steps, levels), from weights that are named "member.layer"."""
    members: dict[str, dict[str, tf.Tensor]] = {}
    for name in sorted(weights):
        member, layer = name.split(".")
        members.setdefault(member, {})[layer] = weights[name]
    return tf.stack([_forward(member, layers, inputs, steps) for member, layers in members.items()])


def _forward(member: str, weights: Tensors, inputs: Tensors, steps: tf.Tensor) -> tf.Tensor:
    """Standardised quantiles, (rows, steps, levels), for `steps` months ahead, counted from zero."""
    state = _encode(member, weights, inputs["years"])
    seen = [state, inputs["years"][:, -1], inputs["summary"], inputs["levels"], inputs["slopes"]]
    context = tf.nn.relu(_dense(weights, "context", tf.concat(seen, axis=1)))

    years_ahead = (tf.cast(steps, tf.float32)[:, None] + 1) / 12
    seasons, months, shortfall = (tf.gather(inputs[name], steps % 12, axis=1) for name in INPUTS[-3:])
    output = _decode(weights, context, tf.concat([seasons, months], axis=2), years_ahead)

    growth = inputs["slopes"][:, None] * (0.5 * years_ahead / (1 + 0.15 * years_ahead))
    terms = tf.concat([inputs["levels"][:, None] * tf.ones_like(years_ahead), growth, seasons], axis=2)
    coefficients, width, shape, recovery = tf.split(output, [terms.shape[2], 1, len(LEVELS), len(LEVELS)], 2)
    scores = tf.constant(NORMAL_SCORES, tf.float32)
    spread = 2 * tf.nn.softplus(width) * tf.sqrt(0.6 + years_ahead) * (scores + 0.5 * shape)
    recovered = shortfall[..., None] * tf.sigmoid(2 * recovery + scores - 1)
    return 0.5 * tf.reduce_sum(coefficients * terms, axis=2, keepdims=True) + spread + recovered


def _decode(weights: Tensors, context: tf.Tensor, months: tf.Tensor, years_ahead: tf.Tensor) -> tf.Tensor:
    """One small network for every month ahead, run on all of them as one matrix."""
    steps = tf.size(years_ahead)
    of_month = tf.reshape(months, [-1, months.shape[2]]) @ weights["month"]
    hidden = _dense(weights, "window", context)[:, None] + _step_features(years_ahead) @ weights["step"]
    hidden = tf.nn.relu(tf.reshape(hidden, [-1, DECODER_UNITS]) + of_month)
    output = _dense(weights, "output", hidden + tf.nn.relu(_dense(weights, "hidden", hidden)))
    return tf.reshape(output, [-1, steps, output.shape[1]])


def _dense(weights: Tensors, name: str, inputs: tf.Tensor) -> tf.Tensor:
    return tf.nn.bias_add(inputs @ weights[name], weights[f"{name}_bias"])


def _step_features(years_ahead: tf.Tensor) -> tf.Tensor:
    nearness = tf.exp(-years_ahead * [8.0, 3.0, 1.0]) * 3 - 1
    later_years = tf.cast(years_ahead > [1.01, 2.01], tf.float32)
    return tf.concat([nearness, later_years, years_ahead - 1], axis=1)


def _encode(member: str, weights: Tensors, years: tf.Tensor) -> tf.Tensor:
    def gate_inputs(direction: str) -> list[tf.Tensor]:
        rows = tf.reshape(tf.transpose(years, [1, 0, 2]), [-1, years.shape[2]])
        return tf.split(_dense(weights, f"{direction}_input", rows), years.shape[1])

    if member == "gru":
        return _gru(gate_inputs("forward"), weights["forward_state"])
    state = _lstm(gate_inputs("forward"), weights["forward_state"])
    if member == "bilstm":
        return tf.concat([state, _lstm(gate_inputs("backward")[::-1], weights["backward_state"])], axis=1)
    return state


def _lstm(steps: list[tf.Tensor], recurrent: tf.Tensor) -> tf.Tensor:
    state = memory = None
    for gates in steps:
        write, keep, read, new = tf.split(gates if state is None else gates + state @ recurrent, 4, axis=1)
        written = tf.sigmoid(write) * tf.tanh(new)
        memory = written if memory is None else written + tf.sigmoid(keep) * memory
        state = tf.sigmoid(read) * tf.tanh(memory)
    return state


def _gru(steps: list[tf.Tensor], recurrent: tf.Tensor) -> tf.Tensor:
    state = tf.zeros_like(steps[0][:, :STATE_UNITS])
    for gates in steps:
        update, reset, new = tf.split(gates, 3, axis=1)
        past_update, past_reset, past = tf.split(state @ recurrent, 3, axis=1)
        state += tf.sigmoid(update + past_update) * (
            tf.tanh(new + tf.sigmoid(reset + past_reset) * past) - state
        )
    return state
