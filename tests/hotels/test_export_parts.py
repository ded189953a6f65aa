"""Several files that make one hotel's books."""

from dataclasses import replace
from datetime import date
from functools import cache, reduce

import pandas as pd
import pytest
from support.hotels import book_of, by_month, export

from guestcast.demo.hotel import simulate_hotel
from guestcast.errors import RefusedFileError
from guestcast.hotels.actuals import monthly_totals
from guestcast.hotels.booking_rows import booking_rows
from guestcast.hotels.export_parts import part_name
from guestcast.hotels.exports import merge_export
from guestcast.hotels.stays import on_the_books

pytestmark = pytest.mark.slow

MAY, JUNE = date(2024, 5, 6), date(2024, 6, 10)


@cache
def books(day):
    rows = simulate_hotel(3, day, name="Inn", rooms=15, first_arrival=date(2024, 1, 1))
    return rows.assign(channel=rows.channel.where(rows.channel == "Direct", "Agency"))


def file(name, day, rows=None, scope="whole"):
    return replace(book_of(books(day) if rows is None else rows, day), file=f"{name}_{day}.csv", scope=scope)


def channels(day, scope, without=()):
    groups = books(day).groupby("channel")
    return [file(name, day, rows.drop(columns=list(without)), scope) for name, rows in groups]


def fold(*exports):
    """The merged book, after checking that no booking has vanished on the way."""
    book = None
    for each in exports:
        book = merge_export(book, each)
        assert book.vanished is None or book.vanished.empty
    return book


def assert_same(book, whole):
    pd.testing.assert_frame_equal(monthly_totals(book), monthly_totals(whole))
    assert book.bookings.status.value_counts().to_dict() == whole.bookings.status.value_counts().to_dict()


@pytest.mark.parametrize(
    ("scope", "without"),
    [("whole", []), ("whole", ["booking_id"]), ("part", ["channel"]), ("part", ["channel", "booking_id"])],
)
def test_a_file_for_each_channel_gives_the_books_of_one_file(scope, without):
    assert_same(fold(*channels(MAY, scope, without), *channels(JUNE, scope, without)), file("all", JUNE))


@pytest.mark.parametrize("alike", [3, 10_000])
def test_channels_that_number_their_bookings_alike_stay_apart(alike):
    def numbered(part):
        place = part.bookings.booking_id.rank(ascending=part.file < "B").astype(int)
        ids = place.astype("str").where(place <= alike, part.bookings.booking_id)
        return replace(part, bookings=part.bookings.assign(booking_id=ids))

    merged = fold(*map(numbered, channels(JUNE, "part")))
    assert sum(len(rows) for _, rows in booking_rows(merged)) == len(books(JUNE))


def test_pages_add_up_although_bookings_move_between_them():
    def pages(day):
        rows = books(day).sort_values("booked_on", ascending=False)
        return [file("report_page1", day, rows[:400], "part"), file("report_page2", day, rows[400:], "part")]

    assert_same(reduce(merge_export, [*pages(MAY), *pages(JUNE)], None), file("all", JUNE))


@pytest.mark.parametrize("sizes", [(150, 150), (120, 260), (260, 120)])
@pytest.mark.parametrize("without", [[], ["booking_id"]])
def test_pages_by_arrival_add_up_as_their_ends_move(sizes, without):
    def pages(day, size):
        rows = books(day).sort_values("arrival", kind="stable").drop(columns=without)
        return [
            file(f"page{n}", day, rows[at : at + size], "part")
            for n, at in enumerate(range(0, len(rows), size))
        ]

    book = reduce(merge_export, [*pages(MAY, sizes[0]), *pages(JUNE, sizes[1])], None)
    assert book.bookings.status.value_counts().to_dict() == books(JUNE).status.value_counts().to_dict()


def test_changes_may_cancel_a_bookings_rooms_one_by_one():
    booking = books(MAY).query("status == 'confirmed' and arrival > '2024-07-01'")[:1]
    rooms = pd.concat([booking.assign(revenue=price) for price in (100.0, 200.0, 300.0)])
    book = merge_export(None, file("all", MAY, rooms))
    for day, room in ((7, 1), (8, 1), (9, 2)):  # the first cancellation is listed twice
        cancelled = rooms[room : room + 1].assign(status="cancelled", cancelled_on=pd.Timestamp(MAY))
        book = merge_export(book, file("changes", date(2024, 5, day), cancelled, "changes"))
    assert sorted(zip(book.bookings.revenue, book.bookings.status, strict=True)) == [
        (100, "confirmed"),
        (200, "cancelled"),
        (300, "cancelled"),
    ]


def test_the_next_download_under_another_name_is_not_added_to_the_last():
    first, second = (books(day).drop(columns="booking_id") for day in (MAY, JUNE))
    merged = fold(file("report", MAY, first, "part"), file("report (1)", JUNE, second, "part"))
    assert_same(merged, file("all", JUNE))


