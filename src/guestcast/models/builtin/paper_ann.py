"""The hotel paper's benchmark with one hidden layer."""

from typing import Any

from guestcast.models.papers import PaperNetwork


def hidden_layers(layers: Any, units: int) -> list[Any]:
    return [layers.Flatten(), layers.Dense(units, activation="tanh")]


FORECASTER = PaperNetwork(hidden_layers=hidden_layers, lookbacks=(1,), units=(16,), loss="mae", batch_size=4)
