from datetime import date, timedelta

import pandas as pd
import pytest
from support.tables import read, save

from guestcast.errors import RefusedFileError, UsageError
from guestcast.settings.source import Source
from guestcast.sources.cells import grid
from guestcast.sources.reading import read_file

HEADER = "booking_id,booked_on,arrival,departure,status,cancelled_on,rooms,revenue\n"
GOOD = HEADER + "".join(
    f"G{day},2024-02-20,2024-03-{day:02},2024-03-{day + 1:02},checked_out,,1,90\n" for day in range(1, 21)
)
GUEST = ("Zelda Quixote", "zelda@example.org", "4111111111111111")


def rows(reading, *columns):
    bookings = reading.data.bookings[list(columns)]
    return bookings.astype("str").fillna("").values.tolist()


def stays(first, last, step=1, nights=1):
    days = pd.date_range(first, last, freq=f"{step}D")
    return [[f"{day:%F}", f"{day + timedelta(nights):%F}", "checked_out"] for day in days]


def windows(tmp_path, lines):
    book = read(save(tmp_path / "b.csv", [["arrival", "departure", "status"], *lines])).data
    return book.windows[["first_arrival", "last_arrival"]].astype("str").values.tolist()


def test_opera(tmp_path):
    text = f"""RESORT,RESV_NAME_ID,RESV_STATUS,ARRIVAL,DEPARTURE,NO_OF_ROOMS,ROOM_CATEGORY_LABEL,INSERT_DATE,\
SHARE_AMOUNT_PER_STAY,MARKET_CODE,CREDIT_CARD_NUMBER
SEA,11,CHECKED OUT,18/09/26,20/09/26,2,DLX,01-SEP-26,400.50,LEI,{GUEST[2]}
SEA,11,CHECKED OUT,18/09/26,20/09/26,2,DLX,01-SEP-26,400.50,LEI,
SEA,12,RESERVED,02/10/26,03/10/26,1,STD,21-SEP-26,99,COR,
SEA,13,CHECKED IN,19/09/26,25/09/26,1,PM,19-SEP-26,0,HSE,
SEA,14,WAITLIST,02/10/26,03/10/26,1,STD,20-SEP-26,99,COR,
SEA,15,NO SHOW,17/09/26,18/09/26,1,STD,02-SEP-26,0,COR,
"""
    reading = read(save(tmp_path / "res.csv", text))
    assert rows(reading, "property", "booking_id", "booked_on", "arrival", "status", "rooms", "revenue") == [
        ["SEA", "11", "2026-09-01", "2026-09-18", "checked_out", "2.0", "400.5"],
        ["SEA", "12", "2026-09-21", "2026-10-02", "confirmed", "1.0", "99.0"],
        ["SEA", "15", "2026-09-02", "2026-09-17", "no_show", "1.0", "0.0"],
    ]
    assert read(tmp_path / "res.csv", **reading.description).data.bookings.equals(reading.data.bookings)


def test_mews(tmp_path):
    header = [
        "Number",
        "Status",
        "Created",
        "Canceled",
        "Arrival",
        "Departure",
        "Origin",
        "Total amount",
        "Cancellation reason",
    ]
    table = [
        [
            1,
            "Canceled",
            "13.02.2024 23:59",
            "02.03.2024 04:00",
            "01.03.2024 15:00",
            "02.03.2024 11:00",
            "Web",
            80.125,
            "No show",
        ],
        [
            2,
            "Canceled",
            "14.02.2024 08:00",
            "20.02.2024 09:00",
            "01.03.2024 15:00",
            "04.03.2024 11:00",
            "Web",
            0,
            "Other",
        ],
        [3, "Optional", "15.02.2024 08:00", "", "05.04.2024 15:00", "06.04.2024 11:00", "Phone", 120, ""],
        ["Total", "", "", "", "", "", "", 200.125, ""],
    ]
    sheets = {
        "Parameters": [["Enterprise", "Harbour"], ["Start", "01.01.2024"]],
        "Reservations": [header, *table],
    }
    assert rows(
        read(save(tmp_path / "r.xlsx", sheets)), "booked_on", "arrival", "status", "cancelled_on", "revenue"
    ) == [
        ["2024-02-13", "2024-03-01", "no_show", "", "80.125"],
        ["2024-02-14", "2024-03-01", "cancelled", "2024-02-20", "0.0"],
        ["2024-02-15", "2024-04-05", "confirmed", "", "120.0"],
    ]


