import numpy as np
import pandas as pd
from support.hotels import export

from guestcast.hotels.curves import BEHIND, LEADS, Curves, curves_of, shown_ahead
from guestcast.hotels.pickup import evidence_of
from guestcast.hotels.properties import properties_of
from guestcast.hotels.rules import by_rule, last_year
from guestcast.hotels.simulated_curves import simulate_curves
from guestcast.settings.source import Source


def inn(text, on="2024-03-01", window=("2023-01-01", "2024-12-31")):
    return next(properties_of(export(text, on, window), Source()))


def test_a_curve_counts_each_night_from_the_week_in_which_it_was_booked():
    hotel = inn("""booked_on,arrival,departure,status,rooms
        2024-02-09,2024-02-28,2024-03-02,in_house,2
        2024-02-29,2024-03-08,2024-03-09,confirmed,4""")
    nights = curves_of(hotel, np.array([1, 0.5])).booked[0, 0, BEHIND - 1 : BEHIND + 2, :5]
    assert nights.tolist() == [[4, 4, 4, 0, 0], [2, 2, 2, 2, 0], [2, 2, 2, 0, 0]]


def test_the_evidence_at_a_past_origin_ignores_all_that_was_booked_from_then_on():
    curves = simulate_curves(np.random.default_rng(0), 3).around(np.arange(3), np.full(3, BEHIND + 5))
    later = np.arange(LEADS) <= np.arange(curves.known.shape[1])[:, None] - BEHIND
    changed = Curves(curves.booked + 50 * later.astype(np.float32), curves.known, curves.dated, curves.priced)
    assert not np.array_equal(changed.booked, curves.booked)
    for one, other in zip(evidence_of(curves), evidence_of(changed), strict=True):
        np.testing.assert_array_equal(one, other)


def test_books_that_stop_while_full_are_unknown_after_and_those_that_thin_out_are_empty():
    head, row = "arrival,departure,status", "\n2024-03-30,2024-03-31,confirmed"
    days, window = pd.date_range("2024-03-01", "2024-04-30"), ("2024-01-01", "2024-03-31")
    assert shown_ahead(inn(head + 20 * row, window=window), days).sum() == 31
    assert shown_ahead(inn(head + row, window=window), days).sum() == 61


def test_the_pickup_rules():
    hotel = inn("""booked_on,arrival,departure,status,cancelled_on,rooms
        2023-02-01,2023-03-10,2023-03-11,checked_out,,1
        2023-02-01,2023-03-10,2023-03-11,cancelled,2023-03-05,0
        2023-03-01,2023-03-10,2023-03-11,checked_out,,5
        2024-02-01,2024-03-10,2024-03-11,confirmed,,3""")
    march = pd.date_range("2024-03-01", "2024-03-31")
    assert by_rule("additive_pickup", hotel, march)["room_nights"].tolist() == [3 + 6 - 2]
    assert by_rule("ratio_pickup", hotel, march)["room_nights"].tolist() == [3 * 6 / 2]


def test_a_wiped_cancellation_counts_in_last_years_books_at_the_usual_rate():
    hotel = inn("""booked_on,arrival,departure,status,cancelled_on,revenue
        2023-02-01,2023-03-10,2023-03-11,checked_out,,80
        2023-02-01,2023-03-10,2023-03-13,cancelled,2023-03-05,0""")
    then, final = last_year(hotel, pd.date_range("2024-03-01", "2024-03-31"), hotel.whole)
    assert (then["revenue"].item(), final["revenue"].item()) == (320, 80)
