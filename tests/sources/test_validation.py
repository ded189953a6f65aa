import tomllib
from datetime import date

import pandas as pd
import pytest
from support.layouts import LAYOUTS
from support.tables import MARKETS, figures, panel, read, save

from guestcast.arrivals.kind import Arrivals
from guestcast.cli.main import main
from guestcast.demo.hotel import simulate_hotel
from guestcast.errors import GuestcastError
from guestcast.expectations.runner import rule_case, run_suite
from guestcast.pipeline.validate import validate_file
from guestcast.settings.source import Source
from guestcast.sources.rules import Rule

TODAY = date(2025, 2, 10)


def plain(values):
    return [["series", "month", "value"], *([*key, value] for key, value in values.items())]


@pytest.fixture
def validate(tmp_path):
    return lambda values: validate_file(save(tmp_path / "new.csv", plain(values)), Source(), TODAY)


def test_a_rejected_figure_shrinks_no_total(tmp_path):
    spoilt = panel() | {("India", "2023-05"): -4, ("Brazil", "2022-01"): "oops"}
    rows = [
        ["region", "market", "month", "value"],
        *([key[0] < "D", *key, value] for key, value in spoilt.items()),
    ]
    totals = Arrivals(read(save(tmp_path / "t.csv", rows)).data, Source()).actuals.dropna(subset="value")
    months = set(totals.month[totals.series == "Total"].dt.strftime("%Y-%m"))
    assert {month for _, month in panel()} - months == {"2022-01", "2023-05"}


def test_a_rejected_first_figure_is_suppressed(tmp_path):
    spoilt = panel() | {("Brazil", "2022-01"): "oops"}
    first = read(save(tmp_path / "t.csv", plain(spoilt))).data.observations.fillna({"value": -1}).iloc[0]
    assert first.tolist() == ["Brazil", "arrivals", pd.Timestamp("2022-01-01"), -1, "rejected"]


def test_unfinished_months_and_a_templates_zeros_are_no_actuals(validate):
    assert figures(validate(panel() | {("Kenya", "2025-02"): 900})) == panel()
    template = {(market, f"2025-{month:02}"): 0 for market in MARKETS for month in range(1, 13)}
    assert figures(validate(panel() | template)) == panel()


@pytest.fixture(scope="module")
def hotel():
    return simulate_hotel(3, date(2023, 6, 20), rooms=20)


def test_the_suite_rejects_the_same_bookings_as_the_quick_reader(tmp_path, hotel):
    rows = hotel.astype("str")
    rows.loc[[3, 400], "departure"] = "2022-01-01"
    rows.loc[700, "rooms"] = "-2"
    rows.loc[200, "arrival"] = "soon"
    rows.to_csv(tmp_path / "b.csv", index=False)
    reading = validate_file(tmp_path / "b.csv", Source(), TODAY)
    assert reading.rejected.line.tolist() == [5, 202, 402, 702]
    assert reading.rejected.equals(read(tmp_path / "b.csv").rejected)
    assert {check.detail: check.failing_rows for check in reading.checks}[
        "the departure is before the arrival"
    ] == 2


def test_an_export_is_not_dated_after_today(tmp_path, hotel):
    path = tmp_path / "until_2023-07-31.csv"
    hotel.to_csv(path, index=False)
    assert validate_file(path, Source(), date(2023, 6, 21)).released_on == date(2023, 6, 19)  # its last event
    # With no check-ins, only the clock speaks against the name.
    hotel.replace(["in_house", "checked_out"], "confirmed").to_csv(path, index=False)
    assert validate_file(path, Source(), date(2023, 6, 21)).released_on == date(2023, 6, 21)
    with pytest.raises(
        GuestcastError, match=r"date it 2023-07-31, and today is 2023-05-01\. Check its dates"
    ):
        validate_file(path, Source(), date(2023, 5, 1))


def test_every_failing_row_is_found_beyond_the_200_values_that_a_result_lists():
    case = rule_case(Rule("value", "negative", between=(0, 9)))
    ((_, failing),) = run_suite("rows", [case], pd.DataFrame({"value": [None, *range(-300, 5)]}, dtype=float))
    assert failing.tolist() == list(range(1, 301))


def test_an_expectation_that_crashes_lets_nothing_through():
    with pytest.raises(GuestcastError, match="could not be run"):
        run_suite(
            "rows", [rule_case(Rule("value", "negative", between=(0, 9)))], pd.DataFrame({"value": ["a", 1]})
        )


def test_check_shows_the_reading_writes_it_tidy_and_prints_settings_that_pin_it(tmp_path, capsys):
    sheets, expected = LAYOUTS["across_under_merged_years_with_totals"]()
    path = save(tmp_path / "t.xlsx", sheets)
    assert main(["check", str(path), "--out", str(tmp_path / "tidy.csv")]) == 0
    shown = capsys.readouterr()
    assert "4 series of arrivals, 2022-01 to 2024-12: 144 figures" in shown.out
    assert "Skipped as totals, quarters or years: Total." in shown.out
    assert "Calculating" not in shown.err
    assert (tmp_path / "tidy.csv").read_text().startswith("series,month,value\nBrazil,2022-01-01,85206\n")
    pinned = tomllib.loads(shown.out.partition("guestcast.toml:")[2].partition("Wrote")[0])
    assert pinned["months"] == "across"
    assert figures(read(path, **pinned)) == expected


def test_check_of_bookings_writes_only_the_mapped_columns(tmp_path, capsys):
    path = save(tmp_path / "b.csv", "Guest,Check-in,Check-out,Status\nZelda,2024-03-01,2024-03-02,Gone\n")
    assert main(["check", str(path)]) == 1
    assert (
        main(
            ["check", str(path), "--set", 'statuses.Gone="checked_out"', "--out", str(tmp_path / "tidy.csv")]
        )
        == 0
    )
    shown = capsys.readouterr().out
    assert 'statuses.Gone = "checked_out"\n' in shown
    assert 'columns.arrival = "Check-in"\n' in shown
    assert "Zelda" not in shown + (tmp_path / "tidy.csv").read_text()
