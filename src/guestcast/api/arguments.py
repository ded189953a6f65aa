"""Checking the arguments that the interface's functions share."""

from datetime import date, datetime
from math import inf
from numbers import Integral

from guestcast.errors import UsageError

Day = date | str


def checked_count(number: object, name: str, most: int | None = None) -> int:
    """Return the argument `name` as a whole number from 1 to `most`, or raise UsageError."""
    if isinstance(number, Integral) and not isinstance(number, bool) and 1 <= int(number) <= (most or inf):
        return int(number)
    raise UsageError(
        f"{name} is a whole number {f'from 1 to {most}' if most else 'above 0'}, not {number!r}."
    )


def checked_day(day: Day | None) -> date | None:
    """Return `as_of`, given as a date, a timestamp or ISO text, as a date."""
    try:
        return None if day is None else datetime.fromisoformat(str(day)).date()
    except ValueError:
        raise UsageError(f'as_of is a date such as "2026-03-31", not {day!r}.') from None
