"""Telling the labels that say what is counted (arrivals, nights) from the names of markets."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from guestcast.measures import BREAKDOWN, NAMED_BY, PEOPLE, standard_name
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.detect.units import UNIT_WORDS, lists_units, unit_in, without_unit
from guestcast.sources.arrivals.fields import MOST_LABELS, Field
from guestcast.sources.arrivals.read.tables import Table
from guestcast.vocabulary import AVERAGE, CHANGE_OR_SHARE, TOTAL, Words, folded, spaced

MOST_UNKNOWN_INDICATORS = 30
FILLERS = re.compile(r"(?i)\b(?:number|num|no\.|no(?= of)|of|from)(?!\w)|\(\s*\)")
# What may stand beside a measure's word in a label that names nothing else.
UNSPECIFIC = TOTAL | PEOPLE | words.GENERIC
RATIO_WORDS = words.ANY_MEASURE | AVERAGE


class MeasureLabel(NamedTuple):
    """`Foreign nights` is the measure "nights" with the rest "Foreign". A name has the measure ""."""

    measure: str
    rest: str
    is_ratio: bool = False


@lru_cache(4 * MOST_LABELS)
def read_label(label: str) -> MeasureLabel:
    """Return what a label would say if it named a measure. `measure_field` decides whether it does."""
    label = without_unit(label)
    if CHANGE_OR_SHARE(label):
        return MeasureLabel("", label)
    if AVERAGE(label):
        return MeasureLabel(identifier(label), "", is_ratio=True)
    if not (measure := standard_name(label)):
        return MeasureLabel("", label)
    label = spaced(label)
    plain = folded(label)
    match = NAMED_BY[measure].pattern.search(plain) or PEOPLE.pattern.search(plain)
    start, end = match.span() if match else (0, len(plain))
    text = label if len(plain) == len(label) else plain
    rest = " ".join(FILLERS.sub(" ", f"{text[:start]} {text[end:]}").split()).strip(" -,:/")
    return MeasureLabel(measure, "" if any(unit_in(rest)) and says_only(rest, UNIT_WORDS) else rest)


def identifier(label: str) -> str:
    """Return a label as the name of a measure: `length_of_stay`."""
    return re.sub(r"\W+", "_", label.lower()).strip("_")


def says_only(label: str, known: Words) -> bool:
    """Whether a label has no word that could be a name, beside the `known` ones."""
    return not re.search(r"[^\W\d]", UNSPECIFIC.removed_from(known.removed_from(label)))


def names_only_a_measure(label: str) -> bool:
    """Whether a label says what is measured and names nobody: `Hotel nights`, but not `Arabian Nights`."""
    measure, rest, is_ratio = read_label(label)
    if is_ratio:
        return AVERAGE(words.ALSO_IN_NAMES.removed_from(label)) or says_only(label, RATIO_WORDS)
    return bool(measure) and says_only(BREAKDOWN.sub("", rest), words.GENERIC)


def measure_in_title(title: str) -> str | None:
    """Return the one measure that a title such as `Overnight stays by country, 2024` names, or None."""
    subject = re.sub(r"(?i)^table \S+|[\W_]*\d{4}\b", "", BREAKDOWN.sub("", without_unit(title))).strip()
    measure, rest, is_ratio = read_label(subject)
    if is_ratio:  # `Average` alone, or `Arrivals and average stay`, may head a table of counts
        is_specific = re.search(r"\w", words.ANY_AVERAGE.removed_from(subject))
        is_one = says_only(subject, RATIO_WORDS) and not re.search(r"\band\b|[,&]", subject)
        return measure if is_specific and is_one else None
    return measure if measure and says_only(rest, TOTAL) else None


def ratio_in_title(title: str) -> str | None:
    """Return the one ratio that a title or a sheet's name such as `Average stay` names, or None."""
    name = measure_in_title(title)
    return None if name in NAMED_BY else name


def ratio_of(table: Table) -> str | None:
    """Return the ratio that a table's sheet or nearest title names, such as "average_stay", or None."""
    return ratio_in_title(table.sheet.grid.sheet) or ratio_in_title(table.caption)


def measure_field(fields: list[Field]) -> Field | None:
    """Return the field whose labels tell measures apart, or name the only one. None if there is none."""

    def merit(field: Field) -> tuple[int, bool, bool]:
        return len(measures_named(field)), len(field.labels) > 1, field.role != "heading"

    stated = (field for field in fields if states_measures(field))
    return next(stated, None) or max(filter(_lists_measures, fields), key=merit, default=None)


