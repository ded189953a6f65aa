import numpy as np
import pytest

from guestcast.hotels.combination import CANDIDATES, ORIGINS, Hindcasts, combine
from guestcast.hotels.curves import AHEAD, STEP
from guestcast.hotels.history import PAST_WEEKS


def first_week(came, network=100.0, rules=100.0, largeness=0.0):
    """The pickup and its error, for a hotel whose weeks `came` to that from every past origin."""
    shape = (1, len(ORIGINS), AHEAD, 3)
    pickups = np.stack(
        [np.full(shape, network if name == "network" else rules) for name in CANDIDATES], axis=2
    )
    over = (ORIGINS[:, None] + STEP < PAST_WEEKS)[None, ..., None]
    actual = np.where(over, np.full(shape, came), np.nan)
    pickup = combine(Hindcasts(pickups, np.zeros(shape), np.full(shape, 10.0), actual, np.array([largeness])))
    return pickup.median[0, 0, 0], pickup.shared_error[0, 0, 0]


def test_with_no_past_the_priors_for_its_size_hold():
    assert first_week(np.nan, rules=110) == pytest.approx((109, 10))
    assert first_week(np.nan, rules=110, largeness=1) == pytest.approx((104, 7))


def test_a_hotels_past_moves_the_weight_to_what_was_right():
    assert first_week(100, rules=110)[0] < 104
    assert first_week(110, rules=110, largeness=1)[0] > 109


def test_a_hotels_past_errors_set_its_width():
    assert first_week(101)[1] < 5
    assert first_week(130)[1] > 20


def test_a_rule_after_a_freak_year_is_held_near_the_network():
    assert first_week(np.nan, rules=1000)[0] == pytest.approx(100 + 0.9 * 3 * 10)
