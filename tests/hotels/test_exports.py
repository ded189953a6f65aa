from datetime import date
from functools import reduce

import pandas as pd
import pytest
from support.hotels import book_of, by_month, export

from guestcast.contracts import BOOKING_COLUMNS
from guestcast.demo.hotel import simulate_hotel
from guestcast.hotels.actuals import monthly_totals
from guestcast.hotels.exports import as_it_stood, merge_export
from guestcast.hotels.stays import on_the_books

YEAR = ("2024-01-01", "2024-12-31")


def fold(*exports):
    return reduce(merge_export, exports, None)


def held_on(book, day):
    return sorted(book.bookings.booking_id[on_the_books(book.bookings, pd.Timestamp(day))])


@pytest.mark.parametrize("lacking", [[], ["booking_id"], ["booking_id", "booked_on", "cancelled_on"]])
def test_overlapping_exports_give_the_totals_of_one_full_export(lacking):
    def cut(day, since):
        rows = simulate_hotel(3, day, rooms=15, first_arrival=date(2024, 1, 1)).drop(columns=lacking)
        return book_of(rows[rows.arrival >= since], day)

    last = date(2024, 8, 5)
    merged = fold(cut(date(2024, 4, 9), "2024-01"), cut(date(2024, 6, 2), "2024-03"), cut(last, "2024-06"))
    assert set(merged.bookings) <= set(BOOKING_COLUMNS)
    pd.testing.assert_frame_equal(monthly_totals(merged), monthly_totals(cut(last, "2024-01")))


def test_without_ids_an_export_replaces_only_its_own_property_and_window():
    older = export(
        """property,arrival,departure,status
        Inn,2024-01-10,2024-01-11,checked_out
        Inn,2024-02-10,2024-02-11,checked_out
        Lodge,2024-02-10,2024-02-11,checked_out""",
        "2024-03-01",
        YEAR,
    )
    twins = "arrival,departure,status" + 2 * "\n2024-02-12,2024-02-13,checked_out"
    totals = monthly_totals(fold(older, export(twins, "2024-03-02", ("2024-02-01", "2024-02-29"))))
    assert by_month(totals, "arrivals") == {"2024-01": 1, "2024-02": 2}
    assert by_month(totals, "arrivals", "Lodge") == {"2024-01": 0, "2024-02": 1}


def test_a_booking_that_moves_its_dates_counts_once_even_from_outside_the_window():
    head = "booking_id,arrival,departure,status\n"
    older = export(head + "7,2024-02-10,2024-02-12,confirmed", "2024-02-01", YEAR)
    newer = export(head + "7,2024-03-10,2024-03-12,checked_out", "2024-04-01", ("2024-03-01", "2024-03-31"))
    assert fold(older, newer).bookings.arrival.tolist() == [pd.Timestamp("2024-03-10")]


def test_the_same_id_at_another_property_is_another_booking():
    row = "property,booking_id,arrival,departure,status\n{},7,2024-02-10,2024-02-12,checked_out"
    merged = fold(export(row.format("Inn"), "2024-03-01"), export(row.format("Lodge"), "2024-03-02"))
    assert sorted(merged.bookings.property) == ["Inn", "Lodge"]


def test_a_booking_that_vanishes_was_cancelled_between_the_exports():
    both = """booking_id,booked_on,arrival,departure,status
        1,2024-01-05,2024-06-01,2024-06-03,confirmed
        2,2024-01-05,2024-06-01,2024-06-03,confirmed"""
    merged = fold(export(both, "2024-02-01", YEAR), export(both.rsplit("\n", 1)[0], "2024-03-01", YEAR))
    assert held_on(merged, "2024-02-01") == ["1", "2"]
    assert held_on(merged, "2024-03-01") == ["1"]


def test_a_past_stay_is_deleted_only_by_an_export_that_lists_the_rest_of_its_month():
    stays = {1: "01-10", 2: "01-11", 3: "01-12", 4: "02-10", 5: "02-11"}

    def listing(ids, on):
        rows = "".join(f"\n{key},2024-{stays[key]},2024-02-20,checked_out" for key in ids)
        return export("booking_id,arrival,departure,status" + rows, on, YEAR)

    merged = fold(listing(stays, "2024-03-01"), listing([1, 2], "2024-03-02"))
    assert sorted(merged.bookings.booking_id) == ["1", "2", "4", "5"]