def test_cloudbeds(tmp_path):
    text = """Reservation Number,Reservation Date,Check in Date,Check out Date,Room Number,\
Accommodation Total,Source,Status,Cancelation Date
71,02/13/2024,03/01/2024,03/03/2024,"101, 102, Suite 3","$1,250.00",Expedia,In-House,
72,02/14/2024,03/04/2024,03/05/2024,N/A,$95.00,Walk-In,Confirmation Pending,
"""
    assert rows(read(save(tmp_path / "r.csv", text)), "arrival", "status", "rooms", "revenue", "channel") == [
        ["2024-03-01", "in_house", "3.0", "1250.0", "Expedia"],
        ["2024-03-04", "confirmed", "1.0", "95.0", "Walk-In"],
    ]


def test_booking_com(tmp_path):
    header = [
        "Book number",
        "Guest name(s)",
        "Check-in",
        "Check-out",
        "Booked on",
        "Status",
        "Rooms",
        "Price",
        "Cancellation date",
    ]
    table = [
        [
            4000000001,
            GUEST[0],
            "2024-03-01",
            "2024-03-03",
            "2024-02-01 10:00:00",
            "ok",
            1,
            "126.6314 EUR",
            "",
        ],
        [4000000002, GUEST[0], "2024-03-09", "2024-03-12", "2024-02-02 10:00:00", "ok", 2, "300 EUR", ""],
        [4000000003, GUEST[0], "2024-04-01", "2024-04-03", "2024-03-10 10:00:00", "ok", 1, "90 GBP", ""],
        [
            4000000004,
            GUEST[0],
            "2024-04-01",
            "2024-04-03",
            "2024-03-01 10:00:00",
            "cancelled_by_guest",
            1,
            "90 EUR",
            "2024-03-02",
        ],
    ]
    reading = read(save(tmp_path / "Check-in 2024-03-01 to 2024-04-30.xls", [header, *table]))
    assert reading.released_on == date(2024, 3, 10)
    assert rows(reading, "booking_id", "status", "revenue", "currency") == [
        ["4000000001", "checked_out", "126.6314", "EUR"],
        ["4000000002", "in_house", "300.0", "EUR"],
        ["4000000003", "confirmed", "90.0", "GBP"],
        ["4000000004", "cancelled", "90.0", "EUR"],
    ]


def test_any_other_export_is_mapped_line_by_line(tmp_path):
    path = save(
        tmp_path / "b.csv",
        "Gast;Aankomst;Nachten;Stand;Prijs\n"
        + "".join(f"{GUEST[0]};{day}.03.2024;2;Vertrokken;1.200,50\n" for day in (13, 14, 15)),
    )
    columns = {"arrival": "Aankomst", "nights": "Nachten", "status": "Stand", "revenue": "Prijs"}
    with pytest.raises(RefusedFileError, match=r"columns\.arrival = "):
        read(path, kind="bookings")
    with pytest.raises(RefusedFileError, match=r'line 2.*statuses\."Vertrokken" = '):
        read(path, columns=columns)
    reading = read(path, columns=columns, statuses={"vertrokken": "checked_out"}, property_name="Alpenhof")
    assert rows(reading, "property", "departure", "revenue")[0] == ["Alpenhof", "2024-03-15", "1200.5"]
    with pytest.raises(RefusedFileError, match='no column "Umsatz"'):
        read(path, columns=columns | {"revenue": "Umsatz"})
    with pytest.raises(UsageError, match="no field arival"):
        read(path, columns={"arival": "Anreise"})


