"""How a table writes its figures: its decimal mark, and whether a dash is a zero or unknown."""

from itertools import pairwise

import numpy as np
import pandas as pd

from guestcast.settings.reading import DecimalMark
from guestcast.sources.arrivals.fields import AXES
from guestcast.sources.arrivals.layout import TableLayout
from guestcast.sources.arrivals.read.calendar import month_labels
from guestcast.sources.arrivals.read.records import DASH
from guestcast.sources.arrivals.read.tables import Selection
from guestcast.sources.cells.ambiguity import AmbiguityError
from guestcast.sources.cells.numbers import settle_decimal
from guestcast.vocabulary import TOTAL

# Under a grand total, each level of subtotals counts every figure once more.
LEVELS = (1, 2, 3)


def settle_conventions(selection: Selection, table: TableLayout) -> None:
    """Fill in what the layout leaves open and the table's cells prove. What is ambiguous is refused."""
    if not selection.codes().size:
        return
    if not table.decimal:
        table.decimal, table.column_decimals = _decimals(selection)
    table.date_order = table.date_order or month_labels(selection, None)[1]
    table.dash_is_zero = table.dash_is_zero or _totals_prove_zeros(selection, table.decimal)


def _decimals(selection: Selection) -> tuple[DecimalMark | None, dict[int, DecimalMark | None]]:
    """The table's decimal mark, if a cell has one; or each column's, if they cannot agree."""
    table, sheet, codes = selection.table, selection.sheet, selection.codes()
    columns = table.values[selection.kept["columns"]].tolist()

    def settled(cells: np.ndarray, where: str) -> DecimalMark | None:
        return settle_decimal(sheet.parts.take(pd.unique(cells.ravel())), sheet.grid.delimiter, where)

    try:
        # The growth rates beside the counts are the best evidence of how the publisher writes numbers.
        return settled(sheet.grid.codes[np.ix_(table.data, table.values)], sheet.where), {}
    except AmbiguityError:
        if table.month_row is not None or len(columns) == 1:
            return settled(codes, sheet.where), {}
    marks = {
        column: settled(codes[:, place], sheet.column_name(column)) for place, column in enumerate(columns)
    }
    return marks[columns[0]], marks if len(set(marks.values())) > 1 else {}


def _totals_prove_zeros(selection: Selection, decimal: DecimalMark | None) -> bool:
    """Whether most of a table's dashes stand among figures that add up to a total without them."""
    table, sheet = selection.table, selection.sheet
    if not sheet.grid.texts.str.fullmatch(DASH).any():
        return False
    used = {axis: np.flatnonzero(selection.kept[axis] | selection.longer[axis]) for axis in AXES}
    codes = sheet.grid.codes[np.ix_(table.data[used["rows"]], table.values[used["columns"]])]
    cells, positions = sheet.read_figures(codes, decimal)
    values, dashes = cells.value.to_numpy()[positions], cells.text.str.fullmatch(DASH).to_numpy()[positions]
    # A month or a market with no figure at all says nothing either way.
    dashes &= (values > 0).any(axis=0) & (values > 0).any(axis=1)[:, None]
    proved = np.zeros_like(dashes)
    for axis, figures, marks in zip(AXES, (values, values.T), (proved, proved.T), strict=True):
        over_time, is_total = axis == selection.month.axis, selection.longer[axis].copy()
        for field in selection.fields:
            if field.axis == axis and field.role != "heading" and not over_time:
                is_total |= field.where(TOTAL)
        marks |= _adding_up(figures, is_total[used[axis]], over_time)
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
