import numpy as np
import pandas as pd
import pytest
from support.monitoring import MARKETS, MONTHS, everywhere, found, tracks

from guestcast.measures import Measure
from guestcast.monitoring.drift import drift, tracks_of
from guestcast.monitoring.triage import capped, with_quiet_remainders
from guestcast.settings.monitoring import Monitoring
from guestcast.wording import against

UNEVEN_FALL = {"Korea": [0.2], "Japan": [0.5], "China": [0.1], "France": [0.6], "Peru": [0.7]}


def kinds(findings):
    return [(finding.rule, finding.series, finding.severity) for finding in findings]


def test_a_remainder_gets_a_notice_at_most_and_none_for_a_handful():
    rests = {"Rest of Asia": 5_000, "Rest of Europe": 8}
    findings = found({name: [0.5] * 3 for name in [*rests, "Korea"]}, markets=MARKETS | rests)
    assert len(findings) == 3
    assert sorted(kinds(with_quiet_remainders(findings, rests))) == [
        ("bias", "Korea", "warning"),
        ("bias", "Rest of Asia", "info"),
    ]


def test_a_multiple_reads_well_against_any_baseline():
    assert [against(40, 10), against(40, 10, "the same time last year")] == [
        "4 times the forecast",
        "4 times the same time last year",
    ]


def test_a_lasting_bias_reads_as_a_sentence_with_its_numbers():
    (finding,) = found({"Korea": [0.77, 0.77, 0.77]})
    assert finding.message == (
        "Arrivals from Korea were 23% below forecast for three months, about 41,000 visitors. "
        "Other markets are on track."
    )
    assert (finding.rule, finding.expected, finding.observed, finding.size) == (
        "bias",
        180_000,
        138_600,
        41_400,
    )
    assert (finding.first_month, finding.last_month) == (MONTHS[-3], MONTHS[-1])


def test_one_month_far_outside_its_interval_is_a_surprise():
    (finding,) = found({"France": [1.6]})
    assert finding.rule == "surprise"
    assert finding.message.startswith(
        "Arrivals from France were 60% above forecast in December 2024, about 5,400"
    )


def test_the_same_gap_is_no_news_where_the_forecast_was_unsure():
    assert found({"France": [1.6]}, width=0.4) == []


def test_a_noisy_series_must_be_off_by_more_than_chance_would_give():
    assert found({"France": [1.43] * 3}, width=0.4) == []
    assert kinds(found({"France": [1.7] * 3}, width=0.4)) == [("bias", "France", "warning")]


def test_sensitivity_moves_the_threshold():
    assert found({"France": [1.15]}) == []
    assert len(found({"France": [1.15]}, settings=Monitoring(alert_sensitivity=2))) == 1


def test_noise_inside_the_intervals_raises_nothing():
    random = np.random.default_rng(1)
    assert found({name: random.normal(1, 0.04, 12) for name in MARKETS}) == []


def test_a_holiday_that_lifts_every_market_for_a_month_raises_nothing():
    assert found(everywhere(1.18), width=0.02) == []


def test_a_fall_that_all_markets_share_is_one_warning():
    (finding,) = found(everywhere(0.8, 0.8))
    assert (finding.rule, finding.series, finding.size) == ("broad_shift", None, 113_600)
    assert "6 of 6 markets: China (-20%), Japan (-20%)" in finding.message


def test_other_markets_are_not_called_on_track_when_they_are_not():
    findings = found({"Korea": [0.5], "China": [1.15]})
    assert findings[0].message.endswith("Other markets together were 8% above forecast.")


def test_an_open_alert_holds_below_the_threshold_that_opened_it():
    easing = {"Korea": [0.9, 0.9, 0.9]}
    assert found(easing) == []
    assert kinds(found(easing, found({"Korea": [0.5]}))) == [("bias", "Korea", "warning")]


