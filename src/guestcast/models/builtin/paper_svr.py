"""The hotel paper's other benchmark: support vector regression on the month before."""

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from guestcast.forecasting.weights import DamagedModelError, Weights
from guestcast.models.forecaster import Fitted, Forecaster, Inputs, Prediction
from guestcast.models.papers import recursive_quantiles, training_pairs

ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class SupportVectors(Forecaster):
    penalty: float = Field(default=1.0, description="C, the cost of an error.")
    gamma: float = Field(default=0.05, description="The inverse width of the RBF kernel.")
    epsilon: float = Field(default=0.001, description="The largest error that costs nothing.")

    def fit(self, inputs: Inputs, parent: Weights | None, seed: int) -> Fitted:
        from sklearn.svm import SVR

        pairs = training_pairs(inputs.history, 1, seed)
        svr = SVR(C=self.penalty, gamma=self.gamma, epsilon=self.epsilon).fit(*pairs[0])
        weights = {"vectors": svr.support_vectors_, "duals": svr.dual_coef_[0], "bias": svr.intercept_}
        losses = (float(np.abs(self._next_month(weights, past) - actual).mean()) for past, actual in pairs)
        return Fitted(weights, *losses)

    def predict(self, inputs: Inputs, weights: Weights, steps: int) -> Prediction:
        if weights.keys() != {"vectors", "duals", "bias"}:
            raise DamagedModelError("its weights belong to another model")
        return Prediction(
            recursive_quantiles(inputs.history, lambda past: self._next_month(weights, past), 1, steps)
        )

    def _next_month(self, weights: Weights, past: np.ndarray) -> np.ndarray:
        """Computed from the support vectors, since a stored model is never a pickle."""
        blocks = np.array_split(past, len(past) // ROWS_AT_ONCE + 1)
        distances = (((block[:, None] - weights["vectors"]) ** 2).sum(axis=-1) for block in blocks)
        sums = [np.exp(-self.gamma * each) @ weights["duals"] for each in distances]
        return np.concatenate(sums) + weights["bias"]


FORECASTER = SupportVectors()
