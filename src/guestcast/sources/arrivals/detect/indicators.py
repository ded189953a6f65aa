"""Labels that are measures, though no word says so. Taken for series, they would be added up."""

from collections.abc import Collection
from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
from babel import Locale

from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.detect.kinds import FEWEST_FIGURES, MOST_PARTS_TRIED, factor_between
from guestcast.sources.arrivals.detect.measure_labels import measure_field, names_several_measures
from guestcast.sources.arrivals.fields import Field
from guestcast.sources.arrivals.read.tables import Selection
from guestcast.sources.cells.month_names import LANGUAGES
from guestcast.vocabulary import REST, TOTAL, folded

CELLS_SAMPLED = 500
# Guests and their nights: never fewer nights, a usual stay, and logarithms that correlate this well.
SHORTEST_STAY, LONGEST_STAY, IN_STEP = 1.1, 15, 0.9
MOST_COUNTS = 4  # among more columns, two markets may well keep step


def find_indicator_field(selection: Selection, known: Collection[str], source: Source) -> str | None:
    """Return the title of a field that lists measures, where neither its title nor its words show it.

    That is a column headed `Series` that names measures, unless the table is a plain one; a field of labels
    `known` from the last file; or one whose figures are related as those of guests and nights are.
    """
    fields = selection.fields
    if source.measure or measure_field(fields):
        return None
    naming = [field for field in fields if field.axis == "rows" and field.role == "label"]
    for field in (field for field in fields if not field.is_among(source.series_columns)):
        if words.is_series_column(field.title):
            if (selection.month.axis == "columns" or len(naming) != 1) and names_several_measures(field):
                return field.title
        elif (
            field.role == "label"
            and field.labels[1:]
            and (set(field.labels) <= set(known) or _are_related(selection, field))
        ):
            return field.title
    return None


def _are_related(selection: Selection, field: Field) -> bool:
    """Whether one label's figures are the quotient of two others', or two could be guests and nights."""
    if len(field.labels) > MOST_PARTS_TRIED or words.SERIES(field.title):
        return False
    sheet, averages, counts = selection.sheet, [], []
    for label in field.labels:
        codes = selection.codes(field.axis, field.has([label])).ravel()[:CELLS_SAMPLED]
        digits = sheet.parts.digits.take(codes).reset_index(drop=True)
        if sheet.small_fraction[codes].sum() > sheet.has_digits[codes].sum() / 2:
            averages.append(pd.to_numeric(digits.str.replace(",", "."), errors="coerce"))
        else:
            counts.append(pd.to_numeric(digits.str.replace(r"\D", "", regex=True), errors="coerce"))
    pairs = list(permutations(counts, 2))
    return any(
        np.nanmedian(average) > 1 and factor_between(*average.align(above / below)) == 1  # a share is below 1
        for average in averages
        for above, below in pairs
    ) or (
        len(counts) <= MOST_COUNTS
        and any(_could_be_nights(*pair) for pair in pairs)
        and _are_unknown_words(field, selection.month)
    )


def _could_be_nights(nights: pd.Series, guests: pd.Series) -> bool:
    both = pd.DataFrame({"nights": nights, "guests": guests}).query("nights > 0 and guests > 0")
    if len(both) < FEWEST_FIGURES or both.nunique().min() == 1:
        return False
    stay = both.nights / both.guests
    is_usual = stay.min() >= 1 and SHORTEST_STAY <= stay.median() <= LONGEST_STAY
    return bool(is_usual and np.corrcoef(np.log(both.to_numpy().T))[0, 1] >= IN_STEP)


def _are_unknown_words(field: Field, month: Field) -> bool:
    """Whether labels are no markets, and in a language whose words for guests and nights may be unknown."""
    is_foreign = not "".join(field.labels).isascii() or (
        month.titled and not (words.MONTH | words.TIME | words.YEAR | words.NAMING)(month.title)
    )
    if not is_foreign or words.NAMING(field.title) or any(map(TOTAL | REST, field.labels)):
        return False
    return _countries().isdisjoint(map(folded, field.labels))


@cache
def _countries() -> set[str]:
    languages = ["en", "ja", "ko", "vi", "zh_Hant", *LANGUAGES.split()]
    return {folded(name) for language in languages for name in Locale.parse(language).territories.values()}
