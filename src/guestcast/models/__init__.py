"""The one fit-and-predict path for monthly series, whichever model is named.

The modules that need TensorFlow are imported on use, since many runs have nothing new to forecast.
"""

import zlib
from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.contracts import Forecast, Model, Panel
from guestcast.errors import UsageError
from guestcast.forecasting import baselines, papers
from guestcast.forecasting.history import History, history_of
from guestcast.forecasting.paths import draw_paths
from guestcast.forecasting.quantiles import rows_from_quantiles
from guestcast.forecasting.screening import without_doubted
from guestcast.forecasting.threads import on_one_thread
from guestcast.forecasting.weights import DamagedModelError, pack, unpack
from guestcast.settings.modelling import BASELINES, MONTHLY_MODELS, NETWORKS, PAPER_MODELS, Modelling
from guestcast.wording import listing

__all__ = ["DamagedModelError", "fit", "outlier_notes", "predict", "pretrained", "suspected_outliers", "version"]

FEWEST_MONTHS = 3


@on_one_thread()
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

    return ensemble.fit(_believed(history, panel, settings), panel.drivers, settings, parent, seed)


def pretrained(settings: Modelling) -> Model:
    """The shipped prior as it is, for histories too short to adapt it to."""
    from guestcast.forecasting import ensemble

    name = settings.model if settings.model in NETWORKS else "ensemble"
    return Model(name, pack(ensemble.prior_weights(name)), settings.seed)


@on_one_thread()
def predict(
    model: Model, panel: Panel, horizon: int, settings: Modelling, track_record: pd.DataFrame | None = None
) -> Forecast:
    """Every series that has not ended, from its own next month to `horizon` months after the panel's last."""
    history = history_of(panel.observations)
    first, end = history.last + 1, history.values.shape[1] + horizon
    if model.name in NETWORKS:
        history = _believed(history, panel, settings)
    columns = history.last[:, None] + np.arange(1, end - history.last.min())
    quantiles = _quantiles(model, history, columns.shape[1], panel, settings, track_record)
    plain = _has_no_pattern(history) | ~np.isfinite(quantiles).all(axis=(1, 2))
    plain &= model.name not in BASELINES
    if plain.any():
        quantiles[plain] = baselines.naive(history, columns.shape[1])[plain]

    wanted = (columns >= first[:, None]) & (columns < end)
    keys = history.keys.assign(model=np.where(plain, "naive", model.name)).iloc[np.nonzero(wanted)[0]]
    keys = keys.assign(month=(history.start + columns[wanted]).astype("datetime64[us]"))
    return Forecast(
        rows_from_quantiles(keys, quantiles[wanted]), draw_paths(history, quantiles, wanted, model.seed)
    )


def _believed(history: History, panel: Panel, settings: Modelling) -> History:
    believed = without_doubted(history, settings.shocks)
    if panel.tainted is None:
        return believed
    rows, columns = history.cells_of(panel.tainted)
    values = believed.values.copy()
    values[rows[rows >= 0], columns[rows >= 0]] = np.nan
    # A series with nothing else keeps what it has.
    return replace(
        history, values=np.where(np.isfinite(values).any(axis=1)[:, None], values, believed.values)
    )


def suspected_outliers(panel: Panel, settings: Modelling) -> pd.DataFrame:
    """The latest values that the forecast leaves out: MONTH_KEY, value, and the value of the month before."""
    history = history_of(panel.observations)
    screened = without_doubted(history, settings.shocks) if settings.model in NETWORKS else history
    rows = np.flatnonzero(screened.last < history.last)
    last = history.last[rows]
    return history.keys.iloc[rows].assign(
        month=history.months()[last].astype("datetime64[us]"),
        value=history.values[rows, last],
        before=history.values[rows, last - 1],
    )


def outlier_notes(mistakes: pd.DataFrame) -> tuple[str, ...]:
    """Names what is `doubted`, since only the user can know the truth."""
    if mistakes.empty:
        return ()
    named = listing(
        f"{row.series} has {row.value:,.10g} in {row.month:%Y-%m}" for row in mistakes.itertuples()
    )
    return (
        f"Left out of the forecast as a likely mistake, until the next month bears it out: {named}. "
        "If a closure has begun, declare it in `shocks`.",
    )


def _quantiles(
    model: Model,
    history: History,
    steps: int,
    panel: Panel,
    settings: Modelling,
    record: pd.DataFrame | None,
) -> np.ndarray:
    """(series, steps, levels), from the month after each series' last."""
    if model.name in NETWORKS:
        from guestcast.forecasting import ensemble

        return ensemble.quantiles(model, history, steps, panel.drivers, settings, record)
    if model.name in PAPER_MODELS:
        return papers.quantiles(model, history, steps)
    if model.name in BASELINES:
        unpack(model.weights)  # they are empty, but damage should still be noticed
        return getattr(baselines, model.name)(history, steps)
    raise DamagedModelError(f"this version has no monthly model named {model.name}")


def _check_declared_series(panel: Panel, settings: Modelling) -> None:
    named = {name for shock in settings.shocks for name in shock.series}
    if unknown := named and named - set(panel.observations["series"].unique()):
        raise UsageError(f"shocks names series that the data does not have: {', '.join(sorted(unknown))}.")


def _has_no_pattern(history: History) -> np.ndarray:
    """Series that are brand new or have never moved, all zeros included."""
    new = np.isfinite(history.values).sum(axis=1) < FEWEST_MONTHS
    return new | (np.nanmax(history.values, axis=1) == np.nanmin(history.values, axis=1))


def version(name: str) -> str:
    """The version of the named model's features and architecture, which `fit` stores in `Model.version`."""
    return ""
