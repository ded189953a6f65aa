"""Labels that repeat within a table without being the same series."""

import numpy as np
import pandas as pd

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.axes import short_of_grand_total
from guestcast.sources.arrivals.calendar import Calendar
from guestcast.sources.arrivals.fields import Field, combinations
from guestcast.sources.arrivals.skipping import Skips
from guestcast.vocabulary import REST

MOST_ROWS = 200_000  # a longer table is a machine's export, which names each group in a column


def with_group_names(calendar: Calendar, skips: Skips) -> list[Field]:
    """Return the fields, with each region's own `Other` or `Subtotal` named after its group's first label."""
    fields = list(calendar.fields)
    for axis, months in calendar.parts.items():
        on_axis = [number for number, field in enumerate(fields) if field.axis == axis]
        named = [number for number in on_axis if fields[number].role == "label"]
        if not named or len(months) > MOST_ROWS:
            continue
        field = fields[named[-1]]
        fields = [
            short_of_grand_total(one, field) if one.role == "heading" and one.axis == axis == "rows" else one
            for one in fields
        ]
        keys = pd.DataFrame(
            {"labels": combinations((fields[number] for number in on_axis), len(months)), "month": months}
        )
        repeated = keys.duplicated(keep=False).to_numpy() & skips.kept[axis]
        if repeated.any() and not months.any():
            repeated &= field.where(lambda label: REST(label) or words.TOTAL(label))
            fields[named[-1]] = _by_group(field, repeated) if repeated.any() else field
    return fields


def _by_group(field: Field, repeated: np.ndarray) -> Field:
    texts, first = field.texts, ""
    for position, text in enumerate(field.texts):
        if repeated[position]:
            texts[position] = f"{text} (group of {first})" if first else text
            after = position + 1
            if after == len(texts) or not repeated[after] or field.at[after] == field.at[position]:
                first = ""
        elif not first and not (position == 0 and words.TOTAL(text)):
            first = text
    return field.with_texts(texts)
