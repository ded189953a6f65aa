"""The networks' forecast of a prepared panel, before holidays and drivers are applied."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from guestcast.contracts import QUANTILES
from guestcast.forecasting.calibration import widened
from guestcast.forecasting.network import mean_quantiles
from guestcast.forecasting.preparation import Prepared
from guestcast.forecasting.quantiles import LEVELS, P50
from guestcast.forecasting.weights import Weights

# Series look for their peers within a block of neighbours, so that time grows no faster than the panel.
BLOCK_SIZE = 400
# A late series follows so many reference series of its block. The change in n of them counts for
# n / (n + the prior count), in months expected to exceed EMPTY_SHARE of their mean.
MOST_REFERENCES, REFERENCE_PRIOR_COUNT, EMPTY_SHARE = 40, 2, 0.1
# With fewer series than this, the first month of a fall cannot be checked against the others.
FEWEST_TO_CONFIRM = 3


class Demand(NamedTuple):
    """Each series from the month after its own last."""

    quantiles: np.ndarray  # (series, steps, levels)
    normal_year: np.ndarray  # (series, 12): with no growth and no shock


def forecast_demand(weights: Weights, prepared: Prepared, widths: np.ndarray) -> Demand:
    """Forecast every series. `widths`, (series, steps), stretches the networks' intervals."""
    count, steps = widths.shape
    blocks = np.array_split(np.arange(count), -(-count // BLOCK_SIZE))
    parts = [_demand_of_block(weights, prepared, block, widths[block]) for block in blocks]
    quantiles, normal_year = (np.concatenate(each) for each in zip(*parts, strict=True))
    ahead = prepared.last[:, None] + 1 + np.arange(max(steps, 12))
    fixed = np.take_along_axis(prepared.fixed_season, ahead % 12, axis=1)
    return Demand(quantiles * fixed[:, :steps, None], normal_year * fixed[:, :12])


def _demand_of_block(weights: Weights, prepared: Prepared, block: np.ndarray, widths: np.ndarray) -> Demand:
    """Each series from its own last month. A late one then follows the series that have reported since."""

    def forecast(origin: int, rows: np.ndarray, skipped: int = 0) -> Demand:
        windows = prepared.windows(block[None], np.array([origin]))[rows]
        outputs = mean_quantiles(weights, windows, skipped + steps)
        quantiles = windows.demand(widened(outputs, np.pad(widths[rows], ((0, 0), (skipped, 0)))))
        return Demand(quantiles[:, skipped:], windows.normal_year())

    last, steps = prepared.last[block], widths.shape[1]
    newest, *earlier = np.unique(last)[::-1]
    current = np.flatnonzero(last == newest)
    quantiles, normal_year = np.empty((len(block), steps, len(LEVELS))), np.empty((len(block), 12))
    quantiles[current], normal_year[current] = forecast(newest, current)
    fallen = current[prepared.shocks.age[block[current], newest] == 1]
    if len(fallen) and len(current) < FEWEST_TO_CONFIRM:
        usual = forecast(newest - 1, fallen, skipped=1).quantiles
        quantiles[fallen] = _or_false_alarm(quantiles[fallen], usual)

    references = current[:: -(-len(current) // MOST_REFERENCES)]
    as_now = np.hstack([prepared.values[block[references], : newest + 1], quantiles[references, :, P50]])
    for origin in earlier:
        late = np.flatnonzero(last == origin)
        as_then, normal = forecast(origin, np.r_[late, references])
        trading = prepared.values[block[references], origin] > 0
        change = _median_change(
            as_then[len(late) :, :, P50][trading], as_now[trading, origin + 1 :][:, :steps]
        )
        quantiles[late], normal_year[late] = (
            as_then[: len(late)] * np.exp(change)[:, None],
            normal[: len(late)],
        )
    return Demand(quantiles, normal_year)


def _or_false_alarm(collapse: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Upper quantiles that allow one chance in four that the fall was a part month, or a passing mishap."""
    upper = [list(QUANTILES).index(name) for name in ("p80", "p90", "upper_95")]
    of_usual = [list(QUANTILES).index(name) for name in ("p20", "p60", "p90")]
    collapse[..., upper] = np.maximum(collapse[..., upper], usual[..., of_usual])
    return np.minimum(collapse, usual)  # a fall is no reason to expect more


def _median_change(then: np.ndarray, now: np.ndarray) -> np.ndarray:
    """For each month, the logarithm of how far the typical series has turned out from what was expected."""
    empty = EMPTY_SHARE * then.mean(axis=1, keepdims=True) + 1e-30
    changes = pd.DataFrame(np.log((now + empty / 10) / (then + empty / 10))).where(then > empty)
    weight = changes.count() / (changes.count() + REFERENCE_PRIOR_COUNT)
    return (changes.median().fillna(0) * weight).to_numpy()
