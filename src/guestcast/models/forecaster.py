"""What a monthly model must do, and the records that it takes and gives."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd

from guestcast.contracts import MapBlocks
from guestcast.forecasting.history import History
from guestcast.forecasting.weights import Weights
from guestcast.measures import Measure
from guestcast.settings.modelling import Modelling


@dataclass(frozen=True)
class Inputs:
    """All that is known at a forecast's origin."""

    history: History
    settings: Modelling
    drivers: pd.DataFrame | None = None  # driver, series, month, value
    measures: Mapping[str, Measure] = field(default_factory=dict)
    track_record: pd.DataFrame | None = None  # this model's earlier forecasts, with their actuals
    map_blocks: MapBlocks = map  # spreads work on independent blocks of series over a cluster


@dataclass(frozen=True)
class Fitted:
    """The result of training. The arrays are stored in the warehouse, and handed back to `predict`."""

    weights: Weights = field(default_factory=dict)
    training_loss: float | None = None
    validation_loss: float | None = None


@dataclass(frozen=True)
class Prediction:
    """Each series' forecast, from the month after its own latest value."""

    quantiles: np.ndarray  # (series, steps, levels), in the order of `contracts.QUANTILES`
    components: Mapping[str, np.ndarray] = field(default_factory=dict)  # (series, steps); sum to the median
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # findings, by warehouse table
    notes: tuple[str, ...] = ()


@runtime_checkable
class Forecaster(Protocol):
    """A monthly model. Subclass this to inherit the defaults; only `predict` must be written."""

    # Change it whenever stored weights would mean something else. They are then trained again.
    version: str = "1"
    # Whether a latest value that is probably a mistake is hidden from the model.
    screens_outliers: bool = False
    # Whether a series that is too new or too flat to learn from gets the naive forecast instead.
    falls_back_to_naive: bool = True

    def fit(self, inputs: Inputs, parent: Weights | None, seed: int) -> Fitted:
        """Train on `inputs`, as an update of the `parent` weights if there are any."""
        return Fitted()

    @abstractmethod
    def predict(self, inputs: Inputs, weights: Weights, steps: int) -> Prediction:
        """Forecast `steps` months of every series. The history may be newer than the weights."""
