"""A system's next export is read as its last was, and rows that share an id are told apart."""

import json
import re

import pandas as pd
import pytest
from support.exports import RIGHT, by_night, hotel, saved, summary
from support.tables import read, save

from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources.reading import read_file
from guestcast.sources.remembered import changes_of_meaning

HEADER = "booking_id,arrival,departure,status,revenue\n"


def after(earlier, path, **settings):
    layout = getattr(earlier, "layout", earlier)
    return read_file(path, Source(**settings), remembered=json.loads(json.dumps(layout)))


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """An export with the day first and decimal points."""
    return read(saved(tmp_path_factory.mktemp("first"), hotel().astype({"revenue": float})))


def next_file(tmp_path, *lines):
    return save(tmp_path / "export_2025-03-11.csv", HEADER + "\n".join([*lines, ""]))


def test_one_slip_does_not_turn_the_other_dates_round(tmp_path, first):
    lines = ["1,02/04/2025,03/04/2025,confirmed,90", "2,04/25/2025,04/26/2025,confirmed,90"]
    with pytest.raises(RefusedFileError, match=r'04/25/2025 is not in the order.*date_order = "mdy"'):
        after(first, next_file(tmp_path, *lines))
    assert after(first, next_file(tmp_path, *lines), date_order="mdy").data.bookings.arrival[0].month == 2
    plain = [f"{day},{day}/04/2025,{day + 1}/04/2025,confirmed,90" for day in (20, 22)]
    reading = after(first, next_file(tmp_path, *lines, *plain))
    assert (reading.data.bookings.arrival[0].month, reading.rejected.line.tolist()) == (4, [3])


def test_one_slip_does_not_change_the_decimal_mark(tmp_path, first):
    path = next_file(
        tmp_path, '1,2025-04-02,2025-04-03,confirmed,"1,200"', '2,2025-04-02,2025-04-03,confirmed,"95,5"'
    )
    with pytest.raises(RefusedFileError, match=r'95,5 in column revenue lacks.*decimal = ","'):
        after(first, path)
    assert after(first, path, decimal=",").data.bookings.revenue.tolist() == [1.2, 95.5]


def test_a_file_that_plainly_has_other_conventions_is_detected_again(tmp_path, first):
    text = (
        hotel().astype({"revenue": float}).to_csv(index=False, sep=";", decimal=",", date_format="%m/%d/%Y")
    )
    reading = after(first, save(tmp_path / "export_2025-03-11.csv", text))
    assert (summary(reading), changes_of_meaning(first.layout, reading.layout)) == (RIGHT, [])


def test_a_column_that_was_passed_over_stays_unread(tmp_path):
    earlier = read(saved(tmp_path, hotel().assign(Units=lambda rows: 1 + rows.index % 9)))
    few = saved(tmp_path, hotel()[100:103].assign(Units=[1, 1, 7]))
    assert (read(few).data.bookings.rooms.sum(), after(earlier, few).data.bookings.rooms.sum()) == (9, 3)


def test_a_setting_takes_a_column_from_the_field_that_had_it(tmp_path):
    path = saved(tmp_path, hotel()[101:104].drop(columns="revenue").assign(Price=90))
    reading = after(read(path), path, columns={"nightly_rate": "Price"})
    assert reading.data.bookings.revenue.tolist() == [180, 270, 360]


def test_what_many_rows_showed_holds_for_a_few(tmp_path):
    rows = by_night(hotel()).rename(columns={"night": "Stay date"})  # with the stay's price on each night
    reading = after(read(saved(tmp_path, rows)), saved(tmp_path, rows.loc[[103]]))
    assert reading.data.bookings.revenue.tolist() == [360]


def test_a_short_file_is_judged_by_the_labels_and_prices_before_it(tmp_path):
    rows = hotel().assign(property="Bella Vista", segment="Key Account")
    few = rows[101:103].assign(segment=["Key Account", "Zelda Quixote"], revenue=[180, 612_345_678])
    bookings = after(read(saved(tmp_path, rows)), saved(tmp_path, few[::-1])).data.bookings
    assert bookings.segment.tolist() == ["Other", "Key Account"]
    alone = after(read(saved(tmp_path, rows)), saved(tmp_path, few[1:])).data.bookings
    assert (alone.property.tolist(), alone.revenue.count()) == (["Bella Vista"], 0)


def test_a_lost_column_is_a_change_of_meaning_in_the_same_files_only(tmp_path, first):
    def changes(name, **settings):
        path = saved(tmp_path, hotel().rename(columns={"revenue": "Bedrag"}), name=name)
        return changes_of_meaning(first.layout, after(first, path, **settings).layout)

    assert "the column of prices was there, and is missing" in changes("export_2025-03-11.csv")[0]
    assert changes("export_2025-03-11.csv", columns={"revenue": "Bedrag"}) == []
    assert changes("agency_2025-03-11.csv") == []


