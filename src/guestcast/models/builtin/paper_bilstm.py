"""The Taiwan paper's Bi-LSTM."""

from typing import Any

from guestcast.models.papers import PaperNetwork


def hidden_layers(layers: Any, units: int) -> list[Any]:
    return [layers.Bidirectional(layers.LSTM(units, unroll=True))]


FORECASTER = PaperNetwork(hidden_layers=hidden_layers)
