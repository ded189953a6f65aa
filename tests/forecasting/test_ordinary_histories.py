"""Closures, steps, first years and closed seasons, of several sizes and timings."""

import numpy as np
import pandas as pd
import pytest
from support.panels import demand, explained, matrix, panel_of, unadapted

from guestcast.contracts import QUANTILES, Panel

FLAT = demand(series=5, length=120, noise=0.03) / np.exp(0.03 * np.arange(120) / 12)
PAST, FUTURE = FLAT[:, :96], FLAT[:, 96:]


def shut(months, reopened_for, series=1, share=0):
    values = PAST.copy()
    values[:series, 96 - reopened_for - months : 96 - reopened_for] *= share
    return values


@pytest.mark.parametrize("series", [1, 5])
@pytest.mark.parametrize(
    ("months", "reopened_for", "share"), [(4, 3, 0), (2, 2, 0), (7, 2, 0.1), (10, 6, 0), (3, 8, 0.3)]
)
def test_a_closure_that_is_over_is_not_expected_back(months, reopened_for, share, series):
    forecast = matrix(unadapted(panel_of(shut(months, reopened_for, series, share))))[0]
    assert forecast.sum() == pytest.approx(FUTURE[0, :12].sum(), rel=0.1)
    assert (forecast > 0.8 * FUTURE[0, :12]).all()


@pytest.mark.parametrize(
    ("first", "last", "reopened_for"), [("2017-08", "2017-11", 1), ("2017-09", "2017-12", 0)]
)
def test_a_declared_closure_ends_with_its_last_month(first, last, reopened_for):
    declared = [{"first_month": first, "last_month": last, "series": ["s00"]}]
    forecast = explained(panel_of(shut(4, reopened_for)), shocks=declared)
    assert matrix(forecast.rows)[0] == pytest.approx(FUTURE[0, :12], rel=0.15)
    assert forecast.tables["shocks"][["series", "ongoing", "declared"]].to_numpy().tolist() == [
        ["s00", False, True]
    ]


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize(
    ("factor", "months"), [(2, 10), (1.4, 5), (3, 3), (1.6, 16), (2, 30), (0.6, 11), (0.5, 20)]
)
def test_a_step_is_not_read_as_growth(factor, months, alone):
    values = PAST[: 1 if alone else 5].copy()
    values[0, -months:] *= factor
    forecast = explained(panel_of(values), horizon=24)
    assert matrix(forecast.rows)[0, 12:].sum() == pytest.approx(factor * FUTURE[0, 12:].sum(), rel=0.1)
    [step] = forecast.tables["outliers"].itertuples()
    assert (step.kind, step.month) == ("level_shift", pd.Timestamp("2018-01") - pd.DateOffset(months=months))
    assert step.factor == pytest.approx(factor, rel=0.07)


def test_fast_growth_and_a_long_closure_are_no_steps():
    values = PAST.copy()
    values[0] *= np.exp(0.5 * (np.arange(96) - 70).clip(min=0) / 12)
    values[1, 50:78] *= 0.2
    assert explained(panel_of(values)).tables["outliers"].empty


@pytest.mark.parametrize(
    ("peak", "size", "length"), [([0], 6, 12), ([6, 7], 6, 12), ([11], 3, 12), ([9], 10, 18), ([1], 2, 15)]
)
def test_a_first_years_peak_returns(peak, size, length):
    truth = np.where(np.isin(np.arange(length + 12) % 12, peak), 1000 * size, 1000)
    values = truth[:length] * np.exp(0.03 * np.random.default_rng(length).standard_normal((1, length)))
    assert matrix(unadapted(panel_of(values)))[0] == pytest.approx(truth[length:], rel=0.1)


@pytest.mark.parametrize("open_months", [2, 5, 9])
def test_a_closed_season_is_exactly_zero_and_the_rest_is_not(open_months):
    is_open = np.arange(120) % 12 < open_months
    forecast = explained(panel_of((FLAT * is_open)[:1, 60:96]))
    closed = ~is_open[:12]
    assert not forecast.rows.loc[closed, list(QUANTILES)].to_numpy().any()
    assert not forecast.paths[closed].any()
    assert forecast.rows.forecast.sum() == pytest.approx(FUTURE[0, :open_months].sum(), rel=0.1)


def test_a_sparse_count_has_no_closed_season():
    counts = np.random.default_rng(0).poisson(0.7, (30, 36))
    assert (unadapted(panel_of(counts)).upper_95 > 0).all()


@pytest.mark.parametrize(
    ("name", "months", "expected"),
    [
        ("reopened", slice(12), 60_000),
        ("step_up", slice(12, 24), 96_000),
        ("one_year_with_a_peak", slice(1), 6000),
    ],
)
def test_the_shared_cases(shared, name, months, expected):
    rows = pd.read_csv(shared / "cases" / "series" / f"{name}.csv", parse_dates=["month"])
    forecast = unadapted(Panel(rows.assign(measure="arrivals", flag=None)), horizon=24)
    assert forecast.forecast[forecast.series == "Kestria"].iloc[months].sum() == pytest.approx(
        expected, rel=0.1
    )
