from datetime import date, timedelta

import pytest
from support.workspaces import arrivals, drop, make_workspace, step_through

import guestcast


@pytest.fixture
def workspace(tmp_path):
    drop(make_workspace(tmp_path), "a.csv", arrivals("2019-03"))
    step_through(tmp_path, "2019-04-20")
    return guestcast.Workspace(tmp_path)


def test_tables_and_queries_are_frames_and_mistakes_are_exceptions(workspace):
    assert workspace.table("series").series.tolist() == ["Lisbon", "Porto"]
    april = workspace.query(
        "SELECT forecast FROM forecasts WHERE series = ? AND month = '2019-04-01'", ["Porto"]
    )
    assert april.forecast.tolist() == [303]
    with pytest.raises(guestcast.UsageError, match="The tables are"):
        workspace.table('forecasts" LIMIT 1; --')
    with pytest.raises(guestcast.UsageError, match="nowhere"):
        workspace.query("FROM nowhere")
    with pytest.raises(guestcast.UsageError, match="There is no guestcast"):
        guestcast.Workspace(workspace.folder / "inbox")


@pytest.mark.slow
def test_a_run_that_goes_wrong_raises_its_cause(workspace, server, monkeypatch):
    for name, value in server.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(guestcast.UsageError, match="is in the future"):
        workspace.run(as_of=date.today() + timedelta(days=2))
    drop(workspace.folder, "b.csv", arrivals("2019-04"))
    drop(workspace.folder, "c.csv", "Dear colleague,\nhere are the figures.\n")
    with pytest.raises(guestcast.GuestcastError, match=r"^main: FAILED. inbox/c.csv was refused"):
        workspace.run(as_of="2019-05-20")
    assert workspace.table("forecasts").origin.max().date() == date(2019, 4, 1)
    assert "Withdrew load 2" in workspace.withdraw("b.csv")
    assert workspace.table("forecasts").origin.max().date() == date(2019, 3, 1)
