"""Labels that repeat within a table without being the same series."""

from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.calendar import Calendar
from guestcast.sources.arrivals.lines import Line, combinations
from guestcast.sources.arrivals.skipping import Skips
from guestcast.vocabulary import REST


def with_group_names(calendar: Calendar, skips: Skips) -> list[Line]:
    """Return the lines, with each region's own `Other` or `Subtotal` named after its group's first label."""
    lines = list(calendar.lines)
    for axis, months in calendar.parts.items():
        on_axis = [number for number, line in enumerate(lines) if line.axis == axis]
        named = [number for number in on_axis if lines[number].role == "label"]
        if not named or len(months) > 200_000:
            continue
        line = lines[named[-1]]
        lines = [
            _short_of_grand_total(one, line) if number in on_axis else one for number, one in enumerate(lines)
        ]
        keys = pd.DataFrame(
            {"labels": combinations((lines[number] for number in on_axis), len(months)), "month": months}
        )
        repeated = keys.duplicated(keep=False).to_numpy() & skips.kept[axis]
        if repeated.any() and not months.any():
            repeated &= line.where(lambda label: REST(label) or words.TOTAL(label))
            lines[named[-1]] = _by_group(line, repeated) if repeated.any() else line
    return lines


def _short_of_grand_total(heading: Line, line: Line) -> Line:
    """A last `Total` stands under the last section's heading without belonging to it."""
    last = len(line.at) - 1
    if heading.role != "heading" or heading.axis != "rows" or not words.TOTAL(line.labels[line.at[last]]):
        return heading
    sections = heading.at[line.at == line.at[last]]
    is_grand = len(sections) == 1 or (sections == heading.at[last]).sum() > 1
    return heading.blanked(np.arange(last + 1) == last) if is_grand and len(heading.labels) > 1 else heading


def _by_group(line: Line, repeated: np.ndarray) -> Line:
    texts, first = line.texts, ""
    for position, text in enumerate(line.texts):
        if repeated[position]:
            texts[position] = f"{text} (group of {first})" if first else text
            if (
                position + 1 == len(texts)
                or not repeated[position + 1]
                or line.at[position + 1] == line.at[position]
            ):
                first = ""
        elif not first and not (position == 0 and words.TOTAL(text)):
            first = text
    return replace(Line.listing(texts, line.title, line.axis), titled=line.titled)
