"""What the stored history says of figures that have no stored one to differ from.

A surprise alone is news. It is evidence of damage where no news leads: far above all that a series has shown,
or just where another unit or another series' label would put it.
"""

import numpy as np
import pandas as pd

from guestcast.expectations.comparison import (
    MOST_REVISED_FACTOR,
    NOTICEABLE_COUNT,
    Comparison,
    factor_between,
    power_of_ten,
)
from guestcast.sources.renames import DISTINCTIVE_VALUE

# A series' volatility is the mean absolute log error of its expected figures over the last stored year.
LEAST_VOLATILITY, STEADY_VOLATILITY, MOST_VOLATILITY = 0.03, 0.2, 0.8
# In volatilities: a figure fits an expected one within the first, and is a misfit beyond the second.
FIT, MISFIT = 2.5, 5
CALM_FACTOR = 1.4  # a month is calm within this factor of what was expected
# A series with no volatility may reach this many times its season's record. Real ones stay under 3.
RECORD_FACTOR = 4
# Fewer series than this may truly have grown to the sum of that many months.
FEWEST_SERIES_SUMMED, MOST_MONTHS_OF_NEWS = 3, 4
UNIT_TOLERANCE = 0.15  # in powers of ten
THOUSANDTH = -3  # a fall to a tenth or a hundredth is a collapse like those of 2020


def judge_new_figures(both: Comparison, cells: pd.DataFrame, most_factor: float) -> pd.DataFrame:
    """Return the evidence against the `cells` that add a month to a stored series, under their index.

    `most_factor` is how many times its record even the most volatile series may reach.
    """
    cells = cells[cells.stored.isna() & cells.value.notna() & (both.record[cells.row] >= 0)]
    cells = cells.assign(
        expected=_expected(both, cells),
        neighbour=_neighbour(both, cells),
        volatility=_volatility(both)[cells.row],
        material=both.material[cells.row],
        record=both.record[cells.row],
        is_tiny=both.is_tiny[cells.row],
    )
    recent = cells[(cells.column >= both.stored_columns[-12:][0]) & (cells.expected * cells.value > 0)]
    has_jumped = factor_between(cells.value, cells.expected) > MOST_REVISED_FACTOR
    return cells[["expected", "record"]].assign(
        jump=(cells.value - cells.expected).where(has_jumped & (cells.volatility < STEADY_VOLATILITY), 0),
        beyond_history_by_factor=cells.value / _ceiling(both, cells, most_factor),
        powers_of_ten=_powers_of_month(both, cells[cells.value > 0]),
        figure_powers_of_ten=_powers_of_figure(recent),
        exchanged_series=_exchanged(recent, "measure").combine_first(_exchanged(recent, "series")),
        months_shifted=_months_late(both, recent),
        surprise_percent=_surprise(both, recent),
        copied_measure=_copied_measure(recent),
        months_summed=_months_summed(both, recent),
    )


def _neighbour(both: Comparison, cells: pd.DataFrame) -> pd.Series:
    """The month before; in a history that ends before the stored one, the stored month that follows."""
    is_history = cells.column < both.stored_columns[0]
    return both.before(cells, 1, both.merged).mask(is_history, both.before(cells, -1, both.stored))


def _expected(both: Comparison, cells: pd.DataFrame, months: int = 3) -> pd.Series:
    """The year before, grown as in the last `months`; failing that, the month before or the last stored."""

    def before(lag: int) -> pd.Series:
        return both.before(cells, lag, both.merged)

    growth = pd.concat([before(lag) / before(lag + 12) for lag in range(1, months + 1)], axis=1)
    # Growth over a closure says nothing of the month after it.
    grown = (before(12) * growth.median(axis=1)).where(lambda figures: figures < 2 * both.record[cells.row])
    latest = pd.Series(both.stored[cells.row, both.stored_columns[-1]], cells.index)
    is_later = cells.column > both.stored_columns[0]
    seasonal = grown.fillna(before(12)).where(is_later)
    return seasonal.fillna(_neighbour(both, cells)).fillna(latest.where(is_later))


