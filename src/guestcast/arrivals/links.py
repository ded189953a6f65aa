"""Which measures are linked: nights are arrivals times stay, and spending is nights times a rate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import pandas as pd

from guestcast.contracts import SERIES_KEY
from guestcast.forecasting.history import has_ended, last_columns
from guestcast.hierarchy.matrix import frame_of, interpolated, row_numbers, rows_in
from guestcast.hierarchy.structure import Hierarchy
from guestcast.measures import Measure, find_measure, measure_named
from guestcast.outlook.relations import Ratios, divided, related, with_relations

# The ratios that are published, by their numerator and denominator. A series follows the first of its
# numerator's denominators that it has.
STANDARD_RATIOS = {
    ("days", "arrivals"): "length_of_stay",
    ("nights", "arrivals"): "length_of_stay",
    ("spending", "days"): "spending_per_day",
    ("spending", "nights"): "spending_per_night",
    ("spending", "arrivals"): "spending_per_visitor",
}
PER = {"arrivals": "visitor", "days": "day", "nights": "night"}
# A published ratio comes from two measures if it is usually within this share of their quotient.
LARGEST_USUAL_GAP, LARGEST_GAP_FROM_STATED_PARTS = 0.02, 0.05
SERIES_COMPARED, FEWEST_MONTHS_COMPARED = 20, 6
# Months under this share of the usual are left out of a ratio's history: their few visitors are untypical.
SMALLEST_SHARE_OF_USUAL = 0.25
FEWEST_MONTHS_OF_RATIO = 12


@dataclass(frozen=True)
class Links:
    """A hierarchy's series, followed by the ratios that the file lacks. Arrays have a row for each series."""

    series: pd.DataFrame  # as in Outlook
    actuals: pd.DataFrame  # as in Outlook
    measures: Mapping[str, Measure]
    months: pd.DatetimeIndex
    estimates: np.ndarray  # by series and month, as in Hierarchy
    # The series that are forecast as their leader times a ratio, with that ratio's row. It is -1 for a daily
    # census, whose ratio to visitor days is known from the calendar.
    products: np.ndarray
    ratio_rows: np.ndarray
    ratio_history: pd.DataFrame  # those ratios' rows, less the months of a collapse
    history: pd.DataFrame  # what the model is shown: every series that is neither a product nor a quotient


def find_links(hierarchy: Hierarchy, stated: Mapping[str, Measure], link: bool) -> Links:
    """Return how the measures relate. Without `link`, only the file's own ratios come from their parts."""
    measures = _with_proven_parts(hierarchy, stated)
    series, values, actuals = with_relations(hierarchy.series, measures), hierarchy.values, hierarchy.actuals
    if link:
        series = _with_standard_ratios(series, measures)
        series["follows"] = series["follows"].fillna(_census_leaders(series, hierarchy))
    added = np.full((len(series) - len(values), values.shape[1]), np.nan)
    values, estimates = (
        np.vstack([each, added]) if len(added) else each for each in (values, hierarchy.estimates)
    )
    ratios = Ratios(series)
    if len(ratios.rows):
        series, actuals = _with_ratio_actuals(series, actuals, ratios, values, hierarchy.months)
    is_computed = np.append(~hierarchy.published, np.zeros(len(added), bool))
    is_remainder = is_computed & series["is_leaf"].to_numpy(bool)
    products, ratio_rows, history = _products(series, estimates, ratios, is_remainder)
    ratio_history = frame_of(
        history[ratio_rows >= 0], series.iloc[ratio_rows[ratio_rows >= 0]], hierarchy.months
    )
    # A model would take an old name that has just ended for a late one.
    shown = (series["state"] != "ended").to_numpy() | has_ended(estimates)
    shown[ratios.rows] = shown[products] = False
    # As categories, the names of a long history take a tenth of the memory.
    modelled = frame_of(estimates[shown], series[shown][SERIES_KEY].astype("category"), hierarchy.months)
    return Links(
        series, actuals, measures, hierarchy.months, estimates, products, ratio_rows, ratio_history, modelled
    )


def _with_proven_parts(hierarchy: Hierarchy, stated: Mapping[str, Measure]) -> dict[str, Measure]:
    """Each measure's meaning. A ratio has the parts that its figures bear out, whatever was stated."""
    measures = {name: measure_named(name, stated) for name in hierarchy.series["measure"].unique()}
    amounts = [name for name, measure in measures.items() if measure.kind != "ratio"]
    for name in [name for name in measures if name not in amounts]:
        ratio = measures[name]
        measures[name] = replace(ratio, parts=None, factor=1)
        own = np.flatnonzero(hierarchy.series["measure"] == name)[:SERIES_COMPARED]
        parts = {part: _values_of(hierarchy, own, part) for part in amounts}
        for above, below in sorted(permutations(amounts, 2), key=lambda pair: pair != ratio.parts):
            tolerance = LARGEST_GAP_FROM_STATED_PARTS if (above, below) == ratio.parts else LARGEST_USUAL_GAP
            if factor := _power_of_ten(
                hierarchy.values[own] * divided(parts[below], parts[above]), tolerance
            ):
                measures[name] = replace(ratio, parts=(above, below), factor=factor)
                break
    return measures


def _values_of(hierarchy: Hierarchy, rows: np.ndarray, measure: str) -> np.ndarray:
    """The same series' actuals in another measure."""
    found = rows_in(hierarchy.series, hierarchy.series.iloc[rows].assign(measure=measure))
    return np.where(found[:, None] >= 0, hierarchy.values[found], np.nan)


