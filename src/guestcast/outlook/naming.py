"""Find the series that a setting or an override names."""

from collections.abc import Callable

import pandas as pd

from guestcast.contracts import SUPPLY
from guestcast.errors import GuestcastError
from guestcast.hierarchy.declared import unknown_name

Refusal = Callable[[str], GuestcastError]  # completes a sentence that says where the name was given


def series_named(series: pd.DataFrame, name: str, measure: str | None, refuse: Refusal) -> list[int]:
    """Return positions in `series`: of the measure, or else of those that a change in demand starts from."""
    named = _candidates(series, name, measure, refuse)
    return named.index[~named["follows"].isin(named["measure"])].tolist()


def one_series_named(series: pd.DataFrame, name: str, measure: str | None, refuse: Refusal) -> int:
    """Return the position in `series` that an amount is meant for, and refuse one that fits several."""
    named = _candidates(series, name, measure, refuse)
    if len(named) > 1:
        raise refuse(f"needs a measure, since {name} has {', '.join(named['measure'])}.")
    return int(named.index[0])


def is_demand(series: pd.DataFrame) -> pd.Series:
    """Return a mask of the flows, less what a hotel has to sell."""
    return (series["kind"] == "flow") & (series["measure"] != SUPPLY)


def _candidates(series: pd.DataFrame, name: str, measure: str | None, refuse: Refusal) -> pd.DataFrame:
    named = series[series["series"] == name]
    if named.empty:
        raise refuse(f"names the series {unknown_name(name, series['series'].unique().tolist())}")
    if not measure:
        return named[is_demand(named)] if is_demand(named).any() else named
    if measure not in named["measure"].to_numpy():
        raise refuse(f'names the measure "{measure}", but {name} has only {", ".join(named["measure"])}.')
    return named[named["measure"] == measure]
