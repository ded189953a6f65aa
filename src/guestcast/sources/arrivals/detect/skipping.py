"""The rows and columns that are no monthly counts: rates, running totals and plans.

Words decide only where they cannot be a name, as `Rolling Hills` can. Otherwise the figures must agree.
"""

import re
from collections.abc import Collection, Iterator

import numpy as np

from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.detect import measure_labels as labels
from guestcast.sources.arrivals.detect.rates import are_shares_or_ranks, look_like_rates, rates_among_counts
from guestcast.sources.arrivals.detect.units import lists_units
from guestcast.sources.arrivals.fields import MOST_LABELS, Field
from guestcast.sources.arrivals.layout import (
    ADJUSTED,
    AUXILIARY,
    COMPARISONS,
    RATES,
    TWELVE_MONTHS,
    UNFINISHED,
    YEAR_TO_DATE,
    Skip,
)
from guestcast.sources.arrivals.read.calendar import Calendar
from guestcast.sources.arrivals.read.remarks import PARTIAL, flag_of_note
from guestcast.sources.arrivals.read.tables import Selection
from guestcast.sources.cells.periods import read_periods
from guestcast.vocabulary import RATE

NOT_COUNTS = {
    AUXILIARY: words.AUXILIARY,
    RATES: RATE,
    YEAR_TO_DATE: words.CUMULATIVE,
    TWELVE_MONTHS: words.ROLLING,
    ADJUSTED: words.ADJUSTED,
    COMPARISONS: words.NOT_ACTUAL,
}
# Any other label this short may be a place: SA is South Australia, YE is Yemen and Var is in France.
PLAIN_ABBREVIATIONS = ("yoy", "ytd", "chg", "avg", "pct", "mom", "cum", "adr")
MOST_SUBHEADINGS = 4  # labels that repeat under each market, such as number, share and change


def may_say(text: str, reason: str) -> bool:
    """Whether a text has a word for the `reason`, and is no code of a place."""
    is_code = re.fullmatch("[A-Za-z]{1,3}", text) and text.lower() not in PLAIN_ABBREVIATIONS
    return NOT_COUNTS[reason](text) and not is_code


def says(text: str, reason: str, siblings: Collection[str], among_names: bool = False) -> bool:
    """Whether a text's word for the `reason` is no part of a name. `siblings` are identifiers beside it."""
    return (
        (not among_names and NOT_COUNTS[reason](words.ALSO_IN_NAMES.removed_from(text)))
        or labels.says_only(text, words.ANY_FIGURE)
        or labels.identifier(words.ANY_FIGURE.removed_from(text))
        in siblings  # `Japan rolling` beside `Japan`
    )


def _open_fields(selection: Selection, source: Source) -> list[Field]:
    """The fields whose labels may be skipped: not a plain table's, nor those that the settings choose."""
    is_plain = any(words.is_series_column(field.title) for field in selection.fields)
    return [
        field
        for field in (selection.month, *selection.fields)
        if not words.is_series_column(field.title) and not (is_plain and labels.states_measures(field))
        if not field.is_among(source.keep) and not (field.axis == "columns" and source.value_columns)
    ]


def skips_by_words(selection: Selection, source: Source) -> Iterator[Skip]:
    """Yield what labels call growth, shares, running totals or plans. A ratio among measures is kept."""
    measures = labels.measure_field(selection.fields)
    counts = [one for one in measures.labels if not labels.read_label(one).is_ratio] if measures else []
    for field in _open_fields(selection, source):
        for reason in NOT_COUNTS:
            called = _called(selection, field, reason)
            is_whole = len(called) == len(field.labels)
            is_stated = reason == YEAR_TO_DATE and source.cumulative is not None
            if not called or (is_whole and (reason == ADJUSTED or is_stated or field.role == "heading")):
                continue  # with nothing beside them they are the figures, or are judged with the titles
            chosen = {field.title: called}
            if reason == RATES and measures is field:
                chosen = {field.title: [label for label in called if label in counts]}
            elif reason == RATES and measures and measures.axis == field.axis and lists_units(field):
                chosen[measures.title] = counts
            yield Skip(reason, chosen)
        # Budget is also a class of hotel, and LY is Libya, but not beside `Actual` or `2024`.
        if (planned := list(filter(words.PLAN, field.labels))) and any(map(words.ACTUAL, field.labels)):
            yield Skip(COMPARISONS, {field.title: planned})
        if (bounds := list(filter(words.BOUND, field.labels))) and any(map(words.CENTRAL, field.labels)):
            yield Skip(AUXILIARY, {field.title: bounds})
        if field is not selection.month and (partial := _parts_of_months(field)):
            yield Skip(UNFINISHED, {field.title: partial})
        if field is not selection.month and field.axis == "columns" and (base_years := _of_one_year(field)):
            yield Skip(COMPARISONS, {field.title: base_years})


