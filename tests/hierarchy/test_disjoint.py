"""Only what is known to be disjoint is added, and every visitor is counted once."""

import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.outlooks import by_month, finished, leaves, markets, measured_panel, panel_of, parents

from guestcast.hierarchy.structure import find_hierarchy
from guestcast.settings.outlook import Totals

SIZES = {"Aland": 9000, "Borvia": 5000, "Cadmea": 2000}


def found(wide, dimensions=None, **settings):
    return find_hierarchy(panel_of(wide, dimensions), Totals(**settings))


def counted(hierarchy):
    return by_month(hierarchy.actuals, "value")[list(leaves(hierarchy))].sum(axis=1).tolist()


def crossed(members):
    """A column for each market and member, from each member's table of markets."""
    return pd.concat([wide.add_suffix(f" / {member}") for member, wide in members.items()], axis=1)


def share_of(wide, share, seed):
    return (wide * np.random.default_rng(seed).normal(share, 0.03, wide.shape)).round()


@pytest.mark.parametrize("whole", ["Nationwide", "All islands", "Ruritania"])
def test_islands_that_share_their_visitors_are_not_added(whole):
    wide = markets(SIZES)
    table = crossed({whole: wide, "North": share_of(wide, 0.7, 1), "South": share_of(wide, 0.55, 2)})
    table[f"Total / {whole}"] = wide.sum(axis=1)
    hierarchy = found(table, ["market", "island"])
    assert set(hierarchy.series.series) == set(table)
    assert counted(hierarchy) == wide.sum(axis=1).tolist()


@pytest.mark.parametrize("versions", [("Provisional", "Final"), ("First", "Second")])
def test_two_versions_of_one_figure_are_counted_once(versions):
    wide = markets(SIZES)
    hierarchy = found(
        crossed({versions[0]: wide, versions[1]: (wide[:-3] * 1.01).round()}), ["market", "stage"]
    )
    assert counted(hierarchy) == wide.sum(axis=1).tolist()


def test_constant_prices_are_not_added_to_current_ones():
    wide = markets(SIZES)
    table = crossed({"Constant 2019 prices": share_of(wide, 0.8, 1), "Current prices": wide})
    assert counted(found(table, ["market", "valuation"])) == wide.sum(axis=1).tolist()


def test_subtotals_along_two_columns_get_no_total_above_them():
    cells = markets({"home flights": 9000, "home charters": 400, "far flights": 3000, "far charters": 300})
    sums = {
        f"All {word}": cells.filter(like=word).sum(axis=1) for word in ("flights", "charters", "home", "far")
    }
    wide = pd.DataFrame({"All, flights & charters": cells.sum(axis=1), **sums, **cells})
    hierarchy = found(crossed({"Alfa": wide, "Bravo": wide * 2}), ["service", "airport"])
    assert counted(hierarchy) == (3 * cells.sum(axis=1)).tolist()
    assert hierarchy.actuals.value.max() == 3 * cells.sum(axis=1).max()


def test_a_market_named_total_does_not_hold_the_markets_after_it():
    wide = markets({"US Total": 40_000, **SIZES, "hidden": 2000})
    shown = wide.assign(Total=wide.sum(axis=1))[["Total", "US Total", *SIZES]]
    assert set(parents(found(shown)).values()) == {"Total"}
    assert parents(found(shown.drop(columns="Total"))) == {}


def test_a_grand_total_under_two_names_holds_its_parts_under_both():
    wide = markets(SIZES)
    hierarchy = found(wide.assign(**{"Jumlah (A+B)": wide.sum(axis=1), "Total": wide.sum(axis=1)}))
    assert hierarchy.parts.groupby("total").size().to_dict() == {"Jumlah (A+B)": 3, "Total": 3}


