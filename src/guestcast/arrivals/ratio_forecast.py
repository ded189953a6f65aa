"""The forecast of the ratios that link measures, with quantiles, paths and components like any model's."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from guestcast.arrivals.smoothing import MONTHS_USED, smooth
from guestcast.contracts import Forecast
from guestcast.forecasting.history import columns_of, history_of, months_between
from guestcast.forecasting.paths import draw_paths
from guestcast.forecasting.quantiles import NORMAL_SCORES, rows_from_quantiles
from guestcast.outlook.constant_prices import PriceIndex

MODEL = "smoothing"


def forecast_ratios(
    observations: pd.DataFrame,
    end: pd.Timestamp,
    seed: int,
    prices: PriceIndex | None,
    priced: Collection[str],
) -> Forecast:
    """Forecast each ratio from its own next month to `end`.

    With `prices`, the `priced` measures are forecast in constant prices, and then follow the index.
    """
    history = history_of(observations)
    count = history.values.shape[1] + months_between(observations["month"].max(), end)
    months = pd.DatetimeIndex((history.start + np.arange(count)).astype("datetime64[us]"))
    ahead = history.last[:, None] + np.arange(1, count - history.last.min())
    index = np.ones((len(history.keys), count))
    if prices:
        index[history.keys["measure"].isin(priced).to_numpy()] = prices.over(months)
    index /= columns_of(index, history.last[:, None])
    real = history.values / index[:, : history.values.shape[1]]
    smoothed = smooth(columns_of(real, history.last[:, None] + np.arange(1 - MONTHS_USED, 1)), ahead.shape[1])
    logs = {"level": smoothed.level, "growth": smoothed.growth, "season": smoothed.season}
    if prices:
        logs[f"driver: {prices.driver}"] = np.log(np.nan_to_num(columns_of(index, ahead), nan=1))
    stages = np.exp(np.cumsum(list(logs.values()), axis=0))
    quantiles = stages[-1][..., None] * np.exp(smoothed.sigma[..., None] * NORMAL_SCORES)
    wanted = ahead < count
    keys = history.keys.iloc[np.nonzero(wanted)[0]].assign(month=months[ahead[wanted]], model=MODEL)
    return Forecast(
        rows_from_quantiles(keys, quantiles[wanted]),
        draw_paths(history, quantiles, wanted, seed),
        pd.DataFrame(np.diff(stages, axis=0, prepend=0)[:, wanted].T, columns=list(logs)),
    )
