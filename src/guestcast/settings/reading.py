"""How a source's files are read."""

import codecs
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Literal

from pydantic import Field, field_validator

from guestcast.measures import Measure, MeasureKind, measure_named
from guestcast.settings.base import Settings
from guestcast.settings.reservations import ExportSettings

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]


class MeasureSettings(Settings):
    """What a user states about one measure, where the file does not or is misunderstood."""

    kind: MeasureKind | None = None
    unit: str | None = Field(default=None, min_length=1)


class ReadingSettings(ExportSettings):
    """A description of a table. What is left out is worked out from the file."""

    preset: str | None = None
    encoding: str = "utf-8-sig"
    delimiter: str | None = Field(default=None, min_length=1, max_length=1)
    sheet: str | list[str] | None = None
    header_rows: list[int] | None = Field(default=None, min_length=1)
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    keep: dict[str, str | list[str]] = Field(default_factory=dict)
    drop: dict[str, str | list[str]] = Field(default_factory=dict)
    exported_on: date | None = None
    aliases: dict[str, str] = Field(default_factory=dict)
    max_rejected_percent: float = Field(default=5, ge=0, le=100)

    months: Literal["down", "across"] | None = None
    month_column: str | None = None
    series_columns: list[str] | None = None
    value_columns: list[str] | None = Field(default=None, min_length=1)
    measure: str | None = None
    measures: dict[str, MeasureSettings] = Field(default_factory=dict)
    year: int | None = Field(default=None, ge=1900, le=2100)
    year_offset: int | None = None
    fiscal_year_named_by: Literal["start", "end"] | None = None
    cumulative: bool | None = None
    zero_marks: list[str] = Field(default_factory=list)
    scale: float = Field(default=1, gt=0)
    known_in_advance: bool = False  # a schedule, whose months to come are kept
    partial_files: bool = False
    max_scale_change: float = Field(default=100, gt=1)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            codecs.lookup(name)
        except LookupError:
            raise ValueError(f'"{name}" is not an encoding; try "cp1252", "cp932" or "utf-16"') from None
        return name

    def with_stated(self, found: Mapping[str, Measure]) -> dict[str, Measure]:
        """Return the measures `found` in the files, with the setting `measures` laid over them."""
        measures = dict(found)
        for name, stated in self.measures.items():
            measure = measure_named(name, found)
            if stated.kind not in (None, measure.kind):
                measure = Measure(stated.kind or measure.kind, measure.unit, multiplier=measure.multiplier)
            measures[name] = replace(measure, unit=stated.unit or measure.unit)
        return measures


def listed(setting: str | list[str]) -> list[str]:
    """A setting that takes one name or several."""
    return [setting] if isinstance(setting, str) else setting