def known_labels(field: Field) -> dict[str, list[str]]:
    """Return the measure and the series' name of each label in a field of measures that names a known one."""
    read = {label: read_label(label) for label in field.labels}
    alone = {read[label].measure for label in read if names_only_a_measure(label)}
    is_indicator, shared = words.INDICATOR(field.title), shared_rests(field)
    certain = alone | {one.measure for one in read.values() if one.rest in shared}
    found = {
        label: one
        for label, one in read.items()
        if one.measure and (one.is_ratio or is_indicator or one.measure in certain or not alone)
    }
    # `Domestic visitors` and `Foreign visitors` stay whole where no other count stands beside them.
    counts = [one for one in found.values() if not one.is_ratio]
    if len(counts) > len(measures_named(field)) == 1 and all(one.rest for one in counts):
        return {label: [one.measure, label if one.rest else ""] for label, one in found.items()}
    # Beside a bare `Arrivals`, `Room revenue` is not the revenue of a market called Room.
    each_once = len({one.measure for one in found.values()}) == len(found)
    rests = {one.rest for one in found.values()}
    keeps_rests = not each_once or (len(rests) == 1 and len(alone) < len(found))
    return {label: [one.measure, one.rest if keeps_rests else ""] for label, one in found.items()}


def states_measures(field: Field) -> bool:
    """Whether each label is a measure by the field's title. In SDMX, `MEASURE` holds codes."""
    return field.title.lower() in ("measure", "metric") and field.title != "MEASURE"


def measures_named(field: Field) -> set[str]:
    """Return the flows and stocks that a field's labels speak of."""
    return {label.measure for label in map(read_label, field.labels) if not label.is_ratio} - {""}


def shared_rests(field: Field) -> set[str]:
    """Return the words that stand beside two measures, as `Foreign` does beside arrivals and nights."""
    rests = Counter(rest for measure, rest, _ in set(map(read_label, field.labels)) if measure and rest)
    return {rest for rest, count in rests.items() if count > 1}


def _lists_measures(field: Field) -> bool:
    if words.is_series_column(field.title) or len(field.labels) > MOST_LABELS or lists_units(field):
        return False
    labels = [label for label in field.labels if label and not CHANGE_OR_SHARE(label)]
    named = [read_label(label) for label in labels if read_label(label).measure]
    if words.INDICATOR(field.title):
        return bool(named) or 1 < len(labels) <= MOST_UNKNOWN_INDICATORS
    if not named or words.BUSINESS(field.title):
        return False
    alone = [read_label(label) for label in labels if names_only_a_measure(label)]
    counts = {one.measure for one in alone if not one.is_ratio}
    if len(counts) > 1 or names_several_measures(field) or shared_rests(field):
        return True
    if words.NAMING(field.title):
        return False
    return _qualifies_several_measures(labels, counts) or _has_one_measure(field, labels, named, alone)


def _qualifies_several_measures(labels: list[str], certain: set[str]) -> bool:
    """Whether most labels are measures with words of their own: `Registered guests`, `Paid nights`.

    They could be names, such as `Arabian Nights`, so one must be `certain` or end in lower case, as names do
    not. A label with a number, such as `4 or more nights`, is a class of visitors.
    """
    named = [label for label in labels if standard_name(label) and not re.search(r"\d", without_unit(label))]
    is_prose = bool(certain) or any(without_unit(label).split()[-1].islower() for label in named)
    return is_prose and len(named) >= len(labels) / 2 and len(set(map(standard_name, named))) > 1


def names_several_measures(field: Field) -> bool:
    """Whether at least half of the labels name nothing but a measure, and not all the same one."""
    labels = [label for label in field.labels[:MOST_LABELS] if label and not CHANGE_OR_SHARE(label)]
    alone = [read_label(label).measure for label in labels if names_only_a_measure(label)]
    return len(set(alone)) > 1 and len(alone) >= len(labels) / 2


def _has_one_measure(
    field: Field, labels: list[str], named: list[MeasureLabel], alone: list[MeasureLabel]
) -> bool:
    """Whether a field's labels, of which `named` speak of a measure and `alone` of nothing else, name one."""
    has_bare = any(not one.is_ratio and (not one.rest or TOTAL(one.rest)) for one in alone)
    if field.role == "heading":
        return has_bare and len(labels) > 1
    if len(named) == len(labels):
        is_same = len({one.measure for one in named}) == 1 and not named[0].is_ratio
        return len(alone) > len(labels) / 2 or (is_same and field.axis == "columns")  # `Japan nights`
    # Beside a bare `Total`, `Tourists` and `Residents` are its parts.
    if any(TOTAL(label) and says_only(label, TOTAL) and not read_label(label).measure for label in labels):
        return False
    arrivals = sum(map(NAMED_BY["arrivals"], labels))  # `Air arrivals` and `Sea arrivals`, beside `Flights`
    return has_bare or (arrivals > 1 and arrivals >= len(labels) / 2)
