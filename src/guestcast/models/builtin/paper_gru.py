"""The Taiwan paper's GRU."""

from typing import Any

from guestcast.models.papers import PaperNetwork


def hidden_layers(layers: Any, units: int) -> list[Any]:
    return [layers.GRU(units, unroll=True)]


FORECASTER = PaperNetwork(hidden_layers=hidden_layers)
