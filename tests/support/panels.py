"""Made-up monthly panels whose truth is known."""

from functools import cache

import numpy as np
import pandas as pd

from guestcast import models
from guestcast.contracts import DECILES, QUANTILES, Panel
from guestcast.settings.modelling import Modelling

START = "2010-01"


def months(count, start=START):
    return pd.date_range(start, periods=count, freq="MS")


def demand(series=8, length=96, noise=0.04, seed=0):
    """Seasonal series around 1,000 a month that grow by 3% a year."""
    random, time = np.random.default_rng(seed), np.arange(length)
    season = 0.3 * np.sin(2 * np.pi * (time + random.integers(12, size=(series, 1))) / 12)
    return 1000 * np.exp(season + 0.03 * time / 12 + noise * random.standard_normal((series, length)))


def panel_of(values, start=START, drivers=None):
    """From a matrix of series s00, s01..., or from a mapping of name to values. NaN has no row."""
    named = values if isinstance(values, dict) else {f"s{row:02}": each for row, each in enumerate(values)}
    frames = [
        pd.DataFrame(
            {"series": name, "measure": "arrivals", "month": months(len(each), start), "value": each}
        )
        for name, each in named.items()
    ]
    rows = pd.concat(frames, ignore_index=True).dropna().astype({"value": float})
    return Panel(rows.assign(flag=None), drivers=drivers)


def driver(name, values, series=None):
    return pd.DataFrame({"driver": name, "series": series, "month": months(len(values)), "value": values})


def forecast_of(panel, horizon=12, **settings):
    settings = Modelling(**settings)
    return models.predict(models.fit(panel, settings), panel, horizon, settings)


@cache
def _prior(model, seed):
    return models.pretrained(Modelling(model=model, seed=seed))


def unadapted(panel, horizon=12, track_record=None, **settings):
    """The rows of the prior alone, which needs no training."""
    settings = Modelling(**settings)
    return models.predict(_prior(settings.model, settings.seed), panel, horizon, settings, track_record).rows


def explained(panel, horizon=12, **settings):
    """The whole forecast of the prior alone."""
    settings = Modelling(**settings)
    return models.predict(_prior(settings.model, settings.seed), panel, horizon, settings)


def component(forecast, name):
    return matrix(forecast.rows.assign(effect=forecast.components[name]), "effect")


def matrix(rows, column="p50"):
    return rows.pivot(index="series", columns="month", values=column).to_numpy()


def relative_error(rows, actual):
    return np.abs(matrix(rows) / actual - 1).mean()


def relative_width(rows):
    return ((rows.p90 - rows.p10) / rows.p50).mean()


def coverage(rows, actual):
    return ((matrix(rows, "p10") <= actual) & (actual <= matrix(rows, "p90"))).mean()


def assert_valid(rows):
    quantiles = rows[list(QUANTILES)].to_numpy()
    assert np.isfinite(quantiles).all()
    assert (quantiles >= 0).all()
    assert (np.diff(quantiles) >= 0).all()
    assert rows.forecast.equals(rows[DECILES[4]])
