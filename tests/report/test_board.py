"""What a tourism board reads, in a browser."""

import io
from dataclasses import replace

import pandas as pd
import pytest
from PIL import Image
from support.pages import PHONE, card_names, cells, reading, section
from support.reports import contents_of

from guestcast.pipeline.report import read_contents
from guestcast.report.page import write_page
from guestcast.warehouse.published import published_copy
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow


@pytest.fixture
def page(browser, board_files):
    with reading(browser, board_files.page) as opened:
        yield opened


def block(page, heading):
    """By market, the first line of each cell: the figure without its growth."""
    rows = cells(page.locator(".board tbody", has=page.locator(".block", has_text=heading)).first, "tr")
    return {name: [cell.partition("\n")[0].strip() for cell in figures] for name, *figures in rows[1:]}


def test_one_table_has_every_year_measure_and_the_recovery(page):
    assert page.locator(".board thead b").all_inner_texts() == ["2019", "2024", "2025", "2026", "2027"]
    assert block(page, "Arrivals")["Italy"] == ["600,000", *["540,000"] * 4]
    assert block(page, "Nights")["Italy"][:2] == ["3,000,000", "2,700,000"]
    assert block(page, "Spending")["Italy"][:3] == ["$600 million", "$540 million", "$540 million"]
    assert block(page, "Recovery: arrivals as a share of 2019")["Italy"] == ["", *["90%"] * 4]


def test_each_series_is_explained_in_a_sentence_and_a_chart(page):
    page.locator(".cards figure", has_text="Portugal").get_by_role("button", name="Why this forecast").click()
    why = section(page, "Why this forecast")
    sentence = why.locator(".sentence").inner_text()
    assert sentence.startswith(
        "For Portugal, the forecast of arrivals in 2025 is 975,000. That is 972,000 from "
    )
    assert sentence.endswith(", plus 3,000 for overrides.")
    why.get_by_label("Measure to explain").select_option("Spending (dollars)")
    assert "+$3 million" in why.locator("svg").text_content()


def test_assumptions_and_a_scenario_that_moves_nothing_are_shown(page):
    assert "A new airport" in section(page, "Assumptions").inner_text()
    note = section(page, "Scenarios").locator(".notice").inner_text()
    assert note.startswith("Weak yen: ")
    assert "yen moves no series" in note


def test_a_scenario_is_at_its_largest_where_it_falls_furthest_in_percent(page):
    # July loses more visitors, but a smaller share of them.
    assert cells(section(page, "Scenarios"))[0][-1] == "−30.0% in Feb 2025"


def test_two_editions_of_one_day_are_told_apart_and_a_dropped_override_is_listed(page):
    assert page.inner_text(".masthead p") == "Edition of 1 January 2025 (no. 2 of that day, run-000002)"
    changes = section(page, "What changed")
    assert "against the edition of 1 January 2025 (no. 1 of that day, run-000001)" in changes.inner_text()
    dropped = [
        "Italy Arrivals",
        "Jun 2025 – Jul 2025",
        "+500 a month",
        "+500",
        "A charter",
        "Routes",
        "Removed",
    ]
    assert dropped in cells(changes)


def test_the_main_reason_for_a_change_is_a_component_of_the_model(browser, board, tmp_path):
    contents = contents_of(board.folder)
    key = {"source": "main", "series": "TOTAL", "measure": "arrivals", "period": "2025"}
    parts = pd.DataFrame(
        [key | {"component": "driver: seats", "change": 9e4}, key | {"component": "growth", "change": 1e4}]
    )
    bridge = contents.bridge.assign(
        model_change=1e5, difference=99e3, previous_forecast=contents.bridge.forecast - 99e3
    )
    write_page(replace(contents, bridge=bridge, bridge_components=parts), tmp_path / "page.html")
    with reading(browser, tmp_path / "page.html") as page:
        assert page.inner_text(".lede").endswith("chiefly because of the driver seats.")
        steps = [(row[0], row[-1]) for row in cells(page.locator(".waterfall", has_text="2025"))]
        assert steps[1:-1] == [("Growth", "+10,000"), ("Driver: seats", "+90,000"), ("Overrides", "−1,000")]


def test_a_search_finds_the_start_of_a_name_before_its_middle(page):
    page.get_by_role("searchbox").fill("AL")
    assert card_names(page) == ["Albania", "TOTAL", "Portugal", "Italy"]


def test_an_empty_series_has_an_axis_from_zero_to_one(browser, board, tmp_path):
    contents = contents_of(board.folder)
    noisy = contents.forecasts.assign(upper_95=contents.forecasts.upper_95 + 2e-15)
    write_page(replace(contents, forecasts=noisy), tmp_path / "page.html")
    with reading(browser, tmp_path / "page.html") as page:
        labels = page.locator(".cards figure", has_text="Andorra").locator(
            "[aria-label='y-axis tick label'] text"
        )
        assert labels.all_text_contents() == ["0", "0.5", "1"]


