"""Damage to a few of an export's bookings, and bookings that would count twice."""

from datetime import date

import pandas as pd
import pytest
from support.exports import TODAY, hotel
from support.inboxes import audit_export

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