def _parts_of_months(field: Field) -> list[str]:
    """The labels such as `Partial` among statuses. Beside `Full`, that may be a kind of board."""
    if words.PERHAPS_FLAG(field.title) or any(map(words.WHOLE_MONTH, field.labels[:MOST_LABELS])):
        return [label for label in field.labels if flag_of_note(label) == PARTIAL]
    return []


def _of_one_year(field: Field) -> list[str]:
    """The headings that repeat another for a year of comparison, as `Arrivals 2019` does `Arrivals`."""
    siblings = set(map(labels.identifier, field.labels)) - {""}
    stems = {label: re.sub(r"(?<!\d)(?:19|20)\d\d(?!\d)", "", label) for label in field.labels}
    return [label for label, stem in stems.items() if stem != label and labels.identifier(stem) in siblings]


def _called(selection: Selection, field: Field, reason: str) -> list[str]:
    """The field's labels that stand for figures of the `reason`'s kind."""
    test, lists_kinds = NOT_COUNTS[reason], words.UNIT(field.title)
    called = [label for label in field.labels if (test(label) if lists_kinds else may_say(label, reason))]
    if not called:
        return []
    if field is selection.month:  # `Avg` is Serbian for August, if no other label is
        months = dict(zip(field.labels, (period[:2] for period in read_periods(field.labels)), strict=True))
        only = {one for one in called if months[one][1] and list(months.values()).count(months[one]) == 1}
        return [label for label in called if not (label in only and label.isalpha())]
    borne_out = set(np.array(field.labels)[look_like_rates(selection, field)]) if reason == RATES else set()
    if reason == RATES and field.role == "heading":  # `Arrivals and growth` may head a mixture
        return [label for label in called if label in borne_out]
    is_down = field.axis == "rows" and selection.table.month_column is not None
    among_names = (words.NAMING if is_down else words.BUSINESS)(field.title) and not words.INDICATOR(
        field.title
    )
    siblings = set(map(labels.identifier, field.labels))
    return [label for label in called if label in borne_out or says(label, reason, siblings, among_names)]


def skips_by_figures(
    selection: Selection, calendar: Calendar, known: list[str], source: Source
) -> Iterator[Skip]:
    """Yield the rates under unknown words, in the one field that has both rates and counts.

    `known` were rates in the source's last file. One month's figures would be too few to show it again.
    """
    measures, varying = (
        labels.measure_field(selection.fields),
        [one for one in selection.fields if one.labels[1:]],
    )
    has_units = any(map(lists_units, varying))
    varying = [field for field in varying if not lists_units(field)]
    judged = [field for field in _open_fields(selection, source) if field in varying]
    for field in judged:
        if again := [label for label in known if label in field.labels]:
            yield Skip(RATES, {field.title: again})
    for field in judged:
        is_subheading = (
            len(varying) > 1 and len(field.labels) <= MOST_SUBHEADINGS and not words.SERIES(field.title)
        )
        # Among several measures or units, a fraction may be money or the ratio of two others.
        is_mixed = field is measures and (
            len(labels.measures_named(field)) > 1 or words.INDICATOR(field.title)
        )
        rates = rates_among_counts(selection, field, is_subheading, by_sign_alone=is_mixed or has_units)
        if is_subheading:
            rates |= [are_shares_or_ranks(selection, field, label, calendar) for label in field.labels]
        if field is measures:
            rates &= [not labels.read_label(label).measure for label in field.labels]
        if rates.any():
            yield Skip(RATES, {field.title: np.array(field.labels)[rates].tolist()})
            return
