"""A scenario's other paths for the drivers, and how far they move each series."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from guestcast.contracts import Outlook
from guestcast.hierarchy.matrix import matrix_of
from guestcast.outlook.constant_prices import PriceIndex
from guestcast.outlook.naming import Refusal
from guestcast.outlook.relations import divided
from guestcast.settings.outlook import DriverPath

# Gives the model's own forecast under these drivers, as MONTH_KEY and `forecast`.
ForecastWith = Callable[[pd.DataFrame], pd.DataFrame]


def extended(
    drivers: pd.DataFrame, names: set[str], end: pd.Timestamp, prices: PriceIndex | None
) -> pd.DataFrame:
    """Return the drivers with those named running to `end`, each month at its calendar month's latest value.

    A price index goes on rising.
    """
    frames = [drivers]
    named = drivers[drivers["driver"].isin(names)].dropna(subset="value")
    for _, own in named.groupby(["driver", "series"], dropna=False, sort=False):
        values, name = own.set_index("month")["value"].sort_index(), own["driver"].iloc[0]
        months = pd.date_range(values.index[-1], end, freq="MS")[1:]
        values = values.reindex(values.index.union(months))
        ahead = values.groupby(values.index.month).ffill().ffill()[months].to_numpy()
        ahead = prices.over(months) if prices and prices.driver == name else ahead
        frames.append(
            pd.DataFrame({"driver": name, "series": own["series"].iloc[0], "month": months, "value": ahead})
        )
    return pd.concat(frames, ignore_index=True).dropna(subset="value").astype(drivers.dtypes)


def with_path(drivers: pd.DataFrame, path: DriverPath, origin: pd.Timestamp, refuse: Refusal) -> pd.DataFrame:
    """Return `extended` drivers with one changed after the origin, so the model learns nothing from it."""
    chosen = drivers["driver"] == path.driver
    if not chosen.any():
        raise refuse(
            f'names the driver "{path.driver}", but there are only {", ".join(drivers["driver"].unique())}.'
        )
    if path.series:
        chosen &= drivers["series"] == path.series
        if not chosen.any():
            raise refuse(f'changes {path.driver} for "{path.series}", which has no values of its own for it.')
    months = drivers["month"]
    chosen &= (months > origin) & months.between(path.start, path.end or months.max())
    new = path.value if path.percent is None else drivers["value"] * (1 + path.percent / 100)
    return drivers.assign(value=drivers["value"].mask(chosen, new))


def response(
    outlook: Outlook, months: pd.DatetimeIndex, changed: pd.DataFrame, unchanged: pd.DataFrame
) -> np.ndarray:
    """Return, by series and month, the `changed` forecast over the `unchanged` one, or 1 for want of one."""
    new, old = (matrix_of(rows, outlook.series, months, "forecast") for rows in (changed, unchanged))
    factors = divided(new, old)
    return np.where(np.isfinite(factors) & ~np.isclose(factors, 1, rtol=1e-7), factors, 1)


def why_idle(path: DriverPath, outlook: Outlook, anything_moved: bool) -> str | None:
    """Return why a driver's other path changes no forecast, or None if it may have."""
    origin, end = pd.Timestamp(outlook.origin), outlook.forecast.rows["month"].max()
    if pd.Timestamp(path.start) > end or (path.end and pd.Timestamp(path.end) <= origin):
        return f"the change to {path.driver} lies outside the months forecast, which end in {end:%Y-%m}."
    effects = outlook.tables.get("driver_effects")
    if effects is None:
        reason = f"{path.driver} moves no series, since this model takes no drivers. `ensemble` does."
        return None if anything_moved else reason
    own = effects[effects["driver"] == path.driver]
    own = own[own["series"] == path.series] if path.series else own
    if not (own["elasticity"] != 0).any():
        line = f'elasticities = [{{ driver = "{path.driver}", value = -0.5 }}]'
        return (
            f"{path.driver} moves no series, since their history shows no effect of it. "
            f"To state one, add {line}, where -0.5 means 0.5% fewer for 1% more."
        )
    if anything_moved:
        return None
    return (
        f"the change to {path.driver} moves no series: it leaves the driver as it was, acts only after "
        f"{end:%Y-%m}, or acts only on measures that follow another."
    )
