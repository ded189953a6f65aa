"""Long-run growth and recovery, as assumptions of the baseline."""

from datetime import date

import pandas as pd
import pytest
from pydantic import ValidationError
from support.outlooks import assert_adds_up, overrides_of, steady_outlook

from guestcast.errors import UsageError
from guestcast.outlook.publishing import finish
from guestcast.settings.outlook import Publishing

# In 2023, A had 1,200 and B 3,600. The model gives A half of that.
HALVED = {"A": 50, "B": 300}


def assuming(*assumptions, horizon=63, overrides=None, **settings):
    source = Publishing(assumptions=assumptions, **{"base_year": 2023} | settings)
    outlook = finish(
        steady_outlook(ahead=HALVED, horizon=horizon), source, overrides, None, date(2025, 10, 20)
    )
    assert_adds_up(outlook)
    return outlook


def years(outlook, series, column="forecast"):
    rows = outlook.tables["periods"].query("period_kind == 'year' and period >= '2026'")
    return rows[rows.series == series][column].tolist()


def test_growth_compounds_from_its_start_and_is_shown_as_an_assumption():
    outlook = assuming({"series": "B", "growth_percent": 10, "start": "2028-01", "reason": "The plan"})
    assert years(outlook, "B") == pytest.approx([3600, 3600, 3960, 4356, 4791.6])
    assert outlook.tables["assumptions"].iloc[0].tolist() == [
        *("B", "arrivals", "growth", "Grows by 10% a year from January 2028.", "The plan", "applied"),
        pytest.approx(360 + 756 + 1191.6),
    ]
    effects = outlook.tables["components"].groupby(["series", "component"]).effect.sum()
    assert effects["Total", "assumptions"] == pytest.approx(2307.6)


def test_growth_with_no_series_or_start_is_for_the_total_after_a_year():
    outlook = assuming({"growth_percent": 10})
    assert outlook.tables["assumptions"].series.tolist() == ["Total"]
    assert years(outlook, "A")[:2] == pytest.approx([615, 676.5])


def test_a_market_regains_its_base_year_in_the_year_given_and_not_before():
    outlook = assuming({"series": "A", "recovered_by": 2028})
    recovery = [1 + growth for growth in years(outlook, "A", "growth_on_base_year")]
    assert recovery == pytest.approx([0.65, 0.84, 1, 1.02, 1.02], abs=0.01)
    assert recovery[2] == pytest.approx(1)
    assert years(outlook, "A", "chance_of_recovery")[::2] == pytest.approx([0, 0.5, 0.53], abs=0.02)


def test_a_recovery_beyond_the_horizon_gives_the_same_early_years():
    short, long = (assuming({"series": "A", "recovered_by": 2030}, horizon=months) for months in (15, 63))
    assert years(short, "A") == pytest.approx(years(long, "A")[:1]) and years(short, "A")[0] > 650


def test_growth_starts_after_the_recovery_and_a_totals_spares_a_part_with_its_own():
    outlook = assuming(
        {"series": "Total", "growth_percent": 0, "start": "2029-01"},
        {"series": "A", "growth_percent": 50},
        {"series": "A", "recovered_by": 2028, "level_percent": 150},
    )
    assert years(outlook, "A")[2:] == pytest.approx([1800, 2700, 4050])
    assert years(outlook, "Total")[2:] == pytest.approx([5400] * 3)


@pytest.mark.parametrize(
    ("assumption", "status"),
    [
        ({"series": "B", "recovered_by": 2027}, "met"),
        ({"series": "A", "recovered_by": 2024}, "past"),
        ({"series": "A", "growth_percent": 3, "start": "2040-01"}, "waiting"),
    ],
)
def test_an_assumption_that_changes_nothing_says_why(assumption, status):
    assert assuming(assumption).tables["assumptions"][["status", "effect"]].iloc[0].tolist() == [status, 0]


def test_overrides_come_on_top_and_the_baseline_keeps_the_assumption():
    growth = {"series": "B", "growth_percent": 10, "start": "2027-01"}
    rows = assuming(
        growth, overrides=overrides_of(("Total", "2027-03", "2027-03", "percent", 100))
    ).forecast.rows
    march = rows[(rows.series == "B") & (rows.month == "2027-03-01")]
    assert march[["model_forecast", "forecast"]].iloc[0].tolist() == pytest.approx([330, 660])


def test_an_assumed_recovery_does_not_undo_a_scenario():
    seats = pd.DataFrame({"driver": ["seats"], "series": "A", "month": pd.Timestamp("2025-09"), "value": 1.0})
    source = Publishing(
        assumptions=[{"series": "A", "recovered_by": 2026, "like_year": 2023}],
        scenarios={"cut": {"drivers": [{"driver": "seats", "start": "2025-10", "percent": -50}]}},
    )
    start = steady_outlook(ahead=HALVED)

    def forecast_with(drivers):
        return start.forecast.rows.assign(forecast=drivers.value.iloc[-1])

    outlook = finish(start, source, None, None, date(2025, 10, 20), forecast_with, seats)
    assert outlook.tables["scenarios"].query(
        "series == 'A' and month.dt.year == 2026"
    ).forecast.sum() == pytest.approx(600)


def test_wrong_assumptions_are_named():
    with pytest.raises(UsageError, match="A recover, which lacks actuals for all of 2019"):
        assuming({"series": "A", "recovered_by": 2028, "like_year": 2019})
    with pytest.raises(UsageError, match="needs one of the source's measures: arrivals"):
        assuming({"measure": "nights", "growth_percent": 2})
    with pytest.raises(ValidationError, match="needs like_year"):
        assuming({"series": "A", "recovered_by": 2028}, base_year=None)
    with pytest.raises(ValidationError, match="either growth_percent or recovered_by"):
        assuming({"series": "A"})
