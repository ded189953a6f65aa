"""The papers' networks, in Keras."""

import numpy as np

from guestcast.forecasting.tensorflow import tf
from guestcast.forecasting.weights import DamagedModelError

import keras  # isort: skip (the line above chooses its backend)

keras.config.set_floatx("float32")  # whatever ~/.keras/keras.json says
LEARNING_RATE = 0.001
DROPOUT = 0.5


def build(
    name: str, months: int, units: int, weights: dict[str, np.ndarray] | None, seed: int = 0
) -> keras.Model:
    keras.utils.clear_session(free_memory=False)  # Keras keeps state for every network that it has built
    keras.utils.set_random_seed(seed)
    network = keras.Sequential([keras.Input((months,)), *_hidden(name, months, units), keras.layers.Dense(1)])
    if weights is not None:
        try:
            network.set_weights([weights[f"layer_{index}"] for index in range(len(network.weights))])
        except (KeyError, ValueError) as error:
            raise DamagedModelError("its weights belong to another model") from error
    return network


def train(
    network: keras.Model,
    loss: str,
    batch: int,
    epochs: int,
    training: tuple[np.ndarray, np.ndarray],
    validation: tuple[np.ndarray, np.ndarray],
    seed: int,
) -> dict[str, np.ndarray]:
    """The trained weights, with the loss after each epoch."""
    optimiser, error = keras.optimizers.Adam(LEARNING_RATE), keras.losses.get(loss)
    optimiser.build(network.trainable_weights)

    def loss_on(months: tf.Tensor, actual: tf.Tensor, training: bool) -> tf.Tensor:
        return error(actual, network(months, training=training)[:, 0])

    # One call runs a whole epoch: with batches this small, `fit` spends its time between the steps.
    def epoch(months: tf.Tensor, actual: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def step(first: tf.Tensor) -> list[tf.Tensor]:
            with tf.GradientTape() as tape:
                value = loss_on(months[first : first + batch], actual[first : first + batch], True)
            optimiser.apply(tape.gradient(value, network.trainable_weights))
            return [first + batch]

        tf.while_loop(lambda first: first < actual.shape[0], step, [0], parallel_iterations=1)
        return loss_on(months, actual, False), loss_on(
            tf.constant(validation[0]), tf.constant(validation[1]), False
        )

    compiled = tf.function(epoch, autograph=False).get_concrete_function(*map(tf.constant, training))
    random = np.random.default_rng(seed)
    orders = (random.permutation(len(training[1])) for _ in range(epochs))
    curves = np.array([compiled(*(tf.constant(part[order]) for part in training)) for order in orders])
    layers = {f"layer_{index}": weights for index, weights in enumerate(network.get_weights())}
    return layers | {"training_curve": curves[:, 0], "validation_curve": curves[:, 1]}


def _hidden(name: str, months: int, units: int) -> list[keras.Layer]:
    layers = keras.layers
    if name == "paper_ann":
        return [layers.Dense(units, activation="tanh")]
    sequence = layers.Reshape((months, 1))
    if name == "paper_deep_lstm":
        first, second = (
            layers.LSTM(units, return_sequences=True, unroll=True),
            layers.LSTM(units, unroll=True),
        )
        return [sequence, first, layers.Dropout(DROPOUT), second, layers.Dropout(DROPOUT)]
    recurrent = (layers.GRU if name == "paper_gru" else layers.LSTM)(units, unroll=True)
    return [sequence, layers.Bidirectional(recurrent) if name == "paper_bilstm" else recurrent]
