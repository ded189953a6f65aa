"""The components must add up exactly, and be true of simulated series whose parts are known."""

import numpy as np
import pandas as pd
import pytest
from support.panels import component, demand, driver, explained, forecast_of, panel_of

from guestcast.forecasting.moving_holidays import EFFECTS, calendar_of

TIME = np.arange(180)
SEASON = 1 + 0.4 * np.sin(2 * np.pi * TIME / 12)
NOISE = np.exp(0.015 * np.random.default_rng(0).standard_normal((6, 180)))
PAST, FUTURE = np.s_[..., :156], np.s_[..., 156:]


def assert_adds_up(forecast):
    assert forecast.components.sum(axis=1).to_numpy() == pytest.approx(
        forecast.rows.forecast, rel=1e-9, abs=1e-6
    )


@pytest.mark.parametrize("yearly", [0, 0.06])
def test_level_growth_season_holidays_and_a_driver_are_each_found(yearly):
    trend = 1000 * np.exp(yearly * (TIME - 155) / 12)
    new_year = np.exp(0.3 * calendar_of(np.datetime64("2010-01") + TIME)[:, EFFECTS.index("Lunar New Year")])
    seats = np.exp(0.08 * np.random.default_rng(1).standard_normal(180)) * np.where(TIME >= 162, 1.3, 1)
    seats /= np.exp(np.log(seats[144:156]).mean())
    values = trend * SEASON * new_year * seats**0.5 * NOISE
    forecast = explained(panel_of(values[PAST], drivers=driver("seats", seats)), horizon=24)
    truth = {
        "level": np.full(180, 1000),
        "growth": trend - 1000,
        "season": trend * (SEASON - 1),
        "shock": 0 * TIME,
        "holidays": trend * SEASON * (new_year - 1),
        "driver: seats": trend * SEASON * new_year * (seats**0.5 - 1),
    }
    assert list(forecast.components) == list(truth)
    for name, expected in truth.items():
        assert component(forecast, name).mean(axis=0) == pytest.approx(expected[FUTURE], abs=35), name
    assert_adds_up(forecast)


def test_in_a_shock_the_level_and_season_are_those_of_a_normal_year():
    values = 1000 * SEASON * NOISE
    values[:, 150:156] *= [0.3, 0.1, 0.1, 0.15, 0.2, 0.3]
    forecast = explained(panel_of(values[PAST]), horizon=24)
    assert component(forecast, "level") == pytest.approx(1000, abs=30)
    assert component(forecast, "season").mean(axis=0) == pytest.approx(1000 * (SEASON[FUTURE] - 1), abs=30)
    shock = component(forecast, "shock").mean(axis=0) / (1000 * SEASON[FUTURE])
    assert shock[0] < -0.45
    assert shock[0] < shock[11] < shock[23] <= 0
    assert_adds_up(forecast)


def test_late_new_and_closed_series_add_up_too():
    usual = demand(series=3, length=60)
    values = {
        "late": usual[0, :50],
        "new": [np.nan] * 58 + [4, 5],
        "shut": usual[1] * (TIME[:60] % 12 > 3),
        "zero": [0] * 60,
    }
    assert_adds_up(explained(panel_of(values), horizon=60))
    assert_adds_up(forecast_of(panel_of(values), model="seasonal_naive"))


def test_shocks_and_outliers_are_published():
    values = demand(noise=0.02)
    values[0, 40:43] *= [0.4, 0.2, 0.5]
    values[1, 94:] *= 0.3
    values[2, 70] *= 10
    values[3, 95] *= 100
    tables = explained(panel_of(values)).tables
    shocks, outliers = tables["shocks"], tables["outliers"]
    assert shocks.series.tolist() == ["s00", "s01"]
    assert shocks.first_month.tolist() == [pd.Timestamp("2013-05"), pd.Timestamp("2017-11")]
    assert shocks.last_month.tolist() == [pd.Timestamp("2013-07"), pd.Timestamp("2017-12")]
    assert shocks.ongoing.tolist() == [False, True]
    assert shocks.lowest_share.tolist() == pytest.approx([0.2, 0.3], abs=0.03)
    assert outliers[["series", "kind", "value"]].to_numpy().tolist() == [
        ["s02", "outlier", values[2, 70]],
        ["s03", "suspected_outlier", values[3, 95]],
    ]
