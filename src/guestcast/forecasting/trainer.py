"""The training loop of every network."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from guestcast.forecasting.keras_runtime import keras, tf

Loss = Callable[..., tf.Tensor]  # takes the network and the parts of a batch, and gives a scalar


class Trainer:
    """A built network, its loss and its optimiser, traced into one training step.

    Tracing is most of a short training, and TensorFlow never frees a trace. So make one trainer per process
    (`functools.cache`), and give its network new weights before each `train`. Use it inside `keras_scope`.
    `xla` makes a step about twice as fast, but takes seconds to compile. `variables` limits what is trained.
    """

    def __init__(
        self,
        network: keras.Layer,
        loss: Loss,
        optimiser: keras.Optimizer,
        xla: bool = False,
        variables: list[keras.Variable] | None = None,
    ) -> None:
        self.network, self._optimiser = network, optimiser
        variables = variables or network.trainable_weights
        optimiser.build(variables)

        def step(*batch: Any) -> tf.Tensor:
            with tf.GradientTape(watch_accessed_variables=False) as tape:
                tape.watch([variable.value for variable in variables])
                value = loss(network, *batch)
            optimiser.apply(tape.gradient(value, variables), variables)
            return value

        self._step = tf.function(step, jit_compile=xla, autograph=False, reduce_retracing=True)

    def train(self, batches: Iterable[tuple[Any, ...]], rates: Iterable[float]) -> list[float]:
        """Update the network by each batch at its learning rate, until either ends. Returns the losses.

        The optimiser starts afresh, so the result does not depend on earlier trainings.
        """
        for variable in self._optimiser.variables:
            variable.assign(np.zeros(variable.shape, variable.dtype))
        losses = []
        for batch, rate in zip(batches, rates, strict=False):
            self._optimiser.learning_rate = rate
            losses.append(float(self._step(*batch)))
        return losses