def test_a_subtotal_keeps_the_parts_that_ended_and_lends_them_to_a_thinner_measure():
    wide = markets({"Japan": 9000, "China": 900, "Korea": 700, "Laos": 600, "Canada": 5000}, months=84)
    wide.insert(1, "Far East", wide[["China", "Korea", "Laos"]].sum(axis=1))
    wide["Total"] = wide.Japan + wide["Far East"] + wide.Canada
    wide.loc["2024":, "Laos"] = np.nan
    panel = measured_panel({"arrivals": wide, "spending": 3 * wide.drop(columns=["Korea", "Laos"])})
    tree = find_hierarchy(panel, Totals()).series.set_index(["measure", "series"]).parent
    assert [tree["arrivals", "Laos"], tree["spending", "China"]] == ["Far East", "Far East"]


def test_the_listed_markets_sum_is_no_total_for_a_purpose_where_others_are_unlisted():
    wide = markets(SIZES)
    table = crossed({"Holiday": wide, "Work": share_of(wide, 0.3, 1)})
    table["Total / Total"] = (table.sum(axis=1) * 1.4).round()
    hierarchy = found(table, ["market", "purpose"])
    assert "Holiday" not in hierarchy.series.series.tolist()
    assert counted(hierarchy) == table["Total / Total"].tolist()


@pytest.mark.parametrize(
    ("old_until", "new_from"),
    [("2025-11", "2021-01"), ("2025-08", "2024-01"), ("2025-08", "2025-09"), ("2025-08", "2025-08")],
)
def test_an_old_name_beside_its_new_one_is_counted_once_in_history_and_forecast(old_until, new_from):
    wide = markets(
        {"North / Aland": 9000, "North / Borvia": 5000, "South / Dorne": 3000, "South / Elbe": 2000}
    )
    shown = wide.assign(**{"North / Borvie": wide["North / Borvia"][new_from:]})
    shown["North / Borvia"] = wide["North / Borvia"][:old_until]
    outlook = finished(panel_of(shown, ["region", "market"]))
    assert by_month(outlook.actuals, "value").Total.tolist() == counted(outlook) == wide.sum(axis=1).tolist()
    assert outlook.series.set_index("series").state["North / Borvia"] == "ended"
    forecast = by_month(outlook.forecast.rows, "forecast")
    assert "North / Borvia" not in forecast and forecast.Total.sum() == pytest.approx(
        wide[-12:].sum().sum(), rel=0.03
    )
    assert any("North / Borvia (" in note for note in outlook.notes)


def test_a_late_market_is_not_taken_for_the_old_name_of_an_unlike_newcomer():
    wide = markets({**SIZES, "Dorne": 400})
    wide.loc["2025-11":, "Borvia"] = wide.loc[:"2025-10", "Dorne"] = np.nan
    assert found(wide).series.set_index("series").state.Borvia == "late"


def test_the_advice_for_a_file_without_a_total_adds_one():
    wide = markets(SIZES)
    (advice,) = found(wide).advice
    hierarchy = found(wide, **tomllib.loads(advice.partition(": ")[2]))
    assert (parents(hierarchy), hierarchy.advice) == (dict.fromkeys(SIZES, "Total"), ())


def resort():
    wide = markets({"Resort": 900, "Town": 500})
    wide.loc[wide.index.month.isin([11, 12, 1]), "Resort"] = np.nan
    return wide


def test_a_closed_season_is_zero_in_totals_and_years_and_is_not_late():
    wide = resort()
    outlook = finished(panel_of(wide), totals={"Total": ["*"]})
    assert set(outlook.series.state) == {"current"}
    assert by_month(outlook.actuals, "value").Total.tolist() == wide.sum(axis=1).tolist()
    years = outlook.tables["periods"].set_index(["series", "period"]).forecast
    assert years["Resort", "2025"] == wide.Resort["2025"].sum()
    assert by_month(outlook.forecast.rows, "forecast").Resort["2026-12-01"] == pytest.approx(0, abs=1e-6)
    assert "Resort (Jan, Nov, Dec)" in outlook.notes[0]


