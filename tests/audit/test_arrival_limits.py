"""What the audit lets in and what it holds, on the frames alone."""

import re

import pandas as pd
import pytest
from support.inboxes import SIZES, audit, markets, scaled, with_total

from guestcast.measures import Measure
from guestcast.settings.source import Source
from guestcast.sources.reading import read_file

HISTORY, NEXT, NEWEST = markets("2024-11"), markets(), markets(first="2024-12")
IN_DECEMBER = "month == '2024-12'"


def relabelled(rows, months):
    return rows.assign(month=(pd.PeriodIndex(rows.month, freq="M") + months).astype(str))


NEWS = {
    "the whole history": NEXT,
    "the newest month": NEWEST,
    "a rolling window": markets(first="2023-12"),
    "an older file": markets("2021-12"),
    "a collapse": NEWEST.assign(value=NEWEST.value // 100),
    "a deep collapse": NEWEST.assign(value=NEWEST.value // 400),
    "a closure": scaled(NEXT, 0, IN_DECEMBER),
    "a boom": scaled(NEXT, 3, IN_DECEMBER),
    "a market doubles": scaled(NEXT, 2, f"{IN_DECEMBER} and series == 'Brazil'"),
    "a market joins": pd.concat([NEXT, scaled(markets(names=["India"]), 0.8).assign(series="Peru")]),
    "a late market": NEWEST[NEWEST.series != "Brazil"],
    "a small market leaves": NEXT[NEXT.series != "Nepal"],
    "all is revised by 9%": scaled(NEXT, 1.09),
    "a provisional month is revised by 18%": scaled(NEXT, 0.82, "month == '2024-11'"),
    "a small figure is corrected": scaled(NEXT, 2, "month == '2022-03' and series == 'Nepal'"),
}
ACCIDENTS = {
    "thousands": (scaled(NEXT, 0.001), "from 2021-01 to 2024-11 seem 1,000 times too small.* scale = 1000,"),
    "tenfold": (scaled(NEXT, 10), "10 times too large.* scale = 0.1,"),
    "a month in whole thousands": (NEWEST.assign(value=NEWEST.value // 1000), "in 2024-12 seem 1,000 times"),
    "a month in hundredths": (scaled(NEWEST, 100), "100 times too large"),
    "a wild figure": (scaled(NEXT, 700, f"{IN_DECEMBER} and series == 'Kenya'"), "times its series' record"),
    "a month late": (relabelled(HISTORY, 1), "one month too late"),
    "a year early": (relabelled(NEXT, -12), "12 months too early"),
    "last month again": (relabelled(markets("2024-11", "2024-11"), 1), "in 2024-12 seem dated one month too"),
    "last year's date": (relabelled(NEWEST, -12), "in 2023-12 seem dated 12 months too early"),
    "a mistyped year": (NEWEST.assign(month="2014-12"), "in 2014-12 seem dated 120 months too early"),
    "shares for counts": (scaled(NEWEST, 100 / NEWEST.value.sum()), "in another unit"),
    "all is revised by 11%": (scaled(NEXT, 1.11), "restate 220 figures from 2021-01 to 2024-08"),
    "one month": (scaled(NEXT, 0.85, "month == '2023-04'"), "restate five figures in 2023-04"),
    "the latest month, with no newer": (
        scaled(HISTORY, 0.85, "month == '2024-11'"),
        "five figures in 2024-11",
    ),
    "a small market's history": (scaled(NEXT, 1.2, "series == 'Nepal'"), "47 figures .* of Nepal"),
    "one figure": (scaled(NEXT, 0.1, "month == '2022-03' and series == 'Nepal'"), "one figure in 2022-03"),
    "a blanked month": (NEXT.assign(value=NEXT.value.mask(NEXT.month == "2023-04")), "to no figure"),
    "swapped labels": (NEXT.replace({"India": "Kenya", "Kenya": "India"}), "would restate"),
    "a filter": (NEXT[NEXT.series != "India"], r"lacks 20% .*\(India\)"),
    "a cut-off month": (NEWEST[:2], r"lacks 60% .*\(India, Kenya and Nepal\)"),
    "another publisher's": (scaled(NEXT, 7).assign(series="Port of " + NEXT.series), "lacks 100%"),
    "a rename": (NEXT.replace("Nepal", "Népal"), 'aliases."Nepal" = "Népal"'),
    "a rename in the newest month": (NEWEST.replace("Nepal", "Népal"), 'aliases."Nepal" = "Népal"'),
    "one row misspelt": (
        NEXT.assign(series=NEXT.series.mask(NEXT.index == 7, "Brasil")),
        'aliases."Brasil" = "Brazil"',
    ),
    "both names": (
        pd.concat([NEXT.replace("Nepal", "Népal"), markets("2024-11", names=["Nepal"])]),
        'aliases."Nepal" = "Népal"',
    ),
}


@pytest.mark.parametrize("name", NEWS)
def test_news_goes_in(name):
    assert audit(HISTORY, NEWS[name]) is None


@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_is_held_with_its_likely_cause(name):
    rows, cause = ACCIDENTS[name]
    assert re.search(cause, audit(HISTORY, rows) or "It went in.")


def in_december(rows, **factors):
    for name, factor in factors.items():
        rows = scaled(rows, factor, f"{IN_DECEMBER} and series == '{name}'")
    return rows.round()


def summed(rows, months):
    """December's figures as sums of the months up to it."""
    sums = rows.groupby("series").value.transform(lambda figures: figures.rolling(months).sum())
    return rows.assign(value=rows.value.mask(rows.month == "2024-12", sums))


def judged(rows, **settings):
    """Why December alone would be held, after the months before it."""
    return audit(rows[rows.month < "2024-12"], rows[rows.month == "2024-12"], **settings)


CLOSED = "'2023-06' <= month < '2024-12'"
SHORT = markets(first="2024-09")
PERU = pd.DataFrame({"series": ["Peru"], "month": "2024-12", "value": 40_000})
NEW_MONTHS = {
    "a market triples": (in_december(NEXT, Kenya=3), None),
    "a market collapses": (in_december(NEXT, Brazil=0.01), None),
    "a market shuts": (in_december(NEXT, Brazil=0), None),
    "all reopen": (scaled(NEXT, 0.001, CLOSED).round(), None),
    "a market reopens": (scaled(NEXT, 0.01, f"{CLOSED} and series == 'India'").round(), None),
    "a year after a closure": (scaled(NEXT, 0.001, "'2023-06' <= month < '2023-12'").round(), None),
    "a season that was never seen": (in_december(SHORT, Kenya=10), None),
    "a market of a few visitors takes off": (
        scaled(NEXT, 0.0004, "month < '2024-12' and series == 'India'").round(),
        None,
    ),
    "a total follows its parts": (with_total(in_december(NEXT, Brazil=0.02, India=3)), None),
    "a total has a new part": (with_total(pd.concat([NEXT, PERU])), None),
    "a total has a late part": (with_total(NEXT).query(f"not ({IN_DECEMBER} and series == 'Brazil')"), None),
    "unlisted markets double": (in_december(with_total(NEXT, rest=0.25), Total=1.2), None),
    "one market tenfold": (in_december(NEXT, Kenya=10), r"times its series' record: arrivals of Kenya"),
    "one market in thousands": (
        in_december(NEXT, India=0.001),
        "another unit than the rest: arrivals of India",
    ),
    "two markets swapped": (
        NEXT.assign(
            series=NEXT.series.mask(
                NEXT.month == "2024-12", NEXT.series.replace({"Canada": "India", "India": "Canada"})
            )
        ),
        "India and Canada fit one another's history",
    ),
    "twelvefold": (scaled(NEXT, 12, IN_DECEMBER), "10 times too large"),
    "the year to date": (summed(NEXT, 12), "seem to be sums of 12 months"),
    "the quarter": (summed(NEXT, 3), "seem to be sums of three months"),
    "the only market trebles": (summed(markets(names=["India"]), 3), None),
    "millions become persons": (scaled(NEXT, 1e-6, "month < '2024-12'"), "1,000,000 times too large"),
    "thousands in a recovery": (
        scaled(scaled(NEXT, 0.4, "month < '2024-03'"), 0.001, IN_DECEMBER),
        "1,000 times too small",
    ),
    "a filter on the parts": (
        in_december(with_total(NEXT), **dict.fromkeys(SIZES, 0.8)),
        "arrivals of Total in 2024-12 would be 157,602, where its parts come to 126,082",
    ),
    "a small part lost": (in_december(with_total(NEXT), Nepal=0), "where its parts come to"),
    "parts above an open total": (
        in_december(with_total(NEXT, rest=0.1), Brazil=2),
        "where its parts come to",
    ),
}


@pytest.mark.parametrize("name", NEW_MONTHS)
def test_a_new_month_is_held_only_where_no_news_could_have_led(name):
    rows, cause = NEW_MONTHS[name]
    assert re.search(cause or "It went in", judged(rows) or "It went in.")


def test_a_ratio_that_its_parts_contradict_is_held_and_one_that_leaps_with_them_is_not():
    stay = {"stay": Measure("ratio", "nights", ("nights", "arrivals"))}

    def december(arrivals, nights, stated):
        figures = {"arrivals": (NEXT, arrivals), "nights": (scaled(NEXT, 4), nights)}
        figures["stay"] = NEXT.assign(value=4.0), stated
        rows = (
            scaled(rows, factor, IN_DECEMBER).assign(measure=name) for name, (rows, factor) in figures.items()
        )
        return judged(pd.concat(rows), measures=stay)

    assert december(arrivals=0.01, nights=0.2, stated=20) is None
    assert "where its arrivals and stay give" in december(arrivals=1, nights=0.1, stated=1)


def test_a_measure_is_judged_beside_the_others():
    def december(arrivals, nights):
        figures = {"arrivals": (NEXT, arrivals), "nights": (scaled(NEXT, 3), nights)}
        rows = (
            scaled(rows, factor, IN_DECEMBER).assign(measure=name) for name, (rows, factor) in figures.items()
        )
        return judged(pd.concat(rows))

    assert december(arrivals=0.01, nights=0.01) is None
    assert "100 times too small: nights" in december(arrivals=1, nights=0.01)
    assert "fit one another's history" in december(arrivals=3, nights=1 / 3)


def test_one_measures_column_pasted_over_anothers_is_held():
    nights = NEXT.assign(measure="nights", value=NEXT.value.where(NEXT.month == "2024-12", 3 * NEXT.value))
    rows = pd.concat([NEXT.assign(measure="arrivals"), nights])
    assert "same figures for two measures: nights of Brazil" in judged(rows)


def test_a_split_of_one_purpose_is_advised_within_each_market():
    def purpose(rows, name, share):
        return scaled(rows, share).round().assign(series=rows.series + f" / {name}")

    stored = pd.concat([purpose(HISTORY, "Holiday", 0.7), purpose(HISTORY, "Work", 0.3)])
    new = pd.concat([purpose(NEWEST, *each) for each in [("Beach", 0.35), ("City", 0.35), ("Work", 0.3)]])
    lines = re.findall(r'aliases\."(\w+) / (\w+)" = "(\w+) / Holiday"', audit(stored, new))
    assert sorted(lines) == [(market, name, market) for market in SIZES for name in ("Beach", "City")]


def test_a_month_may_be_skipped_but_not_dated_as_the_next():
    stored = markets("2024-10")
    assert audit(stored, NEWEST) is None
    assert "one month too late" in audit(stored, relabelled(markets("2024-11", "2024-11"), 1))


def test_a_hold_gives_the_largest_change_in_figures():
    assert audit(HISTORY, scaled(NEXT, 0.5, "month == '2023-04'")).startswith(
        "It would restate five figures in 2023-04: "
        "arrivals of Brazil in 2023-04 would go from 63,723 to 31,862."
    )


def test_a_collapse_that_deepens_to_a_thousandth_is_no_change_of_unit():
    stored = scaled(HISTORY, 0.07, "month == '2024-11'")
    assert audit(stored, NEWEST.assign(value=NEWEST.value // 1000)) is None


def test_nor_is_a_collapse_whose_months_come_in_one_file():
    rows = scaled(scaled(NEXT, 0.07, "month == '2024-11'"), 0.001, IN_DECEMBER).round()
    assert audit(markets("2024-09"), rows) is None


def test_the_correction_of_a_typing_error_goes_in():
    assert audit(scaled(HISTORY, 10, "month == '2024-06' and series == 'Brazil'"), NEXT) is None


def test_a_collapse_is_no_typing_error_that_a_later_file_may_undo():
    assert "restate five figures in 2024-06" in audit(scaled(HISTORY, 0.05, "month == '2024-06'"), NEXT)


def test_small_counts_may_be_revised_many_times_over():
    stored = HISTORY.assign(value=HISTORY.value // 20_000)
    assert audit(stored, stored.assign(value=stored.value * 4 + 1)) is None


def test_a_series_that_repeats_itself_every_year_is_not_shifted():
    rows = NEXT.assign(value=NEXT.series.map(SIZES) + NEXT.month.str[5:].astype(int))
    assert audit(rows[rows.month < "2024-12"], rows) is None


def test_a_higher_limit_lets_a_larger_revision_in():
    assert audit(HISTORY, scaled(NEXT, 1.25), max_revision_percent=30) is None


def test_chance_swaps_no_labels_among_hundreds_of_a_surveys_noisy_series(shared):
    rows = read_file(shared / "data/arrivals/australia_domestic_nights.csv.gz", Source()).data.observations
    for month in ("2001-04", "2015-07"):
        assert audit(rows[rows.month < month], rows[rows.month == month]) is None