def _volatility(both: Comparison) -> np.ndarray:
    """Each row's. With no history to show it, it is the most."""
    rows, columns = np.meshgrid(np.arange(len(both.keys)), both.stored_columns[1:][-12:])
    past = pd.DataFrame({"row": rows.ravel(), "column": columns.ravel()})
    factors = factor_between(_expected(both, past), pd.Series(both.stored[past.row, past.column]))
    errors = np.log(factors).clip(upper=MISFIT * MOST_VOLATILITY).groupby(past.row).mean()
    volatility = errors.reindex(both.keys.index).fillna(MOST_VOLATILITY)
    return np.asarray(volatility.clip(LEAST_VOLATILITY, MOST_VOLATILITY), float)


def _by_month(cells: pd.DataFrame, values: pd.Series, summary: str, key: str = "measure") -> pd.Series:
    return values.groupby([cells[key], cells.column]).transform(summary)


def _ceiling(both: Comparison, cells: pd.DataFrame, most_factor: float) -> pd.Series:
    """The most that news may bring: a series' record, or a multiple of its record for the time of year.

    A reopening stays under the record. A series of a few visitors may be a market about to join, and a ratio
    may leap once its denominator collapses.
    """
    seasons = pd.DataFrame(both.stored.T, copy=False).groupby(both.months.month - 1).max().reindex(range(12))
    month = both.months.month.to_numpy()[cells.column] - 1
    own, *beside = (seasons.to_numpy()[(month + step) % 12, cells.row] for step in (0, -1, 1))
    is_known = ~np.isnan(own) & (cells.column > both.stored_columns[0]) & (cells.kind != "ratio")
    volatility = cells.volatility.where(is_known, MOST_VOLATILITY)
    # So the most volatile series is free until it is as large as a whole month.
    smallest = cells.material * volatility / MOST_VOLATILITY
    level = np.fmax.reduce([own, *beside, cells.neighbour, cells.record.mask(is_known), smallest])
    factor = np.minimum(RECORD_FACTOR * np.exp(4 * volatility), most_factor)
    return pd.Series(np.fmax(cells.record + cells.material, factor * level)).mask(cells.is_tiny)


def _powers_of_month(both: Comparison, cells: pd.DataFrame) -> pd.Series:
    """The power of ten by which a whole month is off, where that is a thousandth or above all records.

    A collapse deepens over months, so the last month and the last three must lead to the same power. A
    hundredth is enough where another measure shows that there was no collapse.
    """

    def times(reference: pd.Series) -> pd.Series:
        return _by_month(cells, cells.value / reference, "median")

    power = power_of_ten(times(cells.expected), UNIT_TOLERANCE)
    is_sudden = power == power_of_ten(times(_expected(both, cells, months=1)), UNIT_TOLERANCE)
    is_calm = (cells.kind == "flow") & times(cells.expected).between(1 / CALM_FACTOR, CALM_FACTOR)
    highest = THOUSANDTH + is_calm.groupby(cells.column).transform("any")
    has_fallen = (power <= highest) & ~(times(cells.neighbour) > 10.0 ** (highest + 1))
    has_risen = times(cells.record.mask(cells.is_tiny, 10 * NOTICEABLE_COUNT)) > 2
    return power.where(is_sudden & (has_fallen | has_risen))


def _powers_of_figure(cells: pd.DataFrame) -> pd.Series:
    """The power of ten of a fall to a thousandth: a count's to a fraction, or a steady series' alone."""
    is_calm = _by_month(cells, factor_between(cells.value, cells.expected), "median") < CALM_FACTOR
    is_steady = (cells.volatility < STEADY_VOLATILITY) & (cells.expected > cells.material)
    is_fraction = (cells.kind != "ratio") & (cells.record % 1 == 0) & (cells.value % 1 > 0)
    ratios = cells.value / cells.expected
    power = power_of_ten(ratios, UNIT_TOLERANCE).where(is_calm & is_steady)
    return power.mask(is_fraction, np.log10(ratios).round()).where(lambda power: power <= THOUSANDTH)


