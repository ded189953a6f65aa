from datetime import date

import pandas as pd
import pytest
from support.inboxes import Inbox
from support.workspaces import drop, forecasts, make_workspace, query, step_through, value

from guestcast.cli.main import main
from guestcast.demo.hotel import simulate_hotel
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import started
from guestcast.warehouse.database import scalar
from guestcast.warehouse.schema import opened
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

DAYS = [date(2024, 3, 1), date(2024, 4, 1), date(2024, 5, 1)]
ARRIVALS = (
    "SELECT month, value FROM actuals WHERE series = 'Harbour Hotel' AND measure = 'arrivals' ORDER BY 1"
)


def export(day, ids=True):
    rows = simulate_hotel(5, day, rooms=12).drop(columns=[] if ids else "booking_id")
    # Each later export reaches back only two months, and so overlaps the one before it.
    return rows if day == DAYS[0] else rows[rows.arrival >= pd.Timestamp(day) - pd.DateOffset(months=2)]


def deliver(folder, day, rows):
    drop(folder, f"reservations_{day}.csv", rows.to_csv(index=False))


def load(folder, day):
    with started(Workspace.at(folder), "run", date.fromisoformat(day)) as run:
        load_source(run, "main")


def statuses(rows):
    return sorted(zip(rows.booking_id.astype(str), rows.status, strict=True))


def checked_in(day):
    rows = simulate_hotel(5, day, rooms=12)
    stayed = rows[rows.status.isin(["in_house", "checked_out"])]
    return [
        (month.start_time.date(), count)
        for month, count in stayed.groupby(stayed.arrival.dt.to_period("M")).size().items()
    ]


@pytest.mark.parametrize("ids", [True, False])
def test_overlapping_exports_in_any_order_count_each_booking_once(tmp_path, ids):
    in_order, shuffled = (make_workspace(tmp_path / name, "bookings", "additive_pickup") for name in "ab")
    for folder, days in ((in_order, DAYS), (shuffled, [DAYS[2], DAYS[0], DAYS[1]])):
        for day in days:
            deliver(folder, day, export(day, ids))
            load(folder, "2024-05-01")
        step_through(folder, "2024-05-01")

    assert query(in_order, ARRIVALS) == query(shuffled, ARRIVALS) == checked_in(DAYS[2])
    assert [row[:4] for row in forecasts(shuffled)] == [row[:4] for row in forecasts(in_order)]
    assert query(shuffled, "FROM revisions") == []


def test_withdrawing_an_export_goes_back_to_the_one_before(tmp_path):
    folder = make_workspace(tmp_path, "bookings", "additive_pickup")
    for day in DAYS[:2]:
        deliver(folder, day, export(day))
    step_through(folder, "2024-04-01")

    assert main(["withdraw", "reservations_2024-04-01.csv", "--workspace", str(folder)]) == 0
    assert query(folder, ARRIVALS) == checked_in(DAYS[0])
    assert value(folder, "SELECT DISTINCT origin FROM forecasts") == DAYS[0]


def test_the_stored_booking_stands_where_its_newer_row_is_rejected(tmp_path):
    folder = make_workspace(tmp_path, "bookings", "additive_pickup")
    older, newer = (simulate_hotel(5, day, rooms=12) for day in DAYS[:2])
    past = older.booking_id[older.status == "checked_out"].iloc[300]
    ahead = set(older.booking_id) & set(newer.booking_id[newer.status == "confirmed"])
    spoilt = newer.astype("str")
    spoilt.loc[spoilt.booking_id.isin([past, min(ahead)]), "departure"] = "soon"
    deliver(folder, DAYS[1], spoilt)
    load(folder, "2024-04-01")
    deliver(folder, DAYS[0], older)  # out of order, so the merge starts again from what is stored
    step_through(folder, "2024-04-01")

    assert value(folder, "SELECT count(*) FROM rejected_rows") == 2
    assert query(folder, ARRIVALS) == checked_in(DAYS[1])
    with opened(Workspace.at(folder)) as db:
        assert (
            scalar(db, "SELECT status FROM merged_bookings WHERE booking_id = ?", [min(ahead)]) == "confirmed"
        )


