"""Telling what is counted (arrivals, nights) from whom it is counted for."""

import re

import numpy as np

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.lines import Line
from guestcast.sources.cells.headers import name_key
from guestcast.sources.cells.month_names import folded

DEFAULT_MEASURE = "arrivals"


def split_measures(lines: list[Line], count: int, stated: str | None) -> tuple[Line, list[Line]]:
    """Each combination's measure, and the lines without the words that name it."""
    measures = np.full(count, stated or DEFAULT_MEASURE, object)
    result, is_settled = [], False
    for line in sorted(lines, key=lambda line: line.role == "heading"):
        if is_settled or (name_key(line.title) == "series") or len(line.labels) > 5000:
            result.append(line)
            continue
        found = {label: _measure_in(label) for label in line.labels}
        known = {measure for measure, _ in found.values() if measure}
        if line.title.lower() == "measure" and line.title != "MEASURE":  # in SDMX it holds codes
            found = {label: (_identifier(label), "") for label in line.labels}
        elif len(known) > 1:
            mostly_measures = sum(bool(measure) for measure, _ in found.values()) >= len(found) / 2
            found |= {
                label: (_identifier(label), "")
                for label, (measure, _) in found.items()
                if not measure and mostly_measures and line.role != "heading"
            }
        else:
            if (
                line.axis == "columns"
                and line.role == "label"
                and all(measure for measure, _ in found.values())
                and not stated
            ):
                measures[:] = known.pop()
            result.append(line)
            continue
        named = line.relabelled({label: measure for label, (measure, _) in found.items()}.__getitem__)
        measures, is_settled = np.where(named.filled, named.texts, measures), True
        result.append(line.relabelled({label: rest for label, (_, rest) in found.items()}.__getitem__))
    order = {line.title: number for number, line in enumerate(lines)}
    return Line.listing(measures, "measure", "rows"), sorted(result, key=lambda line: order[line.title])


def _measure_in(label: str) -> tuple[str, str]:
    """The measure that a label names, and its other words."""
    plain = folded(label).replace("_", " ")
    for measure, names in (*words.MEASURES.items(), (DEFAULT_MEASURE, words.PEOPLE)):
        if match := names.pattern.search(plain):
            text = label if len(plain) == len(label) else plain
            rest = f"{text[: match.start()]} {text[match.end() :]}"
            return measure, " ".join(
                re.sub(r"(?i)\b(?:number|no\.|of|from)(?!\w)|\(\s*\)|_", " ", rest).split()
            ).strip(" -,:/")
    return "", label


def _identifier(label: str) -> str:
    return re.sub(r"\W+", "_", label.lower()).strip("_")
