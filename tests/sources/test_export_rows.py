"""Rows of an export that hold no room, or far fewer than they seem to, and exports that are cut short."""

import pandas as pd
import pytest
from support.exports import RIGHT, hotel, saved, summary
from support.tables import read, save

from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources.reading import read_file

ROWS = hotel()
COPIES = ROWS[ROWS.index % 6 == 1].assign(booking_id=lambda rows: rows.booking_id + 900)  # 16 are live
YEAR = pd.DateOffset(years=1)


def with_copies(usual, own):
    return pd.concat([ROWS.assign(**usual), COPIES.assign(**own)])


@pytest.mark.parametrize(("kind", "price"), [("PM", 0), ("Parking", 15), ("Meeting Room", 400)])
def test_accounts_and_other_spaces_are_no_rooms_unless_kept(tmp_path, kind, price):
    path = saved(tmp_path, with_copies({"room_type": "Double"}, {"room_type": kind, "revenue": price}))
    reading = read(path)
    assert summary(reading) == RIGHT and f"is no bedroom: {kind}." in " ".join(reading.notes)
    assert summary(read(path, keep={"room_type": ["Double", kind]}))[:3] == (140, 112, 288)


def test_a_priced_pm_is_a_bedroom(tmp_path):
    assert summary(read(saved(tmp_path, ROWS.assign(room_type="PM")))) == RIGHT


def test_a_sharer_with_an_id_of_their_own_takes_no_second_room(tmp_path):
    rows = with_copies({"room_no": 101 + ROWS.index}, {"room_no": 101 + COPIES.index, "revenue": 0})
    reading = read(saved(tmp_path, rows))
    assert summary(reading) == (124, *RIGHT[1:])  # four sharers had cancelled
    assert reading.data.bookings.guests[:3].tolist() == [3, 6, 3]


@pytest.mark.parametrize(
    ("usual", "own"),
    [
        ({"room_no": 101 + ROWS.index}, {"room_no": 101 + COPIES.index}),  # beds in a dormitory
        ({"room_no": "TBA"}, {"room_no": "TBA", "revenue": 0}),  # a group's free room
    ],
)
def test_other_bookings_with_the_same_dates_keep_their_rooms(tmp_path, usual, own):
    assert summary(read(saved(tmp_path, with_copies(usual, own))))[2] == 288


@pytest.mark.parametrize(("mark", "no", "yes"), [("is_deleted", 0, 1), ("Void", "", "Y")])
def test_a_row_that_is_marked_as_deleted_is_no_booking(tmp_path, mark, no, yes):
    path = saved(tmp_path, with_copies({mark: no}, {mark: yes}))
    assert summary(read(path)) == (124, *RIGHT[1:])  # the four that were cancelled stay so
    assert summary(read(path, changes_only=True)) == (140, *RIGHT[1:])


def test_a_column_may_mark_the_no_shows(tmp_path):
    rows = ROWS.assign(**{"No show": ["Yes" if number in (1, 2) else "No" for number in ROWS.index]})
    bookings = read(saved(tmp_path, rows)).data.bookings
    assert bookings.booking_id[bookings.status == "no_show"].tolist() == ["5001", "5002"]


def test_income_that_is_written_as_a_credit_is_income(csv):
    rows = ROWS.assign(revenue=-ROWS.revenue).astype(str)
    first = csv([list(rows), *rows.to_numpy().tolist()])
    assert summary(first) == RIGHT
    assert summary(csv([list(rows), rows.iloc[1].tolist()], earlier=first))[3] == 180
    assert summary(csv([list(rows), rows.iloc[1].tolist()]))[3] == -180  # a refund, for all that is known


@pytest.mark.parametrize(
    ("column", "change", "reason"),
    [
        ("departure", lambda day: day + YEAR, "a stay a year shorter"),
        ("arrival", lambda day: day - YEAR, "a stay a year shorter"),
        ("rooms", lambda _: 214, "a room's number"),
    ],
)
def test_a_slip_that_its_price_gives_away_is_rejected(tmp_path, column, change, reason):
    rows = ROWS.assign(rooms=1)
    rows.loc[6, column] = change(rows.loc[6, column])
    reading = read(saved(tmp_path, rows))
    assert summary(reading) == (119, 95, 237, 21_330) and reason in reading.rejected.reason[0]


@pytest.mark.parametrize(("nights", "rooms", "price"), [(368, 1, 15_000), (365, 1, 1_200), (3, 214, 48_000)])
def test_a_long_stay_and_a_large_group_are_real(tmp_path, nights, rooms, price):
    rows = ROWS.assign(rooms=1)
    departure = rows.arrival[86] + pd.Timedelta(days=nights)
    rows.loc[86, ["departure", "rooms", "revenue"]] = departure, rooms, price
    assert summary(read(saved(tmp_path, rows)))[2] == 237 + nights * rooms


def test_dates_may_be_in_the_buddhist_era(tmp_path):
    text = (
        ROWS.to_csv(index=False, date_format="%d/%m/%Y").replace("/2024", "/2567").replace("/2025", "/2568")
    )
    bookings = read(save(tmp_path / "export_2025-03-10.csv", text)).data.bookings
    assert bookings.arrival.tolist() == ROWS.arrival.tolist()


def with_dates(write):
    return ROWS.assign(**{name: ROWS[name].map(write) for name in DATES})


