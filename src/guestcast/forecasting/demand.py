"""The networks' forecast of a prepared panel, before the calendar and the drivers are put back."""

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
# So many series of a block are enough to tell a late one what has happened since.
MOST_WITNESSES = 40
# The news from n of them counts for n / (n + this).
DOUBT_IN_WITNESSES = 2
# With fewer series than this, the first month of a fall cannot be checked against the others.
FEWEST_TO_CONFIRM = 3


def steady_demand(weights: Weights, prepared: Prepared, widths: np.ndarray) -> np.ndarray:
    """(series, steps, levels), from the month after each series' last. `widths` is (series, steps)."""
    count = len(widths)
    blocks = np.array_split(np.arange(count), -(-count // BLOCK_SIZE))
    return np.concatenate([_demand_of_block(weights, prepared, block, widths[block]) for block in blocks])


def _demand_of_block(
    weights: Weights, prepared: Prepared, block: np.ndarray, widths: np.ndarray
) -> np.ndarray:
    """Each series from its own last month. A late one then follows the series that have reported since."""

    def forecast(origin: int, rows: np.ndarray, skipped: int = 0) -> np.ndarray:
        windows = prepared.windows(block[None], np.array([origin]))[rows]
        outputs = mean_quantiles(weights, windows, skipped + steps)
        return windows.demand(widened(outputs, np.pad(widths[rows], ((0, 0), (skipped, 0)))))[:, skipped:]

    last, steps = prepared.last[block], widths.shape[1]
    newest, *earlier = np.unique(last)[::-1]
    current = np.flatnonzero(last == newest)
    demand = np.empty((len(block), steps, len(LEVELS)))
    demand[current] = forecast(newest, current)
    fallen = current[prepared.shocks.age[block[current], newest] == 1]
    if len(fallen) and len(current) < FEWEST_TO_CONFIRM:
        demand[fallen] = _or_false_alarm(demand[fallen], forecast(newest - 1, fallen, skipped=1))

    witnesses = current[:: -(-len(current) // MOST_WITNESSES)]
    as_now = np.hstack([prepared.values[block[witnesses], : newest + 1], demand[witnesses, :, P50]])
    for origin in earlier:
        late = np.flatnonzero(last == origin)
        as_then = forecast(origin, np.r_[late, witnesses])
        trading = prepared.values[block[witnesses], origin] > 0
        news = _shared_news(as_then[len(late) :, :, P50][trading], as_now[trading, origin + 1 :][:, :steps])
        demand[late] = as_then[: len(late)] * np.exp(news)[:, None]
    return demand


def _or_false_alarm(collapse: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Upper quantiles that allow one chance in four that the fall was a part month, or a passing mishap."""
    upper = [list(QUANTILES).index(name) for name in ("p80", "p90", "upper_95")]
    of_usual = [list(QUANTILES).index(name) for name in ("p20", "p60", "p90")]
    collapse[..., upper] = np.maximum(collapse[..., upper], usual[..., of_usual])
    return collapse


def _shared_news(then: np.ndarray, now: np.ndarray) -> np.ndarray:
    """For each month, the logarithm of how far the typical series has turned out from what was expected."""
    slack = 0.01 * then.mean(axis=1, keepdims=True) + 1e-30
    # A month that was expected to be all but empty, as in a closed season, says nothing.
    news = pd.DataFrame(np.log((now + slack) / (then + slack))).where(then > 10 * slack)
    return (news.median().fillna(0) * news.count() / (news.count() + DOUBT_IN_WITNESSES)).to_numpy()
