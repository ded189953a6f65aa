"""Rules on one series' level: a sudden surprise, a lasting bias and a change of unit."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from guestcast.monitoring.findings import Condition, Finding
from guestcast.monitoring.track import Track
from guestcast.wording import against, during, figure

# By the months in a window: its mean error must pass FLOOR + SLOPE standard errors. The floor spares a
# steady series from alerts on a gap that is certain but small.
FLOOR = {1: 0.12, 2: 0.11, 3: 0.09}
SLOPE = {1: 2.8, 2: 2.0, 3: 1.15}
# It must also pass this many standard errors, or chance alone would raise alerts in a noisy series.
MIN_Z_SCORE = {1: 3.5, 2: 3.0, 3: 2.1}
# An open alert lasts while this much of its threshold is met, so that it does not flicker.
HYSTERESIS = 0.6
# How alike the errors of one forecast are from month to month.
AUTOCORRELATION = 0.4
# In estimating a series' variance, the forecast's own sigma counts as this many months of past errors.
PRIOR_MONTHS = 12
PAST_MONTHS = 24
MAX_SQUARED_Z_SCORE = 9  # so that one outlier does not inflate that variance
# Each month of a window must reach this share of the threshold, or a moved holiday would count as a shift.
MIN_SHARE_EACH_MONTH = 0.25
UNIT_TOLERANCE = 0.12  # how near a ratio must be to a power of ten, in powers of ten
ON_TRACK_GAP = 0.05  # the other markets are "on track" while together they are this near their forecast


def shifted_series(track: Track, standing: Collection[Condition]) -> list[Finding]:
    """Return a finding for each series that has shifted. The `standing` conditions last more easily."""
    windows = pd.concat([_windows(track, months) for months in FLOOR], ignore_index=True)
    if windows.empty:
        return []
    keys = zip(windows.topic, windows.series, strict=True)
    is_open = np.array([(topic, series, track.measure) in standing for topic, series in keys])
    passing = windows[windows.strength * track.settings.alert_sensitivity >= np.where(is_open, HYSTERESIS, 1)]
    # Where several windows of a series pass, report the longest.
    shifts = pd.concat([passing.sort_values("months", ascending=False), _skipped_months(track)])
    shifts = shifts.drop_duplicates("series")
    alone = shifts.series.isin(track.leaves).sum() == 1
    return [_finding(shift, track, alone) for shift in shifts.itertuples()]


def _windows(track: Track, months: int) -> pd.DataFrame:
    """A row per series on its last `months` months. A `strength` of 1 is the threshold."""
    rows = track.window(months)
    over_months = "sum" if track.meaning.kind == "flow" else "mean"
    windows = rows.groupby("series").agg(
        first_month=("month", "min"),
        last_month=("month", "max"),
        expected=("forecast", over_months),
        observed=("actual", over_months),
        error=("error", "mean"),
        own_error=("own_error", "mean"),
        lowest=("own_error", "min"),
        highest=("own_error", "max"),
        sigma=("sigma", "mean"),
    )
    factor = _sigma_factor(track, rows).reindex(windows.index, fill_value=1)
    windows["sigma"] *= factor * np.sqrt((1 + (months - 1) * AUTOCORRELATION) / months)
    return _with_strength(windows.reset_index(), months, track)


def _with_strength(windows: pd.DataFrame, months: int, track: Track) -> pd.DataFrame:
    sign = np.sign(windows.own_error)
    threshold = np.maximum(FLOOR[months] + SLOPE[months] * windows.sigma, MIN_Z_SCORE[months] * windows.sigma)
    weakest = np.where(sign > 0, windows.lowest, -windows.highest)
    is_consistent = (weakest >= MIN_SHARE_EACH_MONTH * threshold) & (sign * windows.error >= FLOOR[months])
    is_consistent &= sign * (windows.observed - windows.expected) > 0
    leaves = windows[["expected", "observed"]].where(windows.series.isin(track.leaves))
    rest = leaves.groupby(windows.last_month).transform("sum") - leaves
    return windows.assign(
        rest_expected=rest.expected,
        rest_observed=rest.observed,
        months=months,
        topic=np.where(sign > 0, "above", "below"),
        strength=(windows.own_error.abs() / threshold).where(is_consistent, 0),
    )


def _sigma_factor(track: Track, window: pd.DataFrame) -> pd.Series:
    """How much wider or narrower than promised each series' errors were before this window."""
    errors = track.latest_errors
    start = errors.series.map(window.groupby("series").month.min().to_dict())
    past = errors[errors.month < pd.to_datetime(start)].groupby("series").tail(PAST_MONTHS)
    squares = ((past.own_error / past.sigma) ** 2).clip(upper=MAX_SQUARED_Z_SCORE).groupby(past.series)
    return np.sqrt((squares.sum() + PRIOR_MONTHS) / (squares.size() + PRIOR_MONTHS))


def _skipped_months(track: Track) -> pd.DataFrame:
    """Surprises in months that came in together with a later one, as in a quarterly release."""
    errors = track.latest_errors
    from_last = errors.groupby("series").cumcount(ascending=False)
    rows = errors[(from_last > 0) & (from_last < errors.groupby("series").months_ahead.transform("last"))]
    months = rows.rename(columns={"forecast": "expected", "actual": "observed"}).assign(
        first_month=rows.month, last_month=rows.month, lowest=rows.own_error, highest=rows.own_error
    )
    rated = _with_strength(months, 1, track).sort_values("strength", ascending=False)
    return rated[rated.strength * track.settings.alert_sensitivity >= 1]


def unit_factor(observed: float, expected: float) -> float | None:
    """The power of ten between the two, if there is one."""
    if observed <= 0 or expected <= 0:
        return None
    power = np.log10(observed / expected)
    return 10.0 ** round(power) if round(power) and abs(power - round(power)) <= UNIT_TOLERANCE else None


def unit_hint(factor: float) -> str:
    """The sentence that suggests a change of unit by this factor."""
    times = figure(max(factor, 1 / factor))
    return f"That is close to a factor of {times}: check that the unit has not changed."


def _finding(shift: Any, track: Track, alone: bool) -> Finding:
    size = abs(shift.observed - shift.expected)
    message = (
        f"{track.subject(shift.series)} were {against(shift.observed, shift.expected)} "
        f"{during(shift.last_month, shift.months)}, {track.about(size, shift.series)}."
    )
    factor = unit_factor(shift.observed, shift.expected)
    rule = "surprise" if shift.months == 1 else "bias"
    # A factor of ten can be real demand, so only a hundred or more counts as a change of unit.
    if factor and not 0.01 < factor < 100:
        rule, message = "unit_change", f"{message} {unit_hint(factor)}"
    elif context := _context(shift, track, alone):
        message = f"{message} {context}"
    return track.finding(
        rule=rule,
        topic=shift.topic,
        severity="warning",
        message=message,
        series=shift.series,
        month=shift.last_month,
        first_month=shift.first_month,
        last_month=shift.last_month,
        expected=shift.expected,
        observed=shift.observed,
        size=size,
    )


def _context(shift: Any, track: Track, alone: bool) -> str | None:
    if not shift.rest_expected > 0:
        return None
    if abs(shift.rest_observed / shift.rest_expected - 1) > ON_TRACK_GAP:
        return f"Other {track.members} together were {against(shift.rest_observed, shift.rest_expected)}."
    return f"Other {track.members}{'' if alone else ', taken together,'} are on track."
