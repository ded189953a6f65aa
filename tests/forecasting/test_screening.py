import numpy as np
import pytest
from support.panels import demand, matrix, panel_of, relative_error, unadapted

from guestcast.forecasting.screening import lone_outliers
from guestcast.models import outlier_notes, suspected_outliers
from guestcast.settings.modelling import Modelling

TRUTH = demand(series=1, length=108)
FUTURE = TRUTH[:, 96:]


def ending_in(*shares, values=TRUTH):
    """Eight years, with the last months multiplied by `shares`."""
    return values[:, :96] * np.r_[np.ones(96 - len(shares)), shares]


def notes(values, **settings):
    return outlier_notes(suspected_outliers(panel_of(values), Modelling(**settings)))


@pytest.mark.parametrize("share", [0, 0.001, 10, 1000])
def test_an_extreme_last_month_is_left_out_and_named(share):
    values = ending_in(share)
    rows = unadapted(panel_of(values))
    assert f"{rows.month.min():%F}" == "2018-01-01"
    assert relative_error(rows, FUTURE) < 0.06
    assert (matrix(rows, "upper_95") < 1.5 * FUTURE).all()
    assert f"s00 has {values[0, -1]:,.10g} in 2017-12" in notes(values)[0]


@pytest.mark.parametrize("shares", [(0.05,), (0.4, 0), (0, 0), (*[0.01] * 15, 0)])
def test_a_collapse_is_believed_at_once_or_when_it_is_repeated(shares):
    values = ending_in(*shares)
    assert matrix(unadapted(panel_of(values)))[0, 0] < 0.15 * FUTURE[0, 0]
    assert not notes(values)


def test_an_empty_month_is_believed_if_declared_or_if_other_markets_fall():
    assert not notes(ending_in(0), shocks=[{"first_month": "2017-12"}])
    assert notes(np.vstack([ending_in(0), demand()]))
    assert not notes(np.vstack([ending_in(0), ending_in(0.3, values=demand())]))


def test_a_reopening_and_a_yearly_peak_are_not_suspected():
    festival = TRUTH[:, :96] * np.where(np.arange(96) % 12 == 11, 20, 1)
    for values in (ending_in(*[0.01] * 20, 0.5), festival, festival[:, -12:]):
        assert not notes(values)


def test_sparse_counts_keep_their_zeros():
    counts = np.random.default_rng(0).poisson(np.geomspace(0.5, 5, 200)[:, None], (200, 60)).astype(float)
    assert not lone_outliers(counts)[counts == 0].any()
    assert not notes(np.r_[counts[100], [2] * 12, 0][None])


@pytest.mark.parametrize("share", [0, 0.1, 1000])
def test_an_outlier_further_back_is_ignored_but_a_yearly_festival_is_not(share):
    values = np.vstack([TRUTH, TRUTH * np.where(np.arange(108) % 12 == 6, 8, 1)])
    past = np.vstack([ending_in(share, 1), values[1:, :96]])
    assert matrix(unadapted(panel_of(past))) == pytest.approx(values[:, 96:], rel=0.15)


def test_a_step_down_that_has_held_is_expected_to_hold():
    assert relative_error(unadapted(panel_of(ending_in(*[0.5] * 12))), 0.5 * FUTURE) < 0.06
    rows = unadapted(panel_of(np.vstack([ending_in(*[0.05] * 12), demand(seed=1)])))
    assert relative_error(rows[rows.series == "s00"], 0.05 * FUTURE) < 0.06


def test_one_sale_after_years_of_none_does_not_promise_millions():
    assert unadapted(panel_of({"a": [0] * 83 + [7]})).upper_95.max() < 100


def test_the_first_fall_of_a_lone_series_may_be_a_false_alarm_but_not_the_second():
    once, twice = (unadapted(panel_of(ending_in(*shares))) for shares in ([0.1], [0.1, 0.1]))
    assert matrix(once, "p90") == pytest.approx(FUTURE, rel=0.2)
    assert matrix(twice, "p90")[0, 0] < 0.4 * FUTURE[0, 0]


def test_a_month_of_zeros_for_every_market_is_left_out_of_sparse_series_too():
    sparse = np.random.default_rng(0).poisson(3, (2, 96))
    rows = unadapted(panel_of(ending_in(0, values=np.vstack([demand(series=3), sparse]))))
    assert (matrix(rows)[:, 0] > [500, 500, 500, 1, 1]).all()
