"""A monthly model in a package of its own: last year's months, grown at the panel's usual rate."""

import numpy as np

from guestcast.models import Fitted, Forecaster, Prediction, normal_quantiles


class YearlyGrowth(Forecaster):
    version = "1"

    def fit(self, inputs, parent, seed):
        logs = np.log1p(inputs.history.values)  # (series, months), NaN where unknown
        changes = logs[:, 12:] - logs[:, :-12]
        return Fitted({"growth": np.nanmedian(changes), "scatter": np.nanstd(changes)})

    def predict(self, inputs, weights, steps):
        history, ahead = inputs.history, np.arange(steps)
        columns = history.last[:, None] - 11 + ahead % 12
        years = 1 + ahead // 12
        point = np.take_along_axis(history.values, columns, axis=1) * np.exp(weights["growth"] * years)
        # A series that is left with a NaN gets the naive forecast.
        return Prediction(normal_quantiles(point, point * weights["scatter"] * np.sqrt(years)))


FORECASTER = YearlyGrowth()
