"""Damage to a few of an export's bookings, and bookings that would count twice."""

from datetime import date

import pandas as pd
import pytest
from support.exports import TODAY, hotel
from support.inboxes import Inbox, audit_export

DAY = date(2025, 3, 12)
ROWS = hotel().assign(
    channel=["Web", "Web", "Agency"] * 40, booking_id=lambda rows: "0" + rows.booking_id.astype("str")
)
NEW = ROWS[100:].assign(booking_id=lambda rows: "N" + rows.booking_id, booked_on=TODAY)


@pytest.fixture(scope="module")
def stored():
    return audit_export(None, ROWS, TODAY.date())[0]


@pytest.mark.parametrize(("factor", "is_held"), [(8, False), (60, True), (0.01, True)])
def test_new_bookings_in_another_unit_are_held_and_those_for_an_event_are_not(stored, factor, is_held):
    _, reason = audit_export(stored, pd.concat([ROWS, NEW.assign(revenue=factor * NEW.revenue)]), DAY)
    assert ("usual price of a night" in (reason or "")) == is_held


def test_changes_whose_ids_have_lost_their_zeros_are_held_until_they_have_them_again(stored):
    changes = ROWS[100:].assign(status="cancelled")
    damaged = changes.assign(booking_id=changes.booking_id.str[1:])
    assert "same booking ids" in audit_export(stored, damaged, DAY, changes_only=True)[1]
    book, reason = audit_export(stored, changes, DAY, changes_only=True)
    assert (reason, len(book.bookings), (book.bookings.status == "cancelled").sum()) == (None, 120, 40)


def test_a_channels_new_stays_are_no_restatement_although_another_channel_reported_first(tmp_path):
    inbox = Inbox(tmp_path, "bookings")
    inbox.set("partial_files = true")
    agency = ROWS.assign(booking_id="A" + ROWS.booking_id, booked_on=ROWS.booked_on - pd.Timedelta(days=1))
    channels = {"web": ROWS, "agency": agency}
    early = {f"{name}_2025-01-05": rows[:19] for name, rows in channels.items()}
    late = {f"{name}_2025-03-10": rows for name, rows in channels.items()}
    assert inbox.load(TODAY.date(), **early, **late) is None
