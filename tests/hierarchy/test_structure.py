"""Hierarchies from a file's columns and from the configuration."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.outlooks import by_month, leaves, markets, panel_of, parents

from guestcast.errors import UsageError
from guestcast.hierarchy.structure import find_hierarchy
from guestcast.settings.outlook import Totals

PLACES = ["Asia / Japan", "Asia / Korea", "Europe / France", "Europe / Spain"]
COLUMNS = ["region", "market", "purpose"]


def crossed():
    return markets({f"{place} / {purpose}": 500 for place in PLACES for purpose in ("Holiday", "Work")})


def held(hierarchy, total):
    return set(hierarchy.parts.leaf[hierarchy.parts.total == total])


def test_columns_give_a_tree_and_crossed_groups():
    wide = crossed()
    hierarchy = find_hierarchy(panel_of(wide, COLUMNS), Totals())
    assert len(hierarchy.series) == (1 + 2 + 4) * (1 + 2)
    tree = parents(hierarchy)
    assert [tree["Asia / Japan / Work"], tree["Japan"], tree["Asia"]] == [
        "Japan",
        "Asia",
        "Total",
    ]
    assert "Holiday" not in {*tree, *tree.values()}
    assert held(hierarchy, "Europe / Work") == {"Europe / France / Work", "Europe / Spain / Work"}
    assert by_month(hierarchy.actuals, "value").Total.tolist() == wide.sum(axis=1).tolist()


def test_crossed_columns_with_total_members_get_remainders_that_do_not_overlap():
    ports, purposes = ["North", "South", "Small"], ["Holiday", "Work", "Study"]
    cells = markets({f"{purpose} / {port}": 400 for purpose in purposes for port in ports})
    wide = cells.copy()
    for purpose in purposes:
        wide[f"{purpose} / ALL PORTS"] = cells.filter(like=purpose).sum(axis=1)
    for port in [*ports, "ALL PORTS"]:
        wide[f"TOTAL / {port}"] = wide.filter(like=port).sum(axis=1)
    shown = wide.filter(regex="^(?!Study)(?!.*Small)")
    hierarchy = find_hierarchy(panel_of(shown, ["purpose", "port"]), Totals())
    actuals = by_month(hierarchy.actuals, "value")
    assert len(leaves(hierarchy)) == 9
    assert actuals["Rest of TOTAL / ALL PORTS"].tolist() == cells["Study / Small"].tolist()
    for total, children in hierarchy.series.groupby("parent").series:
        assert actuals[children].sum(axis=1).tolist() == actuals[total].tolist()


@pytest.mark.parametrize("missing_until", ["2022-12", "2025-12"])
def test_a_cell_that_is_missing_from_both_its_totals_is_counted_once(missing_until):
    wide = markets({f"{port} / {purpose}": 400 for port in ("North", "South") for purpose in ("Fun", "Work")})
    total = wide.sum(axis=1)
    margins = {"North / Total": wide.filter(like="North"), "Total / Fun": wide.filter(like="Fun")}
    wide = wide.assign(**{name: cells.sum(axis=1) for name, cells in margins.items()})
    wide.loc[:missing_until, "North / Fun"] = np.nan
    hierarchy = find_hierarchy(panel_of(wide, ["port", "purpose"]), Totals())
    assert (
        by_month(hierarchy.actuals, "value")[list(leaves(hierarchy))].sum(axis=1).tolist() == total.tolist()
    )


def test_names_still_cross_in_a_plain_file_that_has_totals():
    wide = markets({f"{port} / {purpose}": 400 for port in ("North", "South") for purpose in ("Fun", "Work")})
    assert find_hierarchy(panel_of(wide), Totals()).parts.empty
    margins = {f"{port} / Total": wide.filter(like=port).sum(axis=1) for port in ("North", "South")}
    hierarchy = find_hierarchy(panel_of(wide.assign(**margins)), Totals())
    assert parents(hierarchy) == {name: f"{name[:5]} / Total" for name in wide}


def test_subtotal_rows_in_nested_columns():
    wide = markets(dict.fromkeys([*PLACES, "Asia / Laos"], 500))
    wide["Total / Total"] = wide.sum(axis=1)
    wide["Asia / Total"] = wide.filter(like="Asia").sum(axis=1)
    wide["Europe / Total Europe"] = wide.filter(like="Europe").sum(axis=1)
    hierarchy = find_hierarchy(panel_of(wide.drop(columns="Asia / Laos"), COLUMNS[:2]), Totals())
    assert leaves(hierarchy) == {*PLACES, "Rest of Asia / Total"}
    assert parents(hierarchy)["Europe / Total Europe"] == "Total / Total"


def test_a_subtotal_under_its_regions_own_name_is_known_by_its_values():
    wide = markets(dict.fromkeys(PLACES, 500))
    wide["Asia / Asia"] = wide.filter(like="Asia").sum(axis=1)
    assert leaves(find_hierarchy(panel_of(wide, COLUMNS[:2]), Totals())) == set(PLACES)


def test_a_column_that_describes_the_series_groups_them():
    panel = panel_of(markets({"Japan": 500, "Korea": 300, "Spain": 100}))
    regions = pd.DataFrame({"series": ["Japan", "Korea", "Spain"], "region": ["Asia", "Asia", "Europe"]})
    tree = parents(find_hierarchy(replace(panel, dimensions=regions), Totals()))
    assert tree == {"Japan": "Asia", "Korea": "Asia", "Spain": "Europe", "Asia": "Total", "Europe": "Total"}


def test_margins_without_their_crossing_are_counted_once():
    wide = markets({"Japan / Total": 600, "Korea / Total": 400})
    wide["Total / Total"] = wide.sum(axis=1)
    wide["Total / Holiday"] = (wide["Total / Total"] * 0.6).round()
    wide["Total / Work"] = wide["Total / Total"] - wide["Total / Holiday"]
    hierarchy = find_hierarchy(panel_of(wide, ["market", "purpose"]), Totals())
    assert leaves(hierarchy) == {"Japan / Total", "Korea / Total"}


def test_a_second_classification_makes_groups_beside_the_tree():
    names = ["Europe / English / UK", "Europe / French / France", "Europe / French / Monaco"]
    names += ["America / English / USA", "America / French / Haiti", "America / Spanish / Peru"]
    hierarchy = find_hierarchy(
        panel_of(markets(dict.fromkeys(names, 300)), ["region", "language", "market"]), Totals()
    )
    assert held(hierarchy, "English") == {names[0], names[3]}
    assert held(hierarchy, "Europe") == set(names[:3])


@pytest.mark.parametrize(
    ("column", "members", "settings"),
    [
        ("indicator", "XY", {}),
        ("what", ["Arrivals", "Nights"], {}),
        ("survey", "XY", {"never_sum": ["survey"]}),
    ],
)
def test_kinds_of_figure_are_not_added_together(column, members, settings):
    wide = markets({f"{market} / {member}": 500 for market in ("Japan", "Korea") for member in members})
    hierarchy = find_hierarchy(panel_of(wide, ["market", column]), Totals(**settings))
    assert set(hierarchy.parts.total) == set(members)


def test_a_computed_total_has_no_actual_while_a_part_is_missing():
    wide = crossed()
    wide.loc["2023-03", "Asia / Japan / Work"] = wide.loc["2025-12", "Asia / Korea / Work"] = np.nan
    hierarchy = find_hierarchy(panel_of(wide, COLUMNS), Totals())
    actuals = by_month(hierarchy.actuals, "value")
    assert actuals.index[actuals.Total.isna()].strftime("%Y-%m").tolist() == ["2023-03", "2025-12"]
    assert actuals.Holiday.notna().all()
    assert hierarchy.series.set_index("series").state[["Asia", "Europe"]].tolist() == ["late", "current"]


def test_declared_totals_nest_and_overlap():
    wide = markets({"UK": 500, "France": 300, "USA": 450, "Peru": 30})
    totals = {"World": ["*"], "Europe": ["UK", "France"], "English": ["UK", "USA"]}
    hierarchy = find_hierarchy(panel_of(wide), Totals(totals=totals))
    assert parents(hierarchy) == {"UK": "Europe", "France": "Europe"} | dict.fromkeys(
        ["Europe", "USA", "Peru"], "World"
    )
    assert held(hierarchy, "English") == {"UK", "USA"}


def test_a_declared_total_that_the_file_lists_keeps_its_published_values():
    wide = markets({"Coast": 900, "Bay": 300, "Cape": 200, "Cruise": 50})
    hierarchy = find_hierarchy(panel_of(wide), Totals(totals={"Coast": ["Bay", "Cape"], "Cruise": []}))
    assert leaves(hierarchy) == {"Bay", "Cape", "Rest of Coast"}
    assert by_month(hierarchy.actuals, "value").Coast.tolist() == wide.Coast.tolist()


def test_a_declared_group_goes_under_the_files_own_total():
    wide = markets({"UK": 500, "France": 300, "USA": 450})
    panel = panel_of(wide.assign(Total=wide.sum(axis=1)))
    assert parents(find_hierarchy(panel, Totals(totals={"Europe": ["UK", "France"]})))["Europe"] == "Total"
    assert parents(find_hierarchy(panel, Totals(find_totals=False))) == {}


def test_a_declared_group_is_crossed_with_the_other_columns():
    hierarchy = find_hierarchy(panel_of(crossed(), COLUMNS), Totals(totals={"Focus": ["Japan", "Spain"]}))
    assert held(hierarchy, "Focus / Work") == {"Asia / Japan / Work", "Europe / Spain / Work"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"totals": {"Europe": ["Frence"]}},
            '"Frence", which the source does not have. Did you mean "France"',
        ),
        ({"totals": {"X": ["Y"], "Y": ["X"]}}, "a part of itself"),
        ({"totals": {"X": ["Japan", "Work"]}}, "more than one column"),
        ({"never_sum": ["porpose"]}, 'Did you mean "purpose"'),
    ],
)
def test_wrong_declarations_are_named(settings, message):
    with pytest.raises(UsageError, match=message):
        find_hierarchy(panel_of(crossed(), COLUMNS), Totals(**settings))