def _months_late(both: Comparison, cells: pd.DataFrame) -> pd.Series:
    """How many months a file skips, if its figures are out of season and fit the months that were due."""
    cells, last = cells[cells.column > both.stored_columns[-1]], both.numbers[both.stored_columns[-1]]
    skipped = both.numbers[cells.column.min()] - last - 1 if len(cells) else 0
    if not skipped:
        return pd.Series(dtype=float)
    if_due = cells.expected * both.before(cells, 12 + skipped, both.merged) / cells.year_before
    as_dated, as_due = (
        (np.log(factor_between(cells.value, figures)) / cells.volatility).mean()
        for figures in (cells.expected, if_due)
    )
    return pd.Series(skipped if as_due < min(FIT, as_dated / FIT) else np.nan, cells.index)


def _surprise(both: Comparison, cells: pd.DataFrame) -> pd.Series:
    """How far a month is from what was expected, if it is a misfit and no repeated figure vouches for it."""
    if (both.listed & ~np.isnan(both.stored)).any():
        return pd.Series(dtype=float)
    errors = np.log(cells.value / cells.expected)
    is_misfit = _by_month(cells, errors / cells.volatility, "median").abs() > FIT
    return 100 * np.expm1(_by_month(cells, errors, "median")).where(is_misfit)


def _copied_measure(cells: pd.DataFrame) -> pd.Series:
    """The measure of a month's misfits, if most have the very figures of their series' other measure."""
    is_misfit = np.log(factor_between(cells.value, cells.expected)) > MISFIT * cells.volatility
    is_copy = cells.duplicated(["series", "column", "value"], keep=False) & (cells.value >= DISTINCTIVE_VALUE)
    return cells.measure.where(_by_month(cells, is_misfit & is_copy, "mean") > 0.5)


def _months_summed(both: Comparison, cells: pd.DataFrame) -> pd.Series:
    """How many months a new month's flows add up, if they fit only once the earlier ones are taken off.

    Publishers print the year to date, the quarter and the last twelve months beside the month's own figure.
    """
    cells = cells[(cells.kind == "flow") & (cells.volatility < STEADY_VOLATILITY)]

    def misfit(figures: pd.Series) -> pd.Series:
        errors = np.log(factor_between(figures.clip(lower=1e-9), cells.expected)) / cells.volatility
        return _by_month(cells, errors, "median")

    summed = pd.Series(np.nan, cells.index)
    if not (is_misfit := misfit(cells.value) > MISFIT).any():
        return summed
    earlier = np.cumsum([both.before(cells, lag, both.merged) for lag in range(1, 12)], axis=0)
    has_peers = _by_month(cells, cells.value, "count") >= FEWEST_SERIES_SUMMED
    for months, before in enumerate(earlier, 2):
        is_usual_span = (cells.month.dt.month == months) | (months in (3, 12))
        is_no_news = has_peers | (months > MOST_MONTHS_OF_NEWS)
        summed[is_misfit & is_usual_span & is_no_news & (misfit(cells.value - before) < FIT)] = months
    return summed


def _exchanged(cells: pd.DataFrame, key: str) -> pd.Series:
    """The series of a calm month's misfits, if these cancel out and vanish when figures are dealt by size.

    They are dealt within each `key`: among a measure's series, or among a series' measures.
    """
    cells = cells[cells.duplicated([key, "column"], keep=False)].sort_values([key, "column", "expected"])
    dealt = cells.sort_values([key, "column", "value"]).value.set_axis(cells.index)
    month, expected_month = (
        _by_month(cells, figures, "sum", key) for figures in (cells.value, cells.expected)
    )
    expected = cells.expected * month / expected_month

    def misses(values: pd.Series, volatilities: float) -> pd.Series:
        is_far = np.log(factor_between(values, expected)) > volatilities * cells.volatility
        return (values - expected).where(is_far & ((values - expected).abs() > cells.material), 0)

    misfits = misses(cells.value, MISFIT)
    amounts = misfits, misfits.abs(), misses(dealt, FIT).abs(), (cells.value - expected).abs()
    net, gross, left, error = (_by_month(cells, each, "sum", key) for each in amounts)
    has_steady_misfit = _by_month(cells, (misfits != 0) & (cells.volatility < STEADY_VOLATILITY), "any", key)
    is_calm = factor_between(month, expected_month) < CALM_FACTOR
    # Among hundreds of noisy series a few always seem exchanged, but they make little of the month's error.
    is_explained = (net.abs() < gross / 2) & (left < gross / 20) & (gross > error / 3)
    return cells.series.where((misfits != 0) & has_steady_misfit & is_calm & is_explained)
