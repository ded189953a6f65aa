import numpy as np
import pytest
from pydantic import ValidationError
from support.panels import demand, matrix, panel_of, relative_error, relative_width, unadapted

from guestcast.errors import UsageError
from guestcast.forecasting.shocks import find_shocks
from guestcast.models import fit
from guestcast.settings.modelling import Modelling


def with_closure(values, first, months):
    """Shut for `months`, then back to normal within half a year."""
    share = np.ones(values.shape[1] + months + 6)
    share[first : first + months + 6] = [0.01] * months + [0.1, 0.3, 0.5, 0.7, 0.9, 1]
    return values * share[: values.shape[1]]


def test_a_closure_is_marked_from_its_first_month_until_demand_is_back():
    shocks = find_shocks(with_closure(demand(), 48, 12))
    assert (shocks.age[:, 48:63] == np.arange(1, 16)).all()
    assert not shocks.age[:, :48].any()
    assert not shocks.age[:, 67:].any()
    assert shocks.share[:, 55] == pytest.approx(0.01, abs=0.003)


def test_later_months_change_no_earlier_mark():
    values = with_closure(demand(), 48, 12)
    assert np.array_equal(find_shocks(values[:, :55]).share, find_shocks(values).share[:, :55])


def test_a_moderate_fall_is_a_shock_only_when_the_panel_shares_it():
    alone, together = demand(series=20, noise=0.01), demand(series=20, noise=0.01)
    alone[0, 60] *= 0.63
    together[:, 60] *= 0.63
    assert not find_shocks(alone).age.any()
    assert find_shocks(together).age[:, 60].all()


def test_sparse_counts_and_closed_seasons_are_not_shocks():
    counts = np.random.default_rng(0).poisson(1.5, (40, 120)).astype(float)
    assert (find_shocks(counts).age > 0).mean() < 0.01
    assert not find_shocks(demand() * (np.arange(96) % 12 >= 4)).age.any()


def test_a_lasting_drop_becomes_the_new_normal():
    values = demand(length=108) * np.where(np.arange(108) >= 60, 0.4, 1)
    assert not find_shocks(values).age[:, 86:].any()
    assert relative_error(unadapted(panel_of(values[:, :96])), values[:, 96:]) < 0.07


def test_an_old_shock_spoils_neither_season_nor_widths():
    values = demand(length=144)
    clean, shocked = (unadapted(panel_of(past[:, :132])) for past in (values, with_closure(values, 62, 20)))
    assert relative_error(shocked, values[:, 132:]) < 0.05
    assert relative_width(shocked) < 1.35 * relative_width(clean)


def test_a_closure_may_go_on_or_end():
    rows = unadapted(panel_of(with_closure(demand(), 84, 30)), horizon=18)
    assert matrix(rows)[:, 0].max() < 40
    assert matrix(rows, "p10")[:, 11].max() < 60
    assert matrix(rows, "p90")[:, 17].min() > 400


def test_markets_that_reopen_first_lift_the_forecast_of_the_rest():
    all_shut = with_closure(demand(series=12), 72, 30)
    others_open = np.vstack([all_shut[:1], with_closure(demand(series=12), 72, 21)[1:]])
    waiting, following = (matrix(unadapted(panel_of(values)))[0].sum() for values in (all_shut, others_open))
    assert following > 1.15 * waiting


def test_a_declared_shock_is_not_taken_for_the_season():
    values = demand(length=48, noise=0.02)
    fair = values[:, :36].copy()
    fair[:, 28:31] *= 1.8
    declared = [{"first_month": "2012-05", "last_month": "2012-07"}]
    plain, told = unadapted(panel_of(fair)), unadapted(panel_of(fair), shocks=declared)
    assert relative_error(told, values[:, 36:]) < 0.8 * relative_error(plain, values[:, 36:])


def test_mistakes_in_a_declared_shock_are_named():
    with pytest.raises(ValidationError, match="is before"):
        Modelling(shocks=[{"first_month": "2012-05", "last_month": "2012-01"}])
    with pytest.raises(ValidationError, match="not a month"):
        Modelling(shocks=[{"first_month": "2012-13"}])
    with pytest.raises(UsageError, match="Atlantis"):
        fit(panel_of(demand()), Modelling(shocks=[{"first_month": "2012-05", "series": ["Atlantis"]}]))


def test_a_late_series_follows_the_others_into_a_collapse_and_is_otherwise_left_alone():
    def late(values):
        rows = unadapted(panel_of({"late": values[0, :-3], **dict(zip("abcdefg", values[1:], strict=True))}))
        return matrix(rows[rows.series == "late"])[0, :3]

    values = demand(series=8)
    assert late(values) == pytest.approx(values[0, -3:], rel=0.12)
    assert (late(with_closure(values, 93, 3)) < 0.1 * values[0, -3:]).all()
