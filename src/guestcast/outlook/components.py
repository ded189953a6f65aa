"""A forecast as a sum of components, such as level, season and overrides."""

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, SERIES_KEY, Forecast
from guestcast.hierarchy.summing import summing_of

# The whole forecast, where its model gives no split.
MODEL = "model"
ADDING_UP, ASSUMPTIONS, OVERRIDES = "adding up", "assumptions", "overrides"
# An effect below this share of its forecast is an error of floating point.
ROUNDING = 1e-9


def components_of(forecast: Forecast) -> pd.DataFrame:
    """Return a column for each of the forecast's components, and a row for each of its rows."""
    if forecast.components is None:
        return pd.DataFrame({MODEL: forecast.rows["forecast"].to_numpy(float)})
    return forecast.components


def with_remainder(components: pd.DataFrame, name: str, figures: pd.Series | np.ndarray) -> pd.DataFrame:
    """Return the components with whatever they leave of `figures` added to the one called `name`."""
    others = sum(effects.to_numpy(float) for other, effects in components.items() if other != name)
    return components.assign(**{name: np.asarray(figures, float) - others})


def after_adding_up(
    components: pd.DataFrame, rows: pd.DataFrame, series: pd.DataFrame, parts: pd.DataFrame
) -> pd.DataFrame:
    """Return the components of the reconciled `rows`, from those before reconciliation.

    A leaf's change is `adding up`. A total has its leaves' components, with any actuals in the first.
    """
    if parts.empty:
        return components
    components = with_remainder(components, ADDING_UP, rows["forecast"])
    summing, effects = summing_of(series, parts, rows), components.to_numpy(float, copy=True)
    for numbers in summing.rows.T:
        totals = summing.is_total & (numbers >= 0)
        effects[numbers[totals]] = (summing.matrix @ (effects[numbers] * (numbers >= 0)[:, None]))[totals]
    summed = pd.DataFrame(effects, columns=components.columns)
    return with_remainder(summed, components.columns[0], rows["forecast"])


def of_product(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return the components of a product, from its factors'. The first column of each is the level.

    What two components bring about together is shared equally between the factors.
    """
    halfway = [(parts[:, :1] + parts.sum(axis=1, keepdims=True)) / 2 for parts in (one, other)]
    product = one * halfway[1] + other * halfway[0]
    product[:, 0] = one[:, 0] * other[:, 0]
    return product


def of_quotient(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Return the components of a quotient, from its parts'. The denominator must sum to more than zero."""
    whole = denominator.sum(axis=1, keepdims=True)
    has_level = denominator[:, :1] > 0
    level = np.where(has_level, numerator[:, :1], numerator.sum(axis=1, keepdims=True))
    level = level / np.where(has_level, denominator[:, :1], whole)
    quotient = (numerator - level * denominator) / whole
    quotient[:, :1] += level
    return quotient


def component_table(forecast: Forecast) -> pd.DataFrame:
    """Return the rows of `components`: each month's first component, and the others that have an effect."""
    components, figures = components_of(forecast), forecast.rows["forecast"].to_numpy(float)
    effects = components.to_numpy(float, copy=True)
    listed = np.abs(effects) > ROUNDING * np.abs(figures[:, None])
    listed[:, 0] = True
    effects[:, 0] = figures - effects[:, 1:].sum(axis=1, where=listed[:, 1:])
    # This is the longest table by far, and as categories its names take a tenth of the memory.
    keys = forecast.rows[MONTH_KEY].astype(dict.fromkeys(SERIES_KEY, "category"))
    counts, codes = listed.sum(axis=1), np.arange(listed.shape[1], dtype=np.int16)
    names = pd.Categorical.from_codes(np.broadcast_to(codes, listed.shape)[listed], components.columns)
    table = {name: column.array.repeat(counts) for name, column in keys.items()}
    return pd.DataFrame(table | {"component": names, "effect": effects[listed]}, copy=False)
