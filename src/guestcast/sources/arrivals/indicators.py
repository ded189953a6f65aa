"""Labels that are indicators, though no heading says so. Taken for series, they would be added up."""

from collections.abc import Collection
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.kinds import MOST_PARTS_TRIED, factor_between
from guestcast.sources.arrivals.lines import Line
from guestcast.sources.arrivals.measure_labels import measure_line, names_several_measures
from guestcast.sources.arrivals.skipping import Skips
from guestcast.sources.cells.headers import name_key

CELLS_SAMPLED = 500


def with_indicators(
    skips: Skips, months: Line, lines: list[Line], layout: Layout, remembered_labels: Collection[str]
) -> list[Line]:
    """Return the lines, with one that turns out to list measures under the title `indicator`.

    That is a column headed `Series` that names measures, unless the table is a plain one; or a line in any
    language in which one label's figures are another's over a third's, as nights per guest are.
    """
    if layout.measure or measure_line(lines):
        return lines
    naming = [line for line in lines if line.axis == "rows" and line.role == "label"]
    is_plain = months.axis == "rows" and len(naming) == 1
    for line in lines:
        if name_key(line.title) in map(name_key, layout.series_columns or ()):
            continue
        if words.is_series_column(line.title):
            lists_measures = not is_plain and names_several_measures(line)
        else:
            is_familiar = len(line.labels) > 1 and all(label in remembered_labels for label in line.labels)
            lists_measures = line.role == "label" and (is_familiar or _holds_an_average(skips, line))
        if lists_measures:
            return [replace(line, title="indicator") if one is line else one for one in lines]
    return lines


def _holds_an_average(skips: Skips, line: Line) -> bool:
    """Whether one label's figures are the quotient of two others', and above 1, as a share never is."""
    if len(line.labels) > MOST_PARTS_TRIED or words.SERIES(line.title):
        return False
    sheet, averages, counts = skips.table.sheet, [], []
    for number in range(len(line.labels)):
        codes = skips.codes(line.axis, line.at == number).ravel()[:CELLS_SAMPLED]
        digits = sheet.parts.digits.take(codes).reset_index(drop=True)
        if sheet.small_fraction[codes].sum() > sheet.has_digits[codes].sum() / 2:
            averages.append(pd.to_numeric(digits.str.replace(",", "."), errors="coerce"))
        else:
            counts.append(pd.to_numeric(digits.str.replace(r"\D", "", regex=True), errors="coerce"))
    return any(
        np.nanmedian(average) > 1 and factor_between(*average.align(above / below)) == 1
        for average in averages
        for above, below in permutations(counts, 2)
    )
