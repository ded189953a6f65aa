"""An export's columns of dates as days at the property."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.sources.bookings.columns import FIELDS
from guestcast.sources.bookings.recognition import Export
from guestcast.sources.bookings.samples import MOST
from guestcast.sources.cells.date_codes import decoded, has_six_digits, has_unix_times, in_pairs
from guestcast.sources.cells.dates import UTC_EVENING, read_date_columns, without_times
from guestcast.sources.cells.numbers import MISSING
from guestcast.sources.cells.periods import WHOLE_WITH_POINT
from guestcast.sources.draft import FEW_ROWS, spread

# What systems and spreadsheets write in place of an empty date.
NO_DATE = r"NaT|[0 /.-]+|.*(?:1899|1900|9999|0001)[-/.].*|.*[-/.](?:1899|1900|9999|0001)|1970-01-01"
UTC_MIDNIGHT = r"\d{4}-\d\d-\d\d[T ]00:00(?::00(?:\.0+)?)?(?:Z|\+00:?(?:00)?| UTC)"
LATEST_WESTERN_MIDNIGHT = "10:00"  # in UTC, that of Hawaii
CLOCKS = 2  # summer time and winter time


class DateColumn(NamedTuple):
    """Each row's day, whether its cell could not be read, and the reason to reject it if so."""

    days: pd.Series
    unread: np.ndarray
    reason: str


def read_dates(export: Export) -> dict[str, DateColumn]:
    """Return each field of dates, and note their order of day and month in the export's format."""
    names = {field: names[0] for field, names in export.columns.items() if FIELDS[field] == "date"}
    cells = {name: _distinct_cells(export, name) for name in names.values()}
    are_pairs = bool(cells) and has_six_digits(pd.concat(texts for texts, _ in cells.values()))
    decode = in_pairs if are_pairs and export.settings.date_order else decoded
    columns = {name: decode(texts) for name, (texts, _) in cells.items()}
    days, order = read_date_columns(columns, export.settings.date_order, export.format.date_order)
    export.format.date_order = order or export.format.date_order
    stay = [names[field] for field in ("arrival", "departure") if field in names]
    is_utc = _are_utc_midnights([columns[name] for name in stay])
    for name in stay or export.columns.get("night", []):
        if not is_utc and has_unix_times(cells[name][0]):
            _refuse_unless_days_are_certain(columns[name], name)
    found = {}
    for field, name in names.items():
        texts, positions, own = columns[name], cells[name][1], days[name]
        if is_utc:
            own = own + texts.str.fullmatch(UTC_EVENING).to_numpy(int) * np.timedelta64(1, "D")
        absent = without_times(texts).str.fullmatch(f"{MISSING}|{NO_DATE}").to_numpy()
        unread = np.isnat(own) & ~absent
        advice = _advice(texts) if unread.sum() > max(FEW_ROWS, (~absent).sum() / 2) else ""
        found[field] = DateColumn(
            spread(pd.Series(own).mask(absent), positions), unread[positions], f"{name} is not a date{advice}"
        )
    return found


def _distinct_cells(export: Export, name: str) -> tuple[pd.Series, np.ndarray]:
    """A column's distinct texts, with 20240331.0 as 20240331, and each row's place among them."""
    texts, positions = export.records.distinct(name)
    return texts.str.replace(WHOLE_WITH_POINT.pattern, r"\1", regex=True), positions


def _are_utc_midnights(stay: list[pd.Series]) -> bool:
    """Whether guests arrive and leave at the same hours of a UTC evening. Noon may stand in for any hour."""
    midnight = f"{UTC_EVENING}|{UTC_MIDNIGHT}"  # in London and Lisbon, one in summer and the other in winter
    if len(stay) < 2 or not all(texts.str.fullmatch(midnight).mean() > MOST for texts in stay):
        return False
    arrivals, departures = (set(texts.str.extract(UTC_EVENING)[1].dropna()) for texts in stay)
    return arrivals == departures != {"12:00"} and 0 < len(arrivals) <= CLOCKS


def _refuse_unless_days_are_certain(texts: pd.Series, name: str) -> None:
    """A Unix time has no zone. Only a fixed hour of the UTC morning is that same day at any property."""
    hours = set(texts.str.extract(r"T(\d\d:\d\d)")[0].dropna())
    if len(hours) > CLOCKS or max(hours) > LATEST_WESTERN_MIDNIGHT:
        raise RefusedFileError(
            f'its column "{name}" has Unix times, whose day depends on the time zone. Export the local '
            "dates, as in 2024-03-31."
        )


def _advice(texts: pd.Series) -> str:
    """What reads a column in which most dates fail. Their form is then at fault, and not a row."""
    if has_six_digits(texts):
        return ' until a line such as date_order = "dmy" or date_order = "ymd" gives the order of its digits'
    return " in any known form; export dates with their year, as in 2024-03-31"
