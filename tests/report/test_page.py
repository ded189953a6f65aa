from dataclasses import replace
from datetime import date

import pandas as pd
import pytest
from support.pages import PHONE, card_names, cells, reading, section
from support.reports import IMAGE, SCRIPT, SIZES, contents_of, release
from support.workspaces import arrivals, drop, make_workspace, query, step_through

from guestcast.demo.hotel import simulate_hotel
from guestcast.pipeline.report import write_report
from guestcast.report import periods
from guestcast.report.page import write_page
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

MONTHS = pd.period_range("2023-01", "2024-12", freq="M")


@pytest.mark.parametrize("width", [1200, PHONE])
def test_names_stay_text(browser, awkward_files, width):
    with reading(browser, awkward_files.page, width) as page:
        assert card_names(page) == list(SIZES)
        assert [row[0] for row in cells(section(page, "The outlook by year"))] == list(SIZES)
        assert IMAGE in section(page, "Scenarios").locator(".legend").inner_text()
        section(page, "Scenarios").locator(".chart > svg").hover()
        assert IMAGE in page.inner_text(".reading .readout")
        assert page.evaluate("[window.hacked ?? null, document.images.length]") == [None, 0]


def test_the_headline_and_why_it_changed(browser, awkward_files):
    with reading(browser, awkward_files.page) as page:
        assert page.locator(".value").all_inner_texts() == ["158,000", "135,000", "1.14 million"]
        assert "no overall total" in page.inner_text(".opening")
        assert [(row[0], row[-1]) for row in cells(page.locator(".waterfall"))] == [
            ("Then", "1,130,400"),
            ("New actuals", "+14,400"),
            ("Revisions", "−700"),
            ("Recent level", "+5,708"),  # seasonal naive's forecast is as it was, but not its split
            ("Season", "−5,708"),
            ("Overrides", "+700"),
            ("Now", "1,144,800"),
        ]
        changes = cells(section(page, "What changed"))
        assert [SCRIPT, "Jun 2025", "128,700", "128,000", "−700"] in changes
        assert [SCRIPT, "Oct 2025", "+700", "+700", IMAGE, "=2+2"] in changes


def test_a_chart_reads_out_the_month_under_the_pointer(browser, awkward_files):
    with reading(browser, awkward_files.page) as page:
        chart = page.locator("[data-chart=headline] .chart > svg")
        chart.hover(position={"x": chart.bounding_box()["width"] - 1, "y": 100})
        assert page.inner_text(".reading .readout").splitlines()[:3] == [
            "January 2026",
            "Before overrides: 59,400",
            "Forecast: 59,400",
        ]


def test_replayed_editions_never_count_as_published(browser, awkward_files):
    with reading(browser, awkward_files.page) as page:
        # July 2025 came a tenth above the year before: 14,400 for the largest series, 31,888 for all seven.
        assert [row[:5] for row in cells(page.locator(".published"))] == [
            [SCRIPT],
            ["1", "1", "14,400", "14,400", "the same"],
            ["The 7 series at the lowest level, on average"],
            ["1", "7", "4,555", "4,555", "the same"],
        ]
        assert "Never published" in page.inner_text(".replayed h4")
        assert cells(page.locator(".replayed"))[1][:3] == ["1", "2", "0"]


def many_series(contents, count):
    def repeated(frame):
        own = frame[frame.series == "台灣"]
        names = pd.DataFrame({"series": [f"São Tomé {number:04}" for number in range(count)]})
        return pd.concat([frame, own.drop(columns="series").merge(names, how="cross")], ignore_index=True)

    tables = ("series", "actuals", "forecasts", "periods")
    return replace(contents, **{name: repeated(getattr(contents, name)) for name in tables})


def test_two_thousand_series_are_searched_and_drawn_on_demand(browser, awkward, tmp_path):
    write_page(many_series(contents_of(awkward), 2000), tmp_path / "many.html")
    assert (tmp_path / "many.html").stat().st_size < 3_000_000
    with reading(browser, tmp_path / "many.html", PHONE) as page:
        assert page.locator(".cards .chart > svg").count() == 12
        page.get_by_role("button", name="Show more").click()
        assert "60 of 2,007 series" in page.get_by_role("status").inner_text()
        page.get_by_role("searchbox").fill("1999 sao")
        assert card_names(page) == ["São Tomé 1999"]
        page.get_by_role("searchbox").fill("灣")
        assert card_names(page) == ["台灣"]


def test_the_page_says_when_it_leaves_series_to_the_workbook(browser, awkward, tmp_path):
    write_page(contents_of(awkward, series_shown=3), tmp_path / "few.html")
    with reading(browser, tmp_path / "few.html") as page:
        assert card_names(page) == list(SIZES)[:3]
        assert "the 3 highest and largest of 7 series" in page.inner_text(".gallery")


def test_paper_gets_more_charts_and_no_controls(browser, awkward, tmp_path):
    write_page(many_series(contents_of(awkward), 30), tmp_path / "print.html")
    with reading(browser, tmp_path / "print.html") as page:
        page.evaluate("addEventListener('beforeprint', () => printed = d3.selectAll('.cards .chart').size())")
        assert page.pdf(format="A4").startswith(b"%PDF")
        assert (page.evaluate("printed"), page.locator(".cards .chart > svg").count()) == (37, 12)
        page.emulate_media(media="print")
        assert not page.get_by_role("searchbox").is_visible()


