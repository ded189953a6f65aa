"""Builds and trains the papers' networks. This is the part of them that needs Keras."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import repeat

import numpy as np

from guestcast.forecasting.keras_runtime import keras, keras_scope, set_weights, tf, weights_of
from guestcast.forecasting.trainer import Trainer
from guestcast.forecasting.weights import Weights, check_shapes
from guestcast.models.papers import Pairs, PaperNetwork

Size = tuple[int, int]  # months of input, and units


@contextmanager
def loaded(paper: PaperNetwork, size: Size, weights: Weights) -> Iterator[Callable[[np.ndarray], np.ndarray]]:
    """Yield the function from (rows, months) to each row's next month."""
    with keras_scope():
        network = _with_weights(_trainer(paper, size).network, weights)
        yield lambda past: network(past.astype(np.float32)).numpy()[:, 0]


def train(
    paper: PaperNetwork,
    size: Size,
    parent: Weights | None,
    epochs: int,
    training: Pairs,
    validation: Pairs,
    seed: int,
) -> Weights:
    """Return the trained weights, with `training_curve` and `validation_curve`: the loss after each epoch."""
    random, curves, (past, actual) = np.random.default_rng(seed), [], training

    def batches() -> Iterator[Pairs]:
        for _ in range(epochs):
            order = random.permutation(len(actual))
            for first in range(0, len(order), paper.batch_size):
                rows = order[first : first + paper.batch_size]
                yield past[rows], actual[rows]
            curves.append([_loss(paper, network, *pairs, training=False) for pairs in (training, validation)])

    with keras_scope():
        trainer = _trainer(paper, size)
    with keras_scope(seed):
        network, fresh = trainer.network, _network(paper, size)
        # A new network gives the seeded start, dropout's random state included.
        for variable, start in zip(network.variables, fresh.variables, strict=True):
            variable.assign(start)
        if parent:
            _with_weights(network, parent)
        trainer.train(batches(), repeat(paper.learning_rate))
        losses = np.array(curves)
        return weights_of(network) | {"training_curve": losses[:, 0], "validation_curve": losses[:, 1]}


def _network(paper: PaperNetwork, size: Size) -> keras.Model:
    lookback, units = size
    layers = keras.layers
    hidden = paper.hidden_layers(layers, units)
    return keras.Sequential(
        [keras.Input((lookback,)), layers.Reshape((lookback, 1)), *hidden, layers.Dense(1)]
    )


@cache
def _trainer(paper: PaperNetwork, size: Size) -> Trainer:
    return Trainer(_network(paper, size), partial(_loss, paper), keras.optimizers.Adam())


def _loss(
    paper: PaperNetwork, network: keras.Model, past: tf.Tensor, actual: tf.Tensor, training: bool = True
) -> tf.Tensor:
    return keras.losses.get(paper.loss)(actual, network(past, training=training)[:, 0])


def _with_weights(network: keras.Model, weights: Weights) -> keras.Model:
    check_shapes(weights, like=weights_of(network))
    set_weights(network, weights)
    return network