def unix_time(day, zone, unit=1):
    return int(day.tz_localize(zone).timestamp()) * unit


DATES = ["booked_on", "arrival", "departure"]
DATE_CODES = {
    "ddmmyyyy": lambda day: f"{day:%d%m%Y}",
    "with no leading zero": lambda day: int(f"{day:%m%d%Y}"),
    "as floats": lambda day: f"{day:%Y%m%d}.0",
    "as floats, year last": lambda day: float(f"{day:%d%m%Y}"),
    "with a time": lambda day: f"{day:%Y%m%d}143000",
    "basic ISO": lambda day: f"{day:%Y%m%d}T1430",
    "UTC, in London": lambda day: f"{day.tz_localize('Europe/London').tz_convert('UTC'):%Y-%m-%dT%H:%M}Z",
    "Unix, in Lisbon": lambda day: unix_time(day, "Europe/Lisbon"),
    "Unix, in Madrid": lambda day: unix_time(day, "Europe/Madrid", 1000),
    "Unix, in Lima": lambda day: f"/Date({unix_time(day, 'America/Lima', 1000)})/",
    "Taiwan": lambda day: f"{day.year - 1911}/{day.month}/{day.day}",
    "Taiwan, bare": lambda day: f"{day.year - 1911}{day:%m%d}",
    "Reiwa": lambda day: f"令和{day.year - 2018}年{day.month}月{day.day}日",
    "Reiwa, short": lambda day: f"R{day.year - 2018}.{day:%m.%d}",
}


@pytest.mark.parametrize("write", DATE_CODES.values(), ids=DATE_CODES)
def test_dates_may_be_as_a_database_exports_them(tmp_path, write):
    bookings = read(saved(tmp_path, with_dates(write))).data.bookings
    assert bookings[DATES].to_numpy().tolist() == ROWS[DATES].astype("datetime64[us]").to_numpy().tolist()


@pytest.mark.parametrize(("order", "form"), [("ymd", "%y%m%d"), ("dmy", "%d%m%y")])
def test_dates_of_six_digits_are_read_once_their_order_is_stated(tmp_path, order, form):
    path = saved(tmp_path, with_dates(lambda day: int(day.strftime(form))))
    with pytest.raises(RefusedFileError, match=f'arrival is not a date .* date_order = "{order}"'):
        read(path)
    assert read(path, date_order=order).data.bookings.arrival.tolist() == ROWS.arrival.tolist()


def test_dates_with_no_year_are_named_as_the_fault(tmp_path):
    with pytest.raises(RefusedFileError, match="export dates with their year"):
        read(saved(tmp_path, with_dates(lambda day: f"{day:%d %b}")))


def test_unix_times_of_a_check_out_could_be_of_either_day(tmp_path):
    rows = with_dates(lambda day: unix_time(day + pd.Timedelta(hours=14), "Australia/Sydney"))
    with pytest.raises(RefusedFileError, match='"departure" has Unix times'):
        read(saved(tmp_path, rows.assign(departure=rows.departure - 5 * 3600)))


def test_a_lone_number_among_dates_is_no_unix_time(tmp_path):
    rows = with_dates(lambda day: f"{day:%Y-%m-%d}")
    rows.loc[7, "booked_on"] = "1712345678"
    assert read(saved(tmp_path, rows)).rejected.reason.tolist() == ["booked_on is not a date"]


def test_room_nights_under_rooms_are_counted_once_even_in_a_later_short_file(tmp_path):
    rooms, nights = 1 + (ROWS.index % 7 == 0), (ROWS.departure - ROWS.arrival).dt.days
    first = read(saved(tmp_path, ROWS.assign(rooms=rooms * nights)))
    assert first.data.bookings.rooms.tolist() == rooms.tolist()
    later = saved(tmp_path, ROWS.assign(rooms=rooms * nights)[-3:])
    assert read_file(later, Source(), remembered=first.layout).data.bookings.rooms.tolist() == [1, 1, 2]


@pytest.mark.parametrize("rooms", [1 + ROWS.index % 3, 2])
def test_rooms_that_only_sometimes_equal_the_nights_are_rooms(tmp_path, rooms):
    rows = ROWS.assign(rooms=rooms)
    assert read(saved(tmp_path, rows)).data.bookings.rooms.tolist() == rows.rooms.tolist()


@pytest.mark.parametrize(
    "line",
    [
        "Showing 120 of 1,845 reservations",
        "Rows 1-120 of 300",
        "Results limited to the first 120 rows",
        "Exported data exceeded the allowed volume. Some data may have been omitted.",
    ],
)
def test_an_export_that_says_it_is_cut_short_is_refused_unless_it_is_a_page(tmp_path, line):
    path = save(tmp_path / "export_2025-03-10.csv", f"{ROWS.to_csv(index=False)}\n{line}\n")
    with pytest.raises(
        RefusedFileError, match=r"line 123 says that it holds only some.*partial_files = true"
    ):
        read(path)
    assert summary(read(path, partial_files=True)) == RIGHT


@pytest.mark.parametrize(
    "line", ["Showing 120 of 120 reservations", "Rows 101-120 of 120", "Results are truncated to whole euros"]
)
def test_a_whole_export_may_count_its_rows(tmp_path, line):
    assert summary(read(save(tmp_path / "export.csv", f"{ROWS.to_csv(index=False)}\n{line}\n"))) == RIGHT
