"""Text as days. The order of day and month is settled for a whole column, never for one cell."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from itertools import chain

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.settings.reading import DateOrder
from guestcast.sources.cells.ambiguity import MOST_SLIPS, AmbiguityError
from guestcast.sources.cells.month_names import month_numbers
from guestcast.vocabulary import folded

TIME_OF_DAY = r"(?i)(?:T|,? (?:at )?)\d{1,2}(?::\d\d| ?[ap]m\b).*$"
# What a local midnight east of Greenwich becomes in UTC. The groups are the date and the time.
UTC_EVENING = r"(\d{4}-\d\d-\d\d)[T ]((?:1[1-9]|2[0-3]):[03]0)(?::00(?:\.0+)?)?(?:Z|\+00:?(?:00)?| UTC)"
WEEKDAY_BESIDE_DIGITS = r"^[^\d\s]+ (\d+[-/.]\d+[-/.]\d+)$|^(.*\d) ?\([^\d\s]+\)$"
YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?) ?[.日일]?|(\d{4})(\d\d)(\d\d)")
ORDER_UNKNOWN = re.compile(r"(\d\d?) ?[-/.] ?(\d\d?) ?[-/.] ?(\d{4}|\d\d)\.?")
WEEKDAY = r"(?:[^\W\d]+\.?,? )??"
DAY_THEN_NAME = re.compile(
    WEEKDAY
    + (
        r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?[-/. ]*(?:de )?(?P<name>[^\W\d]+)[-/., ]*(?:de )?(?P<year>\d{4}"
        r"|\d\d)"
    )
)
NAME_THEN_DAY = re.compile(
    WEEKDAY + r"(?P<name>[^\W\d]+)[-/. ]+(?P<day>\d\d?)(?:st|nd|rd|th)?[-/., ]+(?P<year>\d{4}|\d\d)"
)
EXCEL_SERIAL = re.compile(r"([2-6]\d{4})(?:[.,]\d+(?:e0)?)?")
EXCEL_EPOCH = date(1899, 12, 30)
MONTHS = 12
BUDDHIST_ERA = 543


def full_year(digits: str) -> int:
    """Return the year of two or four digits. Two below 60 are in this century."""
    year = int(digits)
    return year if len(digits) > 2 else year + (2000 if year < 60 else 1900)


def common_era(year: int) -> int:
    """Return a year of the Buddhist era, such as Thailand's 2568, as 2025. Others stay as they are."""
    return year - BUDDHIST_ERA if 2500 <= year < 2600 else year


def calendar_day(year: int, month: int, day: int) -> date | None:
    """Return the date, or None if there is no such day."""
    try:
        return date(common_era(year), month, day)
    except ValueError:
        return None


def without_times(texts: pd.Series) -> pd.Series:
    """Return dates without their time and zone. The day as written is the day at the property."""
    return texts.str.replace(TIME_OF_DAY, "", regex=True)


def day_in_order(text: str, order: DateOrder) -> date | None:
    """Return a date such as 03/04/2024 as read in one `order`, or None if it does not fit."""
    match = ORDER_UNKNOWN.fullmatch(text)
    if not match or (order == "ymd" and len(match[3]) == 4):
        return None
    fields = dict(zip(order, match.groups(), strict=True))
    return calendar_day(full_year(fields["y"]), int(fields["m"]), int(fields["d"]))


def possible_orders(texts: Iterable[str], where: str) -> list[DateOrder] | None:
    """Return the orders that fit every date such as 03/04/2024; None if there is no such date."""
    if not (dates := _in_need_of_an_order(texts)):
        return None
    orders: list[DateOrder] = ["dmy", "mdy"]
    misfits = {order: [text for text in dates if not day_in_order(text, order)] for order in orders}
    if all(misfits.values()):
        raise RefusedFileError(
            f"{where} has both {misfits['mdy'][0]} (day first) and {misfits['dmy'][0]} (month first). "
            "Correct the odd dates, or export it again without opening it in a spreadsheet."
        )
    first, _, last = zip(*(re.findall(r"\d+", text) for text in dates), strict=True)
    # In 26/09/18 the year may come first, which shows as a last field that varies more than the first.
    year_first = len(set(last)) > len(set(first)) > 0 and all(day_in_order(text, "ymd") for text in dates)
    steady = len(set(first)) == 1 and int(first[0]) == 1
    return [order for order in orders if not misfits[order]] + (["ymd"] if year_first and not steady else [])


def _in_need_of_an_order(texts: Iterable[str]) -> list[str]:
    return [text for text in texts if day_in_order(text, "dmy") or day_in_order(text, "mdy")]


