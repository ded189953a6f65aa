"""What a file says of its own figures: forecasts, parts of a month, margins of error and codes for none."""

import pytest
from support.tables import MARKETS, MONTHS, NAMES, YEARS, count, down, figures, meanings, panel

from guestcast.errors import RefusedFileError

WRITTEN = [f"{NAMES[month - 1]} {year}" for year, month in MONTHS]
COLUMNS = {market: [count(market, *month) for month in MONTHS] for market in MARKETS}
TO_NOVEMBER = panel(months=MONTHS[:-1])


def ending_in(label):
    return down(COLUMNS, [*WRITTEN[:-1], label])


def long(heading, usual, last, months=MONTHS):
    """A row for each market and month, with a further column that says `last` in December 2024."""
    rows = [
        [f"{y}-{m:02}", market, count(market, y, m), last if (y, m) == MONTHS[-1] else usual]
        for y, m in months
        for market in MARKETS
    ]
    return [["Month", "Country", "Arrivals", heading], *rows]


def december(title):
    return [[title], [], ["Country", "Arrivals"], *([market, count(market, 2024, 12)] for market in MARKETS)]


@pytest.mark.parametrize(
    "label",
    [
        "Dec 2024 (to date)",
        "Dec 2024 MTD",
        "1-15 Dec 2024",
        "Dec 1-15, 2024",
        "2024-12 (partial)",
        "Dec 2024 (up to 15th)",
        "Dec 2024 (f)",
        "Dec 2024F",
        "Dec 2024 (proj.)",
    ],
)
@pytest.mark.parametrize("is_across", [False, True])
def test_a_month_that_is_labelled_as_unfinished_or_forecast_is_left_out(csv, label, is_across):
    rows = list(zip(*ending_in(label), strict=True)) if is_across else ending_in(label)
    reading = csv(rows)
    assert figures(reading) == TO_NOVEMBER and "2024-12" in " ".join(reading.notes)
    assert figures(csv(rows, earlier=csv(rows))) == TO_NOVEMBER


@pytest.mark.parametrize(
    "label", ["1-31 Dec 2024", "Dec 2024 (p)", "Dec 2024 (to 31st)", "Dec-24", "31-Dec-24"]
)
def test_a_whole_month_may_say_so(csv, label):
    assert figures(csv(ending_in(label))) == panel()


@pytest.mark.parametrize(
    "column",
    [
        ("Notes", "", "Partial month"),
        ("Comment", "ok", "forecast; to be replaced"),
        ("Status", "Final", "Partial"),
        ("Type", "Actual", "Month to date"),
        ("OBS_STATUS", "A", "F"),
        ("OBS_FLAG", "", "f"),
        ("is_forecast", 0, 1),
        ("Incomplete", "No", "Yes"),
    ],
)
@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
def test_so_is_one_that_another_column_marks(csv, column, name):
    assert figures(csv(long(*column), name)) == TO_NOVEMBER
    earlier = csv(long(*column, months=MONTHS[:-2]), name)
    assert figures(csv(long(*column), name, earlier=earlier)) == TO_NOVEMBER


@pytest.mark.parametrize(
    "column",
    [
        ("Notes", "", "partial closure of the airport"),
        ("Notes", "", "above forecast"),
        ("Status", "F", "P"),
        ("Status", "F", "F"),
        ("Board", "Full", "Partial"),
    ],
)
def test_a_note_on_a_real_figure_leaves_it_in(csv, column):
    assert sorted(figures(csv(long(*column))).values()) == sorted(panel().values())


@pytest.mark.parametrize(
    ("label", "note", "kept"),
    [
        ("Dec 2024*", "* Part month only", TO_NOVEMBER),
        ("Dec 2024 (a)", "(a) Forecast.", TO_NOVEMBER),
        ("Dec 2024*", "* Data to 15 December only", TO_NOVEMBER),
        ("Dec 2024", "Extracted on Dec 16th, 2024", TO_NOVEMBER),
        ("Dec 2024", "Last updated: 16/12/2024", TO_NOVEMBER),
        ("Dec 2024*", "* Provisional", panel()),
        ("Dec 2024 (f)", "(f) Includes cruise passengers.", panel()),
        ("Dec 2024", "Last updated: 16 January 2025", panel()),
        ("Dec 2024", "Data to 31 December 2024", panel()),
        ("Dec 2024", "The port was closed until 11 December 2024.", panel()),
    ],
)
def test_a_footnote_says_whether_the_last_month_is_whole(csv, label, note, kept):
    assert figures(csv([*ending_in(label), [], [note]])) == kept


def test_exported_on_outranks_a_date_that_nobody_updated(csv):
    rows = [["Arrivals, as of 16 December 2024"], *ending_in("Dec 2024")]
    assert figures(csv(rows)) == TO_NOVEMBER
    assert figures(csv(rows, exported_on="2025-01-20")) == panel()


