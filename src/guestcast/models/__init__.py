"""Fits and runs whichever monthly model the settings name.

Each model is a `Forecaster` in a file of its own under `builtin/`. This module does what they all share:
the matrix of series, seeds, versions, the naive fallback and the sample paths. It imports no TensorFlow.
"""

import zlib
from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.contracts import Forecast, MapBlocks, Model, Panel
from guestcast.errors import UsageError
from guestcast.forecasting import baselines, screening
from guestcast.forecasting.baselines import normal_quantiles
from guestcast.forecasting.findings import outlier_rows
from guestcast.forecasting.history import History, history_of
from guestcast.forecasting.paths import draw_paths
from guestcast.forecasting.quantiles import LEVELS, P50, rows_from_quantiles
from guestcast.forecasting.threads import on_one_thread
from guestcast.forecasting.weights import DamagedModelError, Weights, pack, unpack
from guestcast.models.forecaster import Fitted, Forecaster, Inputs, Prediction
from guestcast.models.recurrent import RecurrentNetworks
from guestcast.models.registry import forecaster_named
from guestcast.settings.modelling import DEFAULT_MODEL, Modelling, monthly_models
from guestcast.wording import listing

__all__ = [
    "DamagedModelError",
    "Fitted",
    "Forecaster",
    "Inputs",
    "Prediction",
    "fit",
    "normal_quantiles",
    "outlier_notes",
    "predict",
    "pretrained",
    "suspected_outliers",
    "version",
]

FEWEST_MONTHS = 3  # a series with fewer values gets the naive forecast


def version(name: str) -> str:
    """Return the version of the named model's features and architecture, as `fit` stores it."""
    return forecaster_named(name).version


@on_one_thread()
def fit(panel: Panel, settings: Modelling, parent: Model | None = None) -> Model:
    """Train the model that the settings name, as an update of `parent` if that has its name and version."""
    forecaster = forecaster_named(settings.model)
    history = history_of(panel.observations)
    # The values are left out of the seed, so that a small revision moves a forecast only by what it says.
    seed = zlib.crc32(f"{settings.seed} {history.months()[-1]} {len(history.keys)}".encode()) >> 1
    inherited = None
    if parent and (parent.name, parent.version) == (settings.model, forecaster.version):
        inherited = unpack(parent.weights)
    fitted = forecaster.fit(_inputs(forecaster, history, panel, settings), inherited, seed)
    losses = (fitted.training_loss, fitted.validation_loss)
    return Model(settings.model, pack(fitted.weights), seed, *losses, forecaster.version)


def pretrained(settings: Modelling) -> Model:
    """Return the shipped networks without any training: those that the settings name, or the default."""
    chosen = forecaster_named(settings.model) if settings.model in monthly_models() else None
    if not isinstance(chosen, RecurrentNetworks):
        return pretrained(settings.model_copy(update={"model": DEFAULT_MODEL}))
    return Model(settings.model, pack(chosen.prior()), settings.seed, version=chosen.version)