def test_a_chart_is_read_by_keyboard(page):
    page.get_by_label("Measure of the headline chart").select_option("Spending")
    page.get_by_label("Measure of the headline chart").focus()
    for key in ("Tab", "ArrowLeft", "PageUp"):
        page.keyboard.press(key)
    assert page.inner_text(".reading .readout").splitlines() == ["November 2023", "Actual: $94.5 million"]


def test_after_back_the_selector_and_the_charts_agree(page, tmp_path):
    (tmp_path / "other.html").write_text("Another page")
    page.get_by_label("Measure", exact=True).select_option("Nights")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    chosen = page.get_by_label("Measure", exact=True).input_value()
    assert (
        page.locator(".cards .chart")
        .first.get_attribute("aria-label")
        .startswith(f"TOTAL: {chosen.lower()} by")
    )


def saved(page, place, button):
    with page.expect_download() as download:
        place.get_by_role("button", name=button).click()
    return io.BytesIO(download.value.path().read_bytes())


def test_a_chart_is_saved_as_an_image_and_as_csv(page):
    page.get_by_label("Measure", exact=True).select_option("Spending")
    card = page.locator(".cards figure", has_text="Italy")
    rows = pd.read_csv(saved(page, card, "Save CSV"), index_col="Month")
    assert (rows.loc["2024-07", "Actual"], rows.loc["2025-07", "Forecast"]) == (
        72e6,
        pytest.approx(72e6, rel=0.001),
    )
    assert set(rows["Measure"]) == {"Spending (dollars)"}
    image = Image.open(saved(page, card, "Save image")).convert("RGB")
    assert image.width == 2000
    assert (11, 122, 158) in {colour for _, colour in image.getcolors(1 << 24)}  # the forecast's line


def test_a_saved_name_is_no_formula(browser, awkward, tmp_path):
    contents = contents_of(awkward)
    renamed = {
        name: getattr(contents, name).assign(scenario="=1+1") for name in ("scenarios", "scenario_notes")
    }
    write_page(replace(contents, **renamed), tmp_path / "page.html")
    with reading(browser, tmp_path / "page.html") as page:
        assert pd.read_csv(saved(page, section(page, "Scenarios"), "Save CSV")).columns[1] == "'=1+1"


@pytest.mark.parametrize("automatic", [False, True])
def test_the_history_stands_out_in_a_dark_theme(browser, board_files, automatic):
    with reading(browser, board_files.page, color_scheme="light" if automatic else "dark") as page:
        if automatic:
            page.context.new_cdp_session(page).send("Emulation.setAutoDarkModeOverride", {"enabled": True})
        chart = page.locator("[data-chart=headline] .chart")
        page.add_style_tag(content="svg text { display: none }")
        image = Image.open(io.BytesIO(chart.screenshot())).convert("L")
        darkest, lightest = image.crop((80, 0, image.width // 2, image.height - 40)).getextrema()
        assert lightest - darkest > 180
        assert automatic or image.getpixel((0, 0)) < 40


@pytest.mark.parametrize("width", [PHONE, 480, 641, 720, 800])
def test_no_table_is_cut_off_and_none_loses_a_column(browser, board_files, width):
    with reading(browser, board_files.page, width) as page:
        page.get_by_label("Show every 80% range").check()
        assert page.evaluate(
            "d3.selectAll('.scroll').nodes().every(each => each.scrollWidth <= each.clientWidth)"
        )
        assert page.get_by_text("Mar 2025 – May 2025").is_visible()


def test_settings_give_the_title_logo_lead_markets_and_locale(browser, board, tmp_path):
    (tmp_path / "crest.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"/>')
    (tmp_path / "guestcast.toml").write_text(
        '[report]\ntitle = "Prognose <2025>"\nlogo = "crest.svg"\nlocale = "de-DE"\n'
        'lead_markets = ["albania", "Mars"]'
    )
    with published_copy(board) as db:
        write_page(read_contents(db, Workspace.at(tmp_path), 100), tmp_path / "page.html")
    with reading(browser, tmp_path / "page.html") as page:
        assert page.inner_text("h1") == "Prognose <2025>"
        assert page.inner_text(".masthead p").startswith("Edition of 1. Januar 2025")
        assert page.evaluate("document.querySelector('.logo').naturalWidth") == 40
        assert list(block(page, "Arrivals"))[:3] == card_names(page)[:3] == ["TOTAL", "Albania", "Portugal"]
        assert block(page, "Arrivals")["Italy"][0] == "600.000"
        assert section(page, "Lead markets").locator("dt").all_inner_texts() == ["Albania, 2025"]
        assert "Mars" in page.inner_text("#sources .notice")
        page.locator(".cards .chart").last.press("Home")
        assert page.inner_text(".reading .readout strong") == "Januar 2022"
