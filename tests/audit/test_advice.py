"""Each hold's advice, taken out of its message and followed, ends in the right figures."""

import re
from datetime import date, datetime

import pandas as pd
import pytest
from support.inboxes import Inbox, advised, as_figures, markets, scaled, with_total

from guestcast.demo.hotel import simulate_hotel
from guestcast.errors import UsageError
from guestcast.pipeline import amendments
from guestcast.pipeline.load import load_source
from guestcast.pipeline.vintages import read_data
from guestcast.warehouse import loads
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

STORED, NEXT = with_total(markets("2024-11", "2022-01")), with_total(markets(first="2022-01"))
NEWEST, TEXT = NEXT[NEXT.month == "2024-12"], NEXT.to_csv(index=False)
KENYA = "series == 'Kenya' and month == '2024-12'"
# Advice that is followed by putting the right file in place of the one that was stopped.
CORRECTED = {
    "Correct it if it is mistyped": scaled(NEWEST, 10, KENYA),
    "another unit than the rest.* Correct it": scaled(NEWEST, 0.001, KENYA),
    "Otherwise correct those figures": scaled(NEXT, 1000, "month == '2024-12'"),
    "Correct its labels": NEWEST.replace({"Brazil": "Kenya", "Kenya": "Brazil"}),
    "download it again without a filter": scaled(NEWEST, 0.6, "series != 'Total'"),
    "too early.* Check its dates": NEWEST.assign(month="2023-12"),
    "Give each month's own figures": NEXT[NEXT.month > "2024"]
    .groupby("series", as_index=False)
    .agg({"month": "max", "value": "sum"}),
    "Check its dates and labels": scaled(NEXT, 1.5),
    "cut off.* Download or export it again": TEXT[: TEXT.rindex(",")],
    "empty. Download or export it again": "",
}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    inbox = Inbox(tmp_path_factory.mktemp("loaded"))
    assert inbox.load(a=STORED) is None
    return inbox.folder


def test_a_corrected_file_takes_the_place_of_whatever_was_stopped(inbox):
    for advice, rows in CORRECTED.items():
        assert re.search(advice, inbox.load(b=rows) or "It went in."), advice
    assert inbox.figures() == as_figures(STORED)
    assert (inbox.load(b=NEXT), inbox.figures()) == (None, as_figures(NEXT))


def test_scale_follows_a_publisher_there_and_back(tmp_path):
    inbox, decimal = Inbox(tmp_path), 'decimal = "."'  # or 46.176 could be either
    inbox.set(decimal)
    inbox.load(a=markets("2024-10"))
    for name, month, factor in (("b", "2024-11", 0.001), ("c", "2024-12", 1)):
        inbox.set(decimal, *advised(inbox.load(**{name: scaled(markets(month, month), factor)})))
        assert inbox.load() is None
    assert inbox.figures() == pytest.approx(as_figures(markets()))


def test_an_older_history_in_thousands_needs_its_scale(inbox):
    inbox.set(*advised(inbox.load(b=scaled(with_total(markets("2021-12")), 0.001))))
    assert inbox.load() is None
    assert inbox.figures() == pytest.approx(as_figures(with_total(markets("2024-11"))))


def test_a_figure_under_two_names_counts_once_with_the_advised_alias(inbox):
    twice = pd.concat([NEWEST, NEWEST[NEWEST.series == "Nepal"].assign(series="Népal")])
    inbox.set(*advised(inbox.load(b=twice)))
    assert (inbox.load(), inbox.figures()) == (None, as_figures(NEXT.replace("Nepal", "Népal")))


def test_another_places_figures_go_into_a_source_of_their_own(inbox):
    south = scaled(NEXT, 0.5)
    assert "a source of their own" in inbox.load(south=south)
    (inbox.folder / "inbox" / "south.csv").rename(inbox.folder / "south.csv")
    inbox.set("[sources.south]", 'kind = "arrivals"', 'path = "south.csv"')
    assert (inbox.load(), inbox.figures()) == (None, as_figures(STORED))
    with inbox.run() as run:
        load_source(run, "south")
        assert as_figures(read_data(run.db, "south", "arrivals", run.as_of).rows) == as_figures(south)