def test_a_resort_that_misses_an_open_month_is_late_and_one_lost_month_is_no_season():
    wide = resort()
    wide.loc["2025-10", "Resort"] = wide.loc["2025-03", "Town"] = np.nan
    hierarchy = found(wide)
    actuals = by_month(hierarchy.actuals, "value")
    assert hierarchy.series.state.tolist() == ["late", "current"]
    assert actuals.Resort["2025-10":].isna().all() and np.isnan(actuals.Town["2025-03-01"])


@pytest.mark.parametrize(("flag", "zeros"), [("c", 0), (None, 14)])
def test_confidential_months_are_not_closed_but_empty_ones_are(flag, zeros):
    panel = panel_of(resort().fillna(-1))
    empty = panel.observations.value < 0
    rows = panel.observations.assign(
        value=panel.observations.value.mask(empty), flag=pd.Series(flag, empty.index, "str").where(empty)
    )
    actuals = find_hierarchy(replace(panel, observations=rows), Totals()).actuals
    assert ((actuals.value == 0).sum(), len(actuals)) == (zeros, 120)


def test_computed_totals_have_the_labels_that_their_leaves_share():
    places = ("Asia / Japan", "Asia / Korea", "Europe / France", "Europe / Spain")
    wide = markets({f"{place} / {purpose}": 500 for place in places for purpose in ("Fun", "Work")})
    table = finished(panel_of(wide, ["region", "market", "purpose"])).tables["series_dimensions"]
    labels = table.sort_values("position").groupby("series").label.agg(list)
    assert labels[["Japan", "Asia / Fun"]].tolist() == [["Asia", "Japan"], ["Asia", "Fun"]]
    assert "Total" not in labels


def test_a_market_that_was_split_is_not_forecast_beside_its_parts():
    wide = markets({"Aland": 9000, "North": 3000, "South": 2000})
    shown = wide.assign(Isles=(wide.North + wide.South)[:"2025-06"])
    shown.loc[:"2025-06", ["North", "South"]] = np.nan
    outlook = finished(panel_of(shown), totals={"Total": ["*"]})
    assert by_month(outlook.actuals, "value").Total.tolist() == wide.sum(axis=1).tolist()
    assert "Isles" not in outlook.forecast.rows.series.tolist()


def test_a_hotel_named_like_a_version_is_a_series_like_any_other():
    assert leaves(found(markets({"Original Inn": 900, "Harbour": 500}))) == {"Original Inn", "Harbour"}


