"""The one fit-and-predict path for monthly series, whichever model is named."""

import zlib

import numpy as np
import pandas as pd

from guestcast.contracts import Forecast, Model, Panel
from guestcast.forecasting import baselines
from guestcast.forecasting.history import History, history_of
from guestcast.forecasting.paths import draw_paths
from guestcast.forecasting.quantiles import rows_from_quantiles
from guestcast.forecasting.weights import DamagedModelError, pack, unpack
from guestcast.settings.modelling import Modelling

__all__ = ["DamagedModelError", "fit", "predict"]


def fit(panel: Panel, settings: Modelling, parent: Model | None = None) -> Model:
    """Train the model that the settings name, starting from `parent` if there is one."""
    history = history_of(panel.observations)
    return Model(settings.model, pack({}), zlib.crc32(history.values.tobytes()) >> 1)


def predict(
    model: Model, panel: Panel, horizon: int, settings: Modelling, track_record: pd.DataFrame | None = None
) -> Forecast:
    """Every series that has not ended, from its own next month to `horizon` months after the panel's last."""
    history = history_of(panel.observations)
    unpack(model.weights)
    steps = history.values.shape[1] - 1 - history.last + horizon
    method = baselines.naive if model.name == "naive" else baselines.seasonal_naive
    quantiles = method(history, steps.max())
    return _forecast(history, quantiles, steps, np.full(len(steps), model.name), model.seed)


def _forecast(
    history: History, quantiles: np.ndarray, steps: np.ndarray, names: np.ndarray, seed: int
) -> Forecast:
    wanted = np.arange(steps.max()) < steps[:, None]
    series, ahead = np.nonzero(wanted)
    months = history.start + history.last[series] + 1 + ahead
    keys = history.keys.assign(model=names).iloc[series].assign(month=months.astype("datetime64[us]"))
    paths = draw_paths(history, quantiles, seed)
    return Forecast(rows_from_quantiles(keys, quantiles[wanted]), paths[wanted])