def test_keep_goes_on_with_the_stored_series_of_a_file_that_gains_a_label(tmp_path):
    inbox, rows = Inbox(tmp_path), markets().rename(columns={"series": "country"}).assign(purpose="Holiday")
    inbox.load(a=rows[rows.month < "2024-12"])
    assert "with `keep`" in inbox.load(b=pd.concat([rows, scaled(rows, 0.3).assign(purpose="Business")]))
    inbox.set('keep.purpose = "Holiday"')
    assert (inbox.load(), inbox.figures()) == (None, as_figures(markets()))


def test_a_renamed_measure_joins_the_stored_one_with_the_advised_line(inbox):
    inbox.set(*advised(inbox.load(b=NEXT.rename(columns={"value": "nights"}))))
    assert (inbox.load(), inbox.figures()) == (None, as_figures(NEXT))
    assert set(inbox.data()[0].rows.measure) == {"arrivals"}


def test_a_file_that_new_settings_passed_over_takes_them_when_accepted(inbox):
    inbox.set("scale = 1000")
    assert inbox.load(b=scaled(NEWEST, 0.001)) is None
    inbox.follow(inbox.told, "accept")
    assert inbox.figures() == pytest.approx(as_figures(scaled(STORED, 1000)) | as_figures(NEWEST))


def test_a_refused_file_stops_no_run_once_it_has_left_the_inbox(inbox):
    assert "Runs fail while it stays in the inbox" in inbox.load(b="")
    inbox.remove("b.csv")
    assert inbox.load() is None


def test_a_circle_of_aliases_ends_when_one_is_removed(inbox):
    inbox.set('aliases = { Nepal = "Népal", "Népal" = "Nepal" }')
    with pytest.raises(UsageError, match="Remove one"):
        inbox.load(b=NEXT)
    inbox.set('aliases = { Nepal = "Népal" }')
    assert (inbox.load(), inbox.figures()) == (None, as_figures(NEXT.replace("Nepal", "Népal")))


def test_a_name_that_matches_no_load_is_answered_with_numbers_that_do(inbox):
    inbox.load(b=scaled(NEXT, 1.5))
    with pytest.raises(UsageError) as mistake, inbox.run() as run:
        amendments.accept(run, ["c.csv"])
    number = re.search(r"Give one of these numbers:\s+(\d+)", str(mistake.value))[1]
    inbox.follow(f"guestcast accept {number}", "accept")
    assert inbox.figures() == as_figures(scaled(NEXT, 1.5))


@pytest.mark.parametrize("rows", [NEWEST, NEXT], ids=["alone", "after its history"])
def test_half_a_month_stays_unfinished_when_it_is_read_again_and_gives_way_to_the_whole(
    inbox, monkeypatch, rows
):
    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "today", lambda _: date(2024, 12, 15))
        patch.setattr(loads, "now", lambda: datetime(2024, 12, 15))
        inbox.load(date(2024, 12, 15), b=scaled(rows, 0.5, "month == '2024-12'"))
    inbox.set('encoding = "cp1252"')
    message = inbox.load()
    assert message is None if rows is NEXT else "Export it again when one is" in message
    assert inbox.figures() == as_figures(STORED)
    assert (inbox.load(b=rows), inbox.figures()) == (None, as_figures(NEXT))


def test_an_export_gives_way_to_one_made_as_advised_and_a_price_column_can_be_named(tmp_path, monkeypatch):
    inbox, day = Inbox(tmp_path, "bookings"), date(2023, 7, 1)
    earlier, later = (simulate_hotel(3, each, rooms=12) for each in (date(2023, 6, 1), day))
    week = pd.to_timedelta(7 * (later.status == "confirmed"), "D")
    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "today", lambda _: date(2023, 1, 1))
        assert "this computer's clock" in inbox.load(date(2023, 1, 1), **{"2023-06-01": earlier})
    cancelled = {"2023-06-01": earlier[earlier.status == "cancelled"]}
    assert "Put an export of all bookings in its place" in inbox.load(**cancelled)
    assert inbox.load(**{"2023-06-01": earlier}) is None
    recent = later[later.arrival >= "2023-06-01"]
    for advice, rows in {
        "export again, with every status and channel": later[later.channel != later.channel.mode()[0]],
        "later than stored. Check its dates": later.assign(
            arrival=later.arrival + week, departure=later.departure + week
        ),
        "Check its dates, statuses and columns": later.assign(revenue=0.8 * later.revenue),
        "Export its departures, rooms and prices as before": recent.assign(rooms=2 * recent.rooms),
        "with each booking's present status": recent.assign(status="confirmed", cancelled_on=pd.NaT),
        "with no filter on the booking date": later[later.booked_on < "2023-06-01"],
        "name the right column with columns.revenue": later.assign(
            revenue=100 * later.revenue, net=later.revenue
        ),
    }.items():
        assert advice in inbox.load(**{str(day): rows})
    inbox.set('columns.revenue = "net"')
    assert inbox.load() is None
    assert inbox.data()[0].bookings.revenue.sum() == pytest.approx(later.revenue.sum())


