"""Rules on the model's last year: its coverage, its error beside seasonal naive's, and its seasonality."""

import numpy as np
import pandas as pd

from guestcast.monitoring.findings import Finding
from guestcast.monitoring.track import Track
from guestcast.wording import counted, listing

MIN_MONTHS = 6
# Twelve independent draws from an 80% interval hold five times or fewer once in 250 years.
MIN_FORECASTS = 12
POOR_COVERAGE = 0.55
MAX_RELATIVE_ERROR = 1.15  # over seasonal naive's
# A fault of the model shows in most months; one bad month is a surprise, and has its own rule.
MOST_MONTHS = 2 / 3

# Two months must have gained, and two lost, this many sigmas and this much as a log ratio.
SHAPE_SIGMAS = 2
SHAPE_FLOOR = 0.12


def _last_year(track: Track) -> pd.DataFrame:
    rows = track.latest_errors
    is_recent = rows.month > track.last_month - pd.DateOffset(months=12)
    return rows[is_recent & rows.is_leaf & (rows.forecast + rows.actual > 0)]


def _enough(rows: pd.DataFrame) -> bool:
    return rows.month.nunique() >= MIN_MONTHS and len(rows) >= MIN_FORECASTS


def poor_coverage(track: Track) -> list[Finding]:
    """Return one finding if the 80% intervals have covered too few of the leaves' actuals."""
    rows = _last_year(track)
    inside = rows.actual.between(rows.p10, rows.p90)
    if not _enough(rows) or inside.groupby(rows.month).mean().median() >= POOR_COVERAGE:
        return []
    # With few forecasts, coverage must also be three standard errors under 80%.
    if inside.mean() > min(POOR_COVERAGE, 0.8 - 3 * np.sqrt(0.8 * 0.2 / len(rows))):
        return []
    outside = (rows.actual - rows.actual.clip(rows.p10, rows.p90)).abs()
    size = track.total(outside, rows.month)
    message = (
        f"Over {counted(rows.month.nunique(), 'month')}, the 80% intervals for {track.subject().lower()} "
        f"held {inside.mean():.0%} of the actuals, so they are too narrow. They missed by "
        f"{track.about(size)}, most for {_worst(outside.groupby(rows.series).sum())}."
    )
    return [
        track.finding_over(rows.month, "coverage", message, expected=0.8, observed=inside.mean(), size=size)
    ]


def behind_naive(track: Track) -> list[Finding]:
    """Return one finding if repeating last year would have been clearly more accurate."""
    rows = _last_year(track)
    a_year_on = track.history.tail(24).shift(12)
    seasonal_naive = a_year_on.to_numpy()[a_year_on.index.get_indexer(rows.month), rows.series.cat.codes]
    rows = rows.assign(seasonal_naive=seasonal_naive).dropna(subset="seasonal_naive")
    ours, naive = (rows.forecast - rows.actual).abs(), (rows.seasonal_naive - rows.actual).abs()
    excess = ours - naive
    if not _enough(rows) or ours.sum() <= MAX_RELATIVE_ERROR * naive.sum():
        return []
    if (excess.groupby(rows.month).sum() > 0).mean() < MOST_MONTHS:
        return []
    volume, size = max(rows.actual.sum(), 1), track.total(excess, rows.month)
    message = (
        f"Over {counted(rows.month.nunique(), 'month')}, forecasts of {track.subject().lower()} missed by "
        f"{ours.sum() / volume:.1%}, where repeating last year would have missed by "
        f"{naive.sum() / volume:.1%}. The difference is {track.about(size)}, most for "
        f"{_worst(excess.groupby(rows.series).sum())}."
    )
    return [track.finding_over(rows.month, "behind_naive", message, **track.gap(rows.month, naive, ours))]


def changed_seasons(track: Track) -> list[Finding]:
    """Series whose last year was spread over its months otherwise than was forecast a year ago."""
    rows = track.windows[12]
    if rows.empty or track.meaning.kind == "ratio":
        return []
    errors = rows.own_error.to_numpy().reshape(-1, 12)
    sigmas = track.latest_errors.groupby("series").sigma.median().loc[rows.series.iloc[::12]]
    needed = np.maximum(SHAPE_SIGMAS * sigmas, SHAPE_FLOOR) / track.settings.alert_sensitivity
    changed = np.minimum(_two_sided_error(errors), _two_sided_error(_without_level(errors))) >= needed
    years = rows[rows.series.isin(changed.index[changed])].groupby("series")
    return [_season(year, track) for _, year in years if min(year.actual.sum(), year.forecast.sum()) > 0]


def _two_sided_error(errors: np.ndarray) -> np.ndarray:
    """The lesser of the second-largest gain and loss, since one moved holiday is not a season."""
    ordered = np.sort(errors, axis=1)
    return np.minimum(ordered[:, -2], -ordered[:, 1])


def _without_level(errors: np.ndarray) -> np.ndarray:
    """Each row's residuals from the trend or step that fits it best."""
    months = np.arange(12)
    residuals = []
    for level in [months, *(months >= start for start in months[1:])]:
        design = np.column_stack([np.ones(12), level])
        residuals.append(errors - errors @ (design @ np.linalg.pinv(design)))
    best = np.square(residuals).sum(axis=2).argmin(axis=0)
    return np.array(residuals)[best, np.arange(len(errors))]


def _season(year: pd.DataFrame, track: Track) -> Finding:
    usual = year.forecast * year.actual.sum() / year.forecast.sum()
    moved = (year.actual - usual).set_axis(year.month)
    size, series = track.total(moved.abs(), year.month) / 2, year.series.iloc[0]
    share = size / track.total(year.actual, year.month)
    message = (
        f"{track.subject(series)} have changed their season: over the last year {track.about(size, series)} "
        f"({share:.0%}) came in other months than forecast. {moved.idxmax():%B} gained "
        f"most and {moved.idxmin():%B} lost most."
    )
    peak = moved.abs().to_numpy().argmax()
    numbers = {"expected": usual.iloc[peak], "observed": year.actual.iloc[peak], "size": size}
    return track.finding_over(year.month, "seasonal_shape", message, series=series, **numbers)


def _worst(by_series: pd.Series) -> str:
    return listing(list(by_series[by_series > 0].nlargest(3).index))
