"""What a file's figures mean: their stages, measures and series, and what a later file is held to."""

import re
from dataclasses import replace
from functools import partial

import pandas as pd

from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.detect.kinds import with_kinds_shown
from guestcast.sources.arrivals.detect.measure_labels import read_label
from guestcast.sources.arrivals.detect.measures import find_measures
from guestcast.sources.arrivals.detect.naming import find_key, find_stages
from guestcast.sources.arrivals.detect.units import lists_units
from guestcast.sources.arrivals.fields import Field, combinations
from guestcast.sources.arrivals.layout import Layout
from guestcast.sources.arrivals.read.joining import Cells
from guestcast.sources.arrivals.read.naming import Coverage, key_fields, with_measures, with_stages
from guestcast.vocabulary import Words, folded

SERIES_SAMPLED = 100
# Labels that change from release to release: dates, numbers, and a version as in `TOUR(1.0)`.
PASSING_LABEL = re.compile(r"(?<!\d)(?:19|20)\d\d|^[\d\W]*$")
PASSING_HEADING = words.ABOUT_THE_FILE | Words(whole="action|structure|(?:entered|prepared) by|author|file")
VERSION = re.compile(r"\([\d.]+\)$")


def find_meaning(
    cells: Cells, ratios: list[str], layout: Layout, earlier: Layout, source: Source
) -> list[Field]:
    """Fill in the layout's stages, measures and key, and return the fields that name and describe series."""
    layout.stages, layout.key = find_stages(cells.fields), source.series_columns or []
    cells = with_stages(cells, layout)
    find_measures(cells, ratios, layout, earlier, source)
    cells, measure = with_measures(cells, layout)
    if source.series_columns is None:
        coverage = Coverage(cells.records, measure)
        key = find_key(coverage.tidied(cells.fields), coverage)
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
