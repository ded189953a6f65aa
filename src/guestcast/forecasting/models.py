"""The one fit-and-predict path for monthly series, whichever model is named.

The modules that need TensorFlow are imported on use, since many runs have nothing new to forecast.
"""

import zlib

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from guestcast.contracts import Forecast, Model, Panel
from guestcast.errors import UsageError
from guestcast.forecasting import baselines, papers
from guestcast.forecasting.history import History, history_of
from guestcast.forecasting.paths import draw_paths
from guestcast.forecasting.quantiles import rows_from_quantiles
from guestcast.forecasting.weights import DamagedModelError, pack, unpack
from guestcast.settings.modelling import BASELINES, MONTHLY_MODELS, NETWORKS, PAPER_MODELS, Modelling

__all__ = ["DamagedModelError", "fit", "predict", "pretrained"]

FEWEST_MONTHS = 3

# The matrices are small: on a busy machine, threads that wait for each other made them ten times slower.
_on_one_thread = threadpool_limits.wrap(limits=1, user_api="blas")


@_on_one_thread
def fit(panel: Panel, settings: Modelling, parent: Model | None = None) -> Model:
    """Train the model that the settings name, starting from `parent` if that is the same model."""
    if settings.model not in MONTHLY_MODELS:
        raise UsageError(
            f"The model {settings.model} needs bookings. For monthly figures choose from "
            f"{', '.join(MONTHLY_MODELS)}."
        )
    _check_declared_series(panel, settings)
    history = history_of(panel.observations)
    # The values are left out of the seed, so that a small revision moves a forecast only by what it says.
    seed = zlib.crc32(f"{settings.seed} {history.months()[-1]} {len(history.keys)}".encode()) >> 1
    parent = parent if parent and parent.name == settings.model else None
    if settings.model in BASELINES:
        return Model(settings.model, pack({}), seed)
    if settings.model in PAPER_MODELS:
        return papers.fit(history, settings.model, parent, seed)
    from guestcast.forecasting import ensemble

    return ensemble.fit(history, panel.drivers, settings, parent, seed)


def pretrained(settings: Modelling) -> Model:
    """The shipped prior as it is, for histories too short to adapt it to."""
    from guestcast.forecasting import ensemble

    name = settings.model if settings.model in NETWORKS else "ensemble"
    return Model(name, pack(ensemble.prior_weights(name)), settings.seed)


@_on_one_thread
def predict(
    model: Model, panel: Panel, horizon: int, settings: Modelling, track_record: pd.DataFrame | None = None
) -> Forecast:
    """Every series that has not ended, from its own next month to `horizon` months after the panel's last."""
    history = history_of(panel.observations)
    steps = history.values.shape[1] - 1 - history.last + horizon
    furthest = int(steps.max())
    if model.name in NETWORKS:
        from guestcast.forecasting import ensemble

        quantiles = ensemble.quantiles(model, history, furthest, panel.drivers, settings, track_record)
    elif model.name in PAPER_MODELS:
        quantiles = papers.quantiles(model, history, furthest)
    elif model.name in BASELINES:
        unpack(model.weights)
        quantiles = getattr(baselines, model.name)(history, furthest)
    else:
        raise DamagedModelError(f"this version has no monthly model named {model.name}")
    plain = (_has_no_pattern(history) | ~np.isfinite(quantiles).all(axis=(1, 2))) & (
        model.name not in BASELINES
    )
    if plain.any():
        quantiles[plain] = baselines.naive(history, furthest)[plain]
    return _forecast(history, quantiles, steps, np.where(plain, "naive", model.name), model.seed)


def _check_declared_series(panel: Panel, settings: Modelling) -> None:
    named = {name for shock in settings.shocks for name in shock.series}
    if unknown := named and named - set(panel.observations["series"].unique()):
        raise UsageError(f"shocks names series that the data does not have: {', '.join(sorted(unknown))}.")


def _has_no_pattern(history: History) -> np.ndarray:
    """Series that are brand new or have never moved, all zeros included."""
    new = np.isfinite(history.values).sum(axis=1) < FEWEST_MONTHS
    return new | (np.nanmax(history.values, axis=1) == np.nanmin(history.values, axis=1))


def _forecast(
    history: History, quantiles: np.ndarray, steps: np.ndarray, names: np.ndarray, seed: int
) -> Forecast:
    wanted = np.arange(steps.max()) < steps[:, None]
    series, ahead = np.nonzero(wanted)
    months = history.start + history.last[series] + 1 + ahead
    keys = history.keys.assign(model=names).iloc[series].assign(month=months.astype("datetime64[us]"))
    return Forecast(
        rows_from_quantiles(keys, quantiles[wanted]), draw_paths(history, quantiles, wanted, seed)
    )
