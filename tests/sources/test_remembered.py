"""A source's next file is read as its last one was, and a change of meaning is put into words."""

import pytest
from support.layouts import history, iso
from support.tables import down, figures, meanings

from guestcast.errors import RefusedFileError
from guestcast.sources.remembered import changes_of_meaning

A, B = history("Brazil"), history("Canada")
NEXT = ["2025-01"]


def long(header, *labels, months=NEXT, value=500):
    return [[*header, "Month", "Value"], *([*row, month, value] for row in labels for month in months)]


def changes(earlier, later):
    return changes_of_meaning(earlier.layout, later.layout)


def test_a_moved_and_renamed_header_is_no_change(csv):
    first = csv(long(["Country"], ["A"], ["B"], months=iso()))
    later = csv([["Arrivals by market"], [], *long(["Market"], ["A"], ["B"])], earlier=first)
    assert figures(later) == {("A", "2025-01"): 500, ("B", "2025-01"): 500}
    assert changes(first, later) == []


def test_what_one_month_cannot_settle_is_remembered(csv):
    header = ["Land", "Datum", "Wert"]
    first = csv(
        [header, *(["A", f"01.{month:02}.2024", "1.234.567"] for month in range(1, 13))], delimiter=";"
    )
    table = [header, ["A", "01.02.2025", "987.654"]]
    with pytest.raises(RefusedFileError):
        csv(table, delimiter=";")
    assert figures(csv(table, delimiter=";", earlier=first)) == {("A", "2025-02"): 987_654}


def test_a_file_that_no_longer_fits_is_detected_again(csv):
    first = csv(down({"A": ["1.234,5", "2.345,5"], "B": [7, 8]}), delimiter=";")
    later = csv(down({"A": ["1,234.5"], "B": [9]}, NEXT), earlier=first)
    assert figures(later) == {("A", "2025-01"): 1234.5, ("B", "2025-01"): 9}


def test_series_keep_their_names_when_fewer_labels_would_do(csv):
    header = ["Market", "Purpose"]
    first = csv(long(header, ["A", "Work"], ["A", "Rest"], ["B", "Work"], months=iso()))
    later = csv(long(header, ["A", "Rest"], ["B", "Work"]), earlier=first)
    assert meanings(later)["arrivals"][2] == ["A / Rest", "B / Work"]


def test_rates_ratios_and_dashes_are_known_again_in_one_month(csv):
    nights = [3 * one + number * 900 for number, one in enumerate(A)]
    stay = [round(one / other, 1) for one, other in zip(nights, A, strict=True)]
    first = csv(down({"Guests": A, "Nights": nights, "Viipymä": stay, "Muutos": [-2, 3, -4] * 12}))
    later = csv(down({"Guests": [900], "Nights": [2700], "Viipymä": [3], "Muutos": [4]}, NEXT), earlier=first)
    assert later.data.measures == first.data.measures
    assert list(later.data.measures) == ["arrivals", "nights", "viipymä"]

    first = csv(down({"A": [500, 600], "B": ["-", 4], "Total": [500, 604]}))
    assert figures(csv(down({"A": [700], "B": ["-"]}, NEXT), earlier=first))["B", "2025-01"] == 0


def test_a_new_multiplier_is_a_change_until_scale_undoes_it(csv):
    first, table = csv(down({"A": A, "B": B})), [["In thousands"], *down({"A": [1.5], "B": [2.5]}, NEXT)]
    assert changes(first, csv(table, earlier=first)) == [
        "The unit of arrivals was persons, and is thousand persons in this file."
    ]
    scaled = csv(table, earlier=first, scale=1000)
    assert (changes(first, scaled), figures(scaled)["A", "2025-01"]) == ([], 1500)


def test_one_stated_multiplier_is_converted_to_another_but_a_currency_is_not(csv):
    first = csv([["Receipts (EUR million)"], *down({"A": [1.5, 2.5], "B": [3.5, 4.5]})])
    in_thousands, unstated, in_dollars = (
        csv([[title], *down({"A": [2750], "B": [4000]}, NEXT)], earlier=first)
        for title in ("Receipts (EUR thousand)", "January's release", "Receipts (USD million)")
    )
    assert figures(in_thousands, "spending")["A", "2025-01"] == 2.75
    assert changes(first, in_thousands) == changes(first, unstated) == []
    assert unstated.data.measures == first.data.measures
    assert changes(first, in_dollars) == [
        "The unit of spending was million EUR, and is million USD in this file."
    ]


def test_another_selection_under_the_same_names_is_a_change(csv):
    header = ["Country", "Residence", "Extracted"]
    first = csv(long(header, ["A", "Foreign", "May"], ["B", "Foreign", "May"], months=iso()))
    table = long(header, ["A", "Domestic", "June"], ["B", "Domestic", "June"])
    assert changes(first, csv(table, earlier=first)) == [
        'The only label under "residence" was "foreign", and is "domestic" in this file.'
    ]
    advised = csv(table, earlier=first, series_columns=["Country", "Residence"])
    assert (changes(first, advised), meanings(advised)["arrivals"][2]) == (
        [],
        ["A / Domestic", "B / Domestic"],
    )


def test_a_new_breakdown_is_a_change(csv):
    first = csv(long(["Country"], ["A"], ["B"], months=iso()))
    header = ["Country", "Sex"]
    rows = (
        long(header, ["A", "Men"], ["B", "Men"]) + long(header, ["A", "Women"], ["B", "Women"], value=9)[1:]
    )
    assert changes(first, csv(rows, earlier=first)) == [
        "The number of labels that name a series was 1, and is 2 in this file."
    ]


def test_a_file_for_each_market_is_no_change(csv):
    first = csv(long(["Country", "Region"], ["Japan", "Asia"], months=iso()))
    later = csv(long(["Country", "Region"], ["Peru", "America"]), earlier=first)
    assert (changes(first, later), meanings(later)["arrivals"][2]) == ([], ["Peru"])


def test_taking_a_setting_out_again_undoes_it(csv):
    table = long(["Market", "Purpose"], ["A", "Work"], ["B", "Rest"], months=iso())
    stated = csv(table, series_columns=["Market", "Purpose"], measure="nights")
    assert meanings(csv(table, earlier=stated)) == meanings(csv(table))


@pytest.mark.parametrize("heading", ["Arrivals", "Flights"])
def test_one_measure_of_several_keeps_its_names_when_it_comes_alone(csv, heading):
    first = csv(down({"Arrivals": A, "Flights": [count // 150 for count in A]}))
    later = csv(down({heading: [500]}, NEXT), earlier=first)
    assert figures(later, heading.lower()) == {("Total", "2025-01"): 500}


def test_another_unit_in_the_column_of_units_is_a_change(csv):
    first = csv(long(["Market", "Unit"], ["A", "nights"], ["B", "nights"], months=iso()))
    later = csv(long(["Market", "Unit"], ["A", "persons"], ["B", "persons"]), earlier=first)
    assert changes(first, later) == ["The unit of nights was nights, and is persons in this file."]
