import numpy as np
from support.hotels import books_of, export

from guestcast.hotels.curves import BEHIND, LEADS, Curves
from guestcast.hotels.features import inputs_of
from guestcast.hotels.history import PAST_WEEKS, history_of
from guestcast.hotels.rules import additive_pickup, last_year, ratio_pickup
from guestcast.hotels.simulation import simulate_curves


def inn(text, on="2024-03-01", window=("2023-01-01", "2024-12-31"), **more):
    return books_of(export(text, on, window), **more)


def test_a_curve_counts_each_night_from_the_week_in_which_it_was_booked():
    rows = """booked_on,arrival,departure,status,rooms
        2024-02-09,2024-02-28,2024-03-02,in_house,2
        2024-02-29,2024-03-08,2024-03-09,confirmed,4"""
    nights = history_of(inn(rows, staying=0.5)).curves().booked[0, 0, PAST_WEEKS - 1 : PAST_WEEKS + 2, :5]
    assert nights.tolist() == [[4, 4, 4, 0, 0], [2, 2, 2, 2, 0], [2, 2, 2, 0, 0]]


def test_the_inputs_at_a_past_origin_ignore_all_that_was_booked_from_then_on():
    curves = simulate_curves(np.random.default_rng(0), 3, 0.5).around(np.arange(3), np.full(3, BEHIND + 5))
    later = np.arange(LEADS) <= np.arange(curves.known.shape[1])[:, None] - BEHIND
    changed = Curves(curves.booked + 50 * later.astype(np.float32), curves.known, curves.dated, curves.priced)
    assert not np.array_equal(changed.booked, curves.booked)
    (inputs, rules), (same_inputs, same_rules) = inputs_of(curves), inputs_of(changed)
    for one, other in zip((*inputs, rules), (*same_inputs, same_rules), strict=True):
        np.testing.assert_array_equal(one, other)


def test_books_that_stop_while_full_are_unknown_after_and_those_that_thin_out_are_empty():
    head, row = "arrival,departure,status", "\n2024-03-30,2024-03-31,confirmed"
    window = ("2024-01-01", "2024-03-31")
    assert inn(head + 20 * row, window=window).shown[0, :61].sum() == 31
    assert inn(head + row, window=window).shown[0, :61].sum() == 61


def test_the_pickup_rules():
    books = inn("""booked_on,arrival,departure,status,cancelled_on,rooms
        2023-02-01,2023-03-10,2023-03-11,checked_out,,1
        2023-02-01,2023-03-10,2023-03-11,cancelled,2023-03-05,0
        2023-03-01,2023-03-10,2023-03-11,checked_out,,5
        2024-02-01,2024-03-10,2024-03-11,confirmed,,3""")
    then, final = (figures["room_nights"][0, :1] for figures in last_year(books, books.block.levels[0]))
    assert additive_pickup(3, then, final).tolist() == [3 + 6 - 2]
    assert ratio_pickup(3, then, final).tolist() == [3 * 6 / 2]


def test_a_wiped_cancellation_counts_in_last_years_books_at_the_usual_rate():
    books = inn("""booked_on,arrival,departure,status,cancelled_on,revenue
        2023-02-01,2023-03-10,2023-03-11,checked_out,,80
        2023-02-01,2023-03-10,2023-03-13,cancelled,2023-03-05,0""")
    then, final = last_year(books, books.block.levels[0])
    assert (then["revenue"][0, 0], final["revenue"][0, 0]) == (320, 80)
