"""A dash means zero to some publishers and unknown to others. A table's own totals can settle which."""

from itertools import pairwise

import numpy as np

from guestcast.settings.layout import DecimalMark
from guestcast.sources.arrivals.calendar import Calendar
from guestcast.sources.arrivals.fields import AXES, Axis
from guestcast.sources.arrivals.skipping import Skips
from guestcast.vocabulary import TOTAL

DASH = "[-–—－‐‑‒―−]|(?i:nil)"
# Under a grand total, each level of subtotals counts every figure once more.
LEVELS = (1, 2, 3)


def totals_prove_zeros(
    skips: Skips, calendar: Calendar, month_axis: Axis, decimal: DecimalMark | None
) -> bool:
    """Return whether most of a table's dashes stand among figures that add up to a total without them."""
    table, sheet = skips.table, skips.table.sheet
    if not sheet.grid.texts.str.fullmatch(DASH).any():
        return False
    used = {axis: np.flatnonzero(skips.kept[axis] | skips.longer[axis]) for axis in AXES}
    codes = sheet.grid.codes[np.ix_(table.data[used["rows"]], table.values[used["columns"]])]
    cells, positions = sheet.read_figures(codes, decimal)
    values, dashes = cells.value.to_numpy()[positions], cells.text.str.fullmatch(DASH).to_numpy()[positions]
    # A month or a market with no figure at all says nothing either way.
    dashes &= (values > 0).any(axis=0) & (values > 0).any(axis=1)[:, None]
    proved = np.zeros_like(dashes)
    for axis, figures, marks in zip(AXES, (values, values.T), (proved, proved.T), strict=True):
        is_total = skips.longer[axis].copy()
        for field in (field for field in calendar.fields if field.axis == axis and field.role != "heading"):
            is_total |= field.where(TOTAL) & (axis != month_axis)
        marks |= _adding_up(figures, is_total[used[axis]], over_time=axis == month_axis)
    return bool((proved & dashes).sum() > dashes.sum() / 2)


def _adding_up(values: np.ndarray, is_total: np.ndarray, over_time: bool) -> np.ndarray:
    """Mark the cells of each run of rows whose sum is the total just above or below it."""
    marks = np.zeros(values.shape, bool)
    edges = [-1, *np.flatnonzero(is_total), len(values)]
    for above, below in pairwise(edges):
        run = np.nan_to_num(values[above + 1 : below])
        totals = [values[row] for row in (above, below) if 0 <= row < len(values)]
        fits = [np.isclose(run.sum(axis=0), level * total, 1e-9) for total in totals for level in LEVELS]
        # A year's total so far says nothing of the months that are still to be reported.
        is_reported = np.cumsum(run[::-1], axis=0)[::-1] > 0 if over_time else True
        marks[above + 1 : below] = np.any(fits, axis=0) & is_reported
    return marks
