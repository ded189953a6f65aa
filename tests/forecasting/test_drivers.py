from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.panels import (
    component,
    coverage,
    demand,
    driver,
    explained,
    matrix,
    panel_of,
    relative_error,
    relative_width,
    unadapted,
)

from guestcast.errors import UsageError
from guestcast.forecasting.regressors import drivers_as_known
from guestcast.settings.modelling import DriverSource
from guestcast.sources.drivers import drivers_from_actuals


def seats(length=108, seed=1):
    return 5000 * np.exp(0.06 * np.random.default_rng(seed).standard_normal(length).cumsum())


def test_a_driver_known_ahead_cuts_the_error_by_half():
    values = demand(length=108, noise=0.02) * (seats() / 5000) ** 0.8
    plain, driven = (
        relative_error(unadapted(panel_of(values[:, :96], drivers=drivers)), values[:, 96:])
        for drivers in (None, driver("seats", seats()))
    )
    assert driven < 0.5 * plain


def test_a_past_driver_helps_for_as_long_as_it_leads_and_then_widens_the_interval():
    searches = np.exp(0.2 * np.random.default_rng(2).standard_normal(108))
    values = demand(length=108, noise=0.02) * np.roll(searches, 3)
    plain = unadapted(panel_of(values[:, :96]), horizon=3)
    driven = unadapted(panel_of(values[:, :96], drivers=driver("searches", searches[:96])))
    near = driven[driven.month < "2018-04"]
    assert relative_error(near, values[:, 96:99]) < 0.5 * relative_error(plain, values[:, 96:99])
    assert coverage(driven[driven.month >= "2018-04"], values[:, 99:]) > 0.6


def test_an_event_of_one_series_is_learnt_for_that_series():
    fair = np.isin(np.arange(108), [19, 40, 58, 77, 99]).astype(float)
    values = demand(length=108, noise=0.02)
    values[0] *= 1 + 0.5 * fair
    forecast = matrix(unadapted(panel_of(values[:, :96], drivers=driver("fair", fair, series="s00"))))
    assert forecast[:, 3] == pytest.approx(values[:, 99], rel=0.1)


def test_drivers_that_are_noise_change_nothing():
    noise = pd.concat([driver(f"noise {seed}", seats(seed=seed)) for seed in range(5)])
    plain, driven = (matrix(unadapted(panel_of(demand(series=20), drivers=each))) for each in (None, noise))
    assert (np.abs(driven / plain - 1).max(axis=1) < 0.005).sum() >= 18


def test_a_past_origin_sees_each_driver_as_far_ahead_as_today_does():
    drivers = pd.concat([driver("seats", seats(102)), driver("searches", seats(96))])
    known = drivers_as_known(panel_of(demand(), drivers=drivers), pd.Timestamp("2015-12-01")).drivers
    assert known.groupby("driver").month.max().dt.strftime("%Y-%m").to_dict() == {
        "searches": "2015-12",
        "seats": "2016-06",
    }


def test_each_series_lag_and_elasticity_are_published():
    values = demand(length=96, noise=0.02)
    values[:6] *= (np.roll(seats(96), 2) / 5000) ** 0.6
    drivers = pd.concat([driver("seats", seats()), driver("noise", seats(seed=7))])
    table = explained(panel_of(values, drivers=drivers)).tables["driver_effects"].set_index("driver")
    assert table.elasticity["seats"].tolist() == pytest.approx([0.6] * 6 + [0, 0], abs=0.08)
    assert table.lag["seats"].tolist() == [2] * 6 + [0, 0]
    assert table.basis["seats"].tolist() == ["estimated"] * 6 + ["none"] * 2
    assert set(table.basis["noise"]) == {"none"}


def test_a_new_series_borrows_the_panels_elasticity():
    values = demand(noise=0.02) * (seats(96) / 5000) ** 0.6
    values[0, :-8] = np.nan
    table = explained(panel_of(values, drivers=driver("seats", seats()))).tables["driver_effects"]
    assert table.elasticity[0] == pytest.approx(0.6, abs=0.08)


def test_two_years_of_history_are_enough_for_a_panel():
    own = np.array([seats(30, seed) for seed in range(8)])
    values = demand(length=30, noise=0.03) * (own / 5000) ** 0.7
    drivers = pd.concat([driver("seats", each, f"s{row:02}") for row, each in enumerate(own)])
    plain, driven = (unadapted(panel_of(values[:, :24], drivers=each), 6) for each in (None, drivers))
    assert relative_error(driven, values[:, 24:]) < 0.7 * relative_error(plain, values[:, 24:])


