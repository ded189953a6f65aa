"""The latest value of the same calendar month, with a random walk's intervals."""

import numpy as np

from guestcast.forecasting import baselines
from guestcast.forecasting.history import History, columns_of
from guestcast.forecasting.quantiles import P50
from guestcast.forecasting.weights import Weights
from guestcast.models.forecaster import Forecaster, Inputs, Prediction


class SeasonalNaive(Forecaster):
    falls_back_to_naive = False

    def predict(self, inputs: Inputs, weights: Weights, steps: int) -> Prediction:
        history, ahead = inputs.history, np.arange(steps)
        year, years_back = _latest_year(history)
        sigma = baselines.typical_change(history.values, 12)[:, None]
        sigma = sigma * np.sqrt(years_back[:, ahead % 12] + ahead // 12)
        quantiles = baselines.normal_quantiles(year[:, ahead % 12], sigma)
        # A calendar month that has never been seen gets the latest value.
        quantiles = np.where(np.isnan(quantiles), baselines.naive(history, steps), quantiles)
        level = np.nanmean(year, axis=1, keepdims=True).repeat(steps, axis=1)
        return Prediction(quantiles, {"level": level, "season": quantiles[..., P50] - level})


def _latest_year(history: History) -> tuple[np.ndarray, np.ndarray]:
    """The latest value of each of the next twelve calendar months, and how many years back it lies."""
    last_year = history.last[:, None] + np.arange(-11, 1)
    values, years_back = np.full(last_year.shape, np.nan), np.ones(last_year.shape)
    for back in range(history.values.shape[1] // 12 + 1):
        missing = np.isnan(values)
        values[missing] = columns_of(history.values, last_year - 12 * back)[missing]
        years_back[missing] = back + 1
    return values, years_back


FORECASTER = SeasonalNaive()
