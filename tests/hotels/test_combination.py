import numpy as np
import pytest

from guestcast.hotels.combination import CANDIDATES, ORIGINS, Hindcasts, combine
from guestcast.hotels.curves import AHEAD, LEADS, STEP, Curves
from guestcast.hotels.hindcasts import hindcasts_of
from guestcast.hotels.history import PAST_WEEKS


def pickup_of(came, network=100.0, rules=100.0, trust=0.0, week=2):
    """A near week's pickup and its error, for a hotel whose weeks `came` to that from every past origin."""
    shape = (1, len(ORIGINS), AHEAD, 3)
    pickups = np.stack(
        [np.full(shape, network if name == "network" else rules) for name in CANDIDATES], axis=2
    )
    over = (ORIGINS[:, None] + STEP < PAST_WEEKS)[None, ..., None]
    actual = np.where(over, np.full(shape, came), np.nan)
    pickup = combine(Hindcasts(pickups, np.zeros(shape), np.full(shape, 10.0), actual, np.array([trust])))
    return pickup.median[0, week, 0], pickup.shared_error[0, week, 0]


def test_with_no_past_the_priors_for_its_kind_hold():
    assert pickup_of(np.nan, rules=110) == pytest.approx((109, 10))
    assert pickup_of(np.nan, rules=110, trust=1) == pytest.approx((102, 7))


def test_the_first_fortnight_leans_on_the_network_even_without_trust():
    weeks = [pickup_of(np.nan, rules=110, week=week)[0] for week in range(3)]
    assert weeks == pytest.approx([104.5, 104.5, 109])


def test_a_hotels_past_moves_the_weight_to_what_was_right():
    assert pickup_of(100, rules=110)[0] < 104
    assert pickup_of(110, rules=110, trust=1)[0] > 109


def test_a_hotels_past_errors_set_its_width():
    assert pickup_of(101)[1] < 5
    assert pickup_of(130)[1] > 20


def test_a_rule_after_a_freak_year_is_held_near_the_network():
    assert pickup_of(np.nan, rules=1000)[0] == pytest.approx(100 + 0.9 * 3 * 10)


def test_a_small_hotels_pickup_keeps_its_fractions():
    """One guest in every third week: cut to whole rooms, each week's forecast would be none."""
    weeks = PAST_WEEKS + AHEAD
    booked = np.zeros((1, 3, weeks, LEADS), np.float32)
    booked[:, :, :PAST_WEEKS:3, 0] = 1
    known = np.ones((1, weeks), bool)
    past = hindcasts_of(Curves(booked, known, known, known), np.array([False]))
    assert past.pickups[0, 0, CANDIDATES.index("past years")].mean() == pytest.approx(1.05 / 3, rel=0.05)
    assert (past.own_error[0, 0] > 0).all()
