import tomllib

import pandas as pd
import pytest

from guestcast.contracts import Panel
from guestcast.errors import UsageError
from guestcast.sources.aliases import join_aliases
from guestcast.sources.renames import rename_notes


def observations(**series):
    months = pd.date_range("2020-01", periods=40, freq="MS")
    rows = [
        (name, "arrivals", month, float(value), None)
        for name, values in series.items()
        for month, value in zip(months, values, strict=False)
        if value is not None
    ]
    return pd.DataFrame(rows, columns=["series", "measure", "month", "value", "flag"])


def joined(aliases, **series):
    rows = join_aliases(Panel(observations(**series)), aliases).observations
    return {
        name: dict(zip(own.month.dt.month, own.value, strict=True)) for name, own in rows.groupby("series")
    }


def test_a_renamed_market_keeps_its_history_and_the_new_name_wins():
    assert joined({"A": "B", "B": "C"}, A=[1, 2], B=[None, 20, 30], C=[None, None, 300, 400]) == {
        "C": {1: 1, 2: 20, 3: 300, 4: 400}
    }


def test_the_parts_of_a_split_are_added_up_only_when_all_have_reported():
    parts = {"X": [None, 6, 7, 8, 9], "Y": [None, 3, None, 4]}
    assert joined({"X": "Old", "Y": "Old"}, Old=[10], **parts) == {"Old": {1: 10, 2: 9, 4: 12}}


def test_an_alias_reaches_one_part_of_a_name_and_its_dimension():
    rows = observations(**{"Turkey / Work": [1], "Türkiye / Work": [None, 2]})
    dimensions = pd.DataFrame({"series": rows.series, "market": ["Turkey", "Türkiye"], "purpose": "Work"})
    panel = join_aliases(Panel(rows, dimensions), {"Turkey": "Türkiye"})
    assert panel.observations.series.tolist() == ["Türkiye / Work"] * 2
    assert panel.dimensions.values.tolist() == [["Türkiye / Work", "Türkiye", "Work"]]


def test_aliases_in_a_circle_are_a_mistake():
    with pytest.raises(UsageError, match="circle"):
        joined({"A": "B", "B": "A"}, A=[1])


def test_a_rename_and_a_split_are_reported_and_a_late_or_ended_market_is_not():
    before, after = [None] * 20, 20
    rows = observations(
        Old=[100] * 20, New=before + [110] * after,
        Both=[9000] * 10, North=[None] * 10 + [5000] * 30, South=[None] * 10 + [4100] * 30,
        Gone=[50] * 5, Late=[70] * 37,
    )  # fmt: skip
    split, rename = rename_notes(rows)
    assert tomllib.loads(rename.partition("add: ")[2]) == {"aliases": {"Old": "New"}}
    assert split.endswith('aliases."North" = "Both" and aliases."South" = "Both"')


def test_two_markets_that_become_one_are_reported():
    (note,) = rename_notes(observations(Serbia=[900] * 9, Kosovo=[800] * 9, Both=[None] * 9 + [1750] * 9))
    assert note.endswith('aliases."Serbia" = "Both" and aliases."Kosovo" = "Both"')


def test_a_stranger_of_the_same_size_is_no_rename():
    assert rename_notes(observations(Fiji=[100, 100, 120, 140], Belgium=[None, 140, 110, 100, 90])) == []
