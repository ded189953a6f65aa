import logging
from contextlib import nullcontext
from datetime import date

import duckdb
import pytest
from support.exports import hotel, saved
from support.tables import read
from support.workspaces import drop, make_workspace, step_through, value

from guestcast.demo.hotel import simulate_hotel
from guestcast.errors import RefusedFileError

PLANTED = {"Guest name": "Zelda Quixote", "E-mail": "zq@example.org", "Card": "4111111111111111"}


def contents(path):
    """DuckDB and Parquet compress their text, so searching their bytes would prove nothing."""
    if path.suffix == ".parquet":
        return str(duckdb.execute("FROM read_parquet(?)", [str(path)]).fetchall())
    if path.suffix != ".duckdb":
        return path.read_bytes().decode("latin-1")
    with duckdb.connect(path, read_only=True) as db:
        tables = db.execute("SELECT table_name FROM duckdb_tables()").fetchall()
        return str([db.table(name).fetchall() for (name,) in tables])


@pytest.mark.slow
def test_guests_details_reach_nothing_outside_the_inbox(tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "guestcast")
    folder = make_workspace(tmp_path / "workspace", kind="bookings", model="additive_pickup")
    bookings = simulate_hotel(2, date(2023, 5, 10), rooms=12)
    for row, column in enumerate(["status", "segment", "booking_id", "property", "revenue"], 10):
        bookings[column] = bookings[column].astype(object).mask(bookings.index == row, "Zelda Quixote")
    text = bookings.assign(**PLANTED)[[*PLANTED, *bookings]].to_csv(index=False)
    drop(folder, "slipped.csv", text.replace("Zelda Quixote", "Quixote, Zelda", 2))
    summary = step_through(folder, "2023-05-10")
    assert value(folder, "SELECT count(*) FROM rejected_rows") == 4
    drop(folder, "without a header.csv", text.partition("\n")[2])
    with pytest.raises(RefusedFileError) as refusal:
        step_through(folder, "2023-05-11")

    kept = [path for path in folder.rglob("*") if path.is_file() and path.parent.name != "inbox"]
    everything = f"{summary} {refusal.value} {caplog.text} {[contents(path) for path in kept]}"
    assert "Harbour Hotel" in everything
    assert [text for text in ("Zelda", "Quixote", "zq@", "4111111111111111") if text in everything] == []


def test_regular_guests_are_not_kept_where_a_label_column_holds_names(tmp_path):
    rows = hotel()
    rows["channel"] = ["Zelda Quixote"] * 10 + ["Booking.com"] * 10 + list("Zed" + rows.name[20:].str[5:])
    assert set(read(saved(tmp_path, rows)).data.bookings.channel) == {"Other", "Booking.com"}


@pytest.mark.parametrize(
    ("labels", "is_refused"),
    [(["Zelda Quixote", "Yan Quixote"], True), (["Foreign guests", "Domestic guests"], False)],
)
def test_a_few_regular_guests_are_no_series(csv, labels, is_refused):
    rows = [[label, f"2024-0{month}", 300 + month] for label in labels for month in range(1, 7)]
    with pytest.raises(RefusedFileError, match="list people") if is_refused else nullcontext():
        assert set(csv([["Guest", "Month", "Nights"], *rows]).data.observations.series) == set(labels)
