"""Arrivals, nights and spending that agree, with their kinds and units."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.outlooks import figures, finished, markets, measured_panel, overrides_of

from guestcast.arrivals.ratio_forecast import forecast_ratios
from guestcast.errors import UsageError
from guestcast.measures import Measure
from guestcast.outlook.constant_prices import PriceIndex

pytestmark = pytest.mark.slow

JUNE = ("2026-06", "2026-06")
TOTAL = {"totals": {"Total": ["A", "B"]}}
MONTHS = pd.date_range("2021-01", periods=60, freq="MS")
RISING = 100 * 1.1 ** (np.arange(60) / 12)


def board(**replaced):
    """A stays 5 nights at 200 a night, and B 10 at 100. Spending is in thousands."""
    arrivals = markets({"A": 1000, "B": 3000})
    nights = arrivals * [5, 10]
    tables = {"arrivals": arrivals, "nights": nights, "spending": nights * [0.2, 0.1]} | replaced
    return measured_panel(tables, {"spending": Measure("flow", "USD", multiplier=1e3)})


def change(outlook, month="2026-06"):
    return figures(outlook, month) - figures(outlook, month, "model_forecast")


def test_stay_and_spending_per_visitor_are_published_as_ratios_with_units():
    outlook = finished(board(), **TOTAL)
    ratios = ["length_of_stay", "spending_per_night", "spending_per_visitor"]
    assert figures(outlook, "2026-06").loc["A", ratios].tolist() == pytest.approx([5, 200, 1000], rel=0.01)
    described = outlook.series[outlook.series.series == "A"].set_index("measure")
    assert described.unit.tolist() == [
        *("persons", "nights", "thousand USD"),
        *("nights per visitor", "USD per night", "USD per visitor"),
    ]
    assert (described.kind[ratios] == "ratio").all() and not described.is_leaf[ratios].any()
    year = outlook.tables["periods"].query("series == 'Total' and period == '2026'").set_index("measure")
    assert year.forecast.length_of_stay == pytest.approx(year.forecast.nights / year.forecast.arrivals)


@pytest.mark.parametrize(
    ("kind", "value", "measure", "expected"),
    [("add", 100, "arrivals", [100, 500, 100]), ("add", 1000, "nights", [0, 1000, 200])],
)
def test_an_override_carries_through_to_the_measures_after_it(kind, value, measure, expected):
    moved = change(finished(board(), overrides_of(("A", *JUNE, kind, value, {"measure": measure})), **TOTAL))
    for series in ("A", "Total"):
        assert moved.loc[series, ["arrivals", "nights", "spending"]].tolist() == pytest.approx(
            expected, rel=0.01
        )
    assert not moved.loc["B"].any()


def test_an_override_on_a_ratio_moves_what_follows_it():
    lines = overrides_of(("A", *JUNE, "set", 6, {"measure": "length_of_stay"}))
    outlook = finished(board(), lines, **TOTAL)
    growth = (figures(outlook, "2026-06") / figures(outlook, "2026-06", "model_forecast")).loc["A"]
    assert growth[["arrivals", "nights", "spending", "spending_per_night"]].tolist() == pytest.approx(
        [1, 1.2, 1.2, 1], rel=0.01
    )


def test_a_percentage_with_no_measure_is_applied_once_and_a_set_figure_stays():
    lines = overrides_of(("B", *JUNE, "set", 7, {"measure": "spending"}), ("Total", *JUNE, "percent", -10))
    outlook = finished(board(), lines, **TOTAL)
    after = figures(outlook, "2026-06")
    assert pytest.approx(0.9) == (after / figures(outlook, "2026-06", "model_forecast")).spending.A
    assert pytest.approx(7) == after.spending.B


def test_a_scenario_that_removes_visitors_removes_their_spending():
    shock = {"series": "B", "measure": "arrivals", "start": "2026-06", "depth_percent": 50}
    table = finished(board(), scenarios={"slump": {"shocks": [shock]}}, **TOTAL).tables["scenarios"]
    lost = table[table.month == "2026-06-01"].set_index(["series", "measure"]).difference
    assert lost["Total", "spending"] == pytest.approx(lost["B", "arrivals"], rel=0.01)
    assert lost["B", "arrivals"] < -1000


def test_a_remainder_follows_the_markets_that_it_holds_in_its_own_measure():
    arrivals = markets({"A": 1000, "B": 3000, "C": 500, "hidden": 500})
    arrivals = arrivals.assign(Total=arrivals.sum(axis=1)).drop(columns="hidden")
    panel = measured_panel({"arrivals": arrivals, "spending": 2 * arrivals.drop(columns="C")})
    moved = change(finished(panel, overrides_of(("C", *JUNE, "add", 100, {"measure": "arrivals"}))))
    assert moved.spending[["Rest of Total", "Total", "A"]].tolist() == pytest.approx([200, 200, 0], rel=0.02)


def test_late_spending_gains_from_the_arrivals_that_are_known():
    arrivals = markets({"A": 1000, "B": 3000})
    arrivals.iloc[-3:] *= 1.5
    panel = measured_panel({"arrivals": arrivals, "spending": 2 * arrivals[:-3]})
    linked, alone = (figures(finished(panel, link_measures=link), "2025-12") for link in (True, False))
    assert linked.spending.tolist() == pytest.approx((2 * arrivals.iloc[-1]).tolist())
    assert alone.spending.tolist() == (2 * arrivals.iloc[-13]).tolist()
    assert list(alone) == ["spending"]


def test_the_range_of_spending_holds_both_that_of_arrivals_and_that_of_the_rate():
    arrivals = markets({"A": 1000})
    rate = np.exp(np.random.default_rng(5).normal(0, 0.08, arrivals.shape))
    rows = finished(measured_panel({"arrivals": arrivals, "spending": arrivals * rate})).forecast.rows
    widths = ((rows.p90 - rows.p10) / rows.forecast).groupby(rows.measure).mean()
    assert widths.spending == pytest.approx(np.hypot(widths.arrivals, widths.spending_per_visitor), rel=0.15)
    assert widths.spending > 1.15 * widths.arrivals


def test_a_files_own_ratio_comes_from_its_parts_only_if_its_figures_bear_that_out():
    arrivals, other = markets({"A": 1000, "B": 3000}), markets({"A": 60, "B": 70}, seed=3)
    outlook = finished(board(**{"average stay": 0 * arrivals + [5, 10], "occupancy rate": other}), **TOTAL)
    described = outlook.series[outlook.series.series == "A"].set_index("measure")
    assert described.numerator["average stay"] == "nights" and "length_of_stay" not in described.index
    assert figures(outlook, "2026-06")["occupancy rate"].dropna().tolist() == other.loc["2025-06-01"].tolist()
    assert "occupancy rate" not in outlook.tables["periods"].measure.tolist()


def test_a_stock_adds_up_over_series_and_averages_over_time():
    beds = pd.DataFrame({"A": 5000.0, "B": 700.0}, MONTHS[:-3])
    outlook = finished(measured_panel({"beds": beds}), **TOTAL)
    year = outlook.tables["periods"].set_index(["series", "period"]).loc["Total", "2025"]
    assert year[["forecast", "actual_so_far", "last_year"]].tolist() == pytest.approx([5700] * 3, rel=1e-3)


def test_a_daily_census_follows_visitor_days():
    days = markets({"A": 31_000, "B": 62_000})
    panel = measured_panel({"days": days, "daily_census": days.div(days.index.days_in_month, axis=0).round()})
    moved = change(finished(panel, overrides_of(("A", *JUNE, "add", 3000, {"measure": "days"}))))
    assert moved.daily_census.tolist() == pytest.approx([100, 0])


def test_a_closed_season_has_no_ratio_and_no_spending():
    arrivals = markets({"A": 1000, "B": 3000})
    arrivals.loc[arrivals.index.month <= 2, "A"] = np.nan
    outlook = finished(board(arrivals=arrivals, nights=arrivals * 5, spending=arrivals * 2), **TOTAL)
    january = figures(outlook, "2026-01").loc["A"]
    assert january.dropna().to_dict() == pytest.approx({"arrivals": 0, "nights": 0, "spending": 0}, abs=1e-6)
    assert np.isfinite(outlook.forecast.rows.select_dtypes("number")).all(axis=None)


def with_index(panel, name="CPI", values=RISING):
    index = pd.DataFrame(
        {"driver": name, "series": pd.array([None] * 60, "str"), "month": MONTHS, "value": values}
    )
    return replace(panel, drivers=index)


def test_a_price_index_gives_spending_in_the_base_years_prices():
    outlook = finished(
        with_index(board()), overrides_of(("A", *JUNE, "percent", 50)), base_year=2021, **TOTAL
    )
    june = figures(outlook, "2026-06")
    base = np.mean(1.1 ** (np.arange(12) / 12))
    assert (june.spending_constant_prices / june.spending).tolist() == pytest.approx(
        [base / 1.1 ** (65 / 12)] * 3
    )
    assert outlook.series.unit.iloc[-1] == "thousand USD at 2021 prices"
    assert "taken to rise by 10.0% a year" in outlook.notes[-1]
    assert "spending_constant_prices" in outlook.tables["periods"].measure.tolist()


def test_a_rate_of_inflation_is_not_taken_for_a_price_index():
    rates = with_index(board(), values=np.resize([2.1, 1.4, 3.0], 60))
    assert "spending_constant_prices" not in finished(rates).series.measure.tolist()
    with pytest.raises(UsageError, match="CPI is no price index"):
        finished(rates, price_index="CPI")


def smoothed(values, prices=None):
    rows = pd.DataFrame({"series": "A", "measure": "rate", "month": MONTHS, "value": values})
    return forecast_ratios(rows, pd.Timestamp("2026-12"), 0, prices, ["rate"])


def test_smoothing_finds_a_ratios_season_and_growth_and_shrugs_off_a_slip():
    months = np.arange(72)
    truth = 100 * np.exp(0.02 * months + 0.2 * (months % 12 == 6))
    noisy = truth[:60] * np.exp(np.random.default_rng(0).normal(0, 0.02, 60))
    assert smoothed(noisy).rows.forecast.tolist() == pytest.approx(truth[60:].tolist(), rel=0.09)
    steady = 100 * np.exp(np.random.default_rng(0).normal(0, 0.02, 60))
    steady[-1] *= 10
    assert smoothed(steady).rows.forecast.median() == pytest.approx(100, rel=0.1)


def test_a_ratio_that_has_always_come_back_is_forecast_to_and_a_lasting_step_stays():
    noise = np.exp(np.random.default_rng(0).normal(0, 0.01, 60))
    spells = np.where(np.isin(np.arange(60), [9, 10, 26, 27, 43, 44, 58, 59]), 110, 100)
    first, *_, last = smoothed(spells * noise).rows.forecast
    assert last < 103 < first
    step = np.repeat([100, 110], [30, 30])
    assert smoothed(step * noise).rows.forecast.tolist() == pytest.approx([110] * 12, rel=0.025)


def test_spending_per_night_follows_the_price_index():
    index = pd.Series(np.repeat([100.0, 120.0], [66, 6]), pd.date_range("2021-01", periods=72, freq="MS"))
    forecast = smoothed(50.0, PriceIndex("cpi", index))
    assert forecast.rows.forecast.tolist() == pytest.approx([50] * 6 + [60] * 6)
    assert forecast.components["driver: cpi"].tolist() == pytest.approx([0] * 6 + [10] * 6)


def test_a_scenario_of_higher_prices_moves_spending_and_leaves_it_in_constant_prices():
    path = {"driver": "CPI", "start": "2026-06", "percent": 10}
    outlook = finished(with_index(board()), scenarios={"dear": {"drivers": [path]}}, **TOTAL)
    july = outlook.tables["scenarios"].query("series == 'Total' and month.dt.month == 7").set_index("measure")
    growth = (july.forecast / july.baseline)[["arrivals", "spending", "spending_constant_prices"]]
    assert growth.tolist() == pytest.approx([1, 1.1, 1]) and outlook.tables["scenario_notes"].empty


def test_an_occupancy_rate_that_is_forecast_alone_stops_at_a_full_house():
    rows = finished(measured_panel({"occupancy rate": markets({"A": 80}).clip(upper=99)})).forecast.rows
    assert (rows.forecast.max(), rows.upper_95.max()) == (99, 100)


def test_the_horizon_counts_from_the_latest_month_of_any_measure():
    arrivals = markets({"A": 1000})
    panel = measured_panel(
        {"arrivals": arrivals[:-2], "nights": 3 * arrivals[:-2], "average stay": 0 * arrivals + 3}
    )
    assert set(finished(panel).forecast.rows.groupby("measure").month.max()) == {pd.Timestamp("2026-12")}
