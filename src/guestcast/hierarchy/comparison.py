"""How a supposed total compares with the sum of its supposed parts."""

from dataclasses import dataclass

import numpy as np

MONTHS_COMPARED = 36
# The share of months in which a publisher's total may be a mistake or an estimate.
SHARE_OF_OUTLIERS = 0.1
# Parts that miss their total by more than this are not known to be its parts from the values alone.
NEAR = 0.05
# Estimates that were weighted or adjusted apart still agree within this share.
CLOSE = 0.004
# Parts often fall short, but a series that takes them over the total is no part of it.
COST_OF_EXCESS = 50
MONTHS_TO_PROVE_EXACT, MONTHS_TO_PROVE_NEAR = 6, 18
ROUNDING_UNITS = 10.0 ** np.arange(-3, 4)
# The rounding errors of n parts mostly cancel, and stay within this many units times the root of n.
ROUNDING_PER_ROOT = 1.2
# A small gap is real if it is this many times as often above zero as below, and in this share of months.
SHORT_OVER_EXCESS_MONTHS, SHARE_OF_SHORT_MONTHS = 10, 0.8
# The parts' shares must move this many times as much as their sum does, and as rounding would move them.
MOVES_OVER_SUM, MOVES_OVER_ROUNDING = 8, 3


def rounding_units(values: np.ndarray) -> np.ndarray:
    """Return the largest power of ten that each figure is a multiple of, and 0 for zero and NaN."""
    steps = values[:, None] / ROUNDING_UNITS
    largest = np.where(np.abs(steps - steps.round()) < 1e-6, ROUNDING_UNITS, 1e-6).max(axis=1)
    return largest * (np.abs(values) > 0)


def rounding_allowance(total: np.ndarray, summed: np.ndarray, count: int) -> np.ndarray:
    """Return how far rounding alone can put a total from the sum of `count` parts, month by month."""
    units = np.maximum(rounding_units(total), rounding_units(summed))
    # One figure in ten ends in a zero by chance, so a unit must hold for three months together.
    padded = np.pad(np.where(units > 0, units, np.inf), 2, "reflect")
    runs = np.minimum.reduce([padded[:-2], padded[1:-1], padded[2:]])
    runs[np.isinf(runs)] = 0
    unit = np.maximum.reduce([runs[:-2], runs[1:-1], runs[2:]])
    return unit * np.minimum((count + 1) / 2, ROUNDING_PER_ROOT * np.sqrt(count + 1)) + 1e-9 * np.abs(total)


def falls_short(total: np.ndarray, summed: np.ndarray, count: int) -> bool:
    """Whether the parts ever leave more of the total uncovered than rounding explains."""
    known = np.isfinite(total - summed)
    if not known.any():
        return False
    total, summed = total[known], summed[known]
    gap = (total - summed).round(6)
    # Rounding errs both ways, so even a small gap is real if it is usual, or lies in exact counts.
    in_counts = len(gap) >= MONTHS_TO_PROVE_NEAR and (gap[rounding_units(total) == 1] > 0).any()
    is_one_sided = SHORT_OVER_EXCESS_MONTHS * (gap < 0).sum() <= (gap > 0).sum()
    if is_one_sided and (in_counts or np.mean(gap > 0) > SHARE_OF_SHORT_MONTHS):
        return True
    # Twice the allowance, because it has to hold in every month of a long history.
    return bool((gap > 2 * rounding_allowance(total, summed, count)).any())


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`."""

    months: int
    shortfall: float  # the usual gap, as a share of the total; below zero where the parts are larger
    miss: float  # the size of the gap as a share of the total, with any excess counting for more
    exact: bool  # but for rounding and the odd outlier
    fits: bool  # the parts do not exceed the total
    close: bool  # exact, or as near as figures that were estimated apart come
    cancelling: float  # how many times as much the parts' shares move as their sum: about 1 by chance

    @property
    def moves_cancel(self) -> bool:
        """Whether the parts' shares move while their sum holds."""
        return self.cancelling > MOVES_OVER_SUM

    @property
    def is_identity(self) -> bool:
        """Whether the sum has been exact for longer than chance allows."""
        return self.exact and self.months >= MONTHS_TO_PROVE_EXACT

    @property
    def proves(self) -> bool:
        """Whether the values show a total, with no help from its name, and after a search for its parts."""
        return self.proves_alone and (self.close or self.months >= MONTHS_TO_PROVE_NEAR)

    @property
    def proves_alone(self) -> bool:
        """The same where only one set of parts was tried, which takes fewer months."""
        return self.moves_cancel and self.near and self.months >= MONTHS_TO_PROVE_EXACT

    @property
    def near(self) -> bool:
        """Whether the parts add up to the total, or fall short of it by NEAR at most."""
        return self.close or (self.fits and self.shortfall <= NEAR)

    @property
    def holds(self) -> bool:
        """Whether a series known to be a total can be the total of these parts."""
        return self.fits or self.shortfall >= -NEAR


def compare(total: np.ndarray, parts: np.ndarray, slices: int = 1, count: int = 0) -> Comparison:
    """Compare a total with its parts' sum, in the latest months in which it is above zero and all are known.

    Each month has a column for each of `slices`. `count` is the number of parts, if they come summed.
    """
    summed = parts.sum(axis=0)
    shared = np.flatnonzero((total > 0) & np.isfinite(summed))[-MONTHS_COMPARED * slices :]
    shared = shared[np.argsort(shared % slices, kind="stable")]
    if not len(shared):
        fits = not np.nansum(summed[total == 0])
        return Comparison(0, 0.0, 0.0, exact=False, fits=fits, close=False, cancelling=0)
    total, parts, summed = total[shared], parts[:, shared], summed[shared]
    gap, allowance = total - summed, rounding_allowance(total, summed, count or len(parts))
    return Comparison(
        months=len(shared),
        shortfall=float(np.median(gap / total)),
        miss=float((np.abs(gap) + COST_OF_EXCESS * (-gap - allowance).clip(min=0)).sum() / total.sum()),
        exact=bool(np.mean(np.abs(gap) > allowance) <= SHARE_OF_OUTLIERS),
        fits=bool(np.mean(-gap > allowance) <= SHARE_OF_OUTLIERS),
        close=bool(np.mean(np.abs(gap) > np.maximum(allowance, CLOSE * total)) <= SHARE_OF_OUTLIERS),
        cancelling=_cancelling(total, parts),
    )


def _cancelling(total: np.ndarray, parts: np.ndarray) -> float:
    # Series that all follow one curve add up by coincidence whenever their sizes do: 100, 200 and 300.
    if len(total) < 2 or len(parts) < 2:
        return 0
    moves = np.diff(parts / total, axis=1)
    of_parts = np.median(np.sqrt((moves**2).sum(axis=0)))
    of_sum = np.median(np.abs(moves.sum(axis=0)))
    rounding = np.median(rounding_units(total).clip(max=1) / total)
    return float(of_parts / (of_sum + 1e-15)) if of_parts > MOVES_OVER_ROUNDING * rounding else 0
