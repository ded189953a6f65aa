"""Where a file's cells are and what they mean. A Layout is stored with each load, as JSON.

Rows and columns are counted from 0, without the empty ones.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import TypeAdapter

from guestcast.errors import RefusedFileError
from guestcast.measures import Measure, measures_in
from guestcast.settings.reading import DateOrder, DecimalMark
from guestcast.sources.arrivals.fields import Role
from guestcast.sources.remembered import Remembered

# Why cells are skipped.
RATES = "growth rates, shares or averages"
YEAR_TO_DATE = "cumulative figures"
TWELVE_MONTHS = "twelve-month totals"
ADJUSTED = "seasonally adjusted figures"
LONGER = "totals, quarters or years"
COMPARISONS = "forecasts or comparisons"
AUXILIARY = "margins of error, sample sizes or lengths of months"
UNFINISHED = "only a part of a month"
NO_MONTHS = "no table of months"
HIDDEN = "hidden"
# Of two figures for a month, the one at the later stage of release stands.
PROVISIONAL, UNSTATED, REVISED, FINAL = range(4)
# Settings that a short file may not reveal, so are carried over.
HABITS = ("decimal", "date_order", "series_columns")


class MisfitError(RefusedFileError):
    """A file has something that its source's Layout does not account for, so it must be detected again."""


@dataclass
class Strip:
    """A header row, or a column that holds no figures."""

    place: int
    role: Role | Literal["month", "flag", "unread"] = "label"
    title: str = ""
    titled: bool = False  # by the file; otherwise its title is one such as `rows 1`
    spans: bool = False  # a label is written once for its group
    indented: bool = False  # its names continue those of the column on its left


@dataclass
class Skip:
    """The rows or columns that have one of these `labels` in each of the fields named by title."""

    reason: str
    labels: dict[str, list[str]]


@dataclass
class Case:
    """What is counted under one combination of a measure's label and its units."""

    labels: list[str]  # in the Layout's `measure_field`, then in each of its `unit_fields`
    measure: str
    rest: str  # what is left of the first label to name a series
    factor: float = 1  # brings the figures to the measure's unit


@dataclass
class TableLayout:
    """One table. Between `left` and `right`, each column that is not among `columns` holds figures."""

    sheet: int = 0
    left: int = 0
    right: int = 0
    top: int = 0  # the first row of its titles
    last: int = 0  # the last row of its figures
    header: list[Strip] = field(default_factory=list)
    columns: list[Strip] = field(default_factory=list)

    year_field: str | None = None
    indicator_field: str | None = None  # it lists measures, though its title does not say so
    skips: list[Skip] = field(default_factory=list)
    passed_over: str | None = None  # why the whole table is skipped
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    column_decimals: dict[int, DecimalMark | None] = field(default_factory=dict)  # where they differ
    dash_is_zero: bool = False
    cases: list[Case] = field(default_factory=list)

    # What the table is known by in a later file: its header and titles, without dates, and its labels.
    sheet_name: str = ""
    corner: list[tuple[int, list[str]]] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    labels: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class OtherSheet:
    """A sheet that is not read."""

    name: str
    reason: str
    cells: int


@dataclass
class Layout:
    """All that `read` needs to know of a file. Fields of labels are named by their titles."""

    tables: list[TableLayout] = field(default_factory=list)
    other_sheets: list[OtherSheet] = field(default_factory=list)
    stages: dict[str, dict[str, tuple[int, str]]] = field(default_factory=dict)  # a label's, and its rest
    measure_field: str | None = None
    unit_fields: list[str] = field(default_factory=list)
    key: list[str] = field(default_factory=list)  # the fields that name a series
    measures: dict[str, Measure] = field(default_factory=dict)
    only_dashes: list[tuple[str, str]] = field(default_factory=list)  # series never counted, by measure
    meaning: dict[str, str] = field(default_factory=dict)  # see `changes_of_meaning`
    captions: list[str] = field(default_factory=list)  # see `new_caption`
    stated: dict[str, Any] = field(default_factory=dict)  # the settings under which it was detected

    # What the next detection starts from, since a short file may not reveal it.
    settings: dict[str, Any] = field(default_factory=dict)
    labels: dict[str, list[str]] = field(default_factory=dict)  # each one's measure, and its rest
    measure: str | None = None  # the only one
    rates: list[str] = field(default_factory=list)
    dash_is_zero: bool = False

    notes: list[str] = field(default_factory=list)  # from detection, and not stored

    @classmethod
    def from_stored(cls, stored: Remembered) -> "Layout":
        """Return a stored layout. One from 0.3.0 has no `tables`, so it fits no file but guides detection."""
        return _JSON.validate_python({**stored, "measures": measures_in(stored)})

    def to_stored(self) -> dict[str, Any]:
        """Return the layout as JSON values."""
        return _JSON.dump_python(self, mode="json", exclude={"notes"})


_JSON = TypeAdapter(Layout)
