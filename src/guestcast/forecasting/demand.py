"""The networks' forecast of a prepared panel, before holidays and drivers are applied."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from guestcast.contracts import QUANTILES, MapBlocks
from guestcast.forecasting.calibration import widened
from guestcast.forecasting.features import windows_of
from guestcast.forecasting.network import mean_quantiles
from guestcast.forecasting.preparation import Prepared
from guestcast.forecasting.quantiles import LEVELS, P50
from guestcast.forecasting.shocks import Shocks
from guestcast.forecasting.threads import on_one_thread
from guestcast.forecasting.weights import Weights

# Series look for their peers within a block of neighbours, so that time grows no faster than the panel.
BLOCK_SIZE = 1000
# A late series follows so many reference series of its block. The change in n of them counts for
# n / (n + the prior count), in months expected to exceed EMPTY_SHARE of their mean.
MOST_REFERENCES, REFERENCE_PRIOR_COUNT, EMPTY_SHARE = 40, 2, 0.1
# With fewer series than this, the first month of a fall cannot be checked against the others.
FEWEST_TO_CONFIRM = 3


class Demand(NamedTuple):
    """Each series from the month after its own last."""

    quantiles: np.ndarray  # (series, steps, levels)
    normal_year: np.ndarray  # (series, 12): with no growth and no shock


class Block(NamedTuple):
    """All that it takes to forecast some neighbouring series, in this process or in another."""

    weights: Weights
    values: np.ndarray
    shocks: Shocks
    last: np.ndarray
    widths: np.ndarray


def forecast_demand(
    weights: Weights, prepared: Prepared, widths: np.ndarray, map_blocks: MapBlocks
) -> Demand:
    """Forecast every series. `widths`, (series, steps), stretches the networks' intervals."""
    count, steps = widths.shape
    edges = np.linspace(0, count, -(-count // BLOCK_SIZE) + 1, dtype=int)
    values, shocks, last = prepared.values, prepared.shocks, prepared.last
    runs = [slice(first, end) for first, end in pairwise(edges)]
    blocks = [Block(weights, values[run], shocks[run], last[run], widths[run]) for run in runs]
    parts = map_blocks(_demand_of_block, blocks)
    quantiles, normal_year = (np.concatenate(each) for each in zip(*parts, strict=True))
    ahead = prepared.last[:, None] + 1 + np.arange(max(steps, 12))
    fixed = np.take_along_axis(prepared.fixed_season, ahead % 12, axis=1)
    return Demand(quantiles * fixed[:, :steps, None], normal_year * fixed[:, :12])


@on_one_thread()
def _demand_of_block(block: Block) -> Demand:
    """Each series from its own last month. A late one then follows the series that have reported since."""
    weights, values, shocks, last, widths = block
    count, steps = widths.shape

    def forecast(origin: int, rows: np.ndarray, skipped: int = 0) -> Demand:
        windows = windows_of(values, shocks, np.arange(count)[None], np.array([origin]))[rows]
        outputs = mean_quantiles(weights, windows, skipped + steps)
        quantiles = windows.demand(widened(outputs, np.pad(widths[rows], ((0, 0), (skipped, 0)))))
        return Demand(quantiles[:, skipped:], windows.normal_year())

    newest, *earlier = np.unique(last)[::-1]
    current = np.flatnonzero(last == newest)
    quantiles, normal_year = np.empty((count, steps, len(LEVELS))), np.empty((count, 12))
    quantiles[current], normal_year[current] = forecast(newest, current)
    fallen = current[shocks.age[current, newest] == 1]
    if len(fallen) and len(current) < FEWEST_TO_CONFIRM:
        usual = forecast(newest - 1, fallen, skipped=1).quantiles
        quantiles[fallen] = _or_false_alarm(quantiles[fallen], usual)

    references = current[:: -(-len(current) // MOST_REFERENCES)]
    as_now = np.hstack([values[references, : newest + 1], quantiles[references, :, P50]])
    for origin in earlier:
        late = np.flatnonzero(last == origin)
        as_then, normal = forecast(origin, np.r_[late, references])
        trading = values[references, origin] > 0
        then, now = as_then[len(late) :, :, P50], as_now[:, origin + 1 :][:, :steps]
        quantiles[late] = as_then[: len(late)] * np.exp(_median_change(then[trading], now[trading]))[:, None]
        normal_year[late] = normal[: len(late)]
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
