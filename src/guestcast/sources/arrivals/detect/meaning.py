"""What a file's figures mean: their stages, measures and series, and what a later file is held to."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.detect.arithmetic import with_kinds_shown
from guestcast.sources.arrivals.detect.measure_labels import read_label
from guestcast.sources.arrivals.detect.measures import find_measures
from guestcast.sources.arrivals.detect.units import COUNT, lists_units
from guestcast.sources.arrivals.fields import MOST_LABELS, Field, combinations
from guestcast.sources.arrivals.layout import UNSTATED, Layout
from guestcast.sources.arrivals.read.joining import Cells
from guestcast.sources.arrivals.read.naming import Coverage, is_coded, key_fields, with_measures, with_stages
from guestcast.sources.arrivals.read.tables import Table
from guestcast.sources.cells.periods import undated
from guestcast.vocabulary import Words, folded

SERIES_SAMPLED = 100
# Labels that change from release to release: dates, numbers, and a version as in `TOUR(1.0)`.
PASSING_LABEL = re.compile(r"(?<!\d)(?:19|20)\d\d|^[\d\W]*$")
PASSING_HEADING = words.ABOUT_THE_FILE | Words(whole="action|structure|(?:entered|prepared) by|author|file")
VERSION = re.compile(r"\([\d.]+\)$")
# A second figure for a month is a slip if it is this rare, and a new series if it lasts this long.
RARE_SHARE, LASTING_MONTHS = 1 / 8, 3
NO_NAME = words.VALUE | COUNT
MARKED = {
    stage: re.compile(rf"^\W*(?:{text})(?: (?:figures|data))?(?:\W+|_|$)|[\s_,(\[-]+(?:{text})[)\]]?$")
    for stage, text in words.STAGES.items()
}


def find_meaning(
    cells: Cells, ratios: list[str], layout: Layout, earlier: Layout, source: Source
) -> list[Field]:
    """Fill in the layout's stages, measures and key, and return the fields that name and describe series."""
    layout.stages, layout.key = _find_stages(cells.fields), source.series_columns or []
    cells = with_stages(cells, layout)
    find_measures(cells, ratios, layout, earlier, source)
    cells, measure = with_measures(cells, layout)
    if source.series_columns is None:
        coverage = Coverage(cells.records, measure)
        key = _find_key(coverage.tidied(cells.fields), coverage)
    else:
        key = key_fields(cells.fields, source.series_columns)
    layout.key = [field.title for field in key]

    for name in set(measure.texts[cells.records.combination[cells.records.percent]]):
        if layout.measures[name].kind == "ratio":
            layout.measures[name] = replace(layout.measures[name], unit="percent")
    settled = {name for name, one in earlier.measures.items() if one.parts or one.kind != "ratio"}
    is_plain = any(map(words.is_series_column, layout.key))
    figures = partial(_by_measure, cells, key, measure)
    layout.measures = with_kinds_shown(figures, layout.measures, settled, by_looks=not is_plain)
    # A ratio's unit follows from its parts', and may be known only once there are enough figures.
    layout.meaning = {
        f"the unit of {name}": one.full_unit
        for name, one in layout.measures.items()
        if one.full_unit and one.kind != "ratio"
    }
    return cells.fields


def _by_measure(cells: Cells, key: list[Field], measure: Field) -> pd.DataFrame:
    """The first series' figures by series and month, with a column for each measure."""
    series, records = combinations(key, cells.count), cells.records
    records = records[(series[records.combination] < SERIES_SAMPLED) & (records.month >= 0)]
    sample = records.assign(series=series[records.combination], measure=measure.texts[records.combination])
    return sample.pivot_table("value", ["series", "month"], "measure")


def meaning_of_columns(fields: list[Field], key: list[str], source: Source) -> dict[str, str]:
    """Return what each column of labels says of all the figures, as `Residence` may say only "Foreign".

    Nothing is said where the settings name the series, or where each file is meant to hold another part.
    """
    is_one_market = all(len(field.labels) == 1 for field in fields if field.title in key)
    if source.partial_files or source.series_columns is not None or is_one_market:
        return {}
    meaning = {}
    if not any(map(words.is_series_column, key)):
        meaning["the number of labels that name a series"] = str(len(key))
    for field in fields:
        if not field.titled or field.role != "label" or field.is_among(source.keep) or lists_units(field):
            continue
        label = VERSION.sub("", field.labels[0])
        is_lasting = not (PASSING_LABEL.search(label) or PASSING_HEADING(field.title))
        if len(field.labels) == 1 and field.title not in key and is_lasting and not read_label(label).measure:
            meaning[f'the only label under "{folded(field.title)}"'] = f'"{folded(label)}"'
    return meaning


def _find_stages(fields: list[Field]) -> dict[str, dict[str, tuple[int, str]]]:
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


def _find_key(fields: list[Field], coverage: Coverage) -> list[Field]:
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
    headed = [field for field in constant if not field.titled and not NO_NAME(field.labels[0])]
    only = [field for field in constant if field.axis == "rows"]
    return (named or (only if len(only) == 1 else []) or headed)[-1:]


def captions_of(tables: list[Table], fields: list[Field]) -> list[str]:
    """Return what a file calls its figures: its titles and an only column's heading, without dates."""
    texts = [table.caption for table in tables if not words.is_remark(table.caption)]
    texts += [field.labels[0] for field in fields if field.axis == "columns" and len(field.labels) == 1]
    lasting = (words.ANY_STATUS.removed_from(text) for text in undated(texts) if not words.VALUE(text))
    return sorted({" ".join(re.findall(r"[^\W\d]+", text)) for text in lasting} - {""})
