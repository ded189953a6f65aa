import numpy as np
import pandas as pd
import pytest
from support.panels import demand, forecast_of, months, panel_of, relative_width, unadapted

from guestcast.contracts import DECILES
from guestcast.forecasting.calibration import widths_from_record
from guestcast.forecasting.history import history_of
from guestcast.forecasting.quantiles import rows_from_paths


def test_paths_agree_with_the_quantiles():
    forecast = forecast_of(panel_of(demand()), model="seasonal_naive")
    again = rows_from_paths(forecast.rows, forecast.paths)
    assert again[DECILES].to_numpy() == pytest.approx(forecast.rows[DECILES].to_numpy(), rel=1e-3)


def test_paths_move_together_as_the_series_did_and_from_month_to_month():
    twin, stranger, own = (demand(series=1, seed=seed)[0] for seed in range(3))
    values = {"a": twin, "b": twin * own**0.1, "c": stranger}
    paths = forecast_of(panel_of(values), model="naive").paths.reshape(3, 12, -1)
    between_series = np.corrcoef(paths[:, 0])
    assert between_series[0, 1] > 0.75
    assert abs(between_series[0, 2]) < 0.4
    assert np.corrcoef(paths[0, 10], paths[0, 11])[0, 1] > 0.7


def record_of(misses, count=8):
    """Two years of one-month forecasts in which `misses` of the series fell outside their interval."""
    rows = panel_of(demand(series=count)).observations.query("month >= '2016-01-01'")
    actual = np.where(rows.series < f"s{misses:02}", 2000, 1000)
    return rows.assign(
        forecast=1000.0, p10=900.0, p90=1100.0, actual=actual, months_ahead=1, model="ensemble"
    )


def test_the_track_record_widens_or_narrows_the_intervals():
    panel = panel_of(demand())
    width, missed, safe = (
        relative_width(unadapted(panel, 1, each)) for each in (None, record_of(4), record_of(0))
    )
    assert missed > 1.2 * width
    assert safe < 0.9 * width


def test_overrides_other_models_and_shocks_do_not_count_as_misses():
    values = demand()
    plain = unadapted(panel_of(values), 1)
    for record in (
        record_of(8).assign(model_forecast=1500.0),
        record_of(8).assign(model="naive"),
        record_of(8)[:0],
    ):
        assert unadapted(panel_of(values), 1, record).equals(plain)
    history = history_of(panel_of(values).observations)
    assert (widths_from_record(record_of(8), history, np.ones(values.shape, bool)) == 1).all()


def test_corrections_that_feed_on_their_own_record_settle_near_the_right_coverage():
    random, series = np.random.default_rng(0), 40
    history = history_of(panel_of(demand(series=series, length=48)).observations)
    width, editions = 1.0, []
    for month in months(48):
        reach = 100 * width  # right for errors of 78, but these are of 120: 60% coverage
        actual = 1000 + 120 * random.standard_normal(series)
        edition = {"forecast": 1000.0, "p10": 1000 - reach, "p90": 1000 + reach, "actual": actual}
        editions.append(history.keys.assign(month=month, months_ahead=1, **edition))
        width = widths_from_record(pd.concat(editions), history, np.zeros((series, 48), bool))[0]
    last_year = pd.concat(editions[-12:])
    assert 0.7 < last_year.actual.between(last_year.p10, last_year.p90).mean() < 0.85