def test_an_unrecognised_export_is_never_taken_for_statistics(tmp_path):
    path = save(
        tmp_path / "b.csv",
        f"Gast,Aankomst,Vertrek,Prijs\n{GUEST[0]},2024-03-13,2024-03-15,120\nAl "
        "Other,2024-04-02,2024-04-09,80\n",
    )
    with pytest.raises(RefusedFileError, match=r"columns\.arrival") as refusal:
        read(path)
    assert GUEST[0] not in str(refusal.value)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("B,2024-02-01,2024-03-05,2024-03-04,confirmed,,1,90", "the departure is before the arrival"),
        ("B,2024-02-01,2024-02-30,2024-03-04,confirmed,,1,90", "arrival is not a date"),
        ("B,2024-02-01,,2024-03-04,confirmed,,1,90", "the arrival date is missing"),
        ("B,2024-02-01,2024-03-03,2024-03-04,,,1,90", "the status is missing"),
        (
            "B,2042-02-01,2024-03-03,2024-03-04,confirmed,,1,90",
            "the booking was made over a year after the stay",
        ),
        ("B,2024-02-01,2024-03-03,2042-03-04,confirmed,,1,90", "the stay is longer than two years"),
        (
            "B,2024-02-01,2024-03-03,2024-03-04,cancelled,2024-01-01,1,90",
            "the cancellation is before the booking was made",
        ),
        ("B,2024-02-01,2024-03-03,2024-03-04,confirmed,,-1,90", "the number of rooms is not in 0 to 5,000"),
        ("B,2024-02-01,2024-03-03,2024-03-04,confirmed,,one,90", "rooms is not a number"),
        ("B,2024-02-01,2024-03-03,2024-03-04,confirmed,,1,90,5", "the row has more cells than the header"),
    ],
)
def test_a_bad_row_is_rejected_with_its_line_and_the_total_that_lacks_it(tmp_path, line, reason):
    reading = read(save(tmp_path / "b.csv", f"{GOOD}\n{line}\n"))
    assert reading.rejected[["line", "reason"]].values.tolist() == [[23, reason]]
    assert len(reading.data.bookings) == 20
    assert "Totals lack 1 rejected bookings: Hotel 2024-03 (1)." in reading.notes


def test_odd_but_valid_bookings_are_kept(tmp_path):
    lines = [
        "day use,2024-03-03,2024-03-03,2024-03-03,checked_out,,1,40",
        "cancelled late,2024-02-01,2024-03-03,2024-03-04,Canceled,2024-03-06,0,0",
        "refund,2024-02-01,2024-03-03,2024-03-04,Checked Out,,,(6.38)",
    ]
    reading = read(save(tmp_path / "b.csv", HEADER + "\n".join(lines)))
    assert rows(reading, "status", "rooms", "revenue") == [
        ["checked_out", "1.0", "40.0"],
        ["cancelled", "0.0", "0.0"],
        ["checked_out", "1.0", "-6.38"],
    ]


def test_headings_and_cells_as_small_hotels_type_them(tmp_path):
    text = """Arrival (dd/mm/yyyy);Nights;Status;Guests;Rooms booked;Revenue (CHF);Cancelled on
Fri 15/03/2024 3pm;2 nights;Completed;Ann, Bo;1 room;Fr. 1'200.-;00/00/0000
16/03/2024 (Sat);1 night;Cancelled by guest;Cy;2 rooms;CHF -;1900-01-01
"""
    reading = read(save(tmp_path / "b.csv", text))
    assert rows(reading, "arrival", "departure", "status", "rooms", "revenue", "cancelled_on") == [
        ["2024-03-15", "2024-03-17", "checked_out", "1.0", "1200.0", ""],
        ["2024-03-16", "2024-03-17", "cancelled", "2.0", "0.0", ""],
    ]
    assert "guests" not in reading.data.bookings


@pytest.mark.parametrize("room", ["204", "Garden suite"])
def test_room_numbers_are_not_taken_for_counts(tmp_path, room):
    path = save(tmp_path / "b.csv", GOOD.replace(",1,90", f",{room},90"))
    with pytest.raises(RefusedFileError, match="room numbers, not counts"):
        read(path)
    assert read(path, columns={"rooms": "", "room_numbers": "rooms"}).data.bookings.rooms.sum() == 20