def test_a_month_waits_for_the_channel_that_has_not_shown_it_and_its_guests_are_no_no_shows():
    agency, direct = channels(JUNE, "part")
    waiting = fold(*channels(MAY, "part"), agency)
    assert max(by_month(monthly_totals(waiting), "arrivals")) == "2024-04"
    assert not ((waiting.bookings.status == "confirmed") & (waiting.bookings.arrival < str(JUNE))).any()
    assert_same(merge_export(waiting, direct), file("all", JUNE))


def changes():
    rows = books(JUNE)
    return rows[(rows.booked_on >= str(MAY)) | (rows.cancelled_on >= str(MAY))]


def test_an_export_of_changes_is_merged_by_id_and_its_silence_is_no_no_show():
    merged, whole = fold(file("all", MAY), file("changes", JUNE, changes(), "changes")), file("all", JUNE)
    held = [set(book.bookings.booking_id[book.bookings.status == "confirmed"]) for book in (merged, whole)]
    assert held[0] == held[1]
    totals, truth = monthly_totals(merged), monthly_totals(whole)
    assert by_month(totals, "bookings") == by_month(truth, "bookings")
    assert by_month(totals, "no_shows")["2024-05"] <= by_month(truth, "no_shows")["2024-05"]


@pytest.mark.parametrize(
    "wrong",
    [
        lambda rows: rows[rows.booked_on >= str(MAY)],
        lambda rows: rows[rows.status == "cancelled"],
        lambda rows: rows[rows.channel == "Direct"],
        lambda rows: rows[rows.arrival < "2024-06-20"],
        lambda rows: rows[rows.channel == "Direct"].drop(columns=["booking_id", "channel"]),
    ],
    ids=["new bookings", "cancellations", "one channel", "cut off", "no ids"],
)
def test_an_undeclared_part_shows_as_bookings_that_vanish(wrong):
    merged = merge_export(fold(file("all", MAY)), file("all", JUNE, wrong(books(JUNE))))
    live = (books(MAY).status == "confirmed").sum()
    assert (merged.vanished.status == "confirmed").sum() > 0.3 * live


def test_the_same_bookings_under_a_channels_own_ids_are_not_added():
    rows = books(JUNE).query("channel == 'Agency'")
    extranet = rows.assign(channel="Booking.com", booking_id="x" + rows.booking_id)
    merged = merge_export(fold(file("all", JUNE)), file("extranet", JUNE, extranet))
    assert len(merged.bookings) <= len(books(JUNE))
    assert len(merged.vanished)


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("inbox/Direct_page2_2026-03-20.csv", "inbox/direct page2"),
        ("airbnb/reservations 20260320_0615.csv.gz", "airbnb/reservations"),
        ("20.03.2026 Direct.xlsx", "direct"),
        ("Check-in 2026-01-01 to 2026-12-31.xls", "check in to"),
    ],
)
def test_a_part_is_named_by_its_file_without_the_date(name, part):
    assert part_name(name) == part


def test_rooms_that_share_an_id_are_one_booking():
    book = export(
        """booking_id,arrival,departure,status,revenue
        7,2024-02-10,2024-02-12,checked_out,200
        7,2024-02-10,2024-02-12,checked_out,180
        7,2024-02-10,2024-02-12,cancelled,180
        8,2024-02-10,2024-02-11,checked_out,90""",
        "2024-03-01",
    )
    ((_, rows),) = booking_rows(book)
    assert rows[["rooms", "revenue"]].values.tolist() == [[2, 380], [1, 180], [1, 90]]


def report(on, rooms):
    nights = pd.date_range("2024-03-01", periods=len(rooms), unit="us")
    rows = pd.DataFrame({"property": "Inn", "arrival": nights, "departure": nights + pd.Timedelta(days=1)})
    status = pd.Series("confirmed", rows.index).mask(nights < on, "checked_out")
    rows = rows.assign(status=status, rooms=rooms, revenue=[100.0 * count for count in rooms])
    return replace(book_of(rows, date.fromisoformat(on)), by_night=True)


def test_reports_by_night_give_back_the_books_of_each_morning():
    reports = {
        "2024-03-02": [5, 6, 4, 0, 3],
        "2024-03-03": [5, 7, 2, 1, 3],
        "2024-03-04": [5, 7, 3, 0, 6, 2],
        "2024-03-05": [5, 7, 3, 2, 4, 2],
    }
    rows = reduce(merge_export, (report(on, rooms) for on, rooms in reports.items()), None).bookings
    for on, rooms in list(reports.items())[1:]:
        held = rows.rooms.where(on_the_books(rows, pd.Timestamp(on)), 0).groupby(rows.arrival).sum()
        assert held[: len(rooms)].tolist() == rooms
    assert rows.revenue[rows.status != "cancelled"].sum() == pytest.approx(2300)


def test_a_report_by_night_is_not_laid_over_reservations():
    with pytest.raises(RefusedFileError, match="Give it a source of its own"):
        merge_export(fold(file("all", MAY)), report("2024-05-07", [1, 2]))
    apart = merge_export(None, report("2024-05-07", [1, 2])).bookings
    assert apart.groupby("arrival").rooms.sum().tolist() == [1, 2]