@on_one_thread()
def predict(
    model: Model,
    panel: Panel,
    horizon: int,
    settings: Modelling,
    track_record: pd.DataFrame | None = None,
    map_blocks: MapBlocks = map,
) -> Forecast:
    """Forecast every series that has not ended, from its own next month to `horizon` after the panel's last.

    `track_record` holds earlier forecasts with their actuals. Raises DamagedModelError if the model's
    weights cannot be read, or belong to another version.
    """
    forecaster, weights = _restored(model)
    observed = history_of(panel.observations)
    record = None if track_record is None else track_record[track_record["model"] == model.name]
    inputs = _inputs(forecaster, observed, panel, settings)
    inputs = replace(inputs, track_record=record, map_blocks=map_blocks)
    history, end = inputs.history, observed.values.shape[1] + horizon
    columns = history.last[:, None] + np.arange(1, end - history.last.min())
    prediction = forecaster.predict(inputs, weights, columns.shape[1])
    quantiles = _checked(prediction.quantiles, model.name, columns.shape)
    naive = ~np.isfinite(quantiles).all(axis=(1, 2))
    if forecaster.falls_back_to_naive:
        naive |= _has_no_pattern(history)
    if naive.any():
        quantiles[naive] = baselines.naive(history, columns.shape[1])[naive]

    wanted = (columns > observed.last[:, None]) & (columns < end)
    keys = history.keys.assign(model=np.where(naive, "naive", model.name)).iloc[np.nonzero(wanted)[0]]
    keys = keys.assign(month=(history.start + columns[wanted]).astype("datetime64[us]"))
    components = {
        name: np.where(naive[:, None], quantiles[..., P50] * (name == "level"), effect)[wanted]
        for name, effect in prediction.components.items()
    }
    tables = dict(prediction.tables)
    if forecaster.screens_outliers:
        suspected = outlier_rows(
            observed, screening.suspected(observed, settings.shocks), "suspected_outlier"
        )
        tables["outliers"] = pd.concat([tables.get("outliers"), suspected], ignore_index=True)
    return Forecast(
        rows=rows_from_quantiles(keys, quantiles[wanted]),
        paths=draw_paths(history, quantiles, wanted, model.seed),
        components=pd.DataFrame(components) if components else None,
        tables=tables,
        notes=prediction.notes,
    )


def suspected_outliers(panel: Panel, settings: Modelling) -> pd.DataFrame:
    """Return the latest values that the model leaves out: MONTH_KEY, `value`, and the value `before` it."""
    history = history_of(panel.observations)
    screens = settings.model in monthly_models() and forecaster_named(settings.model).screens_outliers
    suspected = screening.suspected(history, settings.shocks) & screens
    rows, columns = np.nonzero(suspected)
    return history.rows_at(rows, columns).assign(
        value=history.values[rows, columns], before=history.values[rows, columns - 1]
    )


def outlier_notes(outliers: pd.DataFrame) -> tuple[str, ...]:
    """Return a note that names the `suspected_outliers`, if any, since only the user can know the truth."""
    if outliers.empty:
        return ()
    named = listing(
        f"{row.series} has {row.value:,.10g} in {row.month:%Y-%m}" for row in outliers.itertuples()
    )
    return (
        f"Left out of the forecast as a likely mistake, until the next month bears it out: {named}. "
        "If a closure has begun, declare it in `shocks`.",
    )


def _restored(model: Model) -> tuple[Forecaster, Weights]:
    if model.name not in monthly_models():
        raise DamagedModelError(f"no monthly model named {model.name} is installed")
    forecaster = forecaster_named(model.name)
    if model.version != forecaster.version:
        raise DamagedModelError("its weights belong to another version")
    return forecaster, unpack(model.weights)


def _inputs(forecaster: Forecaster, history: History, panel: Panel, settings: Modelling) -> Inputs:
    for setting, entries in (("shocks", settings.shocks), ("elasticities", settings.elasticities)):
        named = {name for entry in entries for name in entry.series}
        if unknown := named and named - set(panel.observations["series"].unique()):
            names = ", ".join(sorted(unknown))
            raise UsageError(f"{setting} names series that the data does not have: {names}.")
    if forecaster.screens_outliers:
        history = screening.screened(history, settings.shocks, panel.derived_outliers)
    return Inputs(history, settings, panel.drivers, panel.measures)


def _checked(quantiles: np.ndarray, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """In order and not below zero, whoever wrote the model."""
    expected = (*shape, len(LEVELS))
    if np.shape(quantiles) != expected:
        raise UsageError(f"The model {name} gave quantiles of shape {np.shape(quantiles)}, not {expected}.")
    return np.sort(np.asarray(quantiles, float).clip(min=0), axis=-1)


def _has_no_pattern(history: History) -> np.ndarray:
    """Series that are brand new or have never moved, all zeros included."""
    new = np.isfinite(history.values).sum(axis=1) < FEWEST_MONTHS
    return new | (np.nanmax(history.values, axis=1) == np.nanmin(history.values, axis=1))
