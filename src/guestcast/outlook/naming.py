"""Find the series that a setting or an override names."""

from collections.abc import Callable

import pandas as pd

from guestcast.contracts import SUPPLY
from guestcast.errors import GuestcastError
from guestcast.hierarchy.declared import unknown_name
from guestcast.outlook.calendar import is_additive

# What a hotel has to sell does not move with demand.

Refusal = Callable[[str], GuestcastError]  # completes a sentence that says where the name was given


def series_named(series: pd.DataFrame, name: str, measure: str | None, refuse: Refusal) -> list[int]:
    """Positions in `series`. With no measure, every measure of demand that the series has."""
    named = series.reset_index(drop=True).loc[lambda rows: rows["series"] == name, "measure"]
    if named.empty:
        raise refuse(f"names the series {unknown_name(name, series['series'].unique().tolist())}")
    if not measure:
        demand = named[named.map(is_additive) & (named != SUPPLY)]
        return (demand if len(demand) else named).index.tolist()
    if measure not in named.to_numpy():
        raise refuse(f'names the measure "{measure}", but {name} has only {", ".join(named)}.')
    return named.index[named == measure].tolist()


def one_series_named(series: pd.DataFrame, name: str, measure: str | None, refuse: Refusal) -> int:
    positions = series_named(series, name, measure, refuse)
    if len(positions) > 1:
        raise refuse(f"needs a measure, since {name} has {', '.join(series['measure'].iloc[positions])}.")
    return positions[0]
