"""The latest value, with a random walk's intervals."""

from guestcast.forecasting import baselines
from guestcast.forecasting.quantiles import P50
from guestcast.forecasting.weights import Weights
from guestcast.models.forecaster import Forecaster, Inputs, Prediction


class Naive(Forecaster):
    falls_back_to_naive = False

    def predict(self, inputs: Inputs, weights: Weights, steps: int) -> Prediction:
        quantiles = baselines.naive(inputs.history, steps)
        return Prediction(quantiles, {"level": quantiles[..., P50]})


FORECASTER = Naive()
