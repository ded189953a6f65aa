"""Each piece of advice in a refusal of an export, followed to the right result."""

import gzip
import io
import json
import re
import tomllib
import zipfile

import pandas as pd
import pytest
from support.exports import RIGHT, by_night, hotel, saved, summary
from support.tables import read, save

from guestcast.errors import GuestcastError, RefusedFileError
from guestcast.sources import limits
from guestcast.sources.drivers import read_drivers
from guestcast.sources.overrides import read_overrides

ROWS = hotel()
TEXT = ROWS.to_csv(index=False)
DATED = "export_2025-03-10.csv"
ANY_HEADING = "its heading in the file"
NIGHTS = by_night(ROWS).assign(revenue=90)


def renamed(rows=ROWS, **names):
    return rows.rename(columns=names)


def refusal(path, **settings):
    with pytest.raises(GuestcastError) as raised:
        read(path, **settings)
    return str(raised.value)


# The file, the settings so far, and the lines to take from the message, with any heading in its place.
SETTINGS = {
    "no ids": (renamed(booking_id="Folio"), {"changes_only": True}, ["columns.booking_id"], "Folio"),
    "doors": (ROWS.assign(rooms=204), {}, ['columns.rooms = ""', 'columns.room_numbers = "rooms"'], ""),
    "a flat price": (renamed(ROWS.assign(revenue=90), revenue="Price"), {}, ["columns.nightly_rate"], ""),
    "nights": (
        NIGHTS.assign(night=NIGHTS.night.dt.strftime("%Y%m%d")),
        {"columns": {"night": ""}},
        ["columns.night"],
        "night",
    ),
    "guests": (
        ROWS.loc[ROWS.index.repeat(3)].assign(name=range(360)),
        {},
        ['rows_of_one_id = "repeats"'],
        "",
    ),
    "versions": (
        pd.concat([ROWS, ROWS[:80].assign(status="confirmed")]),
        {},
        ['rows_of_one_id = "versions"'],
        "",
    ),
    "another status": (
        renamed(ROWS, status="Phase", name="status"),
        {"columns": {"status": "status"}},
        ["columns.status"],
        "Phase",
    ),
    "unmarked cancellations": (
        ROWS.assign(cancelled_on=ROWS.booked_on.where(ROWS.status == "cancelled"), status="confirmed"),
        {},
        ['columns.status = ""'],
        "",
    ),
    "a new status": (ROWS.replace("confirmed", "Vast"), {}, ['statuses."Vast"'], ""),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_the_advised_lines_read_the_file(tmp_path, name):
    rows, settings, starts, heading = SETTINGS[name]
    message = refusal(path := saved(tmp_path, rows), **settings)
    offered = re.findall(r'[\w."]+ = "[^"]*"', message.replace(ANY_HEADING, heading))
    lines = [next(line for line in offered if line.startswith(start)) for start in starts]
    assert summary(read(path, **settings | tomllib.loads("\n".join(lines)))) == RIGHT


@pytest.mark.parametrize("number", [int, float])
def test_an_arrival_in_parts_is_not_taken_for_the_day_of_booking(tmp_path, number):
    parts = {part: getattr(ROWS.arrival.dt, part).astype(number) for part in ("year", "month", "day")}
    rows = ROWS.assign(**{f"Q{part}": own for part, own in parts.items()})
    rows = rows.assign(Qnights=(ROWS.departure - ROWS.arrival).dt.days).drop(columns=["arrival", "departure"])
    message = refusal(path := saved(tmp_path, rows))
    assert 'arrival = "booked_on"' not in message
    assert "name columns.arrival_year, arrival_month and arrival_day" in message
    columns = {f"arrival_{part}": f"Q{part}" for part in parts} | {"nights": "Qnights"}
    assert summary(read(path, columns=columns, date_order="dmy")) == RIGHT


TWO_ROOMS = ROWS.loc[ROWS.index.repeat(2)].assign(name=range(240), children=0)
# The file, the settings so far, the advice, the settings that follow it, and the right summary.
CHOICES = {
    "counts": (
        ROWS.assign(rooms=200),
        {},
        'columns.rooms = "rooms"',
        {"columns": {"rooms": "rooms"}},
        (120, 96, 48_000, 21_600),
    ),
    "a stay's price": (
        renamed(ROWS.assign(revenue=90), revenue="Price"),
        {},
        'columns.revenue = "Price"',
        {"columns": {"revenue": "Price"}},
        (120, 96, 240, 8640),
    ),
    "single rooms": (
        TWO_ROOMS,
        {},
        'rows_of_one_id = "rooms"',
        {"rows_of_one_id": "rooms"},
        (240, 192, 480, 43_200),
    ),
    "whole exports": (
        ROWS.drop(columns="booking_id"),
        {"changes_only": True},
        "remove changes_only",
        {},
        RIGHT,
    ),
    "extras": (
        pd.concat([ROWS.assign(item="Room"), ROWS.assign(item="Breakfast", revenue=12)]),
        {},
        "Leave them out with drop",
        {"drop": {"item": ["Breakfast"]}},
        RIGHT,
    ),
    "a wrong heading": (
        ROWS,
        {"columns": {"revenue": "Sum"}},
        "Correct the line columns.revenue",
        {"columns": {"revenue": "revenue"}},
        RIGHT,
    ),
    "a wrong field": (
        renamed(revenue="Sum"),
        {"columns": {"revenu": "Sum"}},
        " revenue,",
        {"columns": {"revenue": "Sum"}},
        RIGHT,
    ),
    "a wrong filter": (ROWS, {"keep": {"adult": "2"}}, "Correct the name", {"keep": {"adults": "2"}}, RIGHT),
    "a length of stay": (
        renamed(ROWS.assign(departure=1 + ROWS.index % 4), departure="Duur"),
        {},
        "name columns.nights",
        {"columns": {"nights": "Duur"}},
        RIGHT,
    ),
    "a wrong source": (ROWS, {"kind": "arrivals"}, "a source of bookings", {"kind": "bookings"}, RIGHT),
    "two marks": (
        ROWS.assign(revenue=[f"{price}.00" if n else "1,5" for n, price in ROWS.revenue.items()]),
        {},
        'decimal = "."',
        {"decimal": "."},
        RIGHT,
    ),
}


@pytest.mark.parametrize("name", CHOICES)
def test_the_other_advised_settings_read_the_file(tmp_path, name):
    rows, settings, advice, following, right = CHOICES[name]
    assert advice in refusal(path := saved(tmp_path, rows), **settings)
    assert summary(read(path, **following)) == right


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export.csv", text)
    return buffer.getvalue()


def half_converted(rows):
    """As a spreadsheet that expects the month first saves dates that had the day first."""
    days = rows.arrival
    return rows.assign(
        arrival=days.dt.strftime("%d/%m/%Y").where(days.dt.day > 12, days.dt.strftime("%Y-%d-%m"))
    )


JSON = json.dumps(ROWS.astype("str").to_dict("records"))
DAY_FIRST = ROWS.to_csv(index=False, date_format="%d/%m/%Y")
PARQUET, ZIP, GZIP = ROWS.to_parquet(), zipped(TEXT), gzip.compress(TEXT.encode())
SHORT_LAST_LINE = TEXT[: TEXT.rindex(",")]
# The file, the advice, and the file that comes of following it.
FILES = {
    "no rows": (TEXT.partition("\n")[0], "Export it again", TEXT),
    "empty": ("", "export it again", TEXT),
    "no header": (TEXT.partition("\n")[2], "Export one", TEXT),
    "rounded ids": (TEXT.replace("5007,", "4.1E+11,"), "do not save it from a spreadsheet", TEXT),
    "pasted twice": (
        pd.concat([ROWS, ROWS]).drop(columns="booking_id").to_csv(index=False),
        "Remove the second copy",
        ROWS.drop(columns="booking_id").to_csv(index=False),
    ),
    "two orders": (DAY_FIRST.replace("16/12/2024", "12/16/2024"), "Correct the odd dates", DAY_FIRST),
    "half converted": (half_converted(ROWS).to_csv(index=False), "without opening it", DAY_FIRST),
    "a stray quote": (TEXT.replace("\n5007,", '\n"5007,'), "remove the mark", TEXT),
    "a short last line": (SHORT_LAST_LINE, "add a line break", SHORT_LAST_LINE + "\n"),
    "twin columns": (TEXT.replace("adults", "Revenue"), "Rename or remove one", TEXT.replace("adults", "x")),
    "a PDF": ("%PDF-1.7", "as CSV or Excel", TEXT),
    "a web page": ("<html>Sign in", "Download the data itself", TEXT),
    "UTF-16 with no mark": (TEXT.encode("utf-16-le"), "save it as CSV UTF-8", TEXT),
    "another encoding": (
        TEXT.replace("Guest", "Hôte").encode("cp1252"),
        "CSV UTF-8",
        TEXT.replace("Guest", "Hôte"),
    ),
    "cut gzip": (GZIP[:-30], "Download it again", GZIP),
    "damaged ZIP": (ZIP[:100] + bytes(50) + ZIP[150:], "or unpack it", TEXT),
    "cut workbook": (ZIP[:300], "Download it again", ZIP),
    "cut Parquet": (PARQUET[:-30], "Export it again", PARQUET),
    "cut JSON": (JSON[:-30], "Download it again", JSON),
    "other JSON": ('{"error": 1}', "JSON-stat or CSV", TEXT),
}


@pytest.mark.parametrize("name", FILES)
def test_the_file_is_read_once_it_is_mended_as_advised(tmp_path, name):
    damaged, advice, mended = FILES[name]

    def written(content):
        (tmp_path / DATED).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / DATED

    assert advice in refusal(written(damaged))
    assert summary(read(written(mended))) == RIGHT


def test_an_encoding_can_be_named(tmp_path):
    (path := tmp_path / DATED).write_bytes(TEXT.replace("Guest", "Hôte").encode("cp1252"))
    assert summary(read(path, **tomllib.loads(re.search(r'encoding = "\w+"', refusal(path))[0]))) == RIGHT


def test_an_export_with_no_date_takes_it_from_its_name_or_a_setting(tmp_path):
    path = saved(tmp_path, ROWS.drop(columns="booked_on").replace("checked_out", "ok"), name="bookings.csv")
    name, line = re.search(r"as in (\S+), or add (.*)\.", refusal(path)).groups()
    days = {read(path, **tomllib.loads(line)).released_on, read(path.rename(tmp_path / name)).released_on}
    assert {str(day) for day in days} == {"2024-03-20"}


def test_a_sheet_can_be_chosen(tmp_path):
    table = [line.split(",")[1:] for line in TEXT.splitlines()]
    path = save(tmp_path / "b.xlsx", {"All": table, "VIP": table[:9]})
    assert summary(read(path, **tomllib.loads(re.search(r'sheet = "\w+"', refusal(path))[0]))) == RIGHT
    assert summary(read(path, sheet=re.search(r"one of: (\w+)", refusal(path, sheet="Al"))[1])) == RIGHT


def test_a_total_that_was_passed_over_can_be_taken(tmp_path):
    path = saved(tmp_path, renamed(ROWS.assign(ADR=45), revenue="Total"))
    line = re.search(r'columns.revenue = "\w+"', read(path).notes[0])[0]
    assert summary(read(path, **tomllib.loads(line))) == RIGHT


def test_a_report_with_unknown_headings_is_read_by_naming_its_night_and_rooms(tmp_path):
    path = saved(tmp_path, NIGHTS.groupby("night").size().rename("Verkocht").rename_axis("Dag").reset_index())
    assert "name columns.night in place of the arrival" in refusal(path, kind="bookings")
    book = read(path, kind="bookings", columns={"night": "Dag", "rooms": "Verkocht"}).data
    assert (book.by_night, book.bookings.rooms.sum()) == (True, 300)


def test_a_file_past_a_limit_is_read_once_it_is_split_by_property(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", limits.SizeLimit(100, "rows"))
    chain = ROWS.assign(property=["Inn", "Lodge"] * 60)
    assert "each hold whole series or properties" in refusal(saved(tmp_path, chain))
    parts = [summary(read(saved(tmp_path, rows))) for _, rows in chain.groupby("property")]
    assert tuple(map(sum, zip(*parts, strict=True))) == RIGHT


@pytest.mark.parametrize(
    ("typed", "advice", "retyped", "value"),
    [
        ("1.500,", "Leave out the separator", "1500,", 1500),
        ("1.500,", "one more 0", "1.5000,", 1.5),
        ("2,03/04/2026", "Write dates as 2024-03-31", "2,2026-04-03", 2),
    ],
)
def test_a_typed_table_is_read_once_it_is_retyped(tmp_path, typed, advice, retyped, value):
    start = "series,month,kind,value,expires\nA,2026-03,add,"
    with pytest.raises(RefusedFileError, match=advice):
        read_overrides(save(tmp_path / "o.csv", start + typed))
    assert read_overrides(save(tmp_path / "o.csv", start + retyped)).value.tolist() == [value]


def test_a_typed_table_is_read_once_its_rows_are_on_one_sheet(tmp_path):
    header, rows = ["driver", "month", "value"], [["seats", "2026-03", 5], ["seats", "2026-04", 7]]
    with pytest.raises(RefusedFileError, match="Put all the rows on one"):
        read_drivers(save(tmp_path / "d.xlsx", {"a": [header, rows[0]], "b": [header, rows[1]]}))
    assert read_drivers(save(tmp_path / "d.xlsx", [header, *rows])).value.tolist() == [5, 7]


def test_a_list_of_people_is_read_once_it_is_counted_by_month(tmp_path):
    people = pd.DataFrame({"Guest name": ROWS.name, "month": ROWS.arrival.dt.strftime("%Y-%m"), "value": 1})
    assert "Give counts by month" in refusal(saved(tmp_path, people), kind="arrivals")
    counts = people.groupby("month", as_index=False).value.sum().assign(series="Guests")
    reading = read(saved(tmp_path, counts, name="guests.csv"), kind="arrivals")
    assert reading.data.observations.value.tolist() == [16, 31, 28, 31, 14]
