"""The hotel paper's network: two LSTM layers with dropout."""

from typing import Any

from guestcast.models.papers import PaperNetwork

DROPOUT = 0.5


def hidden_layers(layers: Any, units: int) -> list[Any]:
    return [
        layers.LSTM(units, return_sequences=True, unroll=True),
        layers.Dropout(DROPOUT),
        layers.LSTM(units, unroll=True),
        layers.Dropout(DROPOUT),
    ]


FORECASTER = PaperNetwork(hidden_layers=hidden_layers, lookbacks=(1,), units=(150,), loss="mae", batch_size=4)
