"""Totals that a file lists among their parts."""

from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from support.outlooks import by_month, leaves, markets, panel_of, parents

from guestcast.hierarchy.structure import find_hierarchy
from guestcast.settings.outlook import Totals

SIZES = {
    "Japan": 9000,
    "Korea": 5000,
    "Laos": 300,
    "France": 4000,
    "Spain": 2500,
    "Malta": 150,
    "Unknown": 40,
}
ASIA, EUROPE = ["Japan", "Korea", "Laos"], ["France", "Spain", "Malta"]


def found(wide, **settings):
    return find_hierarchy(panel_of(wide), Totals(**settings))


def with_subtotals(asia, europe, total):
    wide = markets(SIZES)
    sums = {asia: wide[ASIA].sum(axis=1), europe: wide[EUROPE].sum(axis=1), total: wide.sum(axis=1)}
    tree = (
        dict.fromkeys(ASIA, asia)
        | dict.fromkeys(EUROPE, europe)
        | dict.fromkeys([asia, europe, "Unknown"], total)
    )
    return wide.assign(**sums), tree


@pytest.mark.parametrize(
    "name",
    [
        "Total",
        "TOTAL",
        "All countries",
        "Grand total",
        "総数",
        "合計",
        "總計(Total)",
        "Insgesamt",
        "Ogółem",
        "합계",
        "Итого",
        "Yhteensä",
    ],
)
def test_a_total_is_known_by_its_name_however_little_its_parts_cover(name):
    wide = markets({"A": 100, "B": 200, "hidden": 900})
    hierarchy = found(wide.assign(**{name: wide.sum(axis=1)}).drop(columns="hidden"))
    assert parents(hierarchy) == dict.fromkeys(["A", "B", f"Rest of {name}"], name)
    assert by_month(hierarchy.actuals, "value")[f"Rest of {name}"].tolist() == wide.hidden.tolist()


@pytest.mark.parametrize(
    "name",
    ["Totalán", "Allgäu", "Sumatra", "計画", "Rest of the world", "All other countries", "All-inclusive"],
)
def test_a_name_that_only_resembles_a_totals_is_a_market(name):
    assert parents(found(markets({"A": 100, "B": 200, name: 900}))) == {}


def test_regional_totals_with_no_parts_are_the_leaves():
    wide = markets({"Total Asia": 9000, "Total Europe": 2000, "Total Africa": 300})
    assert leaves(found(wide)) == leaves(found(wide.assign(Total=wide.sum(axis=1)))) == set(wide)


@pytest.mark.parametrize("labels", [("Total Asia", "Total Europe", "Total"), ("East", "West", "Abroad")])
@pytest.mark.parametrize("order", ["above", "below", "alphabetical"])
def test_nested_subtotals_in_any_order_with_or_without_telling_names(labels, order):
    wide, tree = with_subtotals(*labels)
    asia, europe, total = labels
    columns = {
        "above": [total, asia, *ASIA, europe, *EUROPE, "Unknown"],
        "below": [*ASIA, asia, *EUROPE, europe, "Unknown", total],
        "alphabetical": sorted(wide),
    }
    hierarchy = found(wide[columns[order]])
    assert parents(hierarchy) == tree
    assert leaves(hierarchy) == set(SIZES)
    assert hierarchy.series.set_index("series").level[[total, asia, "Laos"]].tolist() == [0, 1, 2]


@pytest.mark.parametrize("labels", [("Total Asia", "Total Europe"), ("Asia", "Europe")])
def test_subtotals_that_list_only_their_main_markets(labels):
    asia, europe = labels
    wide, _ = with_subtotals(asia, europe, "Total")
    hierarchy = found(wide[["Total", asia, "Japan", "Laos", europe, "France", "Malta"]])
    actuals = by_month(hierarchy.actuals, "value")
    assert actuals[f"Rest of {asia}"].equals(wide.Korea.rename(f"Rest of {asia}"))
    assert actuals[list(leaves(hierarchy))].sum(axis=1).tolist() == wide.Total.tolist()


def test_a_subtotal_whose_small_parts_cannot_be_told_is_left_out_of_every_sum():
    wide = markets(
        {"Spain": 9000, "France": 5000, "Andorra": 9, "Brunei": 8, "Japan": 4000, "Fiji": 7, "rest": 300}
    )
    wide["Europe"] = wide.Spain + wide.France + wide.Andorra + wide.pop("rest")
    hierarchy = found(wide[sorted(wide)])
    assert (parents(hierarchy), leaves(hierarchy)) == ({}, set(wide) - {"Europe"})


def test_a_region_can_be_a_market_like_any_other():
    wide = markets({"Europe": 9000, "Japan": 900, "Korea": 700, "Africa": 600, "Canada": 200})
    assert parents(found(wide)) == {}
    assert set(parents(found(wide.assign(Total=wide.sum(axis=1)))).values()) == {"Total"}


def test_parts_that_exceed_their_total_by_rounding_get_no_remainder():
    wide = markets(SIZES)
    hierarchy = found(wide.assign(Total=wide.sum(axis=1)).round(-1))
    assert leaves(hierarchy) == set(SIZES)
    assert hierarchy.notes == (
        "Total is the total of 7 series, which differ from it by 20 at most. The published figure stands.",
    )