def test_a_surprise_in_the_middle_of_a_quarterly_release_is_found():
    (finding,) = found({"Korea": [1, 2, 1]}, origins=[MONTHS[-4]])
    assert (finding.rule, finding.month) == ("surprise", pd.Timestamp("2024-11"))


def test_a_late_series_is_judged_on_its_own_last_month():
    (finding,) = found({"Peru": [0.4, None, None]})
    assert (finding.series, finding.month) == ("Peru", pd.Timestamp("2024-10"))


def test_a_market_of_twelve_visitors_never_outranks_a_large_one():
    findings = capped(found({"Nauru": [4], "China": [0.7]}, markets=MARKETS | {"Nauru": 12}), 20)
    assert kinds(findings) == [("surprise", "China", "warning"), ("surprise", "Nauru", "info")]


def test_only_the_largest_warnings_stay_warnings():
    markets = {f"M{number}": 1000 * number for number in range(1, 101)}
    findings = capped(found({f"M{number}": [2] for number in range(1, 31)}, markets=markets), 20)
    assert [f.series for f in findings if f.severity == "warning"] == [f"M{n}" for n in range(30, 10, -1)]
    assert len(findings) == 30


def test_zeros_are_judged_like_any_other_figure():
    (finding,) = found({"Fiji": [0]})
    assert "100% below forecast" in finding.message
    assert found(markets=MARKETS | {"Nauru": 0}) == []


@pytest.mark.parametrize(
    ("changes", "named"),
    [({"China": [0.3]}, "China"), ({"China": [0.7], "Korea": [0.7]}, "Asia")],
)
def test_a_shift_is_reported_at_the_level_where_it_happened(changes, named):
    markets = MARKETS | {"Spain": 200_000, "Italy": 200_000}
    totals = {"Asia": ["China", "Korea"], "World": list(markets)}
    assert [finding.series for finding in found(changes, markets=markets, totals=totals)] == [named]


def test_a_collapse_is_one_critical_alert_that_lists_its_markets():
    (finding,) = found(UNEVEN_FALL)
    assert (finding.rule, finding.severity, finding.month) == ("collapse", "critical", MONTHS[-1])
    assert finding.message == (
        "Arrivals collapsed in December 2024: 72% below forecast, about 210,000 visitors. It shows in 5 of 6 "
        "markets: China (-90%), Korea (-80%), Japan (-50%), France (-40%) and Peru (-30%)."
    )


def test_a_collapse_gives_every_month_that_came_with_it():
    (finding,) = found({name: [0.38, 0.003] for name in MARKETS}, origins=[MONTHS[-3]])
    assert finding.message.startswith(
        "Arrivals collapsed in November 2024: 62% below forecast, about 180,000 visitors. "
        "In December 2024 they were 99.7% below forecast, about 280,000 visitors. In November 2024 it showed"
    )
    assert (finding.month, finding.last_month) == (MONTHS[-2], MONTHS[-1])


def test_money_is_told_with_its_currency_and_multiplier():
    millions = Measure("flow", "USD", multiplier=1e6)
    (finding,) = found(
        {"Japan": [0.5]}, markets={"Japan": 880, "Fiji": 2000}, measure="spending", meaning=millions
    )
    assert "50% below forecast in December 2024, about $440 million." in finding.message
    assert (finding.size, finding.unit) == (440, "million USD")


def test_a_market_that_falls_in_two_measures_gets_one_warning():
    both = [*tracks({"Korea": [0.5]}), *tracks({"Korea": [0.5], "Japan": [0.5]}, measure="nights")]
    assert sorted((finding.measure, finding.series, finding.severity) for finding in drift(both, [])) == [
        ("arrivals", "Korea", "warning"),
        ("nights", "Japan", "warning"),
        ("nights", "Korea", "info"),
    ]


def test_a_stock_is_averaged_over_months():
    (finding,) = found({"Korea": [0.77] * 3}, measure="beds")
    assert "23% below forecast for three months, about 14,000 beds." in finding.message
    (finding,) = found(everywhere(0.8, 0.8), measure="beds")
    assert (finding.rule, finding.expected) == ("broad_shift", 284_000)


