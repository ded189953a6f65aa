"""Rules on a hotel's bookings against the same time last year: pace, cancellations, lead time and mix."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from guestcast.hotels.block import LONG_AGO, NEVER, Block
from guestcast.hotels.properties import Property
from guestcast.hotels.stays import DAYS_PER_YEAR
from guestcast.monitoring.findings import Condition, Finding
from guestcast.monitoring.shifts import HYSTERESIS
from guestcast.monitoring.track import Track
from guestcast.settings.hotel import Hotel
from guestcast.wording import against, counted, figure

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

Years = tuple[np.ndarray, np.ndarray]  # the places of this year's bookings, and of last year's


@dataclass(frozen=True)
class PropertyBooks:
    """One property, valued in the measure of `track`."""

    hotel: Property
    track: Track
    standing: Collection[Condition]

    @cached_property
    def block(self) -> Block:
        return Block([self.hotel], Hotel())

    @cached_property
    def value(self) -> np.ndarray:
        return self.block.amounts.get(self.track.measure, np.zeros(len(self.hotel.bookings)))

    @cached_property
    def lead(self) -> np.ndarray:
        """Days from booking to arrival; NaN without a booking date."""
        return np.where(self.block.booked_on > LONG_AGO, self.block.arrival - self.block.booked_on, np.nan)

    @cached_property
    def last_quarters_stays(self) -> Years:
        (now, then), stayed = self.last_weeks(QUARTER_WEEKS), self.block.outcomes["arrivals"]
        return now[stayed[now]], then[stayed[then]]

    def both_years(self, days: np.ndarray) -> Years:
        """Bookings due on these days and a year before; none where the book does not cover last year's."""
        if not self.block.settled[0, days - DAYS_PER_YEAR].all():
            days = days[:0]
        now, then = (np.flatnonzero(np.isin(self.block.arrival, days - ago)) for ago in (0, DAYS_PER_YEAR))
        return now, then

    def last_weeks(self, weeks: int) -> Years:
        return self.both_years(np.flatnonzero(self.block.settled[0])[-7 * weeks :])

    def squares(self, rows: np.ndarray, values: np.ndarray) -> float:
        """The sum of squares by party: a group's rooms come and go together, as one piece of evidence."""
        keys = self.block.arrival[rows] * 2 * NEVER + self.block.booked_on[rows]  # one for each pair of dates
        party = np.unique(keys, return_inverse=True)[1]
        return float((np.bincount(party, values) ** 2).sum())

    def means(self, years: Years, values: np.ndarray) -> tuple[float, float, float]:
        """Both years' means and the standard error of their gap; if too few, NaN, which passes no test."""
        if min(map(len, years)) < FEWEST_BOOKINGS:
            return np.nan, np.nan, np.nan
        variance = sum(
            self.squares(rows, values[rows] - values[rows].mean()) / len(rows) ** 2 for rows in years
        )
        return values[years[0]].mean(), values[years[1]].mean(), np.sqrt(variance)

    def about(self, size: float) -> str:
        return self.track.about(size, self.hotel.name)

    def is_significant(self, topic: str, gap: float, floor: float, error: float) -> bool:
        held = (topic, self.hotel.name, self.track.measure) in self.standing
        needed = max(floor, STANDARD_ERRORS * error) * (HYSTERESIS if held else 1)
        return abs(gap) * self.track.settings.alert_sensitivity >= needed

    def finding(self, rule: str, topic: str, days: np.ndarray, **fields: Any) -> Finding:
        first, last = (day.replace(day=1) for day in self.block.days[[days.min(), days.max()]])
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
    hotel, block = compared.hotel, compared.block
    shown = (hotel.spans.last_arrival.max() - hotel.today).days + 1
    days = block.now + np.arange(min(shown, 7 * QUARTER_WEEKS))
    now, then = compared.both_years(days)
    # Last year's books cannot be rebuilt without booking dates.
    if len(days) < 7 * MONTH_WEEKS or _lacks_dates(compared, then):
        return
    now, then = now[block.held_on(block.now)[now]], then[block.held_on(block.now - DAYS_PER_YEAR)[then]]
    if len(then) < FEWEST_BOOKINGS:
        return
    nights = block.amounts["room_nights"]
    observed, expected = nights[now].sum(), nights[then].sum()
    error = np.sqrt(sum(compared.squares(rows, nights[rows]) for rows in (now, then)))
    topic = "pace_ahead" if observed > expected else "pace_behind"
    if expected and compared.is_significant(topic, observed - expected, PACE_GAP * expected, error):
        size = abs(observed - expected) * compared.value[then].sum() / expected
        message = (
            f"Room nights on the books at {hotel.name} for the next {counted(len(days) // 7, 'week')} are "
            f"{against(observed, expected, 'the same time last year')}, {compared.about(size)}."
        )
        numbers = {"expected": expected, "observed": observed, "size": size}
        yield compared.finding("pace", topic, days, severity="warning", message=message, **numbers)


