import numpy as np
import pytest
from support.panels import demand, panel_of, relative_error, unadapted

from guestcast.forecasting.history import history_of
from guestcast.forecasting.moving_holidays import EFFECTS, HOLIDAYS, calendar_of
from guestcast.forecasting.preparation import prepare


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
    january = prepare(history_of(past.observations), ()).holidays[:, 240]
    assert january[:4] == pytest.approx(0.4 * effect("Lunar New Year", "2023-01", 1)[0], abs=0.06)
    assert january[4:] == pytest.approx(0, abs=0.025)
    assert relative_error(unadapted(past, horizon=2), values[:, 156:]) < 0.05


def test_an_opening_month_is_not_blamed_on_a_holiday():
    # Open since July 2015, which was half empty and happened to hold the end of Ramadan.
    values = np.repeat(demand(series=1, length=26), 6, axis=0) * ([0.2, 0.6] + [1] * 24)
    effects = prepare(history_of(panel_of(values, start="2015-07").observations), ()).holidays
    assert effects[:, 240:264] == pytest.approx(0, abs=0.06)


@pytest.mark.parametrize("name", HOLIDAYS)
def test_every_holiday_is_listed_for_the_years_ahead(name):
    """Fails when the `holidays` package renames a feast."""
    assert effect(name, "2002-01", 12 * 33).reshape(33, 12).any(axis=1).all()
