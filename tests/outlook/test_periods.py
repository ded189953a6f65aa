"""Quarters and years."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from support.outlooks import steady_outlook

from guestcast.errors import UsageError
from guestcast.outlook.publishing import finish
from guestcast.settings.outlook import Publishing


def periods(outlook=None, series="A", **settings):
    table = finish(
        outlook or steady_outlook(), Publishing(**settings), None, None, date(2025, 10, 20)
    ).tables["periods"]
    return table[table.series == series].set_index("period")


def test_a_year_is_actuals_so_far_plus_forecast():
    year = periods(base_year=2023).loc["2025"]
    assert year[["months_forecast", "actual_so_far", "forecast", "last_year", "base_year"]].tolist() == [
        3,
        900,
        1230,
        1200,
        1200,
    ]
    assert year[["p10", "p90", "growth", "growth_on_base_year"]].tolist() == pytest.approx(
        [1098, 1362, 0.025, 0.025]
    )


def test_only_whole_periods_are_listed():
    outlook = steady_outlook(horizon=8)
    holed = outlook.actuals[outlook.actuals.month != "2024-02-01"]
    listed = periods(replace(outlook, actuals=holed)).index.tolist()
    assert listed == [
        "2024-Q2",
        "2024-Q3",
        "2024-Q4",
        "2025",
        "2025-Q1",
        "2025-Q2",
        "2025-Q3",
        "2025-Q4",
        "2026-Q1",
    ]


def test_a_fiscal_year():
    table = periods(fiscal_year_start=4)
    assert table.forecast[["2024/25", "2025/26", "2025/26-Q3"]].tolist() == [1200, 1260, 330]
    assert str(table.first_month["2025/26-Q4"].date()) == "2026-01-01"
    assert "2026/27" not in table.index


def test_intervals_come_from_joint_paths_and_not_from_summed_quantiles():
    outlook = steady_outlook()
    independent = np.random.default_rng(0).permuted(outlook.forecast.paths, axis=1)
    apart = periods(replace(outlook, forecast=replace(outlook.forecast, paths=independent))).loc["2026"]
    together = periods(outlook).loc["2026"]
    assert together.p90 - together.p10 == pytest.approx(12 * 88)
    assert apart.p90 - apart.p10 == pytest.approx(12**0.5 * 81, rel=0.15)


def test_the_chance_of_reaching_a_target():
    targets = [
        {"series": "A", "period": 2026, "value": 1650},
        {"series": "A", "period": "2025-Q1", "value": 300},
    ]
    assert periods(targets=targets).chance_of_target.dropna().to_dict() == {"2025-Q1": 1, "2026": 0.25}


def test_a_target_for_an_unknown_series_is_an_error():
    with pytest.raises(UsageError, match=r'A target names the series "Totl".*Did you mean "Total"'):
        periods(targets=[{"series": "Totl", "period": 2026, "value": 1}])
