"""What the audit lets in and what it holds of a hotel's next export, on the frames alone."""

import re
from datetime import date

import pandas as pd
import pytest
from support.inboxes import audit_export

from guestcast.demo.hotel import simulate_hotel

pytestmark = pytest.mark.slow

BEFORE, DAY = date(2023, 6, 1), date(2023, 7, 1)


@pytest.fixture(scope="module")
def stored():
    return audit_export(None, simulate_hotel(3, BEFORE, rooms=30), BEFORE)[0]


@pytest.fixture(scope="module")
def export():
    return simulate_hotel(3, DAY, rooms=30).query("arrival >= '2023-03-01'")


SINCE_JUNE = "arrival >= '2023-06-01'"


def repriced(rows, factor, which=SINCE_JUNE):
    return rows.assign(revenue=rows.revenue.mask(rows.eval(which), factor * rows.revenue))


def called_off(rows, first="2023-07-01"):
    ahead = rows.arrival >= first
    days = rows.cancelled_on.fillna(pd.Timestamp("2023-06-30")).where(ahead, rows.cancelled_on)
    return rows.assign(status=rows.status.mask(ahead, "cancelled"), cancelled_on=days)


def moved(rows, days, which=None):
    shift = pd.to_timedelta(days * (rows.eval(which) if which else pd.Series(1, rows.index)), "D")
    return rows.assign(arrival=rows.arrival + shift, departure=rows.departure + shift)


NEWS = {
    "the next export": lambda rows: rows,
    "only what is to come": lambda rows: rows[rows.departure >= "2023-07-01"],
    "six months ahead": lambda rows: rows[rows.arrival < "2024-01-01"],
    "mass cancellations": called_off,
    "a third rebook a year on": lambda rows: moved(rows, 364, "status == 'confirmed' and index % 3 == 0"),
    "no cancelled rows": lambda rows: rows[rows.status != "cancelled"],
    "a few are deleted": lambda rows: rows.drop(rows.index[::150]),
    "no ids": lambda rows: rows.drop(columns="booking_id"),
    "new ids": lambda rows: rows.assign(booking_id="N" + rows.booking_id.astype(str)),
    "another property": lambda rows: rows.assign(property="Annex")[::3],
    "dearer rooms": lambda rows: repriced(rows, 2, "booked_on >= '2023-06-01'"),
    "bills gain their extras": lambda rows: repriced(rows, 1.3, f"{SINCE_JUNE} and status == 'checked_out'"),
    "a few guests stay longer": lambda rows: rows.assign(
        departure=rows.departure + pd.to_timedelta(7 * rows.eval(f"{SINCE_JUNE} and index % 20 == 0"), "D")
    ),
    "a lockdown": lambda rows: called_off(rows[rows.booked_on < "2023-06-05"], "2023-06-05"),
}
ACCIDENTS = {
    "one channel": (
        lambda rows: rows[rows.channel == rows.channel.mode()[0]],
        "vanish.*partial_files = true",
    ),
    "new bookings": (lambda rows: rows[rows.booked_on >= "2023-06-01"], "vanish.*changes_only = true"),
    "a tenth is lost": (lambda rows: rows.drop(rows.index[::10]), "would vanish with no cancellation"),
    "a tenth is lost, with no ids": (
        lambda rows: rows.drop(index=rows.index[::10], columns="booking_id"),
        "vanish",
    ),
    "only the past": (lambda rows: rows[rows.arrival < "2023-07-01"], "stops short of"),
    "cents": (
        lambda rows: rows.assign(revenue=100 * rows.revenue),
        "usual price of a night at Harbour Hotel",
    ),
    "other prices": (
        lambda rows: rows.assign(revenue=0.8 * rows.revenue),
        "revenue of Harbour Hotel in 2023",
    ),
    "prices of stored bookings double": (
        lambda rows: repriced(rows, 2, "status == 'confirmed'"),
        "revenue of bookings that are already stored",
    ),
    "prices of nothing": (lambda rows: repriced(rows, 0), "already stored at Harbour Hotel .* to 0\\."),
    "last nights for departures": (
        lambda rows: rows.query(SINCE_JUNE).assign(departure=rows.departure - pd.Timedelta(days=1)),
        "room nights of bookings that are already stored",
    ),
    "guests for rooms, with no ids": (
        lambda rows: rows.query(SINCE_JUNE).assign(rooms=2 * rows.rooms).drop(columns="booking_id"),
        "room nights of bookings that are already stored",
    ),
    "the statuses at booking": (
        lambda rows: rows.query(SINCE_JUNE).assign(status="confirmed", cancelled_on=pd.NaT),
        "cancelled bookings at Harbour Hotel would be live again",
    ),
    "a filter on the booking date": (
        lambda rows: rows[rows.booked_on < "2023-06-15"],
        "no booking in the 16 days from 2023-06-15",
    ),
    "no prices": (lambda rows: rows.drop(columns="revenue"), "revenue of Harbour Hotel .* to 0"),
    "a week late": (lambda rows: moved(rows, 7, "status == 'confirmed'"), "arrive seven days later"),
    "stays a day late": (lambda rows: moved(rows, 1, "status == 'checked_out'"), "were over at the last"),
    "cancelled stays": (
        lambda rows: rows.replace({"status": {"checked_out": "cancelled"}}),
        "were over at the last",
    ),
}


@pytest.mark.parametrize("name", NEWS)
def test_news_goes_in(stored, export, name):
    assert audit_export(stored, NEWS[name](export), DAY)[1] is None


@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_is_held_with_its_likely_cause(stored, export, name):
    damage, cause = ACCIDENTS[name]
    assert re.search(cause, audit_export(stored, damage(export), DAY)[1] or "It went in.")


@pytest.mark.parametrize(
    ("which", "cause"),
    [
        ("status == 'cancelled'", "lists only cancelled bookings"),
        ("booked_on >= '2023-06-01'", "lists only the bookings to come that were made since 2023-06-01"),
        (SINCE_JUNE, None),
        ("status == 'confirmed'", None),
        ("booked_on >= '2023-06-01' and arrival >= '2023-07-01'", None),  # a hotel that is about to open
    ],
)
def test_a_first_export_is_held_if_it_cannot_be_the_whole_books(export, which, cause):
    assert re.search(cause or "It went in", audit_export(None, export.query(which), DAY)[1] or "It went in.")