def test_a_list_of_changes_goes_in_once_the_one_that_was_lost_is_added(tmp_path):
    inbox = Inbox(tmp_path, "bookings")
    inbox.set("changes_only = true")
    first, second, third = (simulate_hotel(3, date(2023, month, 1), rooms=30) for month in (5, 6, 7))
    lost, changes = (
        pd.concat([old, old, new]).drop_duplicates(keep=False)
        for old, new in [(first, second), (second, third)]
    )
    assert "Add the list of changes" in inbox.load(**{"2023-05-01": first, "2023-07-01": changes})
    assert inbox.load(**{"2023-06-01": lost}) is None
    assert inbox.data()[0].bookings.status.value_counts().to_dict() == third.status.value_counts().to_dict()


def test_an_old_export_that_is_sent_again_under_a_new_date_makes_no_no_shows(tmp_path):
    inbox, rows = Inbox(tmp_path, "bookings"), simulate_hotel(3, date(2023, 6, 1), rooms=12)
    assert inbox.load(**{"2023-06-01": rows, "2023-06-20": rows}) is None
    assert inbox.data()[0].exported_on == date(2023, 6, 1)


def test_an_export_whose_prices_have_an_unknown_heading_goes_in_once_that_is_named(tmp_path):
    inbox = Inbox(tmp_path, "bookings")
    earlier, later = (simulate_hotel(3, date(2023, month, 1), rooms=6) for month in (6, 7))
    inbox.load(**{"2023-06-01": earlier})
    message = inbox.load(**{"2023-07-01": later.rename(columns={"revenue": "Takings B"})})
    assert "name its new heading under `columns`" in message
    inbox.set('columns.revenue = "Takings B"')
    assert inbox.load() is None
    assert inbox.data()[0].bookings.revenue.sum() == pytest.approx(later.revenue.sum())


def test_spending_in_another_currency_goes_into_a_source_of_its_own(tmp_path):
    inbox, euros, dollars = Inbox(tmp_path), markets("2024-11"), scaled(markets(), 1.05).round()
    inbox.load(a="Receipts (EUR)\n" + euros.to_csv(index=False))
    assert "another currency needs a source of its own" in inbox.load(
        b="Receipts (USD)\n" + dollars.to_csv(index=False)
    )
    (tmp_path / "inbox" / "b.csv").rename(tmp_path / "b.csv")
    inbox.set("[sources.dollars]", 'kind = "arrivals"', 'path = "b.csv"')
    assert (inbox.load(), inbox.figures()) == (None, as_figures(euros))
    with inbox.run() as run:
        load_source(run, "dollars")
        panel = read_data(run.db, "dollars", "arrivals", run.as_of)
    assert (as_figures(panel.rows), panel.measures["spending"].unit) == (as_figures(dollars), "USD")


def test_a_copied_column_gives_way_to_the_corrected_one(tmp_path):
    inbox, right = Inbox(tmp_path), markets().rename(columns={"series": "country", "value": "arrivals"})
    right["nights"], is_new = 3 * right.arrivals + right.index, right.month == "2024-12"
    inbox.load(a=right[~is_new])
    assert "Correct the column that was copied" in inbox.load(b=right[is_new].assign(nights=right.arrivals))
    assert inbox.load(b=right[is_new]) is None
    assert inbox.data()[0].observations.query("measure == 'nights'").value.sum() == right.nights.sum()