def _power_of_ten(factors: np.ndarray, tolerance: float = LARGEST_USUAL_GAP) -> float | None:
    """The power of ten that these usually are, if there is one."""
    factors = factors[factors > 0]
    if len(factors) < FEWEST_MONTHS_COMPARED:
        return None
    power = 10.0 ** np.log10(np.median(factors)).round()
    return float(power) if np.median(np.abs(factors / power - 1)) <= tolerance else None


def _with_standard_ratios(series: pd.DataFrame, measures: dict[str, Measure]) -> pd.DataFrame:
    """The series with their leaders, and then the ratios that the file lacks, which join `measures`."""
    names = {standard: find_measure(standard, measures, measures) for standard in (*PER, "spending")}
    for (above, below), standard_name in STANDARD_RATIOS.items():
        numerator, denominator = names[above], names[below]
        if not numerator or not denominator:
            continue
        name = _ratio_measure((numerator, denominator), standard_name, PER[below], measures)
        own = series[series["measure"] == numerator]
        leaders = rows_in(series, own.assign(measure=denominator))
        led = own[(leaders >= 0) & (series["state"].to_numpy()[leaders] != "ended")]
        series.loc[led.index, "follows"] = led["follows"].fillna(denominator)
        own = own[leaders >= 0]
        lacking = own[rows_in(series, own.assign(measure=name)) < 0]
        unit = pd.Series(measures[name].full_unit, lacking.index, "str")
        lacking = lacking[["series", "last_month", "state"]].assign(
            measure=name, level=0, is_leaf=False, unit=unit
        )
        series = pd.concat([series, with_relations(lacking, measures)], ignore_index=True)
    return series


def _ratio_measure(parts: tuple[str, str], name: str, per: str, measures: dict[str, Measure]) -> str:
    """The name of the file's own ratio of these parts, or of one that is now added to `measures`."""
    if own := [known for known, measure in measures.items() if measure.parts == parts]:
        return own[0]
    above, below = (measures[part] for part in parts)
    name = f"{parts[0]}_over_{parts[1]}" if name in measures else name
    unit = f"{above.unit} per {per}" if above.unit else None
    measures[name] = Measure("ratio", unit, parts, factor=above.multiplier / below.multiplier)
    return name


def _census_leaders(series: pd.DataFrame, hierarchy: Hierarchy) -> pd.Series:
    """For each stock that is a flow over the days of the month, as a daily census is: that flow's name."""
    leaders = pd.Series(None, series.index, "str")
    by_kind = hierarchy.series.groupby("kind")["measure"].unique()
    for stock in by_kind.get("stock", ()):
        own = np.flatnonzero(hierarchy.series["measure"] == stock)
        monthly = hierarchy.values[own[:SERIES_COMPARED]] * hierarchy.months.days_in_month.to_numpy()
        for flow in by_kind.get("flow", ()):
            if _power_of_ten(divided(monthly, _values_of(hierarchy, own[:SERIES_COMPARED], flow))) == 1:
                leaders.iloc[own[rows_in(series, series.iloc[own].assign(measure=flow)) >= 0]] = flow
    return leaders


def _with_ratio_actuals(
    series: pd.DataFrame, actuals: pd.DataFrame, ratios: Ratios, values: np.ndarray, months: pd.DatetimeIndex
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ratios with their parts' state, and with a quotient in each month for which the file has no row."""
    keys, quotients = series.iloc[ratios.rows][SERIES_KEY], ratios.of(values)
    computed = np.where(row_numbers(actuals, keys, months) < 0, quotients, np.nan)
    last = last_columns(np.fmax(computed, values[ratios.rows]))
    states = series["state"].to_numpy()[[ratios.numerators, ratios.denominators]]
    series = series.copy()
    series.loc[ratios.rows, "last_month"] = months[last].where(last >= 0)
    series.loc[ratios.rows, "state"] = np.select(
        [(states == state).any(axis=0) for state in ("ended", "late")], ["ended", "late"], "current"
    )
    return series, pd.concat([actuals, frame_of(computed, keys, months)], ignore_index=True)


def _products(
    series: pd.DataFrame, estimates: np.ndarray, ratios: Ratios, is_remainder: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The series that can be forecast from their leader, each one's ratio, and that ratio's history.

    A remainder cannot, since it holds other markets in each measure.
    """
    leaders, live = related(series, "follows"), (series["state"] != "ended").to_numpy()
    rows = np.flatnonzero((leaders >= 0) & live & live[leaders] & ~is_remainder)
    rows = rows[last_columns(estimates[rows]) <= last_columns(estimates[leaders[rows]])]
    ratio_of = dict(zip(zip(ratios.numerators, ratios.denominators, strict=True), ratios.rows, strict=True))
    ratio_rows = np.array([ratio_of.get((row, leaders[row]), -1) for row in rows], int)
    leading = estimates[leaders[rows]]
    history = series["factor"].to_numpy()[ratio_rows, None] * divided(estimates[rows], leading)
    history[_in_collapse(leading) | (history <= 0)] = np.nan
    enough = (np.isfinite(history).sum(axis=1) >= FEWEST_MONTHS_OF_RATIO) & ~has_ended(history)
    usable = (ratio_rows < 0) | enough
    return rows[usable], ratio_rows[usable], history[usable]


def _in_collapse(values: np.ndarray) -> np.ndarray:
    """The months that are far below the same month's mean over the years before."""
    known, collapsed = np.nan_to_num(interpolated(values)), np.zeros(values.shape, bool)
    for month in range(min(12, values.shape[1])):
        same = known[:, month::12]
        usual = (same.cumsum(axis=1) - same) / ((same > 0).cumsum(axis=1) - (same > 0)).clip(min=1)
        collapsed[:, month::12] = same < SMALLEST_SHARE_OF_USUAL * usual
    return collapsed