def test_a_ratio_is_summed_neither_over_months_nor_over_markets():
    stays = {"markets": dict.fromkeys(MARKETS, 9), "meaning": Measure("ratio", "days per visitor")}
    findings = found(everywhere(0.5, 0.5, 0.5), measure="stay", **stays)
    assert {(finding.rule, finding.expected, finding.size) for finding in findings} == {("bias", 9, 4.5)}
    assert findings[0].message.endswith("for three months, about 4.50 days per visitor.")


def test_the_fall_of_one_dominant_market_is_no_collapse():
    assert kinds(found({"China": [0.02]})) == [("surprise", "China", "warning")]


def test_a_collapse_of_the_large_markets_counts_while_many_small_ones_hold():
    islands = {f"Island {number}": 500 for number in range(10)}
    (finding,) = found(UNEVEN_FALL, markets=MARKETS | islands)
    assert "It shows in 5 of 16 markets" in finding.message


def test_one_early_market_cannot_make_a_collapse():
    changes = everywhere(None) | {"Korea": [0.1]}
    assert kinds(found(changes)) == [("surprise", "Korea", "warning")]


def test_a_collapse_lasts_until_demand_is_back():
    (began,) = found(everywhere(0.3, 0.2, 0.3), origins=[MONTHS[-4]])
    assert began.month == pd.Timestamp("2024-10")
    (lasting,) = found(everywhere(0.3, 0.2, 0.3), [began])
    assert "In December 2024 they were 70% below the same month before the collapse" in lasting.message
    assert lasting.size == pytest.approx(2.2 * 284_000)
    assert found(everywhere(0.3, 0.2, 0.95), [began]) == []


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_a_change_of_unit_is_told_from_a_change_of_demand(factor):
    assert kinds(found({"Korea": [factor]})) == [("unit_change", "Korea", "warning")]
    assert kinds(found(everywhere(factor))) == [("unit_change", None, "critical")]


def test_an_even_tenfold_fall_is_a_collapse_with_a_doubt():
    (finding,) = found(everywhere(0.1))
    assert finding.rule == "collapse"
    assert finding.message.endswith("factor of 10: check that the unit has not changed.")


def test_a_changed_season_names_the_months_that_gained_and_lost():
    season = 1 + 0.35 * np.cos(2 * np.pi * (np.arange(12) - 5) / 12)
    (finding,) = [finding for finding in found({"Korea": season}) if finding.rule == "seasonal_shape"]
    assert finding.message.endswith("June gained most and December lost most.")


def test_a_step_in_level_is_no_change_of_season():
    assert kinds(found({"Korea": [0.6] * 6})) == [("bias", "Korea", "warning")]


def test_intervals_that_stopped_covering_are_one_warning():
    zigzag = {name: np.roll([1.05, 0.95] * 6, place) for place, name in enumerate(MARKETS)}
    (finding,) = found(zigzag, width=0.02)
    assert (finding.rule, finding.observed) == ("coverage", 0)


def test_a_model_behind_seasonal_naive_is_reported():
    # Demand was 4% over the forecasts in both years, so last year's figure was exactly right.
    (finding,) = found(everywhere(*[1.04] * 24))
    assert finding.rule == "behind_naive"
    assert "missed by 3.8%, where repeating last year would have missed by 0.0%" in finding.message


def test_a_chains_revenue_is_added_up_in_one_currency():
    currencies = {"Faro": "EUR", "Lagos": "EUR", "Kyoto": "JPY"}
    actuals = pd.DataFrame(
        {"series": list(currencies), "measure": "revenue", "month": MONTHS[0], "value": 5.0}
    )
    (track,) = tracks_of(actuals, actuals[:0], Monitoring(), is_hotel=True, currencies=currencies)
    assert track.leaves.tolist() == ["Faro", "Lagos"]