def test_the_interval_past_a_drivers_known_months_is_no_wider_than_without_it():
    values = demand(noise=0.02) * (seats(96) / 5000) ** 0.8
    plain, driven = (
        unadapted(panel_of(values, drivers=each), 24) for each in (None, driver("seats", seats(102)))
    )
    near, far = plain.month < "2018-07", plain.month >= "2018-07"
    assert relative_width(driven[near]) < 0.7 * relative_width(plain[near])
    assert relative_width(driven[far]) == pytest.approx(relative_width(plain[far]))


def test_a_driver_that_is_not_known_ahead_leaves_the_forecast_as_it_was():
    values = demand(noise=0.02) * (seats(96) / 5000) ** 0.8
    plain, driven = (unadapted(panel_of(values, drivers=each)) for each in (None, driver("seats", seats(96))))
    assert matrix(driven, "p90") == pytest.approx(matrix(plain, "p90"))


def test_a_stated_elasticity_moves_the_named_series_by_that_much_after_its_lag():
    stated = [{"driver": "yen", "value": -0.8, "lag": 2, "series": ["s00"]}]
    plain = matrix(unadapted(panel_of(demand())))
    weaker = explained(panel_of(demand(), drivers=driver("yen", [100] * 96 + [125] * 6)), elasticities=stated)
    # The surprise lasts beyond the six known months.
    assert matrix(weaker.rows)[0] / plain[0] == pytest.approx([1, 1] + [0.8365] * 10, abs=0.02)
    assert matrix(weaker.rows)[0, 2:8] / plain[0, 2:8] == pytest.approx(1.25**-0.8)
    assert component(weaker, "driver: yen")[0, 2:8] == pytest.approx(-0.1635 * plain[0, 2:8], rel=1e-3)
    assert np.array_equal(matrix(weaker.rows)[1:], plain[1:])
    assert weaker.tables["driver_effects"].basis.tolist() == ["stated"] + ["none"] * 7


def test_a_stated_elasticity_that_names_nothing_is_not_passed_over():
    panel = panel_of(demand(), drivers=driver("yen", seats()))
    assert "no effect for yuan" in explained(panel, elasticities=[{"driver": "yuan", "value": 1}]).notes[0]
    with pytest.raises(UsageError, match=r"elasticities names series .* Atlantis"):
        explained(panel, elasticities=[{"driver": "yen", "value": 1, "series": ["Atlantis"]}])


def test_a_driver_for_other_series_is_named():
    forecast = explained(panel_of(demand(), drivers=driver("seats", seats(), series="Atlantis")))
    assert forecast.notes == ("The driver seats is not used: none of its series is one of this source's.",)


def test_no_driver_moves_a_ratio():
    panel = panel_of(demand(), drivers=driver("yen", [100] * 96 + [125] * 12))
    panel = replace(panel, observations=panel.observations.assign(measure="occupancy"))
    forecast = explained(panel, elasticities=[{"driver": "yen", "value": -0.8}])
    assert forecast.rows.equals(unadapted(replace(panel, drivers=None)))


@pytest.mark.parametrize(
    ("series", "expected"),
    [(None, {"Japan": 7, "All": 9}), ("All", {"": 9}), ({"JP": "Japan", "KR": "All"}, {"JP": 7, "KR": 9})],
)
def test_another_sources_actuals_become_a_driver(series, expected):
    actuals = panel_of({"Japan": [7], "All": [9]}).observations
    rows = drivers_from_actuals(actuals, DriverSource(driver="seats", source="air", series=series))
    assert list(rows) == ["driver", "series", "month", "value"]
    assert dict(zip(rows.series, rows.value, strict=True)) == expected


@pytest.mark.parametrize(
    ("link", "message"),
    [({}, "has arrivals and flights. Name one"), ({"measure": "flights", "series": "X"}, "has no series X")],
)
def test_a_driver_from_a_source_must_name_what_it_has(link, message):
    actuals = panel_of({"Japan": [7]}).observations
    both = pd.concat([actuals, actuals.assign(measure="flights")])
    with pytest.raises(UsageError, match=message):
        drivers_from_actuals(both, DriverSource(driver="seats", source="air", **link))


def test_a_surprise_in_the_driver_widens_the_range_as_far_as_its_elasticity_is_unsure():
    values, steady = (
        demand(noise=0.08) * (seats(96) / 5000) ** 0.5,
        np.r_[seats(96), np.full(6, seats(96)[-1])],
    )
    doubled = steady * np.where(np.arange(102) < 96, 1, 2)

    def widening(**settings):
        widths = [
            relative_width(
                unadapted(panel_of(values, drivers=driver("seats", each)), horizon=6, **settings)
            ).mean()
            for each in (steady, doubled)
        ]
        return widths[1] / widths[0]

    assert widening() > 1.1
    assert widening(elasticities=[{"driver": "seats", "value": 0.5}]) == pytest.approx(1)
