"""Publishers' own files, read with no configuration."""

import pytest
from support.outlooks import assert_adds_up, parents, predicted

from guestcast.hierarchy.structure import find_hierarchy
from guestcast.settings.source import Source
from guestcast.sources.reading import read_file


def panel_in(shared, name):
    return read_file(shared / "data" / "arrivals" / name, Source()).data


@pytest.mark.parametrize(
    ("name", "total_in_2019", "allowance"),
    [
        ("taiwan_by_region.csv", 11_864_105, 0),
        ("taiwan_by_residence.csv", 11_864_105, 50),  # the countries of Asia exceed its subtotal by a few
        ("japan_jnto.xlsx", 31_882_049, 0),
        ("new_zealand_by_port.csv", 3_888_473, 0),
        ("australia_abs_340105.xlsx", 9_465_900, 100),
        ("indonesia_ports.xlsx", 16_106_954, 2),
        ("hawaii_seats.csv", 13_512_885, 0),
        ("hawaii_trends.csv", 10_386_671, 20),
    ],
)
def test_the_leaves_sum_to_the_published_total(shared, name, total_in_2019, allowance):
    hierarchy = find_hierarchy(panel_in(shared, name), Source())
    rows = hierarchy.actuals.merge(hierarchy.series[hierarchy.series.is_leaf])
    rows = rows[rows.measure == rows.measure.iloc[0]]
    assert rows.value[rows.month.dt.year == 2019].sum() == pytest.approx(total_in_2019, abs=allowance)


def test_japans_nested_regions_and_late_markets(shared):
    outlook = predicted(panel_in(shared, "japan_jnto.xlsx"))
    tree = parents(outlook)
    assert [tree["トルコ"], tree["中東地域"], tree["アジア計"], tree["アフリカ計"]] == [
        "中東地域",
        "アジア計",
        "総数",
        "総数",
    ]
    assert (outlook.series.state[~outlook.series.series.str.startswith("Rest of")] == "late").sum() == 23
    assert_adds_up(outlook, outlook.forecast.rows.query("month > '2026-02-01'"))


def test_eurostats_blocs_hold_their_members_and_are_never_leaves(shared):
    hierarchy = find_hierarchy(panel_in(shared, "eurostat_tour_occ_arm.tsv.gz"), Source())
    series, members = hierarchy.series, hierarchy.parts[~hierarchy.parts.leaf.str.startswith("Rest of")]
    counts = members.total.value_counts()
    assert [counts[f"FOR / I551 / {bloc}"] for bloc in ("EA", "EA20", "EU27_2020")] == [20, 20, 27]
    published = series[~series.series.str.startswith("Rest of")]
    assert not published.is_leaf[published.series.str.contains("/ E[AU]")].any()
    assert series.set_index("series").is_leaf["FOR / I551 / PT"]


def test_australias_domestic_nights_have_555_series(shared):
    hierarchy = find_hierarchy(panel_in(shared, "australia_domestic_nights.csv.gz"), Source())
    assert (len(hierarchy.series), hierarchy.series.is_leaf.sum()) == (555, 304)
    total = hierarchy.actuals.query("series == 'Total' and month.dt.year == 2016").value.sum()
    assert total == pytest.approx(327_179.30, abs=0.01)