def test_a_window_rounded_to_the_months_edge_deletes_no_stay():
    head = "booking_id,arrival,departure,status"
    first, *others = (f"\n{day},2024-02-{day:02},2024-02-20,checked_out" for day in (2, 5, 9))
    older = export(head + first + "".join(others), "2024-03-01")
    merged = fold(older, export(head + "".join(others), "2024-03-02", ("2024-02-01", "2024-02-29")))
    assert (len(merged.bookings), len(merged.vanished)) == (3, 0)


def test_successive_exports_supply_the_dates_that_each_lacks():
    head = "booking_id,arrival,departure,status,rooms,revenue\n0,2024-01-02,2024-01-03,checked_out,1,50\n"
    stay = "2024-06-01,2024-06-03"
    merged = fold(
        export(f"{head}1,{stay},confirmed,2,400", "2024-02-01", YEAR),
        export(f"{head}1,{stay},confirmed,2,400\n2,{stay},confirmed,1,90", "2024-03-01", YEAR),
        export(f"{head}1,{stay},cancelled,0,0\n2,{stay},confirmed,1,90", "2024-04-01", YEAR),
        export(f"{head}1,{stay},cancelled,0,0\n2,{stay},confirmed,1,90", "2024-05-01", YEAR),
    )
    rows = merged.bookings.set_index("booking_id")
    assert (rows.booked_on["2"].month, rows.cancelled_on["1"].month) == (2, 3)
    assert (rows.rooms["1"], rows.revenue["1"]) == (2, 400)
    assert held_on(merged, "2024-03-01") == ["0", "1", "2"]
    assert held_on(merged, "2024-04-01") == ["0", "2"]


def test_a_month_seen_only_in_advance_is_never_an_actual():
    head = "arrival,departure,status\n"
    merged = fold(
        export(head + "2024-02-10,2024-02-12,confirmed", "2024-02-01", YEAR),
        export(head + "2024-03-10,2024-03-12,checked_out", "2024-04-01", ("2024-03-01", "2024-12-31")),
    )
    assert by_month(monthly_totals(merged), "arrivals") == {"2024-01": 0, "2024-03": 1}


LIVES = """booking_id,booked_on,arrival,departure,status,cancelled_on
    gone,2024-01-01,2024-03-20,2024-03-22,cancelled,2024-03-09
    going,2024-01-01,2024-03-20,2024-03-22,cancelled,2024-03-10
    late,2024-01-01,2024-03-09,2024-03-12,cancelled,2024-03-15
    absent,2024-01-01,2024-03-10,2024-03-12,no_show,
    staying,2024-01-01,2024-03-09,2024-03-10,checked_out,
    left,2024-01-01,2024-03-01,2024-03-09,checked_out,
    unborn,2024-03-10,2024-08-01,2024-08-02,confirmed,"""


def test_the_book_as_it_stood_knows_nothing_of_that_day_or_later():
    past = as_it_stood(export(LIVES, "2024-04-01", YEAR), date(2024, 3, 10))
    rows = past.bookings.set_index("booking_id")
    assert rows.status.to_dict() == {
        **dict.fromkeys(["going", "late", "absent"], "confirmed"),
        **{"gone": "cancelled", "staying": "in_house", "left": "checked_out"},
    }
    assert rows.cancelled_on.dropna().index.tolist() == ["gone"]
    assert past.windows.last_arrival.tolist() == [pd.Timestamp("2024-03-20")]
    assert past.exported_on == date(2024, 3, 10)


def test_without_booking_dates_an_earlier_morning_has_no_future():
    book = export(LIVES, "2024-04-01", YEAR)
    undated = book_of(book.bookings.drop(columns="booked_on"), book.exported_on)
    assert sorted(as_it_stood(undated, date(2024, 3, 10)).bookings.booking_id) == ["late", "left", "staying"]
    assert len(as_it_stood(undated, book.exported_on).bookings) == 7


def test_the_simulated_hotel_is_the_same_on_a_later_date():
    early, late = date(2023, 11, 20), date(2025, 2, 1)
    wound_back = as_it_stood(book_of(simulate_hotel(5, late, rooms=10), late), early).bookings
    pd.testing.assert_frame_equal(wound_back, simulate_hotel(5, early, rooms=10))
