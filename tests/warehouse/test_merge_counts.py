"""However exports arrive, the merges grow with their number, and never with its square."""

from datetime import date
from functools import cache

import pandas as pd
import pytest
from support.inboxes import Inbox

from guestcast.demo.hotel import simulate_hotel
from guestcast.pipeline import late_exports, merging

pytestmark = pytest.mark.slow

DAYS = [date(2024, 5, day) for day in range(10, 16)]


@cache
def export(day):
    return simulate_hotel(5, day, rooms=12, first_arrival=date(2024, 1, 1))


def files(days):
    return {str(day): export(day) for day in days}


def books(inbox):
    """Without `listed_on`, which the next export does not renew on stays that are long over."""
    rows = inbox.data()[0].bookings.drop(columns="listed_on")
    return rows.sort_values("booking_id", ignore_index=True).astype(str)


@pytest.fixture
def inbox(tmp_path):
    return Inbox(tmp_path / "workspace", "bookings")


@pytest.fixture
def merges(monkeypatch):
    """The day of each export that is merged."""
    days, merge = [], merging.merge_export

    def counted(book, new):
        days.append(new.exported_on)
        return merge(book, new)

    for module in (merging, late_exports):
        monkeypatch.setattr(module, "merge_export", counted)
    return days


def test_the_daily_files_of_two_channels_are_each_merged_once(inbox, merges):
    inbox.set("partial_files = true")
    for day in DAYS[:3]:
        rows, is_direct = export(day), export(day).channel == "Direct"
        assert inbox.load(**{f"direct_{day}": rows[is_direct], f"agency_{day}": rows[~is_direct]}) is None
    assert merges == sorted(DAYS[:3] * 2)


def test_older_exports_that_are_found_later_share_one_merge(inbox, merges, tmp_path):
    assert inbox.load(**files(DAYS[-1:])) is None
    assert inbox.load(**files(DAYS[:-1]), **{f"copy of {DAYS[2]}": export(DAYS[2])}) is None
    tried = [each for day in DAYS[:-1] for each in (day, DAYS[-1])]  # each, and the stored one on top of it
    assert merges == DAYS[-1:] + tried + DAYS
    assert sorted(inbox.statuses()) == ["accepted"] * 6 + ["duplicate"]

    in_order = Inbox(tmp_path / "in order", "bookings")
    in_order.load(**files(DAYS))
    pd.testing.assert_frame_equal(books(inbox), books(in_order))


def test_so_do_those_that_stay_held_when_the_newest_is_accepted(inbox, merges):
    inbox.load(**files(DAYS[:2]))
    inbox.load(**{name: rows.assign(revenue=100 * rows.revenue) for name, rows in files(DAYS[2:]).items()})
    inbox.follow("guestcast accept 6", "accept")
    assert inbox.statuses() == ["accepted"] * 2 + ["held"] * 3 + ["accepted"]
    assert merges.count(DAYS[0]) == 2

    inbox.follow("guestcast accept 3", "accept")
    assert inbox.statuses() == ["accepted"] * 6


@pytest.mark.parametrize("place", [0, 2, 3])
def test_one_of_them_that_would_change_too_much_is_held_alone(inbox, place):
    inbox.load(**files([DAYS[0], DAYS[-1]]))
    late, day = files(DAYS[1:-1]), DAYS[1 + place]
    late[str(day)] = export(day).assign(revenue=100 * export(day).revenue)
    assert f"{day}.csv was held" in inbox.load(**late)
    assert inbox.statuses()[2:] == ["held" if number == place else "accepted" for number in range(4)]


def test_files_that_new_settings_read_again_share_one_merge(inbox, merges):
    renamed = {name: rows.rename(columns={"segment": "Q7"}) for name, rows in files(DAYS[:4]).items()}
    assert inbox.load(**renamed) is None
    assert "segment" not in books(inbox)
    inbox.set('columns.segment = "Q7"')
    assert inbox.load() is None
    assert merges == DAYS[:4] * 2
    assert inbox.statuses() == ["replaced"] * 4 + ["accepted"] * 4
    assert set(books(inbox).segment) == set(export(DAYS[3]).segment)