def random_table(seed):
    """Markets with some of their subtotals and a grand total, perhaps crossed. Returns the true total too."""
    random = np.random.default_rng(seed)
    wide = markets(
        {f"M{number}": random.lognormal(8, 1) for number in range(random.integers(6, 16))}, seed=seed
    )
    style = random.choice(["Total {}", "{} total", "{}"])
    columns = {"Total": wide.sum(axis=1)}
    for number, block in enumerate(np.array_split(wide.columns, random.integers(2, 4))):
        if random.random() < 0.8:
            columns[style.format(["Asia", "Europe", "Africa"][number])] = wide[block].sum(axis=1)
        columns |= {name: wide[name] for name in block if random.random() < 0.9}
    if random.random() < 0.4:
        columns["Holiday"] = share_of(columns["Total"], 0.6, seed)
        columns["Work"] = columns["Total"] - columns["Holiday"]
    table = pd.DataFrame(columns)
    if random.random() < 0.3:
        table = table[sorted(table)]
    if random.random() < 0.5:
        return table, None, columns["Total"]
    islands = {"Nationwide": table, "North": (table * 0.8).round(), "South": (table * 0.5).round()}
    return crossed(islands), ["market", "island"], columns["Total"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_the_leaves_under_a_published_total_always_add_up_to_it(seed):
    table, dimensions, truth = random_table(seed)
    hierarchy = found(table, dimensions)
    assert counted(hierarchy) == pytest.approx(truth.tolist(), rel=0.05)
    assert hierarchy.actuals.value.max() == truth.max()


def overlapping_lists():
    """Lists without a grand total in which some rows count others, each with the rows that count all once."""
    wide = markets(
        {"Germany": 900, "France": 700, "Malta": 2000, "Japan": 800, "China": 600, "Laos": 1900}, 30
    )
    europe, asia, total = wide.iloc[:, :3].sum(axis=1), wide.iloc[:, 3:].sum(axis=1), wide.sum(axis=1)
    holiday, revised = share_of(total, 0.6, 1), (wide.Japan * np.linspace(0.992, 1.008, 30)).round()
    main = {"Europe": europe, **wide[["Germany", "France"]], "Asia": asia, **wide[["Japan", "China"]]}
    lists = {
        "of which": {"West": europe, "of which Malta": wide.Malta, "East": asia, "davon: Laos": wide.Laos},
        "main markets": main,
        "main markets, sorted": dict(sorted(main.items())),
        "foreign": {"Domestic": asia, "Foreign": europe, "Germany": wide.Germany},
        "two breakdowns": {"West": europe, "East": asia, "Holiday": holiday, "Work": total - holiday},
        "a revised row": {**wide, "Japan (revised)": revised},
        "a revised name": {**wide, "Nippon": revised, "Japan": wide.Japan[:-4]},
        "year to date": {"Year to date": total.groupby(total.index.year).cumsum(), "Month": total},
        "with and without": {"Arrivals excl. transit": holiday, "Arrivals incl. transit": total},
        "a narrower count": {"Visitors": total, "Overnight visitors": holiday},
        "fixed shares": {"Both sexes": 2 * (total // 2), "Male": total // 2 - 9, "Female": total // 2 + 9},
        "an estimated subtotal": {**wide, "West": (europe * np.resize([0.998, 1.002, 1], 30)).round()},
        "an unnamed total": {"Ruritania": (total * np.resize([1.1, 1.11, 1.12], 30)).round(), **wide},
    }
    return [pytest.param(pd.DataFrame(rows), total, id=name) for name, rows in lists.items()]


@pytest.mark.parametrize(("table", "truth"), overlapping_lists())
def test_rows_that_count_one_another_are_not_added_into_a_computed_total(table, truth):
    hierarchy = found(crossed({"Air": table, "Sea": table * 2}), ["market", "mode"])
    assert (np.array(counted(hierarchy)) <= 3 * 1.01 * truth).all()
    assert (hierarchy.values[hierarchy.series.series == "Total"] <= 3 * 1.01 * truth.to_numpy()).all()


def test_a_continent_beside_other_continents_countries_is_added_to_them():
    wide = markets({"Europe": 9000, "Japan": 900, "Canada": 700, "United Kingdom": 500})
    hierarchy = found(crossed({"Air": wide, "Sea": wide * 2}), ["market", "mode"])
    assert by_month(hierarchy.actuals, "value").Total.tolist() == (3 * wide.sum(axis=1)).tolist()


def test_a_regions_unlisted_markets_leave_no_total_for_a_purpose_above_it_either():
    places = markets({"Asia / Japan": 900, "Asia / Korea": 500, "Europe / Malta": 300, "Europe / Spain": 700})
    table = crossed({"Holiday": places, "Work": share_of(places, 0.3, 1)})
    table["Asia / Total / Total"] = (table.filter(like="Asia").sum(axis=1) * 1.4).round()
    names = set(found(table, ["region", "market", "purpose"]).series.series)
    assert {"Total", "Europe / Holiday"} <= names and "Holiday" not in names


def test_of_which_rows_under_the_grand_total_are_its_parts():
    wide = markets({"Total": 9000, "of which Aland": 3000, "Borvia": 2000})
    assert leaves(found(wide)) == {"of which Aland", "Borvia", "Rest of Total"}


def test_two_breakdowns_in_nested_columns_are_not_added_together():
    wide = markets(SIZES).add_prefix("Market / ")
    holiday = share_of(total := wide.sum(axis=1), 0.6, 1)
    table = wide.assign(**{"Purpose / Holiday": holiday, "Purpose / Work": total - holiday})
    hierarchy = found(table, ["breakdown", "category"])
    assert counted(hierarchy) == total.tolist() and hierarchy.actuals.value.max() == total.max()


@pytest.mark.parametrize(
    ("column", "members"),
    [
        ("island", ["Viti", "Vanua"]),
        ("age", ["18+", "65+"]),
        ("age", ["18-64", "25-34"]),
        ("class", ["1-3 stars", "3 stars"]),
        ("class", ["Hotels", "5-star hotels"]),
        ("nace_r2", ["I551-I553", "I551"]),
        ("geo", ["ES", "ES51"]),
        ("flow", ["Inbound", "Outbound"]),
        ("source", ["Immigration", "Airline survey"]),
        ("counted", ["By residence", "By nationality"]),
    ],
)
def test_members_that_often_overlap_get_no_total_unless_the_file_has_one(column, members):
    wide = markets(SIZES)
    table = crossed({members[0]: wide, members[1]: share_of(wide, 0.3, 1)})
    assert set(found(table, ["market", column]).parts.total) == set(members)


def test_an_of_which_row_in_nested_columns_is_left_out_of_its_regions_total():
    wide = markets({"West / Aland": 900, "West / Borvia": 500, "East / Cadmea": 300, "East / Dorne": 200})
    table = wide.copy()
    table.insert(1, "West / of which Alby", share_of(wide["West / Aland"], 0.3, 1))
    actuals = by_month(found(table, ["region", "market"]).actuals, "value")
    assert actuals.West.tolist() == wide.filter(like="West").sum(axis=1).tolist()


@pytest.mark.parametrize("parts", [["Aland", "Borvia"], list(SIZES)])
def test_a_total_that_a_publisher_begins_to_print_is_known_from_its_first_month(parts):
    wide = markets({name: 10 * size for name, size in SIZES.items()})
    table = wide.assign(Kestria=wide[parts].sum(axis=1)[-1:])
    assert counted(found(table))[-1] == wide.iloc[-1].sum()


def test_a_small_new_market_may_equal_a_sum_of_others_by_chance():
    wide = markets({name: size // 100 for name, size in SIZES.items()})
    table = wide.assign(Kestria=(wide.Aland + wide.Borvia)[-1:])
    assert "Kestria" in leaves(found(table))


@pytest.mark.parametrize(
    "members",
    [
        ["0-17", "18-64", "65+"],
        ["Under 5", "5-10", "10-15"],
        ["1 night", "2-3 nights", "4 or more nights"],
        ["Virginia", "West Virginia", "Ohio"],
        ["Hotels", "Other hotels", "Campsites"],
        ["HT1", "HT10", "HT11"],
        ["Africa", "Norway", "Peru"],
        ["North America", "Mexico", "Peru"],
    ],
)
def test_members_that_only_look_alike_are_added(members):
    wide = markets(dict(zip(members, [9000, 2000, 900], strict=True)))
    hierarchy = found(crossed({"Air": wide, "Sea": wide * 2}), ["member", "mode"])
    assert by_month(hierarchy.actuals, "value").Total.tolist() == (3 * wide.sum(axis=1)).tolist()


@pytest.mark.parametrize(
    ("whole", "part"),
    [
        ("Africa", "Kenya"),
        ("Europa", "Norwegen"),
        ("South America", "Brazil"),
        ("Scandinavia", "Sweden"),
        ("United Kingdom", "England"),
        ("China (incl. Hong Kong and Macao)", "Hong Kong"),
        ("Sea", "Cruise (included in sea)"),
    ],
)
def test_a_place_is_not_added_to_one_that_it_lies_in(whole, part):
    wide = markets({"Aland": 5000, whole: 9000, part: 2000, "Borvia": 900})
    hierarchy = found(crossed({"Air": wide, "Road": wide * 2}), ["market", "mode"])
    assert "Total" not in set(hierarchy.series.series)
    assert not {f"{whole} / Air", f"{part} / Air"} <= leaves(hierarchy)
