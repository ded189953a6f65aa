"""What a revenue manager reads, for two small hotels on their second export."""

from datetime import date

import openpyxl
import pandas as pd
import pytest
from support.pages import PHONE, cells, reading, section
from support.workspaces import drop, make_workspace, query, step_through

from guestcast.demo.hotel import simulate_hotel
from guestcast.pipeline.report import write_report
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

FULL, WEAK = pd.Timestamp("2025-03-22"), pd.Timestamp("2025-03-26")
OCCUPANCY = "SELECT 100 * occupancy FROM daily_outlook WHERE property = '{}' ORDER BY night LIMIT 20"
SETTINGS = """
capacity = 10
horizon = 12
overrides = "overrides.csv"
budgets = [{ property = "Inn", measure = "revenue", months = { 2025-04 = 12_345_678_901 } }]
"""


def export(day):
    """The Inn is overbooked for one night, and has no booking for a night that was full a year before."""
    inn, lodge = (simulate_hotel(seed, day, rooms=10, first_arrival=date(2024, 1, 1)) for seed in (1, 2))
    inn = inn[~((pd.to_datetime(inn.arrival) <= WEAK) & (pd.to_datetime(inn.departure) > WEAK))]
    groups = [(FULL, "confirmed", "2025-01-01"), (WEAK - pd.Timedelta(weeks=52), "checked_out", "2024-01-02")]
    added = [
        {
            "arrival": night,
            "departure": night + pd.Timedelta(days=1),
            "status": status,
            "booked_on": pd.Timestamp(booked),
        }
        | {
            "booking_id": f"{status}-{room}",
            "rooms": 1,
            "revenue": 100,
            "segment": "Direct",
            "channel": "Direct",
        }
        for night, status, booked in groups
        for room in range(25 if night == FULL else 8)
    ]
    rows = pd.concat(
        [pd.concat([inn, pd.DataFrame(added)]).assign(property="Inn"), lodge.assign(property="Lodge")]
    )
    # In rupiah, a month's revenue has eleven digits.
    return rows.assign(revenue=rows.revenue * 600_000, currency="IDR").to_csv(
        index=False, date_format="%Y-%m-%d"
    )


@pytest.fixture(scope="module")
def hotels(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("hotels"), "bookings", "additive_pickup", extra=SETTINGS)
    (folder / "overrides.csv").write_text(
        "series,measure,night,kind,value,reason\nLodge,room_nights,2025-05-03,add,2,A wedding"
    )
    for day in (date(2025, 3, 3), date(2025, 3, 10)):
        drop(folder, f"{day}.csv", export(day))
        step_through(folder, str(day))
    return folder, write_report(Workspace.at(folder))


def test_the_calendar_and_the_lists_show_the_full_and_the_weak_nights(browser, hotels):
    folder, files = hotels
    with reading(browser, files.page) as page:
        nights = section(page, "The coming nights")
        for name in ("Lodge", "Inn"):
            nights.get_by_label("Hotel", exact=True).select_option(name)
            shown = [int(text) for text in nights.locator(".calendar td span").all_text_contents()[:20]]
            published = query(folder, OCCUPANCY.format(name))
            assert shown == pytest.approx([share for (share,) in published], abs=1)
        assert {"22 ●", "26 ▼"} <= set(nights.locator(".calendar").first.locator("small").all_inner_texts())
        full, weak = (
            cells(nights.locator(f"h4:text('{words}') + .scroll"))
            for words in ("Likely to sell", "Far behind")
        )
        assert ["Sat 22 Mar", "Inn", "10"] in [row[:3] for row in full]
        assert ["Wed 26 Mar", "Inn", "10", "0"] in [row[:4] for row in weak]
        at_risk = cells(nights.locator("h4:text('Bookings at risk') + .scroll"))
        assert {int(row[0].split()[1]) for row in at_risk} <= set(range(10, 24))
        assert at_risk


def test_what_changed_has_every_hotel_and_an_override_names_its_night(browser, hotels):
    with reading(browser, hotels[1].page) as page:
        changes = section(page, "What changed")
        assert {row[0] for row in cells(changes.locator("h4:text('Hotel by hotel') + .scroll"))} == {
            f"{name} {measure}" for name in ("Inn", "Lodge") for measure in ("Room nights", "Revenue")
        }
        assert ["Lodge Room nights", "3 May 2025", "+2 a night"] in [row[:3] for row in cells(changes)]


@pytest.mark.parametrize("width", [PHONE, 700, 800, 1200])
def test_revenue_of_eleven_digits_is_not_cut_off(browser, hotels, width):
    with reading(browser, hotels[1].page, width) as page:
        section(page, "Booking pace: Inn").get_by_text("Revenue, as of").click()
        page.wait_for_function(
            "d3.selectAll('.scroll').nodes().every(each => each.scrollWidth <= each.clientWidth)"
        )
        assert "IDR\xa012.3 billion" in section(page, "Booking pace: Inn").inner_text()


def test_print_opens_every_closed_section_and_fits_the_paper(browser, hotels):
    with reading(browser, hotels[1].page, 690) as page:
        assert "12.3 billion" not in section(page, "Booking pace: Inn").inner_text()
        page.evaluate(
            "addEventListener('beforeprint', () => closed_ = d3.selectAll('details:not([open])').size())"
        )
        page.pdf(format="A4")
        assert page.evaluate("[closed_, d3.selectAll('details:not([open])').size() > 0]") == [0, True]
        page.emulate_media(media="print")
        assert "12.3 billion" in section(page, "Booking pace: Inn").inner_text()


def test_the_workbook_has_the_calendar_the_lists_and_the_budgets(hotels):
    book = openpyxl.load_workbook(hotels[1].workbook)
    headings, *weeks = book["Hotel calendar"].values
    (week,) = [
        dict(zip(headings, row, strict=True))
        for row in weeks
        if row[1:3] == ("Inn", pd.Timestamp("2025-03-17"))
    ]
    assert week["Sat"] == 1
    assert len(book["Hotel calendar"].conditional_formatting) == 1
    for sheet, night in (("Likely to sell out", FULL), ("Far behind", WEAK)):
        assert ("Inn", night) in [row[1:3] for row in book[sheet].values]
    assert 12_345_678_901 in list(book["Budgets"].values)[1]
    assert {row[2] for row in book["Changes by hotel"].values} == {"Series", "Inn", "Lodge"}
    assert book["Bookings at risk"].max_row > 1
