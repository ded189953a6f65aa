"""Pretrained recurrent networks, adapted to the panel and averaged: the default model and its members."""

from functools import cache
from importlib.resources import files

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from guestcast.forecasting.calibration import widths_from_record
from guestcast.forecasting.components import HALF_YEAR, demand_components, factor_components
from guestcast.forecasting.driven import Explained, effect_rows, with_drivers
from guestcast.forecasting.elasticities import driver_effects
from guestcast.forecasting.findings import findings_of
from guestcast.forecasting.history import columns_of
from guestcast.forecasting.preparation import Prepared, prepare
from guestcast.forecasting.quantiles import P50
from guestcast.forecasting.regressors import driver_notes, drivers_of
from guestcast.forecasting.shocks import WIDESPREAD
from guestcast.forecasting.weights import Weights, check_shapes, unpack
from guestcast.forecasting.windows import LONGEST_STEP
from guestcast.measures import measure_named
from guestcast.models.forecaster import Fitted, Forecaster, Inputs, Prediction

PRIOR = files("guestcast.forecasting.prior") / "weights.npz"
# No quantile exceeds so many times a series' record, and more for each month ahead. On a history unlike any
# that the networks have seen, such as one sale after years of none, the upper ones can run into millions.
MOST_RECORDS, RECORDS_PER_MONTH = 4, 0.5


@dataclass(frozen=True, kw_only=True)
class RecurrentNetworks(Forecaster):
    """The steps of docs/method.md. TensorFlow is imported on first use, since many runs forecast nothing."""

    members: tuple[str, ...] = Field(description="The networks whose quantiles are averaged.")
    training_steps: int = Field(default=16, description="Batches that adapt the prior to a panel.")
    learning_rate: float = Field(
        default=3e-3, description="The first batch's rate. It then falls to nothing."
    )
    shock_width: float = Field(
        default=0.86,
        description="The factor on an interval in a shock: simulated shocks vary more than real ones.",
    )

    version = "3"
    screens_outliers = True

    def prior(self) -> Weights:
        """Return the members' shipped weights."""
        return {name: array for name, array in _shipped().items() if name.split(".")[0] in self.members}

    def fit(self, inputs: Inputs, parent: Weights | None, seed: int) -> Fitted:
        from guestcast.forecasting.adaptation import adapt, thinned

        if parent is not None:
            check_shapes(parent, like=self.prior())
        prepared = prepare(thinned(inputs.history), inputs.settings.shocks)
        return Fitted(*adapt(self.prior(), parent, prepared, self.training_steps, self.learning_rate, seed))

    def predict(self, inputs: Inputs, weights: Weights, steps: int) -> Prediction:
        check_shapes(weights, like=self.prior())
        weights = {name: weights[name] for name in self.prior()}
        shocks, stated = inputs.settings.shocks, inputs.settings.elasticities
        prepared = prepare(inputs.history, shocks)
        forecast, tables = self._forecast(inputs, weights, steps, prepared), findings_of(prepared)
        drivers = [] if inputs.drivers is None else drivers_of(prepared.history, inputs.drivers)
        if drivers:
            effects = driver_effects(prepared, drivers, stated, eligible=~_is_ratio(inputs))
            tables["driver_effects"] = effect_rows(prepared.history, effects)
            forecast = with_drivers(
                forecast,
                prepared.history,
                effects,
                lambda history: self._forecast(inputs, weights, steps, prepare(history, shocks)),
            )
        return Prediction(*forecast, tables, driver_notes(drivers, stated))

    def _forecast(self, inputs: Inputs, weights: Weights, steps: int, prepared: Prepared) -> Explained:
        """The networks' forecast with the holidays put back."""
        from guestcast.forecasting.demand import forecast_demand

        widths = self._widths(inputs, prepared)[:, : steps + HALF_YEAR]
        quantiles, normal_year = forecast_demand(weights, prepared, widths, inputs.map_blocks)
        records = MOST_RECORDS + RECORDS_PER_MONTH * np.arange(widths.shape[1])
        ceiling = np.nanmax(prepared.history.values, axis=1, keepdims=True) * records
        quantiles = np.minimum(quantiles, ceiling[..., None])
        parts = demand_components(quantiles[..., P50], normal_year, _in_shock(prepared))
        holidays = columns_of(prepared.holidays, prepared.last[:, None] + 1 + np.arange(steps))
        components = {name: each[:, :steps] for name, each in parts.items()}
        components |= factor_components(quantiles[:, :steps, P50], {"holidays": holidays})
        return Explained(quantiles[:, :steps] * np.exp(holidays)[..., None], components)

    def _widths(self, inputs: Inputs, prepared: Prepared) -> np.ndarray:
        """A factor for each series and step ahead. The track record corrects only the calm ones."""
        shocked, record = prepared.shocks.age > 0, inputs.track_record
        calm = np.ones(LONGEST_STEP)
        if record is not None and len(record):
            calm = widths_from_record(record, prepared.history, shocked)
        return np.where(columns_of(shocked, prepared.last[:, None]), self.shock_width, calm)


def _is_ratio(inputs: Inputs) -> np.ndarray:
    """A driver moves how many come, and so a ratio such as the length of stay is left alone."""
    measures = inputs.history.keys["measure"]
    ratios = [name for name in measures.unique() if measure_named(name, inputs.measures).kind == "ratio"]
    return measures.isin(ratios).to_numpy()


def _in_shock(prepared: Prepared) -> np.ndarray:
    """The series in a shock, and the late ones that follow the rest of the panel into one."""
    own = columns_of(prepared.shocks.age, prepared.last[:, None])[:, 0] > 0
    late = prepared.last < prepared.last.max()
    return own | (late & (own[~late].mean() > WIDESPREAD))


@cache
def _shipped() -> Weights:
    return unpack(PRIOR.read_bytes())
