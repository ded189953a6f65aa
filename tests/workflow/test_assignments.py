from functools import reduce

import pytest

from guestcast.cli.assignments import assignment, merged


@pytest.mark.parametrize(
    ("words", "settings"),
    [
        (["scale=1000", "encoding = cp1252"], {"scale": 1000, "encoding": "cp1252"}),
        (
            ["columns.arrival=Check in", 'columns.departure="Out"'],
            {"columns": {"arrival": "Check in", "departure": "Out"}},
        ),
        (["statuses.No show=no_show"], {"statuses": {"No show": "no_show"}}),
        (['aliases."St. Lucia"=Saint Lucia'], {"aliases": {"St. Lucia": "Saint Lucia"}}),
        (["series_columns=[region, town]"], {"series_columns": ["region", "town"]}),
        (["series_columns=file", "header_rows=[3]"], {"series_columns": ["file"], "header_rows": [3]}),
        (["sheet=2023", "delimiter=,"], {"sheet": "2023", "delimiter": ","}),
        (["keep.geo=[PT,ES]", "keep.year=2023"], {"keep": {"geo": ["PT", "ES"], "year": "2023"}}),
        (["totals.Total=[A, B]"], {"totals": {"Total": ["A", "B"]}}),
        (["measures.beds.kind=stock"], {"measures": {"beds": {"kind": "stock"}}}),
        (["columns.booking_id="], {"columns": {"booking_id": ""}}),
        (["scale=many"], {"scale": "many"}),
    ],
)
def test_settings_need_no_quotes_and_add_up(words, settings):
    assert reduce(merged, map(assignment, words)) == settings