def unsettled_order(texts: Iterable[str], orders: list[DateOrder], where: str) -> RefusedFileError:
    """Return the refusal of dates that fit several `orders`, with an example."""
    dates = [text for text in texts if all(day_in_order(text, order) for order in orders)]
    example = max(dates, key=lambda text: len({day_in_order(text, order) for order in orders}))
    days = " or ".join(f"{day_in_order(example, order):%d %B %Y}".lstrip("0") for order in orders)
    lines = " or ".join(f'date_order = "{order}"' for order in orders)
    return AmbiguityError(
        f"the order of day and month in {where} is ambiguous: {example} could be {days}.",
        f"Add {lines}.",
        "Write dates as 2024-03-31.",
    )


def read_days(texts: Iterable[str], order: DateOrder | None) -> list[date | None]:
    """Return each text's date, or None. `order` is that of the dates that are all digits."""
    plain = [folded(text) for text in texts]
    named = [NAME_THEN_DAY.fullmatch(text) or DAY_THEN_NAME.fullmatch(text) for text in plain]
    months = month_numbers(match["name"] for match in named if match)
    return [
        calendar_day(full_year(match["year"]), months.get(match["name"], 0), int(match["day"]))
        if match
        else _numeric_day(text, order)
        for text, match in zip(plain, named, strict=True)
    ]


def _numeric_day(text: str, order: DateOrder | None) -> date | None:
    if match := YEAR_FIRST.fullmatch(text):
        return calendar_day(*(int(field) for field in match.groups() if field))
    if match := EXCEL_SERIAL.fullmatch(text):
        return EXCEL_EPOCH + timedelta(int(match[1]))
    return day_in_order(text, order) if order else None


def bare_dates(texts: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Return each text's position among the distinct dates, and those dates without time and weekday."""
    positions, days = pd.factorize(without_times(texts))
    return positions, days.str.replace(WEEKDAY_BESIDE_DIGITS, r"\1\2", regex=True)


def read_date_columns(
    columns: dict[str, pd.Series], order: DateOrder | None, usual: DateOrder | None = None
) -> tuple[dict[str, np.ndarray], DateOrder | None]:
    """Return each column's texts as days, and the order used.

    That is the stated `order`, or else the `usual` one of earlier files while it fits, or else the one found.
    """
    distinct = {name: bare_dates(texts) for name, texts in columns.items()}
    dates = {name: _in_need_of_an_order(texts) for name, (_, texts) in distinct.items()}
    if usual and not order and _keeps_to(usual, set(chain(*dates.values()))):
        order = usual
    orders = dict.fromkeys(columns, order) if order else _orders_found(dates)
    days = {}
    for name, (positions, texts) in distinct.items():
        found = pd.Series(np.array(read_days(texts, orders[name]), "datetime64[D]"), texts)
        _refuse_half_converted(found.dropna(), dates[name], name)
        days[name] = found.to_numpy("datetime64[us]")[positions]
    used = set(orders.values()) - {None}
    return days, used.pop() if len(used) == 1 else None


def _keeps_to(usual: DateOrder, dates: set[str]) -> bool:
    """Whether the dates are in the usual order, but for slips. One slip must not turn the others round."""
    other: DateOrder = "mdy" if usual == "dmy" else "dmy"
    against = sorted(text for text in dates if not day_in_order(text, usual))
    supporting = sum(not day_in_order(text, other) for text in dates)
    if len(against) > MOST_SLIPS or len(against) == len(dates):
        return False
    if against and supporting <= len(against):
        raise RefusedFileError(
            f'its date {against[0]} is not in the order of the files before it, "{usual}". Correct that '
            f'date, or add date_order = "{other}" if the order has changed.'
        )
    return True


def _orders_found(dates: dict[str, list[str]]) -> dict[str, DateOrder | None]:
    """Each column's order. An ambiguous column follows the others."""
    options = {name: possible_orders(texts, f"column {name}") for name, texts in dates.items()}
    settled = {fits[0] for fits in options.values() if fits and len(fits) == 1}
    orders: dict[str, DateOrder | None] = {}
    for name, fits in options.items():
        if fits and len(chosen := set(fits) if len(fits) == 1 else settled & set(fits)) != 1:
            raise unsettled_order(dates[name], fits, f"column {name}")
        orders[name] = chosen.pop() if fits else None
    return orders


def _refuse_half_converted(days: pd.Series, as_digits: list[str], name: str) -> None:
    """A spreadsheet of another country swaps day and month where it can, and leaves the rest as text."""
    is_text, could_swap = days.index.isin(as_digits), days.dt.day <= MONTHS
    if min(is_text.sum(), (~is_text).sum()) > MOST_SLIPS and (is_text != could_swap).all():
        raise RefusedFileError(
            f"a spreadsheet has swapped day and month in some dates of column {name}. Export it again, "
            "without opening it in a spreadsheet."
        )