def test_hotels_that_send_files_of_their_own_end_as_if_they_had_sent_one(tmp_path):
    together, apart = (make_workspace(tmp_path / name, "bookings", "additive_pickup") for name in "ab")
    chain = {day: pd.concat([export(day), export(day).assign(property="Annex")]) for day in DAYS[:2]}
    for day, rows in chain.items():
        deliver(together, day, rows)
    step_through(together, "2024-04-01")

    # The shared first export comes last, after a wrong one for the annex.
    for name, rows in chain[DAYS[1]].groupby("property"):
        drop(apart, f"{name} {DAYS[1]}.csv", rows.to_csv(index=False))
    wrong = export(DAYS[2]).assign(property="Annex")
    drop(apart, f"wrong {DAYS[2]}.csv", wrong.to_csv(index=False))
    step_through(apart, "2024-05-01")
    assert main(["withdraw", f"wrong {DAYS[2]}.csv", "--workspace", str(apart)]) == 0
    deliver(apart, DAYS[0], chain[DAYS[0]])
    step_through(apart, "2024-05-01")

    assert query(apart, ARRIVALS) == checked_in(DAYS[1])
    for table in ("actuals", "revisions"):
        assert query(apart, f"FROM {table} ORDER BY ALL") == query(together, f"FROM {table} ORDER BY ALL")


def test_daily_exports_store_each_unchanged_month_once_and_read_back_whole(tmp_path):
    inbox, days = Inbox(tmp_path, "bookings"), [date(2024, 5, day) for day in (1, 2, 3)]
    exports = {str(day): simulate_hotel(5, day, rooms=12) for day in days}
    assert inbox.load(**exports) is None
    assert statuses(inbox.data()[0].bookings) == statuses(exports["2024-05-03"])
    inbox.follow("guestcast withdraw 1", "withdraw")  # the others' past months are stored under it

    with inbox.run() as run:
        assert scalar(run.db, "SELECT count(*) FROM bookings") < 1.4 * len(exports["2024-05-03"])
    assert statuses(inbox.data()[0].bookings) == statuses(exports["2024-05-03"])


def test_a_correction_far_back_in_a_repeated_history_is_merged(tmp_path):
    inbox, later = Inbox(tmp_path, "bookings"), simulate_hotel(5, DAYS[1], rooms=12)
    later.loc[later.index[later.status == "checked_out"][40], "status"] = "no_show"
    assert inbox.load(**{str(DAYS[0]): simulate_hotel(5, DAYS[0], rooms=12), str(DAYS[1]): later}) is None
    assert statuses(inbox.data()[0].bookings) == statuses(later)


def test_a_chain_that_is_merged_in_blocks_gives_the_same_books(tmp_path, monkeypatch):
    chain = {str(day): pd.concat([export(day), export(day).assign(property="Annex")]) for day in DAYS[:2]}
    books = []
    for rows_in_block in (10**6, 10):
        monkeypatch.setattr("guestcast.pipeline.merging.ROWS_IN_BLOCK", rows_in_block)
        inbox = Inbox(tmp_path / str(rows_in_block), "bookings")
        assert inbox.load(**chain) is None
        books.append(inbox.data()[0].bookings.sort_values(["property", "booking_id"], ignore_index=True))
    pd.testing.assert_frame_equal(*books)


def test_the_next_export_reaches_only_the_months_that_it_can_change(tmp_path):
    inbox, rows = Inbox(tmp_path, "bookings"), simulate_hotel(5, DAYS[2], rooms=12)
    inbox.set("changes_only = true")
    chain = pd.concat([rows, rows.assign(property="L'Annexe $1")], ignore_index=True)
    new = chain[chain.status == "confirmed"].groupby("property").tail(1).assign(booking_id="N1")
    corrected = chain[(chain.property != "Harbour Hotel") & (chain.arrival >= "2023-09-10")].nsmallest(
        1, "arrival"
    )
    changes = pd.concat([new, corrected.assign(guests=9)])
    assert inbox.load(**{"2024-05-01": chain, "2024-05-02": changes}) is None

    with inbox.run() as run:
        rewritten = (
            "SELECT property, strftime(min(departure), '%Y-%m') FROM merged_bookings WHERE load_id = 2"
        )
        reached = dict(run.db.execute(f"{rewritten} GROUP BY 1").fetchall())
        assert reached == {"L'Annexe $1": "2023-07", "Harbour Hotel": "2024-02"}
        assert scalar(run.db, "SELECT (count(*), sum((guests = 9)::INT)) FROM merged_bookings") == (
            len(chain) + 2,
            1,
        )