def test_a_row_for_each_room_is_not_counted_once_as_a_repeat(tmp_path):
    lines = [
        [n, *stay, room] for n, stay in enumerate(stays("2024-03-01", "2024-03-09")) for room in (11, 12)
    ]
    path = save(tmp_path / "b.csv", [["booking_id", "arrival", "departure", "status", "Room No."], *lines])
    assert read(path).data.bookings.rooms.sum() == 18


def test_one_mistyped_status_does_not_move_the_exports_date(tmp_path):
    ahead = [[*stay[:2], "confirmed"] for stay in stays("2024-03-21", "2024-06-30", step=7)]
    slip = ["2024-07-04", "2024-07-05", "checked_out"]
    table = [["arrival", "departure", "status"], slip, *stays("2024-01-01", "2024-03-19"), *ahead]
    reading = read(save(tmp_path / "b_2024-03-20.csv", table))
    assert (reading.data.exported_on, reading.rejected.line.tolist()) == (date(2024, 3, 20), [2])


def test_a_month_with_many_bad_bookings_refuses_the_file(tmp_path):
    bad = [["2024-06-10", "2024-06-09", "checked_out"]] * 6
    with pytest.raises(RefusedFileError, match="17% of the bookings of Hotel in 2024-06"):
        windows(tmp_path, stays("2024-01-01", "2024-12-31") + bad)


def test_a_repeat_is_another_booking_only_without_ids(tmp_path):
    line = "2024-02-01,2024-03-03,2024-03-04,checked_out,,1,90\n"
    assert len(read(save(tmp_path / "b.csv", HEADER + f"7,{line}" * 3 + f",{line}" * 2)).data.bookings) == 3
    differing = read(save(tmp_path / "b.csv", f"{GOOD}G1,{line}"))
    assert (len(differing.data.bookings), len(differing.rejected)) == (21, 0)
    assert len(read(tmp_path / "b.csv", columns={"booking_id": ""}).data.bookings) == 21


def test_guests_details_reach_nothing_even_when_cells_slip(tmp_path):
    name, mail, card = GUEST
    text = "guest,mail,card,booking_id,arrival,departure,status,revenue\n"
    text += f"{name},{mail},{card},1,2024-03-01,2024-03-02,checked_out,90\n"
    text += f"Quixote, Zelda,{mail},{card},2,2024-03-01,2024-03-02,checked_out,90\n"
    text += f"a,b,c,{name},{mail},{card},{name},{card}\n"
    text += f"a,b,c,{mail},2024-03-05,2024-03-02,confirmed,{card}\n"
    reading = read(save(tmp_path / "b.csv", text))
    kept = f"{reading.data.bookings.to_csv()}{reading.rejected.to_csv()}{reading.notes}{reading.description}"
    assert len(reading.rejected) == 3
    assert not [secret for secret in ("Zelda", "Quixote", "zelda", "411111", "4.11") if secret in kept]


def test_day_and_month_order_is_settled_by_a_column_or_refused(tmp_path):
    text = "arrival,departure,status\n01/02/2024,03/02/2024,checked_out\n"
    with pytest.raises(
        RefusedFileError, match=r'could be 1 February 2024 or 2 January 2024. Add date_order = "dmy"'
    ):
        read(save(tmp_path / "b.csv", text))
    assert rows(read(tmp_path / "b.csv", date_order="mdy"), "arrival") == [["2024-01-02"]]
    settled = save(tmp_path / "b.csv", text + "11/02/2024,13/02/2024,checked_out\n")
    assert rows(read(settled), "arrival") == [["2024-02-01"], ["2024-02-11"]]
    with pytest.raises(RefusedFileError, match=r"day first.*month first"):
        read(
            save(tmp_path / "b.csv", text + "13/02/2024,14/02/2024,no_show\n02/15/2024,02/16/2024,no_show\n")
        )


