"""Labels that are indicators, though no heading says so. Taken for series, they would be added up."""

from collections.abc import Collection
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Field
from guestcast.sources.arrivals.kinds import MOST_PARTS_TRIED, factor_between
from guestcast.sources.arrivals.measure_labels import measure_field, names_several_measures
from guestcast.sources.arrivals.skipping import Skips

CELLS_SAMPLED = 500


def with_indicators(
    skips: Skips, months: Field, fields: list[Field], layout: Layout, remembered_labels: Collection[str]
) -> list[Field]:
    """Return the fields, with one that turns out to list measures under the title `indicator`.

    That is a column headed `Series` that names measures, unless the table is a plain one; or a field in any
    language in which one label's figures are another's over a third's, as nights per guest are.
    """
    if layout.measure or measure_field(fields):
        return fields
    naming = [field for field in fields if field.axis == "rows" and field.role == "label"]
    is_plain = months.axis == "rows" and len(naming) == 1
    for field in fields:
        if field.is_among(layout.series_columns):
            continue
        if words.is_series_column(field.title):
            lists_measures = not is_plain and names_several_measures(field)
        else:
            is_familiar = len(field.labels) > 1 and all(label in remembered_labels for label in field.labels)
            lists_measures = field.role == "label" and (is_familiar or _holds_an_average(skips, field))
        if lists_measures:
            return [replace(field, title="indicator") if one is field else one for one in fields]
    return fields


def _holds_an_average(skips: Skips, field: Field) -> bool:
    """Whether one label's figures are the quotient of two others', and above 1, as a share never is."""
    if len(field.labels) > MOST_PARTS_TRIED or words.SERIES(field.title):
        return False
    sheet, averages, counts = skips.table.sheet, [], []
    for number in range(len(field.labels)):
        codes = skips.codes(field.axis, field.at == number).ravel()[:CELLS_SAMPLED]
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