def test_a_first_edition_of_two_months_beside_a_source_with_no_data(browser, tmp_path):
    make_workspace(tmp_path, extra='[sources.later]\nkind = "bookings"\npath = "later/*"')
    (tmp_path / "later").mkdir()
    drop(tmp_path, "new.csv", arrivals("2025-02", first="2025-01"))
    step_through(tmp_path, "2025-03-01")
    with reading(browser, write_report(Workspace.at(tmp_path)).page) as page:
        assert page.inner_text(".notice").startswith("No forecast yet: later.")
        assert [row[0] for row in cells(section(page, "The outlook by quarter"))] == ["Lisbon", "Porto"]
        assert "first edition" in section(page, "What changed").inner_text()


def test_parts_that_are_not_listed_share_a_line_so_that_the_column_adds_up(browser, tmp_path, monkeypatch):
    make_workspace(tmp_path, extra='totals = { Total = ["*"] }')
    drop(tmp_path, "release.csv", release("2024-12"))
    step_through(tmp_path, "2025-01-01")
    monkeypatch.setattr(periods, "SERIES_LISTED", 3)
    with reading(browser, write_report(Workspace.at(tmp_path)).page) as page:
        assert "no overall total" not in page.inner_text(".opening")
        # 2024-Q4 is 220 times each size.
        assert [row[:2] for row in cells(section(page, "The outlook by quarter"))] == [
            ["Total", "438,460"],
            [SCRIPT, "198,000"],
            ["=1+1", "110,000"],
            ["5 more", "130,460"],
        ]


def test_large_markets_are_charted_before_small_regions_and_no_line_hides_just_one(
    browser, tmp_path, monkeypatch
):
    regions = '{ Big = ["Lisbon", "Porto"], Small = ["Faro", "Beja"], Total = ["*"] }'
    make_workspace(tmp_path, extra=f"totals = {regions}")
    small = [f"{name},{month},{size}" for name, size in (("Faro", 5), ("Beja", 2)) for month in MONTHS]
    drop(tmp_path, "release.csv", arrivals("2024-12", first="2023-01") + "\n".join(small))
    step_through(tmp_path, "2025-01-01")
    monkeypatch.setattr(periods, "SERIES_LISTED", 4)
    with reading(browser, write_report(Workspace.at(tmp_path)).page) as page:
        listed = ["Total", "Big", "Lisbon", "Porto", "Small"]
        assert [row[0] for row in cells(section(page, "The outlook by quarter"))] == listed
        assert card_names(page) == [*listed, "Faro", "Beja"]


def test_a_publishers_rate_is_neither_summed_nor_taken_for_a_share(browser, tmp_path):
    make_workspace(tmp_path, extra='keep = { measure = "occupancy" }')
    lines = [f"Lisbon,occupancy,{month},65.3" for month in pd.period_range("2022-01", "2024-09", freq="M")]
    drop(tmp_path, "rates.csv", "\n".join(["series,measure,month,value", *lines]))
    step_through(tmp_path, "2024-10-01")
    with reading(browser, write_report(Workspace.at(tmp_path)).page) as page:
        assert page.locator(".value").all_inner_texts() == ["65.30", "65.30"]
        assert page.get_by_role("heading", name="The outlook by").count() == 0


def test_a_hotel_with_the_barest_export(browser, tmp_path):
    make_workspace(tmp_path, kind="bookings", model="additive_pickup")
    export = simulate_hotel(1, date(2025, 3, 10), rooms=10, first_arrival=date(2025, 1, 1))
    drop(tmp_path, "2025-03-10.csv", export[["arrival", "departure", "status"]].to_csv(index=False))
    step_through(tmp_path, "2025-03-10")
    with reading(browser, write_report(Workspace.at(tmp_path)).page) as page:
        assert page.locator(".key-figures dt").first.inner_text() == "Room nights, Mar 2025"
        assert "Revenue" not in page.inner_text("article")


@pytest.mark.parametrize("width", [1200, PHONE])
def test_the_demo_shows_every_part(browser, demo_workspace, width):
    pages = sorted(demo_workspace.glob("reports/*.html"))
    assert len(pages) == 3
    ahead = "period_kind = 'year' AND months_forecast > 0 ORDER BY period LIMIT 1"
    ((total,),) = query(
        demo_workspace,
        f"SELECT forecast FROM periods WHERE series = 'Total' AND measure = 'arrivals' AND {ahead}",
    )
    with reading(browser, pages[-1], width) as page:
        years = cells(section(page, "The outlook by year"))
        assert [row[0] for row in years[:3]] == ["Total", "Asia", "Japan"]
        assert f"{total:,.0f}" in " ".join(years[0])
        assert page.locator(".board thead").first.text_content().count("forecast") == 5
        assert "Korea" in page.inner_text("#alerts .alert.warning")
        for heading, words in [
            ("Targets", "%"),
            ("Revised actuals", "+2,400"),
            ("Overrides in this edition", "A direct route opens"),
            ("Did the overrides help?", "A medical congress"),
            ("The outlook by year", " billion"),
            ("The outlook by year", "Spending in constant prices"),
            ("Why this forecast", "Driver: airline seats"),
            ("Assumptions and drivers", "Airline seats"),
            ("Scenarios", "Fewer long-haul flights"),
            ("The coming nights: Harbour Hotel", "Likely to sell out"),
            ("Booking pace: Harbour Hotel", "On the books"),
            ("Budgets", "Chance of reaching it"),
            ("Sources", "checks passed"),
        ]:
            assert words in section(page, heading).text_content()
        page.locator("#source-2").get_by_label("Measure", exact=True).select_option(label="Occupancy")
        assert "0%" in page.locator("#source-2 .cards [aria-label='y-axis tick label']").first.text_content()
