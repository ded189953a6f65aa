"""Two weeks of daily exports from two channels, checked against plain pandas."""

from datetime import date
from functools import cache

import pandas as pd
import pytest
from support.workspaces import drop, make_workspace, query

from guestcast.demo.hotel import simulate_hotel
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import conclude, started
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

DAYS = pd.date_range("2025-05-25", periods=14)
DAY = pd.Timedelta(days=1)
SETTINGS = 'partial_files = true\ncapacity = 20\nbudget_file = "budget.csv"\noverrides = "overrides.csv"'


@cache
def books(day):
    rows = simulate_hotel(4, day.date(), name="Inn", rooms=20, first_arrival=date(2024, 3, 1))
    return rows.assign(channel=rows.channel.where(rows.channel == "Direct", "Agency"))


def rooms_by_night(day):
    """Rooms held on that morning, for nights past and to come."""
    held = books(day).query("status not in ['cancelled', 'no_show']")
    rows = held.loc[held.index.repeat((held.departure - held.arrival).dt.days)]
    night = rows.arrival + pd.to_timedelta(rows.groupby(level=0).cumcount(), "D")
    return rows.rooms.groupby(night).sum().reindex(pd.date_range("2024-03-01", "2026-12-31"), fill_value=0)


def run_on(folder, day, publishes):
    with started(Workspace.at(folder), "run", day.date(), False) as run:
        load_source(run, "main")
        refresh(run, "main")
        if publishes:
            conclude(run)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("inn"), "bookings", "additive_pickup", extra=SETTINGS)
    (folder / "budget.csv").write_text("month,room_nights\n2025-05,400\n2025-07,9000\n")
    (folder / "overrides.csv").write_text("series,measure,night,kind,value\n")
    for day in DAYS:
        rows = books(day) if day == DAYS[0] else books(day)[books(day).arrival >= "2025-04-01"]
        direct, agency = rows[rows.channel == "Direct"], rows[rows.channel == "Agency"]
        drop(folder, f"direct_{day:%F}.csv", direct.to_csv(index=False))
        # The agency's system does not say when a booking was cancelled.
        drop(folder, f"agency_{day:%F}.csv", agency.drop(columns="cancelled_on").to_csv(index=False))
        if day == DAYS[-1]:
            with (folder / "overrides.csv").open("a") as file:
                file.write("Inn,room_nights,2025-11-18,add,50\n")
        run_on(folder, day, publishes=day == DAYS[-1])
    return folder


def table(folder, name, columns, where="true"):
    rows = pd.DataFrame(
        query(folder, f"SELECT {', '.join(columns)} FROM {name} WHERE {where}"), columns=columns
    )
    dates = {column: "datetime64[us]" for column in ("night", "as_of") if column in rows}
    return rows.astype(dates).set_index(list(dates)).sort_index()


def test_every_file_goes_in(folder):
    assert query(folder, "SELECT status, count(*) FROM loads GROUP BY ALL") == [("accepted", 28)]


def test_the_books_and_their_pickup(folder):
    nights = table(folder, "daily_outlook", ["night", "on_the_books", "pickup_1_day", "pickup_7_days"])
    assert len(nights) == 365
    now = rooms_by_night(DAYS[-1])[nights.index]
    assert nights.on_the_books.tolist() == now.tolist()
    for column, days in (("pickup_1_day", 1), ("pickup_7_days", 7)):
        pickup = now - rooms_by_night(DAYS[-1] - days * DAY)[nights.index]
        assert pickup.abs().sum() > 10
        assert nights[column].tolist() == pickup.tolist()


def test_nightly_actuals(folder):
    actuals = table(folder, "nightly_actuals", ["night", "room_nights"], "night >= '2024-04-01'").room_nights
    assert actuals.to_dict() == rooms_by_night(DAYS[-1])["2024-04-01" : DAYS[-2]].to_dict()


def test_booking_curves_and_accuracy_by_days_ahead(folder):
    columns = ["night", "as_of", "days_ahead", "on_the_books", "forecast", "error"]
    history = table(folder, "nightly_history", columns)
    for day in DAYS:
        held = history.on_the_books.xs(day, level="as_of")
        assert held.tolist() == rooms_by_night(day)[day : day + 364 * DAY].tolist()
    over = history.reset_index().query("night < @DAYS[-1]")
    errors = (over.forecast - over.night.map(rooms_by_night(DAYS[-1]))).abs().groupby(over.days_ahead).mean()
    published = query(
        folder,
        "SELECT days_ahead, avg(abs(error)) FROM nightly_history WHERE actual IS NOT NULL GROUP BY ALL",
    )
    assert dict(published) == pytest.approx(errors.to_dict())
    assert len(published) == 13


def test_the_budget_the_override_and_its_alert(folder):
    may = rooms_by_night(DAYS[-1])["2025-05"].sum()
    months = "SELECT variance, chance_of_budget FROM budgets WHERE period_kind = 'month' ORDER BY period"
    (past, chance_in_may), (_, chance_in_july) = query(folder, months)
    assert (past, chance_in_may, chance_in_july) == (may - 400, may >= 400, 0)
    assert query(folder, "SELECT forecast FROM daily_outlook WHERE night = '2025-11-18'") == [(20,)]
    ((message,),) = query(folder, "SELECT message FROM alerts WHERE rule = 'full_nights' AND status = 'open'")
    assert "Tue 18 Nov" in message


def test_daily_reports_give_the_same_books_and_pickup(tmp_path):
    folder = make_workspace(tmp_path, "bookings", "additive_pickup")
    for day in DAYS[-3:]:
        rooms = rooms_by_night(day)[: day + 180 * DAY].rename_axis("Date").rename("Rooms sold")
        report = rooms.to_frame().assign(**{"Room revenue": 90 * rooms, "Capacity": 22})
        drop(folder, f"report_{day:%F}.csv", report.to_csv())
        run_on(folder, day, publishes=day == DAYS[-1])
    columns = ["night", "on_the_books", "pickup_1_day", "adr_on_the_books", "available_rooms"]
    nights = table(folder, "daily_outlook", columns)[:180]
    now, before = (rooms_by_night(day)[nights.index] for day in (DAYS[-1], DAYS[-2]))
    assert nights.on_the_books.tolist() == now.tolist()
    assert nights.pickup_1_day.tolist() == (now - before).tolist()
    assert (set(nights.adr_on_the_books.dropna().round(6)), set(nights.available_rooms)) == ({90}, {22})
    may = dict(query(folder, "SELECT measure, value FROM actuals WHERE month = '2025-05-01'"))
    assert (may["room_nights"], may.get("arrivals")) == (rooms_by_night(DAYS[-1])["2025-05"].sum(), None)
