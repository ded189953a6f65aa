"""What a figure measures: its kind, which says how figures combine, and its unit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

# A flow adds up over time and over disjoint series. A stock adds up over series and averages over time.
# A ratio is never summed.
MeasureKind = Literal["flow", "stock", "ratio"]


@dataclass(frozen=True)
class Measure:
    """The meaning of one name in the `measure` column. Values are in `unit`, with no multiplier."""

    kind: MeasureKind
    unit: str | None  # such as "persons", "USD" or "days per visitor"; None where nothing states it
    parts: tuple[str, str] | None = (
        None  # a ratio's numerator and denominator, as names of measures
    )


STANDARD_MEASURES = {
    "arrivals": Measure("flow", "persons"),
    "nights": Measure("flow", "nights"),
    "days": Measure("flow", "days"),
    "spending": Measure("flow", None),
    "revenue": Measure("flow", None),
    "occupancy": Measure("ratio", None, ("room_nights", "available_room_nights")),
    "adr": Measure("ratio", None, ("revenue", "room_nights")),
    "revpar": Measure("ratio", None, ("revenue", "available_room_nights")),
}


def measure_named(name: str, stated: Mapping[str, Measure]) -> Measure:
    """Return what a source has `stated` about a measure, or else what its name says."""
    return stated.get(name) or STANDARD_MEASURES.get(name) or Measure("flow", None)
