import numpy as np
import pandas as pd
import pytest
from support.panels import coverage, demand, driver, matrix, panel_of, relative_error, unadapted

from guestcast.forecasting.history import history_of
from guestcast.forecasting.moving_holidays import EFFECTS, HOLIDAYS, calendar_of
from guestcast.forecasting.preparation import prepare
from guestcast.forecasting.regressors import drivers_as_known


def effect(name, first, count):
    return calendar_of(np.datetime64(first) + np.arange(count))[:, EFFECTS.index(name)]


@pytest.mark.parametrize(
    ("name", "month", "year_with", "year_without"),
    [
        ("Lunar New Year", "01", 2023, 2024),  # 22 January, then 10 February
        ("Easter", "03", 2016, 2017),
        ("Chuseok", "10", 2017, 2018),
        ("Diwali", "10", 2017, 2018),
        ("Eid al-Fitr", "07", 2016, 2019),
        ("Eid al-Adha", "08", 2018, 2016),
    ],
)
def test_holidays_move_between_months(name, month, year_with, year_without):
    held, missed = (effect(name, f"{year}-{month}", 1)[0] for year in (year_with, year_without))
    assert held - missed == pytest.approx(1)


def test_leap_days_and_weekends_are_counted():
    assert effect("month length", "2024-02", 1) > 0 > effect("month length", "2023-02", 1)
    assert effect("Saturdays and Sundays", "2024-03", 1) > 0 > effect("Saturdays and Sundays", "2024-05", 1)


def test_each_series_learns_its_own_sensitivity():
    # Lunar New Year was in February from 2021 to 2022, and in January 2023.
    values = demand(length=158, noise=0.03)
    values[:4] *= np.exp(0.4 * effect("Lunar New Year", "2010-01", 158))
    past = panel_of(values[:, :156])
    january = prepare(history_of(past.observations), None, ()).effects[:, 240]
    assert np.log(january[:4]) == pytest.approx(0.4 * effect("Lunar New Year", "2023-01", 1)[0], abs=0.06)
    assert january[4:] == pytest.approx(1, abs=0.025)
    assert relative_error(unadapted(past, horizon=2), values[:, 156:]) < 0.05


def test_an_opening_month_is_not_blamed_on_a_holiday():
    # Open since July 2015, which was half empty and happened to hold the end of Ramadan.
    values = np.repeat(demand(series=1, length=26), 6, axis=0) * ([0.2, 0.6] + [1] * 24)
    effects = prepare(history_of(panel_of(values, start="2015-07").observations), None, ()).effects
    assert effects[:, 240:264] == pytest.approx(1, abs=0.06)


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


@pytest.mark.parametrize("name", HOLIDAYS)
def test_every_holiday_is_listed_for_the_years_ahead(name):
    """Fails when the `holidays` package renames a feast."""
    assert effect(name, "2002-01", 12 * 33).reshape(33, 12).any(axis=1).all()
