import pandas as pd

from guestcast.report.ranking import ranked_series

# A visitor counts on each island, so islands are in no sum.
HAWAII = pd.DataFrame(
    [
        ("Total / Statewide", None, 0, False, 100),
        ("US / Oahu", None, 0, False, 40),
        ("Japan / Oahu", None, 0, False, 19),
        ("US / Statewide", "Total / Statewide", 1, True, 70),
        ("Japan / Statewide", "Total / Statewide", 1, True, 20),
        ("Canada / Statewide", "Total / Statewide", 1, True, 10),
    ],
    columns=["series", "parent", "level", "is_leaf", "size"],
)
MEASURES = pd.DataFrame(
    [("length_of_stay", "ratio"), ("beds", "stock"), ("spending", "flow"), ("visitors", "flow")],
    columns=["measure", "kind"],
)


def ranked(lead_markets=(), limit=100):
    series = HAWAII.merge(MEASURES, how="cross").assign(source="hawaii", source_kind="arrivals")
    return ranked_series(series, lead_markets, limit)


def test_people_come_before_money_and_ratios_last():
    assert list(ranked().measure.unique()) == ["visitors", "spending", "beds", "length_of_stay"]


def test_a_totals_markets_come_before_the_series_that_overlap_them():
    assert list(ranked().series[:6].str.replace(" / Statewide", "")) == [
        *("Total", "US", "Japan", "Canada"),
        *("US / Oahu", "Japan / Oahu"),
    ]


def test_where_room_is_short_the_headline_and_the_lead_markets_are_shown_in_every_measure():
    shown = ranked(["japan"], limit=8).query("is_shown")
    assert shown.groupby("series").size().to_dict() == {"Total / Statewide": 4, "Japan / Statewide": 4}
