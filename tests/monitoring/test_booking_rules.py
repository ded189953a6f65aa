from datetime import date

import numpy as np
import pandas as pd
import pytest

from guestcast.contracts import Book
from guestcast.hotels.actuals import monthly_totals
from guestcast.hotels.exports import as_it_stood
from guestcast.hotels.properties import properties_of
from guestcast.monitoring.bookings import booking_changes
from guestcast.monitoring.drift import tracks_of
from guestcast.settings.source import Source

TODAY = pd.Timestamp("2025-06-01")


@pytest.fixture
def bookings():
    """Ten one-night bookings for every day, made 10 to 100 days ahead; two of them cancel."""
    arrival = pd.date_range("2024-01-01", "2025-12-31").repeat(10)
    place = np.arange(len(arrival)) % 10
    booked_on = arrival - pd.to_timedelta(10 + 10 * place, unit="D")
    rows = {"property": "Inn", "arrival": arrival, "departure": arrival + pd.Timedelta(days=1), "rooms": 1.0}
    return pd.DataFrame(rows).assign(
        place=place,
        booked_on=booked_on,
        revenue=100.0,
        status=np.where(np.isin(place, (4, 5)), "cancelled", "checked_out"),
        segment=np.where(place % 2, "Online", "Direct"),
    )


def changes(rows):
    rows = rows.assign(cancelled_on=(rows.arrival - pd.Timedelta(days=2)).where(rows.status == "cancelled"))
    window = pd.DataFrame(
        {"property": ["Inn"], "first_arrival": rows.arrival.min(), "last_arrival": rows.arrival.max()}
    )
    book = as_it_stood(Book(rows, date(2026, 1, 5), window), TODAY.date())
    if "undated" in rows:
        book = Book(book.bookings.drop(columns=["booked_on", "cancelled_on"]), book.exported_on, book.windows)
    no_record = pd.DataFrame(columns=["series", "measure"])
    revenue = tracks_of(monthly_totals(book), no_record, Source(), is_hotel=True)[1]
    return booking_changes(next(properties_of(book, Source())), revenue, ())


def test_a_year_like_the_last_raises_nothing(bookings):
    assert changes(bookings) == []


def test_pace_behind_last_year_is_valued_in_money(bookings):
    # Held last year: 10 + 20 + ... + 90 + 91 nights, less the four cancelled in the two days before arrival.
    (finding,) = changes(bookings[(bookings.arrival < TODAY) | (bookings.place % 2 == 1)])
    assert (finding.rule, finding.severity, finding.expected, finding.observed) == (
        "pace",
        "warning",
        537,
        289,
    )
    assert finding.message == (
        "Room nights on the books at Inn for the next 13 weeks are 46% below the same time last year, "
        "about 25,000 in revenue."
    )


def test_a_wave_of_cancellations(bookings):
    wave = bookings.arrival.between("2025-05-04", "2025-05-31") & (bookings.place > 7)
    (finding,) = changes(bookings.assign(status=bookings.status.mask(wave, "cancelled")))
    assert finding.message == (
        "At Inn, 40% of the bookings due in the last four weeks were cancelled, against 20% a year before. "
        "The difference is about 5,600 in revenue."
    )


def test_shorter_lead_times(bookings):
    recent = bookings.arrival.between("2025-01-01", "2025-05-31")
    halved = bookings.arrival - (bookings.arrival - bookings.booked_on) / 2
    (finding,) = changes(bookings.assign(booked_on=bookings.booked_on.mask(recent, halved)))
    assert (finding.rule, finding.expected, finding.observed) == ("lead_time", 55, 27.5)


def test_a_changed_mix(bookings):
    moved = (bookings.arrival >= "2025-01-01") & (bookings.place < 4)
    (finding,) = changes(bookings.assign(segment=bookings.segment.mask(moved, "Online")))
    assert finding.message.startswith(
        "Inn / segment: Online made up 75% of the stays in the last 13 weeks, against 50%"
    )


def test_one_large_group_is_not_a_trend(bookings):
    group = bookings[(bookings.arrival == "2025-05-10") & (bookings.place == 4)]
    assert changes(pd.concat([bookings, *[group] * 200], ignore_index=True)) == []


def test_nothing_is_compared_with_a_year_that_is_not_in_the_book(bookings):
    assert changes(bookings[bookings.arrival >= "2024-08-01"]) == []


def test_pace_is_not_judged_without_booking_dates(bookings):
    assert changes(bookings.assign(undated=True)) == []
