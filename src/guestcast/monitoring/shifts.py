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
    # Where several windows of a series pass, report the longest.
    windows = [_windows(track, months) for months in reversed(FLOOR) if len(track.windows[months])]
    if not windows:
        return []
    rated = _with_strength(pd.concat([*windows, _skipped_months(track)], ignore_index=True), track)
    rated = rated[rated.strength >= HYSTERESIS]
    keys = zip(rated.topic, rated.series, strict=True)
    is_open = np.array([(topic, series, track.measure) in standing for topic, series in keys], bool)
    passing = rated[(rated.strength >= 1) | (is_open & ~rated.is_skipped)]
    strongest = passing[passing.is_skipped].sort_values("strength", ascending=False)
    shifts = pd.concat([passing[~passing.is_skipped], strongest]).drop_duplicates("series")
    return [_finding(shift, track, alone=shifts.is_leaf.sum() == 1) for shift in shifts.itertuples()]


def _windows(track: Track, months: int) -> pd.DataFrame:
    """A row per series on its last `months` months."""
    windows = _summarised(track.windows[months], months, track)
    factor = _sigma_factors(track, months)[windows.series.cat.codes]
    sigma = windows.sigma * factor * np.sqrt((1 + (months - 1) * AUTOCORRELATION) / months)
    return windows.assign(sigma=sigma, is_skipped=False)


def _skipped_months(track: Track) -> pd.DataFrame:
    """A row for each month that came in together with a later one, as in a quarterly release."""
    errors = track.latest_errors
    from_last = errors.groupby("series").cumcount(ascending=False)
    rows = errors[(from_last > 0) & (from_last < errors.groupby("series").months_ahead.transform("last"))]
    return _summarised(rows, 1, track).assign(is_skipped=True)


def _summarised(errors: pd.DataFrame, months: int, track: Track) -> pd.DataFrame:
    """A row for each run of `months` errors, with what the other leaves came to in the same months."""
    runs = {name: errors[name].to_numpy().reshape(-1, months) for name in errors.columns.drop("series")}
    over_months = np.sum if track.meaning.kind == "flow" else np.mean
    rows = pd.DataFrame(
        {
            **{name: errors[name].array[::months] for name in ("series", "is_leaf")},
            **{name: runs[name].mean(axis=1) for name in ("error", "own_error", "sigma")},
            "months": months,
            "first_month": runs["month"][:, 0],
            "last_month": runs["month"][:, -1],
            "expected": over_months(runs["forecast"], axis=1),
            "observed": over_months(runs["actual"], axis=1),
            "weakest": (runs["own_error"] * np.sign(runs["own_error"].sum(axis=1))[:, None]).min(axis=1),
        }
    )
    leaves = rows[["expected", "observed"]].where(rows.is_leaf)
    return rows.join((leaves.groupby(rows.last_month).transform("sum") - leaves).add_prefix("rest_"))


def _with_strength(windows: pd.DataFrame, track: Track) -> pd.DataFrame:
    """A `strength` of 1 is the threshold."""
    floor, slope, z_score = (windows.months.map(each) for each in (FLOOR, SLOPE, MIN_Z_SCORE))
    threshold, sign = (
        np.maximum(floor + slope * windows.sigma, z_score * windows.sigma),
        np.sign(windows.own_error),
    )
    is_consistent = (windows.weakest >= MIN_SHARE_EACH_MONTH * threshold) & (sign * windows.error >= floor)
    is_consistent &= sign * (windows.observed - windows.expected) > 0
    strength = windows.own_error.abs() / threshold * track.settings.alert_sensitivity
    return windows.assign(
        topic=np.where(sign > 0, "above", "below"), strength=strength.where(is_consistent, 0)
    )


def _sigma_factors(track: Track, months: int) -> np.ndarray:
    """By series: how much wider or narrower than promised its errors were before its last `months`."""
    past = track.latest_errors[track.latest_errors.months_back >= months].groupby("series").tail(PAST_MONTHS)
    squares = ((past.own_error / past.sigma) ** 2).clip(upper=MAX_SQUARED_Z_SCORE)
    sums, counts = (
        np.bincount(past.series.cat.codes, each, track.history.shape[1]) for each in (squares, None)
    )
    return np.sqrt((sums + PRIOR_MONTHS) / (counts + PRIOR_MONTHS))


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