def test_a_two_digit_year_that_may_come_first_is_refused(tmp_path):
    text = "arrival,departure,status\n" + "".join(
        f"24/03/{day},24/03/{day + 1},checked_out\n" for day in range(14, 20)
    )
    with pytest.raises(RefusedFileError, match='date_order = "ymd"'):
        read(save(tmp_path / "b.csv", text))
    assert rows(read(tmp_path / "b.csv", date_order="ymd"), "arrival")[0] == ["2024-03-14"]


@pytest.mark.parametrize(
    ("name", "stated", "expected"),
    [
        ("export.csv", None, date(2024, 3, 21)),
        ("export_20240325_0600.csv", None, date(2024, 3, 25)),
        ("export 25-03-2024.csv", None, date(2024, 3, 25)),
        ("from_2024-03-01.csv", None, date(2024, 3, 21)),
        ("export_2024-03-25.csv", date(2024, 4, 1), date(2024, 3, 25)),
        ("export.csv", date(2024, 4, 1), date(2024, 4, 1)),
        ("export.csv", date(2024, 3, 10), date(2024, 3, 21)),
    ],
)
def test_the_export_date_is_stated_named_or_found(tmp_path, name, stated, expected):
    assert read_file(save(tmp_path / name, GOOD), Source(), stated).data.exported_on == expected


def test_an_export_with_no_date_at_all_is_refused(tmp_path):
    with pytest.raises(RefusedFileError, match="when it was exported"):
        read(save(tmp_path / "b.csv", "arrival,departure,status\n2024-03-01,2024-03-02,confirmed\n"))


def test_windows(tmp_path):
    assert windows(tmp_path, stays("2024-01-02", "2024-03-20")) == [["2024-01-02", "2024-03-20"]]
    small_hotel = stays("2024-01-03", "2024-03-29", step=4)
    assert windows(tmp_path, small_hotel[:-1] + stays("2024-03-29", "2024-03-29")) == [
        ["2024-01-01", "2024-03-31"]
    ]
    slip_of_the_pen = stays("2014-02-10", "2014-02-10") + stays("2024-01-01", "2024-01-31")
    assert windows(tmp_path, slip_of_the_pen) == [["2024-01-01", "2024-01-31"]]
    by_stay_date = stays("2024-01-31", "2024-02-29") * 3 + [["2024-01-01", "2024-02-03", "checked_out"]]
    assert windows(tmp_path, by_stay_date) == [["2024-02-01", "2024-02-29"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GOOD[:-25], "cut off"),
        (HEADER, "no bookings"),
        (GOOD.replace("G5,", '"G5,'), "line 6 and is never closed"),
        (GOOD.replace("G5,", "4.00001E+11,"), "rounded its booking ids"),
        (
            GOOD.replace("status", "x").replace("checked_out", "5").replace("cancelled_on", "y"),
            "each booking's status",
        ),
        (GOOD.replace("rooms", "Revenue"), "two different columns"),
    ],
)
def test_a_damaged_export_is_refused(tmp_path, text, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read(save(tmp_path / "b.csv", text))


def test_sheets_add_up_unless_they_may_repeat_each_other(tmp_path):
    header, march = ["arrival", "departure", "status"], stays("2024-03-01", "2024-03-31")
    sheets = {"March": [header, *march], "April": [header, *stays("2024-04-01", "2024-04-30")]}
    assert len(read(save(tmp_path / "b.xlsx", sheets)).data.bookings) == 61
    with pytest.raises(RefusedFileError, match="might count twice"):
        read(save(tmp_path / "b.xlsx", sheets | {"VIP": [header, march[0]]}))


def test_a_column_of_very_many_texts_is_read_like_any_other(tmp_path, monkeypatch):
    header, *lines = (f"{line.partition(',')[0]},{line}" for line in GOOD.splitlines())  # the ids twice
    no_id = ",," + lines[0].split(",", 2)[2]
    path = save(tmp_path / "b.csv", "\n".join([header, *lines, header, lines[3], no_id, ""]))
    usual = read(path).data.bookings
    monkeypatch.setattr(grid, "MANY_TEXTS", 5)
    assert read(path).data.bookings.equals(usual)
    assert (len(usual), usual.booking_id.count()) == (21, 20)
