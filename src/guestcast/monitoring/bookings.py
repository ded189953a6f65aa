"""Rules on a hotel's bookings against the same time last year: pace, cancellations, lead time and mix."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from guestcast.hotels.properties import Property
from guestcast.hotels.stays import dates_in, on_the_books
from guestcast.monitoring.findings import Condition, Finding
from guestcast.monitoring.shifts import HYSTERESIS
from guestcast.monitoring.track import Track
from guestcast.wording import against, counted, figure

YEAR = pd.Timedelta(weeks=52)  # so that weekdays line up
QUARTER_WEEKS, MONTH_WEEKS = 13, 4
FEWEST_BOOKINGS = 30
STANDARD_ERRORS = 3
# The smallest changes that are reported, however significant.
PACE_GAP = 0.2
CANCELLATION_POINTS = 0.08
LEAD_TIME_GAP = 0.25
MIX_POINTS = 0.1
LEAST_LEAD_TIME_DAYS = 3
MOST_UNDATED = 0.05  # the share of bookings with no booking date, beyond which lead times are unknown


@dataclass(frozen=True)
class PropertyBooks:
    """One property, valued in the measure of `track`."""

    hotel: Property
    track: Track
    standing: Collection[Condition]

    @cached_property
    def rows(self) -> pd.DataFrame:
        bookings, amounts = self.hotel.bookings, self.hotel.amounts
        booked_on = dates_in(bookings, "booked_on")
        return pd.DataFrame(
            {
                "arrival": bookings.arrival,
                "lead": (bookings.arrival - booked_on).dt.days,
                "nights": amounts["room_nights"],
                "value": amounts.get(self.track.measure, 0.0),
                "stayed": self.hotel.outcomes.arrivals,
                "cancelled": self.hotel.outcomes.cancellations.astype(float),
                # A group's rooms are booked and cancelled together, so they count as one piece of evidence.
                "party": bookings.groupby([bookings.arrival, booked_on], dropna=False).ngroup(),
            }
        )

    def both_years(self, days: pd.DatetimeIndex) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Bookings due on these days and a year before; none where the book does not cover last year's."""
        known = days[(days - YEAR).isin(self.hotel.settled)]
        known = known if len(known) == len(days) else known[:0]
        return self.rows[self.rows.arrival.isin(known)], self.rows[self.rows.arrival.isin(known - YEAR)]

    def last_weeks(self, weeks: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.both_years(self.hotel.settled[-7 * weeks :])

    def about(self, size: float) -> str:
        return self.track.about(size, self.hotel.name)

    def is_significant(self, topic: str, gap: float, floor: float, error: float) -> bool:
        held = (topic, self.hotel.name, self.track.measure) in self.standing
        needed = max(floor, STANDARD_ERRORS * error) * (HYSTERESIS if held else 1)
        return abs(gap) * self.track.settings.alert_sensitivity >= needed

    def finding(self, rule: str, topic: str, days: pd.Series | pd.DatetimeIndex, **fields: Any) -> Finding:
        first, last = (day.replace(day=1) for day in (days.min(), days.max()))
        month = min(last, self.hotel.today.replace(day=1))
        return self.track.finding(
            rule=rule,
            topic=topic,
            series=self.hotel.name,
            month=month,
            first_month=first,
            last_month=last,
            **fields,
        )


def booking_changes(hotel: Property, track: Track, standing: Collection[Condition]) -> list[Finding]:
    """Return how a property's bookings differ from last year's. `standing` are the alerts already open."""
    comparison = PropertyBooks(hotel, track, standing)
    return [finding for rule in (_pace, _cancellations, _lead_time, _mix) for finding in rule(comparison)]


def _pace(compared: PropertyBooks) -> Iterator[Finding]:
    hotel = compared.hotel
    days = pd.date_range(hotel.today, periods=7 * QUARTER_WEEKS)
    days = days[days <= hotel.spans.last_arrival.max()]
    now, then = compared.both_years(days)
    # Last year's books cannot be rebuilt without booking dates.
    if len(days) < 7 * MONTH_WEEKS or then.lead.isna().mean() > MOST_UNDATED:
        return
    now, then = _held(hotel, now, hotel.today), _held(hotel, then, hotel.today - YEAR)
    if len(then) < FEWEST_BOOKINGS:
        return
    observed, expected = now.nights.sum(), then.nights.sum()
    error = np.sqrt(sum((rows.nights.groupby(rows.party).sum() ** 2).sum() for rows in (now, then)))
    topic = "pace_ahead" if observed > expected else "pace_behind"
    if expected and compared.is_significant(topic, observed - expected, PACE_GAP * expected, error):
        size = abs(observed - expected) * then.value.sum() / expected
        message = (
            f"Room nights on the books at {hotel.name} for the next {counted(len(days) // 7, 'week')} are "
            f"{against(observed, expected, 'the same time last year')}, {compared.about(size)}."
        )
        numbers = {"expected": expected, "observed": observed, "size": size}
        yield compared.finding("pace", topic, days, severity="warning", message=message, **numbers)


def _held(hotel: Property, rows: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """An undated cancellation is left out of both years, as this year's are already off the books."""
    bookings = hotel.bookings.loc[rows.index]
    undated = (bookings.status == "cancelled") & dates_in(bookings, "cancelled_on").isna()
    return rows[on_the_books(bookings, day) & ~undated]


def _cancellations(compared: PropertyBooks) -> Iterator[Finding]:
    for weeks in (QUARTER_WEEKS, MONTH_WEEKS):
        now, then = compared.last_weeks(weeks)
        observed, expected, error = _means(now, then, "cancelled")
        topic = "more_cancellations" if observed > expected else "fewer_cancellations"
        if compared.is_significant(
            topic, observed - expected, CANCELLATION_POINTS * np.sqrt(QUARTER_WEEKS / weeks), error
        ):
            size = abs(observed - expected) * now.value[now.value > 0].mean() * len(now)
            message = (
                f"At {compared.hotel.name}, {observed:.0%} of the bookings due in the last "
                f"{counted(weeks, 'week')} were cancelled, against {expected:.0%} a year before. "
                f"The difference is {compared.about(size)}."
            )
            severity = "warning" if observed > expected else "info"
            numbers = {"expected": expected, "observed": observed, "size": size}
            yield compared.finding(
                "cancellation_rate", topic, now.arrival, severity=severity, message=message, **numbers
            )
            return


def _lead_time(compared: PropertyBooks) -> Iterator[Finding]:
    now, then = (rows[rows.stayed] for rows in compared.last_weeks(QUARTER_WEEKS))
    if max(now.lead.isna().mean(), then.lead.isna().mean()) > MOST_UNDATED:
        return
    now, then = now.dropna(subset="lead"), then.dropna(subset="lead")
    observed, expected, error = _means(now, then, "lead")
    if compared.is_significant(
        "lead_time", observed - expected, max(LEAD_TIME_GAP * expected, LEAST_LEAD_TIME_DAYS), error
    ):
        # A pace report misreads the bookings whose lead time lies between the two means.
        size = now.value[now.lead.between(*sorted((observed, expected)))].sum()
        message = (
            f"Guests at {compared.hotel.name} in the last {QUARTER_WEEKS} weeks booked {figure(observed)} "
            f"days ahead on average, against {figure(expected)} a year before. That makes the books look "
            f"{'stronger' if observed > expected else 'weaker'} against last year's than demand is, by "
            f"{compared.about(size)}."
        )
        numbers = {"expected": expected, "observed": observed, "size": size}
        yield compared.finding(
            "lead_time", "lead_time", now.arrival, severity="info", message=message, **numbers
        )


def _mix(compared: PropertyBooks) -> Iterator[Finding]:
    now, then = (rows[rows.stayed] for rows in compared.last_weeks(QUARTER_WEEKS))
    changes = []
    for grouping in compared.hotel.groupings[1:]:
        for code, name in enumerate(grouping.names):
            now, then = (rows.assign(part=grouping.codes[rows.index] == code) for rows in (now, then))
            observed, expected, error = _means(now, then, "part")
            if compared.is_significant("mix", observed - expected, MIX_POINTS, error):
                changes.append((abs(observed - expected), observed, expected, name))
    if changes:
        gap, observed, expected, name = max(changes)
        size = gap * now.value.sum()
        message = (
            f"{name} made up {observed:.0%} of the stays in the last {QUARTER_WEEKS} weeks, against "
            f"{expected:.0%} a year before. The difference is {compared.about(size)}."
        )
        numbers = {"expected": expected, "observed": observed, "size": size}
        yield compared.finding("mix", "mix", now.arrival, severity="info", message=message, **numbers)


def _means(now: pd.DataFrame, then: pd.DataFrame, column: str) -> tuple[float, float, float]:
    """Both years' means and the standard error of their difference; NaN, which passes no test, if too few."""
    if min(len(now), len(then)) < FEWEST_BOOKINGS:
        return np.nan, np.nan, np.nan
    variance = sum(
        ((rows[column] - rows[column].mean()).groupby(rows.party).sum() ** 2).sum() / len(rows) ** 2
        for rows in (now, then)
    )
    return now[column].mean(), then[column].mean(), np.sqrt(variance)
