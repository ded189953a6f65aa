"""Keras and TensorFlow for every network, used without changing the calling program's settings.

The import takes seconds, so import this module only where a network is about to run.
"""

import os
import random
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from guestcast.errors import UsageError
from guestcast.forecasting.weights import Weights

_STDERR = 2
_BANNER = re.compile(rb"^(WARNING: All log messages before absl|I0000 |To enable the following).*\n", re.M)


@contextmanager
def _without_side_effects() -> Iterator[None]:
    """Undo the environment variables that importing TensorFlow sets, and drop the banner that it prints."""
    environment, stderr = dict(os.environ), os.dup(_STDERR)
    with tempfile.TemporaryFile() as printed:
        os.dup2(printed.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(stderr, _STDERR)
            os.close(stderr)
            printed.seek(0)
            os.write(_STDERR, _BANNER.sub(b"", printed.read()))
            for name in os.environ.keys() - environment.keys():
                del os.environ[name]
            os.environ.update(environment)


with _without_side_effects():
    import keras
    import tensorflow as tf

__all__ = ["keras", "keras_scope", "set_weights", "tf", "weights_of"]

# Networks are built once per process and then given each model's weights, so threads must take turns.
_LOCK = threading.RLock()


@contextmanager
def keras_scope(seed: int = 0) -> Iterator[None]:
    """Build, train and call networks inside this: on the CPU, in float32, with seeded initial weights.

    Keras seeds its initialisers from Python's `random`. That and Keras' settings are put back on leaving.
    """
    if keras.backend.backend() != "tensorflow":
        raise UsageError(
            f"The networks need Keras' tensorflow backend, and this program has {keras.backend.backend()}. "
            "Set KERAS_BACKEND=tensorflow before Keras is imported."
        )
    with _LOCK, tf.device("/CPU:0"):
        floatx, policy, state = keras.config.floatx(), keras.config.dtype_policy(), random.getstate()
        keras.config.set_floatx("float32")
        keras.config.set_dtype_policy("float32")
        random.seed(seed)
        try:
            yield
        finally:
            keras.config.set_floatx(floatx)
            keras.config.set_dtype_policy(policy)
            random.setstate(state)


def weights_of(network: keras.Layer, prefix: str = "") -> Weights:
    """A built network's arrays, named by `prefix` and position, since Keras' own names vary between runs."""
    return {f"{prefix}{index}": array for index, array in enumerate(network.get_weights())}


def set_weights(network: keras.Layer, weights: Weights, prefix: str = "") -> None:
    """Give a built network the arrays that `weights_of` named. Other entries of `weights` are ignored."""
    network.set_weights([weights[f"{prefix}{index}"] for index in range(len(network.weights))])
