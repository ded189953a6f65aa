from datetime import date

import pytest
from support.receiver import receiver

from guestcast.demo.hotel import simulate_hotel

pytestmark = pytest.mark.slow

SPRING = ("replay", "--from", "2024-01", "--to", "2024-04")


def test_a_replay_before_any_run_gives_a_track_record_and_publishes_no_forecast(office):
    office.deliver("2024-06")
    assert office.command(*SPRING) == 0
    assert office.values_of("SELECT month(origin), kind, decision FROM editions") == [
        (1, "replayed", "retrain"),
        (2, "replayed", "update"),
        (3, "replayed", "update"),
        (4, "replayed", "update"),
    ]
    assert office.rows("FROM forecasts") == []
    scored = office.values_of("SELECT months_ahead, kind, months_scored FROM accuracy WHERE series = 'Peru'")
    assert (scored[0], scored[-1]) == ((1, "replayed", 4), (5, "replayed", 1))


def test_a_replay_leaves_what_was_published_alone_and_tells_nobody(office, monkeypatch):
    office.values.loc["2024-03":"2024-05"] *= 0.2
    office.month("2025-12")
    published = office.rows("FROM forecasts")
    office.command(*SPRING)
    assert office.rows("FROM forecasts") == published
    (alert,) = office.rows("FROM alerts")
    assert (alert["kind"], alert["status"], alert["month"]) == ("replayed", "resolved", date(2024, 3, 1))
    assert alert["message"].startswith("In a replay: Arrivals collapsed in March 2024")
    with receiver() as hook:
        monkeypatch.setenv("GUESTCAST_NOTIFY", hook.address)
        office.run(date(2026, 1, 21))
    assert hook.messages == []
    assert office.values_of("SELECT model_id FROM editions WHERE is_current") == [("board/run-000001",)]


def test_a_second_replay_does_only_the_months_that_are_missing(office):
    office.deliver("2024-06")
    office.command("replay", "--from", "2024-01", "--to", "2024-02")
    office.command(*SPRING)
    office.command(*SPRING)
    assert [decision for (decision,) in office.values_of("SELECT decision FROM editions")] == ["retrain"] + [
        "update"
    ] * 3


def test_a_replayed_edition_knows_nothing_of_later_months(office):
    office.configure(model="naive")
    office.deliver("2024-06")
    office.command("replay", "--from", "2024-03", "--to", "2024-03")
    first = office.rows("FROM forecast_history WHERE series = 'Peru' ORDER BY month")[0]
    assert (first["month"], round(first["forecast"])) == (
        date(2024, 4, 1),
        round(office.values.Peru["2024-03-01"]),
    )


def test_months_without_data_are_wrong_usage(office, capsys):
    office.deliver("2024-06")
    assert office.command("replay", "--from", "2010-01", "--to", "2010-03") == 2
    assert "Its data runs from 2019-01 to 2024-06." in capsys.readouterr().out
    assert office.command("replay", "--from", "2024-03", "--to", "2024-01") == 2


def test_a_hotel_is_replayed_from_its_books_as_they_stood(office):
    (office.folder / "guestcast.toml").write_text(
        'horizon = 3\n[sources.inn]\nkind = "bookings"\npath = "inbox/*.csv"\nmodel = "additive_pickup"'
    )
    simulate_hotel(1, date(2024, 9, 1), rooms=30).to_csv(
        office.folder / "inbox" / "2024-09-01.csv", index=False
    )
    assert office.command("replay", "--from", "2024-05", "--to", "2024-06") == 0
    assert office.values_of("SELECT origin FROM editions") == [(date(2024, 6, 1),), (date(2024, 7, 1),)]
    arrivals = "series = 'Harbour Hotel' AND measure = 'arrivals'"
    scored = f"SELECT months_ahead, months_scored FROM accuracy WHERE {arrivals}"
    assert office.values_of(scored) == [(1, 2), (2, 2), (3, 1)]