def test_a_total_of_places_that_overlap_is_the_only_leaf():
    wide = markets({"A": 100, "B": 200, "C": 150})
    hierarchy = found(wide.assign(Total=(wide.sum(axis=1) * 0.7).round()))
    assert (parents(hierarchy), leaves(hierarchy)) == ({}, {"Total"})
    assert "Left out of every sum" in hierarchy.notes[0]


def test_overlapping_blocs_are_never_counted_twice():
    wide = markets({"AT": 900, "BE": 700, "CH": 800, "DE": 3000, "DK": 400, "NO": 500})
    wide["EA20"] = wide.AT + wide.BE + wide.DE
    wide["EU27_2020"] = wide.EA20 + wide.DK
    wide["EEA"] = (wide.EU27_2020 * 1.7).round()
    wide["Nordics"] = wide.DK + wide.NO
    hierarchy = found(wide[sorted(wide)])
    assert leaves(hierarchy) == {"AT", "BE", "CH", "DE", "DK", "NO"}
    held = hierarchy.parts.groupby("total").leaf.agg(set)
    assert held.to_dict() == {
        "EA20": {"AT", "BE", "DE"},
        "EU27_2020": {"AT", "BE", "DE", "DK"},
        "Nordics": {"DK", "NO"},
    }


def test_a_bloc_is_found_although_some_months_were_estimated_and_so_is_its_twin():
    wide = markets({"AT": 9000, "BE": 7000, "CH": 8000, "DE": 30_000, "DK": 400, "MT": 150, "NO": 500})
    members = ["AT", "BE", "DE", "DK", "MT"]
    wide["EA20"] = wide[members].sum(axis=1)
    wide.loc[["2024-03-01", "2024-08-01", "2025-07-01"], "EA20"] -= [9000, 7000, 8000]
    wide["EA"] = wide.EA20["2024-09":]
    held = found(wide[sorted(wide)]).parts.groupby("total").leaf.agg(sorted)
    assert held.to_dict() == {"EA": members, "EA20": members}


def test_a_regression_that_does_not_converge_finds_no_parts(monkeypatch):
    wide = markets({"AT": 900, "CH": 800, "DE": 3000, "NO": 500})
    monkeypatch.setattr("scipy.optimize.nnls", Mock(side_effect=RuntimeError("Maximum number of iterations")))
    hierarchy = found(wide.assign(EA20=wide.AT + wide.DE))
    assert hierarchy.parts.empty and leaves(hierarchy) == set(wide)


def test_a_second_breakdown_of_the_same_total_is_not_added_to_the_first():
    wide = markets({"Japan": 900, "Korea": 500})
    total = wide.sum(axis=1)
    holiday = (total * np.random.default_rng(1).uniform(0.5, 0.7, len(total))).round()
    hierarchy = found(wide.assign(Total=total, Holiday=holiday, Business=total - holiday))
    assert (
        by_month(hierarchy.actuals, "value")[list(leaves(hierarchy))].sum(axis=1).tolist() == total.tolist()
    )


def test_a_remainder_waits_for_late_parts_and_takes_over_from_ended_ones():
    wide = markets({"A": 900, "late": 500, "ended": 300, "new": 200, "hidden": 100})
    full = wide.assign(Total=wide.sum(axis=1))
    shown = full.drop(columns="hidden")
    shown.loc["2025-10":, "late"] = shown.loc["2024-01":, "ended"] = shown.loc[:"2021-12", "new"] = np.nan
    shown.loc["2023-05", "A"] = np.nan
    hierarchy = found(shown)
    rest = by_month(hierarchy.actuals, "value")["Rest of Total"]
    assert rest["2021-03-01"] == full.loc["2021-03-01", ["hidden", "new"]].sum()
    assert rest["2025-09-01"] == full.loc["2025-09-01", ["hidden", "ended"]].sum()
    assert rest.index[rest.isna()].strftime("%Y-%m").tolist() == ["2023-05", "2025-10", "2025-11", "2025-12"]
    states = hierarchy.series.set_index("series").state
    assert states[states != "current"].to_dict() == {
        "late": "late",
        "ended": "ended",
        "Rest of Total": "late",
    }


def test_a_discontinued_subtotal_hands_its_parts_to_the_total():
    wide, _ = with_subtotals("Total Asia", "Total Europe", "Total")
    wide.loc["2024-01":, "Total Asia"] = np.nan
    hierarchy = found(wide[["Total", "Total Asia", *ASIA, "Total Europe", *EUROPE, "Unknown"]])
    assert (parents(hierarchy)["Japan"], leaves(hierarchy)) == ("Total", set(SIZES))


@pytest.mark.parametrize("seed", range(12))
def test_unrelated_markets_get_no_total(seed):
    random = np.random.default_rng(seed)
    sizes = {
        f"M{number}": size for number, size in enumerate(random.lognormal(5, 1.5, random.integers(3, 60)))
    }
    hierarchy = found(markets(sizes, months=random.integers(3, 100), seed=seed))
    assert (leaves(hierarchy), hierarchy.notes) == (set(sizes), ())


def test_series_on_one_curve_whose_sizes_happen_to_add_up_get_no_total():
    curve = markets({"A": 1000}).A
    assert parents(found(pd.DataFrame({"A": curve, "B": 2 * curve, "C": 3 * curve, "D": curve}))) == {}


def test_rates_are_never_summed():
    panel = panel_of(markets({"A": 30, "B": 20, "Total": 90}))
    panel.observations["measure"] = "occupancy rate"
    assert parents(find_hierarchy(panel, Totals())) == {}