@pytest.mark.parametrize("title", ["Arrivals, 1-15 December 2024", "Arrivals, December 2024 (month to date)"])
def test_a_file_of_only_a_part_of_a_month_is_refused(csv, title):
    whole = csv(december("Arrivals, December 2024"))
    assert figures(whole) == panel(months=MONTHS[-1:])
    for earlier in (None, whole):
        with pytest.raises(RefusedFileError, match="only a part of a month"):
            csv(december(title), earlier=earlier)


@pytest.mark.parametrize(
    "title",
    [
        "Table 1-5 December 2024",
        "Visitors aged 15-24 December 2024",
        "Visitors staying 1-3 nights, December 2024",
        "Visitors staying up to 3 nights, December 2024",
        "Arrivals, December 2024 MTD and YTD",
        "Arrivals, December 2024 and season to date",
        "Arrivals, 1-31 December 2024",
    ],
)
def test_other_numbers_and_periods_in_a_title_leave_its_month_whole(csv, title):
    assert figures(csv(december(title))) == panel(months=MONTHS[-1:])


def test_words_beside_every_month_only_name_the_figures(csv):
    assert figures(csv(down(COLUMNS, [f"{month} MTD" for month in WRITTEN]))) == panel()


def test_a_plain_tables_flag_may_call_a_figure_a_forecast(csv):
    rows = [[*key, value, "forecast" * (key[1] == "2024-12")] for key, value in panel().items()]
    assert figures(csv([["series", "month", "value", "flag"], *rows])) == TO_NOVEMBER


def test_a_schedule_keeps_its_forecasts(csv):
    rows = long("Notes", "forecast", "forecast")
    with pytest.raises(RefusedFileError, match="known_in_advance = true"):
        csv(rows)
    assert figures(csv(rows, known_in_advance=True)) == panel()


