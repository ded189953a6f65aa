"""What a row must satisfy. `read_file` and the Great Expectations suites both work from these lists."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from guestcast.contracts import STATUSES


@dataclass(frozen=True)
class Rule:
    """One condition on one column. Only `present` fails an empty cell."""

    column: str
    reason: str
    present: bool | None = None
    between: tuple[float, float] | tuple[datetime, datetime] | None = None
    among: tuple[str, ...] = ()


REJECTED_FLAG = "rejected"
READABLE = Rule("unreadable", "a cell cannot be read", present=False)

OBSERVATION_RULES = (
    READABLE,
    Rule("series", "the series has no name", present=True),
    Rule("month", "the month is missing", present=True),
    Rule("month", "the month is not in 1900 to 2100", between=(datetime(1900, 1, 1), datetime(2100, 12, 1))),
    Rule("value", "the value is negative or impossibly large", between=(0, 1e15)),
)

REPEATED_ID = Rule("rows_with_this_id", "another row has this booking id and other details", between=(1, 1))
_DAYS = (datetime(1980, 1, 1), datetime(2100, 12, 31))
BOOKING_RULES = (
    READABLE,
    Rule("property", "the property is missing", present=True),
    Rule("arrival", "the arrival date is missing", present=True),
    Rule("departure", "the departure date is missing", present=True),
    Rule("status", "the status is missing", present=True),
    Rule("status", "the status is unknown", among=(*STATUSES, "by_date")),
    Rule("arrival", "the arrival is not in 1980 to 2100", between=_DAYS),
    Rule("nights", "the departure is before the arrival", between=(0, np.inf)),
    Rule("nights", "the stay is longer than two years", between=(-np.inf, 731)),
    Rule("booked_on", "the booking date is not in 1980 to 2100", between=_DAYS),
    Rule("days_from_booking_to_departure", "the booking was made after the departure", between=(0, np.inf)),
    Rule(
        "days_from_booking_to_cancellation",
        "the cancellation is before the booking was made",
        between=(0, np.inf),
    ),
    Rule(
        "days_from_departure_to_cancellation",
        "the cancellation is over a year after the stay",
        between=(-np.inf, 366),
    ),
    Rule("rooms", "the number of rooms is not in 0 to 5,000", between=(0, 5_000)),
    Rule("guests", "the number of guests is not in 0 to 20,000", between=(0, 20_000)),
    REPEATED_ID,
    Rule("days_after_the_rest", "its status or a date lies after the export was made", between=(-np.inf, 0)),
)


def applicable(rules: tuple[Rule, ...], rows: pd.DataFrame) -> list[Rule]:
    """The rules whose columns this file has, and has filled."""
    return [
        rule
        for rule in rules
        if rule.present is not None or (rule.column in rows and rows[rule.column].notna().any())
    ]


def failing_rows(rule: Rule, rows: pd.DataFrame) -> np.ndarray:
    """The positions of the rows that break a rule."""
    column = rows[rule.column]
    if rule.present is not None:
        return np.flatnonzero(column.notna() != rule.present)
    kept = column.between(*rule.between) if rule.between else column.isin(rule.among)
    return np.flatnonzero(~kept & column.notna())
