"""Closed seasons, closures and moving holidays, as the books show them before any network runs."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from support.hotels import book_of, books_of, by_month

from guestcast.hotels.actuals import monthly_totals
from guestcast.hotels.history import PAST_DAYS, history_of

WORKS = {"first_night": date(2025, 5, 1), "last_night": date(2025, 8, 31)}


def nightly(first, today, shut=(), rooms=None, booked_ahead=20):
    """Five one-night stays on each night outside the `shut` spans, unless `rooms` has more for it."""
    nights = pd.date_range(first, pd.Timestamp(today) + pd.Timedelta(days=booked_ahead - 1), unit="us")
    for start, end in shut:
        nights = nights[(nights < start) | (nights > end)]
    arrival = nights.repeat([(rooms or {}).get(f"{night:%F}", 5) for night in nights])
    rows = pd.DataFrame({"property": "Inn", "arrival": arrival, "rooms": 1})
    rows = rows.assign(
        departure=rows.arrival + pd.Timedelta(days=1),
        booked_on=rows.arrival - pd.Timedelta(days=booked_ahead),
        status=np.where(rows.arrival < today, "checked_out", "confirmed"),
    )
    return book_of(rows, date.fromisoformat(today))


def closed_ahead(books):
    nights = books.days[(books.available[0] == 0) & (books.ahead >= 0)]
    return [f"{night:%F}" for night in nights[[0, -1]]] if len(nights) else []


def test_one_shut_summer_is_no_closed_season_and_teaches_nothing():
    books = books_of(nightly("2023-01-01", "2025-12-01", [("2025-05-01", "2025-08-31")]))
    assert closed_ahead(books) == []
    assert (~history_of(books).covered[0, PAST_DAYS - 364 : PAST_DAYS]).sum() == 123


def test_two_shut_summers_are_one_where_they_overlap():
    shut = [("2024-05-20", "2024-09-10"), ("2025-05-01", "2025-08-31")]
    assert closed_ahead(books_of(nightly("2023-01-01", "2025-12-01", shut))) == ["2026-05-20", "2026-08-31"]


def test_a_declared_closure_is_not_expected_again_even_with_no_other_year():
    book = nightly("2024-11-01", "2025-12-01", [("2025-05-01", "2025-08-31")])
    assert closed_ahead(books_of(book)) == ["2026-05-01", "2026-08-31"]
    assert closed_ahead(books_of(book, closures=[WORKS])) == []


@pytest.mark.parametrize("today", ["2025-10-20", "2026-01-15"])
def test_a_seasonal_hotels_export_ends_with_its_season_and_is_not_cut_off(today):
    winters = [(f"{year}-11-01", f"{year + 1}-03-31") for year in (2023, 2024, 2025)]
    book = nightly("2023-04-01", today, winters)
    assert f"{book.windows.last_arrival.max():%F}" == "2025-10-31"
    assert books_of(book).shown.all()
    if today > "2026":
        assert by_month(monthly_totals(book), "room_nights")["2025-12"] == 0


def test_an_export_that_stops_in_mid_season_leaves_the_later_months_unknown():
    book = nightly("2023-04-01", "2025-10-20")
    book = book_of(book.bookings.query("arrival < '2025-08-01'"), book.exported_on)
    assert not books_of(book).shown.any()
    assert max(by_month(monthly_totals(book), "room_nights")) == "2025-07"


def compared_with(books, night):
    return f"{books.block.days[books.comparable[0, books.block.days.get_loc(night) - 364]]:%F}"


def test_easter_is_compared_with_easter_and_other_nights_with_their_weekday():
    books = books_of(nightly("2023-01-01", "2025-02-01"))
    assert compared_with(books, "2025-04-20") == "2024-03-31"
    assert compared_with(books, "2025-03-30") == "2024-04-21"
    assert compared_with(books, "2025-06-08") == "2024-06-09"
    assert sorted(books.comparable[0]) == list(range(books.block.now))


def test_another_holiday_is_followed_only_by_a_hotel_that_it_fills():
    feasts = [pd.date_range(day, periods=6) for day in ("2023-01-22", "2024-02-10", "2025-01-29")]
    busy = {f"{night:%F}": 15 for feast in feasts for night in feast}
    filled, indifferent = (
        books_of(nightly("2022-06-01", "2025-12-01", rooms=rooms)) for rooms in (busy, None)
    )
    assert compared_with(filled, "2026-02-17") == "2025-01-29"
    assert compared_with(indifferent, "2026-02-17") == "2025-02-18"
