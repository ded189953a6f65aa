"""Rules on one series' level: a sudden surprise, a lasting bias and a change of unit."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from guestcast.monitoring.findings import Condition, Finding
from guestcast.monitoring.track import Track
from guestcast.wording import about, against, during, figure

# By the months in a stretch: its mean error must pass FLOOR + SLOPE standard errors. The floor spares a
# steady series from alerts on a gap that is certain but small.
FLOOR = {1: 0.12, 2: 0.11, 3: 0.09}
SLOPE = {1: 2.8, 2: 2.0, 3: 1.15}
# In a noisy series the floor counts for little, and chance alone would pass without this many.
STANDARD_ERRORS = {1: 3.5, 2: 3.0, 3: 2.1}
# An open alert lasts while this much of its threshold is met, so that it does not flicker.
HOLD = 0.6
# How alike the errors of one forecast are from month to month.
CORRELATION = 0.4
# The forecast's own spread counts as this many months of the series' past errors.
PRIOR_MONTHS = 12
PAST_MONTHS = 24
UNIT_TOLERANCE = 0.12  # in powers of ten
OFF_TRACK = 0.05


def shifted_series(track: Track, standing: Collection[Condition]) -> list[Finding]:
    stretches = pd.concat([summarise(track, months) for months in FLOOR], ignore_index=True)
    if stretches.empty:
        return []
    keys = zip(stretches.topic, stretches.series, strict=True)
    held = np.array([(topic, series, track.measure) in standing for topic, series in keys])
    passing = stretches[stretches.strength * track.settings.alert_sensitivity >= np.where(held, HOLD, 1)]
    # The longest stretch tells the most.
    shifts = pd.concat([passing.sort_values("months", ascending=False), _skipped_months(track)])
    shifts = shifts.drop_duplicates("series")
    alone = shifts.series.isin(track.leaves).sum() == 1
    return [_finding(shift, track, alone) for shift in shifts.itertuples()]


def summarise(track: Track, months: int) -> pd.DataFrame:
    """A row per series on its last `months` months. A `strength` of 1 is the threshold."""
    rows = track.stretch(months)
    stretches = rows.groupby("series").agg(
        first_month=("month", "min"),
        last_month=("month", "max"),
        expected=("forecast", "sum"),
        observed=("actual", "sum"),
        error=("error", "mean"),
        own=("own", "mean"),
        lowest=("own", "min"),
        highest=("own", "max"),
        spread=("spread", "mean"),
    )
    widening = _widening(track, rows).reindex(stretches.index, fill_value=1)
    stretches["spread"] *= widening * np.sqrt((1 + (months - 1) * CORRELATION) / months)
    return _rated(stretches.reset_index(), months, track)


def _rated(stretches: pd.DataFrame, months: int, track: Track) -> pd.DataFrame:
    sign = np.sign(stretches.own)
    threshold = np.maximum(
        FLOOR[months] + SLOPE[months] * stretches.spread, STANDARD_ERRORS[months] * stretches.spread
    )
    # Every month must lean the same way, or a holiday that moved between two of them would count.
    weakest = np.where(sign > 0, stretches.lowest, -stretches.highest)
    real = (weakest >= 0.25 * threshold) & (sign * stretches.error >= FLOOR[months])
    real &= sign * (stretches.observed - stretches.expected) > 0
    leaves = stretches[["expected", "observed"]].where(stretches.series.isin(track.leaves))
    rest = leaves.groupby(stretches.last_month).transform("sum") - leaves
    return stretches.assign(
        rest_expected=rest.expected,
        rest_observed=rest.observed,
        months=months,
        topic=np.where(sign > 0, "above", "below"),
        strength=(stretches.own.abs() / threshold).where(real, 0),
    )


def _widening(track: Track, stretch: pd.DataFrame) -> pd.Series:
    """How much wider or narrower than promised each series' errors were before this stretch."""
    start = track.nearest.series.map(stretch.groupby("series").month.min().to_dict())
    past = track.nearest[track.nearest.month < pd.to_datetime(start)].groupby("series").tail(PAST_MONTHS)
    squares = ((past.own / past.spread) ** 2).clip(upper=9).groupby(past.series)
    return np.sqrt((squares.sum() + PRIOR_MONTHS) / (squares.size() + PRIOR_MONTHS))


def _skipped_months(track: Track) -> pd.DataFrame:
    """Surprises in months that came in together with a later one, as in a quarterly release."""
    nearest = track.nearest
    from_last = nearest.groupby("series").cumcount(ascending=False)
    rows = nearest[(from_last > 0) & (from_last < nearest.groupby("series").months_ahead.transform("last"))]
    months = rows.rename(columns={"forecast": "expected", "actual": "observed"}).assign(
        first_month=rows.month, last_month=rows.month, lowest=rows.own, highest=rows.own
    )
    rated = _rated(months, 1, track).sort_values("strength", ascending=False)
    return rated[rated.strength * track.settings.alert_sensitivity >= 1]


def unit_factor(observed: float, expected: float) -> float | None:
    """The power of ten between the two, if there is one."""
    if observed <= 0 or expected <= 0:
        return None
    power = np.log10(observed / expected)
    return 10.0 ** round(power) if round(power) and abs(power - round(power)) <= UNIT_TOLERANCE else None


def unit_hint(factor: float) -> str:
    times = figure(max(factor, 1 / factor))
    return f"That is close to a factor of {times}: check that the unit has not changed."


def _finding(shift: Any, track: Track, alone: bool) -> Finding:
    size = abs(shift.observed - shift.expected)
    message = (
        f"{track.subject(shift.series)} were {against(shift.observed, shift.expected)} "
        f"{during(shift.last_month, shift.months)}, {about(size, track.unit)}."
    )
    factor = unit_factor(shift.observed, shift.expected)
    rule = "surprise" if shift.months == 1 else "bias"
    # Demand does rise or fall tenfold.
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
    if abs(shift.rest_observed / shift.rest_expected - 1) > OFF_TRACK:
        return f"Other {track.members} together were {against(shift.rest_observed, shift.rest_expected)}."
    return f"Other {track.members}{'' if alone else ', taken together,'} are on track."
