"""The frames and records that pass between the parts of guestcast.

Every date in a frame is a datetime64 at midnight, and a month is its first day.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Literal
from zlib import crc32

import numpy as np
import pandas as pd

from guestcast.measures import Measure

SERIES_KEY = ["series", "measure"]
MONTH_KEY = [*SERIES_KEY, "month"]

# A missing month has no row. A suppressed one has a row with no value, and a flag that says why.
OBSERVATION_COLUMNS = [*MONTH_KEY, "value", "flag"]

QUANTILES = {"lower_95": 0.025, **{f"p{tenth}0": tenth / 10 for tenth in range(1, 10)}, "upper_95": 0.975}
DECILES = [f"p{tenth}0" for tenth in range(1, 10)]
FORECAST_COLUMNS = [*MONTH_KEY, "forecast", *DECILES, "lower_95", "upper_95", "model"]
DRAWS = 200

# Like `map`, for a picklable function on independent blocks of series or properties. On a cluster, each block
# is a task.
MapBlocks = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

# A series silent for this long has ended, and gets no forecast.
ENDED_AFTER_MONTHS = 12

# The one measure that is not demand.
SUPPLY = "available_room_nights"
# Ratios come from their parts, as (numerator, denominator), and are never summed.
RATIOS = {
    "occupancy": ("room_nights", SUPPLY),
    "adr": ("revenue", "room_nights"),
    "revpar": ("revenue", SUPPLY),
}

STATUSES = ("confirmed", "in_house", "checked_out", "cancelled", "no_show")
# The first five are always present. Any other is left out, or all null, where the export lacks it.
BOOKING_COLUMNS = {
    "property": "text",
    "arrival": "date",
    "departure": "date",
    "status": "text",
    "rooms": "number",
    "booking_id": "text",
    "booked_on": "date",
    "cancelled_on": "date",
    "revenue": "number",
    "currency": "text",
    "guests": "number",
    "segment": "text",
    "channel": "text",
    "deposit": "text",
    "customer_type": "text",
    "room_type": "text",
    "meal": "text",
    "repeat_guest": "number",
    "previous_cancellations": "number",
    "country": "text",
    "assigned_room_type": "text",
    "booking_changes": "number",
    "parking_spaces": "number",
    "special_requests": "number",
    "available_rooms": "number",  # on the night, where a report by night states it
    # Set by the merge: which file's bookings this one is among, and the date of the last export to list it.
    "part": "text",
    "listed_on": "date",
}
# Hotels fill these in or change them after booking, so they give the outcome away and feed no forecast.
KNOWN_AFTERWARDS = ("country", "assigned_room_type", "booking_changes", "parking_spaces", "special_requests")


@dataclass(frozen=True)
class Panel:
    """Monthly statistics from one source."""

    observations: pd.DataFrame  # OBSERVATION_COLUMNS
    # One row per series, in the file's order: `series`, then a text column for each dimension that names or
    # describes it (state, region, purpose). None where the file names its series in one column and no more.
    dimensions: pd.DataFrame | None = None
    # Regressors: driver, series (empty for every series), month, value. They may run into the future.
    drivers: pd.DataFrame | None = None
    # MONTH_KEY of the values that were computed from a suspected outlier, and are left out with it.
    derived_outliers: pd.DataFrame | None = None
    # What the files or the settings state of each measure. Read it through `measures.measure_named`.
    measures: Mapping[str, Measure] = field(default_factory=dict)

    @property
    def rows(self) -> pd.DataFrame:
        """The observations."""
        return self.observations


@dataclass(frozen=True)
class Book:
    """Reservations as they stood on one morning: a single export, or a succession of them merged."""

    bookings: pd.DataFrame  # BOOKING_COLUMNS
    exported_on: date
    # property, first_arrival, last_arrival: the spans of arrival dates covered, ends included.
    # Outside them demand is unknown, not zero. Once merged, each span has its own exported_on as well.
    windows: pd.DataFrame
    # Of a single export: the `id_checksums` of the rows that it lists, but that were rejected.
    rejected_ids: frozenset[int] = frozenset()
    # Whether the rows come from reports by night, which give rooms and revenue but no stays or arrivals.
    by_night: bool = False
    # Of a single export: its file, and whether it is the whole of the books, a part, or only what changed.
    file: str = ""
    scope: Literal["whole", "part", "changes"] = "whole"
    # Of a merge: the stays and live bookings that the last export should have listed, and did not.
    vanished: pd.DataFrame | None = None

    @property
    def rows(self) -> pd.DataFrame:
        """The bookings."""
        return self.bookings


def id_checksums(bookings: pd.DataFrame) -> list[int]:
    """Return a checksum of each row's property and id.

    A rejected row may hold a guest's name where its id should be, so the id itself is not kept.
    """
    return [crc32(key.encode()) for key in (bookings["property"] + "|" + bookings["booking_id"]).fillna("")]


@dataclass(frozen=True)
class Model:
    """Everything needed to forecast again, or to start an update from."""

    name: str
    weights: bytes  # never a pickle: a workspace may come from someone else
    seed: int
    training_loss: float | None = None
    validation_loss: float | None = None
    version: str = ""  # of the features and architecture that the weights belong to


@dataclass(frozen=True)
class Forecast:
    """Quantiles, with the joint sample paths that totals and years are built from."""

    rows: pd.DataFrame  # FORECAST_COLUMNS, with a RangeIndex and each series' months together, in order
    # float32, (rows, DRAWS); a column is one future for every series and month. The last rows, for ratios
    # that come from their parts and for constant prices, have none.
    paths: np.ndarray
    # A column for each component and a row for each of `rows`. A row adds up to its `forecast`.
    components: pd.DataFrame | None = None
    # What the model found in the history, such as shocks and drivers' effects, by warehouse table.
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def without_paths(self) -> "Forecast":
        """Return the forecast without its paths, which are by far the largest thing to send or hold."""
        return replace(self, paths=self.paths[:, :0].copy())


@dataclass(frozen=True)
class Outlook:
    """One source's forecast with all that is published beside it."""

    origin: date  # the last observed month, or a hotel's export date
    forecast: Forecast
    actuals: pd.DataFrame  # OBSERVATION_COLUMNS, with computed totals, remainders and ratios
    series: pd.DataFrame  # series, measure, parent, level, is_leaf, kind, unit, last_month, state
    parts: pd.DataFrame  # total, measure, leaf: every leaf under every total
    tables: dict[str, pd.DataFrame] = field(
        default_factory=dict
    )  # by warehouse table, less source and run_id
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Edition:
    """An earlier outlook as it was stored, to compare a new one with."""

    run_id: str
    origin: date
    forecasts: pd.DataFrame  # FORECAST_COLUMNS, and model_forecast: the figure before overrides
    actuals: pd.DataFrame  # OBSERVATION_COLUMNS as they were then, from 24 months before the origin
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # see `SourceKind.baseline_tables`


@dataclass(frozen=True)
class Check:
    """The result of one expectation on one file."""

    expectation: str
    column: str | None
    passed: bool
    failing_rows: int
    detail: str


@dataclass(frozen=True)
class Reading:
    """What was understood of one file."""

    data: Panel | Book
    rejected: pd.DataFrame  # line, reason, content: the mapped cells only, so never a guest's details
    released_on: date | None  # from a setting, the name or the contents; never from the clock
    description: dict[str, Any]  # the settings that pin this reading
    notes: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    # What detection found, as JSON values. It is stored with the load, and the next file is read with it.
    layout: dict[str, Any] = field(default_factory=dict)


Severity = Literal["info", "warning", "critical"]