def test_a_layout_that_version_0_3_stored_is_still_followed(tmp_path):
    known = {"date_order": "mdy", "decimal": ",", "columns": {"arrival": ["arrival"], "revenue": ["Sum"]}}
    stored = {"kind": "bookings", "formats": {"booking_id | arrival | departure | status": known}}
    text = "booking_id;arrival;departure;status;Sum\n1;04/02/2025;04/03/2025;confirmed;1.200\n"
    reading = after(stored, save(tmp_path / "export_2025-03-11.csv", text))
    assert reading.data.bookings[["arrival", "revenue"]].iloc[0].tolist() == [
        pd.Timestamp("2025-04-02"),
        1200,
    ]
    assert changes_of_meaning(stored, reading.layout) == []


def with_rooms():
    """Every third booking has two rooms, which makes 160 rooms, and 320 nights that are not cancelled."""
    rows = hotel().assign(n=lambda rows: 1 + (rows.index % 3 == 0))
    return rows.loc[rows.index.repeat(rows.n)].reset_index(drop=True).rename_axis("door").reset_index()


@pytest.mark.parametrize(
    "written",
    [
        lambda rows: rows.assign(rooms=rows.n),
        lambda rows: rows.assign(revenue=rows.revenue * rows.n),
        lambda rows: rows.assign(revenue=(rows.revenue * rows.n).mask(rows.booking_id.duplicated())),
    ],
)
def test_a_bookings_count_or_price_on_each_of_its_rooms_counts_once(tmp_path, written):
    assert summary(read(saved(tmp_path, written(with_rooms())))) == (160, 128, 320, 28_800)


def test_an_id_that_many_stays_share_is_none(tmp_path):
    rows = pd.concat([hotel(), hotel()[1:2]]).assign(booking_id="WALKIN")
    assert summary(read(saved(tmp_path, rows))) == (121, 97, 242, 21_780)


def test_a_count_of_rooms_is_read_where_most_bookings_have_several(tmp_path):
    assert summary(read(saved(tmp_path, hotel().assign(**{"Number of rooms": 2}))))[2] == 480


def test_a_name_is_found_in_a_remark_and_by_the_guests_own_row(tmp_path):
    rows = hotel().assign(segment="Leisure").astype("str").rename(columns={"name": "Guest name"})
    rows.loc[1, "segment"] = "call Mrs Quixote about the room"
    rows.loc[2, "segment"] = "Quixote/Zelda (VIP)"
    rows.loc[3:6, ["segment", "Guest name"]] = "Quixote", "Zelda Quixote"
    rows.loc[7, "booking_id"] = "Zelda Quixote 2"
    rows.loc[8:9, "revenue"] = "611.111.111", "90.50"
    reading = read(saved(tmp_path, rows))
    assert not re.search("Quixote|611", f"{reading.data.bookings.to_csv()}{reading.notes}{reading.layout}")
    assert reading.data.bookings.segment.value_counts().to_dict() == {"Leisure": 114, "Other": 6}


def written(rows, form):
    return rows.assign(**{name: rows[name].map(form) for name in ("booked_on", "arrival", "departure")})


@pytest.mark.parametrize(
    "saved_as",
    [
        lambda rows: written(
            rows, lambda day: f"{day.tz_localize('CET').tz_convert('UTC'):%Y-%m-%dT%H:%M:%SZ}"
        ),
        lambda rows: written(rows, lambda day: f"{day:%Y-%m-%d}T12:00:00Z"),
        lambda rows: written(rows, lambda day: f"{day:%B} {day.day}th, {day.year}"),
        lambda rows: rows.assign(
            nights=(rows.departure - rows.arrival).dt.days, departure=rows.departure - pd.Timedelta(days=1)
        ),
        lambda rows: rows.assign(nights=(rows.departure - rows.arrival).dt.days + 1),
        lambda rows: rows.assign(is_cancelled=rows.status == "cancelled").replace("cancelled", "confirmed"),
    ],
    ids=[
        "UTC midnights",
        "UTC noons",
        "ordinals",
        "last nights",
        "days for nights",
        "a mark of cancellation",
    ],
)
def test_stays_keep_their_dates_and_fates_however_a_system_writes_them(tmp_path, saved_as):
    reading = read(saved(tmp_path, saved_as(hotel())))
    assert (summary(reading), reading.data.bookings.arrival.min()) == (RIGHT, pd.Timestamp("2024-12-16"))
