"""Telling what is counted (arrivals, nights) from whom it is counted for."""

import re

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.lines import Line
from guestcast.sources.cells.headers import name_key
from guestcast.vocabulary import folded

DEFAULT_MEASURE = "arrivals"
UNNAMED = "Total"


def split_measures(lines: list[Line], count: int, stated: str | None) -> tuple[Line, list[Line]]:
    """Each combination's measure, and the lines without the words that name it."""
    default = stated or _sole_measure(lines) or DEFAULT_MEASURE
    for line in sorted(lines, key=lambda line: line.role == "heading"):
        if pairs := _measures_of(line):
            measures, rests = zip(*pairs, strict=True)
            if any(rests) and all(len(one.labels) == 1 for one in lines if one is not line):
                rests = tuple(rest or UNNAMED for rest in rests)  # `Arrivals` beside `Foreign arrivals`
            return line.renamed(measure or default for measure in measures), [
                line.renamed(rests) if one is line else one for one in lines
            ]
    return Line.listing([default] * count, "measure", "rows"), lines


def _sole_measure(lines: list[Line]) -> str | None:
    """As where the only column of figures is headed `Nights`."""
    headers = (line for line in lines if line.axis == "columns" and line.role == "label")
    found = ({_measure_in(label)[0] for label in line.labels[:20]} for line in headers)
    return next((measures.pop() for measures in found if len(measures) == 1 and "" not in measures), None)


def _measures_of(line: Line) -> list[tuple[str, str]]:
    """For each label, its measure and its other words; nothing unless the line tells measures apart."""
    if line.title.lower() == "measure" and line.title != "MEASURE":  # in SDMX it holds codes
        return [(_identifier(label), "") for label in line.labels]
    if name_key(line.title) == "series" or len(line.labels) > 5000:
        return []
    pairs = [_measure_in(label) for label in line.labels]
    named = [measure for measure, _ in pairs if measure]
    if len(set(named)) < 2:
        return []
    if line.role == "heading" or len(named) < len(pairs) / 2:
        return pairs
    # Among measures, `Flights` is one too.
    pairs = [(measure, rest) if measure else (_identifier(rest), "") for measure, rest in pairs]
    # Beside a bare `Arrivals`, `Room revenue` is not the revenue of a market called Room.
    if len(dict(pairs)) == len(pairs) and not all(rest for _, rest in pairs):
        return [(measure, "") for measure, _ in pairs]
    return pairs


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
