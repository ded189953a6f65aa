"""The parts of a season that are plain to see, and that the networks would only blur.

Each function takes (series, months) in whole years and returns (series, 12), by column modulo 12.
"""

import numpy as np
import pandas as pd

from guestcast.forecasting.decomposition import by_year
from guestcast.forecasting.history import mean_of_known

# A calendar month is closed if it was zero each time in so many years, and the open months hardly ever were.
CLOSED_YEARS, FEWEST_CLOSED_YEARS, MOST_ZEROS_WHEN_OPEN = 3, 2, 0.1
# A peak is this many times the median month, and so many median absolute deviations above it in logarithms.
PEAK_RATIO, PEAK_IN_DEVIATIONS, FEWEST_MONTHS_FOR_PEAK = 1.4, 6, 8


def closed_months(values: np.ndarray) -> np.ndarray:
    """Return a mask of the calendar months that are always zero."""
    years = by_year(values)
    seen = np.isfinite(years)
    recent = seen & (seen[:, ::-1].cumsum(axis=1)[:, ::-1] <= CLOSED_YEARS)
    closed = (recent.sum(axis=1) >= FEWEST_CLOSED_YEARS) & ~(recent & (years > 0)).any(axis=1)
    zeros = np.where(recent & ~closed[:, None], years == 0, np.nan).reshape(len(years), -1)
    return closed & (mean_of_known(zeros) <= MOST_ZEROS_WHEN_OPEN)[:, None]


def first_year_peaks(values: np.ndarray) -> np.ndarray:
    """Return the ratio to the median month of each tall peak in a series under two years old, and else 1.

    A calendar month counts only if it stood out every time that it has come.
    """
    recent = pd.DataFrame(np.log(np.where(values > 0, values, np.nan)[:, -24:]))
    logs = recent.sub(recent.median(axis=1), axis=0)
    least = np.maximum(np.log(PEAK_RATIO), PEAK_IN_DEVIATIONS * logs.abs().median(axis=1).to_numpy())
    young = (
        np.isnan(values[:, :-23]).all(axis=1) & (recent.count(axis=1) >= FEWEST_MONTHS_FOR_PEAK).to_numpy()
    )
    years = by_year(logs.to_numpy())
    peak = young[:, None] & (np.fmin.reduce(years, axis=1) > least[:, None])
    return np.exp(peak * mean_of_known(years, axis=1))