def _lacks_dates(compared: PropertyBooks, rows: np.ndarray) -> bool:
    return bool(np.isnan(compared.lead[rows]).sum() > MOST_UNDATED * len(rows))


def _cancellations(compared: PropertyBooks) -> Iterator[Finding]:
    for weeks in (QUARTER_WEEKS, MONTH_WEEKS):
        now, then = compared.last_weeks(weeks)
        observed, expected, error = compared.means((now, then), compared.block.outcomes["cancellations"])
        topic = "more_cancellations" if observed > expected else "fewer_cancellations"
        if compared.is_significant(
            topic, observed - expected, CANCELLATION_POINTS * np.sqrt(QUARTER_WEEKS / weeks), error
        ):
            value = compared.value[now]
            size = abs(observed - expected) * value[value > 0].sum() / max((value > 0).sum(), 1) * len(now)
            message = (
                f"At {compared.hotel.name}, {observed:.0%} of the bookings due in the last "
                f"{counted(weeks, 'week')} were cancelled, against {expected:.0%} a year before. "
                f"The difference is {compared.about(size)}."
            )
            severity = "warning" if observed > expected else "info"
            numbers = {"expected": expected, "observed": observed, "size": size}
            yield compared.finding(
                "cancellation_rate",
                topic,
                compared.block.arrival[now],
                severity=severity,
                message=message,
                **numbers,
            )
            return


def _lead_time(compared: PropertyBooks) -> Iterator[Finding]:
    if any(_lacks_dates(compared, rows) for rows in compared.last_quarters_stays):
        return
    now, then = (rows[~np.isnan(compared.lead[rows])] for rows in compared.last_quarters_stays)
    observed, expected, error = compared.means((now, then), compared.lead)
    if compared.is_significant(
        "lead_time", observed - expected, max(LEAD_TIME_GAP * expected, LEAST_LEAD_TIME_DAYS), error
    ):
        # A pace report misreads the bookings whose lead time lies between the two means.
        between = (compared.lead[now] - observed) * (compared.lead[now] - expected) <= 0
        size = compared.value[now][between].sum()
        message = (
            f"Guests at {compared.hotel.name} in the last {QUARTER_WEEKS} weeks booked {figure(observed)} "
            f"days ahead on average, against {figure(expected)} a year before. That makes the books look "
            f"{'stronger' if observed > expected else 'weaker'} against last year's than demand is, by "
            f"{compared.about(size)}."
        )
        numbers = {"expected": expected, "observed": observed, "size": size}
        yield compared.finding(
            "lead_time", "lead_time", compared.block.arrival[now], severity="info", message=message, **numbers
        )


def _mix(compared: PropertyBooks) -> Iterator[Finding]:
    (now, then), changes = compared.last_quarters_stays, []
    for grouping in compared.hotel.groupings[1:]:
        for code, name in enumerate(grouping.names):
            observed, expected, error = compared.means((now, then), grouping.codes == code)
            if compared.is_significant("mix", observed - expected, MIX_POINTS, error):
                changes.append((abs(observed - expected), observed, expected, name))
    if changes:
        gap, observed, expected, name = max(changes)
        size = gap * compared.value[now].sum()
        message = (
            f"{name} made up {observed:.0%} of the stays in the last {QUARTER_WEEKS} weeks, against "
            f"{expected:.0%} a year before. The difference is {compared.about(size)}."
        )
        numbers = {"expected": expected, "observed": observed, "size": size}
        yield compared.finding(
            "mix", "mix", compared.block.arrival[now], severity="info", message=message, **numbers
        )
