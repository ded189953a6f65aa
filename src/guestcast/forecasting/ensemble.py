"""The default model: pretrained recurrent networks, adapted to the panel and averaged."""

from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

from guestcast.contracts import Model
from guestcast.forecasting.adaptation import adapt
from guestcast.forecasting.calibration import widths_from_record
from guestcast.forecasting.demand import steady_demand
from guestcast.forecasting.history import History
from guestcast.forecasting.preparation import MONTHS_USED, Prepared, prepare
from guestcast.forecasting.quantiles import NORMAL_SCORES, P10, P50, P90
from guestcast.forecasting.weights import Weights, pack, unpack
from guestcast.forecasting.windows import LONGEST_STEP
from guestcast.settings.modelling import MEMBERS, Modelling

PRIOR = files("guestcast.forecasting.prior") / "weights.npz"
# Holiday effects and adaptation are fitted to the history, which then looks steadier than the future will be.
IN_SAMPLE_ALLOWANCE = 1.06
# The most that a quantile may be at each step, in record months. On a history unlike any that the networks
# have seen, such as one sale after years of none, the upper ones can run into millions.
_RECORDS = 4 + np.arange(LONGEST_STEP) / 2


def prior_weights(name: str) -> Weights:
    members = MEMBERS if name == "ensemble" else (name,)
    return {layer: weights for layer, weights in _prior().items() if layer.split(".")[0] in members}


def fit(
    history: History, drivers: pd.DataFrame | None, settings: Modelling, parent: Model | None, seed: int
) -> Model:
    prior = prior_weights(settings.model)
    inherited = unpack(parent.weights, like=prior) if parent else None
    adapted = adapt(prior, inherited, prepare(history, drivers, settings.shocks), seed)
    return Model(settings.model, pack(adapted.weights), seed, adapted.training_loss, adapted.validation_loss)


def quantiles(
    model: Model,
    history: History,
    steps: int,
    drivers: pd.DataFrame | None,
    settings: Modelling,
    track_record: pd.DataFrame | None,
) -> np.ndarray:
    """(series, steps, levels), from the month after each series' last."""
    weights = unpack(model.weights, like=prior_weights(model.name))
    prepared = prepare(history, drivers, settings.shocks)
    own_record = None if track_record is None else track_record[track_record["model"] == model.name]
    demand = steady_demand(weights, prepared, _widths(history, prepared, own_record)[:, :steps])
    ahead = prepared.last[:, None] + 1 + np.arange(steps)
    effects, doubt = (np.take_along_axis(each, ahead, axis=1) for each in (prepared.effects, prepared.doubt))
    record = np.nanmax(history.values, axis=1)[:, None, None]
    return np.minimum(_with_doubt(demand, doubt) * effects[..., None], record * _RECORDS[:steps, None])


def _widths(history: History, prepared: Prepared, track_record: pd.DataFrame | None) -> np.ndarray:
    """A factor for each series and step ahead. A series in a shock keeps the prior's own."""
    shocked = prepared.shocks.age > 0
    calm = np.full(LONGEST_STEP, IN_SAMPLE_ALLOWANCE)
    if track_record is not None and len(track_record):
        calm *= widths_from_record(track_record, history.latest(MONTHS_USED), shocked)
    return _prior()["widths"] * np.where(shocked[np.arange(len(shocked)), prepared.last, None], 1, calm)


def _with_doubt(demand: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Wider by the variance of a factor that is itself a forecast."""
    width = (demand[..., P90] - demand[..., P10]) / (demand[..., P50] + 1e-9)
    own = (width / (NORMAL_SCORES[P90] - NORMAL_SCORES[P10])).clip(max=1)
    return demand * np.exp((np.sqrt(own**2 + variance) - own)[..., None] * NORMAL_SCORES)


@cache
def _prior() -> Weights:
    return unpack(PRIOR.read_bytes())
