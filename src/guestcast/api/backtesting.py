"""`guestcast.backtest`: how well each model would have forecast a table's own past."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from guestcast.api.arguments import checked_count
from guestcast.api.reading import Dataset, Table, dataset_of, source_files
from guestcast.errors import GuestcastError
from guestcast.forecasting.scores import score
from guestcast.settings.base import LONGEST_HORIZON
from guestcast.settings.modelling import Modelling
from guestcast.settings.workspace import validated

DEFAULT_ORIGINS = 6
DEFAULT_STEP = 3


def backtest(
    data: Table | Dataset,
    horizon: int | None = None,
    model: str | Sequence[str] | None = None,
    origins: int = DEFAULT_ORIGINS,
    step: int = DEFAULT_STEP,
    **settings: Any,
) -> pd.DataFrame:
    """Forecast from past origins with only what was known at each, and score the forecasts.

    Args:
        data: The result of `read`, the path of a file, or a frame that `read` accepts.
        horizon: How many months ahead. By default 12, or 3 for reservations.
        model: One model's name or several. Seasonal naive is always scored too, and for reservations the
            pickup rules.
        origins: How many past forecasts to make.
        step: The months between origins. Reservations are forecast every month.
        **settings: A source's settings, as for `forecast`.

    Returns:
        One row per model, measure and `months_ahead` (with "all" for every month together): `mae`, `rmse`,
        `mape`, `mase`, `bias`, `quantile_loss`, `against_seasonal_naive` and `coverage_80`.

    Raises:
        UsageError: An argument or a setting is wrong.
        GuestcastError: The data cannot be read, or its history is too short.

    Example:
        >>> scores = guestcast.backtest("arrivals.xlsx", model=["ensemble", "gru"])
        >>> scores.query("months_ahead == 'all'")
    """
    scores, _ = scored_forecasts(data, horizon, model, origins, step, settings)
    return scores


def scored_forecasts(
    data: Table | Dataset,
    horizon: int | None,
    model: str | Sequence[str] | None,
    origins: int,
    step: int,
    settings: Mapping[str, Any],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """As `backtest`. Returns its scores, and every forecast with its actual."""
    names = [model] if isinstance(model, str) else model or ()
    models = [validated(Modelling, {"model": name}, "settings").model for name in names]
    origins, step = checked_count(origins, "origins"), checked_count(step, "step")
    horizon = None if horizon is None else checked_count(horizon, "horizon", LONGEST_HORIZON)
    dataset = dataset_of(data, settings)
    known = source_files(dataset).joined_to(dataset.data)
    forecasts = known.backtest(
        models or [known.source.model], horizon or known.backtest_horizon, origins, step
    )
    if forecasts.empty:
        raise GuestcastError("No forecast month has an actual to compare with. Try a longer horizon.")
    return score(forecasts, known.actuals), forecasts
