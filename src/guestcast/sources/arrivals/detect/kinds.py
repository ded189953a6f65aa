"""Measures whose figures show them to be ratios or stocks, whatever their labels say."""

from collections.abc import Callable
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from guestcast.measures import Measure, MeasureKind, standard_name

MOST_PARTS_TRIED = 8
FEWEST_FIGURES = 6
# A relation holds if this share of the figures fit it, within the tolerance that their rounding needs.
FITTING_SHARE, TOLERANCE, LARGEST_ROUNDING = 0.9, 0.02, 0.05
# A level, such as a count of beds, stays the same in this share of months.
UNCHANGED_SHARE = 0.8
# A figure that keeps step with a stock, as hotels do with beds, usually moves against it by less than this.
STOCK_DRIFT = 0.03
LARGEST_RATIO_BY_LOOKS = 1000
PER = {"persons": "visitor", "days": "day", "nights": "night", "room nights": "room night"}


def with_kinds_shown(
    figures: Callable[[], pd.DataFrame], measures: dict[str, Measure], settled: set[str], by_looks: bool
) -> dict[str, Measure]:
    """Return the measures with each ratio that arithmetic proves marked as one, with its parts and unit.

    With `by_looks`, a measure of unknown name is also a ratio if it is small and fractional, and a stock
    if it is a daily average of another, keeps step with a stock or hardly ever changes. The `settled` ones
    stay as they are. `figures` gives a column for each measure, by series and month.
    """
    known = [name for name, measure in measures.items() if measure.kind != "ratio" and standard_name(name)]
    open_ = [name for name in measures if name not in known]
    if not set(open_) - settled or len(measures) == 1:
        return measures
    table = figures().reindex(columns=list(measures))
    shown, stocks = dict(measures), [name for name in known if measures[name].kind == "stock"]
    for name in (name for name in open_ if name not in settled):
        flows = [one for one in (*known, *open_) if one != name and measures[one].kind == "flow"]
        pairs = (pair for pair in permutations(flows[:MOST_PARTS_TRIED], 2) if pair[1] in known)
        proofs = ((pair, factor_between(table[name], table[pair[0]] / table[pair[1]])) for pair in pairs)
        if proof := next(((pair, factor) for pair, factor in proofs if factor), None):
            shown[name] = _ratio(measures[name], *proof, measures)
        elif by_looks and measures[name].kind == "flow" and measures[name].unit in (None, "persons"):
            kind = _by_looks(table[name].dropna(), table[known], table[stocks], measures[name])
            shown[name] = replace(measures[name], kind=kind)
    return shown


def factor_between(figures: pd.Series, quotient: pd.Series) -> float | None:
    """Return the power of ten that makes `quotient` into `figures`, or None if none does."""
    both = (figures > 0) & (quotient > 0) & np.isfinite(quotient)
    if both.sum() < FEWEST_FIGURES:
        return None
    figures, quotient = figures[both], quotient[both]
    factor = 10.0 ** round(np.log10((figures / quotient).median()))
    decimals = next((places for places in range(3) if np.allclose(figures, figures.round(places), 0)), 3)
    allowed = np.maximum(TOLERANCE * figures, np.minimum(0.5 / 10**decimals, LARGEST_ROUNDING * figures))
    return factor if ((figures - factor * quotient).abs() <= allowed).mean() >= FITTING_SHARE else None


def _ratio(measure: Measure, parts: tuple[str, str], factor: float, measures: dict[str, Measure]) -> Measure:
    above, below = (measures[part] for part in parts)
    unit = measure.unit and measure.unit.partition(" per ")[0]
    if unit is None and factor == above.multiplier / below.multiplier:
        unit = above.unit
    if unit and unit != "percent" and below.unit in PER:
        unit = f"{unit} per {PER[below.unit]}"
    return replace(measure, kind="ratio", unit=unit, parts=parts, factor=factor)


def _by_looks(figures: pd.Series, known: pd.DataFrame, stocks: pd.DataFrame, measure: Measure) -> MeasureKind:
    days = pd.PeriodIndex.from_ordinals(
        known.index.get_level_values("month") - 12 * 1970, freq="M"
    ).days_in_month
    if any(factor_between(figures.reindex(known.index), known[name] / days) for name in known):
        return "stock"
    if measure.multiplier == 1 and (figures % 1 != 0).mean() > 0.5 and figures.max() < LARGEST_RATIO_BY_LOOKS:
        return "ratio"
    drift = np.log(stocks.where(stocks > 0).rdiv(figures[figures > 0], axis=0)).groupby("series").diff().abs()
    if ((drift.count() >= FEWEST_FIGURES) & (drift.median() < STOCK_DRIFT)).any():
        return "stock"
    steps = figures[figures > 0].groupby("series").diff().dropna()
    is_level = len(steps) >= FEWEST_FIGURES and (steps == 0).mean() >= UNCHANGED_SHARE
    return "stock" if is_level else "flow"
