"""Which labels name a series? The fewest that tell it apart, so that names outlast descriptions."""

import re

import numpy as np

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import MOST_LABELS, Field
from guestcast.sources.arrivals.layout import UNSTATED
from guestcast.sources.arrivals.read.naming import Coverage, is_coded
from guestcast.vocabulary import folded

# A second figure for a month is a slip if it is this rare, and a new series if it lasts this long.
RARE_SHARE, LASTING_MONTHS = 1 / 8, 3
MARKED = {
    stage: re.compile(rf"^\W*(?:{text})(?: (?:figures|data))?(?:\W+|_|$)|[\s_,(\[-]+(?:{text})[)\]]?$")
    for stage, text in words.STAGES.items()
}


def find_stages(fields: list[Field]) -> dict[str, dict[str, tuple[int, str]]]:
    """Return the labels such as `Arrivals (provisional)`, which are releases of one series, by field."""
    stages = {}
    for field in fields:
        if words.is_series_column(field.title) or len(field.labels) > MOST_LABELS:
            continue
        split = {label: _split(label) for label in field.labels}
        rests = [rest for _, rest in split.values()]
        # `Final Approach Inn` is a name: a stage stands alone, or beside words that another label has too.
        stages[field.title] = {
            label: (stage, rest)
            for label, (stage, rest) in split.items()
            if stage != UNSTATED and (not rest or rests.count(rest) > 1)
        }
    return {title: staged for title, staged in stages.items() if staged}


def _split(label: str) -> tuple[int, str]:
    plain = folded(label)
    for stage, pattern in MARKED.items():
        if match := pattern.search(plain):
            text = label if len(plain) == len(label) else plain
            return stage, (text[: match.start()] + text[match.end() :]).strip()
    return UNSTATED, label


def find_key(fields: list[Field], coverage: Coverage) -> list[Field]:
    """Return the fields that name the series: what is left when each that can be spared has gone."""
    key = [field for field in fields if len(field.labels) > 1 or words.is_series_column(field.title)]

    def without(field: Field) -> list[Field]:
        return [one for one in key if one is not field]

    def is_spare(field: Field) -> bool:
        names_alone = field.role == "label" and not any(one.role != "heading" for one in without(field))
        lists_names = words.SERIES(field.title) or not field.titled
        if words.is_series_column(field.title) or (names_alone and lists_names):
            return False
        if coverage.merges_safely(key, without(field), allow_repeats=field.role == "heading"):
            return True
        refines = coverage.count([field]) == coverage.count(key)  # as towns do regions, however new they are
        return not names_alone and not refines and _clash_rarely(coverage, without(field))

    def dispensability(field: Field) -> tuple[object, ...]:
        """Headings go first, then numbers that are not called codes, then what leaves the fewest series."""
        place = fields.index(field)
        is_figure = field.role == "code" and not words.CODE(field.title)
        return (
            field.role == "heading",
            is_figure,
            -coverage.count(without(field)),
            is_coded(field),
            not words.SERIES(field.title),
            -len(field.labels),
            not "".join(field.labels).isascii(),
            place if field.axis == "rows" else -place,
        )

    while spare := next(
        (field for field in sorted(key, key=dispensability, reverse=True) if is_spare(field)), None
    ):
        key = without(spare)
    return key or _lone_name(fields)


def _clash_rarely(coverage: Coverage, fields: list[Field]) -> bool:
    """Whether these fields tell every series apart but for an odd month.

    A field that settles such months, as `entered by` may, would hide a duplicate behind two series.
    """
    series, clashes = coverage.series(fields)[coverage.combination], coverage.places(fields).duplicated()
    are_rare = np.bincount(series, clashes) <= RARE_SHARE * np.bincount(series)
    return len(np.unique(coverage.month[clashes])) < LASTING_MONTHS and bool(are_rare.all())


def _lone_name(fields: list[Field]) -> list[Field]:
    """What to call a table's only series."""
    constant = [one for one in fields if len(one.labels) == 1 and one.labels[0] and one.role != "heading"]
    named = [field for field in constant if words.SERIES(field.title) and not words.UNIT(field.title)]
    headed = [field for field in constant if not field.titled and not words.VALUE(field.labels[0])]
    only = [field for field in constant if field.axis == "rows"]
    return (named or (only if len(only) == 1 else []) or headed)[-1:]
