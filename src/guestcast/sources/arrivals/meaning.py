"""The stored layout's measures and `meaning`, which the source's next file is read with and held to."""

import re
from dataclasses import asdict
from typing import Any

from guestcast.measures import Measure
from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Field
from guestcast.sources.arrivals.measure_labels import read_label
from guestcast.sources.arrivals.units import lists_units
from guestcast.vocabulary import Words, folded

# Labels that change from release to release: dates, numbers, and a version as in `TOUR(1.0)`.
PASSING_LABEL = re.compile(r"(?<!\d)(?:19|20)\d\d|^[\d\W]*$")
PASSING_HEADING = words.ABOUT_THE_FILE | Words(whole="action|structure|(?:entered|prepared) by|author|file")
VERSION = re.compile(r"\([\d.]+\)$")


def measures_layout(
    measures: dict[str, Measure], labels: dict[str, list[str]], is_stated: bool
) -> dict[str, Any]:
    """Return the part of a layout that says what is counted. `labels` are those of `Measured`.

    If the setting `measure` `is_stated`, the names that follow from it are not remembered.
    """
    stored = {
        name: asdict(measure) | {"parts": list(measure.parts or ())} for name, measure in measures.items()
    }
    # A ratio's unit follows from its parts', and may be known only once there are enough figures.
    units = {
        f"the unit of {name}": measure.full_unit
        for name, measure in measures.items()
        if measure.full_unit and measure.kind != "ratio"
    }
    names = {"labels": labels, "measure": next(iter(measures)) if len(measures) == 1 else None}
    return {"measures": stored, "meaning": units} | ({} if is_stated else names)


def meaning_of_columns(fields: list[Field], key_titles: list[str], layout: Layout) -> dict[str, str]:
    """Return what each column of labels says of all the figures, as `Residence` may say only "Foreign".

    Nothing is said where the settings name the series, or where each file is meant to hold another part.
    """
    is_one_market = all(len(field.labels) == 1 for field in fields if field.title in key_titles)
    if layout.partial_files or layout.series_columns is not None or is_one_market:
        return {}
    meaning = {}
    if not any(map(words.is_series_column, key_titles)):
        meaning["the number of labels that name a series"] = str(len(key_titles))
    for field in fields:
        if not field.titled or field.role != "label" or field.is_among(layout.keep) or lists_units(field):
            continue
        label = VERSION.sub("", field.labels[0])
        is_lasting = not (PASSING_LABEL.search(label) or PASSING_HEADING(field.title))
        is_constant = len(field.labels) == 1 and field.title not in key_titles
        if is_constant and is_lasting and not read_label(label).measure:
            meaning[f'the only label under "{folded(field.title)}"'] = f'"{folded(label)}"'
    return meaning
