"""What a file of statistics leaves for the source's next file to be read with, and compared with."""

import re
from dataclasses import asdict
from typing import Any

from guestcast.measures import Measure
from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.lines import Line
from guestcast.sources.arrivals.measure_labels import read_label
from guestcast.sources.arrivals.units import lists_units
from guestcast.sources.cells.headers import name_key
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
    fields = {
        name: asdict(measure) | {"parts": list(measure.parts or ())} for name, measure in measures.items()
    }
    # A ratio's unit follows from its parts', and may be known only once there are enough figures.
    units = {
        f"the unit of {name}": measure.full_unit
        for name, measure in measures.items()
        if measure.full_unit and measure.kind != "ratio"
    }
    names = {"labels": labels, "measure": next(iter(measures)) if len(measures) == 1 else None}
    return {"measures": fields, "meaning": units} | ({} if is_stated else names)


def meaning_of_columns(lines: list[Line], key_titles: list[str], layout: Layout) -> dict[str, str]:
    """Return what each column of labels says of all the figures, as `Residence` may say only "Foreign".

    Nothing is said where the settings name the series, or where each file is meant to hold another part.
    """
    is_one_market = all(len(line.labels) == 1 for line in lines if line.title in key_titles)
    if layout.partial_files or layout.series_columns is not None or is_one_market:
        return {}
    meaning = {}
    if not any(map(words.is_series_column, key_titles)):
        meaning["the number of labels that name a series"] = str(len(key_titles))
    filtered = set(map(name_key, layout.keep))
    for line in lines:
        if not line.titled or line.role != "label" or name_key(line.title) in filtered or lists_units(line):
            continue
        label = VERSION.sub("", line.labels[0])
        is_lasting = not (PASSING_LABEL.search(label) or PASSING_HEADING(line.title))
        if (
            len(line.labels) == 1
            and line.title not in key_titles
            and is_lasting
            and not read_label(label).measure
        ):
            meaning[f'the only label under "{folded(line.title)}"'] = f'"{folded(label)}"'
    return meaning