@pytest.mark.parametrize("heading", ["Lower bound", "Upper 95% limit", "Standard error", "Sample size"])
def test_a_surveys_precision_is_no_series_and_no_measure(csv, heading):
    rows = long(heading, 0, 0)
    reading = csv([rows[0], *([*row[:3], row[2] // 7] for row in rows[1:])])
    assert meanings(reading) == {"arrivals": ("flow", "persons", MARKETS)} and figures(reading) == panel()


def test_a_field_of_nines_is_a_missing_figure_unless_it_is_a_likely_one(csv):
    rows = down(COLUMNS)
    rows[7][2], rows[8][2] = 9_999_999, 9_999
    reading = csv(rows)
    assert reading.rejected.reason.tolist() == ['"9999999" seems to be a code for a missing figure']
    assert ("Canada", "2022-07") not in figures(reading) and figures(reading)["Canada", "2022-08"] == 9_999


@pytest.mark.parametrize(("title", "measure"), [("Table 1", "arrivals"), ("Nights by country", "nights")])
def test_countries_stay_series_beside_a_column_of_something_else(csv, title, measure):
    others = {"Population": [512_000] * 36, "Rainfall": [40 + 7 * (month % 11) for month in range(36)]}
    reading = csv([[title], *down(COLUMNS | others | {"Days in month": [31, 28, 31] * 12})])
    assert figures(reading, measure) == panel()
    assert set(meanings(reading)) == {measure, "population", "rainfall"}


def test_the_main_markets_beside_all_arrivals_are_its_parts(csv):
    reading = csv(down({"Arrivals": [500_000 + month for month in range(36)], **COLUMNS}))
    assert meanings(reading) == {"arrivals": ("flow", "persons", ["Arrivals", *MARKETS])}


def years_across(last):
    rows = [[NAMES[month - 1], *(count("India", year, month) for year in YEARS)] for month in range(1, 13)]
    return [["Month", 2022, 2023, last], *rows]


@pytest.mark.parametrize(
    ("last", "note", "months"),
    [
        ("2024F", "", 24),
        ("2024 proj.", "", 24),
        ("2024*", "*Figures for 2024 are forecasts", 24),
        ("2024 to date", "", 36),
    ],
)
def test_a_year_of_forecasts_is_left_out(csv, last, note, months):
    assert figures(csv([*years_across(last), [], [note]])) == panel(["India"], MONTHS[:months], "Total")


def test_so_is_a_sheet_of_budgets(csv):
    header, *rows = down(COLUMNS)
    sheets = {"2023": [header, *rows[12:24]], "Budget 2024": [header, *rows[24:]]}
    assert figures(csv(sheets, "book.xlsx")) == panel(months=MONTHS[12:24])


@pytest.mark.parametrize(
    ("day", "last"), [("2024-09-10", 32), ("2024-08-31", 32), ("2024-08-01", 32), ("2024-12-31", 36)]
)
def test_zeros_in_months_that_had_not_ended_at_the_files_date_are_blanks(csv, day, last):
    rows = down({market: [*counts[:32], 0, 0, 0, 0] for market, counts in COLUMNS.items()})
    assert len(figures(csv(rows, f"arrivals_{day}.csv"))) == 4 * last


@pytest.mark.parametrize("others", [["Previous month"], ["Same month 2019"], ["Low", "High"]])
def test_comparisons_and_bounds_beside_an_estimate_are_skipped(csv, others):
    rows = [[*row[:3], *[row[2] + 500] * len(others)] for row in long("", "", "")[1:]]
    reading = csv([["Month", "Country", "Estimate", *others], *rows])
    assert meanings(reading) == {"arrivals": ("flow", "persons", MARKETS)} and figures(reading) == panel()


def test_an_index_is_no_count(csv):
    index = {
        market: [round(100 * one / counts[0], 1) for one in counts] for market, counts in COLUMNS.items()
    }
    with pytest.raises(RefusedFileError, match="no monthly counts"):
        csv([["Arrivals (2019=100)"], [], *down(index)])


def test_numbered_weeks_are_no_months(csv):
    with pytest.raises(RefusedFileError, match="daily or weekly"):
        csv([["Year", "Week", "India"], *([2024, week, count("India", 2024, week)] for week in range(1, 13))])


def test_one_series_may_be_in_thousands(csv):
    rows = down({"Brazil": COLUMNS["Brazil"], "India ('000)": [one / 1000 for one in COLUMNS["India"]]})
    expected = panel(["Brazil"]) | panel(["India"], name="{} ('000)")
    assert figures(csv(rows, decimal=".")) == pytest.approx(expected)


@pytest.mark.parametrize(
    "title",
    [
        "Forecast of visitor arrivals",
        "Table 3. Projected arrivals by market (thousands)",
        "Targets for 2022-2024",
        "Budget 2022-2024",
        "Previsión de llegadas",
    ],
)
def test_a_table_that_is_titled_as_expected_figures_holds_no_actuals(csv, title):
    with pytest.raises(RefusedFileError, match="Skipped the table: forecasts"):
        csv([[title], [], *down(COLUMNS)])


@pytest.mark.parametrize("settings", [{"measure": "arrivals"}, {"known_in_advance": True}])
def test_a_setting_takes_in_a_sheet_that_is_called_forecast(csv, settings):
    with pytest.raises(RefusedFileError, match='Skipped sheet "Forecast"'):
        csv({"Forecast": down(COLUMNS)}, "book.xlsx")
    assert figures(csv({"Forecast": down(COLUMNS)}, "book.xlsx", **settings)) == panel()


def test_a_table_that_is_titled_as_rolling_totals_holds_no_months(csv):
    rows = [["Arrivals, 12-month rolling total"], [], *down(COLUMNS)]
    with pytest.raises(RefusedFileError, match="twelve-month totals"):
        csv(rows)
    assert figures(csv(rows, cumulative=False)) == panel()


@pytest.mark.parametrize(
    "title",
    [
        "Tourism Forecasting Council",
        "Arrivals for the forecast",
        "Arrivals by target market",
        "Budget hotels",
        "Arrivals, rolling 12 months",
        "* forecast",
    ],
)
def test_other_titles_with_such_words_head_real_figures(csv, title):
    assert figures(csv([[title], [], *down(COLUMNS)])) == panel()


@pytest.mark.parametrize(
    "rows", [ending_in("Dec 2024 (f)"), ending_in("Dec 2024 proj."), long("Type", "Actual", "Forecast")]
)
def test_a_titled_forecast_that_marks_its_months_keeps_the_others(csv, rows):
    assert figures(csv([["Visitor forecast"], [], *rows])) == TO_NOVEMBER


@pytest.mark.parametrize(("heading", "form"), [("#", "{}"), ("Puesto", "{}.0"), ("Position", "{}")])
def test_each_months_ranks_are_no_measure_under_any_heading(csv, heading, form):
    rows = [
        [f"{y}-{m:02}", form.format(rank), market, count(market, y, m)]
        for y, m in MONTHS
        for rank, market in enumerate(sorted(MARKETS, key=lambda one: -count(one, y, m)), 1)
    ]
    reading = csv([["Month", heading, "Country", "Arrivals"], *rows])
    assert list(reading.data.measures) == ["arrivals"] and figures(reading) == panel()


def test_so_are_the_ranks_of_all_the_worlds_markets(csv):
    rows = [
        [f"2024-0{m}", rank, f"Market {rank}", 9000 - rank * m] for m in (1, 2, 3) for rank in range(1, 201)
    ]
    assert list(csv([["Month", "Puesto", "Country", "Arrivals"], *rows]).data.measures) == ["arrivals"]


def test_small_counts_that_tie_are_no_ranks(csv):
    rows = [[*row[:3], 1 + number % 2] for number, row in enumerate(long("", "", "")[1:])]
    assert len(csv([["Month", "Country", "Arrivals", "Flights"], *rows]).data.measures) == 2
